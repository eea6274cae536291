#include "core/table.h"

#include <math.h>
#include <string.h>

typedef const double Row[2];

// The first row after `time`, or the count.
static int find_next_row(const RnTable *table, double time) {
    Row *rows = (Row *)table->rows;
    int low = 0, high = table->count;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (rows[middle][0] > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

double rn_interpolate_table(const RnTable *table, double time) {
    Row *rows = (Row *)table->rows;
    if (!table->count)
        return table->constant;
    const int next = find_next_row(table, time);
    if (next == 0 || next == table->count)
        return rows[next ? next - 1 : 0][1];
    const double fraction = (time - rows[next - 1][0]) / (rows[next][0] - rows[next - 1][0]);
    return rows[next - 1][1] + fraction * (rows[next][1] - rows[next - 1][1]);
}

// The midpoint rule is exact on each linear segment.
double rn_integrate_table(const RnTable *table, double from, double to) {
    double sum = 0;
    for (int next = find_next_row(table, from); from < to; next++) {
        const double end = next < table->count ? fmin(((Row *)table->rows)[next][0], to) : to;
        sum += (end - from) * rn_interpolate_table(table, 0.5 * (from + end));
        from = end;
    }
    return sum;
}

static double get_segment_slope(const RnTable *table, int row) {
    Row *rows = (Row *)table->rows;
    if (row < 1 || row >= table->count || rows[row][0] == rows[row - 1][0])
        return 0;
    return (rows[row][1] - rows[row - 1][1]) / (rows[row][0] - rows[row - 1][0]);
}

double rn_get_table_slope(const RnTable *table, double time) {
    return get_segment_slope(table, find_next_row(table, time * (1 - 1e-14)));
}

double rn_get_next_table_slope(const RnTable *table, double time) {
    return get_segment_slope(table, find_next_row(table, time));
}

double rn_find_next_row_time(const RnTable *table, double time) {
    const int next = find_next_row(table, time);
    return next < table->count ? ((Row *)table->rows)[next][0] : INFINITY;
}

void rn_extend_table_range(const RnTable *table, double range[2]) {
    for (int k = 0; k < rn_max_int(table->count, 1); k++) {
        const double value = table->count ? ((Row *)table->rows)[k][1] : table->constant;
        range[0] = fmin(range[0], value);
        range[1] = fmax(range[1], value);
    }
}

double rn_get_table_max_abs(const RnTable *table) {
    double range[2] = {0, 0};
    rn_extend_table_range(table, range);
    return fmax(-range[0], range[1]);
}

double rn_get_table_span(const RnTable *table) {
    double range[2] = {INFINITY, -INFINITY};
    rn_extend_table_range(table, range);
    return range[1] - range[0];
}

double rn_get_table_max_slope(const RnTable *table) {
    double max_slope = 0;
    for (int row = 1; row < table->count; row++)
        max_slope = fmax(max_slope, fabs(get_segment_slope(table, row)));
    return max_slope;
}

double rn_find_table_change_time(const RnTable *table, double time, double horizon, double change) {
    const int direction = signbit(horizon) ? -1 : 1;
    Row *rows = (Row *)table->rows;
    const double now = rn_interpolate_table(table, time);
    for (int row = find_next_row(table, time) - (direction < 0); row >= 0 && row < table->count;
         row += direction) {
        const double excess = fabs(rows[row][1] - now) - change;
        const double slope = fabs(get_segment_slope(table, row + (direction < 0)));
        if (excess > 0)
            return fabs(rows[row][0] - time) - (slope > 0 ? excess / slope : 0);
        if (fabs(rows[row][0] - time) > fabs(horizon))
            break;
    }
    return INFINITY;
}

RnStatus rn_copy_table_to_arena(RnContext *context, RnArena **arena, RnTable *table) {
    if (!table->count)
        return RN_OK;
    const size_t bytes = (size_t)table->count * sizeof(Row);
    void *copy = rn_arena_allocate(context, arena, bytes);
    if (!copy)
        return RN_NO_MEMORY;
    table->rows = memcpy(copy, table->rows, bytes);
    return RN_OK;
}
