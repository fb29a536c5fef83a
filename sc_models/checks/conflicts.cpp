#include "sc_models/checks/conflicts.h"

#include <fmt/core.h>

#include <cstring>

namespace heddle::checks {
namespace {

using enum Touched;
using Plane = HistoryPage::Plane;

constexpr bool is_strong(Touched kind) { return kind >= kStrongRead; }
constexpr bool is_store(Touched kind) {
  return kind == kWrite || kind == kVolatileWrite || kind == kStrongWrite;
}

// 0 within a warp, 1 within a block, and 2 otherwise.
unsigned distance(const Record& a, const Record& b) {
  return a.block != b.block ? 2 : a.thread / ptx::kLanes != b.thread / ptx::kLanes;
}

// One of them writes, and `a` is the earlier.
bool need_order(const Record& a, const Record& b) {
  if (is_store(a.kind) && is_store(b.kind) && a.value == b.value) return false;
  // A loop of compare-and-swap starts from a plain read, which is only a guess.
  if (std::min(a.kind, b.kind) == kRead && std::max(a.kind, b.kind) == kCompareAndSwap)
    return false;
  if (!is_strong(a.kind) || !is_strong(b.kind)) return true;
  if (a.kind == kBlockAtomic || b.kind == kBlockAtomic) return a.block != b.block;
  if (distance(a, b) == 0) return false;
  // Where threads wait for each other, a reader needs no fence before it lets the writer go on.
  if (a.kind == kVolatileData) return b.kind == kVolatileWrite;
  return a.kind == kVolatileWrite && b.kind >= kVolatileData && b.kind <= kVolatileWrite;
}

const char* name_of(const Record& record) {
  constexpr std::array kNames = {"",
                                 "read",
                                 "write",
                                 "atomic or volatile read",
                                 "volatile read",
                                 "volatile read",
                                 "volatile write",
                                 "atomic write",
                                 "atomic",
                                 "atomic",
                                 "atomic of block scope"};
  return record.time == kPending ? "asynchronous copy" : kNames[static_cast<size_t>(record.kind)];
}

// Where lanes next to each other read one address, the first and the last stand for them all.
ptx::LaneMask without_repeats(const ptx::Touch& touch) {
  ptx::LaneMask repeats = 0;
  for (unsigned lane = 1; lane < ptx::kLanes; ++lane)
    repeats |= ptx::LaneMask{touch.addresses[lane] == touch.addresses[lane - 1]} << lane;
  repeats &= touch.lanes & touch.lanes << 1;
  return touch.lanes & ~(repeats & repeats >> 1);
}

// kPlane is where its own records go.
template <Plane kPlane>
class Comparison {
 public:
  explicit Comparison(const Visit& visit) : visit_(visit), order_(visit.order) {}

  void run(ptx::LaneMask lanes) {
    const ptx::Touch& touch = visit_.touch;
    const unsigned bytes = touch.access.bytes;
    const unsigned shift = std::min(std::countr_zero(bytes), 2);
    Record record = visit_.record;
    const unsigned first_thread = record.thread;
    const bool has_values = is_store(record.kind);
    uint64_t page_start = 1;
    for (; lanes != 0; lanes &= lanes - 1) {
      const unsigned lane = std::countr_zero(lanes);
      address_ = touch.addresses[lane];
      if ((address_ & (bytes - 1)) != 0) continue;
      if ((address_ & -HistoryPage::kBytes) != page_start) {
        const ptx::Space space = ptx::space_of_generic(address_);
        if (space == ptx::Space::kLocal) continue;
        page_start = address_ & -HistoryPage::kBytes;
        page_ = &(space == ptx::Space::kShared ? visit_.shared : visit_.global).page_of(address_);
        page_->split(shift);
      }
      record.thread = first_thread + lane;
      const unsigned cell_shift = page_->cell_shift();
      size_t cell = (address_ - page_start) >> cell_shift;
      for (unsigned at = 0; at < touch.bytes_of(lane) && at < bytes; at += 1U << cell_shift) {
        if (kPlane != Plane::kReads && has_values) record.value = value_of(lane, at, cell_shift);
        add(record, cell++);
      }
    }
  }

