// Georeferencing: a raster's position, the ground length of its map units, and whether it must be
// reprojected.
#include <math.h>

#include "io/gdal/raster.h"
#include "io/units.h"

constexpr double DEGREE = M_PI / 180;
constexpr double FOOT = 0.3048;
constexpr double US_FOOT = 1200.0 / 3937;
constexpr double MAX_SCALE_ERROR = 0.01; // within this, a projection is used unchanged
constexpr double MAX_CORNER_SCALE_ERROR = 0.02;
constexpr double UNIT_TOLERANCE = 1e-5; // relative: files call the US survey foot "ft" too

// In this file, a coordinate unit is its length in metres, 0 for degrees, or NaN if unknown.
typedef struct Footprint {
    RnGdal *gdal;
    const RnFileRequest *request;
    RnGeoreference *result;
    OGRCoordinateTransformationH to_geographic;  // nullptr unless it is projected
    double low[2], high[2], step[2];             // in the map's units
    double radius, flattening, radians_per_unit; // of the ellipsoid
} Footprint;

// ---- Coordinate systems and units ----

static void assume_wgs84(OGRSpatialReferenceH *system) {
    if (!*system)
        *system = rn_create_horizontal_system(SRS_WKT_WGS84_LAT_LONG);
}

static double get_system_unit(OGRSpatialReferenceH system) {
    return rn_libgdal.OSRIsGeographic(system) ? 0 : rn_libgdal.OSRGetLinearUnits(system, nullptr);
}

static bool is_same_unit(double a, double b) {
    return fabs(a - b) <= UNIT_TOLERANCE * a;
}

static void convert_axis(RnGeoreference *result, int axis, double from, double to) {
    for (int k = 0; k < 3 && !is_same_unit(from, to); k++)
        result->transform[3 * axis + k] *= from / to;
}

static RnStatus parse_axis_unit(RnGdal *gdal, const char *name, double *unit) {
    *unit = 0;
    if (strncasecmp(name, "deg", 3) == 0)
        return RN_OK;
    RnUnitConversion conversion;
    RN_TRY(rn_find_unit_conversion(gdal->context, name, "m", &conversion));
    *unit = conversion.scale;
    return conversion.match == RN_UNIT_CONVERTIBLE
               ? RN_OK
               : RN_INVALID_FILE(
                     gdal,
                     " has coordinates in \"%.40s\", expected a length or degrees; set \"units\"",
                     name);
}

// The coordinate system's unit, or else the scene's, or else that of the coordinate arrays. The
// transform is converted to it.
static RnStatus find_unit(const Footprint *footprint, const RnRasterMetadata *metadata,
                          double *unit) {
    const double scene_units[] = {NAN, 1, FOOT, US_FOOT, 0};
    RnGdal *gdal = footprint->gdal;
    OGRSpatialReferenceH system = footprint->result->source_system;
    const double scene_unit = scene_units[footprint->request->units];
    *unit = system ? get_system_unit(system) : scene_unit;
    if (!isnan(scene_unit) && !is_same_unit(*unit, scene_unit))
        return RN_INVALID_FILE(gdal, " is in %s, whose unit differs from the option \"units\"",
                               rn_libgdal.OSRGetName(system));
    for (int axis = 0; axis < 2 && (system || isnan(scene_unit)); axis++) {
        const char *name = metadata->axis_units[*metadata->axis_units[axis] ? axis : 1 - axis];
        double axis_unit;
        if (!*name)
            continue;
        const RnStatus status = parse_axis_unit(gdal, name, &axis_unit);
        if (status != RN_OK && !isnan(scene_unit))
            continue;
        RN_TRY(status);
        *unit = isnan(*unit) ? axis_unit : *unit;
        if (!*unit != !axis_unit)
            return RN_INVALID_FILE(gdal, " has its %c in \"%s\", but its %s in %s", "xy"[axis],
                                   name, system ? "coordinate system" : "x",
                                   *unit ? "a unit of length" : "degrees");
        convert_axis(footprint->result, axis, axis_unit, *unit);
    }
    return RN_OK;
}

// ---- The grid ----

