// Device selection, and the creation, reset and destruction of a simulation.
#include "simulation/sim.h"

#include <math.h>
#include <string.h>

#include "core/text.h"

static RnStatus check_and_plan(RnModel *model, const void *def) {
    RN_TRY(rn_keys_check(model->device->context, *model->type->keys, def));
    RN_TRY(model->type->plan(model, def));
    model->body_state = (RnModelField){.name = "bodies",
                                       .source = &model->bodies.state,
                                       .channels = 1,
                                       .min_value = -1e30f,
                                       .max_value = 1e30f};
    rn_reserve_array(&model->storage, &model->error_flag, 2);
    rn_reserve_array(&model->storage, &model->palette, PALETTE_STEPS + 1);
    return RN_OK;
}

void rn_release_model(RnModel *model) {
    RnContext *context = model->device->context;
    rn_storage_release(&model->storage);
    if (model->type->release)
        model->type->release(model);
    rn_release_body_set(&model->bodies);
    rn_arena_release(context, &model->arena);
    rn_release(context, model);
}

// The model has no storage yet.
RnStatus rn_plan_model(RnDevice *device, const RnModelType *type, const void *def,
                       RnModel **model) {
    RnModel *planned = rn_allocate(device->context, type->size);
    if (!planned)
        return RN_NO_MEMORY;
    planned->type = type;
    planned->device = planned->storage.device = device;
    const RnStatus status = check_and_plan(planned, def);
    if (status == RN_OK)
        *model = planned;
    else
        rn_release_model(planned);
    return status;
}

// A dry run that compiles the step's pipelines, so the first step is no slower than the others. It
// runs on a copy of the model, because a step may swap fields.
static RnStatus precompile_step_kernels(const RnModel *model, RnPointer pointer) {
    RnDevice *device = model->device;
    RnModel *copy = rn_allocate(device->context, model->type->size + model->host_state_bytes);
    if (!copy)
        return RN_NO_MEMORY;
    memcpy(copy, model, model->type->size);
    copy->host_state =
        memcpy((char *)copy + model->type->size, model->host_state, model->host_state_bytes);
    copy->pointer = pointer;
    copy->cycle_length = 1;
    copy->cycle_index = 0;
    device->is_dry_run = true;
    model->type->step(copy, 1e-9);
    device->is_dry_run = false;
    rn_poll_device(device, false);
    rn_release(device->context, copy);
    return RN_OK;
}

static RnStatus initialize_model(RnModel *model) {
    RN_TRY(rn_storage_allocate(&model->storage));
    RN_TRY(model->type->initialize(model));
    RN_TRY(precompile_step_kernels(model, model->pointer));
    if (!model->device->context->def.never_wait)
        return RN_OK;

    // A frame loop would miss the first drag if it had to compile the pointer's kernels then.
    RnPointer pointer = {.down = true, .velocity = {1}};
    for (int axis = 0; axis < model->domain.dimensions; axis++)
        pointer.position[axis] = model->domain.origin[axis] + 0.5 * model->domain.size[axis];
    return precompile_step_kernels(model, pointer);
}

static RnStatus create_on_device(RnDevice *device, const RnModelType *type, const void *def,
                                 RnSim **sim) {
    RnSim *created = rn_allocate(device->context, sizeof *created);
    if (!created)
        return RN_NO_MEMORY;
    *created = (RnSim){.context = device->context, .work_limit = RN_DEFAULT_WORK_LIMIT};
    RnStatus status = rn_plan_model(device, type, def, &created->model);
    if (status == RN_OK)
        status = initialize_model(created->model);
    if (status == RN_OK)
        status = rn_invalidate_state(created);
    if (status == RN_OK)
        *sim = created;
    else
        rn_sim_destroy(created);
    return status;
}

static RnStatus create_on_gpu(RnContext *context, const RnModelType *type, const void *def,
                              RnSim **sim) {
    if (!context->gpu)
        RN_TRY(rn_gpu_open(context, context->def.backend == RN_BACKEND_GPU, &context->gpu));
    RN_TRY(rn_get_device_status(context->gpu));
    return create_on_device(context->gpu, type, def, sim);
}

RnStatus rn_create_sim(RnContext *context, const RnModelType *type, const void *def, RnSim **sim) {
    return rn_create_sim_for_steps(context, type, def, INFINITY, sim);
}

