// The columns of a run's time series, and the measurement of one row.
#include "runnel/runner.h"

#include <stdarg.h>

#include "runner/run.h"
#include "simulation/sim.h"

static const char *const LOAD_COMPONENT_NAMES[] = {"force_x",  "force_y",  "force_z", "torque_x",
                                                   "torque_y", "torque_z", "heat"};

// Masks over those components. A planar model has no torque about x or y.
enum { LOAD_MASK_2D = 0x27, LOAD_MASK_3D = 0x3f, LOAD_MASK_HEAT = 0x40 };

// The vectors of a dynamic body's state, and the mask of their components in a plane.
static const struct {
    const char *name;
    size_t offset;
    unsigned planar_mask;
} STATE_VECTORS[] = {{"position", offsetof(RnBodyState, position), 3},
                     {"velocity", offsetof(RnBodyState, velocity), 3},
                     {"rotation", offsetof(RnBodyState, rotation), 4},
                     {"spin", offsetof(RnBodyState, spin), 4}};

static constexpr int MAX_PROBED_FIELD_COUNT = 16;

struct RnSeries {
    const RnModelType *model_type;
    char **column_names;
    int column_count, diagnostic_count, sample_count, body_count, gauge_count;
    bool is_out_of_memory;
    const char *probed_fields[MAX_PROBED_FIELD_COUNT];
    RnSamples samples;     // owns its points
    double *sample_values; // in f64, so that a level keeps its precision at any altitude
    RnLoad *loads;
    RnBodyState *states;
    bool *is_dynamic; // for each body
    RnGaugeReading *readings;
    unsigned load_mask;
    bool is_planar; // the bodies are
};

RN_PRINTF(2) static void add_column(RnSeries *series, const char *format, ...) {
    char **names =
        (char **)realloc((void *)series->column_names, (series->column_count + 1) * sizeof *names);
    series->column_names = names ? names : series->column_names;
    va_list arguments;
    va_start(arguments, format);
    if (names && vasprintf(&names[series->column_count], format, arguments) >= 0)
        series->column_count++;
    else
        series->is_out_of_memory = true;
    va_end(arguments);
}

static void add_probe_columns(RnSeries *series, const RnSim *sim, RnNames probes) {
    int channel_counts[MAX_PROBED_FIELD_COUNT], field_count = 0;
    RnFieldInfo field;
    for (int index = 0;
         field_count < MAX_PROBED_FIELD_COUNT && rn_field_at(sim, index, &field) == RN_OK;
         index++) {
        if (!field.probed)
            continue;
        series->probed_fields[field_count] = field.name;
        channel_counts[field_count++] = field.channels;
    }
    series->samples = (RnSamples){.fields = series->probed_fields,
                                  .field_count = field_count,
                                  .point_count = (size_t)probes.count};
    for (int probe = 0; probe < probes.count; probe++)
        for (int k = 0; k < field_count; k++)
            for (int channel = 0; channel < channel_counts[k]; channel++, series->sample_count++)
                add_column(series, channel_counts[k] > 1 ? "%s.%s_%d" : "%s.%s",
                           probes.names[probe], series->probed_fields[k], channel);
}

static bool has_state_component(const RnSeries *series, int vector, int axis) {
    return !series->is_planar || STATE_VECTORS[vector].planar_mask >> axis & 1;
}

static void add_state_columns(RnSeries *series, const char *body_name) {
    for (int vector = 0; vector < RN_COUNT(STATE_VECTORS); vector++)
        for (int axis = 0; axis < 3; axis++)
            if (has_state_component(series, vector, axis))
                add_column(series, "%s.%s_%c", body_name, STATE_VECTORS[vector].name, 'x' + axis);
}

// A dynamic hull rolls and pitches, although its grid is 2D.
static unsigned get_load_mask(const RnSeries *series, int body) {
    return series->load_mask | (series->is_dynamic[body] && !series->is_planar ? LOAD_MASK_3D : 0);
}

