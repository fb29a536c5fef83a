#include "tests/ptx_frontend/debug/debuggee.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "ptx_frontend/exec/region.h"
#include "ptx_frontend/exec/running_block.h"
#include "ptx_frontend/float_environment.h"

namespace heddle::test {
namespace {

constexpr uint64_t kParameters = Debuggee::kBuffer + 0x1000;
constexpr uint64_t kData = Debuggee::kBuffer + 0x2000;
constexpr uint64_t kLocal = Debuggee::kBuffer + 0x10000;
constexpr uint32_t kLane = Debuggee::kFocus % ptx::kLanes;

class FlatMemory final : public ptx::MemoryPort {
 public:
  explicit FlatMemory(std::vector<uint8_t>& bytes) : bytes_(bytes) {}

  uint8_t* find(uint64_t address) {
    const uint64_t offset = address - Debuggee::kBuffer;
    return offset < bytes_.size() ? &bytes_[offset] : nullptr;
  }

  void perform(ptx::MemoryRequest& request) override {
    ptx::for_each_lane(request.lanes, [&](unsigned lane) {
      uint8_t* const host = &bytes_.at(request.addresses[lane] - Debuggee::kBuffer);
      uint8_t* const data = request.data[lane].data();
      const bool loads = request.access.kind == ptx::AccessKind::kLoad;
      std::memcpy(loads ? data : host, loads ? host : data, request.access.bytes);
    });
  }
  void fence(ptx::Scope /*scope*/) override {}

 private:
  ptx::Window find_window(uint64_t /*address*/) override { return {}; }

  std::vector<uint8_t>& bytes_;
};

class StoppedThread final : public debug::Thread {
 public:
  StoppedThread(ptx::Warp& warp, const ptx::Op* op, const ptx::Code& code, FlatMemory& memory)
      : context_(warp.context()), memory_(memory) {
    launch = context_.launch;
    placement = *context_.placement;
    index = Debuggee::kFocus;
    for (auto* frame = warp.paths().active.frame; frame != nullptr; frame = frame->caller) {
      frames_.push_back(frame->registers.data());
      calls.push_back({static_cast<uint32_t>(op - code.ops.data()), frame->stack.variables});
      op = frame->call;
    }
  }

  void read(uint64_t address, std::span<uint8_t> bytes) override {
    for (uint8_t& byte : bytes) byte = at(address++);
  }
  void write(uint64_t address, std::span<const uint8_t> bytes) override {
    for (const uint8_t byte : bytes) at(address++) = byte;
  }

  uint64_t read_register(size_t call, uint32_t offset, ptx::Storage storage) override {
    const auto* const words = reinterpret_cast<uint32_t*>(frames_.at(call) + offset);
    if (storage == ptx::Storage::kWide) return reinterpret_cast<const uint64_t*>(words)[kLane];
    return storage == ptx::Storage::kWord ? words[kLane] : *words >> kLane & 1;
  }
  void write_register(size_t call, uint32_t offset, ptx::Storage storage, uint64_t value) override {
    auto* const words = reinterpret_cast<uint32_t*>(frames_.at(call) + offset);
    if (storage == ptx::Storage::kWide) reinterpret_cast<uint64_t*>(words)[kLane] = value;
    if (storage == ptx::Storage::kWord) words[kLane] = value;
    if (storage == ptx::Storage::kPredicate) *words = (*words & ~(1U << kLane)) | value << kLane;
  }

 private:
  uint8_t& at(uint64_t address) {
    if (address - ptx::kSharedWindow < context_.shared_bytes)
      return context_.shared[address - ptx::kSharedWindow];
    if (address - ptx::kLocalWindow < launch->stack_bytes)
      address = context_.local_memory + ptx::local_offset(address - ptx::kLocalWindow, kLane);
    if (uint8_t* const byte = memory_.find(address)) return *byte;
    throw debug::Error(fmt::format("Cannot access memory at address {:#x}", address));
  }

