// Decodes a band's stored numbers to the key's unit, with NaN for NODATA.
#include <math.h>

#include "core/datum.h"
#include "io/gdal/raster.h"
#include "io/missing_value.h"
#include "io/raster/image.h"
#include "io/units.h"

enum { STRIP_PIXELS = 1 << 20, MAX_PIXELS_PER_AXIS = 1 << 20 };
constexpr double MIN_ELEVATION = -12000; // m: below the ocean's trenches

// ---- Metadata ----

// Requesting a mask makes GDAL search for overviews, which a file may locate anywhere.
static GDALRasterBandH find_mask(const RnRasterValues *values) {
    const RnGdal *gdal = values->gdal;
    if (!(rn_gdal_has_driver(gdal, "GTiff") || rn_gdal_has_driver(gdal, "PNG")) ||
        rn_libgdal.GDALGetMetadataItem(gdal->dataset, "OVERVIEW_FILE", "OVERVIEWS"))
        return nullptr;
    return rn_libgdal.GDALGetMaskFlags(values->band) & (GMF_ALL_VALID | GMF_NODATA)
               ? nullptr
               : rn_libgdal.GDALGetMaskBand(values->band);
}

static RnStatus choose_band(RnRasterValues *values) {
    RnGdal *gdal = values->gdal;
    const int band_count = rn_libgdal.GDALGetRasterCount(gdal->dataset);
    values->band = rn_libgdal.GDALGetRasterBand(gdal->dataset, 1);
    values->mask = find_mask(values);
    if (band_count > 1 + (values->mask != nullptr))
        return RN_INVALID_FILE(gdal,
                               " has %d bands, expected one; save the values as a single band, "
                               "such as 16-bit greyscale",
                               band_count);
    if (values->request->use != RN_USE_SHAPE && !values->request->lookup_count &&
        rn_libgdal.GDALGetRasterColorTable(values->band))
        return RN_INVALID_FILE(
            gdal, " has a colour palette, expected values; save it as greyscale%s",
            values->request->is_elevation ? "" : ", or map its classes with \"lookup\"");
    if (rn_libgdal.GDALDataTypeIsComplex(rn_libgdal.GDALGetRasterDataType(values->band)))
        return RN_INVALID_FILE(gdal, " has complex numbers, expected real ones");
    return RN_OK;
}

OGRSpatialReferenceH rn_find_vertical_system(const RnGdal *gdal) {
    OGRSpatialReferenceH system = rn_libgdal.GDALGetSpatialRef(gdal->dataset);
    return system && rn_libgdal.OSRIsVertical(system) ? system : nullptr;
}

// By CF's attributes, which gdal_translate keeps in a GeoTIFF, or else by the vertical axis.
static bool is_depth_band(const RnRasterValues *values) {
    const char *positive = rn_gdal_get_metadata(values->band, "positive");
    const char *name = rn_gdal_get_metadata(values->band, "standard_name");
    if (*positive)
        return strcasecmp(positive, "down") == 0;
    OGRAxisOrientation direction = OAO_Up;
    OGRSpatialReferenceH system = rn_find_vertical_system(values->gdal);
    if (system)
        rn_libgdal.OSRGetAxis(system, "VERT_CS", 0, &direction);
    return direction == OAO_Down || strcmp(name, "depth") == 0 || strstr(name, "depth_below") ||
           strstr(name, "sea_floor_depth") == name;
}

static bool is_packed(const RnRasterMetadata *metadata) {
    return metadata->packing_scale != 1 || metadata->packing_offset != 0;
}

// If the file declares no NODATA value, assume the sentinels of SRTM, netCDF and ESRI. Among packed
// integers, -9999 is an ordinary value.
void rn_add_undeclared_missing_values(const RnFileRequest *request, RnRasterMetadata *metadata) {
    if (request->has_nodata) {
        rn_add_missing_value(metadata, request->nodata);
    } else if (!metadata->declares_missing_value) {
        rn_add_missing_value(metadata, -32768);
        rn_add_missing_value(metadata, -32767);
        if (!is_packed(metadata))
            rn_add_missing_value(metadata, -9999);
    }
}

