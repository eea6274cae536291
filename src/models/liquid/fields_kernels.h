#pragma once

#include "grid/fields_kernels.h"
#include "models/liquid/state_kernels.h"

// Derived quantities; 0 to 2 are the velocity components. The surface is the liquid's level set,
// and the clipped surface is its intersection with the outside of the solids. Both are negative
// inside.
enum { OUTPUT_PRESSURE = 3, OUTPUT_DENSITY, OUTPUT_SURFACE, OUTPUT_CLIPPED_SURFACE, OUTPUT_HEIGHT };

// Channels of the output. Heights are computed from the clipped surface in the second.
enum { VALUE_CHANNEL, SURFACE_CHANNEL };

typedef struct WriteLiquidOutput {
    Grid3 grid;
    CoarseInterior interior;
    FieldIn velocity, pressure, density;
    Solids solids;
    FieldOut output;
    int quantity, channel;
    float scale;
} WriteLiquidOutput;

// From cells to meters.
typedef struct GridTransform {
    Float3 origin, spacing;
} GridTransform;

typedef struct WriteHeights {
    Grid3 grid;
    FieldIn output;
    FieldOut heights;
    GridTransform transform;
    Box3 bounds; // of the cells that may be liquid
} WriteHeights;

typedef struct SampleLiquid {
    Grid3 grid;
    SampleField sampling;
    Solids solids;
    GridTransform transform;
    Box3 bounds; // of the cells that may be liquid
    SpecConstant stagger;
    int quantity;
} SampleLiquid;

// Positions stay in fixed point, which keeps their precision at any origin.
enum { RECORD_POSITIONS, RECORD_VELOCITIES };

typedef struct WriteParticleRecords {
    Grid3 grid;
    QuadsIn particles;
    FieldIn velocity;
    QuadsOut records;
    int count, quantity;
} WriteParticleRecords;

RN_KERNEL(write_liquid_output, WriteLiquidOutput);
RN_KERNEL(write_heights, WriteHeights);
RN_KERNEL(sample_liquid, SampleLiquid);
RN_KERNEL(write_particle_records, WriteParticleRecords);
