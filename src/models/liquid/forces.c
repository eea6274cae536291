#include "models/liquid/forces.h"

#include <math.h>

#include "core/exact_math.h"
#include "models/liquid/blocks.h"
#include "models/liquid/energy.h"

VelocityRegion rn_make_velocity_region(const RnLiquid *liquid, const RnPosedForm *form,
                                       const double velocity[3], double margin) {
    VelocityRegion region = {.box = rn_compute_index_box(liquid, form->low, form->high, margin + 2),
                             .center = rn_convert_point_to_cells(liquid, form->center),
                             .velocity = rn_scale_to_float3(velocity, 1),
                             .round_axis_count = form->form->type == RN_FORM_SPHERE ? 3 : 0};
    for (int local_axis = 0; local_axis < 3; local_axis++) {

        region.half_extents[local_axis] =
            (float)(form->half_extents[local_axis] / liquid->max_spacing + margin);

        for (int axis = 0; axis < 3; axis++)
            region.axes[3 * local_axis + axis] =
                (float)(form->axes[local_axis][axis] * liquid->spacing[axis] / liquid->max_spacing);
    }
    return region;
}

// Also sets the faces in the region's index box whose velocity is unknown.
void rn_set_region_velocity(RnLiquid *liquid, VelocityRegion region) {
    launch_set_region_velocity(
        liquid->model.device, rn_get_box_extent(region.box),
        &(SetRegionVelocity){.grid = liquid->grid, .velocity = liquid->velocity, .region = region});
}

void rn_compute_displacement(RnLiquid *liquid, double dt) {
    launch_compute_displacement(
        liquid->model.device, rn_get_fine_extent(liquid),
        &(ComputeDisplacement){.grid = liquid->grid,
                               .coarsening = rn_get_coarsening(liquid),
                               .velocity = liquid->velocity,
                               .displacement = liquid->displacement,
                               .limit = liquid->feedback.displacement_limit,
                               .dt_over_dx = rn_get_dt_over_dx(liquid, dt)});
}

static LiquidBrush make_brush(const RnLiquid *liquid, const double point[3], double radius) {
    return (LiquidBrush){.from = rn_convert_point_to_cells(liquid, point),
                         .radii_per_cell = rn_scale_to_float3(liquid->spacing, 1 / radius)};
}

double rn_get_pointer_radius(const RnLiquid *liquid) {
    const RnLiquidDef *def = &liquid->def;
    return def->pointer_radius > 0 ? def->pointer_radius
                                   : 0.1 * fmin(def->size[0], fmin(def->size[1], def->size[2]));
}

static void apply_pointer(RnLiquid *liquid, double dt) {
    const RnLiquidDef *def = &liquid->def;
    const RnPointer *pointer = &liquid->model.pointer;
    LiquidBrush brush = make_brush(liquid, pointer->position, rn_get_pointer_radius(liquid));
    brush.rate = (float)(def->pointer_strength * dt);
    brush.target_velocity = rn_scale_to_float3(pointer->velocity, 1);
    launch_apply_liquid_brush(liquid->model.device, rn_get_fine_extent(liquid),
                              &(ApplyLiquidBrush){.grid = liquid->grid,
                                                  .velocity = liquid->new_velocity,
                                                  .brush = brush});
}

void rn_restore_momentum(RnLiquid *liquid) {
    launch_restore_momentum(liquid->model.device, rn_get_fine_extent(liquid),
                            &(RestoreMomentum){.grid = liquid->grid,
                                               .mass = liquid->mass,
                                               .velocity = liquid->velocity,
                                               .momentum = liquid->momentum});
}

// In cells per step. Dynamic solids have too many gaps to search them all, and the drag only has to
// bound the speed.
static constexpr float MIN_DYNAMIC_GAP_SLIP = 0.03f;

void rn_apply_forces(RnLiquid *liquid, double dt) {
    launch_apply_forces(
        liquid->model.device, rn_get_fine_extent(liquid),
        &(ApplyForces){.grid = liquid->grid,
                       .coarsening = rn_get_coarsening(liquid),
                       .sdf = rn_get_liquid_sdf(liquid),
                       .mass = liquid->mass,
                       .velocity = liquid->new_velocity,
                       .has_solids = liquid->def.solids.count > 0,
                       .dt_over_dx = rn_get_dt_over_dx(liquid, dt),
                       .min_gap_slip = rn_has_dynamic_solids(liquid) ? MIN_DYNAMIC_GAP_SLIP : 0,
                       .decay_factor = (float)rn_exp_negative(liquid->def.damping * dt),
                       .gravity_kick = rn_scale_to_float3(liquid->def.gravity, dt)});
    if (liquid->model.pointer.down)
        apply_pointer(liquid, dt);
}

// The impulse enters the next advection, and that step's projection removes its divergence.
RnStatus rn_apply_liquid_stroke(RnModel *model, const RnStroke *stroke) {
    RnLiquid *liquid = (RnLiquid *)model;
    if (!(stroke->radius >= 1e-6 * liquid->max_spacing))
        return RN_INVALID_ARGUMENT(model->device->context, "",
                                   "the stroke's radius is %g, expected at least %g",
                                   stroke->radius, 1e-6 * liquid->max_spacing);
    const double path[3] = {stroke->to[0] - stroke->from[0], stroke->to[1] - stroke->from[1],
                            stroke->to[2] - stroke->from[2]};
    const double length = rn_get_length(path);
    if (length == 0)
        return RN_OK;
    double low[3], high[3];
    for (int axis = 0; axis < 3; axis++) {
        const double cosine = fmin(fabs(path[axis]) / length, 1);
        const double margin =
            STROKE_CUTOFF * stroke->radius * (cosine + sqrt(1 - cosine * cosine)); // of a cylinder
        low[axis] = fmin(stroke->from[axis], stroke->to[axis]) - margin;
        high[axis] = fmax(stroke->from[axis], stroke->to[axis]) + margin;
    }
    RN_TRY(rn_activate_fine_cells(liquid, rn_compute_index_box(liquid, low, high, 1)));
    rn_reset_energy_limiter(liquid);
    rn_get_liquid_host_state(liquid)->is_feedback_outdated = true;
    LiquidBrush brush = make_brush(liquid, stroke->from, stroke->radius);
    brush.length = (float)(length / stroke->radius);
    brush.direction = rn_scale_to_float3(path, 1 / length);
    brush.impulse = rn_scale_to_float3(path, stroke->strength * stroke->radius / length);
    launch_apply_liquid_brush(
        model->device, rn_get_fine_extent(liquid),
        &(ApplyLiquidBrush){.grid = liquid->grid, .velocity = liquid->velocity, .brush = brush});
    return RN_OK;
}