static void add_body_columns(RnSeries *series, const RnSim *sim, int dimension_count,
                             RnNames bodies) {
    const bool has_heat = rn_find_field(sim, "temperature", &(RnFieldInfo){}) == RN_OK;
    series->load_mask =
        (dimension_count == 3 ? LOAD_MASK_3D : LOAD_MASK_2D) | (has_heat ? LOAD_MASK_HEAT : 0);
    series->body_count = bodies.count;
    series->is_planar = sim->model->bodies.world.is_planar;
    for (int body = 0; body < bodies.count; body++) {
        series->is_dynamic[body] = rn_is_body_dynamic(&sim->model->bodies, body);
        for (int component = 0; component < RN_COUNT(LOAD_COMPONENT_NAMES); component++)
            if (get_load_mask(series, body) >> component & 1)
                add_column(series, "%s.%s", bodies.names[body], LOAD_COMPONENT_NAMES[component]);
        if (series->is_dynamic[body])
            add_state_columns(series, bodies.names[body]);
    }
}

static void add_gauge_columns(RnSeries *series, RnNames gauges) {
    series->gauge_count = gauges.count;
    for (int gauge = 0; gauge < gauges.count; gauge++) {
        add_column(series, "%s.discharge", gauges.names[gauge]);
        add_column(series, "%s.volume", gauges.names[gauge]);
    }
}

static bool initialize_series(RnSeries *series, const RnSim *sim, int dimension_count,
                              const RnDiagnostics *diagnostics, RnProbes probes, RnNames bodies) {
    series->model_type = sim->model->type;
    if (!(series->is_dynamic = calloc((size_t)bodies.count + 1, sizeof *series->is_dynamic)))
        return false;
    add_column(series, "time");
    series->diagnostic_count = diagnostics->count;
    for (int index = 0; index < diagnostics->count; index++)
        add_column(series, "%s", diagnostics->quantities[index].name);
    add_probe_columns(series, sim, probes.names);
    add_body_columns(series, sim, dimension_count, bodies);
    add_gauge_columns(series, sim->model->gauge_names);

    const size_t coordinate_count = (size_t)probes.names.count * (size_t)dimension_count;
    double *points = calloc(coordinate_count + 1, sizeof *points);
    if (points && coordinate_count)
        memcpy(points, probes.points, coordinate_count * sizeof *points);
    series->samples.points = points;
    series->sample_values = calloc((size_t)series->sample_count + 1, sizeof(double));
    series->loads = calloc((size_t)bodies.count + 1, sizeof *series->loads);
    series->states = calloc((size_t)bodies.count + 1, sizeof *series->states);
    series->readings = calloc((size_t)series->gauge_count + 1, sizeof *series->readings);
    return points && series->sample_values && series->loads && series->states && series->readings &&
           !series->is_out_of_memory;
}

RnStatus rn_series_create(RnContext *context, RnSim *sim, RnProbes probes, RnNames bodies,
                          RnSeries **series) {
    RN_REQUIRE_ARGUMENT(context, sim);
    RN_REQUIRE_ARGUMENT(context, series);
    RN_TRY(rn_check_names(context, "probes.names", probes.names));
    RN_TRY(rn_check_names(context, "bodies", bodies));
    if (probes.names.count)
        RN_REQUIRE_ARGUMENT(context, probes.points);
    RnSimInfo info;
    RnDiagnostics diagnostics;
    RN_TRY(rn_sim_info(sim, &info));
    if (bodies.count != info.body_count)
        return RN_FILE_FAIL(context, RN_INVALID,
                            "rn_series_create: \"bodies\" has %d names, expected %d", bodies.count,
                            info.body_count);
    RN_TRY(rn_diagnostics(sim, &diagnostics));
    RnSeries *created = calloc(1, sizeof *created);
    if (!created ||
        !initialize_series(created, sim, info.dimensions, &diagnostics, probes, bodies)) {
        rn_series_destroy(created);
        return RN_OUT_OF_MEMORY(context, "the series columns");
    }
    *series = created;
    return RN_OK;
}

