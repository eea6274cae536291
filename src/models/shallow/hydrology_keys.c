#include "models/shallow/hydrology_keys.h"

const char *const rn_infiltration_names[] = {"none", "constant", "green_ampt", "curve_number",
                                             nullptr};

// clang-format off
static const RnKey friction_zone_keys[] = {
    RN_SHAPE_KEYS(offsetof(RnFrictionZone, shape)),
    {{"manning", .required = true, RN_RANGE(0, RN_MAX_MANNING), .unit = "s/m^(1/3)"},
     .offset = offsetof(RnFrictionZone, manning), .absent_is_nan = true},
};
// clang-format on

const RnKeys rn_friction_zone_keys = {friction_zone_keys, RN_COUNT(friction_zone_keys)};