// Uses the file's grid or, if it is rotated, a north-up bounding grid with pixels of equal area.
static void set_grid(Footprint *footprint) {
    RnGeoreference *result = footprint->result;
    const double *transform = result->transform;
    const int *size = footprint->gdal->size;
    const double area = fabs(transform[1] * transform[5] - transform[2] * transform[4]);
    const bool is_rotated = !(fabs(transform[2]) + fabs(transform[4]) < 1e-9 * fabs(transform[1]));
    result->needs_warp |= is_rotated;
    for (int axis = 0; axis < 2; axis++) {
        const double *row = axis ? transform + 3 : transform;
        const double along_columns = size[0] * row[1], along_rows = size[1] * row[2];
        footprint->low[axis] = row[0] + fmin(along_columns, 0) + fmin(along_rows, 0);
        footprint->high[axis] = row[0] + fmax(along_columns, 0) + fmax(along_rows, 0);
        footprint->step[axis] = is_rotated ? sqrt(area) : fabs(row[1 + axis]);
        const double count =
            round((footprint->high[axis] - footprint->low[axis]) / footprint->step[axis]);
        result->count[axis] = is_rotated ? (int)fmin(fmax(count, 1), 1e9) : size[axis];
        result->corner[axis] = is_rotated ? footprint->low[axis] : row[0];
        result->step[axis] = is_rotated ? footprint->step[axis] : row[1 + axis];
    }
}

// ---- A raster that defines the map ----

typedef struct Distortion {
    double position[2]; // degrees of longitude and latitude
    double scale[2];    // metres per map unit along x and y; NaN outside the projection
    double shear;       // the cosine of the angle between those axes on the ground
} Distortion;

// Evaluates the distortion at fractional raster coordinates, from the ellipsoid's radii of
// curvature.
static Distortion measure_distortion(const Footprint *footprint, double x_fraction,
                                     double y_fraction) {
    const double x = footprint->low[0] + x_fraction * (footprint->high[0] - footprint->low[0]);
    const double y = footprint->low[1] + y_fraction * (footprint->high[1] - footprint->low[1]);
    const double *delta = footprint->step;
    double east[3] = {x, x + delta[0], x}, north[3] = {y, y, y + delta[1]};
    if (footprint->to_geographic &&
        !rn_libgdal.OCTTransform(footprint->to_geographic, 3, east, north, nullptr))
        return (Distortion){.scale = {NAN, NAN}};
    const double latitude = north[0] * footprint->radians_per_unit;
    const double e2 = footprint->flattening * (2 - footprint->flattening);
    const double w2 = 1 - e2 * sin(latitude) * sin(latitude),
                 prime_vertical_radius = footprint->radius / sqrt(w2);
    Distortion distortion = {
        .position = {east[0] * footprint->radians_per_unit / DEGREE, latitude / DEGREE}};
    double eastward[2], northward[2];
    for (int axis = 0; axis < 2; axis++) {
        eastward[axis] =
            prime_vertical_radius * cos(latitude) / delta[axis] *
            remainder((east[axis + 1] - east[0]) * footprint->radians_per_unit, 2 * M_PI);
        northward[axis] = prime_vertical_radius * (1 - e2) / w2 / delta[axis] *
                          (north[axis + 1] - north[0]) * footprint->radians_per_unit;
        distortion.scale[axis] = hypot(eastward[axis], northward[axis]);
    }
    distortion.shear = (eastward[0] * eastward[1] + northward[0] * northward[1]) /
                       (distortion.scale[0] * distortion.scale[1]);
    return distortion;
}

static bool has_scale(const Distortion *distortion, const double scale[2], double tolerance) {
    return fabs(distortion->scale[0] / scale[0] - 1) <= tolerance &&
           fabs(distortion->scale[1] / scale[1] - 1) <= tolerance &&
           fabs(distortion->shear) <= 2 * tolerance; // which stretches a diagonal by half of it
}

static bool has_scale_at_corners(const Footprint *footprint, const double scale[2]) {
    for (int k = 0; k < 4; k++) {
        const Distortion corner = measure_distortion(footprint, k & 1, k >> 1);
        if (!has_scale(&corner, scale, MAX_CORNER_SCALE_ERROR))
            return false;
    }
    return true;
}

