// Reads of a model's gauges.
#include "simulation/sim.h"

RnStatus rn_get_gauge_names(const RnSim *sim, RnNames *names) {
    RN_REQUIRE(sim, names);
    *names = sim->model->gauge_names;
    return RN_OK;
}

static void complete_gauges(const RnReadbackChunk *chunk, const float *words) {
    const RnModel *model = chunk->sim->model;
    model->type->gauges->compute_readings(model, words, chunk->out);
}

static RnStatus request_gauges(RnSim *sim, const char *function, RnGaugeReading *readings,
                               int gauge_count) {
    if (!sim || (!readings && gauge_count))
        return rn_reject_null(sim, function, "readings");
    const RnModel *model = sim->model;
    if (gauge_count != model->gauge_names.count)
        return RN_FAIL(sim->context, RN_INVALID, "%s: \"gauge_count\" is %d, expected %d", function,
                       gauge_count, model->gauge_names.count);
    if (gauge_count == 0)
        return rn_get_status(sim);
    RnReadbackChunk *chunk;
    RN_TRY(
        rn_begin_request(sim, (RnReadbackChunk){complete_gauges, .out = readings}, 1, 0, &chunk));
    const RnWordRange meters = model->type->gauges->locate_meters(model, false);
    rn_read_chunk(chunk, meters.array, meters.first, meters.count);
    return RN_OK;
}

RnStatus rn_request_gauges(RnSim *sim, RnGaugeReading *readings, int gauge_count) {
    return request_gauges(sim, __func__, readings, gauge_count);
}

RnStatus rn_read_gauges(RnSim *sim, RnGaugeReading *readings, int gauge_count) {
    return rn_wait_if_ok(sim, request_gauges(sim, __func__, readings, gauge_count));
}
