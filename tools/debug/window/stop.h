// What the window knows of the session, kept until that changes.
#pragma once

#include "tools/debug/window/table.h"
#include "tools/debug/window/window.h"

namespace heddle::debug::window {

// All but forget() may throw Error.
class Stop {
 public:
  explicit Stop(WindowSession& session) : session_(session) {}

  // References that were handed out last until the next snapshot() or table().
  void forget() { is_stale_ = true; }

  WindowSession& session() { return session_; }
  Device& device();
  // Empty unless the program is stopped.
  const Snapshot& snapshot();
  const Table& table(const View& view);

  // Lets the page read the place's files. It can read no others.
  void allow(const Place& place);
  std::string text_of(const std::string& file);

 private:
  WindowSession& session_;
  bool is_stale_ = true;
  Snapshot snapshot_;
  std::optional<Table> table_;
  std::set<std::string> source_files_;
  std::set<std::string> ptx_files_;
};

}  // namespace heddle::debug::window
