#include "device.h"

#define WARP_THREADS 32u
#define MAX_GRID_X 0x7FFFFFFFu
#define MAX_GRID_YZ 0xFFFFu
#define MAX_BLOCK_Z 64u
#define STACK_ALIGNMENT 16u

static bool is_within(const uint32_t size[3], uint32_t x, uint32_t y, uint32_t z) {
  return size[0] >= 1 && size[0] <= x && size[1] >= 1 && size[1] <= y && size[2] >= 1 &&
         size[2] <= z;
}

static uint64_t volume(const uint32_t size[3]) { return (uint64_t)size[0] * size[1] * size[2]; }

enum heddle_result heddle_check_launch(const struct heddle_device* device,
                                       const struct heddle_kernel* kernel,
                                       const struct heddle_launch_config* config) {
  const struct heddle_device_info* gpu = &device->info;
  const struct heddle_kernel_reply* info = &kernel->info;
  if (!is_within(config->grid, MAX_GRID_X, MAX_GRID_YZ, MAX_GRID_YZ)) {
    return HEDDLE_ERROR_INVALID_GRID;
  }
  if (!is_within(config->block, HEDDLE_MAX_BLOCK_THREADS, HEDDLE_MAX_BLOCK_THREADS, MAX_BLOCK_Z) ||
      volume(config->block) > smaller(HEDDLE_MAX_BLOCK_THREADS, gpu->sm_max_threads)) {
    return HEDDLE_ERROR_INVALID_BLOCK;
  }
  if (volume(config->block) > info->max_threads) return HEDDLE_ERROR_KERNEL_BLOCK;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (info->required_block[axis] != 0 && info->required_block[axis] != config->block[axis]) {
      return HEDDLE_ERROR_KERNEL_BLOCK;
    }
  }
  if ((uint64_t)info->shared_bytes + config->dynamic_shared_bytes > gpu->block_max_shared_bytes) {
    return HEDDLE_ERROR_SHARED_MEMORY;
  }
  if (info->parameter_bytes > HEDDLE_MAX_PARAMETER_BYTES) return HEDDLE_ERROR_PARAMETERS_TOO_LARGE;
  return HEDDLE_OK;
}

/* Gives the ring enough for every block that can be resident, or as many as memory allows. */
static enum heddle_result provide_local_memory(struct heddle_device* device, unsigned ring,
                                               const struct heddle_launch_config* config,
                                               uint64_t stack_bytes) {
  const struct heddle_device_info* gpu = &device->info;
  const uint32_t threads = (uint32_t)round_up(volume(config->block), WARP_THREADS);
  const uint64_t block_bytes = threads * stack_bytes;
  const uint64_t per_sm = larger(1, smaller(gpu->sm_max_blocks, gpu->sm_max_threads / threads));
  uint64_t blocks = smaller(volume(config->grid), per_sm * gpu->sm_count);

  struct ring* state = &device->rings[ring];
  if (state->local_memory) {
    if (state->local_memory_wanted >= blocks * block_bytes &&
        state->local_memory->bytes >= block_bytes) {
      return HEDDLE_OK;
    }
    TRY(heddle_ring_drain(device, ring));
    TRY(heddle_block_destroy(device, state->local_memory));
    state->local_memory = NULL;
  }
  state->local_memory_wanted = blocks * block_bytes;
  for (; blocks > 0 && !state->local_memory; blocks /= 2) {
    state->local_memory =
        heddle_block_create(device, WINDOW_DRIVER, BACKING_DEVICE, blocks * block_bytes);
  }
  return state->local_memory ? HEDDLE_OK : HEDDLE_ERROR_OUT_OF_MEMORY;
}

enum heddle_result heddle_launch(struct heddle_device* device, unsigned ring,
                                 const struct heddle_kernel* kernel,
                                 const struct heddle_launch_config* config,
                                 const void* const* arguments) {
  const struct heddle_kernel_reply* info = &kernel->info;
  TRY(device->failure);
  if (ring >= HEDDLE_USER_RINGS || (info->parameter_count > 0 && !arguments)) {
    return HEDDLE_ERROR_INVALID_ARGUMENT;
  }
  TRY(heddle_check_launch(device, kernel, config));

  struct heddle_launch_packet packet = {.module = kernel->module,
                                        .kernel = info->kernel,
                                        .dynamic_shared_bytes = config->dynamic_shared_bytes,
                                        .heap = config->heap,
                                        .heap_bytes = config->heap_bytes,
                                        .priority = config->priority};
  memcpy(packet.grid, config->grid, sizeof packet.grid);
  memcpy(packet.block, config->block, sizeof packet.block);
  memcpy(packet.environment, config->environment, sizeof packet.environment);

  const uint32_t bytes =
      (uint32_t)round_up(sizeof packet + info->parameter_bytes, HEDDLE_PACKET_ALIGNMENT);
  /* The ring comes first, because local memory may take all that is left. */
  if (!device->rings[ring].buffer) TRY(heddle_ring_start(device, ring));

  const uint64_t recursion = info->flags & HEDDLE_KERNEL_RECURSIVE ? device->stack_limit : 0;
  const uint64_t stack_bytes = round_up(info->local_bytes + recursion, STACK_ALIGNMENT);
  if (stack_bytes > UINT32_MAX) return HEDDLE_ERROR_OUT_OF_MEMORY;
  if (stack_bytes > 0) {
    TRY(provide_local_memory(device, ring, config, stack_bytes));
    packet.stack_bytes = (uint32_t)stack_bytes;
    packet.local_memory = device->rings[ring].local_memory->begin;
    packet.local_memory_bytes = device->rings[ring].local_memory->bytes;
  }

  void* slot;
  TRY(heddle_ring_reserve(device, ring, bytes, &slot));
  char* parameters = (char*)slot + sizeof packet;
  memcpy(slot, &packet, sizeof packet);
  memset(parameters, 0, bytes - sizeof packet);
  for (uint32_t i = 0; i < info->parameter_count; ++i) {
    memcpy(parameters + kernel->parameters[i].offset, arguments[i], kernel->parameters[i].bytes);
  }
  heddle_ring_submit(device, ring, HEDDLE_OP_LAUNCH, bytes);
  return HEDDLE_OK;
}

enum heddle_result heddle_set_stack_limit(struct heddle_device* device, uint32_t bytes) {
  if (bytes > HEDDLE_MAX_STACK_LIMIT) return HEDDLE_ERROR_INVALID_ARGUMENT;
  device->stack_limit = bytes;
  return HEDDLE_OK;
}

uint32_t heddle_get_stack_limit(const struct heddle_device* device) { return device->stack_limit; }
