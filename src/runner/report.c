// report.html: one self-contained page with a run's pictures, series and scene. It has no script
// and loads no resource.
#include "runner/report.h"

#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/text.h"
#include "io/yaml_write.h"

static constexpr int MAX_FRAME_COUNT = 6;         // for each of `output.images`
static constexpr int MAX_PICTURE_BYTES = 6 << 20; // for all of them
static constexpr int THUMBNAIL_SIZE = 640;        // pixels on the longer side

static const char HTML_HEAD[] =
    "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
    "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
    "<meta http-equiv=Content-Security-Policy "
    "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n<style>\n"
    ":root {color-scheme: light dark; --line: #1769aa; --faint: #8884}\n"
    "@media (prefers-color-scheme: dark) {:root {--line: #6cb6ff}}\n"
    "body {font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 "
    "1rem}\n"
    "h2 {border-bottom: 1px solid var(--faint); margin-top: 2rem}\n"
    "th {text-align: left; font-weight: 600; padding-right: 2rem}\n"
    "figure {margin: 0}\n"
    "figcaption, th {overflow-wrap: anywhere}\n"
    "figcaption span {float: right; opacity: .7; padding-right: 1em}\n"
    "img {display: block; max-width: 100%; max-height: 80vh}\n"
    "pre {overflow: auto}\n"
    ".plots, .frames {display: grid; gap: 1rem; margin: 1rem 0; "
    "grid-template-columns: repeat(auto-fill, minmax(18rem, 1fr))}\n"
    ".frames {grid-template-columns: repeat(auto-fill, minmax(12rem, 1fr))}\n"
    ".frames figure:last-child {grid-column: 1 / -1}\n"
    "text {font-size: 11px; fill: currentColor; opacity: .7}\n"
    ".grid {stroke: var(--faint)}\n"
    "polyline {fill: none; stroke: currentColor; stroke-width: 1.5; stroke-linejoin: round}\n"
    ".c0 {color: var(--line)} .c1 {color: #e8801a} .c2 {color: #2a9d55} .c3 {color: #d9414e}\n"
    ".c4 {color: #9a6bd0} .c5 {color: #19b3bf} .c6 {color: #b59a16} .c7 {color: #8a8a8a}\n"
    ".chart {display: flex; flex-wrap: wrap; gap: 0 1.5rem; align-items: start; margin: 1rem 0}\n"
    ".chart svg {flex: 1 1 26rem; max-width: 44rem}\n"
    ".chart table {flex: 0 1 26rem; font-size: 13px; font-variant-numeric: tabular-nums}\n"
    ".chart th {font-weight: 400; padding: 0}\n"
    ".chart td {text-align: right; padding-left: .8em; white-space: nowrap}\n"
    "i, .legend svg {display: inline-block; width: 26px; height: 14px; margin-right: .4em; "
    "vertical-align: middle}\n"
    "i.line {width: 16px; height: 3px; background: currentColor}\n"
    ".legend span {white-space: nowrap; margin-right: .8em; font-size: 13px}\n"
    ".legend svg {background: #d3d0ca}\n"
    ".map div {position: relative; outline: 1px solid var(--faint)}\n"
    ".map div > * {position: absolute; width: 100%; height: 100%; max-height: none; "
    "image-rendering: pixelated}\n"
    ".map path {fill: none; stroke-width: 3; stroke-linecap: round; stroke-linejoin: round; "
    "filter: drop-shadow(0 0 1px #fff) drop-shadow(0 0 1px #fff)}\n"
    ".map text {font-size: 13px; opacity: 1; fill: #000; stroke: #fff; stroke-width: 3; "
    "stroke-linejoin: round; paint-order: stroke}\n"
    ".levee {stroke: #7a3b00} .section {stroke: #d6009a; stroke-dasharray: 7 6}\n"
    ".map .culvert {stroke: #00b050; stroke-width: 7} .map .boundary {stroke: #7b2ff2; "
    "stroke-width: 7}\n"
    ".map .probe {stroke: #000; stroke-width: 9}\n"
    ".map .scale {stroke: #000; stroke-width: 2}\n"
    "</style>\n";

