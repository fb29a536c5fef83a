#include "platforms/cuda_host/core/graph.h"

#include <algorithm>
#include <utility>

namespace heddle::cuda {
namespace {

Operation deep_copy(const Operation& operation) {
  const auto* child = std::get_if<ChildGraph>(&operation);
  return child ? ChildGraph{child->graph->clone()} : operation;
}

// Says how the nodes at each position differ in more than their parameters.
cudaGraphExecUpdateResultInfo compare(const Graph& older, const Graph& newer) {
  if (older.nodes.size() != newer.nodes.size()) return {cudaGraphExecUpdateErrorTopologyChanged};
  std::unordered_map<const Node*, const Node*> partners;
  for (size_t i = 0; i < newer.nodes.size(); ++i) {
    partners[newer.nodes[i].get()] = older.nodes[i].get();
  }
  for (const auto& node : newer.nodes) {
    const Node& partner = *partners[node.get()];
    if (partner.type() != node->type()) {
      return {cudaGraphExecUpdateErrorNodeTypeChanged, node->handle()};
    }
    if (partner.dependencies.size() != node->dependencies.size()) {
      return {cudaGraphExecUpdateErrorTopologyChanged, node->handle()};
    }
    for (size_t i = 0; i < node->dependencies.size(); ++i) {
      if (partners[node->dependencies[i]] == partner.dependencies[i]) continue;
      return {cudaGraphExecUpdateErrorTopologyChanged, node->handle(),
              node->dependencies[i]->handle()};
    }
    if (const auto* child = std::get_if<ChildGraph>(&node->operation)) {
      const auto info = compare(*std::get<ChildGraph>(partner.operation).graph, *child->graph);
      if (info.result != cudaGraphExecUpdateSuccess) return info;
    }
  }
  return {cudaGraphExecUpdateSuccess};
}

}  // namespace

cudaGraphNodeType Node::type() const {
  constexpr cudaGraphNodeType kTypes[] = {cudaGraphNodeTypeKernel,    cudaGraphNodeTypeMemcpy,
                                          cudaGraphNodeTypeMemset,    cudaGraphNodeTypeHost,
                                          cudaGraphNodeTypeGraph,     cudaGraphNodeTypeEmpty,
                                          cudaGraphNodeTypeWaitEvent, cudaGraphNodeTypeEventRecord,
                                          cudaGraphNodeTypeMemAlloc,  cudaGraphNodeTypeMemFree};
  static_assert(std::size(kTypes) == std::variant_size_v<Operation>);
  return kTypes[operation.index()];
}

void Node::replace(Operation work) {
  require(work.index() == operation.index());
  if (auto* launch = std::get_if<Launch>(&work)) {
    // Its attributes stay.
    launch->priority = std::get<Launch>(operation).priority;
    if (std::get<Launch>(operation).is_cooperative) launch->make_cooperative();
  }
  operation = std::move(work);
}

Node& Graph::own(cudaGraphNode_t handle) const {
  Node& node = find<Node>(handle, cudaErrorInvalidValue);
  require(&node.graph == this);
  return node;
}

Node& Graph::add(Operation operation, std::span<const cudaGraphNode_t> dependencies) {
  auto node = std::make_unique<Node>(*this, std::move(operation));
  for (cudaGraphNode_t handle : dependencies) node->dependencies.push_back(&own(handle));
  std::vector<Node*> distinct = node->dependencies;
  std::sort(distinct.begin(), distinct.end());
  require(std::adjacent_find(distinct.begin(), distinct.end()) == distinct.end());
  return *nodes.emplace_back(std::move(node));
}

void Graph::remove(Node& node) {
  require(!has_memory_nodes());
  for (const auto& other : nodes) std::erase(other->dependencies, &node);
  std::erase_if(nodes, [&](const auto& other) { return other.get() == &node; });
}

void Graph::copy(const Graph& original) {
  for (const auto& node : original.nodes) {
    copies_[node->handle()] = add(deep_copy(node->operation), {}).handle();
  }
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (const Node* dependency : original.nodes[i]->dependencies) {
      nodes[i]->dependencies.push_back(&copy_of(dependency->handle()));
    }
  }
}

std::unique_ptr<Graph> Graph::clone() const {
  if (has_memory_nodes()) throw Failure{cudaErrorNotSupported};  // Nor does CUDA allow it.
  auto made = std::make_unique<Graph>();
  made->copy(*this);
  return made;
}

Node& Graph::copy_of(cudaGraphNode_t original) const {
  const auto found = copies_.find(original);
  require(found != copies_.end());
  return find<Node>(found->second, cudaErrorInvalidValue);
}

bool Graph::has_memory_nodes() const {
  return std::any_of(nodes.begin(), nodes.end(), [](const auto& node) {
    return node->type() == cudaGraphNodeTypeMemAlloc || node->type() == cudaGraphNodeTypeMemFree;
  });
}

std::vector<Node*> Graph::sorted() const {
  struct Links {
    size_t unmet = 0;
    std::vector<Node*> dependents;
  };
  std::unordered_map<const Node*, Links> links;
  std::vector<Node*> order;
  for (const auto& node : nodes) {
    links[node.get()].unmet = node->dependencies.size();
    for (const Node* dependency : node->dependencies) {
      links[dependency].dependents.push_back(node.get());
    }
    if (node->dependencies.empty()) order.push_back(node.get());
  }
  for (size_t done = 0; done < order.size(); ++done) {
    for (Node* dependent : links[order[done]].dependents) {
      if (--links[dependent].unmet == 0) order.push_back(dependent);
    }
  }
  require(order.size() == nodes.size());
  return order;
}

Executable::Executable(const Graph& original, uint64_t its_flags) : flags(its_flags) {
  if (flags & cudaGraphInstantiateFlagDeviceLaunch) {
    refuse("cudaGraphInstantiateFlagDeviceLaunch", "kernels cannot launch work");
  }
  require((flags & ~(cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagUpload |
                     cudaGraphInstantiateFlagUseNodePriority)) == 0);
  original.sorted();
  graph.copy(original);
}

cudaGraphExecUpdateResultInfo Executable::update(const Graph& newer) {
  const cudaGraphExecUpdateResultInfo info = compare(graph, newer);
  if (info.result != cudaGraphExecUpdateSuccess) return info;
  for (size_t i = 0; i < newer.nodes.size(); ++i) {
    graph.nodes[i]->operation = deep_copy(newer.nodes[i]->operation);
  }
  return info;
}

}  // namespace heddle::cuda
