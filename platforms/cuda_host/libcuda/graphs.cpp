// The calls on graphs whose parameters differ from the runtime's.
#include "platforms/cuda_host/api/graph_calls.h"
#include "platforms/cuda_host/core/modules.h"
#include "platforms/cuda_host/libcuda/driver_api.h"

using namespace heddle::cuda;

namespace {

Launch launch_of(const CUDA_KERNEL_NODE_PARAMS* given) {
  const CUDA_KERNEL_NODE_PARAMS& p = at(given);
  const LaunchShape shape = {{p.gridDimX, p.gridDimY, p.gridDimZ},
                             {p.blockDimX, p.blockDimY, p.blockDimZ},
                             p.sharedMemBytes};
  if (p.func) return {working_context(), p.func, shape, p.kernelParams, p.extra};
  return {context_of(p.ctx), p.kern, shape, p.kernelParams, p.extra};
}

Fill fill_of(const CUDA_MEMSET_NODE_PARAMS* given) {
  return Fill(std::bit_cast<cudaMemsetParams>(at(given)));
}

CUresult add(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies, size_t count,
             Body<Operation> make) {
  return driver_call([&] { return add_node(node, graph, dependencies, count, make); });
}

CUresult set(CUgraphNode node, Body<Operation> make) {
  return driver_call([&] { return set_node(node, make); });
}

CUresult set(CUgraphExec executable, CUgraphNode node, Body<Operation> make) {
  return driver_call([&] { return set_copy_of_node(executable, node, make); });
}

}  // namespace

CUresult cuGraphAddKernelNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                                 size_t count, const CUDA_KERNEL_NODE_PARAMS* p) {
  return add(node, graph, dependencies, count, [&] { return launch_of(p); });
}

CUresult cuGraphKernelNodeSetParams_v2(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* p) {
  return set(node, [&] { return launch_of(p); });
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS* p) {
  return set(executable, node, [&] { return launch_of(p); });
}

CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* p) {
  return driver_query([&] {
    auto& launch = operation_of<Launch>(node);
    const auto& [grid, block, shared_bytes] = launch.shape;
    auto& arguments = node_of(node).shown_arguments = launch.argument_pointers();
    at(p) = {launch.function().handle(),
             grid.x,
             grid.y,
             grid.z,
             block.x,
             block.y,
             block.z,
             static_cast<unsigned>(shared_bytes),
             arguments.data()};
  });
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                              size_t count, const CUDA_MEMCPY3D* p, CUcontext) {
  return add(node, graph, dependencies, count, [&] { return copy_of(p); });
}

CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* p) {
  return set(node, [&] { return copy_of(p); });
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMCPY3D* p, CUcontext) {
  return set(executable, node, [&] { return copy_of(p); });
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                              size_t count, const CUDA_MEMSET_NODE_PARAMS* p, CUcontext) {
  return add(node, graph, dependencies, count, [&] { return fill_of(p); });
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMSET_NODE_PARAMS* p, CUcontext) {
  return set(executable, node, [&] { return fill_of(p); });
}

CUresult cuGraphInstantiate_v2(CUgraphExec* executable, CUgraph graph, CUgraphNode* guilty,
                               char* log, size_t log_bytes) {
  if (guilty) *guilty = nullptr;
  if (log && log_bytes > 0) *log = '\0';
  return cuGraphInstantiateWithFlags(executable, graph, 0);
}

HEDDLE_ALIAS(cuGraphInstantiate, cuGraphInstantiate_v2, 5)