static RnStatus read_metadata(RnRasterValues *values) {
    RnGdal *gdal = values->gdal;
    RnRasterMetadata *metadata = &values->metadata;
    *metadata =
        (RnRasterMetadata){.packing_scale = rn_libgdal.GDALGetRasterScale(values->band, nullptr),
                           .packing_offset = rn_libgdal.GDALGetRasterOffset(values->band, nullptr),
                           .valid_range = {-RN_MAX_RASTER_VALUE, RN_MAX_RASTER_VALUE}};
    metadata->has_transform =
        rn_libgdal.GDALGetGeoTransform(gdal->dataset, metadata->transform) == CE_None;
    const int orientation =
        metadata->has_transform ? 0 : rn_read_tiff_tag(gdal->path, RN_TAG_ORIENTATION);
    if (orientation > 1)
        return RN_INVALID_FILE(gdal, " has the orientation tag %d, expected 1; save it upright",
                               orientation);

    int has_nodata;
    const double nodata = rn_libgdal.GDALGetRasterNoDataValue(values->band, &has_nodata);
    metadata->declares_missing_value = has_nodata && !isnan(nodata); // xarray always declares NaN
    if (metadata->declares_missing_value && fabs(nodata) <= RN_MAX_RASTER_VALUE)
        rn_add_missing_value(metadata, nodata);

    const char *pixel_type =
        rn_libgdal.GDALGetMetadataItem(values->band, "PIXELTYPE", "IMAGE_STRUCTURE");
    if (pixel_type && strcmp(pixel_type, "SIGNEDBYTE") == 0) { // GDAL has no such type before 3.7
        metadata->wrap_range[0] = 128;
        metadata->wrap_range[1] = 255;
        metadata->wrap_offset = -256;
    }

    metadata->is_depth = is_depth_band(values);
    if (rn_gdal_has_driver(gdal, "netCDF"))
        RN_TRY(rn_read_netcdf_metadata(values));
    rn_add_undeclared_missing_values(values->request, metadata);
    return RN_OK;
}

// A strip consists of whole blocks, so that no block is decoded twice.
RnStatus rn_allocate_raster_strip(RnRasterValues *values, int block_height) {
    RnGdal *gdal = values->gdal;
    const int width = gdal->size[0], height = gdal->size[1];
    if (width > MAX_PIXELS_PER_AXIS || height > MAX_PIXELS_PER_AXIS)
        return RN_INVALID_FILE(gdal, " has %d x %d pixels; the limit is %d per axis", width, height,
                               MAX_PIXELS_PER_AXIS);
    values->max_row_count =
        rn_min_int(height, rn_round_up(STRIP_PIXELS / width, rn_max_int(block_height, 1)));
    const size_t count = (size_t)width * (size_t)values->max_row_count;
    const bool is_precise = values->request->is_elevation &&
                            rn_libgdal.GDALGetRasterDataType(values->band) == GDT_Float64;
    values->strip = malloc(count * (sizeof(float) + 1));
    values->precise_strip = is_precise ? malloc(count * sizeof(double)) : nullptr;
    values->row = malloc((size_t)width * sizeof *values->row);
    return values->strip && values->row && (values->precise_strip || !is_precise)
               ? RN_OK
               : RN_READER_OUT_OF_MEMORY(gdal);
}

RnStatus rn_open_raster_values(RnRasterValues *values) {
    values->nearest_elevation = INFINITY;
    RN_TRY(choose_band(values));
    int block[2];
    rn_libgdal.GDALGetBlockSize(values->band, &block[0], &block[1]);
    RN_TRY(rn_allocate_raster_strip(values, block[1]));
    return read_metadata(values);
}

// ---- Units ----

static bool is_length(const RnRasterValues *values) {
    return strcmp(values->request->unit, "m") == 0;
}

static RnStatus find_value_unit(const RnRasterValues *values, double length_unit,
                                RnUnitConversion *unit) {
    RnGdal *gdal = values->gdal;
    const RnFileRequest *request = values->request;
    const char *name = rn_libgdal.GDALGetRasterUnitType(values->band);
    *unit = (RnUnitConversion){.scale = 1};
    if (rn_gdal_has_driver(gdal, "PNG") && !is_packed(&values->metadata))
        return RN_INVALID_FILE(gdal, " has grey levels without a unit; set the value of one level "
                                     "with {file: ..., scale: 0.01}");
    if (*name) {
        RN_TRY(rn_find_unit_conversion(gdal->context, name, request->unit, unit));
        if (unit->match == RN_UNIT_AMBIGUOUS)
            return RN_INVALID_FILE(
                gdal,
                " is in Fahrenheit, and the scene's temperatures are not in kelvin; give them in "
                "kelvin or, if they are in Fahrenheit too, write {file: ..., scale: 1}");
        return unit->match == RN_UNIT_CONVERTIBLE
                   ? RN_OK
                   : RN_INVALID_FILE(gdal,
                                     " has its values in \"%.40s\", expected a unit that converts "
                                     "to %s; give the factor with {file: ..., scale: FACTOR}",
                                     name, request->unit);
    }
    if (!is_length(values))
        return RN_OK;
    if (rn_find_vertical_system(gdal))
        unit->scale =
            rn_libgdal.OSRGetTargetLinearUnits(rn_find_vertical_system(gdal), "VERT_CS", nullptr);
    else if (request->units != RN_UNIT_OF_FILE || length_unit == 1)
        unit->scale = length_unit;
    else
        return RN_INVALID_FILE(
            gdal,
            " has its cells in units of %g m, and its heights in no stated unit; write {file: ..., "
            "scale: 0.3048} for feet, or scale: 1 for metres",
            length_unit);
    return RN_OK;
}

