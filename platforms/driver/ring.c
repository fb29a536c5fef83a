#include "device.h"

#define FENCE_BYTES ((uint32_t)sizeof(struct heddle_fence_packet))

/* Every packet leaves room for one more fence, with its padding: waiting for room takes one. */
#define ROOM_FOR_FENCE (2 * FENCE_BYTES)

/* What even a drained ring cannot offer to one packet. */
#define RING_OVERHEAD_BYTES 256u

static uint32_t ring_register(unsigned ring, enum heddle_ring_register offset) {
  return HEDDLE_REG_RINGS + ring * HEDDLE_RING_STRIDE + offset;
}

static uint32_t size_of(const struct ring* ring) { return (uint32_t)ring->buffer->bytes; }

static void* next_packet(const struct ring* ring) { return (char*)ring->buffer->host + ring->put; }

static uint64_t fence_address(const struct heddle_device* device, unsigned ring) {
  return device->fence_records->begin + ring * CACHE_LINE_BYTES;
}

enum heddle_result heddle_ring_start(struct heddle_device* device, unsigned ring) {
  const uint32_t bytes = ring == CONTROL_RING ? HEDDLE_PAGE_BYTES : device->options.ring_bytes;
  struct range* buffer = heddle_block_create(device, WINDOW_DRIVER, BACKING_HOST, bytes);
  if (!buffer) return HEDDLE_ERROR_OUT_OF_MEMORY;
  device->rings[ring].buffer = buffer;
  write_register_pair(device, ring_register(ring, HEDDLE_RING_BASE_LO), buffer->begin);
  write_register(device, ring_register(ring, HEDDLE_RING_SIZE), bytes);
  return HEDDLE_OK;
}

void heddle_ring_submit(struct heddle_device* device, unsigned ring, enum heddle_opcode opcode,
                        uint32_t bytes) {
  struct ring* state = &device->rings[ring];
  const struct heddle_packet_header header = {opcode, bytes};
  memcpy(next_packet(state), &header, sizeof header);
  cache_clean(device, next_packet(state), bytes);
  state->put = (state->put + bytes) % size_of(state);
  state->has_unfenced_work = true;
  write_register(device, ring_register(ring, HEDDLE_RING_PUT), state->put);
}

/* The NOP that a packet of this size needs before it, so as not to wrap. */
static uint32_t padding_for(const struct ring* ring, uint32_t bytes) {
  const uint32_t to_end = size_of(ring) - ring->put;
  return bytes > to_end ? to_end : 0;
}

static void pad_for(struct heddle_device* device, unsigned ring, uint32_t bytes) {
  const uint32_t padding = padding_for(&device->rings[ring], bytes);
  if (padding > 0) heddle_ring_submit(device, ring, HEDDLE_OP_NOP, padding);
}

static bool has_room(const struct ring* ring, uint32_t bytes) {
  const uint64_t used = (ring->put + size_of(ring) - ring->get) % size_of(ring);
  return used + padding_for(ring, bytes) + bytes + ROOM_FOR_FENCE < size_of(ring);
}

/* Uses the room that the last packet left. */
static struct heddle_fence fence_off(struct heddle_device* device, unsigned ring) {
  struct ring* state = &device->rings[ring];
  if (state->has_unfenced_work) {
    const struct heddle_fence_packet packet = {.address = fence_address(device, ring),
                                               .value = ++state->last_fence,
                                               .flags = HEDDLE_FENCE_INTERRUPT};
    pad_for(device, ring, FENCE_BYTES);
    state->last_fence_offset = state->put;
    memcpy(next_packet(state), &packet, sizeof packet);
    heddle_ring_submit(device, ring, HEDDLE_OP_FENCE, FENCE_BYTES);
    state->has_unfenced_work = false;
  }
  return (struct heddle_fence){ring, state->last_fence};
}

static bool is_reached(struct heddle_device* device, struct heddle_fence fence) {
  struct ring* ring = &device->rings[fence.ring];
  const volatile uint64_t* value =
      (const uint64_t*)((char*)device->fence_records->host + fence.ring * CACHE_LINE_BYTES);
  cache_invalidate(device, (const void*)value, sizeof(struct heddle_fence_record));
  ring->reached_fence = *value;
  if (ring->reached_fence == ring->last_fence) ring->get = ring->last_fence_offset;
  return ring->reached_fence >= fence.value;
}

