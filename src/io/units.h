// Parsing of informal unit spellings in files, and conversion to the unit of a key.
#pragma once

#include "io/io.h"

enum { RN_MAX_UNIT_LENGTH = 160 };

typedef enum RnUnitMatch {
    RN_UNIT_CONVERTIBLE,
    RN_UNIT_UNKNOWN,
    RN_UNIT_INCOMPATIBLE,
    RN_UNIT_AMBIGUOUS
} RnUnitMatch;

// converted = scale * value + offset
typedef struct RnUnitConversion {
    RnUnitMatch match;
    double scale, offset;
} RnUnitConversion;

// `unit` may be an engineer's spelling (cfs, mm/hr, m AOD), and `target` is in UDUNITS-2's syntax.
// It fails only if a conversion needs UDUNITS-2 and that does not load.
[[nodiscard]] RnStatus rn_find_unit_conversion(RnContext *context, const char *unit,
                                               const char *target, RnUnitConversion *conversion);

// Whether every word of `text` is a common spelling of a unit. UDUNITS-2 cannot decide this for a
// part of a name: it reads "a" as the are, "dam" as the decametre and "pm" as the picometre.
bool rn_is_common_unit(const char *text);

// The back end, for two expressions in UDUNITS-2's syntax: udunits2/convert.c, or browser/units.c
// in a browser.
[[nodiscard]] RnStatus rn_compare_units(RnContext *context, const char *unit, const char *target,
                                        RnUnitConversion *conversion);
