#include "support/scenes.h"

typedef struct Pixel {
    uint8_t red, green, blue, alpha;
} Pixel;

static Pixel *render_picture(RnSim *sim, const char *field, int width, int height, double range) {
    Pixel *pixels = allocate_for_test((size_t)width * (size_t)height, sizeof *pixels);
    assert_int_equal(
        rn_render(sim, &(RnPicture){field, width, height, (uint8_t *)pixels, range, .exposure = 0}),
        RN_OK);
    return pixels;
}

static double decode_srgb(uint8_t byte) {
    const double x = byte / 255.0;
    return x < 0.04045 ? x / 12.92 : pow((x + 0.055) / 1.055, 2.4);
}

// CIE 1976 L*, from 0 to 100, which is independent of the Oklab space that defines the maps.
static double get_lightness(Pixel p) {
    const double y =
        0.2126 * decode_srgb(p.red) + 0.7152 * decode_srgb(p.green) + 0.0722 * decode_srgb(p.blue);
    return y > 0.008856 ? 116 * cbrt(y) - 16 : 903.3 * y;
}

static void test_colour_maps_have_uniform_lightness_steps(void **state) {
    enum { N = 32 };
    RnFlowDef def = make_periodic_def(N, N);
    def.size[0] = def.size[1] = N;
    RnSim *sim = create_flow(get_test_context(state), &def);
    float u[N][N + 1], pressure[N][N];
    for (int j = 0; j < N; j++)
        for (int i = 0; i <= N; i++)
            u[j][i] = pressure[j][i % N] = (float)j;
    assert_int_equal(rn_write_field(sim, "u", &u[0][0], sizeof u / sizeof(float)), RN_OK);
    assert_int_equal(
        rn_write_field(sim, "pressure", &pressure[0][0], sizeof pressure / sizeof(float)), RN_OK);
    const Pixel *speed = render_picture(sim, "speed", 1, N, 0),
                *signed_map = render_picture(sim, "pressure", 1, N, 0);
    for (int row = 4; row < N; row += 4) { // the top row is the highest y
        assert_near(get_lightness(speed[row - 4]) - get_lightness(speed[row]), 12, 2.5);
        assert_near(get_lightness(signed_map[row]) - get_lightness(signed_map[row - 4]), 9.2, 2.5);
    }
    assert_true(signed_map[0].red > 2 * signed_map[0].blue && signed_map[0].alpha == 255);
    assert_memory_equal(render_picture(sim, "speed", 1, N, N - 1), speed, N * sizeof *speed);
    rn_sim_destroy(sim);
}

static void test_vorticity_is_red_if_positive_and_dark_at_zero(void **state) {
    RnFlowDef def = make_periodic_def(32, 32);
    RnSim *sim = create_flow(get_test_context(state), &def);
    assert_below(get_lightness(*render_picture(sim, "vorticity", 1, 1, 0)), 5);
    assert_int_equal(rn_stroke(sim, &(RnStroke){{0, 0.5}, {2, 0.5}, 0.2, 1, {0}}),
                     RN_OK); // a jet along +x
    const Pixel *pixels = render_picture(sim, "vorticity", 1, 2, 0);
    assert_true(pixels[0].red > pixels[0].blue + 50 && pixels[1].blue > pixels[1].red + 50);
    rn_sim_destroy(sim);
}

static Pixel render_uniform_dye(RnSim *sim, float gold, float blue, float coral) {
    enum { CELLS = 64 * 64 };
    float *dye = allocate_for_test(CELLS, 3 * sizeof *dye);
    for (int k = 0; k < 3 * CELLS; k++)
        dye[k] = k < CELLS ? gold : k < 2 * CELLS ? blue : coral;
    assert_int_equal(rn_write_field(sim, "dye", dye, (size_t)3 * CELLS), RN_OK);
    return *render_picture(sim, "dye", 1, 1, 0);
}

// The linear value c for which the tone map c / (1 + c) gives this sRGB byte.
static double invert_tone_map(uint8_t byte) {
    return decode_srgb(byte) / (1 - decode_srgb(byte));
}

static void test_dye_follows_contrast_curve_and_tone_map(void **state) {
    const RnFlowDef def = make_undertow_def(32, 32, 2);
    RnSim *sim = create_flow(get_test_context(state), &def);
    const Pixel background = render_uniform_dye(sim, 0, 0, 0),
                gold = render_uniform_dye(sim, 1, 0, 0);
    const Pixel blue = render_uniform_dye(sim, 0, 1, 0), coral = render_uniform_dye(sim, 0, 0, 1);
    assert_true(gold.red > gold.green && gold.green > gold.blue + 50);
    assert_true(blue.blue > blue.green && blue.green > blue.red + 30);
    assert_true(coral.red > coral.green + 50 && coral.red > coral.blue + 50);

    const double gold_response = invert_tone_map(gold.green) - invert_tone_map(background.green);
    assert_near((invert_tone_map(render_uniform_dye(sim, 0.5f, 0, 0).green) -
                 invert_tone_map(background.green)) /
                    gold_response,
                pow(0.5, 1.35), 0.01);
    const double channel_sum = gold_response + invert_tone_map(blue.green) +
                               invert_tone_map(coral.green) - 2 * invert_tone_map(background.green);
    assert_near((invert_tone_map(render_uniform_dye(sim, 1, 1, 1).green) -
                 invert_tone_map(background.green)) /
                    channel_sum,
                pow(0.08, 1.35), 0.002);
    rn_sim_destroy(sim);
}

