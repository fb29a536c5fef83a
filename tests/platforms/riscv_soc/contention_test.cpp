#include <gtest/gtest.h>

#include <array>

#include "cpu.h"
#include "heddle/gpu.h"
#include "tlm_adapters/bus.h"
#include "tlm_adapters/memory_timing.h"
#include "tlm_adapters/payload_pool.h"
#include "tlm_adapters/ram.h"
#include "tlm_adapters/sparse_memory.h"

namespace heddle {
namespace {

constexpr uint64_t kRamAddress = 0x80000000;
constexpr uint64_t kRamBytes = 16 << 20;

// Reads RAM as fast as the bus lets it, as a display or a camera might.
class Streamer : public sc_core::sc_module {
 public:
  InitiatorEndpoint<> socket{"socket"};
  uint64_t bursts = 0;

  Streamer(const sc_core::sc_module_name& name, unsigned outstanding)
      : sc_module(name), spare_(outstanding) {
    port_.on_response = [this](tlm::tlm_generic_payload& payload) {
      bursts += payload.is_response_ok();
      payload.release();
      ++spare_;
      sender_.set(0);
    };
  }

 private:
  void start_of_simulation() override { sender_.set(0); }

  void send() {
    for (; spare_ != 0; --spare_) {
      tlm::tlm_generic_payload& payload = pool_.take();
      prepare(payload, tlm::TLM_READ_COMMAND, kRamAddress, burst_.data(), burst_.size());
      port_.send(payload);
    }
  }

  unsigned spare_;
  std::array<uint8_t, 256> burst_{};
  PayloadPool<> pool_;
  InitiatorPort<> port_{socket};
  Alarm sender_{[this] { send(); }};
};

GpuConfig integrated_gpu() {
  GpuConfig config = GpuConfig::preset("orin");
  config.simulation.mode = Mode::kCycleLevel;
  config.simulation.check_protocol = true;
  return config;
}

// The SoC's path to memory, with a second initiator on it.
struct Platform : sc_core::sc_module, GpuObserver {
  example::Cpu cpu{"cpu"};
  Gpu<> gpu{"gpu", integrated_gpu()};
  Streamer streamer;
  Bus bus{"bus", 2, {{kRamAddress, kRamBytes}}, {10, sc_core::SC_NS}};
  MemoryTiming timing{"timing", {80, sc_core::SC_NS}, gpu.config().memory.bandwidth};
  SparseMemory store{kRamBytes};
  Ram ram{"ram", store.bytes()};
  sc_core::sc_signal<bool> irq{"irq"};
  uint64_t kernel_cycles = 0;

  Platform(const sc_core::sc_module_name& name, unsigned streamer_outstanding)
      : sc_module(name), streamer("streamer", streamer_outstanding) {
    cpu.socket.bind(gpu.regs);
    gpu.sysmem.bind(bus.in[0]);
    streamer.socket.bind(bus.in[1]);
    bus.out[0].bind(timing.in);
    timing.out.bind(ram.socket);
    gpu.irq(irq);
    cpu.irq(irq);
    cpu.map = {store.bytes().data(), kRamBytes, kRamAddress};
    cpu.blocks = 256;
    gpu.add_observer(*this);
  }

  void kernel_ended(const KernelStatistics& total) override { kernel_cycles = total.cycles; }
};

TEST(Contention, ASecondInitiatorSlowsAnIntegratedGpusKernel) {
  Platform quiet("quiet", 0);
  Platform busy("busy", 128);
  sc_core::sc_start();  // Each CPU pauses the simulation when it has checked its results.
  sc_core::sc_start();
  EXPECT_TRUE(quiet.cpu.passed);
  EXPECT_TRUE(busy.cpu.passed);
  EXPECT_GT(busy.streamer.bursts, 0);
  EXPECT_GT(busy.kernel_cycles, quiet.kernel_cycles * 5 / 4);
  EXPECT_EQ(sc_core::sc_report_handler::get_count(sc_core::SC_WARNING), 0);
  std::printf("The kernel took %llu cycles alone, and %llu beside the second initiator.\n",
              static_cast<unsigned long long>(quiet.kernel_cycles),
              static_cast<unsigned long long>(busy.kernel_cycles));
}

}  // namespace
}  // namespace heddle