void rn_print_html_text(FILE *page, const char *text) {
    for (; *text; text++)
        fprintf(page, strchr("<>&\"'", *text) ? "&#%d;" : "%c", *text);
}

static void print_base64(FILE *page, FILE *file) {
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    enum { GROUP_COUNT = 1024 };
    unsigned char input[3 * GROUP_COUNT + 2];
    char output[4 * GROUP_COUNT];
    for (size_t size; (size = fread(input, 1, sizeof input - 2, file)) > 0;) {
        size_t length = 0;
        input[size] = input[size + 1] = 0;
        for (size_t k = 0; k < size; k += 3)
            for (int shift = 18; shift >= 0; shift -= 6)
                output[length++] =
                    alphabet[(input[k] << 16 | input[k + 1] << 8 | input[k + 2]) >> shift & 63];
        memset(output + length - (3 - size % 3) % 3, '=', (3 - size % 3) % 3);
        fwrite(output, 1, length, page);
    }
}

// Returns false if the PNG file cannot be opened.
static bool print_image_file(FILE *page, const char *prefix, const char *path, const char *name) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    fprintf(page, "%s<img alt='%s' src='data:image/png;base64,", prefix, name);
    print_base64(page, file);
    fputs("'>", page);
    fclose(file);
    return true;
}

RnStatus rn_print_inline_image(RnRun *run, FILE *page, const RnPicture *picture) {
    const RnOutputPath path = rn_format_output_path(run, "report.html.png");
    RN_TRY(rn_picture_save(run->context, picture, path.text));
    print_image_file(page, "", path.text, picture->field);
    unlink(path.text);
    return RN_OK;
}

// `time` is NaN if only the frame index is known.
static void print_caption(FILE *page, const char *name, int64_t frame_index, double time) {
    if (isnan(time))
        fprintf(page, "<figcaption>%s, frame %lld</figcaption></figure>\n", name,
                (long long)frame_index);
    else
        fprintf(page, "<figcaption>%s at %.6g s</figcaption></figure>\n", name, time);
}

static void print_frame(const RnRun *run, FILE *page, const char *name, int64_t index,
                        double time) {
    if (print_image_file(page, "<figure>", rn_get_frame_path(run, name, index).text, name))
        print_caption(page, name, index, time);
}

// The last frame, preceded by as many evenly spaced earlier frames as fit in MAX_PICTURE_BYTES.
static void print_frames(const RnRun *run, FILE *page, const char *name) {
    const int64_t last_index = run->frames.last_index;
    struct stat metadata;
    if (stat(rn_get_frame_path(run, name, last_index).text, &metadata) != 0)
        return;
    const double max_frame_count =
        (double)MAX_PICTURE_BYTES / run->plan.images.count / (double)(metadata.st_size + 1);
    const int64_t earlier_frame_count =
        (int64_t)fmin(fmin(max_frame_count - 1, MAX_FRAME_COUNT - 1), (double)last_index);
    fputs("<div class=frames>\n", page);
    for (int64_t k = 0; k < earlier_frame_count; k++)
        print_frame(run, page, name, last_index * k / earlier_frame_count, NAN);
    print_frame(run, page, name, last_index,
                rn_has_current_row(run, &run->frames.csv) ? run->info.time : NAN);
    fputs("</div>\n", page);
}

