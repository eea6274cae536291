#pragma once

#include "models/shallow/ellipse_kernels.h"

typedef struct Hull {
    Ellipse outline;
    Ellipse ring;    // The outline scaled by RING_RADIUS.
    int load_offset; // Index of its first word in the loads.
    float keel, height;
    float velocity_x, velocity_y, turn_rate;
    float drag;
    int is_box;
} Hull;

static const float RING_RADIUS = 1.6f;

typedef struct ResetHead {
    FieldOut ground;
    ArrayOut flags;
    Blocks blocks;
    CellBox box;
    float inverse_gravity;
    int displacement_channel; // of `ground`, or 0
} ResetHead;

typedef struct MeasureHull {
    FieldIn water, ground;
    Partials partials;
    Hull hull;
    float dx, dy;
    float gravity, minimum_depth;
    float mass; // Of a cell per metre of depth, kg/m.
} MeasureHull;

typedef struct ApplyHullForcing {
    FieldOut water, ground;
    ArrayOut flags;
    ArrayIn loads;
    Blocks blocks;
    Hull hull;
    float dx, dy, dt;
} ApplyHullForcing;

// Word offsets in a hull's loads. The ring's sums are in words that are finally 0.
enum { HULL_LEVEL = 4, RING_SUM, RING_WEIGHT, HULL_LOAD_WORD_COUNT = 8 };

RN_KERNEL(reset_head, ResetHead);
RN_KERNEL(measure_ring_level, MeasureHull);
RN_KERNEL(apply_hull_forcing, ApplyHullForcing);
RN_KERNEL(measure_hull_loads, MeasureHull);
