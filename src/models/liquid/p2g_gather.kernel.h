// The GPU form of the transfer, in rounds of up to four particles for each cell. In a round, each
// invocation interpolates one particle's velocity, and then adds one quantity of one cell's
// particles to its registers. The particles pass through workgroup memory, half of them at a time.
//
// A cell reaches 2 x 3 x 3 faces of a component (along its axis and the next two), each with a mass
// and a momentum. The density's 3 x 3 x 3 cells fit the same registers, as two such blocks one cell
// apart along x. At the end the invocations add one stencil offset at a time to workgroup memory,
// so their writes never conflict.
#pragma once

#include "models/liquid/p2g_boxes.kernel.h"

enum { STENCIL_SIZE = 18 };

typedef struct StencilSums {
    Real first[STENCIL_SIZE], second[STENCIL_SIZE];
} StencilSums;

static_assert(GPU_BOX_SPAN == 18 && GPU_BOX_SIDE == 2, "get_box_cell assumes 16 x 2 x 2 cells");

KERNEL_FUNCTION Index3 get_box_cell(int cell) {
    return (Index3){cell & 15, (cell >> 4) & 1, cell >> 5};
}

KERNEL_FUNCTION ParticleRange get_cell_range(const TransferToGrid *args, Index3 corner, int cell) {
    return get_particle_range(args, add_indices(corner, get_box_cell(cell)), 1);
}

// ---- Staging ----

// The values of a particle: its new position in its cell, then each component's polynomial, whose
// axes start with the component's own.
typedef struct StagedParticle {
    Real values[STAGED_VALUE_COUNT];
} StagedParticle;

KERNEL_FUNCTION int get_velocity_value(int stagger) {
    return 3 + 8 * stagger;
}

// The rotation of the cells avoids bank conflicts.
KERNEL_FUNCTION int get_staged_word(int cell, int slot, int value) {
    return (value * STAGED_SLOT_COUNT + slot) * GPU_BOX_CELLS +
           ((cell + 8 * slot) & (GPU_BOX_CELLS - 1));
}

KERNEL_FUNCTION StagedParticle interpolate_particle(const TransferToGrid *args,
                                                    AdvectedParticle particle) {
    const Real retention = compute_retention(args, particle);
    StagedParticle staged;
    UNROLLED
    for (int stagger = 0; stagger < 3; stagger++) {
        const Trilinear polynomial =
            expand_stencil(gather_sparse_stencil(args->grid, args->velocity, stagger,
                                                 particle.old_position, stagger),
                           retention);
        staged.values[stagger] =
            fixed_to_cells(particle.position.xyz[stagger] & (UNITS_PER_CELL - 1));
        UNROLLED
        for (int term = 0; term < 8; term++)
            staged.values[get_velocity_value(stagger) + term] =
                polynomial.terms[((term << stagger) | (term >> (3 - stagger))) & 7];
    }
    return staged;
}

KERNEL_FUNCTION void stage_particle(Workgroup group, int cell, int slot, StagedParticle staged) {
    UNROLLED
    for (int row = 0; row < 3; row++) {
        UNROLLED
        for (int column = 0; column < STAGED_VALUE_COUNT / 3; column++)
            store_shared(group, get_staged_word(cell, slot, 3 * column + row),
                         staged.values[3 * column + row]);
    }
}

// ---- Sums ----

// A particle's contribution, factored along the stencil's axes. With the weights `u` and `v`:
//   first(side, i, j) = first[side] u[i] v[j]
//   second(side, i, j) = second(side, i - 1, j - 1) u[i] v[j]
// where `second` is a bilinear polynomial for each side, in the terms whose bit 0 is that side.
typedef struct StencilFactors {
    Real first[2];
    Trilinear second;
    Vector3 u, v;
} StencilFactors;

// The trilinear weights of a cell's center and its two neighbors, at `offset` from that center.
KERNEL_FUNCTION Vector3 compute_hat_weights(Real offset) {
    return make_vector(positive_part(-offset), 1.0f - abs_real(offset), positive_part(offset));
}

// Whether a cell has neighbors before and after it, along one axis of a stencil: 1 or 0.
typedef struct AxisNeighbors {
    int axis;
    Real has_previous, has_next;
} AxisNeighbors;

KERNEL_FUNCTION AxisNeighbors get_axis_neighbors(Grid3 grid, Index3 p, int axis) {
    const Ints index = get_axis_index(p, axis);
    return (AxisNeighbors){axis, mask_to_real(index > 0),
                           mask_to_real(index < grid.cells[axis] - 1)};
}

typedef struct CellStencil {
    int cell, quantity;
    AxisNeighbors axes[3];
} CellStencil;

