// The shallow-water model: defaults, storage and the table of callbacks.
#include "models/shallow/shallow.h"

#include <math.h>
#include <string.h>

#include "core/table.h"

static_assert((int)BOUNDARY_DISCHARGE == (int)RN_BOUNDARY_DISCHARGE &&
                  (int)BOUNDARY_RATING_CURVE == (int)RN_BOUNDARY_RATING_CURVE,
              "the kernels' names agree with the host's");

// Before validation, which asks whether there is friction.
static void select_ground_channels(RnShallow *shallow) {
    const RnShallowDef *def = &shallow->def;
    shallow->has_pressure = rn_is_value_set(&def->pressure) || def->hulls.count > 0;
    shallow->hulls.has_head_field = shallow->has_pressure;
    if (def->manning_field.values || def->friction_zones.count > 0)
        shallow->roughness_channel = shallow->has_pressure ? 3 : 1;
}

static bool has_dynamic_hull(const RnShallowDef *def) {
    for (int k = 0; k < def->hulls.count; k++)
        if (rn_is_dynamic(&def->hulls.items[k].dynamics))
            return true;
    return false;
}

static void reserve_storage(RnShallow *shallow) {
    RnStorage *storage = &shallow->model.storage;
    const RnShallowDef *def = &shallow->def;
    const int nx = shallow->grid.nx, ny = shallow->grid.ny;
    const int tracer_channels = def->foam.on + 2 * def->material.on;
    const int ground_channels = shallow->has_pressure ? 3 : 1;
    const bool has_roughness = shallow->roughness_channel > 0;
    const bool has_subgrid = shallow->subgrid.is_present;
    const int water_channels = !has_subgrid                                     ? 3
                               : def->infiltration.type == RN_INFILTRATION_NONE ? PEAK_DEPTH + 1
                                                                                : DATA_FRACTION + 1;
    rn_reserve_subgrid(shallow, ground_channels + has_roughness);
    rn_reserve_field_with_ghosts(storage, &shallow->water, nx, ny, water_channels,
                                 RN_SHALLOW_GHOST_ROWS);
    rn_reserve_field_with_ghosts(storage, &shallow->intermediate, nx, ny, 5, RN_SHALLOW_GHOST_ROWS);
    const int last_channel =
        ground_channels + has_roughness + has_subgrid * SUBGRID_GROUND_CHANNEL_COUNT;
    shallow->hulls.displacement_channel = has_dynamic_hull(def) ? last_channel : 0;
    rn_reserve_field_with_ghosts(storage, &shallow->ground, nx, ny,
                                 last_channel + has_dynamic_hull(def), RN_SHALLOW_GHOST_ROWS);
    rn_reserve_field_with_ghosts(storage, &shallow->flood_maps, nx, ny,
                                 MAP_ARRIVAL + (def->arrival_depth > 0), RN_GHOST_ROWS);
    rn_reserve_field_with_ghosts(storage, &shallow->edited_depth, 2, 1, 1, 1);
    rn_reserve_field_with_ghosts(storage, &shallow->tracers, tracer_channels ? nx : 1,
                                 tracer_channels ? ny : 1, rn_max_int(tracer_channels, 1),
                                 RN_SHALLOW_GHOST_ROWS);
    rn_reserve_field_with_ghosts(storage, &shallow->boundary_state,
                                 rn_max_int(rn_max_int(nx, ny), 2 * RN_MAX_SOURCES), SOURCE_ROW + 1,
                                 BOUNDARY_CHANNEL_COUNT, RN_GHOST_ROWS);

    const int block_word_count = rn_lay_out_blocks(shallow);
    rn_reserve_array(storage, &shallow->flags,
                     (uint64_t)block_word_count + rn_lay_out_geometry(shallow, block_word_count));
    rn_reserve_field_with_ghosts(storage, &shallow->cfl_speeds, nx + !rn_is_axis_closed(shallow, 0),
                                 shallow->blocks.count_y, 2, RN_GHOST_ROWS);
    rn_reserve_banks(shallow);
    rn_reserve_hull_loads(shallow);
    rn_reserve_reducer(&shallow->model.reduction, rn_max_int(ny, SOURCE_ROW + 1), storage);
}

static RnStatus create_host_state(RnShallow *shallow) {
    RnModel *model = &shallow->model;
    RnContext *context = model->device->context;
    RnShallowDef *def = &shallow->def;
    model->host_state_bytes =
        sizeof(RnShallowHostState) + (rn_get_cell_count(shallow) + 63) / 64 * 8;
    model->diagnostic_state_bytes = sizeof(RnVolumeBalance);
    model->host_state = rn_arena_allocate(context, &model->arena, model->host_state_bytes);
    if (!model->host_state)
        return RN_NO_MEMORY;
    RN_TRY(rn_copy_list_to_arena(model, (RnList *)&def->sources, sizeof(RnSource)));
    for (int k = 0; k < def->sources.count; k++)
        RN_TRY(rn_copy_table_to_arena(context, &model->arena,
                                      (RnTable *)&def->sources.items[k].discharge));
    for (int side = 0; side < 4; side++)
        RN_TRY(rn_copy_table_to_arena(context, &model->arena, &def->boundary[side].value));
    return rn_copy_table_to_arena(context, &model->arena, &def->rain);
}

