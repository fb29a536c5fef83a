#include "sc_models/config/gpgpusim/converter.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sc_models/config/keys.h"

namespace heddle::gpgpusim {

Converter::Converter(std::vector<Option> options)
    : options_(std::move(options)),
      preset_(GpuConfig::preset(std::string(kDefaultPreset))),
      config_(preset_) {}

const Option* Converter::peek(std::string_view name) const {
  for (const Option& option : options_) {
    if (option.name() == name) return &option;
  }
  return nullptr;
}

const Option* Converter::take(std::string_view name) {
  const Option* option = peek(name);
  if (option != nullptr) taken_.try_emplace(option->name());
  return option;
}

std::optional<uint64_t> Converter::take_number(std::string_view name, uint64_t min) {
  const Option* option = take(name);
  if (option == nullptr) return std::nullopt;
  return option->natural(option->value, min);
}

void Converter::take_if(std::string_view name, int64_t value) {
  const Option* option = peek(name);
  if (option != nullptr && option->integer(option->value) == value) take(name);
}

void Converter::leave_out(const Option& option, std::string part) {
  std::vector<std::string>& parts = taken_[option.name()];
  if (std::find(parts.begin(), parts.end(), part) == parts.end()) parts.push_back(std::move(part));
}

void Converter::set(const std::string& key, uint64_t value) {
  wish(key, format_quantity(value, find_key(key).limits->dimension));
  store(key, value);
}

void Converter::copy(std::string_view name, const std::string& key, uint64_t min) {
  if (const std::optional<uint64_t> value = take_number(name, min)) set(key, *value);
}

void Converter::fit(const std::string& key, uint64_t value) {
  wishes_.try_emplace(key, find_key(key).get(config_));
  store(key, value);
}

void Converter::wish(const std::string& key, std::string value) { wishes_[key] = std::move(value); }

void Converter::store(const std::string& key, uint64_t value) {
  const ConfigKey& known = find_key(key);
  const auto [dimension, min, max] = *known.limits;
  known.set(config_, format_quantity(std::clamp(value, min, max), dimension));
}

GpuConfig Converter::finish() const {
  GpuConfig config = config_;
  auto& [unmodelled, adjusted] = config.conversion;
  for (const Option& option : options_) {
    const auto taken = taken_.find(option.name());
    const std::optional<int64_t> native = option.known->native;
    if (taken == taken_.end()) {
      if (!native || *native != option.integer(option.value))
        unmodelled.emplace_back(option.name());
    } else if (!taken->second.empty()) {
      unmodelled.push_back(fmt::format("{} ({})", option.name(), fmt::join(taken->second, ", ")));
    }
  }
  for (const ConfigKey& key : config_keys()) {
    const auto wish = wishes_.find(key.name);
    if (wish == wishes_.end() || wish->second == key.get(config)) continue;
    adjusted.push_back(fmt::format("{} is {}, not {}", key.name, key.get(config), wish->second));
  }
  return config;
}

uint64_t product(std::initializer_list<uint64_t> factors) {
  __uint128_t result = 1;
  for (const uint64_t factor : factors) result = std::min<__uint128_t>(result * factor, UINT64_MAX);
  return static_cast<uint64_t>(result);
}

uint64_t convert_cycles(uint64_t cycles, uint64_t from_hertz, uint64_t to_hertz) {
  return static_cast<uint64_t>((__uint128_t{cycles} * to_hertz + from_hertz / 2) / from_hertz);
}

}  // namespace heddle::gpgpusim
