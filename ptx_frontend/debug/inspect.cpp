#include "ptx_frontend/debug/inspect.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "ptx_frontend/debug/evaluator.h"
#include "ptx_frontend/debug/thread.h"
#include "ptx_frontend/debug/value_text.h"

namespace heddle::debug {
namespace {

constexpr uint64_t kMaxChildren = 1 << 16;
constexpr std::string_view kNameCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:$";

// The members of anonymous structures and unions count as those of the one around them.
void list_members(const DataType& record, uint64_t offset, std::vector<DataType::Member>& members) {
  for (DataType::Member member : record.members) {
    member.offset += offset;
    if (member.name.empty() && member.type->plain().kind == DataType::kRecord) {
      list_members(member.type->plain(), member.offset, members);
    } else {
      members.push_back(std::move(member));
    }
  }
}

std::vector<DataType::Member> members_of(const DataType& record) {
  std::vector<DataType::Member> members;
  list_members(record, 0, members);
  return members;
}

const DataType& without_reference(const DataType& type) {
  return type.plain().kind == DataType::kReference ? type.plain().target->plain() : type.plain();
}

// As in GDB, those of a pointer to a structure are its members.
uint64_t count_children(const DataType& type) {
  if (type.kind == DataType::kArray) return type.count;
  if (type.kind == DataType::kRecord) return members_of(type).size();
  if (type.kind != DataType::kPointer) return 0;
  const DataType& target = type.target->plain();
  if (target.kind == DataType::kRecord) return count_children(target);
  return target.kind <= DataType::kArray ? 1 : 0;
}

Value value_of(const Access& access, const Datum& datum, std::string name, std::string expression,
               char format = 0) {
  const DataType& type = without_reference(*datum.type);
  const bool is_pointer = datum.plain().kind == DataType::kReference ||
                          (type.kind == DataType::kPointer && type.target->plain().name != "char");
  return {std::move(name),
          std::move(expression),
          type_name(*datum.type),
          value_text(access, datum, format),
          count_children(type),
          type.is_aggregate(),
          is_pointer};
}

std::vector<Value> values_in(const Viewpoint& viewpoint, bool only_arguments) {
  Evaluator evaluator(viewpoint);
  std::vector<Value> values;
  std::map<std::string, unsigned> counts;
  for (const Variable& variable : evaluator.view().locals) {
    const unsigned hidden = counts[variable.name]++;
    if (only_arguments && !variable.is_argument) continue;
    const std::string expression =
        hidden == 0 ? variable.name : fmt::format("{}#{}", variable.name, hidden);
    try {
      values.push_back(
          value_of(evaluator.access(), evaluator.datum_of(variable), variable.name, expression));
    } catch (const Error& error) {
      values.push_back({variable.name, expression, type_name(*variable.type),
                        fmt::format("<error: {}>", error.what())});
    }
    values.back().is_argument = variable.is_argument;
  }
  std::stable_partition(values.begin(), values.end(), [](const Value& v) { return v.is_argument; });
  return values;
}

// So that a postfix operator applies to all of it.
std::string enclosed(const std::string& expression) {
  const bool is_simple = std::all_of(expression.begin(), expression.end(), [](char c) {
    return kNameCharacters.find(c) != std::string_view::npos || c == '.' || c == '[' || c == ']';
  });
  return is_simple ? expression : fmt::format("({})", expression);
}

std::string quoted(const std::string& name) {
  return name.find_first_not_of(kNameCharacters) == std::string::npos ? name
                                                                      : fmt::format("'{}'", name);
}

// Reads the object by its address. A type that cannot be named leaves only its bytes.
std::string expression_at(const Datum& object, const Viewpoint& viewpoint) {
  if (object.bit_count != 0) {
    std::string bits = "0";
    for (uint32_t i = 0; 8 * i < object.first_bit + object.bit_count; ++i)
      bits += fmt::format(" | (__int128)*(unsigned char *){:#x} << {}", object.address + i, 8 * i);
    return fmt::format("({})(({})({}) << {} >> {})",
                       type_name(integer_type(8, object.plain().is_signed)),
                       type_name(integer_type(16, object.plain().is_signed)), bits,
                       128 - object.first_bit - object.bit_count, 128 - object.bit_count);
  }
  const std::string bytes = fmt::format("unsigned char (*)[{}]", object.type->bytes);
  for (const std::string& type :
       {type_name(pointer_to(*object.type)), type_name(pointer_to(object.plain())),
        fmt::format("'{}' *", object.plain().name),
        object.plain().kind == DataType::kPointer ? "void **" : bytes}) {
    std::string expression = fmt::format("*({}){:#x}", type, object.address);
    try {
      Evaluator evaluator(viewpoint);
      const Datum again =
          evaluator.evaluate(parse_expression(expression, [](auto&) { return false; }), expression);
      if (again.address == object.address && again.type->bytes == object.type->bytes)
        return expression;
    } catch (const Error&) {
      continue;
    }
  }
  return fmt::format("*({}){:#x}", bytes, object.address);
}

}  // namespace

std::vector<Frame> stack_of(Thread& thread, const Symbols& symbols) {
  std::vector<Frame> frames;
  for (const Thread::Call& call : thread.calls) {
    const size_t count = symbols.scopes(call.position).size();
    for (size_t scope = 0; scope < count; ++scope) {
      frames.push_back({symbols.place(call.position, scope), scope + 1 < count,
                        symbols.tables().function_at(call.position).has_variables(),
                        values_in({thread, &thread, &symbols, frames.size()}, true)});
    }
  }
  return frames;
}

std::vector<Value> variables_in(const Viewpoint& viewpoint) { return values_in(viewpoint, false); }

std::vector<Value> registers_in(const Viewpoint& viewpoint) {
  Evaluator evaluator(viewpoint);
  const Variables::View& view = evaluator.view();
  std::vector<Value> values;
  for (const Variable& known :
       Variables::of(*viewpoint.symbols).ptx_names(*view.function).registers(view.position)) {
    const std::string name = known.name.substr(known.name.starts_with('%') ? 1 : 0);
    values.push_back(
        value_of(evaluator.access(), evaluator.datum_of(known), name, fmt::format("${}", name)));
  }
  return values;
}

std::optional<Value> returned_value(Thread& thread, const Symbols& symbols) {
  if (thread.calls.empty()) return std::nullopt;
  const FunctionTable& function = symbols.tables().function_at(thread.calls[0].position);
  if (!function.has_variables()) return std::nullopt;
  const DataType& type =
      function.module.types.of(function.module.tree, function.instances[0].entry);
  const Site site = Variables::of(symbols).ptx_names(function).result();
  if (type.plain().kind == DataType::kVoid || site.pieces.empty()) return std::nullopt;
  const Viewpoint viewpoint = {thread, &thread, &symbols};
  const Access access(viewpoint);
  return value_of(access, access.datum_of(type, site, 0), "", "");
}

Expression::Expression(std::string_view text)
    : text_(text),
      root_(std::make_shared<Node>(parse_expression(text, [](auto&) { return false; }))) {}

Value Expression::evaluate(const Viewpoint& viewpoint, char format) const {
  if (format != 0 && std::string_view("xduotcfazs").find(format) == std::string_view::npos)
    throw Error(fmt::format("Undefined output format \"{}\".", format));
  Evaluator evaluator(viewpoint);
  const Datum datum = evaluator.evaluate(*root_, text_);
  // What cannot be read at all is an error, not a value.
  const DataType& type = datum.plain();
  if (datum.home == Datum::kMemory && type.kind <= DataType::kRecord && type.bytes != 0)
    evaluator.access().load(type.is_scalar() ? datum : datum.part(integer_type(1, false), 0));
  return value_of(evaluator.access(), datum, text_, text_, format);
}

std::vector<Value> Expression::children(const Viewpoint& viewpoint, uint64_t first,
                                        uint64_t count) const {
  Evaluator evaluator(viewpoint);
  const Access& access = evaluator.access();
  Datum whole = evaluator.referent(evaluator.evaluate(*root_, text_));
  const uint64_t total = count_children(whole.plain());
  if (first >= total || count == 0) return {};
  count = std::min(count, total - first);
  if (count > kMaxChildren)
    throw Error(fmt::format("At most {} elements can be listed at once.", kMaxChildren));

  const std::string parent = enclosed(text_);
  const bool is_pointer = whole.plain().kind == DataType::kPointer;
  if (is_pointer) whole = access.follow(access.load(whole));
  const std::string object = is_pointer ? fmt::format("*{}", parent) : parent;
  if (is_pointer && whole.plain().kind != DataType::kRecord)
    return {value_of(access, whole, object, object)};

  std::vector<Value> values;
  const std::vector<DataType::Member> members = members_of(whole.plain());
  for (uint64_t i = first; i < first + count; ++i) {
    if (whole.plain().kind == DataType::kArray) {
      values.push_back(
          value_of(access, whole.element(i), std::to_string(i), fmt::format("{}[{}]", parent, i)));
      continue;
    }
    const std::string& name = members[i].name;
    values.push_back(value_of(
        access, whole.member(members[i]), name,
        members[i].is_base ? fmt::format("(struct {}){}", quoted(name), object)
                           : fmt::format("{}{}{}", parent, is_pointer ? "->" : ".", quoted(name))));
  }
  return values;
}

bool Expression::is_true(const Viewpoint& viewpoint) const {
  if (root_->assigns) throw Error("A condition cannot assign. To compare, write ==.");
  Evaluator evaluator(viewpoint);
  return evaluator.is_true(evaluator.evaluate(*root_, text_));
}

uint64_t Expression::as_address(const Viewpoint& viewpoint) const {
  Evaluator evaluator(viewpoint);
  const Datum datum = evaluator.referent(evaluator.evaluate(*root_, text_));
  if (datum.plain().kind == DataType::kRecord) throw Error("Value can't be converted to integer.");
  return evaluator.generic_address(evaluator.scalar(datum));
}

Expression::Object Expression::as_object(const Viewpoint& viewpoint) const {
  if (root_->assigns) throw Error("An assignment cannot be watched.");
  Evaluator evaluator(viewpoint);
  const Datum object = evaluator.referent(evaluator.evaluate(*root_, text_));
  if (object.home != Datum::kMemory || object.type->bytes == 0)
    throw Error(fmt::format("Cannot watch `{}': it is not an object in memory.", text_));
  const uint64_t bytes =
      object.bit_count != 0 ? (object.first_bit + object.bit_count + 7) / 8 : object.type->bytes;
  return {object.address, bytes, expression_at(object, viewpoint)};
}

}  // namespace heddle::debug
