// The records, the poses and the footprints of dynamic hulls, with one hull in each lane.
#pragma once

#include "bodies/table.kernel.h"
#include "models/shallow/barrier.kernel.h"
#include "models/shallow/hulls/dynamic_kernels.h"

KERNEL_FUNCTION Real load_record_plane(Array records, int plane, int first_hull) {
    return load(records, plane * RECORD_PITCH + first_hull);
}

KERNEL_FUNCTION void store_record_plane(Array records, int plane, int first_hull, Real values) {
    store(records, plane * RECORD_PITCH + first_hull, values);
}

KERNEL_FUNCTION Real gather_record(Array records, int plane, Ints hulls) {
    return gather(records, hulls + plane * RECORD_PITCH);
}

KERNEL_FUNCTION Real gather_hull_state(Array table, Ints hulls, int word) {
    return gather_body_word(table, hulls, BODY_MODEL_STATE + word);
}

KERNEL_FUNCTION void scatter_hull_word(Array table, Ints hulls, int word, Real value, Mask mask) {
    scatter_body_word(table, hulls, word, flush_tiny(value), mask);
}

KERNEL_FUNCTION Real gather_hull_position(Array table, Ints hulls, int axis) {
    return gather_body_word(table, hulls, BODY_POSITION + axis) +
           gather_body_word(table, hulls, BODY_POSITION_FRACTION + axis);
}

KERNEL_FUNCTION Real gather_cell(Field field, int channel, Ints i, Ints j) {
    return gather(field.data,
                  j * field.pitch + i + (field.origin + channel * field.channel_stride));
}

// An invocation's share of a box within a band: every `row_step`th row and `column_step`th column
// from `start`. A cell has the same invocation in every box.
typedef struct InvocationCells {
    Index2 start;
    int row_step, column_step;
} InvocationCells;

KERNEL_FUNCTION InvocationCells select_invocation_cells(CellBox box, Workgroup group) {
    const int row_step = min_int(WORKGROUP_SIZE, HULL_BAND_HEIGHT),
              column_count = WORKGROUP_SIZE / row_step, left = box.left & -LANES;
    const Index2 start = {
        left + LANES * ((group.invocation_index - left) & (column_count - 1)),
        box.bottom + ((group.invocation_index / column_count - box.bottom) & (row_step - 1))};
    return (InvocationCells){start, row_step, column_count * LANES};
}

// The box around a hull, in the domain's axes. Its center is relative to the body's position.
typedef struct HullBox {
    Vector3 center, half_axes[3];
} HullBox;

KERNEL_FUNCTION HullBox gather_hull_box(Array table, Array records, Ints hulls) {
    HullBox box;
    box.center = splat_vector(0.0f, 0.0f, 0.0f);
    for (int k = 0; k < 3; k++) {
        const Vector3 axis = make_vector(gather_body_word(table, hulls, BODY_AXES + k),
                                         gather_body_word(table, hulls, BODY_AXES + 3 + k),
                                         gather_body_word(table, hulls, BODY_AXES + 6 + k));
        box.half_axes[k] =
            scale_vector(axis, gather_record(records, RECORD_HALF_EXTENTS + k, hulls));
        box.center = add_scaled_vector(box.center, axis,
                                       gather_record(records, RECORD_BOX_CENTER + k, hulls));
    }
    return box;
}

typedef struct HullFootprint {
    Real center[2];
    Pair direction;
    Real half_extents[2];
    Real blur[2]; // the size of a cell along its two axes
    Real inverse_blur[2];
    Real rounding[2]; // 1 / semi-axis^2 of the dome of a half ellipsoid; 0 for a box
} HullFootprint;

// The size of a cell along a unit vector.
KERNEL_FUNCTION Real project_cell(HullGrid grid, Real x, Real y) {
    return sqrt_real(x * x * (grid.spacing[0] * grid.spacing[0]) +
                     y * y * (grid.spacing[1] * grid.spacing[1]));
}

// `words` has the FOOTPRINT_* words of a hull at `first`, `stride` apart.
KERNEL_FUNCTION HullFootprint gather_footprint(HullGrid grid, Array words, Ints first, int stride,
                                               Real is_box) {
    HullFootprint footprint;
    const Real cosine = gather(words, first + FOOTPRINT_DIRECTION * stride),
               sine = gather(words, first + (FOOTPRINT_DIRECTION + 1) * stride);
    footprint.direction = (Pair){cosine, sine};
    footprint.blur[0] = project_cell(grid, cosine, sine);
    footprint.blur[1] = project_cell(grid, sine, cosine);
    UNROLLED
    for (int k = 0; k < 2; k++) {
        footprint.center[k] = gather(words, first + (FOOTPRINT_CENTER + k) * stride);
        footprint.half_extents[k] = gather(words, first + (FOOTPRINT_HALF_EXTENTS + k) * stride);
        footprint.inverse_blur[k] = 1.0f / max_real(footprint.blur[k], splat(0.5f));
        const Real semi_axis = footprint.half_extents[k] + footprint.blur[k];
        footprint.rounding[k] = (1.0f - is_box) / (semi_axis * semi_axis + 1e-20f);
    }
    return footprint;
}

