// Elevations are stored in f32 relative to a datum, which is subtracted in f64. The datum lies near
// the elevation that is nearest to sea level, so that no value has less precision than without it.
#pragma once

// Returns whichever is nearer to 0, and `nearest` if `elevation` is NaN. Start from infinity.
static inline double rn_select_nearest_to_zero(double nearest, double elevation) {
    return __builtin_fabs(elevation) < __builtin_fabs(nearest) ? elevation : nearest;
}

// Rounds to a multiple of 100 m; infinity gives 0. Within 50 m of the datum, f32 resolves 4e-6 m.
static inline double rn_choose_elevation_datum(double nearest) {
    return __builtin_isfinite(nearest) ? 100 * __builtin_floor(nearest / 100 + 0.5) : 0;
}

// A level of -1e6 m marks a dry cell. It is kept, so that it stays within the range of elevations.
static inline double rn_subtract_datum(double elevation, double datum) {
    return elevation == -1e6 ? elevation : elevation - datum;
}
