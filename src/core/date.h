// Calendar dates as seconds since 1970-01-01T00:00:00Z, in the proleptic Gregorian calendar and
// without leap seconds. strptime is not used, as Windows lacks it and it follows the locale.
#pragma once

#include "core/text.h"

// 2024-05-01, 2024/05/01, 01.05.2024 or 1 May 2024, with an optional time of day after a "T" or a
// space. A date without a UTC offset is in UTC.
bool rn_parse_date(const char *text, double *seconds);

// 13:30 or 13:30:05.25, with an optional Z, UTC, GMT or offset such as +02:00, as seconds after
// midnight UTC.
bool rn_parse_time_of_day(const char *text, double *seconds);

// Whether the year is 1 to 9999.
static inline bool rn_is_date_in_range(double seconds) {
    return seconds >= -62135596800.0 && seconds < 253402300800.0;
}

// "2024-05-01T13:30:00Z", with microseconds if they are not zero. The date must be in range.
RnText rn_format_date(double seconds);
