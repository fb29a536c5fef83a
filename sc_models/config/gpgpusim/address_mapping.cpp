#include "sc_models/config/gpgpusim/address_mapping.h"

#include <fmt/format.h>

#include <algorithm>

#include "sc_models/config/gpgpusim/words.h"
#include "sc_models/config/spelling.h"

namespace heddle::gpgpusim {

AddressMapping parse_address_mapping(const Option& option) {
  constexpr std::string_view kChannelPrefix = "dramid@";
  constexpr unsigned kAddressBits = 64;

  AddressMapping mapping;
  std::string_view text = option.value;
  if (text.starts_with(kChannelPrefix)) {
    text.remove_prefix(kChannelPrefix.size());
    const size_t end = text.find(';');
    if (end == std::string_view::npos) option.refuse("a ';' and the map must follow dramid@N");
    mapping.lowest_channel_bit = option.decimal(text.substr(0, end));
    if (*mapping.lowest_channel_bit >= kAddressBits) option.refuse("dramid@ takes 0 to 63");
    text.remove_prefix(end + 1);
  }

  std::string map = lower_case(text);
  std::erase_if(map, [](char c) { return c == '.' || c == '|' || c == ' '; });
  if (const size_t stray = map.find_first_not_of("0dbrcs"); stray != std::string::npos) {
    option.refuse(
        fmt::format("a bit is one of 0, D, B, R, C, S, not {}", excerpt(map.substr(stray, 1))));
  }
  if (map.size() != kAddressBits) {
    option.refuse(fmt::format("the map has {} bits, and needs {}", map.size(), kAddressBits));
  }
  if (const size_t last = map.rfind('d'); last != std::string::npos) {
    if (mapping.lowest_channel_bit) option.refuse("dramid@ and D both choose the channel");
    mapping.lowest_channel_bit = kAddressBits - 1 - last;
  }
  mapping.column_bits =
      std::count_if(map.begin(), map.end(), [](char c) { return c == 'c' || c == 's'; });
  return mapping;
}

}  // namespace heddle::gpgpusim
