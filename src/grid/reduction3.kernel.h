// Reductions over sparse three-dimensional fields, for a launch from rn_begin_grid_reduction.
//
// The virtual lanes span one segment of each of a band's rows. A cell's lane and its order in that
// lane do not depend on which tiles are stored, so neither does the result.
#pragma once

#include "grid/grid3.kernel.h"
#include "grid/reduction.kernel.h"

// A virtual lane's cells: from `first`, every SEGMENT_WIDTH columns, up to column `end`.
typedef struct LaneCells {
    Index3 first;
    int end;
} LaneCells;

enum { ROWS_PER_GRID_BAND = 16 }; // VIRTUAL_LANES / SEGMENT_WIDTH

KERNEL_FUNCTION Grid3 get_field_grid(Grid3 grid, int shift) {
    if (shift != 0)
        return get_coarse_grid(grid);
    return grid;
}

KERNEL_FUNCTION ColumnSpan get_covering_span(Grid3 field_grid, Field field, int shift, Index3 p) {
    return get_row_span(field_grid, field,
                        get_row_number3(field_grid, (Index3){0, p.j >> shift, p.k >> shift}));
}

// The cells within the span of `field`, which is on `grid` or, if `shift` is 1, on its coarse grid.
KERNEL_FUNCTION LaneCells get_lane_cells(Grid3 grid, Field field, int shift, Workgroup group,
                                         int lane) {
    const int row = group.index * ROWS_PER_GRID_BAND + lane / SEGMENT_WIDTH;
    const Index3 p = get_row_index(grid, lane % SEGMENT_WIDTH, row);
    ColumnSpan span = {0, 0};
    if (row < count_rows(grid))
        span = get_covering_span(get_field_grid(grid, shift), field, shift, p);
    return (LaneCells){offset_index(p, 0, span.first * (1 + shift)),
                       min_int(span.end * (1 + shift), grid.cells[0] + 1)};
}

// Whether no lane has a cell. A GPU checks all rows at once as it reduces them, so it skips none.
KERNEL_FUNCTION bool is_band_empty(Grid3 grid, Field field, int shift, Workgroup group) {
    if (WORKGROUP_SIZE > 1)
        return false;
    const Grid3 field_grid = get_field_grid(grid, shift);
    Index3 p = get_row_index(grid, 0, group.index * ROWS_PER_GRID_BAND);
    for (int row = 0; row < ROWS_PER_GRID_BAND && p.k <= grid.cells[2]; row++) {
        const ColumnSpan span = get_covering_span(field_grid, field, shift, p);
        if (span.first < span.end)
            return false;
        p.j++;
        if (p.j > grid.cells[1])
            p = (Index3){0, 0, p.k + 1};
    }
    return true;
}

// The end of a loop over the virtual lanes, after skip_band_if.
KERNEL_FUNCTION int get_lane_end(Partials partials) {
    return VIRTUAL_LANES * bool_to_int(WORKGROUP_SIZE > 1 || partials.quantity_count != 0);
}
