// A pointer may lie outside the object that it is meant for: an end does, and so does the base of
// an array that counts from 1.
#pragma once

#include "sc_models/checks/anchors.h"

namespace heddle::checks {

// For an access that has left the anchor's object, and lies wholly in `reached`.
bool may_be_meant_for(const CheckedLaunch& run, const Anchor& anchor, const Object& reached,
                      const ptx::Touch& touch);

}  // namespace heddle::checks
