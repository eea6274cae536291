// The CPU form of the transfer. The particles of a box are copied to workgroup memory, where they
// fill whole vectors however few each row has. Lanes then compute the records of consecutive
// particles, which are added to the slots in sorted order.
#pragma once

#include "models/liquid/p2g_slots.kernel.h"

enum { VECTORS_PER_STAGE = 8 };
enum { OLD_COORDINATES = 0, NEW_COORDINATES = 3 };

KERNEL_FUNCTION ParticleRange get_row_range(const TransferToGrid *args, Index3 corner, int row) {
    return get_particle_range(
        args, (Index3){corner.i, corner.j + row % CPU_BOX_SIDE, corner.k + row / CPU_BOX_SIDE},
        CPU_BOX_SPAN - 2);
}

KERNEL_FUNCTION void store_batch_position(Workgroup group, int array, int first, Position p) {
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        store_shared(group, FIRST_COORDINATE_WORD + (array + axis) * COORDINATE_ARRAY_WORDS + first,
                     from_bits(p.xyz[axis]));
}

KERNEL_FUNCTION Position load_batch_position(Workgroup group, int array, int first) {
    Position p;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        p.xyz[axis] = to_bits(load_shared(
            group, FIRST_COORDINATE_WORD + (array + axis) * COORDINATE_ARRAY_WORDS + first));
    return p;
}

// The particles come from many short runs, a pattern that hardware prefetchers miss.
KERNEL_FUNCTION void prefetch_row_particles(const TransferToGrid *args, Index3 corner, int row) {
    const ParticleRange range = get_row_range(args, corner, row);
    for (int rank = range.first; rank < range.end; rank += 3) {
        const int index = load_sorted_index(args->sort_buffer, args->sort_layout, rank);
        prefetch_quad(args->particles, index);
        prefetch_quad(args->advected, index);
    }
}

// Copies `count` particles of the box, after the first `skipped_count`. Lanes past the last one
// repeat a particle.
KERNEL_FUNCTION void load_batch(const TransferToGrid *args, Workgroup group, Index3 corner,
                                int skipped_count, int count) {
    int row_start = -skipped_count; // in the batch
    for (int row = 0; row < CPU_BOX_SIDE * CPU_BOX_SIDE; row++) {
        const ParticleRange range = get_row_range(args, corner, row);
        const int shift = row_start - range.first, end = min_int(range.end, count - shift);
        for (int rank = range.first - min_int(row_start, 0); rank < end; rank += LANES) {
            const AdvectedParticle particle = load_advected_particle(
                args, select_ints(iota(rank) < end,
                                  load_sorted_indices(args->sort_buffer, args->sort_layout, rank),
                                  splat_int(load_sorted_index(args->sort_buffer, args->sort_layout,
                                                              rank))));
            store_batch_position(group, OLD_COORDINATES, rank + shift, particle.old_position);
            store_batch_position(group, NEW_COORDINATES, rank + shift, particle.position);
        }
        row_start += range.end - range.first;
    }
    for (int array = OLD_COORDINATES; array <= NEW_COORDINATES; array += 3)
        store_batch_position(group, array, count, load_batch_position(group, array, 0));
}

KERNEL_FUNCTION PositionBox find_batch_box(Workgroup group, int array, int count) {
    const Position p = load_batch_position(group, array, 0);
    PositionBounds bounds = {p, p};
    for (int first = LANES; first < count; first += LANES)
        bounds = include_position(bounds, load_batch_position(group, array, first));
    return reduce_bounds(bounds);
}

KERNEL_FUNCTION Vector3 get_density_weights(Grid3 grid, Ints units, int axis) {
    return compute_spline_weights(fixed_to_cells(units & (UNITS_PER_CELL - 1)),
                                  units >= UNITS_PER_CELL,
                                  units < (grid.cells[axis] - 1) * UNITS_PER_CELL);
}

KERNEL_FUNCTION void scatter_density(Grid3 grid, Workgroup group, Index3 corner, Position position,
                                     Mask is_valid) {
    const Vector3 x = get_density_weights(grid, position.xyz[0], 0),
                  y = get_density_weights(grid, position.xyz[1], 1),
                  z = get_density_weights(grid, position.xyz[2], 2);
    const Ints offset = get_slot_offset(corner, (position.xyz[0] >> FRACTION_BITS) - 1,
                                        position.xyz[1] >> FRACTION_BITS,
                                        position.xyz[2] >> FRACTION_BITS, is_valid);
    Real16 factors, center_row;
    UNROLLED
    for (int value = 0; value < SLOT_WORDS; value++)
        factors.row[value] = y.xyz[get_density_row(value) % 3] * z.xyz[get_density_row(value) / 3];
    UNROLLED
    for (int side = 0; side < 3; side++) {
        factors.row[SLOT_WORDS + side] = x.xyz[side];
        center_row.row[side] = y.xyz[1] * z.xyz[1] * x.xyz[side];
    }
    center_row.row[3] = center_row.row[2];
    scatter_add_outer_product(group, CELL_CENTERED * SLOT_ARRAY_WORDS, offset, factors);
    scatter_add_shared(group, CENTER_ROW_ARRAY * SLOT_ARRAY_WORDS + SLOT_WORDS, offset, center_row,
                       4);
}

// The row of a face's mass in a velocity record. Its momentum is MOMENTUM_ROW rows later.
KERNEL_FUNCTION int get_mass_row(int face) {
    return 8 * (face % 2) + face / 2;
}

