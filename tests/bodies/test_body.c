// The rigid body's motion against closed forms, and the dirty region.
#include "bodies/body.h"
#include "bodies/dirty_region.h"
#include "bodies/vector_table.h"
#include "support/fixture.h"

static void test_scripted_body_integrates_velocity_and_path_exactly(void **) {
    const double ramp[] = {0, 0, 1, 2}, path[] = {0, 0.5, 4, -1.5};
    const RnMotionScript script = {.velocity = {{.rows = ramp, .count = 2}, {.constant = 3}},
                                   .path[2] = {.rows = path, .count = 2},
                                   .spin[2] = {.rows = ramp, .count = 2}};
    RnBody body = rn_make_scripted_body(&script, 0);
    assert_int_equal(body.type, RN_BODY_KINEMATIC);
    for (int step = 0; step < 7; step++) // The ramp ends inside a step.
        rn_advance_body(&body, &script, step * 3.0 / 7, (step + 1) * 3.0 / 7);
    const double translation[3] = {1 + 2 * 2, 3 * 3, 0.5 - 0.5 * 3}, velocity[3] = {2, 3, -0.5};
    for (int axis = 0; axis < 3; axis++) {
        assert_near(body.translation[axis], translation[axis], 1e-14);
        assert_near(body.linear_velocity[axis], velocity[axis], 1e-14);
    }
    assert_near(rn_get_body_motion(&body).angle, 5, 1e-14);
    assert_near(rn_get_body_heading(&body).re, cos(5), 1e-14);
    assert_near(rn_get_body_heading(&body).im, sin(5), 1e-14);
}

static void test_body_without_a_script_is_static_and_reports_no_change(void **) {
    const RnMotionScript script = {.path[0].constant = 2};
    RnBody body = rn_make_scripted_body(&script, 0);
    assert_int_equal(body.type, RN_BODY_STATIC);
    assert_int_equal(rn_advance_body(&body, &script, 0, 1), 0);
    assert_near(body.translation[0], 2, 1e-300);
}

// A third of a turn about (1, 1, 1) maps x to y.
static void test_orientation_does_not_drift_over_many_steps(void **) {
    enum { STEP_COUNT = 100000 };
    const RnTable spin = {.constant = (100 + 1.0 / 3) * TAU / sqrt(3)};
    const RnMotionScript script = {.spin = {spin, spin, spin}};
    RnBody body = rn_make_scripted_body(&script, 0);
    for (int step = 0; step < STEP_COUNT; step++)
        rn_advance_body(&body, &script, (double)step / STEP_COUNT, (step + 1.0) / STEP_COUNT);
    double direction[3] = {1, 0, 0};
    rn_rotate_vector(body.orientation, direction);
    for (int axis = 0; axis < 3; axis++)
        assert_near(direction[axis], axis == 1, 1e-11);
    assert_near(hypot(rn_get_length(body.orientation.xyz), body.orientation.w), 1, 1e-15);
}

// The spin precesses through four rows. The reference is Runge-Kutta on a vector of the body.
static void test_orientation_under_a_turning_spin_does_not_depend_on_the_steps(void **) {
    enum { REFERENCE_STEP_COUNT = 30000 };
    const double x[] = {0, 5, 0.3, 0, 1, -4}, y[] = {0, 0, 0.7, 6};
    const RnMotionScript script = {
        .spin = {{.rows = x, .count = 3}, {.rows = y, .count = 2}, {.constant = 1}}};
    const double h = 1.0 / REFERENCE_STEP_COUNT;
    double expected[3] = {1, 0, 0};
    for (int step = 0; step < REFERENCE_STEP_COUNT; step++) {
        double stage[3] = {expected[0], expected[1], expected[2]}, sum[3] = {};
        for (int k = 0; k < 4; k++) {
            double spin[3], slope[3];
            rn_interpolate_vector_table(script.spin, h * (step + (double[]){0, 0.5, 0.5, 1}[k]),
                                        spin);
            for (int axis = 0; axis < 3; axis++)
                slope[axis] = rn_get_cross_component(spin, stage, axis);
            for (int axis = 0; axis < 3; axis++) {
                sum[axis] += (double[]){1, 2, 2, 1}[k] * slope[axis];
                stage[axis] = expected[axis] + h * (k < 2 ? 0.5 : 1) * slope[axis];
            }
        }
        for (int axis = 0; axis < 3; axis++)
            expected[axis] += h / 6 * sum[axis];
    }
    for (int step_count = 1; step_count <= 1331; step_count *= 11) {
        RnBody body = rn_make_scripted_body(&script, 0);
        for (int step = 0; step < step_count; step++)
            rn_advance_body(&body, &script, (double)step / step_count, (step + 1.0) / step_count);
        double direction[3] = {1, 0, 0};
        rn_rotate_vector(body.orientation, direction);
        for (int axis = 0; axis < 3; axis++)
            assert_near(direction[axis], expected[axis], 1e-10);
    }
}

