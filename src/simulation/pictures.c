// Pictures, read back a band of rows at a time.
#include "simulation/sim.h"

#include <math.h>
#include <string.h>

#include "simulation/picture_layers.h"

typedef struct PictureRequest {
    RnPicture picture;
    RnColourScale scale;

} PictureRequest;

int rn_colour_bar_rows(int width) {
    return 2 * rn_max_int(14, width / 44);
}

// Without the colour bar.
static int count_field_rows(const RnPicture *picture) {
    return picture->height - (picture->colour_bar ? rn_colour_bar_rows(picture->width) : 0);
}

static int get_pitch(const RnPicture *picture) {
    return rn_round_up(picture->width, RN_MAX_VECTOR_WIDTH);
}

static void complete_range(const RnReadbackChunk *chunk, const float *words) {
    PictureRequest *request = chunk->request;
    request->scale.range = request->picture.range > 0 ? request->picture.range : words[0];
}

// `first` is the band's first row and `count` its number of rows.
static void complete_band(const RnReadbackChunk *chunk, const float *words) {
    const PictureRequest *request = chunk->request;
    const RnPicture *picture = &request->picture;
    const size_t row_bytes = 4 * (size_t)picture->width;
    const size_t pitch = (size_t)get_pitch(picture);
    for (size_t row = 0; row < (size_t)chunk->count; row++)
        memcpy(picture->pixels + (chunk->first + row) * row_bytes, words + row * pitch, row_bytes);
    if (chunk->allocation && picture->colour_bar)
        rn_label_colour_bar(picture->pixels + chunk->first * row_bytes, picture->width,
                            rn_colour_bar_rows(picture->width), request->scale);
}

static void read_band(RnReadbackChunk *chunk, const RnDrawing *drawing, int first_row,
                      int row_count) {
    chunk->first = (size_t)first_row;
    chunk->count = row_count;
    rn_read_chunk(chunk, drawing->pixels, 0, (size_t)row_count * (size_t)drawing->pitch);
}

RnStatus rn_check_picture(RnSim *sim, const RnPicture *picture) {
    RN_REQUIRE(sim, picture);
    RnContext *context = sim->context;
    if (!rn_find_model_field(sim->model, picture->field, true))
        return RN_INVALID;
    if (picture->width < 1 || picture->height < 1 || picture->width > RN_MAX_PICTURE_SIDE ||
        picture->height > RN_MAX_PICTURE_SIDE)
        return RN_INVALID_ARGUMENT(
            context, "", "the picture's size is %d x %d, expected 1 to %d pixels per side",
            picture->width, picture->height, RN_MAX_PICTURE_SIDE);
    if (!(picture->range >= 0 && picture->range <= 1e30) || !(fabs(picture->exposure) <= 20))
        return RN_INVALID_ARGUMENT(context, "",
                                   "the picture has \"range\" %g and \"exposure\" %g, expected 0 "
                                   "to 1e30 and -20 to 20 stops",
                                   picture->range, picture->exposure);
    if (count_field_rows(picture) < 1)
        return RN_INVALID_ARGUMENT(
            context, "",
            "the picture's \"height\" is %d, expected more than the colour bar's %d rows",
            picture->height, rn_colour_bar_rows(picture->width));
    return RN_OK;
}

RnStatus rn_prepare_rendering(RnSim *sim, const RnPicture *picture) {
    RN_TRY(rn_check_picture(sim, picture));
    rn_finish_edits(sim);
    return rn_allocate_staging(sim, &sim->output_staging, RN_STAGING_WORDS);
}

// Queues the part of a picture that may allocate.
static RnStatus prepare_drawing(RnSim *sim, const RnPicture *picture) {
    RnModel *model = sim->model;
    RN_TRY(rn_get_status(sim));
    return rn_find_model_field(model, picture->field, true)->style == RN_STYLE_CAMERA
               ? model->type->prepare_drawing(model)
               : RN_OK;
}

