// Debris: response_time dV/dt = u + wind_drift - V, and dx/dt = V, plus a random walk.
//
// In a cell each component of u is linear between its two faces (Pollock's interpolation), so it
// vanishes towards a wall and is not slowed along one.
#include "grid/random.kernel.h"
#include "models/shallow/barrier.kernel.h"
#include "models/shallow/debris_kernels.h"

static const float MAX_DISPLACEMENT = 0.99f; // cells along an axis, in one substep
enum { MAX_SUBSTEP_COUNT = 32 };

typedef struct DebrisGroup {
    Real words[GROUP_WORD_COUNT];
} DebrisGroup;

typedef struct Debris {
    Real position[2], velocity[2], remainder[2];
    Real status;
} Debris;

// The lanes are usually of one group.
KERNEL_FUNCTION DebrisGroup gather_group(Array groups, Real indices) {
    const int first = GROUP_WORD_COUNT * to_int(first_lane(indices));
    DebrisGroup group;
    UNROLLED
    for (int word = 0; word < GROUP_WORD_COUNT; word++)
        group.words[word] = splat(load_float(groups, first + word));
    if (any_lane(indices != first_lane(indices)))
        for (int word = 0; word < GROUP_WORD_COUNT; word++)
            group.words[word] = gather(groups, floor_to_ints(indices) * GROUP_WORD_COUNT + word);
    return group;
}

KERNEL_FUNCTION int count_cells(Field water, int axis) {
    return water.nx + axis * (water.ny - water.nx);
}

// The cell's column or row. Debris that has exited gets the nearest one.
KERNEL_FUNCTION Ints locate_cell(Field water, Real position, int axis) {
    return floor_to_ints(clamp_real(position, 0.0f, to_float(count_cells(water, axis)) - 0.5f));
}

// Moves by under a cell along one axis, unless that would cross a closed face. A face beside a
// solid cell or on a levee is open only if water flows through it in that direction.
KERNEL_FUNCTION Debris move_along_axis(const AdvectDebris *args, Debris debris, int axis,
                                       Real displacement) {
    const Field water = args->water;
    const Real start = debris.position[axis], total = displacement + debris.remainder[axis],
               end = force_rounding(start + total, args->zero);
    const Mask is_moving = displacement != 0.0f;
    Debris moved = debris;
    moved.position[axis] = select_real(is_moving, end, start);
    moved.remainder[axis] =
        select_real(is_moving, flush_tiny(total - force_rounding(end - start, args->zero)),
                    debris.remainder[axis]);
    const Ints own = locate_cell(water, start, axis),
               other = locate_cell(water, debris.position[1 - axis], 1 - axis);
    const Mask is_forward = displacement > 0.0f,
               is_crossing = is_moving & ((end < to_real(own)) | (end >= to_real(own + 1)));
    if (!any_lane(is_crossing))
        return moved;

    const int count = count_cells(water, axis), stride = 1 + axis * (water.pitch - 1),
              line_stride = water.pitch + 1 - stride;
    const Ints line = water.origin + other * line_stride,
               face = select_ints(is_forward, own + 1, own);
    Ints next = select_ints(end < to_real(own), own - 1, own + 1);
    if (args->is_periodic[axis] != 0) {
        const Real shift = to_float(count) * (zero_unless(next < 0, splat(1.0f)) -
                                              zero_unless(next >= count, splat(1.0f)));
        next += floor_to_ints(shift);
        moved.position[axis] =
            select_real(is_crossing, min_real(end + shift, splat(0.9999999f * to_float(count))),
                        moved.position[axis]);
    }
    const Mask is_outside = (next < 0) | (next >= count),
               is_solid = is_outside | (gather(water.data, line + next * stride) < 0.0f);
    Mask is_obstructed = is_solid;
    if (args->barriers.is_present != 0 && axis == 0)
        is_obstructed =
            is_solid | gather_blocked_faces(args->flags, args->barriers, face, other, 0);
    if (args->barriers.is_present != 0 && axis == 1)
        is_obstructed =
            is_solid | gather_blocked_faces(args->flags, args->barriers, other, face, 1);
    if (!any_lane(is_crossing & is_obstructed))
        return moved;

    const Real outflow =
        displacement *
        gather(water.data, line + face * stride + (VELOCITY_X + axis) * water.channel_stride);
    const int low_side = 2 * axis;
    const Mask is_closed_side = select_ints(is_forward, splat_int(args->is_open[low_side + 1]),
                                            splat_int(args->is_open[low_side])) == 0;
    const Mask is_blocked = is_crossing & is_obstructed & (outflow <= 0.0f) &
                            (is_closed_side | ((next >= 0) & (next < count)));
    moved.position[axis] = select_real(is_blocked, start, moved.position[axis]);
    moved.velocity[axis] = select_real(is_blocked, splat(0.0f), moved.velocity[axis]);
    moved.status = select_real(
        is_blocked, moved.status,
        select_real(is_crossing & is_solid, splat(to_float(STATUS_EXITED)), moved.status));
    return moved;
}

