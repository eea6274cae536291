#pragma once

#include "grid/brush_kernels.h"
#include "grid/grid.kernel.h"

KERNEL_FUNCTION Real wrap_minimum_image(Real distance, float period) {
    return distance - period * to_real(floor_to_ints(distance * (1.0f / period) + 0.5f));
}

// The vector from the brush centre to the point (offset_x, offset_y) of the cell, in brush radii.
KERNEL_FUNCTION Pair get_brush_offset(Brush brush, Index2 idx, float offset_x, float offset_y) {
    const Real x = to_real(iota(idx.i)) + (offset_x - brush.x);
    const Real y = splat(to_float(idx.j) + (offset_y - brush.y));
    return (Pair){wrap_minimum_image(x, brush.period_x) * brush.inverse_radius_x,
                  wrap_minimum_image(y, brush.period_y) * brush.inverse_radius_y};
}

KERNEL_FUNCTION Real evaluate_gaussian(Real distance_squared) {
    const Mask in_range = distance_squared < BRUSH_CUTOFF * BRUSH_CUTOFF;
    if (!any_lane(in_range))
        return splat(0.0f);
    return select_real(in_range, exp_negative(distance_squared), splat(0.0f));
}

KERNEL_FUNCTION Real compute_brush_weight(Brush brush, Index2 idx, float offset_x, float offset_y) {
    const Pair offset = get_brush_offset(brush, idx, offset_x, offset_y);
    return evaluate_gaussian(offset.re * offset.re + offset.im * offset.im);
}
