// Scenes written as YAML, and reading them back.
#pragma once

#include "support/fixture.h"

// The text follows the line that names the model.
RnStatus try_start_model(RnContext *context, RnSim **sim, const char *model, const char *format,
                         ...) __attribute__((format(printf, 4, 5)));
#define start_model(context, ...)                                                                  \
    ({                                                                                             \
        RnSim *started = nullptr;                                                                  \
        assert_ok(context, try_start_model(context, &started, __VA_ARGS__));                       \
        started;                                                                                   \
    })

#define try_start_flow(context, sim, ...) try_start_model(context, sim, "flow", __VA_ARGS__)
#define start_flow(context, ...) start_model(context, "flow", __VA_ARGS__)
#define start_liquid(context, ...) start_model(context, "liquid", __VA_ARGS__)

extern const char *const SCHEMES[4]; // of advection in a flow

void copy_state(RnSim *from, RnSim *to);        // through a snapshot
int64_t run_to(RnSim *sim, double time);        // returns the step count since the start
Plane read_array(RnSim *sim, const char *name); // the channels are stacked along y
void write_array(RnSim *sim, const char *name, Plane values);
double sample_field_at(RnSim *sim, const char *name, double x, double y);
RnLoad get_load(RnSim *sim, int solid);

static inline double *get_plane_cell(Plane plane, int i, int j) {
    return &plane.values[(size_t)j * (size_t)plane.nx + (size_t)i];
}

// Over columns [first, end).
double compute_max_abs_in_columns(Plane plane, int first, int end);
