#include "heddle/gpu.h"

#include <fmt/core.h>

#include <optional>

#include "sc_models/caches/caches.h"
#include "sc_models/command_processor/command_processor.h"
#include "sc_models/copy_engine/copy_engine.h"
#include "sc_models/crossbar/crossbar.h"
#include "sc_models/dispatcher/dispatcher.h"
#include "sc_models/front_end/front_end.h"
#include "sc_models/links/wiring.h"
#include "sc_models/memory_router/memory_router.h"
#include "sc_models/mmu/mmu.h"
#include "sc_models/sm/sm.h"
#include "tlm_adapters/ram.h"
#include "tlm_adapters/sparse_memory.h"

namespace heddle {
namespace {

// The command processor and the copy engine, besides each SM's two caches.
constexpr size_t kOtherMmuClients = 2;
// The page walker, the log and the aperture, whose addresses are physical.
constexpr size_t kOtherCrossbarInputs = 3;

const GpuConfig& validated(const GpuConfig& config) {
  config.validate();
  return config;
}

}  // namespace

struct GpuBase::Blocks {
  Blocks(const GpuConfig& machine, Wiring& link_maker)
      : config(validated(machine)), wiring(link_maker) {
    connect("front_end_to_command_processor", front_end.commands, command_processor.registers);
    connect("command_processor_to_front_end", command_processor.interrupts, front_end.interrupts);
    connect("command_processor_to_dispatcher", command_processor.launches, dispatcher.launches);
    connect("command_processor_to_copy_engine", command_processor.copies, copy_engine.commands);
    connect_to_mmu("command_processor", command_processor.memory.socket);
    connect_to_mmu("copy_engine", copy_engine.memory.socket);
    connect_to_crossbar("log", command_processor.log.memory.socket);
    connect_to_crossbar("walker", mmu.walker.socket);
    connect_to_crossbar("aperture", front_end.memory);
    build_sms();
    build_memory();
  }

  template <class Protocol>
  void connect(std::string name, InitiatorSocket<Protocol>& from, TargetSocket<Protocol>& to) {
    wiring.connect(Link<Protocol>{std::move(name), from, to});
  }

  void connect_to_crossbar(const std::string& name, MemoryInitiator& from) {
    connect(name + "_to_crossbar", from, crossbar.in[crossbar_inputs++]);
  }

  void connect_to_mmu(const std::string& name, MemoryInitiator& from) {
    connect(name + "_to_mmu", from, mmu.in[mmu_clients]);
    connect_to_crossbar(name + "_mmu", mmu.out[mmu_clients++]);
  }

  void build_sms() {
    sms.init(config.sm.count, [this](const char* name, size_t) { return new Sm(name, config); });
    for (size_t i = 0; i < sms.size(); ++i) {
      connect(fmt::format("dispatcher_to_sm{}", i), dispatcher.sms[i], sms[i].blocks);
      connect(fmt::format("sm{}_to_l1", i), sms[i].data.client.socket, l1[i].in);
      connect(fmt::format("sm{}_to_constant", i), sms[i].constants.client.socket, constant[i].in);
      connect_to_mmu(fmt::format("l1_{}", i), l1[i].out);
      connect_to_mmu(fmt::format("constant{}", i), constant[i].out);
    }
  }

  void build_memory() {
    for (size_t i = 0; i < l2.size(); ++i) {
      connect(fmt::format("crossbar_to_l2_{}", i), crossbar.out[i], l2[i].in);
      connect(fmt::format("l2_{}_to_router", i), l2[i].out, router.in[i]);
    }
    if (config.memory.integrated || config.memory.external) return;
    store.emplace(config.memory.size);
    dram.init(config.memory.channels,
              [this](const char* name, size_t) { return new Ram(name, store->bytes()); });
    for (size_t i = 0; i < dram.size(); ++i) {
      connect(fmt::format("router_to_dram{}", i), router.vram[i], dram[i].socket);
    }
  }

  const GpuConfig config;
  Wiring& wiring;  // Only while the constructor runs.
  size_t mmu_clients = 0;
  size_t crossbar_inputs = 0;
  std::optional<SparseMemory> store;

  FrontEnd front_end{"front_end", config};
  CommandProcessor command_processor{"command_processor", config};
  Dispatcher dispatcher{"dispatcher", config};
  CopyEngine copy_engine{"copy_engine", config};
  sc_core::sc_vector<Sm> sms{"sm"};
  sc_core::sc_vector<L1Cache> l1{"l1", config.sm.count};
  sc_core::sc_vector<ConstantCache> constant{"constant", config.sm.count};
  Mmu mmu{"mmu", config, size_t{2} * config.sm.count + kOtherMmuClients};
  Crossbar crossbar{"crossbar", config, mmu.in.size() + kOtherCrossbarInputs};
  sc_core::sc_vector<L2Slice> l2{"l2", config.l2.slices};
  MemoryRouter router{"router", config};
  sc_core::sc_vector<Ram> dram{"dram"};
};

GpuBase::GpuBase(const sc_core::sc_module_name& name, const GpuConfig& config, Wiring* wiring)
    : sc_module(name) {
  Wiring direct;
  blocks_ = std::make_unique<Blocks>(config, wiring != nullptr ? *wiring : direct);
  blocks_->front_end.irq(irq);
}

GpuBase::~GpuBase() = default;

const GpuConfig& GpuBase::config() const { return blocks_->config; }

void GpuBase::add_observer(GpuObserver& observer) { blocks_->dispatcher.add_observer(observer); }

void GpuBase::attach_regs(ForwardExport& forward, BackwardPort& backward) {
  forward.bind(blocks_->front_end.regs.get_base_export());
  blocks_->front_end.regs.get_base_port().bind(backward);
}

void GpuBase::attach_aperture(ForwardExport& forward, BackwardPort& backward) {
  forward.bind(blocks_->front_end.aperture.get_base_export());
  blocks_->front_end.aperture.get_base_port().bind(backward);
}

void GpuBase::attach_sysmem(ForwardPort& forward, BackwardExport& backward) {
  blocks_->router.sysmem.get_base_port().bind(forward);
  backward.bind(blocks_->router.sysmem.get_base_export());
}

void GpuBase::attach_vram(unsigned channel, ForwardPort& forward, BackwardExport& backward) {
  blocks_->router.vram[channel].get_base_port().bind(forward);
  backward.bind(blocks_->router.vram[channel].get_base_export());
}

}  // namespace heddle
