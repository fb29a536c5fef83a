// The device code that a program has announced. Nothing here needs a GPU.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "platforms/cuda_host/core/images.h"
#include "platforms/cuda_host/core/object.h"

namespace heddle::cuda {

struct Binary;

// A kernel or a variable, in no particular context.
struct Symbol : Object {
  Symbol(Binary& holder, std::string ptx_name, bool kernel)
      : binary(holder), name(std::move(ptx_name)), is_kernel(kernel) {}

  Binary& binary;
  const std::string name;
  const bool is_kernel;
  std::map<int, uint32_t> max_dynamic_shared_bytes;  // For contexts yet to come, by device.
};

// The code of one translation unit, one link with -rdc, or one library. Each context loads it when
// something in it is first used.
struct Binary : Object {
  struct ManagedVariable {
    void** host_pointer;
    std::string name;
  };

  Binary(std::string origin, const void* nvcc_wrapper)
      : name(std::move(origin)), wrapper(nvcc_wrapper) {}
  ~Binary() override;

  Symbol& symbol(const std::string& ptx_name, bool is_kernel);
  // Of a library, which need not be loaded anywhere.
  const std::vector<std::string>& kernel_names();
  // `key` is the address by which host code knows it.
  void add_key(const void* key, const char* ptx_name, bool is_kernel);

  const std::string name;
  const void* const wrapper;
  std::vector<Image> images;  // If there is no wrapper.
  std::vector<ManagedVariable> managed_variables;
  Context* managed_home = nullptr;  // Where its managed variables are.

 private:
  std::map<std::string, Symbol> symbols_;
  std::vector<const void*> keys_;
  std::optional<std::vector<std::string>> kernel_names_;
};

// By its key or its handle. May be null.
Symbol* find_symbol(const void* key);

}  // namespace heddle::cuda
