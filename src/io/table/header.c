// Finding a table's header among the lines above its data, and selecting columns by it.
#include "io/table/table.h"

#include <ctype.h>

#include "core/text.h"

// "Time", "time_s" and "Date/Time" start with the words "time" and "date"; "timeout" does not.
static bool starts_with_word(const RnCell *cell, const char *word) {
    const int length = (int)strlen(word);
    return cell->length >= length && strncasecmp(cell->text, word, (size_t)length) == 0 &&
           !isalpha((unsigned char)cell->text[length]);
}

// "t" is not among them, as it may be a temperature.
static bool is_time_name(const RnCell *cell) {
    return starts_with_word(cell, "time") || starts_with_word(cell, "timestamp") ||
           starts_with_word(cell, "date") || starts_with_word(cell, "datetime");
}

int rn_find_time_name(const RnRow *row) {
    for (int index = 0; index < row->cell_count; index++)
        if (is_time_name(&row->cells[index]))
            return index;
    return -1;
}

bool rn_has_any_word(const RnCell *cell, const char *const *words) {
    for (int start = 0; start < cell->length; start++)
        for (const char *const *word = words;
             *word && (!start || !isalpha((unsigned char)cell->text[start - 1])); word++)
            if (starts_with_word(&(RnCell){cell->text + start, .length = cell->length - start},
                                 *word))
                return true;
    return false;
}

// The only curves are ratings, whose argument is a level and whose value is a discharge.
static bool is_level_name(const RnCell *cell) {
    static const char *const words[] = {"level", "stage", "elevation", "elev", "height",
                                        "head",  "wse",   "wl",        nullptr};
    return rn_has_any_word(cell, words);
}

static bool is_discharge_name(const RnCell *cell) {
    static const char *const words[] = {"discharge", "flow", "outflow", "q", "m3", "cfs", nullptr};
    return rn_has_any_word(cell, words);
}

static bool has_time_name(const RnRow *row) {
    return rn_find_time_name(row) >= 0 || (row->cell_count && starts_with_word(row->cells, "t"));
}

static bool has_argument_name(const RnTableReader *reader, const RnRow *row) {
    for (int index = 0; rn_is_curve(reader) && index < row->cell_count; index++)
        if (is_level_name(&row->cells[index]))
            return true;
    return has_time_name(row);
}

// With whitespace separators, a name of several words ends at its unit: "time (h) river flow
// (l/s)".
static void split_after_brackets(const char *line, RnRow *row) {
    row->cell_count = 0;
    for (const char *end; (end = strpbrk(line, ")]")) && row->cell_count < RN_MAX_TABLE_WIDTH;
         line = end + 1) {
        line += strspn(line, " \t");
        row->cells[row->cell_count++] = (RnCell){line, (int)(end + 1 - line), .kind = RN_CELL_TEXT};
    }
}

// With whitespace separators, a date and its time of day are two cells under one name.
static void skip_time_of_day(const RnRow *data, RnRow *names) {
    for (int index = 1; index <= names->cell_count && names->cell_count < data->cell_count;
         index++) {
        if (data->cells[index].kind != RN_CELL_TIME_OF_DAY)
            continue;
        memmove(&names->cells[index + 1], &names->cells[index],
                (size_t)(names->cell_count++ - index) * sizeof(RnCell));
        names->cells[index] = (RnCell){.text = ""};
    }
}

// Leaves `names` empty if `line` does not match the data's columns, as with a title.
static void split_header(const RnTableReader *reader, RnLine line, RnRow *names) {
    const RnRow *data = &reader->row;
    rn_split_row(line.text, data->separator, !reader->selects_columns, names);
    if (!line.text || (names->cell_count >= 2 && data->separator != ' '))
        return;
    rn_detect_and_split_row(line.text, !reader->selects_columns, names);
    skip_time_of_day(data, names);
    if (names->cell_count != data->cell_count)
        split_after_brackets(line.text, names);
    skip_time_of_day(data, names);
    if (names->cell_count != data->cell_count ||
        (names->separator == ' ' && data->separator != ' ' && !has_argument_name(reader, names)))
        names->cell_count = 0;
}

