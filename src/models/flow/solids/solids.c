// Moves the solids, and updates the fields that depend on them.
#include "models/flow/flow.h"

#include <math.h>
#include <string.h>

#include "core/table.h"
#include "grid/fields.h"
#include "models/flow/solids/solids_kernels.h"

static const RnExtent GHOST_FILL_EXTENT = {.x = 2, .shared_words = 2, .workgroup_size = 256};

static RnStatus reserve_raster(RnFlow *flow) {
    RnModel *model = &flow->model;
    RnFlowSolids *solids = &flow->solids;
    RnContext *context = model->device->context;
    if (!solids->host_table)
        solids->host_table = rn_arena_allocate(
            context, &model->arena, (size_t)RN_MAX_SOLIDS * SOLID_WORD_COUNT * sizeof(float));
    if (!solids->footprints)
        solids->footprints =
            rn_arena_allocate(context, &model->arena, RN_MAX_SOLIDS * sizeof(RnSolidFootprint));
    if (!solids->items)
        solids->items = (const RnFlowSolid **)rn_arena_allocate(
            context, &model->arena, RN_MAX_SOLIDS * sizeof *solids->items);
    if (!solids->host_table || !solids->footprints || !solids->items)
        return RN_NO_MEMORY;
    RN_TRY(rn_create_raster(context, flow->grid, flow->periodic_axes, &solids->raster));
    rn_reserve_field_with_ghosts(&model->storage, &solids->sdf, flow->grid.nx, flow->grid.ny, 2,
                                 SDF_GHOST_COUNT);
    rn_reserve_array(&model->storage, &solids->table, (uint64_t)RN_MAX_SOLIDS * SOLID_WORD_COUNT);
    rn_reserve_array(&model->storage, &solids->vertices,
                     (uint64_t)RN_MAX_SOLID_VERTICES * VERTEX_WORD_COUNT);
    rn_reserve_array(&model->storage, &model->loads, (uint64_t)RN_MAX_SOLIDS * RN_LOAD_WORDS);
    if (rn_has_dye(flow))
        rn_reserve_field(&model->storage, &flow->dye_mask, flow->dye.nx, flow->dye.ny, 1,
                         flow->periodic_axes);
    if (!flow->has_multigrid)
        rn_reserve_flow_multigrid(flow);
    return RN_OK;
}

void rn_index_solids(RnFlow *flow, const RnFlowSolid *first, int count) {
    for (int k = 0; k < count && flow->solids.items; k++, first = rn_get_next_solid(first))
        flow->solids.items[k] = first;
}

RnStatus rn_reserve_solids(RnFlow *flow, const RnFlowSolid *first, int count) {
    RnFlowSolids *solids = &flow->solids;
    if (count && !solids->raster.band_values)
        RN_TRY(reserve_raster(flow));
    if (solids->motion.nx || !rn_has_moving_solid(first, count, (double[2]){0}))
        return RN_OK;
    rn_reserve_field(&flow->model.storage, &solids->motion, flow->grid.nx, flow->grid.ny, 2,
                     flow->periodic_axes);
    return rn_grow_regions(flow->model.device->context, &solids->raster, &solids->regions);
}

RnStatus rn_allocate_solids(RnFlow *flow, const RnFlowSolid *first, int count) {
    RnFlowSolids *solids = &flow->solids;
    const bool had_raster = solids->raster.band_values, had_multigrid = flow->has_multigrid;
    const Field motion = solids->motion;
    const int previous_tiling_count = flow->model.storage.workgroup_extent_count;
    RnStatus status = rn_reserve_solids(flow, first, count);
    if (status == RN_OK)
        status = rn_storage_allocate(&flow->model.storage);
    if (status == RN_OK && !had_raster && solids->raster.band_values)
        rn_rasterize_solids(flow); // The previous state: no bodies.
    if (status == RN_OK)
        return RN_OK;
    if (!had_raster)
        rn_destroy_raster(flow->model.device->context, &solids->raster);
    flow->has_multigrid = had_multigrid;
    flow->model.storage.count = flow->model.storage.allocated_count;
    flow->model.storage.workgroup_extent_count = previous_tiling_count;
    solids->motion = motion;
    return status;
}

void rn_release_solids(RnFlow *flow) {
    rn_destroy_raster(flow->model.device->context, &flow->solids.raster);
    rn_destroy_regions(flow->model.device->context, &flow->solids.regions);
    rn_release(flow->model.device->context, flow->dynamics.host_shapes);
}

