// A kinematic hull is a moving surface pressure. Its head is the thickness of the water that it
// displaces, measured from the mean level in a ring around it. At rest the surface then takes the
// hull's shape.
#include "grid/reduction.kernel.h"
#include "models/shallow/ellipse.kernel.h"
#include "models/shallow/hulls/kinematic_kernels.h"

LANE_KERNEL reset_head(const ResetHead *args, Index2 local) {
    const Index2 idx = offset_by_box(args->box, local);
    Real pressure_head =
        args->inverse_gravity * load_channel_at(args->ground, APPLIED_PRESSURE, idx);
    if (args->displacement_channel != 0)
        pressure_head += load_channel_at(args->ground, args->displacement_channel, idx);
    store_channel_at(args->ground, HEAD, idx,
                     select_real(iota(idx.i) < args->box.right, pressure_head,
                                 load_channel_at(args->ground, HEAD, idx)));
    mark_block_moving(args->flags, args->blocks, idx);
}

// The mean water level in the ring, relative to the keel.
KERNEL_FUNCTION float get_ring_level(Array loads, Hull hull) {
    return load_float(loads, hull.load_offset + RING_SUM) /
           (load_float(loads, hull.load_offset + RING_WEIGHT) + 1e-20f);
}

// The part of a cell that is within a box's outline along one of its axes, whose local coordinate
// changes by `step_x` and `step_y` from one cell to the next.
KERNEL_FUNCTION Real compute_coverage(Real coordinate, float step_x, float step_y) {
    const Real width = abs_real(splat(step_x)) + abs_real(splat(step_y));
    return clamp_real((1.0f + coordinate) / width, -0.5f, 0.5f) +
           clamp_real((1.0f - coordinate) / width, -0.5f, 0.5f);
}

// The submerged thickness of the hull above the bed.
KERNEL_FUNCTION Real compute_draft(Hull hull, Index2 idx, Real level, Real bed, Real depth) {
    if (hull.is_box != 0) {
        const Ellipse outline = hull.outline;
        const Pair point = get_local_coordinates(outline, idx, 0.5f, 0.5f);
        return zero_unless((iota(idx.i) < outline.box.right) & (depth >= 0.0f),
                           compute_coverage(point.re, outline.along_x, outline.along_y) *
                               compute_coverage(point.im, outline.across_x, outline.across_y) *
                               positive_part(min_real(level, splat(hull.height)) -
                                             positive_part(bed - hull.keel)));
    }
    const Real inside = 1.0f - get_radius_squared(hull.outline, idx);
    const Real bottom =
        max_real(hull.height * (1.0f - sqrt_real(positive_part(inside))), bed - hull.keel);
    return zero_unless((inside > 0.0f) & (depth >= 0.0f),
                       positive_part(min_real(level, splat(hull.height)) - bottom));
}

WORKGROUP_KERNEL measure_ring_level(const MeasureHull *args, Workgroup group) {
    const CellBox box = args->hull.ring.box;
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        Real sum = splat(0.0f), weight_sum = splat(0.0f);
        for (int j = box.bottom; j < box.top; j++) {
            for (int i = box.left + lane; i < box.right; i += VIRTUAL_LANES) {
                const Index2 idx = {i, j};
                const Real depth = load_cell_at(get_peak_depth(args->water), idx),
                           ring_radius_squared = get_radius_squared(args->hull.ring, idx);
                const Real weight = zero_unless(
                    depth > args->minimum_depth,
                    positive_part((ring_radius_squared * (RING_RADIUS * RING_RADIUS) - 1.0f) *
                                  (1.0f - ring_radius_squared)));
                sum += zero_unless(
                    weight > 0.0f,
                    weight * ((load_channel_at(args->ground, BED, idx) - args->hull.keel) + depth));
                weight_sum += weight;
            }
        }
        store_lane_partial(group, 0, lane, sum);
        store_lane_partial(group, 1, lane, weight_sum);
    }
    reduce_workgroup(args->partials, group);
}

// The hull's velocity at `offset` cells from its centre.
KERNEL_FUNCTION Pair get_hull_velocity(Hull hull, Pair offset, float dx, float dy) {
    return (Pair){hull.velocity_x - (hull.turn_rate * dy) * offset.im,
                  hull.velocity_y + (hull.turn_rate * dx) * offset.re};
}

