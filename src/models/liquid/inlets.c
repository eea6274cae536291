// An inlet emits particles one by one, at a volume rate of its area times the speed of its jet.
#include "models/liquid/inlets.h"

#include <math.h>
#include <string.h>

#include "bodies/dirty_region.h"
#include "bodies/vector_table.h"
#include "core/exact_math.h"
#include "core/table.h"
#include "models/liquid/forces.h"
#include "models/liquid/output.h"
#include "models/liquid/particles.h"

// The increments of a low-discrepancy sequence in the unit square: the inverse of the plastic
// number, and its square. They give a particle's squared radius and angle in the nozzle.
static constexpr double SEQUENCE_STEPS[2] = {0.7548776662466927, 0.5698402909980532};
enum { SEQUENCE_PERIOD = 1 << 30 };

// In each of these parts of a step, the velocities of the jet and the nozzle count as constant.
enum { INTERVALS_PER_STEP = 4, MAX_BISECTION_STEPS = 40 };

// ---- The state of an inlet ----

typedef struct JetTables {
    RnTable velocity[3];
} JetTables;

static JetTables get_jet_tables(const RnLiquidObject *inlet) {
    JetTables jet;
    for (int axis = 0; axis < 3; axis++)
        jet.velocity[axis] = inlet->body.is_steered
                                 ? (RnTable){.constant = inlet->jet_velocity[axis]}
                                 : inlet->def->inlet.velocity_table[axis];
    return jet;
}

static double get_stop_time(const RnLiquidObject *inlet) {
    return inlet->def->inlet.stop > 0 ? inlet->def->inlet.stop : INFINITY;
}

RnInletState rn_get_inlet_state(const RnLiquid *liquid, int index, double time) {
    const RnLiquidObject *inlet = rn_get_listed_object(liquid, RN_LIQUID_INLETS, index);
    const RnInlet *def = &inlet->def->inlet;
    const RnBody *body = &inlet->body;
    const JetTables jet = get_jet_tables(inlet);
    RnInletState state = {.radius = def->radius};
    rn_interpolate_vector_table(jet.velocity, time, state.jet_velocity);
    state.speed = rn_get_length(state.jet_velocity);
    for (int axis = 0; axis < 3; axis++) {
        const RnTable *path = &def->path[axis];
        const double velocity =
            body->is_steered ? body->target_velocity[axis] : rn_get_table_slope(path, time);
        state.offset[axis] = body->is_steered
                                 ? body->translation[axis] + velocity * (time - inlet->steer_time)
                                 : rn_interpolate_table(path, time);
        state.center[axis] = def->center[axis] + state.offset[axis];
        state.axis[axis] = state.speed > 0 ? state.jet_velocity[axis] / state.speed : 0;
        state.nozzle_velocity[axis] = velocity;
        state.velocity[axis] = state.jet_velocity[axis] + velocity;
    }
    state.is_active = time >= def->start && time <= get_stop_time(inlet) && state.speed > 0 &&
                      rn_is_in_domain(&liquid->model, state.center);
    return state;
}

double rn_compute_jet_length(const RnLiquidObject *inlet, double from, double to) {
    const JetTables jet = get_jet_tables(inlet);
    return rn_integrate_vector_length(jet.velocity, fmax(from, inlet->def->inlet.start),
                                      fmin(to, get_stop_time(inlet)));
}

static double bound_nozzle_speed(const RnLiquidObject *inlet, double from, double to) {
    return inlet->body.is_steered ? rn_get_length(inlet->body.target_velocity)
                                  : rn_bound_vector_slope(inlet->def->inlet.path, from, to);
}

static double bound_liquid_speed(const RnLiquidObject *inlet, double from, double to) {
    if (from >= get_stop_time(inlet) || to < inlet->def->inlet.start)
        return 0;
    const JetTables jet = get_jet_tables(inlet);
    from = fmax(from, inlet->def->inlet.start);
    to = fmin(to, get_stop_time(inlet));
    return rn_bound_vector_length(jet.velocity, from, to) + bound_nozzle_speed(inlet, from, to);
}

double rn_get_max_inlet_speed(const RnLiquid *liquid, double duration) {
    const double time = liquid->model.time;
    double max_speed = 0;
    for (int k = 0; k < liquid->def.inlets.count; k++)
        max_speed =
            fmax(max_speed, bound_liquid_speed(rn_get_listed_object(liquid, RN_LIQUID_INLETS, k),
                                               time, time + duration));
    return max_speed;
}

