// The pressure projection, and the detection of a compressed sealed volume.
#include "models/liquid/pressure.h"

#include <float.h>
#include <math.h>

#include "bodies/coupling.h"
#include "grid/child_pages.h"
#include "models/liquid/adaptive/adaptive.h"
#include "models/liquid/pressure_kernels.h"

// Limits for a sealed liquid: the volume that solids may displace, in cells of the domain's length,
// and the relative density that inlets may add. The grid cannot resolve an air gap of half a cell.
static constexpr double MAX_VOLUME_LOSS = 0.3;
static constexpr double MAX_MEAN_EXCESS = 0.03;

RnPcgOptions rn_get_liquid_pcg_options(RnLiquid *liquid, RnLiquidSolve kind) {
    return (RnPcgOptions){.results = liquid->model.reduction.results,
                          .scale_slot = RN_LIQUID_SLOT_ONE,
                          .iterations_slot =
                              kind == RN_LIQUID_PRESSURE ? RN_LIQUID_SLOT_ITERATIONS : -1,
                          .error_flag = liquid->model.error_flag,
                          .step_tag = rn_get_step_tag(&liquid->model),
                          .kind = (int)kind};
}

void rn_prepare_solver(RnLiquid *liquid, bool has_coarse_cells) {
    const float *w = liquid->grid.inverse_spacing;
    rn_build_composite_levels(&liquid->multigrid, (float[3]){w[0] * w[0], w[1] * w[1], w[2] * w[2]},
                              has_coarse_cells);
}

// Gravity alone causes a divergence of g dt at the floor, which is the minimum reference residual.
// Viscosity reduces that divergence, as it does the speed of a creeping flow.
static void solve_pressure(RnLiquid *liquid, double dt, bool moves_solids) {
    RnPcgOptions options = rn_get_liquid_pcg_options(liquid, RN_LIQUID_PRESSURE);
    options.min_relative_tolerance = (float)liquid->def.pressure_tolerance;
    options.min_absolute_tolerance = (float)(liquid->def.pressure_tolerance * liquid->gravity * dt /
                                             fmax(0.1 * liquid->viscosity.diffusion_number, 1));
    if (moves_solids)
        options.term = rn_get_coupling_term(&liquid->model.bodies);
    rn_solve_composite(&liquid->multigrid, &options);
    if (moves_solids)
        rn_apply_body_pressure(&liquid->model.bodies, liquid->multigrid.solution, dt);
}

// The transfer leaves a divergence that does not vanish with dt, so dividing it by dt would give a
// spurious pressure. A step much shorter than the last (twice velocity_lead) therefore keeps most
// of the old pressure.
static double get_pressure_gain(const RnLiquid *liquid, double dt) {
    const double interval = fmax(dt, rn_get_liquid_host_state(liquid)->velocity_lead);
    return dt > 0 ? liquid->def.density * liquid->max_spacing / interval * (dt / interval) : 0;
}

static int count_longest_side(const RnLiquid *liquid) {
    const int *cells = liquid->def.cells;
    return rn_max_int(cells[0], rn_max_int(cells[1], cells[2]));
}

// An artificial compressibility that keeps a sealed liquid's matrix nonsingular, and is otherwise
// negligible.
static double get_regularization(const RnLiquid *liquid) {
    const double longest = count_longest_side(liquid);
    return 1e-3 / (longest * longest);
}

static void change_matrix_diagonal(const RnLiquid *liquid, bool is_removed) {
    const RnMultigrid *multigrid = &liquid->multigrid;
    rn_change_matrix_diagonal(&liquid->model.bodies, multigrid->rhs.origin,
                              rn_get_child_pages(&liquid->coarse_blocks, &multigrid->rhs),
                              rn_get_child_pages(&liquid->coarse_blocks, &multigrid->matrix),
                              is_removed);
}

void rn_project_liquid(RnLiquid *liquid, double dt, bool moves_solids) {
    RnDevice *device = liquid->model.device;
    RnMultigrid *multigrid = &liquid->multigrid;
    const float regularization = (float)get_regularization(liquid),
                gain = (float)get_pressure_gain(liquid, dt);

    launch_assemble_liquid_pressure(
        device, rn_get_fine_extent(liquid),
        &(AssembleLiquidPressure){.grid = liquid->grid,
                                  .solids = rn_get_liquid_solids(liquid),
                                  .conductances = liquid->conductances,
                                  .velocity = liquid->new_velocity,
                                  .indicator = liquid->indicator,
                                  .matrix = multigrid->matrix,
                                  .rhs = multigrid->rhs,
                                  .regularization = regularization});
    rn_assemble_coarse_pressure(liquid, regularization);
    if (moves_solids)
        rn_subtract_body_outflow(&liquid->model.bodies, multigrid->rhs, true);
    rn_add_viscous_pressure(liquid, dt);
    rn_begin_phase(&liquid->model, "pressure_solve");
    const bool is_coupled = moves_solids && rn_has_dynamic_solids(liquid);
    if (is_coupled)
        change_matrix_diagonal(liquid, false);
    rn_prepare_solver(liquid, liquid->adaptive.has_coarse_cells);
    solve_pressure(liquid, dt, moves_solids);
    if (is_coupled)
        change_matrix_diagonal(liquid, true); // for the density correction
    rn_begin_phase(&liquid->model, "projection");
    launch_subtract_pressure(device, rn_get_fine_extent(liquid),
                             &(SubtractPressure){.grid = liquid->grid,
                                                 .coarsening = rn_get_coarsening(liquid),
                                                 .conductances = liquid->conductances,
                                                 .potential = multigrid->solution,
                                                 .indicator = liquid->indicator,
                                                 .velocity = liquid->new_velocity,
                                                 .pressure = liquid->pressure,
                                                 .error_flag = liquid->model.error_flag,
                                                 .gain = gain,
                                                 .step_tag = rn_get_step_tag(&liquid->model)});
    rn_subtract_coarse_pressure(liquid, gain);
}

// A sealed liquid yields only through the regularization, so its pressure measures the volume that
// solids have displaced. Likewise, the correction's potential measures what inlets have added.
void rn_detect_compression(RnLiquid *liquid, double dt, bool has_inflow) {
    const RnLiquidDef *def = &liquid->def;
    const double regularization = get_regularization(liquid), h = liquid->max_spacing;
    const double sealed_pressure = MAX_VOLUME_LOSS / count_longest_side(liquid) * def->density * h *
                                   h / (regularization * dt * dt);
    // About that of a solid that moves a cell in this step, and squeezes out a thin layer.
    const double viscous_pressure =
        def->density * def->kinematic_viscosity / dt * count_longest_side(liquid);
    launch_detect_compression(
        liquid->model.device, rn_get_fine_extent(liquid),
        &(DetectCompression){.grid = liquid->grid,
                             .coarsening = rn_get_coarsening(liquid),
                             .solids = rn_get_liquid_solids(liquid),
                             .pressure = liquid->pressure,
                             .potential = liquid->multigrid.solution,
                             .error_flag = liquid->model.error_flag,
                             .max_pressure =
                                 (float)fmin(sealed_pressure + viscous_pressure, FLT_MAX),
                             .max_potential = has_inflow && liquid->def.density_correction
                                                  ? (float)(MAX_MEAN_EXCESS / regularization)
                                                  : FLT_MAX,
                             .step_tag = rn_get_step_tag(&liquid->model)});
}
