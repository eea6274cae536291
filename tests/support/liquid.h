// Shared helpers of the liquid's tests.
#pragma once

#include "models/liquid/liquid.h"
#include "models/liquid/particles.h"
#include "simulation/sim.h"
#include "support/scenes.h"

#define CUBIC_TANK(n) "domain: {size: [1, 1, 1], cells: [" #n ", " #n ", " #n "]}\n"
#define FILLED(level) "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [1, " #level ", 1]}]}\n"

// Excludes the particles that output synthesizes for particle-free coarse cells.
static inline double count_stored_particles(RnSim *sim) {
    return rn_count_particles((RnLiquid *)sim->model);
}

// Samples 21 evenly spaced times from `start` to `end`.
static inline double find_max_speed(RnSim *sim, double start, double end) {
    double max_speed = 0;
    for (int k = 0; k <= 20; k++) {
        run_to(sim, start + (end - start) * k / 20);
        max_speed = fmax(max_speed, get_diagnostic(sim, "max_speed"));
    }
    return max_speed;
}

// The software GPU adapter is slow, so some tests run fewer steps or cells on it.
static inline bool is_cpu_test(void **state) {
    return *state == &cpu_backend;
}

static inline double sample_liquid(RnSim *sim, const char *name, double x, double y, double z) {
    float value;
    assert_ok(sim->context,
              rn_sample(sim, &(RnSamples){&name, 1, (double[]){x, y, z}, 1, &value, nullptr}));
    return value;
}
