// An inlet is the end of a column of liquid, from which a drop can hang.
#include "models/liquid/region.kernel.h"
#include "models/liquid/state.kernel.h"
#include "models/liquid/tension/tension_kernels.h"

static const float COLUMN_LENGTH = 3.5f; // cells

// In units of max_spacing.
typedef struct NozzleCoordinates {
    Real axial;  // ahead of the nozzle's plane
    Real radial; // outside its rim
} NozzleCoordinates;

KERNEL_FUNCTION NozzleCoordinates get_nozzle_coordinates(VelocityRegion nozzle, Vector3 point) {
    const Vector3 local = convert_to_region_frame(nozzle, point);
    return (NozzleCoordinates){
        local.xyz[2], sqrt_real(local.xyz[0] * local.xyz[0] + local.xyz[1] * local.xyz[1]) -
                          nozzle.half_extents[0]};
}

// The once filtered fraction at `depth` below a plane surface.
KERNEL_FUNCTION Real estimate_fraction(Real depth) {
    const Real x = saturate_real(0.5f + depth * (1.0f / 3.0f));
    return x * x * (3.0f - 2.0f * x);
}

LANE_KERNEL fill_nozzle(const FillNozzle *args, Index2 idx) {
    const Index3 p = get_box_index(args->nozzle.box, idx);
    if (!is_row_stored(args->grid, args->fraction, p))
        return;
    const NozzleCoordinates point =
        get_nozzle_coordinates(args->nozzle, get_sample_point(p, CELL_CENTERED));
    const Real column =
        zero_unless(is_cell_in_grid(args->grid, p) & (point.axial > -COLUMN_LENGTH),
                    estimate_fraction(-point.axial) * estimate_fraction(-point.radial));
    store_sparse(
        args->grid, args->fraction, TENSION_VALUE, p,
        min_real(load_sparse(args->grid, args->fraction, TENSION_VALUE, p) + column, splat(1.0f)));
}

// The projection keeps the velocity of the faces in the nozzle's plane.
LANE_KERNEL prescribe_nozzle_flow(const PrescribeNozzleFlow *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_box_index(args->nozzle.box, idx);
    if (!is_row_stored(grid, args->velocity, p))
        return;
    for (int axis = 0; axis < 3; axis++) {
        const NozzleCoordinates point =
            get_nozzle_coordinates(args->nozzle, get_sample_point(p, axis));
        const Real conductance = load_sparse(grid, args->conductances, axis, p);
        const Mask is_prescribed = is_in_grid(grid, p, axis) & (point.radial < 0.0f) &
                                   (point.axial > -1.0f) & (point.axial <= 0.5f) &
                                   (conductance != COARSE_FACE);
        store_sparse(grid, args->conductances, axis, p,
                     select_real(is_prescribed, splat(INLET_FACE), conductance));
        store_sparse(grid, args->velocity, axis, p,
                     select_real(is_prescribed, splat(args->nozzle.velocity.xyz[axis]),
                                 load_sparse(grid, args->velocity, axis, p)));
    }
}
