// The report's flood maps: a field in classes over a hillshade of the bed, under the scene's
// structures and gauges.
#include "runner/report.h"

#include <math.h>

#include "models/shallow/shallow.h"
#include "simulation/sim.h"

static constexpr int MAX_RASTER_SIDE = 1200; // pixels
enum { CLASS_COUNT = 7 };

typedef struct MapStyle {
    const char *field, *title;
    uint32_t colours[CLASS_COUNT]; // 0xRRGGBB, in ascending order of the values
} MapStyle;

static const MapStyle MAP_STYLES[] = {
    {"max_depth",
     "Maximum depth (m)",
     {0xc4ecf5, 0x8fd3ee, 0x5bb0e3, 0x3489d3, 0x1d62b8, 0x16409a, 0x141f6b}},
    {"max_hazard",
     "Maximum hazard, depth × speed (m²/s)",
     {0xfff3b0, 0xfddb6d, 0xfbb146, 0xf4802f, 0xdf4a2a, 0xb01d3a, 0x6b0f4a}},
};

// Each pixel covers `stride` × `stride` cells. Row 0 is at the lowest y.
typedef struct Raster {
    RnRun *run;
    int width, height, stride;
    float *cells;                          // one field at the grid's resolution
    float *bed, *solid, *flooded, *values; // `bed` is NaN for NODATA
    uint8_t *pixels;
} Raster;

static size_t count_pixels(const Raster *raster) {
    return (size_t)raster->width * (size_t)raster->height;
}

// A pixel takes its first cell's value or, so that narrow channels stay visible, its maximum.
static RnStatus read_reduced_field(const Raster *raster, const char *field, bool takes_max,
                                   float *reduced) {
    const int nx = raster->run->info.cells[0], ny = raster->run->info.cells[1];
    const int stride = raster->stride, step = takes_max ? 1 : stride;
    RN_TRY(rn_read_field(raster->run->sim, field, raster->cells, (size_t)nx * (size_t)ny));
    for (size_t pixel = 0; pixel < count_pixels(raster); pixel++)
        reduced[pixel] = -INFINITY;
    for (int j = 0; j < ny; j += step) {
        const float *row = raster->cells + (size_t)j * (size_t)nx;
        float *pixel = reduced + (size_t)(j / stride) * (size_t)raster->width;
        for (int first = 0; first < nx; first += stride, pixel++)
            for (int i = first; i < rn_min_int(first + stride, nx); i += step)
                *pixel = row[i] > *pixel ? row[i] : *pixel;
    }
    return RN_OK;
}

static const RnShallow *get_shallow(const Raster *raster) {
    return (const RnShallow *)raster->run->sim->model;
}

static RnStatus read_terrain(const Raster *raster) {
    const RnShallow *shallow = get_shallow(raster);
    RN_TRY(read_reduced_field(raster, "bed", false, raster->bed));
    for (int j = 0; j < raster->height; j++)
        for (int i = 0; i < raster->width; i++)
            if (rn_is_nodata(shallow,
                             rn_get_cell_index(shallow, i * raster->stride, j * raster->stride)))
                raster->bed[j * raster->width + i] = NAN;
    RN_TRY(read_reduced_field(raster, "flooded", true, raster->flooded));
    return read_reduced_field(raster, "solid", false, raster->solid);
}

// The bed's gradient, in an arbitrary unit. It is one-sided beside NODATA and the domain's edge.
static double compute_bed_slope(const Raster *raster, int i, int j, int axis) {
    const int index = axis ? j : i, offset = axis ? raster->width : 1;
    const float *bed = &raster->bed[j * raster->width + i];
    const int low = index > 0 && !isnan(bed[-offset]) ? -1 : 0,
              high = index + 1 < (axis ? raster->height : raster->width) && !isnan(bed[offset]);
    return (bed[(ptrdiff_t)high * offset] - bed[(ptrdiff_t)low * offset]) /
           (double)rn_max_int(high - low, 1) * raster->run->info.cells[axis] /
           raster->run->info.size[axis];
}

// Replaces the bed by its diffuse lighting from the north-west. The relief is scaled to a mean
// slope of 0.3, so that a flood plain shows as clearly as a mountain.
static void convert_bed_to_hillshade(const Raster *raster) {
    double slope_sum = 1e-30, count = 0;
    for (int j = 0; j < raster->height; j++) {
        for (int i = 0; i < raster->width; i++) {
            const double slope =
                fabs(compute_bed_slope(raster, i, j, 0)) + fabs(compute_bed_slope(raster, i, j, 1));
            slope_sum += isnan(slope) ? 0 : slope;
            count += !isnan(slope);
        }
    }
    for (int j = 0; j < raster->height; j++) {
        for (int i = 0; i < raster->width; i++) {
            const double x = 0.4 * count / slope_sum * compute_bed_slope(raster, i, j, 0),
                         y = 0.4 * count / slope_sum * compute_bed_slope(raster, i, j, 1);
            raster->values[j * raster->width + i] =
                (float)((0.5 * x - 0.5 * y + 0.707) / sqrt(1 + x * x + y * y));
        }
    }
    for (size_t pixel = 0; pixel < count_pixels(raster); pixel++)
        raster->bed[pixel] = isnan(raster->bed[pixel]) ? NAN : fmaxf(raster->values[pixel], 0);
}

