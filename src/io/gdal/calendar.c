#include "io/gdal/calendar.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/context.h"

enum { SECONDS_PER_DAY = 86400, MAX_YEAR = 9999 };

bool rn_parse_calendar(const char *name, RnCalendar *calendar) {
    static const struct {
        const char *name;
        RnCalendar calendar;
    } calendars[] = {
        {"", RN_CALENDAR_STANDARD},          {"standard", RN_CALENDAR_STANDARD},
        {"gregorian", RN_CALENDAR_STANDARD}, {"proleptic_gregorian", RN_CALENDAR_GREGORIAN},
        {"julian", RN_CALENDAR_JULIAN},      {"noleap", RN_CALENDAR_365_DAY},
        {"365_day", RN_CALENDAR_365_DAY},    {"all_leap", RN_CALENDAR_366_DAY},
        {"366_day", RN_CALENDAR_366_DAY},    {"360_day", RN_CALENDAR_360_DAY}};
    for (int k = 0; k < RN_COUNT(calendars); k++) {
        *calendar = calendars[k].calendar;
        if (strcasecmp(name, calendars[k].name) == 0)
            return true;
    }
    return false;
}

// Years start in March here, so a leap day is the last of its year.
static int count_days(RnCalendar calendar, int year, int month, int day) {
    enum { GREGORIAN_DAYS_BEFORE_1970 = 719468, JULIAN_DAYS_BEFORE_1970 = 719470 };
    const int march_year = year - (month <= 2), march_month = (month + 9) % 12;
    const int days = 365 * march_year + (153 * march_month + 2) / 5 + day - 1;
    if (calendar == RN_CALENDAR_STANDARD)
        calendar = (year * 100 + month) * 100 + day < 15821015 ? RN_CALENDAR_JULIAN
                                                               : RN_CALENDAR_GREGORIAN;
    switch (calendar) {
    case RN_CALENDAR_360_DAY:
        return 360 * year + 30 * month + day;
    case RN_CALENDAR_365_DAY:
        return days;
    case RN_CALENDAR_366_DAY:
        return days + march_year;
    case RN_CALENDAR_JULIAN:
        return days + march_year / 4 - JULIAN_DAYS_BEFORE_1970;
    default:
        return days + march_year / 4 - march_year / 100 + march_year / 400 -
               GREGORIAN_DAYS_BEFORE_1970;
    }
}

// Parses up to three numbers with `separator` between them, and returns their count.
static int parse_fields(const char **text, char separator, int fields[3]) {
    int count = 0;
    for (char *end; count < 3 && isdigit((unsigned char)**text); *text = end) {
        fields[count++] = (int)fmin((double)strtol(*text, &end, 10), MAX_YEAR + 1);
        if (count == 3 || *end != separator) {
            *text = end;
            break;
        }
        end++;
    }
    return count;
}

bool rn_parse_calendar_date(RnCalendar calendar, const char *text, double *seconds) {
    int date[3], clock[3] = {};
    text += strspn(text, " ");
    if (parse_fields(&text, '-', date) < 3 || date[0] > MAX_YEAR || date[1] < 1 || date[1] > 12 ||
        date[2] < 1 || date[2] > 31)
        return false;
    text += strspn(text, " T");
    parse_fields(&text, ':', clock);
    char time_of_day[96]; // with the fraction and any UTC offset; files write a zero one unsigned
    snprintf(time_of_day, sizeof time_of_day, "%02d:%02d:%02d%s", clock[0], clock[1], clock[2],
             text[strspn(text, " 0:.")] ? text : "");
    if (!rn_parse_time_of_day(time_of_day, seconds))
        return false;
    *seconds += (double)count_days(calendar, date[0], date[1], date[2]) * SECONDS_PER_DAY;
    return true;
}

RnText rn_format_calendar_date(RnCalendar calendar, double seconds) {
    const double days = floor(seconds / SECONDS_PER_DAY);
    const int second = (int)fmin(fmax(seconds - days * SECONDS_PER_DAY, 0), SECONDS_PER_DAY);
    int year = 1, month = 1;
    while (year < MAX_YEAR && count_days(calendar, year + 1, 1, 1) <= days)
        year++;
    while (month < 12 && count_days(calendar, year, month + 1, 1) <= days)
        month++;
    RnText date;
    snprintf(date.text, sizeof date.text, "%04d-%02d-%02.0fT%02d:%02d:%02dZ", year, month,
             days - count_days(calendar, year, month, 1) + 1, second / 3600, second / 60 % 60,
             second % 60);
    return date;
}
