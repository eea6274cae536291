#include "models/shallow/boundary_keys.h"

// Both are indexed by RnBoundaryType.
const char *const rn_shallow_boundary_names[] = {"wall",         "periodic",     "slip", "open",
                                                 "level",        "discharge",    "",     "",
                                                 "normal_depth", "rating_curve", nullptr};
const char *const rn_nodata_boundary_names[] = {"wall", "", "", "open", nullptr};

// clang-format off
#define CONDITION_KEYS(at)                                                                         \
    {{"type", .type = RN_KEY_CHOICE, .required = true, .choices = rn_shallow_boundary_names},      \
     .offset = (at) + offsetof(RnBoundary, type)},                                                 \
    {{"value", .type = RN_KEY_TABLE, RN_RANGE(-1e9, 1e9)},                                         \
     .offset = (at) + offsetof(RnBoundary, value)},                                                \
    {{"amplitude", .fallback = "0", RN_RANGE(0, 1e5)},                                             \
     .offset = (at) + offsetof(RnBoundary, amplitude)},                                            \
    {{"period", .fallback = "0", RN_RANGE(0, 1e12)},                                               \
     .offset = (at) + offsetof(RnBoundary, period)},                                               \
    {{"slope", RN_RANGE(0, 100), .above_low = true},                                               \
     .offset = (at) + offsetof(RnBoundary, slope)},                                                \
    {{"table", .type = RN_KEY_CURVE, RN_RANGE(0, 1e9), .unit = "m3/s"},                            \
     .offset = (at) + offsetof(RnBoundary, table), .argument_name = "level", .argument_unit = "m"}

static const RnKey side_keys[] = {CONDITION_KEYS(0)};

static const RnKey boundary_line_keys[] = {
    {{"points", .type = RN_KEY_POINTS, .required = true, RN_ANY},
     .offset = offsetof(RnBoundaryLine, points)},
    {{"name", .type = RN_KEY_TEXT}, .offset = offsetof(RnBoundaryLine, name)},
    CONDITION_KEYS(offsetof(RnBoundaryLine, boundary)),
    {{"snap_distance", RN_RANGE(1e-9, 1e9), .unit = "m"},
     .offset = offsetof(RnBoundaryLine, snap_distance)},
};

static const RnKey cross_section_keys[] = {
    {{"points", .type = RN_KEY_POINTS, .required = true, RN_ANY},
     .offset = offsetof(RnCrossSection, points)},
    {{"name", .type = RN_KEY_TEXT}, .offset = offsetof(RnCrossSection, name)},
};
// clang-format on

const RnKeys rn_shallow_side_keys = {side_keys, RN_COUNT(side_keys)};
const RnKeys rn_boundary_line_keys = {boundary_line_keys, RN_COUNT(boundary_line_keys)};
const RnKeys rn_cross_section_keys = {cross_section_keys, RN_COUNT(cross_section_keys)};
