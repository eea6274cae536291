// The objects' sections of a checkpoint. An object of the scene is stored as its index and its
// state, and takes its definition from the scene that restores it. An added one is stored whole.
#include <stdio.h>
#include <string.h>

#include "bodies/serialization.h"
#include "core/hash.h"
#include "models/liquid/inlets.h"
#include "models/liquid/liquid.h"

enum { SECTION_VERSION = 1, TABLE_COUNT = 9, MAX_VALUE_COUNT = 1 << 28 };

typedef struct Header {
    int32_t counts[RN_OBJECT_LIST_COUNT], scene_counts[RN_OBJECT_LIST_COUNT];
} Header;

static const RnMember HEADER_MEMBERS[] = {
    {"counts", RN_VECTOR(Header, counts), .max = RN_MAX_LIQUID_SHAPES},
    {"scene_counts", RN_VECTOR(Header, scene_counts), .max = RN_MAX_LIQUID_SHAPES},
    {}};

static const RnMember STATE_MEMBERS[] = {
    {"may_rotate", RN_SCALAR(RnLiquidObject, may_rotate), .max = 1},
    {"jet_length", RN_SCALAR(RnLiquidObject, jet_length), .max = 1e40},
    {"jet_velocity", RN_VECTOR(RnLiquidObject, jet_velocity), .min = -1e12, .max = 1e12},
    {"steer_time", RN_SCALAR(RnLiquidObject, steer_time), .max = 1e40},
    {}};

#define ENUM_MEMBER(member) RN_I32, 1, .offset = offsetof(RnObjectDef, member)
static_assert(sizeof(RnFormType) == sizeof(int32_t) && sizeof(RnMaterial) == sizeof(int32_t));

// The key tables check the ranges.
static const RnMember SOLID_MEMBERS[] = {
    {"shape", ENUM_MEMBER(solid.form.type)},
    {"center", RN_VECTOR(RnObjectDef, solid.form.center)},
    {"radius", RN_SCALAR(RnObjectDef, solid.form.radius)},
    {"min", RN_VECTOR(RnObjectDef, solid.form.min)},
    {"max", RN_VECTOR(RnObjectDef, solid.form.max)},
    {"distances_shape", RN_VECTOR(RnObjectDef, solid.form.distances.shape)},
    {"rotation", RN_VECTOR(RnObjectDef, solid.form.rotation)},
    {"thickness", RN_SCALAR(RnObjectDef, solid.form.thickness)},
    {"has_pivot", RN_SCALAR(RnObjectDef, solid.has_pivot)},
    {"pivot", RN_VECTOR(RnObjectDef, solid.pivot)},
    {"material", ENUM_MEMBER(solid.material)},
    {"has_color", RN_SCALAR(RnObjectDef, solid.has_color)},
    {"color", RN_VECTOR(RnObjectDef, solid.color)},
    {}};

static const RnMember INLET_MEMBERS[] = {{"center", RN_VECTOR(RnObjectDef, inlet.center)},
                                         {"radius", RN_SCALAR(RnObjectDef, inlet.radius)},
                                         {"start", RN_SCALAR(RnObjectDef, inlet.start)},
                                         {"stop", RN_SCALAR(RnObjectDef, inlet.stop)},
                                         {}};

static const RnMember *get_definition_members(RnLiquidList list) {
    return list == RN_LIQUID_INLETS ? INLET_MEMBERS : SOLID_MEMBERS;
}

// One component of a table: its member's name, and where a definition has it.
typedef struct TableMember {
    char name[16];
    size_t offset;
} TableMember;

// An inlet has no spin, so those of its definition stay zero.
static TableMember describe_table(RnLiquidList list, int index) {
    static const char *const names[] = {"velocity", "path", "spin"};
    const bool is_inlet = list == RN_LIQUID_INLETS;
    const size_t offsets[] = {is_inlet ? offsetof(RnObjectDef, inlet.velocity_table)
                                       : offsetof(RnObjectDef, solid.velocity),
                              is_inlet ? offsetof(RnObjectDef, inlet.path)
                                       : offsetof(RnObjectDef, solid.path),
                              offsetof(RnObjectDef, solid.spin_table)};
    TableMember member = {.offset = offsets[index / 3] + (size_t)(index % 3) * sizeof(RnTable)};
    snprintf(member.name, sizeof member.name, "%s_%c", names[index / 3], 'x' + index % 3);
    return member;
}

