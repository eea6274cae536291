// One tile of a 2D level: how its invocations share it, load it into workgroup memory, and apply
// the five-point operator. Cell (i, j) is relative to the tile, and may lie in its halo.
#pragma once

#include "grid/grid.kernel.h"
#include "solvers/multigrid/tiles_kernels.h"

// This many invocations share a row, and the others take further rows.
enum { INVOCATIONS_PER_ROW = 64 };

// The sweeps read the weights of this many cells around a tile.
enum { WEIGHT_HALO = 2 };

typedef struct Tile {
    TiledLevel level;
    int i, j, width, height; // within the level
    int next_i, next_j;
    int pitch;       // in workgroup memory
    int row_changes; // bit j + WEIGHT_HALO is clear if row j has the weights of the row below
} Tile;

KERNEL_FUNCTION Tile locate_tile(TiledLevel level, Workgroup group, int row_changes) {
    const int row = group.index / level.tiles_per_row;
    const int i = (group.index - row * level.tiles_per_row) * level.tile_width,
              j = row * TILE_HEIGHT;
    int next_i = i + level.tile_width, next_j = j;
    if (next_i >= level.x.cells) {
        next_i = 0;
        next_j += TILE_HEIGHT;
    }
    return (Tile){level,
                  i,
                  j,
                  min_int(level.tile_width, level.x.cells - i),
                  min_int(TILE_HEIGHT, level.y.cells - j),
                  next_i,
                  next_j,
                  level.tile_width + 2 * level.margin,
                  row_changes};
}

KERNEL_FUNCTION Tile load_tile(TiledLevel level, Array changed_rows, Workgroup group) {
    return locate_tile(level, group, load_int(changed_rows, level.first_tile + group.index));
}

KERNEL_FUNCTION int get_tile_word(Tile tile, int buffer, int i, int j) {
    return (buffer * TILE_BUFFER_ROWS + TILE_HALO + j) * tile.pitch + tile.level.margin + i;
}

// The cells of one invocation: some columns, in consecutive rows.
typedef struct TileRange {
    int first_column, end_column, column_step, first_row, end_row;
    int first_lane; // the virtual lane of column 0
} TileRange;

KERNEL_FUNCTION TileRange split_rectangle(Workgroup group, int first_column, int end_column,
                                          int first_row, int end_row) {
    const int columns = min_int(WORKGROUP_SIZE, INVOCATIONS_PER_ROW),
              part_count = WORKGROUP_SIZE / columns, part = group.invocation_index / columns;
    const int rows = (end_row - first_row + part_count - 1) / part_count;
    return (TileRange){first_column + group.invocation_index % columns * LANES,
                       end_column,
                       columns * LANES,
                       first_row + part * rows,
                       min_int(first_row + (part + 1) * rows, end_row),
                       part * columns};
}

// The tile and `halo` cells around it. Aligned vectors cover more columns, with unspecified
// results.
KERNEL_FUNCTION TileRange get_tile_range(Tile tile, Workgroup group, int halo) {
    const int margin = min_int(halo, 1) * min_int(tile.level.margin, (LANES + 3) / 4 * 4);
    return split_rectangle(group, -margin, tile.width + halo, -halo, tile.height + halo);
}

// ---- The level's fields ----

KERNEL_FUNCTION bool is_periodic_along(Tile tile, int axis_bit) {
    return (tile.level.periodic_axes & axis_bit) != 0;
}

// The row of the level that holds row j, or the nearest one if j is outside the domain.
KERNEL_FUNCTION int get_source_row(Tile tile, int j) {
    const int row = tile.j + j, count = tile.level.y.cells;
    if (is_periodic_along(tile, PERIODIC_Y) && (row < 0 || row >= count))
        return (row + TILE_HALO * count) % count;
    return clamp_index(row, count - 1);
}

KERNEL_FUNCTION Mask is_in_domain(Tile tile, int i, int j) {
    const Ints column = iota(tile.i + i);
    const int row = tile.j + j;
    Mask is_inside = splat_int(0) == 0;
    if (!is_periodic_along(tile, PERIODIC_X))
        is_inside = (column >= 0) & (column < tile.level.x.cells);
    if (!is_periodic_along(tile, PERIODIC_Y) && (row < 0 || row >= tile.level.y.cells))
        is_inside = splat_int(0) != 0;
    return is_inside;
}

