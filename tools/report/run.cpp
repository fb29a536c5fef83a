#include "tools/report/run.h"

#include <algorithm>

namespace heddle::report {
namespace {

void add_each(std::vector<double>& sums, const std::vector<double>& values) {
  sums.resize(std::max(sums.size(), values.size()));
  for (size_t i = 0; i < values.size(); ++i) sums[i] += values[i];
}

}  // namespace

double Counts::operator[](std::string_view name) const {
  const auto found = values.find(name);
  return found == values.end() ? 0 : found->second;
}

void Counts::add(const Counts& other) {
  for (const auto& [name, value] : other.values) values[name] += value;
}

void Distribution::add(const Distribution& other) {
  count += other.count;
  sum += other.sum;
  maximum = std::max(maximum, other.maximum);
  add_each(buckets, other.buckets);
}

void Interval::add(const Interval& other) {
  cycles += other.cycles;
  counters.add(other.counters);
  for (const auto& [name, shares] : other.sms) add_each(sms[name], shares);
  for (const auto& [name, shares] : other.channels) add_each(channels[name], shares);
}

void add(Costs& sum, const Costs& costs) {
  for (size_t i = 0; i < kCostCount; ++i) sum[i] += costs[i];
}

void Elapsed::add(double start, double end) {
  constexpr size_t kMaxSpans = 1024;
  for (; !spans_.empty() && spans_.back().second > start; spans_.pop_back()) {
    const auto [other_start, other_end] = spans_.back();
    cycles_ -= other_end - other_start;
    start = std::min(start, other_start);
    end = std::max(end, other_end);
  }
  cycles_ += end - start;
  spans_.emplace_back(start, end);
  if (spans_.size() > kMaxSpans) spans_.pop_front();
}

}  // namespace heddle::report
