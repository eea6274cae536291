// The signed distance to a posed form in f32. rn_get_form_distance is the f64 version for the host.
#pragma once

#include "geometry/forms_kernels.h"
#include "grid/vector3.kernel.h"

// Trilinear interpolation at `fraction`, in [0, 1] along each axis of the sample grid.
KERNEL_FUNCTION Real interpolate_form_samples(FormSdf form, Array samples, Vector3 fraction) {
    Ints first = splat_int(form.first_sample);
    Real weights[3];
    int strides[3];
    int stride = 1;
    for (int axis = 0; axis < 3; axis++) {
        const int count = form.sample_counts[axis];
        const Real coordinate = fraction.xyz[axis] * to_float(count - 1);
        const Ints lower = min_ints(floor_to_ints(coordinate), splat_int(count - 2));
        weights[axis] = coordinate - to_real(lower);
        first += lower * stride;
        strides[axis] = stride;
        stride *= count;
    }
    Real sum = splat(0.0f);
    int corner_count = 8;
    if (form.type == FORM_PROFILE)
        corner_count = 4;
    for (int corner = 0; corner < corner_count; corner++) {
        Real weight = splat(form.sample_scale);
        int offset = 0;
        for (int axis = 0; axis < 3; axis++) {
            const int is_upper = (corner >> axis) & 1;
            offset += is_upper * strides[axis];
            weight *= to_float(1 - is_upper) + to_float(2 * is_upper - 1) * weights[axis];
        }
        sum += weight * gather(samples, first + offset);
    }
    return sum;
}

// Where the distance is at least `limit`, the result is any such value.
KERNEL_FUNCTION Real compute_form_distance(FormSdf form, Array samples, Vector3 point,
                                           float limit) {
    Real outside_squared = splat(0.0f), radius_squared = splat(0.0f), max_excess = splat(-1e30f);
    Vector3 fraction, offsets, outsides;
    for (int axis = 0; axis < 3; axis++) {
        const float low = form.low[axis], high = form.high[axis];
        const int row = 3 * axis;
        const Real local = dot_vectors(
            point, splat_vector(form.axes[row], form.axes[row + 1], form.axes[row + 2]));
        const Real excess = max_real(low - local, local - high),
                   outside = max_real(excess, splat(0.0f)), offset = local - 0.5f * (low + high);
        max_excess = max_real(max_excess, excess);
        outside_squared += outside * outside;
        radius_squared += offset * offset;
        offsets.xyz[axis] = offset;
        outsides.xyz[axis] = outside;
        fraction.xyz[axis] = clamp_real((local - low) / (high - low), 0.0f, 1.0f);
    }
    if (form.type == FORM_SPHERE)
        return sqrt_real(radius_squared) - 0.5f * (form.high[0] - form.low[0]);
    Real outside = sqrt_real(outside_squared);
    Real box_distance = outside + min_real(max_excess, splat(0.0f));
    if (form.type == FORM_BOX)
        return box_distance;
    if (form.type == FORM_PROFILE) {
        const float max_radius = 0.5f * (form.high[0] - form.low[0]);
        const Real radius =
            sqrt_real(offsets.xyz[0] * offsets.xyz[0] + offsets.xyz[2] * offsets.xyz[2]);
        const Real beyond = max_real(radius - max_radius, splat(0.0f));
        fraction.xyz[0] = min_real(radius / max_radius, splat(1.0f));
        fraction.xyz[2] = splat(0.0f);
        outside = sqrt_real(beyond * beyond + outsides.xyz[1] * outsides.xyz[1]);
        box_distance = splat(-1e30f);
    }
    if (!any_lane(outside < limit))
        return outside;
    return select_real(
        outside < limit,
        max_real(box_distance, interpolate_form_samples(form, samples, fraction) + outside),
        outside);
}
