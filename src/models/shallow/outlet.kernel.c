// Classifies each open side as a lake or sea at a fixed level, or as a river outlet. A whole side
// changes at once, because a lake would otherwise feed the outlet next to it.
#include "models/shallow/boundary.kernel.h"

// A river through a lake carries at least this fraction of the normal discharge for its depth.
static const float MIN_RIVER_DISCHARGE = 0.05f;

// The criteria for a river. Each is met if its sum over the side is positive.
enum { PARALLEL_SURFACE, FLUSHED_VOLUME, RIVER_DISCHARGE };

// The count of faces near the boundary at which the surface is parallel to the bed, minus the count
// at which it is not.
KERNEL_FUNCTION float count_parallel_faces(const ClassifyOpenSides *args, LineFrame frame) {
    float count = 0.0f;
    for (int k = 0; k < args->fit_length; k++) {
        const float depth =
            load_line_value(args->water, get_peak_channel(args->water), frame, k + 1);
        if (depth <= 0.0f)
            break;
        const Real depth_change = abs_real(
            splat(depth - load_line_value(args->water, get_peak_channel(args->water), frame, k)));
        const Real tolerance =
            0.5f * abs_real(splat(load_line_value(args->ground, BED, frame, k + 1) -
                                  load_line_value(args->ground, BED, frame, k)));
        count += first_lane(zero_unless(depth_change < tolerance, splat(1.0f)) -
                            zero_unless(depth_change > tolerance, splat(1.0f)));
    }
    return count;
}

KERNEL_FUNCTION float evaluate_criterion(const ClassifyOpenSides *args, LineFrame frame,
                                         int criterion) {
    const float outside_depth = load_line_state(args->boundary_state, OUTSIDE_DEPTH, frame),
                depth = load_edge_depth(args->water, frame),
                drop = -load_line_state(args->boundary_state, BED_CHANGE, frame);
    if (outside_depth <= 0.0f || depth < 0.0f)
        return 0.0f;
    if (criterion == FLUSHED_VOLUME) // the outflow so far, minus a wedge as long as the domain
        return -load_line_state(args->boundary_state, VOLUME_SUM, frame) -
               0.5f * outside_depth * to_float(args->sides.data.count);
    const float discharge = -depth * load_inflow_speed(args->water, frame, 0);
    if (criterion == PARALLEL_SURFACE && drop > 0.0f)
        return depth * count_parallel_faces(args, frame);
    if (criterion == PARALLEL_SURFACE)
        return -depth * to_float(args->fit_length);
    if (drop <= 0.0f)
        return -max_scalar(discharge, 0.0f);
    const float squared_manning = load_squared_manning(
        args->ground, args->roughness_channel, args->squared_manning, get_line_cell(frame, 0));
    const Real conductance =
        sqrt_real(splat(drop / (args->spacing * max_scalar(squared_manning, 1e-12f))));
    return discharge -
           MIN_RIVER_DISCHARGE * first_lane(pow_real(splat(depth), 1.6666666f) * conductance);
}

KERNEL_PHASE float sum_criterion(const ClassifyOpenSides *args, Workgroup group, int criterion) {
    const Span lines = args->sides.data_along;
    for (int lane = group.invocation_index; lane < VIRTUAL_LANES; lane += WORKGROUP_SIZE) {
        float sum = 0.0f;
        for (int line = lines.first + lane; line < lines.first + lines.count; line += VIRTUAL_LANES)
            sum += evaluate_criterion(args, load_frame(args->flags, args->sides, group, line),
                                      criterion);
        store_shared(group, lane, splat(sum)); // a later lane overwrites the excess
    }
    return reduce_scratch(group, 0, true);
}

KERNEL_FUNCTION void record_outside_water(const ClassifyOpenSides *args, Workgroup group) {
    for (int line = group.invocation_index; line < args->sides.line_count; line += WORKGROUP_SIZE) {
        const LineFrame frame = load_frame(args->flags, args->sides, group, line);
        if (frame.line != line)
            continue;
        store_line_state(args->boundary_state, OUTSIDE_DEPTH, frame,
                         load_line_value(args->water, get_peak_channel(args->water), frame, 0));
        store_line_state(args->boundary_state, OUTSIDE_SPEED, frame,
                         load_inflow_speed(args->water, frame, 0));
    }
}

// A side is a river outlet from the start if the surface there is parallel to the bed. It becomes
// one when a river has replaced the initial water.
WORKGROUP_KERNEL classify_open_sides(const ClassifyOpenSides *args, Workgroup group) {
    if (args->is_start != 0)
        record_outside_water(args, group);
    storage_barrier();
    if (get_side(args->sides, group).type != BOUNDARY_OPEN)
        return;
    float margin = 0.0f;
    if (args->is_start != 0) {
        margin = sum_criterion(args, group, PARALLEL_SURFACE);
    } else {
        const float flushed_volume = sum_criterion(args, group, FLUSHED_VOLUME);
        margin = -max_scalar(-flushed_volume, -sum_criterion(args, group, RIVER_DISCHARGE));
    }
    storage_barrier();
    const Span lines = args->sides.data_along;
    for (int line = lines.first + group.invocation_index;
         line < lines.first + lines.count && margin > 0.0f; line += WORKGROUP_SIZE) {
        const LineFrame frame = load_frame(args->flags, args->sides, group, line);
        float speed = 0.0f; // where the bed does not fall, the outside is dry and at rest
        if (load_line_state(args->boundary_state, BED_CHANGE, frame) < 0.0f)
            speed = compute_wave_speed(args->gravity, load_edge_depth(args->water, frame));
        store_line_state(args->boundary_state, OUTSIDE_DEPTH, frame, 0.0f);
        store_line_state(args->boundary_state, OUTSIDE_SPEED, frame, speed);
    }
}
