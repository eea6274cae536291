#pragma once

#include "device/launch.h"

enum { FORM_SPHERE, FORM_BOX, FORM_SAMPLES, FORM_PROFILE }; // as RnFormType

// The planes of a form's surface elements, in its local axes: the position from the center of its
// box, the vector area, and the offset to a point that is about one unit from the whole surface.
enum { ELEMENT_POSITION = 0, ELEMENT_AREA = 3, ELEMENT_OFFSET = 6, ELEMENT_PLANE_COUNT = 9 };

// A posed form for kernels. Points are relative to a reference point near the form's surface, so
// that f32 resolves the faces of a box that is far larger than the domain.
typedef struct FormSdf {
    int type;
    float axes[9];         // The local axes, as rows.
    float low[3], high[3]; // The form's box along those axes.

    // Of FORM_SAMPLES and FORM_PROFILE: the sample counts along x, y and z, and the first sample's
    // index in the array. A profile's x is the radius.
    int sample_counts[3], first_sample;
    float sample_scale; // length units per metre
} FormSdf;
