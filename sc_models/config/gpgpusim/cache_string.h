#pragma once

#include <cstdint>
#include <optional>

#include "sc_models/config/gpgpusim/option.h"

namespace heddle::gpgpusim {

// kind:sets:line:ways,replacement:write:allocation:write allocation:index,MSHR:entries:merge,queue
// and perhaps :result,port
struct CacheString {
  char kind;
  uint64_t sets;
  uint64_t line;
  uint64_t ways;
  char replacement;
  char write;
  char allocation;
  char write_allocation;
  char index;
  char mshr;
  // A texture cache has its fragment FIFO, request FIFO and reorder buffer in these three.
  uint64_t entries;
  uint64_t merge;
  uint64_t miss_queue;  // 0 if absent, as is the next.
  uint64_t result_fifo;
  uint64_t port_bytes;

  bool has_texture_fifos() const { return mshr == 'F' || mshr == 'T'; }
};

// Empty for "none". Throws ConfigError.
std::optional<CacheString> parse_cache_string(const Option& option);

}  // namespace heddle::gpgpusim
