// The liquid model: its definition, its storage and its entry points.
#include "models/liquid/liquid.h"

#include <math.h>

#include "grid/fields.h"
#include "models/liquid/adaptive/adaptive.h"
#include "models/liquid/blocks.h"
#include "models/liquid/bodies/body_list.h"
#include "models/liquid/energy.h"
#include "models/liquid/feedback.h"
#include "models/liquid/foam.h"
#include "models/liquid/forces.h"
#include "models/liquid/objects/edit.h"
#include "models/liquid/output.h"
#include "models/liquid/particles.h"
#include "models/liquid/step.h"
#include "models/liquid/tension/tension.h"
#include "models/liquid/time_step.h"

Float3 rn_scale_to_float3(const double v[3], double factor) {
    return (Float3){{(float)(v[0] * factor), (float)(v[1] * factor), (float)(v[2] * factor)}};
}

Float3 rn_convert_point_to_cells(const RnLiquid *liquid, const double point[3]) {
    Float3 cells;
    for (int axis = 0; axis < 3; axis++)
        cells.xyz[axis] = (float)rn_convert_to_cells(liquid, axis, point[axis]);
    return cells;
}

static void initialize_grid(RnLiquid *liquid) {
    RnModel *model = &liquid->model;
    const RnLiquidDef *def = &liquid->def;
    model->domain = rn_make_domain(3, def->cells, def->size, def->origin);
    for (int axis = 0; axis < 3; axis++) {
        liquid->grid.cells[axis] = model->domain.local.cells[axis];
        liquid->spacing[axis] = def->size[axis] / def->cells[axis];
        liquid->max_spacing = fmax(liquid->max_spacing, liquid->spacing[axis]);
    }
    for (int axis = 0; axis < 3; axis++)
        liquid->grid.inverse_spacing[axis] = (float)(liquid->max_spacing / liquid->spacing[axis]);
    const double *h = liquid->spacing;
    liquid->min_spacing = fmin(h[0], fmin(h[1], h[2]));
    liquid->cell_volume = h[0] * h[1] * h[2];
    liquid->gravity = rn_get_length(def->gravity);
    const double capillary_energy = def->surface_tension / (def->density * liquid->max_spacing);
    liquid->capillary_speed = sqrt(capillary_energy);
    liquid->wave_speed = sqrt(liquid->gravity * liquid->max_spacing + capillary_energy);
    if (liquid->gravity > 0)
        liquid->up = rn_scale_to_float3(def->gravity, -1 / liquid->gravity);
    liquid->grid.tile_shift = FINE_TILE_SHIFT;
    liquid->grid.open_sides = rn_get_boundary_mask(liquid, RN_BOUNDARY_OPEN);
}

Box3 rn_compute_index_box(const RnLiquid *liquid, const double low[3], const double high[3],
                          double margin) {
    Box3 box;
    for (int axis = 0; axis < 3; axis++) {
        const double node_count = liquid->def.cells[axis] + 1, origin = liquid->def.origin[axis];
        const double reach = margin * liquid->max_spacing, h = liquid->spacing[axis];
        box.first[axis] = (int)fmin(fmax((low[axis] - reach - origin) / h, 0), node_count - 1);
        box.end[axis] =
            (int)fmin(fmax((high[axis] + reach - origin) / h + 1, box.first[axis] + 1), node_count);
    }
    box.first[0] -= box.first[0] % RN_MAX_VECTOR_WIDTH;
    box.end[0] = rn_min_int(rn_round_up(box.end[0], RN_MAX_VECTOR_WIDTH), liquid->def.cells[0] + 1);
    return box;
}

static RnStatus allocate_host_state(RnLiquid *liquid) {
    RnModel *model = &liquid->model;
    RnContext *context = model->device->context;
    const RnLiquidDef *def = &liquid->def;
    model->diagnostic_state_bytes = model->host_state_bytes = sizeof(RnLiquidHostState);
    model->host_state = rn_arena_allocate(context, &model->arena, model->host_state_bytes);
    liquid->placed_forms =
        rn_arena_allocate(context, &model->arena,
                          (size_t)(def->solids.count + def->liquid.count) * sizeof(RnPosedForm));

    return model->host_state && liquid->placed_forms ? RN_OK : RN_NO_MEMORY;
}

