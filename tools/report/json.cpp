#include "tools/report/json.h"

#include <fmt/core.h>

#include <istream>
#include <nlohmann/json.hpp>

namespace heddle::report {
namespace {

using Json = nlohmann::json;
using Event = Json::parse_event_t;

// What one record may hold.
constexpr size_t kMaxBytes = 128 << 20;
constexpr size_t kMaxValues = 4'000'000;
constexpr size_t kMaxObjects = 256;
constexpr int kMaxDepth = 16;

// Joins lines for the parser, and counts what it is given and builds.
class Feed : public std::streambuf {
 public:
  explicit Feed(const JsonInput& input) : input_(input) { show(input.first_line); }

  bool is_exhausted() const { return is_exhausted_; }

  // Whether the parser is to keep the value.
  bool on_event(int depth, Event event, const Json& value) {
    if (depth > kMaxDepth || ++values_ > kMaxValues ||
        (event == Event::object_start && ++objects_ > kMaxObjects)) {
      throw BadRecord("the record has too many values, or is nested too deeply");
    }
    if (depth == 1 && event == Event::key) key_ = value.get<std::string>();
    if (depth == 1 && event == Event::value && value.is_number() && input_.on_number)
      input_.on_number(key_, {&value, key_});
    if (!input_.on_element || key_ != input_.streamed_key || depth != 2) return true;
    if (event == Event::value || event == Event::array_start)
      throw BadRecord(fmt::format("'{}' must hold objects", key_));
    if (event != Event::object_end) return true;
    input_.on_element({&value, ""});
    bytes_ = values_ = objects_ = 0;
    return false;
  }

 private:
  // The parser only reads, whatever the stream's interface says.
  void show(const std::string& text) {
    char* const start = const_cast<char*>(text.data());
    setg(start, start, start + text.size());
    if ((bytes_ += text.size()) > kMaxBytes) throw BadRecord("the record is too long");
  }

  int_type underflow() override {
    const std::string* const line = input_.next_line ? input_.next_line() : nullptr;
    is_exhausted_ = line == nullptr;
    if (is_exhausted_) return traits_type::eof();
    show(joined_ = '\n' + *line);
    return '\n';
  }

  const JsonInput& input_;
  std::string joined_;
  std::string key_;
  size_t bytes_ = 0, values_ = 0, objects_ = 0;
  bool is_exhausted_ = false;
};

// The library's message starts with its own number and a place within the record.
std::string cause_of(const Json::exception& error) {
  const std::string_view message = error.what();
  const size_t dash = message.find(" - ");
  return std::string(message.substr(dash != std::string::npos ? dash + 3 : message.find(']') + 2));
}

}  // namespace

bool Field::is_present() const { return value_ != nullptr && !value_->is_null(); }

Field Field::operator[](std::string_view key) const {
  std::string name = name_.empty() ? std::string(key) : fmt::format("{}.{}", name_, key);
  if (!is_present()) return {nullptr, std::move(name)};
  if (!value_->is_object()) refuse("must be an object");
  const auto found = value_->find(key);
  return {found == value_->end() ? nullptr : &*found, std::move(name)};
}

std::vector<std::pair<std::string, Field>> Field::members() const {
  std::vector<std::pair<std::string, Field>> all;
  if (!is_present()) return all;
  if (!value_->is_object()) refuse("must be an object");
  for (auto member = value_->begin(); member != value_->end(); ++member)
    all.emplace_back(member.key(), (*this)[member.key()]);
  return all;
}

size_t Field::size() const {
  if (!is_present()) return 0;
  if (!value_->is_array()) refuse("must be an array");
  return value_->size();
}

Field Field::at(size_t index) const {
  return {index < size() ? &(*value_)[index] : nullptr, fmt::format("{}[{}]", name_, index)};
}

uint64_t Field::integer() const {
  if (!is_present() || !value_->is_number_unsigned())
    refuse("must be a whole number from 0 to 2^64 - 1");
  return value_->get<uint64_t>();
}

uint32_t Field::index_below(uint64_t limit) const {
  if (integer() >= limit) refuse(fmt::format("is {}, but must be below {}", integer(), limit));
  return integer();
}

bool Field::flag() const {
  if (!is_present() || !value_->is_boolean()) refuse("must be true or false");
  return value_->get<bool>();
}

const std::string& Field::text() const {
  if (!is_present() || !value_->is_string()) refuse("must be a string");
  return value_->get_ref<const std::string&>();
}

void Field::refuse(std::string_view problem) const {
  throw BadRecord(fmt::format("{} {}", name_.empty() ? "the record" : "'" + name_ + "'",
                              value_ == nullptr ? "is missing" : problem));
}

void parse_json(const JsonInput& input, const FieldVisitor& on_whole) {
  Feed feed(input);
  std::istream stream(&feed);
  Json whole;
  try {
    whole = Json::parse(stream, [&feed](int depth, Event event, Json& value) {
      return feed.on_event(depth, event, value);
    });
  } catch (const Json::exception& error) {
    throw BadSyntax("damaged JSON: " + cause_of(error), feed.is_exhausted());
  }
  on_whole({&whole, ""});
}

std::string json_string(const std::string& text) {
  std::string quoted;
  for (const char c : Json(text).dump(-1, ' ', false, Json::error_handler_t::replace)) {
    if (c == '<') {
      quoted += "\\u003c";
    } else {
      quoted += c;
    }
  }
  return quoted;
}

}  // namespace heddle::report
