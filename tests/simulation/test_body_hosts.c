// Coupling to a host engine, which here is a semi-implicit Euler integrator for one body.
#include "support/scenes.h"

static constexpr double GRAVITY = 9.81;
static constexpr double FRAME_DURATION = 1.0 / 60;

// The body has a twentieth of the fluid's density. `held_position` starts it far below its draft.
typedef struct Model {
    const char *name, *domain, *body, *free_position, *held_position;
    int up_axis;
    double inertia; // about every axis
    double held_buoyancy;
} Model;

static const Model FLOW = {
    "flow",
    "domain: {size: [2, 4], cells: [24, 48]}\nfluid: {density: 1000, kinematic_viscosity: 0.05}\n"
    "solids:",
    "shape: circle, radius: 0.3, inertia: 0.6",
    "center: [1, 0.8]",
    "center: [1, 2]",
    1,
    0.6,
    1000 * GRAVITY * 0.09 * TAU / 2};

static const Model SHALLOW = {
    "shallow",
    "domain: {size: [12, 12], cells: [24, 24]}\nboundary: open\n"
    "initial: {depth: 2}\nhulls:",
    "shape: box, center: [6, 6], length: 3, beam: 3, height: 1, inertia: 400",
    "keel: 2.1",
    "keel: 1.5",
    2,
    400,
    1000 * GRAVITY * 9 * 0.5};

static const Model LIQUID = {
    "liquid",
    "domain: {size: [0.8, 0.9, 0.6], cells: [16, 18, 12]}\ndamping: 2\n"
    "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [0.8, 0.5, 0.6]}]}\nsolids:",
    "shape: box, inertia: 0.02",
    "min: [0.2, 0.55, 0.15], max: [0.6, 0.75, 0.45]",
    "min: [0.2, 0.15, 0.15], max: [0.6, 0.35, 0.45]",
    1,
    0.02,
    1000 * GRAVITY * 0.024};

typedef struct Host {
    RnContext *context;
    RnSim *sim;
    const Model *model;
    RnBodyState body;   // as the host has it
    RnBodyState result; // of the fluid's last frame
    int substep_count;
    bool is_held; // by a joint that allows no motion
} Host;

static Host create_host(void **state, const Model *model, bool is_held) {
    RnContext *context = get_test_context(state);
    Host host = {context, .model = model, .substep_count = 1, .is_held = is_held};
    host.sim = start_model(context, model->name,
                           "%s [{%s, %s, density: 50, ignores_contacts: true}]", model->domain,
                           model->body, is_held ? model->held_position : model->free_position);
    assert_ok(context, rn_bodies(host.sim, &host.body, 1));
    return host;
}

static void rotate_orientation(double q[4], const double spin[3], double dt) {
    double next[4] = {[3] = q[3]};
    for (int axis = 0; axis < 3; axis++) {
        const int b = (axis + 1) % 3, c = (axis + 2) % 3;
        next[axis] = q[axis] + dt / 2 * (spin[axis] * q[3] + spin[b] * q[c] - spin[c] * q[b]);
        next[3] -= dt / 2 * spin[axis] * q[axis];
    }
    const double norm = hypot(hypot(next[0], next[1]), hypot(next[2], next[3]));
    for (int k = 0; k < 4; k++)
        q[k] = next[k] / norm;
}

// The impulse acts as a constant force over the frame.
static void step_host(Host *host) {
    RnBodyState *body = &host->body;
    const double dt = FRAME_DURATION / host->substep_count;
    for (int substep = 0; substep < host->substep_count && !host->is_held; substep++) {
        body->velocity[host->model->up_axis] -= GRAVITY * dt;
        for (int axis = 0; axis < 3; axis++) {
            body->velocity[axis] += host->result.impulse[axis] / body->mass / host->substep_count;
            body->spin[axis] +=
                host->result.angular_impulse[axis] / host->model->inertia / host->substep_count;
            body->position[axis] += dt * body->velocity[axis];
        }
        rotate_orientation(body->orientation, body->spin, dt);
    }
}

static void run_frames(Host *host, int frame_count) {
    for (int frame = 0; frame < frame_count; frame++) {
        assert_ok(host->context, rn_advance(host->sim, FRAME_DURATION, nullptr));
        assert_ok(host->context, rn_bodies(host->sim, &host->result, 1));
        step_host(host);
        assert_ok(host->context,
                  rn_sync_bodies(host->sim, nullptr, &host->body, 1, FRAME_DURATION));
    }
}

