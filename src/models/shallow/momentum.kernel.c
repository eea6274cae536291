// The last pass of a step: momentum transport, and the second half kick.
#include "models/shallow/column_summary.kernel.h"
#include "models/shallow/momentum_flux.kernel.h"
#include "models/shallow/semi_lagrangian.kernel.h"

// Flow that accelerates over a bed step conserves energy head instead of momentum (Stelling and
// Duinmeijer 2003): advection changes u by (upwind^2 - u^2) dt / (2 dx). Behind a receding
// shoreline no water arrives at the upwind speed, so the term is scaled by inflow / outflow. For a
// small relative acceleration the two forms agree, and the second-order one is kept.
//
// A film without inflow stays on its face while it drains. Once it reaches the free-fall speed
// across that face, further gravitational acceleration is cancelled.
KERNEL_FUNCTION Real conserve_energy_head(const UpdateMomentum *args, Face face, Real advection,
                                          Real depth_sum, Real head_difference, Real weight) {
    const Field velocity = get_normal_velocity(args->intermediate, face),
                flux = get_channel(args->intermediate, FLUX_X + face.axis);
    const Real u = load_cell_at(velocity, face.cell);
    const Mask is_forward = u > 0.0f;
    const Real upwind = load_upwind_inflow(velocity, face, is_forward),
               inflow = load_upwind_inflow(flux, face, is_forward);
    const Real supply_ratio = min_real(
        inflow / max_real(abs_real(load_cell_at(flux, face.cell)), splat(1e-20f)), splat(1.0f));
    const float dt_over_spacing = args->step.dt_over_spacing[face.axis];
    const Real direction = select_real(is_forward, splat(1.0f), splat(-1.0f));
    const Real loss = (0.5f * dt_over_spacing) * (u * u - upwind * upwind),
               gravity_gain = (args->step.gravity * dt_over_spacing) *
                              positive_part(-direction * head_difference);
    const Real relative_gain = 1.0f - upwind / max_real(abs_real(u), splat(1e-20f));
    const Real blended =
        lerp(advection, -direction * depth_sum * loss,
             weight * supply_ratio * clamp_real(8.0f * relative_gain - 0.5f, 0.0f, 1.0f));
    const Real min_loss = weight * depth_sum * min_real(2.0f * loss - gravity_gain, gravity_gain);
    return blended - direction * positive_part(min_loss - positive_part(-direction * blended));
}

// What a face's control volume gains through its sides.
typedef struct FaceBudget {
    Real along, across, viscous_force;
    Real bed_step; // the largest at the face and its two neighbours along its normal
} FaceBudget;

// Applies within one cell of an abrupt step, except to friction-dominated films.
KERNEL_FUNCTION Real correct_for_bed_steps(const UpdateMomentum *args, Face face, Real bed_step,
                                           Real advection, Real depth_sum) {
    if (args->step.kick.has_varying_bed == 0)
        return advection;
    const Real step_excess = bed_step - STEP_THRESHOLD * depth_sum;
    const Real excess =
        min_real(step_excess,
                 depth_sum - 2.0f * compute_film_depth(args->step, face, 0, step_excess > 0.0f));
    if (!any_lane(excess > 0.0f))
        return advection;
    const FaceDifferences differences =
        compute_face_differences(args->step.kick, face, load_face_depth(args->water, face, -1),
                                 load_face_depth(args->water, face, 0));
    return conserve_energy_head(args, face, advection, depth_sum, differences.head,
                                clamp_real(16.0f * excess / depth_sum, 0.0f, 1.0f));
}

// Keeps a velocity within the range of the face and its four neighbours.
KERNEL_FUNCTION Real clamp_to_neighbours(Field f, Face face, Real u) {
    const Real own = load_cell_at(f, face.cell), a = load_offset(f, face, -1, 0),
               b = load_offset(f, face, 1, 0), c = load_offset(f, face, 0, -1),
               d = load_offset(f, face, 0, 1);
    return min_real(max_real(u, min_real(own, min_real(min_real(a, b), min_real(c, d)))),
                    max_real(own, max_real(max_real(a, b), max_real(c, d))));
}

