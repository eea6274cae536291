// The membership of a body set, and its storage.
#include "bodies/body_set.h"

#include <stdio.h>
#include <string.h>

#include "bodies/coupling.h"
#include "grid/fields.h"
#include "grid/reduction.h"

// The planes of the coupling rows must be addressable by 32-bit integers.
static constexpr int64_t MAX_ROW_COUNT = INT32_MAX / (2 * ROW_PLANE_COUNT);

void rn_initialize_body_set(RnBodySet *set, RnStorage *storage, const RnBodyWorld *world,
                            const char *key) {
    *set = (RnBodySet){.storage = storage, .world = *world, .key = key};
}

static RnContext *get_context(const RnBodySet *set) {
    return set->storage->device->context;
}

static void destroy_colliders(RnBodySet *set, RnRigidBody *items, int first, int end) {
    for (int k = first; k < end; k++)
        rn_destroy_collider(set, items[k].collider);
}

static void update_counts(RnBodySet *set) {
    set->dynamic_count = set->max_row_capacity = 0;
    for (int k = 0; k < set->count; k++) {
        set->dynamic_count += set->items[k].mass > 0;
        set->max_row_capacity = rn_max_int(set->max_row_capacity, set->items[k].row_capacity);
    }
    set->state = (Field){.data = set->table,
                         .nx = BODY_STATE_WORD_COUNT,
                         .ny = set->count,
                         .channels = 1,
                         .pitch = BODY_WORD_COUNT,
                         .channel_stride = BODY_WORD_COUNT};
}

// The device's arrays remain for later bodies.
void rn_release_body_set(RnBodySet *set) {
    if (!set->items)
        return;
    destroy_colliders(set, set->items, 0, set->count);
    rn_release(get_context(set), set->items);
    set->items = nullptr;
    set->count = set->row_count = 0;
    update_counts(set);
}

// ---- Uploads ----

static void fill_row_range(const RnRigidBody *item, float *words) {
    memcpy(words, (int[2]){item->first_row, item->row_capacity}, sizeof(int[2]));
}

// Uploads the words from `first_word` on.
static void upload_body(const RnBodySet *set, int index, int first_word) {
    const RnRigidBody *item = &set->items[index];
    float words[BODY_WORD_COUNT] = {};
    rn_encode_body(set, index, &item->initial_body, words);
    memcpy(words + BODY_MASS, item->properties, sizeof item->properties);
    fill_row_range(item, words + BODY_FIRST_ROW);
    rn_fill_collider_words(item->collider, words);
    rn_write_words(set->storage->device, set->table,
                   (size_t)index * BODY_WORD_COUNT + (size_t)first_word, words + first_word,
                   BODY_WORD_COUNT - first_word);
}

static void upload_new_bodies(RnBodySet *set, int first) {
    rn_upload_colliders(set);
    for (int k = first; k < set->count; k++)
        upload_body(set, k, 0);
    rn_derive_body_words(set, first, set->count);
}

void rn_upload_bodies(RnBodySet *set) {
    update_counts(set);
    if (set->count)
        upload_new_bodies(set, 0);
}

// ---- Storage ----

static bool is_allocated(const RnBodySet *set) {
    return set->storage->allocated_count > 0;
}

RnStatus rn_grow_body_array(RnBodySet *set, Array *array, bool exists, uint64_t word_count,
                            size_t kept_words) {
    RnDevice *device = set->storage->device;
    if (!exists) {
        rn_reserve_array(set->storage, array, word_count);
        return is_allocated(set) ? rn_storage_allocate(set->storage) : RN_OK;
    }
    Array old;
    RN_TRY(rn_storage_replace(set->storage, 1, &array, &word_count, &old));
    if (kept_words)
        rn_copy_words(device, old, *array, kept_words);
    device->ops->release(device, old);
    return RN_OK;
}

int rn_choose_body_capacity(const RnBodySet *set, int count) {
    return is_allocated(set) ? count + count / 2 : count;
}

