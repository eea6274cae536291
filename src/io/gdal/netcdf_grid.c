// A NetCDF variable's coordinates and CF attributes. GDAL's raster interface takes the last
// dimension for x whatever it is, trusts a stale `actual_range`, accepts uneven coordinates, and
// reads only one missing value, so these come from its multidimensional interface.
#include <float.h>
#include <math.h>

#include "io/gdal/netcdf.h"

constexpr double MAX_COORDINATE_ERROR = 0.1; // of a pixel: files round their coordinates

typedef struct Variable {
    RnGdal *gdal;
    GDALMDArrayH array;
    GDALDataType type; // of the values as they are read
    bool has_fill_value;
    RnRasterMetadata *metadata;
} Variable;

typedef struct Attribute {
    double values[RN_MAX_MISSING_VALUES];
    int count;
    bool is_floating;
} Attribute;

static GDALDataType consume_data_type(GDALExtendedDataTypeH type) {
    const GDALDataType numeric_type = rn_libgdal.GDALExtendedDataTypeGetNumericDataType(type);
    rn_libgdal.GDALExtendedDataTypeRelease(type);
    return numeric_type;
}

GDALDataType rn_get_array_type(GDALMDArrayH array) {
    return consume_data_type(rn_libgdal.GDALMDArrayGetDataType(array));
}

RnAttributeText rn_read_text_attribute(GDALMDArrayH array, const char *name) {
    GDALAttributeH handle = rn_libgdal.GDALMDArrayGetAttribute(array, name);
    const char *text = handle ? rn_libgdal.GDALAttributeReadAsString(handle) : nullptr;
    RnAttributeText result;
    snprintf(result.text, sizeof result.text, "%s", text ? text : "");
    rn_libgdal.GDALAttributeRelease(handle);
    return result;
}

RnStatus rn_read_array_box(RnGdal *gdal, GDALMDArrayH array, const GUInt64 *starts,
                           const size_t *counts, GDALDataType value_type, void *values) {
    GDALExtendedDataTypeH type = rn_libgdal.GDALExtendedDataTypeCreate(value_type);
    const bool succeeded = rn_libgdal.GDALMDArrayRead(array, starts, counts, nullptr, nullptr, type,
                                                      values, nullptr, 0);
    rn_libgdal.GDALExtendedDataTypeRelease(type);
    return succeeded ? RN_OK : RN_GDAL_READ_ERROR(gdal);
}

// ---- Coordinates ----

static bool is_y_dimension(GDALDimensionH dimension) {
    const char *name = rn_libgdal.GDALDimensionGetName(dimension);
    return strcasecmp(name, "y") == 0 || strncasecmp(name, "lat", 3) == 0 ||
           strncasecmp(name, "north", 5) == 0 ||
           strcmp(rn_libgdal.GDALDimensionGetType(dimension), "HORIZONTAL_Y") == 0;
}

bool rn_is_transposed(GDALDimensionH first, GDALDimensionH second) {
    const char *name = rn_libgdal.GDALDimensionGetName(first);
    return is_y_dimension(second) || strcasecmp(name, "x") == 0 ||
           strncasecmp(name, "lon", 3) == 0 ||
           strcmp(rn_libgdal.GDALDimensionGetType(first), "HORIZONTAL_X") == 0;
}

static RnStatus reject_curvilinear_grid(RnGdal *gdal) {
    return RN_INVALID_FILE(gdal, " has coordinates for each cell, expected one evenly spaced array "
                                 "for each axis; regrid it with gdalwarp");
}

static RnStatus fit_axis(const Variable *variable, int axis, GDALMDArrayH array,
                         const double *coordinates, size_t count) {
    const char *name = rn_libgdal.GDALMDArrayGetName(array);
    if (count < 2)
        return RN_INVALID_FILE(variable->gdal,
                               " has one coordinate in \"%s\", expected two or more", name);
    const double first = coordinates[0], last = coordinates[count - 1];
    const double step = (last - first) / (double)(count - 1);
    const bool is_f32 = rn_get_array_type(array) == GDT_Float32;
    const double tolerance = MAX_COORDINATE_ERROR * fabs(step) +
                             (is_f32 ? FLT_EPSILON * fmax(fabs(first), fabs(last)) : 0);
    for (size_t k = 0; k < count; k++)
        if (!(fabs(coordinates[k] - (first + (double)k * step)) <= tolerance))
            return RN_INVALID_FILE(variable->gdal,
                                   " has coordinates that are not evenly spaced: %s[%zu] is %.10g, "
                                   "expected %.10g; interpolate it to an even grid",
                                   name, k, coordinates[k], first + (double)k * step);
    int is_packed;
    const double packed_scale = rn_libgdal.GDALMDArrayGetScale(array, &is_packed);
    const double offset = rn_libgdal.GDALMDArrayGetOffset(array, nullptr); // 0 if it has none
    const double scale = is_packed ? packed_scale : 1;
    double *transform = variable->metadata->transform;
    transform[axis ? 3 : 0] = scale * (first - 0.5 * step) + offset;
    transform[axis ? 4 : 2] = 0;
    transform[axis ? 5 : 1] = scale * step;

    const char *unit = rn_libgdal.GDALMDArrayGetUnit(array);
    const bool is_angle = strncasecmp(name, axis ? "lat" : "lon", 3) == 0;
    snprintf(variable->metadata->axis_units[axis], sizeof variable->metadata->axis_units[axis],
             "%s", !*unit && is_angle ? "degrees" : unit);
    return RN_OK;
}

