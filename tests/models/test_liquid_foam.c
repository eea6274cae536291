// Foam, spray and bubbles.
#include "support/scenes.h"

#include "models/liquid/foam_kernels.h"
#include "models/liquid/liquid.h"
#include "simulation/sim.h"

// The cell size is 0.1 m.
#define TANK                                                                                       \
    "domain: {size: [1.6, 1.4, 0.8], cells: [16, 14, 8], origin: [1, 0, -1]}\ntime: {step: "       \
    "0.01}\n"
#define POOL TANK "initial: {liquid: [{shape: box, min: [1, 0, -1], max: [2.6, 0.6, -0.2]}]}\n"
#define SPLASH                                                                                     \
    TANK "initial: {liquid: [{shape: box, min: [1, 0, -1], max: [2.6, 0.3, -0.2]},"                \
         "{shape: sphere, center: [1.8, 1, -0.6], radius: 0.25}]}\n"
#define FOAM "foam: {count: 1000, lifetime: 0.4}\n"

enum { SLOT_COUNT = 1000, X = 0, Y, Z, LIFETIME };

typedef float Slot[4];

static Slot *read_foam(RnSim *sim) {
    Slot *slots = allocate_for_test(SLOT_COUNT, sizeof(Slot));
    assert_ok(sim->context, rn_read_field(sim, "foam", *slots, 4 * (size_t)SLOT_COUNT));
    return slots;
}

static int count_active_foam(RnSim *sim) {
    Slot *slots = read_foam(sim);
    int count = 0;
    for (int k = 0; k < SLOT_COUNT; k++)
        count += slots[k][LIFETIME] > 0;
    return count;
}

// The position in `state` is in cell units.
static void write_foam_slot(RnSim *sim, int slot, const float state[FOAM_CHANNEL_COUNT]) {
    const Field foam = ((RnLiquid *)sim->model)->foam;
    for (int channel = 0; channel < FOAM_CHANNEL_COUNT; channel++) {
        const int word = foam.origin + channel * foam.channel_stride + slot;
        rn_write_words(sim->model->device, foam.data, (size_t)word, state + channel, 1);
    }
}

static void test_foam_is_emitted_by_impact_only(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), SPLASH FOAM);
    run_to(sim, 0.2);
    assert_int_equal(count_active_foam(sim), 0);
    run_to(sim, 0.6);
    assert_below(100, count_active_foam(sim));
    Slot *slots = read_foam(sim);
    for (int k = 0; k < SLOT_COUNT; k++) {
        assert_near(slots[k][X], 1.8, 0.8001);
        assert_near(slots[k][Y], 0.7, 0.7001);
        assert_near(slots[k][Z], -0.6, 0.4001);
        assert_near(slots[k][LIFETIME], 0.3, 0.3001);
    }
    rn_sim_destroy(sim);
}

static void test_spray_is_ballistic_and_bubbles_rise_to_surface(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), POOL FOAM);
    write_foam_slot(sim, 0, (float[FOAM_CHANNEL_COUNT]){2, 10, 4, 3, 1, 2, 0});
    write_foam_slot(sim, 1, (float[FOAM_CHANNEL_COUNT]){8, 1, 4, 3});
    run_to(sim, 0.4);
    Slot *slots = read_foam(sim);
    assert_near(slots[0][X], 1.2 + 0.4, 1e-4);
    assert_near(slots[0][Y], 1 + 2 * 0.4 - 0.5 * 9.81 * 0.4 * 0.41, 1e-3);
    assert_near(slots[1][Y], 0.25, 0.05);
    run_to(sim, 2.9);
    slots = read_foam(sim);
    for (int k = 0; k < 2; k++) {
        assert_near(slots[k][Y], 0.6, 0.02);
        assert_near(slots[k][LIFETIME], 0.1, 1e-3);
    }
    run_to(sim, 3.05);
    assert_int_equal(count_active_foam(sim), 0);
    rn_sim_destroy(sim);
}

