#include "platforms/cuda_host/api/operations.h"
#include "platforms/cuda_host/core/context.h"
#include "platforms/cuda_host/core/streams.h"

using namespace heddle::cuda;

cudaError_t heddle::cuda::launch(const cudaLaunchConfig_t& config, const void* key,
                                 void** arguments, void** extra) {
  return on_stream(config.stream, [&](Stream& stream) {
    // A kernel that is known by its handle runs wherever the stream is.
    Context& context = find_object(key) ? stream.context : working_context();
    Launch work(context, key, {config.gridDim, config.blockDim, config.dynamicSmemBytes}, arguments,
                extra);
    for (const cudaLaunchAttribute& attribute : list_at(config.attrs, config.numAttrs)) {
      work.set_attribute(attribute.id, attribute.val);
    }
    stream.submit(std::move(work));
  });
}

cudaError_t cudaLaunchKernel(const void* key, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return launch({grid, block, shared_bytes, stream}, key, arguments);
}

cudaError_t cudaLaunchCooperativeKernel(const void* key, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  cudaLaunchAttribute cooperative = {.id = cudaLaunchAttributeCooperative,
                                     .val = {.cooperative = 1}};
  return launch({grid, block, shared_bytes, stream, &cooperative, 1}, key, arguments);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* key,
                                void** arguments) {
  return config ? launch(*config, key, arguments) : remember(cudaErrorInvalidValue);
}
