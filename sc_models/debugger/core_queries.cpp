#include <fmt/format.h>

#include "sc_models/debugger/core.h"

namespace heddle::debug {
namespace {

constexpr uint64_t kMaxReadBytes = 1 << 20;

// The debug data may place an argument in a register, which it reaches only after the prologue.
ThreadId thread_with_arguments(const RunningKernel& kernel) {
  for (const auto& [number, resident] : kernel.residents()) {
    for (const auto& warp : resident.block->warps()) {
      const ptx::Warp::Path path = warp->paths().active;
      if (path.lanes != 0 && !kernel.symbols.is_prologue(kernel.position_of(path.op)))
        return kernel.thread_at(*warp, std::countr_zero(path.lanes));
    }
  }
  return {kernel.number, UINT64_MAX};
}

std::string arguments_of(const RunningKernel& kernel) {
  GlobalMemory global(kernel.gpu.access);
  const ThreadId thread = thread_with_arguments(kernel);
  ThreadView view(kernel, thread, thread.block == UINT64_MAX ? ThreadPath() : kernel.find(thread),
                  global);
  const std::vector<Frame> frames = view.stack();
  std::vector<std::string> arguments;
  for (const Value& value : frames.back().arguments)
    arguments.push_back(
        fmt::format("{}={}", value.name,
                    value.is_aggregate || value.text.starts_with('<') ? "..." : value.text));
  return fmt::format("{}", fmt::join(arguments, ", "));
}

}  // namespace

void Core::require_quiet() {
  if (!is_stopped_ && kernel_count_ != 0 && is_executing_()) {
    throw Error(
        "The host stopped while a GPU was in the middle of its work. Continue, and interrupt the "
        "kernel to see it.");
  }
  take_settings();
}

RunningKernel& Core::kernel_of(const ThreadId& thread) {
  for (Hooks& hooks : launches_) {
    if (hooks.kernel.number == thread.kernel) return hooks.kernel;
  }
  throw Error(fmt::format("Kernel {} is not running.", thread.kernel));
}

template <class Use>
auto Core::with_viewpoint(const Focus& focus, Use use) {
  require_quiet();
  if (gpus_.empty()) throw Error("No CUDA devices.");
  const RunningKernel* const kernel = focus.has_thread ? &kernel_of(focus.thread) : nullptr;
  GlobalMemory global(kernel != nullptr ? kernel->gpu.access : gpus_.front().access);
  if (kernel == nullptr) return use(Viewpoint{global});
  ThreadView view(*kernel, focus.thread, global);
  return use(view.viewpoint(focus.frame));
}

void Core::watch(uint32_t number, WatchKind kind, const std::string& expression,
                 const Focus& focus) {
  with_viewpoint(focus, [&](const Viewpoint& viewpoint) {
    const uint32_t gpu = focus.has_thread ? kernel_of(focus.thread).gpu.number : 0;
    watchpoints_.add(number, kind, Expression(expression).as_object(viewpoint), gpu, focus,
                     viewpoint);
  });
}

std::vector<BreakpointState> Core::breakpoints() {
  require_quiet();
  return triggers_.states();
}

Snapshot Core::snapshot() {
  require_quiet();
  Snapshot snapshot = {.frozen = frozen_.ranges()};
  for (const DebuggedGpu& gpu : gpus_) {
    const GpuConfig& config = gpu.config;
    snapshot.gpus.push_back({config.name, config.compute_capability, config.sm.count,
                             config.sm.max_threads / ptx::kLanes, gpu.now()});
  }
  for (const Hooks& hooks : launches_) {
    snapshot.kernels.push_back(hooks.kernel.state(snapshot.places));
    snapshot.kernels.back().arguments = arguments_of(hooks.kernel);
  }
  return snapshot;
}

std::vector<Frame> Core::stack(const ThreadId& thread) {
  require_quiet();
  const RunningKernel& kernel = kernel_of(thread);
  GlobalMemory global(kernel.gpu.access);
  return ThreadView(kernel, thread, global).stack();
}

std::vector<Value> Core::variables(const Focus& focus) {
  return with_viewpoint(focus, variables_in);
}

std::vector<Value> Core::registers(const Focus& focus) {
  return with_viewpoint(focus, registers_in);
}

Value Core::evaluate(const Focus& focus, const std::string& expression, char format) {
  return with_viewpoint(focus, [&](const Viewpoint& viewpoint) {
    return Expression(expression).evaluate(viewpoint, format);
  });
}

std::vector<Value> Core::children(const Focus& focus, const std::string& expression, uint64_t first,
                                  uint64_t count) {
  return with_viewpoint(focus, [&](const Viewpoint& viewpoint) {
    return Expression(expression).children(viewpoint, first, count);
  });
}

uint64_t Core::address_of(const Focus& focus, const std::string& expression) {
  return with_viewpoint(focus, [&](const Viewpoint& viewpoint) {
    return Expression(expression).as_address(viewpoint);
  });
}

std::vector<uint8_t> Core::read(const Focus& focus, uint64_t address, uint64_t bytes) {
  if (bytes > kMaxReadBytes) throw Error("At most 1 MiB of device memory is read at a time.");
  std::vector<uint8_t> data(bytes);
  with_viewpoint(focus, [&](const Viewpoint& viewpoint) { viewpoint.memory.read(address, data); });
  return data;
}

void Core::write(const Focus& focus, uint64_t address, const std::vector<uint8_t>& bytes) {
  with_viewpoint(focus,
                 [&](const Viewpoint& viewpoint) { viewpoint.memory.write(address, bytes); });
}

std::vector<Instruction> Core::disassemble(uint64_t pc) {
  require_quiet();
  for (const KnownCode& known : codes_) {
    if (known.code.expired()) continue;
    if (const auto position = known.symbols->position_of(pc))
      return known.symbols->disassemble(*position);
  }
  throw Error(fmt::format("No device function contains the address {:#x}.", pc));
}

std::string Core::ptx_text(const std::string& file) {
  require_quiet();
  for (const KnownCode& known : codes_) {
    if (known.code.expired()) continue;
    if (auto text = known.symbols->ptx_text(file)) return std::move(*text);
  }
  throw Error(fmt::format("No kernel from {} has been launched.", file));
}

}  // namespace heddle::debug
