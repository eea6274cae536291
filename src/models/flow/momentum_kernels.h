#pragma once

#include "grid/reduction_kernels.h"
#include "models/flow/forces_kernels.h"
#include "models/flow/solids/walls_kernels.h"

// Dimensionless coefficients of one full time step.
typedef struct StepCoefficients {
    float dt_over_spacing[2]; // 0 without convection
    float diffusion[2];       // diffusivity dt / h^2
    float damping;            // damping dt
    float max_stiffness;      // explicit diffusion in cut cells is limited to this
} StepCoefficients;

typedef struct MomentumEquation {
    FieldIn velocity;
    Walls walls;
    StepCoefficients coefficients;
    SpecConstant has_convection;
    int is_no_slip; // on solids
} MomentumEquation;

// next = start_weight start + change_weight (the change of momentum.velocity over one step)
typedef struct AdvanceVelocity {
    MomentumEquation momentum;
    FieldIn start, increment;
    FieldOut next;
    float start_weight, change_weight;
    PressureForce pressure_force;
    int is_pressure_only; // `pressure_force` replaces `increment`, which is not read
} AdvanceVelocity;

enum { TERM_COUNT = 6 }; // the members of RnTerms, then their sum

// Sums the squared velocity change of each term.
typedef struct MeasureTerms {
    MomentumEquation momentum;
    FieldIn pressure_increment, buoyancy_increment, force_increment;
    int has_buoyancy, has_forcing; // otherwise those increments are zero, and are not read
    Partials partials;
} MeasureTerms;

RN_KERNEL(advance_velocity, AdvanceVelocity);
RN_KERNEL(advance_cut_velocity, AdvanceVelocity);
RN_KERNEL(measure_terms, MeasureTerms);
