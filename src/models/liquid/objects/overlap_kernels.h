#pragma once

#include "models/liquid/state_kernels.h"

// How far from a solid an evicted particle may be placed, in units of max_spacing.
static const float MAX_EVICTION_DISTANCE = 16.0f;

// Mirrors each particle that is inside a solid at a nearby surface.
typedef struct EvictParticles {
    Grid3 grid;
    FieldIn sdf;
    ArrayIn counters;
    QuadsOut particles;
    Float3 up;
} EvictParticles;

// Clears the pressure inside the solids, and gives the air a velocity for the evicted particles.
typedef struct ResetEvictedCells {
    Grid3 grid;
    FieldIn sdf;
    FieldOut velocity, pressure;
} ResetEvictedCells;

typedef struct FillVacatedCells {
    Grid3 grid;
    FieldIn sdf, density;
    FieldOut pressure;
    Box3 box;
    float owner;
    Float3 up;
    float weight_gradient; // Pa per max_spacing of depth
} FillVacatedCells;

RN_KERNEL(evict_particles, EvictParticles);
RN_KERNEL(reset_evicted_cells, ResetEvictedCells);
RN_KERNEL(fill_vacated_cells, FillVacatedCells);
