// Diagnostics and consistency checks of the coarse cells.
#include "grid/reduction.kernel.h"
#include "models/liquid/adaptive/coarse_cells.kernel.h"
#include "models/liquid/diagnostics_kernels.h"

typedef struct CoarseSums {
    Real values[COARSE_RESULT_COUNT];
} CoarseSums;

KERNEL_FUNCTION CoarseSums accumulate_cell(const ReduceCoarseCells *args, CoarseSums initial,
                                           Index3 p) {
    const GridLevels grids = args->grids;
    const Mask is_active = is_active_cell(grids, p);
    const Real stored_mass =
        zero_unless(is_cell_in_grid(grids.coarse, p), load_coarse_cell(grids, COARSE_CELL_MASS, p));
    CoarseSums sums = initial;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const CellGroup u = compute_centered_velocity(grids, args->velocity, axis, p);
        CellGroup squares = u;
        UNROLLED
        for (int child = 0; child < CHILD_COUNT; child++)
            squares.slot[child] = zero_unless(is_active, u.slot[child] * u.slot[child]);
        sums.values[SUM_POSITION + axis] +=
            stored_mass *
            (to_real(2 * get_axis_index(p, axis) + 1) - 0.5f * to_float(grids.fine.cells[axis]));
        sums.values[SUM_VELOCITY + axis] +=
            stored_mass * zero_unless(is_active, 0.125f * sum_children(u));
        sums.values[SUM_SPEED_SQUARED] += stored_mass * (0.125f * sum_children(squares));
    }
    UNROLLED
    for (int side = 0; side < 6; side++)
        sums.values[SUM_JUNCTIONS] +=
            mask_to_real(is_active & is_refined_cell(grids, get_neighbor_index(p, side)));
    sums.values[SUM_STORED_MASS] += stored_mass;
    sums.values[SUM_COARSE_CELLS] += mask_to_real(is_active);
    return sums;
}

WORKGROUP_KERNEL reduce_coarse_cells(const ReduceCoarseCells *args, Workgroup group) {
    const Partials partials =
        skip_band_if(is_band_empty(args->grids.coarse, args->grids.coarse_cells, 0, group),
                     args->partials, group);
    for (int lane = group.invocation_index * LANES; lane < get_lane_end(partials);
         lane += WORKGROUP_SIZE * LANES) {
        CoarseSums sums;
        UNROLLED
        for (int quantity = 0; quantity < COARSE_RESULT_COUNT; quantity++)
            sums.values[quantity] = splat(0.0f);
        const LaneCells cells =
            get_lane_cells(args->grids.coarse, args->grids.coarse_cells, 0, group, lane);
        for (int i = cells.first.i; i < cells.end; i += SEGMENT_WIDTH)
            sums = accumulate_cell(args, sums, (Index3){i, cells.first.j, cells.first.k});
        sums.values[REFINED_COUNT] = to_real(splat_int(load_int(args->counters, COUNTER_REFINED)));
        sums.values[COARSENED_COUNT] =
            to_real(splat_int(load_int(args->counters, COUNTER_COARSENED)));
        UNROLLED
        for (int quantity = 0; quantity < COARSE_RESULT_COUNT; quantity++)
            store_lane_partial(group, quantity, lane, sums.values[quantity]);
    }
    reduce_workgroup(partials, group);
}

// The margin covers the rounding of a large potential, which exceeds that of the velocity.
KERNEL_FUNCTION Mask exceeds_tolerance(const AuditCoarseCells *args, Real divergence, Real speed) {
    return abs_real(divergence) > load_float(args->pcg_scalars, PCG_THRESHOLD) + 1e-3f * speed;
}

// Checks from the fine velocity that each child has the coarse cell's divergence, that this is
// within the solver's tolerance, and that each coarse face has the flux of its fine faces.
KERNEL_FUNCTION Mask has_flux_error(const AuditCoarseCells *args, Index3 p) {
    CellGroup divergence = splat_group(splat(0.0f));
    Real speed = splat(args->speed_scale), flux_error = splat(0.0f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const CellGroup low = load_fine_children(args->grids, args->velocity, axis, p),
                        high = load_offset_children(args->grids, args->velocity, axis, p, axis, 1);
        const float weight = args->grids.fine.inverse_spacing[axis];
        UNROLLED
        for (int child = 0; child < CHILD_COUNT; child++) {
            divergence.slot[child] += weight * (high.slot[child] - low.slot[child]);
            speed = max_real(speed, weight * abs_real(low.slot[child]));
        }
        flux_error = max_real(flux_error,
                              abs_real(average_side_children(low, 2 * axis) -
                                       load_coarse_state(args->grids, COARSE_VELOCITY + axis, p)));
    }
    const ChildRange range = find_child_range(divergence);
    const Real rounding = 1e-5f * speed;
    return (flux_error > rounding) | (speed >= MAX_KNOWN_SPEED) |
           (range.high - range.low > rounding) |
           exceeds_tolerance(args, 0.125f * sum_children(divergence), speed);
}

// An interior cell has only coarse faces.
KERNEL_FUNCTION Mask has_interior_error(const AuditCoarseCells *args, Index3 p) {
    Real speed = splat(args->speed_scale);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        speed = max_real(speed,
                         args->grids.coarse.inverse_spacing[axis] *
                             abs_real(load_coarse_state(args->grids, COARSE_VELOCITY + axis, p)));
    return (speed >= MAX_KNOWN_SPEED) |
           exceeds_tolerance(args, 0.5f * compute_coarse_outflow(args->grids, p), speed);
}

// No solid may cut an active cell, and a particle-free cell may have no fine neighbor.
KERNEL_FUNCTION Mask has_buffer_error(const AuditCoarseCells *args, Index3 p) {
    Mask has_error = is_particle_free_cell(args->grids, p) &
                     (find_neighborhood_min(args->grids, args->grids.coarse_cells,
                                            COARSE_CELL_ACTIVE, p, 1.0f) == 0.0f);
    for (int side = 0; args->solids.is_present != 0 && side < 6; side++) {
        const CellGroup apertures = load_offset_children(args->grids, args->solids.open_fractions,
                                                         side / 2, p, side / 2, side % 2);
        has_error = has_error | (find_child_range(apertures).low < 1.0f);
    }
    return has_error;
}

LANE_KERNEL audit_coarse_cells(const AuditCoarseCells *args, Index2 idx) {
    const Index3 p = get_coarse_index(args->grids, idx);
    const Mask is_active = is_active_cell(args->grids, p);
    if (!any_lane(is_active) || load_int(args->error_flag, 0) != 0)
        return;
    const Mask has_error = (is_interior_cell(args->grids, p) & has_interior_error(args, p)) |
                           (has_fine_state(args->grids, p) & has_flux_error(args, p));
    if (any_lane(is_active & (has_error | has_buffer_error(args, p)))) {
        set_if_zero(args->error_flag, 0, args->step_tag);
        set_if_zero(args->error_flag, 1, FAILURE_AUDIT);
    }
}