KERNEL_FUNCTION StencilFactors load_factors(Workgroup group, CellStencil stencil, int slot) {
    Vector3 fraction;
    UNROLLED
    for (int turn = 0; turn < 3; turn++)
        fraction.xyz[turn] =
            load_shared(group, get_staged_word(stencil.cell, slot, stencil.axes[turn].axis));
    StencilFactors factors;
    if (stencil.quantity == CELL_CENTERED) {
        Vector3 weights[3];
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            weights[axis] =
                compute_spline_weights(fraction.xyz[axis], stencil.axes[axis].has_previous != 0.0f,
                                       stencil.axes[axis].has_next != 0.0f);
        factors.first[0] = weights[0].xyz[0];
        factors.first[1] = weights[0].xyz[1];
        UNROLLED
        for (int term = 0; term < 8; term++)
            factors.second.terms[term] = splat(0.0f);
        factors.second.terms[1] = weights[0].xyz[2];
        factors.u = weights[1];
        factors.v = weights[2];
        return factors;
    }
    Trilinear polynomial;
    UNROLLED
    for (int term = 0; term < 8; term++)
        polynomial.terms[term] =
            load_shared(group, get_staged_word(stencil.cell, slot,
                                               get_velocity_value(stencil.quantity) + term));
    UNROLLED
    for (int turn = 1; turn < 3; turn++) // from the cell's center; clamped to the outermost faces
        fraction.xyz[turn] =
            min_real(max_real(fraction.xyz[turn] - 0.5f, -stencil.axes[turn].has_previous),
                     stencil.axes[turn].has_next);
    polynomial = expand_about_face(polynomial, fraction);
    factors.first[0] = get_linear_weight(fraction.xyz[0], 0);
    factors.first[1] = get_linear_weight(fraction.xyz[0], 1);
    UNROLLED
    for (int term = 0; term < 8; term += 2) {
        factors.second.terms[term] = factors.first[0] * polynomial.terms[term];
        factors.second.terms[term + 1] =
            factors.first[1] * (polynomial.terms[term] + polynomial.terms[term + 1]);
    }
    factors.u = compute_hat_weights(fraction.xyz[1]);
    factors.v = compute_hat_weights(fraction.xyz[2]);
    return factors;
}

// value + (index - 1) slope, for an index from 0 to 2.
KERNEL_FUNCTION Real add_slope(Real value, int index, Real slope) {
    if (index == 0)
        return value - slope;
    if (index == 2)
        return value + slope;
    return value;
}

KERNEL_FUNCTION StencilSums add_factors(StencilSums initial, StencilFactors factors) {
    StencilSums sums = initial;
    UNROLLED
    for (int n = 0; n < 6; n++) {
        const int side = n % 2, i = n / 2;
        const Trilinear second = factors.second;
        const Real u = factors.u.xyz[i], first = factors.first[side] * u,
                   value = add_slope(second.terms[side], i, second.terms[side + 2]) * u,
                   slope = add_slope(second.terms[side + 4], i, second.terms[side + 6]) * u;
        UNROLLED
        for (int j = 0; j < 3; j++) {
            sums.first[n + 6 * j] += first * factors.v.xyz[j];
            sums.second[n + 6 * j] += add_slope(value, j, slope) * factors.v.xyz[j];
        }
    }
    return sums;
}

// The largest particle count among the box's cells, given the invocation's.
KERNEL_FUNCTION int find_max_count(Workgroup group, int count) {
    if (group.invocation_index < GPU_BOX_CELLS)
        store_shared(group, group.invocation_index, splat(to_float(count)));
    workgroup_barrier();
    Real max_count = splat(0.0f);
    for (int first = 0; first < GPU_BOX_CELLS && group.invocation_index == 0; first += 16) {
        UNROLLED
        for (int k = 0; k < 16; k++)
            max_count = max_real(max_count, load_shared(group, first + k));
    }
    return workgroup_uniform_load(to_int(first_lane(max_count)));
}

// Consecutive invocations stage the particles of one cell, and sum consecutive cells. The stencil's
// cell has `count` particles.
KERNEL_FUNCTION StencilSums sum_cell_particles(const TransferToGrid *args, Workgroup group,
                                               ParticleRange staged, CellStencil stencil, int count,
                                               int max_count) {
    const int staged_cell = group.invocation_index / PARTICLES_PER_ROUND,
              staged_slot = group.invocation_index % PARTICLES_PER_ROUND;
    // The next round's index loads during this one.
    Ints index =
        load_sorted_indices(args->sort_buffer, args->sort_layout, staged.first + staged_slot);
    StencilSums sums;
    UNROLLED
    for (int row = 0; row < 9; row++) {
        UNROLLED
        for (int side = 0; side < 2; side++) {
            sums.first[2 * row + side] = splat(0.0f);
            sums.second[2 * row + side] = splat(0.0f);
        }
    }
    for (int first = 0; first < max_count; first += PARTICLES_PER_ROUND) {
        const int rank = staged.first + first + staged_slot;
        StagedParticle values;
        if (rank < staged.end) {
            const AdvectedParticle particle = load_advected_particle(args, index);
            index = load_sorted_indices(args->sort_buffer, args->sort_layout,
                                        rank + PARTICLES_PER_ROUND);
            values = interpolate_particle(args, particle);
        }
        for (int offset = 0; offset < min_int(max_count - first, PARTICLES_PER_ROUND);
             offset += STAGED_SLOT_COUNT) {
            if (rank < staged.end && (staged_slot & -STAGED_SLOT_COUNT) == offset)
                stage_particle(group, staged_cell, staged_slot - offset, values);
            workgroup_barrier();
            for (int slot = 0; slot < min_int(count - first - offset, STAGED_SLOT_COUNT); slot++)
                sums = add_factors(sums, load_factors(group, stencil, slot));
            workgroup_barrier();
        }
    }
    return sums;
}

