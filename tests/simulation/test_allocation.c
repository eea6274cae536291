// Fault injection: a call whose allocation fails reports it, changes nothing, and can be retried.
#include "support/fixture.h"

#include "portable/replay.h"

typedef struct FailingAllocator {
    int countdown, live_count, total_count; // an allocation fails when `countdown` is 0
} FailingAllocator;

static void *allocate_or_fail(void *user, size_t bytes) {
    FailingAllocator *allocator = user;
    if (allocator->countdown-- == 0)
        return nullptr;
    allocator->live_count++;
    allocator->total_count++;
    return malloc(bytes);
}

static void release_counted(void *user, void *memory) {
    ((FailingAllocator *)user)->live_count--;
    free(memory);
}

#define RETRY(call)                                                                                \
    do {                                                                                           \
        const int countdown = allocator->countdown;                                                \
        const RnStatus status = (call);                                                            \
        assert_int_equal(status,                                                                   \
                         countdown >= 0 && allocator->countdown < 0 ? RN_NO_MEMORY : RN_OK);       \
        if (status != RN_OK)                                                                       \
            assert_int_equal(call, RN_OK);                                                         \
    } while (0)

// Steps, which allocate nothing, and then every kind of read. Destroys the simulation.
static uint64_t exercise_and_destroy(FailingAllocator *allocator, RnSim *sim) {
    RnSimInfo info;
    assert_int_equal(rn_sim_info(sim, &info), RN_OK);
    const int count_before_steps = allocator->total_count;
    RETRY(rn_advance(sim, 0.01, nullptr));
    assert_int_equal(allocator->total_count, count_before_steps);

    RnFieldInfo field;
    for (int k = 0; rn_field_at(sim, k, &field) == RN_OK; k++) {
        float *values = calloc(field.count + 3, sizeof *values);
        RETRY(rn_read_field(sim, field.name, values, field.count));
        if (field.writable && field.primary)
            RETRY(rn_write_field(sim, field.name, values, field.count));
        if (field.channels)
            RETRY(rn_sample(sim, &(RnSamples){&field.name, 1, info.origin, 1, values, nullptr}));
        free(values);
    }
    uint8_t pixels[16];
    RnDiagnostics diagnostics;
    RnLoad loads[8];
    double step;
    RETRY(rn_render(sim, &(RnPicture){info.main_picture, 2, 2, .pixels = pixels}));
    RETRY(rn_diagnostics(sim, &diagnostics));
    RETRY(rn_loads(sim, loads, info.body_count));
    RETRY(rn_step_limit(sim, &step));

    size_t size;
    uint64_t hash;
    RETRY(rn_snapshot_size(sim, &size));
    void *snapshot = malloc(size);
    RETRY(rn_snapshot(sim, snapshot, size));
    RETRY(rn_advance(sim, 0.002, nullptr));
    RETRY(rn_restore(sim, snapshot, size));
    RETRY(rn_advance(sim, 0.002, nullptr));
    RETRY(rn_state_hash(sim, &hash));
    free(snapshot);
    rn_sim_destroy(sim);
    return hash;
}

static uint64_t run_scene(FailingAllocator *allocator, RnContext *context) {
    static const char *const keys[][2] = {
        {"model", "flow"},      {"boundary", "periodic"}, {"domain.size.0", "1"},
        {"domain.size.1", "1"}, {"domain.cells.0", "7"},  {"domain.cells.1", "8"},
        {"initial.u", "1"},     {"dye.cells.0", "8"},     {"dye.cells.1", "8"}};
    static const float zeros[9 * 7];
    RnScene *scene;
    RnSim *sim;
    RETRY(rn_scene_create(context, &scene));
    for (int k = 0; k < COUNT(keys); k++)
        RETRY(rn_scene_set(scene, keys[k][0], keys[k][1]));
    RETRY(rn_scene_put_array(scene, "initial.v",
                             &(RnLoadedArray){zeros, .rank = 2, .shape = {9, 7}}));
    RETRY(rn_scene_start(scene, nullptr, &sim));
    rn_scene_destroy(scene);
    return exercise_and_destroy(allocator, sim);
}

static uint64_t run_flow(FailingAllocator *allocator, RnContext *context) {
    RnFlowDef def = make_full_flow_def(2);
    const RnSolids solids = def.solids;
    def.solids.count = 0;
    RnSim *sim;
    RETRY(rn_flow_create(context, &def, &sim));
    for (int k = 0; k < solids.count; k++)
        RETRY(rn_flow_add_solid(sim, &solids.items[k]));
    RETRY(rn_flow_set_motion(sim, 0, &(RnMotion){.velocity = {1, 0}}));
    RETRY(rn_flow_remove_solid(sim, 1));
    return exercise_and_destroy(allocator, sim);
}

static uint64_t run_shallow(FailingAllocator *allocator, RnContext *context) {
    const RnShallowDef def = make_full_shallow_def(0);
    RnSim *sim;
    RETRY(rn_shallow_create(context, &def, &sim));
    RETRY(rn_advance(sim, 0.01, nullptr));
    RETRY(rn_shallow_reset(sim, &def));
    float *solid = calloc((size_t)def.cells[0] * (size_t)def.cells[1], sizeof *solid);
    solid[def.cells[0] + 1] = 1;
    RETRY(rn_write_field(sim, "solid", solid, (size_t)def.cells[0] * (size_t)def.cells[1]));
    free(solid);
    return exercise_and_destroy(allocator, sim);
}

