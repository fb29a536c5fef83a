#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heddle {

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);

// "unknown key 'sm.cont'; did you mean 'sm.count'?" Where nothing is near, it lists what is known.
std::string unknown_name(std::string_view what, std::string_view name,
                         const std::vector<std::string>& known);

}  // namespace heddle
