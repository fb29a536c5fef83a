#pragma once

#include <cstdint>
#include <memory>

#include "platforms/cuda_host/core/failure.h"

namespace heddle::cuda {

class Context;

// Converts to any of CUDA's handle types.
struct Handle {
  template <class T>
  operator T*() const {
    return reinterpret_cast<T*>(number);
  }

  uintptr_t number;
};

// Something that a program knows by a handle. A handle is a number that is never used twice and is
// no address, so a stale or mistaken one is always refused.
class Object {
 public:
  Object();
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object();

  Handle handle() const { return {number_}; }

 private:
  const uintptr_t number_;
};

Object* find_object(const void* handle);

template <class T>
T* try_find(const void* handle) {
  return dynamic_cast<T*>(find_object(handle));
}

template <class T>
T& find(const void* handle, cudaError_t error = cudaErrorInvalidResourceHandle) {
  T* object = try_find<T>(handle);
  require(object != nullptr, error);
  return *object;
}

// Keeps an object until the program destroys it, or its owner closes. `owner` may be null.
Object& keep(std::unique_ptr<Object> object, const Context* owner);
// Refuses an object that is a part of another.
void destroy(const Object& object, cudaError_t error = cudaErrorInvalidResourceHandle);
void destroy_objects_of(const Context& owner);

template <class T, class... Arguments>
T& create(const Context* owner, Arguments&&... arguments) {
  return static_cast<T&>(keep(std::make_unique<T>(std::forward<Arguments>(arguments)...), owner));
}

}  // namespace heddle::cuda