static bool starts_with_unit(const RnRow *row) {
    char text[RN_MAX_UNIT_LENGTH];
    snprintf(text, sizeof text, "%.*s", row->cells[0].length, row->cells[0].text);
    return rn_is_common_unit(text);
}

// The last line above the data has the names, or their units under them. numpy.savetxt and gnuplot
// put the names in a comment.
static RnStatus find_header(RnTableReader *reader) {
    RnRow *names = &reader->names, *units = &reader->units;
    split_header(reader, reader->headers[1], names);
    split_header(reader, reader->headers[0], units);
    reader->names_line = reader->headers[1].number;
    reader->units_line = reader->headers[0].number;
    if (names->cell_count && units->cell_count && !has_argument_name(reader, units) &&
        (starts_with_unit(units) || (has_argument_name(reader, names) && !names->value_count)))
        return RN_OK;
    if (!units->cell_count &&
        has_argument_name(reader, names)) // a remark lies between the header and the data
        return RN_OK;
    *names = *units;
    units->cell_count = 0;
    reader->names_line = reader->units_line;
    if (names->cell_count)
        return RN_OK;

    const RnLine last = reader->headers[0].text ? reader->headers[0] : reader->comment;
    split_header(reader, last, names);
    reader->names_line = last.number;
    if (names->cell_count == reader->row.cell_count && has_argument_name(reader, names))
        return RN_OK;
    rn_split_row(last.text, ' ', true, names);
    const bool has_units = reader->headers[0].text && has_argument_name(reader, names) &&
                           strpbrk(reader->headers[0].text, "([");
    names->cell_count = 0;
    return has_units ? RN_INVALID_LINE(reader, last.number,
                                       "the header \"%.60s\" has units, but its names do not match "
                                       "the %d columns; separate them as the values are separated",
                                       last.text, reader->row.cell_count)
                     : RN_OK;
}

// A named time, or else the first date, or else the first number.
static int find_time_column(const RnTableReader *reader) {
    const RnRow *row = &reader->row;
    int best_index = 0, best_rank = 0;
    for (int index = 0; index < row->cell_count; index++) {
        const RnCellKind kind = row->cells[index].kind;
        const bool is_named =
            index < reader->names.cell_count && is_time_name(&reader->names.cells[index]);
        const int rank = kind == RN_CELL_DATE     ? 2 + 2 * is_named
                         : kind == RN_CELL_NUMBER ? 1 + 2 * is_named
                                                  : 0;
        if (rank > best_rank) {
            best_index = index;
            best_rank = rank;
        }
    }
    return best_index;
}

// A named level, or else the first number that is not named as a discharge.
static int find_level_column(const RnTableReader *reader) {
    int best_index = 0, best_rank = 0;
    for (int index = 0; index < reader->row.cell_count; index++) {
        const RnCell *name =
            index < reader->names.cell_count ? &reader->names.cells[index] : nullptr;
        const int rank = !name                                      ? 2
                         : is_level_name(name)                      ? 3
                         : !name->length || is_discharge_name(name) ? 1
                                                                    : 2;
        if (reader->row.cells[index].kind == RN_CELL_NUMBER && rank > best_rank) {
            best_index = index;
            best_rank = rank;
        }
    }
    return best_index;
}

RnText rn_list_value_names(const RnTableReader *reader) {
    RnSuggestion suggestion = rn_begin_suggestion("");
    for (int index = 0; index < reader->names.cell_count; index++) {
        const RnCell *name = &reader->names.cells[index];
        if (index != reader->columns[0].index && name->length && !is_time_name(name))
            rn_add_candidate(&suggestion, name->text, (size_t)name->length);
    }
    return suggestion.candidates;
}

