// A layer of a vector file: its attributes, and the mapping of its coordinates to the domain.
#pragma once

#include "io/gdal/systems.h"

enum { RN_MAX_ATTRIBUTE_COUNT = 32 };

typedef struct RnVectorLayer {
    RnGdal gdal;
    const RnFileRequest *request;
    OGRLayerH handle;
    int field_indices[RN_MAX_ATTRIBUTE_COUNT]; // of the requested attributes; -1 for an absent one
    int attribute_count;

    // A point is reprojected if there is a `transformation`, and then becomes
    // (point - corner) * unit.
    OGRCoordinateTransformationH transformation;
    double corner[2], unit[2];
    RnBounds search_bounds; // in the file's coordinates; they contain the domain
    bool is_geographic;
    bool may_lack_system;    // GDAL reports WGS 84 also for a GeoJSON file that states no system
    const char *system_note; // for errors: how the coordinates were interpreted
    double elevation_unit;   // as in RnFeatures
} RnVectorLayer;

// Fills `layer`, whose `gdal` and `request` are set. Close it also after a failure.
[[nodiscard]] RnStatus rn_open_vector_layer(RnVectorLayer *layer);
void rn_close_vector_layer(RnVectorLayer *layer);

// Makes the layer's coordinates those of the terrain's file.
void rn_assume_terrain_system(RnVectorLayer *layer);

// A quick test in the file's coordinates, which spares the reprojection of distant features.
bool rn_is_far_from_domain(const RnVectorLayer *layer, const OGREnvelope *envelope);

// Converts points in place, and finds whether their bounding box comes within two cells of the
// domain. Returns false if a point has no finite position.
bool rn_transform_to_domain(const RnVectorLayer *layer, double (*points)[2], int count,
                            bool *is_in_domain);
