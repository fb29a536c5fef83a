// A kernel on a small board, and a front end on another thread.
#pragma once

#include <gmock/gmock.h>

#include <functional>

#include "heddle/gpu_config.h"
#include "heddle/observer.h"
#include "sc_models/debugger/remote.h"

namespace heddle::test {

using debug::Event;
using debug::Motion;

class DebuggedRun : public testing::TestWithParam<Mode> {
 protected:
  struct Outcome {
    std::vector<uint32_t> words;  // Empty after a fault.
    KernelStatistics statistics;
  };

  // In `body`, %t is the thread's number in its block and %i that in the grid; %data points to
  // kWords words, each holding 100 plus its index, and %own to the thread's.
  static constexpr uint32_t kWords = 512;
  void set_kernel(const std::string& body, uint32_t blocks, uint32_t threads,
                  const std::string& functions = "");
  // `script` starts before the simulation, and must end with run_to_end(). `twin` gets the outcome
  // of the same run on a board that has no debugger.
  Outcome debug(const std::function<void()>& script, Outcome* twin = nullptr);

  // The first PTX line that has this text.
  uint32_t line_of(const std::string& text) const;
  uint32_t break_at(const std::string& text, const std::string& condition = "");
  void watch(const std::string& expression, debug::WatchKind kind = debug::WatchKind::kWrite);
  void clear_breakpoints();
  void freeze(uint64_t block, unsigned warp, bool frozen = true, uint32_t lanes = ~0U);

  // Empty if the program ends instead. Otherwise the focus follows the stop.
  std::optional<Event> try_to(Motion motion);
  Event go(Motion motion, Event::Kind expected);
  void run_to_end();

  uint32_t line() { return device->stack(focus.thread).front().place.ptx_line; }
  std::string print(const std::string& expression) {
    return device->evaluate(focus, expression, 0).text;
  }
  std::string error_of(const std::function<void()>& action);

  std::unique_ptr<debug::RemoteDevice> device;
  debug::Settings settings;
  debug::Focus focus;

 private:
  std::string ptx_;
  uint32_t blocks_ = 1;
  uint32_t threads_ = 1;
  uint32_t last_number_ = 0;
};

#define HEDDLE_IN_BOTH_MODES(Suite)                                          \
  INSTANTIATE_TEST_SUITE_P(                                                  \
      Modes, Suite, testing::Values(Mode::kLooselyTimed, Mode::kCycleLevel), \
      [](const auto& mode) { return mode.param == Mode::kCycleLevel ? "at" : "lt"; })

}  // namespace heddle::test
