// A scalar field's picture, captured so that its colour scale can be chosen later.
#pragma once

#include "render/colour_bar.h"

typedef struct RnPictureLayers {
    RnColourScale scale;  // its range is the field's largest magnitude, and 0 for a field of zeros
    int width, row_count; // without the colour bar
    bool has_overlay;     // solids, tracers or coarse cells
    uint32_t palette[PALETTE_STEPS + 1];

    // Planes of width x row_count bytes: the low and high bytes of the palette index, then the
    // overlay's premultiplied red, green and blue, and its transparency.
    uint8_t *planes;
} RnPictureLayers;

enum { RN_INDEX_PLANE_COUNT = 2, RN_MAX_PLANE_COUNT = 6 };

static inline size_t rn_count_plane_bytes(const RnPictureLayers *layers) {
    return (size_t)layers->width * (size_t)layers->row_count *
           (layers->has_overlay ? RN_MAX_PLANE_COUNT : RN_INDEX_PLANE_COUNT);
}

// Validates all of `picture` but its pixels, and allocates the staging buffer that rendering needs.
RN_PRIVATE_API RnStatus rn_prepare_rendering(RnSim *sim, const RnPicture *picture);

// Whether the picture `name` maps a field through a colour scale.
RN_PRIVATE_API bool rn_has_colour_scale(const RnSim *sim, const char *name);

// `picture` has such a field and a `range` of 0, and needs no pixels. The caller allocates
// `layers->planes`, with RN_MAX_PLANE_COUNT bytes per pixel.
RN_PRIVATE_API RnStatus rn_capture_layers(RnSim *sim, const RnPicture *picture,
                                          RnPictureLayers *layers);

// Fills the pixels as rn_render would have with `picture->range`, to within one palette step.
RN_PRIVATE_API void rn_compose_layers(const RnPictureLayers *layers, const RnPicture *picture);
