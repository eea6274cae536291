#pragma once

#include "device/launch.h"

// In brush radii. The weight is 1e-7 at this distance and exactly zero beyond it, so skipping
// distant cells does not change the result.
static const float BRUSH_CUTOFF = 4.0f;
static const float NON_PERIODIC_LENGTH = 1e18f;

// A Gaussian brush.
typedef struct Brush {
    int is_down;
    float x, y;                               // centre, in cells
    float period_x, period_y;                 // in cells
    float inverse_radius_x, inverse_radius_y; // in 1 / cells
    float amount[3];
} Brush;

typedef struct StrokeField {
    FieldOut field;
    Brush brush; // centred on the midpoint of the segment
    float direction_x, direction_y;
    float half_length; // in radii
    float offset_x, offset_y;
    float low, high;
} StrokeField;

RN_KERNEL(stroke_field, StrokeField);
