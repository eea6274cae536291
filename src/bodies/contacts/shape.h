// The host's collision shapes and colliders. Lengths are in RnBodyWorld.unit.
#pragma once

#include "bodies/contacts.h"
#include "bodies/contacts/contacts_kernels.h"

// As NODE_* in contacts_kernels.h.
typedef struct RnSurfaceNode {
    float position[3], radius;
    int32_t end;
    float normal[3], min_cosine;
} RnSurfaceNode;
static_assert(sizeof(RnSurfaceNode) == NODE_WORD_COUNT * sizeof(float));

struct RnCollisionShape {
    RnCollisionShape *next; // in the order of `first_word`
    uint64_t hash;          // of its definition
    int reference_count, first_word;
    bool is_uploaded;

    int type; // COLLIDER_*
    bool is_planar;
    double low[3], high[3];
    RnSurfaceNode *nodes;
    int node_count;
    float *samples; // if there is one layer of them, the host has it twice
    int sample_counts[3];
};

struct RnCollider {
    RnCollisionShape *shape; // null if the body ignores contacts
    double pivot[3];         // from the world's origin
    double origin[3];        // of the shape, from the pivot
    double axes[3][3];       // of the shape, as rows
    double friction, restitution;
    uint32_t locked_axes;
    bool is_dynamic;
};

// ---- shape.c ----

// Sets the collider's origin and axes, and the shape's type, box and hash.
void rn_describe_collision_shape(const RnBodyWorld *world, const RnRigidBodyDef *def,
                                 RnCollider *collider, RnCollisionShape *shape);

// Allocates the samples and the nodes of a shape that has been described. The caller releases them,
// also on failure.
[[nodiscard]] RnStatus rn_build_collision_shape(RnContext *context, const RnBodyWorld *world,
                                                const RnRigidBodyDef *def,
                                                const RnCollider *collider,
                                                RnCollisionShape *shape);

// The signed distance of a point in the shape's own coordinates.
double rn_get_shape_distance(const RnCollisionShape *shape, const double point[3]);

// ---- surface_nodes.c ----

// `edges` are those of a plane grid, in its coordinates.
[[nodiscard]] RnStatus rn_build_surface_nodes(RnContext *context, const RnSegment *edges,
                                              int edge_count, bool is_dynamic,
                                              RnCollisionShape *shape);
