// An operand of an expression, and how it is read and written.
#pragma once

#include <span>

#include "ptx_frontend/debug/inspect.h"
#include "ptx_frontend/debug/site.h"

namespace heddle::debug {

class OptimisedOut : public Error {
 public:
  OptimisedOut() : Error("value has been optimized out") {}
};

struct Datum {
  enum Home : uint8_t { kValue, kMemory, kPieces };

  static Datum of(const DataType& type, Bits value) { return {.type = &type, .value = value}; }
  static Datum at(const DataType& type, uint64_t address, ptx::Space space) {
    return {&type, kMemory, space, address};
  }

  const DataType& plain() const { return type->plain(); }
  Datum part(const DataType& part_type, uint64_t offset) const;
  Datum member(const DataType::Member& which) const;
  Datum element(uint64_t index) const {
    return part(*plain().target, index * plain().target->bytes);
  }
  // Also looks in base classes and anonymous members.
  std::optional<Datum> find_member(std::string_view name, bool is_base = false) const;

  const DataType* type = nullptr;
  Home home = kValue;
  ptx::Space space = ptx::Space::kGeneric;
  uint64_t address = 0;  // Generic. Outside memory, an offset in the value or the pieces.
  uint32_t first_bit = 0;
  uint32_t bit_count = 0;
  const Site* site = nullptr;
  size_t call = 0;
  // An integer is extended as its type says. A pointer into a space counts from that space's start.
  Bits value = 0;
};

// All of these throw Error.
class Access {
 public:
  explicit Access(const Viewpoint& viewpoint) : viewpoint_(viewpoint) {}

  Datum datum_of(const DataType& type, const Site& site, size_t call) const;

  void read(const Datum& datum, std::span<uint8_t> bytes) const;
  void write(const Datum& datum, std::span<const uint8_t> bytes) const;
  // These are for scalars and references. The result of load() is a Datum::kValue.
  Datum load(const Datum& datum) const;
  void store(const Datum& datum, Bits value) const;
  // What a pointer or a reference, which has been loaded, points to.
  Datum follow(const Datum& pointer) const;

  uint64_t start_of(ptx::Space space) const;
  const Viewpoint& viewpoint() const { return viewpoint_; }

  // For operands whose type alone matters. They read as zeros, and nothing is written.
  bool is_dry = false;

 private:
  void write_pieces(const Datum& datum, std::span<const uint8_t> bytes) const;

  const Viewpoint& viewpoint_;
};

// Cuts the value to that many bits, and extends it again.
Bits extend(Bits value, uint64_t bits, bool is_signed);

}  // namespace heddle::debug
