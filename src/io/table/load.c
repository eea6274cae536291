// Parses the rows of a time table. Titles and headers may precede them, and comments and empty
// lines may appear anywhere.
#include "io/table/table.h"

#include <ctype.h>

#include "io/missing_value.h"

enum { MAX_TABLE_BYTES = 64 * 1024 * 1024 };

// The first number of the selected columns that has some property.
typedef struct Occurrence {
    RnCell cell;
    int line_number; // 0 if there is none
} Occurrence;

typedef struct MarkUsage {
    Occurrence decimal; // as in 1.25, where the mark cannot separate thousands
    Occurrence grouped; // as in 1.250, where it can
} MarkUsage;

typedef struct ColumnStatistics {
    Occurrence markers[2];                 // the largest that may mark a missing value, by sign
    double max_magnitudes[2];              // of the other values, by sign
    bool has_integer, has_padded_fraction; // as in 0 and 3.600
} ColumnStatistics;

typedef struct Table {
    RnTableReader reader;
    RnLine malformed_line; // the first that has values, but is neither a header nor a row of data
    char separator;
    RnCellKind time_kind;

    MarkUsage points, commas;
    ColumnStatistics statistics[RN_MAX_TABLE_WIDTH];
    double *rows;
    int row_count, first_line_number;
} Table;

static void record_first(Occurrence *occurrence, const RnCell *cell, int line_number) {
    if (!occurrence->line_number)
        *occurrence = (Occurrence){*cell, line_number};
}

// ---- Preamble ----

static const RnCell *find_first_filled_cell(const RnRow *row) {
    const RnCell *cell = row->cells;
    while (cell->kind == RN_CELL_EMPTY)
        cell++;
    return cell;
}

// A row may start with text, such as a station's name, if the header shows where the time is.
static bool is_first_data_row(RnTableReader *reader) {
    const RnRow *row = &reader->row;
    if (row->value_count < 2)
        return false;
    if (find_first_filled_cell(row)->kind != RN_CELL_TEXT)
        return row->separator != ' ' || !row->text_count || reader->selects_columns;
    rn_split_row(reader->headers[0].text, row->separator, !reader->selects_columns, &reader->names);
    const int index = rn_find_time_name(&reader->names);
    return index > 0 && index < row->cell_count && row->cells[index].kind >= RN_CELL_NUMBER;
}

// Titles and headers may have numbers too: "2027", "Gauge 5 at the quay", "time,101,102".
static bool is_malformed_row(const RnTableReader *reader) {
    const RnRow *row = &reader->row;
    const RnCell *first = find_first_filled_cell(row);
    if (!row->value_count || rn_find_time_name(row) >= 0 ||
        (row->separator == ' ' && row->cell_count == 1))
        return false;
    const char *header = reader->headers[0].text;
    return !isalpha((unsigned char)*first->text) || row->cell_count <= 2 ||
           (row->separator != ' ' && header && strchr(header, row->separator));
}

// A header after a malformed row shows that the row was metadata, such as "Station,1234".
static void record_preamble_line(Table *table, RnLine line) {
    RnTableReader *reader = &table->reader;
    if (!line.text[strspn(line.text, "-=_+|,; \t")]) // a horizontal rule under the header
        return;
    if (is_malformed_row(reader)) {
        table->malformed_line = table->malformed_line.text ? table->malformed_line : line;
        return;
    }
    if (reader->row.cell_count >= 2 && table->malformed_line.text)
        table->malformed_line = reader->headers[0] = (RnLine){0};
    reader->headers[1] = reader->headers[0];
    reader->headers[0] = line;
}

static RnStatus reject_row(const Table *table, RnLine line) {
    if (rn_is_curve(&table->reader))
        return RN_INVALID_LINE(&table->reader, line.number,
                               "the row is \"%.60s\", expected a %s and a value, as numbers "
                               "without thousands separators",
                               line.text, rn_get_argument_name(&table->reader));
    const char *text = line.text + strspn(line.text, " \"");
    const size_t digit_count = strspn(text, "0123456789");
    const bool has_local_date = digit_count >= 1 && digit_count <= 2 && text[digit_count] &&
                                strchr("/-", text[digit_count]);
    return RN_INVALID_LINE(
        &table->reader, line.number,
        "the row is \"%.60s\", expected a time and %s, as numbers without thousands separators; %s",
        line.text, table->reader.width == 2 ? "a value" : "a vector",
        has_local_date
            ? "the order of day and month is ambiguous, so write the date as 2024-05-31 13:30"
            : "a time may also be a date such as 2024-05-31 13:30. If a value is missing, delete "
              "its row");
}

// ---- Data rows ----

static bool may_separate_thousands(const RnCell *cell, const char *mark) {
    const char *digits = cell->text + strspn(cell->text, "+-");
    return *digits != '0' && mark > digits && mark - digits <= 3 &&
           cell->text + cell->length == mark + 4 && strspn(mark + 1, "0123456789") >= 3;
}

