#pragma once

#include "models/shallow/water_kernels.h"

// The channels are foam, if enabled, then the material displacement along x and y, if enabled.
typedef struct AdvectSurfaceTracers {
    FieldIn water, ground, tracers;
    FieldOut advected;
    ArrayIn flags;
    Blocks blocks;
    Barriers barriers;
    SpecConstant has_foam, has_material;
    float dt, inverse_dx, inverse_dy;
    float foam_decay, foam_source_dt; // decay factor, and effective duration of the source
    float material_decay, material_source_dt, material_limit;
    float minimum_depth;
} AdvectSurfaceTracers;

typedef struct CommitSurfaceTracers {
    FieldIn advected;
    FieldOut tracers;
    ArrayOut flags;
    Blocks blocks;
} CommitSurfaceTracers;

RN_KERNEL(advect_surface_tracers, AdvectSurfaceTracers);
RN_KERNEL(commit_surface_tracers, CommitSurfaceTracers);
