// Lists whose items name vector files: each such item expands to one for each part of a feature.
#include "scene/scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "scene/feature_attributes.h"

enum { NUMBER_SUFFIX_SIZE = 12, MAX_SCENE_SHAPES = 4096 };

// An item of the scene, and the range of the definition's items that it fills.
typedef struct Source {
    const RnNode *node, *file; // `file` is nullptr for an ordinary item
    const RnFeatures *features;
    void *prototype; // the members that the scene gives
    RnAttributeBinding *bindings;
    int binding_count;
    int first_index, item_count;
} Source;

struct RnFeatureList {
    RnFeatureList *next;
    const RnKey *key;
    int *feature_numbers; // for each of the definition's items
    int source_count;
    Source sources[];
};

// A shape's file may also be a raster, an image or an aerofoil.
static const RnNode *find_vector_file(const RnKey *list, const RnNode *item) {
    static const char *const extensions[] = {".geojson", ".json", ".shp", ".gpkg"};
    const RnNode *file = rn_find_child(item, "file");
    if (!file || list->geometry == RN_GEOMETRY_LINE)
        return file;
    const char *extension = file->text ? strrchr(file->text, '.') : nullptr;
    for (int k = 0; extension && k < RN_COUNT(extensions); k++)
        if (strcasecmp(extension, extensions[k]) == 0)
            return file;
    return nullptr;
}

static const RnKey *find_member(const RnKey *list, const char *name) {
    for (int k = 0; k < list->members->count; k++)
        if (strcmp(list->members->keys[k].info.name, name) == 0)
            return &list->members->keys[k];
    return nullptr;
}

static bool is_geometry_member(const RnKey *list, const RnKey *member) {
    if (list->geometry == RN_GEOMETRY_AREA)
        return member->offset - list->members->keys[0].offset < sizeof(RnShape);
    return member->info.type == RN_KEY_POINTS || member == find_member(list, "inlet") ||
           member == find_member(list, "outlet");
}

// ---- Loading ----

// Reads the members that all of the file's items share.
static RnStatus read_prototype(RnScene *scene, const RnKey *list, int index, Source *source) {
    static const char *const shape_names[] = {"file", nullptr};
    RnKey members[RN_MAX_ITEM_KEYS] = {{.info = {"layer", .type = RN_KEY_NAMES}}};
    int member_count = 1;
    for (int k = 0; k < list->members->count; k++) {
        RnKey member = list->members->keys[k];
        const bool is_shape_type = list->geometry == RN_GEOMETRY_AREA && k == 0;
        member.info.required = false;
        member.info.choices = is_shape_type ? shape_names : member.info.choices;
        if (is_shape_type || !is_geometry_member(list, &list->members->keys[k]))
            members[member_count++] = member;
    }
    const RnNode **children = (const RnNode **)rn_allocate_for_check(
        scene, (size_t)source->node->count * sizeof *children);
    if (!children || !(source->prototype = rn_allocate_for_check(scene, list->item_size)))
        return RN_NO_MEMORY;
    RnNode literals = {RN_NODE_MAP, .place = source->node->place, .children = children};
    for (int k = 0; k < source->node->count; k++) {
        const RnNode *child = source->node->children[k];
        const RnKey *member = find_member(list, child->key);
        const bool is_attribute =
            member ? !is_geometry_member(list, member) && rn_takes_attribute(member, child)
                   : strcmp(child->key, "name") == 0 && child->kind == RN_NODE_MAP;
        if (child != source->file && !is_attribute)
            children[literals.count++] = child;
    }
    rn_keys_set_defaults(*list->members, source->prototype);
    const RnKey item_key = {list->info, .members = &(RnKeys){members, member_count}};
    return rn_read_member_keys(scene, &item_key, &literals, source->prototype, index);
}

