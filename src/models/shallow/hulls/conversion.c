// Conversions between the public description of a hull and its body.
#include "models/shallow/shallow.h"

#include <string.h>

// The default rates, in units of sqrt(g / length). A dynamic hull also has a quadratic drag.
constexpr double KINEMATIC_DRAG = 0.42;
constexpr double DYNAMIC_DRAG = 0.1;
constexpr double MAX_DRAG = 1000; // 1/s: the limit of the key

// The diagonal of a dynamic hull, in cells and in longer sides of the domain.
enum { MAX_DIAGONAL_CELLS = 8192, MAX_DIAGONAL_SIDES = 4 };

static RnQuaternion compose_euler_angles(const RnHull *hull) {
    const RnQuaternion tilt = rn_compose_rotations(rn_make_quaternion((double[3]){hull->roll}),
                                                   rn_make_quaternion((double[3]){0, hull->pitch}));
    return rn_compose_rotations(tilt, rn_make_quaternion((double[3]){0, 0, hull->heading}));
}

// A center of mass that has not changed since `previous` stays where it is in the hull.
static void find_box_center(const RnHull *hull, const RnHullBody *previous,
                            RnQuaternion orientation, double box_center[3]) {
    const double *center_of_mass = hull->dynamics.center_of_mass;
    box_center[0] = box_center[1] = 0;
    box_center[2] = hull->shape == RN_HULL_BOX ? 0 : -0.125 * hull->height;
    if (!hull->dynamics.has_center_of_mass)
        return;
    bool is_unchanged = previous && previous->dynamics.has_center_of_mass;
    const double middle[3] = {hull->center[0], hull->center[1], hull->keel + 0.5 * hull->height};
    for (int axis = 0; axis < 3; axis++) {
        is_unchanged =
            is_unchanged && previous->dynamics.center_of_mass[axis] == center_of_mass[axis];
        box_center[axis] = middle[axis] - center_of_mass[axis];
    }
    orientation.w = -orientation.w;
    rn_rotate_vector(orientation, box_center);
    if (is_unchanged)
        memcpy(box_center, previous->box_center, sizeof previous->box_center);
}

// A hull that was dynamic before keeps its pivot, at which its spring is anchored.
static void set_dynamic_pose(const RnHull *hull, const RnHullBody *previous, RnHullBody *result) {
    RnBody *body = &result->body;
    body->type = RN_BODY_DYNAMIC;
    body->orientation = compose_euler_angles(hull);
    find_box_center(hull, previous, body->orientation, result->box_center);
    double arm[3];
    memcpy(arm, result->box_center, sizeof arm);
    rn_rotate_vector(body->orientation, arm);
    body->translation[2] += 0.5 * hull->height;
    for (int axis = 0; axis < 3; axis++) {
        const double position = body->translation[axis] - arm[axis];
        result->pivot[axis] =
            previous && rn_is_hull_dynamic(previous) ? previous->pivot[axis] : position;
        body->translation[axis] = position - result->pivot[axis];
        body->angular_velocity[axis] += hull->spin[axis];
    }
}

RnHullBody rn_make_hull_body(const RnHull *hull, double gravity, const RnHullBody *previous) {
    RnHullBody result = {.body = {.type = RN_BODY_KINEMATIC,
                                  .translation[2] = hull->keel,
                                  .linear_velocity[2] = hull->vertical_velocity},
                         .box_center[2] = 0.5 * hull->height,
                         .shape = (int32_t)hull->shape,
                         .length = hull->length,
                         .beam = hull->beam,
                         .height = hull->height,
                         .drag = hull->drag,
                         .drag_coefficient = hull->drag_coefficient,
                         .thrust = hull->thrust,
                         .rudder = hull->rudder,
                         .dynamics = hull->dynamics};
    rn_set_body_motion(&result.body, &(RnMotion){.offset = {hull->center[0], hull->center[1]},
                                                 .angle = hull->heading,
                                                 .velocity = {hull->velocity[0], hull->velocity[1]},
                                                 .spin = hull->turn_rate});
    if (isnan(hull->drag))
        result.drag = fmin((rn_is_hull_dynamic(&result) ? DYNAMIC_DRAG : KINEMATIC_DRAG) *
                               sqrt(gravity / hull->length),
                           MAX_DRAG);
    if (rn_is_hull_dynamic(&result))
        set_dynamic_pose(hull, previous, &result);
    if (previous)
        result.covered_cells = previous->covered_cells;
    return result;
}

// atan2(y, x), with the same bits on every platform.
static double compute_angle(double y, double x) {
    const double sum = rn_get_length((double[3]){x, y}) + fabs(x);
    double rotation[3] = {};
    if (sum > 0)
        rn_get_rotation_vector(
            rn_compose_rotations((RnQuaternion){{0, 0, y}, sum}, (RnQuaternion){.w = 1}), rotation);
    return x < 0 ? copysign(0.5 * RN_TAU, y) - rotation[2] : rotation[2];
}

