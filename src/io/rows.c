#include "io/rows.h"

#include <ctype.h>

#include "core/date.h"

#define UNICODE_MINUS "\xe2\x88\x92"

enum { MAX_VALUE_LENGTH = 80 };

// Fortran writes an exponent with D. rn_parse_number's fractions and hexadecimal are text here.
static bool parse_number(char *text, double *value) {
    if (strpbrk(text, "/xX"))
        return false;
    if (strncmp(text, UNICODE_MINUS, strlen(UNICODE_MINUS)) == 0) {
        text += strlen(UNICODE_MINUS) - 1;
        *text = '-';
    }
    for (char *mark = text; (mark = strpbrk(mark, ",Dd"));)
        *mark = *mark == ',' ? '.' : 'e';
    return rn_parse_number(text, value);
}

static void classify_cell(RnCell *cell, RnCell *previous) {
    char text[MAX_VALUE_LENGTH];
    cell->kind = cell->length ? RN_CELL_TEXT : RN_CELL_EMPTY;
    if (cell->length <= 0 || cell->length >= MAX_VALUE_LENGTH)
        return;
    memcpy(text, cell->text, (size_t)cell->length);
    text[cell->length] = 0;
    if (rn_parse_date(text, &cell->value)) {
        cell->kind = RN_CELL_DATE;
    } else if (previous && previous->kind == RN_CELL_DATE &&
               !memchr(previous->text, ':', (size_t)previous->length) &&
               rn_parse_time_of_day(text, &cell->value)) {
        cell->kind = RN_CELL_TIME_OF_DAY;
        previous->value += cell->value;
    } else if (parse_number(text, &cell->value)) {
        cell->kind = RN_CELL_NUMBER;
    }
}

// A separator inside quotes is ignored. With whitespace separators, "time (h)" and "Q [m3 s-1]" are
// one cell each.
static const char *find_cell_end(const char *cell, const char *separators) {
    const char *start = cell + strspn(cell, " ");
    const char *end = *start == '"' && strchr(start + 1, '"') ? strchr(start + 1, '"') : cell;
    if (*separators != ' ')
        return end + strcspn(end, separators);
    end += strcspn(end, " \t([");
    const char *bracket = end + strspn(end, " ");
    if (isalpha((unsigned char)*start) && (*bracket == '(' || *bracket == '[') &&
        strpbrk(bracket, ")]"))
        end = strpbrk(bracket, ")]");
    return end + strcspn(end, separators);
}

void rn_split_row(const char *line, char separator, bool merges_tabs, RnRow *row) {
    const char separators[] = {separator, separator == ' ' ? '\t' : 0, 0};
    row->separator = separator;
    row->cell_count = row->text_count = row->value_count = 0;
    if (!line)
        return;
    line += separator == ' ' ? strspn(line, separators) : 0;
    for (int index = 0; *line && index < RN_MAX_COLUMN_COUNT; index++) {
        const char *first = line, *end = line = find_cell_end(line, separators);
        line += separator == ' ' || (separator == '\t' && merges_tabs) ? strspn(line, separators)
                                                                       : *line != 0;
        while (first < end && strchr(" \t\"", *first))
            first++;
        while (first < end && strchr(" \t\"", end[-1]))
            end--;
        RnCell *cell = &row->cells[index];
        *cell = (RnCell){first, .length = (int)(end - first)};
        classify_cell(cell, index ? cell - 1 : nullptr);
        row->text_count += cell->kind == RN_CELL_TEXT;
        row->value_count += cell->kind == RN_CELL_NUMBER || cell->kind == RN_CELL_DATE;
        row->cell_count = cell->length ? index + 1 : row->cell_count;
    }
}

// Whitespace is the separator if it yields only values, or if the line has no other separator.
void rn_detect_and_split_row(const char *line, bool merges_tabs, RnRow *row) {
    const char separator = (char)(strchr(line, ';') ? ';' : strchr(line, '\t') ? '\t' : ',');
    rn_split_row(line, separator, merges_tabs, row);
    const bool is_single_cell = row->text_count + row->value_count == 1 && !strchr(line, separator);
    if (!row->text_count && !is_single_cell)
        return;
    rn_split_row(line, ' ', merges_tabs, row);
    if (row->text_count && !is_single_cell)
        rn_split_row(line, separator, merges_tabs, row);
}

// A spreadsheet's error cells, such as #N/A and #REF!, are not comments.
static char *find_comment(char *line) {
    char *mark = strchr(line, '#');
    if (!mark)
        return nullptr;
    const size_t length = strspn(mark + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    const bool is_error_cell = strncmp(mark, "#N/A", 4) == 0 ||
                               (length && mark[1 + length] && strchr("!?", mark[1 + length]));
    return is_error_cell ? nullptr : mark;
}

char *rn_split_next_line(char **text, const char **comment) {
    char *line = *text + rn_measure_byte_order_mark(*text);
    char *end = line + strcspn(line, "\r\n\x1a"); // 0x1a is the DOS end-of-file mark
    *text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != 0);
    *end = 0;
    char *mark = find_comment(line);
    if (mark)
        *mark = 0;
    if (comment)
        *comment = mark ? mark + 1 : nullptr;
    return line;
}

RnStatus rn_read_text_file(RnContext *context, const char *path, size_t max_bytes,
                           RnBytes *content) {
    RN_TRY(rn_read_file(context, path, max_bytes, content));
    if (strlen(content->bytes) == content->size)
        return RN_OK;
    free(content->bytes);
    return RN_FILE_FAIL(
        context, RN_INVALID,
        "%s contains a null byte, as UTF-16 and binary files do; expected UTF-8 text", path);
}
