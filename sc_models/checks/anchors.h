// Finds, as the kernel runs, the pointer that an address is an offset from.
#pragma once

#include "sc_models/checks/checked_launch.h"

namespace heddle::checks {

struct Anchor {
  Object object;         // None if no one pointer is known.
  uint64_t pointer = 0;  // It points into the object.
  Source source;
  bool is_named = false;  // The code names the variable, so nothing else can be meant.
};

class Anchors {
 public:
  explicit Anchors(const CheckedLaunch& run) : run_(run) {}

  // After an op with OpFacts::kept has given those lanes their results.
  void keep(const ptx::Warp& warp, const ptx::Op& op, ptx::LaneMask lanes);

  // Before a return. A pointer that it gives then stands for the one that it is an offset from.
  void hand_back(const ptx::Warp& warp, const Sources& roots, ptx::LaneMask lanes);

  // Sets what of() is about.
  void select(const ptx::Warp& warp, const Sources& roots);
  Anchor of(unsigned lane);
  // Every lane has the same, whenever the op runs,
  bool is_fixed() const { return is_fixed_; }
  // or at least this time.
  bool is_uniform(ptx::LaneMask lanes) const;

 private:
  // The values that a load last gave.
  struct Kept {
    const ptx::Stack* call = nullptr;
    ptx::LaneMask lanes = 0;
    std::array<uint64_t, ptx::kLanes> values;
  };

  struct Candidate {
    Anchor anchor;
    const Kept* kept = nullptr;
  };

  void collect(const ptx::Warp& warp, const Sources& roots, const Frame& frame);
  std::unordered_map<uint32_t, Kept>& kept_by(const ptx::Warp& warp);

  const CheckedLaunch& run_;
  PerBlock<std::array<std::unordered_map<uint32_t, Kept>, 32>> kept_;
  std::vector<Candidate> candidates_;
  const Frame* frame_ = nullptr;
  bool is_fixed_ = true;
};

}  // namespace heddle::checks
