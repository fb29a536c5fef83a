// Help and completion.
#include <glob.h>

#include <algorithm>

#include "sc_models/config/keys.h"
#include "tools/debug/console/console.h"

namespace heddle::debug {
namespace {

const Words kAxisNames = {"kernel", "grid", "block", "thread", "device", "sm", "warp", "lane"};

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

Words files_starting(const std::string& start) {
  glob_t found{};
  glob((start + "*").c_str(), GLOB_MARK, nullptr, &found);
  Words files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return files;
}

// Variables, or the members of what stands before a dot or an arrow.
Words device_names(Session& session, const std::string& start) try {
  Device& device = session.stopped_device();
  const Focus focus = session.focus();
  Words names;
  if (const size_t end = start.find_last_of(".>"); end != start.npos) {
    const std::string owner =
        start[end] == '.' ? start.substr(0, end) : fmt::format("*{}", start.substr(0, end - 1));
    for (const Value& member : device.children(focus, owner, 0, 1000))
      names.push_back(start.substr(0, end + 1) + member.name);
  } else if (start.starts_with('$')) {
    for (const Value& value : device.registers(focus))
      names.push_back(fmt::format("${}", value.name));
  } else {
    names = {"threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"};
    for (const Value& value : device.variables(focus)) names.push_back(value.name);
  }
  return names;
} catch (const Error&) {
  return {};
}

Words cuda_words(const Console::Line& line) {
  const Words given = words_of(line.arguments);
  Words words;
  if (line.name == "cuda") {
    words = kAxisNames;
    if (given.empty()) append(words, {"freeze", "thaw", "flag", "unflag", "window"});
  } else if (line.name == "info cuda") {
    if (!given.empty()) return given.back() == "launch" ? Words{"trace", "children"} : kAxisNames;
    words = {"frozen", "flagged"};
    for (const std::string& name : table_names()) words.push_back(words_of(name)[0]);
  } else if (line.name.ends_with("cuda")) {
    words = given.empty() ? CudaSettings::names() : CudaSettings::values_of(given[0]);
  } else if (given.empty()) {
    words = {"gpu", "mode", "check", "stats", "max-cycles"};
    for (const ConfigKey& key : config_keys()) words.emplace_back(key.name);
  }
  return words;
}

}  // namespace

void Console::do_help(const Line& line) {
  Line topic = {line.arguments};
  const Command* const wanted = recognise(topic);
  const bool is_gdbs = wanted == nullptr || *wanted->help == '\0' ||
                       (!topic.arguments.empty() && topic.name == "set");
  if (!line.arguments.empty() && is_gdbs) return pass(line);
  for (const Command& command : commands()) {
    if (*command.help == '\0' || (wanted != nullptr && wanted != &command)) continue;
    out_.say("{}{}{}", command.name, *command.help == ':' ? "" : " ", command.help);
  }
  if (wanted == nullptr && session_.debuggee().has_gdb())
    out_.say("Any other command goes to GDB; \"help all\" lists those.");
}

size_t Console::last_word_start(const std::string& line) {
  return line.find_last_of(" \t(,=*&+[!") + 1;
}

Words Console::complete(const std::string& text) {
  const size_t start = last_word_start(text);
  const std::string word = text.substr(start);
  Line line = {stripped(text.substr(0, start))};
  recognise(line);

  Words words;
  const bool is_ours = line.name.ends_with("cuda") || line.name.ends_with("heddle");
  const bool takes_expression = contains(Words{"print", "output", "x", "display", "whatis", "ptype",
                                               "watch", "rwatch", "awatch", "printf", "condition"},
                                         line.name) ||
                                (line.name == "set" && !line.arguments.empty()) ||
                                contains(line.arguments + " ", " if ");
  if (is_ours) {
    words = cuda_words(line);
  } else if (line.name == "file" || line.name == "source") {
    words = files_starting(word);
  } else if (takes_expression && is_on_device()) {
    words = device_names(session_, word);
  } else {
    for (const Command& command : commands()) {
      const Words parts = words_of(command.name);
      if (line.text.empty()) words.push_back(parts[0]);
      if (parts[0] == line.name && line.arguments.empty() && parts.size() == 2)
        words.push_back(parts[1]);
    }
    const Record result = session_.debuggee().ask("-complete " + c_quoted(text));
    for (const Field& match : result["matches"].items) {
      if (match.text.size() >= start) words.push_back(match.text.substr(start));
    }
  }
  std::erase_if(words, [&](const std::string& candidate) { return !candidate.starts_with(word); });
  std::sort(words.begin(), words.end());
  words.erase(std::unique(words.begin(), words.end()), words.end());
  return words;
}

void Console::do_complete(const Line& line) {
  const std::string before = line.arguments.substr(0, last_word_start(line.arguments));
  for (const std::string& word : complete(line.arguments)) out_.say("{}{}", before, word);
}

}  // namespace heddle::debug