KERNEL_FUNCTION HullFootprint gather_current_footprint(HullGrid grid, Array records, Ints hulls) {
    return gather_footprint(grid, records, hulls + RECORD_FOOTPRINT * RECORD_PITCH, RECORD_PITCH,
                            gather_record(records, RECORD_IS_BOX, hulls));
}

// The integral, from 0 to x, of the tent function on [-1, 1].
KERNEL_FUNCTION Real integrate_tent(Real x) {
    const Real bounded = clamp_real(x, -1.0f, 1.0f);
    return bounded - 0.5f * bounded * abs_real(bounded);
}

// A cell of the grid, and the offset in cells from a footprint's center to its own.
typedef struct FootprintCell {
    Ints i, j;
    Real x, y;
} FootprintCell;

// The rectangle convolved with a tent, which is a quadratic B-spline for the smallest hulls. It is
// 0 in a cell behind a thin wall or a levee.
KERNEL_FUNCTION Real compute_footprint_weight(HullGrid grid, Array flags, HullFootprint footprint,
                                              FootprintCell cell) {
    const Pair local = multiply_complex((Pair){cell.x * grid.spacing[0], cell.y * grid.spacing[1]},
                                        (Pair){footprint.direction.re, -footprint.direction.im});
    const Real dome = clamp_real(1.5f - 1.5f * (local.re * local.re * footprint.rounding[0] +
                                                local.im * local.im * footprint.rounding[1]),
                                 0.0f, 1.0f);
    const Real weight =
        dome *
        (integrate_tent((local.re + footprint.half_extents[0]) * footprint.inverse_blur[0]) -
         integrate_tent((local.re - footprint.half_extents[0]) * footprint.inverse_blur[0])) *
        (integrate_tent((local.im + footprint.half_extents[1]) * footprint.inverse_blur[1]) -
         integrate_tent((local.im - footprint.half_extents[1]) * footprint.inverse_blur[1]));
    if (grid.barriers.is_present == 0)
        return weight;
    const Mask is_hidden =
        ((abs_real(cell.x) > 0.5f) &
         gather_blocked_faces(flags, grid.barriers, select_ints(cell.x < 0.0f, cell.i + 1, cell.i),
                              cell.j, 0)) |
        ((abs_real(cell.y) > 0.5f) &
         gather_blocked_faces(flags, grid.barriers, cell.i,
                              select_ints(cell.y < 0.0f, cell.j + 1, cell.j), 1));
    return select_real(is_hidden, splat(0.0f), weight);
}

// What the drag on a face depends on in each of its cells.
typedef struct DragCell {
    Real weight;
    Real depth, displacement; // m
} DragCell;

// The drag c, in m/s, on a face: its discharge changes at the rate c (body velocity - u). That is
// implicit in u, with the drag of all hulls on the face, so u never overshoots.
KERNEL_FUNCTION Real compute_face_drag(HullGrid grid, DragCell low, DragCell high, Real unit_drag,
                                       Real rate, float dt) {
    const Real depth = low.depth + high.depth, drag = unit_drag * (low.weight + high.weight),
               total_drag = max_real(drag, rate * (low.displacement + high.displacement));
    return zero_unless(min_real(low.depth, high.depth) > grid.minimum_depth,
                       0.5f * drag * depth / max_real(depth + dt * total_drag, splat(1e-20f)));
}

// The horizontal velocity in m/s of the points of a hull at one height, as a function of their
// offset in cells from the footprint's center.
typedef struct PlanarVelocity {
    Real center[2], gradient[2]; // d u / d y, and d v / d x
} PlanarVelocity;

KERNEL_FUNCTION PlanarVelocity gather_planar_velocity(HullGrid grid, Array table, Array records,
                                                      Ints hulls, Real height) {
    const Vector3 spin = gather_body_vector(table, hulls, BODY_VELOCITY + 3);
    const Vector3 velocity = add_scaled_vector(
        gather_body_vector(table, hulls, BODY_VELOCITY),
        cross_vectors(spin, make_vector(gather_record(records, RECORD_ARM, hulls),
                                        gather_record(records, RECORD_ARM + 1, hulls), height)),
        splat(1.0f));
    const float unit = 1.0f / grid.inverse_unit;
    PlanarVelocity planar;
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        planar.center[axis] = unit * velocity.xyz[axis];
        planar.gradient[axis] =
            (to_float(2 * axis - 1) * unit * grid.spacing[1 - axis]) * spin.xyz[2];
    }
    return planar;
}
