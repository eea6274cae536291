// A kinematic hull that the host floats: a planar rigid body whose keel elevation follows the water
// level.
#include "models/shallow/shallow.h"

#include <math.h>

#include "core/exact_math.h"

// Rates in units of sqrt(g / length), which is 1.18/s for a boat of 7 m.
constexpr double HEAVE_RATE = 5.07;
constexpr double SWAY_DAMPING = 1.27;
constexpr double YAW_DAMPING = 1.27;
constexpr double GROUND_FRICTION = 6.76;
// Hull lengths; times the rate, the separation speed.
constexpr double SEPARATION_DISTANCE = 0.0845;
enum { CONTACT_POINT_COUNT = 24 };

static double get_froude_rate(const RnShallow *shallow, double length) {
    return sqrt(shallow->def.gravity / length);
}

// The mass is that of the displaced water, a box or an ellipsoidal cap of height `draft`. The radii
// of gyration are those of the whole ellipsoid.
static void set_mass(RnHullBody *hull, double density, double draft) {
    const double fraction = draft / hull->height;
    const double diameters[3] = {hull->length, hull->beam, 2 * hull->height};
    RnBody *body = &hull->body;
    body->mass = density * (hull->shape == RN_HULL_BOX
                                ? hull->length * hull->beam * draft
                                : RN_TAU / 24 * hull->length * hull->beam * hull->height *
                                      fraction * fraction * (3 - fraction));
    for (int axis = 0; axis < 3; axis++) {
        const double a = diameters[(axis + 1) % 3], b = diameters[(axis + 2) % 3];
        body->inertia[axis] = body->mass * (a * a + b * b) / 20;
    }
}

static bool is_blocked(const RnShallow *shallow, const double point[2]) {
    const double x = rn_get_cell_coordinate(shallow, point, 0),
                 y = rn_get_cell_coordinate(shallow, point, 1);
    return !(x >= 0 && x < shallow->grid.nx && y >= 0 && y < shallow->grid.ny) ||
           rn_is_solid(shallow, rn_get_cell_index(shallow, (int)x, (int)y));
}

// The sum of the outline's outward normals at the points that touch a solid or a boundary.
static RnComplex compute_contact_normal(const RnShallow *shallow, const RnHullBody *hull,
                                        RnComplex heading) {
    const double *center = hull->body.translation;
    RnComplex sum = {0, 0};
    for (int k = 0; k < CONTACT_POINT_COUNT; k++) {
        const RnComplex direction = rn_sincos_turns((double)k / CONTACT_POINT_COUNT);
        const RnComplex arm = rn_complex_multiply(
            (RnComplex){0.5 * hull->length * direction.re, 0.5 * hull->beam * direction.im},
            heading);
        const double point[2] = {center[0] + arm.re, center[1] + arm.im};
        if (is_blocked(shallow, point) || rn_crosses_barrier(shallow, center, point)) {
            sum.re += direction.re * hull->beam;
            sum.im += direction.im * hull->length;
        }
    }
    return rn_complex_multiply(sum, heading);
}

static void resolve_contact(RnHullBody *hull, RnComplex normal, double rate) {
    double *velocity = hull->body.linear_velocity;
    const double normal_length = sqrt(normal.re * normal.re + normal.im * normal.im);
    if (normal_length < 1e-6 * hull->beam) // No contact, or contact on all sides.
        return;
    const double approach_speed =
        (velocity[0] * normal.re + velocity[1] * normal.im) / normal_length;
    const double change =
        fmax(approach_speed + SEPARATION_DISTANCE * rate * hull->length, 0) / normal_length;
    velocity[0] -= change * normal.re;
    velocity[1] -= change * normal.im;
}

void rn_integrate_free_hull(const RnShallow *shallow, const RnLoad *load, const RnHelm *helm,
                            double dt, RnHullBody *hull) {
    RnBody *body = &hull->body;
    double *velocity = body->linear_velocity, *turn_rate = &body->angular_velocity[2],
           *keel = &body->translation[2];
    const RnComplex heading = rn_get_body_heading(body);
    const double rate = get_froude_rate(shallow, hull->length);

    // Surge, sway and yaw follow the load. Heave follows the level, and pitch and roll are locked.
    set_mass(hull, shallow->def.density, helm->draft);
    rn_apply_body_load(body, (double[3]){load->force[0], load->force[1], 0},
                       (double[3]){0, 0, load->torque[2]}, dt);

    // The ground carries the weight that buoyancy does not. The factor 1.25 allows for waves, which
    // seldom remove a fifth of the buoyancy.
    const double buoyant_fraction =
        fmin(1.25 * load->force[2] / (body->mass * shallow->def.gravity), 1);
    const double friction_factor =
        rn_exp_negative(GROUND_FRICTION * rate * (1 - buoyant_fraction) * dt);

    RnComplex local_velocity = rn_complex_multiply((RnComplex){velocity[0], velocity[1]},
                                                   (RnComplex){heading.re, -heading.im});
    local_velocity.re =
        friction_factor *
        (local_velocity.re +
         dt * helm->thrust * (helm->thrust > 0 ? buoyant_fraction * buoyant_fraction : 1));
    local_velocity.im *= friction_factor * rn_exp_negative(SWAY_DAMPING * rate * dt);
    velocity[0] = rn_complex_multiply(local_velocity, heading).re;
    velocity[1] = rn_complex_multiply(local_velocity, heading).im;
    *turn_rate = friction_factor * rn_exp_negative(YAW_DAMPING * rate * dt) *
                 (*turn_rate + dt * helm->rudder);
    resolve_contact(hull, compute_contact_normal(shallow, hull, heading), rate);

    // With no water around the hull, the reported level is the keel's elevation.
    const bool is_dry = load->force[2] == 0 && fabs(load->level - *keel) < 0.5 * helm->draft;
    const double level =
        is_dry ? rn_get_elevation_datum(shallow) + rn_get_shallow_host_state(shallow)->shore_level
               : load->level;
    *keel += (level - helm->draft - *keel) * (1 - rn_exp_negative(HEAVE_RATE * rate * dt));
}
