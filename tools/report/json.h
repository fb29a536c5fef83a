// Checked access to JSON. Only json.cpp includes the library, which is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace heddle::report {

// A record is not what the format says. The message has no place in it yet.
class BadRecord : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The text is not JSON at all.
class BadSyntax : public BadRecord {
 public:
  BadSyntax(const std::string& message, bool ends_early)
      : BadRecord(message), ends_early_(ends_early) {}

  bool ends_early() const { return ends_early_; }

 private:
  bool ends_early_;
};

// A value that may be absent, and its name for messages. Each accessor throws BadRecord.
class Field {
 public:
  Field(const nlohmann::json* value, std::string name) : value_(value), name_(std::move(name)) {}

  // Null counts as absent.
  bool is_present() const;
  Field operator[](std::string_view key) const;
  // An absent object or array is an empty one.
  std::vector<std::pair<std::string, Field>> members() const;
  size_t size() const;
  Field at(size_t index) const;

  uint64_t integer() const;
  double count() const { return static_cast<double>(integer()); }
  double count_or_zero() const { return is_present() ? count() : 0; }
  uint32_t index_below(uint64_t limit) const;
  bool flag() const;
  const std::string& text() const;

  [[noreturn]] void refuse(std::string_view problem) const;

 private:
  const nlohmann::json* value_;
  std::string name_;
};

using FieldVisitor = std::function<void(const Field&)>;

struct JsonInput {
  const std::string& first_line;
  std::function<const std::string*()> next_line;  // Null at the end. Without it there is one line.
  // Sees each number in the outermost object as soon as it is read.
  std::function<void(const std::string& key, const Field&)> on_number;
  // The objects in the array of this name go to `on_element` one by one, and are not kept.
  std::string_view streamed_key;
  FieldVisitor on_element;
};

void parse_json(const JsonInput& input, const FieldVisitor& on_whole);

// A JSON string that is also safe inside an HTML script element.
std::string json_string(const std::string& text);

}  // namespace heddle::report