// A map that is true to scale keeps its coordinates. One with a uniform scale, such as a small area
// in degrees or Web Mercator, becomes metres from its corner. Any other is reprojected.
static RnStatus choose_map(const Footprint *footprint, double unit) {
    RnGeoreference *result = footprint->result;
    RnMap *map = &result->map;
    const double *low = footprint->low, *high = footprint->high;
    map->unit[0] = map->unit[1] = unit;
    if (!unit && !(low[1] * footprint->radians_per_unit > -1.6 &&
                   high[1] * footprint->radians_per_unit < 1.6))
        return RN_INVALID_FILE(footprint->gdal,
                               " is in degrees, but y ranges from %g to %g, expected latitudes",
                               low[1], high[1]);
    if (unit && !footprint->to_geographic)
        return RN_OK;
    const Distortion center = measure_distortion(footprint, 0.5, 0.5);
    if (unit && (!isfinite(center.shear + center.scale[0]) ||
                 (has_scale(&center, map->unit, MAX_SCALE_ERROR) &&
                  has_scale_at_corners(footprint, map->unit))))
        return RN_OK;
    if (has_scale(&center, center.scale, MAX_SCALE_ERROR) &&
        has_scale_at_corners(footprint, center.scale)) {
        memcpy(map->unit, center.scale, sizeof map->unit);
        memcpy(map->corner, low, sizeof map->corner);
        return RN_OK;
    }
    const double area = footprint->step[0] * center.scale[0] * footprint->step[1] *
                        center.scale[1] * sqrt(1 - center.shear * center.shear);
    assume_wgs84(&result->source_system);
    return rn_plan_local_projection(footprint->gdal, center.position, sqrt(area), result);
}

// Small coordinates may be degrees or metres. Assume degrees if, read as metres, the mean slope
// exceeds 1, or a laboratory-sized raster lies far from the origin.
static bool may_be_degrees(const Footprint *footprint, double roughness) {
    const double *low = footprint->low, *high = footprint->high, step = footprint->step[0];
    const double distance = hypot(low[0] + high[0], low[1] + high[1]) / 2;
    return low[0] > -181 && high[0] < 361 && low[1] > -91 && high[1] < 91 && step < 1 &&
           (roughness > step ||
            (step < 0.02 && distance > 3 * hypot(high[0] - low[0], high[1] - low[1])));
}

static RnStatus define_map(Footprint *footprint, double unit, double roughness) {
    OGRSpatialReferenceH system = footprint->result->source_system;
    set_grid(footprint);
    if (isnan(unit) && footprint->request->use == RN_USE_TERRAIN &&
        may_be_degrees(footprint, roughness))
        return RN_INVALID_FILE(
            footprint->gdal,
            " has no coordinate system, and its cells of %g at (%g, %g) look like degrees, not "
            "metres; write {file: ..., units: degrees} or {file: ..., units: metres}",
            footprint->step[0], footprint->low[0], footprint->low[1]);
    unit = isnan(unit) ? 1 : unit;
    footprint->result->map.in_degrees = !unit;
    footprint->result->length_unit = unit ? unit : 1;
    const bool is_projected = system && rn_libgdal.OSRIsProjected(system);
    if (is_projected || (system && !unit)) {
        const double inverse_flattening = rn_libgdal.OSRGetInvFlattening(system, nullptr);
        footprint->radius = rn_libgdal.OSRGetSemiMajor(system, nullptr);
        footprint->flattening = inverse_flattening ? 1 / inverse_flattening : 0;
        footprint->radians_per_unit = rn_libgdal.OSRGetAngularUnits(system, nullptr);
    }
    OGRSpatialReferenceH geographic_system =
        is_projected ? rn_libgdal.OSRCloneGeogCS(system) : nullptr;
    if (geographic_system) {
        rn_libgdal.OSRSetAxisMappingStrategy(geographic_system, OAMS_TRADITIONAL_GIS_ORDER);
        footprint->to_geographic =
            rn_libgdal.OCTNewCoordinateTransformation(system, geographic_system);
        rn_libgdal.OSRRelease(geographic_system);
    }
    const RnStatus status = choose_map(footprint, unit);
    rn_libgdal.OCTDestroyCoordinateTransformation(footprint->to_geographic);
    return status;
}

// ---- A raster on the terrain's map ----

// A series is warped for every frame, so its grid is no finer than its pixels need.
static void set_domain_grid(const Footprint *footprint) {
    enum { SAMPLES_PER_PIXEL = 64 };
    RnGeoreference *result = footprint->result;
    const RnMap *map = &result->map;
    const RnDomain *domain = &footprint->request->domain;
    for (int axis = 0; axis < 2; axis++) {
        result->count[axis] = domain->cells[axis];
        result->corner[axis] = map->corner[axis] + domain->origin[axis] / map->unit[axis];
        result->step[axis] = domain->size[axis] / domain->cells[axis] / map->unit[axis];
    }
    rn_find_warp_window(footprint->gdal, rn_is_piecewise_constant(footprint->request) ? 0 : 2,
                        result);
    const int max_count =
        SAMPLES_PER_PIXEL * rn_max_int(result->window.width, result->window.height);
    for (int axis = 0; axis < 2 && footprint->request->use == RN_USE_SERIES; axis++) {
        result->count[axis] = rn_min_int(domain->cells[axis], max_count);
        result->step[axis] = domain->size[axis] / result->count[axis] / map->unit[axis];
    }
}