static bool was_issued(const struct heddle_device* device, struct heddle_fence fence) {
  return fence.ring < HEDDLE_RING_COUNT && fence.value <= device->rings[fence.ring].last_fence;
}

enum heddle_result heddle_poll(struct heddle_device* device, struct heddle_fence fence) {
  TRY(device->failure);
  if (!was_issued(device, fence)) return HEDDLE_ERROR_INVALID_ARGUMENT;
  if (fence.value <= device->rings[fence.ring].reached_fence) return HEDDLE_OK;
  /* In this order, no interrupt is lost and nothing logged before the fence is left behind. */
  heddle_acknowledge_interrupts(device);
  const bool reached = is_reached(device, fence);
  heddle_drain_log(device);
  TRY(device->failure);
  return reached ? HEDDLE_OK : HEDDLE_NOT_READY;
}

enum heddle_result heddle_wait(struct heddle_device* device, struct heddle_fence fence) {
  for (;;) {
    const enum heddle_result result = heddle_poll(device, fence);
    if (result != HEDDLE_NOT_READY) return result;
    TRY(heddle_await_interrupt(device));
  }
}

enum heddle_result heddle_ring_drain(struct heddle_device* device, unsigned ring) {
  TRY(device->failure);
  return heddle_wait(device, fence_off(device, ring));
}

enum heddle_result heddle_synchronize(struct heddle_device* device) {
  for (unsigned ring = 0; ring < HEDDLE_USER_RINGS; ++ring) TRY(heddle_ring_drain(device, ring));
  return HEDDLE_OK;
}

enum heddle_result heddle_ring_reserve(struct heddle_device* device, unsigned ring, uint32_t bytes,
                                       void** packet) {
  TRY(device->failure);
  struct ring* state = &device->rings[ring];
  if (!state->buffer) TRY(heddle_ring_start(device, ring));
  if (bytes > size_of(state) - RING_OVERHEAD_BYTES) return HEDDLE_ERROR_PARAMETERS_TOO_LARGE;

  if (!has_room(state, bytes)) TRY(heddle_ring_drain(device, ring));
  if (!has_room(state, bytes)) {
    /* The packet and its padding together exceed the ring, so the padding goes first. */
    pad_for(device, ring, bytes);
    TRY(heddle_ring_drain(device, ring));
  }
  pad_for(device, ring, bytes);
  *packet = next_packet(state);
  return HEDDLE_OK;
}

enum heddle_result heddle_ring_send(struct heddle_device* device, unsigned ring,
                                    enum heddle_opcode opcode, const void* packet, uint32_t bytes) {
  void* slot;
  TRY(heddle_ring_reserve(device, ring, bytes, &slot));
  memcpy(slot, packet, bytes);
  heddle_ring_submit(device, ring, opcode, bytes);
  return HEDDLE_OK;
}

enum heddle_result heddle_insert_fence(struct heddle_device* device, unsigned ring,
                                       struct heddle_fence* fence) {
  TRY(device->failure);
  if (ring >= HEDDLE_USER_RINGS) return HEDDLE_ERROR_INVALID_ARGUMENT;
  *fence = fence_off(device, ring);
  return HEDDLE_OK;
}

enum heddle_result heddle_order_after(struct heddle_device* device, unsigned ring,
                                      struct heddle_fence fence) {
  TRY(device->failure);
  if (ring >= HEDDLE_USER_RINGS || !was_issued(device, fence)) return HEDDLE_ERROR_INVALID_ARGUMENT;
  if (fence.ring == ring || fence.value <= device->rings[fence.ring].reached_fence) {
    return HEDDLE_OK;
  }
  const struct heddle_wait_packet packet = {.address = fence_address(device, fence.ring),
                                            .value = fence.value};
  return heddle_ring_send(device, ring, HEDDLE_OP_WAIT, &packet, sizeof packet);
}

enum heddle_result heddle_stamp(struct heddle_device* device, unsigned ring, uint64_t address,
                                uint64_t value) {
  if (ring >= HEDDLE_USER_RINGS || address % sizeof value != 0)
    return HEDDLE_ERROR_INVALID_ARGUMENT;
  const struct heddle_fence_packet packet = {.address = address, .value = value};
  return heddle_ring_send(device, ring, HEDDLE_OP_FENCE, &packet, sizeof packet);
}
