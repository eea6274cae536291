// Prints one line for each check, and counts the results.
#include "validate.h"

static void record_check(const char *label, double value, const char *limit, bool passes) {
    printf("%-74s %10.4g  %-15s %s\n", label, value, limit, passes ? "ok" : "FAILED");
    fflush(stdout);
    *(passes ? &validation.passed_count : &validation.failed_count) += 1;
}

void check_magnitude(const char *label, double value, double limit) {
    record_check(label, value, format_text("limit %g", limit), fabs(value) <= limit);
}

void check_range(const char *label, double value, double low, double high) {
    record_check(label, value,
                 isinf(high) ? format_text("at least %g", low) : format_text("%g to %g", low, high),
                 value >= low && value <= high);
}

void check_relative_error(const char *label, double value, double reference, double percent) {
    check_magnitude(format_text("%s %.5g against %.5g: error, %%", label, value, reference),
                    100 * (value / reference - 1), percent);
}

void skip_case(const char *label) {
    printf("%s: skipped, because its reference data is not in %s\n", label,
           validation.reference_directory);
    validation.skipped_count++;
}
