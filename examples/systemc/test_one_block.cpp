// Tests the built-in DRAM channel with no GPU around it: it must keep data, and an access to an
// open row must be faster than one that opens it, by the time that the configuration gives.
#include <heddle/adapters.h>
#include <heddle/blocks.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <cmath>
#include <cstdio>

namespace {

class Testbench : public sc_core::sc_module {
 public:
  bool passed = false;

  explicit Testbench(const sc_core::sc_module_name& name) : sc_module(name) {
    socket_.bind(bridge_.in);
    bridge_.out.bind(channel_.socket);
    sc_core::sc_spawn([this] { run(); });
  }

 private:
  void run() {
    wait(cycle() * config_.dram.refresh);  // The channel starts with a refresh.
    uint64_t word = 0;
    const double closed = cycles_for(tlm::TLM_READ_COMMAND, word);
    const double open = cycles_for(tlm::TLM_READ_COMMAND, word);
    word = 0x0123'4567'89AB'CDEF;
    cycles_for(tlm::TLM_WRITE_COMMAND, word);
    uint64_t found = 0;
    cycles_for(tlm::TLM_READ_COMMAND, found);

    passed = found == word && std::abs(closed - open - config_.dram.activate) <= 1;
    std::printf("%s test_one_block: a read takes %.0f memory cycles, or %.0f from an open row\n",
                passed ? "PASS" : "FAIL", closed, open);
  }

  sc_core::sc_time cycle() const {
    return {1 / static_cast<double>(config_.memory.clock), sc_core::SC_SEC};
  }

  double cycles_for(tlm::tlm_command command, uint64_t& word) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(0x1000);
    payload.set_data_ptr(reinterpret_cast<uint8_t*>(&word));
    payload.set_data_length(sizeof word);
    payload.set_streaming_width(sizeof word);
    const double start = sc_core::sc_time_stamp() / cycle();
    sc_core::sc_time delay;
    socket_->b_transport(payload, delay);
    return sc_core::sc_time_stamp() / cycle() - start;
  }

  heddle::GpuConfig config_ = heddle::GpuConfig::preset("v100");
  tlm_utils::simple_initiator_socket<Testbench> socket_{"socket"};
  // Only non-blocking transactions meet the channel's timing.
  heddle::adapters::BlockingToNonBlocking<> bridge_{"bridge"};
  heddle::blocks::DramChannel<> channel_{"channel", config_};
};

}  // namespace

int sc_main(int /*argc*/, char** /*argv*/) {
  Testbench testbench("testbench");
  sc_core::sc_start();
  return testbench.passed ? 0 : 1;
}
