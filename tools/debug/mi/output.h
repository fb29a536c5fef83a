// What an MI client reads.
#pragma once

#include "tools/debug/record.h"

namespace heddle::debug {

class MiOutput final : public Output {
 public:
  explicit MiOutput(int version) : version_(version) {}

  void write(const Record& record) override;
  void prompt();

  // The command is answered by the first of: its result, and a record that says the target runs.
  void expect_result(std::string token) { token_ = std::move(token); }
  void answer(Record result);

 private:
  int version_;
  std::optional<std::string> token_;
};

}  // namespace heddle::debug
