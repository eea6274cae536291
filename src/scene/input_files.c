// Fields and shapes from files: builds the RnFileRequest, and stores the loaded array in the
// definition.
#include "scene/scene.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/text.h"
#include "runnel/liquid.h"

enum {
    RASTER = 1 << RN_FILE_RASTER | 1 << RN_FILE_SERIES,
    PICTURE = 1 << RN_FILE_PICTURE,
    AEROFOIL = 1 << RN_FILE_AEROFOIL,
    MESH = 1 << RN_FILE_MESH
};

static const char *const unit_names[] = {"auto", "metres", "feet", "us-feet", "degrees", nullptr};

#define AT(member) .offset = offsetof(RnFileRequest, member)

// The options that may accompany `file`, and the file kinds that accept each.
// clang-format off
static const struct {
    RnKey key;
    unsigned file_kind_mask;
} options[] = {
    {{{"scale", RN_ANY}, AT(scale)}, RASTER | MESH},
    {{{"offset", RN_ANY}, AT(offset)}, RASTER},
    {{{"nodata", RN_ANY}, AT(nodata)}, RASTER},
    {{{"units", .type = RN_KEY_CHOICE, .choices = unit_names}, AT(units)}, RASTER},
    {{{"variable", .type = RN_KEY_NAMES}, AT(variable)}, RASTER},
    {{{"invert", .type = RN_KEY_BOOLEAN}, AT(invert)}, RASTER | PICTURE},
    {{{"chord", RN_POSITIVE}, AT(chord)}, AEROFOIL},
    {{{"angle_of_attack", RN_RANGE(-360, 360)}, AT(angle_of_attack)}, AEROFOIL},
    {{{"position", RN_ANY}, AT(position)}, AEROFOIL | MESH},
    {{{"z_up", .type = RN_KEY_BOOLEAN}, AT(z_up)}, MESH},
    {{{"hollow", .type = RN_KEY_BOOLEAN}, AT(hollow)}, MESH},
};
// clang-format on

RnKeys rn_append_file_options(const RnKeys *members, RnKey storage[RN_MAX_ITEM_KEYS]) {
    memcpy(storage, members->keys, (size_t)members->count * sizeof *storage);
    for (int k = 0; k < RN_COUNT(options); k++)
        storage[members->count + k] = options[k].key;
    return (RnKeys){storage, members->count + RN_COUNT(options)};
}

static void *get_definition_member(const RnScene *scene, const char *name) {
    return rn_get_key_member(rn_find_key(scene, name), scene->def);
}

static bool is_temperature(const RnKey *key) {
    return key->info.unit && strcmp(key->info.unit, "K") == 0;
}

// Only temperature differences matter to a model, so a scene may be in degrees Celsius. It is if
// its constant temperatures are all below MIN_KELVIN, and not all zero.
const char *rn_get_target_unit(const RnScene *scene, const RnKey *key) {
    constexpr double MIN_KELVIN = 150;
    if (!is_temperature(key))
        return key->info.unit ? key->info.unit : "";
    const char *unit = "K";
    const RnKey *other;
    for (int k = 0; (other = rn_get_key(scene->type, k)); k++) {
        const RnNode *node = is_temperature(other) ? rn_find_key_node(scene, other) : nullptr;
        double value;
        if (!node || node->kind != RN_NODE_TEXT || !rn_parse_number(node->text, &value) ||
            value == 0)
            continue;
        if (value >= MIN_KELVIN)
            return "K";
        unit = "degC";
    }
    return unit;
}

