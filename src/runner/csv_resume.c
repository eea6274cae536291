// Reads the rows that a resumed run retains from its CSV files. A spreadsheet may have resaved a
// file with a byte order mark, other line endings, delimiters, quotes or decimal marks, fewer
// digits, or reordered rows or columns. Columns are matched by name, and the rows are reformatted
// as a run writes them.
#include "runner/run.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

enum { NO_COLUMN = -1, MIN_ROUNDED_DIGITS = 6 };

typedef struct CsvTable {
    char delimiter;
    int column_count;               // of the run's header; column 0 is the time
    int file_column_count;          // of the file's header
    int *target_columns;            // the run's column for each of the file's, or NO_COLUMN
    bool has_time, has_other_items; // other probes or bodies, whose columns are NAME.QUANTITY
    size_t row_count;
    double *values; // [row_count, column_count]
} CsvTable;

char *rn_take_csv_cell(char **line, char delimiter) {
    char *cell = *line, *source = cell, *target = cell;
    const bool is_quoted = *source == '"';
    source += is_quoted;
    source += *source == '\'' && source[1] &&
              strchr("=+-@", source[1 + strspn(source + 1, " ")]); // see series_csv.c
    while (*source && (is_quoted || (*source != delimiter && *source != '\n'))) {
        if (is_quoted && *source == '"') {
            source++;
            if (*source != '"') // a doubled quote is a literal one
                break;
        }
        *target++ = *source++;
    }
    *line = *source == delimiter ? source + 1 : nullptr;
    *target = 0;
    return cell;
}

static size_t count_characters(const char *text, const char *characters) {
    size_t count = 0;
    for (; (text = strpbrk(text, characters)); text++)
        count++;
    return count;
}

// The search starts at `start_column`, which is the match in an unedited file.
static int find_column(char *const *names, int count, const char *name, int start_column) {
    for (int offset = 0; offset < count; offset++)
        if (strcmp(names[(start_column + offset) % count], name) == 0)
            return (start_column + offset) % count;
    return NO_COLUMN;
}

static void match_columns(CsvTable *table, char *file_header, char *header, char **names,
                          RnCsvFile *csv) {
    int unmatched_item_count = 0, column = NO_COLUMN;
    while (header) {
        names[table->column_count] = rn_take_csv_cell(&header, ',');
        unmatched_item_count += strchr(names[table->column_count++], '.') != nullptr;
    }
    table->delimiter = file_header[strcspn(file_header, ",;\t")];
    if (!table->delimiter)
        table->delimiter = ',';
    while (file_header) {
        const char *name = rn_take_csv_cell(&file_header, table->delimiter);
        column = find_column(names, table->column_count, name, column + 1);
        table->target_columns[table->file_column_count++] = column;
        table->has_time |= column == 0;
        csv->needs_backup |= column == NO_COLUMN && *name;
        table->has_other_items |= column == NO_COLUMN && strchr(name, '.');
        unmatched_item_count -= column != NO_COLUMN && strchr(name, '.');
    }
    table->has_other_items |= unmatched_item_count != 0;
}

// An empty cell is NaN. Between commas, "1,234" may have a thousands separator, so it is not read.
static double parse_cell(char *cell, char delimiter, RnCsvFile *csv) {
    char *comma = delimiter == ',' ? nullptr : strchr(cell, ','), *end;
    if (comma)
        *comma = '.';
    const double value = strtod(cell, &end);
    const bool has_remainder = end[strspn(end, " ")];
    csv->needs_backup |= has_remainder;
    return has_remainder || end == cell ? NAN : value;
}

// Whether the cell is a decimal fraction that equals `time` rounded to the cell's digit count.
static bool is_rounded_time(const char *cell, double value, double time) {
    int digit_count = 0;
    for (const char *digit = cell + strspn(cell, "0."); *digit && !strchr("eE", *digit); digit++)
        digit_count += *digit != '.';
    char rounded[64];
    snprintf(rounded, sizeof rounded, "%.*g", digit_count, time);
    return strchr(cell, '.') && digit_count >= MIN_ROUNDED_DIGITS &&
           strtod(rounded, nullptr) == value;
}

