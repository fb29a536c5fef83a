#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "tools/cli/commands.h"
#include "tools/cli/failure.h"

namespace heddle::cli {

void run_firmware(const std::string& firmware, const GpuConfig& config, const Outputs& outputs) {
  const std::string soc =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("heddle-soc");
  if (!std::filesystem::exists(soc)) {
    throw Failure(
        kExitCannot,
        fmt::format("{} is missing. The SoC links Unicorn, which is under the GPL, so binary "
                    "packages leave it out. To get it, install libunicorn-dev and build Heddle "
                    "from its source; tools/demo does both",
                    soc));
  }
  setenv("HEDDLE_CONFIG", config.to_toml().c_str(), 1);
  export_outputs(outputs);
  execl(soc.c_str(), soc.c_str(), firmware.c_str(), nullptr);
  throw Failure(kExitCannot, fmt::format("cannot run {}: {}", soc, std::strerror(errno)));
}

}  // namespace heddle::cli