// Calls `visit` for each array of a definition. A table is its rows, or its constant alone.
static void visit_arrays(const RnObjectDef *def, void *user,
                         void (*visit)(void *user, const char *name, RnScalarType type, int count,
                                       const void *values)) {
    const RnForm *form = &def->solid.form;
    visit(user, "name", RN_U8, (int)strlen(def->name), def->name);
    if (form->distances.values)
        visit(user, "distances", RN_F32, (int)form->distances.count, form->distances.values);
    if (form->points.count)
        visit(user, "points", RN_F64, 2 * form->points.count, form->points.coordinates);
    for (int k = 0; k < TABLE_COUNT; k++) {
        const TableMember member = describe_table(def->list, k);
        const RnTable *table = (const RnTable *)((const char *)def + member.offset);
        visit(user, member.name, RN_F64, table->count ? 2 * table->count : 1,
              table->count ? table->rows : &table->constant);
    }
}

// ---- Writing ----

static void write_array(void *writer, const char *name, RnScalarType type, int count,
                        const void *values) {
    rn_write_array(writer, name, type, count, values);
}

void rn_serialize_objects(const RnLiquid *liquid, RnArchiveWriter *writer) {
    const RnLiquidObjects *objects = &liquid->objects;
    Header header;
    memcpy(header.counts, objects->current.counts, sizeof header.counts);
    memcpy(header.scene_counts, objects->scene.counts, sizeof header.scene_counts);
    rn_begin_section(writer, "objects", SECTION_VERSION);
    rn_write_members(writer, HEADER_MEMBERS, &header);
    for (int k = 0; k < rn_count_objects(&objects->current); k++) {
        const RnLiquidObject *object = rn_get_object(liquid, k);
        rn_serialize_body(writer, &object->body);
        rn_write_members(writer, STATE_MEMBERS, object);
        rn_write_array(writer, "scene_index", RN_I32, 1, &object->def->scene_index);
        if (object->def->scene_index >= 0)
            continue;
        rn_write_members(writer, get_definition_members(object->def->list), object->def);
        if (object->def->list == RN_LIQUID_SOLIDS)
            rn_serialize_dynamics(writer, &object->def->solid.dynamics);
        visit_arrays(object->def, writer, write_array);
    }
}

// ---- Hashing ----

static void hash_array(void *user, const char *, RnScalarType type, int count, const void *values) {
    uint64_t *hash = user;
    *hash = rn_hash(*hash, values, (size_t)count * rn_get_scalar_size(type));
}

static void hash_members(uint64_t *hash, const RnMember *members, const void *object) {
    for (const RnMember *member = members; member->name; member++)
        hash_array(hash, member->name, member->type, member->count,
                   (const char *)object + member->offset);
}

// The state of an object that follows the scene's tables depends only on the time.
uint64_t rn_hash_object_edits(const RnLiquid *liquid, uint64_t hash) {
    const RnObjectSet *current = &liquid->objects.current;
    if (memcmp(current->counts, liquid->objects.scene.counts, sizeof current->counts) != 0)
        hash = rn_hash(hash, current->counts, sizeof current->counts);
    for (int k = 0; k < rn_count_objects(current); k++) {
        const RnLiquidObject *object = &current->items[k];
        const RnObjectDef *def = object->def;
        if (def->scene_index == k - rn_get_list_start(current, (int)def->list) &&
            !object->body.is_steered)
            continue;
        hash = rn_hash(hash, (int32_t[]){k, def->scene_index}, 2 * sizeof(int32_t));
        hash = rn_hash(hash, &object->body, sizeof object->body);
        hash_members(&hash, STATE_MEMBERS, object);
        if (def->scene_index >= 0)
            continue;
        hash_members(&hash, get_definition_members(def->list), def);
        if (rn_has_dynamic_solids(liquid))
            hash_members(&hash, rn_dynamics_members, &def->solid.dynamics);
        visit_arrays(def, &hash, hash_array);
    }
    return hash;
}

// ---- Reading ----

// Reads a member of any length into `arena`.
static RnStatus read_array(const RnArchiveReader *reader, RnArena **arena, const char *name,
                           RnScalarType type, void **values, int *count) {
    const size_t value_count = rn_find_member(*reader, name).value_count;
    if (value_count > MAX_VALUE_COUNT)
        return rn_reject_member(reader, name, (double)value_count, 0, MAX_VALUE_COUNT);
    *count = (int)value_count;
    *values =
        rn_arena_allocate(reader->context, arena, (value_count + 1) * rn_get_scalar_size(type));
    return *values ? rn_read_array(reader, name, type, *count, *values) : RN_NO_MEMORY;
}

