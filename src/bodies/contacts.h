// The colliders of a body set, and the storage of its contact solver. body_set.c calls these
// functions, and only for a set that has a dynamic body.
#pragma once

#include "bodies/rigid_body.h"
#include "device/storage.h"

typedef struct RnBodySet RnBodySet;
typedef struct RnCollider RnCollider;
typedef struct RnCollisionShape RnCollisionShape;

// The terrain of a world whose z axis is up. Its fields have the world's cells in x and y, and
// elevations in m above the world's origin.
typedef struct RnContactTerrain {
    Field bed;   // one channel, at the cell centers; there is no terrain if it has no cells
    Field depth; // one channel: a cell whose value is negative is a column of unlimited height
    // Two channels, or no cells: the crest of a thin wall on a cell's low x face and on its low y
    // face. It is -1e30 where there is none.
    Field crests;
} RnContactTerrain;

// All zero at first.
typedef struct RnContacts {
    RnContactTerrain terrain; // which a model may set before any call of rn_resolve_contacts
    double interval;          // s: the `dt` of the last rn_accelerate_bodies, which stores it

    RnCollisionShape *shapes; // a list; colliders of equal geometry share one
    bool has_only_boxes;
    Array geometry, workspace;
    int geometry_capacity, body_capacity;
} RnContacts;

// `def` must be valid, and have its final pivot. The collider borrows nothing from it.
[[nodiscard]] RnStatus rn_create_collider(RnBodySet *set, const RnRigidBodyDef *def,
                                          RnCollider **collider);
void rn_destroy_collider(RnBodySet *set, RnCollider *collider); // does nothing to null

// Fits the device's arrays to `body_count` bodies and to every collider that exists, or changes
// nothing. Before the storage is first allocated it only reserves.
[[nodiscard]] RnStatus rn_fit_contacts(RnBodySet *set, int body_count);

// Uploads the geometry that the device lacks. It follows rn_fit_contacts and the allocation.
void rn_upload_colliders(RnBodySet *set);

// Stores the words from BODY_COLLIDER on in `row`, which has BODY_WORD_COUNT words. They are
// constant, and do not depend on the body's index.
void rn_fill_collider_words(const RnCollider *collider, float *row);

typedef struct RnPosedCollider {
    const RnCollider *collider;
    const char *name;
    const RnBody *body; // its pose; null if the host does not know it, which skips the body
} RnPosedCollider;

// Fails if a body from index `first_new` on is deep inside another one or a wall, and one of the
// two is dynamic. `bodies` has the indices of the model's list.
[[nodiscard]] RnStatus rn_check_body_overlap(const RnBodySet *set, const RnPosedCollider *bodies,
                                             int count, int first_new);
