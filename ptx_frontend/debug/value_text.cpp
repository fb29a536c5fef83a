#include "ptx_frontend/debug/value_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ptx_frontend/debug/names.h"
#include "ptx_frontend/debug/number_text.h"
#include "ptx_frontend/debug/tables.h"
#include "ptx_frontend/link/symbols.h"

namespace heddle::debug {
namespace {

// GDB's settings "elements", "repeats" and "max-depth".
constexpr uint64_t kMaxElements = 200;
constexpr uint64_t kRepeatThreshold = 10;
constexpr unsigned kMaxDepth = 20;

constexpr uint64_t kMaxValues = 10'000;
constexpr uint64_t kMaxComparedBytes = 1 << 20;
constexpr uint64_t kChunkBytes = 1024;

std::string failure_text(const Error& error) {
  if (dynamic_cast<const OptimisedOut*>(&error) != nullptr) return "<optimized out>";
  std::string_view cause = error.what();
  if (cause.ends_with('.')) cause.remove_suffix(1);
  return fmt::format("<error: {}>", cause);
}

class Printer {
 public:
  Printer(const Access& access, char format)
      : access_(access), format_(format == 's' ? '\0' : format) {}

  // Returns false if it could not be read.
  bool print(const Datum& datum, unsigned depth) {
    ++values_;
    try {
      print_readable(datum, depth);
      return true;
    } catch (const Error& error) {
      text += failure_text(error);
      return false;
    }
  }

  std::string text;

 private:
  void print_readable(const Datum& datum, unsigned depth) {
    const DataType& type = datum.plain();
    if (type.kind == DataType::kPointer) return print_pointer(access_.load(datum));
    if (type.is_scalar()) {
      text += number_text(access_.load(datum), format_);
    } else if (type.kind == DataType::kFunction) {
      text +=
          fmt::format("{{{}}} {:#x}{}", type_name(type), datum.address, label_of(datum.address));
    } else if (type.kind == DataType::kVoid || type.kind == DataType::kOpaque) {
      text += type.kind == DataType::kVoid || type.name == kUntypedData ? type.name
                                                                        : "<incomplete type>";
    } else if (depth == kMaxDepth) {
      text += "{...}";
    } else if (type.kind == DataType::kReference) {
      const Datum target = access_.follow(access_.load(datum));
      text += fmt::format("@{:#x}: ", target.address);
      print(target, depth + 1);
    } else if (datum.home == Datum::kPieces && is_wholly_missing(*datum.site)) {
      access_.load(datum.part(integer_type(1, false), 0));
    } else if (type.kind == DataType::kRecord) {
      print_record(datum, depth);
    } else {
      print_array(datum, depth);
    }
  }

  static bool is_wholly_missing(const Site& site) {
    return std::all_of(site.pieces.begin(), site.pieces.end(),
                       [](const Piece& piece) { return piece.kind == Piece::kMissing; });
  }

  bool is_text(const DataType& element) const {
    return format_ == '\0' && element.plain().kind == DataType::kCharacter;
  }

  std::string label_of(uint64_t address) const {
    const Symbols* const symbols = access_.viewpoint().symbols;
    if (symbols == nullptr) return "";
    if (const auto* function = linked_function(*symbols->kernel().code->symbols, address))
      return fmt::format(" <{}>", source_name(function->declaration->name.text));
    const std::optional<uint32_t> position = symbols->position_of(address);
    if (!position) return "";
    const ptx::FunctionCode& code = symbols->tables().function_at(*position).code;
    return fmt::format(" <{}+{}>", source_name(code.name), address - symbols->pc_of(code.entry));
  }

  void print_pointer(const Datum& pointer) {
    text += number_text(pointer, format_);
    const DataType& target = *pointer.plain().target;
    if (target.plain().kind == DataType::kFunction && (format_ == '\0' || format_ == 'a'))
      text += label_of(pointer.value);
    if (!is_text(target) || access_.follow(pointer).address == 0) return;
    text += ' ';
    std::vector<uint8_t> string;
    try {
      for (Datum next = access_.follow(pointer); string.size() <= kMaxElements; ++next.address) {
        const uint8_t character = access_.load(next).value;
        if (character == 0) break;
        string.push_back(character);
      }
    } catch (const Error&) {
      if (!string.empty()) print_string(string, false);
      throw;
    }
    const bool is_cut = string.size() > kMaxElements;
    print_string({string.data(), string.size() - (is_cut ? 1 : 0)}, is_cut);
  }

