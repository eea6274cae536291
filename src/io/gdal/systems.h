// Coordinate systems, as rasters and vector files share them.
#pragma once

#include "io/gdal/dataset.h"

#define RN_LOCAL_PROJECTION_NAME "Runnel local transverse Mercator"

typedef struct RnBounds {
    double low[2], high[2];
} RnBounds;

// Returns nullptr if `wkt` is. Strips the vertical component, and forces (x, y) axis order.
OGRSpatialReferenceH rn_create_horizontal_system(const char *wkt);

// Whether `system`, which may be nullptr, is the one to which a terrain was reprojected.
bool rn_is_local_projection(OGRSpatialReferenceH system);

// Replaces `bounds` with the bounding box of their image in `target`, or returns false. Longitudes
// are counted within 180 degrees of `central_longitude`.
bool rn_transform_bounds(OGRSpatialReferenceH source, OGRSpatialReferenceH target,
                         double central_longitude, RnBounds *bounds);
