#pragma once

#include "grid/reduction_kernels.h"
#include "models/flow/momentum_kernels.h"

// One workgroup for each body.
typedef struct MeasureLoads {
    MomentumEquation momentum; // Includes convection only where a cut face's mobility scales it.
    FieldIn pressure, velocity_increment;
    BodyTable bodies;

    float pressure_scales[2]; // dt / (density h)
    float spacing_x, spacing_y;
    float scale; // density * area / dt
    Partials partials;
} MeasureLoads;

// Corrects the samples that plain interpolation has stored in `values`.
typedef struct SampleNearSolids {
    FieldIn field, sdf;
    ArrayIn points;
    ArrayOut values;
    int stride;
    int is_pressure, nan_bits;
} SampleNearSolids;

RN_KERNEL(measure_loads, MeasureLoads);
RN_KERNEL(sample_near_solids, SampleNearSolids);
