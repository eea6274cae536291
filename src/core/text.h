// Number parsing, and formatting for error messages.
#pragma once

#include <stddef.h>

// Short text returned by value, to be used within one expression.
typedef struct RnText {
    char text[320];
} RnText;

// "36.0 MiB"
RnText rn_format_bytes(double bytes);

// "[3, 64, 128]"
RnText rn_format_shape(const int *shape, int rank);

// "0.5 x 2 x 1", if `separator` is " x "
RnText rn_format_numbers(const double *numbers, int count, const char *separator);

// As "%.*g", with a decimal point in any locale.
RnText rn_format_number(double value, int digit_count);

// Collects the valid names for a word that matched none.
typedef struct RnSuggestion {
    const char *word;
    char nearest[64];
    int distance;
    RnText candidates;
} RnSuggestion;

RnSuggestion rn_begin_suggestion(const char *word);
void rn_add_candidate(RnSuggestion *suggestion, const char *name, size_t length);

// Whether the nearest candidate is close enough to be what a typing error meant.
bool rn_has_close_match(const RnSuggestion *suggestion);

// `did you mean "density"?` for a close match, and otherwise `expected one of: ...`.
RnText rn_format_suggestion(const RnSuggestion *suggestion);

// Returns whether `text` has the syntax of a number, finite or not.
bool rn_parse_number(const char *text, double *value);
