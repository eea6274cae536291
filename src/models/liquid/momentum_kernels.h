#pragma once

#include "grid/reduction_kernels.h"
#include "models/liquid/state_kernels.h"

// Masses are in particles. The correction, in m/s, then replaces the momentum. The mass in contact
// is for each axis.
enum { SUM_MOMENTUM = 0, SUM_FACE_MASS = 3, SUM_CONTACT_MASS, MOMENTUM_RESULT_COUNT = 7 };

enum { SUM_BODY_IMPULSE = 7, SUM_BODY_LEAD = 10, MOMENTUM_SLOT_COUNT = 13 }; // further result slots

// Words of the state, which is stored in the energy limiter's. The tag is that of the step that may
// use it, negated to tell the two apart.
enum { MOMENTUM_STEP_TAG, MOMENTUM_MEAN_VELOCITY, MOMENTUM_WORD_COUNT = 4 };

typedef struct SumFaceMomentum {
    Grid3 grid;
    Coarsening coarsening;
    FieldIn sdf, mass, velocity;
    ArrayIn table; // of the bodies
    SpecConstant has_solids, has_dynamic_solids;
    int tangential_sides; // a bit for each side that counts as a contact along all axes
    Partials partials;
} SumFaceMomentum;

typedef struct ComputeMomentumCorrection {
    FinishReduction final_pass;
    ArrayOut state;
    ArrayIn table;
    int body_count;
    int is_first_step;   // whose impulse includes that of the initial half step
    float impulse_scale; // from the table's units to particles times m/s
    int coarse_slot;     // first result slot of the coarse cells' sums, or -1
    int step_tag;        // 0 for the initial velocity, on which the forces have yet to act
    float decay_factor;
    Float3 gravity_kick;
} ComputeMomentumCorrection;

typedef struct ShiftVelocity {
    ArrayIn results;
    FieldOut velocity;
    int first_slot;
} ShiftVelocity;

RN_KERNEL(sum_face_momentum, SumFaceMomentum);
RN_KERNEL(compute_momentum_correction, ComputeMomentumCorrection);
RN_KERNEL(shift_velocity, ShiftVelocity);