// Loads from column i of the tile in a row of `field`, whose columns are 2^shift cells wide. A halo
// is wider than the ghost cells, so a periodic axis wraps by index.
KERNEL_FUNCTION Real load_wrapped(Tile tile, Field field, int shift, int i, int row) {
    const int column = tile.i + i, count = tile.level.x.cells;
    if (is_periodic_along(tile, PERIODIC_X) && (column < 0 || column + LANES > count)) {
        const Ints periods = floor_to_ints((to_real(iota(column)) + 0.5f) / to_float(count));
        const Ints wrapped = iota(column) - periods * count;
        return gather(field.data, get_word_index(field, 0, row) +
                                      select_ints(splat_int(shift) != 0, wrapped >> 1, wrapped));
    }
    const Real value = load_cell(field, column >> shift, row);
    if (shift != 0)
        return duplicate_low_lanes(value);
    return value;
}

// Leaves the periodic ghost cells stale.
KERNEL_FUNCTION void store_tile_cell(Tile tile, Field field, int i, int j, Real value) {
    store(field.data, get_word_index(field, tile.i + i, tile.j + j), value);
}

// A tile's short rows defeat a CPU's prefetcher, so a sweep requests each cell of the next tile.
KERNEL_FUNCTION void prefetch_next_tile(Tile tile, Field field, int i, int j) {
    prefetch(field, tile.next_i + i, tile.next_j + j);
}

// ---- Loading a buffer ----

// first - offset, which is unspecified outside the domain; `first` with zeros there; or
// first + factor second, with zeros there. `second` may belong to the next level.
enum { SOURCE_SHIFTED, SOURCE_MASKED, SOURCE_SUM };

typedef struct TileSource {
    int kind;
    Field first, second;
    float offset, factor;
    int shift_x, shift_y;
} TileSource;

KERNEL_FUNCTION TileSource make_tile_source(int kind, Field field, float offset) {
    return (TileSource){kind, field, field, offset, 0.0f, 0, 0};
}

KERNEL_FUNCTION Real load_tile_source(Tile tile, TileSource source, int i, int j) {
    const int row = get_source_row(tile, j);
    Real value = load_wrapped(tile, source.first, 0, i, row);
    if (source.kind == SOURCE_SHIFTED)
        return value - source.offset;
    if (source.kind == SOURCE_SUM)
        value += source.factor *
                 load_wrapped(tile, source.second, source.shift_x, i, row >> source.shift_y);
    return zero_unless(is_in_domain(tile, i, j), value);
}

KERNEL_FUNCTION void copy_rows(Tile tile, Workgroup group, TileRange range, TileSource source,
                               int buffer) {
    for (int first = range.first_row; first < range.end_row; first += LOADS_IN_FLIGHT)
        for (int i = range.first_column; i < range.end_column; i += range.column_step) {
            for (int k = 0; k < LOADS_IN_FLIGHT; k++) {
                const int j = min_int(first + k, range.end_row - 1);
                store_shared(group, get_tile_word(tile, buffer, i, j),
                             load_tile_source(tile, source, i, j));
            }
        }
}

KERNEL_FUNCTION void fill_buffer(Tile tile, Workgroup group, int halo, TileSource source,
                                 int buffer) {
    SPECIALIZE_ON(is_periodic_along(tile, PERIODIC_X),
                  copy_rows(tile, group, get_tile_range(tile, group, halo), source, buffer));
}

// ---- The operator ----

// A cell's diagonal term and the weights of its faces.
typedef struct CellWeights {
    Real centre, west, east, south, north;
} CellWeights;

KERNEL_FUNCTION CellWeights load_cell_weights(Tile tile, int i, int j) {
    const Field weights = tile.level.weights;
    const Field x = get_channel(weights, MATRIX_X), y = get_channel(weights, MATRIX_Y);
    int row = tile.j + j; // a non-periodic axis has enough ghost rows, whose values are never used
    if (is_periodic_along(tile, PERIODIC_Y))
        row = get_source_row(tile, j);
    int north_row = row + 1;
    if (is_periodic_along(tile, PERIODIC_Y) && north_row == tile.level.y.cells)
        north_row = 0;
    CellWeights cell = {splat(0.0f), load_wrapped(tile, x, 0, i, row),
                        load_wrapped(tile, x, 0, i + 1, row), load_wrapped(tile, y, 0, i, row),
                        load_wrapped(tile, y, 0, i, north_row)};
    if (tile.level.has_diagonal != 0)
        cell.centre = load_wrapped(tile, get_channel(weights, MATRIX_DIAGONAL), 0, i, row);
    return cell;
}