RnForm rn_get_inlet_sphere(const RnLiquid *liquid, int index, double dt, bool includes_jet) {
    const RnLiquidObject *inlet = rn_get_listed_object(liquid, RN_LIQUID_INLETS, index);
    const double time = liquid->model.time;
    const RnInletState state = rn_get_inlet_state(liquid, index, time);
    const double speed = fmax(bound_nozzle_speed(inlet, time, time + dt),
                              includes_jet ? bound_liquid_speed(inlet, time, time + dt) : 0);
    RnForm sphere = {.type = RN_FORM_SPHERE, .radius = state.radius + speed * dt};
    memcpy(sphere.center, state.center, sizeof sphere.center);
    return sphere;
}

// ---- Emission ----

// Particle n leaves the nozzle when the jet's length reaches n + 1/2 times this, in m.
static double get_length_per_particle(const RnLiquid *liquid, const RnLiquidObject *inlet) {
    const double radius = inlet->def->inlet.radius;
    return rn_get_liquid_host_state(liquid)->particle_volume / (0.5 * RN_TAU * radius * radius);
}

static int64_t count_particles_until(double jet_length, double length_per_particle) {
    return (int64_t)fmin(jet_length / length_per_particle + 0.5, 1e18);
}

// The part of the next step in which an inlet is open.
typedef struct Emission {
    double times[INTERVALS_PER_STEP + 1];       // s
    double jet_lengths[INTERVALS_PER_STEP + 1]; // m, at those times
} Emission;

static Emission schedule_emission(const RnLiquid *liquid, const RnLiquidObject *inlet, double dt) {
    const double from =
                     fmax(rn_get_liquid_host_state(liquid)->step_end_time, inlet->def->inlet.start),
                 to = fmin(liquid->model.time + dt, get_stop_time(inlet));
    Emission emission = {.times = {from}, .jet_lengths = {inlet->jet_length}};
    for (int k = 0; k < INTERVALS_PER_STEP; k++) {
        emission.times[k + 1] =
            to - (to - from) * (INTERVALS_PER_STEP - 1 - k) / INTERVALS_PER_STEP;
        emission.jet_lengths[k + 1] =
            emission.jet_lengths[k] +
            rn_compute_jet_length(inlet, emission.times[k], emission.times[k + 1]);
    }
    return emission;
}

static int update_total_count(RnLiquid *liquid) {
    liquid->total_count_bound = rn_count_particles(liquid) + rn_count_virtual_particles(liquid);
    return liquid->total_count_bound;
}

// The count is an upper bound, as a nozzle outside the domain emits nothing.
RnStatus rn_check_inflow(RnLiquid *liquid, double dt, int *emitted_count) {
    double new_count = 0;
    for (int k = 0; k < liquid->def.inlets.count; k++) {
        const RnLiquidObject *inlet = rn_get_listed_object(liquid, RN_LIQUID_INLETS, k);
        const Emission emission = schedule_emission(liquid, inlet, dt);
        const double unit = get_length_per_particle(liquid, inlet);
        new_count +=
            (double)(count_particles_until(emission.jet_lengths[INTERVALS_PER_STEP], unit) -
                     count_particles_until(inlet->jet_length, unit));
    }
    if (new_count > 0 && liquid->total_count_bound + new_count > liquid->max_particle_count &&
        update_total_count(liquid) + new_count > liquid->max_particle_count)
        return RN_FAIL(liquid->model.device->context, RN_NO_MEMORY,
                       "at t=%g s the inlets would add %.0f particles to %d, but "
                       "\"particle_capacity\" is %d; the step was not taken",
                       liquid->model.time, new_count, liquid->total_count_bound,
                       liquid->max_particle_count);
    *emitted_count = (int)new_count;
    return RN_OK;
}

// The midpoint of [from, to] or, if the jet pauses there, another time at which it flows.
static double find_emission_time(const RnLiquidObject *inlet, double from, double to) {
    const JetTables jet = get_jet_tables(inlet);
    double middle = 0.5 * (from + to);
    for (int step = 0;
         step < MAX_BISECTION_STEPS && rn_bound_vector_length(jet.velocity, middle, middle) == 0;
         step++) {
        if (rn_compute_jet_length(inlet, from, middle) > rn_compute_jet_length(inlet, middle, to))
            to = middle;
        else
            from = middle;
        middle = 0.5 * (from + to);
    }
    return middle;
}

