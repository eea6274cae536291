#include "models/liquid/time_step.h"

#include <math.h>

#include "core/exact_math.h"
#include "models/liquid/inlets.h"
#include "models/liquid/time_step_kernels.h"

// dt / sqrt(h / g). The shortest gravity wave is stable up to about 1.1.
static constexpr double WAVE_COURANT = 0.5;

// Liquid that crosses an air gap in one step is compressed more than the density correction can
// undo. The step is shortened until only this fraction of the liquid does so, but not below this
// Courant number. A jet splashes continuously, so the limit applies only once the inlets have
// stopped.
static constexpr double MAX_IMPACT_FRACTION = 0.01;
static constexpr double MIN_IMPACT_COURANT = 2.0 / 3;

// Tables are examined this many steps ahead, so that short steps resolve the whole acceleration.
static constexpr double LOOK_AHEAD_STEPS = 32;

void rn_reduce_liquid_cfl_speed(RnModel *model) {
    const RnLiquid *liquid = (const RnLiquid *)model;

    const RnReduction reduction =
        rn_begin_grid_reduction(&model->reduction, liquid->grid, MAX_FACE_SPEED, 1);
    launch_reduce_liquid_cfl(model->device, reduction.extent,
                             &(ReduceLiquidCfl){.grid = liquid->grid,
                                                .interior = rn_get_coarse_interior(liquid),
                                                .velocity = liquid->velocity,
                                                .density = liquid->density,
                                                .solids = rn_get_liquid_solids(liquid),
                                                .partials = reduction.partials});
    RnExtent one_workgroup = reduction.extent;
    one_workgroup.x = 1;
    launch_finish_liquid_cfl(
        model->device, one_workgroup,
        &(FinishLiquidCfl){.final_pass =
                               rn_make_final_pass(&reduction, model->reduction.results, 0),
                           .closing_gain = (float)(liquid->def.courant / MAX_IMPACT_FRACTION),
                           .max_gain = rn_get_max_inlet_speed(liquid, INFINITY) > 0
                                           ? 1
                                           : (float)(liquid->def.courant / MIN_IMPACT_COURANT)});
    // Like other solids, dynamic ones move at most one cell.
    if (rn_has_dynamic_solids(liquid))
        rn_reduce_body_speed(&model->bodies, model->reduction.results, 0,
                             fmax(liquid->def.courant, 1) * liquid->max_spacing /
                                 liquid->min_spacing);
}

double rn_get_prescribed_speed(const RnLiquid *liquid, double duration) {
    const RnPointer *pointer = &liquid->model.pointer;
    return fmax(rn_get_max_inlet_speed(liquid, duration),
                pointer->down ? rn_get_length(pointer->velocity) : 0);
}

// The gravity that gives the shortest wave the step limit of the capillary one, which is
// sqrt(density h^3 / (2 pi surface_tension)). Their restoring forces add.
static double compute_effective_gravity(const RnLiquid *liquid) {
    const double h = liquid->min_spacing;
    return liquid->gravity + WAVE_COURANT * WAVE_COURANT * RN_TAU * liquid->def.surface_tension /
                                 (liquid->def.density * h * h);
}

// Shortens `dt` for the speeds that the tables reach soon. Solids move at most one cell.
static double limit_step_by_prescribed_motion(const RnLiquid *liquid, double dt) {
    const double courant = liquid->def.courant, horizon = LOOK_AHEAD_STEPS * dt;
    const double speed = fmax(rn_get_prescribed_speed(liquid, horizon) / courant,
                              rn_get_max_solid_speed(liquid, horizon) / fmin(courant, 1));
    return fmin(dt, liquid->min_spacing / speed);
}

double rn_compute_liquid_time_step(const RnModel *model, double cfl_speed) {
    const RnLiquid *liquid = (const RnLiquid *)model;
    const RnLiquidDef *def = &liquid->def;
    const double h = liquid->min_spacing;
    const double advection_rate = cfl_speed / liquid->max_spacing / def->courant;
    const double wave_rate = sqrt(compute_effective_gravity(liquid) / h) / WAVE_COURANT;
    return limit_step_by_prescribed_motion(
        liquid, 1 / fmax(fmax(advection_rate, wave_rate), 10 * def->damping));
}

RnStatus rn_validate_liquid_time_step(const RnLiquid *liquid) {
    const double max_dt =
        2 * WAVE_COURANT * sqrt(liquid->min_spacing / compute_effective_gravity(liquid));
    if (liquid->def.step > max_dt)
        return RN_INVALID_ARGUMENT(liquid->model.device->context, "time.step",
                                   "\"time.step\" is %g, expected at most %g, the stability limit "
                                   "of %s; omit it for adaptive steps",
                                   liquid->def.step, max_dt,
                                   liquid->def.surface_tension > 0
                                       ? "capillary waves at this \"fluid.surface_tension\""
                                       : "surface waves");
    return RN_OK;
}

double rn_compute_speed_scale(const RnLiquid *liquid) {
    const RnLiquidDef *def = &liquid->def;
    const double fall_energy = rn_project_box(def->size, def->gravity); // m2/s2, over the domain
    double speed = fmax(sqrt(fall_energy), fmax(rn_get_max_inlet_speed(liquid, INFINITY),
                                                rn_get_max_solid_speed(liquid, INFINITY)));
    for (int k = 0; k < def->liquid.count; k++)
        speed = fmax(speed, rn_get_length(def->liquid.items[k].velocity));
    return speed;
}

// The Weber and Bond numbers use the domain's height, as the Reynolds number does.
static void describe_surface_tension(const RnLiquid *liquid, double speed, RnPlan *plan) {
    const double tension = liquid->def.surface_tension / liquid->def.density,
                 height = liquid->def.size[1];
    plan->numbers[plan->number_count++] =
        (RnQuantity){"Weber number", speed * speed * height / tension};
    if (liquid->gravity == 0)
        return;
    const double length_in_cells = sqrt(tension / liquid->gravity) / liquid->max_spacing;
    plan->numbers[plan->number_count++] =
        (RnQuantity){"Bond number", liquid->gravity * height * height / tension};
    plan->numbers[plan->number_count++] = (RnQuantity){"capillary length / h", length_in_cells};
    if (length_in_cells < 1)
        plan->advice = "the capillary length is less than one cell, so the grid does not resolve "
                       "a meniscus or a resting drop";
}

void rn_describe_liquid(const RnModel *model, RnPlan *plan) {
    const RnLiquid *liquid = (const RnLiquid *)model;
    const RnLiquidDef *def = &liquid->def;
    const double speed = rn_compute_speed_scale(liquid);
    const double dt =
        def->step > 0 ? def->step : fmin(rn_compute_liquid_time_step(model, speed), plan->end);
    const RnQuantity numbers[] = {
        {"particles", liquid->total_count_bound},
        {"particle capacity", liquid->max_particle_count},
        {"speed scale", speed},
        {"time step", dt},
        {"Reynolds number", speed > 0 ? speed * def->size[1] / def->kinematic_viscosity : 0},
        {"Courant number", speed > 0 ? speed * dt / liquid->min_spacing : 0}};
    for (int k = 0; k < RN_COUNT(numbers); k++)
        plan->numbers[plan->number_count++] = numbers[k];
    if (def->surface_tension > 0)
        describe_surface_tension(liquid, speed, plan);
}