Walls rn_get_walls(const RnFlow *flow) {
    const bool present = flow->model.body_count > 0, moving = flow->solids.is_moving;
    const bool has_dynamic_solids = rn_has_dynamic_bodies(flow);
    Box3 nodes = has_dynamic_solids ? rn_get_all_nodes(&flow->solids.raster) : (Box3){};
    for (int k = 0; k < flow->model.body_count && !has_dynamic_solids; k++)
        nodes = rn_merge_boxes(nodes, flow->solids.footprints[k].nodes);
    return (Walls){.sdf = present ? flow->solids.sdf : flow->placeholder,
                   .motion = moving ? flow->solids.motion : flow->placeholder,
                   .is_present = present,
                   .is_moving = moving,
                   .solid_nodes = {{nodes.first[0], nodes.first[1]}, {nodes.end[0], nodes.end[1]}}};
}

BodyTable rn_get_body_table(const RnFlow *flow) {
    return (BodyTable){
        .table = flow->solids.table,
        .period_x = flow->periodic_axes & PERIODIC_X ? (float)flow->grid.nx : NON_PERIODIC_LENGTH,
        .period_y = flow->periodic_axes & PERIODIC_Y ? (float)flow->grid.ny : NON_PERIODIC_LENGTH};
}

void rn_convert_cut_faces(RnFlow *flow, int mode, int components, double max_speed) {
    if (flow->model.body_count)
        launch_convert_cut_faces(flow->model.device, rn_get_face_extent(flow),
                                 &(ConvertCutFaces){.walls = rn_get_walls(flow),
                                                    .velocity = flow->velocity,
                                                    .mode = mode,
                                                    .components = components,
                                                    .max_speed = (float)max_speed});
}

void rn_compute_fluid_mask(RnFlow *flow, Field mask, bool includes_heated) {
    launch_compute_fluid_mask(
        flow->model.device, rn_get_field_extent(mask),
        &(ComputeFluidMask){.sdf = flow->solids.sdf,
                            .mask = mask,
                            .ratio_x = (float)((double)flow->grid.nx / mask.nx),
                            .ratio_y = (float)((double)flow->grid.ny / mask.ny),
                            .includes_heated = includes_heated});
    rn_fill_zero_gradient_ghosts(flow, mask);
}

static void upload_table(RnFlow *flow, double time, float prediction) {
    RnFlowSolids *solids = &flow->solids;
    const RnFlowSolid *solid = rn_get_first_solid(flow);
    for (ptrdiff_t k = 0; k < flow->model.body_count; k++, solid = rn_get_next_solid(solid)) {
        float *words = solids->host_table + k * SOLID_WORD_COUNT;
        const Box3 nodes = solids->footprints[k].nodes;
        const RnTable temperature = rn_get_track(solid, RN_TRACK_TEMPERATURE);
        words[SOLID_TEMPERATURE] = (float)(rn_interpolate_table(&temperature, time) -
                                           rn_get_flow_host_state(flow)->temperature_datum);
        if (solid->body.type == RN_BODY_DYNAMIC)
            continue;
        const RnPosedOutline outline = rn_pose_solid(&solids->raster, solid);
        for (int axis = 0; axis < 2; axis++) {
            words[SOLID_PIVOT + axis] = (float)outline.pivot[axis];
            words[SOLID_VELOCITY + axis] = (float)solid->body.linear_velocity[axis];
            words[SOLID_VELOCITY_GRADIENT + axis] =
                (float)((axis ? 1 : -1) * solid->body.angular_velocity[2] *
                        flow->grid.spacing[!axis]);
            words[SOLID_NODES + axis] = (float)nodes.first[axis];
            words[SOLID_NODES + 2 + axis] = (float)nodes.end[axis];
        }
    }
    if (flow->model.body_count)
        rn_write_words(flow->model.device, solids->table, 0, solids->host_table,
                       flow->model.body_count * SOLID_WORD_COUNT);
    if (rn_has_dynamic_bodies(flow))
        rn_publish_dynamic_solids(flow, BODY_VELOCITY, prediction);
}

void rn_upload_body_table(RnFlow *flow, double time) {
    upload_table(flow, time, 0);
}

