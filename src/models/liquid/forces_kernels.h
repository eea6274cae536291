#pragma once

#include "models/liquid/state_kernels.h"

// An oriented box whose first `round_axis_count` axes are rounded: 2 for a cylinder, 3 for a
// sphere.
typedef struct VelocityRegion {
    Box3 box;
    Float3 center;                  // in cells
    float axes[9], half_extents[3]; // rows: local axes, per cell; both in units of max_spacing
    Float3 velocity;
    int round_axis_count;
} VelocityRegion;

typedef struct SetRegionVelocity {
    Grid3 grid;
    FieldOut velocity;
    VelocityRegion region;
} SetRegionVelocity;

// A Gaussian around a segment. The velocity gains `impulse` and relaxes to `target_velocity`.
typedef struct LiquidBrush {
    Float3 from, direction; // in cells; a unit vector
    Float3 radii_per_cell;
    float length; // in radii
    Float3 impulse, target_velocity;
    float rate;
} LiquidBrush;

static const float STROKE_CUTOFF = 3.0f; // radii, where the weight is 1e-4

typedef struct ApplyLiquidBrush {
    Grid3 grid;
    FieldOut velocity;
    LiquidBrush brush;
} ApplyLiquidBrush;

typedef struct RestoreMomentum {
    Grid3 grid;
    FieldIn mass, velocity;
    FieldOut momentum;
} RestoreMomentum;

// Converts momentum to velocity in place, and applies the drag of narrow gaps, damping and gravity.
typedef struct ApplyForces {
    Grid3 grid;
    Coarsening coarsening;
    FieldIn sdf, mass;
    FieldOut velocity;
    SpecConstant has_solids;
    float dt_over_dx, decay_factor;
    float min_gap_slip; // cells per step; a gap has no drag up to this
    Float3 gravity_kick;
} ApplyForces;

typedef struct ComputeDisplacement {
    Grid3 grid;
    Coarsening coarsening;
    FieldIn velocity;
    FieldOut displacement;
    float dt_over_dx;
    float limit; // cells
} ComputeDisplacement;

RN_KERNEL(set_region_velocity, SetRegionVelocity);
RN_KERNEL(apply_liquid_brush, ApplyLiquidBrush);
RN_KERNEL(restore_momentum, RestoreMomentum);
RN_KERNEL(apply_forces, ApplyForces);
RN_KERNEL(compute_displacement, ComputeDisplacement);
