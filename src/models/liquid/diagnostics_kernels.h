#pragma once

#include "grid/reduction_kernels.h"
#include "models/liquid/state_kernels.h"

// Positions are in cells from the domain's center. The count is split in two, each exact as a
// float.
enum {
    SUM_POSITION = 0,
    SUM_VELOCITY = 3,
    SUM_SPEED_SQUARED = 6,
    MAX_SPEED_SQUARED,
    MAX_CROSSING_SPEED, // a velocity component times inverse_spacing
    FULL_ROW_COUNT,
    REMAINDER_COUNT,
    PARTICLE_RESULT_COUNT
};

typedef struct ReduceParticles {
    Grid3 grid;
    QuadsIn particles;
    FieldIn velocity, displacement;
    ArrayIn counters;
    Partials partials;
} ReduceParticles;

// The mass is in cells at rest density, and its moments are about the domain's center.
enum {
    SUM_LIQUID_VOLUME,
    SUM_CELL_MASS,
    SUM_CELL_MOMENT,
    MAX_DENSITY = 5,
    MAX_CELL_DIVERGENCE,
    CELL_RESULT_COUNT
};

typedef struct ReduceLiquidCells {
    Grid3 grid;
    CoarseInterior interior;
    FieldIn velocity, pressure, density;
    Solids solids;
    Partials partials;
} ReduceLiquidCells;

RN_KERNEL(reduce_particles, ReduceParticles);
RN_KERNEL(reduce_liquid_cells, ReduceLiquidCells);
