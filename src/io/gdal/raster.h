// The stages of reading a raster: metadata, georeferencing and values.
#pragma once

#include "io/gdal/systems.h"
#include "io/raster/resample.h"

enum { RN_MAX_MISSING_VALUES = 12 };
#define RN_MAX_RASTER_VALUE 1e30f // writers mark missing values with the limits of f32 and f64

// Band metadata, in a format-independent form.
typedef struct RnRasterMetadata {
    bool has_transform;
    double transform[6];    // GDAL's affine map from (column, row) to coordinates
    char axis_units[2][40]; // of those coordinates; empty unless a NetCDF file states them
    bool is_south_first;    // of a raster without coordinates

    double packing_scale, packing_offset;        // from stored values to the file's unit
    float missing_values[RN_MAX_MISSING_VALUES]; // as stored
    int missing_value_count;
    bool declares_missing_value;
    float valid_range[2];             // as stored
    float wrap_range[2], wrap_offset; // GDAL returns values in this range with the wrong signedness
    bool is_depth;                    // its values increase downwards
} RnRasterMetadata;

static inline void rn_add_missing_value(RnRasterMetadata *metadata, double value) {
    metadata->missing_values[metadata->missing_value_count++] = (float)value;
}

typedef struct RnPixelWindow {
    int column, row, width, height;
} RnPixelWindow;

// Of the pixels that have been read.
typedef struct RnRainStatistics {
    RnPixelWindow window;
    int64_t pixel_count, missing_count;
} RnRainStatistics;

// Whether a value holds for its whole pixel, so that it is averaged by area and never interpolated.
static inline bool rn_is_piecewise_constant(const RnFileRequest *request) {
    return request->lookup_count || request->use == RN_USE_SERIES;
}

// ---- values.c ----

typedef struct RnRasterValues {
    RnGdal *gdal;
    const RnFileRequest *request;
    GDALRasterBandH band, mask; // the mask may be nullptr
    RnRasterMetadata metadata;
    double scale, offset; // from stored values to the key's unit

    double datum;             // m: subtracted from elevations
    double nearest_elevation; // to sea level, among the rows read so far

    float *strip;          // a buffer of rows, followed by space for their mask
    double *precise_strip; // the same rows of f64 elevations as stored, or nullptr
    int max_row_count, first_row, row_count;
    float *row; // the output of rn_convert_pixel_row
    RnRainStatistics rain;

    // If it is set, this reads the stored values instead of `band`.
    RnStatus (*read_pixels)(void *source, RnPixelWindow window, float *pixels);
    void *source;
} RnRasterValues;

// nullptr unless the coordinate system has heights or depths.
OGRSpatialReferenceH rn_find_vertical_system(const RnGdal *gdal);

// Fills `values`, whose `gdal` and `request` are set. The caller frees its buffers.
[[nodiscard]] RnStatus rn_open_raster_values(RnRasterValues *values);

// Two parts of rn_open_raster_values, for values without a band.
[[nodiscard]] RnStatus rn_allocate_raster_strip(RnRasterValues *values, int block_height);
void rn_add_undeclared_missing_values(const RnFileRequest *request, RnRasterMetadata *metadata);

// The mean difference between neighbouring stored values, in the first strip that has any.
[[nodiscard]] RnStatus rn_measure_roughness(RnRasterValues *values, double *roughness);

// Sets `scale` and `offset`. `length_unit` is the georeference's.
[[nodiscard]] RnStatus rn_choose_value_scale(RnRasterValues *values, double length_unit);

// Returns whether the rows read so far call for another datum than the first strip did. If so, it
// sets that datum, and the rows must be read again.
bool rn_revise_raster_datum(RnRasterValues *values);

// The `read_row` callback of an RnPixelSource whose `source` is an RnRasterValues.
const float *rn_read_raster_row(void *source, int row, int first, int count);

// pixel_rows.c: applies any lookup table to a decoded row, and makes rain a valid intensity in
// every pixel. Returns nullptr after an error.
const float *rn_convert_pixel_row(RnRasterValues *values, RnPixelWindow row, const float *pixels);
// Logs the share of NODATA in the rain that has been read, and fails if there was nothing else.
[[nodiscard]] RnStatus rn_report_missing_rain(const RnRasterValues *values);

// netcdf_grid.c: corrects the metadata from GDAL's raster interface, using the variable's
// coordinate arrays and CF attributes.
[[nodiscard]] RnStatus rn_read_netcdf_metadata(RnRasterValues *values);

// ---- georeference.c ----

typedef struct RnGeoreference {
    RnMap map;          // `placed` is false for a file without coordinates
    double length_unit; // m: the unit that heights may be in too; 1 for degrees

    // The pixels, or the grid to which they must be warped, in the map's units.
    int count[2];
    double corner[2], step[2];

    bool needs_warp;
    double transform[6];                               // of the file's pixels
    RnPixelWindow window;                              // the pixels that a warp reads
    OGRSpatialReferenceH source_system, target_system; // without heights; they may be nullptr
    char *plane_crs, *local_crs;                       // the map's WKT, if it is not the file's
} RnGeoreference;

// Uses the request's map, if it has one. Release `result` also after a failure.
[[nodiscard]] RnStatus rn_compute_georeference(RnGdal *gdal, const RnFileRequest *request,
                                               const RnRasterMetadata *metadata, double roughness,
                                               RnGeoreference *result);
void rn_release_georeference(RnGeoreference *georeference);

// ---- warp.c ----

// Makes a projection that is true to scale around `center`, a longitude and latitude in degrees,
// and a grid in it of `pixel_size` metres that covers the raster from (0, 0).
[[nodiscard]] RnStatus rn_plan_local_projection(RnGdal *gdal, const double center[2],
                                                double pixel_size, RnGeoreference *georeference);

// Narrows the georeference's `window` to the pixels within one cell and `margin` pixels of its
// grid.
void rn_find_warp_window(const RnGdal *gdal, int margin, RnGeoreference *georeference);

// Warps to the georeference's grid. `*grid` is malloc'd, with NaN for NODATA.
[[nodiscard]] RnStatus rn_warp_raster(RnRasterValues *values, const RnGeoreference *georeference,
                                      float **grid);

// ---- raster.c ----

typedef struct RnRaster {
    RnGdal gdal;
    const RnFileRequest *request;
    RnRasterValues values;
    RnGeoreference georeference;
    RnPixelSource pixels;
    float *warped; // the reprojected pixels, or nullptr
} RnRaster;

// Positions the raster's `pixels`, given its metadata, and sets the array's domain and map.
[[nodiscard]] RnStatus rn_georeference_raster(RnRaster *raster, double roughness,
                                              RnLoadedArray *array);
// Reads the pixels, reprojects them if necessary, and resamples them as rn_resample does.
[[nodiscard]] RnStatus rn_resample_raster(RnRaster *raster, const RnDomain *domain, float *cells);
// Replaces NaN in `cells` with the request's fill value, and sets the array's `gaps`.
[[nodiscard]] RnStatus rn_fill_nodata_cells(RnRaster *raster, float *cells, RnLoadedArray *array);
void rn_release_raster(RnRaster *raster); // but not its `gdal`
