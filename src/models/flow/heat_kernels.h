#pragma once

#include "grid/reduction_kernels.h"
#include "models/flow/momentum_kernels.h"

// The temperature is advected by the mean of the old and new velocities.
typedef struct HeatEquation {
    FieldIn temperature, old_velocity, new_velocity;
    Walls walls;
    StepCoefficients coefficients;
} HeatEquation;

// next = start_weight start + change_weight (the temperature change over one step)
typedef struct AdvanceTemperature {
    HeatEquation heat;
    FieldIn start;
    FieldOut next;
    float start_weight, change_weight;
} AdvanceTemperature;

typedef struct ImposeSolidTemperatures {
    FieldIn sdf;
    BodyTable bodies;
    FieldOut temperature;
} ImposeSolidTemperatures;

enum {
    SUM_TEMPERATURE,
    SUM_FLUID_VOLUME,
    MAX_TEMPERATURE,
    MAX_NEGATED_TEMPERATURE,
    HEAT_TOTAL_COUNT
};

typedef struct MeasureHeat {
    HeatEquation heat;
    Partials partials;
} MeasureHeat;

// One workgroup for each body.
typedef struct MeasureBodyHeat {
    HeatEquation heat;
    BodyTable bodies;
    float scale;
    Partials partials;
} MeasureBodyHeat;

RN_KERNEL(advance_temperature, AdvanceTemperature);
RN_KERNEL(impose_solid_temperatures, ImposeSolidTemperatures);
RN_KERNEL(measure_temperature, MeasureHeat);
RN_KERNEL(measure_boundary_heat, MeasureHeat); // one workgroup for each side
RN_KERNEL(measure_body_heat, MeasureBodyHeat);