  void print_string(std::span<const uint8_t> rest, bool is_cut) {
    if (rest.empty()) text += "\"\"";
    std::string_view separator;
    bool is_open = false;
    for (uint64_t shown = 0; !rest.empty() && shown < kMaxElements;) {
      const uint8_t first = rest[0];
      uint64_t run =
          std::find_if(rest.begin(), rest.end(), [first](uint8_t c) { return c != first; }) -
          rest.begin();
      if (run > kRepeatThreshold) {
        text += fmt::format("{}{}'{}' <repeats {} times>", is_open ? "\"" : "", separator,
                            escaped(first, '\''), run);
        is_open = false;
      } else {
        if (!std::exchange(is_open, true)) text.append(separator).append("\"");
        text += escaped(first, '"');
        run = 1;
      }
      separator = ", ";
      shown += std::min(run, kRepeatThreshold);
      rest = rest.subspan(run);
    }
    text.append(is_open ? "\"" : "").append(is_cut || !rest.empty() ? "..." : "");
  }

  void print_record(const Datum& datum, unsigned depth) {
    const std::vector<DataType::Member>& members = datum.plain().members;
    text += '{';
    for (const DataType::Member& member : members) {
      if (values_ >= kMaxValues) {
        text += "...}";
        return;
      }
      if (&member != members.data()) text += ", ";
      if (member.is_base) {
        text += fmt::format("<{}> = ", member.name);
      } else if (!member.name.empty()) {
        text += fmt::format("{} = ", member.name);
      }
      print(datum.member(member), depth + 1);
    }
    if (std::all_of(members.begin(), members.end(),
                    [](const auto& member) { return member.is_base; }))
      text.append(members.empty() ? "" : ", ").append("<No data fields>");
    text += '}';
  }

  void print_array(const Datum& datum, unsigned depth) {
    const DataType& type = datum.plain();
    if (type.count == 0) {
      text += fmt::format("{:#x}", datum.address - access_.start_of(datum.space));
      return;
    }
    if (is_text(*type.target)) return print_characters(datum);
    text += '{';
    uint64_t index = 0;
    for (bool goes_on = true;
         goes_on && index < type.count && elements_ < kMaxElements && values_ < kMaxValues;) {
      if (index != 0) text += ", ";
      const uint64_t run = count_equal(datum, index);
      const uint64_t before = elements_;
      goes_on = print(datum.element(index), depth + 1) || datum.home != Datum::kMemory;
      elements_ = std::max(elements_, before + (run > kRepeatThreshold ? kRepeatThreshold : 1));
      if (run > kRepeatThreshold) text += fmt::format(" <repeats {} times>", run);
      index += run > kRepeatThreshold ? run : 1;
      if (run > kRepeatThreshold && compared_ >= kMaxComparedBytes) break;
    }
    text += index < type.count ? "...}" : "}";
  }

  void print_characters(const Datum& array) {
    std::vector<uint8_t> string(std::min(array.plain().count, kMaxComparedBytes / 16));
    access_.read(array, string);
    const bool is_cut = string.size() < array.plain().count;
    if (!is_cut && string.back() == 0) string.pop_back();
    print_string(string, is_cut);
    elements_ += std::min<uint64_t>(string.size(), kRepeatThreshold);
  }

  // How many elements from this one on have its bytes.
  uint64_t count_equal(const Datum& array, uint64_t first) {
    const uint64_t size = array.plain().target->bytes;
    const uint64_t left = array.plain().count - first;
    if (left <= kRepeatThreshold || size == 0 || size > kMaxComparedBytes / kRepeatThreshold)
      return 1;
    std::vector<uint8_t> model;
    uint64_t run = 0;
    for (uint64_t step = std::max<uint64_t>(kChunkBytes / size, 1), count = 1;
         run < left && compared_ < kMaxComparedBytes; count = std::min(step, left - run)) {
      std::vector<uint8_t> chunk(count * size);
      try {
        access_.read(array.element(first + run), chunk);
      } catch (const Error&) {
        if (count == 1) break;
        step = 1;
        continue;
      }
      if (run == 0) model = chunk;
      for (uint64_t i = 0; i < count; ++i, ++run, compared_ += size) {
        if (!std::equal(model.begin(), model.end(), &chunk[i * size])) return run;
      }
    }
    return run;
  }

  const Access& access_;
  char format_;
  uint64_t elements_ = 0;
  uint64_t values_ = 0;
  uint64_t compared_ = 0;
};

}  // namespace

std::string value_text(const Access& access, const Datum& datum, char format) {
  Printer printer(access, format);
  printer.print(datum, 0);
  return std::move(printer.text);
}

}  // namespace heddle::debug
