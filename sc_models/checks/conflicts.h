// Compares one instruction's accesses with the history, and adds them to it.
#pragma once

#include "sc_models/checks/checked_launch.h"
#include "sc_models/checks/ordering.h"

namespace heddle::checks {

// What each lane stores, or for a copy something that differs wherever that does.
using LaneValues = std::array<std::array<uint8_t, ptx::kMaxAccessBytes>, ptx::kLanes>;

struct Visit {
  CheckedLaunch& run;
  const ptx::Warp& warp;
  const ptx::Touch& touch;
  const BlockOrder& order;
  History& shared;
  History& global;
  Record record;  // For the warp's first lane.
  const LaneValues& values;
  // A strong access that uses what it reads, and so comes after the strong writes so far.
  bool observes;
  bool may_wait;  // Something in the kernel, on a volatile or atomic value.
};

void find_conflicts(const Visit& visit);

}  // namespace heddle::checks
