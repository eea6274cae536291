#pragma once

#include "models/liquid/state_kernels.h"

static const float MAX_CORRECTION = 1.2f; // cells per step

typedef struct MeasureDensityError {
    Grid3 grid;
    Coarsening coarsening;
    FieldIn open_fractions, matrix, density, pressure;
    FieldOut error, rhs;
    SpecConstant has_solids;
    float deep_pressure;   // Pa, above which a cell beside a solid is unaffected by the surface
    float oblique_deficit; // tolerated in a cell, per unit of deficit in its shallowest neighbor
} MeasureDensityError;

typedef struct ComputeCorrection {
    Grid3 grid;
    Coarsening coarsening;
    FieldIn potential;
    FieldOut displacement;
    float gain;
} ComputeCorrection;

RN_KERNEL(measure_density_error, MeasureDensityError);
RN_KERNEL(sharpen_density_error, MeasureDensityError);
RN_KERNEL(compute_correction, ComputeCorrection);
