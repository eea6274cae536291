#pragma once

#include "models/liquid/indicator_kernels.h"
#include "solvers/stress/stress_kernels.h"

// On a partly open face whose center is inside a solid. It is finite, so that the pressure in the
// cut cells behind such faces converges.
static const float CUT_FACE_DRAG = 12.0f;

// Before and after the solve, these channels of the solver's fields hold other values of the faces.
enum {
    // In the vectors:
    VISCOUS_FORCED_VELOCITY = STRESS_SCRATCH, // before the old pressure gradient is applied
    VISCOUS_FILL = STRESS_SCRATCH, // the liquid fraction, 0 outside the system, or a marker below
    VISCOUS_EXTENDED_VELOCITY = STRESS_RHS,
    // In the matrix:
    VISCOUS_CONTACT = STRESS_INVERSE // 1 if the liquid touches an adjacent wall or solid
};

static const float SOLID_FILL = -1.0f, INLET_FILL = -2.0f;

typedef struct SaveForcedVelocity {
    Grid3 grid;
    FieldIn velocity;
    FieldOut vectors;
} SaveForcedVelocity;

typedef struct AssembleViscousFaces {
    Grid3 grid;
    FieldIn sdf, mass, indicator, conductances;
    FieldOut velocity, matrix, vectors;
    SpecConstant has_solids;
    int no_slip_sides;          // one bit per side
    float density_per_particle; // relative to the rest density
    float inertia;              // of a full face: the inverse of the diffusion number
    float stokes_weight;        // if 0, the forced velocity has not been saved
    float max_kick;             // m/s, of the old pressure in the initial guess
} AssembleViscousFaces;

typedef struct AssembleViscousStresses {
    Grid3 grid;
    FieldIn indicator, vectors;
    FieldOut matrix, velocity;
} AssembleViscousStresses;

// For the kernels that use the solution, which starts at channel `result` of `vectors`.
typedef struct ApplyViscosity {
    Grid3 grid;
    FieldIn matrix, conductances;
    FieldOut vectors, velocity;
    int result;
    float retention;
} ApplyViscosity;

typedef struct AddViscousPressure {
    Grid3 grid;
    Solids solids;
    FieldIn stress_matrix, rhs;
    FieldOut pressure;
    float gain; // Pa per unit of `rhs`: the dynamic viscosity over max_spacing
} AddViscousPressure;

RN_KERNEL(save_forced_velocity, SaveForcedVelocity);
RN_KERNEL(assemble_viscous_faces, AssembleViscousFaces);
RN_KERNEL(assemble_viscous_stresses, AssembleViscousStresses);
RN_KERNEL(apply_viscous_velocity, ApplyViscosity);
RN_KERNEL(add_viscous_pressure, AddViscousPressure);
RN_KERNEL(extend_viscous_velocity, ApplyViscosity);
RN_KERNEL(restore_viscous_velocity, ApplyViscosity);
