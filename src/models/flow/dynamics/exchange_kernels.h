#pragma once

#include "bodies/coupling_kernels.h"
#include "models/flow/dynamics/placement_kernels.h"
#include "models/flow/momentum_kernels.h"

typedef struct CopyFaces {
    FieldIn velocity;
    FieldOut copy;
} CopyFaces;

// Replaces `middle` with the velocity whose viscous fluxes a Rosenbrock step has applied.
typedef struct BlendImplicitStages {
    FieldIn start, end;
    FieldOut middle;
    float gamma;
} BlendImplicitStages;

// Near the solids, replaces the previous velocity in `deficit` with the momentum that each face
// lacks: what fluxes and forces would have given it without a solid, less what it has.
typedef struct MeasureMomentumDeficit {
    MomentumEquation momentum; // its velocity is the one whose fluxes the step has applied
    FieldIn predicted, increment;
    FieldOut deficit;
    PressureForce pressure_force;
    int is_pressure_only; // as in AdvanceVelocity
} MeasureMomentumDeficit;

// The mass that stands for the viscous response to a change of a body's velocity, in the table's
// units.
typedef struct ViscousMass {
    float per_length; // of the perimeter
    float per_body;
} ViscousMass;

enum {
    SUM_FORCE,
    SUM_AREA = 2,
    SUM_AREA_MOMENT = 4,
    SUM_TORQUE = 6,
    SUM_DRAGGED_INERTIA,
    LOAD_SUM_COUNT
};

// One workgroup for each body. Stores BODY_LOAD and BODY_DRAG.
typedef struct ComputeBodyLoads {
    MomentumEquation momentum;
    FieldIn deficit;
    PressureForce pressure_force;
    ArrayIn shapes;
    ArrayOut table;
    BodyGrid grid;
    float side_weights[4]; // the part of a boundary face's control volume that is an unknown
    ViscousMass viscous_mass, previous_viscous_mass;
    float prediction;       // see PublishBodies
    int includes_advection; // the deficit includes the advection and the motion of the walls
    float acceleration[2];  // uniform, in the table's units
    float gravity[2];       // in the table's units
    float dt, inverse_unit, cell_volume;
} ComputeBodyLoads;

// One workgroup for each body.
typedef struct BuildCouplingRows {
    FieldIn sdf;
    CoupledBodies bodies;
    BodyGrid grid;
    int cells[2], pitch; // of the solver's vectors
} BuildCouplingRows;

// A planar body has three components, so BODY_VELOCITY_CHANGE has three free words. They hold the
// displacement along x and y and the rotation that the trapezoidal rule adds to the last step's.
enum { PLANAR_DOF_COUNT = 3, POSE_CORRECTION = 2 };

// Runs before the contacts and after them.
typedef struct StoreVelocityChanges {
    ArrayOut table;
    int body_count, follows_contacts;
    float dt;
} StoreVelocityChanges;

// Precedes rn_integrate_body_poses, which normalizes the poses.
typedef struct CorrectPoses {
    ArrayOut table;
    int body_count;
} CorrectPoses;

RN_KERNEL(copy_faces, CopyFaces);
RN_KERNEL(blend_implicit_stages, BlendImplicitStages);
RN_KERNEL(measure_momentum_deficit, MeasureMomentumDeficit);
RN_KERNEL(compute_body_loads, ComputeBodyLoads);
RN_KERNEL(build_coupling_rows, BuildCouplingRows);
RN_KERNEL(store_velocity_changes, StoreVelocityChanges);
RN_KERNEL(correct_poses, CorrectPoses);
