// Sentinel values that data loggers and elevation models write for missing data.
#pragma once

#include <math.h>

// The limits of 16-bit and 32-bit integers, huge floats, and runs of nines: -99, -999.9, 9999.
static inline bool rn_is_missing_value_marker(double value) {
    const double magnitude = fabs(value);
    if (magnitude >= 1e20 || value == 65535 || magnitude == 32767 || value == -32768 ||
        magnitude == 2147483647 || value == -2147483648.0 || value == -999.25)
        return true;
    for (int64_t power = 100; power <= 10000000000 && (double)power <= magnitude + 1; power *= 10) {
        const double deficit = (double)power - magnitude; // an f32 may have rounded it
        if (value > 0 && value <= 999)
            continue;
        if (deficit == 1 || fabs(deficit - 0.1) < 4e-3 || fabs(deficit - 0.01) < 1e-3 ||
            fabs(deficit - 0.001) < 1e-4)
            return true;
    }
    return false;
}
