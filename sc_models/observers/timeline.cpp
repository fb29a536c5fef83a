// The Trace Event Format's array of events, which Perfetto reads.
#include <fmt/format.h>

#include <set>

#include "heddle/registers.h"
#include "sc_models/config/keys.h"
#include "sc_models/observers/json_text.h"
#include "sc_models/observers/watched_gpu.h"

namespace heddle {
namespace {

// The format has only processes and their threads, and the number 0 is special in both.
constexpr uint32_t kStreams = 1;
constexpr uint32_t kActivity = 2;
constexpr uint32_t kBlocks = 3;
constexpr uint32_t kFirstRing = 100;
constexpr uint32_t kThreadsPerSm = 1000;

struct Track {
  uint32_t process;
  uint32_t thread;
};

std::string microseconds(uint64_t nanoseconds) {
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

class Timeline final : public Writer {
 public:
  explicit Timeline(WatchedGpu& gpu)
      : gpu_(gpu), file_(gpu.options.timeline, OutputStream::kPlain, gpu.on_failure) {
    subscriptions_.add(gpu.sampler().sampled, this, &Timeline::add_sample);
    subscriptions_.add(gpu.residency().ended, this, &Timeline::add_block);
    subscriptions_.add(gpu.probes.copied, this, &Timeline::add_copy);
    subscriptions_.add(gpu.probes.command_started, [this](const CommandEvent& command) {
      if (command.opcode == HEDDLE_OP_WAIT)
        add_edge("B", ring(command.ring), command.cycle, R"("wait")", "");
      if (command.opcode == HEDDLE_OP_FENCE)
        add_edge("i", ring(command.ring), command.cycle, R"("fence")", "");
    });
    subscriptions_.add(gpu.probes.command_ended, [this](const CommandEvent& command) {
      if (command.opcode == HEDDLE_OP_WAIT)
        add_edge("E", ring(command.ring), command.cycle, R"("wait")", "");
      file_.flush();
    });
    subscriptions_.add(gpu.launches.launched, this, &Timeline::begin_kernel);
    subscriptions_.add(gpu.launches.progressed, [this](const KernelEvent&) { file_.flush(); });
    subscriptions_.add(gpu.launches.ended, this, &Timeline::end_kernel);
    file_.write("[");
    file_.end_with("\n]\n");
    name_process(kStreams, gpu.name + " streams");
    name_process(kActivity, gpu.name + " activity");
    name_process(kBlocks, gpu.name + " blocks");
    file_.flush();
  }

  void finish() override { file_.close(); }

 private:
  uint64_t nanoseconds_at(uint64_t cycle) const { return gpu_.picoseconds_at(cycle) / 1000; }

  void add(const char* phase, Track track, const std::string& rest) {
    file_.write(fmt::format(R"({}{{"ph":"{}","pid":{},"tid":{},{}}})",
                            std::exchange(separator_, ",\n"), phase, track.process, track.thread,
                            rest));
  }

  void name_process(uint32_t process, const std::string& name) {
    add("M", {process, process},
        fmt::format(R"("name":"process_name","args":{{"name":{}}})", json_string(name)));
    add("M", {process, process},
        fmt::format(R"("name":"process_sort_index","args":{{"sort_index":{}}})", process));
  }

  template <class Name>
  Track named(Track track, Name name) {
    if (tracks_.insert(track.thread).second)
      add("M", track, fmt::format(R"("name":"thread_name","args":{{"name":"{}"}})", name()));
    return track;
  }

  // Perfetto wants threads' numbers to differ over all processes, and sorts them by name.
  Track ring(uint32_t number) {
    return named({kStreams, kFirstRing + number},
                 [=] { return fmt::format("ring {:02}", number); });
  }
  Track slot(uint32_t sm, uint32_t number) {
    return named({kBlocks, (sm + 1) * kThreadsPerSm + number},
                 [=] { return fmt::format("SM {:03} slot {:02}", sm, number); });
  }

  // `name` is JSON.
  void add_edge(const char* phase, Track track, uint64_t cycle, std::string_view name,
                const std::string& arguments) {
    add(phase, track,
        fmt::format(R"("ts":{},"name":{},"args":{{{}}})", microseconds(nanoseconds_at(cycle)), name,
                    arguments));
  }

  void add_span(Track track, uint64_t start, uint64_t end, std::string_view name,
                const std::string& arguments) {
    add("X", track,
        fmt::format(R"("ts":{},"dur":{},"name":{},"args":{{{}}})",
                    microseconds(nanoseconds_at(start)),
                    microseconds(nanoseconds_at(end) - nanoseconds_at(start)), name, arguments));
  }

  void begin_kernel(const KernelEvent& kernel) {
    const KernelStatistics& launched = kernel.statistics;
    add_edge("B", ring(kernel.ring), kernel.cycle(),
             names_[launched.launch] = json_string(ptx::demangled(launched.name)),
             fmt::format(R"x("launch":{},"grid":"({})","block":"({})","mode":"{}")x",
                         launched.launch, fmt::join(launched.grid, ","),
                         fmt::join(launched.block, ","), mode_name(launched.mode)));
  }

  void end_kernel(const KernelEvent& kernel) {
    const KernelStatistics& total = kernel.statistics;
    add_edge("E", ring(kernel.ring), kernel.cycle(), names_.extract(total.launch).mapped(),
             fmt::format(R"("cycles":{},"completed":{},"warp_instructions":{})", total.cycles,
                         total.completed, total.warp_instructions));
    if (total.mode == Mode::kCycleLevel) add_activity(kernel.cycle(), {}, 1);
  }

  void add_copy(const CopyEvent& copy) {
    const auto side = [](bool is_system) { return is_system ? "host" : "device"; };
    add_span(ring(copy.ring), copy.start_cycle, copy.cycle,
             copy.is_fill
                 ? R"("fill")"
                 : fmt::format(R"("copy {} to {}")", side(copy.from_system), side(copy.to_system)),
             fmt::format(R"("bytes":{})", copy.bytes));
  }

  void add_block(const Residency::Stay& stay) {
    const KernelEvent* const kernel = gpu_.launches.find(stay.launch);
    if (kernel == nullptr) return;
    add_span(slot(stay.sm, stay.slot), stay.start, stay.end, names_.at(stay.launch),
             fmt::format(R"("launch":{},"block":"{}","cycles":{})", stay.launch,
                         block_name(stay.block, kernel->statistics.grid), stay.end - stay.start));
  }

  void add_sample(const Sample& sample) {
    if (sample.end != sample.start)
      add_activity(sample.start, sample.total, sample.end - sample.start);
  }

  void add_activity(uint64_t start, const Counters& counters, uint64_t cycles) {
    const auto add_rate = [&](const char* name, uint64_t count) {
      add_edge("C", {kActivity, kActivity}, start, name,
               fmt::format(R"("per cycle":{:.3f})", static_cast<double>(count) / cycles));
    };
    add_rate(R"("issued instructions")", counters[Counter::kIssued]);
    add_rate(R"("resident warps")", counters[Counter::kWarpCycles]);
    add_rate(R"("DRAM bytes")",
             counters[Counter::kDramReadBytes] + counters[Counter::kDramWriteBytes]);
  }

  WatchedGpu& gpu_;
  OutputStream file_;
  const char* separator_ = "\n";
  std::set<uint32_t> tracks_;
  std::map<uint64_t, std::string> names_;  // Of the running kernels.
  Subscriptions subscriptions_;
};

}  // namespace

std::unique_ptr<Writer> make_timeline(WatchedGpu& gpu) { return std::make_unique<Timeline>(gpu); }

}  // namespace heddle
