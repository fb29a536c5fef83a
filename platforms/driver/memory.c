#include "device.h"

enum heddle_result heddle_annotate(const struct heddle_device* device, uint32_t note,
                                   uint64_t address, uint64_t bytes) {
  TRY(device->failure);
  write_register_pair(device, HEDDLE_REG_NOTE_ADDRESS_LO, address);
  write_register_pair(device, HEDDLE_REG_NOTE_BYTES_LO, bytes);
  write_register(device, HEDDLE_REG_NOTE, note);
  return HEDDLE_OK;
}

static bool add_slab(struct heddle_device* device) {
  struct range* space = heddle_range_create(&device->pool, 0, device->options.slab_bytes);
  if (!space) return false;
  space->slab = heddle_block_create(device, WINDOW_USER, BACKING_DEVICE, space->bytes);
  if (!space->slab) {
    heddle_range_destroy(&device->pool, space);
    return false;
  }
  space->begin = space->slab->begin;
  heddle_range_insert(&device->free_pieces, space);
  return true;
}

static struct range* create_piece(struct heddle_device* device, uint64_t bytes,
                                  uint64_t alignment) {
  bytes = round_up(bytes, HEDDLE_ALLOCATION_ALIGNMENT);
  struct range* piece = heddle_range_take(&device->pool, &device->free_pieces, bytes, alignment);
  if (!piece && add_slab(device)) {
    piece = heddle_range_take(&device->pool, &device->free_pieces, bytes, alignment);
  }
  if (!piece) return NULL;
  piece->backing = BACKING_DEVICE;
  ++piece->slab->live_pieces;
  heddle_range_insert(&device->pieces, piece);
  return piece;
}

static struct range* create_device_memory(struct heddle_device* device, uint64_t bytes,
                                          uint64_t alignment) {
  struct range* allocation = NULL;
  if (bytes <= device->options.slab_bytes / 2) {
    allocation = create_piece(device, bytes, alignment);
  } else if (device->options.slab_bytes >= HEDDLE_LARGE_PAGE_BYTES) {
    allocation = heddle_block_create(device, WINDOW_USER, BACKING_DEVICE,
                                     round_up(bytes, HEDDLE_LARGE_PAGE_BYTES));
  }
  return allocation ? allocation : heddle_block_create(device, WINDOW_USER, BACKING_DEVICE, bytes);
}

struct range* heddle_allocation_create(struct heddle_device* device, enum backing backing,
                                       uint64_t bytes, uint64_t alignment) {
  if (bytes > WINDOW_BYTES || alignment > HEDDLE_LARGE_PAGE_BYTES) return NULL;
  /* Only a large page is aligned beyond a small one. */
  const uint64_t least = alignment > HEDDLE_PAGE_BYTES ? HEDDLE_LARGE_PAGE_BYTES : 0;
  struct range* allocation =
      backing == BACKING_DEVICE && least == 0
          ? create_device_memory(device, bytes, larger(alignment, HEDDLE_ALLOCATION_ALIGNMENT))
          : heddle_block_create(device, WINDOW_USER, backing, larger(bytes, least));
  if (allocation) allocation->requested_bytes = bytes;
  return allocation;
}

enum heddle_result heddle_allocation_destroy(struct heddle_device* device,
                                             struct range* allocation) {
  TRY(heddle_annotate(device, HEDDLE_NOTE_FREED, allocation->begin, allocation->requested_bytes));
  struct range* slab = allocation->slab;
  if (!slab) return heddle_block_destroy(device, allocation);

  heddle_range_remove(&device->pieces, allocation);
  struct range* space = heddle_range_give(&device->pool, &device->free_pieces, allocation);
  if (--slab->live_pieces > 0) return HEDDLE_OK;
  heddle_range_remove(&device->free_pieces, space);
  heddle_range_destroy(&device->pool, space);
  return heddle_block_destroy(device, slab);
}