// Whether `scale` is for stored numbers: the file's `packing` factor times a metre or a foot.
static bool includes_packing(double scale, double packing) {
    const double ratio = fabs(scale / packing);
    return packing != 1 && (fabs(ratio - 1) < 1e-4 || fabs(ratio / 0.3048 - 1) < 1e-4);
}

// A scene's `scale` replaces the file's unit, but not its packing or its direction.
RnStatus rn_choose_value_scale(RnRasterValues *values, double length_unit) {
    const RnFileRequest *request = values->request;
    RnUnitConversion unit = {
        .scale = request->use == RN_USE_SHAPE || request->lookup_count ? 1 : request->scale[0]};
    double packing = values->metadata.packing_scale,
           packing_offset = values->metadata.packing_offset;
    if (request->use != RN_USE_SHAPE && includes_packing(unit.scale, packing)) {
        packing = 1;
        packing_offset = 0;
    }
    if (isnan(unit.scale))
        RN_TRY(find_value_unit(values, length_unit, &unit));
    if (request->is_elevation && values->metadata.is_depth)
        unit.scale = -fabs(unit.scale);
    values->scale = unit.scale * packing;
    values->offset = unit.scale * packing_offset + unit.offset + request->offset;
    return RN_OK;
}

// ---- Strips ----

static RnStatus read_window(RnGdal *gdal, GDALRasterBandH band, RnPixelWindow window, void *output,
                            GDALDataType type) {
    const CPLErr error =
        rn_libgdal.GDALRasterIO(band, GF_Read, window.column, window.row, window.width,
                                window.height, output, window.width, window.height, type, 0, 0);
    rn_libgdal.GDALFlushRasterCache(band);
    return error == CE_None ? RN_OK : RN_GDAL_READ_ERROR(gdal);
}

static RnStatus read_stored_values(RnRasterValues *values, RnPixelWindow window) {
    const RnRasterMetadata metadata = values->metadata;
    const size_t count = (size_t)window.width * (size_t)window.height;
    float *strip = values->strip;
    const double *precise = values->precise_strip;
    RN_TRY(values->read_pixels ? values->read_pixels(values->source, window, strip)
           : precise
               ? read_window(values->gdal, values->band, window, values->precise_strip, GDT_Float64)
               : read_window(values->gdal, values->band, window, strip, GDT_Float32));
    for (size_t k = 0; precise && k < count; k++)
        strip[k] = (float)precise[k];
    for (size_t k = 0; metadata.wrap_offset && k < count; k++)
        if (strip[k] >= metadata.wrap_range[0] && strip[k] <= metadata.wrap_range[1])
            strip[k] += metadata.wrap_offset;
    for (size_t k = 0; k < count; k++)
        strip[k] = ((strip[k] < metadata.valid_range[0]) | (strip[k] > metadata.valid_range[1]))
                       ? NAN
                       : strip[k];
    for (int index = 0; index < metadata.missing_value_count; index++)
        for (size_t k = 0; k < count; k++)
            strip[k] = strip[k] == metadata.missing_values[index] ? NAN : strip[k];
    if (!values->mask)
        return RN_OK;
    uint8_t *valid = (uint8_t *)(strip + count);
    RN_TRY(read_window(values->gdal, values->mask, window, valid, GDT_Byte));
    for (size_t k = 0; k < count; k++)
        strip[k] = valid[k] ? strip[k] : NAN;
    return RN_OK;
}

RnStatus rn_measure_roughness(RnRasterValues *values, double *roughness) {
    const int width = values->gdal->size[0], height = values->gdal->size[1];
    const int max_row_count = rn_min_int(values->max_row_count, 64);
    double sum = 0, count = 0;
    for (int row = 0; row < height && !sum && row < 16 * max_row_count; row += max_row_count) {
        const int row_count = rn_min_int(max_row_count, height - row);
        RN_TRY(read_stored_values(values, (RnPixelWindow){0, row, width, row_count}));
        for (size_t k = 1; k < (size_t)width * (size_t)row_count; k++) {
            const float step = fabsf(values->strip[k] - values->strip[k - 1]);
            if (k % (size_t)width && !isnan(step)) {
                sum += step;
                count++;
            }
        }
    }
    *roughness = count ? sum / count : 0;
    return RN_OK;
}

