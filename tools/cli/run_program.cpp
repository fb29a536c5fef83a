#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "platforms/host/stats_file.h"
#include "ptx_frontend/binary/fatbin.h"
#include "ptx_frontend/binary/host_binary.h"
#include "ptx_frontend/errors.h"
#include "sc_models/config/read_file.h"
#include "sc_models/observers/output_file.h"
#include "tools/cli/commands.h"
#include "tools/cli/failure.h"

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

// Under names that no folder of NVIDIA's has. The last comes first in the search for a symbol.
constexpr const char* kPreloaded[] = {"libheddle_nvrtc.so", "libheddle_libcuda.so",
                                      "libheddle_cudart12.so", "libheddle_cudart13.so"};

fs::path library_folder() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/heddle";
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void prepend_to_variable(const char* name, const std::string& item) {
  const std::string rest = variable(name);
  setenv(name, (rest.empty() ? item : item + ":" + rest).c_str(), 1);
}

bool is_executable(const fs::path& path) {
  std::error_code unreachable;
  return fs::is_regular_file(path, unreachable) && access(path.c_str(), X_OK) == 0;
}

// As a shell does, and then in the current folder.
std::string find_program(const std::string& name) {
  if (name.find('/') == std::string::npos) {
    std::istringstream folders(variable("PATH"));
    for (std::string folder; std::getline(folders, folder, ':');) {
      if (is_executable(fs::path(folder) / name)) return fs::path(folder) / name;
    }
  }
  if (is_executable(name)) return name;
  if (access(name.c_str(), F_OK) != 0) {
    throw Failure(kExitBadInput, fmt::format("cannot run {}: {}", name, std::strerror(errno)));
  }
  throw Failure(kExitBadInput,
                fmt::format("{} is not executable; heddle run takes a program built with "
                            "nvcc -cudart shared, or a testbench whose name ends in .toml",
                            name));
}

bool has_only_machine_code(const ptx::HostBinary& binary) {
  for (const std::vector<std::string>& module : binary.modules) {
    if (std::any_of(module.begin(), module.end(), ptx::fatbin_has_ptx)) return false;
  }
  return !binary.modules.empty();
}

void check_libraries(const std::string& path, const std::vector<std::string>& libraries) {
  for (const std::string& library : libraries) {
    if (library.starts_with("libcudart.so") && library != "libcudart.so.12" &&
        library != "libcudart.so.13") {
      throw Failure(kExitCannot,
                    fmt::format("{} needs {}, which is not supported; build it with CUDA 12 or 13",
                                path, library));
    }
  }
}

// Refuses a program that would start, only to find no GPU or no kernel.
void check_program(const std::string& path) {
  const std::string bytes = read_file(path, kMaxBinaryBytes);
  if (!ptx::is_elf(bytes)) return;
  ptx::HostBinary binary;
  bool lacks_ptx = false;
  try {
    binary = ptx::read_host_binary(bytes);
    lacks_ptx = has_only_machine_code(binary);
  } catch (const ptx::BinaryError& error) {
    throw Failure(kExitBadInput, fmt::format("{}: {}", path, error.what()));
  }
  std::vector<std::string> faults;
  if (binary.has_static_runtime) {
    faults.push_back(path + " has the static CUDA runtime; link it with nvcc -cudart shared");
  }
  if (lacks_ptx) faults.push_back(fmt::format("{} {}", path, ptx::kNoPtxAdvice));
  if (!faults.empty()) {
    throw Failure(kExitBadInput, fmt::format("{}", fmt::join(faults, "\nheddle: ")));
  }
  check_libraries(path, binary.needed_libraries);
}

// All are preloaded, because a script or a library that is opened later may need any of them.
// LD_PRELOAD splits at spaces, so it gets bare names, which are looked up in a program's RPATH
// first.
void preload_libraries() {
  const std::string folder = library_folder();
  if (!fs::exists(library_folder() / kPreloaded[0])) {
    throw Failure(kExitCannot,
                  fmt::format("{} has no CUDA runtime; install the CUDA 13 toolkit and "
                              "build Heddle again. Testbenches run without it",
                              folder));
  }
  if (folder.find_first_of(":;") != std::string::npos) {
    throw Failure(kExitCannot,
                  fmt::format("the loader cannot use {}: its path has a ':' or a ';'", folder));
  }
  prepend_to_variable("LD_LIBRARY_PATH", folder);
  const bool has_space = folder.find(' ') != std::string::npos;
  for (const char* name : kPreloaded) {
    prepend_to_variable("LD_PRELOAD", has_space ? name : folder + "/" + name);
  }
}

}  // namespace

void run_program(const std::vector<std::string>& command, const GpuConfig& config,
                 const Outputs& outputs) {
  const std::string path = find_program(command.front());
  check_program(path);
  preload_libraries();
  setenv("HEDDLE_CONFIG", config.to_toml().c_str(), 1);
  check_outputs(outputs, config, config.host.devices);
  // This is the right result for a program that never uses the GPU.
  if (!outputs.stats_path.empty() && is_replaceable_file(outputs.stats_path)) {
    set_earlier_aside(outputs.stats_path);
    write_stats_file(outputs.stats_path, {});
  }
  export_outputs(outputs);

  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execv(path.c_str(), arguments.data());
  const char* cause = errno == ENOENT ? "its interpreter is missing, or its first line ends in CRLF"
                                      : std::strerror(errno);
  throw Failure(kExitBadInput, fmt::format("cannot run {}: {}", path, cause));
}

}  // namespace heddle::cli
