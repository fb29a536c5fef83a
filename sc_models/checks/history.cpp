#include "sc_models/checks/history.h"

#include <algorithm>
#include <span>

#include "ptx_frontend/memory_port.h"

namespace heddle::checks {

Record* HistoryPage::fill(unsigned plane) {
  storage_[plane].assign(kBytes >> shift_, Record{});
  return records_[plane] = storage_[plane].data();
}

HistoryPage::Row* HistoryPage::row(uint64_t address) {
  if (has_cells_) return nullptr;
  rows_.resize(kBytes / kRowBytes);
  return &rows_[address % kBytes / kRowBytes];
}

void HistoryPage::spread_rows() {
  size_t cell = 0;
  for (const Row& row : rows_) {
    for (unsigned word = 0; word < row.values.size(); ++word, ++cell) {
      for (auto [plane, record] : {std::pair{kWrites, row.write}, {kReads, row.read}}) {
        if (record.kind == Touched::kNever) continue;
        record.thread += word;
        record.value = row.values[word];
        make(plane)[cell] = record;
      }
    }
  }
  rows_.clear();
}

void HistoryPage::split_cells(unsigned shift) {
  const unsigned parts = 1U << (shift_ - shift);
  const unsigned bits = 8U << shift;
  shift_ = shift;
  for (unsigned plane = 0; plane < kPlanes; ++plane) {
    if (records_[plane] == nullptr) continue;
    const std::vector<Record> whole = std::move(storage_[plane]);
    Record* const records = fill(plane);
    for (size_t cell = 0; cell < kBytes >> shift; ++cell) {
      records[cell] = whole[cell / parts];
      records[cell].value = records[cell].value >> cell % parts * bits & ((1U << bits) - 1);
    }
  }
}

void HistoryPage::replace_strong(uint64_t address, unsigned bytes, const Record& record) {
  for (Record* const records : {records_[kStrong], records_[kOtherStrong]}) {
    if (records == nullptr) continue;
    for (Record& earlier : std::span(records + (address % kBytes >> shift_), bytes >> shift_)) {
      const bool is_own = earlier.block == record.block &&
                          earlier.thread / ptx::kLanes == record.thread / ptx::kLanes;
      if (!is_own && earlier.kind != Touched::kNever) earlier = record;
    }
  }
}

void HistoryPage::clear() {
  rows_.clear();
  has_cells_ = false;
  shift_ = 2;
  records_ = {};
}

History::Recent History::find(uint64_t address) {
  const uint64_t number = address / HistoryPage::kBytes;
  return {number, &pages_[number]};
}

void History::forget(uint64_t address, uint64_t bytes) {
  for (const uint64_t end = address + bytes; address < end;) {
    HistoryPage& page = page_of(address);
    page.split(2);
    const uint64_t offset = address % HistoryPage::kBytes;
    const uint64_t part = std::min(end - address, HistoryPage::kBytes - offset);
    const uint64_t first = offset >> page.cell_shift();
    const uint64_t last = (offset + part - 1) >> page.cell_shift();
    for (unsigned plane = 0; plane < HistoryPage::kPlanes; ++plane) {
      if (Record* const records = page.find(plane))
        std::fill(records + first, records + last + 1, Record{});
    }
    address += part;
  }
}

void History::clear() {
  for (auto& [number, page] : pages_) page.clear();
}

}  // namespace heddle::checks
