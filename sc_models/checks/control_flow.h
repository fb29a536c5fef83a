#pragma once

#include <map>
#include <vector>

#include "sc_models/checks/facts.h"

namespace heddle::checks {

struct Point {
  uint32_t position = 0;
  uint32_t in_kernel = 0;  // The same, or the kernel's call that led there.

  bool operator==(const Point&) const = default;
};

class ControlFlow {
 public:
  ControlFlow(const ptx::Code& code, const std::vector<OpFacts>& facts)
      : code_(code), facts_(facts) {}

  // Whether a thread can go from `point` to `later`, and never back. False where that is not known.
  bool lies_beyond(const Point& later, const Point& point);
  // For each op, whether it is a branch of which only one side leads to a barrier or collective.
  std::vector<bool> find_partings() const;

 private:
  template <class Visit>
  void for_each_successor(uint32_t at, Visit visit) const;
  bool leads(uint32_t from, uint32_t to);

  const ptx::Code& code_;
  const std::vector<OpFacts>& facts_;
  std::map<uint32_t, std::vector<bool>> reached_;
};

}  // namespace heddle::checks
