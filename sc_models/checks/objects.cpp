#include "sc_models/checks/objects.h"

#include <fmt/core.h>

#include <cstring>

#include "sc_models/checks/findings.h"

namespace heddle::checks {
namespace {

using ptx::Space;

// An address further from every object is wild, and no object is named for it.
constexpr uint64_t kMaxDistance = uint64_t{1} << 32;

Object object_of(Allocation* allocation) {
  if (allocation == nullptr) return {};
  return {Object::kAllocation, allocation->address, allocation->bytes, allocation};
}

Object object_of(const StackObject& local, const Frame& frame) {
  return {Object::kLocal, ptx::kLocalWindow + frame.stack.variables + local.offset,
          local.bytes,    nullptr,
          local.name,     Space::kLocal};
}

uint64_t distance(uint64_t address, const Object& object) {
  if (address < object.start) return object.start - address;
  return address - std::min(address, object.start + object.bytes);
}

// "_ZZ6kernelPfE4tile" is the variable "tile".
std::string short_name(std::string_view mangled) {
  if (!mangled.starts_with("_Z")) return std::string(mangled);
  const std::string name = ptx::demangled(std::string(mangled));
  const size_t scope = name.rfind("::");
  return scope == std::string::npos ? name : name.substr(scope + 2);
}

}  // namespace

Objects::Objects(const ptx::Kernel& kernel, const ptx::Launch& launch, const KernelFacts& facts,
                 Allocations& allocations)
    : kernel_(kernel), launch_(launch), facts_(facts), allocations_(allocations) {
  const Object dynamic = {Object::kDynamicShared,
                          ptx::kSharedWindow + kernel.shared_bytes,
                          launch.dynamic_shared_bytes,
                          nullptr,
                          {},
                          Space::kShared};
  variables_ = {dynamic};
  for (const ptx::Extent& extent : kernel.code->variables) {
    const bool is_shared = extent.space == Space::kShared;
    if (is_shared && extent.bytes == 0) {
      by_symbol_[extent.symbol] = dynamic;
      continue;
    }
    if (!is_shared) data_bytes_ = std::max(data_bytes_, extent.offset + extent.bytes);
    const uint64_t start = (is_shared ? ptx::kSharedWindow : launch.data_address) + extent.offset;
    variables_.push_back(by_symbol_[extent.symbol] = {Object::kVariable, start, extent.bytes,
                                                      nullptr, extent.name, extent.space});
  }
  data_bytes_ = ptx::align_up(data_bytes_, ptx::kMaxAccessBytes);
  std::sort(variables_.begin(), variables_.end(), [](const Object& a, const Object& b) {
    return std::pair(a.start, a.bytes) < std::pair(b.start, b.bytes);
  });
}

template <class Visit>
void Objects::for_each_local(const Frame* frame, Visit visit) const {
  for (; frame != nullptr; frame = frame->caller) {
    for (const StackObject& local : facts_.stacks[frame->function - kernel_.code->functions.data()])
      visit(object_of(local, *frame));
  }
}

Object Objects::at(uint64_t address, const Frame* frame) const {
  const Space space = ptx::space_of_generic(address);
  if (space == Space::kLocal) {
    Object found;
    for_each_local(frame,
                   [&](const Object& local) { found = local.holds(address) ? local : found; });
    // What alloca gives lies between the frames.
    if (!found && kernel_.recursive && address - ptx::kLocalWindow < launch_.stack_bytes)
      return {Object::kUnchecked, address, ptx::kMaxAccessBytes};
    return found;
  }
  if (space == Space::kShared || address - launch_.data_address < data_bytes_) {
    const auto above = std::partition_point(variables_.begin(), variables_.end(),
                                            [&](const Object& v) { return v.start <= address; });
    return above != variables_.begin() && above[-1].holds(address) ? above[-1] : Object{};
  }
  const uint64_t parameter_bytes = ptx::align_up(launch_.parameters.size(), ptx::kMaxAccessBytes);
  if (address - launch_.parameter_address < parameter_bytes)
    return {Object::kParameters, launch_.parameter_address, parameter_bytes};
  if (!allocations_.are_known()) return {Object::kUnchecked, address, ptx::kMaxAccessBytes};
  return object_of(allocations_.find(address));
}

Object Objects::nearest(uint64_t address, const Frame* frame) const {
  Object best;
  const auto consider = [&](const Object& object) {
    if (object && ptx::space_of_generic(object.start) == ptx::space_of_generic(address) &&
        distance(address, object) < (best ? distance(address, best) : kMaxDistance))
      best = object;
  };
  for (const Object& variable : variables_) {
    if (variable.bytes != 0) consider(variable);
  }
  for_each_local(frame, consider);
  consider(object_of(const_cast<Allocation*>(allocations_.nearest(address))));
  return best;
}

Object Objects::variable(uint32_t symbol) const {
  const auto found = by_symbol_.find(symbol);
  return found == by_symbol_.end() ? Object{} : found->second;
}

Object Objects::local(uint32_t offset, const Frame& frame) const {
  for (const StackObject& local : facts_.stacks[frame.function - kernel_.code->functions.data()]) {
    if (local.offset == offset) return object_of(local, frame);
  }
  return {};
}

Object Objects::given(uint64_t pointer) const {
  const bool is_in_data = pointer - launch_.data_address < data_bytes_;
  Allocation* const stale = is_in_data ? allocations_.find_displaced(pointer) : nullptr;
  return stale != nullptr ? object_of(stale) : at(pointer, nullptr);
}

uint64_t Objects::parameter(uint32_t offset) const {
  uint64_t value = 0;
  if (offset + sizeof value <= launch_.parameters.size())
    std::memcpy(&value, &launch_.parameters[offset], sizeof value);
  return value;
}

Object Objects::fixed_root(const Sources& roots) const {
  Object found;
  for (const Source& root : roots) {
    if (root.kind != Source::kVariable && root.kind != Source::kParameter) continue;
    const Object object =
        root.kind == Source::kVariable ? variable(root.id) : at(parameter(root.id), nullptr);
    if (found && object) return {};
    if (object) found = object;
  }
  return found.kind == Object::kUnchecked ? Object{} : found;
}

std::string Objects::describe(const Object& object) const {
  const std::string size = counted(object.bytes, "byte");
  if (object.kind == Object::kDynamicShared) return fmt::format("dynamic shared memory ({})", size);
  if (object.kind == Object::kParameters) return "the kernel's parameters";
  if (object.kind != Object::kAllocation) {
    const std::string name = object.name.empty()
                                 ? "a variable"
                                 : fmt::format("the variable '{}'", short_name(object.name));
    return fmt::format("{} ({} of {} memory)", name, size, full_name_of(object.space));
  }
  const Allocation& allocation = *object.allocation;
  std::string text = fmt::format("the allocation of {} at {:#x}", size, object.start);
  if (allocation.made != nullptr) text += fmt::format(", from malloc() {}", *allocation.made);
  for (size_t i = 0; i < kernel_.parameters.size(); ++i) {
    const ptx::Parameter& given = kernel_.parameters[i];
    if (given.bytes == sizeof(uint64_t) && object.holds(parameter(given.offset))) {
      text += fmt::format(" (argument {})", i + 1);
      break;
    }
  }
  return object.is_freed() ? fmt::format("{}, freed {}", text, *allocation.freed) : text;
}

std::string Objects::locate(uint64_t address, const Object& object) const {
  const uint64_t shown =
      ptx::space_of_generic(address) == Space::kGlobal ? address : address % ptx::kWindowBytes;
  if (!object || object.kind == Object::kUnchecked) {
    return fmt::format("address {:#x}{}", shown, object ? "" : " is in no allocation or variable");
  }
  // An offset in shared or local memory has 32 bits, and wraps round below 0.
  if (ptx::space_of_generic(address) != Space::kGlobal &&
      ptx::space_of_generic(address) == ptx::space_of_generic(object.start))
    address = object.start + static_cast<int32_t>(address - object.start);
  const bool is_inside = object.holds(address);
  return fmt::format(
      "address {:#x} is {} {} {}", shown,
      counted(is_inside ? address - object.start : distance(address, object), "byte"),
      is_inside                ? "into"
      : address < object.start ? "before"
                               : "after",
      describe(object));
}

}  // namespace heddle::checks
