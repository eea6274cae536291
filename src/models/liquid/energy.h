// The energy limiter. A step that does work on the liquid skips it, and the next restarts it.
#pragma once

#include "models/liquid/liquid.h"

void rn_reserve_energy_limiter(RnLiquid *liquid);

void rn_reset_energy_limiter(RnLiquid *liquid); // after work between two steps
void rn_limit_energy(RnLiquid *liquid);
