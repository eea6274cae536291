// Indexing of sparse three-dimensional fields.
#pragma once

#include "grid/grid.kernel.h"
#include "grid/grid3_kernels.h"

// Values of `stagger`. 0, 1 and 2 mean the faces normal to that axis.
enum { CELL_CENTERED = 3, NODE_CENTERED };

// The index of the first lane. The other lanes follow along x.
typedef struct Index3 {
    int i, j, k;
} Index3;

KERNEL_FUNCTION int bool_to_int(bool condition) {
    if (condition)
        return 1;
    return 0;
}

KERNEL_FUNCTION Mask invert_mask(Mask mask) {
    return select_ints(mask, splat_int(0), splat_int(1)) != 0;
}

KERNEL_FUNCTION Mask get_empty_mask(void) {
    return splat_int(0) != 0;
}

KERNEL_FUNCTION Real mask_to_real(Mask mask) {
    return zero_unless(mask, splat(1.0f));
}

KERNEL_FUNCTION Real zero_if(Mask mask, Real value) {
    return select_real(mask, splat(0.0f), value);
}

KERNEL_FUNCTION Real saturate_real(Real x) {
    return clamp_real(x, 0.0f, 1.0f);
}

KERNEL_FUNCTION Real floor_real(Real x) {
    return to_real(floor_to_ints(x));
}

// The weight of `axis` in the Laplacian.
KERNEL_FUNCTION float get_laplacian_weight(Grid3 grid, int axis) {
    return grid.inverse_spacing[axis] * grid.inverse_spacing[axis];
}

KERNEL_FUNCTION int count_rows(Grid3 grid) {
    return (grid.cells[1] + 1) * (grid.cells[2] + 1);
}

KERNEL_FUNCTION int get_row_number3(Grid3 grid, Index3 p) {
    return p.j + p.k * (grid.cells[1] + 1);
}

KERNEL_FUNCTION Index3 get_row_index(Grid3 grid, int i, int row) {
    return (Index3){i, row % (grid.cells[1] + 1), row / (grid.cells[1] + 1)};
}

// The grid whose cells are 2 x 2 x 2 of those of `fine`.
KERNEL_FUNCTION Grid3 get_coarse_grid(Grid3 fine) {
    Grid3 coarse = fine;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        coarse.cells[axis] = (fine.cells[axis] + 1) >> 1;
    coarse.tile_shift = COARSE_TILE_SHIFT;
    return coarse;
}

KERNEL_FUNCTION Index3 get_box_index(Box3 box, Index2 idx) {
    const int rows = box.end[1] - box.first[1];
    return (Index3){box.first[0] + idx.i, box.first[1] + idx.j % rows, box.first[2] + idx.j / rows};
}

KERNEL_FUNCTION Index3 offset_index(Index3 p, int axis, int offset) {
    return (Index3){p.i + offset * bool_to_int(axis == 0), p.j + offset * bool_to_int(axis == 1),
                    p.k + offset * bool_to_int(axis == 2)};
}

KERNEL_FUNCTION Index3 add_indices(Index3 p, Index3 offset) {
    return (Index3){p.i + offset.i, p.j + offset.j, p.k + offset.k};
}

// The offset of point 0 to 26 of the 3 x 3 x 3 stencil. x varies fastest.
KERNEL_FUNCTION Index3 get_stencil_offset(int point) {
    return (Index3){point % 3 - 1, point / 3 % 3 - 1, point / 9 - 1};
}

// The offset of corner 0 to 7 of a cell, which is also that of a child in a coarse cell.
KERNEL_FUNCTION Index3 get_corner_offset(int corner) {
    return (Index3){corner % 2, corner / 2 % 2, corner / 4};
}

// Side 2 axis is the low neighbor along that axis, and the next side is the high one.
KERNEL_FUNCTION Index3 get_neighbor_index(Index3 p, int side) {
    return offset_index(p, side / 2, 2 * (side % 2) - 1);
}

KERNEL_FUNCTION Index3 get_face_index(Index3 p, int side) {
    return offset_index(p, side / 2, side % 2);
}

