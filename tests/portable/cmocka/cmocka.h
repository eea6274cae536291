// The part of cmocka that the contract tests use, for a target that has no build of it.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
    void *setup, *teardown, *state;
};

#define print_message printf
#define fail_msg(...)                                                                              \
    (printf("%s:%d: ", __FILE__, __LINE__), printf(__VA_ARGS__), puts(""), exit(1))
#define skip() fail_msg("nothing is skipped here")
#define assert_true(condition) ((condition) ? (void)0 : fail_msg("%s is false", #condition))
#define assert_int_equal(a, b) assert_true((unsigned long long)(a) == (unsigned long long)(b))
#define assert_ptr_equal(a, b) assert_true((a) == (b))

// There is no GPU.
static inline int run_on_cpu(const struct CMUnitTest *tests, size_t count, int (*end)(void **)) {
    int passed = 0;
    for (const struct CMUnitTest *test = tests; test < tests + count; test++) {
        void *state = test->state;
        if (!strstr(test->name, "(gpu)")) {
            test->run(&state);
            passed++;
        }
    }
    printf("%d tests passed\n", passed);
    return passed ? end(nullptr) : 1;
}

#define cmocka_set_skip_filter(pattern) ((void)(pattern))
#define cmocka_run_group_tests(tests, start, end)                                                  \
    run_on_cpu(tests, sizeof(tests) / sizeof *(tests), end)
