#include "models/shallow/structure_keys.h"

#define LEVEE_MEMBER(member) .offset = offsetof(RnLevee, member)
#define CULVERT_MEMBER(member) .offset = offsetof(RnCulvert, member)
#define ELEVATION RN_RANGE(-1e6, 1e6), .unit = "m"
#define BARREL_SIZE RN_RANGE(1e-4, 1e3), .unit = "m"

static const char *const entrance_names[] = {"headwall", "flared", "projecting", nullptr};

// clang-format off
static const RnKey levee_keys[] = {
    {{"points", .type = RN_KEY_POINTS, .required = true, RN_ANY}, LEVEE_MEMBER(points)},
    {{"crest_elevation", .type = RN_KEY_POINT_VALUES, .required = true, ELEVATION},
     LEVEE_MEMBER(crest_elevation)},
    {{"weir_coefficient", RN_RANGE(1e-3, 100)}, LEVEE_MEMBER(weir_coefficient)},
};

static const RnKey culvert_keys[] = {
    {{"name", .type = RN_KEY_TEXT}, CULVERT_MEMBER(name)},
    {{"inlet", .count = 2, .required = true, RN_ANY}, CULVERT_MEMBER(inlet)},
    {{"outlet", .count = 2, .required = true, RN_ANY}, CULVERT_MEMBER(outlet)},
    {{"diameter", BARREL_SIZE}, CULVERT_MEMBER(diameter)},
    {{"width", BARREL_SIZE}, CULVERT_MEMBER(width)},
    {{"height", BARREL_SIZE}, CULVERT_MEMBER(height)},
    {{"inlet_invert", ELEVATION}, CULVERT_MEMBER(inlet_invert),
     .presence_flag = 1 + offsetof(RnCulvert, has_inlet_invert)},
    {{"outlet_invert", ELEVATION}, CULVERT_MEMBER(outlet_invert),
     .presence_flag = 1 + offsetof(RnCulvert, has_outlet_invert)},
    {{"flap_gate", .type = RN_KEY_BOOLEAN, .fallback = "false"}, CULVERT_MEMBER(flap_gate)},
    {{"barrel_count", .type = RN_KEY_INTEGER, RN_RANGE(1, 1000)}, CULVERT_MEMBER(barrel_count)},
    {{"entrance", .type = RN_KEY_CHOICE, .fallback = "headwall", .choices = entrance_names},
     CULVERT_MEMBER(entrance)},
    {{"entrance_loss", RN_RANGE(0, 100), .above_low = true}, CULVERT_MEMBER(entrance_loss)},
    {{"manning", RN_RANGE(0, 10), .above_low = true}, CULVERT_MEMBER(manning)},
    {{"length", RN_RANGE(1e-4, 1e6), .unit = "m"}, CULVERT_MEMBER(length)},
};
// clang-format on

const RnKeys rn_levee_keys = {levee_keys, RN_COUNT(levee_keys)};
const RnKeys rn_culvert_keys = {culvert_keys, RN_COUNT(culvert_keys)};
