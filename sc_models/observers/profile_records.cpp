#include "sc_models/observers/profile_records.h"

#include <charconv>

namespace heddle {
namespace {

constexpr std::array kSmCounters = {
    Counter::kIssued,       Counter::kStallMemory, Counter::kThreadInstructions,
    Counter::kWarpCycles,   Counter::kBlockCycles, Counter::kL1ReadHits,
    Counter::kL1ReadMisses, Counter::kL1ReadMerges};
constexpr std::array kChannelCounters = {Counter::kL2ReadHits,      Counter::kL2ReadMisses,
                                         Counter::kL2ReadMerges,    Counter::kL2AtomicSectors,
                                         Counter::kL2BypassSectors, Counter::kL2WriteHits,
                                         Counter::kL2WriteMisses,   Counter::kDramReadBytes,
                                         Counter::kDramWriteBytes,  Counter::kDramActivates};

#define HEDDLE_COST(name) std::pair(#name, &LineCost::name)
constexpr std::array kCosts = {HEDDLE_COST(issued),
                               HEDDLE_COST(warp_instructions),
                               HEDDLE_COST(thread_instructions),
                               HEDDLE_COST(active_lanes),
                               HEDDLE_COST(cycles),
                               HEDDLE_COST(waited),
                               HEDDLE_COST(divergent_branches),
                               HEDDLE_COST(lost_lanes),
                               HEDDLE_COST(global_accesses),
                               HEDDLE_COST(global_sectors),
                               HEDDLE_COST(global_ideal_sectors),
                               HEDDLE_COST(shared_accesses),
                               HEDDLE_COST(shared_cycles),
                               HEDDLE_COST(shared_conflicts),
                               HEDDLE_COST(l2_miss_sectors),
                               HEDDLE_COST(transactions),
                               HEDDLE_COST(latency_cycles)};
#undef HEDDLE_COST

// A sample has thousands of numbers, and building a document for them would take longer than
// simulating it. Every value is followed by a comma, which closing a bracket takes back.
class Record {
 public:
  explicit Record(const char* type) { text_.append(R"({"type":")").append(type).append("\","); }

  Record& key(const char* name) {
    text_.append("\"").append(name).append("\":");
    return *this;
  }

  void number(uint64_t value) {
    std::array<char, 21> digits;
    char* const end = std::to_chars(digits.begin(), digits.end() - 1, value).ptr;
    *end = ',';
    text_.append(digits.data(), end + 1);
  }

  template <class Fill>
  void array(Fill fill) {
    enclose('[', ']', fill);
  }
  template <class Fill>
  void object(Fill fill) {
    enclose('{', '}', fill);
  }

  std::string finish() {
    text_.back() = '}';
    return std::move(text_ += '\n');
  }

 private:
  template <class Fill>
  void enclose(char opening, char closing, Fill fill) {
    text_ += opening;
    fill();
    if (text_.back() == ',') text_.pop_back();
    text_ += closing;
    text_ += ',';
  }

  std::string text_;
};

template <class Items, class Value>
void add_unless_zeros(Record& record, const char* name, const Items& items, Value value_of) {
  if (std::ranges::none_of(items, [&](const auto& item) { return value_of(item) != 0; })) return;
  record.key(name).array([&] {
    for (const auto& item : items) record.number(value_of(item));
  });
}

void add_shares(Record& record, std::span<const Counter> counters,
                const std::vector<Counters>& places) {
  for (const Counter counter : counters) {
    add_unless_zeros(record, kCounterNames[static_cast<size_t>(counter)], places,
                     [counter](const Counters& place) { return place[counter]; });
  }
}

void add_distribution(Record& record, const Distribution& distribution,
                      std::initializer_list<uint32_t> place = {}) {
  record.array([&] {
    for (const uint32_t number : place) record.number(number);
    size_t bucket = 0;
    while (distribution.buckets[bucket] == 0) ++bucket;
    record.number(distribution.count);
    record.number(distribution.sum);
    record.number(distribution.maximum);
    record.number(bucket);
    for (; bucket <= std::bit_width(distribution.maximum); ++bucket)
      record.number(distribution.buckets[bucket]);
  });
}

void add_latency(Record& record, const Latencies& latency) {
  if (latency.all.count == 0) return;
  const auto add_rows = [&](const char* name, const Distributions& rows, auto add_row) {
    if (!rows.empty()) record.key(name).array([&] { rows.for_each(add_row); });
  };
  const auto by_number = [&](uint32_t number, const Distribution& each) {
    add_distribution(record, each, {number});
  };
  record.key("latency").object([&] {
    add_distribution(record.key("all"), latency.all);
    record.key("stages").object([&] {
      latency.stages.for_each([&](uint32_t stage, const Distribution& each) {
        add_distribution(record.key(kStageNames[stage]), each);
      });
    });
    add_rows("sms", latency.sms, by_number);
    add_rows("channels", latency.channels, by_number);
    add_rows("banks", latency.banks, [&](uint32_t bank, const Distribution& each) {
      add_distribution(record, each,
                       {bank / latency.banks_per_channel, bank % latency.banks_per_channel});
    });
    if (latency.sysmem.count != 0) add_distribution(record.key("sysmem"), latency.sysmem);
  });
}

}  // namespace

std::string sample_record(const Sample& sample) {
  Record record("sample");
  record.key("start").number(sample.start);
  record.key("end").number(sample.end);
  record.key("counters").object([&] {
    for (size_t i = 0; i < kCounterNames.size(); ++i) {
      if (sample.total.values[i] != 0) record.key(kCounterNames[i]).number(sample.total.values[i]);
    }
  });
  record.key("sms").object([&] { add_shares(record, kSmCounters, sample.sms); });
  record.key("channels").object([&] { add_shares(record, kChannelCounters, sample.partitions); });
  add_latency(record, sample.latency);
  return record.finish();
}

std::string lines_record(const LineCosts::Batch& batch) {
  std::vector<size_t> rows;
  for (size_t row = 0; row < batch.rows.size(); ++row) {
    if (batch.rows[row] != LineCost()) rows.push_back(row);
  }
  Record record("lines");
  record.key("launch").number(batch.launch);
  record.key("rows").array([&] {
    for (const size_t row : rows) record.number(row);
  });
  for (const auto& cost : kCosts)
    add_unless_zeros(record, cost.first, rows,
                     [&](size_t row) { return batch.rows[row].*cost.second; });
  return record.finish();
}

std::string end_record(const Latencies& whole_run) {
  Record record("end");
  add_latency(record, whole_run);
  return record.finish();
}

}  // namespace heddle