// If either the raster or the terrain has no coordinate system, it is assumed to share the other's.
static RnStatus use_terrain_map(Footprint *footprint, double unit) {
    RnGeoreference *result = footprint->result;
    const RnMap *map = &footprint->request->map;
    OGRSpatialReferenceH *source = &result->source_system, *target = &result->target_system;
    *target = rn_create_horizontal_system(map->crs);
    const double terrain_unit = *target           ? get_system_unit(*target)
                                : map->in_degrees ? 0
                                                  : map->unit[0];
    unit = isnan(unit) ? terrain_unit : unit;
    if (!unit != !terrain_unit)
        assume_wgs84(unit ? target : source);
    if (!*source && rn_is_local_projection(*target))
        return RN_INVALID_FILE(footprint->gdal,
                               " has no coordinate system, and the terrain was reprojected; "
                               "assign one, or set \"units: degrees\"");
    if (*source && *target) {
        result->needs_warp = !rn_libgdal.OSRIsSame(*source, *target);
    } else if (!unit != !terrain_unit) {
        return RN_INVALID_FILE(
            footprint->gdal,
            " is in %s, and the terrain in %s with no coordinate system to relate them",
            unit ? "a unit of length" : "degrees", unit ? "degrees" : "a unit of length");
    } else {
        for (int axis = 0; axis < 2; axis++)
            convert_axis(result, axis, unit, terrain_unit);
    }
    result->map = *map;
    result->length_unit = unit ? unit : 1;
    set_grid(footprint);
    if (result->needs_warp)
        set_domain_grid(footprint);
    return RN_OK;
}

RnStatus rn_compute_georeference(RnGdal *gdal, const RnFileRequest *request,
                                 const RnRasterMetadata *metadata, double roughness,
                                 RnGeoreference *result) {
    *result = (RnGeoreference){.length_unit = 1, .window = {0, 0, gdal->size[0], gdal->size[1]}};
    if (!metadata->has_transform)
        return rn_libgdal.GDALGetGCPCount(gdal->dataset)
                   ? RN_INVALID_FILE(gdal,
                                     " is positioned by control points; rectify it with gdalwarp")
                   : RN_OK;
    const double *transform =
        memcpy(result->transform, metadata->transform, sizeof result->transform);
    const double area = transform[1] * transform[5] - transform[2] * transform[4];
    if (!area || !isfinite(area + transform[0] + transform[3]))
        return RN_INVALID_FILE(
            gdal, " has pixels of %g x %g from (%g, %g), expected a finite size above zero",
            transform[1], transform[5], transform[0], transform[3]);
    const char *wkt = rn_libgdal.GDALGetProjectionRef(gdal->dataset);
    result->map = (RnMap){true, .crs = wkt && *wkt ? wkt : nullptr};
    result->source_system = rn_create_horizontal_system(result->map.crs);
    // Heights become metres upwards, so the outputs must not claim a system of depths or of feet.
    OGRSpatialReferenceH system = rn_find_vertical_system(gdal);
    if (result->source_system && system &&
        (metadata->is_depth ||
         rn_libgdal.OSRGetTargetLinearUnits(system, "VERT_CS", nullptr) != 1) &&
        rn_libgdal.OSRExportToWkt(result->source_system, &result->plane_crs) == OGRERR_NONE)
        result->map.crs = result->plane_crs;
    Footprint footprint = {gdal,
                           request,
                           result,
                           .radius = 6378137,
                           .flattening = 1 / 298.257223563,
                           .radians_per_unit = DEGREE}; // WGS 84
    double unit;
    RN_TRY(find_unit(&footprint, metadata, &unit));
    return request->map.placed ? use_terrain_map(&footprint, unit)
                               : define_map(&footprint, unit, roughness);
}

void rn_release_georeference(RnGeoreference *georeference) {
    if (georeference->source_system)
        rn_libgdal.OSRRelease(georeference->source_system);
    if (georeference->target_system)
        rn_libgdal.OSRRelease(georeference->target_system);
    rn_libgdal.VSIFree(georeference->local_crs);
    rn_libgdal.VSIFree(georeference->plane_crs);
}
