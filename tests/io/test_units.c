// Informal unit spellings against their definitions, with the native and the browser back end.
#include "support/fixture.h"

#include "io/units.h"

// NOLINTBEGIN(bugprone-suspicious-include): a second copy, with the browser's back end
#define rn_compare_units compare_units_in_browser
#define rn_find_unit_conversion find_unit_conversion_in_browser
#define rn_is_common_unit is_common_unit_in_browser
#include "io/browser/units.c"

#include "io/units.c"
#undef rn_find_unit_conversion
// NOLINTEND(bugprone-suspicious-include)

#define FOOT 0.3048
#define US_GALLON (231 * 0.0254 * 0.0254 * 0.0254)

typedef struct Case {
    const char *unit, *target;
    double scale;
} Case;

// clang-format off
static const Case common_cases[] = {
    {"sec", "s", 1}, {"ms", "s", 1e-3}, {"mins", "s", 60}, {"HRS", "s", 3600}, {"d", "s", 86400},
    {"Meters", "m", 1}, {"M", "m", 1}, {"MM", "m", 1e-3}, {"cm", "m", 0.01}, {"km", "m", 1000},
    {"inches", "m", 0.0254}, {"feet", "m", FOOT}, {"mAOD", "m", 1}, {"m AOD", "m", 1},
    {"ft above NAVD88", "m", FOOT}, {"m a.s.l.", "m", 1},
    {"cumecs", "m3/s", 1}, {"cms", "m3/s", 1}, {"m^3/sec", "m3/s", 1}, {"m3 s-1", "m3/s", 1},
    {"m\xc2\xb3/h", "m3/s", 1 / 3600.0}, {"CFS", "m3/s", FOOT * FOOT * FOOT}, {"l/s", "m3/s", 1e-3},
    {"L/min", "m3/s", 1e-3 / 60}, {"Ml/d", "m3/s", 1 / 86.4},
    {"mm/hr", "mm/h", 1}, {"mm per day", "mm/h", 1 / 24.0}, {"m/s", "mm/h", 3.6e6},
    {"ms-1", "m/s", 1}, {"cm s\xe2\x81\xbb\xc2\xb9", "m/s", 0.01}, {"km/h", "m/s", 1 / 3.6},
    {"mph", "m/s", 0.44704}, {"kts", "m/s", 1852 / 3600.0}, {"ft/s2", "m/s2", FOOT},
    {"rpm", "rad/s", TAU / 60}, {"Hz", "rad/s", TAU}, {"deg/s", "rad/s", TAU / 360},
    {"Hz", "1/s", 1}, {"1/min", "1/s", 1 / 60.0},
    {"mb", "Pa", 100}, {"hPa", "Pa", 100}, {"kPa", "Pa", 1000}, {"bar", "Pa", 1e5},
    {"C", "K", 1}, {"\xb0" "C", "K", 1}, {"deg C", "K", 1},
    {"\xc2\xb0" "F", "K", 1 / 1.8},
};

static const Case rare_cases[] = {
    {"weeks", "s", 604800}, {"us", "s", 1e-6}, {"US survey foot", "m", 1200 / 3937.0},
    {"fathoms", "m", 6 * 1200 / 3937.0}, {"yd", "m", 3 * FOOT}, {"gpm", "m3/s", US_GALLON / 60},
    {"gal/min", "m3/s", US_GALLON / 60}, {"MGD", "m3/s", US_GALLON / 0.0864},
    {"1000 cfs", "m3/s", 1000 * FOOT * FOOT * FOOT}, {"mm/15min", "mm/h", 4},
    {"psi", "Pa", 6894.757}, {"g", "m/s2", 9.80665},
};
// clang-format on

static void assert_conversion(const Case *expected, RnUnitConversion actual) {
    if (actual.match != RN_UNIT_CONVERTIBLE || fabs(actual.scale / expected->scale - 1) > 2e-7 ||
        (actual.offset != 0) != (*expected->target == 'K'))
        fail_msg("%s: match %d, scale %.9g, offset %.9g; expected scale %.9g", expected->unit,
                 actual.match, actual.scale, actual.offset, expected->scale);
}

static void check_case(RnContext *context, const Case *expected, bool converts_in_browser) {
    RnUnitConversion actual;
    assert_ok(context, rn_find_unit_conversion(context, expected->unit, expected->target, &actual));
    assert_conversion(expected, actual);
    assert_ok(context,
              find_unit_conversion_in_browser(context, expected->unit, expected->target, &actual));
    if (converts_in_browser)
        assert_conversion(expected, actual);
    else
        assert_int_equal(actual.match, RN_UNIT_UNKNOWN);
}

static void test_common_units_convert_everywhere(void **state) {
    for (int k = 0; k < COUNT(common_cases); k++)
        check_case(get_test_context(state), &common_cases[k], true);
}

static void test_rare_units_are_unknown_in_browser(void **state) {
    for (int k = 0; k < COUNT(rare_cases); k++)
        check_case(get_test_context(state), &rare_cases[k], false);
}

static void test_temperatures_have_their_zero_point(void **state) {
    RnUnitConversion native, browser;
    for (int k = 0; k < 2; k++) { // the two scales meet at -40
        assert_ok(get_test_context(state),
                  rn_find_unit_conversion(get_test_context(state), k ? "F" : "C", "K", &native));
        assert_ok(
            get_test_context(state),
            find_unit_conversion_in_browser(get_test_context(state), k ? "F" : "C", "K", &browser));
        assert_near(-40 * native.scale + native.offset, 233.15, 1e-9);
        assert_near(-40 * browser.scale + browser.offset, 233.15, 1e-9);
    }
}

static void test_udunits_parses_every_rewritten_spelling(void **state) {
    for (int k = 0; k < COUNT(spellings); k++) {
        Expression expression = {0};
        append_text(&expression, spellings[k], strcspn(spellings[k], " "));
        RnUnitConversion conversion;
        assert_ok(
            get_test_context(state),
            rn_find_unit_conversion(get_test_context(state), expression.text, "A", &conversion));
        if (conversion.match != RN_UNIT_INCOMPATIBLE)
            fail_msg("%s", expression.text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_common_units_convert_everywhere),
        ON_CPU(test_rare_units_are_unknown_in_browser),
        ON_CPU(test_temperatures_have_their_zero_point),
        ON_CPU(test_udunits_parses_every_rewritten_spelling),
    };
    return RUN_TESTS(tests);
}
