// Piecewise-linear functions of time.
#pragma once

#include "core/context.h"
#include "runnel/values.h"

double rn_interpolate_table(const RnTable *table, double time);
double rn_integrate_table(const RnTable *table, double from, double to);
double rn_get_table_slope(const RnTable *table, double time); // of the segment that ends at `time`
double rn_get_next_table_slope(const RnTable *table, double time); // of the one that starts there
double rn_find_next_row_time(const RnTable *table, double time);   // after `time`, or infinity

// Extends the interval `range` to contain every value.
void rn_extend_table_range(const RnTable *table, double range[2]);
double rn_get_table_max_abs(const RnTable *table);
double rn_get_table_span(const RnTable *table); // maximum minus minimum
double rn_get_table_max_slope(const RnTable *table);

// The duration from `time` until the value has changed by `change`. The sign of `horizon` gives the
// direction, and beyond |horizon| the result may be infinity.
double rn_find_table_change_time(const RnTable *table, double time, double horizon, double change);

// Replaces the rows with a copy in `arena`.
[[nodiscard]] RnStatus rn_copy_table_to_arena(RnContext *context, RnArena **arena, RnTable *table);
