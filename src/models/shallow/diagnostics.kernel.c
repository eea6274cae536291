// Derived fields, point samples and diagnostics. None of them reads a ghost cell.
#include "grid/points.kernel.h"
#include "grid/reduction.kernel.h"
#include "models/shallow/barrier.kernel.h"
#include "models/shallow/diagnostics_kernels.h"
#include "models/shallow/subgrid.kernel.h"

// False outside the domain.
KERNEL_FUNCTION Mask is_wet(WaterView view, Index2 idx) {
    const Mask is_inside = (iota(idx.i) >= 0) & is_in_row(view.water, idx.i) &
                           (splat_int(idx.j) >= 0) & (splat_int(idx.j) < view.water.ny);
    return is_inside & (load_channel_at(view.water, DEPTH, idx) > view.minimum_depth);
}

// A difference along the face's normal over the wet neighbours of its cell: central if both are
// wet, otherwise one-sided. It is 0 in a dry cell.
KERNEL_FUNCTION Real compute_wet_difference(WaterView view, Face face, Real low_difference,
                                            Real high_difference) {
    const Mask is_own_wet = is_wet(view, face.cell),
               has_low = is_own_wet & is_wet(view, shift_face(face, -1, 0).cell),
               has_high = is_own_wet & is_wet(view, shift_face(face, 1, 0).cell);
    return (zero_unless(has_low, low_difference) + zero_unless(has_high, high_difference)) *
           select_real(has_low & has_high, splat(0.5f), splat(1.0f));
}

// The derivative of the cell-centred tangential velocity along the face's normal.
KERNEL_FUNCTION Real compute_shear(WaterView view, Face face) {
    const Field tangential = get_tangential_velocity(view.water, face);
    Real centred[3];
    for (int k = 0; k < 3; k++)
        centred[k] = 0.5f * (load_offset(tangential, face, k - 1, 0) +
                             load_offset(tangential, face, k - 1, 1));
    return compute_wet_difference(view, face, centred[1] - centred[0], centred[2] - centred[1]) *
           view.inverse_spacing[face.axis];
}

KERNEL_FUNCTION Real compute_wet_vorticity(WaterView view, Index2 idx) {
    return compute_shear(view, get_low_face(idx, 0)) - compute_shear(view, get_low_face(idx, 1));
}

KERNEL_FUNCTION Real compute_wet_divergence(WaterView view, Index2 idx) {
    return zero_unless(is_wet(view, idx),
                       compute_divergence(get_channel(view.water, VELOCITY_X), idx.i, idx.j,
                                          view.inverse_spacing[0], view.inverse_spacing[1]));
}

// The slope of the bed (depth_weight 0) or of the water surface (1) in the face's cell.
KERNEL_FUNCTION Real compute_slope(WaterView view, Face face, float depth_weight) {
    WaterView thresholded = view;
    if (depth_weight == 0.0f)
        thresholded.minimum_depth = -2.0f; // every cell has a bed
    Real differences[2];
    for (int k = 0; k < 2; k++)
        differences[k] =
            load_difference(get_channel(view.ground, BED), face, 0, 2 * k - 1) +
            depth_weight * load_difference(get_peak_depth(view.water), face, 0, 2 * k - 1);
    return compute_wet_difference(thresholded, face, -differences[0], differences[1]) *
           view.inverse_spacing[face.axis];
}

// Channel 0 is the diffuse lighting of the bed, and channels 1 and 2 the slopes of the surface.
KERNEL_FUNCTION void store_shading(const DeriveWaterField *args, Index2 idx) {
    Real bed_slopes[2];
    for (int axis = 0; axis < 2; axis++) {
        const Face face = {idx, axis};
        bed_slopes[axis] = args->slope_scale * compute_slope(args->view, face, 0.0f);
        store_channel_at(args->derived, 1 + axis, idx,
                         args->slope_scale * compute_slope(args->view, face, 1.0f));
    }
    const Real x = bed_slopes[0], y = bed_slopes[1];
    store_channel_at(args->derived, 0, idx,
                     (0.48f * x - 0.6f * y + 0.64f) / sqrt_real(1.0f + x * x + y * y));
}

