#include "ptx_frontend/debug/data_type.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

namespace heddle::debug {
namespace {

using ptx::Space;

constexpr std::pair<std::string_view, Space> kQualifiers[] = {
    {"generic", Space::kGeneric}, {"global", Space::kGlobal},        {"shared", Space::kShared},
    {"local", Space::kLocal},     {"constant", Space::kConst},       {"parameter", Space::kParam},
    {"const", Space::kConst},     {"managed_global", Space::kGlobal}};

// Longer lists of parameters, which may nest, are cut short.
constexpr unsigned kMaxSignatures = 2;

struct Builtins {
  Builtins() {
    add({DataType::kVoid, "void", 1});
    add({DataType::kBool, "bool", 1});
    add({DataType::kCharacter, "char", 1, true});
    add({DataType::kInteger, "long long", 8, true});
    add({DataType::kInteger, "unsigned long long", 8});
    add({DataType::kFloat, "__half", 2, true, 10});
    add({DataType::kFloat, "__nv_bfloat16", 2, true, 7});
    add({DataType::kFloat, "float", 4, true, 23});
    add({DataType::kFloat, "double", 8, true, 52});
    const std::array<const char*, 5> names = {"char", "short", "int", "long", "__int128"};
    for (size_t i = 0; i < names.size(); ++i) {
      const DataType::Kind kind = i == 0 ? DataType::kCharacter : DataType::kInteger;
      const uint64_t bytes = 1U << i;
      integers[i] = {&add({kind, fmt::format("unsigned {}", names[i]), bytes}),
                     &add({kind, i == 0 ? "signed char" : names[i], bytes, true})};
      alias(fmt::format("uint{}_t", 8 * bytes), *integers[i][0]);
      alias(fmt::format("int{}_t", 8 * bytes), *integers[i][1]);
    }
    for (const char* name : {"size_t", "uintptr_t"}) alias(name, *integers[3][0]);
    for (const char* name : {"ptrdiff_t", "intptr_t"}) alias(name, *integers[3][1]);
    alias("half", by_name["__half"]);
    for (const char* name : {"uint3", "dim3"}) {
      const DataType* const field = integers[2][0];
      add({.kind = DataType::kRecord,
           .name = name,
           .bytes = 12,
           .members = {{"x", field, 0}, {"y", field, 4}, {"z", field, 8}}});
    }
  }

  const DataType& add(const DataType& type) { return by_name[type.name] = type; }
  void alias(const std::string& name, const DataType& type) {
    add({.kind = DataType::kAlias, .name = name, .bytes = type.bytes, .target = &type});
  }

  std::map<std::string, DataType, std::less<>> by_name;
  std::array<std::array<const DataType*, 2>, 5> integers{};
};

const Builtins& builtins() {
  // Never destroyed, because a debugger may still be at work while the program exits.
  static const auto* const types = new Builtins;
  return *types;
}

std::string declare(const DataType& type, const std::string& inner, unsigned signatures) {
  const auto grouped = [&inner] {
    return inner.starts_with('*') || inner.starts_with('&') ? fmt::format("({})", inner) : inner;
  };
  const std::string_view gap = inner.empty() ? "" : " ";
  switch (type.kind) {
    case DataType::kPointer:
    case DataType::kReference:
      return declare(*type.target, type.name + inner, signatures);
    case DataType::kArray:
      return declare(*type.target,
                     type.count == 0 ? fmt::format("{}[]", grouped())
                                     : fmt::format("{}[{}]", grouped(), type.count),
                     signatures);
    case DataType::kFunction: {
      std::string list = type.members.empty() ? "void" : signatures == kMaxSignatures ? "..." : "";
      for (size_t i = 0; i < type.members.size() && signatures < kMaxSignatures; ++i)
        list.append(i == 0 ? "" : ", ").append(declare(*type.members[i].type, "", signatures + 1));
      return declare(*type.target, fmt::format("{}({})", grouped(), list), signatures);
    }
    case DataType::kQualified: {
      const DataType* core = type.target;
      while (core->kind == DataType::kQualified) core = core->target;
      if (core->kind != DataType::kPointer)
        return fmt::format("{} {}", type.name, declare(*type.target, inner, signatures));
      return declare(*type.target, fmt::format(" {}{}{}", type.name, gap, inner), signatures);
    }
    default:
      return fmt::format("{}{}{}", type.name, gap, inner);
  }
}

}  // namespace

const DataType& DataType::plain() const {
  const DataType* type = this;
  while (type->kind >= kAlias) type = type->target;
  return *type;
}

Space DataType::qualified_space() const {
  const DataType* type = this;
  while (type->space == Space::kGeneric && (type->kind >= kAlias || type->kind == kArray))
    type = type->target;
  return type->space;
}

std::string type_name(const DataType& type) { return declare(type, "", 0); }

DataType pointer_to(const DataType& target) {
  return {.kind = DataType::kPointer, .name = "*", .bytes = 8, .target = &target};
}

DataType array_of(const DataType& element, uint64_t count) {
  return {
      .kind = DataType::kArray, .bytes = element.bytes * count, .target = &element, .count = count};
}

DataType qualified(const DataType& type, std::string_view qualifier) {
  return {.kind = DataType::kQualified,
          .name = std::string(qualifier),
          .bytes = type.bytes,
          .target = &type};
}

DataType in_space(const DataType& type, Space space) {
  const auto* const word =
      std::find_if(std::begin(kQualifiers), std::end(kQualifiers),
                   [space](const auto& entry) { return entry.second == space; });
  DataType placed = qualified(type, fmt::format("@{}", word->first));
  placed.space = space;
  return placed;
}

std::optional<Space> space_of_qualifier(std::string_view word) {
  for (const auto& [name, space] : kQualifiers) {
    if (name == word) return space;
  }
  return std::nullopt;
}

const DataType* builtin_type(std::string_view name) {
  const auto found = builtins().by_name.find(name);
  return found == builtins().by_name.end() ? nullptr : &found->second;
}

const DataType& integer_type(uint64_t bytes, bool is_signed) {
  return *builtins().integers.at(std::countr_zero(bytes))[is_signed ? 1 : 0];
}

const DataType& bool_type() {
  static const DataType* const type = builtin_type("bool");
  return *type;
}

const DataType& type_of(ptx::Type type) {
  switch (type) {
    case ptx::Type::kPred:
      return bool_type();
    case ptx::Type::kF16:
      return *builtin_type("__half");
    case ptx::Type::kBf16:
      return *builtin_type("__nv_bfloat16");
    case ptx::Type::kF32:
      return *builtin_type("float");
    case ptx::Type::kF64:
      return *builtin_type("double");
    default:
      return integer_type(bytes_of(type),
                          class_of(type) != ptx::TypeClass::kUnsigned && type != ptx::Type::kB8);
  }
}

}  // namespace heddle::debug
