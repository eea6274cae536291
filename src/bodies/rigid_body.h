// What the host derives once from a body's definition: its mass properties and its collider.
#pragma once

#include "bodies/body.h"
#include "bodies/table_kernels.h"
#include "geometry/forms.h"
#include "geometry/moments.h"

enum { RN_PLANAR_LOCKS = RN_LOCK_Z | RN_LOCK_ROTATION_X | RN_LOCK_ROTATION_Y };

// The space that a model's bodies share.
typedef struct RnBodyWorld {
    bool is_planar;   // the bodies move in the xy plane, and have a depth of 1 m
    bool is_immersed; // the model's pressure omits the hydrostatic part, so buoyancy is analytic
    double unit;      // m: the length unit of the table, about one cell
    double density;   // kg/m3, of the fluid
    double origin[3], size[3], spacing[3]; // m
    double gravity[3];                     // m/s2
    int wall_sides;                        // bit 2 axis + is_high: bodies collide with that side
    int periodic_axes;                     // bit `axis`: positions wrap
    bool has_velocity_lead;    // velocities are ahead of poses, as in the leapfrog method
    bool has_unlimited_height; // the domain extends without limit along z, in both directions
    bool has_coupling;         // the bodies are unknowns of a pressure solve
} RnBodyWorld;

// A model's view of one of its bodies. It borrows the model's memory.
typedef struct RnRigidBodyDef {
    const char *name;
    const RnBody *body; // A dynamic body has the state with which it was created or last set.
    const RnDynamics *dynamics;
    bool is_hinged;  // a dynamic body whose pivot is given, and is not its center of mass
    double pivot[3]; // m, at the pose of the definition
    // The shape at that pose. In a planar world it is the outline, relative to the pivot.
    const RnForm *form;
    RnPlanarOutline outline;
    const RnShapeMoments *moments; // if set, they replace those of the shape
} RnRigidBodyDef;

static inline bool rn_is_dynamic(const RnDynamics *dynamics) {
    return dynamics->density != 0 || dynamics->mass != 0;
}

// The pivot that a model must give a dynamic body that is not hinged, in m. Of `def` it reads the
// dynamics and the shape, and for an outline the provisional pivot.
void rn_find_center_of_mass(const RnRigidBodyDef *def, double center[3]);

typedef struct RnCollider RnCollider;

typedef struct RnRigidBody {
    RnBody initial_body;
    double pivot[3];         // m
    double center_offset[3]; // m: the center of mass from the pivot, at the pose of the definition
    double mass;             // kg; 0 unless it is dynamic
    uint32_t locked_axes;    // including those that leave a planar world's plane
    float properties[BODY_COLLIDER - BODY_MASS]; // as in the table, without the range of rows
    int first_row, row_capacity;
    RnCollider *collider;
    bool is_host_force_clear;                // see host_forces_kernels.h
    float pending_state[BODY_CONTACT_FORCE]; // which the device lacks, if:
    bool is_pending;
} RnRigidBody;

// The table's unit of mass, in kg or, in a planar world, kg/m.
static inline double rn_get_mass_unit(const RnBodyWorld *world) {
    return world->density * world->unit * world->unit * (world->is_planar ? 1 : world->unit);
}

// A cell's volume in the table's units.
static inline float rn_get_relative_cell_volume(const RnBodyWorld *world) {
    return (float)(world->spacing[0] / world->unit * (world->spacing[1] / world->unit) *
                   (world->is_planar ? 1 : world->spacing[2] / world->unit));
}

// Validates the dynamics, and fills everything but `first_row` and `collider`. `key` names the body
// in errors.
[[nodiscard]] RnStatus rn_make_rigid_body(RnContext *context, const RnBodyWorld *world,
                                          const char *key, const RnRigidBodyDef *def,
                                          RnRigidBody *body);

// Rejects members that only a dynamic body may have.
[[nodiscard]] RnStatus rn_check_passive_dynamics(RnContext *context, const char *key,
                                                 const RnDynamics *dynamics);
