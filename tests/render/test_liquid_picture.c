// The liquid renderer: optics, camera and determinism.
#include "support/scenes.h"

#include "device/cpu/processor.h"

#define TANK "domain: {size: [2, 1, 1.2], cells: [40, 20, 24], origin: [-1, 0, -0.6]}\n"
#define POOL TANK "initial: {liquid: [{shape: box, min: [-1, 0, -0.6], max: [1, %g, 0.6]}]}\n"
#define DROPLET                                                                                    \
    TANK "initial: {liquid: [{shape: sphere, center: [0.85, 0.1, 0.45], radius: 0.1}]}\n"
#define SPLASH                                                                                     \
    "domain: {size: [1.3, 1, 0.9], cells: [21, 13, 11]}\nfoam: {count: 3000}\n"                    \
    "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.5, 0.8, 0.9]}]}\n"                    \
    "solids: [{shape: sphere, center: [0.9, 0.1, 0.4], radius: 0.2}]\ntime: {step: 0.01}\n"

enum { IMAGE_SIZE = 101, CENTER = IMAGE_SIZE / 2, RED = 0, BLUE = 2 };

static uint8_t *render_liquid(RnSim *sim, int width, int height) {
    uint8_t *pixels = allocate_for_test((size_t)width * (size_t)height, 4);
    assert_int_equal(
        rn_render(
            sim,
            &(RnPicture){.field = "liquid", .width = width, .height = height, .pixels = pixels}),
        RN_OK);
    return pixels;
}

static uint8_t *render_with_camera(RnSim *sim, RnCamera camera) {
    assert_int_equal(rn_liquid_set_camera(sim, &camera), RN_OK);
    return render_liquid(sim, IMAGE_SIZE, IMAGE_SIZE);
}

// The linear value of the centre pixel.
static double get_center_radiance(const uint8_t *pixels, int channel) {
    return pow((pixels[4 * (CENTER * IMAGE_SIZE + CENTER) + channel] / 255.0 + 0.055) / 1.055, 2.4);
}

// Of a point on the floor, viewed from just above it.
static double measure_floor_radiance(RnSim *sim, double x, double z, int channel) {
    return get_center_radiance(render_with_camera(sim, (RnCamera){{x, 0.02, z}, {x, 0, z}, 10}),
                               channel);
}

// The mean row of the pixels that show the first solid, which is red.
static double find_sphere_row(const uint8_t *pixels) {
    double row_sum = 0, count = 0;
    for (int row = 0; row < IMAGE_SIZE; row++) {
        for (int column = 0; column < IMAGE_SIZE; column++, pixels += 4) {
            row_sum += pixels[RED] > pixels[BLUE] ? row : 0;
            count += pixels[RED] > pixels[BLUE];
        }
    }
    assert_below(20, count);
    return row_sum / count;
}

// The camera looks at the surface at 45 degrees, and the sphere lies on the refracted ray.
static void test_refraction_follows_snells_law(void **state) {
    const double depth = 0.3, refracted_angle = asin(sqrt(0.5) / 1.333);
    RnSim *sim = start_liquid(get_test_context(state),
                              POOL "solids: [{shape: sphere, center: [%g, %g, 0], radius: 0.08}]",
                              0.6, depth * tan(refracted_angle), 0.6 - depth);
    const uint8_t *pixels = render_with_camera(sim, (RnCamera){{-1, 1.6, 0}, {0, 0.6, 0}, 12});
    assert_near(find_sphere_row(pixels), CENTER, 3); // a straight ray would show it 22 rows lower
    rn_sim_destroy(sim);
}

static void test_absorption_is_strongest_for_red(void **state) {
    double radiance[2][3];
    for (int is_deep = 0; is_deep < 2; is_deep++) {
        RnSim *sim = start_liquid(get_test_context(state), POOL, is_deep ? 0.4 : 0.1);
        const uint8_t *pixels =
            render_with_camera(sim, (RnCamera){{0.05, 2, 0.05}, {0.05, 0, 0.05}, 10});
        for (int channel = 0; channel < 3; channel++)
            radiance[is_deep][channel] = get_center_radiance(pixels, channel);
        rn_sim_destroy(sim);
    }
    assert_below(radiance[1][RED], 0.4 * radiance[0][RED]);
    assert_below(0.75 * radiance[0][BLUE], radiance[1][BLUE]);
}

static void test_fluid_color_replaces_that_of_water(void **state) {
    RnSim *sim =
        start_liquid(get_test_context(state), POOL "fluid: {color: [0.9, 0.55, 0.08]}", 0.1);
    const uint8_t *pixels =
        render_with_camera(sim, (RnCamera){{0.05, 2, 0.05}, {0.05, 0, 0.05}, 10});
    assert_below(get_center_radiance(pixels, BLUE), 0.2 * get_center_radiance(pixels, RED));
    rn_sim_destroy(sim);
}

