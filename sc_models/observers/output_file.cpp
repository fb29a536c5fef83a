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

OutputStream::OutputStream(const std::string& path, Compression compression,
                           FailureHandler on_failure)
    : path_(path), on_failure_(std::move(on_failure)) {
  check_writable(path);
  if (is_replaceable_file(path)) {
    target_ = target_of(path);
    const std::string earlier = target_ + ".earlier";
    // One that a killed run has left is the last whole result.
    if (fs::exists(earlier) || std::rename(target_.c_str(), earlier.c_str()) == 0)
      earlier_ = earlier;
    std::remove(target_.c_str());
  }
  const int descriptor = standard_stream(path) >= 0
                             ? fcntl(standard_stream(path), F_DUPFD_CLOEXEC, 0)
                             : open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, kAnyoneMayUse);
  if (descriptor >= 0) file_ = gzdopen(descriptor, compression == kGzip ? "wb1" : "wbT");
  if (file_ == nullptr) {
    const std::string message = failure(path);
    if (!earlier_.empty()) std::rename(earlier_.c_str(), target_.c_str());
    throw OutputError(message);
  }
  gzbuffer(file_, 2 * kFlushBytes);
}

void OutputStream::write(std::string_view text) {
  if (file_ == nullptr || text.empty()) return;
  if (gzfwrite(text.data(), text.size(), 1, file_) != 1) return fail();
  if ((unflushed_ += text.size()) >= kFlushBytes) flush();
}

// Each flush ends a gzip member, so that even a strict reader takes the file of a killed run.
void OutputStream::flush() {
  if (file_ != nullptr && std::exchange(unflushed_, 0) != 0 && gzflush(file_, Z_FINISH) != Z_OK)
    fail();
}

void OutputStream::close() {
  if (file_ == nullptr) return;
  if (gzclose(std::exchange(file_, nullptr)) != Z_OK) return fail();
  if (!earlier_.empty()) std::remove(earlier_.c_str());
}

void OutputStream::fail() {
  std::string message = failure(path_);
  if (file_ != nullptr) gzclose(std::exchange(file_, nullptr));
  if (!earlier_.empty() && std::rename(earlier_.c_str(), target_.c_str()) == 0)
    message += "; it holds the earlier result again";
  on_failure_(message);
}

}  // namespace heddle
