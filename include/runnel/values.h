// Value types shared by the models' definitions. The arrays they point to are copied at creation.
#ifndef RUNNEL_VALUES_H
#define RUNNEL_VALUES_H

#include "runnel/context.h"

// A constant or, where `values` is set, an array of the field's shape. The constant is NaN where a
// field without a default is not given.
typedef struct RnFieldValue {
    double constant;
    const float *values;
    size_t count;
    int shape[4]; // checked too, unless it is all zero
    // m: added to each of `values` in f64, so that high terrain keeps its precision. It must be 0
    // unless the values are elevations.
    double offset;
} RnFieldValue;

// Elevations on a grid of their own.
typedef struct RnElevationGrid {
    const float *values;       // m, [pixels[1], pixels[0]] from the lowest y; NaN is NODATA
    int pixels[2];             // along x and y
    double size[2], origin[2]; // m; a size of 0 selects the whole domain
    double offset;             // m: added to each of `values` in f64
} RnElevationGrid;

// A constant or, if `count` is not 0, rows of (time, value): interpolated linearly, and constant
// before the first row and after the last.
typedef struct RnTable {
    double constant;
    const double *rows;
    int count;
} RnTable;

typedef enum RnBoundaryType {
    RN_BOUNDARY_WALL,
    RN_BOUNDARY_PERIODIC,
    RN_BOUNDARY_SLIP,
    RN_BOUNDARY_OPEN,
    RN_BOUNDARY_LEVEL,     // value: m
    RN_BOUNDARY_DISCHARGE, // value: m3/s into the domain
    RN_BOUNDARY_INFLOW,
    RN_BOUNDARY_PRESSURE,     // value: Pa
    RN_BOUNDARY_NORMAL_DEPTH, // these two in shallow water only
    RN_BOUNDARY_RATING_CURVE,
} RnBoundaryType;

typedef enum RnProfile { RN_PROFILE_PLUG, RN_PROFILE_PARABOLIC } RnProfile;

typedef struct RnBoundary {
    RnBoundaryType type;
    RnTable value;

    // These are for the flow model.
    // m/s: a wall's tangential velocity, or an inflow's mean over its open part.
    RnTable velocity[2];
    RnProfile profile; // of an inflow
    bool heated;       // held at `temperature`; otherwise insulated
    RnTable temperature;
    double dye[3]; // an inflow's concentration

    double amplitude, period; // m and s: a sine wave on top of a level, in shallow water
    double slope;             // the friction slope of a normal-depth outlet; 0 selects the bed's
    RnTable table;            // of a rating curve: rows of (level in m, outflow in m3/s)
} RnBoundary;

typedef enum RnSide { RN_X_MIN, RN_X_MAX, RN_Y_MIN, RN_Y_MAX } RnSide;

typedef enum RnAdvection {
    RN_ADVECTION_CONSERVATIVE,
    RN_ADVECTION_SEMI_LAGRANGIAN,
    RN_ADVECTION_MACCORMACK, // these two in the flow model only
    RN_ADVECTION_BFECC,
} RnAdvection;

typedef enum RnShapeType {
    RN_SHAPE_CIRCLE,
    RN_SHAPE_BOX,
    RN_SHAPE_POLYGON,
    RN_SHAPE_MASK
} RnShapeType;

typedef struct RnPoints {
    const double *coordinates; // [count, 2]
    int count;
} RnPoints;

// A constant along a polyline or, if `count` is not 0, one value for each of its points.
typedef struct RnPointValues {
    double constant;
    const double *values;
    int count;
} RnPointValues;

// In shallow water a shape covers the cells whose centres are inside it, and a solid also blocks
// the faces between the centres that it separates. In a flow it cuts the cells.
//
// A mask of shape [2, ny, nx] has a second plane for parts thinner than a cell: there, bit
// `1 << side` says that the shape lies between the cell's centre and its face on that RnSide.
typedef struct RnShape {
    RnShapeType type;
    double center[2], radius; // of a circle
    double min[2], max[2];    // of a box
    RnPoints points;          // of a polygon
    RnFieldValue mask;        // [ny, nx], not zero inside

    // In shallow water, `points` may hold `ring_count` consecutive rings of these numbers of
    // points: the exterior, and then its holes. Rings may intersect; the even-odd rule applies.
    const int *ring_sizes;
    int ring_count;
} RnShape;

typedef struct RnShapes {
    const RnShape *items;
    int count;
} RnShapes;

#endif
