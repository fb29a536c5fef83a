#pragma once

#include <driver_types.h>

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "platforms/cuda_host/core/object.h"
#include "platforms/cuda_host/core/operations.h"
#include "platforms/cuda_host/core/queue.h"

namespace heddle::cuda {

class Capture;
struct Event;

// The nodes on which the next captured one will depend.
using Frontier = std::vector<cudaGraphNode_t>;

class Stream : public Object {
 public:
  enum Role { kLegacy, kPerThread, kCreated };

  Stream(Context& owner, Role its_role, unsigned its_flags, int priority);
  ~Stream() override;

  static Stream& of_this_thread(Context& owner);

  // Queues it, or captures it.
  void submit(Operation operation);
  // The queue, made to wait for all that must come first. Refused during a capture.
  Queue& queue_for_work();
  MarkerPtr end();

  // An external one becomes a node of a capture. Others only link its streams.
  void record(Event& event, bool is_external);
  void await(Event& event, bool is_external);

  // Its work goes on.
  void retire();

  Context& context;
  const Role role;
  const unsigned flags;
  const std::shared_ptr<Queue> queue;
  std::map<cudaLaunchAttributeID, cudaLaunchAttributeValue> hints;
  std::shared_ptr<Capture> capture;
  Frontier frontier;
  std::vector<cudaGraphEdgeData> shown_edges;  // What the program last got with the frontier.

 private:
  void order_legacy_after_others();

  bool blocks_legacy_ = false;  // It has work that the legacy stream is not yet ordered after.
  MarkerPtr legacy_seen_;
};

struct Event : Object {
  Event(Context& owner, unsigned its_flags);

  void record_on(Queue& queue);
  // Null if it was never recorded. Refused if it was last recorded in a capture.
  MarkerPtr marker();

  Context& context;
  const unsigned flags;
  MarkerPtr last;
  std::weak_ptr<Capture> capture;
  Frontier frontier;
};

}  // namespace heddle::cuda