// The domain keys come first in every model's table, so they have already been read.
RnFileRequest rn_make_file_request(const RnScene *scene, const RnFileInput *input) {
    RnFileRequest request = {input->use,
                             .map = scene->map,
                             .gap_value = input->nodata_fill,
                             .scale = {NAN, NAN, NAN},
                             .chord = 1,
                             .center = {NAN, NAN, NAN},
                             .finds_crossings = input->finds_crossings,
                             .is_elevation = input->is_elevation};
    const size_t count = (size_t)scene->type->dimensions;
    memcpy(request.domain.cells,
           get_definition_member(scene, input->cells_key ? input->cells_key : "domain.cells"),
           count * sizeof(int));
    memcpy(request.domain.size, get_definition_member(scene, "domain.size"),
           count * sizeof(double));
    memcpy(request.domain.origin, get_definition_member(scene, "domain.origin"),
           count * sizeof(double));
    return request;
}

static RnStatus read_option(RnScene *scene, const RnKey *key, const RnNode *node,
                            RnFileRequest *request) {
    const bool is_scale = key->offset == offsetof(RnFileRequest, scale);
    if (key->offset == offsetof(RnFileRequest, position) ||
        (is_scale && node->kind == RN_NODE_LIST && scene->type->dimensions == 3))
        return rn_read_list(scene, key, node, request, scene->type->dimensions);
    if (key->info.type != RN_KEY_NAMES) {
        RN_TRY(rn_read_scalar(scene, key, node, request, 0));
        if (is_scale)
            request->scale[1] = request->scale[2] = request->scale[0];
        return RN_OK;
    }
    if (node->kind != RN_NODE_TEXT || strlen(node->text) >= sizeof request->variable)
        return RN_INVALID_NODE(scene, node, "\"variable\" must be a name of at most 63 bytes");
    ((RnNode *)node)->is_string = true;
    memcpy(request->variable, node->text, strlen(node->text));
    return RN_OK;
}

RnStatus rn_reject_option(RnScene *scene, const RnNode *map, const char *name, RnFileKind kind) {
    static const char *const kind_names[] = {"an array",           "a raster", "an image",
                                             "an aerofoil",        "a mesh",   "a vector file",
                                             "a series of rasters"};
    const RnNode *option = rn_find_child(map, name);
    return option ? RN_INVALID_NODE(scene, option, "option \"%s\" does not apply to %s in this key",
                                    name, kind_names[kind])
                  : RN_OK;
}

RnStatus rn_load_with_options(RnScene *scene, const RnKey *key, const RnNode *node,
                              RnFileRequest *request, RnLoadedArray *array) {
    for (int k = 0; k < RN_COUNT(options); k++) {
        const RnNode *option = rn_find_child(node, options[k].key.info.name);
        if (option)
            RN_TRY(read_option(scene, &options[k].key, option, request));
    }
    request->has_nodata = rn_find_child(node, "nodata");
    RN_TRY(rn_load_input_file(scene, key,
                              node->kind == RN_NODE_MAP ? rn_find_child(node, "file") : node,
                              request, array));
    for (int k = 0; k < RN_COUNT(options); k++)
        if (!(options[k].file_kind_mask >> array->kind & 1))
            RN_TRY(rn_reject_option(scene, node, options[k].key.info.name, array->kind));
    return RN_OK;
}

RnFieldValue rn_make_field_value(const RnLoadedArray *array) {
    RnFieldValue value = {.values = array->values, .count = 1, .offset = array->offset};
    for (int axis = 0; axis < array->rank; axis++) {
        value.shape[axis] = array->shape[axis];
        value.count *= (size_t)array->shape[axis];
    }
    return value;
}

// ---- Fields ----

static RnStatus read_pixels_key(RnScene *scene, const char *name, RnFileRequest *request) {
    RnKey key = *rn_find_key(scene, name);
    const RnNode *node = rn_find_key_node(scene, &key);
    key.offset = offsetof(RnFileRequest, keeps_pixels);
    request->keeps_pixels = true;
    return node ? rn_read_scalar(scene, &key, node, request, 0) : RN_OK;
}

