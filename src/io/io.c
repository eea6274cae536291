#include "io/io.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// A pipe has no size, so it is read up to RN_MAX_SCENE_BYTES.
static RnStatus read_open_file(RnContext *context, const char *path, FILE *file, size_t max_bytes,
                               RnBytes *content) {
    struct stat file_status;
    const bool has_size = fstat(fileno(file), &file_status) == 0 && S_ISREG(file_status.st_mode);
    const size_t size = has_size ? (size_t)file_status.st_size : RN_MAX_SCENE_BYTES;
    if (has_size && size > max_bytes)
        return RN_FILE_FAIL(context, RN_INVALID, "%s: the file has %zu bytes; the limit is %zu",
                            path, size, max_bytes);
    content->bytes = rn_malloc_huge_pages(size + 1);
    if (!content->bytes)
        return RN_FILE_FAIL(context, RN_NO_MEMORY, "%s: out of memory for %zu bytes", path, size);
    content->size = fread(content->bytes, 1, size + 1, file);
    if (!ferror(file) && content->size <= size) {
        content->bytes[content->size] = 0;
        return RN_OK;
    }
    rn_set_last_error(context, "cannot read %s: %s", path,
                      ferror(file) ? strerror(errno) : "the stream exceeds the size limit");
    free(content->bytes);
    return RN_INVALID;
}

RnStatus rn_read_file(RnContext *context, const char *path, size_t max_bytes, RnBytes *content) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return RN_FILE_FAIL(context, RN_INVALID, "cannot read %s: %s", path, strerror(errno));
    const RnStatus status = read_open_file(context, path, file, max_bytes, content);
    fclose(file);
    return status;
}

RnStatus rn_open_atomic_file(RnContext *context, const char *path, RnAtomicFile *output) {
    *output = (RnAtomicFile){.path = path};
    RN_REQUIRE_ARGUMENT(context, path);
    errno = ENAMETOOLONG;
    if (snprintf(output->temporary_path, sizeof output->temporary_path, "%s.part", path) < PATH_MAX)
        output->file = fopen(output->temporary_path, "wb");
    if (!output->file)
        return RN_FILE_FAIL(context, RN_CANNOT_WRITE, "cannot write %s: %s", path, strerror(errno));
    return RN_OK;
}

RnStatus rn_commit_atomic_file(RnContext *context, RnAtomicFile *output, bool succeeded) {
    succeeded = succeeded && fflush(output->file) == 0 &&
                (!output->syncs_to_disk || fsync(fileno(output->file)) == 0);
    int error_number = errno;
    if (fclose(output->file) != 0 ||
        (succeeded && rename(output->temporary_path, output->path) != 0)) {
        error_number = succeeded ? errno : error_number;
        succeeded = false;
    }
    if (succeeded)
        return RN_OK;
    remove(output->temporary_path);
    return RN_FILE_FAIL(context, RN_CANNOT_WRITE, "cannot write %s: %s", output->path,
                        strerror(error_number));
}

RnStatus rn_bytes_save(RnContext *context, const void *bytes, size_t size, const char *path) {
    if (!bytes && size)
        return RN_FILE_FAIL(context, RN_INVALID,
                            "rn_bytes_save: \"bytes\" is NULL, but \"size\" is %zu", size);
    RnAtomicFile output;
    RN_TRY(rn_open_atomic_file(context, path, &output));
    output.syncs_to_disk = true;
    return rn_commit_atomic_file(context, &output,
                                 !size || fwrite(bytes, 1, size, output.file) == size);
}
