// Parts of the shallow-water model's definition: roughness zones, infiltration and gridded rain.
#ifndef RUNNEL_HYDROLOGY_H
#define RUNNEL_HYDROLOGY_H

#include "runnel/values.h"

// A region with its own Manning's n. Where zones overlap, the later one applies.
typedef struct RnFrictionZone {
    RnShape shape;
    double manning; // s/m^(1/3)
} RnFrictionZone;

typedef struct RnFrictionZones {
    const RnFrictionZone *items;
    int count;
} RnFrictionZones;

typedef enum RnInfiltrationType {
    RN_INFILTRATION_NONE,
    RN_INFILTRATION_CONSTANT,     // takes `rate`
    RN_INFILTRATION_GREEN_AMPT,   // takes `conductivity`, `suction_head` and `moisture_deficit`
    RN_INFILTRATION_CURVE_NUMBER, // takes `curve_number`
} RnInfiltrationType;

// Each value is a constant or an array [ny, nx]. A cell whose rate, conductivity or curve number is
// 0 is impervious.
typedef struct RnInfiltrationDef {
    RnInfiltrationType type;
    RnFieldValue rate, conductivity; // mm/h
    RnFieldValue suction_head;       // m
    RnFieldValue moisture_deficit;   // porosity minus the initial water content
    RnFieldValue curve_number;       // up to 100
} RnInfiltrationDef;

// Rasters of rain intensity, which the simulation requests one at a time as it advances. A step
// outside the range of `times` is rejected. That array is copied at creation.
typedef struct RnRainSeries {
    int frame_count; // 0: no series
    // s, ascending: `frame_count` values, or one more if `is_stepwise`.
    const double *times;
    // Frame k holds from times[k] to times[k + 1]. Otherwise frames are interpolated linearly.
    bool is_stepwise;

    // Writes a frame as [ny, nx] intensities in mm/h, or returns an error and writes its message.
    // It is called between steps, in any order of `index`, and may be called again for an index.
    RnStatus (*read_frame)(void *user, int index, float *intensities, char *error, size_t size);
    // Optional reference counting. Without it, `user` must outlive the simulation.
    void (*retain)(void *user);
    void (*release)(void *user);
    void *user;
} RnRainSeries;

#endif
