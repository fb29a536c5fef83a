#include "ptx_frontend/debug/inspect.h"

#include "ptx_frontend/debug/thread.h"

namespace heddle::debug {
namespace {
[[noreturn]] void refuse() { throw Error("Expressions are not supported."); }
}  // namespace

std::vector<Frame> stack_of(Thread& thread, const Symbols& symbols) {
  std::vector<Frame> frames;
  for (const Thread::Call& call : thread.calls) {
    const size_t count = symbols.scopes(call.position).size();
    for (size_t i = 0; i < count; ++i)
      frames.push_back({symbols.place(call.position, i), i + 1 < count});
  }
  return frames;
}
std::vector<Value> variables_in(const Viewpoint&) { refuse(); }
std::vector<Value> registers_in(const Viewpoint&) { refuse(); }
std::optional<Value> returned_value(Thread&, const Symbols&) { return std::nullopt; }
Expression::Expression(std::string_view text) : text_(text) {}
Value Expression::evaluate(const Viewpoint&, char) const { refuse(); }
std::vector<Value> Expression::children(const Viewpoint&, uint64_t, uint64_t) const { refuse(); }
bool Expression::is_true(const Viewpoint&) const { refuse(); }
uint64_t Expression::as_address(const Viewpoint&) const { refuse(); }
Expression::Object Expression::as_object(const Viewpoint&) const { refuse(); }

}  // namespace heddle::debug