// A row at `resume_time` whose time was rounded up is indistinguishable from a later row, so it is
// dropped and written again.
static void read_row(CsvTable *table, char *line, bool is_terminated, double resume_time,
                     RnCsvFile *csv) {
    double *values = table->values + table->row_count * (size_t)table->column_count;
    for (int column = 0; column < table->column_count; column++)
        values[column] = NAN;
    bool is_at_resume_time = false;
    int cell_count = 0;
    for (; line && cell_count < table->file_column_count; cell_count++) {
        char *cell = rn_take_csv_cell(&line, table->delimiter);
        const int column = table->target_columns[cell_count];
        if (column != NO_COLUMN)
            values[column] = parse_cell(cell, table->delimiter, csv);
        if (column == 0)
            is_at_resume_time = is_rounded_time(cell, values[0], resume_time);
    }
    const bool is_truncated = !is_terminated && cell_count < table->file_column_count;
    if (is_truncated || isnan(values[0])) {
        csv->needs_backup |= !is_truncated && !isnan(values[1]);
    } else if (values[0] > resume_time * (1 + RN_ROW_TIME_TOLERANCE)) {
        csv->min_dropped_index = fmin(csv->min_dropped_index, values[1]);
        csv->needs_first_row |= is_at_resume_time;
    } else {
        csv->last_time = fmax(csv->last_time, is_at_resume_time ? resume_time : values[0]);
        csv->max_retained_index = fmax(csv->max_retained_index, values[1]);
        table->row_count++;
    }
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool print_replacement(const CsvTable *table, const char *header, RnCsvFile *csv) {
    const size_t width = (size_t)table->column_count;
    qsort(table->values, table->row_count, width * sizeof *table->values, compare_times);
    size_t size;
    FILE *file = open_memstream(&csv->replacement, &size);
    if (!file)
        return false;
    fputs(header, file);
    for (const double *row = table->values; row < table->values + table->row_count * width;
         row += width)
        rn_print_csv_row(file, row, width);
    const bool is_complete = fclose(file) == 0;
    csv->size = (off_t)size;
    return is_complete;
}

// Modifies `text`. Returns false if memory runs out.
static bool read_table(CsvTable *table, char *text, const char *header, double resume_time,
                       RnCsvFile *csv) {
    const char *end = text + strlen(text);
    const size_t max_row_count = count_characters(text, "\r\n") + 1;
    const size_t max_column_count = count_characters(header, ",") + 1;
    text += rn_measure_byte_order_mark(text);
    char *remainder, *file_header = strtok_r(text, "\r\n", &remainder);
    char *header_copy = strdup(header), **names = (char **)calloc(max_column_count, sizeof *names);
    table->target_columns =
        calloc(file_header ? count_characters(file_header, ",;\t") + 1 : 1, sizeof(int));
    table->values = calloc(max_row_count, max_column_count * sizeof *table->values);
    const bool has_memory = header_copy && names && table->target_columns && table->values;
    if (has_memory && file_header)
        match_columns(table, file_header, header_copy, names, csv);
    for (char *line; table->has_time && (line = strtok_r(nullptr, "\r\n", &remainder));)
        read_row(table, line, line + strlen(line) < end, resume_time, csv);
    csv->needs_backup |= file_header && !table->has_time;
    free(header_copy);
    free((void *)names);
    return has_memory && print_replacement(table, header, csv);
}

static bool have_probes_or_bodies_changed(const RnRun *run) {
    return !run->previous.scene || rn_has_key_changed(run, "probes") ||
           rn_has_key_changed(run, "solids") || rn_has_key_changed(run, "hulls");
}

RnStatus rn_read_retained_rows(RnRun *run, RnCsvFile *csv, const char *header) {
    const RnOutputPath path = rn_format_output_path(run, "%s", csv->name);
    if (access(path.text, F_OK) != 0)
        return RN_OK;
    RnBytes original;
    RN_TRY(rn_read_file(run->context, path.text, SIZE_MAX / 2, &original));
    CsvTable table = {0};
    char *text = strdup(original.bytes);
    const bool has_memory = text && read_table(&table, text, header, run->info.time, csv);
    const size_t size = (size_t)csv->size;
    if (has_memory && !csv->needs_backup && size <= original.size &&
        memcmp(csv->replacement, original.bytes, size) == 0) {
        free(csv->replacement); // truncation suffices, and succeeds on a full disk
        csv->replacement = nullptr;
    }
    free(text);
    free(original.bytes);
    free(table.target_columns);
    free(table.values);
    if (!has_memory)
        return rn_fail_csv_write(run, csv, ENOMEM);
    return table.has_other_items && have_probes_or_bodies_changed(run)
               ? RN_FILE_FAIL(
                     run->context, RN_INVALID,
                     "the probe or body columns of %s differ from this scene's; choose a new --out",
                     path.text)
               : RN_OK;
}