static RnStatus read_field(RnScene *scene, const RnKey *key, const RnNode *node,
                           RnFileRequest *request, RnLoadedArray *array) {
    static const RnKey file = {.info = {"file", .required = true}};
    RnKey storage[RN_MAX_ITEM_KEYS];
    const RnKeys allowed_keys = rn_append_file_options(&(RnKeys){&file, 1}, storage);
    if (node->kind == RN_NODE_MAP)
        RN_TRY(rn_check_member_names(scene, node, key->info.name, &allowed_keys, -1));
    if (key->input && key->input->pixels_key)
        RN_TRY(read_pixels_key(scene, key->input->pixels_key, request));
    RN_TRY(rn_load_with_options(scene, key, node, request, array));
    return request->use == RN_USE_DYE ? RN_OK
                                      : rn_reject_option(scene, node, "invert", array->kind);
}

RnFileRequest rn_make_field_request(const RnScene *scene, const RnKey *key) {
    if (!key->input)
        return rn_make_file_request(scene, &(RnFileInput){.use = RN_USE_ARRAY});
    RnFileRequest request = rn_make_file_request(scene, key->input);
    snprintf(request.unit, sizeof request.unit, "%s", rn_get_target_unit(scene, key));
    return request;
}

static bool is_surface_field(const RnScene *scene, const RnKey *key) {
    return key->input && !key->input->is_elevation && rn_find_terrain_key(scene);
}

RnStatus rn_read_field_file(RnScene *scene, const RnKey *key, const RnNode *node, void *def) {
    if (is_surface_field(scene, key))
        return rn_read_surface_field(scene, key, node, def);
    RnFileRequest request = rn_make_field_request(scene, key);
    if (key->input && key->input->cells_key && !request.domain.cells[0])
        return RN_INVALID_NODE(scene, node, "\"%s\" requires \"%s\"", key->info.name,
                               key->input->cells_key);
    RnLoadedArray array;
    RN_TRY(read_field(scene, key, node, &request, &array));
    *(RnFieldValue *)rn_get_key_member(key, def) = rn_make_field_value(&array);
    if (key->input && key->input->use == RN_USE_TERRAIN) {
        scene->map = array.map;
        *(const float **)((char *)def + key->input->nodata_mask_offset) = array.gaps;
        *(RnElevationGrid *)((char *)def + key->input->pixels_offset) = array.pixels;
    } else if (array.gaps && isnan(request.gap_value)) {
        return RN_INVALID_NODE(scene, node,
                               "%s has NODATA cells, but \"%s\" requires a value in every cell",
                               array.path, key->info.name);
    }
    return RN_OK;
}

// Writes the shortest decimal representation that round-trips.
static RnStatus put_number(RnScene *scene, const char *list, int index, double value,
                           RnPlace location) {
    char key[RN_KEY_LENGTH];
    RnText number = {""};
    double parsed = NAN;
    for (int digits = 15; digits <= 17 && parsed != value; digits++) {
        number = rn_format_number(value, digits);
        rn_parse_number(number.text, &parsed);
    }
    snprintf(key, sizeof key, "%s.%d", list, index);
    return rn_scene_put(scene, key, RN_NODE_TEXT, number.text, &location);
}

const RnKey *rn_find_terrain_key(const RnScene *scene) {
    const RnKey *key;
    for (int k = 0; (key = rn_get_key(scene->type, k)); k++)
        if (key->input && key->input->use == RN_USE_TERRAIN)
            return key;
    return nullptr;
}

