// The decoded form of a vector file. It has no pointers, so that it can be hashed, and sent to a
// browser.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "runnel/scene.h"

// A polygon with its holes, or a polyline.
typedef struct RnFeaturePart {
    int32_t feature_number; // the position in the file, from 1
    int32_t first_point, point_count;
    int32_t first_ring, ring_count; // a polyline has no rings
    int32_t first_elevation;        // -1 if the points have no z
    int32_t first_character;        // of the feature's attributes
} RnFeaturePart;

// In the order of storage, which keeps each aligned.
typedef enum RnFeatureSection {
    RN_SECTION_POINTS,     // f64 [x, y] in the domain; a ring repeats its first point at its end
    RN_SECTION_ELEVATIONS, // f64
    RN_SECTION_PARTS,      // RnFeaturePart
    RN_SECTION_RING_SIZES, // int32_t
    // For each feature, one string for each requested attribute, which is empty for a null.
    RN_SECTION_ATTRIBUTES,
    RN_SECTION_COUNT,
} RnFeatureSection;

// The start of RnLoadedArray.records. The sections follow it.
typedef struct RnFeatures {
    double elevation_unit; // m; NaN if the file leaves it in doubt
    uint64_t section_bytes[RN_SECTION_COUNT];
} RnFeatures;

static inline const void *rn_get_feature_section(const RnFeatures *features,
                                                 RnFeatureSection section) {
    const char *start = (const char *)(features + 1);
    for (int k = 0; k < (int)section; k++)
        start += features->section_bytes[k];
    return start;
}
