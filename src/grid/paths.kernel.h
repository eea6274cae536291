// Interpolation at semi-Lagrangian departure points, confined to the domain and excluding solid
// cells.
#pragma once

#include "grid/grid.kernel.h"

// Clamps a displacement from `index + offset` so that it ends within [0, count].
KERNEL_FUNCTION Real confine_along_axis(Real displacement, Ints index, float offset, int count) {
    const Real position = to_real(index) + offset;
    return min_real(max_real(displacement, -position), to_float(count) - position);
}

// A view that includes one ghost layer on each non-periodic axis, because a departure point may lie
// between the outermost value and its ghost.
KERNEL_FUNCTION Field include_ghosts(Field field) {
    Field view = field;
    const int x = 1 - (field.periodic_axes & PERIODIC_X),
              y = 1 - (field.periodic_axes & PERIODIC_Y) / PERIODIC_Y;
    view.origin -= y * field.pitch + x;
    view.nx += 2 * x;
    view.ny += 2 * y;
    return view;
}

typedef struct Displacement2 {
    Real x, y; // in cells
} Displacement2;

// Clamps a displacement from the point (offset_x, offset_y) of the cell to the domain. Interpolate
// the result in the view from `include_ghosts`.
KERNEL_FUNCTION Displacement2 confine_displacement(Field field, Index2 idx, float offset_x,
                                                   float offset_y, Displacement2 displacement) {
    Displacement2 result = displacement;
    if ((field.periodic_axes & PERIODIC_X) == 0)
        result.x = confine_along_axis(displacement.x, iota(idx.i), offset_x, field.nx);
    if ((field.periodic_axes & PERIODIC_Y) == 0)
        result.y = confine_along_axis(displacement.y, splat_int(idx.j), offset_y, field.ny);
    return result;
}

KERNEL_FUNCTION Index2 offset_for_ghosts(Field field, Index2 idx) {
    return (Index2){idx.i + 1 - (field.periodic_axes & PERIODIC_X),
                    idx.j + 1 - (field.periodic_axes & PERIODIC_Y) / PERIODIC_Y};
}

KERNEL_FUNCTION Corners multiply_corners(Corners a, Corners b) {
    return (Corners){a.south_west * b.south_west, a.south_east * b.south_east,
                     a.north_west * b.north_west, a.north_east * b.north_east};
}

KERNEL_FUNCTION Real min_corner(Corners c) {
    return min_real(min_real(c.south_west, c.south_east), min_real(c.north_west, c.north_east));
}

KERNEL_FUNCTION Real max_corner(Corners c) {
    return max_real(max_real(c.south_west, c.south_east), max_real(c.north_west, c.north_east));
}

// Bilinear interpolation with the weights renormalized over the open corners. Returns `fallback` if
// no corner is open.
KERNEL_FUNCTION Real interpolate_open_corners(Corners values, Corners open, Coordinate x,
                                              Coordinate y, Real fallback) {
    const Real open_weight = interpolate_corners(open, x, y);
    return select_real(open_weight > 1e-4f,
                       interpolate_corners(multiply_corners(values, open), x, y) /
                           max_real(open_weight, splat(1e-4f)),
                       fallback);
}

KERNEL_FUNCTION Corners replace_closed_corners(Corners values, Corners open, Real replacement) {
    return (Corners){select_real(open.south_west > 0.0f, values.south_west, replacement),
                     select_real(open.south_east > 0.0f, values.south_east, replacement),
                     select_real(open.north_west > 0.0f, values.north_west, replacement),
                     select_real(open.north_east > 0.0f, values.north_east, replacement)};
}

KERNEL_FUNCTION Real clamp_to_corners(Real value, Corners c) {
    return min_real(max_real(value, min_corner(c)), max_corner(c));
}

// Clamps to a field of nodes, whose last node along the axis is its first ghost.
KERNEL_FUNCTION Coordinate clamp_node_coordinate(Real cells, int cell_count) {
    return split_coordinate(clamp_real(cells, 0.0f, to_float(cell_count) - 0.001f));
}

// Interpolates the nodal signed distance at (x, y), in cells.
KERNEL_FUNCTION Real sample_solid_distance(Field distances, Real x, Real y) {
    return interpolate(distances, clamp_node_coordinate(x, distances.nx),
                       clamp_node_coordinate(y, distances.ny));
}
