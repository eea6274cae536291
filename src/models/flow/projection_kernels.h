#pragma once

#include "grid/reduction_kernels.h"
#include "models/flow/solids/walls_kernels.h"

// Lengths are in units of the smaller spacing.
typedef struct AssemblePressure {
    FieldIn sdf;
    FieldOut matrix;
    float weights[2]; // (min_spacing / spacing)^2
    SpecConstant has_solids;
    float side_weights[4]; // weight of each side's faces: 0 if closed, 1 if periodic, 2 if open
} AssemblePressure;

// Writes the negated divergence b, less A x for an initial guess x. Reduces the largest velocity
// component and the largest |b|.
typedef struct ComputeProjectionRhs {
    FieldIn velocity, matrix, previous_potential;
    FieldOut rhs, guess;
    NodeBox solid_nodes;
    float weight_x, weight_y; // min_spacing / spacing
    float guess_factor;       // x is this multiple of the previous potential
    SpecConstant has_guess;   // otherwise `guess` is not written
    Partials partials;
} ComputeProjectionRhs;

// A connected fluid region. A negative label selects all fluid.
typedef struct FluidRegion {
    FieldIn sdf, labels;
    float label;
} FluidRegion;

// Sums the right-hand side and the fluid volume.
typedef struct MeasureRegion {
    FluidRegion region;
    FieldIn rhs;
    Partials partials;
} MeasureRegion;

typedef struct RemoveRegionMean {
    FluidRegion region;
    FieldOut rhs;
    ArrayIn totals;
} RemoveRegionMean;

typedef struct SubtractGradient {
    FieldIn unprojected; // with `has_guess`, its first channel is the initial guess
    FieldIn solution;    // of the multigrid solver
    FieldIn sdf;
    FieldOut velocity;
    FieldOut pressure; // followed by the potential: see rn_get_potential
    ArrayOut error_flag;
    ArrayIn solver_state; // of the multigrid solver; holds the mean of its solution
    NodeBox solid_nodes;
    SpecConstant has_solids, is_direct;
    int has_guess; // the potential is the guess plus the solution, and is stored
    int step_tag;
    int in_place;                   // `velocity` holds the unprojected velocity on entry
    float weight_x, weight_y;       // min_spacing / spacing
    float diffusion_x, diffusion_y; // viscosity dt / h^2 of a fused viscous step, or 0
    float potential_scale;          // density min_spacing / dt
    float rotational_scale;         // density viscosity / min_spacing if implicit, or 0
} SubtractGradient;

RN_KERNEL(assemble_pressure, AssemblePressure);
RN_KERNEL(compute_projection_rhs, ComputeProjectionRhs);
RN_KERNEL(measure_region, MeasureRegion);
RN_KERNEL(remove_region_mean, RemoveRegionMean);
RN_KERNEL(subtract_gradient, SubtractGradient);