// Updates the fields that depend on the signed distances and the body velocities.
static void update_derived_fields(RnFlow *flow, double time, float prediction) {
    RnFlowSolids *solids = &flow->solids;
    RnDevice *device = flow->model.device;
    upload_table(flow, time, prediction);
    if (rn_has_dynamic_bodies(flow))
        rn_rasterize_dynamic_solids(flow);
    if (solids->is_raster_dirty || rn_has_dynamic_bodies(flow)) {
        launch_fill_sdf_ghosts(
            device, GHOST_FILL_EXTENT,
            &(FillSdfGhosts){.sdf = solids->sdf, .periodic_axes = flow->periodic_axes});
        if (rn_has_dye(flow))
            rn_compute_fluid_mask(flow, flow->dye_mask, false);
        solids->is_raster_dirty = flow->has_pressure_matrix = false;
    }
    if (solids->is_moving) {
        launch_compute_solid_velocity(device, rn_get_face_extent(flow),
                                      &(ComputeSolidVelocity){.sdf = solids->sdf,
                                                              .bodies = rn_get_body_table(flow),
                                                              .motion = solids->motion});
        rn_fill_zero_gradient_ghosts(flow, solids->motion);
    }
    if (solids->are_profiles_dirty ||
        (!solids->is_on_device && rn_has_moving_prescribed_solid(solids)))
        rn_update_boundary_profiles(flow);
    solids->are_profiles_dirty = false;
    flow->model.overlay.solid_distances = flow->model.body_count ? &solids->sdf : nullptr;
}

void rn_rebuild_solids(RnFlow *flow) {
    if (flow->solids.raster.band_values)
        rn_rasterize_solids(flow);
    flow->solids.are_profiles_dirty = true;
    flow->solids.has_pending_states = false;
    update_derived_fields(flow, flow->model.time, 0);
}

static void extrapolate_into_solids(RnFlow *flow, Field field, float decay_factor) {
    const Field extrapolated = rn_get_channel(flow->stage, 0);
    launch_extrapolate_into_solids(flow->model.device, rn_get_field_extent(field),
                                   &(ExtrapolateIntoSolids){.sdf = flow->solids.sdf,
                                                            .field = field,
                                                            .extrapolated = extrapolated,
                                                            .decay_factor = decay_factor});
    rn_copy_field(flow->model.device, extrapolated, field);
}

void rn_begin_body_update(RnFlow *flow) {
    if (!flow->model.body_count)
        return;
    rn_convert_cut_faces(flow, CONVERT_TO_VELOCITIES, RN_BOTH_COMPONENTS, 0);
    extrapolate_into_solids(flow, flow->pressure, 0);
    if (flow->has_heat)
        extrapolate_into_solids(flow, flow->temperature, 1);
}

void rn_end_body_update(RnFlow *flow, double time, float prediction) {
    update_derived_fields(flow, time, prediction);
    rn_convert_cut_faces(flow, CONVERT_TO_MEANS, RN_BOTH_COMPONENTS, 0);
    rn_impose_solid_temperatures(flow);
    rn_fill_state_ghosts(flow, flow->model.time);
}

// A step uses the solids' poses at its end.
void rn_move_solids(RnFlow *flow, double dt) {
    const double time = flow->model.time;
    const bool has_dynamic_solids = rn_has_dynamic_bodies(flow);
    bool has_temperature_table = false;
    int all_changes = 0;
    RnFlowSolid *solid = rn_get_first_solid(flow);
    for (int k = 0; k < flow->model.body_count && !flow->model.device->is_dry_run;
         k++, solid = rn_get_next_solid(solid)) {
        has_temperature_table = has_temperature_table || solid->row_counts[RN_TRACK_TEMPERATURE];
        const int changes = rn_advance_solid(solid, time, time + dt) &
                            ~(rn_is_axisymmetric(solid) ? RN_BODY_ROTATED : 0);
        if (solid->body.type == RN_BODY_KINEMATIC && has_dynamic_solids)
            rn_write_body_state(&flow->model.bodies, k, &solid->body);
        RnSolidFootprint *footprint = &flow->solids.footprints[k];
        footprint->swept = (Box3){0};
        if (changes & ~RN_BODY_ACCELERATED) {
            const Box3 previous = footprint->nodes;
            footprint->nodes = rn_get_solid_nodes(&flow->solids.raster, solid);
            footprint->swept = rn_merge_boxes(previous, footprint->nodes);
        }
        all_changes |= changes;
    }
    if (all_changes || has_dynamic_solids) {
        rn_begin_momentum_balance(flow);
        rn_begin_body_update(flow);
        if (has_dynamic_solids)
            rn_move_dynamic_solids(flow, dt);
        if (all_changes)
            rn_rasterize_moved_solids(flow);
        rn_end_body_update(flow, time + dt, rn_get_prediction_factor(flow));
    } else if (has_temperature_table) {
        rn_upload_body_table(flow, time + dt);
        rn_impose_solid_temperatures(flow);
        rn_fill_temperature_ghosts(flow, flow->temperature, time);
    }
}
