// A NetCDF series of rain rasters. The file stays open, and a frame is read when a simulation
// requests it: only the pixels over the domain, which are then treated as any raster's.
#include <math.h>

#include "core/hash.h"
#include "core/text.h"
#include "io/gdal/netcdf.h"
#include "io/reader.h"
#include "io/units.h"
#include "runnel/hydrology.h"

enum { MAX_RANK = 8, SECONDS_PER_HOUR = 3600 };
enum { X_AXIS, Y_AXIS, TIME_AXIS, AXIS_COUNT };

typedef struct Series {
    RnRainSeries interface;
    int reference_count;
    char path[PATH_MAX];
    RnFileRequest request; // with its own copy of `map.crs`

    GDALDatasetH file;
    GDALGroupH root;
    GDALMDArrayH array;
    GDALDimensionH *dimensions;
    size_t rank;
    int positions[AXIS_COUNT]; // among the dimensions

    RnTimeAxis time_axis;
    bool holds_accumulations;
    RnUnitConversion unit; // to mm/h, or to mm for accumulations

    RnRaster raster;     // whose dataset has no band, and only carries the coordinate system
    void *stored_values; // of a strip, in the file's order and type
    int frame_index;
} Series;

// ---- The variable ----

static int find_time_position(GDALMDArrayH array) {
    size_t rank = 0;
    GDALDimensionH *dimensions = rn_libgdal.GDALMDArrayGetDimensions(array, &rank);
    int position = -1;
    for (int k = 0; rank >= 3 && k < (int)rank; k++) // a reference time may have one value
        if (rn_is_time_dimension(dimensions[k]) &&
            (position < 0 || rn_libgdal.GDALDimensionGetSize(dimensions[k]) > 1))
            position = k;
    rn_libgdal.GDALReleaseDimensions(dimensions, rank);
    return position;
}

// Leaves `series->array` null if no variable has a time axis.
static RnStatus find_variable(Series *series) {
    const char *requested_name = series->request.variable;
    char **names = *requested_name ? rn_libgdal.CSLAddString(nullptr, requested_name)
                                   : rn_libgdal.GDALGroupGetMDArrayNames(series->root, nullptr);
    RnSuggestion suggestion = rn_begin_suggestion("");
    int match_count = 0;
    for (char **name = names; name && *name; name++) {
        GDALMDArrayH array = rn_libgdal.GDALGroupResolveMDArray(series->root, *name, "/", nullptr);
        const bool matches =
            array && !rn_has_extension(*name, "_bnds _bounds") && find_time_position(array) >= 0;
        if (matches)
            rn_add_candidate(&suggestion, *name, strlen(*name));
        if (matches && match_count++ == 0)
            series->array = array;
        else
            rn_libgdal.GDALMDArrayRelease(array);
    }
    rn_libgdal.CSLDestroy(names);
    if (match_count <= 1)
        return RN_OK;
    return RN_INVALID_FILE(&series->raster.gdal,
                           " has several series (%s); choose one with {file: ..., variable: NAME}",
                           suggestion.candidates.text);
}

// Other dimensions, such as a height, may have one value.
static RnStatus find_axes(Series *series) {
    RnGdal *gdal = &series->raster.gdal;
    int *positions = series->positions, count = 0;
    positions[TIME_AXIS] = find_time_position(series->array);
    series->dimensions = rn_libgdal.GDALMDArrayGetDimensions(series->array, &series->rank);
    for (int k = (int)series->rank - 1; k >= 0; k--) {
        if (k == positions[TIME_AXIS] ||
            rn_libgdal.GDALDimensionGetSize(series->dimensions[k]) == 1)
            continue;
        if (count < 2)
            positions[count] = k;
        count++;
    }
    if (count != 2 || series->rank > MAX_RANK)
        return RN_INVALID_FILE(gdal,
                               " has %d dimensions of several values beside the time in \"%s\", "
                               "expected y and x",
                               count, rn_libgdal.GDALMDArrayGetName(series->array));
    if (rn_is_transposed(series->dimensions[positions[Y_AXIS]],
                         series->dimensions[positions[X_AXIS]])) {
        const int x_position = positions[Y_AXIS];
        positions[Y_AXIS] = positions[X_AXIS];
        positions[X_AXIS] = x_position;
    }
    for (int axis = 0; axis < 2; axis++)
        gdal->size[axis] = (int)fmin(
            (double)rn_libgdal.GDALDimensionGetSize(series->dimensions[positions[axis]]), INT_MAX);
    return RN_OK;
}

