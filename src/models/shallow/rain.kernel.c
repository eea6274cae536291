// Rain adds water at rest. A face's velocity depends on the depths of both of its cells, so one
// launch dilutes the velocities, and the next raises the depths.
#include "models/shallow/rain.kernel.h"

// Loads row j from column i. On a periodic axis, a cell just outside the data is its periodic
// image. Ghost cells are not current at the end of a step.
KERNEL_FUNCTION Real load_wrapped(const DiluteByRain *args, Field field, Index2 idx) {
    const Span x = args->data[0], y = args->data[1];
    int j = idx.j;
    if (args->is_periodic_y != 0 && j == y.first - 1)
        j += y.count;
    else if (args->is_periodic_y != 0 && j == y.first + y.count)
        j = y.first;
    const Real value = load_cell(field, idx.i, j);
    if (args->is_periodic_x == 0)
        return value;
    const int first_word = get_word_index(field, x.first, j);
    return select_real(iota(idx.i) == x.first - 1,
                       splat(load_float(field.data, first_word + x.count - 1)),
                       select_real(iota(idx.i) == x.first + x.count,
                                   splat(load_float(field.data, first_word)), value));
}

KERNEL_FUNCTION Real sum_face_cells(const DiluteByRain *args, Field field, Face face) {
    return load_wrapped(args, field, shift_face(face, -1, 0).cell) +
           load_wrapped(args, field, face.cell);
}

// The depth that the planes add to both cells of a face together.
KERNEL_FUNCTION Real sum_face_rain(const DiluteByRain *args, Field planes, int plane_count,
                                   Face face) {
    Real depth = splat(0.0f);
    UNROLLED
    for (int plane = 0; plane < RAIN_PLANE_COUNT; plane++)
        if (plane < plane_count)
            depth += (args->rain.after[plane] - args->rain.before[plane]) *
                     sum_face_cells(args, get_channel(planes, plane), face);
    return depth;
}

// Faces on a side that is not periodic are left to the boundary condition.
KERNEL_FUNCTION void dilute_face_by_rain(const DiluteByRain *args, Face face, Mask is_interior) {
    const Field depth = get_channel(args->water, DEPTH),
                velocity = get_normal_velocity(args->water, face);
    const Real low = load_wrapped(args, depth, shift_face(face, -1, 0).cell),
               high = load_wrapped(args, depth, face.cell), u = load_cell_at(velocity, face.cell);
    Real added = splat(2.0f * (args->rain.after[0] - args->rain.before[0]));
    if (args->rain.direct_plane_count != 0)
        added = sum_face_rain(args, args->rain.direct, args->rain.direct_plane_count, face);
    if (args->rain.runoff_plane_count != 0)
        added += sum_face_rain(args, args->rain.runoff, args->rain.runoff_plane_count, face);
    store_cell_at(velocity, face.cell,
                  select_real(is_interior & (min_real(low, high) >= 0.0f),
                              dilute_velocity(u, added, low + high + added), u));
}

LANE_KERNEL dilute_by_rain(const DiluteByRain *args, Index2 idx) {
    if (!any_lane((load_channel_at(args->water, VELOCITY_X, idx) != 0.0f) |
                  (load_channel_at(args->water, VELOCITY_Y, idx) != 0.0f)))
        return;
    const int nx = args->water.nx, ny = args->water.ny;
    if (idx.j < ny)
        dilute_face_by_rain(args, get_low_face(idx, 0),
                            (iota(idx.i) > -args->is_periodic_x) &
                                (iota(idx.i) < nx + args->is_periodic_x));
    if (idx.j + args->is_periodic_y > 0)
        dilute_face_by_rain(args, get_low_face(idx, 1), iota(idx.i) < nx);
}

// The common case in half the instructions. The added depth is positive, so the total is too.
LANE_KERNEL dilute_by_uniform_rain(const DiluteByUniformRain *args, Index2 idx) {
    const Field water = args->water;
    const Real high = load_channel_at(water, DEPTH, idx);
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        const Face face = {idx, axis};
        const Real low = load_face_depth(water, face, -1),
                   u = load_cell_at(get_normal_velocity(water, face), idx);
        Mask is_interior = is_in_row(water, idx.i) & (splat_int(idx.j) > 0);
        if (axis == 0)
            is_interior = is_in_row(water, idx.i) & (iota(idx.i) > 0);
        const Real fraction = args->added_depth / (low + high + args->added_depth);
        store_cell_at(get_normal_velocity(water, face), idx,
                      u - u * zero_unless(is_interior & (min_real(low, high) >= 0.0f), fraction));
    }
}

// After uniform rain the host activates every block.
LANE_KERNEL add_rain(const AddRain *args, Index2 idx) {
    const Real old_depth = load_channel_at(args->water, DEPTH, idx);
    const Mask is_open = is_in_row(args->water, idx.i) & (old_depth >= 0.0f);
    const Real depth = select_real(
        is_open, add_runoff(args, idx, old_depth + compute_direct_rain(args, idx, old_depth)),
        old_depth);
    if (args->rain.direct_plane_count != 0) {
        if (!any_lane(depth != old_depth))
            return;
        mark_block_moving(args->flags, args->blocks, idx);
    }
    store_channel_at(args->water, DEPTH, idx, depth);
    record_depth(args->flood_maps, idx, depth, args->time);
}

LANE_KERNEL blend_rain_planes(const BlendRainPlanes *args, Index2 idx) {
    store_channel_at(args->planes, args->target, idx,
                     args->target_weight * load_channel_at(args->planes, args->target, idx) +
                         args->source_weight *
                             load_channel_at(args->planes, 1 - args->target, idx));
}
