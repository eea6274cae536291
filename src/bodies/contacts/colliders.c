// A body set's colliders, and the geometry array that holds their shapes.
#include <math.h>
#include <string.h>

#include "bodies/body_set.h"
#include "bodies/contacts/shape.h"
#include "bodies/contacts/workspace.h"

static constexpr double DEFAULT_FRICTION = 0.5;
static constexpr int64_t MAX_GEOMETRY_WORDS = 1 << 30;

static int64_t count_samples(const RnCollisionShape *shape) {
    return (int64_t)shape->sample_counts[0] * shape->sample_counts[1] * shape->sample_counts[2];
}

static int64_t get_first_sample_word(const RnCollisionShape *shape) {
    return shape->first_word + SHAPE_HEADER_SIZE + (int64_t)shape->node_count * NODE_WORD_COUNT;
}

static int64_t get_end_word(const RnCollisionShape *shape) {
    return get_first_sample_word(shape) + count_samples(shape);
}

static void release_shape(RnContext *context, RnCollisionShape *shape) {
    rn_release(context, shape->nodes);
    rn_release(context, shape->samples);
    rn_release(context, shape);
}

// Gives the shape the first gap of the geometry array that is large enough.
static RnStatus insert_shape(RnBodySet *set, RnCollisionShape *shape) {
    RnCollisionShape **link = &set->contacts.shapes;
    shape->first_word = SHAPE_HEADER_SIZE;
    for (; *link && get_end_word(shape) > (*link)->first_word; link = &(*link)->next)
        shape->first_word = (int)get_end_word(*link);
    if (get_end_word(shape) > MAX_GEOMETRY_WORDS)
        return RN_INVALID_ARGUMENT(set->storage->device->context, set->key,
                                   "the distinct shapes of \"%s\" need %lld words for contacts, "
                                   "expected at most %lld",
                                   set->key, (long long)get_end_word(shape),
                                   (long long)MAX_GEOMETRY_WORDS);
    shape->next = *link;
    *link = shape;
    return RN_OK;
}

static RnStatus acquire_shape(RnBodySet *set, const RnRigidBodyDef *def, RnCollider *collider) {
    RnContext *context = set->storage->device->context;
    RnCollisionShape described = {};
    rn_describe_collision_shape(&set->world, def, collider, &described);
    RnCollisionShape *shape = set->contacts.shapes;
    while (shape && shape->hash != described.hash)
        shape = shape->next;
    if (!shape) {
        shape = rn_allocate(context, sizeof *shape);
        if (!shape)
            return RN_NO_MEMORY;
        *shape = described;
        RnStatus status = rn_build_collision_shape(context, &set->world, def, collider, shape);
        if (status == RN_OK)
            status = insert_shape(set, shape);
        if (status != RN_OK) {
            release_shape(context, shape);
            return status;
        }
    }
    shape->reference_count++;
    collider->shape = shape;
    return RN_OK;
}

RnStatus rn_create_collider(RnBodySet *set, const RnRigidBodyDef *def, RnCollider **collider) {
    const RnDynamics *dynamics = def->dynamics;
    const bool is_dynamic = rn_is_dynamic(dynamics);
    RnCollider *created = rn_allocate(set->storage->device->context, sizeof *created);
    if (!created)
        return RN_NO_MEMORY;
    *created = (RnCollider){.friction = dynamics->has_friction ? dynamics->friction
                                        : is_dynamic           ? DEFAULT_FRICTION
                                                               : -1,
                            .restitution = dynamics->restitution,
                            .locked_axes = dynamics->locked_axes,
                            .is_dynamic = is_dynamic};
    for (int axis = 0; axis < 3; axis++)
        created->pivot[axis] = (def->pivot[axis] - set->world.origin[axis]) / set->world.unit;
    const RnStatus status = dynamics->ignores_contacts ? RN_OK : acquire_shape(set, def, created);
    if (status == RN_OK)
        *collider = created;
    else
        rn_destroy_collider(set, created);
    return status;
}

