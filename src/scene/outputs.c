// Output and probe keys, which are validated against the model's fields and domain.
#include "scene/scene.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/text.h"

enum { MAX_PROBE_COUNT = 4096, GENERATED_NAME_SIZE = 24, MAX_OUTPUT_COUNT = 100000000 };

static int find_name_index(RnNames names, const char *name) {
    for (int k = 0; k < names.count; k++)
        if (strcmp(names.names[k], name) == 0)
            return k;
    return -1;
}

// An absent or empty value counts as an empty list or map.
static RnStatus find_collection(RnScene *scene, const char *key, RnNodeKind kind,
                                const RnNode **node) {
    static const RnNode empty = {0};
    *node = rn_scene_find(scene, key);
    if (!*node || ((*node)->kind == RN_NODE_TEXT && !*(*node)->text))
        *node = &empty;
    else if ((*node)->kind != kind)
        return RN_INVALID_NODE(scene, *node, "\"%s\" must be %s, not %s", key,
                               kind == RN_NODE_LIST ? "a list, in brackets" : "a map",
                               rn_get_node_kind_name(*node));
    return RN_OK;
}

static RnStatus read_field_names(RnScene *scene, const RnModel *model, const char *key,
                                 bool is_image, RnNames *names) {
    const RnNode *list;
    RN_TRY(find_collection(scene, key, RN_NODE_LIST, &list));
    const char **unique_names = rn_allocate_for_check(scene, RN_MAX_FIELDS * sizeof *unique_names);
    if (!unique_names)
        return RN_NO_MEMORY;
    *names = (RnNames){.names = unique_names};
    for (int k = 0; k < list->count; k++) {
        const RnNode *item = list->children[k];
        if (item->kind != RN_NODE_TEXT)
            return RN_INVALID_NODE(scene, item, "an item of \"%s\" must be a field name, not %s",
                                   key, rn_get_node_kind_name(item));
        const RnModelField *field = rn_find_model_field(model, item->text, is_image);
        if (!field)
            return rn_prefix_error_location(scene, item, RN_INVALID);
        if (find_name_index(*names, field->name) < 0)
            unique_names[names->count++] = field->name;
    }
    return RN_OK;
}

static bool is_scalar_field_2d(const RnModel *model, const char *name) {
    const RnFieldInfo info = rn_describe_field(rn_find_model_field(model, name, false));
    return model->domain.dimensions == 2 && info.channels == 1 &&
           info.shape[0] == model->domain.global.cells[1] &&
           info.shape[1] == model->domain.global.cells[0];
}

static RnStatus read_maps(RnScene *scene, const RnModel *model, RnPlan *plan) {
    const RnNode *list = rn_scene_find(scene, "output.maps");
    const RnKey *terrain = rn_find_terrain_key(scene);
    const char **names = rn_allocate_for_check(scene, RN_MAX_FIELDS * sizeof *names);
    if (!names)
        return RN_NO_MEMORY;
    plan->maps = (RnNames){.names = names};
    for (const RnDefaultMap *map = terrain ? terrain->input->default_maps : nullptr;
         map && map->field; map++) {
        const bool is_disabled = map->enabling_key && !rn_scene_find(scene, map->enabling_key);
        if (!is_disabled && plan->map.placed)
            names[plan->maps.count++] = map->field;
        for (int k = 0; is_disabled && list && k < list->count; k++)
            if (list->children[k]->text && strcmp(list->children[k]->text, map->field) == 0)
                return RN_INVALID_NODE(scene, list->children[k], "the map \"%s\" requires \"%s\"",
                                       map->field, map->enabling_key);
    }
    if (!list)
        return RN_OK;
    RN_TRY(read_field_names(scene, model, "output.maps", false, &plan->maps));
    for (int k = 0; k < plan->maps.count; k++)
        if (!is_scalar_field_2d(model, plan->maps.names[k]))
            return RN_INVALID_NODE(scene, list,
                                   "\"output.maps\" has \"%s\", expected a 2D cell-centred scalar "
                                   "field; use \"output.fields\"",
                                   plan->maps.names[k]);
    return RN_OK;
}

