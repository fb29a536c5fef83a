// Every function of the toolkit's library, so that any program links and starts. These are weak:
// the linker prefers the real ones in the other files.
#include <driver_types.h>

namespace heddle::cudart {
cudaError_t unsupported(const char* function);  // api.h would bring the true prototypes.
}

#define HEDDLE_FUNCTION(name) \
  extern "C" [[gnu::weak]] cudaError_t name() { return heddle::cudart::unsupported(#name); }

#include "functions.inc"
