// The types of variables and expressions.
#pragma once

#include <string>
#include <vector>

#include "ptx_frontend/types.h"

namespace heddle::debug {

using Bits = __uint128_t;

constexpr std::string_view kUntypedData = "<data variable, no debug info>";

struct DataType {
  // clang-format off
  enum Kind : uint8_t {
    kBool, kCharacter, kInteger, kEnum, kFloat, kPointer,
    kReference, kArray, kRecord, kFunction, kVoid,
    kOpaque,     // It is only declared, or is of a kind that cannot be shown.
    kAlias,      // A typedef.
    kQualified,  // `name` is "const", "@shared" or the like.
  };
  // clang-format on

  struct Member {
    std::string name;  // Empty for an anonymous structure or union.
    const DataType* type = nullptr;
    uint64_t offset = 0;
    uint32_t first_bit = 0;  // Counted from the lowest at `offset`.
    uint32_t bit_count = 0;  // 0 unless it is a bit-field.
    bool is_base = false;
  };

  struct Enumerator {
    std::string name;
    uint64_t value = 0;
  };

  // Without typedefs and qualifiers.
  const DataType& plain() const;
  // The space that a qualifier puts it, or its elements, in.
  ptx::Space qualified_space() const;

  // These are for plain types.
  bool is_integral() const { return kind <= kEnum; }
  bool is_arithmetic() const { return kind <= kFloat; }
  bool is_scalar() const { return kind <= kPointer; }
  bool is_aggregate() const { return kind == kArray || kind == kRecord; }

  Kind kind = kVoid;
  std::string name;
  uint64_t bytes = 0;
  bool is_signed = false;
  uint8_t fraction_bits = 0;  // Of a float.
  ptx::Space space = ptx::Space::kGeneric;
  const DataType* target = nullptr;  // What it points to, holds, returns or stands for.
  uint64_t count = 0;
  std::vector<Member> members;  // Or a function's parameters.
  std::vector<Enumerator> enumerators;
};

// As C declares it.
std::string type_name(const DataType& type);

DataType pointer_to(const DataType& target);
DataType array_of(const DataType& element, uint64_t count);
DataType qualified(const DataType& type, std::string_view qualifier);
DataType in_space(const DataType& type, ptx::Space space);
// For "shared", "constant" and the other words that may follow '@'.
std::optional<ptx::Space> space_of_qualifier(std::string_view word);

// The types that every expression knows, such as "unsigned long" and "uint8_t", or null.
const DataType* builtin_type(std::string_view name);
const DataType& integer_type(uint64_t bytes, bool is_signed);
const DataType& bool_type();
const DataType& type_of(ptx::Type type);

}  // namespace heddle::debug
