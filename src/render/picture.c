#include "render/picture.h"

#include <math.h>

#include "core/exact_math.h"
#include "render/colour_bar.h"

// Lightness changes in equal steps, so the maps are perceptually uniform, also in greyscale.
static const ColourMap COLOUR_MAPS[] = {
    [RN_STYLE_SEQUENTIAL] = {{0.16f, 0.26f, 0.36f, 0.46f, 0.56f, 0.66f, 0.76f, 0.86f, 0.96f},
                             {0.015f, 0.02f, -0.005f, -0.045f, -0.08f, -0.11f, -0.115f, -0.08f,
                              -0.025f},
                             {-0.04f, -0.095f, -0.105f, -0.07f, -0.03f, 0.02f, 0.085f, 0.135f,
                              0.11f},
                             0},
    [RN_STYLE_DIVERGING_DARK] = {{0.92f, 0.73f, 0.54f, 0.35f, 0.16f, 0.35f, 0.54f, 0.73f, 0.92f},
                                 {-0.06f, -0.07f, -0.04f, -0.01f, 0, 0.09f, 0.135f, 0.075f, 0},
                                 {-0.025f, -0.095f, -0.135f, -0.1f, 0, 0.035f, 0.095f, 0.13f,
                                  0.085f},
                                 0.5f},
    [RN_STYLE_DIVERGING_LIGHT] = {{0.36f, 0.51f, 0.66f, 0.81f, 0.96f, 0.81f, 0.66f, 0.51f, 0.36f},
                                  {-0.025f, -0.05f, -0.06f, -0.045f, 0, 0.055f, 0.115f, 0.145f,
                                   0.125f},
                                  {-0.1f, -0.105f, -0.08f, -0.04f, 0, 0.055f, 0.085f, 0.07f, 0.03f},
                                  0.5f},
};

static void draw_colour_ramp(const RnDrawing *drawing, Array pixels, int width, int margin) {
    const float step_x = 1 / (float)rn_max_int(1, width - 2 * margin - 1);
    const Canvas canvas = {.pixels = pixels, .left = (float)-margin * step_x, .step_x = step_x};
    launch_draw_colours(drawing->reducer->device, (RnExtent){.x = width, .y = 1},
                        &(DrawColours){.canvas = canvas, .colours = COLOUR_MAPS[drawing->style]});
}

void rn_prepare_palette(const RnDrawing *drawing) {
    if (drawing->style < RN_STYLE_SEQUENTIAL)
        return;
    draw_colour_ramp(drawing, drawing->palette, PALETTE_STEPS + 1, 0);
    if (drawing->picture.range == 0)
        rn_reduce_max_abs(drawing->reducer, drawing->field, 0);
}

float rn_get_exposure_factor(const RnPicture *picture) {
    const double stops = picture->exposure,
                 attenuation = rn_exp_negative(0.6931471805599453 * fabs(stops));
    return (float)(stops > 0 ? 1 / attenuation : attenuation);
}

// The central differences for the relief shading span the same length along x and y: at least one
// cell and one pixel.
static DrawDye make_dye_arguments(const RnDrawing *drawing, Canvas canvas) {
    const Field dye = drawing->field;
    const double spacing[2] = {drawing->size[0] / dye.nx, drawing->size[1] / dye.ny};
    const double difference_step =
        0.6 * fmax(fmax(spacing[0], spacing[1]), drawing->size[0] / drawing->picture.width);
    const double relief_height = 0.012 * fmin(drawing->size[0], drawing->size[1]);
    return (DrawDye){.dye = dye,
                     .canvas = canvas,
                     .difference_step_x = (float)fmin(difference_step / spacing[0], dye.nx),
                     .difference_step_y = (float)fmin(difference_step / spacing[1], dye.ny),
                     .relief = (float)(relief_height / (2 * difference_step)),
                     .exposure = rn_get_exposure_factor(&drawing->picture)};
}

static Canvas make_canvas(const RnDrawing *drawing, const int cells[2], const double offset[2],
                          int first_row) {
    const double step_x = (double)cells[0] / drawing->picture.width,
                 step_y = -(double)cells[1] / drawing->picture.height;
    return (Canvas){.pixels = drawing->pixels,
                    .pitch = drawing->pitch,
                    .left = (float)(0.5 * step_x - offset[0]),
                    .top = (float)(cells[1] + (first_row + 0.5) * step_y - offset[1]),
                    .step_x = (float)step_x,
                    .step_y = (float)step_y};
}

