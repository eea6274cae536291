// Reprojection by GDAL's warper, for rasters whose pixels are not rectangles on the domain.
#include <math.h>

#include "io/gdal/raster.h"
#include "io/raster/image.h"

enum { POINTS_PER_EDGE = 32, POINT_COUNT = 4 * POINTS_PER_EDGE };
constexpr double MAX_HALF_WIDTH = 1.27e6;   // m: where a transverse Mercator's scale is 2% off
constexpr double MAX_POSITION_ERROR = 0.01; // pixels

// Computes the bounding box of the raster's outline in the target system.
static bool find_bounds(const RnGdal *gdal, const RnGeoreference *georeference, double low[2],
                        double high[2]) {
    const double *transform = georeference->transform;
    double points[2][POINT_COUNT];
    int transformed[POINT_COUNT];
    for (int k = 0; k < POINT_COUNT; k++) {
        const int edge = k / POINTS_PER_EDGE;
        const double fraction = (double)(k % POINTS_PER_EDGE) / (POINTS_PER_EDGE - 1);
        const double column = gdal->size[0] * (edge < 2 ? fraction : edge - 2);
        const double row = gdal->size[1] * (edge < 2 ? edge : fraction);
        points[0][k] = transform[0] + column * transform[1] + row * transform[2];
        points[1][k] = transform[3] + column * transform[4] + row * transform[5];
    }
    OGRCoordinateTransformationH transformation = rn_libgdal.OCTNewCoordinateTransformation(
        georeference->source_system, georeference->target_system);
    if (!transformation)
        return false;
    bool succeeded = rn_libgdal.OCTTransformEx(transformation, POINT_COUNT, points[0], points[1],
                                               nullptr, transformed);
    rn_libgdal.OCTDestroyCoordinateTransformation(transformation);
    for (int axis = 0; axis < 2; axis++) {
        high[axis] = -(low[axis] = INFINITY);
        for (int k = 0; succeeded && k < POINT_COUNT; k++) {
            succeeded = transformed[k];
            low[axis] = fmin(low[axis], points[axis][k]);
            high[axis] = fmax(high[axis], points[axis][k]);
        }
    }
    return succeeded;
}

RnStatus rn_plan_local_projection(RnGdal *gdal, const double center[2], double pixel_size,
                                  RnGeoreference *georeference) {
    OGRSpatialReferenceH system = georeference->target_system =
        rn_libgdal.OSRNewSpatialReference(nullptr);
    rn_libgdal.OSRSetAxisMappingStrategy(system, OAMS_TRADITIONAL_GIS_ORDER);
    rn_libgdal.OSRSetProjCS(system, RN_LOCAL_PROJECTION_NAME);
    rn_libgdal.OSRCopyGeogCSFrom(system, georeference->source_system);
    rn_libgdal.OSRSetTM(system, center[1], center[0], 1, 0, 0);
    double low[2], high[2], corner[2];
    // A raster that spans half of the globe folds over, so its area is checked too.
    if (!(pixel_size > 0) || !find_bounds(gdal, georeference, low, high) ||
        fmax(-low[0], high[0]) > MAX_HALF_WIDTH ||
        pixel_size * pixel_size * gdal->size[0] * gdal->size[1] >
            2 * (high[0] - low[0]) * (high[1] - low[1]))
        return RN_INVALID_FILE(
            gdal, " is too large to project within 2%% of true scale; crop it with gdalwarp -te");
    for (int axis = 0; axis < 2; axis++) {
        georeference->count[axis] =
            (int)fmin(fmax(1, round((high[axis] - low[axis]) / pixel_size)), 1e9);
        georeference->corner[axis] = 0;
        georeference->step[axis] = pixel_size;
        corner[axis] = 0.5 * (low[axis] + high[axis] - georeference->count[axis] * pixel_size);
    }
    rn_libgdal.OSRSetTM(system, center[1], center[0], 1, -corner[0], -corner[1]);
    if (rn_libgdal.OSRExportToWkt(system, &georeference->local_crs) != OGRERR_NONE)
        return RN_GDAL_READ_ERROR(gdal);
    georeference->map = (RnMap){true, .crs = georeference->local_crs, .unit = {1, 1}};
    georeference->needs_warp = true;
    return RN_OK;
}

void rn_find_warp_window(const RnGdal *gdal, int margin, RnGeoreference *georeference) {
    const double *transform = georeference->transform;
    RnBounds bounds;
    for (int axis = 0; axis < 2; axis++) {
        const double corner = georeference->corner[axis], step = georeference->step[axis];
        bounds.low[axis] = corner - step;
        bounds.high[axis] = corner + (georeference->count[axis] + 1) * step;
    }
    const double center_x =
        transform[0] + 0.5 * (gdal->size[0] * transform[1] + gdal->size[1] * transform[2]);
    double inverse[6];
    if (!rn_libgdal.GDALInvGeoTransform(georeference->transform, inverse) ||
        (georeference->source_system && georeference->target_system &&
         !rn_transform_bounds(georeference->target_system, georeference->source_system, center_x,
                              &bounds)))
        return;
    int first[2], end[2];
    for (int axis = 0; axis < 2; axis++) {
        const double *row = axis ? inverse + 3 : inverse;
        double low = row[0], high = row[0];
        for (int k = 0; k < 2; k++) {
            low += fmin(row[1 + k] * bounds.low[k], row[1 + k] * bounds.high[k]);
            high += fmax(row[1 + k] * bounds.low[k], row[1 + k] * bounds.high[k]);
        }
        first[axis] = (int)fmin(fmax(floor(low) - margin, 0), gdal->size[axis] - 1);
        end[axis] = (int)fmin(fmax(ceil(high) + margin, first[axis] + 1), gdal->size[axis]);
    }
    georeference->window =
        (RnPixelWindow){first[0], first[1], end[0] - first[0], end[1] - first[1]};
}

