#include "tools/debug/window/answers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace heddle::debug::window {
namespace {

using Json = nlohmann::json;

constexpr uint64_t kMostAtOnce = 1000;  // Lines of the table, or children of a variable.
constexpr int kDeepestRequest = 8;

constexpr std::array<std::string_view, 4> kStates = {"not started", "running", "stopped", "exited"};
constexpr std::array<std::string_view, 6> kControls = {"run",  "continue", "step",
                                                       "next", "finish",   "interrupt"};

uint64_t number(const Json& json, uint64_t most = UINT64_MAX) {
  if (!json.is_number_unsigned() || json.get<uint64_t>() > most)
    throw Error(fmt::format("{} is not a whole number from 0 to {}.", json.dump(), most));
  return json.get<uint64_t>();
}

size_t choice(const Json& json, std::span<const std::string_view> names) {
  const auto found = std::find(names.begin(), names.end(), json.get<std::string>());
  if (found == names.end())
    throw Error(fmt::format("{} is none of {}.", json.dump(), fmt::join(names, ", ")));
  return found - names.begin();
}

View view_in(const Json& request) {
  const Json& json = request.at("view");
  View view;
  for (const Json& name : json.at("shown")) view.shown.set(choice(name, kColumnNames));
  if (!json.at("sort").is_null()) view.sort = Column(choice(json["sort"], kColumnNames));
  if (!json.at("group").is_null()) view.group = Column(choice(json["group"], kColumnNames));
  view.descending = json.at("descending");
  view.only_flagged = json.at("onlyFlagged");
  view.collapsed = json.at("collapsed");
  for (const Json& key : json.at("toggled")) view.toggled.insert(key.get<std::string>());
  return view;
}

Json json_of(const Tally& tally) {
  return {{"threads", tally.threads},
          {"flagged", tally.flagged},
          {"frozen", tally.frozen},
          {"complete", tally.complete}};
}

Json json_of(const std::vector<Value>& values) {
  Json list = Json::array();
  for (const Value& value : values) {
    list.push_back({{"name", value.name},
                    {"expression", value.expression},
                    {"type", value.type},
                    {"text", value.text},
                    {"children", value.child_count}});
  }
  return list;
}

Json frame_of(Stop& stop, const Frame& frame) {
  const Place& place = frame.place;
  stop.allow(place);
  return {{"function", place.function},
          {"file", place.file},
          {"line", place.line},
          {"ptxFile", place.ptx_file},
          {"ptxLine", place.ptx_line},
          {"isInlined", frame.is_inlined},
          {"hasVariables", frame.has_variables},
          {"arguments", json_of(frame.arguments)}};
}

// Where the GPU cannot be asked, the table says why, and the controls must still work.
std::span<const KernelState> kernels_in(Stop& stop) {
  try {
    return stop.snapshot().kernels;
  } catch (const Error&) {
    return {};
  }
}

Json state(Stop& stop, const Json&) {
  const WindowSession::Status status = stop.session().status();
  Json json = {{"state", kStates.at(size_t(status.state))}, {"text", status.text}, {"focus", {}}};
  json["marks"] = json["kernels"] = json["stack"] = Json::array();
  for (const WindowSession::Mark& mark : stop.session().marks()) {
    if (mark.line == 0) continue;
    json["marks"].push_back({{"file", mark.file}, {"line", mark.line}, {"enabled", mark.enabled}});
  }
  if (status.state != WindowSession::State::kStopped) return json;

  const Focus focus = stop.session().focus();
  for (const KernelState& kernel : kernels_in(stop)) {
    json["kernels"].push_back({{"number", kernel.number},
                               {"name", kernel.name},
                               {"grid", kernel.grid},
                               {"block", kernel.block},
                               {"lacking", kernel.lacking}});
    if (!focus.has_thread || focus.thread.kernel != kernel.number) continue;
    json["focus"] = {{"kernel", kernel.number},
                     {"block", coordinates(focus.thread.block, kernel.grid)},
                     {"thread", coordinates(focus.thread.thread, kernel.block)},
                     {"frame", focus.frame}};
    for (const Frame& frame : stop.device().stack(focus.thread))
      json["stack"].push_back(frame_of(stop, frame));
  }
  if (!focus.has_thread && !(status.host_place.function + status.host_place.file).empty())
    json["stack"].push_back(frame_of(stop, {status.host_place}));
  return json;
}

Json lines(Stop& stop, const Json& request) {
  const Table& table = stop.table(view_in(request));
  const uint64_t count = number(request.at("count"), kMostAtOnce);
  const uint64_t first =
      std::min(number(request.at("first")), table.size() - std::min(count, table.size()));
  Json list = Json::array();
  for (uint64_t index = first; index < std::min(first + count, table.size()); ++index) {
    const Line line = table.line(index);
    Json cells;
    for (size_t column = 0; column < kColumns; ++column)
      cells[std::string(kColumnNames[column])] = line.cells[column];
    list.push_back({{"cells", cells},
                    {"tally", json_of(line.tally)},
                    {"isCurrent", line.is_current},
                    {"groupKey", line.group_key},
                    {"isCollapsed", line.is_collapsed}});
  }
  const std::optional<uint64_t> current = table.current_line();
  return {{"layout", std::to_string(table.layout())},
          {"size", table.size()},
          {"tally", json_of(table.tally())},
          {"current", current ? Json(*current) : Json()},
          {"first", first},
          {"lines", list}};
}

Json source(Stop& stop, const Json& request) { return stop.text_of(request.at("file")); }

Json variables(Stop& stop, const Json&) {
  return json_of(stop.device().variables(stop.session().focus()));
}

Json registers(Stop& stop, const Json&) {
  return json_of(stop.device().registers(stop.session().focus()));
}

Json children(Stop& stop, const Json& request) {
  return json_of(stop.device().children(stop.session().focus(), request.at("expression"),
                                        number(request.at("first")),
                                        number(request.at("count"), kMostAtOnce)));
}

// Those of the lines that the request names, if they still are what the page showed.
std::vector<ThreadRange> threads_in(Stop& stop, const Json& request, bool with_complete) {
  const Table& table = stop.table(view_in(request));
  if (request.at("layout") != std::to_string(table.layout()))
    throw Error("Nothing was done, because the threads have changed since those rows were shown.");
  std::vector<LineSpan> spans;
  for (const Json& span : request.at("spans"))
    spans.emplace_back(number(span.at(0), table.size()), number(span.at(1), table.size()));
  if (std::all_of(spans.begin(), spans.end(), [](LineSpan s) { return s.first >= s.second; }))
    throw Error("No row is selected.");
  return table.threads(spans, with_complete);
}

void flag(Stop& stop, const Json& request) {
  const bool on = request.at("on");
  ThreadSet& flags = stop.session().flags();
  for (const ThreadRange& range : threads_in(stop, request, true))
    on ? flags.add(range) : flags.remove(range);
}

void freeze(Stop& stop, const Json& request) {
  const bool on = request.at("on");
  const std::vector<ThreadRange> threads = threads_in(stop, request, !on);
  if (threads.empty()) throw Error("Those threads are complete, so they cannot be frozen.");
  stop.session().freeze(threads, on);
}

void switch_to_row(Stop& stop, const Json& request) {
  const std::vector<ThreadRange> threads = threads_in(stop, request, false);
  if (threads.empty()) throw Error("Those threads are complete, so none can be the current one.");
  stop.session().switch_focus({true, first_of(threads.front())});
}

void switch_to_typed(Stop& stop, const Json& request) {
  const KernelState& kernel = kernel_in(stop.snapshot(), number(request.at("kernel")));
  const ThreadId thread = {kernel.number, index_of(request.at("block"), kernel.grid, "block"),
                           uint32_t(index_of(request.at("thread"), kernel.block, "thread"))};
  stop.device().stack(thread);  // Throws, with the reason, for a thread that has exited.
  stop.session().switch_focus({true, thread});
}

void select_frame(Stop& stop, const Json& request) {
  Focus focus = stop.session().focus();
  if (!focus.has_thread) throw Error("No GPU thread is the current one.");
  focus.frame = number(request.at("frame"), stop.device().stack(focus.thread).size() - 1);
  stop.session().switch_focus(focus);
}

void toggle_breakpoint(Stop& stop, const Json& request) {
  stop.session().toggle_breakpoint(request.at("file"), number(request.at("line"), INT32_MAX));
}

void control(Stop& stop, const Json& request) {
  using enum WindowSession::State;
  const auto wanted = WindowSession::Control(choice(request.at("control"), kControls));
  const WindowSession::State now = stop.session().status().state;
  // A second click, or a page that is out of date, must not end the run.
  if (wanted == WindowSession::Control::kRun && (now == kRunning || now == kStopped))
    throw Error("The program has already been started.");
  stop.session().control(wanted);
}

const std::map<std::string, Json (*)(Stop&, const Json&)> kQuestions = {
    {"state", state},         {"lines", lines},         {"source", source},
    {"variables", variables}, {"registers", registers}, {"children", children}};

const std::map<std::string, void (*)(Stop&, const Json&)> kCommands = {
    {"flag", flag},          {"freeze", freeze},      {"switch", switch_to_row},
    {"go", switch_to_typed}, {"frame", select_frame}, {"breakpoint", toggle_breakpoint},
    {"control", control}};

Json parse(const std::string& text) {
  return Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    if (depth > kDeepestRequest) throw Error("The request is nested too deeply.");
    return true;
  });
}

// Source files and strings of the program need not be UTF-8.
Reply reply(int status, const Json& json) {
  return {status, json.dump(-1, ' ', false, Json::error_handler_t::replace)};
}

}  // namespace

Reply answer(Stop& stop, const std::string& request, const std::function<void()>& changed) {
  try {
    const Json json = parse(request);
    const std::string what = json.at("what");
    if (kQuestions.contains(what)) return reply(200, {{"answer", kQuestions.at(what)(stop, json)}});
    if (!kCommands.contains(what)) throw Error(fmt::format("\"{}\" is no request.", what));
    kCommands.at(what)(stop, json);
    changed();
    return reply(200, {{"answer", nullptr}});
  } catch (const Json::exception& problem) {
    return reply(400, {{"error", fmt::format("The request is malformed: {}", problem.what())}});
  } catch (const std::exception& problem) {
    // Browsers would log any other status as a fault of the page.
    return reply(200, {{"error", problem.what()}});
  }
}

}  // namespace heddle::debug::window