static void test_foam_is_removed_by_solids_drains_and_dry_walls(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), POOL FOAM
                              "solids: [{shape: sphere, center: [1.4, 0.9, -0.6], radius: 0.2}]\n"
                              "drains: [{shape: sphere, center: [2.2, 0.9, -0.6], radius: 0.2}]\n");
    for (int k = 0; k < 3; k++)
        write_foam_slot(sim, k, (float[FOAM_CHANNEL_COUNT]){4 + 4 * (float)k, 12, 4, 3});
    write_foam_slot(sim, 3, (float[FOAM_CHANNEL_COUNT]){8, 12, 4, 3, 0, 0, 4});
    run_to(sim, 0.05);
    assert_int_equal(count_active_foam(sim), 4);
    run_to(sim, 0.3);
    assert_int_equal(count_active_foam(sim), 1);
    assert_true(read_foam(sim)[1][LIFETIME] > 0);
    rn_sim_destroy(sim);
}

static void test_foam_does_not_affect_liquid(void **state) {
    RnSim *with_foam = start_liquid(get_test_context(state), SPLASH FOAM),
          *without_foam = start_liquid(get_test_context(state), SPLASH);
    run_to(with_foam, 0.6);
    run_to(without_foam, 0.6);
    assert_below(100, count_active_foam(with_foam));
    assert_true(compute_max_difference(read_array(with_foam, "position"),
                                       read_array(without_foam, "position")) == 0);
    assert_error(without_foam->context, rn_find_field(without_foam, "foam", &(RnFieldInfo){0}),
                 RN_INVALID, "no field");
    rn_sim_destroy(with_foam);
    rn_sim_destroy(without_foam);
}

static void test_foam_is_restored_and_hashed(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *first = start_liquid(context, SPLASH FOAM), *second = start_liquid(context, SPLASH FOAM);
    run_to(first, 0.5);
    copy_state(first, second);
    assert_below(10, count_active_foam(second));
    run_to(first, 0.6);
    run_to(second, 0.6);
    assert_memory_equal(read_foam(first), read_foam(second), SLOT_COUNT * sizeof(Slot));
    assert_int_equal(get_state_hash(first), get_state_hash(second));
    write_foam_slot(second, 0, (float[FOAM_CHANNEL_COUNT]){1, 1, 1, 9});
    assert_int_not_equal(get_state_hash(first), get_state_hash(second));
    rn_sim_destroy(first);
    rn_sim_destroy(second);
}

// Returns the blue channel of the centre pixel, for a camera that is offset by `x` from its target.
static int render_center_blue(RnSim *sim, double x) {
    uint8_t pixels[9][9][4];
    assert_ok(sim->context,
              rn_liquid_set_camera(sim, &(RnCamera){{1.8 + x, 1, -0.6}, {1.8, 1, -0.6}, 1}));
    assert_ok(sim->context,
              rn_render(sim, &(RnPicture){
                                 .field = "liquid", .width = 9, .height = 9, .pixels = **pixels}));
    return pixels[4][4][2];
}

static void test_foam_renders_white_unless_occluded(void **state) {
    RnSim *sim = start_liquid(get_test_context(state), POOL FOAM
                              "solids: [{shape: sphere, center: [1.4, 1, -0.6], radius: 0.2}]\n");
    const int occluded_blue = render_center_blue(sim, -1),
              visible_blue = render_center_blue(sim, 1);
    for (int k = 0; k < 5; k++)
        write_foam_slot(sim, k, (float[FOAM_CHANNEL_COUNT]){8, 10, 4, 3});
    assert_int_equal(render_center_blue(sim, -1), occluded_blue);
    assert_true(visible_blue < 128 && render_center_blue(sim, 1) > 240);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_foam_is_emitted_by_impact_only),
        ON_CPU(test_spray_is_ballistic_and_bubbles_rise_to_surface),
        ON_BOTH(test_foam_is_removed_by_solids_drains_and_dry_walls),
        ON_CPU(test_foam_does_not_affect_liquid),
        ON_BOTH(test_foam_is_restored_and_hashed),
        ON_BOTH(test_foam_renders_white_unless_occluded),
    };
    return RUN_TESTS(tests);
}
