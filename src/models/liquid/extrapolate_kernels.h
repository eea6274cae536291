#pragma once

#include "models/liquid/state_kernels.h"

typedef struct ExtrapolateVelocity {
    Grid3 grid;
    Coarsening coarsening;
    Solids solids;
    FieldIn indicator, conductances, from;
    FieldOut to;
    float landing_rate; // maximum speed of unprojected liquid towards a wall, per cell of distance
    float relaxation, dt_over_dx;
} ExtrapolateVelocity;

RN_KERNEL(extrapolate_first_layer, ExtrapolateVelocity);
RN_KERNEL(extrapolate_next_layer, ExtrapolateVelocity);
