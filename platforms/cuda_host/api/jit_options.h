#pragma once

#include <driver_types.h>

#include <string_view>

#include "platforms/cuda_host/core/body.h"

namespace heddle::cuda {

// The options of a call that compiles. Those that tune the assembler change no result, so only
// the logs matter.
class JitOptions {
 public:
  // The program keeps both lists for as long as this lives.
  JitOptions(unsigned count, const cudaJitOption* options, void** values);

  // Runs `work`, and puts the causes of a refusal in the error log.
  void logging(Body<void> work) const;

 private:
  struct Log {
    void write(std::string_view text) const;

    char* buffer = nullptr;
    unsigned capacity = 0;
    void** used = nullptr;
  };

  Log information_;
  Log errors_;
};

}  // namespace heddle::cuda
