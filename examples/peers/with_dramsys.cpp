// Two discrete GPUs whose data lie in DRAMSys, one in LPDDR4-4266 and one in LPDDR4-1066. Both must
// be right, and the second slower.
#include <DRAMSys/simulation/DRAMSys.h>
#include <heddle/adapters.h>

#include <deque>
#include <fstream>

#include "../systemc/platform.h"

namespace {

const std::string kConfigs = DRAMSYS_RESOURCE_DIR;

template <class Part>
void load(Part& part, const std::string& file) {
  std::ifstream stream(kConfigs + "/" + std::string(Part::SUB_DIR) + "/" + file);
  part = nlohmann::json::parse(stream).at(Part::KEY).template get<Part>();
}

DRAMSys::Config::Configuration lpddr4(const std::string& rate) {
  auto config = DRAMSys::Config::from_path(kConfigs + "/lpddr4-example.json");
  load(config.memspec, "JEDEC_1Gbx16_LPDDR4-" + rate + ".json");
  load(config.addressmapping, "am_lpddr4_1Gbx16_baroco.json");
  config.simconfig.StoreMode = DRAMSys::Config::StoreModeType::Store;
  config.simconfig.DatabaseRecording = false;
  return config;
}

struct Channel : sc_core::sc_module {
  // DRAMSys takes whole, aligned bursts, and has timing only for non-blocking transport.
  heddle::adapters::Splitter<> splitter{"splitter", 32, 32};
  heddle::adapters::BlockingToNonBlocking<> bridge{"bridge"};
  DRAMSys::DRAMSys memory;

  Channel(const sc_core::sc_module_name& name, const std::string& rate)
      : sc_module(name), memory("memory", lpddr4(rate)) {
    splitter.out.bind(bridge.in);
    bridge.out.bind(memory.tSocket);
  }
};

}  // namespace

int sc_main(int /*argc*/, char** /*argv*/) {
  heddle::GpuConfig config = example::small_gpu();
  config.memory.external = true;
  example::Platform fast("fast", config);
  example::Platform slow("slow", config);
  std::deque<Channel> channels;
  for (example::Platform* platform : {&fast, &slow}) {
    for (auto& socket : platform->gpu.vram) {
      Channel& channel = channels.emplace_back(sc_core::sc_gen_unique_name("channel"),
                                               platform == &fast ? "4266" : "1066");
      socket.bind(channel.splitter.in);
    }
  }
  const bool passed = fast.run("LPDDR4-4266") == 0 && slow.run("LPDDR4-1066") == 0;
  return passed && slow.kernel_cycles > fast.kernel_cycles ? 0 : 1;
}
