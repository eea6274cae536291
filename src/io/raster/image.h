// Decoded 8-bit RGBA images.
#pragma once

#include "io/io.h"

enum { RN_MAX_PIXEL_COUNT = 1 << 28 };

typedef struct RnImage {
    int width, height;
    uint8_t *pixels; // [height, width, 4], malloc'd, top row first
    int orientation; // as in EXIF; 0 or 1 is upright
} RnImage;

static inline size_t rn_count_pixels(const RnImage *image) {
    return (size_t)image->width * (size_t)image->height;
}

// Allocates `pixels`. Fails above RN_MAX_PIXEL_COUNT.
[[nodiscard]] RnStatus rn_allocate_image(RnContext *context, const char *path, RnImage *image);

typedef enum RnTiffTag { RN_TAG_ORIENTATION = 274, RN_TAG_EXTRA_SAMPLES = 338 } RnTiffTag;

// The value of a tag that is one SHORT, in a TIFF file or a PNG's EXIF data; 0 if it is absent.
int rn_read_tiff_tag(const char *path, RnTiffTag tag);

[[nodiscard]] RnStatus rn_gdal_read_image(RnContext *context, const char *path, RnImage *image);
