#pragma once

#include <functional>
#include <string_view>

#include "sc_models/links/memory_client.h"

namespace heddle {

// Writes text into the driver's log.
class Log {
 public:
  struct Registers {
    uint64_t base = 0;
    uint32_t size = 0;
    uint32_t put = 0;
    uint32_t get = 0;
  };

  Registers registers;

  // `await_room` interrupts the CPU and waits for news. It returns false to give up.
  Log(Machine& machine, std::function<bool()> await_room)
      : memory("log", machine, MemoryClient::kGated), await_room_(std::move(await_room)) {}

  // Throws Fault.
  void write(heddle_log_kind kind, std::string_view text);

  // Its addresses are physical, so that a fault in the page tables can still be explained.
  MemoryClient memory;

 private:
  uint32_t room() const;

  std::function<bool()> await_room_;
  sc_core::sc_mutex writer_{"log_writer"};
};

}  // namespace heddle
