#include "geometry/forms.h"

#include <math.h>

#include "geometry/shapes.h"

RnStatus rn_check_form(RnContext *context, const char *key, const RnForm *form) {
    if (form->type == RN_FORM_SPHERE)
        return rn_check_radius(context, key, form->radius);
    if (form->type == RN_FORM_REVOLUTION)
        return rn_check_profile(context, key, form);
    for (int axis = 0; axis < 3; axis++)
        RN_TRY(rn_check_box_extent(context, key, axis, form->min[axis], form->max[axis]));
    if (form->type == RN_FORM_BOX)
        return RN_OK;
    const RnFieldValue *grid = &form->distances;
    const int *shape = grid->shape;
    if (!grid->values || shape[0] < 2 || shape[1] < 2 || shape[2] < 2 || shape[3] ||
        (double)shape[0] * shape[1] * shape[2] != (double)grid->count)
        return RN_INVALID_ARGUMENT(context, key,
                                   "\"%s\" has %zu distances, expected a \"file\" of shape [nz, "
                                   "ny, nx] with at least 2 along each axis",
                                   key, grid->count);
    for (size_t k = 0; k < grid->count; k++)
        if (!isfinite(grid->values[k]))
            return RN_INVALID_ARGUMENT(context, key, "distance %zu of \"%s\" is not finite", k,
                                       key);
    return RN_OK;
}

void rn_update_form_bounds(RnPosedForm *posed) {
    for (int axis = 0; axis < 3; axis++) {
        const double direction[3] = {posed->axes[0][axis], posed->axes[1][axis],
                                     posed->axes[2][axis]};
        const double extent = posed->form->type == RN_FORM_SPHERE
                                  ? posed->half_extents[0]
                                  : rn_project_box(posed->half_extents, direction);
        posed->low[axis] = posed->center[axis] - extent;
        posed->high[axis] = posed->center[axis] + extent;
    }
}

void rn_get_form_center(const RnForm *form, double center[3]) {
    const bool has_center = form->type == RN_FORM_SPHERE || form->type == RN_FORM_REVOLUTION;
    for (int axis = 0; axis < 3; axis++)
        center[axis] = has_center ? form->center[axis] : 0.5 * (form->min[axis] + form->max[axis]);
}

// The box of a solid of revolution is that of its samples if it has any, or else of its profile.
static void fit_box_to_profile(RnPosedForm *posed) {
    const RnForm *form = posed->form;
    double radius = form->max[0], heights[2] = {form->min[1], form->max[1]};
    if (!form->distances.values)
        rn_get_profile_bounds(form, &radius, heights);
    posed->center_height = 0.5 * (heights[0] + heights[1]);
    for (int axis = 0; axis < 3; axis++) {
        posed->half_extents[axis] = axis == 1 ? 0.5 * (heights[1] - heights[0]) : radius;
        posed->center[axis] += posed->center_height * posed->axes[1][axis];
    }
}

RnPosedForm rn_pose_form(const RnForm *form, const double translation[3],
                         RnQuaternion orientation) {
    const RnQuaternion rotation = rn_make_quaternion(form->rotation);
    const bool is_sphere = form->type == RN_FORM_SPHERE;
    RnPosedForm posed = {.form = form};
    rn_get_form_center(form, posed.center);
    for (int axis = 0; axis < 3; axis++) {
        posed.center[axis] += translation[axis];
        posed.half_extents[axis] =
            is_sphere ? form->radius : 0.5 * (form->max[axis] - form->min[axis]);
        posed.axes[axis][axis] = 1;
        rn_rotate_vector(rotation, posed.axes[axis]);
        rn_rotate_vector(orientation, posed.axes[axis]);
    }
    if (form->type == RN_FORM_REVOLUTION)
        fit_box_to_profile(&posed);
    rn_update_form_bounds(&posed);
    return posed;
}

