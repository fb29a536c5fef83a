#include "device.h"

static uint64_t best_alignment(uint64_t bytes) {
  return bytes >= HEDDLE_LARGE_PAGE_BYTES ? HEDDLE_LARGE_PAGE_BYTES : HEDDLE_PAGE_BYTES;
}

static bool add_free(struct heddle_device* device, struct range** set, uint64_t begin,
                     uint64_t bytes) {
  struct range* range = heddle_range_create(&device->pool, begin, bytes);
  if (range) heddle_range_insert(set, range);
  return range != NULL;
}

bool heddle_blocks_start(struct heddle_device* device) {
  for (unsigned window = 0; window < WINDOW_COUNT; ++window) {
    const uint64_t begin = HEDDLE_DRIVER_ADDRESS_BEGIN + window * WINDOW_BYTES +
                           device->options.address_slot * SLOT_BYTES;
    if (!add_free(device, &device->free_addresses[window], begin, SLOT_BYTES)) return false;
  }
  const uint64_t vram = device->info.memory_bytes - device->info.memory_bytes % HEDDLE_PAGE_BYTES;
  return device->info.integrated || add_free(device, &device->free_vram, 0, vram);
}

static void release_memory(struct heddle_device* device, struct range* block) {
  if (block->host && block->backing != BACKING_CALLER) {
    dma_free(device, block->host, (size_t)block->bytes);
  }
  while (block->vram) {
    struct range* run = block->vram;
    heddle_range_remove(&block->vram, run);
    heddle_range_give(&device->pool, &device->free_vram, run);
  }
  if (block->backing == BACKING_DEVICE) device->used_memory -= block->bytes;
}

void heddle_blocks_stop(struct heddle_device* device) {
  while (device->blocks) {
    struct range* block = device->blocks;
    heddle_range_remove(&device->blocks, block);
    release_memory(device, block);
  }
  heddle_range_destroy_all(&device->pool);
}

/* For a block that is out of device->blocks and the page tables. */
static void release(struct heddle_device* device, struct range* block) {
  release_memory(device, block);
  const uint64_t window = (block->begin - HEDDLE_DRIVER_ADDRESS_BEGIN) / WINDOW_BYTES;
  if (window < WINDOW_COUNT) {
    heddle_range_give(&device->pool, &device->free_addresses[window], block);
  } else {
    heddle_range_destroy(&device->pool, block);
  }
}

/* Keeps a block whose pages could all be mapped, and otherwise undoes it. */
static struct range* settle(struct heddle_device* device, struct range* block, bool mapped) {
  if (mapped) {
    heddle_range_insert(&device->blocks, block);
    return block;
  }
  heddle_tables_unmap(device, block->begin, block->bytes);
  release(device, block);
  return NULL;
}

/* One run if there is one; otherwise the largest that are left. */
static bool map_vram(struct heddle_device* device, struct range* block) {
  for (uint64_t done = 0; done < block->bytes;) {
    if (!device->free_vram) return false;
    const uint64_t bytes = smaller(block->bytes - done, device->free_vram->largest);
    struct range* run =
        heddle_range_take(&device->pool, &device->free_vram, bytes, best_alignment(bytes));
    if (!run) run = heddle_range_take(&device->pool, &device->free_vram, bytes, HEDDLE_PAGE_BYTES);
    if (!run) return false;
    heddle_range_insert(&block->vram, run);
    if (!heddle_tables_map(device, block->begin + done, run->begin, bytes, false)) return false;
    done += bytes;
  }
  return true;
}

static void* alloc_dma_pages(struct heddle_device* device, uint64_t bytes) {
  if ((size_t)bytes != bytes) return NULL;
  const size_t alignment = (size_t)best_alignment(bytes);
  void* memory = dma_alloc(device, (size_t)bytes, alignment);
  if (!memory && alignment > HEDDLE_PAGE_BYTES) {
    memory = dma_alloc(device, (size_t)bytes, HEDDLE_PAGE_BYTES);
  }
  /* A dirty line left by an earlier user could later be evicted over what the GPU wrote. */
  if (memory) cache_clean(device, memory, (size_t)bytes);
  return memory;
}

/* Finds the virtual addresses: those given, or any in the window if `address` is 0. */
static struct range* place(struct heddle_device* device, enum window window, uint64_t address,
                           uint64_t bytes) {
  if (address) return heddle_range_create(&device->pool, address, bytes);
  return heddle_range_take(&device->pool, &device->free_addresses[window], bytes,
                           best_alignment(bytes));
}