LANE_KERNEL derive_water_field(const DeriveWaterField *args, Index2 idx) {
    const Real depth = load_channel_at(args->view.water, DEPTH, idx);
    const CellVelocity velocity = load_cell_velocity(args->view.water, idx);
    Real value = positive_part(depth);
    if (args->quantity == DERIVED_LEVEL)
        value = positive_part(load_cell_at(get_peak_depth(args->view.water), idx)) +
                load_channel_at(args->view.ground, BED, idx);
    else if (args->quantity == DERIVED_SOLID)
        value = zero_unless(depth < 0.0f, splat(1.0f));
    else if (args->quantity == DERIVED_SPEED)
        value = zero_unless(is_wet(args->view, idx),
                            sqrt_real(velocity.u * velocity.u + velocity.v * velocity.v));
    else if (args->quantity == DERIVED_VORTICITY)
        value = compute_wet_vorticity(args->view, idx);
    else if (args->quantity == DERIVED_DIVERGENCE)
        value = compute_wet_divergence(args->view, idx);
    else if (args->quantity == DERIVED_ARRIVAL) {
        const Real arrival = load_channel_at(args->flood_maps, MAP_ARRIVAL, idx);
        value = select_real(arrival < 0.0f, splat(-1.0f), arrival);
    }
    store_channel_at(args->derived, 0, idx, value);
    if (args->quantity == DERIVED_SHADING)
        store_shading(args, idx);
}

LANE_KERNEL derive_manning(const DeriveManning *args, Index2 idx) {
    store_cell_at(args->manning, idx, sqrt_real(load_cell_at(args->squares, idx)));
}

// ---- Samples ----

KERNEL_FUNCTION Real sum_weighted_corners(Corners weights, Corners values) {
    return (zero_unless(weights.south_west > 0.0f, weights.south_west * values.south_west) +
            zero_unless(weights.south_east > 0.0f, weights.south_east * values.south_east)) +
           (zero_unless(weights.north_west > 0.0f, weights.north_west * values.north_west) +
            zero_unless(weights.north_east > 0.0f, weights.north_east * values.north_east));
}

KERNEL_FUNCTION Corners mask_shallow_corners(Corners weights, Corners depths, Real min_depth) {
    return (Corners){zero_unless(depths.south_west >= min_depth, weights.south_west),
                     zero_unless(depths.south_east >= min_depth, weights.south_east),
                     zero_unless(depths.north_west >= min_depth, weights.north_west),
                     zero_unless(depths.north_east >= min_depth, weights.north_east)};
}

KERNEL_FUNCTION Coordinate load_clamped_point(SampleField sampling, int axis, int point,
                                              float offset, int count) {
    const Coordinate x = load_point_coordinate(sampling.points, point + 2 * axis * sampling.stride,
                                               sampling.stride, 1.0f, offset);
    const Mask inside = (x.index >= 0) & (x.index < count - 1);
    return (Coordinate){
        select_ints(inside, x.index, select_ints(x.index < 0, splat_int(0), splat_int(count - 1))),
        zero_unless(inside, x.fraction)};
}

KERNEL_FUNCTION Real gather_cell(Field field, Ints i, Ints j) {
    return gather(field.data, field.origin + j * field.pitch + i);
}

// The low faces across which nothing is interpolated. With subgrid tables a crest may lie anywhere
// between two cells, and a film on a slope is no part of the water surface below it.
KERNEL_FUNCTION Mask gather_cut_faces(const SampleWater *args, Ints i, Ints j, int axis) {
    Mask is_cut = splat_int(args->has_subgrid) > args->follows_flow;
    if (args->barriers.is_present != 0)
        is_cut = is_cut | gather_blocked_faces(args->flags, args->barriers, i, j, axis);
    if (args->has_subgrid == 0)
        return is_cut;
    is_cut = is_cut | (gather_cell(get_channel(args->depth, VELOCITY_X + axis), i, j) == 0.0f);
    if (args->adds_depth == 0)
        return is_cut;
    const Real step = gather_cell(args->sampling.field, i, j) -
                      gather_cell(args->sampling.field, i - (1 - axis), j - axis);
    return is_cut | (step > gather_cell(args->peak_depth, i - (1 - axis), j - axis)) |
           (-step > gather_cell(args->peak_depth, i, j));
}

