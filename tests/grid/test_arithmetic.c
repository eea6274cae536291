#include "support/fixture.h"

#include "core/exact_math.h"
#include "grid/arithmetic.kernel.h"

static void test_kernel_functions_agree_with_libm(void **state) {
    (void)state;
    for (int k = -5000; k <= 5000; k++) {
        const float x = (float)k / 101, positive = exp2f(x);
        assert_near(first_lane(exp2_real(splat(x))) / exp2((double)x), 1, 3e-7);
        assert_near(first_lane(log2_real(splat(positive))), log2((double)positive), 4e-6);
        assert_near(first_lane(erf_real(splat(x / 8))), erf((double)(x / 8)), 6e-7);
        assert_int_equal(floor_to_ints(splat(x))[0], (int)floorf(x));
        assert_true(fraction_real(splat(x))[0] == x - floorf(x));
    }
}

static void test_nan_is_detected_and_clamped_to_lower_bound(void **state) {
    (void)state;
    assert_true(first_lane(clamp_real(splat(NAN), -2, 3)) == -2);
    assert_true(any_lane(is_not_finite(splat(NAN))) && any_lane(is_not_finite(splat(-INFINITY))));
    assert_false(any_lane(is_not_finite(splat(3e38f))));
}

static void test_host_functions_agree_with_libm(void **state) {
    (void)state;
    for (int k = -1000; k <= 1000; k++) {
        const double turns = k / 997.0, x = fabs(turns) * 40;
        assert_near(rn_sincos_turns(turns).re, cos(TAU * turns), 2e-15);
        assert_near(rn_sincos_turns(turns).im, sin(TAU * turns), 2e-15);
        assert_near(rn_exp_negative(x) / exp(-x), 1, 2e-14);
    }
    assert_true(rn_exp_negative(0) == 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_kernel_functions_agree_with_libm),
        ON_CPU(test_nan_is_detected_and_clamped_to_lower_bound),
        ON_CPU(test_host_functions_agree_with_libm),
    };
    return RUN_TESTS(tests);
}