// The heading counts the turns that the body's angle does.
static void extract_euler_angles(const RnBody *body, RnHull *hull) {
    double forward[3] = {1, 0, 0}, port[3] = {0, 1, 0};
    rn_rotate_vector(body->orientation, forward);
    rn_rotate_vector(body->orientation, port);
    const double heading = compute_angle(forward[1], forward[0]);
    hull->heading = heading + RN_TAU * floor((body->angle - heading) / RN_TAU + 0.5);
    hull->pitch = compute_angle(-forward[2], rn_get_length((double[3]){forward[0], forward[1]}));
    rn_rotate_vector(rn_make_quaternion((double[3]){0, 0, -heading}), port);
    rn_rotate_vector(rn_make_quaternion((double[3]){0, -hull->pitch}), port);
    hull->roll = compute_angle(port[2], port[1]);
}

RnHull rn_get_hull_state(const RnHullBody *hull) {
    const RnBody *body = &hull->body;
    RnHull state = {.center = {body->translation[0], body->translation[1]},
                    .keel = body->translation[2],
                    .length = hull->length,
                    .beam = hull->beam,
                    .height = hull->height,
                    .heading = body->angle,
                    .velocity = {body->linear_velocity[0], body->linear_velocity[1]},
                    .turn_rate = body->angular_velocity[2],
                    .drag = hull->drag,
                    .dynamics = hull->dynamics,
                    .shape = (RnHullShape)hull->shape,
                    .vertical_velocity = body->linear_velocity[2],
                    .drag_coefficient = hull->drag_coefficient,
                    .thrust = hull->thrust,
                    .rudder = hull->rudder};
    if (!rn_is_hull_dynamic(hull))
        return state;
    double arm[3];
    memcpy(arm, hull->box_center, sizeof arm);
    rn_rotate_vector(body->orientation, arm);
    for (int axis = 0; axis < 2; axis++) {
        state.center[axis] += hull->pivot[axis] + arm[axis];
        state.spin[axis] = body->angular_velocity[axis];
    }
    state.keel += hull->pivot[2] + arm[2] - 0.5 * hull->height;
    extract_euler_angles(body, &state);
    return state;
}

static RnStatus validate_kinematic_hull(RnContext *context, const char *key, const RnHull *hull) {
    const char *const names[] = {"pitch", "roll", "spin", "drag_coefficient", "thrust", "rudder"};
    const double values[] = {
        hull->pitch,  hull->roll,  rn_get_length(hull->spin), hull->drag_coefficient,
        hull->thrust, hull->rudder};
    for (int k = 0; k < RN_COUNT(names); k++)
        if (values[k] != 0)
            return RN_INVALID_ARGUMENT(context, key,
                                       "\"%s\" has a \"%s\" of %g but is not dynamic; give it a "
                                       "\"density\" or a \"mass\"",
                                       key, names[k], values[k]);
    return rn_check_passive_dynamics(context, key, &hull->dynamics);
}

RnStatus rn_validate_hull(const RnShallow *shallow, const char *key, const RnHull *hull) {
    RnContext *context = shallow->model.device->context;
    if (hull->name && strlen(hull->name) > RN_MAX_HULL_NAME_LENGTH)
        return RN_INVALID_ARGUMENT(context, key,
                                   "the \"name\" of \"%s\" has %zu bytes, expected at most %d", key,
                                   strlen(hull->name), RN_MAX_HULL_NAME_LENGTH);
    if (isnan(hull->keel))
        return RN_INVALID_ARGUMENT(context, key,
                                   "the \"keel\" of \"%s\" must be given; only a new hull with a "
                                   "\"density\" or a \"mass\" may omit it",
                                   key);
    if (!rn_is_dynamic(&hull->dynamics))
        return validate_kinematic_hull(context, key, hull);
    const double diagonal = rn_get_length((double[3]){hull->length, hull->beam, hull->height}),
                 max_diagonal =
                     fmin(MAX_DIAGONAL_CELLS * shallow->min_spacing,
                          MAX_DIAGONAL_SIDES * fmax(shallow->def.size[0], shallow->def.size[1]));
    if (diagonal > max_diagonal)
        return RN_INVALID_ARGUMENT(context, key,
                                   "the diagonal of the dynamic hull \"%s\" is %g m, expected at "
                                   "most %g m: %d cells, or %d times the domain's longer side",
                                   key, diagonal, max_diagonal, MAX_DIAGONAL_CELLS,
                                   MAX_DIAGONAL_SIDES);
    return RN_OK;
}
