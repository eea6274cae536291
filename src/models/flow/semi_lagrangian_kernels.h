#pragma once

#include "models/flow/forces_kernels.h"

typedef struct AdvancePeriodicVelocity {
    FieldIn velocity;
    FieldOut next;
    Forces forces;
    float dt_over_dx, dt_over_dy;
    float decay_factor; // 1 - damping dt
} AdvancePeriodicVelocity;

// The passes, where A advects by one step forwards and A' by one step backwards:
enum {
    ADVECT_MIDPOINT,   // A source, traced with the midpoint rule
    ADVECT_FORWARD,    // A source, traced with forward Euler
    ADVECT_COMPENSATE, // original + (original - A' source) / 2
    ADVECT_LIMITED,    // A source, clamped to `original` around the departure point
    ADVECT_CORRECT     // source + (original - A' source) / 2, with the same clamp
};

typedef struct AdvectionPass {
    FieldIn velocity, original, source;
    FieldIn mask; // 0 in the cells that must not be sampled
    FieldOut result;
    SpecConstant pass, is_masked;
    float dt_over_dx, dt_over_dy;
} AdvectionPass;

RN_KERNEL(advance_periodic_velocity, AdvancePeriodicVelocity);
RN_KERNEL(advect_face_velocity, AdvectionPass);
RN_KERNEL(advect_cell_scalar, AdvectionPass);
