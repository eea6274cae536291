// Gives a pressure to the liquid cells that a moving solid has just uncovered.
//
// The step applies the previous pressure before it solves for the increment. A zero deep in the
// liquid would be a large impulse, which viscosity spreads before the projection can cancel it.
#include "models/liquid/indicator_kernels.h"
#include "models/liquid/solids.kernel.h"

KERNEL_FUNCTION Mask is_uncovered(const FillUncoveredPressure *args, Index3 p) {
    if (!is_near_solids(args->grid, args->solids, p))
        return get_empty_mask();
    const Real indicator = load_sparse(args->grid, args->indicator, 0, p);
    return (indicator > 0.5f) & (indicator < COARSE_INDICATOR) &
           (load_sparse(args->grid, args->pressure, 0, p) == 0.0f) &
           (abs_real(load_sparse(args->grid, args->solids.sdf, SDF_DISTANCE, p)) < 1.8f);
}

// The mean of the connected neighbors' pressures, extrapolated hydrostatically.
KERNEL_FUNCTION Real estimate_pressure(const FillUncoveredPressure *args, Index3 p) {
    const Grid3 grid = args->grid;
    Real sum = splat(0.0f), weight = splat(1e-20f);
    for (int side = 0; side < 6; side++) {
        const Real pressure =
                       load_sparse_or_zero(grid, args->pressure, get_neighbor_index(p, side)),
                   area = zero_unless(
                       has_liquid_pressure(pressure),
                       get_aperture(grid, args->solids, get_face_index(p, side), side / 2));
        sum +=
            area * (pressure + to_float(1 - 2 * (side % 2)) * args->hydrostatic_step.xyz[side / 2]);
        weight += area;
    }
    return positive_part(sum / weight);
}

// The first pass stores the estimates, so that none depends on another.
LANE_KERNEL fill_uncovered_pressure(const FillUncoveredPressure *args, Index2 idx) {
    const Index3 p = get_stored_index(args->pressure, idx);
    const Mask is_filled = is_uncovered(args, p);
    if (!any_lane(is_filled))
        return;
    if (args->is_first_pass != 0)
        store_sparse(args->grid, args->estimates, 0, p, estimate_pressure(args, p));
    else
        add_to_sparse(args->grid, args->pressure, 0, p,
                      zero_unless(is_filled, load_sparse(args->grid, args->estimates, 0, p)));
}
