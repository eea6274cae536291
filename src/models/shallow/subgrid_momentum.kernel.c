// The last pass of a step with subgrid tables: momentum transport.
#include "models/shallow/column_summary.kernel.h"
#include "models/shallow/kick.kernel.h"
#include "models/shallow/subgrid_kernels.h"

// The mass flux into a face's control volume through one of its four sides: two along the face's
// axis, and then two across it.
KERNEL_FUNCTION Real load_side_inflow(Field intermediate, Face face, int side) {
    const int is_high = side % 2;
    const Field normal = get_channel(intermediate, FLUX_X + face.axis),
                transverse = get_channel(intermediate, FLUX_Y - face.axis);
    Real flux = load_offset(normal, face, is_high - 1, 0) + load_offset(normal, face, is_high, 0);
    if (side >= 2)
        flux =
            load_offset(transverse, face, -1, is_high) + load_offset(transverse, face, 0, is_high);
    return positive_part(to_float(1 - 2 * is_high) * flux);
}

// First-order upwind transport, in which a slower neighbour counts only in the ratio of its flow
// area to the face's own. Where a channel steps from one row of cells to the next, its water has
// not passed through the shallow face on the bank, and must not take that face's velocity.
KERNEL_FUNCTION Real advect_face(const UpdateMomentum *args, Face face) {
    const Field velocities = get_normal_velocity(args->intermediate, face),
                fluxes = get_channel(args->intermediate, FLUX_X + face.axis);
    const Real u = load_cell_at(velocities, face.cell), flux = load_cell_at(fluxes, face.cell),
               low = load_face_depth(args->water, face, -1),
               high = load_face_depth(args->water, face, 0);
    if (!any_lane(u != 0.0f))
        return splat(0.0f);
    Real gain = splat(0.0f), total_inflow = splat(0.0f);
    UNROLLED
    for (int side = 0; side < 4; side++) {
        const int offset = 2 * (side % 2) - 1, across = side / 2 * offset;
        const Real other = load_offset(velocities, face, offset - across, across);
        const Real area_ratio = abs_real(load_offset(fluxes, face, offset - across, across) * u) /
                                max_real(abs_real(flux * other), splat(1e-30f));
        const Real inflow = load_side_inflow(args->intermediate, face, side) *
                            select_real(abs_real(other) < abs_real(u),
                                        min_real(area_ratio, splat(1.0f)), splat(1.0f));
        gain += zero_unless(other != 0.0f, inflow * (other - u));
        total_inflow += zero_unless(other != 0.0f, inflow);
    }
    const Real mass =
        max_real(low + high, splat(args->step.kick.minimum_depth)) * (1.0f / args->step.period);
    return zero_blocked_faces(args->flags, args->step.barriers, face,
                              zero_unless((u != 0.0f) & (min_real(low, high) >= 0.0f),
                                          flush_tiny(u + gain / max_real(mass, total_inflow))));
}

// Waves are no faster than those of the peak depth. On a slope, a film may gain more speed.
KERNEL_FUNCTION Real compute_wave_speed(const UpdateMomentum *args, Face face, Real u) {
    const Field peak_depth = get_channel(args->water, PEAK_DEPTH);
    const Real low = load_offset(peak_depth, face, -1, 0),
               high = load_cell_at(peak_depth, face.cell);
    const Real fall = zero_unless(
        u != 0.0f,
        0.5f * abs_real(compute_face_differences(args->step.kick, face, low, high).head));
    return sqrt_real(args->step.gravity * max_real(max_real(low, high), fall));
}

KERNEL_FUNCTION void advect_tile(const UpdateMomentum *args, Tile tile) {
    const Strip row = get_tile_row(tile, tile.bottom);
    FOR_EACH_VECTOR(k, row) {
        ColumnSummary summary = make_empty_summary();
        for (int j = tile.bottom; j < tile.top; j++) {
            const Index2 idx = {get_strip_index(row, k).i, j};
            const Face west = get_low_face(idx, 0), south = get_low_face(idx, 1);
            const Real u = advect_face(args, west), v = advect_face(args, south);
            store_channel_at(args->water, VELOCITY_X, idx, u);
            store_channel_at(args->water, VELOCITY_Y, idx, v);
            summary = add_to_summary(summary, compute_flow_speed(args, idx, u, v),
                                     args->weight_x * compute_wave_speed(args, west, u) +
                                         args->weight_y * compute_wave_speed(args, south, v),
                                     splat(0.0f));
        }
        store_column_summary(args, get_strip_index(row, k), summary);
    }
}

STRIP_KERNEL advect_subgrid_momentum(const UpdateMomentum *args, Strip strip) {
    int first = 0;
    while (first < strip.vector_count) {
        const Tile tile = select_tile(args->flags, args->step, strip, first, BLOCK_ACTIVE);
        if (tile.level >= 0) {
            UpdateMomentum scaled = *args;
            scaled.step = scale_time_step(args->step, tile.level);
            advect_tile(&scaled, tile);
        }
        first += tile.vector_count;
    }
}
