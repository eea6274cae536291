// The seven-point operator of a uniform 3D level and its weighted Jacobi smoother, for one vector
// of cells. The fields are sparse. Every weight towards a cell that is not stored, or is outside
// the domain, is zero, so the value read there must only be finite.
#pragma once

#include "grid/grid3.kernel.h"
#include "solvers/multigrid/matrix_kernels.h"
#include "solvers/pcg/updates.kernel.h"

KERNEL_FUNCTION TableShape get_level_table(LevelShape shape) {
    return make_table_shape(shape.y.cells, shape.z.cells);
}

// How far ahead a CPU requests the channel that tells whether a vector has unknowns.
enum { PREFETCH_PAGES = 8 };

// A vector from column i, and the word of its tile in the table of each of the level's fields.
typedef struct LevelIndex {
    int i, entry;
} LevelIndex;

KERNEL_FUNCTION LevelIndex locate_level_cell(LevelShape shape, Index3 p) {
    return (LevelIndex){p.i, get_plane_start(get_level_table(shape),
                                             PLANE_FIRST_TILE + (p.i >> COARSE_TILE_SHIFT)) +
                                 p.j + p.k * (shape.y.cells + 1)};
}

// Loads the vector that is `columns` and `rows` from `p`.
KERNEL_FUNCTION Real load_level(Field field, LevelIndex p, int columns, int rows) {
    return load_cell(field, load_int(field.data, p.entry + rows) + p.i + columns, 0);
}

KERNEL_FUNCTION void store_level(Field field, LevelIndex p, Real value) {
    store(field.data, field.origin + load_int(field.data, p.entry) + p.i, value);
}

// The fine cells [first, end) that make up one coarse cell along an axis.
typedef struct ChildRange {
    int first, end;
} ChildRange;

KERNEL_FUNCTION ChildRange get_child_range(LevelAxis fine, int index) {
    return (ChildRange){index << fine.shift, min_int((index + 1) << fine.shift, fine.cells)};
}

// Values at a cell and its neighbours, or the diagonal and the weights of its faces.
typedef struct Stencil {
    Real centre, west, east, south, north, below, above;
} Stencil;

KERNEL_FUNCTION Stencil load_stencil_weights(LevelMatrix matrix, LevelIndex p) {
    const Field x = get_channel(matrix.weights, MATRIX_X),
                y = get_channel(matrix.weights, MATRIX_Y),
                z = get_channel(matrix.weights, MATRIX_Z);
    return (Stencil){load_level(get_channel(matrix.weights, MATRIX_DIAGONAL), p, 0, 0),
                     load_level(x, p, 0, 0),
                     load_level(x, p, 1, 0),
                     load_level(y, p, 0, 0),
                     load_level(y, p, 0, 1),
                     load_level(z, p, 0, 0),
                     load_level(z, p, 0, matrix.shape.y.cells + 1)};
}

KERNEL_FUNCTION Stencil load_stencil_values(LevelShape shape, Field field, LevelIndex p) {
    const int layer = shape.y.cells + 1;
    return (Stencil){load_level(field, p, 0, 0),    load_level(field, p, -1, 0),
                     load_level(field, p, 1, 0),    load_level(field, p, 0, -1),
                     load_level(field, p, 0, 1),    load_level(field, p, 0, -layer),
                     load_level(field, p, 0, layer)};
}

// A v. Taking differences first avoids cancellation when v has a large mean.
KERNEL_FUNCTION Real apply_stencil(Stencil w, Stencil v) {
    return (w.west * (v.centre - v.west) + w.east * (v.centre - v.east)) +
           (w.south * (v.centre - v.south) + w.north * (v.centre - v.north)) +
           (w.below * (v.centre - v.below) + w.above * (v.centre - v.above)) + w.centre * v.centre;
}

KERNEL_FUNCTION Real compute_diagonal_entry(Stencil w) {
    return (w.west + w.east) + (w.south + w.north) + (w.below + w.above) + w.centre;
}

KERNEL_FUNCTION Mask is_active_cell(LevelMatrix matrix, Real diagonal_entry, int i) {
    return (diagonal_entry > 0.0f) & (iota(i) < matrix.shape.x.cells);
}

// Stores a level's right-hand side, and the first Jacobi sweep from x = 0.
KERNEL_FUNCTION void start_level(LevelMatrix matrix, Field rhs, Field x_scratch, LevelIndex p,
                                 Real value) {
    const Real diagonal_entry = compute_diagonal_entry(load_stencil_weights(matrix, p));
    const Mask is_active = is_active_cell(matrix, diagonal_entry, p.i);
    store_level(rhs, p, zero_unless(is_active, value));
    store_level(x_scratch, p,
                zero_unless(is_active, value * (matrix.shape.omega_small / diagonal_entry)));
}

// v + omega (b - A v) / diagonal_entry
KERNEL_FUNCTION Real smooth_jacobi(LevelMatrix matrix, Field rhs, Stencil v, float omega,
                                   LevelIndex p) {
    const Stencil w = load_stencil_weights(matrix, p);
    const Real diagonal_entry = compute_diagonal_entry(w);
    const Real residual = load_level(rhs, p, 0, 0) - apply_stencil(w, v);
    return zero_unless(is_active_cell(matrix, diagonal_entry, p.i),
                       v.centre + residual * (omega / diagonal_entry));
}