RnStatus rn_derive_domain_from_terrain(RnScene *scene) {
    static const char *const names[] = {"domain.cells", "domain.size", "domain.origin"};
    const RnKey *key = rn_find_terrain_key(scene);
    const RnNode *terrain = key ? rn_find_key_node(scene, key) : nullptr, *domain_nodes[3];
    if (!terrain || !rn_is_file_reference(terrain))
        return RN_OK;
    for (int k = 0; k < 3; k++)
        if ((domain_nodes[k] = rn_scene_find(scene, names[k])))
            RN_TRY(
                rn_read_list(scene, rn_find_key(scene, names[k]), domain_nodes[k], scene->def, 2));
    RnFileRequest request = rn_make_field_request(scene, key);
    if (!domain_nodes[2])
        request.domain.origin[0] = request.domain.origin[1] = NAN;
    RnLoadedArray array;
    RN_TRY(read_field(scene, key, terrain, &request, &array));
    if (array.kind != RN_FILE_RASTER)
        return RN_OK;

    const RnNode *section = rn_scene_find(scene, "domain");
    if (section && section->kind != RN_NODE_MAP) // an empty section
        RN_TRY(rn_scene_put(scene, "domain", RN_NODE_MAP, nullptr, &terrain->place));
    for (int axis = 0; axis < 2; axis++) {
        const double derived[] = {array.domain.cells[axis], array.domain.size[axis],
                                  array.domain.origin[axis]};
        for (int k = 0; k < 3; k++)
            if (!domain_nodes[k])
                RN_TRY(put_number(scene, names[k], axis, derived[k], terrain->place));
    }
    return RN_OK;
}

// ---- Shapes ----

static RnStatus read_shape_2d(RnScene *scene, const RnKey *list, const RnNode *map,
                              RnFileRequest request, RnShape *shape) {
    if (shape->type != RN_SHAPE_MASK)
        return RN_OK;
    RnLoadedArray array;
    RN_TRY(rn_load_with_options(scene, list, map, &request, &array));
    static const char *const unsupported_options[] = {"center", "radius", "min",   "max",
                                                      "points", "scale",  "offset"};
    for (int k = 0; k < RN_COUNT(unsupported_options); k++)
        RN_TRY(rn_reject_option(scene, map, unsupported_options[k], array.kind));
    if (array.kind == RN_FILE_AEROFOIL)
        *shape = (RnShape){RN_SHAPE_POLYGON, .points = {array.precise, array.shape[0]}};
    else
        shape->mask = rn_make_field_value(&array);
    return RN_OK;
}

// The reader returns a mesh as signed distances with the rotation already applied.
static RnStatus read_shape_3d(RnScene *scene, const RnKey *list, const RnNode *map,
                              RnFileRequest request, RnForm *form) {
    if (form->type != RN_FORM_DISTANCES)
        return RN_OK;

    memcpy(request.rotation, form->rotation, sizeof request.rotation);
    const bool has_center = rn_find_child(map, "center");
    if (has_center && rn_find_child(map, "position"))
        return RN_INVALID_NODE(scene, map, "a mesh takes \"position\" or \"center\", not both");
    if (has_center)
        memcpy(request.center, form->center, sizeof request.center);
    RnLoadedArray array;
    RN_TRY(rn_load_with_options(scene, list, map, &request, &array));
    form->distances = rn_make_field_value(&array);
    if (array.kind != RN_FILE_MESH)
        return RN_OK;
    static const char *const unsupported_options[] = {"radius", "min", "max"};
    for (int axis = 0; axis < 3; axis++) {
        RN_TRY(rn_reject_option(scene, map, unsupported_options[axis], array.kind));
        form->min[axis] = array.domain.origin[axis];
        form->max[axis] = array.domain.origin[axis] + array.domain.size[axis];
        form->rotation[axis] = 0;
    }
    return RN_OK;
}

RnStatus rn_read_shape_file(RnScene *scene, const RnKey *list, const RnKey *file, const RnNode *map,
                            void *item) {
    char *member = rn_get_key_member(file, item);
    const RnFileRequest request =
        rn_make_file_request(scene, list->input ? list->input : file->input);
    if (request.use == RN_USE_SHAPE)
        return read_shape_2d(scene, list, map, request,
                             (RnShape *)(member - offsetof(RnShape, mask)));
    return read_shape_3d(scene, list, map, request,
                         (RnForm *)(member - offsetof(RnForm, distances)));
}