void rn_destroy_collider(RnBodySet *set, RnCollider *collider) {
    RnContext *context = set->storage->device->context;
    if (collider && collider->shape && --collider->shape->reference_count == 0) {
        RnCollisionShape **link = &set->contacts.shapes;
        while (*link && *link != collider->shape)
            link = &(*link)->next;
        *link = collider->shape->next;
        release_shape(context, collider->shape);
    }
    rn_release(context, collider);
}

void rn_fill_collider_words(const RnCollider *collider, float *row) {
    const RnCollisionShape *shape = collider->shape;
    float *words = row + BODY_COLLIDER;
    const int integers[2] = {shape ? shape->type : COLLIDER_NONE, shape ? shape->first_word : 0};
    memcpy(words + COLLIDER_TYPE, integers, sizeof integers);
    if (!shape)
        return;
    double corner[3] = {};
    for (int axis = 0; axis < 3; axis++) {
        const double origin = collider->origin[axis];
        words[COLLIDER_ORIGIN + axis] = (float)trunc(origin);
        words[COLLIDER_ORIGIN_FRACTION + axis] = (float)(origin - words[COLLIDER_ORIGIN + axis]);
        words[COLLIDER_LOW + axis] = (float)shape->low[axis];
        words[COLLIDER_HIGH + axis] = (float)shape->high[axis];
        for (int column = 0; column < 3; column++)
            words[COLLIDER_AXES + 3 * axis + column] = (float)collider->axes[axis][column];
        if (axis < (shape->type == COLLIDER_SPHERE ? 1 : shape->is_planar ? 2 : 3))
            corner[axis] = fmax(-shape->low[axis], shape->high[axis]);
    }
    words[COLLIDER_FRICTION] = (float)collider->friction;
    words[COLLIDER_RESTITUTION] = (float)collider->restitution;
    words[COLLIDER_RADIUS] = (float)(rn_get_length(corner) +
                                     (collider->is_dynamic ? rn_get_length(collider->origin) : 0));
}

// ---- Storage ----

static void upload_shape(RnBodySet *set, RnCollisionShape *shape) {
    RnDevice *device = set->storage->device;
    const Array geometry = set->contacts.geometry;
    const int header[SHAPE_HEADER_SIZE] = {shape->node_count, shape->sample_counts[0],
                                           shape->sample_counts[1], shape->sample_counts[2]};
    rn_write_words(device, geometry, (size_t)shape->first_word, header, SHAPE_HEADER_SIZE);
    if (shape->node_count)
        rn_write_words(device, geometry, (size_t)shape->first_word + SHAPE_HEADER_SIZE,
                       shape->nodes, shape->node_count * NODE_WORD_COUNT);
    if (shape->samples)
        rn_write_words(device, geometry, (size_t)get_first_sample_word(shape), shape->samples,
                       (int)count_samples(shape));
    shape->is_uploaded = true;
}

void rn_upload_colliders(RnBodySet *set) {
    set->contacts.has_only_boxes = true;
    for (RnCollisionShape *shape = set->contacts.shapes; shape; shape = shape->next) {
        set->contacts.has_only_boxes &= shape->type == COLLIDER_BOX;
        if (!shape->is_uploaded)
            upload_shape(set, shape);
    }
}

RnStatus rn_fit_contacts(RnBodySet *set, int body_count) {
    RnContacts *contacts = &set->contacts;
    int word_count = SHAPE_HEADER_SIZE;
    for (const RnCollisionShape *shape = contacts->shapes; shape; shape = shape->next)
        word_count = (int)get_end_word(shape);
    if (word_count > contacts->geometry_capacity) {
        const int capacity = rn_choose_body_capacity(set, word_count);
        RN_TRY(rn_grow_body_array(set, &contacts->geometry, contacts->geometry_capacity,
                                  (uint64_t)capacity, (size_t)contacts->geometry_capacity));
        contacts->geometry_capacity = capacity;
    }
    return rn_fit_contact_workspace(set, body_count);
}
