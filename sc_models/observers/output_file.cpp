#include "sc_models/observers/output_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

namespace heddle {
namespace {

namespace fs = std::filesystem;

constexpr size_t kFlushBytes = 48 << 10;
constexpr mode_t kAnyoneMayUse = 0666;

// Opening one of these by its name would not share the position with the process's own writes.
int standard_stream(const std::string& path) {
  return path == "/dev/stdout" ? STDOUT_FILENO : path == "/dev/stderr" ? STDERR_FILENO : -1;
}

std::string failure(const std::string& path, int error = errno) {
  return fmt::format("cannot write {}: {}", path, std::strerror(error));
}

std::string target_of(const std::string& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  if (error) throw OutputError(failure(path, error.value()));
  return target;
}

// The file itself, and the place of the older one. Both are empty if it has none.
std::pair<fs::path, fs::path> places_of(const std::string& path) {
  std::error_code ignored;
  if (!is_replaceable_file(path)) return {};
  const fs::path target = fs::weakly_canonical(fs::absolute(path), ignored);
  return {target, target.empty() ? target : fs::path(target).concat(".earlier")};
}

}  // namespace

bool is_replaceable_file(const std::string& path) {
  std::error_code ignored;
  return standard_stream(path) < 0 && !is_other(fs::status(path, ignored));
}

void check_writable(const std::string& path) {
  if (standard_stream(path) >= 0) return;
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) throw OutputError(failure(path, EISDIR));
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) throw OutputError(failure(path));
  if (!is_replaceable_file(path)) return;
  std::string trial = target_of(path) + ".XXXXXX";
  const int descriptor = mkstemp(trial.data());
  if (descriptor < 0) throw OutputError(failure(path));
  ::close(descriptor);
  std::remove(trial.c_str());
}

void replace_file(const std::string& path, const std::function<void(std::ostream&)>& write) {
  check_writable(path);
  const std::string target = is_replaceable_file(path) ? target_of(path) : "";
  const std::string written = target.empty() ? path : fmt::format("{}.{}.tmp", target, getpid());
  if (target.empty()) std::fflush(stdout);
  try {
    std::ofstream file(written, target.empty() ? std::ios::app : std::ios::trunc);
    write(file);
    file.close();
    if (!file || (!target.empty() && std::rename(written.c_str(), target.c_str()) != 0))
      throw OutputError(failure(path));
  } catch (...) {
    if (!target.empty()) std::remove(written.c_str());
    throw;
  }
  if (standard_stream(path) >= 0) lseek(standard_stream(path), 0, SEEK_END);
}

void set_earlier_aside(const std::string& path) {
  const auto [target, earlier] = places_of(path);
  // One that a killed run has left there is the last whole result.
  if (access(earlier.c_str(), F_OK) == 0 || std::rename(target.c_str(), earlier.c_str()) != 0)
    std::remove(target.c_str());
}

void discard_earlier(const std::string& path) { std::remove(places_of(path).second.c_str()); }

bool restore_earlier(const std::string& path) {
  const auto [target, earlier] = places_of(path);
  return std::rename(earlier.c_str(), target.c_str()) == 0;
}

OutputStream::OutputStream(const std::string& path, Compression compression,
                           FailureHandler on_failure)
    : name_(path),
      path_(is_replaceable_file(path) ? target_of(path) : path),
      is_file_(is_replaceable_file(path)),
      on_failure_(std::move(on_failure)) {
  check_writable(path);
  set_earlier_aside(path_);
  descriptor_ = standard_stream(path) >= 0
                    ? fcntl(standard_stream(path), F_DUPFD_CLOEXEC, 0)
                    : open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, kAnyoneMayUse);
  if (descriptor_ >= 0) file_ = gzdopen(descriptor_, compression == kGzip ? "wb1" : "wbT");
  if (file_ == nullptr) {
    const std::string message = failure(path);
    restore_earlier(path_);
    throw OutputError(message);
  }
  gzbuffer(file_, 2 * kFlushBytes);
}

OutputStream::~OutputStream() {
  if (file_ == nullptr) return;
  gzclose(file_);
  restore_earlier(path_);
}

void OutputStream::write(std::string_view text) {
  if (file_ == nullptr || text.empty()) return;
  if (gzfwrite(text.data(), text.size(), 1, file_) != 1) return fail();
  if ((unflushed_ += text.size()) >= kFlushBytes) flush();
}

// Each flush ends a gzip member, so that even a strict reader takes the file of a killed run.
void OutputStream::flush() {
  if (file_ == nullptr || std::exchange(unflushed_, 0) == 0) return;
  if (gzflush(file_, Z_FINISH) != Z_OK) return fail();
  if (ending_.empty() || !is_file_) return;
  if (pwrite(descriptor_, ending_.data(), ending_.size(), lseek(descriptor_, 0, SEEK_CUR)) < 0)
    fail();
}

void OutputStream::close() {
  write(std::exchange(ending_, {}));
  if (file_ == nullptr) return;
  if (gzclose(std::exchange(file_, nullptr)) != Z_OK) return fail();
  discard_earlier(path_);
}

void OutputStream::fail() {
  std::string message = failure(name_);
  if (file_ != nullptr) gzclose(std::exchange(file_, nullptr));
  if (restore_earlier(path_)) message += "; it holds the earlier result again";
  on_failure_(message);
}

}  // namespace heddle
