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

}  // namespace heddle::report
