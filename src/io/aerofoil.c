// Aerofoil coordinate files. Selig format runs from the trailing edge around the leading edge and
// back. Lednicer format has a row of two point counts, and then each surface from the leading edge.
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/reader.h"
#include "io/rows.h"

enum { MAX_FILE_BYTES = 1024 * 1024, MAX_POINT_COUNT = 4096, MIN_POINT_COUNT = 3 };

typedef struct Point {
    double x, y;
    int line_number;
    bool has_brackets;
} Point;

typedef struct Section {
    RnContext *context;
    const char *path;
    double leading_edge_x, chord;
    int count;
    Point points[MAX_POINT_COUNT];
    RnRow row; // the current row
} Section;

// Printed NACA tables have dots for a blank entry, and parentheses around the trailing-edge
// ordinates.
static bool is_blank_entry(char *line) {
    for (char *bracket = line; (bracket = strpbrk(bracket, "()"));)
        *bracket = ' ';
    return strstr(line, "...") != nullptr;
}

// The numbers of a row, skipping empty cells and remark columns. `count` is 0 if the row starts
// with text.
typedef struct Numbers {
    double values[3];
    int count;
    bool fills_row;
} Numbers;

static Numbers get_leading_numbers(const RnRow *row) {
    Numbers numbers = {0};
    for (const RnCell *cell = row->cells; cell < row->cells + row->cell_count; cell++) {
        const bool is_remark =
            numbers.count >= 2 && row->separator != ' ' && isalpha((unsigned char)*cell->text);
        if (cell->kind == RN_CELL_EMPTY || is_remark)
            continue;
        if (cell->kind != RN_CELL_NUMBER || numbers.count == RN_COUNT(numbers.values))
            return numbers;
        numbers.values[numbers.count++] = cell->value;
    }
    numbers.fills_row = true;
    return numbers;
}

// Matches "y", "Y/c" and "y (mm)", for example.
static bool is_axis_name(const RnCell *cell, char axis) {
    return cell->length && tolower((unsigned char)cell->text[0]) == axis &&
           (cell->length == 1 || !isalpha((unsigned char)cell->text[1]));
}

// Lednicer's point counts are ignored, because real files have them swapped or wrong.
static bool is_header_row(Numbers row) {
    const double *n = row.values;
    const bool is_count_row =
        row.count == 2 && n[0] >= 2 && n[1] >= 2 && n[0] == floor(n[0]) && n[1] == floor(n[1]);
    return row.count < 2 || !row.fills_row || is_count_row;
}

static RnStatus read_points(Section *section, char *text) {
    int y_index = 1;
    int trailing_text_line = 0; // the first line of text after the points
    for (int line_number = 1; *text; line_number++) {
        char *line = rn_split_next_line(&text, nullptr);
        const bool has_brackets = strchr(line, '(');
        if (is_blank_entry(line))
            continue;
        rn_detect_and_split_row(line, true, &section->row);
        const Numbers row = get_leading_numbers(&section->row);
        const bool is_point = row.fills_row && isfinite(row.values[0] + row.values[1]) &&
                              (row.count == 2 || (row.count == 3 && row.values[2] == 0));
        if (!section->count && section->row.cell_count >= 2 && !section->row.value_count)
            y_index = !(is_axis_name(&section->row.cells[0], 'y') &&
                        is_axis_name(&section->row.cells[1], 'x'));
        if (!section->row.cell_count || (!section->count && is_header_row(row)))
            continue;
        if (!is_point && !row.count)
            trailing_text_line = trailing_text_line ? trailing_text_line : line_number;
        else if (!is_point || trailing_text_line)
            return RN_INVALID_LINE(section, trailing_text_line ? trailing_text_line : line_number,
                                   "invalid row, expected two numbers, x and y");
        else if (section->count == MAX_POINT_COUNT)
            return RN_INVALID_FILE(section, " has more than the limit of %d points",
                                   MAX_POINT_COUNT);
        else
            section->points[section->count++] =
                (Point){row.values[1 - y_index], row.values[y_index], line_number, has_brackets};
    }
    return RN_OK;
}

static double measure_chord(const Section *section, double *leading_edge_x) {
    double min_x = INFINITY, max_x = -INFINITY;
    for (int k = 0; k < section->count; k++) {
        min_x = fmin(min_x, section->points[k].x);
        max_x = fmax(max_x, section->points[k].x);
    }
    *leading_edge_x = min_x;
    return max_x - min_x;
}

// Files converted from per cent of chord sometimes keep an unconverted last row "100 0".
static void drop_percent_row(Section *section) {
    const Point *last = &section->points[section->count - 1];
    if (last->x == 100 && last->y == 0 && last[-1].x == 1 && section->points[0].x == 1)
        section->count--;
}