// A scene's `scale` replaces the factor, but the file's unit still marks accumulations.
static RnStatus read_value_unit(Series *series) {
    RnGdal *gdal = &series->raster.gdal;
    const char *name = rn_libgdal.GDALMDArrayGetUnit(series->array);
    RnUnitConversion *unit = &series->unit;
    RN_TRY(rn_find_unit_conversion(gdal->context, *name ? name : "mm/h", "mm/h", unit));
    if (unit->match != RN_UNIT_CONVERTIBLE) {
        RN_TRY(rn_find_unit_conversion(gdal->context, name, "mm", unit));
        series->holds_accumulations = unit->match == RN_UNIT_CONVERTIBLE;
    }
    if (!isnan(series->request.scale[0]))
        *unit = (RnUnitConversion){RN_UNIT_CONVERTIBLE, .scale = series->request.scale[0]};
    if (unit->match == RN_UNIT_CONVERTIBLE)
        return RN_OK;
    return RN_INVALID_FILE(
        gdal,
        " has its values in \"%.40s\", expected a rate such as mm/h or an amount "
        "such as mm; give the factor to mm/h with {file: ..., scale: FACTOR}",
        name);
}

// ---- Frames ----

static RnStatus read_frame_pixels(void *source, RnPixelWindow window, float *pixels) {
    Series *series = source;
    const int *positions = series->positions;
    GUInt64 starts[MAX_RANK] = {};
    size_t counts[MAX_RANK] = {1, 1, 1, 1, 1, 1, 1, 1};
    const size_t width = (size_t)window.width, height = (size_t)window.height;
    starts[positions[TIME_AXIS]] = (GUInt64)series->frame_index;
    starts[positions[X_AXIS]] = (GUInt64)window.column;
    starts[positions[Y_AXIS]] = (GUInt64)window.row;
    counts[positions[X_AXIS]] = width;
    counts[positions[Y_AXIS]] = height;
    // GDAL would convert to another type one value at a time.
    const GDALDataType type = rn_get_array_type(series->array);
    const int value_bytes = rn_libgdal.GDALGetDataTypeSizeBits(type) / 8;
    RN_TRY(rn_read_array_box(&series->raster.gdal, series->array, starts, counts, type,
                             series->stored_values));
    const bool is_transposed = positions[X_AXIS] < positions[Y_AXIS];
    const size_t row_bytes = (is_transposed ? 1 : width) * (size_t)value_bytes;
    for (size_t j = 0; j < height; j++)
        rn_libgdal.GDALCopyWords((char *)series->stored_values + j * row_bytes, type,
                                 (is_transposed ? window.height : 1) * value_bytes,
                                 pixels + j * width, GDT_Float32, sizeof *pixels, window.width);
    return RN_OK;
}

static void select_frame(Series *series, int index) {
    RnRasterValues *values = &series->raster.values;
    const double *times = series->time_axis.times;
    const double scale =
        series->unit.scale *
        (series->holds_accumulations ? SECONDS_PER_HOUR / (times[index + 1] - times[index]) : 1);
    values->scale = scale * values->metadata.packing_scale;
    values->offset = scale * values->metadata.packing_offset + series->request.offset;
    values->row_count = 0;
    series->frame_index = index;
}

static RnStatus name_frame_in_error(const Series *series, RnStatus status) {
    RnContext *context = series->raster.gdal.context;
    return status == RN_OK ? RN_OK
                           : RN_FILE_FAIL(context, status, "in frame %d, %s", series->frame_index,
                                          rn_last_error(context));
}

static RnStatus resample_frame(Series *series, int index, float *intensities) {
    const RnDomain *domain = &series->request.domain;
    select_frame(series, index);
    RN_TRY(name_frame_in_error(series, rn_resample_raster(&series->raster, domain, intensities)));
    const float fill = isnan(series->request.gap_value) ? 0 : (float)series->request.gap_value;
    for (size_t cell = 0; cell < rn_count_cells_2d(domain); cell++)
        intensities[cell] = isnan(intensities[cell]) ? fill : intensities[cell];
    return RN_OK;
}

static RnStatus read_frame(void *user, int index, float *intensities, char *error, size_t size) {
    Series *series = user;
    RnContext *context = series->raster.gdal.context;
    RnGdal session;
    RnStatus status = rn_gdal_begin(context, series->path, &session);
    if (status == RN_OK) {
        status = resample_frame(series, index, intensities);
        rn_gdal_end(&session);
    }
    if (status != RN_OK)
        snprintf(error, size, "%s", rn_last_error(context));
    return status;
}

