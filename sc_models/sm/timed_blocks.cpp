#include <fmt/core.h>

#include <algorithm>

#include "sc_models/command_processor/load_options.h"
#include "sc_models/sm/timed_core.h"

namespace heddle {
namespace {

// From a block's arrival to its first instruction.
constexpr uint64_t kStartCycles = 16;

}  // namespace

TimedCore::TimedCore(Machine& machine, TargetEndpoint<BlockProtocol>& blocks, LoadStoreUnit& data,
                     LoadStoreUnit& constants, LoadStoreUnit& textures)
    : machine_(machine),
      config_(machine.config),
      data_(data),
      constants_(constants),
      textures_(machine, textures.client),
      clock_(machine.sm_clock),
      port_(blocks, config_.sm.max_blocks) {
  const auto wake = [this] { alarm_.set(clock_.edge(clock_.now() + 1)); };
  port_.on_request = data.client.port.on_room = constants.client.port.on_room = wake;
  textures.client.port.on_room = wake;
  textures_.on_done = [this](TextureUnit::Job& job) { complete_image(job); };
  machine.counter_updaters.emplace_back([this] {
    build();
    for (SubCore& sub_core : sub_cores_) sub_core.account(clock_.now());
  });
  machine.wait_reporters.emplace_back(
      [this](std::vector<std::string>& lines) { report_waits(lines); });
}

void TimedCore::build() {
  if (!sub_cores_.empty()) return;
  costs_ = load_options(config_).costs;
  sub_cores_.reserve(config_.sm.schedulers);
  while (sub_cores_.size() < config_.sm.schedulers)
    sub_cores_.emplace_back(make_scheduler(config_.sm.scheduler), machine_.counters);
  warps_.resize(config_.sm.max_threads / ptx::kLanes);
  for (size_t i = 0; i < warps_.size(); ++i) {
    warps_[i].sub_core = &sub_cores_[i % sub_cores_.size()];
    warps_[i].slot = i / sub_cores_.size();
  }
}

void TimedCore::admit(BlockPayload& work) {
  build();
  // An older kernel needs nothing: the caches have been emptied since its launch.
  if (work.serial > launch_id_) start_kernel(work);
  work.block = &work.grid->start(work.placement, {&data_, &constants_});
  Resident& resident = residents_.emplace_back();
  resident.work = &work;
  resident.live_warps = work.grid->launch().block_warps();
  // The search goes on where it stopped, which spreads small blocks over the sub-cores.
  while (resident.warps.size() < resident.live_warps) {
    Warp& warp = warps_[births_++ % warps_.size()];
    if (warp.resident != nullptr) continue;
    warp.resident = &resident;
    warp.block = work.block;
    warp.index = resident.warps.size();
    warp.expected_position = ~0U;
    warp.earliest = now_ + kStartCycles;
    warp.reason = Wait::kFetch;
    warp.unfinished_loads = 0;
    warp.committed_groups = warp.awaited_groups = 0;
    warp.register_ready.assign(work.grid->kernel().register_rows, 0);
    warp.sub_core->start(warp.slot, births_);
    resident.warps.push_back(&warp);
  }
  try {
    for (Warp* const warp : resident.warps) advance(*warp);
  } catch (const ptx::KernelFault& fault) {
    kill(resident, fault_of(fault));
  }
}

void TimedCore::start_kernel(const BlockPayload& work) {
  launch_id_ = work.serial;
  textures_.start_kernel();
  instruction_lines_.assign(config_.sm.instruction_cache / kLineBytes, kNever);
  for (LoadStoreUnit* const unit : {&data_, &constants_}) {
    unit->forget_windows();
    MemoryPayload& payload = unit->client.make_payload(discard_);
    payload.prepare_line(MemoryPayload::Operation::kNewKernel, tlm::TLM_IGNORE_COMMAND,
                         unit == &data_ ? work.shared_bytes_per_sm : 0, 0);
    unit->client.port.send(payload);
  }
}

void TimedCore::abandon(const ptx::Grid& grid) {
  now_ = clock_.now();
  for (size_t i = 0; i < port_.size(); ++i) {
    if (port_[i].grid == &grid) port_[i].command = BlockPayload::Command::kAbandon;
  }
  for (auto next = residents_.begin(); next != residents_.end();) {
    Resident& resident = *next++;
    if (resident.work->grid == &grid) kill(resident, std::nullopt);
  }
}

void TimedCore::kill(Resident& resident, std::optional<Fault> fault) {
  if (resident.is_dead) return;
  resident.is_dead = true;
  resident.work->fault = std::move(fault);
  for (Warp* const warp : resident.warps) {
    warp->sub_core->account(now_);
    warp->sub_core->remove(warp->slot);
  }
  leave_if_done(resident);
}

void TimedCore::leave_if_done(Resident& resident) {
  if (resident.unfinished_accesses != 0 || (resident.live_warps != 0 && !resident.is_dead)) return;
  BlockPayload& work = *resident.work;
  if (!resident.is_dead) {
    work.status = ptx::BlockStatus::kFinished;
    work.block->retire();
  }
  for (Warp* const warp : resident.warps) warp->resident = nullptr;
  residents_.remove_if([&resident](const Resident& other) { return &other == &resident; });
  departures_.push(clock_.edge(now_ + 1), &work);
}

void TimedCore::report_waits(std::vector<std::string>& lines) {
  for (const Resident& resident : residents_) {
    const Warp* const warp =
        *std::max_element(resident.warps.begin(), resident.warps.end(), [](Warp* a, Warp* b) {
          return a->sub_core->waits_for(a->slot, Wait::kMemory) <
                 b->sub_core->waits_for(b->slot, Wait::kMemory);
        });
    if (resident.is_dead) continue;
    lines.push_back(fmt::format(
        "{}, warp {} ({}) waits for {} loads; its block has {} accesses unfinished",
        data_.client.socket.get_parent_object()->name(), warp - warps_.data(),
        warp->block->describe(warp->index), warp->unfinished_loads, resident.unfinished_accesses));
  }
}

}  // namespace heddle
