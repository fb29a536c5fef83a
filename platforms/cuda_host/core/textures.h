#pragma once

#include <driver_types.h>
#include <texture_types.h>

#include <optional>

#include "platforms/cuda_host/core/object.h"

namespace heddle::cuda {

// A texture or a surface object. Programs and kernels know it by the address of its record.
class Texture : public Object {
 public:
  // A surface has no sampling.
  Texture(Context& owner, const cudaResourceDesc& its_resource,
          const std::optional<cudaTextureDesc>& its_sampling);
  ~Texture() override;

  static Texture& at(uint64_t address, bool is_surface);
  // Work that has been queued can still use it.
  static void free(uint64_t address, bool is_surface);

  uint64_t address() const { return address_; }

  Context& context;
  const cudaResourceDesc resource;
  const std::optional<cudaTextureDesc> sampling;

 private:
  uint64_t address_;
};

}  // namespace heddle::cuda
