#include "tools/debug/session/frames.h"

#include "tools/debug/session/coordinates.h"

namespace heddle::debug {
namespace {

std::string argument_text(const Value& value) { return value.is_aggregate ? "..." : value.text; }

}  // namespace

void add_source_fields(Field& tuple, const Place& place) {
  if (place.file.empty()) return;
  tuple.set({"file", base_name(place.file)});
  tuple.set({"fullname", real_path(place.file)});
  tuple.set({"line", place.line});
}

Field frame_field(const Frame& frame, std::optional<size_t> level, bool has_arguments) {
  Field field = Field::tuple("frame", {});
  if (level) field.set({"level", *level});
  field.set({"addr", address_text(frame.place.pc)});
  field.set({"func", frame.place.function});
  Fields arguments;
  for (const Value& value : frame.arguments)
    arguments.push_back(Field::tuple("", {{"name", value.name}, {"value", argument_text(value)}}));
  if (has_arguments) field.set(Field::list("args", arguments));
  add_source_fields(field, frame.place);
  return field;
}

Field stand_in_frame(bool has_level) {
  return frame_field({{.function = "??"}}, has_level ? std::optional<size_t>(0) : std::nullopt,
                     true);
}

std::string frame_text(const Frame& frame, const KernelState* kernel) {
  std::string text = frame.place.function;
  if (kernel != nullptr)
    text += fmt::format("<<<{},{}>>>", triple(kernel->grid), triple(kernel->block));
  Words arguments;
  for (const Value& value : frame.arguments)
    arguments.push_back(fmt::format("{}={}", value.name, argument_text(value)));
  text += fmt::format(" ({})", joined(arguments, ", "));
  if (frame.place.file.empty()) return text;
  return fmt::format("{} at {}:{}", text, base_name(frame.place.file), frame.place.line);
}

std::string printed(const Value& value) {
  return value.is_pointer ? fmt::format("({}) {}", value.type, value.text) : value.text;
}

}  // namespace heddle::debug
