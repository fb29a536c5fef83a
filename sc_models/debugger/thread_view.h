#pragma once

#include "ptx_frontend/debug/inspect.h"
#include "sc_models/debugger/global_memory.h"
#include "sc_models/debugger/running_kernel.h"

namespace heddle::debug {

// One thread at one instant. One that has not started is at the kernel's entry, and has neither
// registers nor shared or local memory.
class ThreadView final : public Thread {
 public:
  // Throws Error as RunningKernel::find does.
  ThreadView(const RunningKernel& kernel, const ThreadId& thread, GlobalMemory& global)
      : ThreadView(kernel, thread, kernel.find(thread), global) {}
  ThreadView(const RunningKernel& kernel, const ThreadId& thread, const ThreadPath& where,
             GlobalMemory& global);

  void read(uint64_t address, std::span<uint8_t> bytes) override;
  void write(uint64_t address, std::span<const uint8_t> bytes) override;
  uint64_t read_register(size_t call, uint32_t offset, ptx::Storage storage) override;
  void write_register(size_t call, uint32_t offset, ptx::Storage storage, uint64_t value) override;

  // Frames count from the innermost that the user sees.
  Viewpoint viewpoint(size_t frame = 0);
  std::vector<Frame> stack();
  // The innermost of those that is not a library's.
  uint32_t first_own_frame() const;

 private:
  const ptx::Context& context() const;
  uint8_t* shared_at(uint64_t address, size_t bytes) const;
  template <class Byte, class Move>
  void for_each_local_word(uint64_t address, std::span<Byte> bytes, Move move) const;
  const AccessInFlight* load_of(size_t call, uint32_t offset);

  const RunningKernel& kernel_;
  GlobalMemory& global_;
  const ptx::Warp* warp_;
  const unsigned lane_;
  std::vector<ptx::Warp::Frame*> frames_;  // One for each call.
};

}  // namespace heddle::debug
