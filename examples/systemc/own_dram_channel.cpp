// A discrete GPU whose memory channels are our own: each has one open row, and takes one access at
// a time.
#include <vector>

#include "platform.h"

namespace {

class OneRowChannel : public sc_core::sc_module {
 public:
  // This socket also takes non-blocking transactions, and turns them into blocking calls.
  tlm_utils::simple_target_socket<OneRowChannel> socket{"socket"};

  OneRowChannel(const sc_core::sc_module_name& name, size_t bytes)
      : sc_module(name), store_(bytes) {
    socket.register_b_transport(this, &OneRowChannel::access);
  }

 private:
  static constexpr uint64_t kRowBytes = 2048;

  // The addresses are the channel's own, from 0.
  void access(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    const uint64_t address = payload.get_address();
    const size_t length = payload.get_data_length();
    if (address >= store_.size() || length > store_.size() - address)
      return payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &store_[address], length);
    if (payload.is_write()) std::memcpy(&store_[address], payload.get_data_ptr(), length);
    const bool hits = std::exchange(open_row_, address / kRowBytes) == address / kRowBytes;
    delay += sc_core::sc_time(hits ? 10 : 40, sc_core::SC_NS);
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
  }

  std::vector<uint8_t> store_;
  uint64_t open_row_ = 0;
};

}  // namespace

int sc_main(int /*argc*/, char** /*argv*/) {
  heddle::GpuConfig config = example::small_gpu();
  config.memory.external = true;
  example::Platform platform("platform", config);

  sc_core::sc_vector<OneRowChannel> channels("channel");
  channels.init(platform.gpu.vram.size(), [&config](const char* name, size_t) {
    return new OneRowChannel(name, config.memory.size / config.memory.channels);
  });
  for (size_t i = 0; i < channels.size(); ++i) platform.gpu.vram[i].bind(channels[i].socket);
  return platform.run("own_dram_channel");
}
