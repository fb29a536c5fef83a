// The process's one simulated GPU, behind one lock. The libraries with CUDA's own names and ABIs
// are thin layers over this.
#pragma once

#include <driver_types.h>

#include <functional>

#include "platforms/cuda_host/core/context.h"
#include "platforms/cuda_host/core/registry.h"

namespace heddle::cuda {

enum class AfterFault { kFail, kGoOn };

// Runs `body` inside the simulation, which starts at the first call, and returns the error that it
// throws. After a fault, the result is that fault's error until reset_device(), except for kGoOn.
cudaError_t with_context(const std::function<void(Context&)>& body,
                         AfterFault after_fault = AfterFault::kFail);

// Does not start the simulation.
void with_registry(const std::function<void(Registry&)>& body);

// Finishes the queued work, then forgets the binary.
void remove_binary(Binary& binary);

// The error of the fault that has been noticed, or cudaSuccess.
cudaError_t sticky_error();

cudaError_t reset_device();

}  // namespace heddle::cuda
