// The definition's functions of time, and the limit that they put on the time step.
#include "models/flow/flow.h"

#include <math.h>

#include "core/table.h"
#include "models/flow/stability.h"

static constexpr double STEP_GROWTH = 0.08; // dt / time since the last disturbance

// Copies `count` tables into the arena, and lists those that have rows in `forcing_tables`.
static RnStatus add_forcing_tables(RnFlow *flow, const RnTable *tables, int count) {
    for (RnTable *table = (RnTable *)tables; table < tables + count; table++) {
        RN_TRY(rn_copy_table_to_arena(flow->model.device->context, &flow->model.arena, table));
        if (table->count)
            flow->forcing_tables[flow->forcing_table_count++] =
                (RnForcingTable){*table, rn_get_table_span(table)};
    }
    return RN_OK;
}

RnStatus rn_copy_flow_tables(RnFlow *flow) {
    RnModel *model = &flow->model;
    RnFlowDef *def = &flow->def;
    RN_TRY(rn_copy_list_to_arena(model, (RnList *)&def->winds, sizeof(RnWind)));
    RN_TRY(rn_copy_list_to_arena(model, (RnList *)&def->dye.emitters, sizeof(RnEmitter)));
    for (int k = 0; k < def->winds.count; k++)
        RN_TRY(add_forcing_tables(flow, def->winds.items[k].acceleration, 2));
    for (int k = 0; k < def->dye.emitters.count; k++)
        RN_TRY(rn_copy_table_to_arena(model->device->context, &model->arena,
                                      (RnTable *)&def->dye.emitters.items[k].rate));
    for (RnBoundary *side = def->boundary; side < def->boundary + 4; side++) {
        if (side->type != RN_BOUNDARY_PRESSURE)
            side->value = (RnTable){0};
        if (!side->heated)
            side->temperature = (RnTable){0};
        RN_TRY(add_forcing_tables(flow, &side->value, 1));
        RN_TRY(add_forcing_tables(flow, side->velocity, 2));
        RN_TRY(add_forcing_tables(flow, &side->temperature, 1));
    }
    return add_forcing_tables(flow, def->body_force, 2);
}

// Shortens `step` so that the table changes by at most 3% of its `span` in it. A past change by 40%
// counts as a disturbance.
static double limit_step_to_table(const RnTable *table, double span, double time, double step) {
    step = fmin(step, rn_find_table_change_time(table, time, step, 0.03 * span));
    return fmin(step, STEP_GROWTH *
                          rn_find_table_change_time(table, time, -step / STEP_GROWTH, 0.4 * span));
}

// A diffusively damped mode matters only for a few decay times. Steps that grow with the time since
// the last disturbance, and that resolve the tables, therefore resolve every remaining mode.
double rn_limit_step_to_transients(const RnFlow *flow, double max_step) {
    const double time = flow->model.time;
    const double undisturbed_time =
        flow->model.pointer.down ? 0 : time - rn_get_flow_host_state(flow)->disturbance_time;
    double step = fmin(STEP_GROWTH * undisturbed_time, max_step);
    for (int k = 0; k < flow->forcing_table_count; k++)
        step = limit_step_to_table(&flow->forcing_tables[k].table, flow->forcing_tables[k].span,
                                   time, step);
    const RnFlowSolid *solid = rn_get_first_solid(flow);
    for (int k = 0; k < flow->model.body_count; k++, solid = rn_get_next_solid(solid)) {
        for (int track = 0; track < RN_TRACK_COUNT; track++) {
            const RnTable table = rn_get_track(solid, track);
            step = limit_step_to_table(&table, solid->spans[track], time, step);
        }
    }
    return step;
}
