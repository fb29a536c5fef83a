#pragma once

#include <string>

#include "heddle/gpu.h"
#include "sc_models/links/control_links.h"
#include "sc_models/links/memory_link.h"

namespace heddle {

template <class Protocol>
struct Link {
  std::string name;  // Such as "sm3_to_l1".
  InitiatorSocket<Protocol>& from;
  TargetSocket<Protocol>& to;
};

// Makes every link inside a GPU. A subclass can put a module of its own on any of them.
class Wiring {
 public:
  virtual ~Wiring() = default;

  // For a GPU's constructor.
  OwnBlocks own_blocks() {
    OwnBlocks own;
    own.wiring_ = this;
    return own;
  }

  virtual void connect(const Link<MemoryProtocol>& link) { link.from.bind(link.to); }
  virtual void connect(const Link<tlm::tlm_base_protocol_types>& link) { link.from.bind(link.to); }
  virtual void connect(const Link<InterruptProtocol>& link) { link.from.bind(link.to); }
  virtual void connect(const Link<CopyProtocol>& link) { link.from.bind(link.to); }
  virtual void connect(const Link<LaunchProtocol>& link) { link.from.bind(link.to); }
  virtual void connect(const Link<BlockProtocol>& link) { link.from.bind(link.to); }
};

}  // namespace heddle