// A deep pool absorbs all red light, so any red is reflected sky. By the Fresnel equations, water
// reflects 6% at 60 degrees from the normal, and 58% at 85.
static void test_grazing_reflectance_follows_fresnel(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), POOL, 0.9);
    const double slope = tan(TAU * 5 / 360);
    const double reflected = get_center_radiance(
        render_with_camera(sim, (RnCamera){{-2, 0.9 + 1.5 * slope, 0}, {-0.5, 0.9, 0}, 5}), RED);
    const double sky = get_center_radiance(
        render_with_camera(sim, (RnCamera){{0, 2, 0}, {1, 2 + slope, 0}, 5}), RED);
    assert_near(reflected / sky, 0.58, 0.08);
    rn_sim_destroy(sim);
}

// The direction to the sun is (-0.48, 0.8, 0.36).
static void test_solids_and_liquid_cast_shadows(void **state) {
    const char *ball = "[{shape: sphere, center: [-0.25, 0.5, 0.275], radius: 0.2}]";
    RnSim *sims[] = {start_liquid(get_test_context(state), DROPLET),
                     start_liquid(get_test_context(state), TANK "initial: {liquid: %s}", ball),
                     start_liquid(get_test_context(state), DROPLET "solids: %s", ball)};
    double shaded[3], unshaded[3];
    for (int k = 0; k < 3; k++) {
        shaded[k] = measure_floor_radiance(sims[k], 0.05, 0.05, BLUE);
        unshaded[k] = measure_floor_radiance(sims[k], -0.3, 0.3, BLUE);
        rn_sim_destroy(sims[k]);
        assert_near(unshaded[k], unshaded[0], 0.01);
    }
    assert_below(shaded[1], 0.85 * shaded[0]);
    assert_below(shaded[2], 0.7 * shaded[1]);
}

static void test_camera_call_matches_keys_and_is_not_hashed(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *moved = start_liquid(context, SPLASH),
          *configured = start_liquid(
              context,
              SPLASH "camera: {position: [3, 2, -1], target: [0.5, 0, 0.5], field_of_view: 20}");
    const uint8_t *before = render_liquid(moved, IMAGE_SIZE, IMAGE_SIZE),
                  *expected = render_liquid(configured, IMAGE_SIZE, IMAGE_SIZE);
    const uint64_t hash = get_state_hash(moved);
    const size_t bytes = 4 * (size_t)IMAGE_SIZE * IMAGE_SIZE;
    assert_memory_not_equal(before, expected, bytes);
    assert_memory_equal(render_with_camera(moved, (RnCamera){{3, 2, -1}, {0.5, 0, 0.5}, 20}),
                        expected, bytes);
    assert_int_equal(get_state_hash(moved), hash);

    assert_error(context, rn_liquid_set_camera(moved, &(RnCamera){.field_of_view = 0}), RN_INVALID,
                 "field_of_view");
    assert_error(context, rn_liquid_set_camera(moved, &(RnCamera){{NAN, 0, 0}, {0}, 30}),
                 RN_INVALID, "position");
    assert_memory_equal(render_liquid(moved, IMAGE_SIZE, IMAGE_SIZE), expected, bytes);
    assert_memory_equal(render_with_camera(moved, (RnCamera){.field_of_view = 35}), before, bytes);
    rn_sim_destroy(moved);
    rn_sim_destroy(configured);
}

static int count_blue_levels(const uint8_t *pixels, int pixel_count) {
    bool is_present[256] = {};
    int count = 0;
    for (int k = 0; k < pixel_count; k++) {
        count += !is_present[pixels[4 * k + BLUE]];
        is_present[pixels[4 * k + BLUE]] = true;
    }
    return count;
}

