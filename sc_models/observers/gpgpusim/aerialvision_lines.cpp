// AerialVision's file of costs by PTX line, and the PTX that it refers to.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <ostream>
#include <set>

#include "sc_models/observers/options.h"
#include "sc_models/observers/watched_gpu.h"

namespace heddle {
namespace {

using HostClock = std::chrono::steady_clock;

// The file is written now and then for the sake of a run that is killed.
constexpr std::chrono::seconds kWritePeriod{1};
constexpr std::string_view kHeader =
    "kernel line : count latency dram_traffic smem_bk_conflicts smem_warp gmem_access_generated "
    "gmem_warp exposed_latency warp_divergence\n";
constexpr std::array kColumns = {
    &LineCost::thread_instructions, &LineCost::cycles,          &LineCost::l2_miss_sectors,
    &LineCost::shared_cycles,       &LineCost::shared_accesses, &LineCost::global_sectors,
    &LineCost::global_accesses,     &LineCost::waited,          &LineCost::divergent_branches};

class Lines final : public Writer {
 public:
  explicit Lines(WatchedGpu& gpu) : gpu_(gpu) {
    subscriptions_.add(gpu.line_costs().counted, this, &Lines::add);
  }

  void finish() override {
    write_costs();
    if (!has_failed_) std::ranges::for_each(written_, discard_earlier);
  }

 private:
  void write(const std::string& name, const std::function<void(std::ostream&)>& fill) {
    if (has_failed_) return;
    const std::string path = folder_ / name;
    try {
      if (written_.insert(path).second) set_earlier_aside(path);
      replace_file(path, fill);
    } catch (const OutputError& error) {
      has_failed_ = true;
      std::ranges::for_each(written_, restore_earlier);
      gpu_.on_failure(error.what());
    }
  }

  // The viewer takes few characters in a file's name, so modules go by numbers.
  size_t number_of(const ptx::Listing::Module& module) {
    const auto [known, is_new] =
        modules_.emplace(std::hash<std::string_view>()(module.text), modules_.size() + 1);
    if (is_new)
      write(fmt::format("module{}.ptx", known->second),
            [&](std::ostream& file) { file << module.text; });
    return known->second;
  }

  void add(const LineCosts::Batch& batch) {
    const ptx::Listing& listing = batch.code.listing;
    std::vector<size_t>& modules = modules_of_code_[batch.code.id];
    while (modules.size() < listing.modules.size())
      modules.push_back(number_of(listing.modules[modules.size()]));
    for (size_t row = 0; row < batch.rows.size(); ++row) {
      if (batch.rows[row] == LineCost()) continue;
      auto& sums = costs_[{modules[listing.rows[row].module], listing.rows[row].ptx_line}];
      for (size_t i = 0; i < kColumns.size(); ++i) sums[i] += batch.rows[row].*kColumns[i];
    }
    if (HostClock::now() >= next_write_) write_costs();
  }

  void write_costs() {
    next_write_ = HostClock::now() + kWritePeriod;
    write(kAerialVisionLines, [this](std::ostream& file) {
      file << kHeader;
      for (const auto& [place, sums] : costs_)
        file << fmt::format("module{}.ptx {} : {}\n", place.first, place.second,
                            fmt::join(sums, " "));
    });
  }

  WatchedGpu& gpu_;
  const std::filesystem::path folder_ = std::filesystem::absolute(gpu_.options.aerialvision);
  std::set<std::string> written_;
  HostClock::time_point next_write_;
  bool has_failed_ = false;
  std::map<size_t, size_t> modules_;  // By the hash of their text.
  std::map<uint64_t, std::vector<size_t>> modules_of_code_;
  std::map<std::pair<size_t, uint32_t>, std::array<uint64_t, kColumns.size()>> costs_;
  Subscriptions subscriptions_;
};

}  // namespace

std::unique_ptr<Writer> make_aerialvision_lines(WatchedGpu& gpu) {
  return std::make_unique<Lines>(gpu);
}

}  // namespace heddle