// Drag acts between a cell's displaced water and its west and south faces.
LANE_KERNEL apply_hull_forcing(const ApplyHullForcing *args, Index2 local) {
    const Hull hull = args->hull;
    const Index2 idx = offset_by_box(hull.outline.box, local);
    const Real depth = load_channel_at(args->water, DEPTH, idx);
    const Real draft = compute_draft(hull, idx, splat(get_ring_level(args->loads, hull)),
                                     load_channel_at(args->ground, BED, idx),
                                     load_cell_at(get_peak_depth(args->water), idx));
    store_channel_at(args->ground, HEAD, idx, load_channel_at(args->ground, HEAD, idx) + draft);

    const Real drag_depth = (hull.drag * args->dt) * draft;
    const Real fraction =
        zero_unless(drag_depth > 0.0f, drag_depth / (positive_part(depth) + drag_depth + 1e-20f));
    const Real u = get_hull_velocity(hull, get_centre_offset(hull.outline, idx, 0.0f, 0.5f),
                                     args->dx, args->dy)
                       .re;
    const Real v = get_hull_velocity(hull, get_centre_offset(hull.outline, idx, 0.5f, 0.0f),
                                     args->dx, args->dy)
                       .im;
    store_channel_at(args->water, VELOCITY_X, idx,
                     lerp(load_channel_at(args->water, VELOCITY_X, idx), u, fraction));
    store_channel_at(args->water, VELOCITY_Y, idx,
                     lerp(load_channel_at(args->water, VELOCITY_Y, idx), v, fraction));
    mark_block_moving(args->flags, args->blocks, idx);
}

// The central difference, over two cells, of the level plus the head. A solid or dry neighbour
// contributes zero.
KERNEL_FUNCTION Real compute_head_difference(const MeasureHull *args, Face face) {
    Real difference = splat(0.0f);
    for (int k = 0; k < 2; k++) {
        const int side = 2 * k - 1;
        const Real neighbour_difference =
            load_difference(get_peak_depth(args->water), face, 0, side) +
            load_difference(get_channel(args->ground, BED), face, 0, side) +
            load_difference(get_channel(args->ground, HEAD), face, 0, side);
        difference += to_float(side) *
                      zero_unless(load_face_depth(args->water, face, side) > args->minimum_depth,
                                  neighbour_difference);
    }
    return difference;
}

// The load is the drag plus the pressure of the water under the hull, which follows from the level
// that the water would have there without the hull's head. The waves that the hull radiates
// therefore damp its motion.
WORKGROUP_KERNEL measure_hull_loads(const MeasureHull *args, Workgroup group) {
    const Hull hull = args->hull;
    const float level = get_ring_level(args->partials.values, hull);
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        Real totals[4];
        for (int k = 0; k < 4; k++)
            totals[k] = splat(0.0f);
        for (int j = hull.outline.box.bottom; j < hull.outline.box.top; j++) {
            for (int i = hull.outline.box.left + lane; i < hull.outline.box.right;
                 i += VIRTUAL_LANES) {
                const Index2 idx = {i, j};
                const Real bed = load_channel_at(args->ground, BED, idx),
                           depth = load_cell_at(get_peak_depth(args->water), idx);
                const Real own_head =
                    load_channel_at(args->ground, HEAD, idx) -
                    load_channel_at(args->ground, APPLIED_PRESSURE, idx) / args->gravity;
                const Real mass =
                    args->mass *
                    compute_draft(hull, idx, (bed - hull.keel) + (depth + own_head), bed, depth);
                const Pair offset = get_centre_offset(hull.outline, idx, 0.5f, 0.5f),
                           body_velocity = get_hull_velocity(hull, offset, args->dx, args->dy);
                const CellVelocity velocity = load_cell_velocity(args->water, idx);
                const Real x = zero_unless(
                    mass > 0.0f, mass * (hull.drag * (velocity.u - body_velocity.re) -
                                         (0.5f * args->gravity / args->dx) *
                                             compute_head_difference(args, get_low_face(idx, 0))));
                const Real y = zero_unless(
                    mass > 0.0f, mass * (hull.drag * (velocity.v - body_velocity.im) -
                                         (0.5f * args->gravity / args->dy) *
                                             compute_head_difference(args, get_low_face(idx, 1))));
                totals[0] += x;
                totals[1] += y;
                totals[2] += mass * args->gravity;
                totals[3] += offset.re * args->dx * y - offset.im * args->dy * x;
            }
        }
        for (int k = 0; k < 4; k++)
            store_lane_partial(group, k, lane, totals[k]);
    }
    storage_barrier(); // every invocation has read the ring's sums
    reduce_workgroup(args->partials, group);
    if (group.invocation_index == 0) {
        store_float(args->partials.values, hull.load_offset + HULL_LEVEL, hull.keel + level);
        for (int word = RING_SUM; word < HULL_LOAD_WORD_COUNT; word++)
            store_float(args->partials.values, hull.load_offset + word, 0.0f);
    }
}
