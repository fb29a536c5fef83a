#include "ptx_frontend/debug/directives.h"

#include <array>
#include <cstring>

#include "ptx_frontend/parse/expression.h"

namespace heddle::debug {
namespace {

using ptx::Token;

class Reader {
 public:
  Reader(const ptx::Source& source, Directives& output) : lexer_(source), output_(output) {
    while (lexer_.peek().kind != Token::kEnd) {
      const Token token = lexer_.take();
      if (token.kind != Token::kDotted) continue;
      if (token.text == "entry" || token.text == "func") latest_.clear();
      if (token.text == "loc") read_loc(text_place(token.position));
      if (token.text == "section") read_section();
    }
    resolve_references();
    name_functions();
  }

 private:
  using SourcePlace = std::array<uint32_t, 3>;

  struct Reference {
    Section* section;
    uint64_t offset;
    uint32_t bytes;
    std::string_view name;
    std::string_view subtracted;
  };

  struct FunctionName {
    size_t loc;
    std::string_view label;  // Or none, for the start of .debug_str.
    uint64_t offset;
  };

  SourcePlace read_place() {
    return {parse_count(lexer_, "a file"), parse_count(lexer_, "a line"),
            parse_count(lexer_, "a column")};
  }

  uint32_t add_loc(TextPlace at, const SourcePlace& place, uint32_t caller) {
    output_.locs.push_back({at, place[0], place[1], place[2], caller});
    return latest_[place] = output_.locs.size() - 1;
  }

  void read_loc(TextPlace at) {
    const SourcePlace place = read_place();
    uint32_t caller = kNone;
    std::optional<FunctionName> name;
    while (lexer_.accept(",")) {
      if (lexer_.take().text == "function_name") {
        const Token label = lexer_.take();
        name = {0, label.kind == Token::kName ? label.text : "",
                static_cast<uint64_t>(parse_offset(lexer_))};
      } else {
        const SourcePlace call = read_place();
        caller = latest_.contains(call) ? latest_[call] : add_loc(at, call, kNone);
      }
    }
    const uint32_t loc = add_loc(at, place, caller);
    if (name) names_.push_back({loc, name->label, name->offset});
  }

  void read_section() {
    Section& section = output_.sections[lexer_.take().text];
    try {
      lexer_.expect("{");
      while (!lexer_.at("}")) read_row(section);
    } catch (const ptx::PtxError& error) {
      output_.damage = error.what();
      while (lexer_.peek().kind != Token::kEnd && !lexer_.at("}")) lexer_.take();
    }
  }

  void read_row(Section& section) {
    if (lexer_.peek().kind == Token::kName) {
      labels_[lexer_.take().text] = section.bytes.size();
      return lexer_.expect(":");
    }
    const std::optional<ptx::Type> type = ptx::type_named(lexer_.peek().text);
    if (!type || *type < ptx::Type::kB8 || *type > ptx::Type::kB64)
      lexer_.fail_expected(".b8, .b16, .b32 or .b64");
    lexer_.take();
    do {
      read_item(section, bytes_of(*type));
    } while (lexer_.accept(","));
  }

  void read_item(Section& section, uint32_t bytes) {
    uint64_t value = 0;
    if (lexer_.peek().kind == Token::kName) {
      Reference& reference = references_.emplace_back(
          Reference{&section, section.bytes.size(), bytes, lexer_.take().text});
      if (lexer_.accept("+")) {
        value = parse_integer(lexer_);
      } else if (lexer_.accept("-")) {
        reference.subtracted = lexer_.expect(Token::kName, "a label").text;
      }
    } else if (lexer_.peek().kind == Token::kDotted) {
      lexer_.take();
      value = parse_offset(lexer_);
    } else {
      value = parse_integer(lexer_);
    }
    section.bytes.append(reinterpret_cast<const char*>(&value), bytes);
  }

  void resolve_references() {
    for (const auto& [section, offset, bytes, name, subtracted] : references_) {
      if (!labels_.contains(name)) {
        if (subtracted.empty()) section->symbols[offset] = name;
        continue;
      }
      uint64_t value = 0;
      std::memcpy(&value, &section->bytes[offset], bytes);
      value += labels_[name] - (labels_.contains(subtracted) ? labels_[subtracted] : 0);
      std::memcpy(&section->bytes[offset], &value, bytes);
    }
  }

  void name_functions() {
    const std::string& strings = output_.section("debug_str").bytes;
    for (const auto& [loc, label, offset] : names_) {
      if (!label.empty() && !labels_.contains(label)) continue;
      const uint64_t start = (label.empty() ? 0 : labels_[label]) + offset;
      if (start < strings.size()) output_.locs[loc].function = &strings[start];
    }
  }

  ptx::Lexer lexer_;
  Directives& output_;
  std::map<SourcePlace, uint32_t> latest_;
  std::unordered_map<std::string_view, uint64_t> labels_;  // Offsets in their sections.
  std::vector<Reference> references_;
  std::vector<FunctionName> names_;
};

}  // namespace

Directives::Directives(const ptx::Source& source) { Reader(source, *this); }

const Section& Directives::section(std::string_view name) const {
  static const Section absent;
  const auto found = sections.find(name);
  return found == sections.end() ? absent : found->second;
}

}  // namespace heddle::debug
