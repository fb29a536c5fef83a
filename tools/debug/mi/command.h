// A line of GDB/MI's input.
#pragma once

#include "tools/debug/text.h"

namespace heddle::debug {

struct MiCommand {
  // Console text becomes -interpreter-exec. Throws Error.
  explicit MiCommand(const std::string& line);

  // Both remove the option from `words`.
  bool take_flag(std::string_view flag);
  std::optional<std::string> take_value(std::string_view option);
  // Throws Error with the usage if there are too few.
  const std::string& word(size_t index, std::string_view usage) const;
  // Without its token.
  std::string for_gdb() const;

  std::string name;
  std::string text;  // After the name and the options that every command takes.
  Words words;       // The same, split.
  std::optional<uint64_t> thread;
  std::optional<uint64_t> frame;
  std::string other_options;
  bool is_bare = false;  // It came as console text.
};

std::string token_of(const std::string& line);

}  // namespace heddle::debug