static RnStatus check_geometry_outputs(RnScene *scene, const RnModel *model, const RnPlan *plan) {
    bool has_points = false;
    for (int k = 0; k < model->field_count; k++)
        has_points |= model->fields[k].point_count || model->fields[k].records;
    if (plan->particles && !has_points)
        return RN_INVALID_NODE(
            scene, rn_find_nearest_node(scene, "output.particles"),
            "\"output.particles\" is true, but the scene has no particles, tracers or leaves");
    if (plan->mesh != RN_MESH_NONE && !model->type->has_mesh)
        return RN_INVALID_NODE(scene, rn_find_nearest_node(scene, "output.mesh"),
                               "\"output.mesh\" is set, but model \"%s\" has no mesh",
                               model->type->name);
    if (plan->free_surface_only && !model->type->has_mesh)
        return RN_INVALID_NODE(scene, rn_find_nearest_node(scene, "output.free_surface_only"),
                               "\"output.free_surface_only\" is true, but model \"%s\" has no mesh",
                               model->type->name);
    return RN_OK;
}

static RnStatus read_ranges(RnScene *scene, const RnModel *model, RnPlan *plan) {
    const RnKey range = {.info = rn_find_key(scene, "output.ranges")->info};
    const RnNode *map;
    RN_TRY(find_collection(scene, range.info.name, RN_NODE_MAP, &map));
    double *ranges = rn_allocate_for_check(scene, (RN_MAX_FIELDS + 1) * sizeof *ranges);
    if (!ranges)
        return RN_NO_MEMORY;
    for (int k = 0; k < map->count; k++) {
        const RnNode *item = map->children[k];
        const int image = find_name_index(plan->images, item->key);
        if (!rn_find_model_field(model, item->key, true) ||
            rn_key_read(scene->context, &range,
                        item->text ? item->text : rn_get_node_kind_name(item), ranges,
                        image < 0 ? RN_MAX_FIELDS : image) != RN_OK)
            return rn_prefix_error_location(scene, item, RN_INVALID);
    }
    plan->ranges = ranges;
    return RN_OK;
}

static RnText format_domain_extent(const RnModel *model) {
    RnText extent = {""};
    for (int axis = 0; axis < model->domain.dimensions; axis++) {
        const size_t length = strlen(extent.text);
        snprintf(extent.text + length, sizeof extent.text - length, "%s%.10g .. %.10g",
                 axis ? " by " : "", model->domain.origin[axis],
                 model->domain.origin[axis] + model->domain.size[axis]);
    }
    return extent;
}

// In 3D, [x, z] is a point on the floor.
static RnStatus read_probe(RnScene *scene, const RnModel *model, const RnNode *item,
                           RnNames previous_names, double *point) {
    static const RnKey keys[] = {{.info = {"name", .required = true}},
                                 {.info = {"at", .required = true, RN_ANY}}};
    RN_TRY(rn_check_member_names(scene, item, "probes", &(RnKeys){keys, 2}, previous_names.count));
    const RnNode *name = rn_find_child(item, "name"), *position_node = rn_find_child(item, "at");
    if (find_name_index(previous_names, name->text) >= 0)
        return RN_INVALID_NODE(scene, name, "two probes are named \"%s\"", name->text);
    const bool is_on_floor = model->domain.dimensions == 3 && position_node->count == 2;
    RN_TRY(rn_read_list(scene, &keys[1], position_node, point,
                        is_on_floor ? 2 : model->domain.dimensions));
    if (is_on_floor) {
        point[2] = point[1];
        point[1] = model->domain.origin[1];
    }
    if (!rn_is_in_domain(model, point))
        return RN_INVALID_NODE(scene, position_node,
                               "the probe \"%s\" is outside the domain, which spans %s", name->text,
                               format_domain_extent(model).text);
    return RN_OK;
}

static RnStatus read_probes(RnScene *scene, const RnModel *model, RnProbes *probes) {
    const RnNode *list;
    RN_TRY(find_collection(scene, "probes", RN_NODE_LIST, &list));
    if (list->count > MAX_PROBE_COUNT)
        return RN_INVALID_NODE(scene, list, "\"probes\" must have at most %d items, not %d",
                               MAX_PROBE_COUNT, list->count);
    const size_t count = (size_t)list->count, dimensions = (size_t)model->domain.dimensions;
    const char **names = rn_allocate_for_check(scene, count * sizeof *names);
    double *points = rn_allocate_for_check(scene, count * dimensions * sizeof *points);
    if (!names || !points)
        return RN_NO_MEMORY;
    *probes = (RnProbes){{0, names}, points};
    for (size_t k = 0; k < count; k++) {
        RN_TRY(read_probe(scene, model, list->children[k], probes->names, points + k * dimensions));
        names[probes->names.count++] = rn_find_child(list->children[k], "name")->text;
    }
    return RN_OK;
}

