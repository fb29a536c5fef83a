#pragma once

#include <optional>

#include "sc_models/config/gpgpusim/option.h"

namespace heddle::gpgpusim {

struct AddressMapping {
  std::optional<unsigned> lowest_channel_bit;
  unsigned column_bits = 0;
};

// Takes [dramid@N;]MAP, where MAP has a letter for each bit of an address. Throws ConfigError.
AddressMapping parse_address_mapping(const Option& option);

}  // namespace heddle::gpgpusim