// Zeroes the weights of the corners that blocked faces separate from the point's own cell. (i, j)
// is the south-west corner.
KERNEL_FUNCTION Corners keep_connected_corners(const SampleWater *args, Corners weights, Ints i,
                                               Ints j, Ints own_i, Ints own_j) {
    const Ints other_i = 2 * i + 1 - own_i, other_j = 2 * j + 1 - own_j;
    const Mask cut_x = gather_cut_faces(args, i + 1, own_j, 0),
               cut_y = gather_cut_faces(args, own_i, j + 1, 1);
    const Mask cut_diagonal = (cut_x | gather_cut_faces(args, other_i, j + 1, 1)) &
                              (cut_y | gather_cut_faces(args, i + 1, other_j, 0));
    Real is_kept[4];
    for (int k = 0; k < 4; k++) {
        const Mask same_column = own_i == i + k % 2, same_row = own_j == j + k / 2,
                   other_column = own_i != i + k % 2, other_row = own_j != j + k / 2;
        is_kept[k] =
            select_real((same_row & other_column & cut_x) | (same_column & other_row & cut_y) |
                            (other_column & other_row & cut_diagonal),
                        splat(0.0f), splat(1.0f));
    }
    return (Corners){is_kept[0] * weights.south_west, is_kept[1] * weights.south_east,
                     is_kept[2] * weights.north_west, is_kept[3] * weights.north_east};
}

// As keep_connected_corners, for the corners that were never flooded if the point's own cell was.
KERNEL_FUNCTION Corners keep_flooded_corners(const SampleWater *args, Corners weights, Ints i,
                                             Ints j, Ints own_i, Ints own_j) {
    const Field max_depth = args->max_depth;
    const Real own =
        gather_corners(max_depth, locate_footprint(max_depth, own_i, own_j)).south_west;
    return mask_shallow_corners(weights,
                                gather_corners(max_depth, locate_footprint(max_depth, i, j)),
                                zero_unless(own > args->flood_depth, splat(args->flood_depth)));
}

// Interpolation excludes solid cells, cells behind a blocked face and, for the level in a wet cell,
// dry cells.
LANE_KERNEL sample_water(const SampleWater *args, Index2 idx) {
    const SampleField sampling = args->sampling;
    const int point = idx.j * POINTS_PER_ROW + idx.i;
    const Coordinate own_x = load_clamped_point(sampling, 0, point, 0.0f, args->depth.nx),
                     own_y = load_clamped_point(sampling, 1, point, 0.0f, args->depth.ny);
    const Real own_depth =
        gather_corners(args->depth, locate_footprint(args->depth, own_x.index, own_y.index))
            .south_west;
    const Coordinate x = load_clamped_point(sampling, 0, point, sampling.offset_x,
                                            sampling.field.nx),
                     y = load_clamped_point(sampling, 1, point, sampling.offset_y,
                                            sampling.field.ny);

    Corners weights = {(1.0f - x.fraction) * (1.0f - y.fraction), x.fraction * (1.0f - y.fraction),
                       (1.0f - x.fraction) * y.fraction, x.fraction * y.fraction};
    Real depth = splat(0.0f);
    if (args->is_face_field == 0) {
        const Corners depths =
            gather_corners(args->depth, locate_footprint(args->depth, x.index, y.index));
        const Mask is_wet_level =
            (own_depth > args->minimum_depth) & (splat_int(args->adds_depth) != 0);
        weights = mask_shallow_corners(weights, depths,
                                       zero_unless(is_wet_level, splat(args->minimum_depth)));
        if (args->flood_depth > 0.0f)
            weights =
                keep_flooded_corners(args, weights, x.index, y.index, own_x.index, own_y.index);
        if (args->barriers.is_present != 0 || args->has_subgrid != 0)
            weights =
                keep_connected_corners(args, weights, x.index, y.index, own_x.index, own_y.index);
        if (args->adds_depth != 0)
            depth = sum_weighted_corners(
                weights,
                gather_corners(args->peak_depth, locate_footprint(args->depth, x.index, y.index)));
    }
    const Real total =
        (weights.south_west + weights.south_east) + (weights.north_west + weights.north_east);
    const Footprint footprint = locate_footprint(sampling.field, x.index, y.index);
    for (int channel = 0; channel < sampling.field.channels; channel++) {
        const Real value =
            (sum_weighted_corners(weights,
                                  gather_corners(get_channel(sampling.field, channel), footprint)) +
             depth) /
            max_real(total, splat(1e-20f));
        store_ints(sampling.values, channel * sampling.stride + point,
                   select_ints(own_depth < 0.0f, splat_int(0x7fc00000), to_bits(value)));
    }
}

