#include "ptx_frontend/listing.h"

#include <algorithm>
#include <map>

#include "ptx_frontend/exec/op.h"
#include "ptx_frontend/library_header.h"

namespace heddle::ptx {
namespace {

constexpr std::string_view kBlanks = " \t";

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find_first_of("\r\n", start), text.size());
    std::string_view line = text.substr(start, end - start);
    line.remove_prefix(std::min(line.find_first_not_of(kBlanks), line.size()));
    lines.push_back(line.substr(0, line.find_last_not_of(kBlanks) + 1));
    start = end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
  }
  return lines;
}

bool is_code(std::string_view line) {
  return !line.empty() && std::string_view("./{}").find(line[0]) == std::string_view::npos;
}

// Code that was inlined from a library's header counts as the line that called it.
void find_source(const SourceNames& names, const Origin& origin, Listing::Row& row) {
  for (const SourceLine& place : {origin.outermost, origin.innermost}) {
    const auto file = names.source_files.find(place.file);
    if (place.line == 0 || file == names.source_files.end()) continue;
    const bool is_library = is_library_header(file->second);
    if (is_library && row.source_line != 0 && row.source_file != file->second) continue;
    row.source_file = file->second;
    row.source_line = place.line;
  }
}

}  // namespace

Listing::Listing(const Kernel& kernel) {
  const Code& code = *kernel.code;
  std::vector<const SourceNames*> known;
  std::vector<std::vector<std::string_view>> texts;
  for (size_t i = 0; i < code.functions.size(); ++i) {
    const SourceNames& names = *code.functions[i].names;
    const uint32_t module = std::find(known.begin(), known.end(), &names) - known.begin();
    if (module == known.size()) {
      known.push_back(&names);
      modules.push_back({names.ptx_file, names.ptx_text});
      texts.push_back(lines_of(names.ptx_text));
    }
    const std::vector<std::string_view>& lines = texts[module];

    const size_t begin = code.functions[i].entry;
    const size_t end =
        i + 1 < code.functions.size() ? code.functions[i + 1].entry : code.steps.size();
    // Code that the translator adds to an empty function has no line.
    const auto line_at = [&](size_t position) { return code.origins[position].position.line; };
    std::map<uint32_t, uint32_t> row_of_line;
    for (size_t position = begin; position < end; ++position) row_of_line[line_at(position)];
    if (row_of_line.empty()) continue;
    const uint32_t first =
        row_of_line.upper_bound(0) == row_of_line.end() ? 1 : row_of_line.upper_bound(0)->first;
    for (uint32_t line = first; line < row_of_line.rbegin()->first; ++line) {
      if (is_code(lines.at(line - 1))) row_of_line[line];
    }
    for (auto& [line, row] : row_of_line) {
      row = rows.size();
      rows.push_back({module, line, line == 0 ? std::string_view() : lines.at(line - 1)});
    }
    for (size_t position = begin; position < end; ++position) {
      row_at.push_back(row_of_line[line_at(position)]);
      find_source(names, code.origins[position], rows[row_at.back()]);
    }
  }
}

}  // namespace heddle::ptx
