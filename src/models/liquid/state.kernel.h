// Reads of the liquid's state that many kernels share.
#pragma once

#include "grid/interpolation3.kernel.h"
#include "grid/neighbors3.kernel.h"
#include "grid/reduction3.kernel.h"
#include "models/liquid/state_kernels.h"

KERNEL_FUNCTION Mask is_known(Real velocity) {
    return abs_real(velocity) < MAX_KNOWN_SPEED;
}

KERNEL_FUNCTION Mask is_unknown(Real velocity) {
    return abs_real(velocity) >= MAX_KNOWN_SPEED;
}

KERNEL_FUNCTION Real zero_if_unknown(Real velocity) {
    return zero_unless(is_known(velocity), velocity);
}

// Whether a cell with this pressure was an unknown of the last projection.
KERNEL_FUNCTION Mask has_liquid_pressure(Real pressure) {
    return abs_real(pressure) > -SEPARATED_PRESSURE;
}

// The signed distance to the solids and its gradient.
KERNEL_FUNCTION Interpolant interpolate_distance(Grid3 grid, Field sdf, Position position) {
    return interpolate_with_gradient(grid, sdf, SDF_DISTANCE, position, NODE_CENTERED);
}

KERNEL_FUNCTION Real interpolate_sdf(Grid3 grid, Field sdf, int channel, Position position) {
    return interpolate_value(grid, sdf, channel, position, NODE_CENTERED);
}

// ---- Coarse cells ----

// `p` is 0 to 2 columns from an aligned vector.
KERNEL_FUNCTION Real load_from_coarse(Grid3 grid, Field field, int channel, Index3 p) {
    const Index3 parent = {p.i >> 1, p.j >> 1, p.k >> 1};
    const int offset = load_int(field.data, get_table_word(get_coarse_grid(grid), parent));
    return duplicate_low_lanes(load_cell(get_channel(field, channel), offset + parent.i, 0));
}

// The flag of the coarse cell that contains each fine cell. It is 0 if no coarse cell is active.
KERNEL_FUNCTION Real load_coarse_flag(Grid3 grid, Coarsening coarsening, int channel, Index3 p) {
    if (coarsening.has_coarse_cells == 0)
        return splat(0.0f);
    return load_from_coarse(grid, coarsening.coarse_cells, channel, p);
}

// If so, a kernel may skip the vector: the coarse kernels overwrite all persistent values there.
KERNEL_FUNCTION bool are_all_lanes_flagged(Grid3 grid, Coarsening coarsening, int channel,
                                           Index3 p) {
    return coarsening.has_coarse_cells != 0 &&
           !any_lane(load_from_coarse(grid, coarsening.coarse_cells, channel, p) == 0.0f);
}

KERNEL_FUNCTION bool are_all_lanes_particle_free(Grid3 grid, Coarsening coarsening, Index3 p) {
    return are_all_lanes_flagged(grid, coarsening, COARSE_CELL_PARTICLE_FREE, p);
}

KERNEL_FUNCTION Mask is_in_coarse_interior(Grid3 grid, CoarseInterior interior, Index3 p) {
    if (interior.is_present == 0)
        return get_empty_mask();
    return load_from_coarse(grid, interior.coarse_state, COARSE_INTERIOR, p) != 0.0f;
}

// The lanes must start at an even column.
KERNEL_FUNCTION Real load_density(Grid3 grid, CoarseInterior interior, Field density, Index3 p) {
    const Real fine = load_sparse(grid, density, 0, p);
    if (interior.is_present == 0)
        return fine;
    return select_real(is_in_coarse_interior(grid, interior, p),
                       load_from_coarse(grid, interior.coarse_state, COARSE_DENSITY, p), fine);
}

// The cells of a virtual lane, for a reduction over the stored fine cells and the interior.
KERNEL_FUNCTION LaneCells get_liquid_lane_cells(Grid3 grid, CoarseInterior interior, Field field,
                                                Workgroup group, int lane) {
    if (interior.is_present != 0)
        return get_lane_cells(grid, interior.coarse_state, 1, group, lane);
    return get_lane_cells(grid, field, 0, group, lane);
}

KERNEL_FUNCTION bool is_liquid_band_empty(Grid3 grid, CoarseInterior interior, Field field,
                                          Workgroup group) {
    if (interior.is_present != 0)
        return is_band_empty(grid, interior.coarse_state, 1, group);
    return is_band_empty(grid, field, 0, group);
}

// ---- The free surface ----

// The surface is the isosurface of half the rest density. Returns the signed depth below it, up to
// 1.1 cells: the inverse of the quadratic B-spline's integral, to within 0.03.
KERNEL_FUNCTION Real estimate_depth(Real density) {
    const Real s = clamp_real(density - 0.5f, -0.5f, 0.5f), s2 = s * s;
    return s * (1.3333333f + s2 * (1.05f + s2 * (2.7f + 110.0f * (s2 * s2))));
}
