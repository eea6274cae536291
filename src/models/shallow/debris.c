// Seeding and time step of the debris.
#include "models/shallow/shallow.h"

#include <float.h>
#include <stdio.h>

#include "geometry/random_points.h"
#include "models/shallow/debris_kernels.h"

static_assert((int)STATUS_EXITED == (int)RN_DEBRIS_EXITED &&
                  (int)STATUS_AGROUND == (int)RN_DEBRIS_AGROUND,
              "the kernels' names agree with the host's");

enum { RANDOM_STREAM = 64 }; // after those of the terrain

// The cell is that of the stored coordinates, which may have been rounded up.
static bool is_open_cell(const void *user, const double cells[2]) {
    const RnShallow *shallow = user;
    const int i = (int)(float)cells[0], j = (int)(float)cells[1];
    return i < shallow->grid.nx && j < shallow->grid.ny &&
           !rn_is_solid(shallow, rn_get_cell_index(shallow, i, j));
}

static RnPointSampler make_sampler(const RnShallow *shallow, int group) {
    return (RnPointSampler){.grid = shallow->grid,
                            .seed = shallow->def.seed,
                            .stream = RANDOM_STREAM + group,
                            .accepts = is_open_cell,
                            .user = shallow};
}

// Seeding cannot fail later if it finds its first point now.
static RnStatus validate_group(const RnShallow *shallow, int index) {
    RnContext *context = shallow->model.device->context;
    const RnShape *shape = &shallow->def.debris.items[index].shape;
    char key[32];
    snprintf(key, sizeof key, "debris.%d", index);
    RN_TRY(rn_check_shape(context, key, shape, shallow->grid));
    RnPointSampler sampler = make_sampler(shallow, index);
    float x, y;
    if (rn_sample_points(&sampler, shape, 1, &x, &y))
        return RN_OK;
    return RN_INVALID_ARGUMENT(context, key,
                               "the shape of \"%s\" covers no open cell: it is outside the domain, "
                               "or inside \"solids\" or NODATA",
                               key);
}

RnStatus rn_plan_debris(RnShallow *shallow) {
    RnModel *model = &shallow->model;
    RnDebris *debris = &shallow->debris;
    const RnDebrisGroups *groups = &shallow->def.debris;
    int64_t count = 0;
    for (int k = 0; k < groups->count; k++)
        count += groups->items[k].count;
    if (count > RN_MAX_DEBRIS)
        return RN_INVALID_ARGUMENT(model->device->context, "debris",
                                   "\"debris\" has a total \"count\" of %lld, expected at most %d",
                                   (long long)count, RN_MAX_DEBRIS);
    for (int k = 0; k < groups->count; k++)
        RN_TRY(validate_group(shallow, k));
    if (count == 0)
        return RN_OK;
    debris->count = (int)count;
    rn_reserve_field_with_ghosts(&model->storage, &debris->state, POINTS_PER_ROW,
                                 rn_ceil_div(debris->count, POINTS_PER_ROW), DEBRIS_CHANNEL_COUNT,
                                 RN_GHOST_ROWS);
    rn_reserve_array(&model->storage, &debris->groups, (uint64_t)groups->count * GROUP_WORD_COUNT);
    model->fields[model->field_count++] = (RnModelField){"debris",
                                                         "m",
                                                         &debris->state,
                                                         DEBRIS_POSITION,
                                                         DEBRIS_VELOCITY,
                                                         .min_value = -2,
                                                         .max_value = RN_MAX_SHALLOW_CELLS + 2,
                                                         .point_count = debris->count,
                                                         .is_primary = true};
    model->fields[model->field_count++] = (RnModelField){"debris_motion",
                                                         "",
                                                         &debris->state,
                                                         DEBRIS_VELOCITY,
                                                         DEBRIS_GROUP - DEBRIS_VELOCITY,
                                                         .min_value = -FLT_MAX,
                                                         .max_value = FLT_MAX,
                                                         .is_hidden = true};
    model->overlay.debris = (RnPointList){&debris->state, debris->count};
    return RN_OK;
}

