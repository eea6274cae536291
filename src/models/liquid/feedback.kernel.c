// Reports to the host where the liquid is, and how far it moves in the next step.
#include "models/liquid/feedback.kernel.h"
#include "models/liquid/adaptive/coarse_cells.kernel.h"

// The maxima over the four rows of children, for one vector of fine cells.
typedef struct ColumnMaxima {
    Real density, speed;
} ColumnMaxima;

KERNEL_FUNCTION ColumnMaxima find_column_maxima(const FlagCells *args, Index3 first) {
    const Grid3 grid = args->grid;
    ColumnMaxima maxima = {splat(0.0f), splat(0.0f)};
    for (int row = 0; row < 4 && first.i <= grid.cells[0]; row++) {
        const Index3 p = {first.i, first.j + row % 2, first.k + row / 2};
        maxima.density = max_real(maxima.density, load_sparse_or_zero(grid, args->density, p));
        UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            const Real velocity = load_sparse(grid, args->velocity, axis, p);
            maxima.speed = max_real(maxima.speed,
                                    zero_unless(is_in_grid(grid, p, axis) & is_known(velocity),
                                                grid.inverse_spacing[axis] * abs_real(velocity)));
        }
    }
    return maxima;
}

KERNEL_FUNCTION Real find_pair_maximum(Real left, Real right) {
    return max_real(even_lanes(left, right), odd_lanes(left, right));
}

KERNEL_FUNCTION Ints select_flag(Mask mask, int flag) {
    return select_ints(mask, splat_int(flag), splat_int(0));
}

// Every cell near `p` must have stored children. Only a GPU calls it, with one lane.
KERNEL_FUNCTION void reject_unless_stored(const FlagCells *args, GridLevels grids, Index3 p) {
    for (int point = 0; point < 27; point++) {
        const Index3 offset = get_stencil_offset(point);
        const Index3 neighbor = {
            clamp_index(p.i + (1 + GATHER_MARGIN / 2) * offset.i, grids.coarse.cells[0] - 1),
            clamp_index(p.j + offset.j, grids.coarse.cells[1] - 1),
            clamp_index(p.k + offset.k, grids.coarse.cells[2] - 1)};
        if (!has_stored_children(grids, args->density, neighbor))
            store_flag(args->feedback, FEEDBACK_IS_REJECTED, 1);
    }
}

// Cells that leave the interior have no fine values yet, and their speeds are at most twice those
// of the coarse faces.
LANE_KERNEL flag_cells(const FlagCells *args, Index2 idx) {
    const GridLevels grids = {args->grid, get_coarse_grid(args->grid), args->proposed_cells,
                              args->interior.coarse_state};
    const Index3 p = get_stored_index(args->list, idx);
    const Mask is_cell = is_cell_in_grid(grids.coarse, p);
    Mask has_liquid = get_empty_mask();
    Real displacement = splat(0.0f);
    if (has_stored_children(grids, args->density, p)) {
        const Index3 first = {2 * p.i, 2 * p.j, 2 * p.k};
        const ColumnMaxima left = find_column_maxima(args, first),
                           right = find_column_maxima(args, offset_index(first, 0, LANES));
        has_liquid = find_pair_maximum(left.density, right.density) > 0.0f;
        displacement = args->dt_over_dx * find_pair_maximum(left.speed, right.speed);
    }
    Ints flags =
        select_flag(has_liquid, CELL_HAS_LIQUID) | select_flag(is_cell, CELL_HAS_FINE_CELLS);
    if (args->interior.is_present != 0) {
        const Mask was_interior = is_interior_cell(grids, p),
                   leaves_interior = is_cell & was_interior &
                                     (load_coarse_cell(grids, COARSE_CELL_INTERIOR, p) == 0.0f);
        flags =
            select_ints(was_interior,
                        select_flag(leaves_interior, CELL_HAS_LIQUID | CELL_HAS_FINE_CELLS), flags);
        if (args->may_reject != 0 && any_lane(leaves_interior))
            reject_unless_stored(args, grids, p);
        displacement = zero_if(was_interior, displacement);
        for (int side = 0; side < 6 && any_lane(leaves_interior); side++)
            displacement =
                max_real(displacement, zero_unless(leaves_interior,
                                                   2.0f * abs_real(get_outward_displacement(
                                                              grids, args->dt_over_dx, p, side))));
        flags = flags |
                select_flag((iota(p.i) <= grids.coarse.cells[0]) &
                                ((load_coarse_cell(grids, COARSE_CELL_PARTICLE_FREE, p) != 0.0f) |
                                 (load_coarse_cell(grids, COARSE_CELL_MASS, p) != 0.0f)),
                            CELL_HAS_COARSE_STATE);
    }
    store_ints(args->feedback, args->first_word + get_stored_number(idx),
               flags | encode_displacement(displacement));
}

LANE_KERNEL pack_feedback(const PackFeedback *args, Index2 idx) {
    const int first = idx.j * RECORDS_PER_ROW + idx.i;
    if (first == 0) {
        const int count = load_int(args->counters, COUNTER_PARTICLES);
        store_int(args->feedback, FEEDBACK_PARTICLE_COUNT, count);
        if (load_int(args->feedback, COUNTER_PARTICLES) > args->max_particle_count - count)
            store_int(args->feedback, FEEDBACK_IS_REJECTED, 1);
    }
    if (first >= args->segment_count)
        return;
    const Ints segment = min_ints(iota(first), splat_int(args->segment_count - 1));
    Ints bits = splat_int(0), maximum = splat_int(0), flags = splat_int(0);
    for (int cell = 0; cell < SEGMENT_WIDTH; cell++) {
        const Ints word =
            to_bits(gather(args->feedback, args->first_word + SEGMENT_WIDTH * segment + cell));
        bits = bits | ((word & CELL_HAS_LIQUID) << cell) |
               (((word & CELL_HAS_FINE_CELLS) >> 1) << (SEGMENT_WIDTH + cell));
        maximum = max_ints(maximum, word);
        flags = flags | (word & CELL_HAS_COARSE_STATE);
    }
    const Ints record = FEEDBACK_HEADER_WORDS + FEEDBACK_RECORD_WORDS * segment;
    const Mask is_valid = iota(first) < args->segment_count;
    scatter_ints(args->feedback, record + RECORD_ENTRY,
                 to_bits(gather(args->list.data, get_list_word(args->list) + segment)), is_valid);
    scatter_ints(args->feedback, record + RECORD_CELL_BITS, bits, is_valid);
    scatter_ints(args->feedback, record + RECORD_MAXIMUM, maximum | flags, is_valid);
}
