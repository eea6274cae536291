// The CFL limit on the time step.
#include "models/shallow/shallow.h"

#include <math.h>

#include "core/exact_math.h"
#include "core/table.h"

// The fraction by which the CFL speed may grow before a cycle's step is corrected.
static constexpr double MAX_CYCLE_GROWTH = 0.06;

void rn_reduce_shallow_cfl_speed(RnModel *model) {
    RnShallow *shallow = (RnShallow *)model;
    rn_reduce_max_abs(&model->reduction, rn_get_channel(shallow->cfl_speeds, CFL_SPEED), 0);
    rn_reduce_body_speed(&model->bodies, model->reduction.results, 0, 2);
}

// The forward-backward scheme with its bore viscosity k is stable while
// Cx^2 + Cy^2 + 2 k max(Cx, Cy) <= 1, for the Courant numbers of the wave along the two axes.
double rn_compute_wave_cfl_speed(const RnShallow *shallow, double speed) {
    const double x = shallow->min_spacing / shallow->grid.spacing[0],
                 y = shallow->min_spacing / shallow->grid.spacing[1], k = BORE_VISCOSITY;
    return speed * (k + sqrt(k * k + x * x + y * y));
}

// Negative infinity if the table is not set.
static double get_table_max(const RnTable *table) {
    double range[2] = {INFINITY, -INFINITY};
    rn_extend_table_range(table, range);
    return range[1];
}

RnInflowBounds rn_compute_inflow_bounds(const RnShallow *shallow) {
    const RnShallowDef *def = &shallow->def;
    RnInflowBounds bounds = {.rain_rate = get_table_max(&def->rain) / RN_RAIN_UNITS_PER_M_S};
    for (int side = 0; side < 4; side++)
        bounds.boundary_values[side] =
            get_table_max(&def->boundary[side].value) + def->boundary[side].amplitude;
    for (int k = 0; k < def->sources.count; k++) {
        const RnSource *source = &def->sources.items[k];
        const double area = fmax(2 * source->radius * source->radius, rn_get_cell_area(shallow));
        bounds.source_rate = fmax(bounds.source_rate, get_table_max(&source->discharge) / area);
    }
    return bounds;
}

void rn_find_min_boundary_beds(RnShallow *shallow, const float *bed) {
    for (int side = 0; side < 4; side++) {
        double min_bed = INFINITY;
        for (int line = 0; line < rn_get_side_line_count(shallow, side); line++) {
            const int offset = rn_max_int(rn_get_line_offset(shallow, side, line), 0);
            min_bed = fmin(min_bed, bed[rn_get_side_cell(shallow, side, offset, line)]);
        }
        rn_get_shallow_host_state(shallow)->min_boundary_bed[side] = min_bed;
    }
}

static double get_max_rain_rate(const RnShallow *shallow) {
    return fmax(shallow->inflow_bounds.rain_rate,
                rn_get_max_gridded_intensity(shallow) / RN_RAIN_UNITS_PER_M_S);
}

static double get_max_filling_rate(const RnShallow *shallow) {
    return fmax(get_max_rain_rate(shallow) * (1 + shallow->runoff.max_catchment),
                shallow->inflow_bounds.source_rate);
}

// For a depth that rises at `rate`. Over this step and the unmeasured previous one, speed^2 =
// 2 g rate dt, where speed dt = min_spacing.
static double compute_filling_cfl_speed(const RnShallow *shallow, double rate) {
    return rn_compute_wave_cfl_speed(
        shallow, rn_cube_root(2 * shallow->def.gravity * rate * shallow->min_spacing));
}

// Runoff lags rain by half a step or cycle, which is therefore at most this fraction of the stable
// step on dry ground.
static constexpr double RAIN_STEP_FRACTION = 0.1;
static constexpr double RAIN_CYCLE_FRACTION = 0.5;

static double bound_rain_cfl_speed(const RnShallow *shallow, double fraction) {
    return fmax(compute_filling_cfl_speed(shallow, get_max_rain_rate(shallow)) / fraction,
                shallow->def.courant * shallow->min_spacing / rn_get_max_series_step(shallow));
}

// The CFL speed due to inflow, which the measured speed does not yet include and which alone limits
// the step on dry ground.
static double bound_inflow_cfl_speed(const RnShallow *shallow) {
    const RnShallowDef *def = &shallow->def;
    const RnInflowBounds *bounds = &shallow->inflow_bounds;
    const double g = def->gravity;
    double speed = shallow->listed_boundaries.inflow_speed;
    for (int side = 0; side < 4; side++) {
        const double peak = bounds->boundary_values[side];
        if (def->boundary[side].type == RN_BOUNDARY_LEVEL)
            speed = fmax(
                speed, sqrt(g * fmax(rn_to_stored_elevation(shallow, peak) -
                                         rn_get_shallow_host_state(shallow)->min_boundary_bed[side],
                                     0)));
        if (def->boundary[side].type == RN_BOUNDARY_DISCHARGE) // critical flow
            speed = fmax(speed, 2 * rn_cube_root(g * fmax(peak, 0) / def->size[side < 2]));
    }
    return fmax(rn_compute_wave_cfl_speed(shallow, speed),
                fmax(compute_filling_cfl_speed(shallow, get_max_filling_rate(shallow)),
                     bound_rain_cfl_speed(shallow, RAIN_STEP_FRACTION)));
}

