// Tables of classes and their values in text files.
#include "io/table/table.h"

#include <math.h>

enum { MAX_LOOKUP_BYTES = 16 * 1024 * 1024 };

typedef struct LookupReader {
    RnTableReader table;
    char separator;
    double *values;
    char *classes; // consecutive strings
    size_t class_bytes;
    int row_count;
} LookupReader;

// From the last line that has numbers, because titles come first.
static char detect_separator(RnRow *row, char *text) {
    char separator = ',';
    while (*text) {
        rn_detect_and_split_row(rn_split_next_line(&text, nullptr), false, row);
        if (row->value_count && row->cell_count > 1)
            separator = row->separator;
    }
    return separator;
}

// Counts the numbers outside the column `class_index`, and gets the index of the last.
static int count_value_cells(const RnRow *row, int class_index, int *last_index) {
    int count = 0;
    for (int index = 0; index < row->cell_count; index++) {
        if (index != class_index && row->cells[index].kind == RN_CELL_NUMBER) {
            *last_index = index;
            count++;
        }
    }
    return count;
}

// The first numeric column that is named as the classes, or else the first that has a name: pandas
// writes its row numbers under an empty one.
static int find_class_column(const RnTableReader *table) {
    static const char *const words[] = {"class", "code", "gridcode", nullptr};
    const RnRow *names = &table->names;
    const int first = names->cell_count > 2 && !names->cells[0].length;
    for (int index = first; index < rn_min_int(names->cell_count, table->row.cell_count); index++)
        if (table->row.cells[index].kind == RN_CELL_NUMBER &&
            rn_has_any_word(&names->cells[index], words))
            return index;
    return first;
}

// Without "column", the values are in the only numeric column, or in the one named after the key.
static RnStatus select_columns(RnTableReader *table, int line_number) {
    const RnFileRequest *request = table->request;
    int *index = &table->columns[1].index;
    table->columns[0].index = find_class_column(table);
    *index = !table->columns[0].index;
    const int count = count_value_cells(&table->row, table->columns[0].index, index);
    const bool is_named = *request->columns[0];
    if (!table->names.cell_count && (is_named || count > 1))
        return RN_INVALID_LINE(table, line_number,
                               "the row has %d numbers beside its class, and no header names them",
                               count);
    if (is_named)
        RN_TRY(rn_find_named_column(table, request->columns[0], index));
    else if (count > 1 && rn_find_named_column(table, request->columns[1], index) != RN_OK)
        return RN_INVALID_LINE(table, line_number,
                               "the row has %d numbers beside its class, expected one; select with "
                               "{table: ..., column: NAME} from: %s",
                               count, rn_list_value_names(table).text);
    return rn_read_column_unit(table, 1);
}

static RnStatus append_row(LookupReader *reader, RnLine line) {
    const RnTableReader *table = &reader->table;
    const RnRow *row = &table->row;
    const RnTableColumn *column = &table->columns[1];
    const RnCell *name = &row->cells[table->columns[0].index], *cell = &row->cells[column->index];
    // An extra number means that the cells have shifted, as "0,035" does in a comma-separated row.
    int last_index = 0;
    count_value_cells(row, column->index, &last_index);
    if (column->index >= row->cell_count || cell->kind != RN_CELL_NUMBER ||
        !isfinite(cell->value) || table->columns[0].index >= row->cell_count || !name->length ||
        (last_index > column->index && last_index >= table->names.cell_count))
        return RN_INVALID_LINE(table, line.number,
                               "the row is \"%.60s\", expected a class, and a number in column %d",
                               line.text, column->index + 1);
    reader->values[reader->row_count++] =
        cell->value * column->conversion.scale + column->conversion.offset;
    memcpy(reader->classes + reader->class_bytes, name->text, (size_t)name->length);
    reader->class_bytes += (size_t)name->length;
    reader->classes[reader->class_bytes++] = 0;
    return RN_OK;
}

static RnStatus read_rows(LookupReader *reader, char *text) {
    RnTableReader *table = &reader->table;
    const RnRow *row = &table->row;
    for (int line_number = 1; *text; line_number++) {
        const RnLine line = {rn_split_next_line(&text, nullptr), line_number};
        rn_split_row(line.text, reader->separator, false, &table->row);
        if (!row->cell_count)
            continue;
        if (!reader->row_count) {
            if (row->cells[0].kind != RN_CELL_NUMBER && !count_value_cells(row, 0, &(int){0})) {
                table->names = row->cell_count > 1 ? *row : table->names;
                table->names_line = row->cell_count > 1 ? line_number : table->names_line;
                continue;
            }
            RN_TRY(select_columns(table, line_number));
        }
        RN_TRY(append_row(reader, line));
    }
    return reader->row_count ? RN_OK
                             : RN_INVALID_FILE(table, " has no row with a class and a value");
}

RnStatus rn_lookup_load(RnContext *context, const char *path, const RnFileRequest *request,
                        RnLoadedArray *array) {
    RnBytes content;
    RN_TRY(rn_read_text_file(context, path, MAX_LOOKUP_BYTES, &content));
    LookupReader *reader = calloc(1, sizeof *reader);
    char *classes = malloc(content.size + 1);
    double *values = malloc((content.size / 2 + 1) * sizeof *values);
    *array = (RnLoadedArray){.precise = values, .rank = 1, .records = classes};
    RnStatus status = reader && classes && values ? RN_OK : RN_OUT_OF_MEMORY(context, path);
    if (status == RN_OK) {
        reader->table.context = context;
        reader->table.path = path;
        reader->table.request = request;
        reader->values = values;
        reader->classes = classes;
        reader->separator =
            detect_separator(&reader->table.row, memcpy(classes, content.bytes, content.size + 1));
        status = read_rows(reader, content.bytes);
        array->shape[0] = reader->row_count;
        array->record_bytes = reader->class_bytes;
    }
    free(reader);
    free(content.bytes);
    return status;
}
