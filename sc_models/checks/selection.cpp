#include "sc_models/checks/selection.h"

#include <fmt/core.h>

#include <algorithm>

#include "heddle/gpu_config.h"
#include "sc_models/config/spelling.h"

namespace heddle::checks {

Selection::Selection(std::string_view list) {
  for (size_t start = 0; start <= list.size();) {
    const size_t end = std::min(list.find(',', start), list.size());
    const std::string_view item = trimmed(list.substr(start, end - start));
    const std::string name = lower_case(item);
    bool is_known = false;
    for (const auto& [choice, is_on] :
         {std::pair{"memory", &memory}, {"race", &race}, {"init", &init}, {"sync", &sync}}) {
      if (name == choice || name == "all") is_known = *is_on = true;
    }
    if (!is_known) {
      throw ConfigError(fmt::format(
          "--check: there is no check '{}'; choose from memory, race, init, sync and all", item));
    }
    start = end + 1;
  }
}

}  // namespace heddle::checks
