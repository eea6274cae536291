// What the tests share: contexts, definitions, and fields as f64 arrays.
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "runnel/runnel.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define TAU 6.283185307179586

// A test registered with ON_BOTH runs on the CPU and on the GPU, with get_test_context(state).
extern const RnBackend cpu_backend, gpu_backend;
#define ON_CPU(test) {#test, test, nullptr, nullptr, (void *)&cpu_backend}
#define ON_GPU(test) {#test " (gpu)", test, nullptr, nullptr, (void *)&gpu_backend}
#define ON_BOTH(test) ON_CPU(test), ON_GPU(test)

// For a long run of code that shorter tests also cover. The sanitized build skips it.
#define ON_CPU_LONG(test) {#test " (long)", test, nullptr, nullptr, (void *)&cpu_backend}

// SKIP_CASES in the environment is a pattern of names to skip, such as "*(gpu)".
#define RUN_TESTS(tests)                                                                           \
    (cmocka_set_skip_filter(getenv("SKIP_CASES")),                                                 \
     cmocka_run_group_tests(tests, nullptr, destroy_contexts))

// Shared by a program's tests. Skips the test where there is no adapter, except in CI.
RnContext *get_context(RnBackend backend);
RnContext *get_test_context(void **state);
int destroy_contexts(void **state);

// Zeroed, and freed when the tests end.
void *allocate_for_test(size_t count, size_t size);

#define assert_ok(context, call)                                                                   \
    do {                                                                                           \
        if ((call) != RN_OK)                                                                       \
            fail_msg("%s: %s", #call, rn_last_error(context));                                     \
    } while (0)

#define assert_error(context, call, status, message)                                               \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        if (!strstr(rn_last_error(context), message))                                              \
            fail_msg("\"%s\" is not in: %s", message, rn_last_error(context));                     \
    } while (0)

#define assert_below(value, limit)                                                                 \
    do {                                                                                           \
        const double value_ = (value), limit_ = (limit);                                           \
        if (!(value_ < limit_))                                                                    \
            fail_msg("%s is %g, not below %g", #value, value_, limit_);                            \
    } while (0)

#define assert_near(value, expected, tolerance) assert_below(fabs((value) - (expected)), tolerance)

// Values without duplicated periodic faces: [ny, nx], or several such planes.
typedef struct Plane {
    int nx, ny;
    double *values;
} Plane;

typedef struct Velocity {
    Plane u, v;
    double hx, hy;
} Velocity;

extern const int test_grids[5][2];

RnFlowDef make_periodic_def(int nx, int ny);                // 2 by 1, at rest
RnFlowDef make_undertow_def(int nx, int ny, int dye_ratio); // the constants of the built-in scenes
RnSim *create_flow(RnContext *context, const RnFlowDef *def);

Plane allocate_plane(int nx, int ny);
Plane read_plane(RnSim *sim, const char *name, int channel);
Velocity read_velocity(RnSim *sim);
void write_velocity(RnSim *sim, Velocity velocity);
uint64_t get_state_hash(RnSim *sim);
double get_diagnostic(RnSim *sim, const char *name);

double compute_max_difference(Plane a, Plane b);
double compute_velocity_difference(Velocity a, Velocity b);
double generate_noise(void); // in [-1, 1), the same in every run
