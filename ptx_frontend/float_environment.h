#pragma once

#include <cfenv>

namespace heddle::ptx {

// The front end computes with round-to-nearest and subnormals, whatever the rest of the process
// has chosen. SystemC does not switch these modes between its processes, so they must not be left
// in place across a wait.
class FloatEnvironment {
 public:
  FloatEnvironment() { enter(); }
  ~FloatEnvironment() { leave(); }
  FloatEnvironment(const FloatEnvironment&) = delete;
  FloatEnvironment& operator=(const FloatEnvironment&) = delete;

  void enter() {
    fegetmode(&outside_);
    fesetmode(FE_DFL_MODE);
  }
  void leave() { fesetmode(&outside_); }

 private:
  femode_t outside_{};
};

}  // namespace heddle::ptx
