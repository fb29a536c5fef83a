// The console's input and output: a terminal with history and completion, or a pipe.
#pragma once

#include "tools/debug/console/console.h"

namespace heddle::debug {

class TerminalOutput final : public Output {
 public:
  void write(const Record& record) override;

  // A prompt is showing, so that text has to start a line of its own.
  bool is_at_prompt = false;
};

// Runs the commands on stdin until it ends.
void converse(Session& session, Console& console, TerminalOutput& output);

}  // namespace heddle::debug
