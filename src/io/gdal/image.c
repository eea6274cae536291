// JPEG, TIFF, BMP and GIF images.
#include <stdlib.h>
#include <string.h>

#include "io/gdal/dataset.h"
#include "io/raster/image.h"

static void apply_palette(GDALColorTableH table, RnImage *image) {
    uint8_t colours[256][4] = {{0}};
    for (int k = 0; k < 256; k++) {
        const GDALColorEntry *entry = rn_libgdal.GDALGetColorEntry(table, k);
        if (entry)
            memcpy(colours[k],
                   (uint8_t[]){(uint8_t)entry->c1, (uint8_t)entry->c2, (uint8_t)entry->c3,
                               (uint8_t)entry->c4},
                   4);
    }
    for (size_t k = 0; k < rn_count_pixels(image); k++)
        memcpy(image->pixels + 4 * k, colours[image->pixels[4 * k]], 4);
}

// A TIFF may have fewer than 8 bits per sample, which GDAL does not rescale, and premultiplied
// alpha.
static void normalize_samples(const RnGdal *gdal, int band_count, RnImage *image) {
    const char *bits = rn_libgdal.GDALGetMetadataItem(
        rn_libgdal.GDALGetRasterBand(gdal->dataset, 1), "NBITS", "IMAGE_STRUCTURE");
    const int bit_count = bits ? (int)strtol(bits, nullptr, 10) : 8;
    const int white = bit_count >= 1 && bit_count < 8 ? (1 << bit_count) - 1 : 255;
    const bool is_premultiplied =
        band_count % 2 == 0 && rn_read_tiff_tag(gdal->path, RN_TAG_EXTRA_SAMPLES) == 1;
    const int channel_count = band_count % 2 ? 3 : 4;
    uint8_t *end = image->pixels + 4 * rn_count_pixels(image);
    for (uint8_t *pixel = image->pixels; (white < 255 || is_premultiplied) && pixel < end;
         pixel += 4) {
        for (int k = 0; k < channel_count; k++) {
            const int divisor = is_premultiplied && k < 3 && pixel[3] ? pixel[3] : white;
            pixel[k] = (uint8_t)rn_min_int((255 * pixel[k] + divisor / 2) / divisor, 255);
        }
    }
}

static int read_orientation(const RnGdal *gdal) {
    return rn_gdal_has_driver(gdal, "GTiff")
               ? rn_read_tiff_tag(gdal->path, RN_TAG_ORIENTATION)
               : (int)strtol(rn_gdal_get_metadata(gdal->dataset, "EXIF_Orientation"), nullptr, 10);
}

static RnStatus read_image(RnGdal *gdal, RnImage *image) {
    RN_TRY(rn_gdal_open(gdal, ""));
    int band_count = rn_libgdal.GDALGetRasterCount(gdal->dataset);
    GDALRasterBandH first_band = rn_libgdal.GDALGetRasterBand(gdal->dataset, 1);
    const GDALDataType type = rn_libgdal.GDALGetRasterDataType(first_band);
    if (band_count > 4 || type != GDT_Byte)
        return RN_INVALID_FILE(
            gdal, " has %d bands of %d bits, expected at most 4 of 8 bits; save it as PNG",
            band_count, rn_libgdal.GDALGetDataTypeSizeBits(type));
    GDALRasterBandH last_band = rn_libgdal.GDALGetRasterBand(gdal->dataset, band_count);
    if (band_count % 2 == 0 &&
        rn_libgdal.GDALGetRasterColorInterpretation(last_band) != GCI_AlphaBand)
        band_count--; // such as near infrared
    *image = (RnImage){gdal->size[0], gdal->size[1], .orientation = read_orientation(gdal)};
    RN_TRY(rn_allocate_image(gdal->context, gdal->path, image));
    memset(image->pixels, 255, 4 * rn_count_pixels(image));
    int band_map[4] = {1, band_count < 3 ? 1 : 2, band_count < 3 ? 1 : 3,
                       band_count}; // grey or colour, and alpha
    if (rn_libgdal.GDALDatasetRasterIO(gdal->dataset, GF_Read, 0, 0, image->width, image->height,
                                       image->pixels, image->width, image->height, GDT_Byte,
                                       band_count % 2 ? 3 : 4, band_map, 4, 0, 1) != CE_None)
        return RN_GDAL_READ_ERROR(gdal);
    GDALColorTableH palette = rn_libgdal.GDALGetRasterColorTable(first_band);
    if (palette)
        apply_palette(palette, image);
    else
        normalize_samples(gdal, band_count, image);
    return RN_OK;
}

RnStatus rn_gdal_read_image(RnContext *context, const char *path, RnImage *image) {
    RnGdal gdal;
    RN_TRY(rn_gdal_begin(context, path, &gdal));
    const RnStatus status = read_image(&gdal, image);
    rn_gdal_end(&gdal);
    return status;
}