KERNEL_FUNCTION Real advect_face(const UpdateMomentum *args, Face face, FaceBudget budget) {
    const Field f = get_normal_velocity(args->intermediate, face);
    const Real u = load_cell_at(f, face.cell),
               depth_sum = max_real(load_face_depth(args->water, face, -1) +
                                        load_face_depth(args->water, face, 0),
                                    splat(args->step.kick.minimum_depth));
    Real along = args->step.period * budget.along;
    if (args->is_semi_lagrangian != 0)
        along = (advect_semi_lagrangian(args, face) - u) * depth_sum;
    along = correct_for_bed_steps(args, face, budget.bed_step, along, depth_sum);
    if (args->is_semi_lagrangian != 0)
        return u + along / depth_sum;
    const Real others =
        args->step.period * budget.across +
        2.0f * BORE_VISCOSITY * args->step.dt_over_spacing[face.axis] * budget.viscous_force;
    return clamp_to_neighbours(f, face, u + (along + others) / depth_sum);
}

// From the sides at the low and the high end of a cell along the face's normal, and across it.
KERNEL_FUNCTION FaceBudget make_face_budget(Sides low, Sides high, Sides low_across,
                                            Sides high_across) {
    return (FaceBudget){
        low.along.high + high.along.low, low_across.across.high + high_across.across.low,
        high.viscous_stress - low.viscous_stress, max_real(low.bed_step, high.bed_step)};
}

// The sides one column further, from those of two consecutive vectors.
KERNEL_FUNCTION Sides get_next_sides(Sides a, Sides b) {
    return (Sides){
        (Gains){next_lanes(a.along.low, b.along.low), next_lanes(a.along.high, b.along.high)},
        (Gains){next_lanes(a.across.low, b.across.low), next_lanes(a.across.high, b.across.high)},
        next_lanes(a.viscous_stress, b.viscous_stress), next_lanes(a.bed_step, b.bed_step)};
}

// The set of a row's vectors that have a face beside water. The faces of the others are closed.
KERNEL_FUNCTION int find_wet_vectors(const UpdateMomentum *args, Strip row) {
    int vectors = 0;
    FOR_EACH_VECTOR(k, row) {
        const Face west = get_low_face(get_strip_index(row, k), 0);
        const Real depth =
            max_real(load_face_depth(args->water, west, 0),
                     max_real(load_face_depth(args->water, west, -1),
                              load_face_depth(args->water, transpose_face(west), -1)));
        vectors = add_member_if(vectors, k, depth > args->step.kick.minimum_depth);
    }
    return vectors;
}

// The depth that sets the wave speed at a face. On a slope it covers the speed that thin water will
// gain by falling: that of free fall or, in a film, 1.2 times the speed at which friction holds it.
KERNEL_FUNCTION Real compute_signal_depth(const UpdateMomentum *args, Face face) {
    const Real low = load_face_depth(args->water, face, -1),
               high = load_face_depth(args->water, face, 0);
    const Real head = compute_face_differences(args->step.kick, face, low, high).head;
    const Real depth = max_real(low, high), fall = 0.5f * abs_real(head);
    if (!any_lane(fall > depth))
        return depth;
    const Real film_depth = compute_film_depth(args->step, face, 0, fall > depth);
    const Real retarded_fall = fall * depth / max_real(depth, 4.0f * film_depth + 1e-20f);
    return max_real(depth,
                    zero_blocked_faces(args->flags, args->step.barriers, face,
                                       zero_unless(is_face_open(args->step.kick, -head, low, high) &
                                                       (fall > depth),
                                                   retarded_fall)));
}

KERNEL_FUNCTION ColumnSummary store_velocities(const UpdateMomentum *args, Index2 idx, Real u,
                                               Real v, ColumnSummary summary) {
    const Real depth = positive_part(max_real(compute_signal_depth(args, get_low_face(idx, 0)),
                                              compute_signal_depth(args, get_low_face(idx, 1))));
    store_channel_at(args->water, VELOCITY_X, idx, u);
    store_channel_at(args->water, VELOCITY_Y, idx, v);
    return add_to_summary(summary, compute_flow_speed(args, idx, u, v),
                          args->wave_weight * sqrt_real(depth),
                          abs_real(load_channel_at(args->intermediate, VELOCITY_X, idx)) +
                              abs_real(load_channel_at(args->intermediate, VELOCITY_Y, idx)));
}

