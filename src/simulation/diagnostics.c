// Diagnostics and loads.
#include "simulation/sim.h"

#include <math.h>
#include <string.h>

// The request is a copy of the host state.
static void complete_diagnostics(const RnReadbackChunk *chunk, const float *totals) {
    const RnModel *model = chunk->sim->model;
    *(RnDiagnostics *)chunk->out = (RnDiagnostics){.steps = chunk->step_count, .time = chunk->time};
    model->type->compute_diagnostics(model, chunk->request, totals, chunk->out);
}

static void complete_gauge_diagnostics(const RnReadbackChunk *chunk, const float *words) {
    const RnModel *model = chunk->sim->model;
    model->type->gauges->add_diagnostics(model, words, chunk->out);
}

RnStatus rn_request_diagnostics(RnSim *sim, RnDiagnostics *diagnostics) {
    RN_REQUIRE(sim, diagnostics);
    RnModel *model = sim->model;
    const RnGaugeReader *gauges = model->type->gauges;
    RnReadbackChunk *chunk;
    RN_TRY(rn_begin_request(sim, (RnReadbackChunk){complete_diagnostics, .out = diagnostics},
                            gauges ? 2 : 1, model->diagnostic_state_bytes, &chunk));
    memcpy(chunk->request, model->host_state, model->diagnostic_state_bytes);
    model->type->reduce_diagnostics(model);
    rn_read_chunk(chunk, model->reduction.results, 0, RN_RESULT_SLOT_COUNT);
    if (gauges) {
        const RnWordRange meters = gauges->locate_meters(model, true);
        chunk[1].on_complete = complete_gauge_diagnostics;
        rn_read_chunk(&chunk[1], meters.array, meters.first, meters.count);
    }
    return RN_OK;
}

RnStatus rn_diagnostics(RnSim *sim, RnDiagnostics *diagnostics) {
    RN_REQUIRE(sim, diagnostics);
    return rn_wait_if_ok(sim, rn_request_diagnostics(sim, diagnostics));
}

double rn_diagnostic(const RnDiagnostics *diagnostics, const char *name) {
    for (int k = 0; diagnostics && name && k < diagnostics->count; k++)
        if (strcmp(diagnostics->quantities[k].name, name) == 0)
            return diagnostics->quantities[k].value;
    return NAN;
}

static void complete_loads(const RnReadbackChunk *chunk, const float *words) {
    RnLoad *loads = chunk->out;
    for (int body = 0; body < chunk->count; body++, words += RN_LOAD_WORDS) {
        loads[body] =
            (RnLoad){{words[RN_LOAD_FORCE_X], words[RN_LOAD_FORCE_Y], words[RN_LOAD_FORCE_Z]},
                     {0, 0, words[RN_LOAD_TORQUE_Z]},
                     words[RN_LOAD_LEVEL] + chunk->datum,
                     words[RN_LOAD_HEAT]};
        for (int axis = 0; axis < 2 && !chunk->sim->model->bodies.world.is_planar; axis++)
            loads[body].torque[axis] = words[RN_LOAD_TORQUE_X + axis];
    }
}

static RnStatus request_loads(RnSim *sim, const char *function, RnLoad *loads, int body_count) {
    if (!sim || (!loads && body_count))
        return rn_reject_null(sim, function, "loads");
    RN_TRY(rn_check_body_count(sim, function, body_count));
    if (body_count == 0)
        return rn_get_status(sim);
    RnReadbackChunk *chunk;
    RN_TRY(rn_begin_request(sim, (RnReadbackChunk){complete_loads, loads, .count = body_count}, 1,
                            0, &chunk));
    chunk->datum = sim->model->load_level_datum ? *sim->model->load_level_datum : 0;
    sim->model->type->compute_loads(sim->model);
    rn_read_chunk(chunk, sim->model->loads, 0, (size_t)body_count * RN_LOAD_WORDS);
    return RN_OK;
}

RnStatus rn_request_loads(RnSim *sim, RnLoad *loads, int body_count) {
    return request_loads(sim, __func__, loads, body_count);
}

RnStatus rn_loads(RnSim *sim, RnLoad *loads, int body_count) {
    return rn_wait_if_ok(sim, request_loads(sim, __func__, loads, body_count));
}
