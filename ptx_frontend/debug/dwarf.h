// The tree of .debug_info. Addresses in PTX are names, which no DWARF library expects.
#pragma once

#include <optional>

#include "ptx_frontend/debug/directives.h"

namespace heddle::debug::dwarf {

// clang-format off
enum class Tag : uint16_t {
  kArray = 0x01, kClass = 0x02, kEnumeration = 0x04, kParameter = 0x05, kBlock = 0x0B,
  kMember = 0x0D, kPointer = 0x0F, kReference = 0x10, kUnit = 0x11, kStructure = 0x13,
  kFunctionType = 0x15, kTypedef = 0x16, kUnion = 0x17, kInheritance = 0x1C, kInlined = 0x1D,
  kMemberPointer = 0x1F, kSubrange = 0x21, kBaseType = 0x24, kConst = 0x26, kEnumerator = 0x28,
  kFunction = 0x2E, kVariable = 0x34, kVolatile = 0x35, kRestrict = 0x37, kNamespace = 0x39,
  kUnspecifiedType = 0x3B, kRvalueReference = 0x42,
};

enum class At : uint16_t {
  kLocation = 0x02, kName = 0x03, kByteSize = 0x0B, kBitOffset = 0x0C, kBitSize = 0x0D,
  kLowPc = 0x11, kHighPc = 0x12, kConstValue = 0x1C, kProducer = 0x25, kUpperBound = 0x2F,
  kAbstractOrigin = 0x31, kAddressClass = 0x33, kCount = 0x37, kMemberLocation = 0x38,
  kDeclFile = 0x3A, kDeclLine = 0x3B, kDeclaration = 0x3C, kEncoding = 0x3E,
  kSpecification = 0x47, kType = 0x49, kCallFile = 0x58, kCallLine = 0x59, kDataBitOffset = 0x6B,
  kEnumClass = 0x6D, kLinkageName = 0x6E, kOldLinkageName = 0x2007,
};
// clang-format on

// Reads part of a section. Throws Error at its end.
class Cursor {
 public:
  Cursor(const Section& section, uint64_t offset, uint64_t bytes = ~uint64_t{0});

  bool at_end() const { return offset_ == end_; }
  uint64_t offset() const { return offset_; }
  // The label or variable whose address comes next, if any.
  std::string_view symbol() const;

  std::string_view bytes(uint64_t count);
  uint64_t fixed(uint32_t count);
  uint64_t unsigned_leb() { return leb(false); }
  uint64_t signed_leb() { return leb(true); }
  std::string_view string();

 private:
  uint64_t leb(bool is_signed);

  const Section* section_;
  uint64_t offset_;
  uint64_t end_;
};

struct Attribute {
  // A block's `number` is its offset in the section, and a reference's is an entry's index.
  enum Kind : uint8_t { kNumber, kSigned, kText, kBlock, kReference, kAddress };

  At name{};
  Kind kind = kNumber;
  uint64_t number = 0;
  std::string_view text;  // A string, a block's bytes, or an address's symbol.
};

struct Entry {
  Tag tag{};
  uint32_t parent = kNone;
  uint32_t end = 0;  // Its descendants follow it, up to here.
  std::vector<Attribute> attributes;
};

class Tree {
 public:
  Tree() = default;
  // Throws Error.
  explicit Tree(const Directives& directives);

  const Attribute* own(uint32_t entry, At name) const;
  // These also look in the entry's abstract origin and its specification.
  const Attribute* find(uint32_t entry, At name) const;
  uint64_t number(uint32_t entry, At name, uint64_t otherwise = 0) const;
  std::string_view text(uint32_t entry, At name) const;
  uint32_t reference(uint32_t entry, At name) const;
  std::string_view linkage_name(uint32_t entry) const;
  // With the namespaces and classes around it.
  std::string qualified_name(uint32_t entry) const;

  std::vector<uint32_t> children(uint32_t entry) const;

  std::vector<Entry> entries;
};

}  // namespace heddle::debug::dwarf
