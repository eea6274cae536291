// The report's hydrographs and mass balance, for the shallow-water model.
#include "runner/report.h"

#include <math.h>

static void print_legend_name(FILE *page, int colour, const char *name) {
    fprintf(page, "<tr><th><i class='line c%d'></i>", colour);
    rn_print_html_text(page, name);
}

// A discharge peaks at its largest magnitude, in either direction.
static RnPlotPoint get_peak(const RnPlotColumn *column) {
    return column->kind == RN_COLUMN_DISCHARGE && -column->low.value > column->high.value
               ? column->low
               : column->high;
}

static double get_sort_key(const RnPlotColumn *column) {
    return column->kind == RN_COLUMN_DISCHARGE ? fabs(get_peak(column).value) : column->high.value;
}

static bool is_before(const RnPlotColumn *a, const RnPlotColumn *b) {
    return get_sort_key(a) > get_sort_key(b) || (get_sort_key(a) == get_sort_key(b) && a < b);
}

// A probe in a solid has no values. A side that passed no water has no hydrograph.
static bool has_hydrograph(const RnPlotColumn *column) {
    return !isnan(column->first) && (strchr(column->name, '.') || get_sort_key(column) > 0);
}

// The column after `previous` in descending order of the peaks, or nullptr.
static const RnPlotColumn *find_next_column(const RnPlotSeries *series, RnColumnKind kind,
                                            const RnPlotColumn *previous) {
    const RnPlotColumn *next = nullptr, *end = series->columns + series->count;
    for (const RnPlotColumn *column = series->columns; column < end; column++)
        if (column->kind == kind && has_hydrograph(column) &&
            (!previous || is_before(previous, column)) && (!next || is_before(column, next)))
            next = column;
    return next;
}

// The columns are sorted, so that those which share a chart have similar values.
static void print_hydrograph_section(FILE *page, const RnPlotSeries *series, RnColumnKind kind,
                                     const char *title, const char *unit) {
    const RnPlotColumn *next = find_next_column(series, kind, nullptr);
    if (next)
        fprintf(page, "<h2>%s</h2>\n", title);
    while (next) {
        const RnPlotColumn *curves[RN_MAX_CHART_CURVES];
        int count = 0;
        for (; next && count < RN_MAX_CHART_CURVES; next = find_next_column(series, kind, next))
            curves[count++] = next;
        fputs("<figure class=chart>", page);
        rn_print_chart(page, series, curves, count, true);
        fprintf(page, "<table><tr><th><td>Peak (%s)<td>At (s)<td>Final\n", unit);
        const int digit_count = kind == RN_COLUMN_LEVEL ? 3 : 4;
        for (int k = 0; k < count; k++) {
            const RnPlotPoint peak = get_peak(curves[k]);
            print_legend_name(page, k, curves[k]->name);
            fprintf(page,
                    kind == RN_COLUMN_LEVEL ? "<td>%.*f<td>%.6g<td>%.*f\n"
                                            : "<td>%.*g<td>%.6g<td>%.*g\n",
                    digit_count, peak.value, peak.time, digit_count, curves[k]->last);
        }
        fputs("</table></figure>\n", page);
    }
}

void rn_print_hydrographs(FILE *page, const RnPlotSeries *series) {
    print_hydrograph_section(page, series, RN_COLUMN_DISCHARGE, "Discharge hydrographs", "m³/s");
    print_hydrograph_section(page, series, RN_COLUMN_LEVEL, "Level hydrographs", "m");
}

// Each term is the volume that a process has added, so losses are negative. The balance starts at
// the first row of the series.
void rn_print_mass_balance(FILE *page, const RnPlotSeries *series) {
    const RnPlotColumn *curves[RN_MAX_CHART_CURVES] = {}, *error = nullptr,
                       *end = series->columns + series->count;
    int count = 1; // the stored volume is first
    for (const RnPlotColumn *column = series->columns; column < end; column++) {
        if (strcmp(column->name, "volume") == 0)
            curves[0] = column;
        else if (strcmp(column->name, "volume_error") == 0)
            error = column;
        else if (column->kind == RN_COLUMN_VOLUME && count < RN_MAX_CHART_CURVES &&
                 (column->low.value < 0 || column->high.value > 0))
            curves[count++] = column;
    }
    if (!curves[0] || !error)
        return;
    fputs("<h2>Mass balance</h2>\n<figure class=chart>", page);
    rn_print_chart(page, series, curves, count, true);
    fprintf(page, "<table><tr><th><td>m³\n<tr><th>volume at %.6g s<td>%.9g\n", series->start_time,
            curves[0]->first);
    double scale = curves[0]->high.value;
    for (int k = 1; k < count; k++) {
        print_legend_name(page, k, curves[k]->name);
        fprintf(page, "<td>%+.9g\n", curves[k]->last - curves[k]->first);
        scale = fmax(scale, fmax(curves[k]->high.value, -curves[k]->low.value));
    }
    const double residual = error->last - error->first;
    fprintf(page, "<tr><th>volume_error<td>%+.2g\n", residual);
    print_legend_name(page, 0, curves[0]->name);
    fprintf(page, " at %.6g s<td>%.9g\n<tr><th>Error / largest volume<td>%.1e\n</table></figure>\n",
            series->end_time, curves[0]->last, scale > 0 ? fabs(residual) / scale : 0);
}
