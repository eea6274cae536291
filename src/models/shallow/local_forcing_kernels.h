#pragma once

#include "models/shallow/ellipse_kernels.h"

typedef struct ApplyWaterStroke {
    FieldOut water;
    ArrayOut flags;
    Blocks blocks;
    Ellipse brush; // Local coordinates are in brush radii.
    float half_length;
    float impulse_x, impulse_y;
} ApplyWaterStroke;

typedef struct ApplySource {
    FieldOut water, boundary_state;
    ArrayOut flags;
    Blocks blocks;
    Ellipse footprint;
    int source;
    float before, after; // Accumulated source depth per cell, m.
    int is_drain;
    int zero;
} ApplySource;

RN_KERNEL(apply_water_stroke, ApplyWaterStroke);
RN_KERNEL(apply_source, ApplySource);
