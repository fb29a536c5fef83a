// Parameters and results of calls, which travel as 32-bit words in registers.
#pragma once

#include "ptx_frontend/isa/decoder.h"

namespace heddle::ptx {

// Gives the function's parameters and results their names and their first values.
void receive_parameters(Decoder& decoder);
// Puts the results where the caller will look for them, and returns.
void emit_return(Decoder& decoder);

// The words of an argument for `formal`.
Values argument_words(Decoder& decoder, const ast::Operand& argument, const ast::Variable& formal);
Values unsized_argument_words(Decoder& decoder, const ast::Operand& argument,
                              const ast::Variable& formal);

// Where a call must put a result's words. finish_result() then moves them on, if need be.
Values result_words(Decoder& decoder, const ast::Operand& result, const ast::Variable& formal);
void finish_result(Decoder& decoder, const ast::Operand& result, const ast::Variable& formal,
                   const Values& words);

// ld.param and st.param of one element, at any alignment.
void read_parameter(Decoder& decoder, Value result, const ast::Operand& address, int64_t offset,
                    Type type);
void write_parameter(Decoder& decoder, Value value, const ast::Operand& address, int64_t offset,
                     Type type);

}  // namespace heddle::ptx
