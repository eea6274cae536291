// Seeding and time step of tracers and leaves.
#include "models/flow/flow.h"

#include <math.h>
#include <stdio.h>

#include "core/exact_math.h"
#include "geometry/random_points.h"
#include "grid/fields.h"

RnStatus rn_reserve_tracers(RnFlow *flow, RnTracers *tracers) {
    RnContext *context = flow->model.device->context;
    for (int k = 0; k < tracers->swarms.count; k++) {
        const RnSwarm *swarm = &tracers->swarms.items[k];
        char key[32];
        snprintf(key, sizeof key, "%s.%d", tracers->key, k);
        RN_TRY(rn_check_shape(context, key, &swarm->shape, flow->grid));
        double low[2], high[2];
        if (!rn_get_shape_bounds(&swarm->shape, flow->grid, low, high))
            return RN_INVALID_ARGUMENT(
                context, key,
                "the shape of \"%s\" is outside the domain, expected it to overlap the fluid", key);
        tracers->count += swarm->count;
    }
    if (tracers->count > RN_MAX_TRACERS)
        return RN_INVALID_ARGUMENT(context, tracers->key,
                                   "\"%s\" has a total \"count\" of %d, expected at most %d",
                                   tracers->key, tracers->count, RN_MAX_TRACERS);
    if (!tracers->count)
        return RN_OK;
    RnStorage *storage = &flow->model.storage;
    const int rows = rn_ceil_div(tracers->count, POINTS_PER_ROW);
    rn_reserve_field_with_ghosts(storage, &tracers->state, POINTS_PER_ROW, rows, 3, 1);
    rn_reserve_field_with_ghosts(storage, &tracers->origins, POINTS_PER_ROW, rows, 3, 1);
    rn_reserve_array(storage, &tracers->parameters, (uint64_t)RN_MAX_SWARMS * SWARM_WORDS);
    return RN_OK;
}

static bool is_in_fluid(const void *user, const double cells[2]) {
    const RnFlow *flow = user;
    const RnRaster *raster = &flow->solids.raster;
    bool is_blocked = false;
    for (int corner = 0; corner < 4 && raster->band_values; corner++) {
        const size_t i = (size_t)(((int)cells[0] + corner % 2) % raster->node_counts[0]);
        const size_t j = (size_t)(((int)cells[1] + corner / 2) % raster->node_counts[1]);
        is_blocked = is_blocked || raster->is_solid[j * (size_t)raster->node_counts[0] + i];
    }
    return !is_blocked;
}

typedef struct Seeding {
    RnPointSampler sampler;
    size_t plane_size, next;
    float *values; // four planes: x, y, swarm index and age
} Seeding;

static RnStatus seed_swarm(RnFlow *flow, const RnTracers *tracers, int index, Seeding *seeding) {
    const RnSwarm *swarm = &tracers->swarms.items[index];
    const size_t plane_size = seeding->plane_size, first = seeding->next,
                 end = first + (size_t)swarm->count;
    if (!rn_sample_points(&seeding->sampler, &swarm->shape, swarm->count, seeding->values + first,
                          seeding->values + plane_size + first)) {
        char key[32];
        snprintf(key, sizeof key, "%s.%d", tracers->key, index);
        return RN_INVALID_ARGUMENT(flow->model.device->context, key,
                                   "\"%s\": no seed point was found inside both the shape and the "
                                   "fluid region; check its overlap with the solids and the domain",
                                   key);
    }
    for (size_t k = first; k < end; k++) {
        float *value = seeding->values + k;
        value[2 * plane_size] = (float)index;
        value[3 * plane_size] = tracers->are_leaves
                                    ? -(float)fmax(swarm->hold, 1e-15)
                                    : (float)(swarm->lifetime * (double)(k - first) / swarm->count);
    }
    seeding->next = end;
    return RN_OK;
}

RnStatus rn_seed_tracers(RnFlow *flow, const RnTracers *tracers) {
    RnDevice *device = flow->model.device;
    if (!tracers->count)
        return RN_OK;
    const size_t plane_size = (size_t)rn_round_up(tracers->count, POINTS_PER_ROW);
    Seeding seeding = {.sampler = {.grid = flow->grid,
                                   .seed = flow->def.seed,
                                   .stream = RN_SEED_TRACERS + tracers->are_leaves,
                                   .accepts = is_in_fluid,
                                   .user = flow},
                       .plane_size = plane_size,
                       .values = rn_allocate(device->context, 4 * plane_size * sizeof(float))};
    RnStatus status = seeding.values ? RN_OK : RN_NO_MEMORY;
    float words[RN_MAX_SWARMS][SWARM_WORDS] = {{0}};
    for (int k = 0; k < tracers->swarms.count && status == RN_OK; k++) {
        const RnSwarm *swarm = &tracers->swarms.items[k];
        const double parameters[SWARM_WORDS] = {
            swarm->settling, sqrt(6 * swarm->diffusivity), swarm->lifetime,
            swarm->grip,     fmax(swarm->hold, 1e-15),     swarm->flutter};
        for (int word = 0; word < SWARM_WORDS; word++)
            words[k][word] = (float)parameters[word];
        status = seed_swarm(flow, tracers, k, &seeding);
    }
    if (status == RN_OK) {
        rn_write_words(device, tracers->parameters, 0, words, RN_MAX_SWARMS * SWARM_WORDS);
        rn_upload_field(device, tracers->origins, seeding.values, RN_NO_DUPLICATE_FACES);
        rn_upload_field(device, tracers->state, seeding.values, RN_NO_DUPLICATE_FACES);
        rn_upload_field(device, rn_get_channel(tracers->state, TRACER_AGE),
                        seeding.values + 3 * plane_size, RN_NO_DUPLICATE_FACES);
        flow->model.overlay.points[tracers->are_leaves] =
            (RnPointList){&tracers->state, tracers->count};
    }
    rn_release(device->context, seeding.values);
    return status;
}

void rn_advect_tracers(RnFlow *flow, const RnTracers *tracers, double dt) {
    if (!tracers->count)
        return;
    const double *gravity = flow->def.gravity,
                 gravity_magnitude = sqrt(gravity[0] * gravity[0] + gravity[1] * gravity[1]);
    const uint64_t particle_seed =
        rn_splitmix64(flow->def.seed + RN_SEED_TRACERS + tracers->are_leaves);
    const Walls walls = rn_get_walls(flow);
    AdvectTracers args = {
        .velocity = flow->velocity,
        .sdf = walls.sdf,
        .origins = tracers->origins,
        .swarms = tracers->parameters,
        .state = tracers->state,
        .has_solids = walls.is_present,
        .are_leaves = tracers->are_leaves,
        .particle_seed = (int)(particle_seed >> 33),
        .step_seed = (int)(rn_splitmix64(particle_seed + (uint64_t)flow->model.step_count) >> 33),
        .dt = (float)dt,
        .sqrt_dt = (float)sqrt(dt),
        .inverse_dx = rn_divide_by_spacing(flow, 0, 1),
        .inverse_dy = rn_divide_by_spacing(flow, 1, 1),
        .down_x = gravity_magnitude > 0 ? (float)(gravity[0] / gravity_magnitude) : 0,
        .down_y = gravity_magnitude > 0 ? (float)(gravity[1] / gravity_magnitude) : -1};
    for (int side = 0; side < 4; side++)
        args.is_permeable[side] =
            rn_is_open_side(flow, side) || flow->def.boundary[side].type == RN_BOUNDARY_INFLOW;
    launch_advect_tracers(flow->model.device, rn_get_field_extent(tracers->state), &args);
}
