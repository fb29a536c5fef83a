#pragma once

#include <cstdint>
#include <span>

namespace heddle {

// Zeroed bytes that take host memory only where they are touched.
class SparseMemory {
 public:
  // Throws std::system_error, also if `fixed_address` is taken.
  explicit SparseMemory(size_t bytes, void* fixed_address = nullptr);
  ~SparseMemory();
  SparseMemory(const SparseMemory&) = delete;
  SparseMemory& operator=(const SparseMemory&) = delete;

  std::span<uint8_t> bytes() const { return bytes_; }

 private:
  std::span<uint8_t> bytes_;
};

}  // namespace heddle
