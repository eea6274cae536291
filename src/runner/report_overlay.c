// The vector layer of the report's flood maps: structures, gauges, probes and a scale bar.
#include "runner/report.h"

#include <math.h>

#include "runnel/shallow.h"

enum { MAX_WIDTH = 1100, MAX_HEIGHT = 760 }; // about the map's size in CSS pixels
static constexpr int MAX_LABEL_COUNT = 60;   // beyond which names appear only as tooltips

typedef struct Overlay {
    FILE *page;
    const RnSimInfo *info;
    double scale; // pixels per metre
    bool has_labels;
} Overlay;

typedef struct Pixel {
    double x, y;
} Pixel;

static Pixel to_pixel(const Overlay *overlay, const double *point) {
    const RnSimInfo *info = overlay->info;
    return (Pixel){overlay->scale * (point[0] - info->origin[0]),
                   overlay->scale * (info->origin[1] + info->size[1] - point[1])};
}

// Skips the points within a pixel of the previous one. A single point is drawn as a dot.
static void print_path(const Overlay *overlay, RnPoints points) {
    Pixel previous = to_pixel(overlay, points.coordinates);
    fprintf(overlay->page, "M%.1f %.1fh0", previous.x, previous.y);
    for (int k = 1; k < points.count; k++) {
        const Pixel pixel = to_pixel(overlay, points.coordinates + 2 * (size_t)k);
        if (k + 1 < points.count && fabs(pixel.x - previous.x) + fabs(pixel.y - previous.y) < 1)
            continue;
        fprintf(overlay->page, "L%.1f %.1f", pixel.x, pixel.y);
        previous = pixel;
    }
}

// The label is beside the middle point or on the middle segment, and inside the map.
static void print_label(const Overlay *overlay, RnPoints points, const char *name) {
    const Pixel a = to_pixel(overlay, points.coordinates + 2 * (size_t)((points.count - 1) / 2)),
                b = to_pixel(overlay, points.coordinates + 2 * (size_t)(points.count / 2));
    const double width = overlay->scale * overlay->info->size[0],
                 height = overlay->scale * overlay->info->size[1];
    const double x = fmin(fmax(0.7 * a.x + 0.3 * b.x, 0), width);
    const bool is_left = x > 0.85 * width;
    fprintf(overlay->page, "<text x=%.1f y=%.1f text-anchor=%s>", x + (is_left ? -8 : 8),
            fmin(fmax(0.7 * a.y + 0.3 * b.y - 6, 14), height - 4), is_left ? "end" : "start");
    rn_print_html_text(overlay->page, name);
    fputs("</text>", overlay->page);
}

// `style` is a CSS class. `name` may be null.
static void print_feature(const Overlay *overlay, const char *style, RnPoints points,
                          const char *name) {
    fprintf(overlay->page, "<path class=%s d='", style);
    print_path(overlay, points);
    fputs("'><title>", overlay->page);
    rn_print_html_text(overlay->page, name ? name : style);
    fputs("</title></path>\n", overlay->page);
    if (name && overlay->has_labels)
        print_label(overlay, points, name);
}

static void print_scale_bar(const Overlay *overlay) {
    const double length = rn_round_up_to_tick(0.1 * overlay->info->size[0]),
                 y = overlay->scale * overlay->info->size[1] - 8;
    fprintf(overlay->page,
            "<path class=scale d='M10 %.1fv5h%.1fv-5'/><text x=%.1f y=%.1f>%g %s</text>", y - 5,
            overlay->scale * length, overlay->scale * length + 16, y,
            length >= 1000 ? length / 1000 : length, length >= 1000 ? "km" : "m");
}

static void print_overlay(const RnRun *run, FILE *page) {
    const RnShallowDef *def = rn_scene_definition(run->scene);
    const RnProbes probes = run->plan.probes;
    const double *size = run->info.size;
    const Overlay overlay = {page, &run->info, fmin(MAX_WIDTH / size[0], MAX_HEIGHT / size[1]),
                             def->boundary_lines.count + def->cross_sections.count +
                                     def->culverts.count + probes.names.count <=
                                 MAX_LABEL_COUNT};
    fprintf(page, "<svg viewBox='0 0 %.1f %.1f'>", overlay.scale * size[0],
            overlay.scale * size[1]);
    if (def->levees.count) {
        fputs("<path class=levee d='", page);
        for (int k = 0; k < def->levees.count; k++)
            print_path(&overlay, def->levees.items[k].points);
        fputs("'/>\n", page);
    }
    for (int k = 0; k < def->boundary_lines.count; k++)
        print_feature(&overlay, "boundary", def->boundary_lines.items[k].points,
                      def->boundary_lines.items[k].name);
    for (int k = 0; k < def->cross_sections.count; k++)
        print_feature(&overlay, "section", def->cross_sections.items[k].points,
                      def->cross_sections.items[k].name);
    for (int k = 0; k < def->culverts.count; k++) {
        const RnCulvert *culvert = &def->culverts.items[k];
        const double ends[] = {culvert->inlet[0], culvert->inlet[1], culvert->outlet[0],
                               culvert->outlet[1]};
        print_feature(&overlay, "culvert", (RnPoints){ends, 2}, culvert->name);
    }
    for (int k = 0; k < probes.names.count; k++)
        print_feature(&overlay, "probe", (RnPoints){probes.points + 2 * (size_t)k, 1},
                      probes.names.names[k]);
    print_scale_bar(&overlay);
    fputs("</svg>", page);
}

static void print_legend(const RnRun *run, FILE *page) {
    const RnShallowDef *def = rn_scene_definition(run->scene);
    const struct {
        const char *style, *label;
        int count, length;
    } entries[] = {{"levee", "levee", def->levees.count, 18},
                   {"culvert", "culvert", def->culverts.count, 18},
                   {"section", "cross-section", def->cross_sections.count, 18},
                   {"boundary", "boundary line", def->boundary_lines.count, 18},
                   {"probe", "probe", run->plan.probes.names.count, 0}};
    for (int k = 0; k < RN_COUNT(entries); k++)
        if (entries[k].count)
            fprintf(page,
                    "<span><svg viewBox='0 0 26 14'><path class=%s d='M%d 7h%d'/></svg>%s</span>\n",
                    entries[k].style, 13 - entries[k].length / 2, entries[k].length,
                    entries[k].label);
}

RnStatus rn_plan_map_overlay(RnRun *run) {
    if (!run->plan.report || strcmp(run->plan.model, "shallow") != 0)
        return RN_OK;
    RN_TRY(rn_sim_info(run->sim, &run->info));
    size_t size;
    FILE *file = open_memstream(&run->map_overlay, &size);
    if (file) {
        print_overlay(run, file);
        fputc(0, file);
        print_legend(run, file);
    }
    if (!file || fclose(file) != 0 || !run->map_overlay || strlen(run->map_overlay) == size)
        return RN_OUT_OF_MEMORY(run->context, "the report's map");
    run->overlay_legend = run->map_overlay + strlen(run->map_overlay) + 1;
    return RN_OK;
}
