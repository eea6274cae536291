// Foam, spray and bubbles: a fixed pool of secondary particles, coupled one way.
#pragma once

#include "models/liquid/liquid.h"

void rn_reserve_foam(RnLiquid *liquid);

void rn_update_foam(RnLiquid *liquid, double dt);
