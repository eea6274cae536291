// Rejects bodies that start deep inside each other or a wall. Lengths are in RnBodyWorld.unit.
#include <math.h>
#include <stdio.h>

#include "bodies/body_set.h"
#include "bodies/contacts/shape.h"

static constexpr double MAX_RELATIVE_DEPTH = 0.25; // of a dynamic body's least size; at most a unit

typedef struct PosedShape {
    const RnCollisionShape *shape; // null if the body is not checked
    double origin[3], axes[3][3];
    double low[3], high[3]; // in the domain's axes
    double max_depth;       // infinite unless it is dynamic
} PosedShape;

static double dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// The greatest coordinate of the shape's box along `sign` times a unit `direction`.
static double project_bounds(const PosedShape *body, const double direction[3], double sign) {
    const RnCollisionShape *shape = body->shape;
    double extent = 0;
    for (int row = 0; row < 3; row++) {
        const double cosine = sign * dot(body->axes[row], direction);
        extent += fmax(cosine * shape->low[row], cosine * shape->high[row]);
    }
    return sign * dot(body->origin, direction) +
           (shape->type == COLLIDER_SPHERE ? shape->high[0] : extent);
}

static PosedShape pose_body(const RnPosedCollider *posed, double unit) {
    const RnCollider *collider = posed->collider;
    PosedShape body = {.shape = posed->body ? collider->shape : nullptr, .max_depth = INFINITY};
    if (!body.shape)
        return body;
    for (int row = 0; row < 3; row++) {
        body.origin[row] = collider->origin[row];
        for (int axis = 0; axis < 3; axis++)
            body.axes[row][axis] = collider->axes[row][axis];
        rn_rotate_vector(posed->body->orientation, body.axes[row]);
        if (collider->is_dynamic)
            body.max_depth =
                fmin(body.max_depth, fmin(1, MAX_RELATIVE_DEPTH * 2 * body.shape->high[row]));
    }
    rn_rotate_vector(posed->body->orientation, body.origin);
    for (int axis = 0; axis < 3; axis++)
        body.origin[axis] += collider->pivot[axis] + posed->body->translation[axis] / unit;
    for (int axis = 0; axis < 3; axis++) {
        const double direction[3] = {axis == 0, axis == 1, axis == 2};
        body.low[axis] = -project_bounds(&body, direction, -1);
        body.high[axis] = project_bounds(&body, direction, 1);
    }
    return body;
}

static void transform_to_domain(const PosedShape *body, const double local[3], double point[3]) {
    for (int axis = 0; axis < 3; axis++)
        point[axis] = body->origin[axis] + local[0] * body->axes[0][axis] +
                      local[1] * body->axes[1][axis] + local[2] * body->axes[2][axis];
}

static double get_distance(const PosedShape *body, const double point[3]) {
    const double offset[3] = {point[0] - body->origin[0], point[1] - body->origin[1],
                              point[2] - body->origin[2]};
    return rn_get_shape_distance(body->shape,
                                 (double[3]){dot(body->axes[0], offset), dot(body->axes[1], offset),
                                             dot(body->axes[2], offset)});
}

// The least overlap along the separating axes of the two boxes: an upper bound on the depth.
static double measure_box_depth(const PosedShape *a, const PosedShape *b) {
    double depth = INFINITY;
    for (int k = 0; k < 15; k++) {
        double direction[3];
        for (int axis = 0; axis < 3; axis++)
            direction[axis] = k < 9 ? rn_get_cross_component(a->axes[k / 3], b->axes[k % 3], axis)
                              : k < 12 ? a->axes[k % 3][axis]
                                       : b->axes[k % 3][axis];
        const double length = rn_get_length(direction);
        for (int axis = 0; axis < 3 && length > 1e-3; axis++)
            direction[axis] /= length;
        for (int sign = -1; sign < 2 && length > 1e-3; sign += 2)
            depth = fmin(depth,
                         project_bounds(a, direction, sign) + project_bounds(b, direction, -sign));
    }
    return depth;
}

// A point that is inside `a` by d and inside `b` by e shows a depth of d + e. The points lie on and
// under the nodes, since equal shapes that coincide have none on the surface that is inside.
static double measure_node_depth(const PosedShape *a, const PosedShape *b, double max_depth) {
    double depth = 0;
    for (int k = 0; k < a->shape->node_count;) {
        const RnSurfaceNode *node = &a->shape->nodes[k++];
        for (int level = 0; level < 4; level++) {
            double local[3], point[3];
            for (int axis = 0; axis < 3; axis++)
                local[axis] = node->position[axis] - 0.7 * level * max_depth * node->normal[axis];
            transform_to_domain(a, local, point);
            const double distance = get_distance(b, point);
            if (level == 0 && distance > 2 * node->radius) {
                k = node->end;
                break;
            }
            const double own_distance = rn_get_shape_distance(a->shape, local);
            if (level == 0 || own_distance < 0)
                depth = fmax(depth, -fmin(own_distance, 0) - distance);
        }
    }
    return depth;
}

