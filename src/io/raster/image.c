// Images as shape masks and as dye. PNG requires only libpng; other formats are read through GDAL.
#include "io/raster/image.h"

#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "io/raster/resample.h"
#include "io/reader.h"

enum { DARKNESS = 3 }; // a pseudo-channel after red, green and blue: 255 - luma

typedef struct ChannelReader {
    const RnImage *image;
    int index;
    bool invert;
    float *row;
} ChannelReader;

RnStatus rn_allocate_image(RnContext *context, const char *path, RnImage *image) {
    const size_t count = rn_count_pixels(image);
    if (count > RN_MAX_PIXEL_COUNT)
        return RN_FILE_FAIL(context, RN_INVALID, "%s has %d x %d pixels; the limit is %d in all",
                            path, image->width, image->height, RN_MAX_PIXEL_COUNT);
    image->pixels = malloc(4 * count);
    return image->pixels ? RN_OK : RN_OUT_OF_MEMORY(context, path);
}

static RnStatus read_png(RnContext *context, const char *path, RnImage *image) {
    png_image png = {.version = PNG_IMAGE_VERSION};
    if (png_image_begin_read_from_file(&png, path)) {
        *image = (RnImage){.width = (int)png.width,
                           .height = (int)png.height,
                           .orientation = rn_read_tiff_tag(path, RN_TAG_ORIENTATION)};
        png.format = PNG_FORMAT_RGBA;
        png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
        const RnStatus status = rn_allocate_image(context, path, image);
        const bool succeeded =
            status == RN_OK && png_image_finish_read(&png, nullptr, image->pixels, 0, nullptr);
        png_image_free(&png);
        if (succeeded || status != RN_OK)
            return status;
    }
    return RN_FILE_FAIL(context, RN_INVALID, "%s is corrupt or not a PNG file: %s", path,
                        png.message);
}

// EXIF orientations 5 to 8 transpose the axes; some orientations also mirror them.
static const uint8_t *get_oriented_pixel(const RnImage *image, int column, int row) {
    const int orientation = image->orientation;
    int x = orientation > 4 ? row : column, y = orientation > 4 ? column : row;
    x = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8
            ? image->width - 1 - x
            : x;
    y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7
            ? image->height - 1 - y
            : y;
    return image->pixels + 4 * ((size_t)y * (size_t)image->width + (size_t)x);
}

// The result is multiplied by alpha after any inversion, so a transparent pixel is always zero.
static const float *read_row(void *source, int row, int first, int count) {
    const ChannelReader *channel = source;
    for (int k = 0; k < count; k++) {
        const uint8_t *pixel = get_oriented_pixel(channel->image, first + k, row);
        const int level = channel->index == DARKNESS // Rec. 601 luma
                              ? 255 - (299 * pixel[0] + 587 * pixel[1] + 114 * pixel[2]) / 1000
                              : pixel[channel->index];
        channel->row[k] = (float)((channel->invert ? 255 - level : level) * pixel[3]) / (255 * 255);
    }
    return channel->row;
}

static RnStatus resample_dye(RnContext *context, const char *path, const RnPixelSource *pixels,
                             const RnDomain *domain, RnLoadedArray *array) {
    RN_TRY(rn_allocate_cells(context, path, domain, 3, array));
    const size_t count = rn_count_cells_2d(domain);
    for (int k = 0; k < 3; k++) {
        ((ChannelReader *)pixels->source)->index = k;
        RN_TRY(rn_resample(context, pixels, domain, (float *)array->values + (size_t)k * count));
    }
    return RN_OK;
}

static RnStatus resample_image(RnContext *context, const char *path, const RnImage *image,
                               const RnFileRequest *request, RnLoadedArray *array) {
    const bool is_transposed = image->orientation > 4;
    ChannelReader channel = {image, DARKNESS, .invert = request->invert};
    RnPixelSource pixels = {{is_transposed ? image->height : image->width,
                             is_transposed ? image->width : image->height},
                            .read_row = read_row,
                            .source = &channel};
    rn_fit_pixels_to_domain(&pixels, &request->domain);
    if (!(channel.row = malloc((size_t)pixels.count[0] * sizeof(float))))
        return RN_OUT_OF_MEMORY(context, path);
    const RnStatus status =
        request->use == RN_USE_DYE
            ? resample_dye(context, path, &pixels, &request->domain, array)
            : rn_resample_shape(
                  context, path,
                  "the shape is the image's dark pixels or, with \"invert: true\", its light ones",
                  &pixels, request, array);
    array->kind = RN_FILE_PICTURE;
    free(channel.row);
    return status;
}

RnStatus rn_image_load(RnContext *context, const char *path, const RnFileRequest *request,
                       RnLoadedArray *array) {
    RnImage image = {0};
    RnStatus status = rn_has_extension(path, ".png") ? read_png(context, path, &image)
                                                     : rn_gdal_read_image(context, path, &image);
    if (status == RN_OK)
        status = resample_image(context, path, &image, request, array);
    free(image.pixels);
    return status;
}
