#pragma once

#include <driver_types.h>

namespace heddle::cuda {

class Device;

cudaDeviceProp properties_of(const Device& device);
// The driver API numbers its attributes alike, and has a few more.
int attribute_of(const Device& device, cudaDeviceAttr attribute);

}  // namespace heddle::cuda
