// A model's bodies on the device. The set is empty, and costs nothing, unless one is dynamic. It
// then has all the model's bodies, with the model's indices, since all take part in contacts.
//
// A step calls, in this order:
//     rn_write_body_state      for each kinematic body that the host has advanced
//     rn_integrate_body_poses  after which the model rasterizes the bodies from the table
//     rn_accelerate_bodies     after the model has stored BODY_LOAD and BODY_DRAG
//     the pressure solve       with the term of coupling.h, or the model's own forces
//     rn_resolve_contacts
#pragma once

#include "bodies/contacts.h"
#include "bodies/coupling_kernels.h"
#include "device/storage.h"

// Describes body `index` of `user`'s list.
typedef void RnBodyGetter(const void *user, int index, RnRigidBodyDef *def);

typedef struct RnBodySet {
    RnStorage *storage;
    RnBodyWorld world;
    const char *key; // of the model's list, for errors
    RnRigidBody *items;
    int count, dynamic_count, capacity;
    Array table; // see table_kernels.h
    Field state; // a view of `table` with one row for each body, for checkpoints
    CouplingRows rows;
    int row_count; // up to the end of the last body's range
    int max_row_capacity;
    RnContacts contacts;
} RnBodySet;

// The set must not move afterwards.
void rn_initialize_body_set(RnBodySet *set, RnStorage *storage, const RnBodyWorld *world,
                            const char *key);
void rn_release_body_set(RnBodySet *set); // its host memory

typedef struct RnBodyList {
    RnBodyGetter *get_body;
    const void *user;
    int count;
    int kept_count;      // the set's first bodies, which keep their state on the device
    bool checks_overlap; // rejects a new body that is deep inside another one or a wall
} RnBodyList;

// Makes the set mirror the list, or changes nothing. It validates the new bodies. Before the
// storage is first allocated it only reserves, and rn_upload_bodies must follow the allocation.
[[nodiscard]] RnStatus rn_assign_bodies(RnBodySet *set, const RnBodyList *list);
void rn_upload_bodies(RnBodySet *set); // every body, with the state that it was assigned with
// Gives one body of a set without coupling a new definition, pose and velocity, or changes nothing.
// The set must still have a dynamic body. The body keeps its BODY_MODEL_STATE.
[[nodiscard]] RnStatus rn_replace_body(RnBodySet *set, int index, RnBodyGetter *get_body,
                                       const void *user);
void rn_remove_body(RnBodySet *set, int index); // does nothing to an empty set

// Sets the pose and the velocity, and zeroes the impulse. The device receives them from
// rn_flush_body_states, which the functions here and the simulation layer call when they must.
void rn_write_body_state(RnBodySet *set, int index, const RnBody *body);
void rn_flush_body_states(const RnBodySet *set);

// Updates the derived words of a range of bodies, as a model must before it rasterizes an edit.
void rn_derive_body_words(const RnBodySet *set, int first, int end);

// Stores the words before BODY_CONTACT_FORCE. Velocities along locked axes become zero.
void rn_encode_body(const RnBodySet *set, int index, const RnBody *body, float *words);

// The vector in m from a body's pivot to its center of mass, which is zero unless it is hinged.
void rn_get_center_arm(const RnBodySet *set, int index, RnQuaternion orientation, double arm[3]);

// The angle of a rotation about z, with the whole turns that bring it nearest to `estimate`.
double rn_get_nearest_angle(RnQuaternion orientation, double estimate);

// The state of the point `pivot` of a body, without its mass and impulses.
RnBodyState rn_make_body_state(const RnBody *body, const double pivot[3], bool is_planar);

// Converts the BODY_STATE_WORD_COUNT words of a body. The first sets the pose and the velocity.
void rn_decode_body(const RnBodySet *set, int index, const float *words, RnBody *body);
void rn_decode_body_state(const RnBodySet *set, int index, const float *words, RnBodyState *state);

// Copies the pose and the velocity of a dynamic body from the device. It blocks.
[[nodiscard]] RnStatus rn_read_body(const RnBodySet *set, int index, RnBody *body);

// Advances the dynamic bodies' poses by their velocities.
void rn_integrate_body_poses(RnBodySet *set, double dt);

// Adds the impulses of gravity, the spring, BODY_LOAD and BODY_CONTACT_FORCE over `dt`, and
// computes BODY_RESPONSE. A velocity that is not finite stores `step_tag` in the sticky error flag.
void rn_accelerate_bodies(RnBodySet *set, double dt, Array error_flag, int step_tag);

// Changes the velocities so that no body penetrates another within the next step, of about `dt`.
void rn_resolve_contacts(RnBodySet *set, double dt);

// Stores `fraction` of the changes since rn_integrate_body_poses in BODY_LEAD; see LEAD_*.
void rn_update_body_lead(const RnBodySet *set, int first, int end, int mode, double fraction);

// Raises word `slot` of `results` to `scale` times the greatest speed of any point of a dynamic
// body, in m/s.
void rn_reduce_body_speed(const RnBodySet *set, Array results, int slot, double scale);

static inline bool rn_is_body_dynamic(const RnBodySet *set, int index) {
    return index < set->count && set->items[index].mass > 0;
}

// Creates an array of the set's storage, or replaces one that `exists` by a larger one, which
// starts with `kept_words` of its words. Before the storage is first allocated it only reserves.
[[nodiscard]] RnStatus rn_grow_body_array(RnBodySet *set, Array *array, bool exists,
                                          uint64_t word_count, size_t kept_words);

// A set that grows while it runs gets a margin, so that each addition costs constant time.
int rn_choose_body_capacity(const RnBodySet *set, int count);

// For a lane kernel with one body in each lane; see get_first_lane_body.
static inline RnExtent rn_get_body_lane_extent(int count) {
    return (RnExtent){
        .x = BODIES_PER_ROW, .y = rn_ceil_div(count, BODIES_PER_ROW), .extra_rows = 64};
}

static inline RnExtent rn_get_body_speed_extent(void) {
    return (RnExtent){.x = 1, .shared_words = VIRTUAL_LANES, .workgroup_size = VIRTUAL_LANES};
}
