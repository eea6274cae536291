// Speed bounds and stability limits, shared by time step selection and the scene description.
#pragma once

#include "models/flow/flow.h"

// speed_bounds.c
void rn_bound_initial_speeds(const RnFlow *flow, double speeds[2]);
double rn_sum_cell_rates(const RnFlow *flow, const double speeds[2]); // u / dx + v / dy
bool rn_is_permeable_side(const RnFlow *flow, int side);              // open or periodic
double rn_bound_buoyancy(const RnFlow *flow, int axis);               // m/s2

// stability.c
double rn_compute_diffusive_decay_rate(const RnFlow *flow, double diffusivity);
double rn_get_max_decay_rate(const RnFlow *flow);
double rn_get_target_courant(const RnFlow *flow);
double rn_compute_explicit_step_rate(const RnFlow *flow, double convective_rate);

// tables.c
double rn_limit_step_to_transients(const RnFlow *flow, double max_step);

// time_step.c. cfl_speed is the maximum of (|u| / dx + |v| / dy) min_spacing.
double rn_compute_max_explicit_step(const RnFlow *flow, double cfl_speed);
