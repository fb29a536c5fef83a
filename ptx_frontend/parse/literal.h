#pragma once

#include <bit>
#include <cstdint>
#include <optional>

#include "ptx_frontend/types.h"

namespace heddle::ptx {

// The value of a constant expression.
struct Literal {
  enum Kind : uint8_t { kSigned, kUnsigned, kSingle, kDouble };

  Kind kind = kSigned;
  uint64_t bits = 0;

  static Literal of(double value) { return {kDouble, std::bit_cast<uint64_t>(value)}; }

  bool is_integer() const { return kind == kSigned || kind == kUnsigned; }
  double real() const {
    return kind == kSingle ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                           : std::bit_cast<double>(bits);
  }

  // Its bits as a value of `type`, if PTX allows it there.
  std::optional<uint64_t> as(Type type) const {
    if (type == Type::kF32 || (type == Type::kB32 && kind == kSingle)) {
      if (is_integer()) return std::nullopt;
      return kind == kSingle ? bits : std::bit_cast<uint32_t>(static_cast<float>(real()));
    }
    if (type == Type::kF64 || (type == Type::kB64 && kind == kDouble)) {
      if (is_integer()) return std::nullopt;
      return std::bit_cast<uint64_t>(real());
    }
    const bool is_float =
        class_of(type) == TypeClass::kFloat || type == Type::kBf16 || type == Type::kBf16x2;
    if (!is_integer() || is_float) return std::nullopt;
    return bits;
  }
};

}  // namespace heddle::ptx
