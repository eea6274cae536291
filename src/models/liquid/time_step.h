// The time step limits, and the speed scales behind them.
#pragma once

#include "models/liquid/liquid.h"

double rn_compute_speed_scale(const RnLiquid *liquid); // of free fall, inlets, solids and the start
void rn_reduce_liquid_cfl_speed(RnModel *model);
double rn_compute_liquid_time_step(const RnModel *model, double cfl_speed);
[[nodiscard]] RnStatus rn_validate_liquid_time_step(const RnLiquid *liquid);
void rn_describe_liquid(const RnModel *model, RnPlan *plan);
// The maximum of the inlets and the pointer in the next `duration`, in m/s.
double rn_get_prescribed_speed(const RnLiquid *liquid, double duration);