// Row j, or the lowest row if the weights do not change up to j: that one is already cached.
KERNEL_FUNCTION int find_equal_row(Tile tile, int j) {
    if ((tile.row_changes & ((2 << (j + WEIGHT_HALO)) - 2)) == 0)
        return -WEIGHT_HALO;
    return j;
}

// A kernel calls this for each column of one phase.
KERNEL_FUNCTION void prefetch_next_weights(Tile tile, int i) {
    prefetch_next_tile(tile, get_channel(tile.level.weights, MATRIX_X), i, -WEIGHT_HALO);
    prefetch_next_tile(tile, get_channel(tile.level.weights, MATRIX_Y), i, -WEIGHT_HALO);
    prefetch_next_tile(tile, get_channel(tile.level.weights, MATRIX_Y), i, 1 - WEIGHT_HALO);
}

// A cursor moves up a column of a buffer, and keeps in registers what the next row shares with the
// current one. That includes the weights, except near solids and boundaries.
typedef struct Cursor {
    CellWeights weights;
    Real relaxation; // omega / the diagonal entry
    Mask is_active;
    float omega;
    int row_changes; // from the next row
    Real south, centre, north;
    int word; // of `centre`
} Cursor;

KERNEL_FUNCTION Cursor load_cursor_weights(Tile tile, Cursor previous, int i, int j) {
    const CellWeights w = load_cell_weights(tile, i, j);
    Real diagonal_entry = (w.west + w.east) + (w.south + w.north);
    if (tile.level.has_diagonal != 0)
        diagonal_entry += w.centre;
    Cursor cursor = previous;
    cursor.weights = w;
    cursor.relaxation = previous.omega / diagonal_entry;
    cursor.is_active = (diagonal_entry > 0.0f) & is_in_domain(tile, i, j);
    return cursor;
}

// The cursor is one row below j, and has the weights of row j.
KERNEL_FUNCTION Cursor begin_column(Tile tile, Workgroup group, int buffer, int i, int j,
                                    float omega) {
    const int word = get_tile_word(tile, buffer, i, j - 1);
    const Real zero = splat(0.0f);
    const Cursor cursor = {(CellWeights){zero, zero, zero, zero, zero},
                           zero,
                           zero > 0.0f,
                           omega,
                           (tile.row_changes >> (j + WEIGHT_HALO)) & -2,
                           zero,
                           load_shared(group, word),
                           load_shared(group, word + tile.pitch),
                           word};
    return load_cursor_weights(tile, cursor, i, find_equal_row(tile, j));
}

KERNEL_FUNCTION Cursor advance_cursor(Tile tile, Workgroup group, Cursor previous, int i, int j) {
    Cursor cursor = previous;
    if ((previous.row_changes & 1) != 0)
        cursor = load_cursor_weights(tile, previous, i, j);
    cursor.row_changes = previous.row_changes >> 1;
    cursor.word += tile.pitch;
    cursor.south = previous.centre;
    cursor.centre = previous.north;
    cursor.north = load_shared(group, cursor.word + tile.pitch);
    return cursor;
}

// A v. Taking differences first avoids cancellation when v has a large mean.
KERNEL_FUNCTION Real apply_at_cursor(Tile tile, Workgroup group, Cursor cursor) {
    const CellWeights w = cursor.weights;
    const Real v = cursor.centre;
    const Real sum = (w.west * (v - load_shared(group, cursor.word - 1)) +
                      w.east * (v - load_shared(group, cursor.word + 1))) +
                     (w.south * (v - cursor.south) + w.north * (v - cursor.north));
    if (tile.level.has_diagonal != 0)
        return sum + w.centre * v;
    return sum;
}

// One Jacobi sweep. Its rounding errors are as large as
// those of v itself, which does not harm a preconditioner.
KERNEL_FUNCTION Real smooth_at_cursor(Workgroup group, Cursor cursor, Real rhs) {
    const CellWeights w = cursor.weights;
    const Real sum = (w.west * load_shared(group, cursor.word - 1) +
                      w.east * load_shared(group, cursor.word + 1)) +
                     ((rhs + w.south * cursor.south) + w.north * cursor.north);
    return zero_unless(cursor.is_active,
                       (1.0f - cursor.omega) * cursor.centre + cursor.relaxation * sum);
}