// If both surfaces run in the same direction (Lednicer format), reverses the first.
static void join_surfaces(Section *section) {
    const double chord = section->chord;
    Point *p = section->points;
    const int last = section->count - 1;
    for (int k = 1; k + 1 < last; k++) {
        const double x_jump = p[k + 1].x - p[k].x;
        if (fabs(x_jump) < 0.9 * chord || x_jump * (p[k].x - p[0].x) > -0.8 * chord * chord ||
            x_jump * (p[last].x - p[k + 1].x) >= 0)
            continue;
        for (int a = 0, b = k; a < b; a++, b--) {
            const Point swapped = p[a];
            p[a] = p[b];
            p[b] = swapped;
        }
        return;
    }
}

// A valid outline traverses the chord twice, and ends where it starts.
static RnStatus check_outline(const Section *section) {
    const double chord = section->chord;
    const Point *p = section->points, *last = &p[section->count - 1];
    double total_x_distance = 0;
    for (const Point *point = p + 1; point <= last; point++) {
        total_x_distance += fabs(point->x - point[-1].x);
        if (total_x_distance > 2.1 * chord || fabs(point->y - point[-1].y) > chord)
            return RN_INVALID_LINE(section, point->line_number,
                                   "the point (%g, %g) is out of order, or starts a second "
                                   "element; expected one section in Selig or Lednicer format",
                                   point->x, point->y);
    }
    if (fabs(last->x - p->x) > 0.06 * chord || total_x_distance < 1.88 * chord)
        return RN_INVALID_LINE(section, last->line_number,
                               "the outline ends at x = %g, expected a closed one that starts "
                               "and ends at x = %g; the file may be truncated",
                               last->x, p->x);
    return RN_OK;
}

// A mistyped x, such as 95 for 0.95, would otherwise be accepted as a very thin section.
static RnStatus check_outlier(const Section *section) {
    const Point *rightmost = section->points;
    int near_count = 0;
    for (const Point *point = rightmost; point < section->points + section->count; point++) {
        near_count += point->x - section->leading_edge_x < 0.2 * section->chord;
        rightmost = point->x > rightmost->x ? point : rightmost;
    }
    if (section->count > 8 && near_count == section->count - 1)
        return RN_INVALID_LINE(
            section, rightmost->line_number,
            "x = %g is an outlier, over five times the extent of the other points", rightmost->x);
    return RN_OK;
}

// Away from the trailing edge, parentheses may be spreadsheet notation for negative numbers.
static RnStatus check_brackets(const Section *section) {
    for (const Point *point = section->points; point < section->points + section->count; point++)
        if (point->has_brackets && point->x - section->leading_edge_x < 0.999 * section->chord)
            return RN_INVALID_LINE(section, point->line_number,
                                   "the point at x = %g has a number in parentheses, which may "
                                   "be negative; write it with its sign",
                                   point->x);
    return RN_OK;
}

// Scales the section, rotates it by the angle of attack (nose up for flow along +x), and translates
// its leading edge to `position`. Returns the point count without consecutive duplicates.
static int transform_points(const Section *section, const RnFileRequest *request,
                            double (*transformed)[2]) {
    const double angle = request->angle_of_attack * M_PI / 180,
                 scale = request->chord / section->chord;
    int count = 0;
    for (int k = 0; k < section->count; k++) {
        const Point p = section->points[k], next = section->points[(k + 1) % section->count];
        const double x = (p.x - section->leading_edge_x) * scale, y = p.y * scale;
        transformed[count][0] = request->position[0] + x * cos(angle) + y * sin(angle);
        transformed[count][1] = request->position[1] + y * cos(angle) - x * sin(angle);
        count += p.x != next.x || p.y != next.y;
    }
    return count;
}

static RnStatus read_section(Section *section, char *text, const RnFileRequest *request,
                             RnLoadedArray *array) {
    RN_TRY(read_points(section, text));
    double leading_edge_x;
    if (section->count < MIN_POINT_COUNT || !(measure_chord(section, &leading_edge_x) > 0))
        return RN_INVALID_FILE(
            section, " has %d points, expected an aerofoil of at least %d with a nonzero chord",
            section->count, MIN_POINT_COUNT);
    drop_percent_row(section);
    section->chord = measure_chord(section, &leading_edge_x);
    section->leading_edge_x = leading_edge_x;
    RN_TRY(check_outlier(section));
    RN_TRY(check_brackets(section));
    join_surfaces(section);
    RN_TRY(check_outline(section));
    double (*points)[2] = malloc((size_t)section->count * sizeof *points);
    if (!points)
        return RN_READER_OUT_OF_MEMORY(section);
    *array = (RnLoadedArray){.precise = *points,
                             .rank = 2,
                             .shape = {transform_points(section, request, points), 2},
                             .kind = RN_FILE_AEROFOIL};
    return RN_OK;
}

RnStatus rn_aerofoil_load(RnContext *context, const char *path, const RnFileRequest *request,
                          RnLoadedArray *array) {
    RnBytes content;
    RN_TRY(rn_read_text_file(context, path, MAX_FILE_BYTES, &content));
    Section *section = calloc(1, sizeof *section);
    if (section) {
        section->context = context;
        section->path = path;
    }
    const RnStatus status = section ? read_section(section, content.bytes, request, array)
                                    : RN_OUT_OF_MEMORY(context, path);
    free(section);
    free(content.bytes);
    return status;
}
