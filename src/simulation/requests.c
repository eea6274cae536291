// Asynchronous readbacks, and the device's sticky error flag.
#include "simulation/sim.h"

#include <string.h>

#include "grid/fields.h"

RnStatus rn_get_status(RnSim *sim) {
    RN_REQUIRE_SIM(sim);
    RN_TRY(rn_get_device_status(sim->model->device));
    if (!sim->failed_step)
        return RN_OK;
    const char *cause = "the state is no longer finite or stable";
    if (sim->failure_kind == FAILURE_AUDIT)
        cause = "\"adaptivity.audit\" found a coarse cell with an inconsistent face flux, or "
                "without its buffer of fine cells";
    else if (sim->failure_kind == FAILURE_COMPRESSION)
        cause = "a moving solid or an inlet compresses a sealed volume of liquid, so stop it "
                "sooner, or leave a gap or an open side";
    else if (sim->failure_kind == FAILURE_SOLVE)
        cause = "the linear solver did not converge, perhaps because a moving solid separates an "
                "inflow from every open side";
    else if (sim->model->fixed_step > 0)
        cause = "the state is no longer finite or stable, so reduce \"time.step\", or omit it for "
                "adaptive steps";
    return RN_FAIL(sim->context, RN_DIVERGED, "the simulation failed in step %lld; %s",
                   (long long)sim->failed_step, cause);
}

void rn_clear_failure(RnSim *sim) {
    rn_write_words(sim->model->device, sim->model->error_flag, 0, (int[2]){0}, 2);
    sim->failed_step = 0;
}

void rn_request_words(RnSim *sim, Array array, size_t first, size_t words, RnReadCallback *callback,
                      void *user) {
    RnDevice *device = sim->model->device;
    sim->pending_read_count++;
    device->ops->read(device, array, first, words, callback, user);
}

static void on_error_flag(void *user, const float *words) {
    RnSim *sim = user;
    int flag[2] = {0};
    if (words)
        memcpy(flag, words, sizeof flag);
    if (flag[0] && !sim->failed_step) {
        sim->failed_step =
            sim->model->step_count + 1 -
            (rn_get_step_tag(sim->model) - flag[0] + RN_STEP_TAG_PERIOD) % RN_STEP_TAG_PERIOD;
        sim->failure_kind = flag[1];
    }
    sim->is_error_read_pending = false;
    sim->pending_read_count--;
}

void rn_request_error_flag(RnSim *sim) {
    if (!sim->is_error_flag_stale)
        return;
    sim->is_error_flag_stale = false;
    sim->error_read_step = sim->model->step_count;
    sim->is_error_read_pending = true;
    rn_request_words(sim, sim->model->error_flag, 0, 2, on_error_flag, sim);
}

RnStatus rn_begin_request(RnSim *sim, RnReadbackChunk prototype, size_t chunk_count,
                          size_t request_bytes, RnReadbackChunk **first) {
    RN_TRY(rn_get_status(sim));
    rn_finish_edits(sim);
    RnReadbackChunk *chunks =
        rn_allocate(sim->context, chunk_count * sizeof *chunks + request_bytes);
    if (!chunks)
        return RN_NO_MEMORY;
    prototype.sim = sim;
    prototype.step_count = sim->model->step_count;
    prototype.time = sim->model->time;
    prototype.request = chunks + chunk_count;
    for (size_t k = 0; k < chunk_count; k++)
        chunks[k] = prototype;
    chunks[chunk_count - 1].allocation = chunks;
    rn_request_error_flag(sim); // before the chunks, so that a failed state is never returned
    *first = chunks;
    return RN_OK;
}

static void on_chunk(void *user, const float *words) {
    const RnReadbackChunk *chunk = user;
    RnSim *sim = chunk->sim;
    if (words && !sim->failed_step)
        chunk->on_complete(chunk, words);
    sim->pending_read_count--;
    rn_release(sim->context, chunk->allocation);
}

void rn_read_chunk(RnReadbackChunk *chunk, Array array, size_t first, size_t words) {
    rn_request_words(chunk->sim, array, first, words, on_chunk, chunk);
}

void rn_read_field_chunk(RnReadbackChunk *chunk, const RnModelField *field) {
    if (field->derive)
        field->derive(chunk->sim->model, field);
    const Field view = rn_get_field_view(field);
    chunk->field = field;
    chunk->datum = rn_get_datum(field);
    if (field->blocks) {
        chunk->sparse = rn_describe_sparse_readback(field->blocks, *field->source);
        rn_read_chunk(chunk, view.data, 0, chunk->sparse.word_count);
        return;
    }
    rn_read_chunk(chunk, view.data, (size_t)view.origin,
                  field->is_integer ? (size_t)view.nx * (size_t)view.ny
                                    : rn_count_field_words(view));
}

void rn_store_value(const RnReadbackChunk *chunk, size_t index, double value) {
    if (chunk->out_type == RN_VALUE_FLOAT)
        ((float *)chunk->out)[index] = (float)value;
    else if (chunk->out_type == RN_VALUE_DOUBLE)
        ((double *)chunk->out)[index] = value;
    else
        ((uint32_t *)chunk->out)[index] = (uint32_t)value;
}

RnStatus rn_poll(RnSim *sim) {
    RN_REQUIRE_SIM(sim);
    rn_poll_device(sim->model->device, false);
    RN_TRY(rn_get_status(sim));
    return sim->pending_read_count ? RN_PENDING : RN_OK;
}

RnStatus rn_wait(RnSim *sim) {
    RN_REQUIRE_SIM(sim);
    rn_request_error_flag(sim); // ordered after every queued step
    while (sim->pending_read_count)
        rn_poll_device(sim->model->device, true);
    return rn_get_status(sim);
}

RnStatus rn_allocate_staging(RnSim *sim, Array *array, int words) {
    if (array->bits)
        return RN_OK;
    rn_reserve_array(&sim->model->storage, array, (uint64_t)words);
    return rn_storage_allocate(&sim->model->storage);
}
