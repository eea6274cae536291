// The data of the contact solver, in the units of table_kernels.h. docs/body-contacts.md describes
// the method.
#pragma once

#include "bodies/table_kernels.h"

// ---- Colliders ----

// The first four are those of RnFormType. A plane outline is a box, a sphere or a grid.
enum {
    COLLIDER_SPHERE,
    COLLIDER_BOX,
    COLLIDER_GRID,    // sampled signed distances
    COLLIDER_PROFILE, // the same in radius and height, about the shape's y axis
    COLLIDER_TERRAIN,
    COLLIDER_NONE
};

// A body's words from BODY_COLLIDER. The shape has its own origin and axes.
enum {
    COLLIDER_ORIGIN = 0,          // local, from the pivot: whole units
    COLLIDER_ORIGIN_FRACTION = 3, // and the remainder
    COLLIDER_AXES = 6,            // local: the shape's axes, as rows
    COLLIDER_LOW = 15,            // the shape's box, in its axes and from its origin
    COLLIDER_HIGH = 18,
    COLLIDER_TYPE = 21,     // an integer
    COLLIDER_SHAPE = 22,    // an integer: the first word of its shape in the geometry array
    COLLIDER_FRICTION = 23, // negative if it is that of the other body
    COLLIDER_RESTITUTION = 24,
    COLLIDER_RADIUS = 25, // about the pivot of a dynamic body, and otherwise about the origin
    COLLIDER_WORD_COUNT = 26
};

// A shape in the geometry array is this header, its nodes, and its samples, which span its box.
// The array starts with the header of an empty shape.
enum {
    SHAPE_NODE_COUNT = 0,
    SHAPE_SAMPLE_COUNTS = 1, // along each axis; 1 if the distance is constant along it
    SHAPE_HEADER_SIZE = 4
};

// A node is a point on the surface. The nodes are a bounding sphere tree in depth-first order.
enum {
    NODE_POSITION = 0,
    NODE_RADIUS = 3, // of the subtree
    NODE_END = 4,    // an integer: the index of the first node after the subtree
    NODE_NORMAL = 5,
    NODE_MIN_COSINE = 8, // of the normal cone; 1 if the surface is flat or concave
    NODE_WORD_COUNT = 9
};

// ---- The workspace, which holds nothing between steps ----

// A frame is a posed collider. The walls and the parts of the terrain precede the bodies.
enum { WALL_COUNT = 6, MAX_TERRAIN_PARTS = 24, FIRST_BODY_FRAME = 32 };

// Each of these is a plane with one word for each frame. Up to FRAME_RADIUS they are numbered as
// the collider's words. Vectors are in the domain's axes.
enum {
    FRAME_ORIGIN = 0,
    FRAME_ORIGIN_FRACTION = 3,
    FRAME_AXES = 6,
    FRAME_LOW = 15,
    FRAME_HIGH = 18,
    FRAME_TYPE = 21,
    FRAME_SHAPE = 22,
    FRAME_FRICTION = 23,
    FRAME_RESTITUTION = 24,
    FRAME_RADIUS = 25,
    FRAME_RANK = 26,     // the radius of a dynamic body; otherwise STATIC_RANK
    FRAME_MARGIN = 27,   // the distance within which it has speculative contacts
    FRAME_PIVOT = 28,    // from the origin; 0 unless the body is dynamic
    FRAME_VELOCITY = 31, // generalized, about that point
    FRAME_DRIFT_VELOCITY = 37,
    // The diagonal of BODY_RESPONSE, and then its angular elements yz, zx and xy.
    FRAME_RESPONSE = 43,
    FRAME_BOUNDS = 52, // low, and then high, with the margin
    FRAME_CENTER = 58, // which selects the nearest periodic image
    // The other planes are integers.
    FRAME_PACKED_LOW = 61, // the quantized bounds of its motion; see BoundsPacking
    FRAME_PACKED_HIGH = 62,
    FRAME_TERRAIN_PART_COUNT = 63,
    FRAME_PAIR_COUNT = 64,      // the pairs that it owns, and then those in which it is the partner
    FRAME_FIRST_PAIR = 66,      // the prefix sums of both
    FRAME_LINK_COUNT = 68,      // its pairs that have contacts
    FRAME_ACTIVE_COUNT = 69,    // those among which its mass is split
    FRAME_UPDATED_ROUND = 70,   // the last round in which a pair gave it an impulse
    FRAME_DISTURBED_ROUND = 71, // and the last in which that exceeded the tolerance
    FRAME_PLANE_COUNT = 72
};

static const float STATIC_RANK = 1e30f;

// The neighbors of each frame are a bit set, in planes after the others. The first plane has the
// frames before FIRST_BODY_FRAME.
enum { NEIGHBORS_PER_WORD = 30 };

enum { MAX_PAIR_CONTACTS = 9, RESPONSE_WORD_COUNT = 9 };

