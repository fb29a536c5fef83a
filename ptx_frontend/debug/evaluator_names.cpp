// What an expression's names stand for.
#include <fmt/core.h>

#include "ptx_frontend/debug/evaluator.h"
#include "ptx_frontend/debug/thread.h"
#include "ptx_frontend/exec/context.h"

namespace heddle::debug {
namespace {

Datum triple(const DataType& type, const ptx::Dim3& values) {
  return Datum::of(type, values[0] | Bits{values[1]} << 32 | Bits{values[2]} << 64);
}

std::optional<Datum> built_in(std::string_view name, const Thread& thread) {
  static const DataType* const index = builtin_type("uint3");
  static const DataType* const size = builtin_type("dim3");
  const ptx::Launch& launch = *thread.launch;
  if (name == "threadIdx" || name == "%tid")
    return triple(*index, ptx::coordinates(thread.index, launch.block));
  if (name == "blockIdx" || name == "%ctaid")
    return triple(*index, ptx::coordinates(thread.placement.block, launch.grid));
  if (name == "blockDim" || name == "%ntid") return triple(*size, launch.block);
  if (name == "gridDim" || name == "%nctaid") return triple(*size, launch.grid);
  if (name == "warpSize" || name == "WARP_SZ") return Datum::of(integer_type(4, true), ptx::kLanes);
  if (name == "%gridid") return Datum::of(integer_type(8, false), launch.id);

  const uint32_t self = 1U << thread.index % ptx::kLanes;
  const std::pair<std::string_view, uint32_t> words[] = {
      {"%laneid", thread.index % ptx::kLanes},
      {"%warpid", thread.index / ptx::kLanes},
      {"%nwarpid", launch.sm_warps},
      {"%smid", thread.placement.sm},
      {"%nsmid", launch.sm_count},
      {"%lanemask_eq", self},
      {"%lanemask_lt", self - 1},
      {"%lanemask_le", self | (self - 1)},
      {"%lanemask_ge", ~(self - 1)},
      {"%lanemask_gt", ~(self | (self - 1))},
      {"%dynamic_smem_size", launch.dynamic_shared_bytes}};
  for (const auto& [known, value] : words) {
    if (known == name) return Datum::of(integer_type(4, false), value);
  }
  return std::nullopt;
}

}  // namespace

Variables::View& Evaluator::view() {
  if (view_ != nullptr) return *view_;
  const Viewpoint& viewpoint = access_.viewpoint();
  if (viewpoint.thread == nullptr || viewpoint.symbols == nullptr)
    throw Error("No frame selected.");
  size_t scope = viewpoint.frame;
  for (call_ = 0; call_ < viewpoint.thread->calls.size(); ++call_) {
    const uint32_t position = viewpoint.thread->calls[call_].position;
    const size_t count = viewpoint.symbols->scopes(position).size();
    if (scope < count) return *(view_ = &Variables::of(*viewpoint.symbols).view(position, scope));
    scope -= count;
  }
  throw Error(fmt::format("No frame at level {}.", viewpoint.frame));
}

Datum Evaluator::datum_of(const Variable& variable) {
  view();
  Datum datum = access_.datum_of(*variable.type, variable.site, call_);
  const DataType& type = datum.plain();
  if (variable.site.is_dynamic && type.kind == DataType::kArray && type.target->bytes != 0) {
    const uint32_t bytes = access_.viewpoint().thread->launch->dynamic_shared_bytes;
    datum.type = &keep(array_of(*type.target, bytes / type.target->bytes));
  }
  return datum;
}

std::optional<Datum> Evaluator::find_name(const std::string& name, uint32_t hidden) {
  const Viewpoint& viewpoint = access_.viewpoint();
  if (viewpoint.thread == nullptr) return std::nullopt;
  if (viewpoint.symbols == nullptr || viewpoint.thread->calls.empty())
    return built_in(name, *viewpoint.thread);
  const Variable* object = nullptr;
  for (const Variable& variable : view().locals) {
    if (variable.name == name && hidden-- == 0) return datum_of(variable);
    if (variable.is_argument && variable.name == "this") object = &variable;
  }
  if (object != nullptr && object->type->plain().kind == DataType::kPointer) {
    const auto member =
        Datum::at(*object->type->plain().target, 0, ptx::Space::kGeneric).find_member(name);
    if (member && hidden-- == 0)
      return access_.follow(access_.load(datum_of(*object))).find_member(name);
  }
  if (hidden != 0) return std::nullopt;
  if (const std::optional<Datum> datum = built_in(name, *viewpoint.thread)) return datum;
  Variables& variables = Variables::of(*viewpoint.symbols);
  const Variable* variable = variables.find_outer(view(), name);
  if (variable == nullptr) variable = variables.find_in_ptx(view(), name);
  return variable == nullptr ? std::nullopt : std::optional(datum_of(*variable));
}

Datum Evaluator::name(const Node& node) {
  if (const std::optional<Datum> datum = find_name(node.name, node.hidden)) return *datum;
  if (find_type(node.name) != nullptr) throw Error("Attempt to use a type name as an expression");
  std::string message = fmt::format("No symbol \"{}\" in current context.", node.name);
  if (view_ != nullptr && !view_->function->has_variables()) {
    message += view_->function->module.damage.empty()
                   ? " The function was built without -G, which source variables need."
                   : " The module's debug data are damaged.";
  }
  throw Error(message);
}

Datum Evaluator::register_named(const std::string& name) {
  const Viewpoint& viewpoint = access_.viewpoint();
  if (viewpoint.thread == nullptr) throw Error("No registers.");
  if (const std::optional<Datum> datum = built_in(name, *viewpoint.thread)) return *datum;
  Variables::View& frame = view();
  if (const Variable* variable = Variables::of(*viewpoint.symbols).find_in_ptx(frame, name))
    return datum_of(*variable);
  if (name == "%pc") {
    const DataType& code =
        keep({.kind = DataType::kFunction, .bytes = 1, .target = builtin_type("void")});
    return Datum::of(keep(pointer_to(code)), viewpoint.symbols->pc_of(frame.position));
  }
  throw Error(fmt::format("No register \"{}\" in current context.", name));
}

const DataType* Evaluator::find_type(const std::string& name) {
  const Viewpoint& viewpoint = access_.viewpoint();
  const DataType* const known = builtin_type(name);
  if (viewpoint.symbols == nullptr || (known != nullptr && known->is_arithmetic())) return known;
  const bool has_frame = viewpoint.thread != nullptr && !viewpoint.thread->calls.empty();
  const DataType* const own =
      Variables::of(*viewpoint.symbols).find_type(has_frame ? &view() : nullptr, name);
  return own != nullptr ? own : known;
}

const DataType& Evaluator::resolve(const TypeSyntax& syntax) {
  const DataType* type = find_type(syntax.name);
  if (type == nullptr)
    throw Error(fmt::format("No symbol \"{}\" in current context.", syntax.name));
  for (const TypeSyntax::Step& step : syntax.steps) {
    if (step.kind == TypeSyntax::Step::kPointer) {
      type = &keep(pointer_to(*type));
    } else if (step.kind == TypeSyntax::Step::kArray) {
      if (step.count > INT64_MAX / std::max<uint64_t>(type->bytes, 1))
        throw Error("The array is too large.");
      type = &keep(array_of(*type, step.count));
    } else if (step.kind == TypeSyntax::Step::kSpace) {
      type = &keep(in_space(*type, *space_of_qualifier(step.word)));
    } else {
      type = &keep(qualified(*type, step.word));
    }
  }
  return *type;
}

}  // namespace heddle::debug