static bool are_pixels_similar(Pixel a, Pixel b) {
    return abs(a.red - b.red) + abs(a.green - b.green) + abs(a.blue - b.blue) < 8;
}

// One pixel is 0.01 m, and the picture's top row comes first.
static void test_solids_and_tracers_are_drawn_at_their_positions(void **state) {
    RnSim *sim =
        start_flow(get_test_context(state),
                   "domain: {size: [2, 1], cells: [40, 20]}\n"
                   "solids: [{shape: circle, center: [0.5, 0.7], radius: 0.2}]\n"
                   "tracers: [{shape: circle, center: [1.505, 0.205], radius: 0.001, count: 1}]");
    const Pixel *pixels = render_picture(sim, "speed", 200, 100, 1);
    int covered_count = 0;
    for (int k = 0; k < 200 * 100; k++) {
        const int row = k / 200;
        const double x = 0.01 * (k % 200 + 0.5), y = 1 - 0.01 * (row + 0.5);
        const double solid_distance = hypot(x - 0.5, y - 0.7) - 0.2,
                     tracer_distance = hypot(x - 1.505, y - 0.205);
        if (solid_distance < -0.01 || tracer_distance < 0.005)
            covered_count += !are_pixels_similar(pixels[k], pixels[0]);
        else if (solid_distance > 0.015 && tracer_distance > 0.04)
            assert_true(are_pixels_similar(pixels[k], pixels[0]));
    }
    assert_near(covered_count, TAU / 2 * 19 * 19 + 1, 12);
    assert_false(are_pixels_similar(pixels[79 * 200 + 150], pixels[0]));
    rn_sim_destroy(sim);
}

static void test_colour_bar_shows_map_and_leaves_field_unchanged(void **state) {
    enum { WIDTH = 400, HEIGHT = 200 };
    RnSim *sim =
        start_flow(get_test_context(state),
                   "domain: {size: [2, 1], cells: [16, 8]}\nboundary: periodic\ninitial: {u: 2}");
    const int rows = rn_colour_bar_rows(WIDTH);
    Pixel *pixels = allocate_for_test((size_t)WIDTH * (size_t)(HEIGHT + rows), sizeof *pixels);
    assert_int_equal(rn_render(sim, &(RnPicture){"speed", WIDTH, HEIGHT + rows, (uint8_t *)pixels,
                                                 4, .colour_bar = true}),
                     RN_OK);
    assert_memory_equal(pixels, render_picture(sim, "speed", WIDTH, HEIGHT, 4),
                        sizeof *pixels * WIDTH * HEIGHT);
    const Pixel *bar = pixels + (ptrdiff_t)WIDTH * (HEIGHT + rows / 4);
    assert_true(are_pixels_similar(bar[WIDTH / 2], pixels[0]));
    assert_below(get_lightness(bar[WIDTH / 4]) + 20, get_lightness(bar[3 * WIDTH / 4]));
    rn_sim_destroy(sim);
}

// The wide pictures are rendered in several bands of rows, and the narrow one in a single band.
static void test_gpu_picture_matches_cpu_picture(void **state) {
    enum { WIDTH = 1001, HEIGHT = 600 };
    const RnFlowDef def = make_undertow_def(32, 32, 2);
    RnSim *gpu = create_flow(get_test_context(state), &def),
          *cpu = create_flow(get_context(RN_BACKEND_CPU), &def);
    const char *const fields[] = {"dye", "vorticity"};
    for (int k = 0; k < 2; k++) {
        const Pixel *a = render_picture(gpu, fields[k], WIDTH, HEIGHT, 0),
                    *b = render_picture(cpu, fields[k], WIDTH, HEIGHT, 0);
        for (int pixel = 0; pixel < WIDTH * HEIGHT; pixel++) {
            assert_below(abs(a[pixel].red - b[pixel].red) + abs(a[pixel].green - b[pixel].green) +
                             abs(a[pixel].blue - b[pixel].blue),
                         4);
        }
    }
    const Pixel *banded = render_picture(gpu, "speed", WIDTH, HEIGHT, 0),
                *centre_column = render_picture(cpu, "speed", 1, HEIGHT, 0);
    for (int row = 0; row < HEIGHT; row++)
        assert_near(get_lightness(banded[row * WIDTH + WIDTH / 2]),
                    get_lightness(centre_column[row]), 0.6);
    rn_sim_destroy(gpu);
    rn_sim_destroy(cpu);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_colour_maps_have_uniform_lightness_steps),
        ON_BOTH(test_vorticity_is_red_if_positive_and_dark_at_zero),
        ON_BOTH(test_dye_follows_contrast_curve_and_tone_map),
        ON_BOTH(test_solids_and_tracers_are_drawn_at_their_positions),
        ON_BOTH(test_colour_bar_shows_map_and_leaves_field_unchanged),
        ON_GPU(test_gpu_picture_matches_cpu_picture),
    };
    return RUN_TESTS(tests);
}