static struct range* find(const struct heddle_device* device, uint64_t address) {
  if (address >> HEDDLE_VIRTUAL_ADDRESS_BITS) return NULL;
  struct range* found = heddle_range_find(device->blocks, address, 1);
  if (found && found->live_pieces > 0) found = heddle_range_find(device->pieces, address, 1);
  return found && address - found->begin < found->requested_bytes ? found : NULL;
}

enum heddle_result heddle_alloc(struct heddle_device* device, uint64_t bytes, uint64_t* address) {
  TRY(device->failure);
  if (bytes == 0) return HEDDLE_ERROR_INVALID_ARGUMENT;
  const struct range* allocation = heddle_allocation_create(device, BACKING_DEVICE, bytes, 1);
  if (!allocation) return HEDDLE_ERROR_OUT_OF_MEMORY;
  *address = allocation->begin;
  return heddle_annotate(device, HEDDLE_NOTE_DEVICE, *address, bytes);
}

enum heddle_result heddle_alloc_host(struct heddle_device* device, size_t bytes, void** memory,
                                     uint64_t* address) {
  TRY(device->failure);
  if (bytes == 0) return HEDDLE_ERROR_INVALID_ARGUMENT;
  const struct range* allocation = heddle_allocation_create(device, BACKING_HOST, bytes, 1);
  if (!allocation) return HEDDLE_ERROR_OUT_OF_MEMORY;
  *memory = allocation->host;
  *address = allocation->begin;
  return heddle_annotate(device, HEDDLE_NOTE_HOST, *address, bytes);
}

static bool can_map_at(const struct heddle_device* device, uint64_t begin, uint64_t bytes) {
  const uint64_t limit = UINT64_C(1) << HEDDLE_VIRTUAL_ADDRESS_BITS;
  if (begin % HEDDLE_PAGE_BYTES != 0 || begin >= limit || bytes > limit - begin) return false;
  const uint64_t end = begin + bytes;
  return (end <= HEDDLE_RESERVED_ADDRESS_BEGIN || begin >= HEDDLE_RESERVED_ADDRESS_END) &&
         (end <= HEDDLE_DRIVER_ADDRESS_BEGIN || begin >= HEDDLE_DRIVER_ADDRESS_END) &&
         !heddle_range_find(device->blocks, begin, bytes);
}

enum heddle_result heddle_map(struct heddle_device* device, void* memory, size_t bytes,
                              uint64_t* address) {
  TRY(device->failure);
  if (!memory || bytes == 0 || ((uintptr_t)memory | bytes) % HEDDLE_PAGE_BYTES != 0 ||
      (*address != 0 && !can_map_at(device, *address, bytes))) {
    return HEDDLE_ERROR_INVALID_ARGUMENT;
  }
  struct range* block = heddle_block_borrow(device, memory, bytes, *address);
  if (!block) return HEDDLE_ERROR_OUT_OF_MEMORY;
  block->requested_bytes = bytes;
  *address = block->begin;
  return heddle_annotate(device, HEDDLE_NOTE_BORROWED, *address, bytes);
}

static enum heddle_result free_allocation(struct heddle_device* device, uint64_t address,
                                          bool wait) {
  TRY(device->failure);
  struct range* allocation = find(device, address);
  if (!allocation || allocation->begin != address || allocation->drivers_own) {
    return HEDDLE_ERROR_INVALID_ARGUMENT;
  }
  if (wait) TRY(heddle_synchronize(device));
  return heddle_allocation_destroy(device, allocation);
}

enum heddle_result heddle_free(struct heddle_device* device, uint64_t address) {
  return free_allocation(device, address, true);
}

enum heddle_result heddle_release(struct heddle_device* device, uint64_t address) {
  return free_allocation(device, address, false);
}

bool heddle_find_allocation(const struct heddle_device* device, uint64_t address,
                            struct heddle_allocation* allocation) {
  const struct range* found = find(device, address);
  if (!found) return false;
  allocation->address = found->begin;
  allocation->bytes = found->requested_bytes;
  allocation->host = found->backing == BACKING_DEVICE ? NULL : found->host;
  return true;
}

uint64_t heddle_available_memory(const struct heddle_device* device) {
  return device->info.memory_bytes - device->used_memory;
}
