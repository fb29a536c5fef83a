#include "device.h"

static struct heddle_rows one_row(uint64_t bytes) {
  return (struct heddle_rows){.row_bytes = bytes, .rows = 1};
}

static uint32_t log2_of(uint32_t power) {
  uint32_t result = 0;
  while (power >>= 1) ++result;
  return result;
}

/* A tile of bytes is square or twice as wide. Each doubling of the texel halves a side in turn. */
uint32_t heddle_choose_tiling(const struct heddle_device* device, uint32_t texel_bytes) {
  const uint32_t line = log2_of(device->info.texture_line_bytes);
  const uint32_t rows = line / 2 - (log2_of((uint32_t)smaller(texel_bytes, 16)) + 1) / 2;
  return HEDDLE_TILING(line - rows, rows);
}

static bool is_empty(const struct heddle_rows* rows) {
  return rows->row_bytes == 0 || rows->rows == 0;
}

static enum heddle_result check(const struct heddle_device* device, unsigned ring,
                                const struct heddle_rows* rows) {
  TRY(device->failure);
  const bool rows_overlap = rows->rows > 1 && rows->destination_pitch < rows->row_bytes;
  return ring >= HEDDLE_USER_RINGS || rows_overlap ? HEDDLE_ERROR_INVALID_ARGUMENT : HEDDLE_OK;
}

enum heddle_result heddle_copy_rows(struct heddle_device* device, unsigned ring,
                                    uint64_t destination, uint64_t source,
                                    const struct heddle_rows* rows) {
  TRY(check(device, ring, rows));
  if (is_empty(rows)) return HEDDLE_OK;
  const struct heddle_copy_packet packet = {.destination = destination,
                                            .source = source,
                                            .row_bytes = rows->row_bytes,
                                            .rows = rows->rows,
                                            .destination_pitch = rows->destination_pitch,
                                            .source_pitch = rows->source_pitch,
                                            .destination_tiling = rows->destination_tiles.tiling,
                                            .destination_x = rows->destination_tiles.x,
                                            .destination_y = rows->destination_tiles.y,
                                            .source_tiling = rows->source_tiles.tiling,
                                            .source_x = rows->source_tiles.x,
                                            .source_y = rows->source_tiles.y};
  return heddle_ring_send(device, ring, HEDDLE_OP_COPY, &packet, sizeof packet);
}

enum heddle_result heddle_fill_rows(struct heddle_device* device, unsigned ring,
                                    uint64_t destination, uint32_t pattern,
                                    const struct heddle_rows* rows) {
  TRY(check(device, ring, rows));
  if (rows->destination_tiles.tiling != 0) return HEDDLE_ERROR_INVALID_ARGUMENT;
  if (is_empty(rows)) return HEDDLE_OK;
  const struct heddle_fill_packet packet = {.destination = destination,
                                            .row_bytes = rows->row_bytes,
                                            .rows = rows->rows,
                                            .pitch = rows->destination_pitch,
                                            .pattern = pattern};
  return heddle_ring_send(device, ring, HEDDLE_OP_FILL, &packet, sizeof packet);
}

enum heddle_result heddle_staging_reserve(struct heddle_device* device, uint64_t bytes) {
  TRY(device->failure);
  if (device->staging && device->staging->bytes >= bytes) return HEDDLE_OK;
  if (device->staging) TRY(heddle_block_destroy(device, device->staging));
  device->staging = heddle_block_create(device, WINDOW_DRIVER, BACKING_HOST,
                                        larger(bytes, device->options.staging_bytes));
  return device->staging ? HEDDLE_OK : HEDDLE_ERROR_OUT_OF_MEMORY;
}

/* A transfer between the CPU's memory and the GPU's, in either direction. */
struct transfer {
  unsigned ring;
  bool to_gpu;
  char* cpu;
  uint64_t cpu_pitch;
  uint64_t gpu;
  uint64_t gpu_pitch;
  struct heddle_tiles tiles;
};

