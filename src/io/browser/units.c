// The unit back end for browsers, which have no UDUNITS-2: common units, their powers and their
// quotients. Any other unit is reported as unknown.
#include "io/units.h"

#include <math.h>

// A dimension is encoded as the sum of its base exponents times these weights.
enum { LENGTH = 1, TIME = 100, PRESSURE = 10000, TEMPERATURE = 1000000 };

typedef struct Unit {
    const char *name;
    int dimension;
    double scale; // to SI
} Unit;

// clang-format off
static const Unit units[] = {
    {"1", 0, 1}, {"rad", 0, 1}, {"degree", 0, M_PI / 180}, {"turn", 0, 2 * M_PI},
    {"s", TIME, 1}, {"ms", TIME, 1e-3}, {"min", TIME, 60}, {"h", TIME, 3600}, {"d", TIME, 86400},
    {"Hz", -TIME, 1}, {"rpm", -TIME, M_PI / 30},
    {"m", LENGTH, 1}, {"mm", LENGTH, 1e-3}, {"cm", LENGTH, 1e-2}, {"km", LENGTH, 1e3},
    {"in", LENGTH, 0.0254}, {"ft", LENGTH, 0.3048}, {"mile", LENGTH, 1609.344},
    {"L", 3 * LENGTH, 1e-3}, {"ML", 3 * LENGTH, 1e3}, {"knot", LENGTH - TIME, 1852.0 / 3600},
    {"Pa", PRESSURE, 1}, {"hPa", PRESSURE, 1e2}, {"kPa", PRESSURE, 1e3}, {"mbar", PRESSURE, 1e2},
    {"bar", PRESSURE, 1e5},
    {"K", TEMPERATURE, 1}, {"degC", TEMPERATURE, 1}, {"degF", TEMPERATURE, 5.0 / 9},
};
// clang-format on

static const Unit *find_unit(const char *name, size_t length) {
    for (int k = 0; k < RN_COUNT(units); k++)
        if (strlen(units[k].name) == length && strncmp(units[k].name, name, length) == 0)
            return &units[k];
    return nullptr;
}

// Parses a product of factors such as "m3" and "s-1", separated by "/" or a space.
static bool parse_unit(const char *text, Unit *product) {
    *product = (Unit){.scale = 1};
    for (bool divides = false;; divides = *text++ == '/') {
        const size_t length = *text == '1' ? 1 : strcspn(text, "/ -123");
        const Unit *factor = find_unit(text, length);
        if (!factor)
            return false;
        text += length;
        const bool has_minus = text[0] == '-' && text[1] >= '1' && text[1] <= '3';
        text += has_minus;
        const int power =
            factor->name[0] != '1' && *text >= '1' && *text <= '3' ? *text++ - '0' : 1;
        const bool is_inverse = divides != has_minus;
        for (int k = 0; k < power; k++) {
            product->scale =
                is_inverse ? product->scale / factor->scale : product->scale * factor->scale;
            product->dimension += is_inverse ? -factor->dimension : factor->dimension;
        }
        if (*text != '/' && *text != ' ')
            return !*text;
    }
}

// In kelvin, the only target unit for temperatures.
static double get_zero_point(const char *unit) {
    return strcmp(unit, "degC") == 0 ? 273.15 : strcmp(unit, "degF") == 0 ? 459.67 * 5 / 9 : 0;
}

RnStatus rn_compare_units(RnContext *context, const char *unit, const char *target,
                          RnUnitConversion *conversion) {
    (void)context;
    Unit from, to;
    if (!parse_unit(unit, &from) || !parse_unit(target, &to))
        *conversion = (RnUnitConversion){.match = RN_UNIT_UNKNOWN};
    else
        *conversion = (RnUnitConversion){from.dimension == to.dimension ? RN_UNIT_CONVERTIBLE
                                                                        : RN_UNIT_INCOMPATIBLE,
                                         from.scale / to.scale, get_zero_point(unit)};
    return RN_OK;
}
