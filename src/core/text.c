#include "core/text.h"

#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/context.h"

enum { MAX_NAME_LENGTH = 63, MAX_LIST_LENGTH = 190 }; // in bytes

// Truncates at the capacity.
static void RN_PRINTF(2) append_text(RnText *text, const char *format, ...) {
    const size_t used = strlen(text->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text->text + used, sizeof text->text - used, format, arguments);
    va_end(arguments);
}

RnText rn_format_bytes(double bytes) {
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = 0;
    for (; bytes >= 1024 && unit + 1 < RN_COUNT(units); unit++)
        bytes /= 1024;
    RnText result = {};
    append_text(&result, "%.*f %s", unit ? 1 : 0, bytes, units[unit]);
    return result;
}

RnText rn_format_shape(const int *shape, int rank) {
    RnText result = {"["};
    for (int axis = 0; axis < rank; axis++)
        append_text(&result, "%s%d", axis ? ", " : "", shape[axis]);
    append_text(&result, "]");
    return result;
}

static bool is_same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Case-insensitive Damerau-Levenshtein distance (optimal string alignment).
static int compute_edit_distance(const char *a, const char *b, int b_length) {
    int rows[3][MAX_NAME_LENGTH + 1], i = 0;
    for (int k = 0; k <= b_length; k++)
        rows[0][k] = k;
    for (; a[i] && i < MAX_NAME_LENGTH; i++) {
        int *row = rows[(i + 1) % 3];
        const int *previous = rows[i % 3];
        row[0] = i + 1;
        for (int k = 0; k < b_length; k++) {
            row[k + 1] = rn_min_int(previous[k] + !is_same_letter(a[i], b[k]),
                                    rn_min_int(previous[k + 1], row[k]) + 1);
            if (i && k && is_same_letter(a[i], b[k - 1]) && is_same_letter(a[i - 1], b[k]))
                row[k + 1] = rn_min_int(row[k + 1], rows[(i + 2) % 3][k - 1] + 1);
        }
    }
    return rows[i % 3][b_length];
}

RnText rn_format_numbers(const double *numbers, int count, const char *separator) {
    RnText out = {""};
    for (int k = 0; k < count; k++)
        append_text(&out, "%s%g", k ? separator : "", numbers[k]);
    return out;
}

RnText rn_format_number(double value, int digit_count) {
    RnText number = {};
    append_text(&number, "%.*g", digit_count, value);
    char *comma = strchr(number.text, ',');
    if (comma)
        *comma = '.';
    return number;
}

RnSuggestion rn_begin_suggestion(const char *word) {
    return (RnSuggestion){.word = word, .distance = INT_MAX};
}

// Whether `prefix` occurs in `name` at the start of a word: "rain" does not in "terrain".
static bool has_word_prefix(const char *name, const char *prefix) {
    for (const char *match = name; (match = strstr(match, prefix)); match++)
        if (match == name || strchr("_.-", match[-1]))
            return true;
    return false;
}

void rn_add_candidate(RnSuggestion *suggestion, const char *name, size_t length) {
    const int clipped_length = length < MAX_NAME_LENGTH ? (int)length : MAX_NAME_LENGTH;
    char candidate[MAX_NAME_LENGTH + 1];
    snprintf(candidate, sizeof candidate, "%.*s", clipped_length, name);

    // "viscosity" is nearer to "kinematic_viscosity" than its edit distance says.
    const bool contains =
        strlen(suggestion->word) > 3 && has_word_prefix(candidate, suggestion->word);
    const int distance =
        contains ? 1 : compute_edit_distance(suggestion->word, candidate, clipped_length);
    if (distance < suggestion->distance) {
        suggestion->distance = distance;
        memcpy(suggestion->nearest, candidate, sizeof candidate);
    }
    append_text(&suggestion->candidates, "%s%s", *suggestion->candidates.text ? ", " : "",
                candidate);
}

// At most two edits, and at most one for every three letters.
bool rn_has_close_match(const RnSuggestion *suggestion) {
    return suggestion->distance <= 2 &&
           3 * (size_t)suggestion->distance <= strlen(suggestion->word);
}

RnText rn_format_suggestion(const RnSuggestion *suggestion) {
    RnText result = {};
    const char *list = suggestion->candidates.text;
    const size_t length = strlen(list) <= MAX_LIST_LENGTH
                              ? strlen(list)
                              : MAX_LIST_LENGTH + strcspn(list + MAX_LIST_LENGTH, ",");
    if (rn_has_close_match(suggestion))
        append_text(&result, "did you mean \"%s\"?", suggestion->nearest);
    else
        append_text(&result, "expected one of: %.*s%s", (int)length, list,
                    list[length] ? ", ..." : "");
    return result;
}

// strtod, independent of the host program's locale.
static double strtod_c_locale(const char *text, char **end) {
#ifdef _WIN32
    _locale_t c_locale = _create_locale(LC_ALL, "C");
    const double value = _strtod_l(text, end, c_locale);
    _free_locale(c_locale);
#else
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0), previous = uselocale(c_locale);
    const double value = strtod(text, end);
    uselocale(previous);
    freelocale(c_locale);
#endif
    return value;
}

// Decimal numbers, and fractions such as 1/60.
bool rn_parse_number(const char *text, double *value) {
    const char *unsigned_text = text + strspn(text, "+-");
    if (strcasecmp(unsigned_text, ".nan") == 0 || strcasecmp(unsigned_text, ".inf") == 0) {
        *value = NAN; // YAML's spelling
        return true;
    }
    char *end;
    *value = strtod_c_locale(text, &end);
    bool is_valid = end != text;
    if (is_valid && *end == '/') {
        const char *denominator = end + 1;
        *value /= strtod_c_locale(denominator, &end);
        is_valid = end != denominator;
    }
    return is_valid && !*end;
}
