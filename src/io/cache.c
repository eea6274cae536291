#include "io/cache.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/keys.h"
#include "runnel/hydrology.h"

typedef struct CacheEntry {
    struct CacheEntry *next;
    RnFileRequest request; // its `lookup` is a malloc'd copy
    RnLoadedArray array;
    bool is_purged;
    char path[];
} CacheEntry;

typedef struct Cache {
    RnContext *context;
    RnFileSource source;
    CacheEntry *entries;
} Cache;

// Compares bits, so that NaN equals NaN.
#define IS_BITWISE_EQUAL(member)                                                                   \
    (memcmp((const char *)&a->member, (const char *)&b->member, sizeof a->member) == 0)

static size_t get_lookup_bytes(const RnFileRequest *request) {
    return 2 * (size_t)request->lookup_count * sizeof *request->lookup;
}

// A series that was read without a start date starts at its first time, which the scene then
// records as `time.start`.
static bool is_same_start(const CacheEntry *entry, double start_date) {
    const double previous = entry->request.start_date;
    if (!entry->array.series || isnan(start_date))
        return !entry->array.series || isnan(previous);
    return fabs(start_date - (isnan(previous) ? entry->array.series->times[0] : previous)) < 1e-5;
}

static bool is_same_request(const RnFileRequest *a, const RnFileRequest *b) {
    return IS_BITWISE_EQUAL(use) && IS_BITWISE_EQUAL(domain.cells) &&
           IS_BITWISE_EQUAL(domain.size) && IS_BITWISE_EQUAL(domain.origin) &&
           a->map.crs == b->map.crs && IS_BITWISE_EQUAL(map.corner) && IS_BITWISE_EQUAL(map.unit) &&
           IS_BITWISE_EQUAL(gap_value) && IS_BITWISE_EQUAL(scale) && IS_BITWISE_EQUAL(offset) &&
           IS_BITWISE_EQUAL(units) && IS_BITWISE_EQUAL(variable) && IS_BITWISE_EQUAL(invert) &&
           IS_BITWISE_EQUAL(chord) && IS_BITWISE_EQUAL(angle_of_attack) &&
           IS_BITWISE_EQUAL(position) && IS_BITWISE_EQUAL(center) && IS_BITWISE_EQUAL(rotation) &&
           IS_BITWISE_EQUAL(z_up) && IS_BITWISE_EQUAL(hollow) &&
           IS_BITWISE_EQUAL(finds_crossings) && IS_BITWISE_EQUAL(keeps_pixels) &&
           IS_BITWISE_EQUAL(unit) && IS_BITWISE_EQUAL(is_elevation) &&
           IS_BITWISE_EQUAL(has_nodata) && IS_BITWISE_EQUAL(nodata) &&
           IS_BITWISE_EQUAL(value_count) && IS_BITWISE_EQUAL(columns) &&
           IS_BITWISE_EQUAL(argument_unit) && IS_BITWISE_EQUAL(time_stamps) &&
           IS_BITWISE_EQUAL(end_time) && IS_BITWISE_EQUAL(layer) && IS_BITWISE_EQUAL(attributes) &&
           IS_BITWISE_EQUAL(lookup_count) &&
           (!a->lookup ||
            memcmp((const char *)a->lookup, (const char *)b->lookup, get_lookup_bytes(a)) == 0);
}

// A .npy array depends only on whether it holds elevations.
static bool matches_request(const CacheEntry *entry, const char *path,
                            const RnFileRequest *request) {
    const bool is_plain = entry->array.kind == RN_FILE_ARRAY && entry->array.values &&
                          !rn_is_table_use(request->use) &&
                          entry->request.is_elevation == request->is_elevation;
    return !entry->is_purged && strcmp(entry->path, path) == 0 &&
           is_same_start(entry, request->start_date) &&
           (is_plain || is_same_request(&entry->request, request));
}

void rn_free_loaded_array(RnLoadedArray *array) {
    free((void *)array->values);
    free((void *)array->precise);
    free((void *)array->gaps);
    free((void *)array->pixels.values);
    free((void *)array->records);
    free((void *)array->map.crs);
    if (array->series)
        array->series->release(array->series->user);
    *array = (RnLoadedArray){};
}

static void destroy_entry(CacheEntry *entry) {
    rn_free_loaded_array(&entry->array);
    free((void *)entry->request.lookup);
    free(entry);
}

static RnStatus load_entry(Cache *cache, const char *path, const RnFileRequest *request) {
    CacheEntry *entry = calloc(1, sizeof *entry + strlen(path) + 1);
    if (!entry)
        return RN_OUT_OF_MEMORY(cache->context, path);
    double *lookup = request->lookup ? malloc(get_lookup_bytes(request)) : nullptr;
    entry->request = *request;
    entry->request.lookup =
        lookup ? memcpy(lookup, request->lookup, get_lookup_bytes(request)) : nullptr;
    const RnStatus status =
        request->lookup && !lookup
            ? RN_OUT_OF_MEMORY(cache->context, path)
            : cache->source.load(cache->context, path, &entry->request, &entry->array);
    if (status != RN_OK) {
        destroy_entry(entry);
        return status;
    }
    // The scene repeats a raster's request with the completed domain.
    if (entry->array.kind == RN_FILE_RASTER)
        entry->request.domain = entry->array.domain;
    entry->array.path = memcpy(entry->path, path, strlen(path) + 1);
    entry->next = cache->entries;
    cache->entries = entry;
    return RN_OK;
}

static RnStatus find_or_load(Cache *cache, const char *name, RnLoadedArray *array) {
    char path[PATH_MAX];
    RN_TRY(cache->source.resolve_path(cache->context, cache->source.directory, name, path));
    const CacheEntry *entry = cache->entries;
    while (entry && !matches_request(entry, path, array->request))
        entry = entry->next;
    if (!entry)
        RN_TRY(load_entry(cache, path, array->request));
    *array = (entry ? entry : cache->entries)->array;
    return RN_OK;
}

static RnStatus read_cached_file(void *user, const char *name, RnLoadedArray *array, char *error,
                                 size_t size) {
    Cache *cache = user;
    const RnStatus status = find_or_load(cache, name, array);
    if (status != RN_OK)
        snprintf(error, size, "%s", rn_last_error(cache->context));
    return status;
}

static void purge_cache(void *user) {
    for (CacheEntry *entry = ((Cache *)user)->entries; entry; entry = entry->next) {
        const char *crs = entry->array.map.crs;
        entry->array.map.crs = nullptr;
        rn_free_loaded_array(&entry->array);
        entry->array.map.crs = crs;
        entry->is_purged = true;
    }
}

static void close_cache(void *user) {
    Cache *cache = user;
    for (CacheEntry *entry = cache->entries, *next; entry; entry = next) {
        next = entry->next;
        destroy_entry(entry);
    }
    free(cache);
}

RnStatus rn_install_file_cache(RnContext *context, RnScene *scene, const RnFileSource *source) {
    Cache *cache = malloc(sizeof *cache);
    if (!cache)
        return RN_OUT_OF_MEMORY(context, "the file cache");
    *cache = (Cache){context, *source, nullptr};
    return rn_scene_set_reader(scene,
                               &(RnArrayReader){read_cached_file, close_cache, cache, purge_cache});
}
