// The file back end for browsers, which have no file system: JavaScript supplies each file's bytes.
#include "runnel/files.h"

#include <stdlib.h>

#include "core/host.h"
#include "core/keys.h"
#include "io/cache.h"
#include "io/decoded.h"
#include "io/npy.h"
#include "io/table/table.h"

// Returns the malloc'd, zero-terminated contents, or nullptr if there is no such file.
RN_HOST(read_file) char *rn_host_read_file(const char *name, size_t *size);

RnStatus rn_read_file(RnContext *context, const char *path, size_t max_bytes, RnBytes *content) {
    content->bytes = rn_host_read_file(path, &content->size);
    if (!content->bytes)
        return RN_FILE_FAIL(context, RN_INVALID, "file \"%s\" is missing from the \"files\" option",
                            path);
    if (content->size <= max_bytes)
        return RN_OK;
    free(content->bytes);
    return RN_FILE_FAIL(context, RN_INVALID, "%s: the file has %zu bytes, expected at most %zu",
                        path, content->size, max_bytes);
}

static RnStatus load_array(RnContext *context, const char *name, const RnFileRequest *request,
                           RnLoadedArray *array) {
    if (rn_has_extension(name, ".npy"))
        return rn_npy_load(context, name, request->is_elevation, array);
    if (request->use == RN_USE_LOOKUP)
        return rn_lookup_load(context, name, request, array);
    if (rn_is_table_use(request->use))
        return rn_table_load(context, name, request, array);
    size_t size;
    char *decoded = rn_host_read_file(rn_make_decoded_name(name, request).text, &size);
    const RnStatus status =
        decoded ? rn_deserialize_decoded_file(decoded, size, array) : RN_INVALID;
    free(decoded);
    if (status != RN_INVALID)
        return status == RN_OK ? RN_OK : RN_OUT_OF_MEMORY(context, name);
    return RN_FILE_FAIL(context, RN_INVALID,
                        "cannot decode \"%s\" for this grid and these options: a browser reads "
                        "only .npy arrays and tables; save the scene and open it with runnel view",
                        name);
}

static RnStatus resolve_path(RnContext *context, const char *, const char *name,
                             char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX
               ? RN_OK
               : RN_FILE_FAIL(context, RN_INVALID, "the file name exceeds %d bytes", PATH_MAX - 1);
}

// Creates an empty scene. JavaScript passes no source, and calls rn_scene_set_yaml instead.
RnStatus rn_scene_load(RnContext *context, const char *, RnScene **scene) {
    RN_TRY(rn_scene_create(context, scene));
    const RnStatus status =
        rn_install_file_cache(context, *scene, &(RnFileSource){resolve_path, load_array, ""});
    if (status != RN_OK)
        rn_scene_destroy(*scene);
    return status;
}
