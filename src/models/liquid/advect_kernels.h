#pragma once

#include "models/liquid/state_kernels.h"

// On a CPU, workgroup memory caches the displacement and the solids' distance at this many samples.
enum { MAX_CACHED_DISPLACEMENTS = 2048 };

// Also assigns each particle a slot in its new cell, or -1 if it is removed.
typedef struct AdvectParticles {
    Grid3 grid;
    FieldIn displacement, sdf;
    QuadsIn particles;
    ArrayIn counters;
    QuadsOut advected;
    ArrayOut sort_buffer;
    Counters counts;
    SortLayout sort_layout;
    SpecConstant has_solids, has_drains;
    int has_coarse_cells;
    int particles_per_workgroup;
    int emitted_count; // or -1 to compute the positions only
    float dt_over_dx;
} AdvectParticles;

RN_KERNEL(advect_particles, AdvectParticles);
