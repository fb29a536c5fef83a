// The least forgiving platform for the driver: little RAM, and a CPU cache that is not coherent.
#pragma once

#include <gtest/gtest.h>
#include <tlm_utils/simple_initiator_socket.h>

#include <algorithm>
#include <functional>
#include <map>
#include <string>

#include "heddle/driver.h"
#include "heddle/gpu.h"
#include "platforms/host/arena.h"
#include "tlm_adapters/ram.h"
#include "tlm_adapters/sparse_memory.h"

namespace heddle::test {

// The CPU has its own copy of all RAM. Only cache maintenance moves lines between the two.
class SmallSoc : public sc_core::sc_module {
 public:
  SC_HAS_PROCESS(SmallSoc);
  static constexpr size_t kRamBytes = 32 << 20;
  static constexpr size_t kLineBytes = 64;

  SmallSoc(const sc_core::sc_module_name& name, const GpuConfig& config)
      : sc_module(name), gpu_("gpu", config) {
    registers_.bind(gpu_.regs);
    gpu_.sysmem.bind(ram_.socket);
    gpu_.irq(irq_);
    SC_THREAD(run_firmware);
    set_stack_size(1 << 20);
  }

  void run(std::function<void()> firmware) {
    firmware_ = std::move(firmware);
    sc_core::sc_start();
    EXPECT_TRUE(finished_) << "the firmware waits for ever";
  }

  heddle_hooks hooks() {
    return {
        this,
        [](void* soc, uint32_t offset) { return of(soc).access(tlm::TLM_READ_COMMAND, offset, 0); },
        [](void* soc, uint32_t offset, uint32_t value) {
          of(soc).access(tlm::TLM_WRITE_COMMAND, offset, value);
        },
        [](void* soc, size_t bytes, size_t alignment) {
          return of(soc).allocate(bytes, alignment);
        },
        [](void* soc, void* memory, size_t bytes) { of(soc).release(memory, bytes); },
        [](void* soc, const void* memory) { return of(soc).offset_of(memory); },
        [](void* soc) { return of(soc).wait_for_interrupt(); },
        [](void* soc, const void* memory, size_t bytes) { of(soc).clean(memory, bytes); },
        [](void* soc, const void* memory, size_t bytes) { of(soc).invalidate(memory, bytes); },
        [](void* soc, heddle_log_kind, const char* text, size_t bytes) {
          of(soc).log.append(text, bytes);
        }};
  }

  void* allocate(size_t bytes, size_t alignment) {
    if (allocations_allowed == 0) return nullptr;
    --allocations_allowed;
    const auto offset = arena_.allocate(bytes, alignment);
    if (!offset) return nullptr;
    live_[*offset] = bytes;
    std::fill_n(&cached_.bytes()[*offset], std::min<size_t>(bytes, 1 << 16), 0xA5);
    return &cached_.bytes()[*offset];
  }

  void release(void* memory, size_t bytes) {
    EXPECT_EQ(live_[offset_of(memory)], bytes);
    live_.erase(offset_of(memory));
    arena_.release(offset_of(memory), bytes);
  }

  size_t allocated_bytes() const {
    size_t sum = 0;
    for (const auto& block : live_) sum += block.second;
    return sum;
  }

  void clean(const void* memory, size_t bytes) { move_lines(cached_, store_, memory, bytes); }
  void invalidate(const void* memory, size_t bytes) { move_lines(store_, cached_, memory, bytes); }

  std::string log;
  size_t allocations_allowed = SIZE_MAX;
  bool interrupts_lost = false;

 private:
  static SmallSoc& of(void* context) { return *static_cast<SmallSoc*>(context); }

  void run_firmware() {
    firmware_();
    finished_ = true;
  }

  uint64_t offset_of(const void* memory) {
    return static_cast<const uint8_t*>(memory) - cached_.bytes().data();
  }

  void move_lines(SparseMemory& from, SparseMemory& to, const void* memory, size_t bytes) {
    const size_t begin = offset_of(memory) / kLineBytes * kLineBytes;
    const size_t end = (offset_of(memory) + bytes + kLineBytes - 1) / kLineBytes * kLineBytes;
    std::copy_n(&from.bytes()[begin], end - begin, &to.bytes()[begin]);
  }

  uint32_t access(tlm::tlm_command command, uint32_t offset, uint32_t value) {
    tlm::tlm_generic_payload payload;
    payload.set_command(command);
    payload.set_address(offset);
    payload.set_data_ptr(reinterpret_cast<unsigned char*>(&value));
    payload.set_data_length(sizeof value);
    payload.set_streaming_width(sizeof value);
    sc_core::sc_time delay;
    registers_->b_transport(payload, delay);
    wait(delay);
    EXPECT_TRUE(payload.is_response_ok()) << offset;
    return value;
  }

  bool wait_for_interrupt() {
    if (interrupts_lost) return false;
    if (!irq_.read()) wait(irq_.posedge_event());
    return true;
  }

  SparseMemory store_{kRamBytes};
  SparseMemory cached_{kRamBytes};
  Ram ram_{"ram", store_.bytes()};
  Gpu<> gpu_;
  tlm_utils::simple_initiator_socket<SmallSoc> registers_{"registers"};
  sc_core::sc_signal<bool> irq_{"irq"};
  Arena arena_{0, kRamBytes};
  std::map<uint64_t, size_t> live_;
  std::function<void()> firmware_;
  bool finished_ = false;
};

}  // namespace heddle::test