// The vector (t, minimum, 0) passes close to zero, or through it.
static void test_integral_of_a_vector_length_matches_the_closed_form(void **) {
    const double minima[] = {0, 1e-6, 0.3, 1e4};
    for (int k = 0; k < COUNT(minima); k++) {
        const double m = minima[k];
        const RnTable tables[3] = {{.rows = (double[]){-1, -1, 1, 1}, .count = 2}, {.constant = m}};
        const double expected = hypot(1, m) + (m > 0 ? m * m * asinh(1 / m) : 0);
        const double integral = rn_integrate_vector_length(tables, -1, 0.3) +
                                rn_integrate_vector_length(tables, 0.3, 1);
        assert_near(integral / expected, 1, 1e-12);
    }
}

// Quarter turns about z and then x map x to z; in the other order they map x to y.
static void test_rotations_compose_in_the_axes_of_the_domain(void **) {
    RnBody body = {.orientation.w = 1};
    rn_displace_body(&body, (double[3]){0}, (double[3]){0, 0, TAU / 4});
    rn_displace_body(&body, (double[3]){0}, (double[3]){TAU / 4, 0, 0});
    double direction[3] = {1, 0, 0};
    rn_rotate_vector(body.orientation, direction);
    for (int axis = 0; axis < 3; axis++)
        assert_near(direction[axis], axis == 2, 1e-15);
}

// The body's own x, y and z lie along the domain's y, z and x.
static void test_torque_acts_through_the_rotated_inertia(void **) {
    RnBody body = {.type = RN_BODY_DYNAMIC,
                   .orientation = {{0.5, 0.5, 0.5}, 0.5},
                   .mass = 4,
                   .inertia = {1, 2, 5}};
    rn_apply_body_load(&body, (double[3]){8, 16, -24}, (double[3]){10, 10, 10}, 0.5);
    const double velocity[3] = {1, 2, -3}, spin[3] = {1, 5, 2.5};
    for (int axis = 0; axis < 3; axis++) {
        assert_near(body.linear_velocity[axis], velocity[axis], 1e-14);
        assert_near(body.angular_velocity[axis], spin[axis], 1e-14);
    }
}

static void test_dirty_region_merges_boxes_beyond_its_capacity(void **) {
    RnDirtyRegion region = {0};
    for (int k = 0; k < 7; k++) {
        rn_add_dirty_box(&region, (Box3){{10 * k, k, 1}, {10 * k + 5, k + 1, 2}});
        rn_add_dirty_box(&region, (Box3){{0, 0, 0}, {99, 0, 99}}); // empty
    }
    assert_int_equal(region.count, RN_MAX_DIRTY_BOXES);
    assert_memory_equal(&region.boxes[2], (&(Box3){{20, 2, 1}, {25, 3, 2}}), sizeof(Box3));
    assert_memory_equal(&region.boxes[3], (&(Box3){{30, 3, 1}, {65, 7, 2}}), sizeof(Box3));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_scripted_body_integrates_velocity_and_path_exactly),
        ON_CPU(test_body_without_a_script_is_static_and_reports_no_change),
        ON_CPU(test_orientation_does_not_drift_over_many_steps),
        ON_CPU(test_orientation_under_a_turning_spin_does_not_depend_on_the_steps),
        ON_CPU(test_integral_of_a_vector_length_matches_the_closed_form),
        ON_CPU(test_rotations_compose_in_the_axes_of_the_domain),
        ON_CPU(test_torque_acts_through_the_rotated_inertia),

        ON_CPU(test_dirty_region_merges_boxes_beyond_its_capacity),
    };
    return RUN_TESTS(tests);
}
