// What `set cuda` changes.
#pragma once

#include <map>

#include "sc_models/debugger/device.h"
#include "tools/debug/text.h"

namespace heddle::debug {

class CudaSettings {
 public:
  static Words names();
  // The default first. None if it takes any value.
  static Words values_of(const std::string& name);
  // It is accepted for cuda-gdb's clients, and a user might expect more of it.
  static bool is_ignored(const std::string& name);

  // All take the start of a name or value for the whole, and throw Error.
  static std::string full_name(const std::string& name);
  void set(const std::string& name, const std::string& value);
  std::string get(const std::string& name) const;

  // Without breakpoints.
  Settings for_device() const;

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace heddle::debug
