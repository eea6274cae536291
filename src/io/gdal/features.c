// Polygons, polylines and their attributes from GeoJSON, Shapefile and GeoPackage files.
#include <math.h>

#include "core/keys.h"
#include "io/gdal/layer.h"
#include "io/reader.h"
#include "scene/features.h"

enum { MAX_POINT_COUNT = 1 << 27, MAX_NESTING_DEPTH = 16, MAX_ATTRIBUTE_BYTES = 1 << 30 };

typedef struct Section {
    char *bytes;
    size_t size, capacity;
} Section;

typedef struct FeatureReader {
    RnVectorLayer layer;
    Section sections[RN_SECTION_COUNT];
    int feature_number;
    int skipped_count;  // of features without a polygon or a line
    int outside_count;  // of the others, that are not in the domain
    int part_count;     // of the current feature, wherever they are
    OGREnvelope extent; // of all parts, in the file's coordinates
} FeatureReader;

static int count_items(const FeatureReader *reader, RnFeatureSection section, size_t item_size) {
    return (int)(reader->sections[section].size / item_size);
}

// Returns `size` new bytes at the end of a section, or nullptr if out of memory.
static void *extend_section(FeatureReader *reader, RnFeatureSection index, size_t size) {
    Section *section = &reader->sections[index];
    if (section->size + size > section->capacity) {
        char *bytes = realloc(section->bytes, 2 * (section->size + size));
        if (!bytes)
            return nullptr;
        *section = (Section){bytes, section->size, 2 * (section->size + size)};
    }
    section->size += size;
    return section->bytes + section->size - size;
}

static RnStatus append_bytes(FeatureReader *reader, RnFeatureSection section, const void *bytes,
                             size_t size) {
    void *end = extend_section(reader, section, size);
    if (!end)
        return RN_READER_OUT_OF_MEMORY(&reader->layer.gdal);
    memcpy(end, bytes, size);
    return RN_OK;
}

// ---- Geometry ----

static RnStatus append_points(FeatureReader *reader, OGRGeometryH curve, bool is_ring,
                              RnFeaturePart *part) {
    const RnGdal *gdal = &reader->layer.gdal;
    const int stored_count = rn_libgdal.OGR_G_GetPointCount(curve);
    if (stored_count >= MAX_POINT_COUNT - part->first_point - part->point_count)
        return RN_INVALID_FILE(gdal, " has more than %d points in the domain", MAX_POINT_COUNT);
    const size_t capacity = (size_t)stored_count + 1; // for closing a ring
    const bool has_z = part->first_elevation >= 0;
    double (*points)[2] = extend_section(reader, RN_SECTION_POINTS, capacity * sizeof *points);
    double *z =
        has_z ? extend_section(reader, RN_SECTION_ELEVATIONS, capacity * sizeof *z) : nullptr;
    if (!points || (has_z && !z))
        return RN_READER_OUT_OF_MEMORY(gdal);
    rn_libgdal.OGR_G_GetPoints(curve, &points[0][0], sizeof *points, &points[0][1], sizeof *points,
                               z, sizeof *z);
    const double *last = points[stored_count - 1];
    const bool is_open = is_ring && (last[0] != points[0][0] || last[1] != points[0][1]);
    const int count = stored_count + is_open;
    memcpy(points[stored_count], points[0], sizeof *points);
    reader->sections[RN_SECTION_POINTS].size -= !is_open * sizeof *points;
    if (has_z) {
        z[stored_count] = z[0];
        reader->sections[RN_SECTION_ELEVATIONS].size -= !is_open * sizeof *z;
    }
    part->point_count += count;
    part->ring_count += is_ring;
    return is_ring ? append_bytes(reader, RN_SECTION_RING_SIZES, &count, sizeof count) : RN_OK;
}

static void include_envelope(OGREnvelope *extent, const OGREnvelope *envelope) {
    *extent = (OGREnvelope){fmin(extent->MinX, envelope->MinX), fmax(extent->MaxX, envelope->MaxX),
                            fmin(extent->MinY, envelope->MinY), fmax(extent->MaxY, envelope->MaxY)};
}

static void discard_part(FeatureReader *reader, const RnFeaturePart *part) {
    Section *sections = reader->sections;
    sections[RN_SECTION_POINTS].size -= (size_t)part->point_count * 2 * sizeof(double);
    sections[RN_SECTION_RING_SIZES].size -= (size_t)part->ring_count * sizeof(int32_t);
    if (part->first_elevation >= 0)
        sections[RN_SECTION_ELEVATIONS].size -= (size_t)part->point_count * sizeof(double);
}

