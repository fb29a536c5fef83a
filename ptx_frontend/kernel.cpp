#include "ptx_frontend/kernel.h"

#include <cxxabi.h>

#include <cstdlib>

namespace heddle::ptx {

std::string demangled(const std::string& name) {
  // Without the prefix, a kernel called "f" would come back as "float".
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  return text ? text.get() : name;
}

}  // namespace heddle::ptx
