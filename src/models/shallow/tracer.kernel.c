// Semi-Lagrangian advection of foam and of the material displacement. A backtrace is shorter than a
// cell, so it needs no gather.
#include "models/shallow/barrier.kernel.h"
#include "models/shallow/tracer_kernels.h"

// Bilinear weights of the upwind neighbours, renormalized over the open ones. The diagonal
// neighbour counts only if both adjacent ones do, so no corner is crossed.
typedef struct UpwindWeights {
    Real u, v;
    Real along_x, along_y, diagonal;
} UpwindWeights;

typedef struct UpwindValues {
    Real along_x, along_y, diagonal;
} UpwindValues;

KERNEL_FUNCTION UpwindValues load_upwind_values(Field f, Index2 idx, Mask from_west,
                                                Mask from_south) {
    return (UpwindValues){
        select_real(from_west, load_cell(f, idx.i - 1, idx.j), load_cell(f, idx.i + 1, idx.j)),
        select_real(from_south, load_cell(f, idx.i, idx.j - 1), load_cell(f, idx.i, idx.j + 1)),
        select_real(from_south,
                    select_real(from_west, load_cell(f, idx.i - 1, idx.j - 1),
                                load_cell(f, idx.i + 1, idx.j - 1)),
                    select_real(from_west, load_cell(f, idx.i - 1, idx.j + 1),
                                load_cell(f, idx.i + 1, idx.j + 1)))};
}

// The depths of the upwind neighbours, with those behind a blocked face marked as solid.
KERNEL_FUNCTION UpwindValues mask_blocked_neighbours(const AdvectSurfaceTracers *args, Index2 idx,
                                                     UpwindValues depths, Mask from_west,
                                                     Mask from_south) {
    UpwindValues masked = depths;
    const Real solid = splat(-1.0f);
    for (int k = 0; k < 2; k++) {
        const Mask x = from_west == (splat_int(k) == 0), y = from_south == (splat_int(k) == 0);
        masked.along_x = select_real(x & is_face_blocked(args->flags, args->barriers, idx, 0, k, 0),
                                     solid, masked.along_x);
        masked.along_y = select_real(y & is_face_blocked(args->flags, args->barriers, idx, 1, 0, k),
                                     solid, masked.along_y);
        for (int m = 0; m < 2; m++) {
            const Mask corner = x & (from_south == (splat_int(m) == 0));
            masked.diagonal = select_real(
                corner & (is_face_blocked(args->flags, args->barriers, idx, 0, k, 2 * m - 1) |
                          is_face_blocked(args->flags, args->barriers, idx, 1, 2 * k - 1, m)),
                solid, masked.diagonal);
        }
    }
    return masked;
}

// Whether any face within a cell of this vector is blocked.
KERNEL_FUNCTION bool is_near_barrier(const AdvectSurfaceTracers *args, Index2 idx) {
    if (args->barriers.is_present == 0)
        return false;
    int words = 0;
    for (int k = 0; k < 5; k++)
        words |= load_barrier_word(args->flags, args->barriers,
                                   (Index2){idx.i, idx.j + (k + 1) / 2 - 1}, k % 2);
    return words != 0;
}

KERNEL_FUNCTION UpwindWeights compute_upwind_weights(const AdvectSurfaceTracers *args, Index2 idx,
                                                     bool has_barrier) {
    const CellVelocity velocity = load_cell_velocity(args->water, idx);
    const Real u = velocity.u, v = velocity.v;
    UpwindValues depths =
        load_upwind_values(get_channel(args->water, DEPTH), idx, u > 0.0f, v > 0.0f);
    if (has_barrier)
        depths = mask_blocked_neighbours(args, idx, depths, u > 0.0f, v > 0.0f);
    const Real x = min_real(abs_real(u) * (args->dt * args->inverse_dx), splat(1.0f));
    const Real y = min_real(abs_real(v) * (args->dt * args->inverse_dy), splat(1.0f));
    const Mask open_x = depths.along_x >= 0.0f, open_y = depths.along_y >= 0.0f;
    const Real along_x = zero_unless(open_x, x * (1.0f - y)),
               along_y = zero_unless(open_y, y * (1.0f - x));
    const Real diagonal = zero_unless(open_x & open_y & (depths.diagonal >= 0.0f), x * y);
    const Real scale = 1.0f / (((1.0f - x) * (1.0f - y) + 1e-20f) + diagonal + (along_x + along_y));
    return (UpwindWeights){u, v, along_x * scale, along_y * scale, diagonal * scale};
}

KERNEL_FUNCTION Real interpolate_upwind(Field f, Index2 idx, UpwindWeights upwind) {
    const UpwindValues values = load_upwind_values(f, idx, upwind.u > 0.0f, upwind.v > 0.0f);
    const Real own = load_cell_at(f, idx);
    return own +
           ((upwind.along_x * (values.along_x - own) + upwind.along_y * (values.along_y - own)) +
            upwind.diagonal * (values.diagonal - own));
}