// Filled with NaN, which is its NODATA value.
static GDALDatasetH create_in_memory(const int size[2], const double transform[6],
                                     OGRSpatialReferenceH system) {
    GDALDatasetH dataset = rn_libgdal.GDALCreate(rn_libgdal.GDALGetDriverByName("MEM"), "", size[0],
                                                 size[1], 1, GDT_Float32, nullptr);
    if (!dataset)
        return nullptr;
    rn_libgdal.GDALSetGeoTransform(dataset, (double *)transform);
    rn_libgdal.GDALSetSpatialRef(dataset, system);
    GDALRasterBandH band = rn_libgdal.GDALGetRasterBand(dataset, 1);
    rn_libgdal.GDALSetRasterNoDataValue(band, NAN);
    rn_libgdal.GDALFillRaster(band, NAN, 0);
    return dataset;
}

// The values are decoded first, because the warper would interpolate sentinels and wrapped bytes.
static RnStatus warp_datasets(RnRasterValues *values, GDALDatasetH source, GDALDatasetH target,
                              const RnGeoreference *georeference, float *grid) {
    RnGdal *gdal = values->gdal;
    const RnPixelWindow window = georeference->window;
    const int width = window.width, *count = georeference->count;
    for (int row = 0; row < window.height; row++) {
        const float *pixels = rn_read_raster_row(values, window.row + row, window.column, width);
        if (!pixels)
            return RN_INVALID;
        if (rn_libgdal.GDALRasterIO(rn_libgdal.GDALGetRasterBand(source, 1), GF_Write, 0, row,
                                    width, 1, (void *)pixels, width, 1, GDT_Float32, 0,
                                    0) != CE_None)
            return RN_GDAL_READ_ERROR(gdal);
    }
    // A terrain keeps its resolution, which GDAL would misjudge from the bounding box, and blur.
    GDALWarpOptions *options = rn_libgdal.GDALCreateWarpOptions();
    for (int axis = 0; axis < 2 && !values->request->map.placed; axis++)
        options->papszWarpOptions =
            rn_libgdal.CSLAddString(options->papszWarpOptions, axis ? "YSCALE=1" : "XSCALE=1");
    const bool succeeded =
        rn_libgdal.GDALReprojectImage(
            source, nullptr, target, nullptr,
            rn_is_piecewise_constant(values->request) ? GRA_Average : GRA_Bilinear, 0,
            MAX_POSITION_ERROR, nullptr, nullptr, options) == CE_None &&
        rn_libgdal.GDALRasterIO(rn_libgdal.GDALGetRasterBand(target, 1), GF_Read, 0, 0, count[0],
                                count[1], grid, count[0], count[1], GDT_Float32, 0, 0) == CE_None;
    rn_libgdal.GDALDestroyWarpOptions(options);
    return succeeded ? RN_OK
                     : RN_INVALID_FILE(gdal, " cannot be reprojected (%s)",
                                       rn_libgdal.CPLGetLastErrorMsg());
}

RnStatus rn_warp_raster(RnRasterValues *values, const RnGeoreference *georeference, float **grid) {
    RnGdal *gdal = values->gdal;
    const int *count = georeference->count;
    const RnPixelWindow window = georeference->window;
    const double pixel_count =
        fmax((double)window.width * window.height, (double)count[0] * count[1]);
    if (pixel_count > RN_MAX_PIXEL_COUNT)
        return RN_INVALID_FILE(gdal,
                               " requires %.0f pixels for reprojection; the limit is %d, so crop "
                               "it, or project it with gdalwarp -t_srs",
                               pixel_count, RN_MAX_PIXEL_COUNT);
    const double transform[6] = {
        georeference->corner[0], georeference->step[0], 0, georeference->corner[1], 0,
        georeference->step[1]};
    const bool reprojects = georeference->target_system; // otherwise it only rotates
    double source_transform[6];
    memcpy(source_transform, georeference->transform, sizeof source_transform);
    for (int k = 0; k < 6; k += 3)
        source_transform[k] +=
            window.column * source_transform[k + 1] + window.row * source_transform[k + 2];
    GDALDatasetH source = create_in_memory((int[]){window.width, window.height}, source_transform,
                                           reprojects ? georeference->source_system : nullptr);
    GDALDatasetH target = create_in_memory(count, transform, georeference->target_system);
    *grid = rn_malloc_huge_pages((size_t)count[0] * (size_t)count[1] * sizeof **grid);
    const RnStatus status = source && target && *grid
                                ? warp_datasets(values, source, target, georeference, *grid)
                                : RN_READER_OUT_OF_MEMORY(gdal);
    rn_libgdal.GDALClose(source);
    rn_libgdal.GDALClose(target);
    return status;
}
