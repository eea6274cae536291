// Fields over a terrain, such as roughness, soil and rain. Their rasters may hold classes, and need
// no data where the terrain has none.
#include "scene/scene.h"

#include <math.h>

#include "scene/lookup.h"

constexpr double MAX_RASTER_CLASS = 1 << 24; // f32 holds every integer up to this

static const char *const time_stamp_names[] = {"auto", "start", "end", "instant", nullptr};

enum { FILE_KEY, LOOKUP_KEY, FILL_KEY, TIME_STAMPS_KEY, TIMES_KEY, KEY_COUNT };

static const RnKey option_keys[KEY_COUNT] = {
    {.info = {"file", .required = true}},
    {.info = {.name = "lookup"}},
    {{"fill", RN_ANY}, .offset = offsetof(RnFileRequest, gap_value)},
    {{"time_stamps", .type = RN_KEY_CHOICE, .choices = time_stamp_names},
     .offset = offsetof(RnFileRequest, time_stamps)},
    {.info = {.name = "times"}},
};

static RnStatus check_range(RnScene *scene, const RnKey *key, const RnNode *node, double value) {
    const RnStatus status = rn_key_check_number(scene->context, &key->info, value);
    return status == RN_OK ? RN_OK : rn_prefix_error_location(scene, node, status);
}

static RnStatus read_class_values(RnScene *scene, const RnKey *key, const RnNode *node,
                                  RnFileRequest *request) {
    RnLookup lookup;
    RN_TRY(rn_read_lookup(scene, key, node, &lookup));
    double *rows = rn_allocate_for_check(scene, 2 * (size_t)lookup.count * sizeof *rows);
    if (!rows)
        return RN_NO_MEMORY;
    request->lookup = rows;
    request->lookup_count = lookup.count;
    for (const RnLookupEntry *entry = lookup.entries; entry < lookup.entries + lookup.count;
         entry++) {
        if (!(fabs(entry->number) <= MAX_RASTER_CLASS))
            return RN_INVALID_NODE(
                scene, node,
                "\"lookup\" has the class \"%.80s\", expected a raster's value, of at most %.0f",
                entry->name, MAX_RASTER_CLASS);
        if (rn_key_check_number(scene->context, &key->info, entry->value) != RN_OK)
            return RN_INVALID_NODE(scene, node, "for the class %s, %s", entry->name,
                                   scene->context->error);
        *rows++ = entry->number;
        *rows++ = entry->value;
    }
    return RN_OK;
}

static RnStatus read_options(RnScene *scene, const RnKey *key, const RnNode *map,
                             RnFileRequest *request) {
    RnKey storage[RN_MAX_ITEM_KEYS];
    const RnKeys allowed_keys = rn_append_file_options(
        &(RnKeys){option_keys, key->series_offset ? KEY_COUNT : TIME_STAMPS_KEY}, storage);
    RN_TRY(rn_check_member_names(scene, map, key->info.name, &allowed_keys, -1));
    const RnNode *lookup = rn_find_child(map, "lookup"), *fill = rn_find_child(map, "fill"),
                 *time_stamps = rn_find_child(map, "time_stamps");
    if (time_stamps)
        RN_TRY(rn_read_scalar(scene, &option_keys[TIME_STAMPS_KEY], time_stamps, request, 0));
    if (fill) {
        RN_TRY(rn_read_scalar(scene, &option_keys[FILL_KEY], fill, request, 0));
        RN_TRY(check_range(scene, key, fill, request->gap_value));
    }
    if (lookup && (rn_find_child(map, "scale") || rn_find_child(map, "offset")))
        return RN_INVALID_NODE(scene, lookup, "\"lookup\" excludes \"scale\" and \"offset\"");
    return lookup ? read_class_values(scene, key, lookup, request) : RN_OK;
}

// The reader of a raster has done this before resampling.
static RnStatus look_up_array(RnScene *scene, const RnNode *node, const RnFileRequest *request,
                              RnLoadedArray *array) {
    const size_t count = rn_make_field_value(array).count;
    const size_t width = (size_t)array->shape[array->rank - 1];
    float *values = rn_allocate_for_check(scene, count * sizeof *values);
    if (!values)
        return RN_NO_MEMORY;
    const size_t index = rn_look_up_classes(request, array->values, count, values);
    if (index < count)
        return RN_INVALID_NODE(scene, node,
                               "%s has the class %.9g at row %zu, column %zu, which is missing "
                               "from \"lookup\"",
                               array->path, array->values[index], index / width, index % width);
    array->values = values;
    return RN_OK;
}

static RnStatus check_coverage(RnScene *scene, const RnKey *key, const RnNode *node,
                               const RnDomain *domain, const RnLoadedArray *array) {
    const float *terrain_gaps = *(
        const float **)((char *)scene->def + rn_find_terrain_key(scene)->input->nodata_mask_offset);
    const size_t nx = (size_t)domain->cells[0];
    size_t missing_count = 0, first = 0;
    for (size_t cell = nx * (size_t)domain->cells[1]; cell-- > 0;) {
        if (array->gaps[cell] != 0 && !(terrain_gaps && terrain_gaps[cell] != 0)) {
            missing_count++;
            first = cell;
        }
    }
    if (!missing_count)
        return RN_OK;
    const size_t row = first / nx;
    return RN_INVALID_NODE(
        scene, node,
        "%s does not cover the domain: it has NODATA or ends at %zu cells, the first at (%.10g, "
        "%.10g), but \"%s\" requires a value there; give one with {file: ..., fill: VALUE}",
        array->path, missing_count,
        domain->origin[0] + ((double)(first % nx) + 0.5) * domain->size[0] / domain->cells[0],
        domain->origin[1] + ((double)row + 0.5) * domain->size[1] / domain->cells[1],
        key->info.name);
}

RnStatus rn_read_surface_field(RnScene *scene, const RnKey *key, const RnNode *node, void *def) {
    RnFileRequest request = rn_make_field_request(scene, key);
    if (node->kind == RN_NODE_MAP)
        RN_TRY(read_options(scene, key, node, &request));
    if (key->series_offset)
        RN_TRY(rn_read_run_period(scene, &request));
    RnLoadedArray array;
    RN_TRY(rn_load_with_options(scene, key, node, &request, &array));
    RN_TRY(rn_reject_option(scene, node, "invert", array.kind));
    if (array.kind != RN_FILE_SERIES)
        RN_TRY(rn_reject_option(scene, node, "time_stamps", array.kind));
    RN_TRY(
        rn_reject_option(scene, node, array.kind == RN_FILE_ARRAY ? "fill" : "times", array.kind));
    if (array.kind == RN_FILE_ARRAY && request.lookup)
        RN_TRY(look_up_array(scene, node, &request, &array));
    if (array.gaps && isnan(request.gap_value))
        RN_TRY(check_coverage(scene, key, node, &request.domain, &array));
    if (key->series_offset &&
        (array.kind == RN_FILE_SERIES || array.rank == 3 || rn_find_child(node, "times")))
        return rn_read_rain_series(scene, key, node, &request.domain, &array);
    *(RnFieldValue *)((char *)def + (key->field_offset ? key->field_offset : key->offset)) =
        rn_make_field_value(&array);
    return RN_OK;
}
