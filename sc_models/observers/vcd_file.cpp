#include "sc_models/observers/vcd_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace heddle {
namespace {

// Past this many, the earliest are written, and a change that comes later for them is made late.
constexpr size_t kMaxHeldChanges = 1 << 18;

}  // namespace

VcdFile::VcdFile(const std::string& path, const OutputStream::FailureHandler& on_failure)
    : file_(path, OutputStream::kPlain, on_failure) {
  file_.write("$version Heddle $end\n$timescale 1ps $end\n");
}

void VcdFile::open_scope(const std::string& name) {
  file_.write(fmt::format("$scope module {} $end\n", name));
}

VcdFile::Variable VcdFile::declare(const std::string& name) {
  file_.write(fmt::format("$var integer 32 v{} {} $end\n", values_.size(), name));
  values_.push_back(0);
  return values_.size() - 1;
}

void VcdFile::close_scope() { file_.write("$upscope $end\n"); }

void VcdFile::end_declarations() {
  file_.write("$enddefinitions $end\n#0\n$dumpvars\n");
  for (size_t i = 0; i < values_.size(); ++i) file_.write(fmt::format("b0 v{}\n", i));
  file_.write("$end\n");
  file_.flush();
}

void VcdFile::set(uint64_t time, Variable variable, uint64_t value) {
  hold({time, ++change_count_, variable,
        static_cast<uint32_t>(std::min<uint64_t>(value, INT32_MAX)), false});
}

void VcdFile::add(uint64_t time, Variable variable, int64_t amount) {
  hold({time, ++change_count_, variable, static_cast<uint32_t>(amount), true});
}

void VcdFile::hold(const Change& change) {
  held_.push(change);
  if (held_.size() > kMaxHeldChanges) write_earliest();
}

void VcdFile::settle(uint64_t time) {
  while (!held_.empty() && held_.top().time < time) write_earliest();
  file_.flush();
}

void VcdFile::close() {
  settle(UINT64_MAX);
  file_.close();
}

// Changes at one time may cancel, as when a block takes another's place.
void VcdFile::write_earliest() {
  const uint64_t time = std::max(held_.top().time, written_time_);
  std::map<Variable, uint32_t> before;
  for (; !held_.empty() && held_.top().time <= time; held_.pop()) {
    const Change& change = held_.top();
    uint32_t& value = values_[change.variable];
    before.emplace(change.variable, value);
    value = change.is_relative ? value + change.value : change.value;
  }
  for (const auto& [variable, value] : before) {
    if (values_[variable] == value) continue;
    if (time > written_time_) file_.write(fmt::format("#{}\n", written_time_ = time));
    file_.write(fmt::format("b{:b} v{}\n", values_[variable], variable));
  }
}

}  // namespace heddle
