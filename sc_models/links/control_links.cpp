#include "sc_models/links/control_links.h"

namespace heddle {

Fault fault_of(const ptx::KernelFault& fault) {
  constexpr std::array kCodes = {HEDDLE_FAULT_ILLEGAL_ADDRESS,
                                 HEDDLE_FAULT_MISALIGNED_ADDRESS,
                                 HEDDLE_FAULT_INVALID_ADDRESS_SPACE,
                                 HEDDLE_FAULT_BUS_ERROR,
                                 HEDDLE_FAULT_TRAP,
                                 HEDDLE_FAULT_ASSERT,
                                 HEDDLE_FAULT_STACK_OVERFLOW,
                                 HEDDLE_FAULT_DEADLOCK,
                                 HEDDLE_FAULT_ILLEGAL_INSTRUCTION,
                                 HEDDLE_FAULT_INVALID_PC};
  return {kCodes[static_cast<size_t>(fault.kind())], fault.address(), fault.what()};
}

}  // namespace heddle
