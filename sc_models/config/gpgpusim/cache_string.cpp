#include "sc_models/config/gpgpusim/cache_string.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "sc_models/config/gpgpusim/words.h"

namespace heddle::gpgpusim {
namespace {

constexpr std::string_view kForm =
    "kind:sets:line:ways,repl:write:alloc:walloc:index,mshr:entries:merge,queue:result,port";
constexpr size_t kFewestFields = 12;
constexpr size_t kTextureFields = 14;
constexpr uint64_t kSectoredLineBytes = 128;

std::string separators_of(std::string_view text) {
  std::string separators(text);
  std::erase_if(separators, [](char c) { return c != ':' && c != ','; });
  return separators;
}

void check_combination(const Option& option, const CacheString& cache, size_t fields) {
  if (!std::has_single_bit(cache.line)) option.refuse("the line size must be a power of two");
  if (cache.kind == 'S' && cache.line != kSectoredLineBytes) {
    option.refuse("a sectored cache has lines of 128 bytes");
  }
  if (cache.has_texture_fifos() && fields != kTextureFields) {
    option.refuse("a cache with texture FIFOs ends in ,reorder_buffer:result_fifo");
  }
  if (cache.line % cache.port_bytes != 0)
    option.refuse("the port's width must divide the line size");
}

}  // namespace

std::optional<CacheString> parse_cache_string(const Option& option) {
  if (option.value == "none") return std::nullopt;
  const std::vector<std::string> fields = split(option.value, ":,");
  if (fields.size() < kFewestFields ||
      !separators_of(kForm).starts_with(separators_of(option.value))) {
    option.refuse(fmt::format("{} does not have the form {}", excerpt(option.value), kForm));
  }
  const auto letter = [&](size_t field, std::string_view what, std::string_view letters) {
    const std::string& text = fields[field];
    if (text.size() != 1 || letters.find(text[0]) == std::string_view::npos) {
      option.refuse(fmt::format("the {} is one of {}, not {}", what, fmt::join(letters, ", "),
                                excerpt(text)));
    }
    return text[0];
  };
  const auto number = [&](size_t field, uint64_t min) {
    return field < fields.size() ? option.decimal(fields[field], min) : 0;
  };
  CacheString cache{.kind = letter(0, "kind", "NS"),
                    .sets = number(1, 1),
                    .line = number(2, 1),
                    .ways = number(3, 1),
                    .replacement = letter(4, "replacement policy", "LF"),
                    .write = letter(5, "write policy", "RBTEL"),
                    .allocation = letter(6, "allocation policy", "mfs"),
                    .write_allocation = letter(7, "write allocation policy", "NWFL"),
                    .index = letter(8, "set index function", "LXPHC"),
                    .mshr = letter(9, "kind of MSHR", "ASFT"),
                    .entries = number(10, 1),
                    .merge = number(11, 1),
                    .miss_queue = number(12, 0),
                    .result_fifo = number(13, 0),
                    .port_bytes = number(14, 0)};
  if (cache.port_bytes == 0) cache.port_bytes = cache.line;
  check_combination(option, cache, fields.size());
  return cache;
}

}  // namespace heddle::gpgpusim
