// Trilinear interpolation of three-dimensional staggered fields.
#pragma once

#include "grid/grid3.kernel.h"
#include "grid/vector3.kernel.h"

// In cells from the domain's low corner.
KERNEL_FUNCTION Vector3 get_sample_point(Index3 p, int stagger) {
    Vector3 point;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        point.xyz[axis] = to_real(get_axis_index(p, axis)) +
                          0.5f * to_float(bool_to_int(stagger != axis && stagger != NODE_CENTERED));
    return point;
}

// In cells, as a fixed-point number.
typedef struct Position {
    Ints xyz[3];
} Position;

KERNEL_FUNCTION Ints cells_to_fixed(Real cells) {
    return round_to_ints(clamp_real(cells, -1020.0f, 1020.0f) * to_float(UNITS_PER_CELL));
}

KERNEL_FUNCTION Real fixed_to_cells(Ints units) {
    return to_real(units) * (1.0f / to_float(UNITS_PER_CELL));
}

KERNEL_FUNCTION Position to_position(Vector3 cells) {
    Position position;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        position.xyz[axis] = cells_to_fixed(cells.xyz[axis]);
    return position;
}

KERNEL_FUNCTION Ints clamp_ints(Ints x, int low, int high) {
    return max_ints(min_ints(x, splat_int(high)), splat_int(low));
}

// Clamps to the centers of the outermost cells.
KERNEL_FUNCTION Ints clamp_to_cell_centers(Grid3 grid, Ints units, int axis) {
    return clamp_ints(units, UNITS_PER_CELL / 2,
                      grid.cells[axis] * UNITS_PER_CELL - UNITS_PER_CELL / 2);
}

// Clamps to the outermost samples along `axis`, which gives a zero gradient at the boundary.
KERNEL_FUNCTION Coordinate locate_sample(Grid3 grid, Ints units, int axis, int stagger) {
    const int count = count_samples(grid, axis, stagger),
              half = (grid.cells[axis] + 1 - count) * (UNITS_PER_CELL / 2);
    const Ints inside = clamp_ints(units, half, (count - 1) * UNITS_PER_CELL + half - 1) - half;
    return (Coordinate){inside >> FRACTION_BITS, fixed_to_cells(inside & (UNITS_PER_CELL - 1))};
}

// The eight samples around a position.
typedef struct TrilinearStencil {
    Corners back, front;
    Real x, y, z; // interpolation weights
} TrilinearStencil;

// Lanes that are close together share one lookup in the table, so within GATHER_MARGIN columns of a
// tile that is not stored, the result may be the background.
KERNEL_FUNCTION TrilinearStencil gather_sparse_stencil(Grid3 grid, Field field, int channel,
                                                       Position position, int stagger) {
    const Coordinate x = locate_sample(grid, position.xyz[0], 0, stagger),
                     y = locate_sample(grid, position.xyz[1], 1, stagger),
                     z = locate_sample(grid, position.xyz[2], 2, stagger);
    const TableShape shape = get_table_shape(grid);
    const Corners3 values =
        gather_corners3(get_channel(field, channel),
                        (TileTable){get_plane_start(shape, PLANE_FIRST_TILE), shape.plane_words,
                                    grid.cells[1] + 1, grid.tile_shift},
                        x.index, y.index, z.index);
    return (TrilinearStencil){values.back, values.front, x.fraction, y.fraction, z.fraction};
}

// An interpolated value, and its gradient per cell.
typedef struct Interpolant {
    Real value;
    Vector3 gradient;
} Interpolant;

KERNEL_FUNCTION Interpolant evaluate_stencil(TrilinearStencil c) {
    const Corners delta = {
        c.front.south_west - c.back.south_west, c.front.south_east - c.back.south_east,
        c.front.north_west - c.back.north_west, c.front.north_east - c.back.north_east};
    const Corners middle = {
        c.back.south_west + delta.south_west * c.z, c.back.south_east + delta.south_east * c.z,
        c.back.north_west + delta.north_west * c.z, c.back.north_east + delta.north_east * c.z};
    const Real west = lerp(middle.south_west, middle.north_west, c.y),
               east = lerp(middle.south_east, middle.north_east, c.y);
    Interpolant result;
    result.value = lerp(west, east, c.x);
    result.gradient.xyz[0] = east - west;
    result.gradient.xyz[1] =
        lerp(middle.north_west - middle.south_west, middle.north_east - middle.south_east, c.x);
    result.gradient.xyz[2] = lerp(lerp(delta.south_west, delta.north_west, c.y),
                                  lerp(delta.south_east, delta.north_east, c.y), c.x);
    return result;
}

KERNEL_FUNCTION Interpolant interpolate_with_gradient(Grid3 grid, Field field, int channel,
                                                      Position position, int stagger) {
    return evaluate_stencil(gather_sparse_stencil(grid, field, channel, position, stagger));
}

KERNEL_FUNCTION Real interpolate_value(Grid3 grid, Field field, int channel, Position position,
                                       int stagger) {
    return interpolate_with_gradient(grid, field, channel, position, stagger).value;
}