// A slab as thick as a cell's extent along its normal contains a gap-free layer of corners.
void rn_thicken_form(RnPosedForm *posed, const double spacing[3]) {
    for (int local_axis = 0; local_axis < 3 && posed->form->type <= RN_FORM_BOX; local_axis++) {
        const double cell_extent = rn_project_box(spacing, posed->axes[local_axis]);
        posed->half_extents[local_axis] = fmax(
            posed->half_extents[local_axis],
            0.51 * (posed->form->type == RN_FORM_SPHERE ? rn_get_length(spacing) : cell_extent));
    }
    rn_update_form_bounds(posed);
}

// Trilinear interpolation at the nearest point of the sample grid's box.
static double interpolate_distances(const RnPosedForm *posed, const double local_point[3]) {
    const RnFieldValue *grid = &posed->form->distances;
    size_t first = 0, strides[3], stride = 1;
    double fractions[3], sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int count = grid->shape[2 - axis];
        const double coordinate =
            fmin(fmax(0.5 + 0.5 * local_point[axis] / posed->half_extents[axis], 0), 1) *
            (count - 1);
        const int lower_index = rn_min_int((int)coordinate, count - 2);
        fractions[axis] = coordinate - lower_index;
        first += (size_t)lower_index * (strides[axis] = stride);
        stride *= (size_t)count;
    }
    for (int corner = 0; corner < 8; corner++) {
        size_t index = first;
        double weight = 1;
        for (int axis = 0; axis < 3; axis++) {
            index += corner >> axis & 1 ? strides[axis] : 0;
            weight *= corner >> axis & 1 ? fractions[axis] : 1 - fractions[axis];
        }
        sum += weight * grid->values[index];
    }
    return sum;
}

double rn_get_form_distance(const RnPosedForm *posed, const double point[3]) {
    const double offset[3] = {point[0] - posed->center[0], point[1] - posed->center[1],
                              point[2] - posed->center[2]};
    if (posed->form->type == RN_FORM_SPHERE)
        return rn_get_length(offset) - posed->half_extents[0];
    double local_point[3], outside[3], max_excess = -INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        const double *row = posed->axes[axis];
        local_point[axis] = row[0] * offset[0] + row[1] * offset[1] + row[2] * offset[2];
        const double excess = fabs(local_point[axis]) - posed->half_extents[axis];
        outside[axis] = excess > 0 ? excess : 0;
        max_excess = excess > max_excess ? excess : max_excess;
    }
    const double box_distance = max_excess > 0 ? rn_get_length(outside) : max_excess;
    if (posed->form->type == RN_FORM_BOX)
        return box_distance;
    if (posed->form->type == RN_FORM_REVOLUTION) {
        const double radius = rn_get_length((double[3]){local_point[0], 0, local_point[2]});
        if (!posed->form->distances.values)
            return rn_get_profile_distance(posed->form, radius,
                                           local_point[1] + posed->center_height);
        const double beyond[3] = {fmax(radius - posed->half_extents[0], 0), outside[1], 0};
        local_point[0] = 2 * radius - posed->half_extents[0];
        return interpolate_distances(posed, local_point) + rn_get_length(beyond);
    }
    return fmax(box_distance, interpolate_distances(posed, local_point) + fmax(box_distance, 0));
}

FormSdf rn_make_form_sdf(const RnPosedForm *posed, const double reference[3], double unit) {
    static_assert((int)FORM_SPHERE == RN_FORM_SPHERE && (int)FORM_BOX == RN_FORM_BOX &&
                  (int)FORM_SAMPLES == RN_FORM_DISTANCES &&
                  (int)FORM_PROFILE == RN_FORM_REVOLUTION);
    FormSdf sdf = {.type = (int)posed->form->type, .sample_scale = (float)(1 / unit)};
    for (int row = 0; row < 3; row++) {
        double center = 0;
        for (int axis = 0; axis < 3; axis++) {
            sdf.axes[3 * row + axis] = (float)posed->axes[row][axis];
            center += posed->axes[row][axis] * (posed->center[axis] - reference[axis]);
        }
        sdf.low[row] = (float)((center - posed->half_extents[row]) / unit);
        sdf.high[row] = (float)((center + posed->half_extents[row]) / unit);
        sdf.sample_counts[row] = posed->form->distances.shape[2 - row];
    }
    return sdf;
}
