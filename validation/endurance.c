// Very long runs on small grids: conserved and steady quantities must not drift, and memory use
// must not grow.
#include "validate.h"

#include <stddef.h>

enum {
    QUICK_DIVISOR = 20,
    SETTLING_DIVISOR = 2 * QUICK_DIVISOR,
    CALL_COUNT = 25 * SETTLING_DIVISOR
};

typedef struct Invariant {
    const char *diagnostic;
    bool is_conserved; // from the start; otherwise it is steady once the run has settled
    double limit;      // on its relative change
} Invariant;

typedef struct LongRun {
    const char *title;
    int steps;
    const char *yaml;
    Invariant invariants[3];
    // Particle capacity follows the adaptive grid, which settles in half the run.
    bool has_dynamic_storage;
} LongRun;

// Each block starts with its size.
static void *allocate_counted(void *allocated_bytes, size_t bytes) {
    max_align_t *block = malloc(sizeof *block + bytes);
    if (!block)
        return nullptr;
    *(size_t *)allocated_bytes += *(size_t *)block = bytes;
    return block + 1;
}

static void free_counted(void *allocated_bytes, void *memory) {
    max_align_t *block = (max_align_t *)memory - 1;
    *(size_t *)allocated_bytes -= *(size_t *)block;
    free(block);
}

// Reports the largest change over all calls.
static void check_invariants(const LongRun *run, const size_t *allocated_bytes) {
    enum {
        SETTLING_CALL_COUNT = CALL_COUNT / SETTLING_DIVISOR,
        INVARIANT_COUNT = sizeof run->invariants / sizeof *run->invariants
    };
    RnPlan plan;
    RnSim *sim = start_scene(nullptr, (Setting[]){{"", run->yaml}, {}}, &plan);
    const int calls = validation.is_quick ? CALL_COUNT / QUICK_DIVISOR : CALL_COUNT,
              steps = run->steps / CALL_COUNT;
    double first[INVARIANT_COUNT] = {0}, max_change[INVARIANT_COUNT] = {0};
    size_t settled_bytes = 0;
    for (int call = 0; call <= calls; call++) {
        check_status(rn_advance_to(sim, call * steps * plan.step, nullptr));
        for (int k = 0; k < INVARIANT_COUNT && run->invariants[k].diagnostic; k++) {
            const double value = get_diagnostic(sim, run->invariants[k].diagnostic);
            if (call <= (run->invariants[k].is_conserved ? 0 : SETTLING_CALL_COUNT))
                first[k] = value;
            else if (!(fabs(value / first[k] - 1) <= max_change[k]))
                max_change[k] = fabs(value / first[k] - 1);
        }
        settled_bytes = call == (run->has_dynamic_storage ? calls / 2 : SETTLING_CALL_COUNT)
                            ? *allocated_bytes
                            : settled_bytes;
    }
    const char *title = format_text("%s, %d steps", run->title, calls * steps);
    for (int k = 0; k < INVARIANT_COUNT && run->invariants[k].diagnostic; k++)
        check_magnitude(format_text("%s: change of %s", title, run->invariants[k].diagnostic),
                        max_change[k], run->invariants[k].limit);
    check_magnitude(format_text("%s: growth of memory, bytes", title),
                    fmax(0, (double)*allocated_bytes - (double)settled_bytes), 0);
    rn_sim_destroy(sim);
}

// Uses a separate context, whose allocator counts bytes.
static void run_with_counted_memory(const LongRun *run) {
    size_t allocated_bytes = 0;
    RnContext *shared = validation.context;
    const RnContextDef def = {.backend = validation.backend,
                              .allocator = {allocate_counted, free_counted, &allocated_bytes}};
    check_status(rn_context_create(&def, &validation.context));
    check_invariants(run, &allocated_bytes);
    rn_context_destroy(validation.context);
    validation.context = shared;
}

void validate_long_flows(void) {
    run_with_counted_memory(&(LongRun){
        "Forced periodic flow", 1000000,
        "model: flow\n"
        "domain: {size: [1, 1], cells: [16, 16]}\n"
        "boundary: periodic\n"
        "time: {step: 0.005}\n"
        "fluid: {kinematic_viscosity: 0.002}\n"
        "initial: {u: 0.3, v: -0.1}\n"
        "forcing: {modes: [[2, 1], [1, -2]], amplitude: 0.02, drift: [0.3, 0.2]}",
        .invariants = {
            {"mean_u", true, 1e-4}, {"mean_v", true, 1e-4}, {"enstrophy", false, 1e-3}}});
    run_with_counted_memory(&(LongRun){
        "Heated cavity with a post", 1000000,
        "model: flow\n"
        "domain: {size: [1, 1], cells: [16, 16]}\n"
        "boundary:\n"
        "  x_min: {type: wall, temperature: 1}\n"
        "  x_max: {type: wall, temperature: 0}\n"
        "  y_max: {type: wall, velocity: [1, 0]}\n"
        "time: {step: 0.01}\n"
        "fluid: {kinematic_viscosity: 0.01}\n"
        "heat: {diffusivity: 0.01, expansion: 0.01}\n"
        "solids: [{shape: circle, center: [0.4, 0.4], radius: 0.15}]",
        .invariants = {{"kinetic_energy", false, 1e-4}, {"temperature_mean", false, 1e-4}}});
}

void validate_long_shallow_water(void) {
    run_with_counted_memory(
        &(LongRun){"A boat's wash on a beach", 1000000,
                   "model: shallow\n"
                   "domain: {size: [32, 32], cells: [32, 32]}\n"
                   "time: {step: 0.05}\n"
                   "bed: -2\n"
                   "terrain: {slope: [0.08, 0], hills: 0.5, hill_size: 8}\n"
                   "initial: {level: 0}\n"
                   "friction: {manning: 0.02}\n"
                   "hulls: [{center: [10, 10], keel: -0.4, length: 5, beam: 2.5, height: 1,\n"
                   "         velocity: [2, 0], turn_rate: 0.4}]",
                   .invariants = {{"volume", true, 1e-6}}});
}

void validate_long_liquids(void) {
    static const char tank[] = "model: liquid\n"
                               "domain: {size: [1, 1, 1], cells: [16, 16, 16]}\n"
                               "time: {step: 0.01}\n"
                               "initial:\n"
                               "  liquid:\n"
                               "    - {shape: box, min: [0, 0, 0], max: [1, 0.7, 1]}\n"
                               "    - {shape: box, min: [0, 0.7, 0], max: [0.4, 0.85, 1]}\n";
    for (int adaptive = 0; adaptive < 2; adaptive++)
        run_with_counted_memory(
            &(LongRun){adaptive ? "Sloshing tank, adaptive" : "Sloshing tank, uniform", 20000,
                       format_text("%sadaptive: %s", tank, adaptive ? "on" : "off"),
                       .invariants = {{"volume", true, 1e-5},
                                      {"level_volume", true, 0.02},
                                      {"potential_energy", false, 0.02}},
                       .has_dynamic_storage = adaptive});
}
