#include "bodies/rigid_body.h"

#include <math.h>
#include <string.h>

// The limits of a body's mass over that of a cell of fluid, which keep the table inside f32.
static constexpr double MAX_RELATIVE_MASS = 1e20;
static constexpr double MIN_RELATIVE_MASS = 1e-12;

// An oriented box around a shape. `center` is relative to the pivot, and all lengths are in m.
typedef struct ShapeBox {
    double center[3], half_extents[3], axes[3][3];
    double radius; // about `center`
} ShapeBox;

static RnShapeMoments get_moments(const RnRigidBodyDef *def) {
    if (def->moments)
        return *def->moments;
    if (def->form)
        return rn_compute_form_moments(def->form);
    RnShapeMoments moments = rn_compute_outline_moments(&def->outline);
    for (int axis = 0; axis < 2; axis++)
        moments.centroid[axis] += def->pivot[axis];
    return moments;
}

void rn_find_center_of_mass(const RnRigidBodyDef *def, double center[3]) {
    if (def->dynamics->has_center_of_mass)
        memcpy(center, def->dynamics->center_of_mass, sizeof(double[3]));
    else
        memcpy(center, get_moments(def).centroid, sizeof(double[3]));
}

static ShapeBox bound_form(const RnRigidBodyDef *def) {
    const RnPosedForm posed = rn_pose_static_form(def->form);
    ShapeBox box = {.radius = def->form->type == RN_FORM_SPHERE
                                  ? def->form->radius
                                  : rn_get_length(posed.half_extents)};
    memcpy(box.axes, posed.axes, sizeof box.axes);
    for (int axis = 0; axis < 3; axis++) {
        box.center[axis] = posed.center[axis] - def->pivot[axis];
        box.half_extents[axis] = posed.half_extents[axis];
    }
    return box;
}

static ShapeBox bound_outline(const RnPlanarOutline *outline) {
    ShapeBox box = {.axes = {{1}, {0, 1}, {0, 0, 1}}};
    for (int axis = 0; axis < 2; axis++) {
        double low = outline->center[axis] - outline->radius,
               high = outline->center[axis] + outline->radius;
        for (int k = 0; k < outline->edge_count; k++) {
            const double coordinate = outline->edges[k].from[axis];
            low = k ? fmin(low, coordinate) : coordinate;
            high = k ? fmax(high, coordinate) : coordinate;
        }
        box.center[axis] = 0.5 * (low + high);
        box.half_extents[axis] = 0.5 * (high - low);
    }
    box.radius = outline->edge_count ? rn_get_length(box.half_extents) : outline->radius;
    return box;
}

// ---- Inertia ----

static bool has_inertia(const RnDynamics *dynamics) {
    return rn_get_length(dynamics->inertia) + rn_get_length(dynamics->inertia_products) != 0;
}

// Sylvester's criterion for the symmetric matrix with this diagonal, and these elements yz, zx, xy.
static bool is_positive_definite(const double diagonal[3], const double products[3]) {
    const double minor = diagonal[0] * diagonal[1] - products[2] * products[2];
    return diagonal[0] > 0 && minor > 0 &&
           minor * diagonal[2] + 2 * products[0] * products[1] * products[2] >
               diagonal[0] * products[0] * products[0] + diagonal[1] * products[1] * products[1];
}

// The second moments of a mass distribution are tr(I) / 2 - I, which cannot be negative. The
// tolerance admits a flat plate whose inertia was rounded to three digits.
static RnStatus check_inertia(RnContext *context, const RnBodyWorld *world, const char *key,
                              const RnDynamics *dynamics) {
    const double *inertia = dynamics->inertia, *products = dynamics->inertia_products;
    if (world->is_planar)
        return inertia[2] > 0 ? RN_OK
                              : RN_INVALID_ARGUMENT(context, key,
                                                    "the \"inertia\" of \"%s\" about z is %g, "
                                                    "expected a positive value",
                                                    key, inertia[2]);
    double second_moments[3], second_products[3];
    for (int axis = 0; axis < 3; axis++) {
        second_moments[axis] = 0.502 * (inertia[0] + inertia[1] + inertia[2]) - inertia[axis];
        second_products[axis] = -products[axis];
    }
    const bool is_positive = is_positive_definite(inertia, products);
    if (is_positive && is_positive_definite(second_moments, second_products))
        return RN_OK;
    return RN_INVALID_ARGUMENT(context, key,
                               "the \"inertia\" of \"%s\", [%g, %g, %g]%s, is impossible: %s", key,
                               inertia[0], inertia[1], inertia[2],
                               rn_get_length(products) > 0 ? " with its \"inertia_products\"" : "",
                               is_positive ? "a principal moment exceeds the sum of the other two"
                                           : "every principal moment must be positive");
}

