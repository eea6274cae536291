// The hulls as members of a body set: their world, their shapes and their moments.
#include "models/shallow/shallow.h"

#include <string.h>

// The signed distances of a half ellipsoid, which only its collider reads.
enum { PLAN_SAMPLE_COUNT = 25, HEIGHT_SAMPLE_COUNT = 17, MARGIN_SAMPLE_COUNT = 2 };
enum { SAMPLE_COUNT = PLAN_SAMPLE_COUNT * PLAN_SAMPLE_COUNT * HEIGHT_SAMPLE_COUNT };

// Holds the shape of one hull at a time.
typedef struct ShapeSource {
    const RnHullBody *items;
    int first_new; // the hulls before it need no shape
    RnForm form;
    RnShapeMoments moments;
    double sampled_size[3];
    float distances[SAMPLE_COUNT];
} ShapeSource;

void rn_initialize_hull_world(RnShallow *shallow) {
    const RnShallowDef *def = &shallow->def;
    RnBodyWorld world = {
        .unit = shallow->min_spacing,
        .density = def->density,
        .origin = {def->origin[0], def->origin[1], rn_get_elevation_datum(shallow)},
        .size = {def->size[0], def->size[1], shallow->min_spacing},
        .spacing = {shallow->grid.spacing[0], shallow->grid.spacing[1], shallow->min_spacing},
        .gravity[2] = -def->gravity,
        .has_unlimited_height = true};
    for (int side = 0; side < 4; side++) {
        const RnBoundaryType type = def->boundary[side].type;
        world.wall_sides |= (type == RN_BOUNDARY_WALL || type == RN_BOUNDARY_SLIP) << side;
        world.periodic_axes |= (type == RN_BOUNDARY_PERIODIC) << side / 2;
    }
    rn_initialize_body_set(&shallow->model.bodies, &shallow->model.storage, &world, "hulls");
}

// To first order in the distance from the curved surface. `point` is from the middle of the deck.
static double estimate_half_ellipsoid_distance(const double radii[3], const double point[3]) {
    double scaled[3], gradient[3];
    for (int axis = 0; axis < 3; axis++) {
        scaled[axis] = (axis == 2 ? fmin(point[axis], 0) : point[axis]) / radii[axis];
        gradient[axis] = scaled[axis] / radii[axis];
    }
    const double radius = rn_get_length(scaled);
    const double distance = radius > 0 ? radius * (radius - 1) / rn_get_length(gradient)
                                       : -fmin(fmin(radii[0], radii[1]), radii[2]);
    return distance > 0 && point[2] > 0 ? rn_get_length((double[3]){distance, point[2]})
                                        : fmax(distance, point[2]);
}

// Widens the form's box by the margin of the samples.
static void sample_half_ellipsoid(ShapeSource *source, const double size[3]) {
    const int counts[3] = {PLAN_SAMPLE_COUNT, PLAN_SAMPLE_COUNT, HEIGHT_SAMPLE_COUNT};
    const double radii[3] = {0.5 * size[0], 0.5 * size[1], size[2]};
    double spacing[3];
    bool is_sampled = true;
    for (int axis = 0; axis < 3; axis++) {
        spacing[axis] = size[axis] / (counts[axis] - 1 - 2 * MARGIN_SAMPLE_COUNT);
        source->form.min[axis] -= MARGIN_SAMPLE_COUNT * spacing[axis];
        source->form.max[axis] += MARGIN_SAMPLE_COUNT * spacing[axis];
        is_sampled = is_sampled && source->sampled_size[axis] == size[axis];
        source->sampled_size[axis] = size[axis];
    }
    source->form.type = RN_FORM_DISTANCES;
    source->form.distances = (RnFieldValue){.values = source->distances,
                                            .count = SAMPLE_COUNT,
                                            .shape = {counts[2], counts[1], counts[0]}};
    for (int sample = 0; sample < SAMPLE_COUNT && !is_sampled; sample++) {
        const int index[3] = {sample % counts[0], sample / counts[0] % counts[1],
                              sample / (counts[0] * counts[1])};
        double point[3];
        for (int axis = 0; axis < 3; axis++)
            point[axis] = (index[axis] - MARGIN_SAMPLE_COUNT) * spacing[axis] - radii[axis];
        source->distances[sample] = (float)estimate_half_ellipsoid_distance(radii, point);
    }
}