RnDrawing rn_begin_drawing(RnSim *sim, const RnPicture *picture) {
    RnModel *model = sim->model;
    const RnModelField *field = rn_find_model_field(model, picture->field, true);
    if (field->derive)
        field->derive(model, field);
    RnDrawing drawing = {
        .reducer = &model->reduction,
        .style = field->style,
        .datum = rn_get_datum(field),
        .field = rn_get_field_view(field),
        .cells = {field->source->nx, field->source->ny},
        .model_cells = {model->domain.local.cells[0], model->domain.local.cells[1]},
        .offset = {field->offset[0], field->offset[1]},
        .size = {model->domain.size[0], model->domain.size[1]},
        .picture = *picture,
        .water = &model->water_view,
        .overlay = &model->overlay,
        .palette = model->palette,
        .pixels = sim->output_staging,
        .pitch = get_pitch(picture)};
    drawing.picture.height = count_field_rows(picture);
    rn_prepare_palette(&drawing);
    return drawing;
}

static void draw_band(RnModel *model, const RnDrawing *drawing, int first_row, int row_count) {
    if (drawing->style == RN_STYLE_CAMERA)
        model->type->draw(model, &drawing->picture, drawing->pixels, drawing->pitch, first_row,
                          row_count);
    else
        rn_draw_band(drawing, first_row, row_count);
}

#ifdef __wasm__
RnStatus rn_render_to_buffer(RnSim *sim, const RnPicture *picture, void *buffer, bool linear) {
    RN_TRY(rn_check_picture(sim, picture));
    RN_TRY(prepare_drawing(sim, picture));
    RnDrawing drawing = rn_begin_drawing(sim, picture);
    drawing.picture.height = picture->height;
    drawing.pixels = (Array){.buffer = buffer};
    drawing.pitch *= linear ? 3 : 1;
    if (!linear || !rn_draw_linear_rgb(&drawing)) {
        draw_band(sim->model, &drawing, 0, picture->height);
        if (linear)
            rn_convert_to_linear_rgb(&drawing);
    }
    rn_poll_device(sim->model->device, false);
    return RN_OK;
}
#endif

static RnStatus request_picture(RnSim *sim, const char *function, const RnPicture *picture) {
    if (!sim || !picture || !picture->pixels)
        return rn_reject_null(sim, function, picture ? "pixels" : "picture");
    RN_TRY(rn_prepare_rendering(sim, picture));
    RN_TRY(prepare_drawing(sim, picture));
    const int band_rows = RN_STAGING_WORDS / get_pitch(picture),
              field_rows = count_field_rows(picture);
    const int chunk_count = rn_ceil_div(field_rows, band_rows) + (picture->colour_bar ? 2 : 0);
    RnReadbackChunk *chunk;
    RN_TRY(rn_begin_request(sim, (RnReadbackChunk){.on_complete = complete_band},
                            (size_t)chunk_count, sizeof(PictureRequest), &chunk));
    const RnDrawing drawing = rn_begin_drawing(sim, picture);
    *(PictureRequest *)chunk->request =
        (PictureRequest){*picture, {drawing.style, drawing.datum, 0}};
    if (picture->colour_bar) {
        chunk->on_complete = complete_range;
        rn_read_chunk(chunk++, drawing.reducer->results, 0, 1);
    }
    for (int row = 0; row < field_rows; row += band_rows) {
        const int row_count = rn_min_int(band_rows, field_rows - row);
        draw_band(sim->model, &drawing, row, row_count);
        read_band(chunk++, &drawing, row, row_count);
    }
    if (picture->colour_bar) {
        rn_draw_colour_bar(&drawing);
        read_band(chunk, &drawing, field_rows, 1);
    }
    return RN_OK;
}

RnStatus rn_request_picture(RnSim *sim, const RnPicture *picture) {
    return request_picture(sim, __func__, picture);
}

RnStatus rn_render(RnSim *sim, const RnPicture *picture) {
    return rn_wait_if_ok(sim, request_picture(sim, __func__, picture));
}