// Each row computes its sides along x, and the sides along y above it.
KERNEL_FUNCTION void update_tile(const UpdateMomentum *args, Tile tile) {
    Sides beside[EXTENDED_STRIP_LENGTH], below[STRIP_LENGTH], above[STRIP_LENGTH];
    ColumnSummary summaries[STRIP_LENGTH];
    const Strip first_row = get_tile_row(tile, tile.bottom);
    FOR_EACH_VECTOR(k, first_row)
        summaries[k] = make_empty_summary();
    int wet = 0;
    for (int j = tile.bottom - 1; j < tile.top; j++) {
        const Strip row = get_tile_row(tile, j), next_row = get_tile_row(tile, j + 1);
        int next_wet = 0;
        if (j + 1 < tile.top)
            next_wet = find_wet_vectors(args, next_row);
        prefetch_next_strip(args->water, DEPTH, row);
        prefetch_next_strip(args->step.kick.ground, BED, row);
        FOR_EACH_MEMBER(k, wet | next_wet, STRIP_LENGTH)
            above[k] = compute_side_along(args, get_low_face(get_strip_index(next_row, k), 1));
        prefetch_next_strip(args->intermediate, VELOCITY_Y, next_row);
        FOR_EACH_MEMBER(k, wet | next_wet, STRIP_LENGTH)
            above[k].across =
                compute_side_across(args, get_low_face(get_strip_index(next_row, k), 0));
        prefetch_next_strip(args->intermediate, VELOCITY_X, next_row);
        if (j >= tile.bottom) {
            FOR_EACH_MEMBER(k, wet | (wet << 1), EXTENDED_STRIP_LENGTH)
                beside[k] =
                    compute_side_along(args, get_low_face((Index2){row.i + k * LANES, j}, 0));
            FOR_EACH_MEMBER(k, wet | (wet << 1), EXTENDED_STRIP_LENGTH)
                beside[k].across =
                    compute_side_across(args, get_low_face((Index2){row.i + k * LANES, j}, 1));
            StripValues velocities[2];
            UNROLLED
            for (int axis = 0; axis < 2; axis++) {
                prefetch_next_strip(args->intermediate, FLUX_X + axis, row);
                StripValues advected;
                FOR_EACH_MEMBER(k, wet, STRIP_LENGTH) {
                    const Sides east = get_next_sides(beside[k], beside[k + 1]);
                    FaceBudget budget = make_face_budget(beside[k], east, below[k], above[k]);
                    if (axis == 1)
                        budget = make_face_budget(below[k], above[k], beside[k], east);
                    advected.at[k] =
                        advect_face(args, get_low_face(get_strip_index(row, k), axis), budget);
                }
                prefetch_next_strip(args->water, VELOCITY_X + axis, row);
                velocities[axis] = kick_strip(args->step, args->flags, args->water,
                                              args->intermediate, row, axis, wet, advected);
            }
            FOR_EACH_VECTOR(k, row)
                summaries[k] = store_velocities(args, get_strip_index(row, k), velocities[0].at[k],
                                                velocities[1].at[k], summaries[k]);
        }
        FOR_EACH_MEMBER(k, next_wet, STRIP_LENGTH)
            below[k] = above[k];
        wet = next_wet;
    }
    FOR_EACH_VECTOR(k, first_row)
        store_column_summary(args, get_strip_index(first_row, k), summaries[k]);
}

// The last faces lie in column nx and row ny, whose cells are ghosts.
STRIP_KERNEL update_momentum(const UpdateMomentum *args, Strip strip) {
    int first = 0;
    while (first < strip.vector_count) {
        const Tile tile = select_tile(args->flags, args->step, strip, first, BLOCK_ACTIVE);
        if (tile.level >= 0) {
            UpdateMomentum scaled = *args;
            scaled.step = scale_time_step(args->step, tile.level);
            update_tile(&scaled, tile);
        }
        first += tile.vector_count;
    }
}