// A line of one point, or a ring of two, has no effect and is skipped.
static RnStatus append_part(FeatureReader *reader, OGRGeometryH geometry, bool is_polygon) {
    const int ring_count = is_polygon ? rn_libgdal.OGR_G_GetGeometryCount(geometry) : 0;
    OGRGeometryH exterior = ring_count ? rn_libgdal.OGR_G_GetGeometryRef(geometry, 0) : geometry;
    if (rn_libgdal.OGR_G_GetPointCount(exterior) < 2 + is_polygon)
        return RN_OK;
    OGREnvelope envelope;
    rn_libgdal.OGR_G_GetEnvelope(geometry, &envelope);
    include_envelope(&reader->extent, &envelope);
    reader->part_count++;
    if (rn_is_far_from_domain(&reader->layer, &envelope))
        return RN_OK;

    RnFeaturePart part = {
        reader->feature_number, count_items(reader, RN_SECTION_POINTS, 2 * sizeof(double)),
        .first_ring = count_items(reader, RN_SECTION_RING_SIZES, sizeof(int32_t)),
        .first_elevation = rn_libgdal.OGR_G_Is3D(geometry)
                               ? count_items(reader, RN_SECTION_ELEVATIONS, sizeof(double))
                               : -1,
        .first_character = count_items(reader, RN_SECTION_ATTRIBUTES, 1)};
    RN_TRY(append_points(reader, exterior, is_polygon, &part));
    for (int ring = 1; ring < ring_count; ring++) {
        OGRGeometryH hole = rn_libgdal.OGR_G_GetGeometryRef(geometry, ring);
        if (rn_libgdal.OGR_G_GetPointCount(hole) >= 3)
            RN_TRY(append_points(reader, hole, true, &part));
    }
    double (*points)[2] = (void *)reader->sections[RN_SECTION_POINTS].bytes;
    bool is_in_domain;
    if (!rn_transform_to_domain(&reader->layer, points + part.first_point, part.point_count,
                                &is_in_domain))
        return RN_INVALID_FILE(&reader->layer.gdal,
                               ": feature %d has a point that is not finite, or cannot be "
                               "reprojected to the terrain's coordinate system",
                               reader->feature_number);
    if (is_in_domain)
        return append_bytes(reader, RN_SECTION_PARTS, &part, sizeof part);
    discard_part(reader, &part);
    return RN_OK;
}

static RnStatus append_geometry(FeatureReader *reader, OGRGeometryH geometry, int depth) {
    if (!geometry || rn_libgdal.OGR_G_IsEmpty(geometry))
        return RN_OK;
    if (depth > MAX_NESTING_DEPTH)
        return RN_INVALID_FILE(&reader->layer.gdal, ": feature %d nests more than %d collections",
                               reader->feature_number, MAX_NESTING_DEPTH);
    const OGRwkbGeometryType type =
        rn_libgdal.OGR_GT_Flatten(rn_libgdal.OGR_G_GetGeometryType(geometry));
    if (type == wkbLineString || type == wkbPolygon || type == wkbTriangle)
        return append_part(reader, geometry, type != wkbLineString);
    if (type == wkbCircularString || type == wkbCompoundCurve || type == wkbCurvePolygon) {
        OGRGeometryH linear = rn_libgdal.OGR_G_GetLinearGeometry(geometry, 0, nullptr);
        const RnStatus status = linear ? append_geometry(reader, linear, depth + 1)
                                       : RN_GDAL_READ_ERROR(&reader->layer.gdal);
        rn_libgdal.OGR_G_DestroyGeometry(linear);
        return status;
    }
    for (int k = 0; type != wkbPoint && k < rn_libgdal.OGR_G_GetGeometryCount(geometry); k++)
        RN_TRY(append_geometry(reader, rn_libgdal.OGR_G_GetGeometryRef(geometry, k), depth + 1));
    return RN_OK;
}

// ---- Features ----

static RnStatus append_attributes(FeatureReader *reader, OGRFeatureH feature) {
    const RnVectorLayer *layer = &reader->layer;
    for (int k = 0; k < layer->attribute_count; k++) {
        const int field = layer->field_indices[k];
        const char *text = field >= 0 && rn_libgdal.OGR_F_IsFieldSetAndNotNull(feature, field)
                               ? rn_libgdal.OGR_F_GetFieldAsString(feature, field)
                               : "";
        if (!rn_libgdal.CPLIsUTF8(text, -1))
            return RN_INVALID_FILE(&layer->gdal,
                                   ": feature %d has an attribute that is not in UTF-8; name a "
                                   "Shapefile's encoding, such as CP1252, in a .cpg file",
                                   reader->feature_number);
        RN_TRY(append_bytes(reader, RN_SECTION_ATTRIBUTES, text, strlen(text) + 1));
    }
    return reader->sections[RN_SECTION_ATTRIBUTES].size <= MAX_ATTRIBUTE_BYTES
               ? RN_OK
               : RN_INVALID_FILE(&layer->gdal, " has more than %d bytes of attributes",
                                 MAX_ATTRIBUTE_BYTES);
}

