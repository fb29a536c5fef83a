#pragma once

#include "ptx_frontend/options.h"

// The function of that name which Highway compiled for a VectorTarget.
#define HEDDLE_FOR_TARGET(target, name)                      \
  ((target) == VectorTarget::kAvx512 ? HWY_CHOOSE_AVX3(name) \
   : (target) == VectorTarget::kAvx2 ? HWY_CHOOSE_AVX2(name) \
                                     : &HWY_STATIC_DISPATCH(name))
