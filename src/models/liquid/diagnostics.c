// The liquid's diagnostics.
#include <math.h>

#include "models/liquid/adaptive/adaptive.h"
#include "models/liquid/output.h"

void rn_reduce_liquid_diagnostics(RnModel *model) {
    const RnLiquid *liquid = (const RnLiquid *)model;
    model->type->reduce_cfl_speed(model);

    const RnReduction particles =
        rn_begin_reduction(&model->reduction, liquid->particles.records, MAX_SPEED_SQUARED,
                           PARTICLE_RESULT_COUNT - MAX_SPEED_SQUARED);
    launch_reduce_particles(model->device, particles.extent,
                            &(ReduceParticles){.grid = liquid->grid,
                                               .particles = liquid->particles.records.data,
                                               .velocity = liquid->velocity,
                                               .displacement = liquid->correction,
                                               .counters = liquid->particles.counters.data,
                                               .partials = particles.partials});
    rn_all_reduce(&model->reduction, &particles, RN_LIQUID_SLOT_PARTICLES);

    const RnReduction cells = rn_begin_grid_reduction(&model->reduction, liquid->grid, MAX_DENSITY,
                                                      CELL_RESULT_COUNT - MAX_DENSITY);
    launch_reduce_liquid_cells(model->device, cells.extent,
                               &(ReduceLiquidCells){.grid = liquid->grid,
                                                    .interior = rn_get_coarse_interior(liquid),
                                                    .velocity = liquid->velocity,
                                                    .pressure = liquid->pressure,
                                                    .density = liquid->density,
                                                    .solids = rn_get_liquid_solids(liquid),
                                                    .partials = cells.partials});
    rn_all_reduce(&model->reduction, &cells, RN_LIQUID_SLOT_CELLS);
    if (liquid->adaptive.is_enabled)
        rn_reduce_coarse_cells(liquid);
}

int rn_count_virtual_particles(RnLiquid *liquid) {
    float results[COARSE_RESULT_COUNT] = {0};
    if (!liquid->adaptive.is_enabled || !liquid->particles.counters.data.bits)
        return 0;
    rn_reduce_coarse_cells(liquid);
    rn_read_words(liquid->model.device, liquid->model.reduction.results, RN_LIQUID_SLOT_COARSE,
                  COARSE_RESULT_COUNT, results);
    return rn_get_virtual_particle_count(results);
}

// The potential energy is relative to the domain's lowest corner. It is evaluated at the velocity's
// time, `velocity_lead` after the positions', so that it can be added to the kinetic energy. With
// no liquid, the center of mass is the domain's center.
static void add_mass_diagnostics(const RnLiquid *liquid, double count, double particle_mass,
                                 double velocity_lead, const float *sums,
                                 RnDiagnostics *diagnostics) {
    static const char *const centers[] = {"center_x", "center_y", "center_z"};
    static const char *const momenta[] = {"momentum_x", "momentum_y", "momentum_z"};
    const RnModel *model = &liquid->model;
    double center_offset[3], potential = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double gravity = liquid->def.gravity[axis];
        center_offset[axis] = sums[SUM_POSITION + axis] * liquid->spacing[axis] / fmax(count, 1);
        potential += 0.5 * model->domain.size[axis] * fabs(gravity) -
                     gravity * (center_offset[axis] +
                                velocity_lead * sums[SUM_VELOCITY + axis] / fmax(count, 1));
    }
    rn_add_diagnostic(diagnostics, "kinetic_energy", 0.5 * particle_mass * sums[SUM_SPEED_SQUARED]);
    rn_add_diagnostic(diagnostics, "potential_energy", count * particle_mass * potential);
    rn_add_diagnostic(diagnostics, "max_speed", sqrt((double)sums[MAX_SPEED_SQUARED]));
    for (int axis = 0; axis < 3; axis++)
        rn_add_diagnostic(diagnostics, centers[axis],
                          model->domain.origin[axis] + 0.5 * model->domain.size[axis] +
                              center_offset[axis]);
    for (int axis = 0; axis < 3; axis++)
        rn_add_diagnostic(diagnostics, momenta[axis], particle_mass * sums[SUM_VELOCITY + axis]);
}

void rn_compute_liquid_diagnostics(const RnModel *model, const void *host_state,
                                   const float *results, RnDiagnostics *diagnostics) {
    const RnLiquid *liquid = (const RnLiquid *)model;
    const RnLiquidHostState *state = host_state;
    const float *particles = results + RN_LIQUID_SLOT_PARTICLES,
                *cells = results + RN_LIQUID_SLOT_CELLS, *coarse = results + RN_LIQUID_SLOT_COARSE;
    float sums[PARTICLE_RESULT_COUNT];
    for (int k = 0; k < PARTICLE_RESULT_COUNT; k++)
        sums[k] = particles[k] + (k < SUM_STORED_MASS ? coarse[k] : 0);
    const double count =
        (double)particles[FULL_ROW_COUNT] * PARTICLES_PER_ROW + particles[REMAINDER_COUNT];
    const double total_count = count + coarse[SUM_STORED_MASS]; // with the particle-free mass

    // Particle-free cells locate their mass only to within a cell, so use the density's moments.
    const bool has_particle_free_cells =
        coarse[SUM_STORED_MASS] > liquid->adaptive.rest_lattice.particle_count &&
        cells[SUM_CELL_MASS] > 0;
    for (int axis = 0; axis < 3 && has_particle_free_cells; axis++)
        sums[SUM_POSITION + axis] =
            (float)(total_count * cells[SUM_CELL_MOMENT + axis] / cells[SUM_CELL_MASS]);

    rn_add_diagnostic(diagnostics, "particles", count + rn_get_virtual_particle_count(coarse));
    rn_add_diagnostic(diagnostics, "volume", total_count * state->particle_volume);
    rn_add_diagnostic(diagnostics, "level_volume", cells[SUM_LIQUID_VOLUME] * liquid->cell_volume);
    add_mass_diagnostics(liquid, total_count, liquid->def.density * state->particle_volume,
                         state->velocity_lead, sums, diagnostics);
    rn_add_diagnostic(diagnostics, "max_density", cells[MAX_DENSITY]);
    rn_add_diagnostic(diagnostics, "max_divergence",
                      cells[MAX_CELL_DIVERGENCE] / liquid->max_spacing);

    const double crossing_rate = particles[MAX_CROSSING_SPEED] / liquid->max_spacing;
    const double dt = model->fixed_step > 0 ? model->fixed_step
                                            : model->type->compute_stable_step(model, results[0]);
    rn_add_diagnostic(diagnostics, "courant", crossing_rate > 0 ? crossing_rate * dt : 0);
    rn_add_diagnostic(diagnostics, "iterations", results[RN_LIQUID_SLOT_ITERATIONS]);
    static const char *const counter_names[] = {"coarse_leaves", "junctions", "promotions",
                                                "demotions"};
    for (int k = 0; k < RN_COUNT(counter_names); k++)
        rn_add_diagnostic(diagnostics, counter_names[k], coarse[SUM_COARSE_CELLS + k]);
    if (liquid->def.kinematic_viscosity > 0)
        rn_add_diagnostic(diagnostics, "viscosity_iterations",
                          results[RN_LIQUID_SLOT_VISCOUS_ITERATIONS]);
}
