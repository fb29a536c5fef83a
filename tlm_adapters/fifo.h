#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace heddle {

// A queue in a ring that only grows. Unlike std::deque it allocates nothing while it is unused, or
// once it has reached its size.
template <class T>
class Fifo {
 public:
  bool empty() const { return size_ == 0; }
  size_t size() const { return size_; }
  T& operator[](size_t index) { return ring_[(head_ + index) & mask_]; }
  const T& operator[](size_t index) const { return ring_[(head_ + index) & mask_]; }
  T& front() { return (*this)[0]; }
  T& back() { return (*this)[size_ - 1]; }

  template <class Visit>
  void for_each(Visit visit) const {
    for (size_t i = 0; i < size_; ++i) visit((*this)[i]);
  }

  void push(const T& value) {
    if (size_ == ring_.size()) grow();
    (*this)[size_++] = value;
  }

  T pop() {
    const T value = front();
    ++head_;
    --size_;
    return value;
  }

 private:
  void grow() {
    std::vector<T> larger(std::max<size_t>(2 * size_, 4));
    for (size_t i = 0; i < size_; ++i) larger[i] = (*this)[i];
    ring_.swap(larger);
    head_ = 0;
    mask_ = ring_.size() - 1;
  }

  std::vector<T> ring_;
  size_t mask_ = 0;
  size_t head_ = 0;
  size_t size_ = 0;
};

}  // namespace heddle
