#pragma once

#include "grid/fields_kernels.h"
#include "grid/reduction_kernels.h"
#include "models/shallow/boundary_kernels.h"
#include "models/shallow/subgrid_kernels.h"

typedef struct WaterView {
    FieldIn water, ground;
    float inverse_spacing[2];
    float minimum_depth;
} WaterView;

enum {
    DERIVED_DEPTH,
    DERIVED_LEVEL,
    DERIVED_SOLID,
    DERIVED_SPEED,
    DERIVED_VORTICITY,
    DERIVED_DIVERGENCE,
    DERIVED_ARRIVAL,
    DERIVED_SHADING
};

typedef struct DeriveWaterField {
    WaterView view;
    FieldIn flood_maps;
    FieldOut derived;
    int quantity;
    float slope_scale; // exaggerates slopes for rendering
} DeriveWaterField;

typedef struct SampleWater {
    SampleField sampling;
    FieldIn depth, peak_depth, max_depth;
    // With subgrid tables, a point takes its own cell's value or, if `follows_flow`, also those of
    // the cells with which that one exchanges water.
    SpecConstant has_subgrid;
    int follows_flow;
    ArrayIn flags;
    Barriers barriers;
    int adds_depth, is_face_field;
    float minimum_depth;
    float flood_depth; // unless it is 0, a flooded point takes only the cells that were flooded
} SampleWater;

typedef struct DeriveManning {
    FieldIn squares;
    FieldOut manning;
} DeriveManning;

enum {
    SUM_KINETIC,
    SUM_POTENTIAL,
    SUM_WET,
    MAX_NEGATED_DEPTH,
    MAX_DEPTH,
    MAX_LEVEL,
    MAX_SPEED_SQUARED,
    MAX_VORTICITY,
    MAX_DIVERGENCE,
    WATER_TOTAL_COUNT
};

typedef struct MeasureWater {
    WaterView view;
    Subgrid subgrid;
    Partials partials;
    float datum; // zero level of the potential energy
} MeasureWater;

RN_KERNEL(derive_water_field, DeriveWaterField);
RN_KERNEL(derive_manning, DeriveManning);
RN_KERNEL(sample_water, SampleWater);
RN_KERNEL(measure_water, MeasureWater);
