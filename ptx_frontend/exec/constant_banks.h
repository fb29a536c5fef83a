#pragma once

#include "ptx_frontend/exec/context.h"

namespace heddle::ptx {

constexpr Bank bank_of(const Constant& constant) {
  if (constant.kind != Constant::kSpecial) return Bank::kLaunch;
  const auto special = static_cast<Special>(constant.id);
  if (special <= Special::kWarpId) return Bank::kWarp;
  return special <= Special::kSmId ? Bank::kBlock : Bank::kLaunch;
}

// A block's shared memory comes in units of this size.
constexpr uint32_t kSharedGranule = 256;

// The rows that are the same for a whole launch, or for warp `warp` of each block.
Rows make_bank(Bank bank, const Kernel& kernel, const Launch& launch, uint32_t warp);

void fill_block_bank(Rows& rows, const Code& code, const Launch& launch,
                     const Placement& placement);

}  // namespace heddle::ptx
