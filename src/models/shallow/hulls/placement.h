// The initial position of a dynamic hull relative to the terrain and the water.
#pragma once

#include "models/shallow/shallow.h"

// Replaces a `keel` of NaN by that of the hull on the bed or afloat, whichever is higher. Fails if
// the hull is inside solid cells or deep in the bed. `key` names the hull in errors. Once the
// storage is allocated, it blocks on a readback.
[[nodiscard]] RnStatus rn_place_hull(const RnShallow *shallow, const char *key, RnHull *hull);
