// Limits the total energy of an unforced liquid.
//
// Operator splitting, extrapolation and the density correction each have energy errors of either
// sign, which on a coarse grid can exceed the transfer's dissipation. If the energy would rise
// above its minimum so far, the velocity is scaled down to compensate.
#include "models/liquid/energy.h"

#include "grid/fields.h"
#include "models/liquid/adaptive/adaptive.h"
#include "models/liquid/energy_kernels.h"

// Noise in the center of mass: rounding of the sums, as a fraction of the domain size, and particle
// exchange with particle-free cells, in cells.
static constexpr double ROUNDING_NOISE = 3e-7;
static constexpr double EXCHANGE_NOISE = 0.1;

// Near a solid, the center of mass has a reversible error of up to 0.02 cells. The limiter is off
// for kinetic energies below that of this lift, in cells, where it would mostly remove that error.
static constexpr double MIN_KINETIC_AMONG_SOLIDS = 0.25;

static_assert(RN_LIQUID_SLOT_ENERGY + ENERGY_RESULT_COUNT <= (int)RN_LIQUID_SLOT_ONE,
              "result slots must not overlap");

void rn_reserve_energy_limiter(RnLiquid *liquid) {
    liquid->energy_limiter = rn_get_row_layout(ENERGY_WORD_COUNT);
    rn_reserve_array(&liquid->model.storage, &liquid->energy_limiter.data, ENERGY_WORD_COUNT);
}

void rn_reset_energy_limiter(RnLiquid *liquid) {
    rn_write_words(liquid->model.device, liquid->energy_limiter.data, ENERGY_STEP_TAG, &(int){0},
                   1);
}

void rn_limit_energy(RnLiquid *liquid) {
    RnModel *model = &liquid->model;
    const RnAdaptiveGrid *adaptive = &liquid->adaptive;
    const double particle_count = rn_estimate_particle_count(liquid);
    // In J/kg: of a lift by one cell, and across the domain.
    const double cell_energy = liquid->gravity * liquid->max_spacing,
                 lift_energy = rn_project_box(model->domain.size, liquid->def.gravity);
    PotentialWeights potential = {
        .per_speed = rn_scale_to_float3(liquid->def.gravity,
                                        -rn_get_liquid_host_state(liquid)->velocity_lead)};
    for (int axis = 0; axis < 3; axis++)
        potential.per_cell.xyz[axis] = (float)(-liquid->def.gravity[axis] * liquid->spacing[axis]);
    if (adaptive->has_coarse_cells)
        rn_reduce_coarse_cells(liquid);

    const RnReduction reduction =
        rn_begin_grid_reduction(&model->reduction, liquid->grid, ENERGY_RESULT_COUNT, 0);
    launch_sum_face_energy(model->device, reduction.extent,
                           &(SumFaceEnergy){.grid = liquid->grid,
                                            .coarsening = rn_get_coarsening(liquid),
                                            .mass = liquid->mass,
                                            .velocity = liquid->velocity,
                                            .displacement = liquid->correction,
                                            .potential = potential,
                                            .partials = reduction.partials});
    RnExtent one_workgroup = reduction.extent;
    one_workgroup.x = 1;
    launch_compute_velocity_scale(
        model->device, one_workgroup,
        &(ComputeVelocityScale){
            .final_pass =
                rn_make_final_pass(&reduction, model->reduction.results, RN_LIQUID_SLOT_ENERGY),
            .state = liquid->energy_limiter.data,
            .potential = potential,
            .coarse_slot = adaptive->has_coarse_cells ? RN_LIQUID_SLOT_COARSE : -1,
            .step_tag = rn_get_step_tag(model),
            .min_kinetic = liquid->def.solids.count
                               ? (float)(MIN_KINETIC_AMONG_SOLIDS * cell_energy * particle_count)
                               : 0,
            .noise = (float)(ROUNDING_NOISE * lift_energy * particle_count),
            .exchange_noise = (float)(EXCHANGE_NOISE * cell_energy)});

    ScaleVelocity scaling = {.state = liquid->energy_limiter.data, .velocity = liquid->velocity};
    launch_scale_velocity(model->device, rn_get_page_extent(&liquid->blocks), &scaling);
    scaling.velocity = adaptive->grids.coarse_state;
    if (adaptive->has_coarse_cells)
        launch_scale_velocity(model->device, rn_get_page_extent(&liquid->coarse_blocks), &scaling);
}
