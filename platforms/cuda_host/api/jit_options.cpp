#include "platforms/cuda_host/api/jit_options.h"

#include "platforms/cuda_host/core/failure.h"
#include "platforms/cuda_host/core/runtime.h"

namespace heddle::cuda {
namespace {

constexpr unsigned kGlobalSymbolNames = 17;  // Only the driver API names it.

}  // namespace

JitOptions::JitOptions(unsigned count, const cudaJitOption* options, void** values) {
  require(count == 0 || (options && values));
  for (unsigned i = 0; i < count; ++i) {
    const unsigned option = options[i];
    if (option == kGlobalSymbolNames) refuse("CU_JIT_GLOBAL_SYMBOL_NAMES");
    Log& log = option < cudaJitErrorLogBuffer ? information_ : errors_;
    if (option == cudaJitWallTime) {
      values[i] = nullptr;
    } else if (option == cudaJitInfoLogBuffer || option == cudaJitErrorLogBuffer) {
      log.buffer = static_cast<char*>(values[i]);
    } else if (option == cudaJitInfoLogBufferSizeBytes ||
               option == cudaJitErrorLogBufferSizeBytes) {
      log.capacity = reinterpret_cast<uintptr_t>(values[i]);
      log.used = &values[i];
    }
  }
  information_.write("");
  errors_.write("");
}

void JitOptions::Log::write(std::string_view text) const {
  if (!buffer || capacity == 0) return;
  const size_t bytes = text.copy(buffer, capacity - 1);
  buffer[bytes] = '\0';
  *used = reinterpret_cast<void*>(bytes);
}

void JitOptions::logging(Body<void> work) const {
  take_diagnostics();
  try {
    work();
  } catch (const Failure&) {
    errors_.write(take_diagnostics());
    throw;
  }
}

}  // namespace heddle::cuda
