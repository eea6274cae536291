// Forcing over small index boxes: strokes, sources and drains.
#include "grid/reduction.kernel.h"
#include "models/shallow/ellipse.kernel.h"
#include "models/shallow/local_forcing_kernels.h"
#include "models/shallow/volume_balance.kernel.h"

// ---- Strokes ----

// The integral of (chord^2 - s^2)^2 from 0 to s, within the chord.
KERNEL_FUNCTION Real integrate_brush(Real chord, Real along) {
    const Real s = min_real(max_real(along, -chord), chord), c2 = chord * chord, s2 = s * s;
    return s * (c2 * c2 + s2 * (0.2f * s2 - 0.66666667f * c2));
}

// The brush (1 - r^2)^2 is integrated along the segment, so a stroke does not depend on how it is
// subdivided.
KERNEL_FUNCTION void apply_face_stroke(const ApplyWaterStroke *args, Face face, float impulse) {
    const Pair local_point = get_local_coordinates(
        args->brush, face.cell, 0.5f * to_float(face.axis), 0.5f * to_float(1 - face.axis));
    const Real chord = sqrt_real(positive_part(1.0f - local_point.im * local_point.im));
    const Real weight = integrate_brush(chord, local_point.re + args->half_length) -
                        integrate_brush(chord, local_point.re - args->half_length);
    const Real low = load_face_depth(args->water, face, -1),
               high = load_face_depth(args->water, face, 0);
    const Mask is_wet = (min_real(low, high) > 0.0f) & (iota(face.cell.i) >= 1 - face.axis) &
                        (splat_int(face.cell.j) >= face.axis) &
                        (iota(face.cell.i) < args->brush.box.right);
    store_channel_at(args->water, VELOCITY_X + face.axis, face.cell,
                     load_channel_at(args->water, VELOCITY_X + face.axis, face.cell) +
                         zero_unless(is_wet, impulse * weight));
}

LANE_KERNEL apply_water_stroke(const ApplyWaterStroke *args, Index2 local) {
    const Index2 idx = offset_by_box(args->brush.box, local);
    apply_face_stroke(args, get_low_face(idx, 0), args->impulse_x);
    apply_face_stroke(args, get_low_face(idx, 1), args->impulse_y);
    mark_block_moving(args->flags, args->blocks, idx);
}

// ---- Sources and drains ----

// A source's water enters with zero momentum. The last faces lie just past the box.
KERNEL_FUNCTION void dilute_source_momentum(const ApplySource *args, Workgroup group) {
    const CellBox box = args->footprint.box;
    const Real added = splat(args->after - args->before);
    for (int i = box.left + group.invocation_index * LANES; i <= box.right;
         i += WORKGROUP_SIZE * LANES) {
        for (int j = box.bottom; j <= box.top; j++) {
            for (int axis = 0; axis < 2; axis++) {
                const Index2 idx = {i, j}, low = {i - 1 + axis, j - axis};
                dilute_face(
                    args->water, get_low_face(idx, axis),
                    zero_unless(get_radius_squared(args->footprint, low) <= 1.0f, added) +
                        zero_unless(get_radius_squared(args->footprint, idx) <= 1.0f, added));
            }
        }
    }
}

WORKGROUP_KERNEL apply_source(const ApplySource *args, Workgroup group) {
    const CellBox box = args->footprint.box;
    if (args->is_drain == 0)
        dilute_source_momentum(args, group);
    storage_barrier();
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        Real total = splat(0.0f);
        for (int j = box.bottom; j < box.top; j++) {
            for (int i = box.left + lane; i < box.right; i += VIRTUAL_LANES) {
                const Index2 idx = {i, j};
                const Real depth = load_channel_at(args->water, DEPTH, idx);
                Real increment = quantize_source_increment(depth, splat(args->before),
                                                           splat(args->after), args->zero);
                if (args->is_drain != 0)
                    increment = -min_real(increment, depth);
                increment = zero_unless((get_radius_squared(args->footprint, idx) <= 1.0f) &
                                            (depth >= 0.0f),
                                        increment);
                store_channel_at(args->water, DEPTH, idx, depth + increment);
                mark_block_moving(args->flags, args->blocks, idx);
                total += increment;
            }
        }
        store_lane_partial(group, 0, lane, total);
    }
    workgroup_barrier();
    if (group.invocation_index == 0) {
        float total = 0.0f;
        for (int lane = 0; lane < REDUCTION_RADIX; lane++)
            total += first_lane(reduce_strided(group, true, lane, REDUCTION_RADIX));
        accumulate_volume(args->boundary_state, SOURCE_ROW, 2 * args->source + args->is_drain,
                          total, args->zero);
    }
}
