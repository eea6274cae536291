// The rows of the shallow-water key table for boundaries and cross-sections.
#pragma once

#include "core/keys.h"
#include "runnel/shallow.h"

extern const char *const rn_shallow_boundary_names[], *const rn_nodata_boundary_names[];
extern const RnKeys rn_shallow_side_keys, rn_boundary_line_keys, rn_cross_section_keys;

// clang-format off
#define RN_SHALLOW_SIDE_KEY(name, side)                                                            \
    {{"boundary." name, .type = RN_KEY_BOUNDARY, .fallback = "wall",                               \
      .choices = rn_shallow_boundary_names,                                                        \
      .help = "A type, or a mapping with `type` and its values: `value` for `level` (m) and "      \
              "`discharge` (m3/s inwards), `slope` for `normal_depth`, `table` for "               \
              "`rating_curve`."},                                                                  \
     .offset = offsetof(RnShallowDef, boundary[side]), .members = &rn_shallow_side_keys}

#define RN_BOUNDARY_KEYS                                                                           \
    RN_SHALLOW_SIDE_KEY("x_min", RN_X_MIN),                                                        \
    RN_SHALLOW_SIDE_KEY("x_max", RN_X_MAX),                                                        \
    RN_SHALLOW_SIDE_KEY("y_min", RN_Y_MIN),                                                        \
    RN_SHALLOW_SIDE_KEY("y_max", RN_Y_MAX),                                                        \
    {{"boundary.nodata", .type = RN_KEY_CHOICE, .fallback = "wall",                                \
      .choices = rn_nodata_boundary_names,                                                         \
      .help = "The condition on the faces between data and NODATA."},                              \
     .offset = offsetof(RnShallowDef, nodata_boundary)}

#define RN_BOUNDARY_LINES_KEY                                                                      \
    {{"boundary_lines", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_FEATURES,            \
      .help = "Conditions along parts of the edge of the domain or of its data: `name`, "          \
              "`points`, and a boundary's `type` and values."},                                    \
     .offset = offsetof(RnShallowDef, boundary_lines), .members = &rn_boundary_line_keys,          \
     .item_size = sizeof(RnBoundaryLine), .geometry = RN_GEOMETRY_LINE}

#define RN_CROSS_SECTIONS_KEY                                                                      \
    {{"cross_sections", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_FEATURES,            \
      .help = "Polylines, each with `name` and `points`, through which the discharge is "          \
              "recorded: positive from left to right, looking from the first point to the last."}, \
     .offset = offsetof(RnShallowDef, cross_sections), .members = &rn_cross_section_keys,          \
     .item_size = sizeof(RnCrossSection), .geometry = RN_GEOMETRY_LINE}
// clang-format on
