// Time tables in text files.
#pragma once

#include "core/text.h"
#include "io/rows.h"
#include "io/units.h"

// Reads rows of the time in seconds, or of a curve's argument, and the request's value columns, in
// the request's unit, into `array->precise`, which the caller frees.
[[nodiscard]] RnStatus rn_table_load(RnContext *context, const char *path,
                                     const RnFileRequest *request, RnLoadedArray *array);

// Reads the values of a table of classes into `array->precise`, and the classes as consecutive
// strings into `array->records`. The caller frees both.
[[nodiscard]] RnStatus rn_lookup_load(RnContext *context, const char *path,
                                      const RnFileRequest *request, RnLoadedArray *array);

// ---- Shared by the files of this directory ----

enum { RN_MAX_TABLE_WIDTH = 4 }; // the time and a vector

typedef struct RnLine {
    const char *text; // nullptr if there is no such line
    int number;
} RnLine;

typedef struct RnTableColumn {
    int index; // of its cell in a row
    RnUnitConversion conversion;
} RnTableColumn;

typedef struct RnTableReader {
    RnContext *context;
    const char *path;
    const RnFileRequest *request;
    bool selects_columns; // by name

    RnLine headers[2];  // the last two text lines above the data, nearest first
    RnLine comment;     // the last comment line above the data
    RnRow names, units; // split with the data's separator; empty if the file has none
    int names_line, units_line;
    RnRow row; // the current row

    int width;
    RnTableColumn columns[RN_MAX_TABLE_WIDTH]; // the time comes first
    bool has_dates;
} RnTableReader;

static inline bool rn_is_curve(const RnTableReader *reader) {
    return reader->request->use == RN_USE_CURVE;
}

// Names the first column in messages.
static inline const char *rn_get_argument_name(const RnTableReader *reader) {
    return rn_is_curve(reader) ? reader->request->argument_name : "time";
}

// header.c: the index of the first cell that is named as a time or a date, or -1.
int rn_find_time_name(const RnRow *row);
bool rn_has_any_word(const RnCell *cell, const char *const *words); // which end with nullptr
RnText rn_list_value_names(const RnTableReader *reader);
[[nodiscard]] RnStatus rn_find_named_column(RnTableReader *reader, const char *column,
                                            int *found_index);
// Sets `columns` and `has_dates` from the headers and from `row`, the first row of data.
[[nodiscard]] RnStatus rn_select_columns(RnTableReader *reader, int line_number);

// column_unit.c: the length of a column's name without its unit.
int rn_measure_column_name(const RnCell *name);
// Sets the conversion of columns[position], and `has_dates` for a time "since" a date.
[[nodiscard]] RnStatus rn_read_column_unit(RnTableReader *reader, int position);