// Limits a kinematic hull or the pointer to half a cell per step. So does the measured speed for a
// dynamic hull, which must also not fall that far from rest, even if no water limits the step.
static double bound_body_cfl_speed(const RnShallow *shallow) {
    const RnModel *model = &shallow->model;
    const RnPointer *pointer = &model->pointer;
    double speed = pointer->down ? fabs(pointer->velocity[0]) + fabs(pointer->velocity[1]) : 0;
    for (int k = 0; k < model->body_count && model->body_count > model->bodies.dynamic_count; k++) {
        const RnHullBody *hull = &shallow->hulls.items[k];
        const RnBody *body = &hull->body;
        if (!rn_is_hull_dynamic(hull))
            speed = fmax(speed, fabs(body->linear_velocity[0]) + fabs(body->linear_velocity[1]) +
                                    0.5 * hull->length * fabs(body->angular_velocity[2]));
    }
    return fmax(2 * speed,
                model->bodies.count ? sqrt(shallow->def.gravity * shallow->min_spacing) : 0);
}

double rn_compute_shallow_time_step(const RnModel *model, double cfl_speed) {
    const RnShallow *shallow = (const RnShallow *)model;
    // Not yet in the measured speed.
    const double *stroke_speeds = rn_get_shallow_host_state(shallow)->stroke_speeds;
    return shallow->def.courant * shallow->min_spacing /
           fmax(cfl_speed + stroke_speeds[0] + stroke_speeds[1],
                fmax(bound_inflow_cfl_speed(shallow), bound_body_cfl_speed(shallow)));
}

// The number of steps for which the CFL speed has grown slowly, or the number in which its latest
// rate of growth would use up the margin, if that is less.
static int64_t count_steady_steps(const RnShallow *shallow, double cfl_speed) {
    const RnSpeedHistory *history = &rn_get_shallow_host_state(shallow)->speed_history;
    const double growth = cfl_speed - history->cfl_speed,
                 margin = MAX_CYCLE_GROWTH * cfl_speed * (double)history->cycle_length;
    const int count = rn_min_int((int)(history->steady_step_count + history->cycle_length),
                                 2 * RN_MAX_CYCLE_LENGTH);
    return growth * count > margin ? (int64_t)(margin / growth) : count;
}

void rn_record_cfl_speed(RnShallow *shallow) {
    const RnModel *model = &shallow->model;
    rn_get_shallow_host_state(shallow)->speed_history = (RnSpeedHistory){
        model->cfl_speed, model->cycle_length, count_steady_steps(shallow, model->cfl_speed)};
}

// A cycle's steps are sized from the speed at the start of the previous cycle, so the speed must be
// steady for two cycles. Rain, which is added once in each, must stay within its bounds for one
// step.
int rn_choose_shallow_cycle_length(const RnModel *model, double cfl_speed) {
    const RnShallow *shallow = (const RnShallow *)model;
    const double *stroke_speeds = rn_get_shallow_host_state(shallow)->stroke_speeds;
    if (!rn_can_use_time_levels(shallow) || model->pointer.down ||
        stroke_speeds[0] + stroke_speeds[1] > 0 ||
        cfl_speed <= 2 * compute_filling_cfl_speed(shallow, get_max_filling_rate(shallow)))
        return 1;
    const double max_length = fmin(0.5 * (double)count_steady_steps(shallow, cfl_speed),
                                   cfl_speed / bound_rain_cfl_speed(shallow, RAIN_CYCLE_FRACTION));
    int length = 1;
    while (2 * length <= max_length)
        length *= 2;
    return length;
}

// The maximum initial depth, ignoring the terrain, the solids and the patches' shapes.
static double estimate_initial_depth(const RnShallow *shallow) {
    const RnShallowDef *def = &shallow->def;
    const RnFieldValue *water =
        rn_is_value_set(&def->initial_level) ? &def->initial_level : &def->initial_depth;
    const size_t count = water->values || def->bed.values ? rn_get_cell_count(shallow) : 1;
    double max_depth = 0;
    for (size_t cell = 0; cell < count && rn_is_value_set(water); cell++) {
        const double bed = rn_get_cell_value(&def->bed, cell);
        const double depth =
            rn_get_cell_value(water, cell) - (water == &def->initial_level ? bed : 0);
        max_depth = depth > max_depth ? depth : max_depth;
    }
    for (int k = 0; k < def->patches.count && !def->bed.values; k++)
        max_depth = fmax(max_depth, def->patches.items[k].level - def->bed.constant);
    return max_depth;
}

RnStatus rn_validate_shallow_step(const RnShallow *shallow) {
    if (shallow->def.step == 0)
        return RN_OK;
    const double depth = estimate_initial_depth(shallow);
    // Smooth flow on long cells is stable up to the sum of the two Courant numbers.
    const double *spacing = shallow->grid.spacing, speed = sqrt(shallow->def.gravity * depth);
    const double max_step = fmax(shallow->min_spacing / rn_compute_wave_cfl_speed(shallow, speed),
                                 1 / (speed / spacing[0] + speed / spacing[1]));
    if (shallow->def.step > max_step)
        return RN_INVALID_ARGUMENT(shallow->model.device->context, "time.step",
                                   "\"time.step\" is %g s, expected at most %g s, the CFL limit at "
                                   "the initial depth of %g m; omit it to use adaptive steps",
                                   shallow->def.step, max_step, depth);
    return RN_OK;
}