enum {
    CONTACT_ARM = 0,    // from the owner's pivot
    CONTACT_NORMAL = 3, // the direction of the force on the owner
    CONTACT_GAP = 6,    // which the solver replaces by the target of the push
    CONTACT_PUSH_TARGET = 6,
    CONTACT_TARGET = 7, // the least normal velocity
    CONTACT_NORMAL_IMPULSE = 8,
    CONTACT_FRICTION_IMPULSE = 9,
    CONTACT_NORMAL_TREND = 12, // the change of an impulse that the next extrapolation continues
    CONTACT_FRICTION_TREND = 13,
    CONTACT_NORMAL_FORCE = 12, // the sustained force replaces the trends, in the store round
    CONTACT_FORCE = 13,
    // The inverse effective masses of the owner and the partner, for the normal and for friction.
    CONTACT_INVERSE_MASSES = 16,
    CONTACT_WORD_COUNT = 20
};

// A pair belongs to the frame of lower rank, which is dynamic. Pairs are stored in blocks, each of
// which has PAIRS_PER_BLOCK consecutive values of each word.
enum { PAIRS_PER_BLOCK = 16, PAIRS_PER_ROW = 64 };
enum {
    PAIR_OWNER = 0, // integers
    PAIR_PARTNER = 1,
    PAIR_SLOTS = 2,     // bit k is set if contact k exists
    PAIR_STATUS = 3,    // twice the last round with an impulse, plus 1 if it exceeded the tolerance
    PAIR_IS_ACTIVE = 4, // whether it has had an impulse in this step
    PAIR_IS_IMPACT = 5, // whether it began with an impact, and its force has grown ever since

    PAIR_FRICTION = 6,
    PAIR_SIZE = 7,         // the owner's radius, or a unit if that is less
    PAIR_WARM_IMPULSE = 8, // the sum of the normal impulses that the last step's force has given
    PAIR_MAX_SUSTAINED_IMPULSE = 9,
    PAIR_OFFSET = 10,    // of the partner's pivot from the owner's
    PAIR_IMPULSE = 13,   // generalized: on the owner, in the last round
    PAIR_RESPONSES = 19, // FRAME_RESPONSE of the owner, and of the partner
    PAIR_CONTACTS = 37,
    PAIR_WORD_COUNT = 217
};
static_assert(PAIR_WORD_COUNT == PAIR_CONTACTS + MAX_PAIR_CONTACTS * CONTACT_WORD_COUNT);

// Each round of the solver is a pass over the pairs, and then one over the bodies. The rounds
// before SolveContacts.store_round solve for the velocity, and those after it for the push.
enum { SETUP_ROUND = 0, PUSH_ROUND_COUNT = 3, MAX_ROUND_COUNT = 48 };

// The first words of the workspace. Flag k is set if round k + 1 has work.
enum { WORKSPACE_FLAGS = 0, WORKSPACE_PAIR_COUNT = 64, WORKSPACE_FRAMES = 96 };

typedef struct ContactWorkspace {
    ArrayOut words;
    int frame_count, pitch;
    int first_link_word; // of each body's list of 2 pair + is_partner
    int first_pair_word, pair_capacity;
    float dt;
    float periods[3];
    float depth_scale; // 0 in a plane, otherwise 1
} ContactWorkspace;

// ---- Kernels ----

// Three quantized coordinates in one integer, each below a guard bit, so that one subtraction
// compares them all.
typedef struct BoundsPacking {
    float scales[3], max_values[3];
    int multipliers[3], guard_bits;
} BoundsPacking;

typedef struct PoseColliders {
    ContactWorkspace workspace;
    ArrayIn table;
    BoundsPacking packing;
    float size[3], gravity;
    int wall_sides;
    float terrain_cells_per_area; // 0 without a terrain
} PoseColliders;

typedef struct FindNeighbors {
    ContactWorkspace workspace;
    int guard_bits;
} FindNeighbors;

// A kernel that runs several phases needs barriers between them, and so a single workgroup.
typedef struct PhaseRange {
    int first, end, workgroup_count;
} PhaseRange;

enum { COUNT_PHASE, SCAN_PHASE, FILL_PHASE, LIST_PHASE_COUNT };

typedef struct ListPairs {
    ContactWorkspace workspace;
    PhaseRange phases;
} ListPairs;

typedef struct CollideBoxes {
    ContactWorkspace workspace;
} CollideBoxes;

typedef struct CollideShapes {
    ContactWorkspace workspace;
    ArrayIn geometry;
} CollideShapes;

typedef struct CollideTerrain {
    ContactWorkspace workspace;
    ArrayIn geometry;
    FieldIn bed, depth, crests;
    int has_crests;
    float spacing[2], height_scale; // units, and units per metre
} CollideTerrain;

typedef struct SolveContacts {
    ContactWorkspace workspace;
    ArrayOut table;
    PhaseRange phases; // two for each round
    int store_round;
    float interval; // over which BODY_CONTACT_FORCE has acted
    float gravity;  // its magnitude
} SolveContacts;

RN_KERNEL(pose_colliders, PoseColliders);
RN_KERNEL(find_neighbors, FindNeighbors);
RN_KERNEL(list_pairs, ListPairs);
RN_KERNEL(collide_boxes, CollideBoxes);
RN_KERNEL(collide_shapes, CollideShapes);
RN_KERNEL(collide_terrain, CollideTerrain);
RN_KERNEL(solve_contacts, SolveContacts);
