#include "geometry/rotation.h"

#include <math.h>

#include "core/exact_math.h"

RnQuaternion rn_make_quaternion(const double rotation[3]) {
    const double angle = rn_get_length(rotation);
    if (angle == 0)
        return (RnQuaternion){.w = 1};
    const RnComplex half = rn_sincos_turns(0.5 * angle / RN_TAU);
    const double scale = half.im / angle;
    return (RnQuaternion){{scale * rotation[0], scale * rotation[1], scale * rotation[2]}, half.re};
}

// Adding the sine of the remaining angle converges cubically, and needs no arc tangent from libm.
void rn_get_rotation_vector(RnQuaternion quaternion, double rotation[3]) {
    const double sine = rn_get_length(quaternion.xyz), cosine = fabs(quaternion.w);
    double half_angle = sine;
    for (int iteration = 0; iteration < 5; iteration++) {
        const RnComplex estimate = rn_sincos_turns(half_angle / RN_TAU);
        half_angle += sine * estimate.re - cosine * estimate.im;
    }
    for (int axis = 0; axis < 3; axis++)
        rotation[axis] =
            sine > 0 ? copysign(2 * half_angle / sine, quaternion.w) * quaternion.xyz[axis] : 0;
}

RnQuaternion rn_compose_rotations(RnQuaternion first, RnQuaternion second) {
    RnQuaternion product = {.w = first.w * second.w};
    for (int axis = 0; axis < 3; axis++) {
        product.w -= first.xyz[axis] * second.xyz[axis];
        product.xyz[axis] = second.w * first.xyz[axis] + first.w * second.xyz[axis] +
                            rn_get_cross_component(second.xyz, first.xyz, axis);
    }
    const double sine = rn_get_length(product.xyz),
                 norm = sqrt(sine * sine + product.w * product.w);
    for (int axis = 0; axis < 3; axis++)
        product.xyz[axis] /= norm;
    product.w /= norm;
    return product;
}

// v + w t + xyz x t, where t = 2 xyz x v. A vector along a coordinate axis of rotation is unchanged
// to the bit.
void rn_rotate_vector(RnQuaternion rotation, double v[3]) {
    double t[3];
    for (int axis = 0; axis < 3; axis++)
        t[axis] = 2 * rn_get_cross_component(rotation.xyz, v, axis);
    for (int axis = 0; axis < 3; axis++)
        v[axis] += rotation.w * t[axis] + rn_get_cross_component(rotation.xyz, t, axis);
}
