// PNG output. Frames are written often, so this favours speed: one fixed filter, and the fastest
// level of compression.
#include <png.h>
#include <stdlib.h>
#include <zlib.h>

#include "io/io.h"

enum { MAX_CHUNK_BYTES = 1 << 30 };

// Drops alpha, and subtracts the row above. Each row begins with its filter type.
static void filter_rows(const RnPicture *picture, uint8_t *restrict rows) {
    const size_t width = (size_t)picture->width;
    const uint8_t *pixel = picture->pixels;
    for (int j = 0; j < picture->height; j++) {
        *rows++ = j ? PNG_FILTER_VALUE_UP : PNG_FILTER_VALUE_NONE;
        for (size_t i = 0; i < width; i++, pixel += 4)
            for (int channel = 0; channel < 3; channel++)
                *rows++ = (uint8_t)(pixel[channel] - (j ? (pixel - 4 * width)[channel] : 0));
    }
}

// Returns the zlib stream of the filtered rows, or null if memory is short. The caller frees it.
static uint8_t *compress_pixels(const RnPicture *picture, size_t *stream_size) {
    const size_t size = (1 + 3 * (size_t)picture->width) * (size_t)picture->height;
    uLongf capacity = compressBound(size);
    uint8_t *stream = malloc(capacity + size);
    if (!stream)
        return nullptr;
    uint8_t *rows = stream + capacity;
    filter_rows(picture, rows);
    *stream_size = rn_compress_with_libdeflate(rows, size, stream, capacity);
    if (!*stream_size && compress2(stream, &capacity, rows, size, Z_BEST_SPEED) == Z_OK)
        *stream_size = capacity;
    if (*stream_size)
        return stream;
    free(stream);
    return nullptr;
}

static void handle_png_error(png_structp png, png_const_charp) { // errno has the cause
    png_longjmp(png, 1);
}

static void write_chunks(png_structp png, png_infop info, const RnPicture *picture,
                         const uint8_t *stream, size_t size) {
    png_set_IHDR(png, info, (png_uint_32)picture->width, (png_uint_32)picture->height, 8,
                 PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_set_sRGB(png, info, PNG_sRGB_INTENT_PERCEPTUAL);
    png_write_info(png, info);
    for (size_t first = 0; first < size; first += MAX_CHUNK_BYTES)
        png_write_chunk(png, (png_const_bytep) "IDAT", stream + first,
                        size - first < MAX_CHUNK_BYTES ? size - first : MAX_CHUNK_BYTES);
    png_write_chunk(png, (png_const_bytep) "IEND", nullptr, 0);
}

static bool write_png(png_structp png, png_infop info, const RnPicture *picture,
                      const uint8_t *stream, size_t size, FILE *file) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_init_io(png, file);
    write_chunks(png, info, picture, stream, size);
    return true;
}

RnStatus rn_picture_save(RnContext *context, const RnPicture *picture, const char *path) {
    RN_REQUIRE_ARGUMENT(context, picture);
    if (!picture->pixels || picture->width < 1 || picture->height < 1)
        return RN_FILE_FAIL(
            context, RN_INVALID,
            "\"picture\" is %d x %d, expected a positive size and non-NULL \"pixels\"",
            picture->width, picture->height);
    RnAtomicFile output;
    RN_TRY(rn_open_atomic_file(context, path, &output));
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, handle_png_error, nullptr);
    png_infop info = png ? png_create_info_struct(png) : nullptr;
    size_t size;
    uint8_t *stream = info ? compress_pixels(picture, &size) : nullptr;
    const bool succeeded = stream && write_png(png, info, picture, stream, size, output.file);
    free(stream);
    png_destroy_write_struct(&png, &info);
    return rn_commit_atomic_file(context, &output, succeeded);
}
