#pragma once

#include "models/shallow/boundary_kernels.h"

enum { RAIN_PLANE_COUNT = 2 };

// The rain of one step, as accumulated depths before and after it. Each is a weighted sum of
// planes: `direct` is the rain on a cell itself, and `runoff` the rain that roofs pass to it.
typedef struct Rain {
    FieldIn direct, runoff;
    SpecConstant direct_plane_count; // 0 for uniform rain, whose first weight is the depth
    SpecConstant runoff_plane_count; // 0 without roofs
    float before[RAIN_PLANE_COUNT], after[RAIN_PLANE_COUNT];
} Rain;

typedef struct DiluteByRain {
    FieldOut water;
    Rain rain;
    Span data[2]; // bounding box of the cells with data
    SpecConstant is_periodic_x, is_periodic_y;
} DiluteByRain;

// Without roofs and periodic sides.
typedef struct DiluteByUniformRain {
    FieldOut water;
    float added_depth; // to the two cells of a face together
} DiluteByUniformRain;

typedef struct AddRain {
    FieldOut water, flood_maps;
    ArrayOut flags;
    Blocks blocks;
    Rain rain;
    float time; // at the end of the step
    int zero;
} AddRain;

// plane `target` = target_weight * plane `target` + source_weight * the other plane
typedef struct BlendRainPlanes {
    FieldOut planes;
    int target;
    float target_weight, source_weight;
} BlendRainPlanes;

// The values of RnInfiltrationType.
enum { INFILTRATION_CONSTANT = 1, INFILTRATION_GREEN_AMPT, INFILTRATION_CURVE_NUMBER };

// The first parameter is a rate or a conductivity in m/s, or a curve number's retention in m.
enum { SOIL_CAPACITY, SOIL_SUCTION_HEAD, SOIL_MOISTURE_DEFICIT, SOIL_PARAMETER_COUNT };

typedef struct SoilParameter {
    SpecConstant channel; // of `soil`; 0 if the parameter is `value` everywhere
    float value;
} SoilParameter;

// Two rasters of the suction head and the moisture deficit share a channel, at a precision of 3e-5.
// The low bits of a word are the deficit in fixed point. The others are the bits of the float
// suction head + 2^-9 m, less those of 2^-9, without the lowest SUCTION_SHIFT.
enum { DEFICIT_BITS = 14, MAX_PACKED_DEFICIT = 0x3fff };
enum { SUCTION_SHIFT = 9, SUCTION_BIAS_BITS = 0x3b000000, MAX_PACKED_SUCTION = 0x3ffff };

typedef struct Infiltrate {
    AddRain surface;
    FieldOut soil, volumes;
    SpecConstant type;
    SoilParameter capacity, suction_head, moisture_deficit;
    float dt;
    float depth_dither, soil_dither; // independent, and uniform over the steps in [-0.5, 0.5]
} Infiltrate;

RN_KERNEL(dilute_by_rain, DiluteByRain);
RN_KERNEL(dilute_by_uniform_rain, DiluteByUniformRain);
RN_KERNEL(add_rain, AddRain);
RN_KERNEL(blend_rain_planes, BlendRainPlanes);
RN_KERNEL(infiltrate, Infiltrate);