// Decodes the frames of the run, so that a corrupt one is found now. Later frames, of which a file
// may have years, are not read. Sets the array's mask of the cells outside the rasters.
static RnStatus check_frames(Series *series, RnLoadedArray *array) {
    RnRaster *raster = &series->raster;
    const RnFileRequest *request = &series->request;
    const double *times = series->time_axis.times;
    const double start = !series->time_axis.has_dates ? 0
                         : isnan(request->start_date) ? times[0]
                                                      : request->start_date;
    int index = 0;
    while (index + 1 < series->interface.frame_count && times[index + 1] <= start)
        index++;
    select_frame(series, index);
    RN_TRY(rn_allocate_cells(raster->gdal.context, series->path, &array->domain, 1, array));
    float *cells = (float *)array->values;
    RN_TRY(name_frame_in_error(series, rn_resample_raster(raster, &array->domain, cells)));
    RN_TRY(rn_fill_nodata_cells(raster, cells, array));
    free(cells);
    array->values = nullptr;

    const RnPixelWindow window = raster->values.rain.window;
    const double end = start + request->end_time;
    for (index++; index < series->interface.frame_count &&
                  times[index - !series->time_axis.is_stepwise] < end;
         index++) {
        select_frame(series, index);
        for (int row = window.row; row < window.row + window.height; row++)
            if (!rn_read_raster_row(&raster->values, row, window.column, window.width))
                return name_frame_in_error(series, RN_INVALID);
    }
    return request->end_time > 0 ? rn_report_missing_rain(&raster->values) : RN_OK;
}

// netCDF reads zeros past the end of a classic file, which is not compressed. This bound is low by
// the header, the other variables, and the second byte of a short, which GDAL reports for bytes
// too.
static RnStatus check_file_size(const Series *series) {
    char magic[4] = "";
    FILE *file = fopen(series->path, "rb");
    const bool is_classic = file && fread(magic, 1, 3, file) == 3 && strcmp(magic, "CDF") == 0 &&
                            fseek(file, 0, SEEK_END) == 0;
    const double size = is_classic ? (double)ftell(file) : INFINITY;
    if (file)
        fclose(file);
    const int value_bytes =
        rn_libgdal.GDALGetDataTypeSizeBits(rn_get_array_type(series->array)) / 8;
    const double min_size = (double)rn_libgdal.GDALMDArrayGetTotalElementsCount(series->array) *
                            (value_bytes == 2 ? 1 : value_bytes);
    return size >= min_size
               ? RN_OK
               : RN_INVALID_FILE(&series->raster.gdal,
                                 " is truncated: it has %.0f bytes, expected over %.0f", size,
                                 min_size);
}

// For the notice of a changed input. Of a long file, evenly spaced blocks are hashed.
static uint64_t hash_file(const char *path) {
    enum { BLOCK_BYTES = 1 << 14, MAX_BLOCK_COUNT = 1 << 13 };
    FILE *file = fopen(path, "rb");
    if (!file)
        return 0;
    const long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
    const long stride = size / MAX_BLOCK_COUNT > BLOCK_BYTES ? size / MAX_BLOCK_COUNT : BLOCK_BYTES;
    uint64_t hash = (uint64_t)size;
    char block[BLOCK_BYTES];
    for (long position = 0; position < size && fseek(file, position, SEEK_SET) == 0;
         position += stride)
        hash = rn_hash(hash, block, fread(block, 1, sizeof block, file));
    fclose(file);
    return hash;
}

// ---- Opening and closing ----

static RnStatus open_raster(Series *series, RnLoadedArray *array) {
    RnRaster *raster = &series->raster;
    RnGdal *gdal = &raster->gdal;
    RnRasterValues *values = &raster->values;
    raster->request = &series->request;
    *values =
        (RnRasterValues){gdal, raster->request, .read_pixels = read_frame_pixels, .source = series};
    RN_TRY(rn_allocate_raster_strip(values, 1));
    series->stored_values =
        malloc((size_t)gdal->size[0] * (size_t)values->max_row_count * sizeof(double));
    gdal->dataset = rn_libgdal.GDALCreate(rn_libgdal.GDALGetDriverByName("MEM"), "", 1, 1, 0,
                                          GDT_Float32, nullptr);
    if (!series->stored_values || !gdal->dataset)
        return RN_READER_OUT_OF_MEMORY(gdal);
    OGRSpatialReferenceH system = rn_libgdal.GDALMDArrayGetSpatialRef(series->array);
    if (system) {
        rn_libgdal.GDALSetSpatialRef(gdal->dataset, system);
        rn_libgdal.OSRRelease(system);
    }
    RN_TRY(
        rn_read_array_metadata(gdal, series->array, series->dimensions[series->positions[Y_AXIS]],
                               series->dimensions[series->positions[X_AXIS]], &values->metadata));
    rn_add_undeclared_missing_values(raster->request, &values->metadata);
    return rn_georeference_raster(raster, 0, array);
}