// Fills `def` with pointers into its own arena.
static RnStatus read_definition(RnArchiveReader *reader, RnObjectDef *def) {
    RnForm *form = &def->solid.form;
    void *values = nullptr;
    int count = 0;
    RN_TRY(rn_read_members(reader, get_definition_members(def->list), def));
    RN_TRY(rn_deserialize_dynamics(reader, &def->solid.dynamics));
    RN_TRY(read_array(reader, &def->arena, "name", RN_U8, &values, &count));
    form->name = def->inlet.name = values;
    RN_TRY(read_array(reader, &def->arena, "distances", RN_F32, &values, &count));
    form->distances.values = values;
    form->distances.count = (size_t)count;
    RN_TRY(read_array(reader, &def->arena, "points", RN_F64, &values, &count));
    form->points = (RnPoints){values, count / 2};
    for (int k = 0; k < TABLE_COUNT; k++) {
        const TableMember member = describe_table(def->list, k);
        RN_TRY(read_array(reader, &def->arena, member.name, RN_F64, &values, &count));
        *(RnTable *)((char *)def + member.offset) =
            (RnTable){*(const double *)values, values, count / 2};
    }
    return RN_OK;
}

static RnStatus read_added_object(const RnLiquid *liquid, RnArchiveReader *reader,
                                  RnLiquidList list, RnLiquidObject *object) {
    RnObjectDef stored = {.list = list};
    const void *item = list == RN_LIQUID_INLETS ? (void *)&stored.inlet : (void *)&stored.solid;
    RnStatus status = read_definition(reader, &stored);
    if (status == RN_OK)
        status = rn_keys_check(reader->context, rn_liquid_object_keys[list], item);
    if (status == RN_OK)
        status = rn_create_object(liquid, list, item, -1, 0, object);
    rn_arena_release(reader->context, &stored.arena);
    return status;
}

// Reads the next section "body". The object stays zero if the scene no longer has it.
static RnStatus read_object(const RnLiquid *liquid, RnArchiveReader *reader, RnLiquidList list,
                            int32_t scene_index, RnLiquidObject *object) {
    const RnObjectSet *scene = &liquid->objects.scene;
    RnBody body;
    RN_TRY(rn_deserialize_body(reader, &body));
    RN_TRY(rn_read_array(reader, "scene_index", RN_I32, 1, &scene_index));
    if (scene_index >= scene->counts[list])
        return RN_OK;
    if (scene_index >= 0)
        object->def = scene->items[rn_get_list_start(scene, (int)list) + scene_index].def;
    else
        RN_TRY(read_added_object(liquid, reader, list, object));
    object->body = body;
    RN_TRY(rn_read_members(reader, STATE_MEMBERS, object));
    return rn_prepare_object(liquid, object);
}

// Without the section "objects", every body is a solid of the scene.
static RnStatus read_header(const RnLiquid *liquid, RnArchiveReader reader, Header *header) {
    const int body_count = rn_count_serialized_bodies(&reader),
              expected_count = liquid->objects.scene.counts[RN_LIQUID_SOLIDS];
    *header = (Header){.counts = {body_count}, .scene_counts = {body_count}};
    RN_TRY(rn_open_section(&reader, "objects", SECTION_VERSION));
    RN_TRY(rn_read_members(&reader, HEADER_MEMBERS, header));
    if (header->scene_counts[RN_LIQUID_SOLIDS] != expected_count)
        return RN_FAIL(reader.context, RN_INVALID,
                       "the checkpoint is of another scene: it has %d solids, expected %d",
                       header->scene_counts[RN_LIQUID_SOLIDS], expected_count);
    const int count = header->counts[0] + header->counts[1] + header->counts[2];
    return count == body_count
               ? RN_OK
               : rn_reject_member(&reader, "counts (sum)", count, body_count, body_count);
}

// The scene may have other numbers of drains and inlets than the checkpoint's. Its further ones
// follow those of the checkpoint.
RnStatus rn_deserialize_objects(const RnLiquid *liquid, RnArchiveReader reader, double time,
                                RnObjectSet *set) {
    const RnObjectSet *scene = &liquid->objects.scene;
    Header header;
    RN_TRY(read_header(liquid, reader, &header));
    for (int list = 0; list < RN_OBJECT_LIST_COUNT; list++)
        set->counts[list] = header.counts[list] + scene->counts[list];
    RN_TRY(rn_allocate_object_set(reader.context, set));
    RnLiquidObject *object = set->items;
    int32_t counts[RN_OBJECT_LIST_COUNT];
    for (int list = 0; list < RN_OBJECT_LIST_COUNT; list++) {
        const RnLiquidObject *first = object;
        for (int k = 0; k < header.counts[list]; k++, object += object->def != nullptr)
            RN_TRY(read_object(liquid, &reader, (RnLiquidList)list, k, object));
        for (int k = header.scene_counts[list]; k < scene->counts[list]; k++, object++) {
            *object = scene->items[rn_get_list_start(scene, list) + k];
            if (list == RN_LIQUID_INLETS)
                object->jet_length = rn_compute_jet_length(object, 0, time);
        }
        counts[list] = (int32_t)(object - first);
    }
    memcpy(set->counts, counts, sizeof counts);
    return RN_OK;
}
