#pragma once

#include "geometry/forms_kernels.h"
#include "grid/reduction_kernels.h"
#include "models/liquid/state_kernels.h"

// The sums of measure_thin_load. The force and the torque have the words of a body's load. The
// others are the integral of the pressure's magnitude: over the whole surface, and where the wall's
// other side is dry.
enum { THIN_GROSS_FORCE = 4, THIN_ONE_SIDED_FORCE, THIN_SUM_COUNT = 8 };

// One workgroup, which integrates the pressure over the surface elements of a solid's true shape.
typedef struct MeasureThinLoad {
    Grid3 grid;
    FieldIn sdf, pressure, density;
    ArrayIn elements;
    int first_word, element_count;
    float axes[9];     // The form's local axes, as rows.
    Float3 center;     // of the form, in max_spacing from the domain's low corner
    Float3 center_arm; // from the pivot, in max_spacing
    Float3 up;
    float weight_gradient; // Pa per max_spacing of depth
    float max_spacing;     // m
    Partials partials;
} MeasureThinLoad;

// Replaces the pressure's part of a load by the sums of measure_thin_load. Each `_word` is the
// start of a load in `loads`.
typedef struct CorrectThinLoad {
    ArrayOut loads;
    int total_word, pressure_word, thin_word;
    Float3 up;
} CorrectThinLoad;

RN_KERNEL(measure_thin_load, MeasureThinLoad);
RN_KERNEL(correct_thin_load, CorrectThinLoad);
