// Indexing, bilinear interpolation and finite differences on 2D fields.
#pragma once

#include "grid/arithmetic.kernel.h"

KERNEL_FUNCTION int get_word_index(Field field, int i, int j) {
    return field.origin + j * field.pitch + i;
}

KERNEL_FUNCTION Field get_channel(Field field, int channel) {
    Field view = field;
    view.channels = 1;
    view.origin += channel * field.channel_stride;
    return view;
}

// False in the lanes past the end of the row.
KERNEL_FUNCTION Mask is_in_row(Field field, int i) {
    return iota(i) < field.nx;
}

// A coordinate split into a cell index and a fraction in [0, 1), so that the precision of the
// fraction does not depend on the grid size.
typedef struct Coordinate {
    Ints index;
    Real fraction;
} Coordinate;

KERNEL_FUNCTION Coordinate split_coordinate(Real cells) {
    return (Coordinate){floor_to_ints(cells), fraction_real(cells)};
}

// Every displacement computed from the state must pass through this clamp, so that NaN cannot
// become an index. The integer part fits 16 bits.
KERNEL_FUNCTION Real clamp_displacement(Real cells) {
    return clamp_real(cells, -30000.0f, 30000.0f);
}

KERNEL_FUNCTION Coordinate displace_index(Ints index, Real cells) {
    const Coordinate displacement = split_coordinate(clamp_displacement(cells));
    return (Coordinate){index + displacement.index, displacement.fraction};
}

// Clamps to [0, count - 1], unless both axes of the field are periodic.
KERNEL_FUNCTION Coordinate clamp_coordinate(Field field, Real cells, int count) {
    if (field.periodic_axes == (PERIODIC_X | PERIODIC_Y))
        return split_coordinate(cells);
    return split_coordinate(clamp_real(cells, 0.0f, to_float(count - 1)));
}

KERNEL_FUNCTION Real blend_corners(Corners c, Real fraction_x, Real fraction_y) {
    return lerp(lerp(c.south_west, c.south_east, fraction_x),
                lerp(c.north_west, c.north_east, fraction_x), fraction_y);
}

KERNEL_FUNCTION Real interpolate_corners(Corners c, Coordinate x, Coordinate y) {
    return blend_corners(c, x.fraction, y.fraction);
}

KERNEL_FUNCTION Real interpolate(Field field, Coordinate x, Coordinate y) {
    return interpolate_corners(gather_corners(field, locate_footprint(field, x.index, y.index)), x,
                               y);
}

// Equal to `interpolate`, for lanes with ascending x and a common y.
KERNEL_FUNCTION Real interpolate_row(Field field, Coordinate x, Coordinate y) {
    return interpolate_corners(gather_row_corners(field, x.index, y.index), x, y);
}

// The five-point Laplacian, with weight_x = 1 / dx^2 and weight_y = 1 / dy^2.
KERNEL_FUNCTION Real compute_laplacian(Field field, int i, int j, float weight_x, float weight_y) {
    const Real centre = load_cell(field, i, j);
    return weight_x *
               ((load_cell(field, i - 1, j) - centre) + (load_cell(field, i + 1, j) - centre)) +
           weight_y *
               ((load_cell(field, i, j - 1) - centre) + (load_cell(field, i, j + 1) - centre));
}

// A staggered (MAC) velocity has two channels: u on the west face of each cell and v on the south
// face.
KERNEL_FUNCTION Field get_u(Field velocity) {
    return get_channel(velocity, 0);
}

KERNEL_FUNCTION Field get_v(Field velocity) {
    return get_channel(velocity, 1);
}

KERNEL_FUNCTION Real compute_divergence(Field velocity, int i, int j, float inverse_dx,
                                        float inverse_dy) {
    const Field u = get_u(velocity), v = get_v(velocity);
    return (load_cell(u, i + 1, j) - load_cell(u, i, j)) * inverse_dx +
           (load_cell(v, i, j + 1) - load_cell(v, i, j)) * inverse_dy;
}
