// `cuda ...` and `info cuda ...`.
#include <algorithm>
#include <bit>

#include "tools/debug/console/console.h"

namespace heddle::debug {
namespace {

uint64_t threads_in(const std::vector<ThreadRange>& ranges) {
  uint64_t count = 0;
  for (const ThreadRange& range : ranges) {
    for (const uint32_t lanes : range.lanes)
      count += std::popcount(lanes) * (range.end_block - range.first_block);
  }
  return count;
}

std::vector<ThreadRange> without_complete(const std::vector<ThreadRange>& ranges,
                                          const Snapshot& snapshot) {
  ThreadSet threads;
  for (const ThreadRange& range : ranges) threads.add(range);
  BlockLanes all;
  all.fill(UINT32_MAX);
  for (const KernelState& kernel : snapshot.kernels) {
    for (const auto& [first, end] : kernel.complete)
      threads.remove({kernel.number, first, end, all});
  }
  return threads.ranges();
}

void change_threads(Session& session, const std::string& verb, const std::string& filter) {
  session.stopped_device();
  const std::vector<ThreadRange> ranges =
      choose_threads(session.snapshot(), filter, session.coordinates());
  const bool is_frost = verb == "freeze" || verb == "thaw";
  const auto size = [&] {
    return threads_in(is_frost ? session.snapshot().frozen : session.flags().ranges());
  };
  const uint64_t before = size();
  if (is_frost) {
    session.freeze(verb == "freeze" ? without_complete(ranges, session.snapshot()) : ranges,
                   verb == "freeze");
  } else {
    for (const ThreadRange& range : ranges)
      verb == "flag" ? session.flags().add(range) : session.flags().remove(range);
    session.tell_window();
  }
  const uint64_t count = std::max(before, size()) - std::min(before, size());
  session.output().say("{} {} thread{}.",
                       verb == "freeze" ? "Froze"
                       : verb == "thaw" ? "Thawed"
                       : verb == "flag" ? "Flagged"
                                        : "Unflagged",
                       count, count == 1 ? "" : "s");
}

}  // namespace

void Console::do_cuda(const Line& line) {
  std::string rest = line.arguments;
  const std::string verb = take_word(rest);
  if (verb.empty()) return do_help({.arguments = "cuda"});
  if (contains(Words{"freeze", "thaw", "flag", "unflag"}, verb))
    return change_threads(session_, verb, rest);
  if (verb == "window") {
    const uint64_t port = rest.empty() ? 0 : number_from(rest);
    if (port > UINT16_MAX) fail("{} is not a port.", port);
    return out_.say("GPU Threads window: {}", session_.open_window(port));
  }
  const Filter filter(line.arguments);
  if (filter.asked.empty()) {
    if (!session_.switch_to(line.arguments)) out_.say("CUDA focus unchanged.");
  } else if (filter.asked.size() != words_of(line.arguments).size()) {
    fail("Incorrect filter: '{}'.", line.arguments);
  } else if (const std::optional<Coordinates> focus = session_.coordinates()) {
    out_.say("{}", coordinates_text(*focus, filter.asked));
  } else {
    out_.say("Focus is not set on any active CUDA kernel.");
  }
}

void Console::info_cuda(const Line& line) {
  std::string filter = line.arguments;
  std::string name = take_word(filter);
  if (name == "launch") name += " " + take_word(filter);
  if (name == "frozen" || name == "flagged") {
    const Snapshot& snapshot = session_.snapshot();
    const Table table =
        range_table(snapshot, name == "frozen" ? snapshot.frozen : session_.flags().ranges());
    return table.rows.empty() ? out_.say("No CUDA threads are {}.", name)
                              : out_.print(table.text());
  }
  if (name == "line") return info_line({"info line " + filter, "", filter});
  Words matches = table_names();
  std::erase_if(matches, [&](const std::string& known) { return !abbreviates(name, known); });
  if (matches.size() != 1) {
    fail("Undefined info cuda command: \"{}\". There are {}, frozen and flagged.", name,
         joined(table_names(), ", "));
  }
  out_.print(session_.table(matches[0], filter).text());
}

}  // namespace heddle::debug