static RnStatus bind_attributes(RnScene *scene, const RnKey *list, Source *source,
                                RnFileRequest *request) {
    source->bindings =
        rn_allocate_for_check(scene, (size_t)list->members->count * sizeof *source->bindings);
    if (!source->bindings)
        return RN_NO_MEMORY;
    for (int k = 0; k < list->members->count; k++) {
        const RnKey *member = &list->members->keys[k];
        const RnNode *value = rn_find_child(source->node, member->info.name);
        if (!is_geometry_member(list, member) && rn_takes_attribute(member, value))
            RN_TRY(rn_bind_attribute(scene, member, value ? value : source->node, request,
                                     &source->bindings[source->binding_count++]));
    }
    return RN_OK;
}

static const RnFeaturePart *get_parts(const Source *source, int *count) {
    *count = (int)(source->features->section_bytes[RN_SECTION_PARTS] / sizeof(RnFeaturePart));
    return rn_get_feature_section(source->features, RN_SECTION_PARTS);
}

// In a list of lines, each ring of a polygon is an item.
static int count_part_items(const RnKey *list, const RnFeaturePart *part) {
    return list->geometry == RN_GEOMETRY_LINE && part->ring_count ? part->ring_count : 1;
}

static RnStatus load_source(RnScene *scene, const RnKey *list, int index, Source *source) {
    RnFileRequest request = rn_make_file_request(scene, &(RnFileInput){.use = RN_USE_FEATURES});
    RN_TRY(read_prototype(scene, list, index, source));
    RN_TRY(bind_attributes(scene, list, source, &request));
    RnNode *layer = (RnNode *)rn_find_child(source->node, "layer");
    if (layer && (!layer->text || snprintf(request.layer, sizeof request.layer, "%s",
                                           layer->text) >= (int)sizeof request.layer))
        return RN_INVALID_NODE(scene, layer, "\"layer\" must be a name of at most %zu bytes",
                               sizeof request.layer - 1);
    if (layer)
        layer->is_string = true;
    RnLoadedArray array;
    RN_TRY(rn_load_input_file(scene, list, source->file, &request, &array));
    if (array.kind != RN_FILE_FEATURES)
        return RN_INVALID_NODE(
            scene, source->file,
            "\"file\" is an array, expected GeoJSON, a Shapefile or a GeoPackage");
    source->features = array.records;
    int part_count;
    const RnFeaturePart *parts = get_parts(source, &part_count);
    source->item_count = 0;
    for (int k = 0; k < part_count; k++)
        source->item_count += count_part_items(list, &parts[k]);
    return RN_OK;
}

// ---- Geometry ----

// A wall is a ring that runs along the line and back, so it blocks faces and covers no cell.
static RnStatus make_wall(RnScene *scene, RnPoints line, RnShape *shape) {
    const size_t count = 2 * (size_t)line.count - 2;
    double (*points)[2] = rn_allocate_for_check(scene, count * sizeof *points + sizeof(int));
    if (!points)
        return RN_NO_MEMORY;
    for (size_t k = 0; k < count; k++)
        memcpy(points[k], line.coordinates + 2 * (k < (size_t)line.count ? k : count - k),
               sizeof *points);
    int *ring_size = (int *)(points + count);
    *ring_size = (int)count;
    *shape = (RnShape){RN_SHAPE_POLYGON, .points = {*points, *ring_size}, .ring_sizes = ring_size,
                       .ring_count = 1};
    return RN_OK;
}

static RnStatus set_area(RnScene *scene, const RnKey *list, RnPoints points, const int *ring_sizes,
                         int ring_count, void *item) {
    RnShape *shape = rn_get_key_member(&list->members->keys[0], item);
    *shape = (RnShape){RN_SHAPE_POLYGON, .points = points, .ring_sizes = ring_sizes,
                       .ring_count = ring_count};
    if (ring_count)
        return RN_OK;
    return list->input && list->input->finds_crossings
               ? make_wall(scene, points, shape)
               : RN_FAIL(scene->context, RN_INVALID,
                         "the geometry is a line, but \"%s\" requires polygons", list->info.name);
}

static void set_line(const RnKey *list, RnPoints line, void *item) {
    const RnKey *points = find_member(list, "points");
    if (points) {
        *(RnPoints *)rn_get_key_member(points, item) = line;
        return;
    }
    memcpy(rn_get_key_member(find_member(list, "inlet"), item), line.coordinates,
           2 * sizeof(double));
    memcpy(rn_get_key_member(find_member(list, "outlet"), item),
           line.coordinates + 2 * (size_t)(line.count - 1), 2 * sizeof(double));
}