static RnStatus append_feature(FeatureReader *reader, OGRFeatureH feature) {
    const int first_part = count_items(reader, RN_SECTION_PARTS, sizeof(RnFeaturePart));
    reader->feature_number++;
    reader->part_count = 0;
    RN_TRY(append_geometry(reader, rn_libgdal.OGR_F_GetGeometryRef(feature), 0));
    const int end_part = count_items(reader, RN_SECTION_PARTS, sizeof(RnFeaturePart));
    if (end_part > RN_MAX_FEATURES)
        return RN_INVALID_FILE(&reader->layer.gdal, " has more than %d parts in the domain",
                               RN_MAX_FEATURES);
    reader->skipped_count += !reader->part_count;
    reader->outside_count += reader->part_count && end_part == first_part;
    return end_part > first_part ? append_attributes(reader, feature) : RN_OK;
}

// Whether a GeoJSON file, which GDAL takes to be in degrees by default, evidently is not.
static bool exceeds_degrees(const FeatureReader *reader) {
    const OGREnvelope *extent = &reader->extent;
    return reader->layer.may_lack_system &&
           (extent->MinX < -360 || extent->MaxX > 360 || extent->MinY < -90 || extent->MaxY > 90);
}

static RnStatus read_all_features(FeatureReader *reader) {
    for (int k = 0; k < RN_SECTION_COUNT; k++)
        reader->sections[k].size = 0;
    reader->feature_number = reader->skipped_count = reader->outside_count = 0;
    reader->extent = (OGREnvelope){INFINITY, -INFINITY, INFINITY, -INFINITY};
    rn_libgdal.OGR_L_ResetReading(reader->layer.handle);
    while (!exceeds_degrees(reader)) {
        rn_libgdal.CPLErrorReset();
        OGRFeatureH feature = rn_libgdal.OGR_L_GetNextFeature(reader->layer.handle);
        const RnStatus status = rn_libgdal.CPLGetLastErrorType() >= CE_Failure
                                    ? RN_GDAL_READ_ERROR(&reader->layer.gdal)
                                : feature ? append_feature(reader, feature)
                                          : RN_OK;
        rn_libgdal.OGR_F_Destroy(feature);
        if (status != RN_OK || !feature)
            return status;
    }
    return RN_OK;
}

static RnStatus reject_empty_layer(const FeatureReader *reader) {
    const RnVectorLayer *layer = &reader->layer;
    if (reader->skipped_count == reader->feature_number)
        return RN_INVALID_FILE(&layer->gdal, " has no polygon or line among its %d features",
                               reader->feature_number);
    const OGREnvelope *extent = &reader->extent;
    const RnDomain *domain = &layer->request->domain;
    return RN_INVALID_FILE(
        &layer->gdal,
        " has no feature in the domain, which spans %.10g x %.10g m from (%.10g, %.10g); the "
        "features span (%.10g, %.10g) to (%.10g, %.10g), %s",
        domain->size[0], domain->size[1], domain->origin[0], domain->origin[1], extent->MinX,
        extent->MinY, extent->MaxX, extent->MaxY, layer->system_note);
}

static RnStatus pack_features(const FeatureReader *reader, RnLoadedArray *array) {
    RnFeatures header = {.elevation_unit = reader->layer.elevation_unit};
    size_t size = sizeof header;
    for (int k = 0; k < RN_SECTION_COUNT; k++)
        size += header.section_bytes[k] = reader->sections[k].size;
    RnFeatures *features = malloc(size);
    if (!features)
        return RN_READER_OUT_OF_MEMORY(&reader->layer.gdal);
    *features = header;
    for (int k = 0; k < RN_SECTION_COUNT; k++)
        if (reader->sections[k].size)
            memcpy((void *)rn_get_feature_section(features, (RnFeatureSection)k),
                   reader->sections[k].bytes, reader->sections[k].size);
    *array = (RnLoadedArray){.kind = RN_FILE_FEATURES, .records = features, .record_bytes = size};
    return RN_OK;
}

static RnStatus read_layer(FeatureReader *reader, RnLoadedArray *array) {
    RnVectorLayer *layer = &reader->layer;
    RN_TRY(rn_open_vector_layer(layer));
    RN_TRY(read_all_features(reader));
    if (layer->may_lack_system &&
        (exceeds_degrees(reader) || !reader->sections[RN_SECTION_PARTS].size)) {
        rn_assume_terrain_system(layer);
        RN_TRY(read_all_features(reader));
    }
    if (!reader->sections[RN_SECTION_PARTS].size)
        return reject_empty_layer(reader);
    if (reader->outside_count || reader->skipped_count)
        rn_log(layer->gdal.context,
               "%s: of %d features, %d are outside the domain, and %d have no polygon or line",
               layer->gdal.path, reader->feature_number, reader->outside_count,
               reader->skipped_count);
    return pack_features(reader, array);
}

RnStatus rn_features_load(RnContext *context, const char *path, const RnFileRequest *request,
                          RnLoadedArray *array) {
    FeatureReader reader = {.layer = {.request = request}};
    RN_TRY(rn_gdal_begin(context, path, &reader.layer.gdal));
    const RnStatus status = read_layer(&reader, array);
    for (int k = 0; k < RN_SECTION_COUNT; k++)
        free(reader.sections[k].bytes);
    rn_close_vector_layer(&reader.layer);
    rn_gdal_end(&reader.layer.gdal);
    return status;
}
