#include "io/gdal/layer.h"

#include <math.h>

#include "core/text.h"

enum { SHAPEFILE_NAME_LENGTH = 10, MARGIN_CELLS = 2, BATCH_SIZE = 256 };

// ---- Layers and attributes ----

// The extension alone selects the driver, because others, such as VRT, open the files that they
// name.
static RnStatus open_dataset(RnGdal *gdal) {
    const char *driver = rn_has_extension(gdal->path, ".shp")    ? "ESRI Shapefile"
                         : rn_has_extension(gdal->path, ".gpkg") ? "GPKG"
                                                                 : "GeoJSON";
    gdal->dataset = rn_libgdal.GDALOpenEx(gdal->path, GDAL_OF_VECTOR | GDAL_OF_VERBOSE_ERROR,
                                          (const char *[]){driver, nullptr}, nullptr, nullptr);
    return gdal->dataset ? RN_OK : RN_GDAL_READ_ERROR(gdal);
}

static RnStatus choose_layer(RnVectorLayer *layer) {
    const RnGdal *gdal = &layer->gdal;
    const char *requested_name = layer->request->layer;
    RnSuggestion suggestion = rn_begin_suggestion(requested_name);
    int match_count = 0;
    for (int k = 0; k < rn_libgdal.GDALDatasetGetLayerCount(gdal->dataset); k++) {
        OGRLayerH handle = rn_libgdal.GDALDatasetGetLayer(gdal->dataset, k);
        if (!handle || rn_libgdal.OGR_L_GetGeomType(handle) == wkbNone) // a table of styles
            continue;
        const char *name = rn_libgdal.OGR_L_GetName(handle);
        rn_add_candidate(&suggestion, name, strlen(name));
        if (!*requested_name || strcasecmp(name, requested_name) == 0) {
            layer->handle = handle;
            match_count++;
        }
    }
    if (match_count == 1)
        return RN_OK;
    if (match_count > 1)
        return RN_INVALID_FILE(gdal, " has several layers (%s); choose one with \"layer\"",
                               suggestion.candidates.text);
    return *suggestion.candidates.text
               ? RN_INVALID_FILE(gdal, " has no layer \"%s\" (%s)", requested_name,
                                 rn_format_suggestion(&suggestion).text)
               : RN_INVALID_FILE(gdal, " has no layer with geometries");
}

static const char *get_field_name(OGRFeatureDefnH schema, int index) {
    return rn_libgdal.OGR_Fld_GetNameRef(rn_libgdal.OGR_FD_GetFieldDefn(schema, index));
}

// The exact name is tried first, then any letter case, and then a Shapefile's truncation, which
// also survives a conversion to another format.
static int find_field(OGRFeatureDefnH schema, const char *name) {
    for (int attempt = 0; attempt < 3; attempt++) {
        for (int index = 0; index < rn_libgdal.OGR_FD_GetFieldCount(schema); index++) {
            const char *field = get_field_name(schema, index);
            if (attempt < 2 ? (attempt ? strcasecmp : strcmp)(field, name) == 0
                            : strlen(field) == SHAPEFILE_NAME_LENGTH &&
                                  strncasecmp(field, name, SHAPEFILE_NAME_LENGTH) == 0)
                return index;
        }
    }
    return -1;
}

static RnStatus reject_attribute(const RnVectorLayer *layer, OGRFeatureDefnH schema,
                                 const char *name) {
    RnSuggestion suggestion = rn_begin_suggestion(name);
    for (int index = 0; index < rn_libgdal.OGR_FD_GetFieldCount(schema); index++)
        rn_add_candidate(&suggestion, get_field_name(schema, index),
                         strlen(get_field_name(schema, index)));
    return RN_INVALID_FILE(&layer->gdal,
                           " has no attribute \"%s\" (it has %s); give the value in the scene, or "
                           "choose a column with {attribute: NAME}",
                           name, *suggestion.candidates.text ? suggestion.candidates.text : "none");
}

static RnStatus find_attributes(RnVectorLayer *layer) {
    OGRFeatureDefnH schema = rn_libgdal.OGR_L_GetLayerDefn(layer->handle);
    char lines[sizeof layer->request->attributes];
    memcpy(lines, layer->request->attributes, sizeof lines);
    for (char *line = lines, *end;
         layer->attribute_count < RN_MAX_ATTRIBUTE_COUNT && (end = strchr(line, '\n'));
         line = end + 1) {
        *end = 0;
        const int index = find_field(schema, line + 1);
        if (index < 0 && *line == '!')
            return reject_attribute(layer, schema, line + 1);
        layer->field_indices[layer->attribute_count++] = index;
    }
    return RN_OK;
}

