// Reads series.csv into the decimated columns that the report plots.
#include "runner/report.h"

#include <errno.h>
#include <math.h>

static constexpr int MAX_COLUMN_COUNT = 400; // of each kind

// A diagnostic's name has no dot. That of a probe's or a gauge's column ends in ".QUANTITY".
static RnColumnKind classify_flood_column(const char *name) {
    const char *quantity = strrchr(name, '.');
    if (quantity)
        return strcmp(quantity, ".discharge") == 0 ? RN_COLUMN_DISCHARGE
               : strcmp(quantity, ".level") == 0   ? RN_COLUMN_LEVEL
                                                   : RN_COLUMN_OTHER;
    return strstr(name, "discharge_") == name ? RN_COLUMN_DISCHARGE
           : strstr(name, "volume") == name   ? RN_COLUMN_VOLUME
                                              : RN_COLUMN_OTHER;
}

static bool read_header(RnPlotSeries *series, bool is_flood) {
    int capacity = 1, kind_counts[RN_COLUMN_KIND_COUNT] = {};
    for (const char *c = series->header; *c; c++)
        capacity += *c == ',' && capacity < RN_COLUMN_KIND_COUNT * MAX_COLUMN_COUNT;
    series->columns = calloc((size_t)capacity, sizeof *series->columns);
    char *cursor = series->header;
    rn_take_csv_cell(&cursor, ',');
    for (int index = 0; cursor && series->columns; index++) {
        char *name = rn_take_csv_cell(&cursor, ',');
        const RnColumnKind kind = is_flood ? classify_flood_column(name) : RN_COLUMN_OTHER;
        if (kind_counts[kind]++ < MAX_COLUMN_COUNT)
            series->columns[series->count++] =
                (RnPlotColumn){name, index, kind, {NAN, NAN}, {NAN, NAN}, NAN, .last = NAN};
        else
            series->omitted_count++;
    }
    return series->columns;
}

static void add_point(const RnPlotSeries *series, RnPlotColumn *column, RnPlotPoint point) {
    column->last = point.value;
    if (!isfinite(point.value))
        return;
    if (isnan(column->first)) {
        column->first = point.value;
        column->low = column->high = point;
    }
    if (point.value < column->low.value)
        column->low = point;
    if (point.value > column->high.value)
        column->high = point;
    const double position = RN_PLOT_BIN_COUNT * (point.time - series->start_time) /
                            (series->end_time - series->start_time);
    RnPlotBin *bin = &column->bins[position > 0 ? (int)fmin(position, RN_PLOT_BIN_COUNT - 1) : 0];
    if (!bin->is_used || point.value < bin->low.value)
        bin->low = point;
    if (!bin->is_used || point.value > bin->high.value)
        bin->high = point;
    bin->is_used = true;
}

static void read_rows(FILE *file, RnPlotSeries *series) {
    char *line = nullptr, *cell;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        const double time = strtod(line, &cell);
        series->start_time = fmin(series->start_time, time);
        for (int index = 0, k = 0; k < series->count && *cell == ','; index++) {
            const double value = strtod(cell + 1, &cell);
            if (series->columns[k].index == index)
                add_point(series, &series->columns[k++], (RnPlotPoint){time, value});
        }
    }
    free(line);
}

RnStatus rn_read_plot_series(RnRun *run, bool is_flood, RnPlotSeries *series) {
    *series = (RnPlotSeries){.start_time = run->info.time, .end_time = run->info.time};
    FILE *file = fopen(rn_format_output_path(run, "series.csv").text, "r");
    RnStatus status = RN_OK;
    if (file && getline(&series->header, &(size_t){0}, file) > 0 && read_header(series, is_flood))
        read_rows(file, series);
    else
        status = RN_FILE_FAIL(run->context, RN_CANNOT_WRITE,
                              "cannot read series.csv for the report: %s", strerror(errno));
    if (file)
        fclose(file);
    return status;
}
