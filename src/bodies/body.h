// The rigid body of all three models: its pose, its velocity and its mass. A model pairs it with a
// shape, and converts its own public struct to it.
#pragma once

#include "core/exact_math.h"
#include "geometry/rotation.h"
#include "runnel/flow.h"

typedef enum RnBodyType {
    RN_BODY_STATIC,    // has never moved
    RN_BODY_KINEMATIC, // has a prescribed velocity
    RN_BODY_DYNAMIC    // is accelerated by loads
} RnBodyType;

// The pose is relative to the shape's definition: the shape rotates about its pivot, and is then
// translated. Vectors are in the domain's axes.
typedef struct RnBody {
    int32_t type;          // RnBodyType
    int32_t is_steered;    // It ignores its script, and keeps `target_velocity` and its spin.
    double translation[3]; // m
    RnQuaternion orientation;
    double angle; // rad: the integral of the spin about z. Unlike `orientation`, it counts turns.
    double linear_velocity[3], angular_velocity[3]; // m/s of the pivot, and rad/s
    double target_velocity[3];                      // m/s
    double mass, inertia[3]; // Of a dynamic body: kg, and kg m2 about its own axes.
} RnBody;

// A prescribed motion, as a function of time for each axis.
typedef struct RnMotionScript {
    RnTable velocity[3]; // m/s
    RnTable path[3];     // m, added to the integral of `velocity`
    RnTable spin[3];     // rad/s
} RnMotionScript;

// What rn_advance_body changed.
enum { RN_BODY_TRANSLATED = 1, RN_BODY_ROTATED = 2, RN_BODY_ACCELERATED = 4 };

// A body that starts to follow the script at `time`.
RnBody rn_make_scripted_body(const RnMotionScript *script, double time);

// Makes a static body kinematic if it has a velocity, now or at any time of its script.
void rn_update_body_type(RnBody *body, const RnMotionScript *script);

// Upper bounds, over all times, on the magnitude of each velocity component.
void rn_get_max_body_velocity(const RnBody *body, const RnMotionScript *script, double linear[3],
                              double angular[3]);

// Adds a displacement in m and a rotation vector in rad to the pose.
void rn_displace_body(RnBody *body, const double displacement[3], const double rotation[3]);

// Integrates the prescribed velocity over the times [from, to]. Returns RN_BODY_* change bits.
int rn_advance_body(RnBody *body, const RnMotionScript *script, double from, double to);

// Adds the impulse of a force in N and a torque in N m, which act for `dt`, to a dynamic body.
void rn_apply_body_load(RnBody *body, const double force[3], const double torque[3], double dt);

// The cosine and the sine of a planar body's angle.
RnComplex rn_get_body_heading(const RnBody *body);

// The pose and the velocity in the xy plane.
RnMotion rn_get_body_motion(const RnBody *body);
void rn_set_body_motion(RnBody *body, const RnMotion *motion);