// ---- Coordinates ----

// The domain with a margin, in which a line may still mark one of its edges.
static RnBounds get_domain_bounds(const RnDomain *domain) {
    RnBounds bounds;
    for (int axis = 0; axis < 2; axis++) {
        const double margin = MARGIN_CELLS * domain->size[axis] / domain->cells[axis];
        bounds.low[axis] = domain->origin[axis] - margin;
        bounds.high[axis] = domain->origin[axis] + domain->size[axis] + margin;
    }
    return bounds;
}

void rn_close_vector_layer(RnVectorLayer *layer) {
    rn_libgdal.OCTDestroyCoordinateTransformation(layer->transformation);
    layer->transformation = nullptr;
}

void rn_assume_terrain_system(RnVectorLayer *layer) {
    const RnMap *map = &layer->request->map;
    rn_close_vector_layer(layer);
    layer->system_note = layer->may_lack_system
                             ? "both as longitudes and latitudes and in the terrain's coordinates"
                             : "and without a coordinate system they are taken in the terrain's";
    layer->may_lack_system = layer->is_geographic = false;
    layer->search_bounds = (RnBounds){{-INFINITY, -INFINITY}, {INFINITY, INFINITY}};
    for (int axis = 0; axis < 2; axis++) {
        layer->corner[axis] = map->corner[axis];
        layer->unit[axis] = map->placed ? map->unit[axis] : 1;
    }
    layer->elevation_unit = map->in_degrees || fabs(layer->unit[0] - 1) < 1e-5 ? 1 : NAN;
}

// A GeoPackage has placeholders for a layer without a system.
static OGRSpatialReferenceH find_layer_system(const RnVectorLayer *layer) {
    OGRSpatialReferenceH system = rn_libgdal.OGR_L_GetSpatialRef(layer->handle);
    const char *name = system ? rn_libgdal.OSRGetName(system) : nullptr;
    const bool is_defined =
        name && strncasecmp(name, "Undefined", strlen("Undefined")) != 0 &&
        (rn_libgdal.OSRIsProjected(system) || rn_libgdal.OSRIsGeographic(system));
    return is_defined ? system : nullptr;
}

// PROJ would open the grid that such a definition names. Web Mercator has the empty grid "@null".
static bool names_grid_file(const char *wkt) {
    for (const char *grids = wkt; (grids = strstr(grids, "grids=")); grids++)
        if (strncmp(grids, "grids=@null ", strlen("grids=@null ")) != 0)
            return true;
    return strstr(wkt, "PROJ4_GRIDS") || strstr(wkt, "PARAMETERFILE");
}

static RnStatus plan_reprojection(RnVectorLayer *layer, OGRSpatialReferenceH source,
                                  OGRSpatialReferenceH target) {
    if (rn_libgdal.OSRIsSame(source, target))
        return RN_OK;
    layer->transformation = rn_libgdal.OCTNewCoordinateTransformation(source, target);
    if (!layer->transformation)
        return RN_INVALID_FILE(&layer->gdal, " cannot be reprojected (%s)",
                               rn_libgdal.CPLGetLastErrorMsg());
    const RnDomain *domain = &layer->request->domain;
    RnBounds bounds = get_domain_bounds(domain);
    for (int axis = 0; axis < 2; axis++) {
        const double margin = 0.1 * domain->size[axis]; // for edges that curve in the other system
        bounds.low[axis] = layer->corner[axis] + (bounds.low[axis] - margin) / layer->unit[axis];
        bounds.high[axis] = layer->corner[axis] + (bounds.high[axis] + margin) / layer->unit[axis];
    }
    if (rn_transform_bounds(target, source, 0, &bounds))
        layer->search_bounds = bounds;
    return RN_OK;
}