void rn_series_destroy(RnSeries *series) {
    if (!series)
        return;
    for (int column = 0; column < series->column_count; column++)
        free(series->column_names[column]);
    free((void *)series->column_names);
    free((void *)series->samples.points);
    free(series->sample_values);
    free(series->loads);
    free(series->states);
    free(series->is_dynamic);
    free(series->readings);
    free(series);
}

RnNames rn_series_get_columns(const RnSeries *series) {
    return series ? (RnNames){series->column_count, (const char *const *)series->column_names}
                  : (RnNames){};
}

static double get_load_component(const RnLoad *load, int component) {
    return component < 3   ? load->force[component]
           : component < 6 ? load->torque[component - 3]
                           : load->heat;
}

// Returns the end of the body's values.
static double *store_body_values(const RnSeries *series, int body, double *row) {
    for (int component = 0; component < RN_COUNT(LOAD_COMPONENT_NAMES); component++)
        if (get_load_mask(series, body) >> component & 1)
            *row++ = get_load_component(&series->loads[body], component);
    for (int vector = 0; series->is_dynamic[body] && vector < RN_COUNT(STATE_VECTORS); vector++) {
        const double *components =
            (const double *)((const char *)&series->states[body] + STATE_VECTORS[vector].offset);
        for (int axis = 0; axis < 3; axis++)
            if (has_state_component(series, vector, axis))
                *row++ = components[axis];
    }
    return row;
}

RnStatus rn_series_measure(RnSeries *series, RnSim *sim, double *row) {
    RN_REQUIRE(sim, series);
    RN_REQUIRE(sim, row);
    RN_REQUIRE_MODEL(sim, *series->model_type);
    if (sim->model->body_count != series->body_count)
        return RN_REJECT(
            sim, "\"sim\" has %d bodies, but \"series\" was created for %d; create a new series",
            sim->model->body_count, series->body_count);
    for (int body = 0; body < series->body_count; body++)
        if (series->is_dynamic[body] != rn_is_body_dynamic(&sim->model->bodies, body))
            return RN_REJECT(sim,
                             "body %d is dynamic in only one of \"sim\" and \"series\"; create a "
                             "new series",
                             body);
    if (sim->model->gauge_names.count != series->gauge_count)
        return RN_REJECT(
            sim, "\"sim\" has %d gauges, but \"series\" was created for %d; create a new series",
            sim->model->gauge_names.count, series->gauge_count);
    RN_TRY(rn_request_loads(sim, series->loads, series->body_count));
    const RnStatus state_status = sim->model->bodies.dynamic_count
                                      ? rn_request_bodies(sim, series->states, series->body_count)
                                      : RN_OK;
    const RnStatus gauge_status = rn_request_gauges(sim, series->readings, series->gauge_count);
    const RnStatus sample_status =
        series->sample_count ? rn_request_points(sim, &series->samples, series->sample_values)
                             : RN_OK;
    RnDiagnostics diagnostics;
    RN_TRY(rn_diagnostics(sim, &diagnostics)); // also completes the requests
    RN_TRY(state_status);
    RN_TRY(gauge_status);
    RN_TRY(sample_status);

    *row++ = diagnostics.time;
    for (int column = 1; column <= series->diagnostic_count; column++)
        *row++ = rn_diagnostic(&diagnostics, series->column_names[column]);
    for (int index = 0; index < series->sample_count; index++)
        *row++ = series->sample_values[index];
    for (int body = 0; body < series->body_count; body++)
        row = store_body_values(series, body, row);
    for (int gauge = 0; gauge < series->gauge_count; gauge++) {
        *row++ = series->readings[gauge].discharge;
        *row++ = series->readings[gauge].volume;
    }
    return RN_OK;
}
