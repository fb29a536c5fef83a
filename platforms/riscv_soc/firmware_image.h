#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace heddle::soc {

// A file is not firmware for this board. The message names the file and the cause.
class FirmwareError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What RAM holds at reset, besides zeros. Every segment lies within RAM.
struct FirmwareImage {
  struct Segment {
    uint64_t address;
    std::string bytes;
  };

  uint64_t entry = 0;
  std::vector<Segment> segments;
};

// Reads an RV64 executable. Throws FirmwareError, or ConfigError if the file cannot be read.
FirmwareImage read_firmware(const std::string& path);

}  // namespace heddle::soc