static RnStatus fit_table(RnBodySet *set, int count) {
    if (count <= set->capacity)
        return RN_OK;
    if (!set->capacity) {
        rn_reserve_workgroups(set->storage, rn_get_body_speed_extent());
        rn_reserve_coupling_workgroups(set);
    }
    const int capacity =
        rn_choose_body_capacity(set, count); // a readback of `state` takes one more row
    RN_TRY(rn_grow_body_array(set, &set->table, set->capacity,
                              (uint64_t)(capacity + 1) * BODY_WORD_COUNT,
                              (size_t)set->count * BODY_WORD_COUNT));
    set->capacity = capacity;
    update_counts(set);
    return RN_OK;
}

static int64_t count_rows(const RnRigidBody *items, int first, int end) {
    int64_t count = 0;
    for (int k = first; k < end; k++)
        count += items[k].row_capacity;
    return count;
}

// The rows hold nothing between steps.
static RnStatus fit_rows(RnBodySet *set, int64_t count) {
    if (count > MAX_ROW_COUNT)
        return RN_INVALID_ARGUMENT(get_context(set), set->key,
                                   "the dynamic bodies of \"%s\" may cut %lld cells, expected at "
                                   "most %lld",
                                   set->key, (long long)count, (long long)MAX_ROW_COUNT);
    if (count <= set->rows.capacity)
        return RN_OK;
    const int capacity = rn_round_up(rn_choose_body_capacity(set, (int)count), RN_MAX_VECTOR_WIDTH);
    RN_TRY(rn_grow_body_array(set, &set->rows.values, set->rows.capacity,
                              (uint64_t)capacity * ROW_PLANE_COUNT + VIRTUAL_LANES, 0));
    set->rows.capacity = capacity;
    return RN_OK;
}

// Appends the ranges of the bodies from `kept_count` on. If they do not fit, it first closes the
// gaps that removed bodies have left.
static void assign_row_ranges(RnBodySet *set, int kept_count) {
    const bool must_compact =
        !kept_count ||
        set->row_count + count_rows(set->items, kept_count, set->count) > set->rows.capacity;
    if (must_compact)
        set->row_count = 0;
    for (int k = must_compact ? 0 : kept_count; k < set->count; k++) {
        set->items[k].first_row = set->row_count;
        set->row_count += set->items[k].row_capacity;
        float words[2];
        fill_row_range(&set->items[k], words);
        if (k < kept_count)
            rn_write_words(set->storage->device, set->table,
                           (size_t)k * BODY_WORD_COUNT + BODY_FIRST_ROW, words, 2);
    }
}

// ---- Membership ----

typedef struct BodyKey {
    char text[RN_KEY_LENGTH];
} BodyKey;

static BodyKey format_key(const RnBodySet *set, int index) {
    BodyKey key;
    snprintf(key.text, sizeof key.text, "%s.%d", set->key, index);
    return key;
}

static RnStatus create_items(RnBodySet *set, const RnBodyList *list, int kept_count,
                             RnRigidBody *items) {
    for (int k = kept_count; k < list->count; k++) {
        RnRigidBodyDef def = {};
        list->get_body(list->user, k, &def);
        RN_TRY(rn_make_rigid_body(get_context(set), &set->world, format_key(set, k).text, &def,
                                  &items[k]));
        RN_TRY(rn_create_collider(set, &def, &items[k].collider));
    }
    return RN_OK;
}

// A device that cannot wait does not tell where the kept dynamic bodies are, so they are skipped.
static RnStatus check_overlap(const RnBodySet *set, const RnBodyList *list, int kept_count,
                              const RnRigidBody *items) {
    RnDevice *device = set->storage->device;
    RnArena *arena = nullptr;
    const size_t count = (size_t)list->count, word_count = (size_t)kept_count * BODY_WORD_COUNT;
    RnPosedCollider *posed = rn_arena_allocate(device->context, &arena, count * sizeof *posed);
    RnBody *bodies = rn_arena_allocate(device->context, &arena, count * sizeof *bodies);
    float *words = rn_arena_allocate(device->context, &arena, word_count * sizeof *words);
    RnStatus status = RN_NO_MEMORY;
    if (posed && bodies && words) {
        if (kept_count && rn_can_wait(device))
            rn_read_words(device, set->table, 0, word_count, words);
        for (int k = 0; k < list->count; k++) {
            RnRigidBodyDef def = {};
            list->get_body(list->user, k, &def);
            posed[k] = (RnPosedCollider){items[k].collider, def.name, &bodies[k]};
            bodies[k] = *def.body;
            if (k < kept_count && items[k].mass > 0 && rn_can_wait(device))
                rn_decode_body(set, k, words + (ptrdiff_t)k * BODY_WORD_COUNT, &bodies[k]);
            else if (k < kept_count && items[k].mass > 0)
                posed[k].body = nullptr;
        }
        status = rn_check_body_overlap(set, posed, list->count, list->kept_count);
    }
    rn_arena_release(device->context, &arena);
    return status;
}

