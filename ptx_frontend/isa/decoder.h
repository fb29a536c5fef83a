#pragma once

#include <string_view>
#include <vector>

#include "ptx_frontend/isa/function_builder.h"

namespace heddle::ptx {

using ir::Value;
using Values = std::vector<Value>;

// ld, st and cvt take registers that are wider than their type.
enum class Fit : uint8_t { kExact, kWider };

struct Address {
  Value base;
  int64_t offset = 0;
  bool wide = false;
};

struct Operands {
  Value result;
  Values sources;
};

// What a row of the instruction table works with: one PTX instruction to read, with its operands
// checked on the way, and the function to emit into. Errors are PtxError or Unsupported.
class Decoder {
 public:
  Decoder(FunctionBuilder& builder, const ast::Instruction& instruction);

  void use_row(std::string_view operand_types, Unit unit);
  // Applies the guard, and appends what was emitted to the function.
  void finish();

  // The instruction as written.
  std::string_view opcode() const { return instruction_.opcode; }
  std::string spelling() const;
  const std::vector<std::string_view>& modifiers() const { return instruction_.modifiers; }
  bool has(std::string_view modifier) const;
  // The position in `choices` of the one that is present, or their number if none is.
  size_t which(std::initializer_list<std::string_view> choices) const;
  Type type() const { return mode_.type; }
  Type source_type() const { return mode_.source_type; }
  Space space() const;
  const Mode& mode() const { return mode_; }
  size_t operand_count() const { return instruction_.operands.size(); }
  const ast::Operand& operator[](size_t index) const { return instruction_.operands.at(index); }

  FunctionBuilder& builder() const { return builder_; }
  VectorTarget target() const { return builder_.options.vector_target; }

  // Operands (operands.cpp). The first form reads them all, by the row's types.
  Operands operands();
  Value source(const ast::Operand& operand, Type type, Fit fit = Fit::kExact);
  Value destination(const ast::Operand& operand, Type type, Fit fit = Fit::kExact);
  // For "d" or "d|p".
  std::pair<Value, Value> destinations(const ast::Operand& operand, Type type);
  // The scalars of a brace list or a vector register.
  std::vector<ast::Operand> elements(const ast::Operand& operand, size_t count) const;
  Values sources_in(const ast::Operand& vector, size_t count, Type type);
  Values destinations_in(const ast::Operand& vector, size_t count, Type type);
  // For an operand that must be an integer constant in a range. `what` names it in the error.
  uint64_t integer(const ast::Operand& operand, uint64_t least, uint64_t most,
                   std::string_view what) const;
  // Special registers and variables are operands of only a few instructions.
  void check_names() const;
  Binding binding(const ast::Operand& operand) const;
  // The declared type of a register operand.
  std::optional<Type> register_type(const ast::Operand& operand) const;

  // Addresses (addresses.cpp).
  Address address(const ast::Operand& operand, Space space);
  // An address in a register of 32 or 64 bits.
  Value wide_address(const ast::Operand& operand);
  Value address_of(const ast::Operand& operand, Storage storage, bool generic);
  Value local_address(uint64_t offset, Storage storage, bool generic);

  Value temporary(Storage storage);
  Value constant(const Constant& constant) { return builder_.function.add_constant(constant); }
  Value immediate(Storage storage, uint64_t bits) {
    return constant({Constant::kImmediate, storage, 0, bits});
  }
  Value word(uint32_t bits) { return immediate(Storage::kWord, bits); }
  Storage storage(Value value) const;

  // The reference lasts until the next emit() or step().
  ir::Instruction& emit(Handler handler, Values results, Values sources);
  void emit_move(Value result, Value source);
  // Computes an intermediate value.
  Value step(Handler handler, Storage storage, Values sources);
  // Makes the lanes wait for the whole warp, which must then be at this very instruction.
  void converge();
  ir::Instruction& last() { return emitted_.back().instruction; }

  [[noreturn]] void fail(const ast::Operand& operand, std::string_view cause) const;
  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void refuse() const;

 private:
  struct Emitted {
    ir::Instruction instruction;
    bool is_step = false;
  };

  struct Widening {
    Value from;
    Value to;
    bool is_signed;
  };

  Type operand_type(std::string_view code) const;
  uint8_t flops() const;
  Value checked_register(const ast::Operand& operand, const Binding& binding, Type type, Fit fit);

  FunctionBuilder& builder_;
  const ast::Instruction& instruction_;
  Mode mode_;
  std::string_view operand_types_;
  Unit unit_ = Unit::kInteger;
  std::vector<Emitted> emitted_;
  std::vector<Widening> widenings_;
};

// Makes it an access, whose first source is the address's base.
void set_access(ir::Instruction& instruction, const Access& access, const Address& address);

// Makes the latest op run in the instruction's rounding mode.
void apply_rounding(Decoder& decoder);

// Cuts values, or joins them, until the pieces have `bytes` each. The lowest bytes come first.
Values resize(Decoder& d, Values pieces, uint32_t piece_bytes, uint32_t bytes);

}  // namespace heddle::ptx
