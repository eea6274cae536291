// The table of bodies on the device: BODY_WORD_COUNT consecutive words for each body.
//
// Lengths are in RnBodyWorld.unit, times in seconds, and masses in the mass of a unit cube of the
// fluid. A generalized vector has DOF_COUNT components: the translation, and then the rotation
// about the body's position. Vectors are in the domain's axes unless they are marked "local", which
// means at the pose of the body's definition.
#pragma once

#include "grid/reduction_kernels.h"

enum { DOF_COUNT = 6, DOF_MATRIX_SIZE = 36, LEAD_WORD_COUNT = 12, BODIES_PER_ROW = 32 };

enum {
    // The state, which checkpoints store. The device owns that of a dynamic body.
    BODY_POSITION = 0,          // of the pivot, from the domain's origin: whole units
    BODY_POSITION_FRACTION = 3, // the remainder, in [0, 1], so that small steps are not rounded off
    BODY_ORIENTATION = 6,       // a quaternion: x, y, z, w
    BODY_ANGLE = 10,            // the integral of the spin about z, from which turns are counted
    BODY_VELOCITY = 11,         // generalized
    BODY_IMPULSE = 17,          // generalized: from the fluid, since the state was last set
    BODY_CONTACT_FORCE = 23,    // generalized: the sustained part of the last step's contacts
    BODY_VELOCITY_CHANGE = 29,  // generalized: over the last step, if the model stores it
    // In a world with a velocity lead: the parts of the velocity and of the impulse that belong to
    // the time after the pose's. The host sees both without them.
    BODY_LEAD = 35,
    // Generalized: a velocity that moves only the pose, out of a penetration, and for how long.
    BODY_PUSH = 47,
    BODY_PUSH_DURATION = 53,
    BODY_CONTACT_CACHE = 54, // the single contacts of BODY_CONTACT_FORCE, for a warm start
    BODY_STATE_WORD_COUNT = 118,

    // Derived from the state, by rn_integrate_body_poses and after every edit.
    BODY_AXES = 246,           // the row-major rotation matrix from local to domain axes
    BODY_BOUNDS = 240,         // the shape's bounding box from the origin: low, and then high
    BODY_DRIFT_VELOCITY = 256, // BODY_VELOCITY and BODY_IMPULSE at that time

    // Inputs of rn_accelerate_bodies, which a model stores for each dynamic body before each call.
    BODY_LOAD = 336, // generalized: the fluid's force, without the pressure that is still unknown
    BODY_DRAG = 342, // a symmetric matrix: an implicit estimate of -d(load) / d(velocity)

    // Its output: the symmetric matrix from an impulse to the change of BODY_VELOCITY. It includes
    // the locks, the spring and the drag. It is zero unless the body is dynamic.
    BODY_RESPONSE = 378,

    // The properties, which the host writes.
    BODY_MASS = 128,        // 0 unless the body is dynamic
    BODY_INERTIA = 129,     // local, row-major, about the pivot
    BODY_LOCKED_AXES = 138, // an integer: bit k locks component k
    BODY_CENTER = 140, // local: the center of mass, from the pivot; 0 unless the body is hinged
    BODY_VOLUME = 143,
    BODY_CENTROID = 144,      // local, from the pivot
    BODY_SPRING = 147,        // the stiffness, and then the damping
    BODY_ANCHOR = 149,        // of the spring, from the origin
    BODY_RADIUS = 152,        // every point of the shape is this near the pivot
    BODY_BOX_CENTER = 153,    // local, from the pivot: of an oriented box around the shape
    BODY_BOX_HALF_AXES = 156, // local: the box's three half-axes
    BODY_BOX_RADIUS = 165,    // the shape is also within this distance of the box's center
    BODY_FIRST_ROW = 166,     // integers: its range of coupling rows; see coupling_kernels.h
    BODY_ROW_CAPACITY = 167,
    BODY_COLLIDER = 168, // see contacts_kernels.h
    BODY_COUPLING = 208, // the device's words of coupling_kernels.h
    BODY_SCRATCH = 268,  // up to BODY_LOAD: for the model, within a step
    BODY_WORD_COUNT = 416
};

// A model that has neither a velocity change nor a velocity lead may keep other state in their
// words.
enum { BODY_MODEL_STATE = 29, MODEL_STATE_WORD_COUNT = 18 };
static_assert((int)BODY_MODEL_STATE == (int)BODY_VELOCITY_CHANGE, "they are the same words");

typedef struct IntegrateBodyPoses {
    ArrayOut table;
    int first, end;   // the range of bodies
    float dt;         // 0 only updates the derived words
    float periods[3]; // the domain's size along a periodic axis; otherwise 0
} IntegrateBodyPoses;

typedef struct AccelerateBodies {
    ArrayOut table, error_flag;
    int count;
    float dt, gravity[3];
    float buoyancy; // 1 in an immersed world, otherwise 0
    float periods[3];
    int step_tag;
} AccelerateBodies;

enum { LEAD_MEASURE, LEAD_LIMIT, LEAD_ADD };

typedef struct UpdateBodyLead {
    ArrayOut table;
    int first, end;
    int mode;
    float fraction, retention; // of the change since BODY_DRIFT_VELOCITY, and of the old lead
} UpdateBodyLead;

typedef struct ReduceBodySpeed {
    ArrayIn table;
    Partials result;
    int count;
    float scale;
    float size[3];  // of the domain
    int axis_count; // along which that is limited
} ReduceBodySpeed;

// Moves the bodies from `first` on to the previous index.
typedef struct ShiftBodies {
    ArrayOut table;
    int first, end;
} ShiftBodies;

RN_KERNEL(integrate_body_poses, IntegrateBodyPoses);
RN_KERNEL(accelerate_bodies, AccelerateBodies);
RN_KERNEL(update_body_lead, UpdateBodyLead);
RN_KERNEL(reduce_body_speed, ReduceBodySpeed);
RN_KERNEL(shift_bodies, ShiftBodies);
