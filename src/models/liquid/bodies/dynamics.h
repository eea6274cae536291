// The forces between the liquid and its dynamic solids. docs/bodies.md describes the method. Every
// function does nothing without such solids.
#pragma once

#include "models/liquid/liquid.h"

// dynamics.c. These are the stages of a step, in this order, and the projection lies between them.
// The first follows rn_classify_cells, and applies the previous pressure over `dt`.
void rn_accelerate_liquid_bodies(RnLiquid *liquid, double dt);
// Resolves the contacts, and updates the solids' velocities on the grid. The velocities then lead
// the poses by `lead_fraction` of `dt`.
void rn_finish_liquid_bodies(RnLiquid *liquid, double dt, double lead_fraction);

void rn_couple_liquid_bodies(RnLiquid *liquid);            // only finds the rows and the loads
void rn_measure_liquid_body_loads(const RnLiquid *liquid); // into their records of `model.loads`

// viscous_bodies.c. The extension has no `user` without dynamic solids.
RnStressExtension rn_get_viscous_bodies(const RnLiquid *liquid);
void rn_apply_viscous_bodies(const RnLiquid *liquid); // after the solve
