#include "sc_models/sm/sm.h"

#include <algorithm>

namespace heddle {
namespace {

constexpr uint64_t kSliceBytesPerCycle = 32;
constexpr uint64_t kSmBytesPerCycle = 64;

static_assert(ptx::kSharedWindow == HEDDLE_RESERVED_ADDRESS_BEGIN &&
              ptx::kLocalWindow + ptx::kWindowBytes == HEDDLE_RESERVED_ADDRESS_END);

}  // namespace

Sm::Sm(const sc_core::sc_module_name& name, Machine& machine, uint32_t number)
    : sc_module(name),
      data("data", machine),
      constants("constants", machine),
      textures("textures", machine),
      config_(machine.config),
      probes_(machine.probes),
      clock_(machine.sm_clock),
      timed_(machine, number, blocks, data, constants, textures) {
  blocks.on_transport = [this](BlockPayload& work, sc_core::sc_time& /*delay*/) {
    if (work.command == BlockPayload::Command::kAbandonGrid) return timed_.abandon(*work.grid);
    if (work.command == BlockPayload::Command::kAbandon) {
      --resident_;
      return probes_.block_ended(event_of(work, work.cycle));
    }
    if (work.command == BlockPayload::Command::kStart) start(work);
    run(work);
  };
}

void Sm::start(BlockPayload& work) {
  while (!finish_cycles_.empty() && resident_ + finish_cycles_.size() >= work.blocks_per_sm) {
    work.placement.cycle = std::max(work.placement.cycle, finish_cycles_.front());
    finish_cycles_.pop_front();
  }
  ++resident_;
  work.cycle = work.placement.cycle;
  work.block = &work.grid->start(work.placement, {&data, &constants, &textures});
  if (probes_.block_started) probes_.block_started(event_of(work, work.cycle));
}

void Sm::run(BlockPayload& work) {
  data.client.forget_refusals();
  constants.client.forget_refusals();
  textures.client.forget_refusals();
  const ptx::Tally before = *work.tally;
  try {
    ptx::FloatEnvironment environment;
    data.environment = constants.environment = textures.environment = &environment;
    work.status = work.block->run(config_.simulation.slice, *work.tally);
  } catch (const ptx::KernelFault& fault) {
    work.fault = fault_of(fault);
  }

  busy_until_ = std::max(busy_until_, work.cycle) + throughput_cycles(before, work);
  work.cycle = std::max(work.block->cycle(), busy_until_);
  if (work.status != ptx::BlockStatus::kFinished) return work.block->delay_until(work.cycle);
  --resident_;
  finish_cycles_.push_back(work.cycle);
  if (probes_.block_ended) probes_.block_ended(event_of(work, work.cycle));
}

// Without caches there is no telling hits from misses, so all global traffic is charged to L2.
uint64_t Sm::throughput_cycles(const ptx::Tally& before, const BlockPayload& work) {
  const uint64_t issue = (work.tally->issue_cycles - before.issue_cycles) / config_.sm.schedulers;
  const uint64_t bytes = work.tally->global_bytes - before.global_bytes;
  const uint64_t l2 = bytes * work.busy_sms / (config_.l2.slices * kSliceBytesPerCycle);
  const sc_core::sc_time annotated =
      data.client.take_delay() + constants.client.take_delay() + textures.client.take_delay();
  const uint64_t outside =
      annotated == sc_core::SC_ZERO_TIME ? 0 : clock_.cycles_in(annotated.value()) * work.busy_sms;
  return std::max({uint64_t{1}, issue, bytes / kSmBytesPerCycle, l2, outside});
}

}  // namespace heddle
