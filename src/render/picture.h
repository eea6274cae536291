// Renders 2D fields, one band of pixel rows at a time.
#pragma once

#include "grid/reduction.h"
#include "render/picture_kernels.h"
#include "runnel/sim.h"

typedef enum RnRenderStyle {
    RN_STYLE_NONE,
    RN_STYLE_DYE,             // three dye channels with relief shading
    RN_STYLE_WATER,           // shaded water over terrain
    RN_STYLE_CAMERA,          // a 3D view, rendered by the model
    RN_STYLE_SEQUENTIAL,      // colour map from zero up
    RN_STYLE_DIVERGING_DARK,  // signed, dark at zero
    RN_STYLE_DIVERGING_LIGHT, // signed, light at zero
} RnRenderStyle;

typedef struct RnPointList {
    const Field *positions; // x and y in cells, in rows
    int count;
} RnPointList;

// Solids and points, drawn over every field.
typedef struct RnOverlay {
    const Field *solid_distances; // nodal signed distances, or nullptr
    RnPointList points[2];        // tracers, then leaves
    RnPointList debris;
    // If set, it draws over a band in RN_STYLE_WATER, with its colours scaled by `brightness`.
    void (*draw_bodies)(void *user, Canvas canvas, RnExtent extent, float brightness);
    void *user;
} RnOverlay;

typedef struct RnDrawing {
    const RnReducer *reducer;
    RnRenderStyle style;
    Field field;
    double datum; // the field's values are relative to it
    int cells[2], model_cells[2];
    double offset[2]; // sample location within the cell
    double size[2];   // of the domain
    RnPicture picture;
    const WaterScene *water; // for RN_STYLE_WATER
    const RnOverlay *overlay;
    Array palette; // PALETTE_STEPS + 1 words
    Array pixels;  // receives one band at a time
    int pitch;     // of its rows, in words
} RnDrawing;

static inline bool rn_has_overlay(const RnOverlay *overlay) {
    return overlay->solid_distances || overlay->points[0].count || overlay->points[1].count;
}

float rn_get_exposure_factor(const RnPicture *picture);

// Call once, before the bands.
void rn_prepare_palette(const RnDrawing *drawing);

// Draws one row with the colour map between the margins of a colour bar.
void rn_draw_colour_bar(const RnDrawing *drawing);

// Draws `row_count` rows from `first_row`.
void rn_draw_band(const RnDrawing *drawing, int first_row, int row_count);

// Draws the whole picture as linear RGB before tone mapping. Each row has `pitch` / 3 floats of
// red, then green, then blue. Only dye without an overlay supports this; otherwise it returns false
// and draws nothing.
bool rn_draw_linear_rgb(const RnDrawing *drawing);

// Converts a rendered picture to that format, in place.
void rn_convert_to_linear_rgb(const RnDrawing *drawing);
