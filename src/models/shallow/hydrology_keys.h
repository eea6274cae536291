// The rows of the shallow-water key table for roughness zones, infiltration and flood maps.
#pragma once

#include "core/keys.h"
#include "runnel/shallow.h"

enum { RN_MAX_MANNING = 10, RN_MAX_INTENSITY = 10000000, RN_MAX_SUCTION_HEAD = 100 };

extern const char *const rn_infiltration_names[]; // by RnInfiltrationType
extern const RnKeys rn_friction_zone_keys;

// clang-format off
#define RN_FRICTION_ZONES_KEY                                                                      \
    {{"friction.zones", .type = RN_KEY_LIST, .fallback = "[]", .high = RN_MAX_FEATURES,            \
      .help = "Shapes that each have their own `manning`. Later ones take precedence."},           \
     .offset = offsetof(RnShallowDef, friction_zones), .members = &rn_friction_zone_keys,          \
     .item_size = sizeof(RnFrictionZone), .geometry = RN_GEOMETRY_AREA}

#define RN_SOIL_KEY(name, member, max_value, unit_name, text)                                      \
    {{"infiltration." name, .type = RN_KEY_FIELD, RN_RANGE(0, max_value), .unit = (unit_name),     \
      .help = (text)}, .offset = offsetof(RnShallowDef, infiltration.member),                      \
     RN_INPUT(RN_USE_CELLS)}

#define RN_INFILTRATION_KEYS                                                                       \
    {{"infiltration.type", .type = RN_KEY_CHOICE, .fallback = "none",                              \
      .choices = rn_infiltration_names,                                                            \
      .help = "The infiltration model. Each of its values is a constant or an array [ny, nx]."},   \
     .offset = offsetof(RnShallowDef, infiltration.type)},                                         \
    RN_SOIL_KEY("rate_mm_per_hour", rate, RN_MAX_INTENSITY, "mm/h",                                \
                "For `constant`: the infiltration capacity; 0 is impervious."),                    \
    RN_SOIL_KEY("conductivity_mm_per_hour", conductivity, RN_MAX_INTENSITY, "mm/h",                \
                "For `green_ampt`: the saturated hydraulic conductivity; 0 is impervious."),       \
    RN_SOIL_KEY("suction_head", suction_head, RN_MAX_SUCTION_HEAD, "m",                            \
                "For `green_ampt`: the suction head at the wetting front."),                       \
    RN_SOIL_KEY("moisture_deficit", moisture_deficit, 1, nullptr,                                  \
                "For `green_ampt`: the porosity minus the initial water content."),                \
    RN_SOIL_KEY("curve_number", curve_number, 100, nullptr,                                        \
                "For `curve_number`: the SCS curve number; 0 and 100 are impervious.")

#define RN_FLOOD_DEPTH_KEY                                                                         \
    {{"flood_depth", RN_RANGE(1e-12, 1e4), .unit = "m",                                            \
      .help = "Flood maps leave out water that is no deeper than this. The default is 0.01 m, or " \
              "1% of the smaller spacing if that is less."},                                       \
     .offset = offsetof(RnShallowDef, flood_depth)}
// clang-format on
