#pragma once

#include "grid/reduction_kernels.h"
#include "models/flow/solids/walls_kernels.h"

// Sums along a side: the inward volume flux, and twice the kinetic energy flux in each direction.
enum { SIDE_VOLUME_FLUX, SIDE_ENERGY_IN, SIDE_ENERGY_OUT, SIDE_SUM_COUNT };

// One workgroup for each side.
typedef struct MeasureBoundaryFluxes {
    Walls walls;
    FieldIn velocity;
    Partials partials;
} MeasureBoundaryFluxes;

// One workgroup. For face (i, j) of an open side, it adds the side's gain times the loss of inward
// speed to word target_origins[side] + j target_pitch + i of the target.
typedef struct StabilizeBackflow {
    Walls walls;
    FieldIn velocity;
    ArrayOut target;
    Partials totals; // SIDE_SUM_COUNT for each side
    int target_pitch, target_origins[4];
    float gains[4];
    float inverse_length[4];      // 1 / unblocked length in faces
    float dt_over_spacing[4];     // 0 unless the side is open
    float outlet_face_length[4];  // in units of min_spacing; 0 unless the side is open
    float ambient_face_length[4]; // the same, but also 0 on `pressure` boundaries
} StabilizeBackflow;

RN_KERNEL(measure_boundary_fluxes, MeasureBoundaryFluxes);
RN_KERNEL(stabilize_backflow, StabilizeBackflow);
