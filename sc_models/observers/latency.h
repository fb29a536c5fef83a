#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "sc_models/machine/address_map.h"
#include "sc_models/machine/request.h"

namespace heddle {

struct Distribution {
  uint64_t count = 0;
  uint64_t sum = 0;
  uint32_t maximum = 0;
  std::array<uint64_t, 33> buckets{};  // By the number of bits in the value.

  void add(uint32_t value) {
    ++count;
    sum += value;
    maximum = std::max(maximum, value);
    ++buckets[std::bit_width(value)];
  }
};

// Distributions by number. Only those in use take room, or time to clear.
class Distributions {
 public:
  explicit Distributions(size_t size) : places_(size, kNone) {}

  void add(uint32_t number, uint32_t value) {
    if (places_[number] == kNone) {
      places_[number] = used_.size();
      used_.emplace_back();
    }
    used_[places_[number]].add(value);
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (uint32_t number = 0; number < places_.size() && !used_.empty(); ++number) {
      if (places_[number] != kNone) visit(number, used_[places_[number]]);
    }
  }

  bool empty() const { return used_.empty(); }

  void clear() {
    if (!used_.empty()) std::ranges::fill(places_, kNone);
    used_.clear();
  }

 private:
  std::vector<uint32_t> places_;
  std::vector<Distribution> used_;
};

// How long the replies that reached the SMs took.
struct Latencies {
  explicit Latencies(const GpuConfig& config)
      : banks_per_channel(config.dram.banks),
        sms(config.sm.count),
        channels(config.memory.channels),
        banks(size_t{config.memory.channels} * banks_per_channel) {}

  // `bank` counts over all channels, and is kNone outside the GPU's own memory.
  void add(const Request& reply, uint32_t bank) {
    const auto cycles = static_cast<uint32_t>(reply.changed_at - reply.made_at);
    all.add(cycles);
    for (uint32_t stage = 0; stage < kTimedStages; ++stage) {
      if (reply.cycles_in[stage] != 0) stages.add(stage, reply.cycles_in[stage]);
    }
    sms.add(reply.origin.sm, cycles);
    if (reply.is_system) sysmem.add(cycles);
    if (bank == kNone) return;
    channels.add(reply.partition, cycles);
    banks.add(bank, cycles);
  }

  void clear() {
    all = sysmem = {};
    for (Distributions* const each : {&stages, &sms, &channels, &banks}) each->clear();
  }

  uint32_t banks_per_channel;
  Distribution all;
  Distribution sysmem;
  Distributions stages{kTimedStages};
  Distributions sms;
  Distributions channels;
  Distributions banks;
};

}  // namespace heddle