// ---- From the sums to the grid ----

// In workgroup memory.
KERNEL_FUNCTION int get_box_stride(int axis) {
    return bool_to_int(axis == 0) + GPU_BOX_SPAN * bool_to_int(axis == 1) +
           GPU_BOX_SPAN * (GPU_BOX_SIDE + 2) * bool_to_int(axis == 2);
}

KERNEL_FUNCTION void add_to_workgroup(Workgroup group, int word, Real value) {
    store_shared(group, word, load_shared(group, word) + value);
}

KERNEL_FUNCTION void add_stencil_sums(Workgroup group, CellStencil stencil, StencilSums sums) {
    const int quantity = stencil.quantity;
    const Index3 p = get_box_cell(stencil.cell);
    const int along = get_box_stride(quantity % 3),
              is_density = bool_to_int(quantity == CELL_CENTERED);
    const int first = 2 * quantity * GPU_BOX_SAMPLES + p.i + p.j * get_box_stride(1) +
                      p.k * get_box_stride(2) + (1 - is_density) * along;
    UNROLLED
    for (int across = 0; across < 9; across++) {
        UNROLLED
        for (int side = 0; side < 2; side++) {
            const int word = first + side * along +
                             across % 3 * get_box_stride((quantity + 1) % 3) +
                             across / 3 * get_box_stride((quantity + 2) % 3);
            workgroup_barrier();
            add_to_workgroup(group, word, sums.first[2 * across + side]);
            add_to_workgroup(group, word + GPU_BOX_SAMPLES + is_density,
                             sums.second[2 * across + side]);
        }
    }
}

// All loads precede the first store, because a later load would stall on it.
KERNEL_FUNCTION void add_sums_to_grid(const TransferToGrid *args, Workgroup group, Index3 corner,
                                      int sample) {
    const Index3 to = {corner.i - 1 + sample % GPU_BOX_SPAN,
                       corner.j - 1 + sample % get_box_stride(2) / GPU_BOX_SPAN,
                       corner.k - 1 + sample / get_box_stride(2)};
    if (!any_lane(is_in_grid(args->grid, to, NODE_CENTERED)) ||
        !is_row_stored(args->grid, args->density, to))
        return;
    const Real density = load_shared(group, 2 * CELL_CENTERED * GPU_BOX_SAMPLES + sample) +
                         load_shared(group, (2 * CELL_CENTERED + 1) * GPU_BOX_SAMPLES + sample) +
                         load_sparse(args->grid, args->density, 0, to);
    Vector3 mass, momentum;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        mass.xyz[axis] = load_shared(group, 2 * axis * GPU_BOX_SAMPLES + sample) +
                         load_sparse(args->grid, args->mass, axis, to);
        momentum.xyz[axis] = load_shared(group, (2 * axis + 1) * GPU_BOX_SAMPLES + sample) +
                             load_sparse(args->grid, args->momentum, axis, to);
    }
    store_sparse(args->grid, args->density, 0, to, density);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        store_sparse(args->grid, args->mass, axis, to, mass.xyz[axis]);
        store_sparse(args->grid, args->momentum, axis, to, momentum.xyz[axis]);
    }
}

// The workgroup has one invocation for each cell and quantity.
KERNEL_FUNCTION void gather_box(const TransferToGrid *args, Workgroup group, Index3 corner) {
    CellStencil stencil;
    stencil.cell = group.invocation_index % GPU_BOX_CELLS;
    stencil.quantity = group.invocation_index / GPU_BOX_CELLS;
    UNROLLED
    for (int turn = 0; turn < 3; turn++)
        stencil.axes[turn] =
            get_axis_neighbors(args->grid, add_indices(corner, get_box_cell(stencil.cell)),
                               (stencil.quantity + turn) % 3);
    const ParticleRange summed = get_cell_range(args, corner, stencil.cell),
                        staged = get_cell_range(args, corner,
                                                group.invocation_index / PARTICLES_PER_ROUND);
    const int count = summed.end - summed.first, max_count = find_max_count(group, count);
    if (max_count == 0)
        return;
    const StencilSums sums = sum_cell_particles(args, group, staged, stencil, count, max_count);
    for (int word = group.invocation_index; word < 2 * QUANTITY_COUNT * GPU_BOX_SAMPLES;
         word += WORKGROUP_SIZE)
        store_shared(group, word, splat(0.0f));
    add_stencil_sums(group, stencil, sums);
    workgroup_barrier();
    for (int sample = group.invocation_index; sample < GPU_BOX_SAMPLES; sample += WORKGROUP_SIZE)
        add_sums_to_grid(args, group, corner, sample);
    workgroup_barrier();
}
