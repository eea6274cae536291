// Times in the calendars of the CF conventions.
#pragma once

#include "core/date.h"

typedef enum RnCalendar {
    RN_CALENDAR_STANDARD, // Julian before 15 October 1582, and Gregorian since
    RN_CALENDAR_GREGORIAN,
    // In these, a date corresponds to the Gregorian date that is written the same.
    RN_CALENDAR_JULIAN,
    RN_CALENDAR_365_DAY,
    RN_CALENDAR_366_DAY,
    RN_CALENDAR_360_DAY,
} RnCalendar;

// An empty name is the standard calendar.
bool rn_parse_calendar(const char *name, RnCalendar *calendar);

// Parses a date such as "1900-1-1 0:0:0.0 +01:00" to seconds in `calendar`. In the first two, they
// count from 1970.
bool rn_parse_calendar_date(RnCalendar calendar, const char *text, double *seconds);

// Formats seconds in `calendar` as ISO 8601, to the whole second below.
RnText rn_format_calendar_date(RnCalendar calendar, double seconds);