static RnStatus read_axis(const Variable *variable, int axis, GDALMDArrayH array) {
    RnGdal *gdal = variable->gdal;
    if (rn_libgdal.GDALMDArrayGetDimensionCount(array) != 1)
        return reject_curvilinear_grid(gdal);
    const size_t count = (size_t)rn_libgdal.GDALMDArrayGetTotalElementsCount(array);
    double *coordinates = calloc(count + 1, sizeof *coordinates);
    if (!coordinates)
        return RN_READER_OUT_OF_MEMORY(gdal);
    RnStatus status =
        rn_read_array_box(gdal, array, &(GUInt64){0}, &count, GDT_Float64, coordinates);
    status = status == RN_OK ? fit_axis(variable, axis, array, coordinates, count) : status;
    free(coordinates);
    return status;
}

// The rows are read as they are stored, so without coordinates the first is the south.
static RnStatus use_default_orientation(const Variable *variable) {
    RnGdal *gdal = variable->gdal;
    RnRasterMetadata *metadata = variable->metadata;
    if (!metadata->has_transform && rn_libgdal.GDALGetMetadata(gdal->dataset, "GEOLOCATION"))
        return reject_curvilinear_grid(gdal);
    metadata->is_south_first = true;
    if (metadata->transform[5] < 0) {
        metadata->transform[3] += metadata->transform[5] * gdal->size[1];
        metadata->transform[5] *= -1;
    }
    return RN_OK;
}

static RnStatus read_coordinates(const Variable *variable, GDALDimensionH y, GDALDimensionH x) {
    RnRasterMetadata *metadata = variable->metadata;
    if (is_y_dimension(x))
        return RN_INVALID_FILE(variable->gdal,
                               " has its dimensions in the order (x, y); transpose it to (y, x)");
    GDALMDArrayH arrays[2] = {rn_libgdal.GDALDimensionGetIndexingVariable(x),
                              rn_libgdal.GDALDimensionGetIndexingVariable(y)};
    RnStatus status = RN_OK;
    if (!arrays[0] && !arrays[1])
        return use_default_orientation(variable);
    if (!arrays[0] || !arrays[1])
        status = RN_INVALID_FILE(variable->gdal, " has no coordinates for its dimension \"%s\"",
                                 rn_libgdal.GDALDimensionGetName(arrays[0] ? y : x));
    for (int axis = 0; axis < 2; axis++) {
        status = status == RN_OK ? read_axis(variable, axis, arrays[axis]) : status;
        rn_libgdal.GDALMDArrayRelease(arrays[axis]);
    }
    metadata->has_transform = true;
    if (strncasecmp(metadata->axis_units[0], "deg", 3) == 0 && metadata->transform[0] >= 180)
        metadata->transform[0] -= 360; // as other files count western longitudes
    return status;
}

// ---- Values ----

static Attribute read_attribute(const Variable *variable, const char *name) {
    Attribute attribute = {0};
    GDALAttributeH handle = rn_libgdal.GDALMDArrayGetAttribute(variable->array, name);
    if (!handle)
        return attribute;
    size_t count = 0;
    double *values = rn_libgdal.GDALAttributeReadAsDoubleArray(handle, &count);
    for (size_t k = 0; k < count && k < RN_MAX_MISSING_VALUES; k++)
        attribute.values[attribute.count++] = values[k];
    const GDALDataType type = consume_data_type(rn_libgdal.GDALAttributeGetDataType(handle));
    attribute.is_floating = type == GDT_Float32 || type == GDT_Float64;
    rn_libgdal.VSIFree(values);
    rn_libgdal.GDALAttributeRelease(handle);
    return attribute;
}

// Classic files have only signed types, so `_Unsigned` marks the others, and their attributes too.
static double get_unsigned_modulus(const Variable *variable) {
    const bool is_unsigned =
        strcasecmp(rn_read_text_attribute(variable->array, "_Unsigned").text, "true") == 0;
    return is_unsigned ? ldexp(1, rn_libgdal.GDALGetDataTypeSizeBits(variable->type)) : 0;
}

static RnStatus read_missing_values(const Variable *variable, double modulus) {
    RnRasterMetadata *metadata = variable->metadata;
    const Attribute missing = read_attribute(variable, "missing_value");
    if (missing.count > RN_MAX_MISSING_VALUES / 2)
        return RN_INVALID_FILE(variable->gdal, " has more than %d numbers in missing_value",
                               RN_MAX_MISSING_VALUES / 2);
    for (int k = 0; k < missing.count; k++)
        rn_add_missing_value(metadata, missing.values[k]);
    for (int k = 0; k < metadata->missing_value_count; k++)
        metadata->missing_values[k] += metadata->missing_values[k] < 0 ? (float)modulus : 0;
    // GDAL reports netCDF's default fill value as if the file had declared it.
    metadata->declares_missing_value &= missing.count || variable->has_fill_value;
    return RN_OK;
}

