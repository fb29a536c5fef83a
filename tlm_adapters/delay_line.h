#pragma once

#include <functional>

#include "tlm_adapters/alarm.h"
#include "tlm_adapters/fifo.h"

namespace heddle {

// Delivers items in the order in which they came, none before its time.
template <class T>
class DelayLine {
 public:
  explicit DelayLine(std::function<void(const T&)> deliver) : deliver_(std::move(deliver)) {}

  size_t size() const { return items_.size(); }

  template <class Visit>
  void for_each(Visit visit) const {
    items_.for_each([&](const Entry& entry) { visit(entry.item); });
  }

  void push(Ticks time, const T& item) {
    if (items_.empty()) alarm_.set(time);
    items_.push({time, item});
  }

 private:
  struct Entry {
    Ticks time;
    T item;
  };

  void ring() {
    const Ticks present = ticks_now();
    while (!items_.empty() && items_.front().time <= present) deliver_(items_.pop().item);
    if (!items_.empty()) alarm_.set(items_.front().time);
  }

  std::function<void(const T&)> deliver_;
  Fifo<Entry> items_;
  Alarm alarm_{[this] { ring(); }};
};

}  // namespace heddle