// `ring` selects one of a polygon's rings, in a list of lines.
static RnStatus fill_item(RnScene *scene, const RnKey *list, const Source *source,
                          const RnFeaturePart *part, int ring, size_t first_point, void *item) {
    const RnFeatures *features = source->features;
    const double *points = rn_get_feature_section(features, RN_SECTION_POINTS);
    const double *elevations = rn_get_feature_section(features, RN_SECTION_ELEVATIONS);
    const int *ring_sizes =
        (const int *)rn_get_feature_section(features, RN_SECTION_RING_SIZES) + part->first_ring;
    const bool is_line = list->geometry == RN_GEOMETRY_LINE;
    const RnFeatureGeometry geometry = {
        {points + 2 * ((size_t)part->first_point + first_point),
         is_line && part->ring_count ? ring_sizes[ring] : part->point_count},
        part->first_elevation < 0 ? nullptr : elevations + part->first_elevation + first_point,
        features->elevation_unit};
    memcpy(item, source->prototype, list->item_size);
    if (is_line)
        set_line(list, geometry.points, item);
    else
        RN_TRY(set_area(scene, list, geometry.points, ring_sizes, part->ring_count, item));
    const char *text = (const char *)rn_get_feature_section(features, RN_SECTION_ATTRIBUTES) +
                       part->first_character;
    for (int k = 0; k < source->binding_count; k++, text += strlen(text) + 1)
        RN_TRY(rn_apply_attribute(scene, &source->bindings[k], text, &geometry, item));
    return RN_OK;
}

static RnStatus expand_source(RnScene *scene, const RnFeatureList *list, const Source *source,
                              char *items) {
    const RnKey *key = list->key;
    const int *ring_sizes = rn_get_feature_section(source->features, RN_SECTION_RING_SIZES);
    int part_count, index = source->first_index;
    const RnFeaturePart *parts = get_parts(source, &part_count);
    for (const RnFeaturePart *part = parts; part < parts + part_count; part++) {
        size_t first_point = 0;
        for (int ring = 0; ring < count_part_items(key, part); ring++, index++) {
            first_point += ring ? (size_t)ring_sizes[part->first_ring + ring - 1] : 0;
            list->feature_numbers[index] = part->feature_number;
            const RnStatus status = fill_item(scene, key, source, part, ring, first_point,
                                              items + (size_t)index * key->item_size);
            if (status == RN_INVALID)
                return RN_INVALID_NODE(scene, source->node, "in feature %d of %s, %s",
                                       part->feature_number, source->file->text,
                                       scene->context->error);
            RN_TRY(status);
        }
    }
    return RN_OK;
}

// ---- Names ----

typedef const char **NameSlot;

static RnStatus append_number(RnScene *scene, NameSlot name, size_t length, int number) {
    char *text = rn_allocate_for_check(scene, length + NUMBER_SUFFIX_SIZE);
    if (!text)
        return RN_NO_MEMORY;
    snprintf(text, length + NUMBER_SUFFIX_SIZE, "%.*s_%d", (int)length, *name, number);
    *name = text;
    return RN_OK;
}

static int compare_names(const void *first, const void *second) {
    const NameSlot a = *(const NameSlot *)first, b = *(const NameSlot *)second;
    const int order = strcmp(*a, *b);
    return order ? order : (a > b) - (a < b);
}