KERNEL_FUNCTION bool is_side_open(Grid3 grid, int side) {
    return (grid.open_sides & (1 << side)) != 0;
}

KERNEL_FUNCTION Ints get_axis_index(Index3 p, int axis) {
    if (axis == 0)
        return iota(p.i);
    return splat_int(p.j * bool_to_int(axis == 1) + p.k * bool_to_int(axis == 2));
}

KERNEL_FUNCTION int count_samples(Grid3 grid, int axis, int stagger) {
    return grid.cells[axis] + bool_to_int(stagger == axis || stagger == NODE_CENTERED);
}

KERNEL_FUNCTION bool has_row(Grid3 grid, Index3 p, int stagger) {
    return p.j >= 0 && p.j < count_samples(grid, 1, stagger) && p.k >= 0 &&
           p.k < count_samples(grid, 2, stagger);
}

KERNEL_FUNCTION Mask is_in_grid(Grid3 grid, Index3 p, int stagger) {
    return (iota(p.i) >= 0) &
           (iota(p.i) < bool_to_int(has_row(grid, p, stagger)) * count_samples(grid, 0, stagger));
}

KERNEL_FUNCTION Mask is_cell_in_grid(Grid3 grid, Index3 p) {
    return is_in_grid(grid, p, CELL_CENTERED);
}

// ---- Tables ----

// Where the words of a row are in the planes of a table.
typedef struct TableShape {
    int first_word, plane_words;
} TableShape;

KERNEL_FUNCTION TableShape make_table_shape(int ny, int nz) {
    return (TableShape){TABLE_LAYER_OFFSET * (ny + 1), (ny + 1) * (nz + TABLE_EXTRA_LAYERS)};
}

KERNEL_FUNCTION TableShape get_table_shape(Grid3 grid) {
    return make_table_shape(grid.cells[1], grid.cells[2]);
}

KERNEL_FUNCTION int get_plane_start(TableShape shape, int plane) {
    return shape.first_word + plane * shape.plane_words;
}

// The word for the tile that contains column p.i.
KERNEL_FUNCTION int get_table_word(Grid3 grid, Index3 p) {
    return get_plane_start(get_table_shape(grid), PLANE_FIRST_TILE + (p.i >> grid.tile_shift)) +
           get_row_number3(grid, p);
}

KERNEL_FUNCTION Ints get_table_words(Grid3 grid, Ints i, Ints j, Ints k) {
    const TableShape shape = get_table_shape(grid);
    return get_plane_start(shape, PLANE_FIRST_TILE) + (i >> grid.tile_shift) * shape.plane_words +
           (j + k * (grid.cells[1] + 1));
}

// For a vector that starts -1 to 2 columns from an aligned one, a column of the aligned vector. The
// lanes beyond its tile read the adjoining tile, or the gap.
KERNEL_FUNCTION int get_anchor_column(int i) {
    return i + bool_to_int(LANES > 1);
}

// The columns [first, end) include all the stored tiles of a row. Unless the span is empty, both
// are multiples of SEGMENT_WIDTH.
typedef struct ColumnSpan {
    int first, end;
} ColumnSpan;

KERNEL_FUNCTION ColumnSpan load_column_span(TableShape shape, Field field, int row) {
    return (ColumnSpan){load_int(field.data, get_plane_start(shape, PLANE_SPAN_FIRST) + row),
                        load_int(field.data, get_plane_start(shape, PLANE_SPAN_END) + row)};
}

KERNEL_FUNCTION ColumnSpan get_row_span(Grid3 grid, Field field, int row) {
    return load_column_span(get_table_shape(grid), field, row);
}

KERNEL_FUNCTION Index3 decode_list_entry(int entry, int column) {
    return (Index3){((entry & LIST_I_MASK) << SEGMENT_SHIFT) + column,
                    (entry >> LIST_J_SHIFT) & LIST_J_MASK, entry >> LIST_K_SHIFT};
}

KERNEL_FUNCTION int get_list_word(Field field) {
    return field.origin + (field.ny + 1) * field.pitch;
}

