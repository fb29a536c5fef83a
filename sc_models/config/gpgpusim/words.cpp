#include "sc_models/config/gpgpusim/words.h"

#include <fmt/format.h>

#include <algorithm>

#include "heddle/gpu_config.h"

namespace heddle::gpgpusim {
namespace {

constexpr std::string_view kBlanks = " \t\n\v\f";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr size_t kLongestExcerpt = 100;

// Every line keeps its number, and ends in a plain newline. A comment starts even inside quotes.
std::string without_comments(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    // Files that were joined have a mark each.
    if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    kept.append(line.substr(0, line.find('#'))).push_back('\n');
    text.remove_prefix(line.size());
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
  }
  return kept;
}

// The quote that ends a word.
size_t closing_quote(std::string_view text, size_t opening) {
  size_t at = text.find('"', opening + 1);
  while (at != std::string_view::npos && kBlanks.find(text[at + 1]) == std::string_view::npos) {
    at = text.find('"', at + 1);
  }
  return at;
}

}  // namespace

std::vector<Word> words_of(std::string_view text, const std::string& origin) {
  if (const size_t zero = text.find('\0'); zero != std::string_view::npos) {
    throw ConfigError(fmt::format("{}:{}: a NUL byte is not text; save the file as UTF-8", origin,
                                  1 + std::count(text.begin(), text.begin() + zero, '\n')));
  }
  const std::string code = without_comments(text);
  std::vector<Word> words;
  size_t line = 1;
  size_t previous = 0;
  for (size_t at = code.find_first_not_of(kBlanks); at != std::string::npos;) {
    line += std::count(code.begin() + previous, code.begin() + at, '\n');
    previous = at;
    const size_t quotes = code[at] == '"' ? 1 : 0;
    const size_t end = quotes != 0 ? closing_quote(code, at) : code.find_first_of(kBlanks, at);
    if (end == std::string::npos) {
      throw ConfigError(fmt::format("{}:{}: this quote is never closed", origin, line));
    }
    std::string word = code.substr(at + quotes, end - at - quotes);
    std::replace_if(
        word.begin(), word.end(), [](char c) { return kBlanks.find(c) != std::string_view::npos; },
        ' ');
    words.push_back({std::move(word), line});
    at = code.find_first_not_of(kBlanks, end + quotes);
  }
  return words;
}

bool starts_with_option(std::string_view text) {
  const std::string code = without_comments(text);
  const size_t first = code.find_first_not_of(kBlanks);
  return first != std::string::npos && code[first] == '-';
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find_first_of(separators, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string excerpt(std::string_view text) {
  return fmt::format("'{}{}'", text.substr(0, kLongestExcerpt),
                     text.size() > kLongestExcerpt ? "..." : "");
}

}  // namespace heddle::gpgpusim
