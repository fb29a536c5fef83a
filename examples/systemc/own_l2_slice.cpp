// A GPU whose L2 slices are our own: direct-mapped, written through, and one request at a time.
#include <array>
#include <mutex>
#include <optional>

#include "platform.h"

namespace {

using heddle::blocks::SlicePayload;
using heddle::blocks::SliceProtocol;

class DirectMappedSlice : public heddle::blocks::L2Slice {
 public:
  explicit DirectMappedSlice(const sc_core::sc_module_name& name) : L2Slice(name) {
    requests_.register_b_transport(this, &DirectMappedSlice::serve);
    requests_.register_transport_dbg(this, &DirectMappedSlice::debug);
    requests_.register_get_direct_mem_ptr(this, &DirectMappedSlice::ask_for_dmi);
  }

  tlm::tlm_target_socket<32, SliceProtocol>& requests() override { return requests_; }
  tlm::tlm_initiator_socket<>& memory() override { return memory_; }

 private:
  static constexpr unsigned kLineBytes = SlicePayload::kLineBytes;

  struct Line {
    std::optional<uint64_t> address;
    std::array<uint8_t, kLineBytes> bytes;
  };

  void serve(SlicePayload& request, sc_core::sc_time& delay) {
    const std::lock_guard<sc_core::sc_mutex> lock(busy_);
    delay += sc_core::sc_time(5, sc_core::SC_NS);
    bool succeeded = true;
    if (request.kind == SlicePayload::Kind::kTransfer ||
        request.kind == SlicePayload::Kind::kAtomic) {
      succeeded = access(request, delay);
    } else {
      lines_ = {};  // Nothing is ever dirty, so a flush only forgets.
    }
    request.set_response_status(succeeded ? tlm::TLM_OK_RESPONSE : tlm::TLM_GENERIC_ERROR_RESPONSE);
  }

  unsigned debug(SlicePayload& request) {
    if (request.is_write()) lines_ = {};
    return memory_->transport_dbg(request);
  }

  bool ask_for_dmi(SlicePayload& request, tlm::tlm_dmi& dmi) {
    return memory_->get_direct_mem_ptr(request, dmi);
  }

  bool access(SlicePayload& request, sc_core::sc_time& delay) {
    const unsigned offset = request.get_address() % kLineBytes;
    const uint64_t address = request.get_address() - offset;
    Line& line = lines_[address / kLineBytes % lines_.size()];
    if (line.address != address || !request.may_cache) {
      line.address.reset();
      if (!request.is_write() &&
          !transfer(tlm::TLM_READ_COMMAND, address, line.bytes.data(), kLineBytes, nullptr, delay))
        return false;
      if (!request.is_write() && request.may_cache) line.address = address;
    }

    uint8_t* const held = &line.bytes[offset];
    const unsigned length = request.get_data_length();
    uint8_t* const enables = request.get_byte_enable_ptr();
    if (request.kind == SlicePayload::Kind::kAtomic) request.update(held);
    for (unsigned i = 0; i < length; ++i) {
      if (enables != nullptr && enables[i] == TLM_BYTE_DISABLED) continue;
      if (request.is_read()) request.get_data_ptr()[i] = held[i];
      if (request.is_write()) held[i] = request.get_data_ptr()[i];
    }
    return request.is_read() ||
           transfer(tlm::TLM_WRITE_COMMAND, request.get_address(), held, length, enables, delay);
  }

  bool transfer(tlm::tlm_command command, uint64_t address, uint8_t* data, unsigned length,
                uint8_t* enables, sc_core::sc_time& delay) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(address);
    payload.set_data_ptr(data);
    payload.set_data_length(length);
    payload.set_streaming_width(length);
    payload.set_byte_enable_ptr(enables);
    payload.set_byte_enable_length(length);
    memory_->b_transport(payload, delay);
    return payload.is_response_ok();
  }

  // This socket also takes non-blocking transactions, and turns them into blocking calls.
  tlm_utils::simple_target_socket<DirectMappedSlice, 32, SliceProtocol> requests_{"requests"};
  tlm_utils::simple_initiator_socket<DirectMappedSlice> memory_{"memory"};
  sc_core::sc_mutex busy_{"busy"};
  std::array<Line, 61> lines_{};
};

}  // namespace

int sc_main(int /*argc*/, char** /*argv*/) {
  heddle::OwnBlocks own;
  own.l2_slice = [](const char* name, unsigned /*slice*/) {
    return std::make_unique<DirectMappedSlice>(name);
  };
  example::Platform platform("platform", example::small_gpu(), own);
  return platform.run("own_l2_slice");
}
