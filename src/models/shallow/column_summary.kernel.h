// What the last pass of a step records for each column of a block: its speeds, whether it moves,
// and whether it has diverged.
#pragma once

#include "models/shallow/tile.kernel.h"

typedef struct ColumnSummary {
    Real cfl_speed, flow_speed; // maxima
    Real motion;                // a sum of speeds, which keeps a value that is not finite
} ColumnSummary;

KERNEL_FUNCTION ColumnSummary make_empty_summary(void) {
    return (ColumnSummary){splat(0.0f), splat(0.0f), splat(0.0f)};
}

// The velocity v of the ghost column at the high side does not count: it depends on cells beyond
// the ghost layers, whose values depend on the lane width.
KERNEL_FUNCTION Real compute_flow_speed(const UpdateMomentum *args, Index2 cell, Real u, Real v) {
    return args->weight_x * abs_real(u) +
           zero_unless(is_in_row(args->water, cell.i), args->weight_y * abs_real(v));
}

// `earlier_speed` is any other speed that the cell had in this step.
KERNEL_FUNCTION ColumnSummary add_to_summary(ColumnSummary summary, Real flow_speed,
                                             Real wave_speed, Real earlier_speed) {
    return (ColumnSummary){max_real(summary.cfl_speed, flow_speed + wave_speed),
                           max_real(summary.flow_speed, flow_speed),
                           summary.motion + (flow_speed + earlier_speed)};
}

KERNEL_FUNCTION void store_column_summary(const UpdateMomentum *args, Index2 first_cell,
                                          ColumnSummary summary) {
    const Mask is_inside = iota(first_cell.i) < args->step.region.box.right;
    const Index2 idx = {first_cell.i, first_cell.j >> 3};
    store_channel_at(args->cfl_speeds, CFL_SPEED, idx, zero_unless(is_inside, summary.cfl_speed));
    store_channel_at(args->cfl_speeds, FLOW_SPEED, idx, zero_unless(is_inside, summary.flow_speed));
    if (any_lane(is_inside & (summary.motion > 0.0f)))
        mark_block_moving(args->flags, args->step.blocks, first_cell);
    if (any_lane(is_inside & (is_not_finite(summary.motion + summary.cfl_speed) |
                              (summary.cfl_speed > args->diverged_cfl_speed))))
        set_if_zero(args->error_flag, 0, args->step_tag);
}
