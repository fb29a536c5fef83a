#pragma once

#include "platforms/cuda_host/api/operations.h"
#include "platforms/cuda_host/core/graph.h"

namespace heddle::cuda {

inline Graph& graph_of(cudaGraph_t handle) { return find<Graph>(handle, cudaErrorInvalidValue); }

inline Node& node_of(cudaGraphNode_t handle) { return find<Node>(handle, cudaErrorInvalidValue); }

inline Executable& executable_of(cudaGraphExec_t handle) {
  return find<Executable>(handle, cudaErrorInvalidValue);
}

// Refuses a node of another type.
template <class T>
T& operation_of(cudaGraphNode_t node) {
  return at(std::get_if<T>(&node_of(node).operation));
}

// Where a call puts the operation that it describes: in a new node, in a node, or in a node's copy
// in an executable graph.
cudaError_t add_node(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* dependencies,
                     size_t count, Body<Operation> make);
cudaError_t set_node(cudaGraphNode_t node, Body<Operation> make);
cudaError_t set_copy_of_node(cudaGraphExec_t executable, cudaGraphNode_t node,
                             Body<Operation> make);

}  // namespace heddle::cuda
