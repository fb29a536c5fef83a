#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace heddle::ptx {

struct Position {
  uint32_t line = 0;
  uint32_t column = 0;
};

// "file:line:column: text"
std::string located(std::string_view file, Position position, std::string_view text);

// The PTX is wrong. The message reads "file:line:column: cause".
class PtxError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The PTX is valid, but uses something that Heddle lacks. The message names it and its place.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A fatbin or an executable is damaged.
class BinaryError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A fatbin holds only machine code. The message says which nvcc flag to change.
class NoPtxError : public BinaryError {
 public:
  using BinaryError::BinaryError;
};

enum class FaultKind : uint8_t {
  kIllegalAddress,
  kMisalignedAddress,
  kInvalidAddressSpace,
  kBusError,
  kTrap,
  kAssert,
  kStackOverflow,
  kDeadlock,
  kIllegalInstruction,
  kInvalidPc,
};

// What ended a kernel. The message names the kernel, block, thread, source line and cause.
class KernelFault : public std::runtime_error {
 public:
  KernelFault(FaultKind kind, uint64_t address, const std::string& message)
      : std::runtime_error(message), kind_(kind), address_(address) {}

  FaultKind kind() const { return kind_; }
  uint64_t address() const { return address_; }

 private:
  FaultKind kind_;
  uint64_t address_;
};

}  // namespace heddle::ptx
