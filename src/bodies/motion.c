// Launches the equations of motion of a body set.
#include "bodies/body_set.h"

#include <math.h>

static void get_periods(const RnBodyWorld *world, float periods[3]) {
    for (int axis = 0; axis < 3; axis++)
        periods[axis] =
            world->periodic_axes >> axis & 1 ? (float)(world->size[axis] / world->unit) : 0;
}

static void launch_integration(const RnBodySet *set, int first, int end, double dt) {
    IntegrateBodyPoses args = {.table = set->table, .first = first, .end = end, .dt = (float)dt};
    get_periods(&set->world, args.periods);
    rn_flush_body_states(set);
    if (first < end)
        launch_integrate_body_poses(set->storage->device, rn_get_body_lane_extent(end - first),
                                    &args);
}

void rn_derive_body_words(const RnBodySet *set, int first, int end) {
    launch_integration(set, first, end, 0);
}

void rn_integrate_body_poses(RnBodySet *set, double dt) {
    launch_integration(set, 0, set->count, dt);
}

void rn_accelerate_bodies(RnBodySet *set, double dt, Array error_flag, int step_tag) {
    AccelerateBodies args = {.table = set->table,
                             .error_flag = error_flag,
                             .count = set->count,
                             .dt = (float)dt,
                             .buoyancy = set->world.is_immersed,
                             .step_tag = step_tag};
    get_periods(&set->world, args.periods);
    for (int axis = 0; axis < 3; axis++)
        args.gravity[axis] = (float)(set->world.gravity[axis] / set->world.unit);
    set->contacts.interval = dt;
    if (set->count)
        launch_accelerate_bodies(set->storage->device, rn_get_body_lane_extent(set->count), &args);
}

// A step that is shorter than the lead changes only a part of it.
void rn_update_body_lead(const RnBodySet *set, int first, int end, int mode, double fraction) {
    launch_update_body_lead(set->storage->device, rn_get_body_lane_extent(end - first),
                            &(UpdateBodyLead){.table = set->table,
                                              .first = first,
                                              .end = end,
                                              .mode = mode,
                                              .fraction = (float)fmin(fraction, 1),
                                              .retention = (float)(1 - 1 / fmax(fraction, 1))});
}

void rn_reduce_body_speed(const RnBodySet *set, Array results, int slot, double scale) {
    ReduceBodySpeed args = {
        .table = set->table,
        .result = {.values = results, .first = slot, .pitch = 1, .quantity_count = 1},
        .count = set->count,
        .scale = (float)(scale * set->world.unit),
        .axis_count = set->world.has_unlimited_height ? 2 : 3};
    for (int axis = 0; axis < 3; axis++)
        args.size[axis] = (float)(set->world.size[axis] / set->world.unit + 1);
    if (set->count)
        launch_reduce_body_speed(set->storage->device, rn_get_body_speed_extent(), &args);
}
