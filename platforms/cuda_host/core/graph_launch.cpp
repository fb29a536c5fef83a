// Puts operations, and whole graphs of them, on queues.
#include <algorithm>
#include <utility>

#include "platforms/cuda_host/core/context.h"
#include "platforms/cuda_host/core/graph.h"
#include "platforms/cuda_host/core/memory.h"
#include "platforms/cuda_host/core/pools.h"
#include "platforms/cuda_host/core/streams.h"

namespace heddle::cuda {
namespace {

// How many branches of a graph run side by side in one context.
constexpr size_t kMaxLanes = 8;

// Runs a graph's branches on queues of their own, which fork from the stream's and join it again.
class Lanes {
 public:
  Lanes(Queue& stream, bool uses_node_priority)
      : lanes_{{stream.shared_from_this()}}, uses_node_priority_(uses_node_priority) {}

  void run(const Graph& graph) {
    const std::vector<Node*> order = graph.sorted();
    Queue& stream = *lanes_.front().queue;
    if (is_chain_in(stream.context, order)) {
      for (const Node* node : order) run(*node, stream);
      return;
    }
    start_ = stream.end();
    for (const Node* node : order) {
      Lane& lane = lane_for(*node);
      for (const Node* dependency : node->dependencies) {
        if (dependency != lane.tail) lane.queue->hold_until(ends_.at(dependency));
      }
      run(*node, *lane.queue);
      lane.tail = node;
      ends_[node] = lane.queue->end();
    }
    for (size_t i = 1; i < lanes_.size(); ++i) stream.hold_until(lanes_[i].queue->end());
  }

 private:
  struct Lane {
    std::shared_ptr<Queue> queue;
    const Node* tail = nullptr;
  };

  // Null if any will do.
  static Context* context_of(const Node& node) {
    if (const auto* launch = std::get_if<Launch>(&node.operation)) {
      return &launch->function().module.context;
    }
    const auto* record = std::get_if<RecordEvent>(&node.operation);
    return record ? &find<Event>(record->event, cudaErrorInvalidValue).context : nullptr;
  }

  static bool is_chain_in(const Context& context, const std::vector<Node*>& order) {
    bool is_chain = true;

    for (size_t i = 0; i < order.size(); ++i) {
      const Context* wanted = context_of(*order[i]);
      is_chain = is_chain && (!wanted || wanted == &context) &&
                 (i == 0 || follows(*order[i], order[i - 1]));
    }
    return is_chain;
  }

  static bool follows(const Node& node, const Node* other) {
    return std::count(node.dependencies.begin(), node.dependencies.end(), other) > 0;
  }

  Lane& lane_for(const Node& node) {
    const Queue& stream = *lanes_.front().queue;
    Context* wanted = context_of(node);
    std::vector<Lane*> usable;
    for (Lane& lane : lanes_) {
      if (wanted && wanted != &lane.queue->context) continue;
      if (!lane.tail || follows(node, lane.tail)) return lane;
      usable.push_back(&lane);
    }
    if (usable.size() >= kMaxLanes) return *usable[turn_++ % usable.size()];
    lanes_.push_back({std::make_shared<Queue>(wanted ? *wanted : stream.context, stream.priority)});
    lanes_.back().queue->hold_until(start_);
    return lanes_.back();
  }

  void run(const Node& node, Queue& queue) const {
    if (!node.is_enabled) return;
    if (const auto* child = std::get_if<ChildGraph>(&node.operation)) {
      return Lanes(queue, uses_node_priority_).run(*child->graph);
    }
    Operation operation = node.operation;
    if (auto* launch = std::get_if<Launch>(&operation); launch && !uses_node_priority_) {
      launch->priority.reset();
    }
    enqueue(queue, std::move(operation));
  }

  std::vector<Lane> lanes_;
  const bool uses_node_priority_;
  MarkerPtr start_;
  std::unordered_map<const Node*, MarkerPtr> ends_;
  size_t turn_ = 0;
};

// A node whose kernel or event has gone stops the whole launch.
void check_nodes(const Graph& graph) {
  for (const auto& node : graph.nodes) {
    const Operation& operation = node->operation;
    if (const auto* launch = std::get_if<Launch>(&operation)) launch->function();
    if (const auto* record = std::get_if<RecordEvent>(&operation)) find<Event>(record->event);
    if (const auto* await = std::get_if<AwaitEvent>(&operation)) find<Event>(await->event);
    if (const auto* child = std::get_if<ChildGraph>(&operation)) check_nodes(*child->graph);
  }
}

struct Enqueuer {
  void operator()(Launch& launch) const { enqueue(queue, std::move(launch)); }
  void operator()(const Copy& copy) const { enqueue(queue, copy); }
  void operator()(const Fill& fill) const { enqueue(queue, fill); }
  void operator()(const ChildGraph& child) const { Lanes(queue, false).run(*child.graph); }
  void operator()(const Nothing&) const {}
  void operator()(const RecordEvent& record) const { find<Event>(record.event).record_on(queue); }
  void operator()(const AwaitEvent& await) const {
    queue.hold_until(find<Event>(await.event).last);
  }
  void operator()(const Allocate& node) const {
    node.memory->while_allocated = node.memory;
    memory::note_allocated(node.memory->address, node.bytes, queue);
  }
  void operator()(const Release& node) const {
    memory::note_freed(node.memory->address, &queue);
    node.memory->while_allocated.reset();
  }

  void operator()(const HostCall& call) const {
    queue.call_program([p = call.parameters](cudaError_t status) {
      if (status == cudaSuccess) p.fn(p.userData);
    });
  }

  Queue& queue;
};

}  // namespace

void enqueue(Queue& queue, Operation operation) { std::visit(Enqueuer{queue}, operation); }

void Executable::launch(Queue& queue) {
  check_nodes(graph);
  std::vector<GraphMemory*> touched;
  for (const auto& node : graph.nodes) {
    if (const auto* allocate = std::get_if<Allocate>(&node->operation)) {
      require(allocate->memory->pool && (!allocate->memory->while_allocated ||
                                         (flags & cudaGraphInstantiateFlagAutoFreeOnLaunch)));
      touched.push_back(allocate->memory.get());
    } else if (const auto* release = std::get_if<Release>(&node->operation)) {
      require(release->memory->while_allocated ||
              std::count(touched.begin(), touched.end(), release->memory.get()) > 0);
      touched.push_back(release->memory.get());
    }
  }
  queue.hold_until(last_launch_);
  Lanes(queue, flags & cudaGraphInstantiateFlagUseNodePriority).run(graph);
  last_launch_ = queue.end();
  for (GraphMemory* memory : touched) memory->last_use = last_launch_;
}

}  // namespace heddle::cuda
