#include "grid/brush.kernel.h"

// Adds the line integral of the Gaussian brush along a segment. The closed form makes the result
// independent of how a stroke is subdivided: the integral of exp(-s^2) is sqrt(pi) / 2 erf(s).
LANE_KERNEL stroke_field(const StrokeField *args, Index2 idx) {
    const Pair offset = get_brush_offset(args->brush, idx, args->offset_x, args->offset_y);
    const Real along = offset.re * args->direction_x + offset.im * args->direction_y;
    const Real across = offset.im * args->direction_x - offset.re * args->direction_y;
    const Mask in_range =
        (abs_real(along) < args->half_length + BRUSH_CUTOFF) & (abs_real(across) < BRUSH_CUTOFF);
    if (!any_lane(in_range))
        return;
    const Real weight = 0.88622693f * exp_negative(across * across) *
                        (erf_real(along + args->half_length) - erf_real(along - args->half_length));
    for (int channel = 0; channel < 3; channel++) {
        if (channel < args->field.channels) {
            const Field field = get_channel(args->field, channel);
            const Real old_value = load_cell(field, idx.i, idx.j);
            const Real new_value =
                clamp_real(old_value + weight * args->brush.amount[channel], args->low, args->high);
            store_cell(field, idx.i, idx.j, select_real(in_range, new_value, old_value));
        }
    }
}