static RnStatus prepare_items(RnBodySet *set, const RnBodyList *list, int kept_count,
                              RnRigidBody *items) {
    RN_TRY(create_items(set, list, kept_count, items));
    if (list->checks_overlap)
        RN_TRY(check_overlap(set, list, kept_count, items));
    RN_TRY(fit_table(set, list->count));
    RN_TRY(fit_rows(set, count_rows(items, 0, list->count)));
    return rn_fit_contacts(set, list->count);
}

RnStatus rn_assign_bodies(RnBodySet *set, const RnBodyList *list) {
    RnContext *context = get_context(set);
    const int kept_count = rn_min_int(list->kept_count, set->count);
    bool has_dynamic_body = false;
    rn_flush_body_states(set);
    for (int k = 0; k < kept_count; k++)
        has_dynamic_body = has_dynamic_body || set->items[k].mass > 0;
    for (int k = list->kept_count; k < list->count; k++) {
        RnRigidBodyDef def = {};
        list->get_body(list->user, k, &def);
        if (rn_is_dynamic(def.dynamics))
            has_dynamic_body = true;
        else
            RN_TRY(rn_check_passive_dynamics(context, format_key(set, k).text, def.dynamics));
    }
    if (!has_dynamic_body) {
        rn_release_body_set(set);
        return RN_OK;
    }

    RnRigidBody *items = rn_allocate(context, (size_t)list->count * sizeof *items);
    if (!items)
        return RN_NO_MEMORY;
    if (kept_count)
        memcpy(items, set->items, (size_t)kept_count * sizeof *items);
    const RnStatus status = prepare_items(set, list, kept_count, items);
    RnRigidBody *discarded = status == RN_OK ? set->items : items;
    destroy_colliders(set, discarded, kept_count, status == RN_OK ? set->count : list->count);
    rn_release(context, discarded);
    RN_TRY(status);
    set->items = items;
    set->count = list->count;
    update_counts(set);
    assign_row_ranges(set, kept_count);
    if (is_allocated(set))
        upload_new_bodies(set, kept_count);
    return RN_OK;
}

RnStatus rn_replace_body(RnBodySet *set, int index, RnBodyGetter *get_body, const void *user) {
    RnRigidBodyDef def = {};
    RnRigidBody item;
    get_body(user, index, &def);
    RN_TRY(rn_make_rigid_body(get_context(set), &set->world, format_key(set, index).text, &def,
                              &item));
    RN_TRY(rn_create_collider(set, &def, &item.collider));
    const RnStatus status = rn_fit_contacts(set, set->count);
    rn_destroy_collider(set, status == RN_OK ? set->items[index].collider : item.collider);
    RN_TRY(status);
    set->items[index] = item;
    update_counts(set);
    rn_upload_colliders(set);
    rn_write_words(set->storage->device, set->table,
                   (size_t)index * BODY_WORD_COUNT + BODY_CONTACT_FORCE, (float[DOF_COUNT]){},
                   DOF_COUNT);
    upload_body(set, index, BODY_MODEL_STATE + MODEL_STATE_WORD_COUNT);
    rn_write_body_state(set, index, def.body);
    return RN_OK;
}

void rn_remove_body(RnBodySet *set, int index) {
    if (!set->count)
        return;
    rn_flush_body_states(set);
    rn_destroy_collider(set, set->items[index].collider);
    launch_shift_bodies(set->storage->device, (RnExtent){.x = BODY_WORD_COUNT, .y = 1},
                        &(ShiftBodies){.table = set->table, .first = index + 1, .end = set->count});
    set->count--;
    memmove(&set->items[index], &set->items[index + 1],
            (size_t)(set->count - index) * sizeof *set->items);
    update_counts(set);
    if (!set->dynamic_count)
        rn_release_body_set(set);
}
