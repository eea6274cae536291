// The kernels of a 2D level. Each workgroup takes one tile, and makes several sweeps over it in
// workgroup memory.
#pragma once

#include "solvers/multigrid/matrix_kernels.h"
#include "solvers/pcg/pcg_kernels.h"

// Workgroup memory has three buffers, each of a tile and its halo.
enum { TILE_HEIGHT = 16, TILE_HALO = 3, TILE_BUFFER_ROWS = 22, TILE_BUFFER_COUNT = 3 };

typedef struct TiledLevel {
    FieldIn weights;
    SpecConstant periodic_axes, has_diagonal;
    LevelAxis x, y;
    float omega_small, omega_large;
    int tile_width, tiles_per_row;
    int margin;     // columns on each side of a tile in workgroup memory: at least TILE_HALO
    int first_tile; // of this level in the array changed_rows, which has a word for each tile
} TiledLevel;

typedef struct PrepareTiles {
    TiledLevel level;
    ArrayOut changed_rows;
    FieldOut coarse;
    LevelAxis coarse_x, coarse_y;
} PrepareTiles;

typedef struct StartTiles {
    TiledLevel level;
    ArrayIn changed_rows;
    Partials partials;
    FieldOut solution, residual;
} StartTiles;

typedef struct RestrictTiles {
    TiledLevel level;
    ArrayIn changed_rows, scalars;
    FieldIn rhs;
    FieldOut smoothed, coarse_rhs;
    int is_finest;
} RestrictTiles;

typedef struct ProlongTiles {
    TiledLevel level;
    ArrayIn changed_rows;
    Partials partials; // only the finest level reduces
    FieldIn rhs, smoothed, correction;
    FieldOut x;
    int is_finest;
} ProlongTiles;

typedef struct UpdateTiles {
    TiledLevel level;
    ArrayIn changed_rows;
    ArrayOut scalars;
    FieldIn preconditioned;
    FieldOut directions; // two channels, which alternate
    FieldOut solution, residual;
    int direction_channel;
} UpdateTiles;

RN_KERNEL(prepare_tiles, PrepareTiles);
RN_KERNEL(start_tiles, StartTiles);
RN_KERNEL(restrict_tiles, RestrictTiles);
RN_KERNEL(prolong_tiles, ProlongTiles);
RN_KERNEL(update_tiles, UpdateTiles);
