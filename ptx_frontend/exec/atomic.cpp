#include <algorithm>
#include <cstring>

#include "ptx_frontend/exec/floating.h"
#include "ptx_frontend/memory_port.h"

namespace heddle::ptx {
namespace {

template <class T>
uint64_t combine_integers(AtomicOperation operation, T old, T operand, uint64_t replacement) {
  const auto a = static_cast<uint64_t>(old);
  const auto b = static_cast<uint64_t>(operand);
  switch (operation) {
    case AtomicOperation::kAnd:
      return a & b;
    case AtomicOperation::kOr:
      return a | b;
    case AtomicOperation::kXor:
      return a ^ b;
    case AtomicOperation::kExchange:
      return b;
    case AtomicOperation::kCompareAndSwap:
      return a == b ? replacement : a;
    case AtomicOperation::kAdd:
      return a + b;
    case AtomicOperation::kIncrement:
      return a >= b ? 0 : a + 1;
    case AtomicOperation::kDecrement:
      return a == 0 || a > b ? b : a - 1;
    case AtomicOperation::kMin:
      return std::min(old, operand);
    default:
      return std::max(old, operand);
  }
}

uint64_t combine_halves(const Access& access, uint64_t old, uint64_t operand) {
  const FloatFormat format = format_of(access.type);
  const auto half = [&](unsigned shift) {
    const double a = decode(format, old >> shift);
    const double b = decode(format, operand >> shift);
    const double result = access.operation == AtomicOperation::kAdd ? sum_rounded_to_odd(a, b)
                          : access.operation == AtomicOperation::kMin
                              ? extremum<double, false>(a, b)
                              : extremum<double, true>(a, b);
    return encode(format, result, {}) << shift;
  };
  return half(0) | half(16);
}

uint64_t combine(const Access& access, uint64_t old, uint64_t operand, uint64_t replacement) {
  switch (access.type) {
    case Type::kF32: {
      const auto a = from_cell<float>(old);
      const auto b = from_cell<float>(operand);
      // L2's adder flushes subnormals; shared memory is served by the SM's, which does not.
      return to_cell(
          settle_nan(access.space == Space::kShared ? a + b : flush(flush(a) + flush(b))));
    }
    case Type::kF64: {
      const auto a = from_cell<double>(old);
      const auto b = from_cell<double>(operand);
      return to_cell(settle_nan(a + b, a, b));
    }
    case Type::kF16:
    case Type::kF16x2:
    case Type::kBf16:
    case Type::kBf16x2:
      return combine_halves(access, old, operand);
    case Type::kS32:
      return combine_integers<int32_t>(access.operation, old, operand, replacement);
    case Type::kS64:
      return combine_integers<int64_t>(access.operation, old, operand, replacement);
    default:
      return combine_integers(access.operation, old, operand, replacement);
  }
}

template <class T>
void apply_sized(const Access& access, uint8_t* memory, uint8_t* data) {
  T old;
  T operand;
  T replacement;
  std::memcpy(&old, memory, sizeof(T));
  std::memcpy(&operand, data, sizeof(T));
  std::memcpy(&replacement, &data[kReplacementOffset], sizeof(T));
  const auto result = static_cast<T>(combine(access, old, operand, replacement));
  std::memcpy(memory, &result, sizeof(T));
  std::memcpy(data, &old, sizeof(T));
}

void swap_128_bits(const Access& access, uint8_t* memory, LaneData& data) {
  const bool compares = access.operation == AtomicOperation::kCompareAndSwap;
  const bool equal = std::equal(memory, memory + kMaxAccessBytes, data.begin());
  const LaneData operands = data;
  std::memcpy(data.data(), memory, kMaxAccessBytes);
  if (compares && !equal) return;
  std::memcpy(memory, &operands[compares ? kReplacementOffset : 0], kMaxAccessBytes);
}

}  // namespace

void apply_atomic(const Access& access, uint8_t* memory, LaneData& data) {
  if (access.bytes == 4) return apply_sized<uint32_t>(access, memory, data.data());
  if (access.bytes == 2) return apply_sized<uint16_t>(access, memory, data.data());
  if (bytes_of(access.type) == 8) return apply_sized<uint64_t>(access, memory, data.data());
  if (access.type == Type::kB128) return swap_128_bits(access, memory, data);
  for (unsigned at = 0; at < access.bytes; at += 4) {
    apply_sized<uint32_t>(access, memory + at, &data[at]);
  }
}

}  // namespace heddle::ptx
