// Gives a device memory that it did not allocate: another device's, or the program's own.
#pragma once

#include "platforms/cuda_host/core/memory.h"

namespace heddle::cuda {

void map_into(Device& device, const Region& region);
// Succeeds after a fault too.
void unmap_from(Device& device, const Region& region);

// Whether the address lies in a page that holds registered memory.
bool is_on_loan(uintptr_t address);

}  // namespace heddle::cuda
