#pragma once

#include "device/launch.h"

// A band of packed RGBA pixel rows, and their positions in a field.
typedef struct Canvas {
    ArrayOut pixels;
    int pitch;
    float left, top;      // the first pixel, in cells
    float step_x, step_y; // cells from one pixel to the next
} Canvas;

typedef struct DrawDye {
    FieldIn dye;
    Canvas canvas;
    float difference_step_x, difference_step_y; // of the relief gradient, in cells
    float relief;
    float exposure; // a factor
    int is_linear;  // writes planar linear RGB instead of tone-mapped pixels
} DrawDye;

typedef struct ConvertToLinear {
    Canvas canvas;
    int is_tone_mapped;
} ConvertToLinear;

enum { COLOUR_KNOT_COUNT = 9, PALETTE_STEPS = 2048 };

// Evenly spaced colours in Oklab.
typedef struct ColourMap {
    float lightness[COLOUR_KNOT_COUNT], green_red[COLOUR_KNOT_COUNT],
        blue_yellow[COLOUR_KNOT_COUNT];
    float zero_position; // of the value 0 in the map, from 0 to 1
} ColourMap;

typedef struct DrawScalar {
    FieldIn field;
    ArrayIn automatic_range; // word 0, used if `range` is 0
    ArrayIn palette;         // the colour map as PALETTE_STEPS + 1 pixels
    Canvas canvas;
    float zero_position, range;
} DrawScalar;

// The canvas's x coordinate is the position in the colour map, from 0 to 1.
typedef struct DrawColours {
    Canvas canvas;
    ColourMap colours;
} DrawColours;

typedef struct DrawSolids {
    FieldIn distances;
    Canvas canvas;
} DrawSolids;

typedef struct DrawPoints {
    FieldIn positions;
    Canvas canvas;
    int count, width, row_count;
    int colour;   // packed
    float radius; // in pixels
} DrawPoints;

typedef struct WaterScene {
    FieldIn depth; // negative in a solid
    FieldIn bed, foam, hulls;
    FieldIn slopes; // terrain illumination, and surface slope along x and y
    // `hulls`: the applied pressure head, then the constraint pressure.
    SpecConstant has_foam, has_hulls;
    float inverse_gravity;
    float attenuation_depth;               // m, over which the bed's colour decays to 1 / e
    float shore_elevation, terrain_height; // m: of the beach, and from the beach to the peaks
} WaterScene;

typedef struct DrawWater {
    WaterScene water;
    Canvas canvas;
    float exposure; // a factor
} DrawWater;

RN_KERNEL(draw_water, DrawWater);
RN_KERNEL(draw_dye, DrawDye);
RN_KERNEL(convert_to_linear, ConvertToLinear);
RN_KERNEL(draw_scalar, DrawScalar);
RN_KERNEL(draw_colours, DrawColours);
RN_KERNEL(draw_solids, DrawSolids);
RN_KERNEL(draw_points, DrawPoints);
