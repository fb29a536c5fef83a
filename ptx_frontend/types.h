#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace heddle::ptx {

// clang-format off
enum class Type : uint8_t {
  kPred,
  kB8, kB16, kB32, kB64, kB128,
  kU8, kU16, kU32, kU64,
  kS8, kS16, kS32, kS64,
  kF16, kF32, kF64,
  kBf16, kF16x2, kBf16x2, kTf32, kU16x2, kS16x2, kE4m3x2, kE5m2x2,
};
// clang-format on

// kPacked types are held in bit-size registers.
enum class TypeClass : uint8_t { kPredicate, kBits, kUnsigned, kSigned, kFloat, kPacked };

struct TypeInfo {
  std::string_view name;
  uint32_t bytes;
  TypeClass type_class;
};

constexpr std::array<TypeInfo, 25> kTypes = {{
    {"pred", 0, TypeClass::kPredicate}, {"b8", 1, TypeClass::kBits},
    {"b16", 2, TypeClass::kBits},       {"b32", 4, TypeClass::kBits},
    {"b64", 8, TypeClass::kBits},       {"b128", 16, TypeClass::kBits},
    {"u8", 1, TypeClass::kUnsigned},    {"u16", 2, TypeClass::kUnsigned},
    {"u32", 4, TypeClass::kUnsigned},   {"u64", 8, TypeClass::kUnsigned},
    {"s8", 1, TypeClass::kSigned},      {"s16", 2, TypeClass::kSigned},
    {"s32", 4, TypeClass::kSigned},     {"s64", 8, TypeClass::kSigned},
    {"f16", 2, TypeClass::kFloat},      {"f32", 4, TypeClass::kFloat},
    {"f64", 8, TypeClass::kFloat},      {"bf16", 2, TypeClass::kPacked},
    {"f16x2", 4, TypeClass::kFloat},    {"bf16x2", 4, TypeClass::kPacked},
    {"tf32", 4, TypeClass::kPacked},    {"u16x2", 4, TypeClass::kPacked},
    {"s16x2", 4, TypeClass::kPacked},   {"e4m3x2", 2, TypeClass::kPacked},
    {"e5m2x2", 2, TypeClass::kPacked},
}};

constexpr std::string_view name_of(Type type) { return kTypes[static_cast<size_t>(type)].name; }
constexpr uint32_t bytes_of(Type type) { return kTypes[static_cast<size_t>(type)].bytes; }
constexpr TypeClass class_of(Type type) { return kTypes[static_cast<size_t>(type)].type_class; }
constexpr bool is_signed(Type type) { return class_of(type) == TypeClass::kSigned; }
constexpr bool is_integer(Type type) {
  return is_signed(type) || class_of(type) == TypeClass::kUnsigned;
}

constexpr std::optional<Type> type_named(std::string_view name) {
  for (size_t i = 0; i < kTypes.size(); ++i) {
    if (kTypes[i].name == name) return static_cast<Type>(i);
  }
  return std::nullopt;
}

// The type of that class and size, which must exist.
constexpr Type type_with(TypeClass type_class, uint32_t bytes) {
  size_t i = 0;
  while (kTypes.at(i).type_class != type_class || kTypes[i].bytes != bytes) ++i;
  return static_cast<Type>(i);
}

enum class Space : uint8_t { kGeneric, kGlobal, kShared, kLocal, kConst, kParam, kRegister };

constexpr std::array<std::string_view, 7> kSpaceNames = {"generic", "global", "shared", "local",
                                                         "const",   "param",  "reg"};

constexpr std::string_view name_of(Space space) { return kSpaceNames[static_cast<size_t>(space)]; }

// Ignores a qualifier, as in "shared::cta".
constexpr std::optional<Space> space_named(std::string_view name) {
  for (size_t i = 1; i < kSpaceNames.size(); ++i) {
    if (kSpaceNames[i] == name.substr(0, name.find(':'))) return static_cast<Space>(i);
  }
  return std::nullopt;
}

constexpr uint64_t align_up(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

}  // namespace heddle::ptx
