#include "tlm_adapters/sparse_memory.h"

#include <sys/mman.h>

#include <cerrno>
#include <string>
#include <system_error>

namespace heddle {

SparseMemory::SparseMemory(size_t bytes, void* fixed_address) {
  const int placement = fixed_address != nullptr ? MAP_FIXED_NOREPLACE : 0;
  void* const start = mmap(fixed_address, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | placement, -1, 0);
  if (start == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot reserve " + std::to_string(bytes >> 20) + " MiB of addresses");
  }
  bytes_ = {static_cast<uint8_t*>(start), bytes};
}

SparseMemory::~SparseMemory() { munmap(bytes_.data(), bytes_.size()); }

}  // namespace heddle