// A half ellipsoid's centroid is 3/8 of its height below the deck.
static RnShapeMoments compute_moments(bool is_box, const double center[3], const double size[3]) {
    RnShapeMoments moments = {
        .volume = size[0] * size[1] * size[2] * (is_box ? 1 : RN_TAU / 12),
        .centroid = {center[0], center[1], center[2] + (is_box ? 0 : 0.125 * size[2])}};
    const double round_variances[3] = {1.0 / 20, 1.0 / 20, 19.0 / 320};
    for (int axis = 0; axis < 3; axis++) {
        const double second_moment =
            moments.volume * size[axis] * size[axis] * (is_box ? 1.0 / 12 : round_variances[axis]);
        for (int other = 1; other < 3; other++)
            moments.inertia[(axis + other) % 3][(axis + other) % 3] += second_moment;
    }
    return moments;
}

// The definition's pose is upright with a heading of 0.
static void describe_hull(const void *user, int index, RnRigidBodyDef *def) {
    ShapeSource *source = (ShapeSource *)user;
    const RnHullBody *hull = &source->items[index];
    *def = (RnRigidBodyDef){.name = hull->name,
                            .body = &hull->body,
                            .dynamics = &hull->dynamics,
                            .form = &source->form,
                            .moments = &source->moments};
    memcpy(def->pivot, hull->pivot, sizeof def->pivot);
    if (index < source->first_new)
        return;
    const double size[3] = {hull->length, hull->beam, hull->height};
    double center[3];
    source->form = (RnForm){.type = RN_FORM_BOX};
    for (int axis = 0; axis < 3; axis++) {
        center[axis] = hull->pivot[axis] + hull->box_center[axis];
        source->form.min[axis] = center[axis] - 0.5 * size[axis];
        source->form.max[axis] = center[axis] + 0.5 * size[axis];
    }
    source->moments = compute_moments(hull->shape == RN_HULL_BOX, center, size);
    if (hull->shape != RN_HULL_BOX)
        sample_half_ellipsoid(source, size);
}

// `replaced_index` is the only hull that has changed, or negative.
static RnStatus update_body_set(RnShallow *shallow, const RnHullBody *items, RnBodyList list,
                                int replaced_index) {
    RnBodySet *set = &shallow->model.bodies;
    bool has_dynamic_hull = false;
    for (int k = 0; k < list.count; k++)
        has_dynamic_hull = has_dynamic_hull || rn_is_hull_dynamic(&items[k]);
    if (!has_dynamic_hull) {
        rn_release_body_set(set);
        return RN_OK;
    }
    ShapeSource *source = rn_allocate(shallow->model.device->context, sizeof *source);
    if (!source)
        return RN_NO_MEMORY;
    source->items = items;
    source->first_new = rn_min_int(list.kept_count, set->count);
    list.get_body = describe_hull;
    list.user = source;
    const RnStatus status = replaced_index >= 0 && set->count
                                ? rn_replace_body(set, replaced_index, describe_hull, source)
                                : rn_assign_bodies(set, &list);
    rn_release(shallow->model.device->context, source);
    return status;
}

RnStatus rn_assign_hull_bodies(RnShallow *shallow, const RnHullBody *items, int count,
                               int kept_count, bool checks_overlap) {
    return update_body_set(
        shallow, items,
        (RnBodyList){.count = count, .kept_count = kept_count, .checks_overlap = checks_overlap},
        -1);
}

RnStatus rn_replace_hull_body(RnShallow *shallow, int index) {
    return update_body_set(shallow, shallow->hulls.items,
                           (RnBodyList){.count = shallow->model.body_count}, index);
}