// The level difference from a face's cell to its neighbour on the low (-1) or high (1) side, or 0
// if the neighbour is dry.
KERNEL_FUNCTION Real load_level_difference(const AdvectSurfaceTracers *args, Face face, int side,
                                           bool has_barrier) {
    Real other = load_face_depth(args->water, face, side);
    if (has_barrier)
        other = select_real(is_face_blocked(args->flags, args->barriers, face.cell, face.axis,
                                            (1 - face.axis) * ((side + 1) / 2),
                                            face.axis * ((side + 1) / 2)),
                            splat(-1.0f), other);
    return zero_unless(other > args->minimum_depth,
                       load_difference(get_peak_depth(args->water), face, 0, side) +
                           load_difference(get_channel(args->ground, BED), face, 0, side));
}

// Foam production in 1/s, where the surface is steep or the flow converges.
KERNEL_FUNCTION Real compute_foam_source(const AdvectSurfaceTracers *args, Index2 idx,
                                         bool has_barrier) {
    const Face west = {idx, 0}, south = {idx, 1};
    const Real slope_x =
        (0.5f * args->inverse_dx) * (load_level_difference(args, west, 1, has_barrier) -
                                     load_level_difference(args, west, -1, has_barrier));
    const Real slope_y =
        (0.5f * args->inverse_dy) * (load_level_difference(args, south, 1, has_barrier) -
                                     load_level_difference(args, south, -1, has_barrier));
    const Real flow_divergence = compute_divergence(get_channel(args->water, VELOCITY_X), idx.i,
                                                    idx.j, args->inverse_dx, args->inverse_dy);
    return 2.0f * positive_part(sqrt_real(slope_x * slope_x + slope_y * slope_y) - 0.25f) +
           0.3f * positive_part(-flow_divergence - 0.08f);
}

// Advects one channel, decays it and adds `increment`. Values below 1e-6 are flushed to zero, so
// that their block can become inactive.
KERNEL_FUNCTION Real advect_tracer(const AdvectSurfaceTracers *args, Index2 idx,
                                   UpwindWeights upwind, int channel, float decay, Real increment) {
    const Mask is_wet = load_channel_at(args->water, DEPTH, idx) > args->minimum_depth;
    const Real value = decay * interpolate_upwind(get_channel(args->tracers, channel), idx, upwind);
    return zero_unless(is_wet & ((abs_real(value) > 1e-6f) | (increment != 0.0f)),
                       value + increment);
}

KERNEL_FUNCTION void advect_foam_cell(const AdvectSurfaceTracers *args, Index2 idx,
                                      UpwindWeights upwind, Real source) {
    const Real foam =
        advect_tracer(args, idx, upwind, 0, args->foam_decay, args->foam_source_dt * source);
    store_channel_at(args->advected, 0, idx, clamp_real(foam, 0.0f, 1.0f));
}

KERNEL_FUNCTION void advect_material_cell(const AdvectSurfaceTracers *args, Index2 idx,
                                          UpwindWeights upwind, int channel, Real velocity) {
    const Real advected = advect_tracer(args, idx, upwind, channel, args->material_decay,
                                        args->material_source_dt * velocity);
    store_channel_at(args->advected, channel, idx,
                     min_magnitude(advected, splat(args->material_limit)));
}

STRIP_KERNEL advect_surface_tracers(const AdvectSurfaceTracers *args, Strip strip) {
    const ActiveVectors selection =
        select_active_vectors(args->flags, args->blocks, strip, BLOCK_ACTIVE);
    const Strip vectors = selection.strip;
    if (vectors.vector_count == 0)
        return;
    UpwindWeights upwind[STRIP_LENGTH];
    Real source[STRIP_LENGTH];
    bool has_barrier[STRIP_LENGTH];
    FOR_EACH_VECTOR(k, vectors) {
        const Index2 idx = {selection.column[k], strip.j};
        has_barrier[k] = is_near_barrier(args, idx);
        upwind[k] = compute_upwind_weights(args, idx, has_barrier[k]);
    }
    if (args->has_foam != 0) {
        FOR_EACH_VECTOR(k, vectors)
            source[k] =
                compute_foam_source(args, (Index2){selection.column[k], strip.j}, has_barrier[k]);
        FOR_EACH_VECTOR(k, vectors)
            advect_foam_cell(args, (Index2){selection.column[k], strip.j}, upwind[k], source[k]);
    }
    if (args->has_material != 0) {
        FOR_EACH_VECTOR(k, vectors) {
            const Index2 idx = {selection.column[k], strip.j};
            advect_material_cell(args, idx, upwind[k], args->has_foam, upwind[k].u);
            advect_material_cell(args, idx, upwind[k], args->has_foam + 1, upwind[k].v);
        }
    }
}

LANE_KERNEL commit_surface_tracers(const CommitSurfaceTracers *args, Index2 idx) {
    if (load_int(args->flags, get_block_index(args->blocks, idx)) < BLOCK_ACTIVE)
        return;
    Real magnitude_sum = splat(0.0f);
    for (int channel = 0; channel < 3; channel++) {
        if (channel < args->tracers.channels) {
            const Real value = zero_unless(is_in_row(args->tracers, idx.i),
                                           load_channel_at(args->advected, channel, idx));
            store_channel_at(args->tracers, channel, idx, value);
            magnitude_sum += abs_real(value);
        }
    }
    if (any_lane(magnitude_sum > 0.0f))
        mark_block_moving(args->flags, args->blocks, idx);
}