struct range* heddle_block_create(struct heddle_device* device, enum window window,
                                  enum backing backing, uint64_t bytes) {
  if (bytes > WINDOW_BYTES) return NULL;
  bytes = round_up(bytes, HEDDLE_PAGE_BYTES);
  if (backing == BACKING_DEVICE && bytes > heddle_available_memory(device)) return NULL;

  void* host = NULL;
  if (backing == BACKING_HOST || device->info.integrated) {
    host = alloc_dma_pages(device, bytes);
    if (!host) return NULL;
  }
  const bool unified =
      backing == BACKING_HOST && window == WINDOW_USER && device->options.unified_addresses;
  struct range* block = place(device, window, unified ? (uintptr_t)host : 0, bytes);
  if (!block) {
    if (host) dma_free(device, host, (size_t)bytes);
    return NULL;
  }
  block->host = host;
  block->backing = backing;
  block->drivers_own = window == WINDOW_DRIVER;
  if (backing == BACKING_DEVICE) device->used_memory += bytes;
  return settle(
      device, block,
      host ? heddle_tables_map(device, block->begin, bus_address(device, host), bytes, true)
           : map_vram(device, block));
}

/* The caller's pages need not be contiguous on the bus. */
static bool map_pages(struct heddle_device* device, const struct range* block) {
  for (uint64_t done = 0; done < block->bytes; done += HEDDLE_PAGE_BYTES) {
    const uint64_t frame = bus_address(device, (char*)block->host + done);
    if (!heddle_tables_map(device, block->begin + done, frame, HEDDLE_PAGE_BYTES, true))
      return false;
  }
  return true;
}

struct range* heddle_block_borrow(struct heddle_device* device, void* memory, size_t bytes,
                                  uint64_t address) {
  struct range* block = place(device, WINDOW_USER, address, bytes);
  if (!block) return NULL;
  block->host = memory;
  block->backing = BACKING_CALLER;
  return settle(device, block, map_pages(device, block));
}

static enum heddle_result withdraw(struct heddle_device* device, uint64_t address, uint64_t bytes) {
  const struct {
    struct heddle_packet_header header;
    uint64_t padding;
  } packet = {{0, 0}, 0};
  heddle_tables_unmap(device, address, bytes);
  TRY(heddle_ring_send(device, CONTROL_RING, HEDDLE_OP_INVALIDATE_TLB, &packet, sizeof packet));
  return heddle_ring_drain(device, CONTROL_RING);
}

enum heddle_result heddle_block_destroy(struct heddle_device* device, struct range* block) {
  /* If the GPU does not confirm this, the block stays for the next reset to free. */
  TRY(withdraw(device, block->begin, block->bytes));
  heddle_range_remove(&device->blocks, block);
  release(device, block);
  return HEDDLE_OK;
}

static bool map_foreign_vram(struct heddle_device* device, const struct heddle_device* owner,
                             uint64_t aperture, const struct range* block) {
  for (uint64_t page = block->begin; page < block->begin + block->bytes;) {
    uint64_t bytes = 0;
    const uint64_t frame = heddle_tables_translate(owner, page, &bytes);
    if (!heddle_tables_map(device, page, aperture + frame, bytes, true)) return false;
    page += bytes;
  }
  return true;
}

enum heddle_result heddle_map_peer(struct heddle_device* device, const struct heddle_device* owner,
                                   uint64_t aperture, uint64_t address,
                                   struct heddle_allocation* pages) {
  TRY(device->failure);
  const struct range* block = heddle_range_find(owner->blocks, address, 1);
  if (!block || device->options.address_slot == owner->options.address_slot ||
      aperture % HEDDLE_PAGE_BYTES != 0 ||
      heddle_range_find(device->blocks, block->begin, block->bytes)) {
    return HEDDLE_ERROR_INVALID_ARGUMENT;
  }
  *pages = (struct heddle_allocation){block->begin, block->bytes, NULL};
  const bool mapped =
      block->host ? map_pages(device, block) : map_foreign_vram(device, owner, aperture, block);
  if (!mapped) return HEDDLE_ERROR_OUT_OF_MEMORY;
  /* The owner may have faulted, which is no concern of this GPU's. */
  (void)heddle_annotate(owner, HEDDLE_NOTE_EXPORTED, block->begin, block->bytes);
  return heddle_annotate(device, HEDDLE_NOTE_BORROWED, block->begin, block->bytes);
}

enum heddle_result heddle_unmap_peer(struct heddle_device* device,
                                     const struct heddle_allocation* pages) {
  TRY(device->failure);
  if ((pages->address | pages->bytes) % HEDDLE_PAGE_BYTES != 0 ||
      (pages->address | pages->bytes) >> HEDDLE_VIRTUAL_ADDRESS_BITS ||
      heddle_range_find(device->blocks, pages->address, pages->bytes)) {
    return HEDDLE_ERROR_INVALID_ARGUMENT;
  }
  TRY(heddle_annotate(device, HEDDLE_NOTE_FREED, pages->address, pages->bytes));
  return withdraw(device, pages->address, pages->bytes);
}
