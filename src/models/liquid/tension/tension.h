// Surface tension, as a jump of the pressure across the free surface.
#pragma once

#include "models/liquid/liquid.h"

// Whether surface tension rivals gravity at the scale of a cell. If so, it shapes the contact line,
// drops hang from inlets, and the surface holds a significant part of the energy.
bool rn_is_surface_tension_resolved(const RnLiquid *liquid);

// The largest pressure, in Pa, that the surface can exert.
double rn_get_max_capillary_pressure(const RnLiquid *liquid);

// These do nothing without surface tension. The curvature is that of `indicator`. The jump is added
// to `new_velocity`, with the coefficients in `conductances`.
void rn_reserve_surface_tension(RnLiquid *liquid);
void rn_compute_surface_curvature(RnLiquid *liquid, double time);
void rn_apply_surface_tension(RnLiquid *liquid, double time, double dt);
void rn_retract_stray_particles(RnLiquid *liquid, double dt); // adds to `correction`
