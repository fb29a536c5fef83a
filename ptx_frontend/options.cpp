#include "ptx_frontend/options.h"

#include <hwy/targets.h>

namespace heddle::ptx {

std::vector<VectorTarget> available_vector_targets() {
  const auto usable = hwy::SupportedTargets() & HWY_TARGETS;
  std::vector<VectorTarget> targets;
  if ((usable & HWY_AVX3) != 0) targets.push_back(VectorTarget::kAvx512);
  if ((usable & HWY_AVX2) != 0) targets.push_back(VectorTarget::kAvx2);
  targets.push_back(VectorTarget::kPortable);
  return targets;
}

std::string_view name_of(VectorTarget target) {
  constexpr std::array<std::string_view, 3> kNames = {"portable", "avx2", "avx512"};
  return kNames[static_cast<size_t>(target)];
}

}  // namespace heddle::ptx
