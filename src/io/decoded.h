// The serialized form of a decoded raster, image, aerofoil, mesh, vector file or series. `runnel
// view` sends it to the WebAssembly build, which has no readers for those formats.
#pragma once

#include "runnel/scene.h"

typedef struct RnDecodedName {
    char text[4200];
} RnDecodedName;

// Returns the file name with a hash of the request, because one file may be used with several
// requests.
RnDecodedName rn_make_decoded_name(const char *name, const RnFileRequest *request);

// Returns a malloc'd buffer, or nullptr if out of memory, or for a series that is too large or
// corrupt.
char *rn_serialize_decoded_file(const RnLoadedArray *array, size_t *size);

// Fills `array` as an RnFileReader does. `bytes` must have malloc's alignment. Returns RN_INVALID
// if they are corrupt.
[[nodiscard]] RnStatus rn_deserialize_decoded_file(const char *bytes, size_t size,
                                                   RnLoadedArray *array);