// Rows 0 and 1 span the nozzle's plane, and row 2 is its axis.
static void compute_inlet_frame(const double direction[3], double frame[3][3]) {
    const bool is_x_smaller = fabs(direction[0]) <= fabs(direction[1]);
    const double reference[3] = {is_x_smaller, !is_x_smaller, 0};
    memcpy(frame[2], direction, sizeof frame[2]);
    for (int row = 0; row < 2; row++) {
        const double *other = row ? frame[0] : reference;
        double normal[3];
        for (int axis = 0; axis < 3; axis++)
            normal[axis] = rn_get_cross_component(frame[2], other, axis);
        for (int axis = 0; axis < 3; axis++)
            frame[row][axis] = normal[axis] / rn_get_length(normal);
    }
}

RnPosedForm rn_make_jet_cylinder(const RnInletState *state, double duration, double first,
                                 double last) {
    static const RnForm BOX = {.type = RN_FORM_BOX};
    RnPosedForm cylinder = {.form = &BOX,
                            .half_extents = {state->radius, state->radius, 0.5 * (last - first)}};
    compute_inlet_frame(state->axis, cylinder.axes);
    for (int axis = 0; axis < 3; axis++)
        cylinder.center[axis] = state->center[axis] + duration * state->nozzle_velocity[axis] +
                                0.5 * (first + last) * state->axis[axis];
    rn_update_form_bounds(&cylinder);
    return cylinder;
}

// Fills a cylinder with the particles that leave the nozzle between two lengths of the jet.
static void stage_cylinder(RnLiquid *liquid, const RnPosedForm *cylinder, const double lengths[2],
                           double length_per_particle) {
    const int64_t end = count_particles_until(lengths[1], length_per_particle);
    for (int64_t index = count_particles_until(lengths[0], length_per_particle); index < end;
         index++) {
        const double number = (double)(index % SEQUENCE_PERIOD),
                     area = 0.5 + number * SEQUENCE_STEPS[0];
        const RnComplex direction = rn_sincos_turns(number * SEQUENCE_STEPS[1]);
        const double radius = cylinder->half_extents[0] * sqrt(area - floor(area)),
                     along = 0.5 * (lengths[0] + lengths[1]) -
                             ((double)index + 0.5) * length_per_particle;
        double point[3];
        for (int axis = 0; axis < 3; axis++)
            point[axis] = cylinder->center[axis] + along * cylinder->axes[2][axis] +
                          radius * (direction.re * cylinder->axes[0][axis] +
                                    direction.im * cylinder->axes[1][axis]);
        rn_stage_liquid_particles(liquid, point, 0, 1,
                                  rn_get_liquid_host_state(liquid)->next_particle_id++);
    }
}

// A particle is placed where it will be at the end of the step. It takes the velocity of the grid,
// which is set to that of the last interval with a flow.
static void emit_from_inlet(RnLiquid *liquid, int index, double dt) {
    RnLiquidObject *inlet = rn_get_listed_object(liquid, RN_LIQUID_INLETS, index);
    const Emission emission = schedule_emission(liquid, inlet, dt);
    const double end_time = liquid->model.time + dt;
    RnInletState last = {};
    double last_age = 0;
    Box3 box = {};
    for (int k = 0; k < INTERVALS_PER_STEP; k++) {
        const double *lengths = emission.jet_lengths + k;
        if (lengths[1] == lengths[0])
            continue;
        const double time = find_emission_time(inlet, emission.times[k], emission.times[k + 1]);
        const RnInletState state = rn_get_inlet_state(liquid, index, time);
        if (!state.is_active)
            continue;
        last = state;
        last_age = end_time - time;
        const double distance = state.speed * (end_time - emission.times[k + 1]);
        const RnPosedForm cylinder =
            rn_make_jet_cylinder(&state, last_age, distance, distance + (lengths[1] - lengths[0]));
        stage_cylinder(liquid, &cylinder, lengths, get_length_per_particle(liquid, inlet));
        box = rn_merge_boxes(box, rn_compute_index_box(liquid, cylinder.low, cylinder.high, 3));
    }
    inlet->jet_length = emission.jet_lengths[INTERVALS_PER_STEP];
    if (!last.is_active)
        return;
    const RnPosedForm jet = rn_make_jet_cylinder(&last, last_age, 0, last.speed * dt);
    VelocityRegion region = rn_make_velocity_region(liquid, &jet, last.velocity, 1);
    region.round_axis_count = 2;
    region.box = rn_merge_boxes(region.box, box);
    rn_set_region_velocity(liquid, region);
}

int rn_emit_particles(RnLiquid *liquid, double dt) {
    for (int k = 0; k < liquid->def.inlets.count && !liquid->model.device->is_dry_run; k++)
        emit_from_inlet(liquid, k, dt);
    const int emitted_count = rn_append_particles(&liquid->particles);
    liquid->total_count_bound += emitted_count;
    return emitted_count;
}
