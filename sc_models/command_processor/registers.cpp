#include <algorithm>
#include <cstring>

#include "sc_models/command_processor/command_processor.h"

namespace heddle {
namespace {

constexpr uint64_t kRingRegisterBytes = HEDDLE_RING_COUNT * HEDDLE_RING_STRIDE;

// Registers come in pairs at multiples of 8, the low half first.
uint32_t half_of(uint64_t pair, uint64_t offset) { return pair >> 8 * (offset % 8); }

void set_half(uint64_t& pair, uint64_t offset, uint32_t value) {
  const unsigned shift = 8 * (offset % 8);
  pair = (pair & ~(uint64_t{UINT32_MAX} << shift)) | uint64_t{value} << shift;
}

}  // namespace

std::optional<uint32_t> CommandProcessor::read_register(uint64_t offset) const {
  if (const uint64_t at = offset - HEDDLE_REG_RINGS; at < kRingRegisterBytes) {
    const Ring& ring = rings_[at / HEDDLE_RING_STRIDE];
    switch (at % HEDDLE_RING_STRIDE) {
      case HEDDLE_RING_BASE_LO:
      case HEDDLE_RING_BASE_HI:
        return half_of(ring.base, offset);
      case HEDDLE_RING_SIZE:
        return ring.size;
      case HEDDLE_RING_PUT:
        return ring.put;
      case HEDDLE_RING_GET:
        return ring.get;
      default:
        return std::nullopt;
    }
  }
  switch (offset) {
    case HEDDLE_REG_CONTROL:
    case HEDDLE_REG_NOTE:
      return 0;
    case HEDDLE_REG_NOTE_ADDRESS_LO:
    case HEDDLE_REG_NOTE_ADDRESS_HI:
      return half_of(note_.address, offset);
    case HEDDLE_REG_NOTE_BYTES_LO:
    case HEDDLE_REG_NOTE_BYTES_HI:
      return half_of(note_.bytes, offset);
    case HEDDLE_REG_STATUS: {
      const bool busy = std::any_of(rings_.begin(), rings_.end(), [this](const Ring& ring) {
        return ring.busy || (!stopped_ && ring.get != ring.put);
      });
      return (busy ? HEDDLE_STATUS_BUSY : 0) |
             (fault_.code != HEDDLE_FAULT_NONE ? HEDDLE_STATUS_FAULTED : 0) |
             (resetting_ ? HEDDLE_STATUS_RESETTING : 0);
    }
    case HEDDLE_REG_PAGE_TABLE_LO:
    case HEDDLE_REG_PAGE_TABLE_HI:
      return half_of(page_table_, offset);
    case HEDDLE_REG_LOG_BASE_LO:
    case HEDDLE_REG_LOG_BASE_HI:
      return half_of(log.registers.base, offset);
    case HEDDLE_REG_LOG_SIZE:
      return log.registers.size;
    case HEDDLE_REG_LOG_PUT:
      return log.registers.put;
    case HEDDLE_REG_LOG_GET:
      return log.registers.get;
    case HEDDLE_REG_FAULT_CODE:
      return fault_.code;
    case HEDDLE_REG_FAULT_RING:
      return fault_ring_;
    case HEDDLE_REG_FAULT_ADDRESS_LO:
    case HEDDLE_REG_FAULT_ADDRESS_HI:
      return half_of(fault_.address, offset);
    default:
      return std::nullopt;
  }
}

// Returns false for a register that is read-only.
bool CommandProcessor::write_register(uint64_t offset, uint32_t value,
                                      const sc_core::sc_time& delay) {
  if (const uint64_t at = offset - HEDDLE_REG_RINGS; at < kRingRegisterBytes) {
    Ring& ring = rings_[at / HEDDLE_RING_STRIDE];
    switch (at % HEDDLE_RING_STRIDE) {
      case HEDDLE_RING_GET:
        return false;
      case HEDDLE_RING_SIZE:
        ring.size = value;
        return true;
      case HEDDLE_RING_PUT:
        if (delay.value() != 0 && value != ring.put)
          ring.early_doorbells.push({ring.put, ticks_now() + delay.value()});
        ring.put = value;
        ring.doorbell.notify();
        announce();
        return true;
      default:
        set_half(ring.base, offset, value);
        return true;
    }
  }
  switch (offset) {
    case HEDDLE_REG_CONTROL:
      if ((value & HEDDLE_CONTROL_RESET) != 0) {
        resetting_ = true;
        stop();
        may_reset_.notify();
      }
      return true;
    case HEDDLE_REG_PAGE_TABLE_LO:
    case HEDDLE_REG_PAGE_TABLE_HI:
      set_half(page_table_, offset, value);
      page_table_changed_ = true;
      return true;
    case HEDDLE_REG_LOG_BASE_LO:
    case HEDDLE_REG_LOG_BASE_HI:
      set_half(log.registers.base, offset, value);
      return true;
    case HEDDLE_REG_LOG_SIZE:
    case HEDDLE_REG_LOG_GET:
      (offset == HEDDLE_REG_LOG_SIZE ? log.registers.size : log.registers.get) = value;
      announce();
      return true;
    case HEDDLE_REG_NOTE_ADDRESS_LO:
    case HEDDLE_REG_NOTE_ADDRESS_HI:
      set_half(note_.address, offset, value);
      return true;
    case HEDDLE_REG_NOTE_BYTES_LO:
    case HEDDLE_REG_NOTE_BYTES_HI:
      set_half(note_.bytes, offset, value);
      return true;
    case HEDDLE_REG_NOTE:
      if (machine_.probes.allocation) take_note(value);
      return true;
    default:
      return false;
  }
}

void CommandProcessor::take_note(uint32_t value) {
  note_.kind = value % HEDDLE_NOTE_AFTER_RING(0);
  const uint32_t number = value / HEDDLE_NOTE_AFTER_RING(0) - 1;
  if (number >= rings_.size()) return machine_.probes.allocation(note_);
  rings_[number].notes.push_back({rings_[number].put, note_});
  publish_notes(rings_[number]);
}

void CommandProcessor::publish_notes(Ring& ring) {
  for (; !ring.notes.empty() && ring.notes.front().offset == ring.get; ring.notes.pop_front())
    machine_.probes.allocation(ring.notes.front().event);
}

// The front end has checked that the access is one aligned word.
void CommandProcessor::access_register(tlm::tlm_generic_payload& payload,
                                       const sc_core::sc_time& delay) {
  std::optional<uint32_t> value = read_register(payload.get_address());
  payload.set_response_status(value ? tlm::TLM_OK_RESPONSE : tlm::TLM_ADDRESS_ERROR_RESPONSE);
  if (!value) return;
  if (payload.is_read()) std::memcpy(payload.get_data_ptr(), &*value, 4);
  if (!payload.is_write()) return;
  std::memcpy(&*value, payload.get_data_ptr(), 4);
  if (!write_register(payload.get_address(), *value, delay))
    payload.set_response_status(tlm::TLM_COMMAND_ERROR_RESPONSE);
}

}  // namespace heddle
