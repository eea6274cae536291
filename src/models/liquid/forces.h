// Gravity, damping, the pointer, strokes and regions of prescribed velocity.
#pragma once

#include "models/liquid/forces_kernels.h"
#include "models/liquid/liquid.h"

// Encloses the form's bounding box, enlarged by `margin` cells.
VelocityRegion rn_make_velocity_region(const RnLiquid *liquid, const RnPosedForm *form,
                                       const double velocity[3], double margin);
void rn_set_region_velocity(RnLiquid *liquid, VelocityRegion region);
void rn_compute_displacement(RnLiquid *liquid, double dt);
double rn_get_pointer_radius(const RnLiquid *liquid);
void rn_restore_momentum(RnLiquid *liquid); // from the velocity and the last transfer's mass
void rn_apply_forces(RnLiquid *liquid, double dt);
RnStatus rn_apply_liquid_stroke(RnModel *model, const RnStroke *stroke);
