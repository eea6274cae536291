#pragma once

#include "grid/reduction_kernels.h"
#include "models/liquid/state_kernels.h"

// Energies are in J/kg, summed over particles. The potential energy is zero at the domain's center.
enum { SUM_KINETIC_ENERGY, SUM_POTENTIAL_ENERGY, ENERGY_RESULT_COUNT };

// Words of the limiter's state. All are floats but the first.
enum {
    ENERGY_STEP_TAG, // of the step that wrote the state, which only the next step may use
    ENERGY_MIN_TOTAL,
    ENERGY_MAX_KINETIC,
    ENERGY_EXCHANGE_NOISE,
    ENERGY_VELOCITY_SCALE,
    ENERGY_WORD_COUNT
};

// The potential energy of a particle is the sum over the axes of
// per_cell * (its coordinate in cells from the center) + per_speed * (its velocity).
typedef struct PotentialWeights {
    Float3 per_cell, per_speed;
} PotentialWeights;

typedef struct SumFaceEnergy {
    Grid3 grid;
    Coarsening coarsening;
    FieldIn mass, velocity, displacement;
    PotentialWeights potential;
    Partials partials;
} SumFaceEnergy;

typedef struct ComputeVelocityScale {
    FinishReduction final_pass;
    ArrayOut state;
    PotentialWeights potential;
    int coarse_slot; // first result slot of the coarse cells' sums, or -1
    int step_tag;
    float min_kinetic;    // the limiter is off while the peak kinetic energy is below this
    float noise;          // the tolerated rise in total
    float exchange_noise; // the tolerated rise per step and unit of particle-free mass
} ComputeVelocityScale;

typedef struct ScaleVelocity {
    ArrayIn state;
    FieldOut velocity;
} ScaleVelocity;

RN_KERNEL(sum_face_energy, SumFaceEnergy);
RN_KERNEL(compute_velocity_scale, ComputeVelocityScale);
RN_KERNEL(scale_velocity, ScaleVelocity);
