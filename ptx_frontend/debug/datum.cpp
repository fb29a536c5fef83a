#include "ptx_frontend/debug/datum.h"

#include <algorithm>
#include <cstring>

#include "ptx_frontend/debug/thread.h"

namespace heddle::debug {
namespace {

using ptx::Space;

std::span<uint8_t> bytes_in(Bits& value, uint64_t count) {
  return {reinterpret_cast<uint8_t*>(&value), count};
}

uint64_t stored_bytes(const Datum& datum) {
  return datum.bit_count != 0 ? (datum.first_bit + datum.bit_count + 7) / 8 : datum.type->bytes;
}

// Visits each piece that has some of the bytes, with where those start in it and among the bytes.
template <class Visit>
void for_each_piece(const Datum& datum, uint64_t count, Visit visit) {
  if (!datum.site->error.empty()) throw Error(datum.site->error);
  uint64_t skipped = datum.address;
  uint64_t done = 0;
  for (const Piece& piece : datum.site->pieces) {
    if (skipped >= piece.bytes) {
      skipped -= piece.bytes;
      continue;
    }
    if (done == count) break;
    if (piece.kind == Piece::kMissing) throw OptimisedOut();
    const uint64_t taken = std::min(piece.bytes - skipped, count - done);
    visit(piece, skipped, done, taken);
    done += taken;
    skipped = 0;
  }
  if (done < count) throw OptimisedOut();
}

}  // namespace

Bits extend(Bits value, uint64_t bits, bool is_signed) {
  const uint64_t unused = 8 * sizeof(Bits) - bits;
  return is_signed ? static_cast<__int128_t>(value << unused) >> unused : value << unused >> unused;
}

Datum Datum::part(const DataType& part_type, uint64_t offset) const {
  Datum inner = *this;
  inner.type = &part_type;
  inner.address += offset;
  return inner;
}

Datum Datum::member(const DataType::Member& which) const {
  Datum inner = part(*which.type, which.offset);
  inner.first_bit = which.first_bit;
  inner.bit_count = which.bit_count;
  return inner;
}

std::optional<Datum> Datum::find_member(std::string_view name, bool is_base) const {
  if (plain().kind != DataType::kRecord) return std::nullopt;
  for (const DataType::Member& known : plain().members) {
    if (known.name == name && known.is_base == is_base) return member(known);
  }
  for (const DataType::Member& known : plain().members) {
    if (!known.is_base && !known.name.empty()) continue;
    if (const std::optional<Datum> found = member(known).find_member(name, is_base)) return found;
  }
  return std::nullopt;
}

Datum Access::datum_of(const DataType& type, const Site& site, size_t call) const {
  Datum datum = {.type = &type, .home = Datum::kPieces, .site = &site, .call = call};
  if (site.is_indirect) {
    datum.type = &integer_type(8, false);
    try {
      const auto address = static_cast<uint64_t>(load(datum).value) + site.offset;
      const bool is_generic = address >= ptx::kWindowBytes;
      return Datum::at(type, (is_generic ? 0 : start_of(site.space)) + address, Space::kGeneric);
    } catch (const OptimisedOut&) {
      datum.type = &type;
      datum.address = sizeof(uint64_t);
      return datum;
    }
  }
  if (!site.in_memory || !site.pieces.empty()) return datum;
  const Thread& thread = *viewpoint_.thread;
  uint64_t address = start_of(site.space) + site.offset;
  if (site.space == Space::kLocal) address += thread.calls[call].stack;
  if (site.space == Space::kGlobal) address += thread.launch->data_address;
  return Datum::at(type, address, site.space);
}

void Access::read(const Datum& datum, std::span<uint8_t> bytes) const {
  if (bytes.empty()) return;
  if (datum.home == Datum::kValue) {
    if (datum.address > sizeof(Bits) || bytes.size() > sizeof(Bits) - datum.address)
      throw OptimisedOut();
    std::memcpy(bytes.data(), reinterpret_cast<const char*>(&datum.value) + datum.address,
                bytes.size());
  } else if (is_dry) {
    std::fill(bytes.begin(), bytes.end(), 0);
  } else if (datum.home == Datum::kMemory) {
    viewpoint_.memory.read(datum.address, bytes);
  } else {
    for_each_piece(
        datum, bytes.size(), [&](const Piece& piece, uint64_t from, uint64_t to, uint64_t count) {
          const bool is_constant = piece.kind == Piece::kConstant;
          uint64_t cell =
              is_constant ? 0
                          : viewpoint_.thread->read_register(datum.call, piece.row, piece.storage);
          if (piece.storage == ptx::Storage::kPredicate) cell = cell != 0 ? 1 : 0;
          const char* const source =
              is_constant ? piece.constant.data() : reinterpret_cast<const char*>(&cell);
          std::memcpy(&bytes[to], source + from, count);
        });
  }
}

void Access::write(const Datum& datum, std::span<const uint8_t> bytes) const {
  if (datum.home == Datum::kValue) throw Error("Left operand of assignment is not an lvalue.");
  if (is_dry) return;
  if (datum.home == Datum::kPieces) return write_pieces(datum, bytes);
  if (datum.space == Space::kParam)
    throw Error("A kernel's parameters cannot be assigned in memory.");
  viewpoint_.memory.write(datum.address, bytes);
}

void Access::write_pieces(const Datum& datum, std::span<const uint8_t> bytes) const {
  for_each_piece(datum, bytes.size(), [&](const Piece& piece, uint64_t, uint64_t, uint64_t) {
    if (piece.kind == Piece::kConstant) throw Error("Left operand of assignment is not an lvalue.");
    if (datum.site->is_read_only)
      throw Error("Registers cannot be assigned while simulation.optimise is on.");
  });
  Thread& thread = *viewpoint_.thread;
  for_each_piece(datum, bytes.size(),
                 [&](const Piece& piece, uint64_t to, uint64_t from, uint64_t count) {
                   uint64_t cell = thread.read_register(datum.call, piece.row, piece.storage);
                   std::memcpy(reinterpret_cast<char*>(&cell) + to, &bytes[from], count);
                   // Code may rely on a register being extended above a narrow variable.
                   if (count == piece.bytes)
                     cell = extend(cell, 8 * count, datum.plain().is_signed);
                   if (piece.storage == ptx::Storage::kWord) cell = static_cast<uint32_t>(cell);
                   thread.write_register(datum.call, piece.row, piece.storage, cell);
                 });
}

Datum Access::load(const Datum& datum) const {
  const DataType& type = datum.plain();
  Bits value = 0;
  read(datum, bytes_in(value, stored_bytes(datum)));
  Datum loaded = Datum::of(*datum.type, 0);
  const bool is_field = datum.bit_count != 0;
  loaded.value = extend(value >> datum.first_bit, is_field ? datum.bit_count : 8 * type.bytes,
                        type.is_signed && type.is_integral());
  return loaded;
}

void Access::store(const Datum& datum, Bits value) const {
  const uint64_t count = stored_bytes(datum);
  if (datum.bit_count != 0) {
    Bits old = 0;
    read(datum, bytes_in(old, count));
    const Bits mask = extend(~Bits{0}, datum.bit_count, false) << datum.first_bit;
    value = (old & ~mask) | (value << datum.first_bit & mask);
  }
  write(datum, bytes_in(value, count));
}

Datum Access::follow(const Datum& pointer) const {
  const DataType& target = *pointer.plain().target;
  const Space space = target.qualified_space();
  return Datum::at(target, start_of(space) + static_cast<uint64_t>(pointer.value), space);
}

uint64_t Access::start_of(Space space) const {
  if (space == Space::kGeneric || space == Space::kGlobal) return 0;
  if (viewpoint_.thread == nullptr) throw Error("That address space needs a thread in focus.");
  if (space == Space::kShared) return ptx::kSharedWindow;
  if (space == Space::kLocal) return ptx::kLocalWindow;
  const ptx::Launch& launch = *viewpoint_.thread->launch;
  return space == Space::kConst ? launch.data_address : launch.parameter_address;
}

}  // namespace heddle::debug
