// Parsing of scene nodes into a definition struct.
#include "scene/scene.h"

#include <math.h>
#include <string.h>

#include "core/datum.h"
#include "core/text.h"

const char *rn_get_node_kind_name(const RnNode *node) {
    return node->kind == RN_NODE_MAP ? "a map" : node->kind == RN_NODE_LIST ? "a list" : "a scalar";
}

const RnNode *rn_find_key_node(const RnScene *scene, const RnKey *key) {
    const RnNode *node = rn_scene_find(scene, key->info.name);
    if (node || key->info.type != RN_KEY_BOUNDARY)
        return node;
    const RnNode *shared_node = rn_find_nearest_node(scene, key->info.name);
    return shared_node->kind == RN_NODE_TEXT && *shared_node->text ? shared_node : nullptr;
}

RnStatus rn_read_scalar(RnScene *scene, const RnKey *key, const RnNode *node, void *def,
                        int index) {
    if (node->kind != RN_NODE_TEXT)
        return RN_INVALID_NODE(scene, node, "\"%s\" must be a scalar, not %s", key->info.name,
                               rn_get_node_kind_name(node));
    ((RnNode *)node)->is_string |= key->info.type == RN_KEY_DATE || key->info.type == RN_KEY_TEXT;
    const RnStatus status = rn_key_read(scene->context, key, node->text, def, index);
    return status == RN_OK ? RN_OK : rn_prefix_error_location(scene, node, status);
}

static RnStatus check_list_length(RnScene *scene, const RnKey *key, const RnNode *node, int count) {
    if (node->kind != RN_NODE_LIST)
        return RN_INVALID_NODE(scene, node, "\"%s\" must be a list of %d numbers, not %s",
                               key->info.name, count, rn_get_node_kind_name(node));
    if (node->count != count)
        return RN_INVALID_NODE(scene, node, "\"%s\" must be a list of %d numbers, not %d",
                               key->info.name, count, node->count);
    return RN_OK;
}

RnStatus rn_read_list(RnScene *scene, const RnKey *key, const RnNode *node, void *def, int count) {
    RN_TRY(check_list_length(scene, key, node, count));
    for (int k = 0; k < count; k++)
        RN_TRY(rn_read_scalar(scene, key, node->children[k], def, k));
    return RN_OK;
}

static RnStatus read_wavenumbers(RnScene *scene, const RnKey *key, const RnNode *node, void *def) {
    if (node->kind != RN_NODE_LIST || node->count > RN_MAX_MODES)
        return RN_INVALID_NODE(scene, node,
                               "\"%s\" must be a list of up to %d modes, such as [[1, 2], [3, 1]]",
                               key->info.name, RN_MAX_MODES);
    RnWavenumbers *list = rn_get_key_member(key, def);
    const RnKey cycles = {.info = key->info};
    for (list->count = 0; list->count < node->count; list->count++)
        RN_TRY(rn_read_list(scene, &cycles, node->children[list->count], list->cycles[list->count],
                            2));
    return RN_OK;
}

static RnStatus read_gravity(RnScene *scene, const RnKey *key, const RnNode *node, void *def) {
    if (node->kind != RN_NODE_TEXT)
        return rn_read_list(scene, key, node, def, rn_count_key_components(key));
    RN_TRY(rn_read_scalar(scene, key, node, def, 1));
    double *gravity = rn_get_key_member(key, def);
    gravity[1] *= -1;
    return RN_OK;
}

static RnStatus read_diagonal(RnScene *scene, const RnKey *key, const RnNode *node, void *def) {
    if (node->kind != RN_NODE_TEXT)
        return rn_read_list(scene, key, node, def, key->info.count);
    for (int k = 0; k < key->info.count; k++)
        RN_TRY(rn_read_scalar(scene, key, node, def, k));
    return RN_OK;
}

// A borrowed f64 array of `width` columns may replace a list that has too many values for a scene.
static bool find_borrowed_rows(const RnScene *scene, const RnNode *node, int width,
                               const double **rows, int *count) {
    RnLoadedArray array;
    if (!node->text || !rn_find_borrowed_array(scene, node->text, &array) || !array.precise ||
        array.shape[1] != width)
        return false;
    *rows = array.precise;
    *count = array.shape[0];
    return true;
}