typedef struct DebrisStep {
    Debris debris;
    Real remaining_time;
} DebrisStep;

// The displacement extrapolates the velocity to the middle of the substep (Adams-Bashforth).
KERNEL_FUNCTION DebrisStep take_substep(const AdvectDebris *args, DebrisStep state,
                                        DebrisGroup group, Ints key) {
    const Field water = args->water;
    Debris debris = state.debris;
    Ints cell[2];
    UNROLLED
    for (int axis = 0; axis < 2; axis++)
        cell[axis] = locate_cell(water, debris.position[axis], axis);
    const Ints word = water.origin + cell[1] * water.pitch + cell[0];
    const Mask is_active = state.remaining_time > 0.0f,
               is_afloat =
                   is_active &
                   (gather(water.data, word + get_peak_channel(water) * water.channel_stride) >
                    group.words[GROUP_DRAFT]);
    debris.status =
        select_real(is_afloat, splat(to_float(STATUS_AFLOAT)),
                    select_real(is_active, splat(to_float(STATUS_AGROUND)), debris.status));
    if (!any_lane(is_afloat)) {
        UNROLLED
        for (int axis = 0; axis < 2; axis++)
            debris.velocity[axis] = select_real(is_active, splat(0.0f), debris.velocity[axis]);
        return (DebrisStep){debris, splat(0.0f)};
    }

    Real targets[2];
    Real rate = splat(1e-20f); // cells per second
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        const Ints low = word + (VELOCITY_X + axis) * water.channel_stride;
        targets[axis] =
            group.words[GROUP_WIND_DRIFT + axis] +
            lerp(gather(water.data, low), gather(water.data, low + (1 + axis * (water.pitch - 1))),
                 debris.position[axis] - to_real(cell[axis]));
        const Real walk = args->inverse_spacing[axis] * group.words[GROUP_WALK_SCALE];
        rate = max_real(rate, 2.0f * walk * walk + args->inverse_spacing[axis] *
                                                       max_real(abs_real(targets[axis]),
                                                                abs_real(debris.velocity[axis])));
    }
    const Real dt = min_real(state.remaining_time, 0.5f / rate),
               relaxation = dt / (dt + group.words[GROUP_RESPONSE_TIME] + 1e-30f);
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        const Real old = debris.velocity[axis], change = relaxation * (targets[axis] - old);
        Real displacement = dt * (old + 1.5f * change);
        if (any_lane(group.words[GROUP_WALK_SCALE] > 0.0f))
            displacement +=
                sqrt_real(dt) * group.words[GROUP_WALK_SCALE] * draw_signed_uniform(key, 1 + axis);
        debris.velocity[axis] =
            select_real(is_active, zero_unless(is_afloat, flush_tiny(old + change)), old);
        debris = move_along_axis(args, debris, axis,
                                 zero_unless(is_afloat & (debris.status == to_float(STATUS_AFLOAT)),
                                             clamp_real(args->inverse_spacing[axis] * displacement,
                                                        -MAX_DISPLACEMENT, MAX_DISPLACEMENT)));
    }
    return (DebrisStep){
        debris, zero_unless(debris.status == to_float(STATUS_AFLOAT), state.remaining_time - dt)};
}

LANE_KERNEL advect_debris(const AdvectDebris *args, Index2 idx) {
    const Field field = args->debris;
    const DebrisGroup group = gather_group(args->groups, load_channel_at(field, DEBRIS_GROUP, idx));
    DebrisStep state;
    state.debris.status = load_channel_at(field, DEBRIS_STATUS, idx);
    state.remaining_time =
        zero_unless(state.debris.status != to_float(STATUS_EXITED),
                    clamp_real(args->end_time - group.words[GROUP_RELEASE_TIME], 0.0f, args->dt));
    if (!any_lane(state.remaining_time > 0.0f))
        return;
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        state.debris.position[axis] = load_channel_at(field, DEBRIS_POSITION + axis, idx);
        state.debris.velocity[axis] = load_channel_at(field, DEBRIS_VELOCITY + axis, idx);
        state.debris.remainder[axis] = load_channel_at(field, DEBRIS_REMAINDER + axis, idx);
    }
    Ints key = iota(idx.j * POINTS_PER_ROW + idx.i) ^ args->step_seed;
    for (int substep = 0; substep < MAX_SUBSTEP_COUNT && any_lane(state.remaining_time > 0.0f);
         substep++) {
        key = hash_ints(key);
        state = take_substep(args, state, group, key);
    }
    store_channel_at(field, DEBRIS_STATUS, idx, state.debris.status);
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        store_channel_at(field, DEBRIS_POSITION + axis, idx, state.debris.position[axis]);
        store_channel_at(field, DEBRIS_VELOCITY + axis, idx, state.debris.velocity[axis]);
        store_channel_at(field, DEBRIS_REMAINDER + axis, idx, state.debris.remainder[axis]);
    }
}
