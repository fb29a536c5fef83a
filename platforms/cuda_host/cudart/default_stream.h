// The files that include this are compiled twice. The second time, CUDA's header renames their
// functions to the _ptds and _ptsz forms, which --default-stream per-thread makes a program call.
#pragma once

#include <cuda_runtime_api.h>

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define HEDDLE_DEFAULT_STREAM cudaStreamPerThread
#define HEDDLE_STREAM_VARIANT(name) name##_ptsz
#else
#define HEDDLE_DEFAULT_STREAM cudaStreamLegacy
#define HEDDLE_STREAM_VARIANT(name) name
#endif

static inline cudaStream_t or_default(cudaStream_t stream) {
  return stream ? stream : HEDDLE_DEFAULT_STREAM;
}