// ---- Diagnostics ----

WORKGROUP_KERNEL measure_water(const MeasureWater *args, Workgroup group) {
    const WaterView view = args->view;
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        Real totals[WATER_TOTAL_COUNT];
        for (int quantity = 0; quantity < WATER_TOTAL_COUNT; quantity++)
            totals[quantity] = splat(0.0f);
        totals[MAX_NEGATED_DEPTH] = splat(LOWEST_FLOAT);
        totals[MAX_LEVEL] = splat(LOWEST_FLOAT);
        for (int j = group.index * args->partials.rows_per_band;
             j < get_band_end(args->partials, group, view.water); j++) {
            for (int i = lane; i < view.water.nx; i += VIRTUAL_LANES) {
                const Index2 idx = {i, j};
                const Real depth = load_channel_at(view.water, DEPTH, idx);
                const CellStorage storage = look_up_storage(args->subgrid, view.ground, idx, depth);
                // The flat bed on which this depth would reach the cell's level.
                const Real bed =
                    load_channel_at(view.ground, BED, idx) + (storage.peak_depth - depth);
                const Mask is_fluid = is_in_row(view.water, i) & (depth >= 0.0f),
                           is_wet_cell = is_wet(view, idx);
                const CellVelocity velocity = load_cell_velocity(view.water, idx);
                const Real speed_squared = velocity.u * velocity.u + velocity.v * velocity.v;
                const Real ground = bed - args->datum, level = ground + depth,
                           dry = positive_part(ground);
                totals[SUM_KINETIC] =
                    add_where(totals[SUM_KINETIC], is_fluid, depth * speed_squared);
                totals[SUM_POTENTIAL] =
                    add_where(totals[SUM_POTENTIAL], is_fluid, (level - dry) * (level + dry));
                totals[SUM_WET] = add_where(totals[SUM_WET], is_wet_cell, storage.wet_fraction);
                totals[MAX_NEGATED_DEPTH] = max_where(totals[MAX_NEGATED_DEPTH], is_fluid, -depth);
                totals[MAX_DEPTH] = max_where(totals[MAX_DEPTH], is_fluid, depth);
                totals[MAX_LEVEL] = max_where(totals[MAX_LEVEL], is_wet_cell, bed + depth);
                totals[MAX_SPEED_SQUARED] =
                    max_where(totals[MAX_SPEED_SQUARED], is_wet_cell, speed_squared);
                totals[MAX_VORTICITY] = max_where(totals[MAX_VORTICITY], is_wet_cell,
                                                  abs_real(compute_wet_vorticity(view, idx)));
                totals[MAX_DIVERGENCE] = max_where(totals[MAX_DIVERGENCE], is_wet_cell,
                                                   abs_real(compute_wet_divergence(view, idx)));
            }
        }
        for (int quantity = 0; quantity < WATER_TOTAL_COUNT; quantity++)
            store_lane_partial(group, quantity, lane, totals[quantity]);
    }
    reduce_workgroup(args->partials, group);
}
