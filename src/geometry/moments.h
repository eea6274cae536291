// The volume, centroid and inertia of shapes of unit density.
#pragma once

#include "geometry/forms.h"
#include "geometry/outline.h"

// In the domain's axes, at the pose of the shape's definition.
typedef struct RnShapeMoments {
    double volume;        // m3
    double centroid[3];   // m
    double inertia[3][3]; // m5: the tensor about the centroid
} RnShapeMoments;

// A circle, or the edges of a closed outline under the even-odd rule. Lengths are in m.
typedef struct RnPlanarOutline {
    const RnSegment *edges;
    int edge_count;
    double center[2], radius; // of a circle, which has no edges
} RnPlanarOutline;

RnShapeMoments rn_compute_form_moments(const RnForm *form);

// For a depth of 1 m. Only the zz element of the inertia is not zero.
RnShapeMoments rn_compute_outline_moments(const RnPlanarOutline *outline);
