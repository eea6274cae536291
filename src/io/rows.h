// Tokenizer for delimited text files: lines, and the cells of a line.
#pragma once

#include "io/io.h"

enum { RN_MAX_COLUMN_COUNT = 1024 };

typedef enum RnCellKind {
    RN_CELL_EMPTY,
    RN_CELL_TEXT,
    RN_CELL_NUMBER,
    RN_CELL_DATE,        // seconds since 1970
    RN_CELL_TIME_OF_DAY, // follows a date, whose value includes it
} RnCellKind;

typedef struct RnCell {
    const char *text; // without quotes and padding; not terminated
    int length;
    RnCellKind kind;
    double value;
} RnCell;

typedef struct RnRow {
    char separator; // a comma, a semicolon, a tab, or a space for any run of whitespace
    int cell_count; // up to the last cell that is not empty
    int text_count, value_count; // a value is a number or a date
    RnCell cells[RN_MAX_COLUMN_COUNT];
} RnRow;

[[nodiscard]] RnStatus rn_read_text_file(RnContext *context, const char *path, size_t max_bytes,
                                         RnBytes *content);

// Terminates the line at *text without its comment, and advances *text to the next line. If
// `comment` is not nullptr, it receives the text after the "#", or nullptr.
char *rn_split_next_line(char **text, const char **comment);

// Numbers may have either decimal mark. A run of tabs counts as one if `merges_tabs` is set. If
// `line` is nullptr, the row is empty.
void rn_split_row(const char *line, char separator, bool merges_tabs, RnRow *row);

// As rn_split_row, with the separator detected from the line.
void rn_detect_and_split_row(const char *line, bool merges_tabs, RnRow *row);
