#pragma once

#include "grid/brush_kernels.h"
#include "grid/waves_kernels.h"

// The velocity field and the scale factors that advect the dye grid through one step.
typedef struct DyeAdvection {
    FieldIn velocity;
    float ratio[2];                         // velocity cells per dye cell
    float half_dt_over_dx, half_dt_over_dy; // with the spacing of the velocity grid
    float dt_over_dye_dx, dt_over_dye_dy;
} DyeAdvection;

typedef struct InitializeDyeBands {
    FieldOut dye;
    Waves bands;
} InitializeDyeBands;

typedef struct PredictDye {
    DyeAdvection advection;
    FieldIn dye, mask;
    FieldOut predicted;
    ArrayOut trajectories; // same layout as the dye
    SpecConstant is_masked;
} PredictDye;

// For each source, the fraction of the difference to its target that this step removes.
typedef struct DyeSources {
    Waves bands;
    float source, sharpening;
    float decay_factor; // exp(-fade dt)
    Brush pointer;
    float pointer_fraction;
} DyeSources;

typedef struct CorrectDye {
    FieldIn dye, predicted, mask;
    FieldOut corrected; // holds the trajectories on entry
    DyeSources sources;
    SpecConstant is_masked; // `mask` is 0 in the cells that solids cover
} CorrectDye;

// The launch covers the cells from (first_i, first_j). `exposure` is the rate integrated over the
// step.
typedef struct EmitDye {
    FieldOut dye;
    Brush brush;
    float exposure;
    int first_i, first_j;
} EmitDye;

RN_KERNEL(initialize_dye_bands, InitializeDyeBands);
RN_KERNEL(predict_dye, PredictDye);
RN_KERNEL(correct_dye, CorrectDye);
RN_KERNEL(emit_dye, EmitDye);