KERNEL_FUNCTION Real16 compute_velocity_record(Trilinear polynomial, Vector3 fraction) {
    Trilinear faces = expand_about_face(polynomial, fraction);
    UNROLLED
    for (int n = 0; n < 12; n++) { // from the derivatives at the first face to the values at all
        const int axis = n / 4, term = get_lower_term(n % 4, axis);
        faces.terms[term + (1 << axis)] += faces.terms[term];
    }
    Real16 values;
    UNROLLED
    for (int face = 0; face < 8; face++) {
        const Real weight = get_linear_weight(fraction.xyz[1], face / 2 % 2) *
                            get_linear_weight(fraction.xyz[2], face / 4) *
                            get_linear_weight(fraction.xyz[0], face % 2);
        values.row[get_mass_row(face)] = weight;
        values.row[get_mass_row(face) + MOMENTUM_ROW] = weight * faces.terms[face];
    }
    return values;
}

KERNEL_FUNCTION void scatter_component(Grid3 grid, Workgroup group, Index3 corner,
                                       Position position, Mask is_valid, Trilinear old_velocity,
                                       int stagger) {
    const Coordinate x = locate_inner_sample(grid, position.xyz[0], 0, stagger),
                     y = locate_inner_sample(grid, position.xyz[1], 1, stagger),
                     z = locate_inner_sample(grid, position.xyz[2], 2, stagger);
    const Vector3 fraction = make_vector(x.fraction, y.fraction, z.fraction);
    scatter_add_shared(group, stagger * SLOT_ARRAY_WORDS,
                       get_slot_offset(corner, x.index, y.index, z.index, is_valid),
                       compute_velocity_record(old_velocity, fraction), 2 * SLOT_WORDS);
}

typedef struct ParticleVelocity {
    Trilinear components[3];
} ParticleVelocity;

KERNEL_FUNCTION AdvectedParticle load_batch_particle(Workgroup group, int first) {
    return (AdvectedParticle){load_batch_position(group, OLD_COORDINATES, first),
                              load_batch_position(group, NEW_COORDINATES, first)};
}

// Transfers the particles of the batch from `start`, with one loop for each stage.
KERNEL_FUNCTION void scatter_vectors(const TransferToGrid *args, Workgroup group, Index3 corner,
                                     StencilCache cache, int start, int count) {
    const Grid3 grid = args->grid;
    const int vector_count = min_int((count - start + LANES - 1) / LANES, VECTORS_PER_STAGE);
    ParticleVelocity velocities[VECTORS_PER_STAGE];
    for (int k = 0; k < vector_count && cache.is_used; k++) {
        const AdvectedParticle particle = load_batch_particle(group, start + k * LANES);
        const Real retention = compute_retention(args, particle);
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            velocities[k].components[axis] = expand_stencil(
                gather_cached_stencil(grid, group, cache, axis, particle.old_position, axis),
                retention);
    }
    for (int item = 0; item < 3 * vector_count && !cache.is_used; item++) {
        const AdvectedParticle particle = load_batch_particle(group, start + item / 3 * LANES);
        velocities[item / 3].components[item % 3] = expand_stencil(
            gather_sparse_stencil(grid, args->velocity, item % 3, particle.old_position, item % 3),
            compute_retention(args, particle));
    }
    for (int first = start; first < start + vector_count * LANES; first += LANES)
        scatter_density(grid, group, corner, load_batch_position(group, NEW_COORDINATES, first),
                        iota(first) < count);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        for (int k = 0; k < vector_count; k++)
            scatter_component(
                grid, group, corner, load_batch_position(group, NEW_COORDINATES, start + k * LANES),
                iota(start + k * LANES) < count, velocities[k].components[axis], axis);
}

KERNEL_FUNCTION void scatter_batch(const TransferToGrid *args, Workgroup group, Index3 corner,
                                   Index3 next_corner, int count) {
    const Grid3 grid = args->grid;
    const PositionBox box = find_batch_box(group, NEW_COORDINATES, count);
    const StencilCache cache =
        plan_stencil_cache(grid, find_batch_box(group, OLD_COORDINATES, count), count,
                           FIRST_CACHE_WORD, MAX_CACHED_VELOCITIES);
    for (int axis = 0; axis < 3 && cache.is_used; axis++)
        fill_stencil_cache(grid, group, cache, axis, args->velocity, axis, axis);
    for (int array = 0; array < SLOT_ARRAY_COUNT; array++)
        clear_slots(group, corner, get_slot_box(grid, box, array), array);
    const SampleBox cells = get_slot_box(grid, box, CELL_CENTERED);
    for (int stage = 0; stage * VECTORS_PER_STAGE * LANES < count; stage++) {
        if (cells.first.k - 1 + stage <= cells.last.k + 1)
            prefetch_grid_sums(args, cells, cells.first.k - 1 + stage);
        if (stage < CPU_BOX_SIDE * CPU_BOX_SIDE)
            prefetch_row_particles(args, next_corner, stage);
        scatter_vectors(args, group, corner, cache, stage * VECTORS_PER_STAGE * LANES, count);
    }
    for (int array = 0; array <= CELL_CENTERED; array++)
        add_slots_to_grid(args, group, corner, get_slot_box(grid, box, array), array);
}

KERNEL_FUNCTION void scatter_box(const TransferToGrid *args, Workgroup group, Index3 corner,
                                 Index3 next_corner) {
    int particle_count = 0;
    for (int row = 0; row < CPU_BOX_SIDE * CPU_BOX_SIDE; row++) {
        const ParticleRange range = get_row_range(args, corner, row);
        particle_count += range.end - range.first;
    }
    for (int first = 0; first < particle_count; first += BATCH_CAPACITY) {
        const int count = min_int(particle_count - first, BATCH_CAPACITY);
        load_batch(args, group, corner, first, count);
        scatter_batch(args, group, corner, next_corner, count);
    }
}