// CF has the range in stored values. A floating one on packed integers is in unpacked values.
static void read_valid_range(const Variable *variable, double modulus) {
    const Attribute range = read_attribute(variable, "valid_range");
    const double scale = variable->metadata->packing_scale,
                 offset = variable->metadata->packing_offset;
    const bool stores_integers = rn_libgdal.GDALDataTypeIsInteger(variable->type);
    float *valid_range = variable->metadata->valid_range;
    for (int end = 0; end < 2; end++) {
        const Attribute limit =
            range.count == 2 ? range : read_attribute(variable, end ? "valid_max" : "valid_min");
        const double value = limit.values[range.count == 2 ? end : 0];
        if (!limit.count || !(fabs(value) < RN_MAX_RASTER_VALUE))
            continue;
        if (limit.is_floating && stores_integers)
            valid_range[scale < 0 ? 1 - end : end] = (float)round((value - offset) / scale);
        else
            valid_range[end] = (float)(value + (value < 0 ? modulus : 0));
    }
}

static RnStatus read_encoding(const Variable *variable) {
    const double modulus = get_unsigned_modulus(variable);
    if (modulus) { // GDAL corrects only 8 and 16 bits
        variable->metadata->wrap_range[0] = -INFINITY;
        variable->metadata->wrap_range[1] = -1;
        variable->metadata->wrap_offset = (float)modulus;
    }
    RN_TRY(read_missing_values(variable, modulus));
    read_valid_range(variable, modulus);
    return RN_OK;
}

static RnStatus read_variable(const Variable *variable) {
    RN_TRY(read_encoding(variable));
    size_t rank = 0;
    GDALDimensionH *dimensions = rn_libgdal.GDALMDArrayGetDimensions(variable->array, &rank);
    const RnStatus status =
        rank >= 2 ? read_coordinates(variable, dimensions[rank - 2], dimensions[rank - 1])
                  : RN_INVALID_FILE(variable->gdal,
                                    " has a variable of %zu dimensions, expected (y, x)", rank);
    rn_libgdal.GDALReleaseDimensions(dimensions, rank);
    return status;
}

RnStatus rn_read_netcdf_metadata(RnRasterValues *values) {
    RnGdal *gdal = values->gdal;
    GDALDatasetH file = rn_libgdal.GDALOpenEx(
        gdal->path, GDAL_OF_MULTIDIM_RASTER, (const char *[]){"netCDF", nullptr}, nullptr, nullptr);
    GDALGroupH root = file ? rn_libgdal.GDALDatasetGetRootGroup(file) : nullptr;
    // A variable in a group has its path after the last colon of the dataset's name.
    const char *path = strstr(rn_libgdal.GDALGetDescription(gdal->dataset), "\":/");
    const char *name = path ? path + 2 : rn_gdal_get_metadata(values->band, "NETCDF_VARNAME");
    const Variable variable = {
        gdal, root ? rn_libgdal.GDALGroupResolveMDArray(root, name, "/", nullptr) : nullptr,
        rn_libgdal.GDALGetRasterDataType(values->band),
        *rn_gdal_get_metadata(values->band, "_FillValue"), &values->metadata};
    const RnStatus status = variable.array ? read_variable(&variable) : RN_GDAL_READ_ERROR(gdal);
    rn_libgdal.GDALMDArrayRelease(variable.array);
    rn_libgdal.GDALGroupRelease(root);
    rn_libgdal.GDALClose(file);
    return status;
}

RnStatus rn_read_array_metadata(RnGdal *gdal, GDALMDArrayH array, GDALDimensionH y,
                                GDALDimensionH x, RnRasterMetadata *metadata) {
    int is_packed, has_nodata;
    const double scale = rn_libgdal.GDALMDArrayGetScale(array, &is_packed);
    const double nodata = rn_libgdal.GDALMDArrayGetNoDataValueAsDouble(array, &has_nodata);
    *metadata =
        (RnRasterMetadata){.packing_scale = is_packed ? scale : 1,
                           .packing_offset = rn_libgdal.GDALMDArrayGetOffset(array, nullptr),
                           .declares_missing_value = has_nodata && !isnan(nodata),
                           .valid_range = {-RN_MAX_RASTER_VALUE, RN_MAX_RASTER_VALUE}};
    if (has_nodata && fabs(nodata) <= RN_MAX_RASTER_VALUE)
        rn_add_missing_value(metadata, nodata);
    const Variable variable = {gdal, array, rn_get_array_type(array), has_nodata, metadata};
    RN_TRY(read_encoding(&variable));
    RN_TRY(read_coordinates(&variable, y, x));
    const bool has_cell_coordinates =
        strstr(rn_read_text_attribute(array, "coordinates").text, "lat") ||
        strstr(rn_read_text_attribute(array, "coordinates").text, "LAT");
    return !metadata->has_transform && has_cell_coordinates ? reject_curvilinear_grid(gdal) : RN_OK;
}
