#pragma once

#include "grid/reduction_kernels.h"
#include "models/liquid/state_kernels.h"

// Speeds are in cells per second, times max_spacing. The closing speed is the net inflow of an air
// cell: liquid about to hit a wall, a solid or other liquid. Squaring weights real impacts above
// the weak convergence that extrapolation leaves everywhere.
enum { SUM_CLOSING_SQUARED, SUM_LIQUID_CELLS, MAX_FACE_SPEED, CFL_RESULT_COUNT };

typedef struct ReduceLiquidCfl {
    Grid3 grid;
    CoarseInterior interior;
    FieldIn velocity, density;
    Solids solids;
    Partials partials;
} ReduceLiquidCfl;

// Writes the CFL speed to slot 0 of the results.
typedef struct FinishLiquidCfl {
    FinishReduction final_pass;
    float closing_gain; // CFL speed per unit of closing speed, averaged over the liquid
    float max_gain;     // maximum ratio of the CFL speed to the largest speed
} FinishLiquidCfl;

RN_KERNEL(reduce_liquid_cfl, ReduceLiquidCfl);
RN_KERNEL(finish_liquid_cfl, FinishLiquidCfl);
