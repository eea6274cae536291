// The moments of shapes against closed forms.
#include "geometry/moments.h"
#include "support/body_scene.h"

static constexpr double PI = TAU / 2;

static void assert_moments_near(RnShapeMoments moments, RnShapeMoments expected, double tolerance) {
    const double trace = expected.inertia[0][0] + expected.inertia[1][1] + expected.inertia[2][2];
    assert_near(moments.volume / expected.volume, 1, tolerance);
    for (int row = 0; row < 3; row++) {
        assert_near(moments.centroid[row], expected.centroid[row],
                    tolerance * sqrt(trace / expected.volume));
        for (int column = 0; column < 3; column++)
            assert_near(moments.inertia[row][column], expected.inertia[row][column],
                        tolerance * trace / 2);
    }
}

static RnShapeMoments make_moments(double volume, const double centroid[3], double transverse,
                                   double axial) {
    return (RnShapeMoments){
        volume,
        {centroid[0], centroid[1], centroid[2]},
        {{volume * transverse}, {0, volume * axial}, {0, 0, volume * transverse}}};
}

static void test_rotated_box_has_exact_moments(void **) {
    RnForm box = make_box(1, 2, 3, 0.6, 0.2, 0.4);
    box.rotation[2] = 0.5;
    const double volume = 0.048, along = volume * 0.2 / 12, across = volume * 0.52 / 12,
                 c = cos(0.5), s = sin(0.5), product = (along - across) * c * s;
    const RnShapeMoments expected = {volume,
                                     {1, 2, 3},
                                     {{along * c * c + across * s * s, product},
                                      {product, along * s * s + across * c * c},
                                      {0, 0, volume * 0.4 / 12}}};
    assert_moments_near(rn_compute_form_moments(&box), expected, 1e-12);
    box = sample_form(box, 96);
    assert_moments_near(rn_compute_form_moments(&box), expected, 5e-3);
}

static void test_hollow_sampled_sphere_is_accurate(void **) {
    const RnForm sphere = make_sphere(1, 2, 3, 0.5), sampled = sample_form(sphere, 64);
    const RnShapeMoments solid = make_moments(PI / 6, sphere.center, 0.1, 0.1);
    assert_moments_near(rn_compute_form_moments(&sphere), solid, 1e-12);
    assert_moments_near(rn_compute_form_moments(&sampled), solid, 1e-3);
    float *values = (float *)sampled.distances.values;
    for (size_t k = 0; k < sampled.distances.count; k++)
        values[k] = fmaxf(values[k], -0.1f - values[k]);
    const double gyration = 0.4 * (pow(0.5, 5) - pow(0.4, 5)) / (0.125 - 0.064);
    assert_moments_near(rn_compute_form_moments(&sampled),
                        make_moments(4 * PI / 3 * 0.061, sphere.center, gyration, gyration), 1e-3);
}

static void test_solids_of_revolution_have_exact_moments(void **) {
    RnForm form = {.type = RN_FORM_REVOLUTION,
                   .center = {1, 2, 3},
                   .points = {.coordinates = (double[]){0, 1, 0, 3, 0.5, 1}, .count = 3}};
    assert_moments_near(rn_compute_form_moments(&form),
                        make_moments(PI / 6, (double[3]){1, 3.5, 3}, 0.15 * 1.25, 0.075), 1e-12);

    // A wall whose midline has no length is a torus.
    form.points = (RnPoints){.coordinates = (double[]){2, 1, 2, 1}, .count = 2};
    form.thickness = 1;
    assert_moments_near(rn_compute_form_moments(&form),
                        make_moments(PI * PI, (double[3]){1, 3, 3}, 2 + 0.625 / 4, 4 + 0.75 / 4),
                        1e-7);

    // Pappus's theorem for a slanted wall in two segments, which overlap at their joint.
    form.points = (RnPoints){.coordinates = (double[]){2, 0, 3.5, 2, 5, 4}, .count = 3};
    assert_near(rn_compute_form_moments(&form).volume, TAU * 3.5 * (5 + PI / 4), 1e-4);
}

static void test_outlines_follow_the_even_odd_rule(void **) {
    const RnPlanarOutline outer = make_polygon((double[]){0, 0, 4, 0, 4, 2, 0, 2}, 4);
    for (int is_reversed = 0; is_reversed < 2; is_reversed++) {
        const RnPlanarOutline hole =
            make_polygon(is_reversed ? (double[]){1, 0.5, 0.5, 1, 1, 1.5, 1.5, 1}
                                     : (double[]){1, 0.5, 1.5, 1, 1, 1.5, 0.5, 1},
                         4);
        RnSegment edges[8];
        for (int k = 0; k < 8; k++)
            edges[k] = (k % 2 ? hole : outer).edges[k / 2];
        const double x = 15.5 / 7.5,
                     inertia = 8 * (20.0 / 12 + pow(x - 2, 2)) - 0.5 * (1.0 / 12 + pow(x - 1, 2));
        assert_moments_near(
            rn_compute_outline_moments(&(RnPlanarOutline){.edges = edges, .edge_count = 8}),
            (RnShapeMoments){7.5, {x, 1, 0}, {[2] = {0, 0, inertia}}}, 1e-12);
    }
    const RnPlanarOutline crossed = make_polygon((double[]){0, 0, 2, 2, 2, 0, 0, 2}, 4);
    assert_moments_near(rn_compute_outline_moments(&crossed),
                        (RnShapeMoments){2, {1, 1, 0}, {[2] = {0, 0, 4.0 / 3}}}, 1e-12);
    assert_moments_near(
        rn_compute_outline_moments(&(RnPlanarOutline){.center = {1, 2}, .radius = 2}),
        (RnShapeMoments){4 * PI, {1, 2, 0}, {[2] = {0, 0, 8 * PI}}}, 1e-12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_rotated_box_has_exact_moments),
        ON_CPU(test_hollow_sampled_sphere_is_accurate),
        ON_CPU(test_solids_of_revolution_have_exact_moments),
        ON_CPU(test_outlines_follow_the_even_odd_rule),
    };
    return RUN_TESTS(tests);
}
