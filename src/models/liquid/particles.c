// The capacity of the particle buffers, which follows the count, and advection.
#include "models/liquid/particles.h"

#include <math.h>

#include "models/liquid/adaptive/adaptive.h"
#include "models/liquid/advect_kernels.h"

// Reseeding rounds stochastically, so the particle count may slightly exceed the liquid's mass.
int rn_get_max_particle_capacity(const RnLiquid *liquid) {
    const int headroom =
        liquid->adaptive.is_enabled ? liquid->max_particle_count / 256 + PARTICLES_PER_ROW : 0;
    return rn_round_particle_capacity(
        rn_min_int(liquid->max_particle_count + headroom, RN_MAX_PARTICLES));
}

// With through-flow, a full domain gains particles before it loses any.
int rn_get_inflow_particle_limit(const RnLiquid *liquid, bool has_outflow) {
    const double *size = liquid->def.size;
    const double full_count =
        size[0] * size[1] * size[2] / rn_get_liquid_host_state(liquid)->particle_volume;
    return (int)fmin((has_outflow ? 1.125 : 1) * full_count, RN_MAX_PARTICLES);
}

RnStatus rn_fit_particle_limit(RnLiquid *liquid) {
    RnReducer *reducer = &liquid->model.reduction;
    const int raised_limit = rn_get_liquid_host_state(liquid)->raised_particle_limit;
    liquid->max_particle_count =
        rn_max_int(liquid->scene_particle_limit, liquid->def.capacity ? 0 : raised_limit);
    const int row_count = rn_get_max_particle_capacity(liquid) / PARTICLES_PER_ROW;
    if (row_count <= reducer->pitch)
        return RN_OK;
    RN_TRY(rn_resize_array(&liquid->model.storage, &reducer->partials,
                           (uint64_t)row_count * RN_MAX_REDUCED_QUANTITIES));
    reducer->pitch = row_count;
    return RN_OK;
}

// A host that must not block cannot read back a step's requirement in time.
static bool is_resizable(const RnLiquid *liquid) {
    return (liquid->adaptive.is_enabled || liquid->objects.scene.counts[RN_LIQUID_INLETS] ||
            rn_get_liquid_host_state(liquid)->raised_particle_limit) &&
           rn_can_wait(liquid->model.device);
}

static int choose_capacity(const RnLiquid *liquid, int count) {
    const int max_capacity = rn_get_max_particle_capacity(liquid);
    return is_resizable(liquid) ? rn_min_int(count + count / 16, max_capacity) : max_capacity;
}

static int get_advection_batch_size(const RnLiquid *liquid) {
    return liquid->model.device->capabilities.has_parallel_invocations ? 256 : PARTICLES_PER_ROW;
}

static RnExtent get_advection_extent(const RnLiquid *liquid) {
    const int batch_size = get_advection_batch_size(liquid);
    return (RnExtent){.x = rn_max_int(1, rn_ceil_div(liquid->particles.count_bound, batch_size)),
                      .shared_words = liquid->model.device->capabilities.has_parallel_invocations
                                          ? 2
                                          : 4 * 4 * MAX_CACHED_DISPLACEMENTS,
                      .workgroup_size = batch_size};
}

RnStatus rn_reserve_liquid_particles(RnLiquid *liquid) {
    RnModel *model = &liquid->model;
    RnParticles *particles = &liquid->particles;
    const int initial_count = particles->count_bound;
    const RnParticlesDef def = {.blocks = &liquid->blocks,
                                .sink_blocks =
                                    liquid->adaptive.is_enabled ? &liquid->coarse_blocks : nullptr,
                                .capacity = choose_capacity(liquid, initial_count),
                                .counter_count = COUNTER_COUNT,
                                .min_scratch_words = rn_count_sdf_staging_words(liquid)};
    RN_TRY(rn_reserve_particles(particles, &model->storage, &model->arena, &def));
    particles->count_bound = initial_count;
    rn_reserve_workgroups(&model->storage, get_advection_extent(liquid));
    rn_get_liquid_host_state(liquid)->particle_capacity = particles->capacity;
    return RN_OK;
}

int rn_count_particles(RnLiquid *liquid) {
    RnParticles *particles = &liquid->particles;
    return particles->counters.data.bits && rn_can_lose_particles(liquid)
               ? rn_read_particle_count(particles)
               : particles->count_bound;
}

RnStatus rn_resize_particle_buffers(RnLiquid *liquid, int capacity) {
    RnParticles *particles = &liquid->particles;
    const int max_capacity = rn_get_max_particle_capacity(liquid);
    RN_TRY(rn_resize_particles(particles, is_resizable(liquid) ? rn_min_int(capacity, max_capacity)
                                                               : max_capacity));
    rn_get_liquid_host_state(liquid)->particle_capacity = particles->capacity;
    return RN_OK;
}

// Decides from exact counts only, so that reading the particles never changes the capacity.
RnStatus rn_fit_particle_buffers(RnLiquid *liquid, int emitted_count) {
    RnParticles *particles = &liquid->particles;
    const bool is_count_exact = liquid->feedback.is_available;
    const int new_count = emitted_count + liquid->adaptive.max_reseed_count;
    if (!is_resizable(liquid))
        return RN_OK;
    if (particles->count_bound + new_count > particles->capacity && !is_count_exact)
        rn_read_particle_count(particles);
    const int required_count = particles->count_bound + new_count;
    if (required_count > particles->capacity ||
        (is_count_exact && required_count < particles->capacity / 2))
        return rn_resize_particle_buffers(liquid, choose_capacity(liquid, required_count));
    return RN_OK;
}

void rn_stage_liquid_particles(RnLiquid *liquid, const double first[3], double spacing, int count,
                               int64_t first_id) {
    double position[3];
    for (int axis = 0; axis < 3; axis++)
        position[axis] = rn_convert_to_cells(liquid, axis, first[axis]);
    rn_stage_particle_row(&liquid->particles, position, spacing / liquid->spacing[0], count,
                          first_id);
}

void rn_advect_particles(RnLiquid *liquid, int emitted_count, double dt) {
    launch_advect_particles(
        liquid->model.device, get_advection_extent(liquid),
        &(AdvectParticles){.grid = liquid->grid,
                           .displacement = liquid->displacement,
                           .sdf = rn_get_liquid_sdf(liquid),
                           .particles = liquid->particles.records.data,
                           .counters = liquid->particles.counters.data,
                           .advected = liquid->particles.scratch,
                           .sort_buffer = liquid->particles.sort_buffer,
                           .counts = liquid->particles.scan.counts,
                           .sort_layout = liquid->particles.sort_layout,
                           .has_solids = liquid->def.solids.count > 0,
                           .has_drains = liquid->def.drains.count > 0,
                           .has_coarse_cells = liquid->adaptive.has_coarse_cells,
                           .particles_per_workgroup = get_advection_batch_size(liquid),
                           .emitted_count = emitted_count,
                           .dt_over_dx = rn_get_dt_over_dx(liquid, dt)});
}

void rn_compute_output_positions(RnLiquid *liquid) {
    rn_advect_particles(liquid, -1, 0);
}
