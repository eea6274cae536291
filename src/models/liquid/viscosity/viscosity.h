// Full-stress implicit viscosity with a free surface (Batty and Bridson 2008).
// docs/liquid-viscosity.md describes the method.
#pragma once

#include "solvers/stress/stress.h"

typedef struct RnLiquid RnLiquid;

typedef struct RnLiquidViscosity {
    RnStressSolver solver;

    // Valid during the current step.
    double diffusion_number; // viscosity dt / max_spacing^2, or 0 if the step has no viscous solve
    float stokes_weight;     // from 0 for water to 1 where viscosity dominates a cell's inertia
    float surface_retention; // of the solved velocity, on faces without a pressure
    int result;              // the first channel of the solved velocity
} RnLiquidViscosity;

[[nodiscard]] RnStatus rn_reserve_viscosity(RnLiquid *liquid);

// The stages of a step, in this order. They do nothing for an inviscid liquid. Forces act over
// `dt`, and `time` is that of the particles' positions.
void rn_begin_viscous_step(RnLiquid *liquid, double dt); // before rn_classify_cells
void rn_apply_liquid_viscosity(RnLiquid *liquid, double time, double dt); // after it
void rn_add_viscous_pressure(RnLiquid *liquid, double dt); // once the projection is assembled
void rn_extend_viscous_velocity(RnLiquid *liquid);         // before the extrapolation
void rn_restore_viscous_velocity(RnLiquid *liquid);        // after it
