#include "platforms/cuda_host/core/object.h"

#include <map>
#include <unordered_map>
#include <vector>

namespace heddle::cuda {
namespace {

struct Kept {
  std::unique_ptr<Object> object;
  const Context* owner;
};

uintptr_t last_number = uintptr_t{1} << 60;
std::unordered_map<const void*, Object*> living;
std::map<uintptr_t, Kept> kept;

}  // namespace

Object::Object() : number_(last_number += 16) { living.emplace(handle(), this); }

Object::~Object() { living.erase(handle()); }

Object* find_object(const void* handle) {
  const auto found = living.find(handle);
  return found == living.end() ? nullptr : found->second;
}

Object& keep(std::unique_ptr<Object> object, const Context* owner) {
  Object& result = *object;
  kept.emplace(result.handle().number, Kept{std::move(object), owner});
  return result;
}

// It leaves the map first, because its destructor may destroy others.
void destroy(const Object& object, cudaError_t error) {
  require(!kept.extract(object.handle().number).empty(), error);
}

void destroy_objects_of(const Context& owner) {
  std::vector<uintptr_t> numbers;
  for (const auto& [number, entry] : kept) {
    if (entry.owner == &owner) numbers.push_back(number);
  }
  for (const uintptr_t number : numbers) kept.extract(number);
}

}  // namespace heddle::cuda