static RnStatus read_point_values(RnScene *scene, const RnKey *key, const RnNode *node, void *def) {
    RnPointValues *member = rn_get_key_member(key, def);
    if (find_borrowed_rows(scene, node, 1, &member->values, &member->count))
        return RN_OK;
    if (node->kind != RN_NODE_LIST || !node->count)
        return rn_read_scalar(scene, key, node, def, 0);
    double *values = rn_allocate_for_check(scene, (size_t)node->count * sizeof *values);
    if (!values)
        return RN_NO_MEMORY;
    *member = (RnPointValues){0, values, node->count};
    return rn_read_list(scene, &(RnKey){.info = key->info}, node, values, node->count);
}

static RnStatus read_key(RnScene *scene, const RnKey *key, const RnNode *node, void *def);

// The unit of a boundary's `value` depends on its `type`, which is an earlier member and has
// already been read.
static RnStatus read_boundary_value(RnScene *scene, RnKey key, const RnNode *node, void *item) {
    const RnBoundary *side =
        (const RnBoundary *)((char *)rn_get_key_member(&key, item) - offsetof(RnBoundary, value));
    key.info.unit = side->type == RN_BOUNDARY_DISCHARGE ? "m3/s"
                    : side->type == RN_BOUNDARY_LEVEL   ? "m"
                                                        : "Pa";
    return read_key(scene, &key, node, item);
}

// A file's options, and the "column" of a curve's file, are siblings of the member that names it.
static RnKeys list_allowed_keys(const RnKeys *members, const RnNode *map,
                                RnKey storage[RN_MAX_ITEM_KEYS]) {
    for (const RnKey *member = members->keys; member < members->keys + members->count; member++) {
        if (!rn_find_child(map, member->info.name))
            continue;
        if (member->input)
            return rn_append_file_options(members, storage);
        if (member->info.type == RN_KEY_CURVE) {
            memcpy(storage, members->keys, (size_t)members->count * sizeof *storage);
            storage[members->count] = (RnKey){.info = {.name = "column"}};
            return (RnKeys){storage, members->count + 1};
        }
    }
    return *members;
}

RnStatus rn_read_member_keys(RnScene *scene, const RnKey *key, const RnNode *map, void *item,
                             int index) {
    const RnKeys *members = key->members;
    RnKey storage[RN_MAX_ITEM_KEYS];
    const RnKeys allowed_keys = list_allowed_keys(members, map, storage);
    RN_TRY(rn_check_member_names(scene, map, key->info.name, &allowed_keys, index));
    rn_keys_set_defaults(*members, item);
    const RnKey *file = nullptr;
    for (const RnKey *member = members->keys; member < members->keys + members->count; member++) {
        const RnNode *node = rn_find_child(map, member->info.name);
        if (node && member->input && strcmp(node->key, "file") == 0)
            file = member;
        else if (node && member->info.type == RN_KEY_TABLE && !member->info.unit &&
                 strcmp(node->key, "value") == 0)
            RN_TRY(read_boundary_value(scene, *member, node, item));
        else if (node && member->info.type == RN_KEY_CURVE)
            RN_TRY(rn_read_curve(scene, member, node, rn_find_child(map, "column"), item));
        else if (node)
            RN_TRY(read_key(scene, member, node, item));
    }
    return file ? rn_read_shape_file(scene, key, file, map, item) : RN_OK;
}

static RnStatus read_boundary(RnScene *scene, const RnKey *key, const RnNode *node, void *def) {
    if (node->kind == RN_NODE_TEXT)
        return rn_read_scalar(scene, key, node, def, 0);
    const RnNode *type = rn_find_child(node, "type");
    if (type) // report an invalid type before the keys that depend on it
        RN_TRY(rn_read_scalar(scene, key, type, def, 0));
    return rn_read_member_keys(scene, key, node, rn_get_key_member(key, def), -1);
}

// The first member of a group's struct is its `enabled` flag.
static RnStatus read_group(RnScene *scene, const RnKey *key, const RnNode *node, void *def) {
    bool *enabled = rn_get_key_member(key, def);
    *enabled = true;
    if (node->kind == RN_NODE_TEXT)
        return *node->text ? rn_read_scalar(scene, key, node, def, 0) : RN_OK;
    return rn_read_member_keys(scene, key, node, enabled, -1);
}

