// Marks the rows of each tile of a 2D level at which the weights change, and builds the matrix of
// the next level.
#include "solvers/multigrid/distances.kernel.h"
#include "solvers/multigrid/tile.kernel.h"

KERNEL_FUNCTION Mask differs_from_row_below(Tile tile, int i, int j) {
    const CellWeights a = load_cell_weights(tile, i, j), b = load_cell_weights(tile, i, j - 1);
    return is_in_domain(tile, i, 0) &
           ((a.centre != b.centre) | (a.west != b.west) | (a.east != b.east) |
            (a.south != b.south) | (a.north != b.north));
}

// Workgroup memory has a vector for each row, which any invocation may set to 1.
KERNEL_FUNCTION void flag_changed_rows(Tile tile, Workgroup group) {
    const TileRange range = get_tile_range(tile, group, WEIGHT_HALO);
    for (int j = range.first_row; j < range.end_row; j++) {
        Mask differs = (splat_int(tile.j + j) == 0) | (splat_int(tile.j + j) == tile.level.y.cells);
        for (int i = range.first_column; i < range.end_column; i += range.column_step)
            differs = differs | differs_from_row_below(tile, i, j);
        if (any_lane(differs))
            store_shared(group, (j + WEIGHT_HALO) * LANES, splat(1.0f));
    }
}

KERNEL_FUNCTION void store_row_changes(Tile tile, Workgroup group, Array changed_rows) {
    for (int row = group.invocation_index; row < TILE_BUFFER_ROWS; row += WORKGROUP_SIZE)
        store_shared(group, row * LANES, splat(0.0f));
    workgroup_barrier();
    SPECIALIZE_ON(tile.level.periodic_axes != 0, flag_changed_rows(tile, group));
    workgroup_barrier();
    if (group.invocation_index != 0)
        return;
    int changes = 0;
    for (int row = 0; row < TILE_BUFFER_ROWS; row++)
        changes += to_int(first_lane(load_shared(group, row * LANES))) << row;
    store_int(changed_rows, tile.level.first_tile + group.index, changes);
}

// The fine rows [first, end) of one channel.
typedef struct FineRows {
    Field field;
    int first, end;
} FineRows;

KERNEL_FUNCTION Real sum_fine_rows(FineRows rows, int i) {
    const Real first = load_cell(rows.field, i, rows.first);
    if (rows.end - rows.first < 2)
        return first;
    return first + load_cell(rows.field, i, rows.first + 1);
}

// Over the children of the coarse columns from i.
KERNEL_FUNCTION Real sum_fine_cells(LevelAxis x, FineRows rows, int i) {
    const Real left = sum_fine_rows(rows, i << x.shift);
    if (x.shift == 0)
        return left;
    const Real right = sum_fine_rows(rows, 2 * i + LANES);
    return even_lanes(left, right) + zero_unless(2 * iota(i) + 1 < x.cells, odd_lanes(left, right));
}

KERNEL_FUNCTION Real sum_fine_x_faces(LevelAxis x, FineRows rows, int i) {
    const Real left = sum_fine_rows(rows, i << x.shift);
    if (x.shift == 0)
        return left;
    const Real sum = even_lanes(left, sum_fine_rows(rows, 2 * i + LANES));
    if (2 * (i + LANES - 1) <= x.cells)
        return sum;
    return select_real(2 * iota(i) <= x.cells, sum,
                       splat(first_lane(sum_fine_rows(rows, x.cells))));
}

KERNEL_FUNCTION void coarsen_faces(const PrepareTiles *args, Tile tile, int i, int j) {
    const LevelAxis x = tile.level.x, y = tile.level.y;
    const Field weights = tile.level.weights;
    const int first = min_int(j << y.shift, y.cells), end = min_int((j + 1) << y.shift, y.cells);
    store_cell(
        get_channel(args->coarse, MATRIX_X), i, j,
        sum_fine_x_faces(x, (FineRows){get_channel(weights, MATRIX_X), first, end}, i) *
            get_distance_ratio(x, args->coarse_x, iota(i), is_periodic_along(tile, PERIODIC_X)));
    store_cell(get_channel(args->coarse, MATRIX_Y), i, j,
               sum_fine_cells(x, (FineRows){get_channel(weights, MATRIX_Y), first, first + 1}, i) *
                   get_distance_ratio(y, args->coarse_y, splat_int(j),
                                      is_periodic_along(tile, PERIODIC_Y)));
    if (tile.level.has_diagonal != 0)
        store_cell(
            get_channel(args->coarse, MATRIX_DIAGONAL), i, j,
            sum_fine_cells(x, (FineRows){get_channel(weights, MATRIX_DIAGONAL), first, end}, i));
}

// The end of a tile's coarse faces along an axis. The last tile includes the boundary face.
KERNEL_FUNCTION int get_coarse_face_end(LevelAxis fine, LevelAxis coarse, int tile_end) {
    if (tile_end == fine.cells)
        return coarse.cells + 1;
    return tile_end >> fine.shift;
}

WORKGROUP_KERNEL prepare_tiles(const PrepareTiles *args, Workgroup group) {
    const Tile tile = locate_tile(args->level, group, 0);
    store_row_changes(tile, group, args->changed_rows);
    const LevelAxis x = tile.level.x, y = tile.level.y;
    const TileRange range = split_rectangle(
        group, tile.i >> x.shift, get_coarse_face_end(x, args->coarse_x, tile.i + tile.width),
        tile.j >> y.shift, get_coarse_face_end(y, args->coarse_y, tile.j + tile.height));
    for (int j = range.first_row; j < range.end_row; j++)
        for (int i = range.first_column; i < range.end_column; i += range.column_step)
            coarsen_faces(args, tile, i, j);
}
