#pragma once

#include "grid/fields_kernels.h"
#include "models/shallow/water_kernels.h"

// Channels of the debris, in rows of POINTS_PER_ROW. Positions are in cells. A remainder is the
// part of the position that is below its last place.
enum {
    DEBRIS_POSITION = 0,
    DEBRIS_STATUS = 2,
    DEBRIS_VELOCITY = 3,
    DEBRIS_REMAINDER = 5,
    DEBRIS_GROUP = 7, // constant
    DEBRIS_CHANNEL_COUNT
};

enum { STATUS_UNRELEASED, STATUS_AFLOAT, STATUS_AGROUND, STATUS_EXITED }; // as RnDebrisStatus

// The words of a group, in SI units.
enum {
    GROUP_DRAFT,
    GROUP_RESPONSE_TIME,
    GROUP_RELEASE_TIME,
    GROUP_WALK_SCALE, // sqrt(6 diffusivity)
    GROUP_WIND_DRIFT,
    GROUP_WORD_COUNT = 6
};

typedef struct AdvectDebris {
    FieldOut debris;
    FieldIn water;
    ArrayIn groups, flags;
    Barriers barriers; // with the faces of levees
    int is_periodic[2], is_open[4];
    float inverse_spacing[2];
    float end_time, dt;
    int step_seed;
    int zero; // see force_rounding
} AdvectDebris;

RN_KERNEL(advect_debris, AdvectDebris);
