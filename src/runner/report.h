// The parts of report.html.
#pragma once

#include "runner/run.h"

// ---- report.c ----

void rn_print_html_text(FILE *page, const char *text); // escapes markup
// Prints an <img> element with the picture's pixels.
[[nodiscard]] RnStatus rn_print_inline_image(RnRun *run, FILE *page, const RnPicture *picture);

// ---- report_series.c ----

enum { RN_PLOT_BIN_COUNT = 282 };

typedef struct RnPlotPoint {
    double time, value;
} RnPlotPoint;

// Min-max decimation: each bin of time stores its extrema, so no peak is lost.
typedef struct RnPlotBin {
    bool is_used;
    RnPlotPoint low, high;
} RnPlotBin;

// The section that shows a column. All but the first are for the shallow-water model.
typedef enum RnColumnKind {
    RN_COLUMN_OTHER,
    RN_COLUMN_DISCHARGE,
    RN_COLUMN_LEVEL,
    RN_COLUMN_VOLUME,
    RN_COLUMN_KIND_COUNT
} RnColumnKind;

typedef struct RnPlotColumn {
    char *name;
    int index; // among the values of a row
    RnColumnKind kind;
    RnPlotPoint low, high; // the first occurrence of each extreme; NaN until there is a value
    double first, last;
    RnPlotBin bins[RN_PLOT_BIN_COUNT];
} RnPlotColumn;

typedef struct RnPlotSeries {
    char *header; // holds the names
    RnPlotColumn *columns;
    int count, omitted_count;
    double start_time, end_time;
} RnPlotSeries;

// Reads series.csv, so the plots cover the time before a resume too. The caller frees `header` and
// `columns`, also on failure.
[[nodiscard]] RnStatus rn_read_plot_series(RnRun *run, bool is_flood, RnPlotSeries *series);

// ---- report_plots.c ----

enum { RN_MAX_CHART_CURVES = 8 }; // one for each colour

// The smallest of 1, 2 or 5 times a power of ten that is at least `value`.
double rn_round_up_to_tick(double value);
// An <svg> element in which curve k has the CSS class "cK".
void rn_print_chart(FILE *page, const RnPlotSeries *series, const RnPlotColumn *const *curves,
                    int curve_count, bool is_wide);
// A plot of each RN_COLUMN_OTHER that varies, and a table of the constant ones.
void rn_print_other_columns(FILE *page, const RnPlotSeries *series);

// ---- report_flood.c, report_map.c: for the shallow-water model ----

void rn_print_hydrographs(FILE *page, const RnPlotSeries *series);
void rn_print_mass_balance(FILE *page, const RnPlotSeries *series);
[[nodiscard]] RnStatus rn_print_flood_maps(RnRun *run, FILE *page);