static void draw_discs(RnDevice *device, RnPointList points, Canvas canvas, RnExtent extent,
                       uint32_t colour, float radius) {
    if (points.count)
        launch_draw_points(device, rn_get_field_extent(*points.positions),
                           &(DrawPoints){.positions = *points.positions,
                                         .canvas = canvas,
                                         .count = points.count,
                                         .width = extent.x,
                                         .row_count = extent.y,
                                         .colour = (int)colour,
                                         .radius = radius});
}

// A tracer contrasts with the middle of the colour map, and its outline with the ends. Leaves are
// larger, and green.
static void draw_overlay(RnDevice *device, const RnDrawing *drawing, Canvas canvas,
                         RnExtent extent) {
    static const uint32_t DARK = 0xff302420, LIGHT = 0xffffffff, LEAF = 0xff32b478,
                          WOOD = 0xff3c8cd2;
    const RnOverlay *overlay = drawing->overlay;
    if (overlay->solid_distances)
        launch_draw_solids(device, extent,
                           &(DrawSolids){.distances = *overlay->solid_distances, .canvas = canvas});
    const float longer_side = (float)rn_max_int(drawing->picture.width, drawing->picture.height);
    const float radius = fmaxf(0.71f, 0.0009f * longer_side);
    const bool has_light_background = drawing->style == RN_STYLE_DIVERGING_LIGHT;
    draw_discs(device, overlay->points[0], canvas, extent, has_light_background ? LIGHT : DARK,
               1.8f * radius);
    draw_discs(device, overlay->points[0], canvas, extent, has_light_background ? DARK : LIGHT,
               radius);
    draw_discs(device, overlay->points[1], canvas, extent, LEAF,
               fmaxf(0.71f, 0.0028f * longer_side));
    draw_discs(device, overlay->debris, canvas, extent, WOOD, radius);
    if (overlay->draw_bodies && drawing->style == RN_STYLE_WATER)
        overlay->draw_bodies(overlay->user, canvas, extent,
                             rn_get_exposure_factor(&drawing->picture));
}

void rn_draw_colour_bar(const RnDrawing *drawing) {
    const int width = drawing->picture.width;
    draw_colour_ramp(drawing, drawing->pixels, width, rn_get_colour_bar_margin(width));
}

void rn_draw_band(const RnDrawing *drawing, int first_row, int row_count) {
    RnDevice *device = drawing->reducer->device;
    const RnPicture *picture = &drawing->picture;
    const Canvas canvas = make_canvas(drawing, drawing->cells, drawing->offset, first_row);
    const RnExtent extent = {.x = picture->width, .y = row_count};
    if (drawing->style == RN_STYLE_DYE) {
        const DrawDye arguments = make_dye_arguments(drawing, canvas);
        launch_draw_dye(device, extent, &arguments);
    } else if (drawing->style == RN_STYLE_WATER) {
        launch_draw_water(device, extent,
                          &(DrawWater){.water = *drawing->water,
                                       .canvas = canvas,
                                       .exposure = rn_get_exposure_factor(&drawing->picture)});
    } else {
        launch_draw_scalar(device, extent,
                           &(DrawScalar){.field = drawing->field,
                                         .automatic_range = drawing->reducer->results,
                                         .palette = drawing->palette,
                                         .canvas = canvas,
                                         .zero_position = COLOUR_MAPS[drawing->style].zero_position,
                                         .range = (float)picture->range});
    }
    draw_overlay(device, drawing,
                 make_canvas(drawing, drawing->model_cells, (double[2]){0}, first_row), extent);
}

static RnExtent get_picture_extent(const RnDrawing *drawing) {
    return (RnExtent){.x = drawing->picture.width, .y = drawing->picture.height};
}

bool rn_draw_linear_rgb(const RnDrawing *drawing) {
    if (drawing->style != RN_STYLE_DYE || rn_has_overlay(drawing->overlay))
        return false;
    DrawDye arguments =
        make_dye_arguments(drawing, make_canvas(drawing, drawing->cells, drawing->offset, 0));
    arguments.is_linear = true;
    launch_draw_dye(drawing->reducer->device, get_picture_extent(drawing), &arguments);
    return true;
}

void rn_convert_to_linear_rgb(const RnDrawing *drawing) {
    launch_convert_to_linear(
        drawing->reducer->device, get_picture_extent(drawing),
        &(ConvertToLinear){.canvas = {.pixels = drawing->pixels, .pitch = drawing->pitch},
                           .is_tone_mapped = drawing->style == RN_STYLE_DYE});
}