// An item without a name is named after its file and feature. Equal names are then numbered.
static RnStatus assign_names(RnScene *scene, const RnFeatureList *list, const Source *source,
                             const RnKey *member, char *items) {
    const int count = source->item_count;
    NameSlot *names = (NameSlot *)rn_allocate_for_check(scene, (size_t)count * sizeof *names);
    if (!names)
        return RN_NO_MEMORY;
    const char *slash = strrchr(source->file->text, '/');
    const char *file_name = slash ? slash + 1 : source->file->text;
    const RnNode *layer = rn_find_child(source->node, "layer");
    for (int k = 0, index = source->first_index; k < count; k++, index++) {
        names[k] =
            (NameSlot)rn_get_key_member(member, items + (size_t)index * list->key->item_size);
        if (*names[k])
            continue;
        *names[k] = layer ? layer->text : file_name;
        RN_TRY(
            append_number(scene, names[k], strcspn(*names[k], "."), list->feature_numbers[index]));
    }
    qsort((void *)names, (size_t)count, sizeof *names, compare_names);
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(*names[end], *names[first]) == 0)
            end++;
        for (int k = first; k < end && end - first > 1; k++)
            RN_TRY(append_number(scene, names[k], strlen(*names[k]), k - first + 1));
    }
    return RN_OK;
}

// ---- Lists ----

static RnStatus load_sources(RnScene *scene, const RnNode *node, RnFeatureList *list,
                             int *item_count) {
    const RnKey *key = list->key;
    for (int k = 0; k < node->count; k++) {
        Source *source = &list->sources[k];
        *source = (Source){node->children[k], find_vector_file(key, node->children[k]),
                           .first_index = *item_count, .item_count = 1};
        if (!source->file) {
            ++*item_count;
            continue;
        }
        RN_TRY(load_source(scene, key, k, source));
        *item_count += source->item_count;
        if (*item_count > key->info.high)
            return RN_INVALID_NODE(scene, source->node,
                                   "\"%s\" takes up to %.0f items, but has %d with those of %s",
                                   key->info.name, key->info.high, *item_count, source->file->text);
    }
    return RN_OK;
}

RnStatus rn_read_feature_list(RnScene *scene, const RnKey *key, const RnNode *node, void *def) {
    if (key->geometry == RN_GEOMETRY_AREA && node->count > MAX_SCENE_SHAPES)
        return RN_INVALID_NODE(
            scene, node, "\"%s\" takes up to %d items, not %d; put more shapes in a vector file",
            key->info.name, MAX_SCENE_SHAPES, node->count);
    RnFeatureList *list =
        rn_allocate_for_check(scene, sizeof *list + (size_t)node->count * sizeof(Source));
    if (!list)
        return RN_NO_MEMORY;
    *list = (RnFeatureList){scene->feature_lists, key, .source_count = node->count};
    int count = 0;
    RN_TRY(load_sources(scene, node, list, &count));
    char *items = rn_allocate_for_check(scene, (size_t)count * key->item_size);
    list->feature_numbers = rn_allocate_for_check(scene, (size_t)count * sizeof(int));
    if (!items || !list->feature_numbers)
        return RN_NO_MEMORY;
    *(RnList *)rn_get_key_member(key, def) = (RnList){items, count};
    scene->feature_lists = list;
    const RnKey *name = find_member(key, "name");
    for (int k = 0; k < node->count; k++) {
        const Source *source = &list->sources[k];
        RN_TRY(source->file
                   ? expand_source(scene, list, source, items)
                   : rn_read_member_keys(scene, key, source->node,
                                         items + (size_t)source->first_index * key->item_size, k));
        if (source->file && name)
            RN_TRY(assign_names(scene, list, source, name, items));
    }
    return RN_OK;
}

const RnNode *rn_locate_feature_error(RnScene *scene) {
    RnContext *context = scene->context;
    for (const RnFeatureList *list = scene->feature_lists; list; list = list->next) {
        const char *name = list->key->info.name, *suffix = context->error_key + strlen(name);
        if (strncmp(context->error_key, name, strlen(name)) != 0 || *suffix != '.')
            continue;
        const long index = strtol(suffix + 1, nullptr, 10);
        for (int k = 0; k < list->source_count; k++) {
            const Source *source = &list->sources[k];
            if (index >= source->first_index + source->item_count)
                continue;
            if (!source->file && index == k)
                return nullptr;
            if (source->file)
                rn_set_error(context, "", "in feature %d of %s, %s", list->feature_numbers[index],
                             source->file->text, context->error);
            return source->node;
        }
    }
    return nullptr;
}
