#pragma once

#include "models/shallow/water_kernels.h"

// A launch over a list has one workgroup for each this many records.
enum { RECORDS_PER_WORKGROUP = 256 };

// A meter records the flow through one face or culvert, as a depth: the volume / the cell area.
// The volume is a compensated sum. The channels from METER_STATE are state of the meter's owner.
enum { METER_DISCHARGE, METER_VOLUME, METER_REMAINDER, METER_STATE, METER_CHANNEL_COUNT = 7 };
enum { METERS_PER_ROW = 256 };

// Each step sets discharge = retention * discharge + weight * transferred depth.
typedef struct Meters {
    FieldOut values;
    float retention, weight;
    int zero;
} Meters;

// The words of a cross-section's face.
enum { SECTION_COLUMN, SECTION_ROW, SECTION_AXIS, SECTION_SIGN, SECTION_FACE_WORDS };

typedef struct MeasureCrossSections {
    FieldIn intermediate;
    ArrayIn faces, flags;
    Meters meters;
    Blocks blocks;
    int face_count, first_meter;
} MeasureCrossSections;

RN_KERNEL(measure_cross_sections, MeasureCrossSections);
