// The picture's own kernels produce the layers, by drawing with substitute palettes.
#include "simulation/picture_layers.h"

#include <math.h>
#include <string.h>

#include "simulation/sim.h"

enum { RED_PLANE = RN_INDEX_PLANE_COUNT, TRANSPARENCY_PLANE = RED_PLANE + 3 };

bool rn_has_colour_scale(const RnSim *sim, const char *name) {
    const RnModelField *field = rn_find_model_field(sim->model, name, true);
    return field && field->style >= RN_STYLE_SEQUENTIAL;
}

// Draws with the palette first + index * increment, and copies the first `plane_count` bytes of
// each pixel into successive planes. The pixels of the drawing's picture hold one band.
static void draw_planes(const RnDrawing *drawing, uint32_t first, uint32_t increment,
                        uint8_t *planes, int plane_count) {
    RnDevice *device = drawing->reducer->device;
    uint32_t palette[PALETTE_STEPS + 1];
    for (uint32_t index = 0; index <= PALETTE_STEPS; index++)
        palette[index] = first + index * increment;
    rn_write_words(device, drawing->palette, 0, palette, PALETTE_STEPS + 1);

    const RnPicture *picture = &drawing->picture;
    const size_t width = (size_t)picture->width, plane_size = width * (size_t)picture->height;
    const int pitch = drawing->pitch, band_rows = RN_STAGING_WORDS / pitch;
    for (int first_row = 0; first_row < picture->height; first_row += band_rows) {
        const int row_count = rn_min_int(band_rows, picture->height - first_row);
        rn_draw_band(drawing, first_row, row_count);
        rn_read_words(device, drawing->pixels, 0, (size_t)row_count * (size_t)pitch,
                      picture->pixels);
        for (int plane = 0; plane < plane_count; plane++)
            for (size_t row = 0; row < (size_t)row_count; row++) {
                const uint8_t *source = picture->pixels + 4 * row * (size_t)pitch + plane;
                uint8_t *target =
                    planes + (size_t)plane * plane_size + ((size_t)first_row + row) * width;
                for (size_t column = 0; column < width; column++)
                    target[column] = source[4 * column];
            }
    }
}

// The overlay is affine in the colour under it: black gives the offset, and white the slope.
static void capture_overlay(const RnDrawing *drawing, const RnPictureLayers *layers) {
    const size_t plane_size = (size_t)layers->width * (size_t)layers->row_count;
    uint8_t *red = layers->planes + RED_PLANE * plane_size;
    uint8_t *transparency = layers->planes + TRANSPARENCY_PLANE * plane_size;
    draw_planes(drawing, 0, 0, red, 3);
    draw_planes(drawing, 0xffffff, 0, transparency, 1);
    for (size_t pixel = 0; pixel < plane_size; pixel++)
        transparency[pixel] -= red[pixel];
}

RnStatus rn_capture_layers(RnSim *sim, const RnPicture *picture, RnPictureLayers *layers) {
    RN_TRY(rn_prepare_rendering(sim, picture));
    RnDevice *device = sim->model->device;
    void *band = rn_allocate(sim->context, RN_STAGING_WORDS * sizeof(uint32_t));
    if (!band)
        return RN_NO_MEMORY;
    RnDrawing drawing = rn_begin_drawing(sim, picture);
    drawing.picture.pixels = band;
    layers->width = picture->width;
    layers->row_count = drawing.picture.height;
    layers->has_overlay = rn_has_overlay(drawing.overlay);
    float range = 0;
    rn_read_words(device, drawing.reducer->results, 0, 1, &range);
    rn_read_words(device, drawing.palette, 0, PALETTE_STEPS + 1, layers->palette);
    layers->scale = (RnColourScale){drawing.style, drawing.datum, range};
    if (layers->has_overlay)
        capture_overlay(&drawing, layers);
    drawing.overlay = &(RnOverlay){0};
    draw_planes(&drawing, 0, 1, layers->planes, RN_INDEX_PLANE_COUNT);
    rn_release(sim->context, band);
    return rn_wait(sim);
}

static uint32_t get_colour(const RnPictureLayers *layers, double index) {
    return layers->palette[(int)(fmin(fmax(index, 0), PALETTE_STEPS) + 0.5)];
}

static void draw_colour_bar(const RnPictureLayers *layers, const RnPicture *picture) {
    const int width = picture->width, margin = rn_get_colour_bar_margin(width);
    uint8_t *strip = picture->pixels + 4 * (size_t)width * (size_t)layers->row_count;
    for (int column = 0; column < width; column++) {
        const uint32_t colour = get_colour(layers, (double)PALETTE_STEPS * (column - margin) /
                                                       rn_max_int(1, width - 2 * margin - 1));
        memcpy(strip + 4 * (size_t)column, &colour, sizeof colour);
    }
    rn_label_colour_bar(strip, width, picture->height - layers->row_count,
                        (RnColourScale){layers->scale.style, layers->scale.datum, picture->range});
}

void rn_compose_layers(const RnPictureLayers *layers, const RnPicture *picture) {
    const int zero_index = layers->scale.style == RN_STYLE_SEQUENTIAL ? 0 : PALETTE_STEPS / 2;
    const double ratio = picture->range > 0 ? layers->scale.range / picture->range : 0;
    uint32_t colours[PALETTE_STEPS + 1];
    for (int index = 0; index <= PALETTE_STEPS; index++)
        colours[index] = get_colour(layers, zero_index + (index - zero_index) * ratio);

    const size_t plane_size = (size_t)layers->width * (size_t)layers->row_count;
    for (size_t pixel = 0; pixel < plane_size; pixel++) {
        const uint8_t *bytes = layers->planes + pixel;
        uint8_t *rgba = picture->pixels + 4 * pixel;
        memcpy(rgba, &colours[bytes[0] | bytes[plane_size] << 8], sizeof *colours);
        const int transparency = layers->has_overlay ? bytes[TRANSPARENCY_PLANE * plane_size] : 255;
        for (size_t channel = 0; channel < 3 && transparency < 255; channel++)
            rgba[channel] =
                (uint8_t)rn_min_int(255, bytes[(RED_PLANE + channel) * plane_size] +
                                             (rgba[channel] * transparency + 127) / 255);
    }
    if (picture->colour_bar)
        draw_colour_bar(layers, picture);
}
