// Dynamic rigid bodies, which the fluid moves: the solids of a flow or a liquid, and the hulls of
// shallow water. In a flow, masses and impulses are per metre of depth, and only the x and y
// components of translations and the z component of rotations apply.
#ifndef RUNNEL_BODIES_H
#define RUNNEL_BODIES_H

#include "runnel/sim.h"

// Bits of RnDynamics.locked_axes, in the domain's axes.
enum {
    RN_LOCK_X = 1,
    RN_LOCK_Y = 2,
    RN_LOCK_Z = 4,
    RN_LOCK_ROTATION_X = 8,
    RN_LOCK_ROTATION_Y = 16,
    RN_LOCK_ROTATION_Z = 32,
};

// Pulls the center of mass towards the position at which the shape was given.
typedef struct RnSpring {
    double stiffness; // N/m
    double damping;   // N s/m
} RnSpring;

// A body is dynamic if it has a density or a mass. Its velocity and spin are then initial values.
typedef struct RnDynamics {
    double density;           // kg/m3
    double mass;              // kg; 0: the density times the shape's volume
    bool has_center_of_mass;  // if false, it is the shape's centroid
    double center_of_mass[3]; // m, at the pose in which the shape is given
    // kg m2: the inertia tensor about the center of mass, in the shape's own axes. These are its
    // elements xx, yy and zz, and then yz, zx and xy. If all are 0, it is that of a uniform body.
    double inertia[3], inertia_products[3];
    uint32_t locked_axes;
    RnSpring spring;

    // These also apply to a body that is not dynamic.
    bool has_friction;     // if false, it is 0.5 or, unless the body is dynamic, the other body's
    double friction;       // Coulomb coefficient
    double restitution;    // 0 to 1
    bool ignores_contacts; // it touches only the fluid, as if a host engine resolves its contacts
} RnDynamics;

// Vectors are in the domain's axes.
typedef struct RnBodyState {
    double position[3];    // m: the center of mass or, unless the body is dynamic, the pivot
    double orientation[4]; // unit quaternion (x, y, z, w), from the pose in which it was given
    double velocity[3];    // m/s of `position`
    double spin[3];        // rad/s

    // rn_set_body ignores these, except that a flow takes the whole turns from `rotation`.
    double rotation[3]; // rad: `orientation` as a rotation vector; in a flow it counts turns
    double mass;        // kg; 0 unless the body is dynamic
    // N s, and N m s about the center of mass: what the fluid has given a dynamic body since it was
    // created or last set. It excludes the body's weight, its spring and its contacts.
    double impulse[3], angular_impulse[3];
} RnBodyState;

// The state of every body, indexed as in rn_loads. The first blocks; see rn_request_field for the
// second.
RN_API RN_NODISCARD RnStatus rn_bodies(RnSim *sim, RnBodyState *states, int body_count);
RN_API RN_NODISCARD RnStatus rn_request_bodies(RnSim *sim, RnBodyState *states, int body_count);

// Sets a body's pose and velocity, and zeroes its impulses. A body that is not dynamic then keeps
// that velocity. It does not block.
RN_API RN_NODISCARD RnStatus rn_set_body(RnSim *sim, int index, const RnBodyState *state);

// The same for the bodies `indices` or, if that is NULL, for the first `count`. It validates every
// state before it sets any.
RN_API RN_NODISCARD RnStatus rn_set_bodies(RnSim *sim, const int *indices,
                                           const RnBodyState *states, int count);

// As rn_set_bodies, after a host engine has stepped by `duration` s with the impulses from
// rn_bodies. It also estimates the force with which the host's contacts and joints hold each
// dynamic body, which then acts on it in the fluid. Such a body must have `ignores_contacts`.
RN_API RN_NODISCARD RnStatus rn_sync_bodies(RnSim *sim, const int *indices,
                                            const RnBodyState *states, int count, double duration);

// The name is valid until the next edit or restore.
RN_API RN_NODISCARD RnStatus rn_get_body_name(const RnSim *sim, int index, const char **name);
RN_API RN_NODISCARD RnStatus rn_find_body(const RnSim *sim, const char *name, int *index);

#endif