// From under the floor, the sphere's angular radius is 5.4 degrees, which covers 5.5% of the image.
static void test_extreme_cameras_render_the_scene(void **state) {
    static const struct {
        RnCamera camera;
        int min_level_count;
        double solid_fraction;
    } cases[] = {
        {{{0.2, 0.1, 0.4}, {0.2, 1, 0.4}, 170}, 100, 0},  // in the liquid
        {{{0.9, 0.1, 0.4}, {0, 0, 0}, 90}, 1, 1},         // in the solid
        {{{0, 0, 0}, {1, 0, 0}, 60}, 100, 0},             // on a corner
        {{{0.5, -2, 0.4}, {0.5, 0, 0.4}, 40}, 50, 0.055}, // under the floor
        {{{1e15, 1e15, -1e15}, {0, 0, 0}, 1}, 1, 0},      // where the domain is under a pixel
    };
    constexpr int PIXEL_COUNT = IMAGE_SIZE * IMAGE_SIZE;
    RnSim *sim = start_liquid(get_test_context(state), SPLASH);
    run_to(sim, 0.4);
    for (int k = 0; k < COUNT(cases); k++) {
        const uint8_t *pixels = render_with_camera(sim, cases[k].camera);
        assert_in_range(count_blue_levels(pixels, PIXEL_COUNT), cases[k].min_level_count, 256);
        double solid_count = 0;
        for (int pixel = 0; pixel < PIXEL_COUNT; pixel++, pixels += 4) {
            assert_true(pixels[BLUE] > 0 && pixels[3] == 255); // NaN would be black
            solid_count += pixels[RED] > 1.5 * pixels[BLUE];
        }
        assert_near(solid_count / PIXEL_COUNT, cases[k].solid_fraction, 0.008);
    }
    rn_sim_destroy(sim);
}

// A wide image is rendered in bands of 64 rows. Its centre must equal a narrow image, which is one
// band.
static void test_banded_rendering_has_no_seams(void **state) {
    enum { WIDE = 4096, NARROW = 128, HEIGHT = 150 };
    RnSim *sim = start_liquid(get_test_context(state),
                              SPLASH "camera: {position: [2, 1, 2], target: [0.7, 0.2, 0.4]}");
    run_to(sim, 0.5);
    const uint8_t *wide = render_liquid(sim, WIDE, HEIGHT),
                  *narrow = render_liquid(sim, NARROW, HEIGHT);
    assert_below(100, count_blue_levels(narrow, NARROW * HEIGHT));
    int mismatch_count = 0;
    for (int k = 0; k < 4 * NARROW * HEIGHT; k++)
        mismatch_count +=
            abs(narrow[k] -
                wide[4 * WIDE * (k / (4 * NARROW)) + 2 * (WIDE - NARROW) + k % (4 * NARROW)]) > 1;
    assert_below(mismatch_count, 12); // a foam particle's position is rounded relative to its band
    rn_sim_destroy(sim);
}

static const uint8_t *render_splash(RnContext *context, double time, uint64_t *hash) {
    RnSim *sim = start_liquid(context, SPLASH);
    run_to(sim, time);
    const uint8_t *pixels = render_liquid(sim, 2 * IMAGE_SIZE, IMAGE_SIZE);
    assert_below(100, count_blue_levels(pixels, 2 * IMAGE_SIZE * IMAGE_SIZE));
    *hash = get_state_hash(sim);
    rn_sim_destroy(sim);
    return pixels;
}

static void test_pixels_are_equal_for_any_threads_and_lanes(void **state) {
    uint64_t expected_hash, hash;
    const uint8_t *expected = render_splash(get_test_context(state), 0.6, &expected_hash);
    for (int lanes = 4; lanes <= rn_detect_lane_count(); lanes *= 2) {
        RnContext *context;
        assert_int_equal(
            rn_context_create(&(RnContextDef){.threads = lanes / 4, .lanes = lanes}, &context),
            RN_OK);
        assert_memory_equal(render_splash(context, 0.6, &hash), expected,
                            8 * (size_t)IMAGE_SIZE * IMAGE_SIZE);
        assert_int_equal(hash, expected_hash);
        rn_context_destroy(context);
    }
}

static void test_gpu_image_matches_cpu(void **state) {
    uint64_t hash;
    const uint8_t *gpu = render_splash(get_test_context(state), 0.3, &hash),
                  *cpu = render_splash(get_context(RN_BACKEND_CPU), 0.3, &hash);
    int mismatch_count = 0;
    for (int k = 0; k < 8 * IMAGE_SIZE * IMAGE_SIZE; k++)
        mismatch_count += abs(gpu[k] - cpu[k]) > 3;
    assert_below(mismatch_count, 0.002 * 8 * IMAGE_SIZE * IMAGE_SIZE);
}

static void test_rendering_does_not_change_state(void **state) {
    RnSim *rendered = start_liquid(get_test_context(state), SPLASH),
          *unrendered = start_liquid(get_test_context(state), SPLASH);
    for (int frame = 1; frame <= 4; frame++) {
        render_liquid(rendered, 16, 16);
        run_to(rendered, 0.05 * frame);
        run_to(unrendered, 0.05 * frame);
    }
    assert_int_equal(get_state_hash(rendered), get_state_hash(unrendered));
    rn_sim_destroy(rendered);
    rn_sim_destroy(unrendered);
}