static uint64_t run_liquid(FailingAllocator *allocator, RnContext *context) {
    const RnLiquidDef def = make_full_liquid_def(0);
    RnSim *sim;
    RnMesh mesh;
    RETRY(rn_liquid_create(context, &def, &sim));
    RETRY(rn_liquid_steer(sim, 0, (double[]){0.1, 0, 0}));
    RETRY(rn_liquid_mesh(sim, &mesh));
    rn_mesh_release(context, &mesh);
    return exercise_and_destroy(allocator, sim);
}

static uint64_t run_edited_liquid(FailingAllocator *allocator, RnContext *context) {
    const RnLiquidDef def = make_undriven_liquid_def();
    RnSim *sim;
    RETRY(rn_liquid_create(context, &def, &sim));
    for (int k = 0; k < LIQUID_EDIT_COUNT; k++)
        RETRY(edit_liquid(sim, k));
    RETRY(rn_liquid_remove_inlet(sim, 0)); // so that the particle buffers keep their size
    return exercise_and_destroy(allocator, sim);
}

// Its steps allocate, as it is refined and then coarsens again.
static uint64_t run_adaptive_liquid(FailingAllocator *allocator, RnContext *context) {
    RnLiquidDef def = rn_liquid_defaults();
    for (int axis = 0; axis < 3; axis++)
        def.size[axis] = 0.03 * (def.cells[axis] = axis == 1 ? 64 : 4);
    def.step = 0.01;
    def.adaptive = RN_ADAPTIVE_ON;
    def.liquid = (RnPuddles){&(RnPuddle){{RN_FORM_BOX, .max = {1, 1.5, 1}}, {0}}, 1};
    RnSim *sim;
    uint64_t hash;
    size_t size;
    RETRY(rn_liquid_create(context, &def, &sim));
    RETRY(rn_stroke(sim, &(RnStroke){{0.03, 0.6, 0.06}, {0.09, 0.6, 0.06}, 0.05, 0.01, {0}}));
    RETRY(rn_liquid_force_fine(sim, true));
    RETRY(rn_advance(sim, def.step, nullptr));
    RETRY(rn_snapshot_size(sim, &size));
    void *refined = malloc(size);
    RETRY(rn_snapshot(sim, refined, size));
    RETRY(rn_liquid_force_fine(sim, false));
    for (int step = 0; step < 14; step++)
        RETRY(rn_advance(sim, def.step, nullptr));
    RETRY(rn_state_hash(sim, &hash));
    RETRY(rn_restore(sim, refined, size));
    RETRY(rn_advance(sim, def.step, nullptr));
    uint64_t resumed;
    RETRY(rn_state_hash(sim, &resumed));
    free(refined);
    rn_sim_destroy(sim);
    return hash ^ resumed;
}

typedef uint64_t Scenario(FailingAllocator *allocator, RnContext *context);

static uint64_t run_with_allocator(FailingAllocator *allocator, Scenario *scenario) {
    const RnContextDef def = {.threads = 1,
                              .allocator = {allocate_or_fail, release_counted, allocator}};
    RnContext *context;
    RETRY(rn_context_create(&def, &context));
    const uint64_t hash = scenario(allocator, context);
    rn_context_destroy(context);
    assert_int_equal(allocator->live_count, 0);
    return hash;
}

static void fail_each_allocation(Scenario *scenario) {
    FailingAllocator unlimited = {.countdown = -1};
    const uint64_t hash = run_with_allocator(&unlimited, scenario);
    assert_below(30, unlimited.total_count);
    for (int index = 0; index < unlimited.total_count; index++)
        assert_int_equal(run_with_allocator(&(FailingAllocator){.countdown = index}, scenario),
                         hash);
}

static void test_scene_recovers_from_each_allocation_failure(void **state) {
    (void)state;
    fail_each_allocation(run_scene);
}

static void test_edited_flow_recovers_from_each_allocation_failure(void **state) {
    (void)state;
    fail_each_allocation(run_flow);
}

static void test_shallow_water_recovers_from_each_allocation_failure(void **state) {
    (void)state;
    fail_each_allocation(run_shallow);
}

static void test_liquid_recovers_from_each_allocation_failure(void **state) {
    (void)state;
    fail_each_allocation(run_liquid);
}

static void test_edited_liquid_recovers_from_each_allocation_failure(void **) {
    fail_each_allocation(run_edited_liquid);
}

static void test_adaptive_liquid_recovers_from_each_allocation_failure(void **state) {
    (void)state;
    fail_each_allocation(run_adaptive_liquid);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_scene_recovers_from_each_allocation_failure),
        ON_CPU(test_edited_flow_recovers_from_each_allocation_failure),
        ON_CPU(test_shallow_water_recovers_from_each_allocation_failure),
        ON_CPU(test_liquid_recovers_from_each_allocation_failure),
        ON_CPU(test_edited_liquid_recovers_from_each_allocation_failure),
        ON_CPU(test_adaptive_liquid_recovers_from_each_allocation_failure),
    };
    return RUN_TESTS(tests);
}