RnStatus rn_create_sim_for_steps(RnContext *context, const RnModelType *type, const void *def,
                                 double step_count, RnSim **sim) {
    if (!context)
        return RN_INVALID;
    if (!def || !sim)
        return RN_FAIL(context, RN_INVALID, "rn_%s_create: \"%s\" must not be NULL", type->name,
                       def ? "sim" : "def");
    if (context->def.backend == RN_BACKEND_CPU)
        return create_on_device(context->cpu, type, def, sim);

    RnModel *planned; // reject an invalid definition before opening a GPU
    RN_TRY(rn_plan_model(context->cpu, type, def, &planned));
    const RnCostEstimate cost = rn_estimate_step_cost(planned, step_count);
    const bool fits_cpu = rn_count_storage_bytes(&planned->storage) <= context->cpu->memory_limit;
    rn_release_model(planned);
    if (context->def.backend == RN_BACKEND_GPU)
        return create_on_gpu(context, type, def, sim);
    if (cost.cpu <= cost.gpu && fits_cpu) {
        rn_log(context, "auto chose the CPU: the run is too small or too short for a GPU to gain");
    } else if (create_on_gpu(context, type, def, sim) == RN_OK) {
        rn_log(context, "auto chose the GPU: %s", context->gpu->name);
        return RN_OK;
    } else {
        rn_log(context, "auto chose the CPU: %s", context->error);
    }
    return create_on_device(context->cpu, type, def, sim);
}

// The arrays of bodies depend on their number and size, and edits may have added some.
static RnStatus allocate_new_storage(RnSim *sim, RnModel *replacement) {
    if (rn_wait(sim) == RN_DEVICE_LOST)
        return RN_DEVICE_LOST;
    RN_TRY(rn_storage_allocate(&replacement->storage));
    return replacement->type->initialize(replacement);
}

static RnStatus transfer_storage(RnSim *sim, RnModel *replacement) {
    const RnGridDomain *domain = &sim->model->domain;
    if (memcmp(&replacement->domain.global, &domain->global, sizeof(RnCellBox)) != 0)
        return RN_INVALID_ARGUMENT(
            sim->context, "", "\"domain.cells\" is %s, expected %s: a reset requires the same grid",
            rn_format_shape(replacement->domain.global.cells, domain->dimensions).text,
            rn_format_shape(domain->global.cells, domain->dimensions).text);
    if (sim->model->has_body_storage || replacement->has_body_storage)
        return allocate_new_storage(sim, replacement);
    RnStorage *from = &sim->model->storage, *to = &replacement->storage;
    // Reserved last.
    const int staging_count = (sim->output_staging.bits != 0) + (sim->point_staging.bits != 0);
    if (to->count != from->count - staging_count ||
        memcmp(to->words, from->words, (size_t)to->count * sizeof *to->words) != 0)
        return RN_INVALID_ARGUMENT(sim->context, "", "a reset requires the same optional fields");
    if (rn_wait(sim) == RN_DEVICE_LOST)
        return RN_DEVICE_LOST;
    for (int k = 0; k < from->count; k++) {
        if (k < from->count - staging_count)
            *to->arrays[k] = *from->arrays[k];
        else
            rn_reserve_array(to, from->arrays[k], 0);
        to->words[k] = from->words[k];
    }
    RN_TRY(replacement->type->initialize(replacement)); // fails, if at all, before it writes
    to->allocated_count = to->count;
    from->allocated_count = 0;
    return RN_OK;
}

RnStatus rn_reset_sim(RnSim *sim, const void *def) {
    RnModel *replacement;
    RN_TRY(rn_plan_model(sim->model->device, sim->model->type, def, &replacement));
    const RnStatus status = transfer_storage(sim, replacement);
    rn_release_model(status == RN_OK ? sim->model : replacement);
    RN_TRY(status);
    sim->model = replacement;
    sim->clock = (RnClock){0};
    rn_clear_failure(sim);
    return rn_invalidate_state(sim);
}

void rn_sim_destroy(RnSim *sim) {
    if (!sim)
        return;
    if (sim->model) {
        sim->failed_step = -1; // suppresses the callbacks of pending requests
        while (sim->pending_read_count)
            rn_poll_device(sim->model->device, true);
        rn_release_model(sim->model);
    }
    for (int k = 0; k < RN_MAX_FIELDS; k++)
        rn_release(sim->context, sim->absolute_views[k]);
    rn_release(sim->context, sim);
}

RnStatus rn_sim_info(const RnSim *sim, RnSimInfo *info) {
    RN_REQUIRE(sim, info);
    const RnModel *model = sim->model;
    const RnDevice *device = model->device;
    *info = (RnSimInfo){.model = model->type->name,
                        .backend = device->backend,
                        .device = device->name,
                        .threads = device->threads,
                        .lanes = device->lanes,
                        .dimensions = model->domain.dimensions,
                        .body_count = model->body_count,
                        .main_picture = model->main_picture,
                        .time = model->time,
                        .steps = model->step_count,
                        .memory_bytes = rn_count_storage_bytes(&model->storage) +
                                        device->workgroup_memory_bytes};
    memcpy(info->cells, model->domain.global.cells, sizeof info->cells);
    memcpy(info->size, model->domain.size, sizeof info->size);
    memcpy(info->origin, model->domain.origin, sizeof info->origin);
    return RN_OK;
}