static void record_number(Table *table, int position, const RnCell *cell, int line_number) {
    ColumnStatistics *statistics = &table->statistics[position];
    const char *point = memchr(cell->text, '.', (size_t)cell->length);
    const char *mark = point ? point : memchr(cell->text, ',', (size_t)cell->length);
    MarkUsage *usage = point ? &table->points : &table->commas;
    if (mark)
        record_first(may_separate_thousands(cell, mark) ? &usage->grouped : &usage->decimal, cell,
                     line_number);
    statistics->has_integer |= !mark;
    statistics->has_padded_fraction |= mark && cell->text[cell->length - 1] == '0';

    const bool is_negative = cell->value < 0; // a time of 9999 is not a sentinel
    Occurrence *marker = &statistics->markers[is_negative];
    if ((position || is_negative) && rn_is_missing_value_marker(cell->value))
        *marker = fabs(cell->value) > fabs(marker->cell.value) ? (Occurrence){*cell, line_number}
                                                               : *marker;
    else
        statistics->max_magnitudes[is_negative] =
            fmax(statistics->max_magnitudes[is_negative], fabs(cell->value));
}

// An extra number means that the cells have shifted, as "1,240" does in a comma-separated row.
static bool has_expected_cells(const Table *table) {
    const RnTableReader *reader = &table->reader;
    const RnRow *row = &reader->row;
    int selected_count = 0, number_count = 0;
    for (int position = 0; position < reader->width; position++) {
        const int index = reader->columns[position].index;
        selected_count += index < row->cell_count && isfinite(row->cells[index].value) &&
                          row->cells[index].kind == (position ? RN_CELL_NUMBER : table->time_kind);
    }
    const bool has_row_numbers = reader->columns[0].index > 0 && !reader->names.cells[0].length;
    for (int index = reader->selects_columns ? reader->names.cell_count : has_row_numbers;
         index < row->cell_count; index++)
        number_count += row->cells[index].kind == RN_CELL_NUMBER;
    if (reader->selects_columns)
        return selected_count == reader->width && !number_count &&
               (row->separator != ' ' || row->cell_count == reader->names.cell_count);
    return selected_count == reader->width &&
           number_count == reader->width - (table->time_kind == RN_CELL_DATE) &&
           (row->separator != ' ' || !row->text_count);
}

static RnStatus append_row(Table *table, RnLine line) {
    const RnTableReader *reader = &table->reader;
    if (!has_expected_cells(table))
        return reject_row(table, line);
    double *values = table->rows + (size_t)reader->width * (size_t)table->row_count++;
    for (int position = 0; position < reader->width; position++) {
        const RnTableColumn *column = &reader->columns[position];
        const RnCell *cell = &reader->row.cells[column->index];
        if (cell->kind == RN_CELL_NUMBER)
            record_number(table, position, cell, line.number);
        values[position] = cell->value * column->conversion.scale + column->conversion.offset;
    }
    if (table->row_count == 1)
        return RN_OK;
    // Equal times are a step change, but equal dates suggest a time of day that was not recognized.
    const RnCell *time = &reader->row.cells[reader->columns[0].index];
    const bool is_whole_day = time->kind == RN_CELL_DATE &&
                              !memchr(time->text, ':', (size_t)time->length) &&
                              !(time + 1 < reader->row.cells + reader->row.cell_count &&
                                time[1].kind == RN_CELL_TIME_OF_DAY);
    const double interval = values[0] - values[-reader->width];
    if (interval < 0 || (interval == 0 && is_whole_day))
        return RN_INVALID_LINE(
            reader, line.number,
            "the %s %.*s is not %s the previous row's, expected rows in order of %s%s",
            rn_get_argument_name(reader), time->length, time->text,
            rn_is_curve(reader) ? "above" : "after", rn_get_argument_name(reader),
            is_whole_day ? ", with a time of day as 13:30 after the date"
            : table->points.grouped.line_number || table->commas.grouped.line_number
                ? ", without thousands separators"
                : "");
    return RN_OK;
}

static RnStatus start_data(Table *table, RnLine line) {
    RnTableReader *reader = &table->reader;
    if (table->malformed_line.text)
        return reject_row(table, table->malformed_line);
    RN_TRY(rn_select_columns(reader, line.number));
    table->separator = reader->row.separator;
    table->time_kind =
        rn_is_curve(reader) ? RN_CELL_NUMBER : reader->row.cells[reader->columns[0].index].kind;
    table->first_line_number = line.number;
    return append_row(table, line);
}

static RnStatus read_line(Table *table, RnLine line, const char *comment) {
    RnTableReader *reader = &table->reader;
    if (table->row_count && strchr(line.text, table->separator) && table->separator != ' ')
        rn_split_row(line.text, table->separator, !reader->selects_columns, &reader->row);
    else
        rn_detect_and_split_row(line.text, !reader->selects_columns, &reader->row);
    if (!reader->row.cell_count) {
        if (comment && !table->row_count && comment[strspn(comment, "#-= \t")])
            reader->comment = (RnLine){comment, line.number};
        return RN_OK;
    }
    if (table->row_count)
        return append_row(table, line);
    if (is_first_data_row(reader))
        return start_data(table, line);
    record_preamble_line(table, line);
    return RN_OK;
}

