// Named views of the three velocity work buffers, for their uses outside the velocity step.
//
// No buffer holds state between steps, so any view may be overwritten once its function returns.
// The velocity step swaps the buffers: a view must not be kept across it. Besides the views below,
//   - `derived` holds a derived field in `stage`, until the next launch that writes a work buffer;
//   - moving solids upload through `unprojected`, and extrapolate fields through `stage`;
//   - a projection with solids keeps its initial guess in the buffer that it does not update;
//   - a load measurement keeps the force increment in `increment`, and its velocity in `stage`.
#pragma once

#include "models/flow/flow.h"

typedef struct RnHeatScratch {
    // The midpoint temperature for buoyancy, from rn_predict_temperature until the force increment
    // has been computed.
    Field predicted;
    // With conservative advection: the velocity before the step, from rn_correct_velocity until
    // the end of rn_step_temperature.
    Field old_velocity;
    // The Runge-Kutta or Rosenbrock stages. `next` is also an implicit stage's right-hand side.
    Field midpoint, next;
    // Within rn_advect_temperature, which runs before those stages.
    Field fluid_mask, intermediate, advected;
} RnHeatScratch;

static inline RnHeatScratch rn_get_heat_scratch(const RnFlow *flow) {
    return (RnHeatScratch){.predicted = rn_get_channel(flow->stage, 0),
                           .old_velocity = flow->stage,
                           .midpoint = rn_get_channel(flow->increment, 0),
                           .next = rn_get_channel(flow->unprojected, 0),
                           .fluid_mask = rn_get_channel(flow->increment, 0),
                           .intermediate = rn_get_channel(flow->unprojected, 0),
                           .advected = rn_get_channel(flow->stage, 0)};
}

// The velocity increment due to each term alone, while the diagnostics are reduced.
typedef struct RnTermScratch {
    Field pressure, buoyancy, force;
} RnTermScratch;

static inline RnTermScratch rn_get_term_scratch(const RnFlow *flow) {
    return (RnTermScratch){
        .pressure = flow->increment, .buoyancy = flow->stage, .force = flow->unprojected};
}
