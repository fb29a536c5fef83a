#include <algorithm>

#include "sc_models/config/gpgpusim/cache_string.h"
#include "sc_models/config/gpgpusim/steps.h"

namespace heddle::gpgpusim {
namespace {

// How one of Heddle's caches works, in the letters of a cache string. All of them replace the least
// recently used line, and have a set index function of their own.
struct Design {
  char kind;
  char write;
  std::string_view allocation;
  char write_allocation;
  bool has_texture_fifos;
  uint64_t line;        // 0 if a key sets it.
  uint64_t port_bytes;  // 0 for a line.
};

constexpr Design kL1{'S', 'T', "fs", 'N', false, kLineBytes, 0};
constexpr Design kL2{'S', 'B', "m", 'L', false, kLineBytes, kSectorBytes};
constexpr Design kConstant{'N', 'R', "fs", 'N', false, 0, 0};
constexpr Design kTexture{'N', 'R', "m", 'N', true, 0, 0};

uint64_t bytes_of(const CacheString& cache) {
  return product({cache.sets, cache.line, cache.ways});
}

// Heddle cannot do without a cache, so "none" stays among the options that are not modelled.
std::optional<CacheString> take_cache(Converter& converter, std::string_view name) {
  const Option* option = converter.peek(name);
  const std::optional<CacheString> cache =
      option != nullptr ? parse_cache_string(*option) : std::nullopt;
  if (cache) converter.take(name);
  return cache;
}

// Also lists the fields in which the string differs from the design.
std::optional<CacheString> take_cache(Converter& converter, std::string_view name,
                                      const Design& design) {
  const std::optional<CacheString> cache = take_cache(converter, name);
  if (!cache) return cache;
  const bool uses_fifos = design.has_texture_fifos && cache->has_texture_fifos();
  const std::pair<const char*, bool> differences[] = {
      {"sectoring", cache->kind != design.kind},
      {"line size", design.line != 0 && cache->line != design.line},
      {"replacement", cache->replacement != 'L'},
      {"write policy", cache->write != design.write},
      {"allocation", design.allocation.find(cache->allocation) == std::string_view::npos},
      {"write allocation", cache->write_allocation != design.write_allocation},
      {"set index", true},
      {"MSHRs", cache->has_texture_fifos() != design.has_texture_fifos},
      {"merge limit", !uses_fifos},
      {"miss queue", !uses_fifos && cache->miss_queue != 0},
      {"result FIFO", !uses_fifos && cache->result_fifo != 0},
      {"port width",
       cache->port_bytes != (design.port_bytes != 0 ? design.port_bytes : cache->line)},
  };
  for (const auto& [field, differs] : differences) {
    if (differs) converter.leave_out(*converter.peek(name), field);
  }
  return cache;
}

void set_shape(Converter& converter, const std::string& section, const CacheString& cache) {
  converter.set(section + ".size", bytes_of(cache));
  converter.set(section + ".line", cache.line);
  converter.set(section + ".ways", cache.ways);
}

void map_l1(Converter& converter) {
  if (const std::optional<CacheString> cache = take_cache(converter, "-gpgpu_cache:dl1", kL1)) {
    const uint64_t shared = converter.config().sm.shared_memory;
    converter.set("l1.size", std::min(bytes_of(*cache), UINT64_MAX - shared) + shared);
    converter.set("l1.ways", cache->ways);
    converter.set("l1.mshrs", cache->entries);
  }
  const Option* adaptive = converter.peek("-gpgpu_adaptive_cache_config");
  if (adaptive == nullptr || adaptive->value == "1") {
    const uint64_t kibibytes = converter.take_number("-gpgpu_unified_l1d_size").value_or(0);
    if (kibibytes != 0) converter.set("l1.size", kibibytes << 10);
  }
  // A kernel's preference changes nothing in Heddle.
  const Option* usual = converter.peek("-gpgpu_cache:dl1");
  for (const char* name : {"-gpgpu_cache:dl1PrefL1", "-gpgpu_cache:dl1PrefShared"}) {
    const Option* preferred = converter.peek(name);
    if (preferred == nullptr) continue;
    if (!parse_cache_string(*preferred) || (usual != nullptr && usual->value == preferred->value))
      converter.take(name);
  }
}

void map_l2(Converter& converter) {
  const std::optional<CacheString> slice = take_cache(converter, "-gpgpu_cache:dl2", kL2);
  if (!slice) return;
  converter.set("l2.size", product({bytes_of(*slice), converter.config().l2.slices}));
  converter.set("l2.ways", slice->ways);
  converter.set("l2.mshrs", slice->entries);
}

void map_read_only_caches(Converter& converter) {
  if (const auto cache = take_cache(converter, "-gpgpu_const_cache:l1", kConstant)) {
    set_shape(converter, "constant", *cache);
    converter.leave_out(*converter.peek("-gpgpu_const_cache:l1"), "MSHRs");
  }
  if (const auto cache = take_cache(converter, "-gpgpu_tex_cache:l1", kTexture)) {
    set_shape(converter, "texture", *cache);
    if (cache->has_texture_fifos()) {
      converter.set("texture.fragment_fifo", cache->entries);
      converter.set("texture.request_fifo", cache->merge);
      converter.set("texture.reorder_buffer", cache->miss_queue);
      converter.set("texture.result_fifo", cache->result_fifo);
    }
  }
  if (const auto cache = take_cache(converter, "-gpgpu_cache:il1")) {
    converter.set("sm.instruction_cache", bytes_of(*cache));
    converter.leave_out(*converter.peek("-gpgpu_cache:il1"), "all but the size");
  }
}

// GPGPU-Sim gives what each level adds, and Heddle the total.
void map_latencies(Converter& converter) {
  const GpuConfig& preset = converter.preset();
  converter.copy("-gpgpu_l1_latency", "l1.latency");
  const uint64_t beyond_l1 = converter.take_number("-gpgpu_l2_rop_latency")
                                 .value_or(preset.l2.latency - preset.l1.latency);
  converter.set("l2.latency", converter.config().l1.latency + beyond_l1);
}

}  // namespace

void map_caches(Converter& converter) {
  map_l1(converter);
  map_l2(converter);
  map_read_only_caches(converter);
  map_latencies(converter);
}

}  // namespace heddle::gpgpusim
