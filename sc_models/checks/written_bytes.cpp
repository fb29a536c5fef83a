#include "sc_models/checks/written_bytes.h"

#include <algorithm>
#include <new>

namespace heddle::checks {

// Within one word.
void WrittenBytes::put(uint64_t offset, unsigned count, uint64_t bits) {
  if (!words_) {
    const uint64_t words = (bytes_ + 63) / 64;
    words_.reset(static_cast<uint64_t*>(std::calloc(words, sizeof(uint64_t))));
    if (!words_) throw std::bad_alloc();
    if (is_complete()) std::fill_n(words_.get(), words, ~uint64_t{0});
    if (bytes_ % 64 != 0) words_.get()[words - 1] |= ~low_bits(bytes_ % 64);
  }
  uint64_t& word = words_.get()[offset / 64];
  unfinished_words_ += ~word == 0;
  word = (word & ~(low_bits(count) << offset % 64)) | bits << offset % 64;
  unfinished_words_ -= ~word == 0;
}

void WrittenBytes::set(uint64_t offset, uint64_t count) {
  if (is_complete() || offset >= bytes_) return;
  count = std::min(count, bytes_ - offset);
  if (count == bytes_) {
    words_.reset();
    unfinished_words_ = 0;
    return;
  }
  for (const uint64_t end = offset + count; offset < end;) {
    const auto part = static_cast<unsigned>(std::min(end - offset, 64 - offset % 64));
    put(offset, part, low_bits(part));
    offset += part;
  }
}

void WrittenBytes::copy(uint64_t offset, const WrittenBytes& from, uint64_t from_offset,
                        uint64_t count) {
  if (from.is_complete()) return set(offset, count);
  count = std::min(count, bytes_ - std::min(offset, bytes_));
  for (uint64_t done = 0; done < count;) {
    const auto part = static_cast<unsigned>(std::min(count - done, 64 - (offset + done) % 64));
    put(offset + done, part, from.get(from_offset + done, part));
    done += part;
  }
}

}  // namespace heddle::checks
