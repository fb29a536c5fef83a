#pragma once

#include <atomic>
#include <list>
#include <semaphore>

#include "sc_models/debugger/standstill.h"
#include "sc_models/debugger/step.h"
#include "sc_models/debugger/watchpoints.h"
#include "sc_models/machine/probes.h"

namespace heddle::debug {

// The debugger of a process's GPUs. It stops the simulation by blocking the thread that runs it,
// and another thread then makes the calls of Device. GDB may halt either one anywhere, so the
// blocked one holds no lock.
class Core final : public Device {
 public:
  // `tell` passes an event on. `is_executing` says whether the simulation is inside a GPU's block.
  Core(std::function<void(const Event&)> tell, std::function<bool()> is_executing);
  ~Core() override;

  // These are for the thread that simulates, or that may.
  void add_gpu(const GpuConfig& config, Probes& probes, std::function<uint64_t()> now);
  void await_start() { resumed_.acquire(); }
  void report_api_failure(const std::string& text, bool is_fatal);

  // core.cpp
  void configure(const Settings& settings) override;
  bool interrupt(bool wanted) override;
  void resume(Motion motion, const Focus& focus) override;
  void freeze(const std::vector<ThreadRange>& threads, bool frozen) override;

  // core_queries.cpp
  void watch(uint32_t number, WatchKind kind, const std::string& expression,
             const Focus& focus) override;
  std::vector<BreakpointState> breakpoints() override;
  Snapshot snapshot() override;
  std::vector<Frame> stack(const ThreadId& thread) override;
  std::vector<Value> variables(const Focus& focus) override;
  std::vector<Value> registers(const Focus& focus) override;
  Value evaluate(const Focus& focus, const std::string& expression, char format) override;
  std::vector<Value> children(const Focus& focus, const std::string& expression, uint64_t first,
                              uint64_t count) override;
  uint64_t address_of(const Focus& focus, const std::string& expression) override;
  std::vector<uint8_t> read(const Focus& focus, uint64_t address, uint64_t bytes) override;
  void write(const Focus& focus, uint64_t address, const std::vector<uint8_t>& bytes) override;
  std::vector<Instruction> disassemble(uint64_t pc) override;
  std::string ptx_text(const std::string& file) override;

 private:
  // Kept from launch to launch.
  struct KnownCode {
    std::weak_ptr<const ptx::Code> code;  // It goes with its module.
    std::unique_ptr<Symbols> symbols;
    std::optional<BreakpointSites> sites;
  };

  // core_hooks.cpp: what the executor calls for one launch.
  class Hooks final : public ptx::Watcher, public ptx::Gate {
   public:
    Hooks(Core& core, uint64_t number, DebuggedGpu& gpu, const KernelEvent& event, KnownCode& code);
    ~Hooks() override;

    RunningKernel kernel;
    const uint64_t launch;  // As the GPU's probes number it.

   private:
    bool wants(uint32_t position) const override;
    void before(ptx::Warp& warp, const ptx::Op& op, ptx::LaneMask lanes) override;
    void block_started(ptx::RunningBlock& block) override { kernel.start_block(block); }
    void block_retired(ptx::RunningBlock& block) override;
    void faulted(const ptx::Warp& warp, const ptx::Op& op, const ptx::LaneFault& cause) override;
    void reached(ptx::Warp& warp, uint32_t position, ptx::LaneMask lanes) override;
    ptx::LaneMask held_lanes(const ptx::Warp& warp) const override;
    std::optional<Event> find_stop(ptx::Warp& warp, uint32_t position, ptx::LaneMask lanes);

    Core& core_;
    const KnownCode& code_;
    std::optional<uint32_t> launch_stop_;
    bool has_faulted_ = false;
  };

  // core.cpp
  void launched(DebuggedGpu& gpu, const KernelEvent& event);
  void progressed();
  void ended(const DebuggedGpu& gpu, const KernelEvent& event);
  void announce(std::string_view what, const RunningKernel& kernel);
  KnownCode& code_of(const ptx::Kernel& kernel);
  std::list<Hooks>::iterator find_launch(const DebuggedGpu& gpu, uint64_t launch);
  void end_step();
  void end_watchpoints(uint64_t kernel, std::optional<uint64_t> block);
  void stop(const Event& event);
  void stop_in_own_frame(Event event);
  void take_settings();
  void take_requests();
  void release_held_warps();

  // core_queries.cpp
  void require_quiet();
  RunningKernel& kernel_of(const ThreadId& thread);
  template <class Use>
  auto with_viewpoint(const Focus& focus, Use use);

  const std::function<void(const Event&)> tell_;
  const std::function<bool()> is_executing_;

  // Shared while the simulation runs.
  std::atomic<bool> has_requests_ = false;
  std::atomic<bool> wants_interrupt_ = false;
  std::atomic<Settings*> new_settings_ = nullptr;  // Owned.
  std::atomic<bool> is_stopped_ = true;
  std::atomic<size_t> kernel_count_ = 0;
  std::binary_semaphore resumed_{0};

  Settings settings_;
  Triggers triggers_;
  Watchpoints watchpoints_{triggers_};
  ThreadSet frozen_;
  std::optional<Step> step_;
  Standstill standstill_;

  std::list<DebuggedGpu> gpus_;
  std::list<KnownCode> codes_;
  std::list<Hooks> launches_;
  uint64_t launch_count_ = 0;
  uint64_t next_pc_;
  Subscriptions subscriptions_;
};

}  // namespace heddle::debug
