// series.csv: one row of the time series for each output.
#include "runner/run.h"

#include <errno.h>

// A leading apostrophe keeps a spreadsheet from evaluating the name as a formula.
static void print_column_name(FILE *file, const char *name) {
    const bool is_formula = strchr("=+-@", name[strspn(name, " ")]);
    const bool is_quoted = is_formula || strpbrk(name, ",;\"");
    fprintf(file, "%s%s", is_quoted ? "\"" : "", is_formula ? "'" : "");
    for (; *name; name++)
        fprintf(file, "%s%c", *name == '"' ? "\"" : "", *name);
    fputs(is_quoted ? "\"" : "", file);
}

// Whether a program added or removed bodies before it wrote the resumed checkpoint.
static bool has_edited_bodies(const RnRun *run) {
    const RnNames names = run->plan.bodies;
    if (run->info.body_count != names.count)
        return true;
    for (int k = 0, index; run->def.resume && k < names.count; k++)
        if (rn_find_body(run->sim, names.names[k], &index) == RN_OK && index != k)
            return true;
    return false;
}

// The scene may rename the checkpoint's bodies, unless their list was edited.
static RnStatus create_series(RnRun *run, RnSeries **series) {
    if (!has_edited_bodies(run))
        return rn_series_create(run->context, run->sim, run->plan.probes, run->plan.bodies, series);
    const int count = run->info.body_count;
    const char **names = (const char **)calloc((size_t)count + 1, sizeof *names);
    RnStatus status = names ? RN_OK : RN_OUT_OF_MEMORY(run->context, "the names of the bodies");
    for (int k = 0; k < count && status == RN_OK; k++)
        status = rn_get_body_name(run->sim, k, &names[k]);
    if (status == RN_OK)
        status = rn_series_create(run->context, run->sim, run->plan.probes, (RnNames){count, names},
                                  series);
    free((void *)names);
    return status;
}

RnStatus rn_plan_series_csv(RnRun *run) {
    RnSeriesCsv *output = &run->series;
    RN_TRY(create_series(run, &output->series));
    const RnNames columns = rn_series_get_columns(output->series);
    size_t size;
    output->row = calloc((size_t)columns.count, sizeof *output->row);
    FILE *file = output->row ? open_memstream(&output->header, &size) : nullptr;
    for (int column = 0; file && column < columns.count; column++) {
        print_column_name(file, columns.names[column]);
        fputc(column + 1 < columns.count ? ',' : '\n', file);
    }
    return file && fclose(file) == 0 ? RN_OK : RN_OUT_OF_MEMORY(run->context, output->csv.name);
}

RnStatus rn_write_series_row(RnRun *run) {
    RnSeriesCsv *output = &run->series;
    if (rn_has_current_row(run, &output->csv))
        return RN_OK; // written before the checkpoint that this run resumes
    RN_TRY(rn_series_measure(output->series, run->sim, output->row));
    char *text = nullptr;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    if (file)
        rn_print_csv_row(file, output->row, (size_t)rn_series_get_columns(output->series).count);
    const RnStatus status = file && fclose(file) == 0 ? rn_append_csv_row(run, &output->csv, text)
                                                      : rn_fail_csv_write(run, &output->csv, errno);
    free(text);
    return status;
}

void rn_close_series_csv(RnRun *run) {
    rn_close_csv(&run->series.csv);
    rn_series_destroy(run->series.series);
    free(run->series.header);
    free(run->series.row);
}
