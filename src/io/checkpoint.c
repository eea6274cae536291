#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "io/io.h"
#include "simulation/snapshot.h"

RnStatus rn_checkpoint_save(RnContext *context, RnSim *sim, const char *path) {
    RN_REQUIRE_ARGUMENT(context, sim);
    size_t size;
    RN_TRY(rn_snapshot_size(sim, &size));
    void *bytes = rn_malloc_huge_pages(size);
    if (!bytes)
        return RN_FILE_FAIL(context, RN_NO_MEMORY, "out of memory for a checkpoint of %zu bytes",
                            size);
    RnStatus status = rn_snapshot(sim, bytes, size);
    if (status == RN_OK)
        status = rn_bytes_save(context, bytes, size, path);
    free(bytes);
    return status;
}

// Checks the magic number before loading: a file passed by mistake may be larger than memory.
static bool has_wrong_magic(const char *path) {
    struct stat file_status;
    char magic[sizeof RN_SNAPSHOT_MAGIC];
    FILE *file =
        stat(path, &file_status) == 0 && S_ISREG(file_status.st_mode) ? fopen(path, "rb") : nullptr;
    if (!file)
        return false;
    const bool differs = memcmp(magic, RN_SNAPSHOT_MAGIC, fread(magic, 1, sizeof magic, file)) != 0;
    fclose(file);
    return differs;
}

RnStatus rn_checkpoint_load(RnContext *context, RnSim *sim, const char *path) {
    RN_REQUIRE_ARGUMENT(context, sim);
    RN_REQUIRE_ARGUMENT(context, path);
    if (has_wrong_magic(path))
        return RN_FILE_FAIL(context, RN_INVALID, "%s is not a Runnel checkpoint", path);
    RnBytes content;
    RN_TRY(rn_read_file(context, path, SIZE_MAX / 2, &content));
    const RnStatus status = rn_restore(sim, content.bytes, content.size);
    free(content.bytes);
    return status == RN_OK ? RN_OK
                           : RN_FILE_FAIL(context, status, "%s: %s", path, rn_last_error(context));
}
