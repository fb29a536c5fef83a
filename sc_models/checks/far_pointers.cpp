#include "sc_models/checks/far_pointers.h"

namespace heddle::checks {
namespace {

// An array that counts from 1 has its base one element before it.
constexpr uint64_t kLargestElement = 64;

// Over the arguments and their fields.
template <class Test>
bool any_argument(const CheckedLaunch& run, Test test) {
  for (uint32_t offset = 0; offset < run.launch.parameters.size(); offset += sizeof(uint64_t)) {
    if (test(run.objects.parameter(offset))) return true;
  }
  return false;
}

bool runs_backwards(const ptx::Touch& touch) {
  return touch.addresses[std::countr_zero(touch.lanes)] >
         touch.addresses[std::bit_width(touch.lanes) - 1];
}

// What a function was passed, or has loaded, could be any of the arguments.
bool may_be_compared(const CheckedLaunch& run, const Source& pointer) {
  const auto may_be_it = [&](const Source& source) {
    return source == pointer || pointer.kind != Source::kParameter ||
           source.kind == Source::kArgument || source.kind == Source::kLoaded;
  };
  return std::any_of(run.facts.begin(), run.facts.end(), [&](const OpFacts& facts) {
    return std::any_of(facts.compared.begin(), facts.compared.end(), may_be_it);
  });
}

}  // namespace

bool may_be_meant_for(const CheckedLaunch& run, const Anchor& anchor, const Object& reached,
                      const ptx::Touch& touch) {
  const bool is_start = anchor.pointer == anchor.object.start;
  const bool lies_above = reached.start > anchor.pointer;
  if (anchor.is_named || (is_start && lies_above)) return false;
  // Nothing is known of how any other pointer was made.
  if (!any_argument(run, [&](uint64_t value) { return value == anchor.pointer; })) return true;
  if (lies_above) return reached.start - anchor.pointer <= kLargestElement;
  if (anchor.pointer != reached.start + reached.bytes) return false;

  // It is both a start and an end, and counts as the start unless something speaks for the end.
  if (runs_backwards(touch) || run.kernel.name.find("reverse_iterator") != std::string::npos)
    return true;
  return any_argument(run, [&](uint64_t value) { return reached.holds(value); }) &&
         may_be_compared(run, anchor.source);
}

}  // namespace heddle::checks