static int count_different_pixels(const uint8_t *first, const uint8_t *second) {
    int count = 0;
    for (size_t k = 0; k < (size_t)IMAGE_SIZE * IMAGE_SIZE; k++)
        count += memcmp(first + 4 * k, second + 4 * k, 4) != 0;
    return count;
}

// It is seen against the sky, so its shadow does not count. Its radius covers about 7 pixels.
static void test_lone_particle_is_visible(void **state) {
    RnSim *sim = start_liquid(get_test_context(state),
                              "domain: {size: [16, 16, 16], cells: [16, 16, 16]}\ngravity: 0\n"
                              "initial: {liquid: [{shape: box, min: [7, 7, 7], max: [7.5, 7.5, "
                              "7.5], velocity: [1, 0.6, 0.4]}]}");
    const RnCamera camera = {{8, 1, 14}, {7.5, 7.5, 7.5}, 26};
    const uint8_t *frames[6];
    for (int frame = 0; frame < COUNT(frames); frame++) {
        run_to(sim, 0.11 * frame);
        frames[frame] = render_with_camera(sim, camera);
    }
    run_to(sim, 6);
    const uint8_t *background = render_with_camera(sim, camera);
    for (int frame = 0; frame < COUNT(frames); frame++)
        assert_near(count_different_pixels(frames[frame], background), 280.0, 220);
    rn_sim_destroy(sim);
}

// The wall is one cell thick, and fills the view from in front of it.
static void test_thin_wall_hides_foam(void **state) {
    const RnCamera cameras[] = {{{8, 5, 14}, {7, 5, 0}, 40}, {{8, 11, 3.5}, {8, 0, 3}, 90}};
    const uint8_t *pixels[2][COUNT(cameras)];
    for (int has_foam = 0; has_foam < 2; has_foam++) {
        RnSim *sim =
            start_liquid(get_test_context(state),
                         "domain: {size: [16, 12, 12], cells: [16, 12, 12]}\nfoam: {count: %d}\n"
                         "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [5, 10, 7]}]}\n"
                         "solids: [{shape: box, min: [-1, -1, 7], max: [17, 13, 8]}]",
                         20000 * has_foam);
        run_to(sim, 2.5);
        for (int k = 0; k < COUNT(cameras); k++)
            pixels[has_foam][k] = render_with_camera(sim, cameras[k]);
        rn_sim_destroy(sim);
    }
    assert_int_equal(count_different_pixels(pixels[0][0], pixels[1][0]), 0);
    assert_true(count_different_pixels(pixels[0][1], pixels[1][1]) > 50);
}

// A plate stands between the camera and a ball, which is red unless it has a `color`.
static void test_glass_shows_and_tints_what_is_behind_it(void **state) {
    static const char *const materials[] = {"color: [0, 0, 1]", "material: glass",
                                            "material: glass, color: [0.25, 1, 1]"};
    double red[3], blue[3];
    for (int k = 0; k < COUNT(materials); k++) {
        RnSim *sim = start_liquid(
            get_test_context(state),
            DROPLET "solids: [{shape: sphere, center: [0, 0.5, -0.3], radius: 0.2},\n"
                    "         {shape: box, min: [-0.4, 0, 0.3], max: [0.4, 0.9, 0.4], %s}]",
            materials[k]);
        const uint8_t *pixels = render_with_camera(sim, (RnCamera){{0, 0.5, 3}, {0, 0.5, 0}, 5});
        red[k] = get_center_radiance(pixels, RED);
        blue[k] = get_center_radiance(pixels, BLUE);
        rn_sim_destroy(sim);
    }
    assert_below(red[0], 0.1 * blue[0]);
    assert_below(3 * blue[1], red[1]);
    assert_near(red[2] / red[1], 0.35, 0.1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_refraction_follows_snells_law),
        ON_CPU(test_absorption_is_strongest_for_red),
        ON_CPU(test_fluid_color_replaces_that_of_water),
        ON_CPU(test_grazing_reflectance_follows_fresnel),
        ON_CPU(test_solids_and_liquid_cast_shadows),
        ON_BOTH(test_glass_shows_and_tints_what_is_behind_it),
        ON_CPU(test_camera_call_matches_keys_and_is_not_hashed),
        ON_BOTH(test_extreme_cameras_render_the_scene),
        ON_CPU(test_banded_rendering_has_no_seams),
        ON_CPU(test_pixels_are_equal_for_any_threads_and_lanes),
        ON_GPU(test_gpu_image_matches_cpu),
        ON_CPU(test_lone_particle_is_visible),
        ON_CPU(test_thin_wall_hides_foam),
        ON_CPU(test_rendering_does_not_change_state),
    };
    return RUN_TESTS(tests);
}
