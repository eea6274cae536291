#include "grid/reduction.kernel.h"
#include "models/liquid/solids.kernel.h"
#include "models/liquid/time_step_kernels.h"

KERNEL_FUNCTION Real get_max_face_speed(const ReduceLiquidCfl *args, Index3 p) {
    const Grid3 grid = args->grid;
    const Mask is_interior = is_in_coarse_interior(grid, args->interior, p);
    Real max_speed = splat(0.0f);
    if (!is_row_stored(grid, args->velocity, p) && !any_lane(is_interior))
        return max_speed;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        Real velocity = load_sparse(grid, args->velocity, axis, p);
        if (any_lane(is_interior))
            velocity = select_real(
                is_interior,
                load_from_coarse(grid, args->interior.coarse_state, COARSE_VELOCITY + axis, p),
                velocity);
        max_speed = max_where(max_speed, is_in_row(args->velocity, p.i) & is_known(velocity),
                              grid.inverse_spacing[axis] * abs_real(velocity));
    }
    return max_speed;
}

// Nonzero only in an air cell whose faces all have an extrapolated velocity.
KERNEL_FUNCTION Real compute_closing_squared(const ReduceLiquidCfl *args, Index3 p, Mask is_air) {
    Real inflow = splat(0.0f);
    Mask is_reached = is_air;
    UNROLLED
    for (int side = 0; side < 6; side++) {
        const int axis = side / 2;
        const Index3 face = get_face_index(p, side);
        const Real open_fraction = get_flow_area(args->grid, args->solids, face, axis);
        const Real velocity =
            zero_unless(open_fraction > 0.0f, load_sparse(args->grid, args->velocity, axis, face));
        is_reached = is_reached & is_known(velocity);
        if (!any_lane(is_reached))
            return splat(0.0f);
        inflow += (to_float(1 - 2 * (side % 2)) * args->grid.inverse_spacing[axis]) *
                  (open_fraction * zero_unless(is_reached, velocity));
    }
    inflow = zero_unless(is_reached, positive_part(inflow));
    return flush_tiny(inflow * inflow);
}

WORKGROUP_KERNEL reduce_liquid_cfl(const ReduceLiquidCfl *args, Workgroup group) {
    const Partials partials =
        skip_band_if(is_liquid_band_empty(args->grid, args->interior, args->density, group),
                     args->partials, group);
    for (int lane = group.invocation_index * LANES; lane < get_lane_end(partials);
         lane += WORKGROUP_SIZE * LANES) {
        Real closing_squared = splat(0.0f), liquid_cells = splat(0.0f), max_speed = splat(0.0f);
        const LaneCells cells =
            get_liquid_lane_cells(args->grid, args->interior, args->density, group, lane);
        for (int i = cells.first.i; i < cells.end; i += SEGMENT_WIDTH) {
            const Index3 p = {i, cells.first.j, cells.first.k};
            const Mask is_cell = is_cell_in_grid(args->grid, p),
                       is_liquid = is_in_coarse_interior(args->grid, args->interior, p) |
                                   (load_sparse(args->grid, args->density, 0, p) > 0.5f);
            max_speed = max_real(max_speed, get_max_face_speed(args, p));
            liquid_cells = add_where(liquid_cells, is_cell & is_liquid, splat(1.0f));
            closing_squared += compute_closing_squared(args, p, is_cell & invert_mask(is_liquid));
        }
        store_lane_partial(group, SUM_CLOSING_SQUARED, lane, closing_squared);
        store_lane_partial(group, SUM_LIQUID_CELLS, lane, liquid_cells);
        store_lane_partial(group, MAX_FACE_SPEED, lane, max_speed);
    }
    reduce_workgroup(partials, group);
}

// Runs as one workgroup.
WORKGROUP_KERNEL finish_liquid_cfl(const FinishLiquidCfl *args, Workgroup group) {
    all_reduce(args->final_pass, group);
    storage_barrier();
    if (group.invocation_index != 0)
        return;
    const Array results = args->final_pass.result.values;
    const Real speed = splat(load_float(results, MAX_FACE_SPEED)),
               cells = splat(load_float(results, SUM_LIQUID_CELLS));
    const Real impact =
        zero_unless(cells > 0.0f, (args->closing_gain * load_float(results, SUM_CLOSING_SQUARED)) /
                                      max_real(cells * speed, splat(1e-30f)));
    store_float(results, 0, first_lane(max_real(speed, min_real(impact, args->max_gain * speed))));
}
