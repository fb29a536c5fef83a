#pragma once

#include <exception>
#include <stdexcept>
#include <string>

#include "platforms/host/exit_status.h"

namespace heddle::cli {

// Ends the command with a message and a status of its own choosing.
class Failure : public std::runtime_error {
 public:
  Failure(ExitStatus status, const std::string& message)
      : std::runtime_error(message), status_(status) {}

  ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

// Prints an error on stderr, and returns the status that goes with its kind.
ExitStatus report(const std::exception& error);

}  // namespace heddle::cli
