#include "core/date.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { SECONDS_PER_DAY = 86400, DAYS_BEFORE_1970 = 719468 }; // from 1 March of year 0

// The parsers advance *text past what they match.
static bool parse_digits(const char **text, int min_count, int max_count, int *value) {
    int count = 0;
    for (*value = 0; count < max_count && isdigit((unsigned char)**text); count++)
        *value = 10 * *value + *(*text)++ - '0';
    return count >= min_count;
}

static bool skip_one_of(const char **text, const char *characters) {
    const bool matches = **text && strchr(characters, **text);
    *text += matches;
    return matches;
}

static bool parse_month_name(const char **text, int *month) {
    static const char names[][10] = {"January",   "February", "March",    "April",
                                     "May",       "June",     "July",     "August",
                                     "September", "October",  "November", "December"};
    const size_t length = strcspn(*text, " -");
    for (*month = 1; length >= 3 && *month <= 12; ++*month) {
        if (strncasecmp(*text, names[*month - 1], length) == 0) {
            *text += length;
            return true;
        }
    }
    return false;
}

// Days since 1970-01-01. Years start in March here, so a leap day is the last of its year.
static int count_days(int year, int month, int day) {
    const int march_year = year - (month <= 2), march_month = (month + 9) % 12;
    return 365 * march_year + march_year / 4 - march_year / 100 + march_year / 400 +
           (153 * march_month + 2) / 5 + day - 1 - DAYS_BEFORE_1970;
}

static bool parse_year_first(const char **text, int *year, int *month, int *day) {
    if (!parse_digits(text, 4, 4, year))
        return false;
    if (strspn(*text, "0123456789") == 4 && (*text)[4] == 'T') // ISO 8601's basic format
        return parse_digits(text, 2, 2, month) && parse_digits(text, 2, 2, day);
    return skip_one_of(text, "-/") && parse_digits(text, 1, 2, month) && skip_one_of(text, "-/") &&
           parse_digits(text, 1, 2, day);
}

// 01/05/2024 is not matched, as the order of its day and month depends on the country.
static bool parse_day_first(const char **text, int *year, int *month, int *day) {
    if (!parse_digits(text, 1, 2, day))
        return false;
    const bool has_month =
        skip_one_of(text, ".")
            ? parse_digits(text, 1, 2, month) && skip_one_of(text, ".")
            : skip_one_of(text, " -") && parse_month_name(text, month) && skip_one_of(text, " -");
    return has_month && parse_digits(text, 4, 4, year);
}

static bool parse_utc_offset(const char *text, int *seconds) {
    int hours = 0, minutes = 0;
    skip_one_of(&text, " ");
    if (strncmp(text, "UTC", 3) == 0 || strncmp(text, "GMT", 3) == 0)
        text += 3;
    const int sign = *text == '-' ? -1 : 1;
    if (!skip_one_of(&text, "Zz") && skip_one_of(&text, "+-") &&
        !(parse_digits(&text, 1, 2, &hours) &&
          parse_digits(&text, skip_one_of(&text, ":") ? 2 : 0, 2, &minutes)))
        return false;
    *seconds = sign * (3600 * hours + 60 * minutes);
    return !*text && hours <= 14 && minutes < 60;
}

static bool parse_clock(const char *text, double *seconds) {
    int hour, minute = 0, second = 0, offset;
    double fraction = 0, denominator = 1;
    if (!parse_digits(&text, 1, 2, &hour) ||
        !parse_digits(&text, skip_one_of(&text, ":") ? 2 : 0, 2, &minute) ||
        !parse_digits(&text, skip_one_of(&text, ":") ? 2 : 0, 2, &second))
        return false;
    if (skip_one_of(&text, ".,"))
        for (; isdigit((unsigned char)*text); text++, denominator *= 10)
            fraction = 10 * fraction + (*text - '0');
    const int whole_seconds = 3600 * hour + 60 * minute + second;
    if (!parse_utc_offset(text, &offset))
        return false;
    *seconds = whole_seconds - offset + fraction / denominator;
    return whole_seconds <= SECONDS_PER_DAY && minute < 60 && second <= 60 && isfinite(*seconds);
}

bool rn_parse_time_of_day(const char *text, double *seconds) {
    return text[strspn(text, "0123456789")] == ':' && parse_clock(text, seconds);
}

bool rn_parse_date(const char *text, double *seconds) {
    int year, month, day;
    if (!(strspn(text, "0123456789") >= 4 ? parse_year_first : parse_day_first)(&text, &year,
                                                                                &month, &day) ||
        year < 1 || month < 1 || month > 12 || day < 1 ||
        count_days(year, month, day) >= count_days(year + month / 12, month % 12 + 1, 1))
        return false;
    double time_of_day = 0;
    const bool is_valid =
        skip_one_of(&text, "Tt") // which ISO 8601's forms without colons follow
            ? parse_clock(text, &time_of_day)
            : !*text ||
                  (*text == ' ' && rn_parse_time_of_day(text + strspn(text, " "), &time_of_day));
    *seconds = (double)count_days(year, month, day) * SECONDS_PER_DAY + time_of_day;
    return is_valid;
}

RnText rn_format_date(double seconds) {
    const double whole_seconds = floor(seconds + 5e-7);
    const int microseconds = (int)((seconds - whole_seconds) * 1e6 + 0.5);
    const int days = (int)floor(whole_seconds / SECONDS_PER_DAY);
    const int second = (int)(whole_seconds - (double)days * SECONDS_PER_DAY);
    int year = 1, month = 1;
    while (count_days(year + 1, 1, 1) <= days)
        year++;
    while (month < 12 && count_days(year, month + 1, 1) <= days)
        month++;
    RnText date;
    snprintf(date.text, sizeof date.text, "%04d-%02d-%02dT%02d:%02d:%02d%s%.*dZ", year, month,
             days - count_days(year, month, 1) + 1, second / 3600, second / 60 % 60, second % 60,
             microseconds > 0 ? "." : "", microseconds > 0 ? 6 : 0,
             microseconds > 0 ? microseconds : 0);
    return date;
}