static void retain_series(void *user) {
    ((Series *)user)->reference_count++;
}

static void release_series(void *user) {
    Series *series = user;
    if (--series->reference_count > 0)
        return;
    rn_lock_libraries();
    rn_libgdal.CPLPushErrorHandler(rn_libgdal.CPLQuietErrorHandler);
    rn_release_raster(&series->raster);
    rn_libgdal.GDALClose(series->raster.gdal.dataset);
    rn_libgdal.GDALReleaseDimensions(series->dimensions, series->rank);
    rn_libgdal.GDALMDArrayRelease(series->array);
    rn_libgdal.GDALGroupRelease(series->root);
    rn_libgdal.GDALClose(series->file);
    rn_libgdal.CPLPopErrorHandler();
    rn_unlock_libraries();
    free(series->stored_values);
    free(series->time_axis.times);
    free((void *)series->request.map.crs);
    free(series);
}

// Leaves the array's kind unset if the file is a single raster.
static RnStatus open_series(Series *series, RnLoadedArray *array) {
    RnGdal *gdal = &series->raster.gdal;
    series->file = rn_libgdal.GDALOpenEx(series->path, GDAL_OF_MULTIDIM_RASTER,
                                         (const char *[]){"netCDF", nullptr}, nullptr, nullptr);
    series->root = series->file ? rn_libgdal.GDALDatasetGetRootGroup(series->file) : nullptr;
    RN_TRY(series->root ? find_variable(series) : RN_OK);
    if (!series->array)
        return RN_OK;
    const GDALDataType type = rn_get_array_type(series->array);
    if (type == GDT_Unknown || rn_libgdal.GDALDataTypeIsComplex(type))
        return RN_INVALID_FILE(gdal, " has values in \"%s\" that are not real numbers",
                               rn_libgdal.GDALMDArrayGetName(series->array));
    RN_TRY(check_file_size(series));
    RN_TRY(find_axes(series));
    RN_TRY(read_value_unit(series));
    GDALDimensionH time = series->dimensions[series->positions[TIME_AXIS]];
    if (rn_libgdal.GDALDimensionGetSize(time) == 1 && !series->holds_accumulations &&
        !rn_has_time_bounds(time))
        return RN_OK;
    if (series->request.lookup_count)
        return RN_INVALID_FILE(gdal, " is a series of rasters, so \"lookup\" does not apply");
    const RnTimeAxis *axis = &series->time_axis;
    RN_TRY(rn_read_time_axis(gdal, series->root, series->array, time, &series->request,
                             series->holds_accumulations, &series->time_axis));
    series->interface = (RnRainSeries){axis->count - axis->is_stepwise,
                                       axis->times,
                                       axis->is_stepwise,
                                       .read_frame = read_frame,
                                       .retain = retain_series,
                                       .release = release_series,
                                       .user = series};
    RN_TRY(open_raster(series, array));
    RN_TRY(check_frames(series, array));
    array->record_bytes = (size_t)axis->count * sizeof *axis->times;
    if (!(array->records = malloc(array->record_bytes)))
        return RN_READER_OUT_OF_MEMORY(gdal);
    memcpy((void *)array->records, axis->times, array->record_bytes);
    array->kind = RN_FILE_SERIES;
    array->has_dates = axis->has_dates;
    array->series_checksum = hash_file(series->path);
    array->series = &series->interface;
    retain_series(series);
    return RN_OK;
}

RnStatus rn_series_load(RnContext *context, const char *path, const RnFileRequest *request,
                        RnLoadedArray *array) {
    RnGdal session;
    RN_TRY(rn_gdal_begin(context, path, &session));
    Series *series = calloc(1, sizeof *series);
    RnStatus status = RN_NO_MEMORY;
    if (series) {
        series->reference_count = 1;
        snprintf(series->path, sizeof series->path, "%s", path);
        series->request = *request;
        series->request.map.crs = request->map.crs ? strdup(request->map.crs) : nullptr;
        series->raster.gdal = (RnGdal){context, .path = series->path};
    }
    if (series && (series->request.map.crs || !request->map.crs))
        status = open_series(series, array);
    rn_gdal_end(&session);
    if (series)
        release_series(series);
    if (status == RN_NO_MEMORY)
        return RN_OUT_OF_MEMORY(context, path);
    return status != RN_OK || array->series ? status
                                            : rn_raster_load(context, path, request, array);
}
