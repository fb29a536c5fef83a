#pragma once

#include <utility>

#include "platforms/host/exit_status.h"
#include "platforms/riscv_soc/devices/device.h"
#include "platforms/riscv_soc/ending.h"

namespace heddle::soc {

// SiFive's test finisher, with which firmware ends the run.
class Finisher : public Device {
 public:
  static constexpr uint64_t kBytes = 0x1000;

  Finisher(const sc_core::sc_module_name& name, EndRun end_run)
      : Device(name, 2 + 4), end_run_(std::move(end_run)) {}

 private:
  enum Command : uint16_t { kFail = 0x3333, kPass = 0x5555, kReboot = 0x7777 };

  std::optional<uint64_t> read(Access /*access*/) override { return 0; }

  bool write(Access access, uint64_t value) override {
    if (access.offset != 0) return false;
    // A process has only eight bits of status, and a failure must not look like success.
    const uint8_t status = value >> 16;
    const uint16_t command = value;
    if (command == kPass) end_run_({kExitSuccess});
    if (command == kFail) end_run_({status != 0 ? status : int{kExitFailed}});
    if (command == kReboot) {
      end_run_({kExitCannot, "the firmware asked for a reboot, which is not supported"});
    }
    return true;
  }

  const EndRun end_run_;
};

}  // namespace heddle::soc
