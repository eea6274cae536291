// NetCDF variables, through GDAL's multidimensional interface.
#pragma once

#include "io/gdal/raster.h"

// ---- netcdf_grid.c ----

typedef struct RnAttributeText {
    char text[128];
} RnAttributeText;

// The text is empty if the attribute is absent.
RnAttributeText rn_read_text_attribute(GDALMDArrayH array, const char *name);
GDALDataType rn_get_array_type(GDALMDArrayH array);

// Reads a box of an array in its own order. `starts` and `counts` have one value for each
// dimension.
[[nodiscard]] RnStatus rn_read_array_box(RnGdal *gdal, GDALMDArrayH array, const GUInt64 *starts,
                                         const size_t *counts, GDALDataType value_type,
                                         void *values);

// Whether two horizontal dimensions, as they are stored, are in the order (x, y).
bool rn_is_transposed(GDALDimensionH first, GDALDimensionH second);

// Fills `metadata` for an array that is read without GDAL's raster interface.
[[nodiscard]] RnStatus rn_read_array_metadata(RnGdal *gdal, GDALMDArrayH array, GDALDimensionH y,
                                              GDALDimensionH x, RnRasterMetadata *metadata);

// ---- netcdf_time.c ----

typedef struct RnTimeAxis {
    double *times; // s, ascending; malloc'd
    int count;
    bool has_dates;   // the times count from 1970, and otherwise from the start of the run
    bool is_stepwise; // they are the limits of the frames' intervals
} RnTimeAxis;

bool rn_is_time_dimension(GDALDimensionH dimension);
bool rn_has_time_bounds(GDALDimensionH dimension);

// `holds_accumulations` says that the frames are amounts over intervals, and not rates. The caller
// frees `axis->times`, also after a failure.
[[nodiscard]] RnStatus rn_read_time_axis(RnGdal *gdal, GDALGroupH root, GDALMDArrayH array,
                                         GDALDimensionH dimension, const RnFileRequest *request,
                                         bool holds_accumulations, RnTimeAxis *axis);