// An element of the tensor that the definition gives in the shape's `axes`, in the domain's axes.
static double rotate_inertia(const RnDynamics *dynamics, const double axes[3][3], int row,
                             int column) {
    double sum = 0;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            sum += axes[i][row] * axes[j][column] *
                   (i == j ? dynamics->inertia[i] : dynamics->inertia_products[3 - i - j]);
    return sum;
}

// ---- The table's properties ----

static void set_properties(RnRigidBody *body, int word, int count, const double *values,
                           double unit) {
    for (int k = 0; k < count; k++)
        body->properties[word - BODY_MASS + k] = (float)(values[k] / unit);
}

static void set_shape_properties(const RnBodyWorld *world, const ShapeBox *box, RnRigidBody *body) {
    const double radius = rn_get_length(box->center) + box->radius;
    set_properties(body, BODY_RADIUS, 1, &radius, world->unit);
    set_properties(body, BODY_BOX_CENTER, 3, box->center, world->unit);
    set_properties(body, BODY_BOX_RADIUS, 1, &box->radius, world->unit);
    for (int row = 0; row < 3; row++)
        set_properties(body, BODY_BOX_HALF_AXES + 3 * row, 3, box->axes[row],
                       world->unit / box->half_extents[row]);
}

static void set_mass_properties(const RnBodyWorld *world, const RnRigidBodyDef *def,
                                const RnShapeMoments *moments, const ShapeBox *box,
                                RnRigidBody *body) {
    const RnDynamics *dynamics = def->dynamics;
    const double unit = world->unit, mass_unit = rn_get_mass_unit(world);
    const double *offset = body->center_offset, distance = rn_get_length(offset);
    double centroid[3], anchor[3];
    for (int row = 0; row < 3; row++) {
        double inertia[3]; // about the pivot, by the parallel axis theorem
        for (int column = 0; column < 3; column++)
            inertia[column] =
                (has_inertia(dynamics)
                     ? rotate_inertia(dynamics, box->axes, row, column)
                     : body->mass / moments->volume * moments->inertia[row][column]) +
                body->mass * ((row == column) * distance * distance - offset[row] * offset[column]);
        set_properties(body, BODY_INERTIA + 3 * row, 3, inertia, mass_unit * unit * unit);
        centroid[row] = moments->centroid[row] - def->pivot[row];
        anchor[row] = def->pivot[row] - world->origin[row];
    }
    set_properties(body, BODY_MASS, 1, &body->mass, mass_unit);
    set_properties(body, BODY_CENTER, 3, offset, unit);
    set_properties(body, BODY_VOLUME, 1, &moments->volume, mass_unit / world->density);
    set_properties(body, BODY_CENTROID, 3, centroid, unit);
    set_properties(body, BODY_SPRING, 2,
                   (double[2]){dynamics->spring.stiffness, dynamics->spring.damping}, mass_unit);
    set_properties(body, BODY_ANCHOR, 3, anchor, unit);
    memcpy(&body->properties[BODY_LOCKED_AXES - BODY_MASS], &body->locked_axes, sizeof(float));
}

// An upper bound on the cells that the surface can cut: the volume of a shell around it, whose
// half-thickness also covers the widening of thin parts.
static int bound_cut_cell_count(const RnBodyWorld *world, const RnRigidBodyDef *def,
                                const ShapeBox *box) {
    const int dimensions = world->is_planar ? 2 : 3;
    const double margin = (world->is_planar ? 3 : 1) * rn_get_length(world->spacing);
    double outer = 1, inner = def->form && def->form->type == RN_FORM_BOX, cell = 1, domain = 1;
    for (int axis = 0; axis < dimensions; axis++) {
        outer *= 2 * (fmax(box->half_extents[axis], margin) + margin);
        inner *= 2 * fmax(box->half_extents[axis] - margin, 0);
        cell *= world->spacing[axis];
        domain *= world->size[axis] + world->spacing[axis];
    }
    double shell = outer - inner;
    if (world->is_planar || (def->form && def->form->type == RN_FORM_SPHERE)) {
        double length = RN_TAU * box->radius * !def->outline.edge_count;
        for (int k = 0; k < def->outline.edge_count; k++) {
            const RnSegment *edge = &def->outline.edges[k];
            length += margin + rn_get_length((double[3]){edge->to[0] - edge->from[0],
                                                         edge->to[1] - edge->from[1]});
        }
        length += RN_TAU * margin;
        shell = fmin(shell, 2 * margin * length * (world->is_planar ? 1 : length / (RN_TAU / 2)));
    }
    return rn_round_up((int)(fmin(shell, domain) / cell) + 1, RN_MAX_VECTOR_WIDTH);
}

