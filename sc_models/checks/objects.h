// The variables and allocations that one launch can reach, by generic address.
#pragma once

#include <optional>
#include <string>

#include "ptx_frontend/exec/touches.h"
#include "ptx_frontend/exec/warp.h"
#include "sc_models/checks/allocations.h"
#include "sc_models/checks/facts.h"

namespace heddle::checks {

using Frame = ptx::Warp::Frame;

inline std::string_view full_name_of(ptx::Space space) {
  return space == ptx::Space::kConst ? "constant" : name_of(space);
}

struct Object {
  enum Kind : uint8_t {
    kNone,
    kAllocation,
    kVariable,
    kDynamicShared,
    kLocal,
    kParameters,
    kUnchecked,
  };

  Kind kind = kNone;
  uint64_t start = 0;
  uint64_t bytes = 0;
  Allocation* allocation = nullptr;
  std::string_view name;
  ptx::Space space = ptx::Space::kGlobal;

  explicit operator bool() const { return kind != kNone; }
  bool is_freed() const { return allocation != nullptr && allocation->freed != nullptr; }
  bool is_live() const { return kind != kNone && !is_freed(); }
  bool holds(uint64_t address, uint64_t count = 1) const {
    return address - start < bytes && count <= bytes - (address - start);
  }
};

class Objects {
 public:
  Objects(const ptx::Kernel& kernel, const ptx::Launch& launch, const KernelFacts& facts,
          Allocations& allocations);

  // Without a frame, there is nothing in local memory.
  Object at(uint64_t address, const Frame* frame) const;
  // In the same space, and not far off.
  Object nearest(uint64_t address, const Frame* frame) const;
  Object variable(uint32_t symbol) const;
  Object local(uint32_t offset, const Frame& frame) const;
  // What a pointer from the host is for.
  Object given(uint64_t pointer) const;
  uint64_t parameter(uint32_t offset) const;
  // What an address with those roots is meant for in every thread, if that is known beforehand.
  Object fixed_root(const Sources& roots) const;

  std::string describe(const Object& object) const;
  // As in "address 0x10 is 4 bytes into the variable 'a' (64 bytes of shared memory)".
  std::string locate(uint64_t address, const Object& object) const;

 private:
  template <class Visit>
  void for_each_local(const Frame* frame, Visit visit) const;

  const ptx::Kernel& kernel_;
  const ptx::Launch& launch_;
  const KernelFacts& facts_;
  Allocations& allocations_;
  std::vector<Object> variables_;  // By address.
  std::map<uint32_t, Object> by_symbol_;
  uint64_t data_bytes_ = 0;
};

}  // namespace heddle::checks
