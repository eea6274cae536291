// A per-scene cache of loaded files: each (path, request) pair is read once, however often the
// scene is checked.
#pragma once

#include "io/io.h"

// Loads `path` into `array`, which the caller frees, also after a failure.
typedef RnStatus RnFileReader(RnContext *context, const char *path, const RnFileRequest *request,
                              RnLoadedArray *array);

// Frees the malloc'd arrays and `map.crs`, and releases any series.
void rn_free_loaded_array(RnLoadedArray *array);

typedef struct RnFileSource {
    // Sets `path`, which replaces `name` in the scene.
    RnStatus (*resolve_path)(RnContext *context, const char *directory, const char *name,
                             char path[PATH_MAX]);
    RnFileReader *load;
    char directory[PATH_MAX]; // empty, or ends with a slash
} RnFileSource;

[[nodiscard]] RnStatus rn_install_file_cache(RnContext *context, RnScene *scene,
                                             const RnFileSource *source);
