#include "tools/debug/window/stop.h"

#include <fmt/format.h>

#include <cstring>
#include <filesystem>
#include <fstream>

namespace heddle::debug::window {
namespace {

constexpr uintmax_t kLargestSourceMiB = 16;

std::string read_source(const std::string& path) {
  const auto refuse = [&](const std::string& reason) {
    return Error(fmt::format("Cannot show {}: {}.", path, reason));
  };
  std::error_code problem;
  const uintmax_t bytes = std::filesystem::file_size(path, problem);  // Fails for a device or pipe.
  if (problem) throw refuse(problem.message());
  if (bytes > kLargestSourceMiB << 20)
    throw refuse(fmt::format("it is larger than {} MiB", kLargestSourceMiB));
  std::string text(bytes, '\0');
  if (!std::ifstream(path, std::ios::binary).read(text.data(), std::streamsize(bytes)))
    throw refuse(std::strerror(errno));
  return text;
}

}  // namespace

Device& Stop::device() {
  Device* device = session_.device();
  if (!device) throw Error("The program is not stopped.");
  return *device;
}

const Snapshot& Stop::snapshot() {
  if (is_stale_) {
    table_.reset();
    Device* device = session_.device();
    snapshot_ = device ? device->snapshot() : Snapshot{};
    is_stale_ = false;
  }
  return snapshot_;
}

const Table& Stop::table(const View& view) {
  snapshot();
  if (!table_ || table_->view() != view) {
    const Focus focus = session_.focus();
    table_.emplace(snapshot_, session_.flags(),
                   focus.has_thread ? std::optional(focus.thread) : std::nullopt, view);
  }
  return *table_;
}

void Stop::allow(const Place& place) {
  if (!place.ptx_file.empty()) ptx_files_.insert(place.ptx_file);
  if (!place.file.empty()) source_files_.insert(place.file);
}

std::string Stop::text_of(const std::string& file) {
  if (ptx_files_.contains(file)) return device().ptx_text(file);
  if (source_files_.contains(file)) return read_source(file);
  throw Error(fmt::format("The program has not stopped in {}.", file));
}

}  // namespace heddle::debug::window
