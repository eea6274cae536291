#pragma once

#include "grid/reduction_kernels.h"

// Differences are in units of the smaller spacing, so that their squares fit in f32.
typedef struct StaggeredVelocity {
    FieldIn velocity;
    float weight_x, weight_y; // min_spacing / spacing
} StaggeredVelocity;

enum { DERIVE_SPEED, DERIVE_VORTICITY, DERIVE_DIVERGENCE, DERIVE_SOLID };

typedef struct DeriveField {
    StaggeredVelocity flow;
    FieldIn sdf;
    FieldOut derived;
    SpecConstant has_solids;
    int quantity;
    float inverse_min_spacing;
} DeriveField;

enum {
    SUM_U,
    SUM_V,
    SUM_ENERGY,
    SUM_DIVERGENCE,
    SUM_ENSTROPHY,
    MAX_SPEED_SQUARED,
    MAX_DIVERGENCE,
    MAX_CFL_SPEED,
    FLOW_TOTAL_COUNT
};

typedef struct MeasureFlow {
    StaggeredVelocity flow;
    Partials partials;
} MeasureFlow;

// Slots 0 to 2 are the sums of the channels.
enum { SUM_CONTRAST = 3, MAX_DYE, MAX_NEGATED_DYE, DYE_TOTAL_COUNT };

typedef struct MeasureDye {
    FieldIn dye;
    Partials partials;
} MeasureDye;

RN_KERNEL(derive_field, DeriveField);
RN_KERNEL(measure_flow, MeasureFlow);
RN_KERNEL(reduce_flow_cfl_speed, MeasureFlow);
RN_KERNEL(measure_dye, MeasureDye);
