// A CSV file to which whole rows are appended, each starting with its time.
#include "runner/run.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

RnStatus rn_fail_csv_write(RnRun *run, const RnCsvFile *csv, int error_number) {
    return RN_FILE_FAIL(run->context, RN_CANNOT_WRITE, "cannot write %s: %s",
                        rn_format_output_path(run, "%s", csv->name).text, strerror(error_number));
}

static RnStatus append_text(RnRun *run, RnCsvFile *csv, const char *text) {
    const size_t size = strlen(text);
    for (size_t offset = 0; offset < size;) {
        const ssize_t written =
            pwrite(csv->descriptor, text + offset, size - offset, csv->size + (off_t)offset);
        if (written < 0) {
            const int error_number = errno;
            return rn_fail_csv_write(
                run, csv, ftruncate(csv->descriptor, csv->size) == 0 ? error_number : errno);
        }
        offset += (size_t)written;
    }
    csv->size += (off_t)size;
    return RN_OK;
}

// The backup of series.csv is series-original.csv or, if that exists, series-original-N.csv.
static RnStatus back_up_csv(RnRun *run, const RnCsvFile *csv, const char *path) {
    const int stem_length = (int)strcspn(csv->name, ".");
    RnOutputPath backup = rn_format_output_path(run, "%.*s-original.csv", stem_length, csv->name);
    for (int suffix = 2; access(backup.text, F_OK) == 0; suffix++)
        backup = rn_format_output_path(run, "%.*s-original-%d.csv", stem_length, csv->name, suffix);
    if (rename(path, backup.text) != 0)
        return rn_fail_csv_write(run, csv, errno);
    rn_log(run->context, "%s has columns or cells that this run does not write; its backup is %s",
           path, backup.text);
    return RN_OK;
}

RnStatus rn_open_csv(RnRun *run, RnCsvFile *csv, const char *header) {
    const RnOutputPath path = rn_format_output_path(run, "%s", csv->name);
    if (csv->needs_backup)
        RN_TRY(back_up_csv(run, csv, path.text));
    if (csv->replacement)
        RN_TRY(rn_bytes_save(run->context, csv->replacement, (size_t)csv->size, path.text));
    csv->descriptor = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (csv->descriptor < 0 || ftruncate(csv->descriptor, csv->size) != 0)
        return rn_fail_csv_write(run, csv, errno);
    return csv->size ? RN_OK : append_text(run, csv, header);
}

bool rn_has_current_row(const RnRun *run, const RnCsvFile *csv) {
    return csv->last_time >= run->info.time * (1 - RN_ROW_TIME_TOLERANCE);
}

void rn_print_csv_row(FILE *file, const double *values, size_t column_count) {
    fprintf(file, "%.15g", values[0]);
    for (size_t column = 1; column < column_count; column++)
        fprintf(file, ",%.9g", values[column]);
    fputc('\n', file);
}

RnStatus rn_append_csv_row(RnRun *run, RnCsvFile *csv, const char *row) {
    RN_TRY(append_text(run, csv, row));
    csv->last_time = run->info.time;
    return RN_OK;
}

void rn_close_csv(const RnCsvFile *csv) {
    if (csv->descriptor >= 0)
        close(csv->descriptor);
    free(csv->replacement);
}
