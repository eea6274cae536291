// The discrete surface forces on a drop do not cancel exactly, and particles beside a moving solid
// take a little more or less momentum than it gives. So the liquid's mean velocity is set to what
// gravity, damping and the reactions of the dynamic solids give.
#include "models/liquid/momentum.h"

#include "core/exact_math.h"
#include "models/liquid/adaptive/adaptive.h"
#include "models/liquid/energy_kernels.h"
#include "models/liquid/inlets.h"
#include "models/liquid/momentum_kernels.h"
#include "models/liquid/tension/tension.h"

// The diagnostics write their slots anew before each read.
enum { FIRST_SLOT = RN_LIQUID_SLOT_PARTICLES };

static_assert(FIRST_SLOT + MOMENTUM_SLOT_COUNT <= (int)RN_LIQUID_SLOT_COARSE,
              "result slots must not overlap");
static_assert((int)MOMENTUM_STEP_TAG == ENERGY_STEP_TAG &&
                  (int)MOMENTUM_WORD_COUNT <= ENERGY_WORD_COUNT,
              "rn_reset_energy_limiter must also reset the reference velocity");

bool rn_needs_momentum_correction(const RnLiquid *liquid) {
    return rn_is_surface_tension_resolved(liquid) || rn_has_dynamic_solids(liquid);
}

// The sides on which a touching liquid also gains or loses tangential momentum.
static int get_tangential_sides(const RnLiquid *liquid) {
    return liquid->grid.open_sides |
           (liquid->def.kinematic_viscosity > 0 ? rn_get_boundary_mask(liquid, RN_BOUNDARY_WALL)
                                                : 0);
}

static void compute_correction(RnLiquid *liquid, int step_tag, double dt) {
    RnModel *model = &liquid->model;
    const RnAdaptiveGrid *adaptive = &liquid->adaptive;
    if (adaptive->has_coarse_cells)
        rn_reduce_coarse_cells(liquid);

    const RnBodySet *bodies = &model->bodies;
    const Array table = bodies->count ? bodies->table : liquid->null_field.data;
    const RnReduction reduction =
        rn_begin_grid_reduction(&model->reduction, liquid->grid, MOMENTUM_RESULT_COUNT, 0);
    launch_sum_face_momentum(model->device, reduction.extent,
                             &(SumFaceMomentum){.grid = liquid->grid,
                                                .coarsening = rn_get_coarsening(liquid),
                                                .sdf = rn_get_liquid_sdf(liquid),
                                                .table = table,
                                                .has_solids = liquid->def.solids.count > 0,
                                                .has_dynamic_solids = bodies->count > 0,
                                                .tangential_sides = get_tangential_sides(liquid),
                                                .mass = liquid->mass,
                                                .velocity = liquid->velocity,
                                                .partials = reduction.partials});
    const double h = liquid->max_spacing;
    RnExtent one_workgroup = reduction.extent;
    one_workgroup.x = 1;
    launch_compute_momentum_correction(
        model->device, one_workgroup,
        &(ComputeMomentumCorrection){
            .final_pass = rn_make_final_pass(&reduction, model->reduction.results, FIRST_SLOT),
            .state = liquid->energy_limiter.data,
            .coarse_slot = adaptive->has_coarse_cells ? RN_LIQUID_SLOT_COARSE : -1,
            .table = table,
            .body_count = step_tag ? bodies->count : 0,
            .is_first_step = model->step_count == 0,
            .impulse_scale =
                (float)(h * h * h * h / rn_get_liquid_host_state(liquid)->particle_volume),
            .step_tag = step_tag,
            .decay_factor = (float)rn_exp_negative(liquid->def.damping * dt),
            .gravity_kick = rn_scale_to_float3(liquid->def.gravity, dt)});
}

void rn_record_initial_momentum(RnLiquid *liquid, double dt) {
    if (rn_needs_momentum_correction(liquid))
        compute_correction(liquid, 0, dt);
}

void rn_conserve_momentum(RnLiquid *liquid, double dt) {
    RnModel *model = &liquid->model;
    const RnAdaptiveGrid *adaptive = &liquid->adaptive;
    if (rn_get_max_inlet_speed(liquid, dt) > 0 && !model->device->is_dry_run)
        return;
    compute_correction(liquid, rn_get_step_tag(model), dt);
    ShiftVelocity shift = {.results = model->reduction.results,
                           .velocity = liquid->velocity,
                           .first_slot = FIRST_SLOT};
    launch_shift_velocity(model->device, rn_get_page_extent(&liquid->blocks), &shift);
    shift.velocity = adaptive->grids.coarse_state;
    if (adaptive->has_coarse_cells)
        launch_shift_velocity(model->device, rn_get_page_extent(&liquid->coarse_blocks), &shift);
}