 private:
  uint32_t value_of(unsigned lane, unsigned at, unsigned shift) const {
    uint32_t word = 0;
    std::memcpy(&word, &visit_.values[lane][at & ~3U], sizeof word);
    return word >> at % 4 * 8 & low_bits(8U << shift);
  }

  void compare(const Record& record, unsigned plane, size_t cell) {
    Record* const records = page_->find(plane);
    if (records == nullptr) return;
    Record& earlier = records[cell];
    if (earlier.kind == kNever) return;
    if (!order_.precedes(earlier, record.thread) && need_order(earlier, record))
      report(earlier, record);
    if (kPlane == Plane::kWrites) earlier.kind = kNever;
  }

  void add(const Record& record, size_t cell) {
    compare(record, Plane::kWrites, cell);
    if (kPlane != Plane::kReads) {
      compare(record, Plane::kReads, cell);
      compare(record, Plane::kOtherReads, cell);
    }
    if (kPlane != Plane::kStrong || record.kind == kBlockAtomic ||
        (record.kind == kVolatileWrite && !visit_.may_wait)) {
      compare(record, Plane::kStrong, cell);
      compare(record, Plane::kOtherStrong, cell);
    }
    if (kPlane != Plane::kWrites && visit_.observes) {
      for (const unsigned plane : {Plane::kStrong, Plane::kOtherStrong}) {
        if (Record* const records = page_->find(plane)) records[cell].kind = kNever;
      }
    }
    Record& first = page_->make(kPlane)[cell];
    if (kPlane == Plane::kWrites || supersedes(record, first)) {
      first = record;
      return;
    }
    Record& second = page_->make(kPlane + 1)[cell];
    if (distance(first, record) >= distance(first, second) || supersedes(record, second))
      second = record;
  }

  bool supersedes(const Record& record, const Record& earlier) const {
    return earlier.kind == kNever || order_.precedes(earlier, record.thread);
  }

  [[gnu::noinline]] void report(const Record& earlier, const Record& later) const {
    CheckedLaunch& run = visit_.run;
    const Site site = {later.block, later.thread, later.position};
    const bool is_shared = ptx::space_of_generic(address_) == ptx::Space::kShared;
    run.report(is_shared ? "race: data race in shared memory" : "race: data race in global memory",
               site, earlier.position, [&] {
                 const Site other = {earlier.block, earlier.thread, earlier.position};
                 const Object object = run.objects.at(address_, nullptr);
                 return fmt::format("{} {}\nis not ordered with the {} {}\n{}", name_of(later),
                                    run.describe(site), name_of(earlier), run.describe(other),
                                    run.objects.locate(address_, object));
               });
  }

  const Visit& visit_;
  const BlockOrder& order_;
  HistoryPage* page_ = nullptr;
  uint64_t address_ = 0;
};

// False if the words must be taken one by one.
bool add_as_row(const Visit& visit) {
  const ptx::Touch& touch = visit.touch;
  const Record& record = visit.record;
  const uint64_t first = touch.addresses[0];
  if (is_strong(record.kind) || touch.access.bytes != 4 || first % HistoryPage::kRowBytes != 0 ||
      ptx::space_of_generic(first) != ptx::Space::kGlobal || touch.sizes != nullptr ||
      !is_consecutive(touch))
    return false;
  HistoryPage::Row* const row = visit.global.page_of(first).row(first);
  const auto precedes = [&](const Record& earlier) {
    return earlier.kind == kNever || visit.order.precedes_in_every_lane(earlier, record.thread);
  };
  if (row == nullptr || !precedes(row->write) || !precedes(row->read)) return false;
  if (record.kind == kRead) {
    row->read = record;
    return true;
  }
  row->write = record;
  row->read = Record{};
  for (unsigned lane = 0; lane < ptx::kLanes; ++lane)
    std::memcpy(&row->values[lane], visit.values[lane].data(), sizeof(uint32_t));
  return true;
}

}  // namespace

void find_conflicts(const Visit& visit) {
  const Touched kind = visit.record.kind;
  if (add_as_row(visit)) return;
  if (kind == kWrite) return Comparison<Plane::kWrites>(visit).run(visit.touch.lanes);
  if (kind >= kVolatileWrite) return Comparison<Plane::kStrong>(visit).run(visit.touch.lanes);
  Comparison<Plane::kReads>(visit).run(without_repeats(visit.touch));
}

}  // namespace heddle::checks