static RnStatus reserve_storage(RnLiquid *liquid) {
    RnStorage *storage = &liquid->model.storage;
    RnBlockTable *blocks = &liquid->blocks;
    static const float UNKNOWN[3] = {UNKNOWN_VELOCITY, UNKNOWN_VELOCITY, UNKNOWN_VELOCITY};
    RN_TRY(rn_reserve_composite_multigrid(&liquid->multigrid, &liquid->model.arena));
    rn_add_sparse_field(blocks, &liquid->indicator, 1, RN_SPARSE_SCRATCH, nullptr);
    rn_add_sparse_field(blocks, &liquid->mass, 3, RN_SPARSE_SCRATCH, nullptr);
    rn_add_sparse_field(blocks, &liquid->new_velocity, 3, RN_SPARSE_SCRATCH, UNKNOWN);
    rn_add_sparse_field(blocks, &liquid->velocity, 3, RN_SPARSE_STATE, UNKNOWN);
    rn_add_sparse_field(blocks, &liquid->correction, 3, RN_SPARSE_STATE, nullptr);
    rn_add_sparse_field(blocks, &liquid->pressure, 1, RN_SPARSE_STATE, nullptr);
    rn_add_sparse_field(blocks, &liquid->density, 1, RN_SPARSE_STATE, nullptr);
    rn_reserve_array(storage, &liquid->null_field.data, 1);
    RN_TRY(rn_reserve_liquid_particles(liquid));
    RN_TRY(rn_reserve_viscosity(liquid));
    rn_reserve_transfer(liquid);
    rn_reserve_surface_tension(liquid);
    rn_reserve_foam(liquid);
    rn_reserve_energy_limiter(liquid);
    rn_reserve_coarse_grid(liquid);
    rn_reserve_feedback(liquid);
    rn_reserve_output(liquid);
    rn_reserve_reducer(&liquid->model.reduction,
                       rn_max_int((liquid->grid.cells[1] + 1) * (liquid->grid.cells[2] + 1),
                                  rn_get_max_particle_capacity(liquid) / PARTICLES_PER_ROW),
                       storage);
    return rn_fit_obstacle_storage(liquid);
}

static RnStatus plan_liquid(RnModel *model, const void *definition) {
    RnLiquid *liquid = (RnLiquid *)model;
    liquid->def = *(const RnLiquidDef *)definition;
    initialize_grid(liquid);
    model->seed = liquid->def.seed;
    model->fixed_step = model->nominal_step = liquid->def.step;
    model->main_picture = "liquid";
    model->body_key = "solids";
    RN_TRY(rn_import_liquid_definition(liquid));
    rn_initialize_liquid_bodies(liquid);
    RN_TRY(rn_assign_liquid_bodies(liquid, 0, true));
    RN_TRY(rn_validate_liquid_time_step(liquid));
    rn_configure_adaptivity(liquid);
    RN_TRY(rn_configure_blocks(liquid));
    rn_plan_composite_multigrid(&liquid->multigrid, liquid->grid.cells, liquid->spacing,
                                &liquid->coarse_blocks);
    RN_TRY(allocate_host_state(liquid));
    rn_select_initial_coarse_blocks(liquid);
    RN_TRY(rn_compute_initial_coarse_cells(liquid));
    RN_TRY(rn_count_initial_particles(liquid));
    rn_select_initial_fine_blocks(liquid);
    RN_TRY(reserve_storage(liquid));
    rn_register_liquid_fields(liquid);

    return RN_OK;
}

static void release_liquid(RnModel *model) {
    RnLiquid *liquid = (RnLiquid *)model;
    rn_release(model->device->context, liquid->adaptive.initial.row_starts);
    rn_release_feedback(liquid);
    rn_release_objects(liquid);
}

static uint64_t hash_host_state(const RnModel *model) {
    return rn_hash_object_edits((const RnLiquid *)model, 0);
}

static void finish_restore(RnModel *model) {
    RnLiquid *liquid = (RnLiquid *)model;
    if (!rn_is_subset(&liquid->blocks.shape, liquid->blocks.stored_mask,
                      liquid->selection.restored_fine_mask))
        rn_prolong_interior(liquid);
    rn_clear_composite_fields(&liquid->multigrid);
    rn_clear_stress_fields(&liquid->viscosity.solver);
    rn_read_restored_feedback(liquid);
    rn_clamp_particles(&liquid->particles);
    liquid->total_count_bound = liquid->max_particle_count;
    rn_rasterize_obstacles(liquid);
}

static RnStepCost estimate_cost(const RnModel *, double cell_count) {
    return (RnStepCost){.cpu = 90e-9 * cell_count,
                        .synchronization = 1300e-6,
                        .gpu = 2.5e-9 * cell_count,
                        .launch_overhead = 700e-6,
                        .gpu_start = 0.8};
}

const RnModelType rn_liquid_type = {
    .name = "liquid",
    .keys = &rn_liquid_keys,
    .def_size = sizeof(RnLiquidDef),
    .size = sizeof(RnLiquid),
    .dimensions = 3,
    .has_mesh = true,
    .estimate_cost = estimate_cost,
    .plan = plan_liquid,
    .describe = rn_describe_liquid,
    .initialize = rn_initialize_liquid,
    .step = rn_step_liquid,
    .reduce_cfl_speed = rn_reduce_liquid_cfl_speed,
    .compute_stable_step = rn_compute_liquid_time_step,
    .reduce_diagnostics = rn_reduce_liquid_diagnostics,
    .compute_diagnostics = rn_compute_liquid_diagnostics,
    .apply_stroke = rn_apply_liquid_stroke,
    .sample = rn_sample_liquid_field,
    .prepare_step = rn_prepare_liquid_step,
    .host_state_codec = &rn_liquid_codec,
    .hash_host_state = hash_host_state,
    .on_restored = finish_restore,
    .release = release_liquid,
    .compute_loads = rn_measure_obstacle_loads,
    .get_body = rn_get_liquid_body,
    .set_body = rn_set_solid_body,
    .finish_edits = rn_rasterize_edited_obstacles,
    .prepare_drawing = rn_prepare_liquid_picture,
    .draw = rn_render_liquid,
};