// Real terrain does not drop to -999 in one pixel. A wall of 9999 m is common, and intentional.
static bool is_suspect_step(const RnRasterValues *values, float value, float neighbour) {
    if (!(neighbour / value < (value > -1000 && value < 0 ? 0.1f : 0.5f)))
        return false;
    return (value <= -999 && rn_is_missing_value_marker(value)) || value == 32767 ||
           value == 65535 || value * values->scale + values->offset < MIN_ELEVATION;
}

static RnStatus check_undeclared_nodata(const RnRasterValues *values, RnPixelWindow window) {
    const float *strip = values->strip;
    const ptrdiff_t width = window.width, count = width * window.height;
    int has_extremes = 0;
    for (ptrdiff_t k = 0; k < count; k++)
        has_extremes |= (strip[k] <= -999) | (strip[k] >= 32767);
    for (ptrdiff_t k = 0; has_extremes && k < count; k++) {
        if (!(strip[k] <= -999 || strip[k] >= 32767))
            continue;
        const ptrdiff_t column = k % width;
        const ptrdiff_t neighbours[] = {column ? k - 1 : k, column + 1 < width ? k + 1 : k,
                                        k >= width ? k - width : k,
                                        k + width < count ? k + width : k};
        for (int n = 0; n < RN_COUNT(neighbours); n++)
            if (is_suspect_step(values, strip[k], strip[neighbours[n]]))
                return RN_INVALID_FILE(
                    values->gdal,
                    " has %.9g beside %g at row %td, column %td, which looks like undeclared "
                    "NODATA; write {file: ..., nodata: %.9g} or, if it is real, give \"nodata\" a "
                    "value that does not occur",
                    strip[k], strip[neighbours[n]], window.row + k / width, window.column + column,
                    strip[k]);
    }
    return RN_OK;
}

// In the key's unit, or NaN for NODATA.
static double decode_value(const RnRasterValues *values, size_t index) {
    const float rounded = values->strip[index];
    const double stored =
        values->precise_strip && !isnan(rounded) ? values->precise_strip[index] : rounded;
    return stored * values->scale + values->offset;
}

// The first strip with data sets the datum. Unscaled f32 or integer values need none.
static void track_datum(RnRasterValues *values, size_t count) {
    if (!values->request->is_elevation ||
        (!values->precise_strip && values->scale == 1 && values->offset == 0))
        return;
    double nearest = values->nearest_elevation;
    for (size_t k = 0; k < count; k++)
        nearest = rn_select_nearest_to_zero(nearest, decode_value(values, k));
    if (isinf(values->nearest_elevation))
        values->datum = rn_choose_elevation_datum(nearest);
    values->nearest_elevation = nearest;
}

bool rn_revise_raster_datum(RnRasterValues *values) {
    const double datum = rn_choose_elevation_datum(values->nearest_elevation);
    if (datum == values->datum)
        return false;
    values->datum = datum;
    values->row_count = 0;
    return true;
}

static RnStatus read_strip(RnRasterValues *values, RnPixelWindow window) {
    const RnFileRequest *request = values->request;
    RN_TRY(read_stored_values(values, window));
    if (is_length(values) && !request->has_nodata && !request->lookup_count &&
        !rn_gdal_has_driver(values->gdal, "PNG"))
        RN_TRY(check_undeclared_nodata(values, window));
    const double scale = values->scale, offset = values->offset;
    const size_t count = (size_t)window.width * (size_t)window.height;
    track_datum(values, count);
    float *strip = values->strip, *end = strip + count;
    for (size_t k = 0; (scale != 1 || offset || values->datum) && k < count; k++)
        strip[k] = (float)(decode_value(values, k) - values->datum);
    const double zero_tolerance =
        offset ? 0.5 * fabs(scale) : 0; // within the rounding of packed integers
    for (float *value = strip; request->use == RN_USE_SHAPE && value < end; value++)
        *value = (fabsf(*value) > zero_tolerance) != request->invert ? 1 : 0;
    return RN_OK;
}

const float *rn_read_raster_row(void *source, int row, int first, int count) {
    RnRasterValues *values = source;
    if (row < values->first_row || row >= values->first_row + values->row_count) {
        values->first_row = row / values->max_row_count * values->max_row_count;
        values->row_count =
            rn_min_int(values->max_row_count, values->gdal->size[1] - values->first_row);
        if (read_strip(values, (RnPixelWindow){first, values->first_row, count,
                                               values->row_count}) != RN_OK)
            return nullptr;
    }
    return rn_convert_pixel_row(values, (RnPixelWindow){first, row, count, 1},
                                values->strip + (size_t)(row - values->first_row) * (size_t)count);
}
