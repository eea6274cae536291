// Upper bounds on the prescribed speeds and accelerations.
#include "models/flow/stability.h"

#include <math.h>

#include "core/table.h"

void rn_bound_initial_speeds(const RnFlow *flow, double speeds[2]) {
    rn_bound_mode_velocity(flow, &flow->def.initial_stream, speeds);
    speeds[0] += rn_get_value_max_abs(&flow->def.initial_u);
    speeds[1] += rn_get_value_max_abs(&flow->def.initial_v);
    for (int axis = 0; axis < 2; axis++)
        speeds[axis] =
            fmax(speeds[axis], fmax(flow->max_boundary_speed[axis], flow->solids.max_speeds[axis]));
}

double rn_sum_cell_rates(const RnFlow *flow, const double speeds[2]) {
    return speeds[0] / flow->grid.spacing[0] + speeds[1] / flow->grid.spacing[1];
}

void rn_compute_forcing_bounds(RnFlow *flow) {
    const RnFlowDef *def = &flow->def;
    double pressure_range[2] = {INFINITY, -INFINITY};
    for (int side = 0; side < 4; side++) {
        const RnBoundary *boundary = &def->boundary[side];
        for (int axis = 0; axis < 2; axis++) {
            const double peak_factor =
                axis == side / 2 && boundary->profile == RN_PROFILE_PARABOLIC ? 1.5 : 1;
            flow->max_boundary_speed[axis] =
                fmax(flow->max_boundary_speed[axis],
                     peak_factor * rn_get_table_max_abs(&boundary->velocity[axis]));
        }
        if (rn_is_open_side(flow, side))
            rn_extend_table_range(&boundary->value, pressure_range);
    }
    rn_bound_mode_velocity(flow, &def->forcing, flow->max_acceleration);
    for (int axis = 0; axis < 2; axis++) {
        flow->max_acceleration[axis] += rn_get_table_max_abs(&def->body_force[axis]);
        for (int k = 0; k < def->winds.count; k++)
            flow->max_acceleration[axis] +=
                rn_get_table_max_abs(&def->winds.items[k].acceleration[axis]);
        if (rn_is_open_side(flow, 2 * axis) || rn_is_open_side(flow, 2 * axis + 1))
            flow->max_acceleration[axis] +=
                (pressure_range[1] - pressure_range[0]) / (def->density * def->size[axis]);
    }
}

bool rn_is_permeable_side(const RnFlow *flow, int side) {
    return rn_is_open_side(flow, side) || rn_is_periodic_axis(flow, side / 2);
}

double rn_bound_buoyancy(const RnFlow *flow, int axis) {
    const double *range = rn_get_flow_host_state(flow)->temperature_range,
                 reference = flow->def.heat.reference;
    const double temperature_difference =
        rn_is_permeable_side(flow, 2 * axis) || rn_is_permeable_side(flow, 2 * axis + 1)
            ? fmax(range[1], reference) - fmin(range[0], reference)
            : range[1] - range[0];
    return fabs(flow->def.gravity[axis] * flow->def.heat.expansion) * temperature_difference;
}
