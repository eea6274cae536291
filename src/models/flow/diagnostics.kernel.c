#include "grid/reduction.kernel.h"
#include "models/flow/diagnostics_kernels.h"
#include "models/flow/faces.kernel.h"
#include "models/flow/solids/walls.kernel.h"

// At the cell's south-west corner.
KERNEL_FUNCTION Real compute_corner_vorticity(StaggeredVelocity flow, int i, int j) {
    const Face west = {(Index2){i, j}, 0};
    return load_difference(get_v(flow.velocity), west, -1, 0) * flow.weight_x -
           load_difference(get_u(flow.velocity), transpose_face(west), -1, 0) * flow.weight_y;
}

KERNEL_FUNCTION Real compute_speed_squared(CellFaces faces) {
    const Real u = 0.5f * (faces.west + faces.east), v = 0.5f * (faces.south + faces.north);
    return u * u + v * v;
}

// Mean of |u|^2 over the cell's four faces, which gives boundary faces half weight.
KERNEL_FUNCTION Real compute_mean_square_speed(CellFaces faces) {
    return 0.5f * ((faces.west * faces.west + faces.east * faces.east) +
                   (faces.south * faces.south + faces.north * faces.north));
}

// (|u| / dx + |v| / dy) min_spacing. Multiplied by dt / min_spacing it is the Courant number.
KERNEL_FUNCTION Real compute_cell_cfl_speed(StaggeredVelocity flow, int i, int j) {
    const FaceValues max_speeds = get_max_speeds(load_cell_faces(flow.velocity, i, j));
    return max_speeds.u * flow.weight_x + max_speeds.v * flow.weight_y;
}

LANE_KERNEL derive_field(const DeriveField *args, Index2 idx) {
    Real value = splat(0.0f);
    if (args->quantity == DERIVE_SOLID && args->has_solids != 0)
        value = 1.0f - get_volume_fraction(args->sdf, idx);
    else if (args->quantity == DERIVE_SPEED)
        value =
            sqrt_real(compute_speed_squared(load_cell_faces(args->flow.velocity, idx.i, idx.j)));
    else if (args->quantity == DERIVE_DIVERGENCE)
        value = args->inverse_min_spacing * compute_divergence(args->flow.velocity, idx.i, idx.j,
                                                               args->flow.weight_x,
                                                               args->flow.weight_y);
    else if (args->quantity == DERIVE_VORTICITY)
        value = 0.25f * args->inverse_min_spacing *
                ((compute_corner_vorticity(args->flow, idx.i, idx.j) +
                  compute_corner_vorticity(args->flow, idx.i + 1, idx.j)) +
                 (compute_corner_vorticity(args->flow, idx.i, idx.j + 1) +
                  compute_corner_vorticity(args->flow, idx.i + 1, idx.j + 1)));
    store_cell_at(args->derived, idx, value);
}

WORKGROUP_KERNEL measure_flow(const MeasureFlow *args, Workgroup group) {
    const Field velocity = args->flow.velocity;
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        Real totals[FLOW_TOTAL_COUNT];
        for (int quantity = 0; quantity < FLOW_TOTAL_COUNT; quantity++)
            totals[quantity] = splat(0.0f);
        for (int j = group.index * args->partials.rows_per_band;
             j < get_band_end(args->partials, group, velocity); j++) {
            for (int i = lane; i < velocity.nx; i += VIRTUAL_LANES) {
                const Mask is_counted = is_in_row(velocity, i);
                const CellFaces faces = load_cell_faces(velocity, i, j);
                const Real cell_divergence =
                    compute_divergence(velocity, i, j, args->flow.weight_x, args->flow.weight_y);
                const Real vorticity = compute_corner_vorticity(args->flow, i, j);
                totals[SUM_U] =
                    add_where(totals[SUM_U], is_counted, 0.5f * (faces.west + faces.east));
                totals[SUM_V] =
                    add_where(totals[SUM_V], is_counted, 0.5f * (faces.south + faces.north));
                totals[SUM_ENERGY] =
                    add_where(totals[SUM_ENERGY], is_counted, compute_mean_square_speed(faces));
                totals[SUM_DIVERGENCE] = add_where(totals[SUM_DIVERGENCE], is_counted,
                                                   cell_divergence * cell_divergence);
                totals[SUM_ENSTROPHY] =
                    add_where(totals[SUM_ENSTROPHY], is_counted, vorticity * vorticity);
                totals[MAX_SPEED_SQUARED] =
                    max_where(totals[MAX_SPEED_SQUARED], is_counted, compute_speed_squared(faces));
                totals[MAX_DIVERGENCE] =
                    max_where(totals[MAX_DIVERGENCE], is_counted, abs_real(cell_divergence));
                totals[MAX_CFL_SPEED] = max_where(totals[MAX_CFL_SPEED], is_counted,
                                                  compute_cell_cfl_speed(args->flow, i, j));
            }
        }
        for (int quantity = 0; quantity < FLOW_TOTAL_COUNT; quantity++)
            store_lane_partial(group, quantity, lane, totals[quantity]);
    }
    reduce_workgroup(args->partials, group);
}

WORKGROUP_KERNEL reduce_flow_cfl_speed(const MeasureFlow *args, Workgroup group) {
    const Field velocity = args->flow.velocity;
    Real max_speed = splat(0.0f);
    for (int j = group.index * args->partials.rows_per_band;
         j < get_band_end(args->partials, group, velocity); j++) {
        for (int first = group.invocation_index * LANES; first < velocity.nx;
             first += LOADS_IN_FLIGHT * WORKGROUP_SIZE * LANES) {
            for (int k = 0; k < LOADS_IN_FLIGHT; k++) {
                const int i = min_int(first + k * WORKGROUP_SIZE * LANES, velocity.nx - 1);
                max_speed = max_where(max_speed, is_in_row(velocity, i),
                                      compute_cell_cfl_speed(args->flow, i, j));
            }
        }
    }
    store_max_partial(group, 0, max_speed);
    reduce_workgroup(args->partials, group);
}

WORKGROUP_KERNEL measure_dye(const MeasureDye *args, Workgroup group) {
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        Real totals[DYE_TOTAL_COUNT];
        for (int quantity = 0; quantity < DYE_TOTAL_COUNT; quantity++)
            totals[quantity] = splat(0.0f);
        totals[MAX_NEGATED_DYE] = splat(LOWEST_FLOAT);
        for (int j = group.index * args->partials.rows_per_band;
             j < get_band_end(args->partials, group, args->dye); j++) {
            for (int i = lane; i < args->dye.nx; i += VIRTUAL_LANES) {
                const Mask is_counted = is_in_row(args->dye, i);
                Real low = splat(1.0f), high = splat(0.0f);
                for (int c = 0; c < 3; c++) {
                    const Real value = load_channel(args->dye, c, i, j);
                    totals[c] = add_where(totals[c], is_counted, value);
                    low = min_real(low, value);
                    high = max_real(high, value);
                }
                totals[SUM_CONTRAST] = add_where(totals[SUM_CONTRAST], is_counted, high - low);
                totals[MAX_DYE] = max_where(totals[MAX_DYE], is_counted, high);
                totals[MAX_NEGATED_DYE] = max_where(totals[MAX_NEGATED_DYE], is_counted, -low);
            }
        }
        for (int quantity = 0; quantity < DYE_TOTAL_COUNT; quantity++)
            store_lane_partial(group, quantity, lane, totals[quantity]);
    }
    reduce_workgroup(args->partials, group);
}