// For a launch over the stored segments.
KERNEL_FUNCTION Index3 get_stored_index(Field field, Index2 idx) {
    return decode_list_entry(load_int(field.data, get_list_word(field) + idx.j), idx.i);
}

// The first lane's number in such a launch.
KERNEL_FUNCTION int get_stored_number(Index2 idx) {
    return idx.j * SEGMENT_WIDTH + idx.i;
}

// The numbering starts at word `table` of `array`.
KERNEL_FUNCTION int load_cell_number(Grid3 grid, Array array, int table, Index3 p) {
    return load_int(array, table + get_table_word(grid, p)) + p.i;
}

KERNEL_FUNCTION Ints gather_cell_numbers(Grid3 grid, Array array, int table, Ints i, Ints j,
                                         Ints k) {
    return to_bits(gather(array, table + get_table_words(grid, i, j, k))) + i;
}

// ---- Values ----

// The offset of column 0, valid for the vector at `p`.
KERNEL_FUNCTION int get_row_offset(Grid3 grid, Field field, Index3 p) {
    return load_int(field.data, get_table_word(grid, (Index3){get_anchor_column(p.i), p.j, p.k}));
}

// Whether the row of `p` is stored at that vector.
KERNEL_FUNCTION bool is_row_stored(Grid3 grid, Field field, Index3 p) {
    return get_row_offset(grid, field, p) > -field.pitch;
}

// Returns a field whose row 0 is the row of `p`, for the vector at `p`.
KERNEL_FUNCTION Field get_row_view(Grid3 grid, Field field, int channel, Index3 p) {
    Field row = get_channel(field, channel);
    row.origin += get_row_offset(grid, field, p);
    return row;
}

// `p` is -1 to 2 columns from an aligned vector. One ghost cell outside the domain is readable, and
// its value is undefined.
KERNEL_FUNCTION Real load_sparse(Grid3 grid, Field field, int channel, Index3 p) {
    return load_cell(get_row_view(grid, field, channel, p), p.i, 0);
}

// For a cell-centered field. Returns zero outside the domain.
KERNEL_FUNCTION Real load_sparse_or_zero(Grid3 grid, Field field, Index3 p) {
    return zero_unless(is_cell_in_grid(grid, p), load_sparse(grid, field, 0, p));
}

// The vector must be aligned and stored.
KERNEL_FUNCTION void store_sparse(Grid3 grid, Field field, int channel, Index3 p, Real value) {
    store(field.data, get_row_view(grid, field, channel, p).origin + p.i, value);
}

KERNEL_FUNCTION void add_to_sparse(Grid3 grid, Field field, int channel, Index3 p, Real change) {
    store_sparse(grid, field, channel, p, load_sparse(grid, field, channel, p) + change);
}

KERNEL_FUNCTION Real gather_sparse(Grid3 grid, Field field, int channel, Ints i, Ints j, Ints k) {
    return gather(field.data, get_channel(field, channel).origin +
                                  gather_cell_numbers(grid, field.data, 0, i, j, k));
}

// Returns the value at `p` if the adjacent index `neighbor` is outside the domain.
KERNEL_FUNCTION Real load_neighbor_or_self(Grid3 grid, Field field, int channel, Index3 p,
                                           Index3 neighbor, int stagger) {
    return select_real(is_in_grid(grid, neighbor, stagger),
                       load_sparse(grid, field, channel, neighbor),
                       load_sparse(grid, field, channel, p));
}

// Loads a point of the 3 x 3 x 3 stencil, with a zero normal gradient at the domain boundary.
KERNEL_FUNCTION Real load_stencil_point(Grid3 grid, Field field, int channel, Index3 p,
                                        Index3 offset, int stagger) {
    const Index3 row = {p.i, clamp_index(p.j + offset.j, count_samples(grid, 1, stagger) - 1),
                        clamp_index(p.k + offset.k, count_samples(grid, 2, stagger) - 1)};
    if (offset.i == 0)
        return load_sparse(grid, field, channel, row);
    return load_neighbor_or_self(grid, field, channel, row, offset_index(row, 0, offset.i),
                                 stagger);
}
