// Compression through libdeflate.
#include <libdeflate.h>

#include "io/library.h"

#define FUNCTIONS(f)                                                                               \
    f(libdeflate_alloc_compressor) f(libdeflate_free_compressor) f(libdeflate_zlib_compress)

typedef struct Libdeflate {
    FUNCTIONS(RN_FUNCTION_MEMBER)
} Libdeflate;

static const RnLibrary LIBRARY = {"libdeflate", "libdeflate-dev", "libdeflate", RN_DEFLATE_PATH};

size_t rn_compress_with_libdeflate(const void *bytes, size_t size, void *stream, size_t capacity) {
    Libdeflate library;
    if (rn_load_library(nullptr, &LIBRARY, "compression", FUNCTIONS(RN_FUNCTION_NAME), &library) !=
        RN_OK)
        return 0;
    struct libdeflate_compressor *compressor = library.libdeflate_alloc_compressor(1);
    if (!compressor)
        return 0;
    const size_t stream_size =
        library.libdeflate_zlib_compress(compressor, bytes, size, stream, capacity);
    library.libdeflate_free_compressor(compressor);
    return stream_size;
}