// The heights may differ by the distance of two frames at the speed of the splash, 1.2 m/s. Returns
// the last height of the host that takes substeps.
static double compare_with_unhosted_body(void **state, const Model *model, int frame_count) {
    Host reference = create_host(state, model, false);
    Host hosts[] = {create_host(state, model, false), create_host(state, model, false)};
    hosts[1].substep_count = 4;
    for (int frame = 10; frame <= frame_count; frame += 10) {
        for (int k = 1; k <= 10; k++)
            assert_ok(reference.context, rn_advance(reference.sim, FRAME_DURATION, nullptr));
        assert_ok(reference.context, rn_bodies(reference.sim, &reference.body, 1));
        for (Host *host = hosts; host < hosts + COUNT(hosts); host++) {
            run_frames(host, 10);
            assert_near(host->body.position[model->up_axis],
                        reference.body.position[model->up_axis], 0.04);
        }
    }
    rn_sim_destroy(reference.sim);
    rn_sim_destroy(hosts[0].sim);
    rn_sim_destroy(hosts[1].sim);
    return hosts[1].body.position[model->up_axis];
}

// As a free body in each frame, it would reach 19 g dt = 3.1 m/s in the fluid.
static void check_held_body_leaves_fluid_at_rest(void **state, const Model *model) {
    Host host = create_host(state, model, true);
    run_frames(&host, 120);
    assert_below(fabs(host.result.velocity[model->up_axis]), 0.03);
    assert_near(host.result.impulse[model->up_axis] / FRAME_DURATION / model->held_buoyancy, 1,
                0.04);
    rn_sim_destroy(host.sim);
}

static void test_hosted_body_rises_in_flow(void **state) {
    assert_below(1.2, compare_with_unhosted_body(state, &FLOW, 40));
}

static void test_hosted_body_floats_in_shallow_water(void **state) {
    const double level = 2, height = 1;
    assert_near(compare_with_unhosted_body(state, &SHALLOW, 180), level + 0.45 * height,
                0.01 * height);
}

static void test_hosted_body_floats_in_liquid(void **state) {
    const double level = 0.5 + 0.05 * 0.024 / (0.8 * 0.6), height = 0.2;
    assert_near(compare_with_unhosted_body(state, &LIQUID, 90), level + 0.45 * height,
                0.03 * height);
}

static void test_held_body_leaves_flow_at_rest(void **state) {
    check_held_body_leaves_fluid_at_rest(state, &FLOW);
}

static void test_held_body_leaves_shallow_water_at_rest(void **state) {
    check_held_body_leaves_fluid_at_rest(state, &SHALLOW);
}

static void test_held_body_leaves_liquid_at_rest(void **state) {
    check_held_body_leaves_fluid_at_rest(state, &LIQUID);
}

static void test_set_body_removes_host_force(void **state) {
    Host host = create_host(state, &FLOW, true);
    run_frames(&host, 60);
    assert_ok(host.context, rn_set_body(host.sim, 0, &host.body));
    assert_ok(host.context, rn_advance(host.sim, 0.1, nullptr));
    assert_ok(host.context, rn_bodies(host.sim, &host.result, 1));
    assert_below(0.3, host.result.velocity[1]);
    rn_sim_destroy(host.sim);
}

static void test_host_force_survives_a_restore(void **state) {
    Host host = create_host(state, &FLOW, true), copy = create_host(state, &FLOW, true);
    run_frames(&host, 5);
    copy_state(host.sim, copy.sim);
    run_frames(&host, 5);
    run_frames(&copy, 5);
    assert_int_equal(get_state_hash(copy.sim), get_state_hash(host.sim));
    rn_sim_destroy(host.sim);
    rn_sim_destroy(copy.sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_hosted_body_rises_in_flow),
        ON_CPU(test_hosted_body_floats_in_shallow_water),
        ON_CPU_LONG(test_hosted_body_floats_in_liquid),
        ON_CPU(test_held_body_leaves_flow_at_rest),
        ON_BOTH(test_held_body_leaves_shallow_water_at_rest),
        ON_CPU_LONG(test_held_body_leaves_liquid_at_rest),
        ON_CPU(test_set_body_removes_host_force),
        ON_CPU(test_host_force_survives_a_restore),
    };
    return RUN_TESTS(tests);
}
