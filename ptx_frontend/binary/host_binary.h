#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heddle::ptx {

// What an executable, shared library or object file built by nvcc holds.
struct HostBinary {
  // The fatbin containers, grouped by module: with -rdc, several link into one. The container
  // that nvcc's device link adds is left out, since it never holds PTX.
  std::vector<std::vector<std::string>> modules;
  std::vector<std::string> needed_libraries;
  bool has_static_runtime = false;
};

bool is_elf(std::string_view bytes);

// Throws BinaryError, or NoPtxError for a cubin.
HostBinary read_host_binary(std::string_view bytes);

}  // namespace heddle::ptx
