// The rows of the shallow-water key table for levees and culverts.
#pragma once

#include "core/keys.h"
#include "runnel/shallow.h"

extern const RnKeys rn_levee_keys, rn_culvert_keys;

// clang-format off
#define RN_STRUCTURE_KEYS                                                                          \
    {{"levees", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_FEATURES,                    \
      .help = "Walls that overtop as weirs: `points` and `crest_elevation`, or a vector `file`."}, \
     .offset = offsetof(RnShallowDef, levees), .members = &rn_levee_keys,                          \
     .item_size = sizeof(RnLevee), .geometry = RN_GEOMETRY_LINE},                                  \
    {{"culverts", .type = RN_KEY_LIST, .fallback = "[]", .high = 16384,                            \
      .help = "Pipes and boxes: `name`, `inlet`, `outlet`, and `diameter` or `width` and "         \
              "`height`."},                                                                        \
     .offset = offsetof(RnShallowDef, culverts), .members = &rn_culvert_keys,                      \
     .item_size = sizeof(RnCulvert), .geometry = RN_GEOMETRY_LINE}
// clang-format on
