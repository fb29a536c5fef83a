// Runs one block of a kernel on plain memory, and shows its threads wherever they stop.
#pragma once

#include <functional>

#include "ptx_frontend/debug/inspect.h"
#include "ptx_frontend/debug/thread.h"
#include "ptx_frontend/program.h"

namespace heddle::test {

// A thread before one op.
struct Stop {
  debug::Viewpoint viewpoint(size_t frame = 0) const { return {thread, &thread, &symbols, frame}; }
  // The value, or the error's message.
  std::string print(const std::string& expression, char format = 0, size_t frame = 0) const;
  std::string type(const std::string& expression) const;
  // Such as "inner:3 outer:9".
  std::string stack() const;

  debug::Thread& thread;
  const debug::Symbols& symbols;
};

// Such as "a=1 b=2".
std::string listed(const std::vector<debug::Value>& values);

class Debuggee {
 public:
  static constexpr uint64_t kBuffer = 0x3000'0000'0000;  // It starts as the ints 0, 1, 2 and so on.
  static constexpr uint32_t kBufferInts = 1024;
  static constexpr uint64_t kFirstPc = 0x7000'0000;
  static constexpr uint32_t kThreads = 48;  // 8 by 6.
  static constexpr uint32_t kFocus = 35;
  static constexpr uint32_t kDynamicSharedBytes = 12;

  Debuggee(std::vector<ptx::Source> sources, const std::string& kernel, bool optimise = false);

  const debug::Symbols& symbols() const { return symbols_; }
  // The kernel gets kBuffer and `n`. Returns how often thread kFocus stopped.
  unsigned run(const std::vector<uint32_t>& positions, uint32_t n,
               const std::function<void(const Stop&)>& visit = {});
  // After a run.
  int buffer(uint32_t index) const;

 private:
  ptx::Program program_;
  debug::Symbols symbols_;
  std::vector<uint8_t> memory_;
};

}  // namespace heddle::test
