#include "sc_models/observers/commands.h"

#include "sc_models/observers/trace/trace.h"

namespace heddle {

void Trace::add_commands() {
  const auto stamp_at = [](uint64_t cycle, uint64_t launch = 0) {
    return Stamp{cycle, Stream::kCommands, {"command_processor"}, launch};
  };
  subscriptions_.add(gpu.probes.command_started, [=, this](const CommandEvent& command) {
    print(stamp_at(command.cycle), "begin ring={} packet={}{}", command.ring, name_of(command),
          fields_of(command));
  });
  subscriptions_.add(gpu.probes.command_ended, [=, this](const CommandEvent& command) {
    print(stamp_at(command.cycle), "end ring={} packet={}", command.ring, name_of(command));
  });
  subscriptions_.add(gpu.launches.launched, [=, this](const KernelEvent& kernel) {
    print(stamp_at(kernel.cycle(), kernel.statistics.launch), "dispatch ring={} launch={} name={}",
          kernel.ring, kernel.statistics.launch, kernel.statistics.name);
  });
}

}  // namespace heddle
