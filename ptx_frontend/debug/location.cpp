#include "ptx_frontend/debug/location.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace heddle::debug {
namespace {

// clang-format off
enum Operation : uint8_t {
  kAddr = 0x03, kConstu = 0x10, kConsts, kPlusUconst = 0x23, kLit0 = 0x30, kLit31 = 0x4F,
  kRegx = 0x90, kBregx = 0x92, kPiece, kStackValue = 0x9F,
};
// clang-format on

// The number spells the name, with its first character highest. A ninth character pushes out the
// '%'.
std::string register_name(uint64_t number) {
  std::string name;
  for (; number != 0; number >>= 8) name.insert(name.begin(), static_cast<char>(number));
  if (name.size() == sizeof(number) && name[0] != '%') name.insert(name.begin(), '%');
  return name;
}

LocationParts read_parts(dwarf::Cursor cursor) {
  LocationParts parts;
  LocationPart part;
  while (!cursor.at_end()) {
    const uint64_t operation = cursor.fixed(1);
    if (operation == kAddr) {
      part = {LocationPart::kAtSymbol, std::string(cursor.symbol()), cursor.fixed(8)};
    } else if (operation == kRegx) {
      part = {LocationPart::kRegister, register_name(cursor.unsigned_leb())};
    } else if (operation == kBregx) {
      part = {LocationPart::kAtRegister, register_name(cursor.unsigned_leb()), cursor.signed_leb()};
    } else if (operation == kConstu || operation == kConsts) {
      part = {LocationPart::kConstant, "",
              operation == kConstu ? cursor.unsigned_leb() : cursor.signed_leb()};
    } else if (operation >= kLit0 && operation <= kLit31) {
      part = {LocationPart::kConstant, "", operation - kLit0};
    } else if (operation == kPlusUconst && part.kind > LocationPart::kRegister) {
      part.number += cursor.unsigned_leb();
    } else if (operation == kPiece) {
      part.bytes = cursor.unsigned_leb();
      parts.push_back(std::exchange(part, {}));
    } else if (operation == kStackValue && part.kind == LocationPart::kAtRegister &&
               part.number == 0) {
      part.kind = LocationPart::kRegister;
    } else if (operation != kStackValue || part.kind != LocationPart::kConstant) {
      throw Error(fmt::format("DWARF's operation {:#x} is not supported here", operation));
    }
  }
  if (parts.empty()) parts.push_back(part);
  return parts;
}

// nvcc starts a range wherever the variable moves, and ends it at the next such place in the text,
// although threads may jump into it from elsewhere. So each start counts as an assignment, and
// these are followed along the function's branches.
class ListFollower {
 public:
  ListFollower(const FunctionTable& function, uint64_t list)
      : outline_(function.outline),
        moves_(outline_.statements.size() + 1, kUnset),
        listed_(moves_) {
    for (dwarf::Cursor cursor(function.module.directives.section("debug_loc"), list);;) {
      const std::string_view first = cursor.symbol();
      cursor.fixed(8);
      const std::string_view last = cursor.symbol();
      cursor.fixed(8);
      if (first.empty() && last.empty()) break;
      const uint64_t bytes = cursor.fixed(2);
      add(function.module.range_between(first, last),
          read_parts({function.module.directives.section("debug_loc"), cursor.offset(), bytes}));
      cursor.bytes(bytes);
    }
  }

  LocationParts at(uint32_t wanted) const {
    const std::vector<Statement>& statements = outline_.statements;
    std::vector<uint32_t> arriving(statements.size(), kUnreached);
    arriving[0] = kUnset;
    const auto before = [&](uint32_t i) { return moves_[i] != kUnset ? moves_[i] : arriving[i]; };
    for (std::vector<uint32_t> pending = {0}; !pending.empty();) {
      const uint32_t statement = pending.back();
      pending.pop_back();
      const uint32_t leaving =
          writes_listed(statement) ? listed_[statement + 1] : before(statement);
      outline_.for_each_successor(statement, [&](uint32_t next) {
        const uint32_t known = arriving[next];
        if (known == leaving || known == kLost || (known != kUnreached && leaving == kUnset))
          return;
        arriving[next] = known == kUnreached || known == kUnset ? leaving : kLost;
        pending.push_back(next);
      });
    }
    return before(wanted) < places_.size() ? places_[before(wanted)] : LocationParts();
  }

 private:
  static constexpr uint32_t kUnreached = kNone;
  static constexpr uint32_t kUnset = kNone - 1;
  static constexpr uint32_t kLost = kNone - 2;

  void add(TextRange range, const LocationParts& parts) {
    const uint32_t place = std::find(places_.begin(), places_.end(), parts) - places_.begin();
    if (place == places_.size()) places_.push_back(parts);
    if (range.end <= range.begin) return;
    const uint32_t first = outline_.statement_at(range.begin) + 1;
    const uint32_t end = outline_.statement_at(range.end) + 1;
    std::fill(listed_.begin() + first, listed_.begin() + end, place);
    moves_[first] = place;
    if (end > first && moves_[end] == kUnset) moves_[end] = kLost;
  }

  // Neighbouring ranges with the same register are joined, which hides the second's start.
  bool writes_listed(uint32_t statement) const {
    const uint32_t place = listed_[statement + 1];
    return place != kUnset && places_[place][0].kind == LocationPart::kRegister &&
           places_[place][0].name == outline_.statements[statement].result;
  }

  const FunctionOutline& outline_;
  std::vector<LocationParts> places_;
  std::vector<uint32_t> moves_;   // Where the variable goes just before each statement.
  std::vector<uint32_t> listed_;  // Where the list says that it is.
};

}  // namespace

LocationParts read_location(const Module& module, const dwarf::Attribute& block) {
  return read_parts({module.directives.section("debug_info"), block.number, block.text.size()});
}

LocationParts follow_location_list(const FunctionTable& function, uint64_t list,
                                   uint32_t statement) {
  return ListFollower(function, list).at(statement);
}

}  // namespace heddle::debug