static void upload_group(RnShallow *shallow, int index) {
    const RnDebrisGroup *group = &shallow->def.debris.items[index];
    const float words[GROUP_WORD_COUNT] = {
        [GROUP_DRAFT] = (float)fmax(group->draft, shallow->def.minimum_depth),
        [GROUP_RESPONSE_TIME] = (float)group->response_time,
        [GROUP_RELEASE_TIME] = (float)group->release_time,
        [GROUP_WALK_SCALE] = (float)sqrt(6 * group->diffusivity),
        [GROUP_WIND_DRIFT] = (float)group->wind_drift[0],
        [GROUP_WIND_DRIFT + 1] = (float)group->wind_drift[1]};
    rn_write_words(shallow->model.device, shallow->debris.groups, (size_t)index * GROUP_WORD_COUNT,
                   words, GROUP_WORD_COUNT);
}

// The padding of the last row has exited, so it never moves.
RnStatus rn_seed_debris(RnShallow *shallow) {
    RnDevice *device = shallow->model.device;
    const RnDebris *debris = &shallow->debris;
    if (!debris->count)
        return RN_OK;
    const size_t plane_size = (size_t)rn_round_up(debris->count, POINTS_PER_ROW);
    float *planes = rn_allocate(device->context, 4 * plane_size * sizeof *planes);
    if (!planes)
        return RN_NO_MEMORY;
    float *statuses = planes + DEBRIS_STATUS * plane_size, *groups = statuses + plane_size;
    size_t next = 0;
    for (int k = 0; k < shallow->def.debris.count; k++) {
        const RnDebrisGroup *group = &shallow->def.debris.items[k];
        RnPointSampler sampler = make_sampler(shallow, k);
        rn_sample_points(&sampler, &group->shape, group->count, planes + next,
                         planes + plane_size + next);
        for (int point = 0; point < group->count; point++)
            groups[next++] = (float)k;
        upload_group(shallow, k);
    }
    for (; next < plane_size; next++)
        statuses[next] = STATUS_EXITED;
    rn_fill_rows(device, debris->state, 0, debris->state.ny, 0);
    rn_upload_field(device, rn_get_channels(debris->state, DEBRIS_POSITION, DEBRIS_VELOCITY),
                    planes, RN_NO_DUPLICATE_FACES);
    rn_upload_field(device, rn_get_channel(debris->state, DEBRIS_GROUP), groups,
                    RN_NO_DUPLICATE_FACES);
    rn_release(device->context, planes);
    return RN_OK;
}

void rn_advect_debris(RnShallow *shallow, double end_time, double dt) {
    const RnDebris *debris = &shallow->debris;
    if (!debris->count)
        return;
    rn_begin_phase(&shallow->model, "debris");
    const uint64_t seed = rn_splitmix64(shallow->def.seed + RANDOM_STREAM);
    AdvectDebris args = {
        .debris = debris->state,
        .water = shallow->water,
        .groups = debris->groups,
        .flags = shallow->flags,
        .barriers = rn_get_sampling_barriers(shallow),
        .end_time = (float)end_time,
        .dt = (float)dt,
        .step_seed = (int)(rn_splitmix64(seed + (uint64_t)shallow->model.step_count) >> 33)};
    for (int axis = 0; axis < 2; axis++) {
        args.is_periodic[axis] = rn_is_axis_periodic(shallow, axis);
        args.inverse_spacing[axis] = (float)(1 / shallow->grid.spacing[axis]);
    }
    for (int side = 0; side < 4; side++)
        args.is_open[side] = !rn_is_wall(shallow, side);
    RnExtent extent = rn_get_field_extent(debris->state);
    extent.extra_rows = 3;
    launch_advect_debris(shallow->model.device, extent, &args);
}
