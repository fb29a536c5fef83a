// What firmware would do: square some numbers on the GPU, and add them up there. Nothing here knows
// of SystemC.
#pragma once

#include <heddle/driver.h>

#include <numeric>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace example {

constexpr std::string_view kPtx = R"(
.version 7.0
.target sm_70
.address_size 64
.entry squares(.param .u64 numbers, .param .u64 total) {
  .reg .u32 %block, %thread, %i, %number;
  .reg .u64 %address;
  .reg .pred %is_first;
  mov.u32 %block, %ctaid.x;
  mov.u32 %thread, %tid.x;
  mad.lo.u32 %i, %block, 256, %thread;
  ld.param.u64 %address, [numbers];
  mad.wide.u32 %address, %i, 4, %address;
  ld.global.u32 %number, [%address];
  mul.lo.u32 %number, %number, %number;
  st.global.u32 [%address], %number;
  ld.param.u64 %address, [total];
  setp.eq.u32 %is_first, %thread, 0;
  @%is_first red.global.add.u32 [%address], %number;
  ret;
})";

inline void check(heddle_result result) {
  if (result != HEDDLE_OK) throw std::runtime_error(heddle_result_text(result));
}

// Returns whether the results are right. The total is that of each block's first square.
inline bool compute_squares(const heddle_hooks& hooks, uint32_t blocks) {
  heddle_device* device = nullptr;
  check(heddle_open(&hooks, nullptr, &device));
  const heddle_image image{kPtx.data(), kPtx.size(), "squares.ptx"};
  heddle_module* module = nullptr;
  check(heddle_load_module(device, &image, 1, &module));
  const heddle_kernel* kernel = nullptr;
  check(heddle_find_kernel(device, module, "squares", &kernel));

  const uint32_t count = 256 * blocks;
  std::vector<uint32_t> words(count + 1);
  std::iota(words.begin(), words.end() - 1, 0);
  uint64_t numbers = 0;
  check(heddle_alloc(device, 4 * words.size(), &numbers));
  check(heddle_write(device, 0, numbers, words.data(), 4 * words.size()));
  const uint64_t total = numbers + 4 * count;
  const void* arguments[] = {&numbers, &total};
  const heddle_launch_config shape{{blocks, 1, 1}, {256, 1, 1}};
  check(heddle_launch(device, 0, kernel, &shape, arguments));
  check(heddle_read(device, 0, words.data(), numbers, 4 * words.size()));
  heddle_close(device);

  uint32_t sum = 0;
  for (uint32_t i = 0; i < count; ++i) {
    if (words[i] != i * i) return false;
    if (i % 256 == 0) sum += words[i];
  }
  return words.back() == sum;
}

}  // namespace example
