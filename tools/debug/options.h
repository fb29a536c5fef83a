// The debugger's command line: GDB's usual options, and those of heddle run.
#pragma once

#include "tools/debug/text.h"

namespace heddle::debug {

struct Options {
  struct Startup {
    bool is_file = false;
    std::string text;
  };

  bool shows_help = false;
  bool shows_version = false;
  bool is_batch = false;
  bool is_quiet = false;
  bool reads_init_files = true;
  bool returns_child_result = false;
  int mi_version = 0;  // 0 for the console.
  std::optional<uint16_t> window_port;
  std::string folder;
  std::string terminal;
  Words source_folders;
  std::vector<Startup> before_loading;
  std::vector<Startup> after_loading;
  Words run_options;  // One word each, as in "--gpu=a100".
  Words command;
};

// GDB takes options after the program's name too, and heddle run leaves those to the program.
// Throws Error.
Options parse_options(const Words& words, bool program_ends_options);

extern const char* const kUsage;

}  // namespace heddle::debug
