#pragma once

#include "models/shallow/subgrid_kernels.h"

enum { DERIVED_MAX_SPEED, DERIVED_MAX_HAZARD, DERIVED_MAX_LEVEL, DERIVED_FLOODED };

typedef struct DeriveFloodMap {
    FieldIn water, ground, flood_maps;
    FieldIn levels;
    Subgrid subgrid;
    FieldOut derived;
    int quantity;
    int has_levels; // otherwise `levels` is not read
    float flood_depth;
} DeriveFloodMap;

typedef struct RecordFloodFlow {
    FieldIn water;
    FieldOut flood_maps;
    float flood_depth;
} RecordFloodFlow;

typedef struct RecordFloodLevel {
    FieldIn depth, ground;
    Subgrid subgrid;
    FieldOut levels;
    int restarts; // discards the levels so far
    float flood_depth;
} RecordFloodLevel;

RN_KERNEL(derive_flood_map, DeriveFloodMap);
RN_KERNEL(record_flood_flow, RecordFloodFlow);
RN_KERNEL(record_flood_level, RecordFloodLevel);
