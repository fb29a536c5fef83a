#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>

namespace heddle::checks {

// A bit for each byte of some memory, which says whether it has been given a value.
class WrittenBytes {
 public:
  WrittenBytes() = default;
  explicit WrittenBytes(uint64_t bytes) : bytes_(bytes), unfinished_words_((bytes + 63) / 64) {}

  bool is_complete() const { return unfinished_words_ == 0; }
  // The bits of up to 64 bytes. Those past the end are clear.
  uint64_t get(uint64_t offset, unsigned count) const;
  void set(uint64_t offset, uint64_t count);
  // `from` may be this.
  void copy(uint64_t offset, const WrittenBytes& from, uint64_t from_offset, uint64_t count);

 private:
  struct Free {
    void operator()(uint64_t* words) const { std::free(words); }
  };

  void put(uint64_t offset, unsigned count, uint64_t bits);

  uint64_t bytes_ = 0;
  uint64_t unfinished_words_ = 0;
  // Null while all bits are alike. From calloc, so that untouched parts take no memory.
  std::unique_ptr<uint64_t, Free> words_;
};

constexpr uint64_t low_bits(unsigned count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

inline uint64_t WrittenBytes::get(uint64_t offset, unsigned count) const {
  if (offset >= bytes_) return 0;
  if (count > bytes_ - offset) count = bytes_ - offset;
  if (!words_) return is_complete() ? low_bits(count) : 0;
  const uint64_t* const word = words_.get() + offset / 64;
  const unsigned shift = offset % 64;
  const uint64_t above = shift + count > 64 ? word[1] << (64 - shift) : 0;
  return (word[0] >> shift | above) & low_bits(count);
}

}  // namespace heddle::checks