// Returns 0 if the depth is acceptable.
static double measure_depth(const RnBodyWorld *world, const PosedShape *a,
                            const PosedShape *other) {
    const double max_depth = fmin(a->max_depth, other->max_depth);
    double shifts[3] = {};
    for (int axis = 0; axis < 3; axis++) {
        const double period = world->size[axis] / world->unit;
        if (world->periodic_axes >> axis & 1 && other->high[axis] - other->low[axis] < period &&
            a->high[axis] - a->low[axis] < period)
            shifts[axis] = period * floor((a->origin[axis] - other->origin[axis]) / period + 0.5);
        if (other->high[axis] + shifts[axis] - a->low[axis] <= max_depth ||
            a->high[axis] - other->low[axis] - shifts[axis] <= max_depth)
            return 0;
    }
    PosedShape b = *other;
    for (int axis = 0; axis < 3; axis++)
        b.origin[axis] += shifts[axis];
    double depth = measure_box_depth(a, &b);
    if (depth > max_depth && (a->shape->type != COLLIDER_BOX || b.shape->type != COLLIDER_BOX))
        depth = fmax(measure_node_depth(a, &b, max_depth), measure_node_depth(&b, a, max_depth));
    return depth > max_depth ? depth : 0;
}

static double measure_wall_depth(const RnBodyWorld *world, const PosedShape *body, int side) {
    const int axis = side / 2;
    const double sign = side % 2 ? 1 : -1, wall = side % 2 ? world->size[axis] / world->unit : 0;
    double depth = sign * ((side % 2 ? body->high[axis] : body->low[axis]) - wall);
    if (depth <= body->max_depth || !body->shape->samples)
        return depth;
    depth = 0;
    for (int k = 0; k < body->shape->node_count; k++) {
        const float *position = body->shape->nodes[k].position;
        double point[3];
        transform_to_domain(body, (double[3]){position[0], position[1], position[2]}, point);
        depth = fmax(depth, sign * (point[axis] - wall));
    }
    return depth;
}

static RnStatus report_overlap(const RnBodySet *set, int index, const char *name,
                               const char *other_name, const char *other_kind, double depth,
                               double max_depth) {
    char key[RN_KEY_LENGTH];
    snprintf(key, sizeof key, "%s.%d", set->key, index);
    return RN_INVALID_ARGUMENT(set->storage->device->context, key,
                               "\"%s\" starts %.3g m inside %s\"%s\", expected an overlap of at "
                               "most %.3g m; move it, or set \"ignores_contacts\"",
                               name, depth * set->world.unit, other_kind, other_name,
                               max_depth * set->world.unit);
}

static RnStatus check_body(const RnBodySet *set, const RnPosedCollider *bodies,
                           const PosedShape *poses, int index) {
    static const char *const SIDE_NAMES[WALL_COUNT] = {"x_min", "x_max", "y_min",
                                                       "y_max", "z_min", "z_max"};
    const PosedShape *body = &poses[index];
    const RnCollider *collider = bodies[index].collider;
    for (int side = 0; side < WALL_COUNT && collider->is_dynamic; side++) {
        if (!(set->world.wall_sides >> side & 1) || collider->locked_axes >> side / 2 & 1)
            continue;
        const double depth = measure_wall_depth(&set->world, body, side);
        if (depth > body->max_depth)
            return report_overlap(set, index, bodies[index].name, SIDE_NAMES[side], "the wall ",
                                  depth, body->max_depth);
    }
    for (int k = 0; k < index; k++) {
        const PosedShape *other = &poses[k];
        if (!other->shape || !(collider->is_dynamic || bodies[k].collider->is_dynamic))
            continue;
        const double depth = measure_depth(&set->world, body, other);
        if (depth > 0)
            return report_overlap(set, index, bodies[index].name, bodies[k].name, "", depth,
                                  fmin(body->max_depth, other->max_depth));
    }
    return RN_OK;
}

RnStatus rn_check_body_overlap(const RnBodySet *set, const RnPosedCollider *bodies, int count,
                               int first_new) {
    RnContext *context = set->storage->device->context;
    PosedShape *poses = rn_allocate(context, (size_t)count * sizeof *poses);
    RnStatus status = poses ? RN_OK : RN_NO_MEMORY;
    for (int k = 0; k < count && status == RN_OK; k++) {
        poses[k] = pose_body(&bodies[k], set->world.unit);
        if (k >= first_new && poses[k].shape)
            status = check_body(set, bodies, poses, k);
    }
    rn_release(context, poses);
    return status;
}
