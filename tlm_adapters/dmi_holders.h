#pragma once

#include <cstdint>
#include <vector>

namespace heddle {

// Which inputs of a many-to-many block may hold direct pointers. Telling only those keeps one
// withdrawal from being repeated along every path.
class DmiHolders {
 public:
  explicit DmiHolders(size_t inputs) : holds_(inputs) {}

  // Returns `granted`.
  bool note(size_t input, bool granted) {
    if (granted) holds_[input] = true;
    return granted;
  }

  template <class Sockets>
  void withdraw_all(Sockets& inputs) {
    for (size_t input = 0; input < holds_.size(); ++input) {
      if (!holds_[input]) continue;
      holds_[input] = false;
      inputs[input]->invalidate_direct_mem_ptr(0, ~uint64_t{0});
    }
  }

 private:
  std::vector<bool> holds_;
};

}  // namespace heddle
