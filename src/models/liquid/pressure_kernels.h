#pragma once

#include "models/liquid/indicator_kernels.h"

typedef struct AssembleLiquidPressure {
    Grid3 grid;
    Solids solids;
    FieldIn conductances, velocity, indicator;
    FieldOut matrix, rhs;
    float regularization; // added to the diagonal
} AssembleLiquidPressure;

typedef struct SubtractPressure {
    Grid3 grid;
    Coarsening coarsening;
    FieldIn conductances, potential, indicator;
    FieldOut velocity, pressure;
    ArrayOut error_flag;
    float gain; // Pa per unit of potential
    int step_tag;
} SubtractPressure;

typedef struct DetectCompression {
    Grid3 grid;
    Coarsening coarsening;
    Solids solids;
    FieldIn pressure, potential; // `potential` is that of the density correction
    ArrayOut error_flag;
    float max_pressure, max_potential;
    int step_tag;
} DetectCompression;

RN_KERNEL(assemble_liquid_pressure, AssembleLiquidPressure);
RN_KERNEL(subtract_pressure, SubtractPressure);
RN_KERNEL(detect_compression, DetectCompression);
