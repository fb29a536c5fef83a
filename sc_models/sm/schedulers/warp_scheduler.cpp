#include "sc_models/sm/schedulers/warp_scheduler.h"

#include <map>

namespace heddle {

std::unique_ptr<WarpScheduler> make_scheduler(std::string_view name) {
  const std::map<std::string_view, std::unique_ptr<WarpScheduler> (*)()> makers = {
      {"greedy_then_oldest", make_greedy_then_oldest},
      {"greedy_then_youngest", make_greedy_then_youngest},
      {"loose_round_robin", make_loose_round_robin},
      {"two_level", make_two_level}};
  return makers.at(name)();
}

}  // namespace heddle
