#include "scene/lookup.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/text.h"
#include "scene/scene.h"

static RnLookupEntry make_entry(const char *name, double value) {
    RnLookupEntry entry = {name, .value = value};
    if (!rn_parse_number(name, &entry.number))
        entry.number = NAN;
    return entry;
}

static int compare_entries(const void *first, const void *second) {
    const RnLookupEntry *a = first, *b = second;
    if (isnan(a->number) != isnan(b->number))
        return isnan(a->number) ? 1 : -1;
    return isnan(a->number) ? strcasecmp(a->name, b->name)
                            : (a->number > b->number) - (a->number < b->number);
}

static RnStatus allocate_entries(RnScene *scene, int count, RnLookup *lookup) {
    *lookup =
        (RnLookup){rn_allocate_for_check(scene, (size_t)count * sizeof(RnLookupEntry)), count};
    return lookup->entries ? RN_OK : RN_NO_MEMORY;
}

static RnStatus read_inline_entries(RnScene *scene, const RnNode *map, RnLookup *lookup) {
    static const RnKey value_key = {.info = {"lookup", RN_ANY}};
    if (map->kind != RN_NODE_MAP || !map->count)
        return RN_INVALID_NODE(scene, map,
                               "\"lookup\" must be a file or a map from classes to values, such as "
                               "{10: 0.1, 20: 0.05}");
    RN_TRY(allocate_entries(scene, map->count, lookup));
    for (int k = 0; k < map->count; k++) {
        const RnNode *node = map->children[k];
        double value;
        if (node->kind != RN_NODE_TEXT)
            return RN_INVALID_NODE(scene, node,
                                   "the class \"%s\" of \"lookup\" has %s, expected a number; a "
                                   "class with a dot in it requires a lookup file",
                                   node->key, rn_get_node_kind_name(node));
        RN_TRY(rn_read_scalar(scene, &value_key, node, &value, 0));
        lookup->entries[k] = make_entry(node->key, value);
    }
    return RN_OK;
}

static RnStatus read_file_entries(RnScene *scene, const RnKey *key, const RnNode *node,
                                  RnLookup *lookup) {
    RnFileRequest request = {RN_USE_LOOKUP, .value_count = 1};
    // The reader takes columns[1] as the default column.
    const char *last_dot = strrchr(key->info.name, '.');
    snprintf(request.columns[1], sizeof request.columns[1], "%s",
             last_dot ? last_dot + 1 : key->info.name);
    RnLoadedArray array;
    RN_TRY(rn_load_lookup_file(scene, key, node, &request, &array));
    if (!array.records)
        return RN_INVALID_NODE(scene, node, "\"lookup\" is an array, expected a map or a file");
    RN_TRY(allocate_entries(scene, array.shape[0], lookup));
    const char *name = array.records;
    for (int k = 0; k < lookup->count; k++, name += strlen(name) + 1)
        lookup->entries[k] = make_entry(name, array.precise[k]);
    return RN_OK;
}

RnStatus rn_read_lookup(RnScene *scene, const RnKey *key, const RnNode *node, RnLookup *lookup) {
    RN_TRY(node->kind == RN_NODE_TEXT || rn_find_child(node, "table")
               ? read_file_entries(scene, key, node, lookup)
               : read_inline_entries(scene, node, lookup));
    RnLookupEntry *entries = lookup->entries;
    qsort(entries, (size_t)lookup->count, sizeof *entries, compare_entries);
    for (int k = 1; k < lookup->count; k++)
        if (compare_entries(&entries[k - 1], &entries[k]) == 0)
            return RN_INVALID_NODE(scene, node, "\"lookup\" has the class \"%.80s\" twice",
                                   entries[k].name);
    return RN_OK;
}

const RnLookupEntry *rn_find_lookup_entry(const RnLookup *lookup, const char *name) {
    const RnLookupEntry entry = make_entry(name, 0);
    return bsearch(&entry, lookup->entries, (size_t)lookup->count, sizeof entry, compare_entries);
}

static int compare_class_with_row(const void *pixel, const void *row) {
    const float a = *(const float *)pixel, b = (float)*(const double *)row;
    return (a > b) - (a < b);
}

size_t rn_look_up_classes(const RnFileRequest *request, const float *classes, size_t count,
                          float *values) {
    const double *row = request->lookup; // of the previous pixel, which usually has the same class
    for (size_t k = 0; k < count; k++) {
        if (!isnan(classes[k]) && classes[k] != (float)row[0])
            row = bsearch(&classes[k], request->lookup, (size_t)request->lookup_count,
                          2 * sizeof *row, compare_class_with_row);
        if (!row)
            return k;
        values[k] = isnan(classes[k]) ? NAN : (float)row[1];
    }
    return count;
}
