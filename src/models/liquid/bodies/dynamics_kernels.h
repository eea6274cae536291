#pragma once

#include "bodies/coupling_kernels.h"
#include "models/liquid/state_kernels.h"

// The sums of couple_solids. A generalized one takes DOF_COUNT of them.
enum {
    SUM_LOAD = 0,          // generalized: of the previous pressure
    SUM_GRID_BUOYANCY = 6, // generalized: what that would be deep in still liquid
    SUM_HEAD = 12,         // over the rows: the pressure without its hydrostatic part
    SUM_PATCH_COUNT,       // of the cells in which the body touches a wall or another solid
    SUM_RIM_COUNT,         // of the open cells around such patches, for each kind of patch
    SUM_WET_RIM_COUNT = 16,
    SUM_DRY_COUNT = 18, // of the cells on the surface that are air
    SUM_WET_COUNT,
    SUM_SCRATCH,
    COUPLING_SUM_COUNT
};

// Finds the coupling rows of each dynamic solid, and stores its BODY_LOAD.
typedef struct CoupleSolids {
    Grid3 grid;
    CoupledBodies bodies;
    FieldIn sdf, open_fractions, indicator, pressure;
    FieldIn unknowns; // any vector of the solver
    Float3 gravity;   // in the table's units
    Float3 up;
    float weight;         // the magnitude of `gravity`
    int down_side;        // of a cell: the side that gravity points to most
    float pressure_scale; // from Pa to the table's units
    int may_be_widened;   // some dynamic solid, by the grid
} CoupleSolids;

// Scratch words of the table, which couple_solids stores.
enum {
    FRICTION_AREA = 306,
    ENTRAINED_MASS // of the liquid that the grid includes in a body smaller than a cell
};

typedef struct AddFloatingFriction {
    Grid3 grid;
    ArrayOut table;
    FieldIn velocity;
    int count;
    Float3 up;
    float wave_speed;   // sqrt(g h), in the table's units
    float inverse_unit; // 1/m
    float inverse_dt;   // 1/s
} AddFloatingFriction;

typedef struct StoreDynamicLoads {
    ArrayIn table;
    ArrayOut loads;
    int count;
    int source; // the word of a generalized vector
    float force_scale, torque_scale;
    int words[DOF_COUNT], record_size; // of a load
} StoreDynamicLoads;

// A body's part of the vectors of the viscous solve, in m/s or its conjugate. Each is generalized.
enum {
    VISCOUS_CHANGE = 268, // the solution, less BODY_DRIFT_VELOCITY
    VISCOUS_RESIDUAL = 274,
    VISCOUS_PRECONDITIONED = 280,
    VISCOUS_APPLIED = 286, // A z; at the start, the drag's estimate of the diagonal
    VISCOUS_DIRECTION = 292,
    VISCOUS_APPLIED_DIRECTION = 298,
    VISCOUS_RELAXATION = 304, // the preconditioner's factors for the translation and the rotation
    VISCOUS_END = 306
};

// The sums of reduce_viscous_bodies: a generalized force, and then these.
enum { SUM_LINEAR_DRAG = 6, SUM_ANGULAR_DRAG, VISCOUS_SUM_COUNT };

typedef struct ViscousBodies {
    Grid3 grid;
    ArrayOut table;
    int count, workgroup_count;
    float dt;      // s, of rn_accelerate_bodies
    float unit;    // m
    float inertia; // of the table's unit of mass in the viscous system
} ViscousBodies;

typedef struct ReduceViscousBodies {
    ViscousBodies bodies;
    FieldIn sdf, matrix;
    FieldOut vectors;
    Partials partials; // none if it has no quantities
    SpecConstant is_start;
    int no_slip_sides;
} ReduceViscousBodies;

// Stores the rigid motion at `word` on each body's fixed faces or, if `gain` is not 0, adds that
// multiple of it.
typedef struct ExpandViscousBodies {
    ViscousBodies bodies;
    FieldIn sdf;
    FieldOut target;
    int channel, word;
    float gain;
} ExpandViscousBodies;

enum { BODIES_UPDATE, BODIES_FINISH, BODIES_STEP_EXPLICITLY };

typedef struct UpdateViscousBodies {
    ViscousBodies bodies;
    ArrayIn scalars;
    int mode;
} UpdateViscousBodies;

RN_KERNEL(couple_solids, CoupleSolids);
RN_KERNEL(add_floating_friction, AddFloatingFriction);
RN_KERNEL(store_dynamic_loads, StoreDynamicLoads);
RN_KERNEL(reduce_viscous_bodies, ReduceViscousBodies);
RN_KERNEL(expand_viscous_bodies, ExpandViscousBodies);
RN_KERNEL(update_viscous_bodies, UpdateViscousBodies);