// Dimensional defaults scale with the scene's lengths and gravity, by Froude similarity.
static void resolve_defaults(RnShallow *shallow) {
    RnShallowDef *def = &shallow->def;
    if (def->minimum_depth == 0)
        def->minimum_depth = fmax(1e-6 * shallow->min_spacing, 1e-12); // the key's lower limit
    if (def->flood_depth == 0)
        def->flood_depth = 0.01 * fmin(shallow->min_spacing, 1);
    if (def->material.limit == 0)
        def->material.limit = fmax(def->size[0], def->size[1]) / 3;
    if (def->pointer_radius == 0)
        def->pointer_radius = 0.1 * fmin(def->size[0], def->size[1]);
    if (isnan(def->pointer_strength))
        def->pointer_strength = 1.15 * sqrt(def->gravity / def->pointer_radius);
}

static RnStatus plan_model(RnModel *model, const void *definition) {
    RnShallow *shallow = (RnShallow *)model;
    const RnShallowDef *def = definition;
    shallow->def = *def;
    model->domain = rn_make_domain(2, def->cells, def->size, def->origin);
    model->seed = def->seed;
    model->fixed_step = def->step;
    model->body_key = "hulls";
    model->main_picture = "water";
    shallow->grid = rn_make_plane_grid(&model->domain);
    shallow->min_spacing = fmin(shallow->grid.spacing[0], shallow->grid.spacing[1]);
    resolve_defaults(shallow);
    select_ground_channels(shallow);

    RN_TRY(rn_validate_shallow_def(shallow));
    RN_TRY(rn_plan_fine_bed(shallow));
    reserve_storage(shallow);
    RN_TRY(create_host_state(shallow));
    rn_register_shallow_fields(shallow);
    RN_TRY(rn_validate_initial_fields(shallow));
    RN_TRY(rn_validate_roughness(shallow));
    RN_TRY(rn_plan_gridded_rain(shallow));
    RN_TRY(rn_plan_infiltration(shallow));
    RN_TRY(rn_validate_shallow_step(shallow));
    rn_set_elevation_datum(shallow);
    shallow->inflow_bounds = rn_compute_inflow_bounds(shallow);
    RN_TRY(rn_build_geometry(shallow));
    RN_TRY(rn_plan_hulls(shallow));
    return rn_plan_debris(shallow);
}

static void release_model(RnModel *model) {
    rn_release_face_lists((RnShallow *)model);
    rn_release_runoff((RnShallow *)model);
    rn_release_rain_series((RnShallow *)model);
    rn_reset_level_map((RnShallow *)model);
    rn_release(model->device->context, ((RnShallow *)model)->hulls.items);
}

static RnStepCost estimate_cost(const RnModel *, double cell_count) {
    return (RnStepCost){.cpu = 4.5e-9 * cell_count,
                        .synchronization = 150e-6,
                        .gpu = 0.1e-9 * cell_count,
                        .launch_overhead = 100e-6,
                        .gpu_start = 0.4};
}

const RnModelType rn_shallow_type = {
    .name = "shallow",
    .keys = &rn_shallow_keys,
    .def_size = sizeof(RnShallowDef),
    .size = sizeof(RnShallow),
    .dimensions = 2,
    .estimate_cost = estimate_cost,
    .plan = plan_model,
    .describe = rn_describe_shallow,
    .initialize = rn_initialize_shallow_state,
    .prepare_step = rn_prepare_gridded_rain,
    .step = rn_step_shallow,
    .choose_cycle_length = rn_choose_shallow_cycle_length,
    .reduce_cfl_speed = rn_reduce_shallow_cfl_speed,
    .compute_stable_step = rn_compute_shallow_time_step,
    .reduce_diagnostics = rn_measure_shallow,
    .compute_diagnostics = rn_compute_shallow_diagnostics,
    .apply_stroke = rn_apply_shallow_stroke,
    .on_field_written = rn_refresh_shallow_state,
    .host_state_codec = &rn_shallow_codec,
    .gauges = &rn_shallow_gauge_reader,
    .on_restored = rn_resume_shallow_state,
    .release = release_model,
    .sample = rn_sample_shallow_field,
    .compute_loads = rn_measure_hull_loads,
    .hash_host_state = rn_hash_hulls,
    .get_body = rn_get_hull_body,
    .set_body = rn_set_hull_body,
    .finish_edits = rn_finish_hull_edits,
};
