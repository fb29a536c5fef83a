#pragma once

#include <forward_list>

#include "ptx_frontend/debug/syntax.h"
#include "ptx_frontend/debug/variables.h"

namespace heddle::debug {

// Works in one frame. The data that it gives are valid while it lives. All of these throw Error.
class Evaluator {
 public:
  using Node = Expression::Node;

  explicit Evaluator(const Viewpoint& viewpoint) : access_(viewpoint) {}

  // It is parsed again if it has casts that looked like something else.
  Datum evaluate(const Node& root, std::string_view text);
  // What a reference stands for. Anything else is itself.
  Datum referent(const Datum& datum) const;
  // A number or a pointer. An array gives a pointer to its start.
  Datum scalar(const Datum& datum);
  bool is_true(const Datum& datum);
  // Of a scalar.
  uint64_t generic_address(const Datum& scalar) const;

  // evaluator_names.cpp
  Variables::View& view();
  Datum datum_of(const Variable& variable);

  const Access& access() const { return access_; }

 private:
  Datum evaluate(const Node& node);
  Datum operand(const Node& node, size_t index) { return referent(evaluate(node.operands[index])); }
  Datum dry_operand(const Node& node, size_t index);
  Datum member(const Node& node);
  Datum index(const Node& node);
  Datum repeat(const Node& node);
  Datum unary(const Node& node);
  Datum logical(const Node& node);
  Datum choose(const Node& node);
  Datum assign(const Node& node);
  Datum dereference(const Datum& datum);
  Datum address_of(const Datum& datum);
  Datum binary(Operator operation, const Datum& left, const Datum& right);
  Datum cast(const Datum& datum, const DataType& type);
  Datum cast_to_pointer(const Datum& scalar, const DataType& type);
  const DataType& keep(DataType type) { return types_.emplace_front(std::move(type)); }

  // evaluator_names.cpp
  std::optional<Datum> find_name(const std::string& name, uint32_t hidden);
  Datum name(const Node& node);
  Datum register_named(const std::string& name);
  const DataType* find_type(const std::string& name);
  const DataType& resolve(const TypeSyntax& syntax);

  Access access_;
  Variables::View* view_ = nullptr;
  size_t call_ = 0;
  std::forward_list<DataType> types_;
};

}  // namespace heddle::debug