// ---- Whole-table checks ----

// Semicolon-separated files use decimal commas, so there a point is ambiguous; elsewhere a comma
// is. In a tab-separated file a point is ambiguous too, in a column such as 0, 3.600, which no
// number format produces.
static RnStatus check_decimal_marks(const Table *table) {
    const Occurrence *point =
        table->points.grouped.line_number ? &table->points.grouped : &table->points.decimal;
    const Occurrence *comma =
        table->commas.grouped.line_number ? &table->commas.grouped : &table->commas.decimal;
    if (point->line_number && comma->line_number)
        return RN_INVALID_LINE(&table->reader, rn_max_int(point->line_number, comma->line_number),
                               "the numbers %.*s and %.*s have a point and a comma, expected one "
                               "decimal mark and no thousands separator",
                               point->cell.length, point->cell.text, comma->cell.length,
                               comma->cell.text);
    bool may_group_by_points = table->separator == ';';
    for (int position = 0; position < table->reader.width && table->separator == '\t'; position++)
        may_group_by_points |= table->statistics[position].has_integer &&
                               table->statistics[position].has_padded_fraction;
    const MarkUsage *usage = point->line_number ? &table->points : &table->commas;
    if (!usage->grouped.line_number || usage->decimal.line_number ||
        !(point->line_number ? may_group_by_points : table->separator != ';'))
        return RN_OK;
    return RN_INVALID_LINE(&table->reader, usage->grouped.line_number,
                           "%.*s is ambiguous, as its mark may separate decimals or thousands; "
                           "remove thousands separators, or write a fourth decimal",
                           usage->grouped.cell.length, usage->grouped.cell.text);
}

// A sentinel counts as data if other values are close to it: -999 among -998, or 9999 among 5000.
static RnStatus check_missing_values(const Table *table) {
    for (int position = 0; position < table->reader.width; position++) {
        const ColumnStatistics *statistics = &table->statistics[position];
        for (int is_negative = 0; is_negative < 2; is_negative++) {
            const Occurrence *marker = &statistics->markers[is_negative];
            const double ratio = statistics->max_magnitudes[is_negative] / fabs(marker->cell.value);
            if (marker->line_number && ratio < (is_negative ? 0.9 : 0.1))
                return RN_INVALID_LINE(
                    &table->reader, marker->line_number,
                    "%.*s looks like a missing-value marker; delete the row to interpolate across "
                    "it or, if the value is real, change its last digit",
                    marker->cell.length, marker->cell.text);
        }
    }
    return RN_OK;
}

// Non-breaking spaces and East Asian brackets would hide a header's unit.
static void replace_punctuation(char *text) {
    static const char *const replacements[][2] = {{"\xc2\xa0", "  "},
                                                  {"\xef\xbc\x88", "  ("},
                                                  {"\xef\xbc\x89", ")  "},
                                                  {"\xef\xbc\xbb", "  ["},
                                                  {"\xef\xbc\xbd", "]  "}};
    for (int k = 0; k < RN_COUNT(replacements); k++)
        for (char *match = text; (match = strstr(match, replacements[k][0]));)
            memcpy(match, replacements[k][1], strlen(replacements[k][1]));
}

static RnStatus read_table(Table *table, char *text) {
    replace_punctuation(text);
    for (int line_number = 1; *text; line_number++) {
        const char *comment, *line = rn_split_next_line(&text, &comment);
        RN_TRY(read_line(table, (RnLine){line, line_number}, comment));
    }
    if (table->malformed_line.text)
        return reject_row(table, table->malformed_line);
    if (!table->row_count)
        return RN_INVALID_FILE(&table->reader, " has no row with a %s and a value",
                               rn_get_argument_name(&table->reader));
    RN_TRY(check_decimal_marks(table));
    return check_missing_values(table);
}

RnStatus rn_table_load(RnContext *context, const char *path, const RnFileRequest *request,
                       RnLoadedArray *array) {
    RnBytes content;
    RN_TRY(rn_read_text_file(context, path, MAX_TABLE_BYTES, &content));
    const int width = 1 + request->value_count;
    size_t max_row_count = 1;
    for (const char *end = content.bytes; (end = strpbrk(end, "\r\n\x1a")); end++)
        max_row_count += end > content.bytes && !strchr("\r\n\x1a", end[-1]);
    Table *table = calloc(1, sizeof *table);
    double *rows = malloc(max_row_count * (size_t)width * sizeof *rows);
    *array = (RnLoadedArray){.precise = rows, .rank = 2};
    RnStatus status = table && rows ? RN_OK : RN_OUT_OF_MEMORY(context, path);
    if (status == RN_OK) {
        table->rows = rows;
        table->reader.context = context;
        table->reader.path = path;
        table->reader.request = request;
        table->reader.selects_columns = *request->columns[0];
        table->reader.width = width;
        status = read_table(table, content.bytes);
        array->shape[0] = table->row_count;
        array->shape[1] = width;
        array->has_dates = table->reader.has_dates;
        array->first_line_number = table->first_line_number;
    }
    free(table);
    free(content.bytes);
    return status;
}
