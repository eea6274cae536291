#include "grid/runs.h"

static bool find_next_row(RnRunIterator *run) {
    const Grid3 grid = run->table->grid;
    // The mask of a fine grid may have a tile for the coarse grid's high faces only.
    const uint32_t row_bits = rn_get_column_bits(&run->table->shape, 0, grid.cells[0] + 1);
    do {
        if (++run->j > grid.cells[1]) {
            run->j = 0;
            if (++run->k > grid.cells[2])
                return false;
        }
        run->remaining_bits = rn_get_row_bits(run->table, run->mask, run->j, run->k) & row_bits;
    } while (!run->remaining_bits);
    return true;
}

// Next-fit packing keeps the runs in the order in which kernels visit them. Two consecutive runs
// share a gap. A run that reaches the end of its row takes the row's padding instead of a gap.
static void place_run(RnRunIterator *run, int row_end) {
    const int page_words = run->table->page_words;
    const bool follows_gap = run->has_gap_after;
    run->has_gap_after = run->end < row_end;
    const int words = (run->has_gap_after ? run->end + SEGMENT_WIDTH : page_words) - run->first,
              gap = run->first > 0 ? SEGMENT_WIDTH : 0;
    run->column = run->used_words + (follows_gap ? 0 : gap);
    if (run->column + words > page_words) {
        run->page++;
        run->column = gap;
    }
    run->used_words = run->column + words;
}

bool rn_find_next_run(RnRunIterator *run) {
    run->is_first_in_row = !run->remaining_bits;
    if (run->is_first_in_row && !find_next_row(run))
        return false;
    const Grid3 grid = run->table->grid;
    const int row_end = rn_round_up(grid.cells[0] + 1, SEGMENT_WIDTH);
    const uint64_t bits = run->remaining_bits, carried = bits + (bits & -bits);
    run->first = __builtin_ctzll(bits) << grid.tile_shift;
    run->end = rn_min_int(__builtin_ctzll(carried) << grid.tile_shift, row_end);
    run->remaining_bits = (uint32_t)(bits & carried);
    place_run(run, row_end);
    return true;
}

Box3 rn_get_stored_bounds(const RnBlockTable *table) {
    Box3 box = table->bounds;
    for (int axis = 0; axis < 3; axis++) {
        box.first[axis] = rn_min_int(box.first[axis], table->grid.cells[axis] - 1);
        box.end[axis] = rn_min_int(box.end[axis], table->grid.cells[axis]);
    }
    return box;
}