  ptx::Context& context_;
  FlatMemory& memory_;
  std::vector<uint8_t*> frames_;
};

struct Breakpoints final : ptx::Watcher, ptx::Gate {
  bool wants(uint32_t /*position*/) const override { return false; }
  ptx::LaneMask held_lanes(const ptx::Warp& /*warp*/) const override { return 0; }
  void reached(ptx::Warp& warp, uint32_t position, ptx::LaneMask lanes) override {
    if (warp.context().warp_index == Debuggee::kFocus / ptx::kLanes && (lanes >> kLane & 1) != 0)
      on_reached(warp, position);
  }

  std::function<void(ptx::Warp&, uint32_t)> on_reached;
};

const ptx::Kernel& find_kernel(ptx::Program& program, const std::string& name) {
  const std::vector<std::string>& names = program.kernel_names();
  return program.kernel(std::find(names.begin(), names.end(), name) - names.begin());
}

}  // namespace

std::string Stop::print(const std::string& expression, char format, size_t frame) const {
  try {
    return debug::Expression(expression).evaluate(viewpoint(frame), format).text;
  } catch (const debug::Error& error) {
    return error.what();
  }
}

std::string Stop::type(const std::string& expression) const {
  return debug::Expression(expression).evaluate(viewpoint()).type;
}

std::string Stop::stack() const {
  std::string text;
  for (const debug::Frame& frame : stack_of(thread, symbols))
    text += fmt::format("{}{}:{}", text.empty() ? "" : " ", frame.place.function, frame.place.line);
  return text;
}

std::string listed(const std::vector<debug::Value>& values) {
  std::string text;
  for (const debug::Value& value : values)
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", value.name, value.text);
  return text;
}

Debuggee::Debuggee(std::vector<ptx::Source> sources, const std::string& kernel, bool optimise)
    : program_(std::move(sources), {.optimise = optimise}),
      symbols_(find_kernel(program_, kernel), kFirstPc) {}

unsigned Debuggee::run(const std::vector<uint32_t>& positions, uint32_t n,
                       const std::function<void(const Stop&)>& visit) {
  const ptx::Kernel& kernel = symbols_.kernel();
  ptx::Launch launch = {{3, 2, 1}, {8, 6, 1}, kDynamicSharedBytes, kernel.local_bytes + 1024};
  launch.parameters.resize(std::max(kernel.parameter_bytes, 12U));
  std::memcpy(launch.parameters.data(), &kBuffer, 8);
  std::memcpy(&launch.parameters[8], &n, 4);
  launch.parameter_address = kParameters;
  launch.data_address = kData;
  launch.id = 9;
  launch.sm_count = 4;

  memory_.assign(kLocal - kBuffer + launch.block_local_bytes(), 0);
  FlatMemory memory(memory_);
  for (uint32_t i = 0; i < kBufferInts; ++i) std::memcpy(&memory_[size_t{4} * i], &i, 4);
  std::copy(launch.parameters.begin(), launch.parameters.end(), memory.find(kParameters));
  for (const ptx::InitialBytes& piece : program_.initial_data(kData))
    std::copy(piece.bytes.begin(), piece.bytes.end(), memory.find(kData + piece.offset));

  unsigned stops = 0;
  Breakpoints breakpoints;
  breakpoints.on_reached = [&](ptx::Warp& warp, uint32_t position) {
    if (std::count(positions.begin(), positions.end(), position) == 0) return;
    ++stops;
    StoppedThread thread(warp, &kernel.code->ops[position], *kernel.code, memory);
    if (visit) visit({thread, symbols_});
  };
  ptx::Grid grid(kernel, launch);
  grid.state().watching.add(breakpoints, *kernel.code);
  grid.state().watching.gate = &breakpoints;
  ptx::Block& block = grid.start({.block = 5, .sm = 2, .local_memory = kLocal}, {&memory, &memory});
  const ptx::FloatEnvironment environment;
  for (ptx::Tally tally; block.run(1 << 16, tally) != ptx::BlockStatus::kFinished;) {
  }
  return stops;
}

int Debuggee::buffer(uint32_t index) const {
  int value = 0;
  std::memcpy(&value, &memory_.at(size_t{4} * index), 4);
  return value;
}

}  // namespace heddle::test
