// Conserves the liquid's momentum along the axes on which no wall or solid can change it. This
// replaces the energy limiter where surface tension is resolved or solids are dynamic, and shares
// its state. `dt` is the interval over which forces have acted or, initially, will act.
#pragma once

#include "models/liquid/liquid.h"

bool rn_needs_momentum_correction(const RnLiquid *liquid);
void rn_record_initial_momentum(RnLiquid *liquid, double dt);
void rn_conserve_momentum(RnLiquid *liquid, double dt);