// The lower limit of each class: 0, and then steps of 1, 2 and 5 that end below the maximum.
static void choose_class_limits(const Raster *raster, double limits[CLASS_COUNT]) {
    float max_value = 0;
    for (size_t pixel = 0; pixel < count_pixels(raster); pixel++)
        max_value = raster->values[pixel] > max_value ? raster->values[pixel] : max_value;
    double limit = max_value > 0 ? rn_round_up_to_tick(max_value) : 1;
    for (int k = CLASS_COUNT - 1; k > 0; k--)
        limit = limits[k] = rn_round_up_to_tick(0.35 * limit);
    limits[0] = 0;
}

static void shade_pixel(const Raster *raster, const MapStyle *style, const double *limits,
                        size_t pixel, uint8_t *rgba) {
    const float light = raster->bed[pixel];
    uint32_t colour = 0xf4f1ea;
    float brightness = 0.42f + 0.58f * light;
    for (int k = 0;
         k < CLASS_COUNT && raster->flooded[pixel] > 0 && raster->values[pixel] >= limits[k]; k++) {
        colour = style->colours[k];
        brightness = 0.8f + 0.2f * light;
    }
    if (isnan(light) || (raster->solid[pixel] > 0)) {
        colour = isnan(light) ? 0xffffff : 0x55504b;
        brightness = 1;
    }
    for (int channel = 0; channel < 3; channel++)
        rgba[channel] = (uint8_t)(brightness * (float)(colour >> (16 - 8 * channel) & 255));
    rgba[3] = 255;
}

static RnStatus print_map(const Raster *raster, const MapStyle *style, FILE *page) {
    RN_TRY(read_reduced_field(raster, style->field, true, raster->values));
    double limits[CLASS_COUNT];
    choose_class_limits(raster, limits);
    const size_t width = (size_t)raster->width, height = (size_t)raster->height;
    for (size_t j = 0; j < height; j++)
        for (size_t i = 0; i < width; i++)
            shade_pixel(raster, style, limits, j * width + i,
                        raster->pixels + 4 * ((height - 1 - j) * width + i));

    const double aspect = raster->run->info.size[0] / raster->run->info.size[1];
    fprintf(page,
            "<figure class=map><figcaption>%s</figcaption>"
            "<div style='aspect-ratio: %.5g; max-width: %.5gvh'>",
            style->title, aspect, 85 * aspect);
    RN_TRY(rn_print_inline_image(
        raster->run, page,
        &(RnPicture){style->field, raster->width, raster->height, .pixels = raster->pixels}));
    fputs(raster->run->map_overlay, page);
    fputs("</div><p class=legend>", page);
    for (int k = 0; k < CLASS_COUNT; k++) {
        fprintf(page, "<span><i style='background: #%06x'></i>", (unsigned)style->colours[k]);
        if (k + 1 < CLASS_COUNT)
            fprintf(page, "%g–%g</span> ", limits[k], limits[k + 1]);
        else
            fprintf(page, "over %g</span>\n", limits[k]);
    }
    fputs(raster->run->overlay_legend, page);
    fputs("</figure>\n", page);
    return RN_OK;
}

static RnStatus print_maps(const Raster *raster, FILE *page) {
    RN_TRY(read_terrain(raster));
    convert_bed_to_hillshade(raster);
    fprintf(page, "<h2>Flood map</h2>\n<p>Water up to %g m deep is left out.\n",
            get_shallow(raster)->def.flood_depth);
    for (int k = 0; k < RN_COUNT(MAP_STYLES); k++)
        RN_TRY(print_map(raster, &MAP_STYLES[k], page));
    return RN_OK;
}

RnStatus rn_print_flood_maps(RnRun *run, FILE *page) {
    const int nx = run->info.cells[0], ny = run->info.cells[1];
    const int stride = rn_ceil_div(rn_max_int(nx, ny), MAX_RASTER_SIDE);
    Raster raster = {run, rn_ceil_div(nx, stride), rn_ceil_div(ny, stride), .stride = stride};
    const size_t pixel_count = count_pixels(&raster);
    raster.bed = calloc(5 * pixel_count + (size_t)nx * (size_t)ny, sizeof(float));
    if (!raster.bed)
        return RN_FILE_FAIL(run->context, RN_CANNOT_WRITE, "out of memory for the report's map");
    raster.solid = raster.bed + pixel_count;
    raster.flooded = raster.solid + pixel_count;
    raster.values = raster.flooded + pixel_count;
    raster.pixels = (uint8_t *)(raster.values + pixel_count);
    raster.cells = raster.values + 2 * pixel_count;
    const RnStatus status = print_maps(&raster, page);
    free(raster.bed);
    return status;
}