static RnStatus read_items(RnScene *scene, const RnKey *key, const RnNode *node, void *def) {
    if (node->kind != RN_NODE_LIST && (node->kind != RN_NODE_TEXT || *node->text))
        return RN_INVALID_NODE(scene, node, "\"%s\" must be a list, not %s", key->info.name,
                               rn_get_node_kind_name(node));
    if (key->geometry != RN_GEOMETRY_NONE)
        return rn_read_feature_list(scene, key, node, def);
    char *items = rn_allocate_for_check(scene, (size_t)node->count * key->item_size);
    if (!items)
        return RN_NO_MEMORY;
    *(RnList *)rn_get_key_member(key, def) = (RnList){items, node->count};
    for (int k = 0; k < node->count; k++)
        RN_TRY(rn_read_member_keys(scene, key, node->children[k],
                                   items + (size_t)k * key->item_size, k));
    return RN_OK;
}

RnStatus rn_read_rows(RnScene *scene, const RnKey *key, const RnNode *node, int width,
                      RnKeyType first_type, const double **rows, int *count) {
    static const char *const examples[] = {
        "pairs, such as [[0, 1], [2, 3]]", "rows [time, x, y], such as [[0, 0, 0], [2, 1, 0]]",
        "rows [time, x, y, z], such as [[0, 0, 0, 0], [2, 1, 0, 0]]"};
    if (find_borrowed_rows(scene, node, width, rows, count))
        return RN_OK;
    if (node->kind != RN_NODE_LIST || node->count == 0)
        return RN_INVALID_NODE(scene, node, "\"%s\" must be a list of %s", key->info.name,
                               examples[width - 2]);
    double *values = rn_allocate_for_check(scene, (size_t)(width * node->count) * sizeof *values);
    if (!values)
        return RN_NO_MEMORY;
    *rows = values;
    *count = node->count;
    for (int k = 0; k < node->count; k++) {
        const RnNode *row = node->children[k];
        if (key->info.type == RN_KEY_TABLE && row->count != width)
            return RN_INVALID_NODE(
                scene, row,
                "row index %d of the table \"%s\" must be a list of the time and %d value%s", k,
                key->info.name, width - 1, width > 2 ? "s" : "");
        RN_TRY(check_list_length(scene, key, row, width));
        for (int column = 0; column < width; column++) {
            const RnKey column_key = {
                .info = {key->info.name, .type = column ? RN_KEY_NUMBER : first_type, RN_ANY}};
            RN_TRY(rn_read_scalar(scene, &column_key, row->children[column], values,
                                  width * k + column));
        }
    }
    return RN_OK;
}

// Rounds a borrowed f64 array to f32, relative to a datum if it holds elevations.
static RnStatus narrow_values(RnScene *scene, const RnFileRequest *request, RnLoadedArray *array) {
    const size_t count = (size_t)array->shape[0] * (size_t)array->shape[1];
    float *values = rn_allocate_for_check(scene, count * sizeof *values);
    if (!values)
        return RN_NO_MEMORY;
    double nearest = INFINITY;
    for (size_t k = 0; k < count && request->is_elevation; k++)
        nearest = rn_select_nearest_to_zero(nearest, array->precise[k]);
    array->offset = rn_choose_elevation_datum(nearest);
    for (size_t k = 0; k < count; k++)
        values[k] = (float)rn_subtract_datum(array->precise[k], array->offset);
    array->values = values;
    array->precise = nullptr;
    return RN_OK;
}

RnStatus rn_load_input_file(RnScene *scene, const RnKey *key, const RnNode *node,
                            const RnFileRequest *request, RnLoadedArray *array) {
    const bool is_table = rn_is_table_use(request->use);
    if (node->kind != RN_NODE_TEXT)
        return RN_INVALID_NODE(scene, node, "\"file\" must be a path, not %s",
                               rn_get_node_kind_name(node));
    if (rn_find_borrowed_array(scene, node->text, array) && (!is_table || array->precise))
        return is_table || array->values ? RN_OK : narrow_values(scene, request, array);
    if (!scene->reader.read)
        return RN_INVALID_NODE(
            scene, node, "\"%s\" is \"%.80s\", expected numbers: the scene has no file reader",
            key->info.name, node->text);
    char error_message[RN_ERROR_LENGTH] = "";
    *array = (RnLoadedArray){.request = request};
    const RnStatus status = scene->reader.read(scene->reader.user, node->text, array, error_message,
                                               sizeof error_message);
    if (status != RN_OK) {
        rn_set_error(scene->context, "", "\"%s\" %s: %s", key->info.name,
                     strpbrk(node->text, "./") ? "has an invalid file"
                                               : "is neither a number nor a readable file",
                     error_message);
        return rn_prefix_error_location(scene, node, status);
    }
    if (is_table ? !array->precise : !array->values && array->kind == RN_FILE_ARRAY)
        return RN_INVALID_NODE(scene, node, "\"%s\" requires a %s file", key->info.name,
                               is_table ? ".csv" : ".npy");
    if (!node->file)
        ((RnNode *)node)->file = node->text;
    if (scene->watcher.seen)
        scene->watcher.seen(scene->watcher.user, node->file, request, array);
    const char *path =
        strcmp(node->text, array->path) != 0 ? rn_intern_string(scene, array->path) : node->text;
    if (!path)
        return RN_NO_MEMORY;
    ((RnNode *)node)->text = path;
    ((RnNode *)node)->is_string = true;
    return RN_OK;
}

