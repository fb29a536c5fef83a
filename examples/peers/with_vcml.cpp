// An integrated GPU on a VCML bus, with VCML's memory. `-c soc.mode=at` chooses cycle level.
#include <heddle/adapters.h>
#include <heddle/gpu.h>
#include <vcml.h>

#include "../systemc/cpu.h"

namespace {

constexpr uint64_t kRegistersAddress = 0x4000'0000;
constexpr uint64_t kRamAddress = 0x8000'0000;
constexpr uint64_t kRamBytes = 16 << 20;

class Soc : public vcml::system {
 public:
  example::Cpu cpu{"cpu"};

  explicit Soc(const sc_core::sc_module_name& name) : system(name) {
    for (vcml::component* part : std::array<vcml::component*, 2>{&bus_, &ram_}) {
      part->clk.stub(1 * vcml::GHz);
      part->rst.stub();
    }
    gpu_.sysmem.bind(bridge_.in);
    bus_.bind(bridge_.out);
    bus_.bind(cpu.socket);
    bus_.bind(gpu_.regs,
              vcml::range(kRegistersAddress, kRegistersAddress + HEDDLE_REGISTER_SPACE_BYTES - 1));
    bus_.bind(ram_.in, vcml::range(kRamAddress, kRamAddress + kRamBytes - 1));
    gpu_.irq(irq_);
    cpu.irq(irq_);
    cpu.map = {ram_.data(), kRamBytes, kRamAddress, kRegistersAddress};
  }

 private:
  heddle::GpuConfig gpu_config() const {
    heddle::GpuConfig config = heddle::GpuConfig::preset("orin");
    config.set("simulation.mode", mode_.get());
    return config;
  }

  vcml::property<std::string> mode_{"mode", "lt"};
  vcml::generic::bus bus_{"bus"};
  vcml::generic::memory ram_{"ram", kRamBytes, false, vcml::VCML_ALIGN_2M, 20, 20};
  heddle::Gpu<> gpu_{"gpu", gpu_config()};
  // VCML's bus has only blocking transport.
  heddle::adapters::NonBlockingToBlocking<> bridge_{"bridge"};
  sc_core::sc_signal<bool> irq_{"irq"};
};

}  // namespace

int sc_main(int /*argc*/, char** /*argv*/) {
  Soc soc("soc");
  const bool passed = soc.run() == 0 && soc.cpu.passed;
  std::printf("%s with_vcml at %s\n", passed ? "PASS" : "FAIL",
              sc_core::sc_time_stamp().to_string().c_str());
  return passed ? 0 : 1;
}
