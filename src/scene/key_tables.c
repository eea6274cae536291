// The list of models, and the keys that are common to all of them.
#include "scene/scene.h"

#include <string.h>

const RnModelType *const rn_model_types[] = {&rn_flow_type, &rn_shallow_type, &rn_liquid_type};
static const char *const model_names[] = {"flow", "shallow", "liquid", nullptr};
static const char *const mesh_formats[] = {"none", "ply", "obj", nullptr};

// clang-format off
static const RnKey header_keys[] = {
    {{"version", .type = RN_KEY_INTEGER, .fallback = "1", RN_RANGE(1, 1),
      .help = "The version of the scene format."}, .offset = offsetof(RnSceneHeader, version)},
    {{"model", .type = RN_KEY_CHOICE, .required = true, .choices = model_names,
      .help = "The fluid model."}, .offset = offsetof(RnSceneHeader, model)},
};

#define AT(member) offsetof(RnPlan, member)

static const RnKey run_keys[] = {
    {{"time.start", .type = RN_KEY_DATE,
      .help = "The date of time 0. The default is the earliest date in the scene's tables."},
     .offset = AT(start_date)},
    {{"time.end", RN_NOT_NEGATIVE, .unit = "s",
      .help = "The end time of a run. The command requires it."}, .offset = AT(end)},
    {{"probes", .type = RN_KEY_PROBES, .fallback = "[]", RN_ANY, .unit = "m",
      .help = "Points `{name, at}`, inside the domain or on its edge, sampled into the series."},
     .offset = AT(probes)},
    {{"output.every", RN_POSITIVE, .unit = "s",
      .help = "The output interval. By default, only the start and the end are output."}, .offset = AT(every)},
    {{"output.series_every", RN_POSITIVE, .unit = "s",
      .help = "The interval between rows of the series. The default is `output.every`."},
     .offset = AT(series_every)},
    {{"output.checkpoint_every", RN_POSITIVE, .unit = "s",
      .help = "The checkpoint interval, in addition to wall-clock and final checkpoints."},
     .offset = AT(checkpoint_every)},
    {{"output.images", .type = RN_KEY_NAMES, .fallback = "[]",
      .help = "Fields to render at each output."}, .offset = AT(images)},
    {{"output.fields", .type = RN_KEY_NAMES, .fallback = "[]",
      .help = "Fields to save at each output, in `fields.nc`."}, .offset = AT(fields)},
    {{"output.maps", .type = RN_KEY_NAMES,
      .help = "Fields to save at the end as GeoTIFF. Default: the flood maps, if `bed` is georeferenced."},
     .offset = AT(maps)},
    {{"output.particles", .type = RN_KEY_BOOLEAN, .fallback = "false",
      .help = "Whether to save particles, foam, tracers and leaves as PLY at each output."},
     .offset = AT(particles)},
    {{"output.mesh", .type = RN_KEY_CHOICE, .fallback = "none", .choices = mesh_formats,
      .help = "The format of the liquid's surface mesh at each output."},
     .offset = AT(mesh)},
    {{"output.free_surface_only", .type = RN_KEY_BOOLEAN, .fallback = "false",
      .help = "Whether meshes omit the faces against the domain boundary and the solids."},
     .offset = AT(free_surface_only)},
    {{"output.image_size", .type = RN_KEY_INTEGER, .count = 2, RN_RANGE(1, RN_MAX_PICTURE_SIDE),
      .help = "In pixels. The 2D default has the domain's aspect ratio, and 1024 to 2048 on the longer side."},
     .offset = AT(image_size)},
    {{"output.ranges", .type = RN_KEY_RANGES, .fallback = "{}", RN_POSITIVE,
      .help = "The colour map's limit, by image. Other images autoscale per frame, or over a whole video."},
     .offset = AT(ranges)},
    {{"output.exposure", .fallback = "0", RN_RANGE(-20, 20), .unit = "stops",
      .help = "Exposure compensation of the pictures dye, water and liquid."}, .offset = AT(exposure)},
    {{"output.colour_bar", .type = RN_KEY_BOOLEAN, .fallback = "false",
      .help = "Adds a colour bar below each image of a scalar field."},
     .offset = AT(colour_bar)},
    {{"output.final", .type = RN_KEY_BOOLEAN, .fallback = "true",
      .help = "Whether to write the final fields and checkpoint."}, .offset = AT(final)},
    {{"output.report", .type = RN_KEY_BOOLEAN, .fallback = "true",
      .help = "Whether to write `report.html`."}, .offset = AT(report)},
};
// clang-format on

const RnKeys rn_header_keys = {header_keys, RN_COUNT(header_keys)};
const RnKeys rn_run_keys = {run_keys, RN_COUNT(run_keys)};

// As rn_get_key. Sets `model_name` only for a model's key.
static const RnKey *get_key_and_model(const RnModelType *type, int index, const char **model_name) {
    if (index < RN_COUNT(header_keys))
        return &header_keys[index];
    index -= RN_COUNT(header_keys);
    const RnKeys *keys = &rn_run_keys;
    for (int k = 0; index >= keys->count && k < RN_COUNT(rn_model_types); k++) {
        if (type && type != rn_model_types[k])
            continue;
        index -= keys->count;
        keys = rn_model_types[k]->keys;
        *model_name = rn_model_types[k]->name;
    }
    return index < keys->count ? &keys->keys[index] : nullptr;
}

const RnKey *rn_get_key(const RnModelType *type, int index) {
    const char *model_name;
    return get_key_and_model(type, index, &model_name);
}

const RnKey *rn_find_key(const RnScene *scene, const char *name) {
    int index = 0;
    while (strcmp(rn_get_key(scene->type, index)->info.name, name) != 0)
        index++;
    return rn_get_key(scene->type, index);
}

static RnStatus describe_key(const RnKey *key, const char *model_name, RnKeyInfo *info) {
    if (!key || !info)
        return RN_INVALID;
    *info = key->info;
    info->count = rn_count_key_components(key);
    info->model = model_name;
    info->takes_series = key->series_offset != 0;
    return RN_OK;
}

RnStatus rn_key_at(int index, RnKeyInfo *info) {
    const char *model_name = nullptr;
    const RnKey *key = index >= 0 ? get_key_and_model(nullptr, index, &model_name) : nullptr;
    return describe_key(key, model_name, info);
}

RnStatus rn_item_key_at(int list_index, int index, RnKeyInfo *info) {
    const char *model_name = nullptr;
    const RnKey *list =
        list_index >= 0 ? get_key_and_model(nullptr, list_index, &model_name) : nullptr;
    if (!list || !list->item_size || index < 0 || index >= list->members->count)
        return RN_INVALID;
    return describe_key(&list->members->keys[index], model_name, info);
}