static RnStatus relate_systems(RnVectorLayer *layer, OGRSpatialReferenceH source,
                               OGRSpatialReferenceH target) {
    const bool is_geographic = rn_libgdal.OSRIsGeographic(source);
    const bool is_default = is_geographic && rn_gdal_has_driver(&layer->gdal, "GeoJSON");
    if (!target && is_default) {
        layer->system_note = "and the terrain has no coordinate system to reproject them to";
        return RN_OK;
    }
    if (!target && is_geographic)
        return RN_INVALID_FILE(&layer->gdal, " is in degrees, and the terrain has no coordinate "
                                             "system to reproject it to; assign one to \"bed\"");
    const double unit = is_geographic ? 1 : rn_libgdal.OSRGetLinearUnits(source, nullptr);
    layer->elevation_unit = unit == 1 ? 1 : NAN;
    layer->system_note = "in the file's coordinate system";
    layer->is_geographic = is_geographic;
    layer->may_lack_system = is_default && !rn_is_local_projection(target);
    if (target)
        return plan_reprojection(layer, source, target);
    // Files call the US survey foot "ft" too, so a unit that is nearly the terrain's is the same.
    for (int axis = 0; axis < 2 && fabs(unit / layer->unit[axis] - 1) > 1e-5; axis++)
        layer->unit[axis] = unit;
    return RN_OK;
}

static RnStatus read_system(RnVectorLayer *layer, OGRSpatialReferenceH target) {
    OGRSpatialReferenceH system = find_layer_system(layer);
    if (!system)
        return rn_is_local_projection(target)
                   ? RN_INVALID_FILE(&layer->gdal, " has no coordinate system, and the terrain was "
                                                   "reprojected; assign one")
                   : RN_OK;
    char *wkt = nullptr;
    rn_libgdal.OSRExportToWktEx(system, &wkt, (const char *[]){"FORMAT=WKT2", nullptr});
    OGRSpatialReferenceH source =
        wkt && !names_grid_file(wkt) ? rn_create_horizontal_system(wkt) : nullptr;
    rn_libgdal.VSIFree(wkt);
    if (!source)
        return RN_INVALID_FILE(&layer->gdal, " has a coordinate system that is invalid or names a "
                                             "grid file; assign it an EPSG code");
    const RnStatus status = relate_systems(layer, source, target);
    rn_libgdal.OSRRelease(source);
    if (rn_libgdal.OSRIsVertical(system))
        layer->elevation_unit = rn_libgdal.OSRGetTargetLinearUnits(system, "VERT_CS", nullptr);
    return status;
}

RnStatus rn_open_vector_layer(RnVectorLayer *layer) {
    RN_TRY(open_dataset(&layer->gdal));
    RN_TRY(choose_layer(layer));
    RN_TRY(find_attributes(layer));
    rn_assume_terrain_system(layer);
    const RnMap *map = &layer->request->map;
    OGRSpatialReferenceH target = rn_create_horizontal_system(
        map->crs || !map->in_degrees ? map->crs : SRS_WKT_WGS84_LAT_LONG);
    const RnStatus status = read_system(layer, target);
    if (target)
        rn_libgdal.OSRRelease(target);
    return status;
}

bool rn_is_far_from_domain(const RnVectorLayer *layer, const OGREnvelope *envelope) {
    const RnBounds *bounds = &layer->search_bounds;
    const bool may_wrap = layer->is_geographic && (envelope->MaxX > 180 || envelope->MinX < -180);
    return envelope->MaxY < bounds->low[1] || envelope->MinY > bounds->high[1] ||
           (!may_wrap && (envelope->MaxX < bounds->low[0] || envelope->MinX > bounds->high[0]));
}

static bool reproject_points(const RnVectorLayer *layer, double (*points)[2], int count) {
    for (int first = 0; first < count; first += BATCH_SIZE) {
        const int size = rn_min_int(BATCH_SIZE, count - first);
        double x[BATCH_SIZE], y[BATCH_SIZE];
        for (int k = 0; k < size; k++) {
            x[k] = points[first + k][0];
            y[k] = points[first + k][1];
        }
        if (!rn_libgdal.OCTTransform(layer->transformation, size, x, y, nullptr))
            return false;
        for (int k = 0; k < size; k++) {
            points[first + k][0] = x[k];
            points[first + k][1] = y[k];
        }
    }
    return true;
}

bool rn_transform_to_domain(const RnVectorLayer *layer, double (*points)[2], int count,
                            bool *is_in_domain) {
    if (layer->transformation && !reproject_points(layer, points, count))
        return false;
    const RnBounds bounds = get_domain_bounds(&layer->request->domain);
    *is_in_domain = true;
    for (int axis = 0; axis < 2; axis++) {
        bool reaches_low = false, reaches_high = false;
        for (int k = 0; k < count; k++) {
            const double value = (points[k][axis] - layer->corner[axis]) * layer->unit[axis];
            if (!isfinite(value))
                return false;
            points[k][axis] = value;
            reaches_low |= value >= bounds.low[axis];
            reaches_high |= value <= bounds.high[axis];
        }
        *is_in_domain &= reaches_low && reaches_high;
    }
    return true;
}