bool rn_is_file_reference(const RnNode *node) {
    return node->kind == RN_NODE_MAP || (node->kind == RN_NODE_TEXT && *node->text &&
                                         !rn_parse_number(node->text, &(double){0}));
}

static RnStatus read_key(RnScene *scene, const RnKey *key, const RnNode *node, void *def) {
    if (key->presence_flag)
        ((bool *)def)[key->presence_flag - 1] = true;
    if (key->table_offset && node->kind == RN_NODE_MAP) {
        RnKey table_key = {.info = key->info, .offset = key->table_offset};
        table_key.info.type = RN_KEY_TABLE;
        return rn_read_table(scene, &table_key, node, def);
    }
    switch (key->info.type) {
    case RN_KEY_WAVENUMBERS:
        return read_wavenumbers(scene, key, node, def);
    case RN_KEY_GRAVITY:
        return read_gravity(scene, key, node, def);
    case RN_KEY_DIAGONAL:
        return read_diagonal(scene, key, node, def);
    case RN_KEY_FLAGS:
        return node->kind == RN_NODE_LIST ? rn_read_list(scene, key, node, def, node->count)
                                          : rn_read_scalar(scene, key, node, def, 0);
    case RN_KEY_MAP:
        return rn_read_member_keys(scene, key, node, rn_get_key_member(key, def), -1);
    case RN_KEY_BOUNDARY:
        return read_boundary(scene, key, node, def);
    case RN_KEY_FIELD:
        return rn_is_file_reference(node) ? rn_read_field_file(scene, key, node, def)
                                          : rn_read_scalar(scene, key, node, def, 0);
    case RN_KEY_TABLE:
        return key->series_offset && rn_is_file_reference(node) && !rn_find_child(node, "table") &&
                       !rn_find_child(node, "column")
                   ? rn_read_field_file(scene, key, node, def)
                   : rn_read_table(scene, key, node, def);
    case RN_KEY_POINT_VALUES:
        return read_point_values(scene, key, node, def);
    case RN_KEY_GROUP:
        return read_group(scene, key, node, def);
    case RN_KEY_LIST:
        return read_items(scene, key, node, def);
    case RN_KEY_POINTS: {
        RnPoints *points = rn_get_key_member(key, def);
        return rn_read_rows(scene, key, node, 2, RN_KEY_NUMBER, &points->coordinates,
                            &points->count);
    }
    case RN_KEY_NAMES:
    case RN_KEY_RANGES:
    case RN_KEY_PROBES:
        return RN_OK; // read by rn_read_outputs, after the model is planned
    default:
        return rn_count_key_components(key) > 1
                   ? rn_read_list(scene, key, node, def, rn_count_key_components(key))
                   : rn_read_scalar(scene, key, node, def, 0);
    }
}

RnStatus rn_read_keys(RnScene *scene, const RnKeys *keys, void *def) {
    rn_keys_set_defaults(*keys, def);
    for (const RnKey *key = keys->keys; key < keys->keys + keys->count; key++) {
        const RnNode *node = rn_find_key_node(scene, key);
        if (node)
            RN_TRY(read_key(scene, key, node, def));
        else if (key->info.required)
            return RN_INVALID_NODE(scene, rn_find_nearest_node(scene, key->info.name),
                                   "\"%s\" is required", key->info.name);
    }
    return RN_OK;
}
