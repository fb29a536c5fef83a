// The accesses that a later one could race with.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

namespace heddle::checks {

// Accesses from kStrongRead on are atomic or volatile.
enum class Touched : uint8_t {
  kNever,
  kRead,
  kWrite,
  kStrongRead,
  kVolatileData,     // A volatile read that cannot be waiting for anything.
  kVolatilePayload,  // One that is not waiting, though others in its kernel may be.
  kVolatileWrite,
  kStrongWrite,
  kAtomic,
  kCompareAndSwap,
  kBlockAtomic,
};

// An asynchronous copy has this time until it is awaited.
constexpr uint32_t kPending = (1U << 28) - 1;

struct Record {
  uint32_t block = 0;
  uint32_t value = 0;  // That a store wrote.
  uint32_t time : 28 = 0;
  Touched kind : 4 = Touched::kNever;
  uint32_t thread : 10 = 0;
  uint32_t position : 22 = 0;
};

// A page's cells are words until a narrower access splits them. Each has the latest plain write,
// and since that two reads and two strong writes: those that lie furthest apart in the grid.
class HistoryPage {
 public:
  static constexpr uint64_t kBytes = 1024;
  enum Plane : uint8_t { kWrites, kReads, kOtherReads, kStrong, kOtherStrong, kPlanes };

  // While every access to a page is a plain one by a whole warp to a row of words, one record
  // stands for a row's. Its thread is that of the first word.
  static constexpr uint64_t kRowBytes = 128;
  struct Row {
    Record write;
    Record read;
    std::array<uint32_t, kRowBytes / 4> values;
  };

  // Null if the page has cells.
  Row* row(uint64_t address);
  // Gives it cells of at most that size.
  void split(unsigned shift) {
    if (!rows_.empty()) spread_rows();
    has_cells_ = true;
    if (shift < shift_) split_cells(shift);
  }
  unsigned cell_shift() const { return shift_; }
  // Null until one of the plane's records is needed.
  Record* find(unsigned plane) const { return records_[plane]; }
  Record* make(unsigned plane) {
    return records_[plane] != nullptr ? records_[plane] : fill(plane);
  }
  // Puts `record` in the place of other blocks' and warps' strong writes to those bytes.
  void replace_strong(uint64_t address, unsigned bytes, const Record& record);
  void clear();

 private:
  Record* fill(unsigned plane);
  void spread_rows();
  void split_cells(unsigned shift);

  std::vector<Row> rows_;
  bool has_cells_ = false;
  unsigned shift_ = 2;
  std::array<Record*, kPlanes> records_{};
  std::array<std::vector<Record>, kPlanes> storage_;
};

class History {
 public:
  HistoryPage& page_of(uint64_t address) {
    Recent& recent = recent_[address / HistoryPage::kBytes % recent_.size()];
    if (recent.number != address / HistoryPage::kBytes) recent = find(address);
    return *recent.page;
  }
  void forget(uint64_t address, uint64_t bytes);
  // It keeps its pages for the next use.
  void clear();

 private:
  struct Recent {
    uint64_t number = UINT64_MAX;
    HistoryPage* page = nullptr;
  };

  Recent find(uint64_t address);

  std::unordered_map<uint64_t, HistoryPage> pages_;
  std::array<Recent, 64> recent_;
};

}  // namespace heddle::checks