// The whole name is tried first, then the name without its unit, and then both in any letter case.
RnStatus rn_find_named_column(RnTableReader *reader, const char *column, int *found_index) {
    for (int attempt = 0; attempt < 4; attempt++) {
        int match_count = 0;
        for (int index = 0; index < reader->names.cell_count; index++) {
            const RnCell *name = &reader->names.cells[index];
            const size_t length =
                (size_t)(attempt % 2 ? rn_measure_column_name(name) : name->length);
            if (index != reader->columns[0].index && length == strlen(column) &&
                (attempt < 2 ? strncmp : strncasecmp)(name->text, column, length) == 0) {
                *found_index = index;
                match_count++;
            }
        }
        if (match_count == 1)
            return RN_OK;
        if (match_count > 1)
            return RN_INVALID_LINE(reader, reader->names_line,
                                   "\"column\" is \"%s\", which matches %d columns, expected one",
                                   column, match_count);
    }
    return RN_INVALID_LINE(reader, reader->names_line,
                           "\"column\" is \"%s\", expected one of the value columns: %s", column,
                           rn_list_value_names(reader).text);
}

static RnStatus select_named_columns(RnTableReader *reader, int line_number) {
    if (!reader->names.cell_count)
        return RN_INVALID_LINE(reader, line_number,
                               "\"column\" is \"%s\", but no header names the columns of this row",
                               reader->request->columns[0]);
    for (int position = 1; position < reader->width; position++)
        RN_TRY(rn_find_named_column(reader, reader->request->columns[position - 1],
                                    &reader->columns[position].index));
    return RN_OK;
}

// pandas writes its row numbers first, under an empty name.
static RnStatus select_numeric_columns(RnTableReader *reader, int line_number) {
    const bool has_row_numbers = reader->names.cell_count && !reader->names.cells[0].length;
    const int expected_count = reader->width - 1;
    int count = 0;
    for (int index = has_row_numbers; index < reader->row.cell_count; index++)
        if (index != reader->columns[0].index && reader->row.cells[index].kind == RN_CELL_NUMBER &&
            ++count <= expected_count)
            reader->columns[count].index = index;
    if (count == expected_count)
        return RN_OK;
    const bool can_select =
        count > expected_count && reader->names.cell_count >= reader->row.cell_count;
    return RN_INVALID_LINE(reader, line_number,
                           "the row has %d value%s beside the %s, expected %s%s%s", count,
                           count == 1 ? "" : "s", rn_get_argument_name(reader),
                           expected_count == 1   ? "one"
                           : expected_count == 2 ? "x and y"
                                                 : "x, y and z",
                           can_select ? "; select with {table: ..., column: NAME} from: " : "",
                           can_select ? rn_list_value_names(reader).text : "");
}

// A spreadsheet's serial numbers (45413) and dates such as 20240501 would be read as seconds.
static RnStatus check_numeric_dates(const RnTableReader *reader, int line_number) {
    const int index = reader->columns[0].index;
    const RnCell *name = &reader->names.cells[index], *cell = &reader->row.cells[index];
    if (reader->has_dates || index >= reader->names.cell_count ||
        strncasecmp(name->text, "date", 4) != 0 || !(cell->value > 1e4 && cell->value < 1e8))
        return RN_OK;
    return RN_INVALID_LINE(
        reader, line_number,
        "column \"%.*s\" has the number %.*s, expected a date such as 2024-05-01 "
        "13:30; for a spreadsheet's serial numbers, name it \"date (days since "
        "1899-12-30)\"",
        name->length, name->text, cell->length, cell->text);
}

RnStatus rn_select_columns(RnTableReader *reader, int line_number) {
    RN_TRY(find_header(reader));
    reader->columns[0].index =
        rn_is_curve(reader) ? find_level_column(reader) : find_time_column(reader);
    reader->has_dates =
        !rn_is_curve(reader) && reader->row.cells[reader->columns[0].index].kind == RN_CELL_DATE;
    RN_TRY(reader->selects_columns ? select_named_columns(reader, line_number)
                                   : select_numeric_columns(reader, line_number));
    for (int position = 0; position < reader->width; position++)
        RN_TRY(rn_read_column_unit(reader, position));
    return check_numeric_dates(reader, line_number);
}
