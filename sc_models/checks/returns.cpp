#include "sc_models/checks/returns.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>

#include "sc_models/config/spelling.h"

namespace heddle::checks {
namespace {

// Words and single signs.
using Tokens = std::vector<std::string>;

bool is_in_word(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

Tokens split(const std::string& line) {
  Tokens tokens;
  const auto end = line.begin() + std::min(line.find("//"), line.size());
  for (auto at = line.begin(); at != end;) {
    const auto next = is_in_word(*at) ? std::find_if_not(at, end, is_in_word) : at + 1;
    if (std::isspace(static_cast<unsigned char>(*at)) == 0) tokens.emplace_back(at, next);
    at = next;
  }
  return tokens;
}

bool has(const Tokens& tokens, const char* word) {
  return std::find(tokens.begin(), tokens.end(), word) != tokens.end();
}

class Macros {
 public:
  void read(const std::filesystem::path& file, const std::string& text, const Tokens& line) {
    if (line.size() > 2 && line[0] == "#" && line[1] == "include" && line[2] == "\"") {
      const size_t start = text.find('"') + 1;
      include(file.parent_path() / text.substr(start, text.find('"', start) - start));
    }
    if (line.size() > 2 && line[0] == "#" && line[1] == "define") open_ = &leaves_[line[2]];
    if (open_ != nullptr) *open_ = may_leave(line) || *open_;
    if (line.empty() || line.back() != "\\") open_ = nullptr;
  }

  bool may_leave(const Tokens& line) const {
    for (size_t i = 0; i < line.size(); ++i) {
      const std::string lower = lower_case(line[i]);
      if (lower == "goto" || lower.find("return") != lower.npos || lower.find("exit") != lower.npos)
        return true;
      const auto known = leaves_.find(line[i]);
      if (known != leaves_.end() ? known->second : is_macro_statement(line, i)) return true;
    }
    return false;
  }

 private:
  void include(const std::filesystem::path& name) {
    std::error_code error;
    const std::filesystem::path file = std::filesystem::canonical(name, error);
    if (!std::filesystem::is_regular_file(file, error) || !included_.insert(file).second) return;
    std::ifstream header(file);
    for (std::string text; std::getline(header, text);) read(file, text, split(text));
  }

  // Its definition is not at hand, so capitals are all there is to go by.
  static bool is_macro_statement(const Tokens& line, size_t i) {
    const auto is_lower = [](unsigned char c) { return std::islower(c) != 0; };
    const auto is_one_of = [&](size_t at, std::string_view signs) {
      return at >= line.size() || signs.find(line[at]) != signs.npos;
    };
    return std::isupper(static_cast<unsigned char>(line[i][0])) != 0 &&
           std::none_of(line[i].begin(), line[i].end(), is_lower) &&
           (i == 0 || is_one_of(i - 1, "{};)")) && is_one_of(i + 1, "(;");
  }

  std::map<std::string, bool> leaves_;
  std::set<std::filesystem::path> included_;
  bool* open_ = nullptr;  // Its definition goes on.
};

}  // namespace

std::optional<std::vector<Return>> find_returns(const std::string& file, uint32_t first,
                                                uint32_t last, uint32_t barrier) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(file, error)) return std::nullopt;
  std::ifstream source(file);
  std::vector<Return> returns;
  Macros macros;
  uint32_t condition = 0;
  // A return below the barrier matters only in a loop around it, or in an `else`.
  bool later_ones_count = false;
  std::string text;
  for (uint32_t number = 1; number <= last; ++number) {
    if (!std::getline(source, text)) return std::nullopt;
    const Tokens line = split(text);
    macros.read(file, text, line);
    if (number < first || line.empty()) continue;
    if (has(line, "if")) condition = number;
    later_ones_count |= number <= barrier
                            ? has(line, "for") || has(line, "while") || has(line, "do")
                            : has(line, "else");
    const bool ends_function = number == last && line[0] == "return";
    if ((number <= barrier || (later_ones_count && !ends_function)) && macros.may_leave(line))
      returns.push_back({number, condition});
  }
  return returns;
}

}  // namespace heddle::checks
