// What is debugged, and how it is started.
#pragma once

#include <map>

#include "tools/debug/text.h"

namespace heddle::debug {

struct Target {
  enum Kind : uint8_t {
    kNone,
    kProgram,
    kPlatform,  // It has a debugger's core of its own, and needs no CUDA runtime.
    kScript,
    kTestbench,
    kFirmware,
  };

  // Throws Error if there is no such file.
  void choose(const std::string& name);
  bool has_host_code() const { return kind == kProgram || kind == kPlatform; }

  // `option` is one of heddle run's, as in "--gpu=a100". It replaces an earlier one. Both throw
  // Error, and then change nothing.
  void set_option(const std::string& option);
  void drop_option(const std::string& name);
  std::string option(const std::string& name) const;
  // Throws what heddle run would. Returns the GPU's compute capability.
  unsigned check_options() const;

  // The shell's words between `exec` and the path. They make exactly one exec, as GDB expects.
  std::string wrapper() const;
  // For the shell, without GDB.
  std::string command(const std::string& core_address) const;

  Kind kind = kNone;
  std::string path;
  std::string arguments;  // For the shell.
  Words options;
  std::string folder;
  std::string terminal;
  std::map<std::string, std::optional<std::string>> environment;  // Changes to the debugger's.
};

}  // namespace heddle::debug
