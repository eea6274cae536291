#pragma once

#include "grid/fields_kernels.h"

// Channels of a tracer's state. An attached leaf has a negative age: the remaining time for which
// the speed must exceed its detachment threshold.
enum { TRACER_X, TRACER_Y, TRACER_AGE };
// Channels of a tracer's origin: x and y in cells, then the swarm index.
enum { ORIGIN_SWARM = 2 };

enum {
    SWARM_SETTLING,
    SWARM_WALK_SCALE,
    SWARM_LIFETIME,
    SWARM_GRIP,
    SWARM_HOLD,
    SWARM_FLUTTER,
    SWARM_WORDS
};

typedef struct AdvectTracers {
    FieldIn velocity, sdf, origins;
    ArrayIn swarms;
    FieldOut state;
    SpecConstant has_solids, are_leaves;
    int is_permeable[4]; // whether particles can leave through each side
    int particle_seed, step_seed;
    float dt, sqrt_dt;
    float inverse_dx, inverse_dy;
    float down_x, down_y;
} AdvectTracers;

RN_KERNEL(advect_tracers, AdvectTracers);
