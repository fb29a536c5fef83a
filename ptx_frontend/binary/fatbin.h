#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "ptx_frontend/source.h"

namespace heddle::ptx {

// The most PTX that one module may hold, unpacked.
constexpr size_t kMaxPtxBytes = size_t{512} << 20;

// The bytes of a container that say how long it is.
constexpr size_t kFatbinHeaderBytes = 16;

bool is_fatbin(std::string_view bytes);

// The size of the whole container that starts with `header`. Throws BinaryError.
size_t fatbin_size(std::string_view header);

bool fatbin_has_ptx(std::string_view container);

// Unpacks one container's PTX: that for the newest architecture up to `compute_capability`, or
// else for the oldest. The source is named after `name` and the architecture, or after the CUDA
// file where the container records it. Throws BinaryError, or NoPtxError.
Source ptx_of_fatbin(std::string_view container, const std::string& name,
                     unsigned compute_capability);

}  // namespace heddle::ptx