// A body without a `name` gets one from its index, such as "solid_0".
static RnStatus assign_body_names(RnScene *scene, const RnModel *model, RnNames *bodies) {
    const char **names = rn_allocate_for_check(scene, (size_t)model->body_count *
                                                          (sizeof *names + GENERATED_NAME_SIZE));
    if (!names)
        return RN_NO_MEMORY;
    *bodies = (RnNames){model->body_count, names};
    char *generated_name = (char *)(names + model->body_count);
    for (int k = 0; k < model->body_count; k++, generated_name += GENERATED_NAME_SIZE) {
        const RnNode *item = rn_scene_find(scene, model->body_key)->children[k];
        const RnNode *name = rn_find_child(item, "name");
        snprintf(generated_name, GENERATED_NAME_SIZE, "%.*s_%d", (int)strlen(model->body_key) - 1,
                 model->body_key, k);
        names[k] = name ? name->text : generated_name;
        if (find_name_index((RnNames){k, names}, names[k]) >= 0)
            return RN_INVALID_NODE(scene, name ? name : item, "two %s are named \"%s\"",
                                   model->body_key, names[k]);
    }
    return RN_OK;
}

// Matches the domain's aspect ratio and the finest field's resolution. Both sides are even, as
// video encoders require.
static void choose_image_size(const RnModel *model, int size[2]) {
    if (model->type->draw) { // a perspective view
        size[0] = 1280;
        size[1] = 720;
        return;
    }
    double cells_per_metre = 0;
    for (int k = 0; k < model->field_count; k++) {
        const Field *field = model->fields[k].source;
        if (!model->fields[k].is_hidden && !model->fields[k].point_count)
            cells_per_metre = fmax(cells_per_metre, fmax(field->nx / model->domain.size[0],
                                                         field->ny / model->domain.size[1]));
    }
    const double max_extent = fmax(model->domain.size[0], model->domain.size[1]);
    const double max_side_pixels = fmin(fmax(cells_per_metre * max_extent, 1024), 2048);
    for (int axis = 0; axis < 2; axis++)
        size[axis] =
            2 * (int)fmax(1, round(0.5 * max_side_pixels * model->domain.size[axis] / max_extent));
}

static RnStatus check_output_interval(RnScene *scene, const char *key, double interval,
                                      double end_time) {
    if (interval > 0 && isfinite(end_time) && end_time / interval > MAX_OUTPUT_COUNT)
        return RN_INVALID_NODE(scene, rn_find_nearest_node(scene, key),
                               "\"%s\" gives %g outputs; the limit is %d", key, end_time / interval,
                               MAX_OUTPUT_COUNT);
    return RN_OK;
}

RnStatus rn_read_outputs(RnScene *scene, const RnModel *model, RnPlan *plan) {
    RN_TRY(read_field_names(scene, model, "output.images", true, &plan->images));
    RN_TRY(read_field_names(scene, model, "output.fields", false, &plan->fields));
    for (int k = 0; k < plan->fields.count; k++)
        plan->has_gridded_fields |=
            rn_describe_field(rn_find_model_field(model, plan->fields.names[k], false)).channels >
            0;
    RN_TRY(read_maps(scene, model, plan));
    RN_TRY(check_geometry_outputs(scene, model, plan));
    RN_TRY(read_ranges(scene, model, plan));
    RN_TRY(read_probes(scene, model, &plan->probes));
    RN_TRY(assign_body_names(scene, model, &plan->bodies));
    RN_TRY(check_output_interval(scene, "output.every", plan->every, plan->end));
    RN_TRY(check_output_interval(scene, "output.series_every", plan->series_every, plan->end));
    RN_TRY(
        check_output_interval(scene, "output.checkpoint_every", plan->checkpoint_every, plan->end));
    int *size = plan->image_size;
    const bool is_default_size = !size[0];
    if (is_default_size)
        choose_image_size(model, size);
    const int colour_bar_height = plan->colour_bar ? rn_colour_bar_rows(size[0]) : 0;
    size[1] += is_default_size ? colour_bar_height : 0;
    if (size[1] <= colour_bar_height)
        return RN_INVALID_NODE(
            scene, rn_find_nearest_node(scene, "output.image_size"),
            "\"output.image_size\" has the height %d, expected more than %d with a colour bar",
            size[1], colour_bar_height);
    return RN_OK;
}
