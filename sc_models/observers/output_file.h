// Files of results. None is ever left half overwritten.
#pragma once

#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

#include "heddle/monitor.h"

struct gzFile_s;

namespace heddle {

// False for a pipe or a device, which is written in place.
bool is_replaceable_file(const std::string& path);

// Throws OutputError unless the file could be written. It changes nothing.
void check_writable(const std::string& path);

// Readers see the older file or the whole new one. Throws OutputError.
void replace_file(const std::string& path, const std::function<void(std::ostream&)>& write);

// A file that is written as a run goes on, and that is good up to its last flush if the run is
// killed. Until it is closed an older one waits as PATH.earlier, and that comes back if a write
// fails.
class OutputStream {
 public:
  enum Compression : bool { kPlain, kGzip };
  using FailureHandler = std::function<void(const std::string& message)>;

  // Throws OutputError. After that a failure goes to the handler, once, and the rest is dropped.
  OutputStream(const std::string& path, Compression compression, FailureHandler on_failure);
  ~OutputStream() { close(); }
  OutputStream(const OutputStream&) = delete;
  OutputStream& operator=(const OutputStream&) = delete;

  // A flush never divides `text`.
  void write(std::string_view text);
  void flush();
  void close();

 private:
  void fail();

  std::string path_;
  std::string target_;   // With links followed; empty for a pipe or a device.
  std::string earlier_;  // Empty if there was none.
  FailureHandler on_failure_;
  gzFile_s* file_ = nullptr;
  size_t unflushed_ = 0;
};

}  // namespace heddle
