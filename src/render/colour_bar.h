// The labelled colour bar below a picture.
#pragma once

#include "render/picture.h"

typedef struct RnColourScale {
    RnRenderStyle style;
    // The value at the colour map's zero, and the distance from there to its end.
    double datum, range;
} RnColourScale;

static inline int rn_get_colour_bar_margin(int width) {
    return width / 5;
}

// On entry the first row holds the colour map. A style without a colour map gives an empty bar.
void rn_label_colour_bar(uint8_t *pixels, int width, int height, RnColourScale scale);
