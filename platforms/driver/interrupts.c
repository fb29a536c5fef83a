#include "device.h"

void heddle_acknowledge_interrupts(struct heddle_device* device) {
  const uint32_t pending = read_register(device, HEDDLE_REG_IRQ_STATUS);
  if (pending) write_register(device, HEDDLE_REG_IRQ_STATUS, pending);
  if (pending & HEDDLE_IRQ_FAULT) {
    device->failure = HEDDLE_ERROR_FAULT;
    device->fault.code = (enum heddle_fault_code)read_register(device, HEDDLE_REG_FAULT_CODE);
    device->fault.ring = read_register(device, HEDDLE_REG_FAULT_RING);
    device->fault.address = read_register_pair(device, HEDDLE_REG_FAULT_ADDRESS_LO);
  }
}

void heddle_drain_log(struct heddle_device* device) {
  const uint32_t size = device->options.log_bytes;
  const uint32_t put = read_register(device, HEDDLE_REG_LOG_PUT);
  if (put == device->log_get) return;

  cache_invalidate(device, device->log, size);
  /* The bounds keep a damaged log from leading the driver outside it, or round it for ever. */
  for (uint32_t get = device->log_get; get != put;) {
    const uint32_t end = put > get && put < size ? put : size;
    struct heddle_log_record record;
    memcpy(&record, device->log + get, sizeof record);
    const uint64_t next = get + sizeof record + round_up(record.text_bytes, 8);
    if (next > end || put >= size) break;
    if (record.text_bytes > 0 && device->hooks.message) {
      device->hooks.message(device->hooks.context, (enum heddle_log_kind)record.kind,
                            (const char*)device->log + get + sizeof record, record.text_bytes);
    }
    get = next == size ? 0 : (uint32_t)next;
  }
  device->log_get = put < size ? put & ~7u : 0;
  write_register(device, HEDDLE_REG_LOG_GET, device->log_get);
}

enum heddle_result heddle_await_interrupt(struct heddle_device* device) {
  if (device->hooks.wait_for_interrupt(device->hooks.context)) return HEDDLE_OK;
  device->failure = HEDDLE_ERROR_TIMEOUT;
  return device->failure;
}

enum heddle_result heddle_service(struct heddle_device* device) {
  TRY(device->failure);
  heddle_acknowledge_interrupts(device);
  heddle_drain_log(device);
  return device->failure;
}
