#pragma once

#include "grid/fields_kernels.h"
#include "models/liquid/state_kernels.h"

// Channels of the foam: position in cells, remaining lifetime in s, and velocity in m/s. A free
// slot is all zeros.
enum { FOAM_POSITION, FOAM_LIFETIME = 3, FOAM_VELOCITY, FOAM_CHANNEL_COUNT = 7 };

typedef struct UpdateFoam {
    Grid3 grid;
    Grid3 coarse;
    FieldIn coarse_state;
    FieldOut foam;
    FieldIn velocity, density;
    FieldIn sdf; // has no channels without solids and drains
    QuadsIn particles;
    ArrayIn counters;

    int has_coarse_cells, count, seed;
    int total_particle_count; // including those that particle-free cells represent
    float dt, dt_over_dx, lifetime;
    float wave_speed; // m/s: sqrt(g max_spacing), the scale of strain and rise speed
    Float3 gravity, up;
} UpdateFoam;

RN_KERNEL(update_foam, UpdateFoam);