RnStatus rn_check_passive_dynamics(RnContext *context, const char *key,
                                   const RnDynamics *dynamics) {
    const char *member = dynamics->has_center_of_mass ? "center_of_mass"
                         : has_inertia(dynamics)      ? "inertia"
                         : dynamics->locked_axes      ? "locked_axes"
                         : dynamics->spring.stiffness != 0 || dynamics->spring.damping != 0
                             ? "spring"
                             : nullptr;
    if (!member)
        return RN_OK;
    return RN_INVALID_ARGUMENT(context, key,
                               "\"%s\" has \"%s\" but is not dynamic; give it a \"density\" or a "
                               "\"mass\"",
                               key, member);
}

static RnStatus check_mass(RnContext *context, const RnBodyWorld *world, const char *key,
                           double mass, double volume) {
    const double unit = rn_get_mass_unit(world);
    if (!(volume > 0))
        return RN_INVALID_ARGUMENT(context, key,
                                   "\"%s\" is dynamic, but its shape encloses no volume", key);
    if (!(mass >= MIN_RELATIVE_MASS * unit && mass <= MAX_RELATIVE_MASS * unit))
        return RN_INVALID_ARGUMENT(context, key,
                                   "the mass of \"%s\" is %g kg, expected %g to %g for this fluid "
                                   "and cell size",
                                   key, mass, MIN_RELATIVE_MASS * unit, MAX_RELATIVE_MASS * unit);
    return RN_OK;
}

// The pivot of a body that is not hinged is its center of mass.
static RnStatus check_center_of_mass(RnContext *context, const char *key, const ShapeBox *box) {
    const double distance = rn_get_length(box->center), max_distance = 2 * box->radius;
    if (distance <= max_distance)
        return RN_OK;
    return RN_INVALID_ARGUMENT(context, key,
                               "the \"center_of_mass\" of \"%s\" is %g m from its shape's center, "
                               "expected at most %g m, twice the bounding radius; give it in the "
                               "domain's coordinates",
                               key, distance, max_distance);
}

RnStatus rn_make_rigid_body(RnContext *context, const RnBodyWorld *world, const char *key,
                            const RnRigidBodyDef *def, RnRigidBody *body) {
    const RnDynamics *dynamics = def->dynamics;
    const ShapeBox box = def->form ? bound_form(def) : bound_outline(&def->outline);
    *body = (RnRigidBody){.initial_body = *def->body};
    memcpy(body->pivot, def->pivot, sizeof body->pivot);
    set_shape_properties(world, &box, body);
    if (!rn_is_dynamic(dynamics))
        return RN_OK;

    const RnShapeMoments moments = get_moments(def);
    body->mass = dynamics->mass != 0 ? dynamics->mass : dynamics->density * moments.volume;
    RN_TRY(check_mass(context, world, key, body->mass, moments.volume));
    if (dynamics->has_center_of_mass && !def->is_hinged)
        RN_TRY(check_center_of_mass(context, key, &box));
    if (has_inertia(dynamics))
        RN_TRY(check_inertia(context, world, key, dynamics));
    body->locked_axes = dynamics->locked_axes | (world->is_planar ? RN_PLANAR_LOCKS : 0);
    for (int axis = 0; axis < 3 && def->is_hinged; axis++)
        body->center_offset[axis] = (dynamics->has_center_of_mass ? dynamics->center_of_mass[axis]
                                                                  : moments.centroid[axis]) -
                                    def->pivot[axis];
    set_mass_properties(world, def, &moments, &box, body);
    if (world->has_coupling)
        body->row_capacity = bound_cut_cell_count(world, def, &box);
    return RN_OK;
}