// A run without `output.images` gets a small picture of its final state.
static RnStatus print_thumbnail(RnRun *run, FILE *page) {
    const int *size = run->plan.image_size;
    const double scale = fmin(1, THUMBNAIL_SIZE / fmax(size[0], size[1]));
    RnPicture picture = {run->info.main_picture, (int)ceil(scale * size[0]),
                         (int)ceil(scale * size[1]), .exposure = run->plan.exposure};
    picture.pixels = malloc(4 * (size_t)picture.width * (size_t)picture.height);
    if (!picture.pixels)
        return RN_FILE_FAIL(run->context, RN_NO_MEMORY, "out of memory for the report's picture");
    fputs("<figure>", page);
    RnStatus status = rn_render(run->sim, &picture);
    if (status == RN_OK)
        status = rn_print_inline_image(run, page, &picture);
    free(picture.pixels);
    print_caption(page, picture.field, 0, run->info.time);
    return status;
}

static void print_heading(const RnRun *run, FILE *page) {
    const RnSimInfo *info = &run->info;
    const double cells[] = {info->cells[0], info->cells[1], info->cells[2]};
    fprintf(page, "%s<title>Runnel: %s</title>\n<h1>Runnel: %s</h1>\n<table>\n", HTML_HEAD,
            info->model, info->model);
    fprintf(page, "<tr><th>Grid<td>%s cells over %s m\n",
            rn_format_numbers(cells, info->dimensions, " × ").text,
            rn_format_numbers(info->size, info->dimensions, " × ").text);
    fprintf(page, "<tr><th>Time<td>%.6g s in %lld steps%s\n", info->time, (long long)info->steps,
            run->is_incomplete ? ", and then interrupted" : "");
    fputs("<tr><th>At the start<td>", page);
    for (int k = 0; k < run->plan.number_count; k++)
        fprintf(page, "%s%s %.4g", k ? ", " : "", run->plan.numbers[k].name,
                run->plan.numbers[k].value);
    if (run->plan.advice) {
        fputs("<tr><th>Warning<td>", page);
        rn_print_html_text(page, run->plan.advice);
    }
    fputs("</table>\n", page);
}

// Reports are shared with others, so input files appear without their directories.
static RnStatus print_scene(const RnRun *run, FILE *page) {
    char *yaml = nullptr;
    size_t size;
    FILE *file = open_memstream(&yaml, &size);
    bool is_complete = file && rn_emit_scene(run->scene, true, file);
    is_complete = file && fclose(file) == 0 && is_complete;
    if (is_complete) {
        fputs("<h2>Scene</h2>\n<pre>", page);
        rn_print_html_text(page, yaml);
        fputs("</pre>\n", page);
    }
    free(yaml);
    return is_complete ? RN_OK
                       : RN_FILE_FAIL(run->context, RN_NO_MEMORY, "out of memory for the report");
}

static RnStatus print_sections(RnRun *run, FILE *page, const RnPlotSeries *series, bool is_flood) {
    print_heading(run, page);
    if (is_flood) {
        RN_TRY(rn_print_flood_maps(run, page));
        rn_print_hydrographs(page, series);
        rn_print_mass_balance(page, series);
    }
    fputs("<h2>Pictures</h2>\n", page);
    for (int k = 0; k < run->plan.images.count; k++)
        print_frames(run, page, run->plan.images.names[k]);
    if (!run->plan.images.count)
        RN_TRY(print_thumbnail(run, page));
    fputs("<h2>Series</h2>\n", page);
    if (is_flood)
        fputs("<details><summary>The other columns of series.csv</summary>\n", page);
    rn_print_other_columns(page, series);
    if (is_flood)
        fputs("</details>\n", page);
    return print_scene(run, page);
}

static RnStatus print_report(RnRun *run, FILE *page) {
    const bool is_flood = run->map_overlay;
    RnPlotSeries series;
    RnStatus status = rn_read_plot_series(run, is_flood, &series);
    if (status == RN_OK)
        status = print_sections(run, page, &series, is_flood);
    free(series.header);
    free(series.columns);
    return status;
}

RnStatus rn_write_report(RnRun *run) {
    return rn_write_text_output(run, "report.html", print_report);
}
