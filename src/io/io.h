// Whole-file reads and atomic writes.
#pragma once

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>

#include "core/context.h"
#include "runnel/files.h"

#define RN_FILE_FAIL(context, status, ...) (rn_set_last_error(context, __VA_ARGS__), (status))
#define RN_OUT_OF_MEMORY(context, path)                                                            \
    RN_FILE_FAIL(context, RN_NO_MEMORY, "out of memory for %s", path)

// The message is the file's path followed by `format`. `reader` has the members `context` and
// `path`.
#define RN_INVALID_FILE(reader, format, ...)                                                       \
    RN_FILE_FAIL((reader)->context, RN_INVALID, "%s" format, (reader)->path, ##__VA_ARGS__)
#define RN_INVALID_LINE(reader, line_number, format, ...)                                          \
    RN_INVALID_FILE(reader, ":%d: " format, line_number, ##__VA_ARGS__)
#define RN_READER_OUT_OF_MEMORY(reader) RN_OUT_OF_MEMORY((reader)->context, (reader)->path)

#define RN_REQUIRE_ARGUMENT(context, pointer)                                                      \
    RN_TRY((pointer) ? RN_OK                                                                       \
                     : RN_FILE_FAIL(context, RN_INVALID, "%s: \"%s\" must not be NULL", __func__,  \
                                    #pointer))

// The length of the UTF-8 byte-order mark that starts `text`, or 0.
static inline size_t rn_measure_byte_order_mark(const char *text) {
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

// Whether `path` ends in one of the space-separated `extensions`, such as ".png .jpg", ignoring
// case.
static inline bool rn_has_extension(const char *path, const char *extensions) {
    const size_t path_length = strlen(path);
    for (size_t length; (length = strcspn(extensions, " "));
         extensions += length + (extensions[length] != 0))
        if (path_length >= length &&
            strncasecmp(path + path_length - length, extensions, length) == 0)
            return true;
    return false;
}

// The length of the directory part of `path`, including its last slash.
static inline int rn_measure_directory(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

// malloc, with transparent huge pages where available: page faults on small pages take as long as
// reading the file.
static inline void *rn_malloc_huge_pages(size_t bytes) {
    char *memory = malloc(bytes);
#ifdef __linux__
    const size_t huge_page_size = (size_t)2 << 20,
                 alignment_offset = -(uintptr_t)memory % huge_page_size;
    if (memory && bytes > alignment_offset + huge_page_size)
        madvise(memory + alignment_offset,
                (bytes - alignment_offset) / huge_page_size * huge_page_size, MADV_HUGEPAGE);
#endif
    return memory;
}

// Decodes an unsigned integer of up to 8 bytes. The host is little-endian.
static inline uint64_t rn_load_unsigned(const void *bytes, size_t size, bool is_big_endian) {
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return is_big_endian ? __builtin_bswap64(value) >> (64 - 8 * size) % 64 : value;
}

typedef struct RnBytes {
    char *bytes; // malloc'd, with a null terminator that `size` excludes
    size_t size;
} RnBytes;

static inline void rn_skip_bytes(RnBytes *content, size_t count) {
    content->bytes += count;
    content->size -= count;
}

[[nodiscard]] RnStatus rn_read_file(RnContext *context, const char *path, size_t max_bytes,
                                    RnBytes *content);

typedef struct RnAtomicFile {
    FILE *file;
    const char *path;
    char temporary_path[PATH_MAX];
    bool syncs_to_disk; // fsync before the rename
} RnAtomicFile;

[[nodiscard]] RnStatus rn_open_atomic_file(RnContext *context, const char *path,
                                           RnAtomicFile *output);

// Renames the temporary file to `path` if `succeeded` is true and it closes without error;
// otherwise removes it.
[[nodiscard]] RnStatus rn_commit_atomic_file(RnContext *context, RnAtomicFile *output,
                                             bool succeeded);

// Writes a zlib stream and returns its size, or 0 if libdeflate is absent or fails.
size_t rn_compress_with_libdeflate(const void *bytes, size_t size, void *stream, size_t capacity);
