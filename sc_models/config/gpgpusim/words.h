#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heddle::gpgpusim {

struct Word {
  std::string text;  // Without its quotes.
  size_t line;
};

// The words of a file, less its comments. Throws ConfigError as "origin:line: cause".
std::vector<Word> words_of(std::string_view text, const std::string& origin);

// Whether the first word starts with a dash. Any text may be asked.
bool starts_with_option(std::string_view text);

// Keeps empty parts.
std::vector<std::string> split(std::string_view text, std::string_view separators);

// In quotes for a message, and cut short if it is long.
std::string excerpt(std::string_view text);

}  // namespace heddle::gpgpusim
