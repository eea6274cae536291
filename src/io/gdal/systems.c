#include "io/gdal/systems.h"

#include <math.h>

enum { POINTS_PER_AXIS = 17, POINT_COUNT = POINTS_PER_AXIS * POINTS_PER_AXIS };

OGRSpatialReferenceH rn_create_horizontal_system(const char *wkt) {
    OGRSpatialReferenceH system = wkt ? rn_libgdal.OSRNewSpatialReference(wkt) : nullptr;
    if (system) {
        rn_libgdal.OSRStripVertical(system);
        rn_libgdal.OSRSetAxisMappingStrategy(system, OAMS_TRADITIONAL_GIS_ORDER);
    }
    return system;
}

bool rn_is_local_projection(OGRSpatialReferenceH system) {
    const char *name = system ? rn_libgdal.OSRGetName(system) : nullptr;
    return name && strcmp(name, RN_LOCAL_PROJECTION_NAME) == 0;
}

bool rn_transform_bounds(OGRSpatialReferenceH source, OGRSpatialReferenceH target,
                         double central_longitude, RnBounds *bounds) {
    double points[2][POINT_COUNT];
    for (int axis = 0; axis < 2; axis++) {
        const double step = (bounds->high[axis] - bounds->low[axis]) / (POINTS_PER_AXIS - 1);
        for (int k = 0; k < POINT_COUNT; k++) {
            const int index = axis ? k / POINTS_PER_AXIS : k % POINTS_PER_AXIS;
            points[axis][k] = bounds->low[axis] + index * step;
        }
    }
    OGRCoordinateTransformationH transformation =
        rn_libgdal.OCTNewCoordinateTransformation(source, target);
    bool succeeded = transformation && rn_libgdal.OCTTransform(transformation, POINT_COUNT,
                                                               points[0], points[1], nullptr);
    rn_libgdal.OCTDestroyCoordinateTransformation(transformation);
    const bool is_geographic = rn_libgdal.OSRIsGeographic(target);
    for (int k = 0; k < POINT_COUNT && is_geographic; k++)
        points[0][k] = central_longitude + remainder(points[0][k] - central_longitude, 360);
    for (int axis = 0; axis < 2; axis++) {
        bounds->high[axis] = -(bounds->low[axis] = INFINITY);
        for (int k = 0; k < POINT_COUNT; k++) {
            succeeded = succeeded && isfinite(points[axis][k]);
            bounds->low[axis] = fmin(bounds->low[axis], points[axis][k]);
            bounds->high[axis] = fmax(bounds->high[axis], points[axis][k]);
        }
    }
    return succeeded;
}
