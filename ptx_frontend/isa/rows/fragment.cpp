// wmma.load and wmma.store, which become plain loads and stores. The manual leaves their layouts
// open, and they are those of mma, in exec/matrix_product.h.
#include <fmt/core.h>

#include "ptx_frontend/exec/access.h"
#include "ptx_frontend/isa/matrix_syntax.h"
#include "ptx_frontend/isa/primitives.h"
#include "ptx_frontend/isa/semantics.h"

namespace heddle::ptx {
namespace {

// Of a tile's two directions, lanes 4 apart go down and neighbours go across. Across means along k
// for A and B, and along a row for C and D.
struct Place {
  uint32_t down = 0;
  uint32_t across = 0;
};

class Fragment {
 public:
  Fragment(Decoder& d, const ast::Operand& address)
      : d_(d), address_(d.address(address, d.space())) {
    const MatrixSyntax syntax = matrix_syntax(d);
    element = syntax.elements[0];
    bits_ = bits_of(element);
    is_b_ = d.has("b");
    is_factor = is_b_ || d.has("a");
    size_ = {is_b_ ? syntax.n : syntax.m, is_factor ? syntax.k : syntax.n};
    registers = registers_for(element, size_.down, size_.across);
    run_ = is_factor ? per_register(element) : 2;
    lies_across_ = syntax.by_columns[0] == is_b_;
    pieces = lies_across_ ? 1 : per_register(element);
    piece_bytes = lies_across_ && bits_ < 32 ? 4 : bits_ / 8;
    find_lanes();
  }

  // Emits the access to one piece of a register.
  void transfer(AccessKind kind, uint32_t index, uint32_t piece, Value value) {
    const Place place = place_of(index * per_register(element) + piece);
    const uint32_t line = lies_across_ ? place.down : place.across;
    Address address = address_;
    if (line != 0) address.base = advance(address.base, d_.word(line), pitch_);
    address.offset += (lies_across_ ? place.across : place.down) * bits_ / 8;
    const Access access = {.kind = kind,
                           .space = d_.space(),
                           .type = type_with(TypeClass::kBits, piece_bytes),
                           .bytes = static_cast<uint8_t>(piece_bytes)};
    const Handler handler = access_handler(access, d_.target());
    set_access(kind == AccessKind::kLoad ? d_.emit(handler, {value}, {address.base})
                                         : d_.emit(handler, {}, {address.base, value}),
               access, address);
  }

  Element element{};
  bool is_factor = false;
  uint32_t registers = 0;
  uint32_t pieces = 0;  // Of a register, each of which lies together in memory.
  uint32_t piece_bytes = 0;

 private:
  // Of lane 0's element.
  Place place_of(uint32_t index) const {
    const uint32_t tile = index / run_;
    const Place tiles = {size_.down / 8, size_.across / (4 * run_)};
    const Place at = is_b_ ? Place{tile / tiles.across, tile % tiles.across}
                           : Place{tile % tiles.down, tile / tiles.down};
    return {8 * at.down, 4 * run_ * at.across + index % run_};
  }

  Value advance(Value base, Value count, Value bytes) {
    const auto word = [](uint32_t a, uint32_t b, uint32_t c) { return a * b + c; };
    return d_.step(
        address_.wide ? widening_multiply_add(false, d_.target()) : handler_of(d_.target(), word),
        d_.storage(base), {count, bytes, base});
  }

  // Moves the address on to each lane's first element.
  void find_lanes() {
    const auto scale = [this](Value value, uint32_t mask, uint32_t factor, uint32_t shift) {
      const auto scaled = [](uint32_t a, uint32_t b, uint32_t c, uint32_t e) {
        return (a & b) * c >> (e & 31);
      };
      return d_.step(handler_of(d_.target(), scaled), Storage::kWord,
                     {value, d_.word(mask), d_.word(factor), d_.word(shift)});
    };
    const auto bytes_in = [&](Value count) {
      return bits_ >= 8 ? scale(count, ~0U, bits_ / 8, 0) : scale(count, ~0U, bits_, 3);
    };
    pitch_ = bytes_in(d_.operand_count() == 3 ? d_.source(d_[2], Type::kU32)
                                              : d_.word(lies_across_ ? size_.across : size_.down));
    const Value lane =
        d_.constant({Constant::kSpecial, Storage::kWord, static_cast<uint32_t>(Special::kLane)});
    const Value down = scale(lane, ~0U, 1, 2);
    const Value across = scale(lane, 3, run_, 0);
    address_.base = advance(address_.base, lies_across_ ? down : across, pitch_);
    address_.base = advance(address_.base, bytes_in(lies_across_ ? across : down), d_.word(1));
  }

  Decoder& d_;
  Address address_;
  Value pitch_;  // In bytes.
  Place size_;
  uint32_t bits_ = 0;
  uint32_t run_ = 0;  // How many neighbouring elements of a tile one lane holds.
  bool is_b_ = false;
  bool lies_across_ = false;  // In memory.
};

void decode_load(Decoder& d) {
  d.converge();
  Fragment fragment(d, d[1]);
  const bool repeats = fragment.is_factor && fragment.element == Element::kF16;
  const Type type = register_type_of(fragment.element);
  const Values results =
      d.destinations_in(d[0], repeats ? kHalfFactorRegisters : fragment.registers, type);
  // No piece is joined before all are on their way.
  std::vector<Values> loaded(fragment.registers);
  for (uint32_t index = 0; index < fragment.registers; ++index) {
    for (uint32_t piece = 0; piece < fragment.pieces; ++piece) {
      loaded[index].push_back(d.temporary(storage_of(type)));
      fragment.transfer(AccessKind::kLoad, index, piece, loaded[index].back());
    }
  }
  for (Values& pieces : loaded) pieces = resize(d, pieces, fragment.piece_bytes, bytes_of(type));
  for (size_t i = 0; i < results.size(); ++i) d.emit_move(results[i], loaded[i % loaded.size()][0]);
}

void decode_store(Decoder& d) {
  d.converge();
  Fragment fragment(d, d[0]);
  const Type type = register_type_of(fragment.element);
  const Values values = d.sources_in(d[1], fragment.registers, type);
  for (uint32_t index = 0; index < fragment.registers; ++index) {
    const Values pieces = resize(d, {values[index]}, bytes_of(type), fragment.piece_bytes);
    for (uint32_t piece = 0; piece < pieces.size(); ++piece)
      fragment.transfer(AccessKind::kStore, index, piece, pieces[piece]);
  }
}

}  // namespace

void add_fragment_rows(InstructionTable& table) {
  const auto add = [&table](std::string_view what, std::string_view form, const Decode& decode) {
    table.add(fmt::format("wmma {} sync {{aligned}} {{global|$shared}} {}", what, form),
              "a b stride?", Unit::kGlobal, decode);
  };
  for (const std::string_view form : {"$wmma f16|bf16|s8|u8", "m16n16k8 tf32", "m8n8k4 f64"})
    add("load a|b row|col", form, decode_load);
  for (const std::string_view form : {"m8n8k32 s4|u4", "m8n8k128 b1"}) {
    add("load a row", form, decode_load);
    add("load b col", form, decode_load);
  }
  for (const std::string_view form :
       {"$wmma f16|f32|s32", "m16n16k8 f32", "m8n8k4 f64", "m8n8k32|m8n8k128 s32"}) {
    add("load c row|col", form, decode_load);
    add("store d row|col", form, decode_store);
  }
}

}  // namespace heddle::ptx
