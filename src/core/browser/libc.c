// Replaces C library functions by calls to JavaScript, which saves their lookup tables and 128-bit
// arithmetic in the download.
#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "core/host.h"

RN_HOST(read_number) double rn_host_read_number(const char *text, int *length);
RN_HOST(exp2) double rn_host_exp2(double x);
RN_HOST(log2) double rn_host_log2(double x);
RN_HOST(get_milliseconds) double rn_host_get_milliseconds(void);

double exp2(double x) {
    return rn_host_exp2(x);
}

double log2(double x) {
    return rn_host_log2(x);
}

double strtod(const char *restrict text, char **restrict end) { // NOLINT: libc's parameter names
    int length;
    const double value = rn_host_read_number(text, &length);
    *end = (char *)text + length;
    return value;
}

int clock_gettime(clockid_t, struct timespec *time) { // NOLINT: libc's parameter names
    const double seconds = 1e-3 * rn_host_get_milliseconds();
    *time = (struct timespec){(time_t)seconds, (long)(1e9 * (seconds - floor(seconds)))};
    return 0;
}