/* Moves a rectangle that fits in the staging buffer, where its rows lie back to back. */
static enum heddle_result move_part(struct heddle_device* device, const struct transfer* transfer,
                                    uint64_t row, uint64_t column, size_t rows, size_t width) {
  char* cpu = transfer->cpu + row * transfer->cpu_pitch + column;
  uint64_t gpu = transfer->gpu;
  struct heddle_tiles tiles = transfer->tiles;
  if (tiles.tiling == 0) {
    gpu += row * transfer->gpu_pitch + column;
  } else {
    tiles.x += (uint32_t)column;
    tiles.y += (uint32_t)row;
  }
  char* staged = device->staging->host;

  if (transfer->to_gpu) {
    for (size_t i = 0; i < rows; ++i)
      memcpy(staged + i * width, cpu + i * transfer->cpu_pitch, width);
    cache_clean(device, staged, rows * width);
    const struct heddle_rows shape = {width, rows, transfer->gpu_pitch, width, tiles, {0, 0, 0}};
    TRY(heddle_copy_rows(device, transfer->ring, gpu, device->staging->begin, &shape));
    return heddle_ring_drain(device, transfer->ring);
  }
  const struct heddle_rows shape = {width, rows, width, transfer->gpu_pitch, {0, 0, 0}, tiles};
  TRY(heddle_copy_rows(device, transfer->ring, device->staging->begin, gpu, &shape));
  TRY(heddle_ring_drain(device, transfer->ring));
  cache_invalidate(device, staged, rows * width);
  for (size_t i = 0; i < rows; ++i)
    memcpy(cpu + i * transfer->cpu_pitch, staged + i * width, width);
  return HEDDLE_OK;
}

static enum heddle_result move(struct heddle_device* device, const struct transfer* transfer,
                               const struct heddle_rows* shape) {
  TRY(check(device, transfer->ring, shape));
  const struct heddle_tiles* cpu =
      transfer->to_gpu ? &shape->source_tiles : &shape->destination_tiles;
  if (cpu->tiling != 0) return HEDDLE_ERROR_INVALID_ARGUMENT;
  if (is_empty(shape)) return HEDDLE_OK;
  TRY(heddle_staging_reserve(device, 1));
  /* The earlier work may itself be what writes the CPU's memory. */
  if (transfer->to_gpu) TRY(heddle_ring_drain(device, transfer->ring));

  const size_t width = (size_t)smaller(shape->row_bytes, device->options.staging_bytes);
  const size_t rows = device->options.staging_bytes / width;
  for (uint64_t row = 0; row < shape->rows; row += rows) {
    for (uint64_t column = 0; column < shape->row_bytes; column += width) {
      TRY(move_part(device, transfer, row, column, (size_t)smaller(rows, shape->rows - row),
                    (size_t)smaller(width, shape->row_bytes - column)));
    }
  }
  return HEDDLE_OK;
}

enum heddle_result heddle_write_rows(struct heddle_device* device, unsigned ring,
                                     uint64_t destination, const void* source,
                                     const struct heddle_rows* rows) {
  const struct transfer transfer = {ring,
                                    true,
                                    (char*)source,
                                    rows->source_pitch,
                                    destination,
                                    rows->destination_pitch,
                                    rows->destination_tiles};
  return move(device, &transfer, rows);
}

enum heddle_result heddle_read_rows(struct heddle_device* device, unsigned ring, void* destination,
                                    uint64_t source, const struct heddle_rows* rows) {
  const struct transfer transfer = {ring,
                                    false,
                                    destination,
                                    rows->destination_pitch,
                                    source,
                                    rows->source_pitch,
                                    rows->source_tiles};
  return move(device, &transfer, rows);
}

enum heddle_result heddle_write(struct heddle_device* device, unsigned ring, uint64_t destination,
                                const void* source, size_t bytes) {
  const struct heddle_rows rows = one_row(bytes);
  return heddle_write_rows(device, ring, destination, source, &rows);
}

enum heddle_result heddle_read(struct heddle_device* device, unsigned ring, void* destination,
                               uint64_t source, size_t bytes) {
  const struct heddle_rows rows = one_row(bytes);
  return heddle_read_rows(device, ring, destination, source, &rows);
}

enum heddle_result heddle_copy(struct heddle_device* device, unsigned ring, uint64_t destination,
                               uint64_t source, uint64_t bytes) {
  const struct heddle_rows rows = one_row(bytes);
  return heddle_copy_rows(device, ring, destination, source, &rows);
}

enum heddle_result heddle_fill(struct heddle_device* device, unsigned ring, uint64_t destination,
                               uint32_t pattern, uint64_t bytes) {
  const struct heddle_rows rows = one_row(bytes);
  return heddle_fill_rows(device, ring, destination, pattern, &rows);
}
