// The report's SVG charts.
#include "runner/report.h"

#include <math.h>

enum { LEFT_MARGIN = 66, RIGHT_MARGIN = 24, TOP_MARGIN = 10, BOTTOM_MARGIN = 36 }; // pixels

// Maps the values from `low` to `high` to the pixels from `start` to `end`.
typedef struct Axis {
    double low, high;
    int start, end;
} Axis;

static double to_pixel(Axis axis, double value) {
    return axis.start + (axis.end - axis.start) * (value - axis.low) / (axis.high - axis.low);
}

double rn_round_up_to_tick(double value) {
    const double power = pow(10, floor(log10(value)));
    return power * (value > 5 * power ? 10 : value > 2 * power ? 5 : value > power ? 2 : 1);
}

// Labels have enough digits to differ.
static void print_ticks(FILE *page, Axis x, Axis y, bool is_vertical) {
    const Axis axis = is_vertical ? y : x;
    const int max_count = abs(axis.end - axis.start) / (is_vertical ? 28 : 62) + 1;
    const double step = rn_round_up_to_tick((axis.high - axis.low) / (max_count - 0.5)),
                 first = ceil(axis.low / step);
    const int digit_count =
        (int)fmax(6, 1 + floor(log10(fmax(-axis.low, axis.high))) - floor(log10(step)));
    for (int k = 0; k <= max_count && (first + k) * step <= axis.high + 1e-6 * step; k++) {
        const double tick = (first + k) * step + 0.0, pixel = to_pixel(axis, tick);
        if (is_vertical)
            fprintf(
                page,
                "<path class=grid d='M%d %.1fH%d'/><text x=%d y=%.1f text-anchor=end>%.*g</text>",
                x.start, pixel, x.end, x.start - 5, pixel + 3, digit_count, tick);
        else
            fprintf(page, "<text x=%.1f y=%d text-anchor=middle>%.*g</text>", pixel, y.start + 15,
                    digit_count, tick);
    }
}

static void print_curve(FILE *page, const RnPlotColumn *column, int colour, Axis x, Axis y) {
    fprintf(page, "<polyline class=c%d points='", colour);
    for (const RnPlotBin *bin = column->bins; bin < column->bins + RN_PLOT_BIN_COUNT; bin++) {
        const bool is_falling = bin->low.time > bin->high.time;
        const RnPlotPoint points[] = {is_falling ? bin->high : bin->low,
                                      is_falling ? bin->low : bin->high};
        const int point_count = bin->is_used ? 1 + (bin->low.time != bin->high.time) : 0;
        for (int k = 0; k < point_count; k++)
            fprintf(page, "%.1f,%.1f ", to_pixel(x, points[k].time), to_pixel(y, points[k].value));
    }
    fputs("'/>", page);
}

static bool is_range_resolved(double low, double high) {
    return high - low > 1e-7 * fabs(high) + 1e-300;
}

void rn_print_chart(FILE *page, const RnPlotSeries *series, const RnPlotColumn *const *curves,
                    int curve_count, bool is_wide) {
    if (series->end_time <= series->start_time)
        return;
    const int width = is_wide ? 680 : 360, height = is_wide ? 270 : 170;
    double low = INFINITY, high = -INFINITY;
    for (int k = 0; k < curve_count; k++) {
        low = fmin(low, curves[k]->low.value);
        high = fmax(high, curves[k]->high.value);
    }
    const double margin =
        is_range_resolved(low, high) ? 0.05 * (high - low) : fmax(1, 1e-3 * fabs(high));
    const Axis x = {series->start_time, series->end_time, LEFT_MARGIN, width - RIGHT_MARGIN},
               y = {low - margin, high + margin, height - BOTTOM_MARGIN, TOP_MARGIN};
    fprintf(page, "<svg viewBox='0 0 %d %d' role=img>", width, height);
    print_ticks(page, x, y, true);
    print_ticks(page, x, y, false);
    fprintf(page, "<text x=%d y=%d text-anchor=middle>time (s)</text>", (x.start + x.end) / 2,
            height - 6);
    for (int k = 0; k < curve_count; k++)
        print_curve(page, curves[k], k, x, y);
    fputs("</svg>", page);
}

static bool is_varying(const RnPlotSeries *series, const RnPlotColumn *column) {
    return series->end_time > series->start_time &&
           is_range_resolved(column->low.value, column->high.value);
}

void rn_print_other_columns(FILE *page, const RnPlotSeries *series) {
    const RnPlotColumn *end = series->columns + series->count;
    fputs("<div class=plots>\n", page);
    for (const RnPlotColumn *column = series->columns; column < end; column++) {
        if (column->kind != RN_COLUMN_OTHER || !is_varying(series, column))
            continue;
        fputs("<figure><figcaption>", page);
        rn_print_html_text(page, column->name);
        fprintf(page, " <span>%.6g</span></figcaption>", column->last);
        rn_print_chart(page, series, &column, 1, false);
        fputs("</figure>\n", page);
    }
    fputs("</div>\n<table>\n", page);
    for (const RnPlotColumn *column = series->columns; column < end; column++) {
        if (column->kind != RN_COLUMN_OTHER || is_varying(series, column))
            continue;
        fputs("<tr><th>", page);
        rn_print_html_text(page, column->name);
        fprintf(page, "<td>%.6g throughout\n", column->last);
    }
    fputs("</table>\n", page);
    if (series->omitted_count)
        fprintf(page, "<p>series.csv has %d more columns.\n", series->omitted_count);
}
