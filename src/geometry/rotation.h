// 3D vectors and rotations on the host, with the same bits on every platform.
#pragma once

static inline double rn_get_length(const double v[3]) {
    return __builtin_sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
}

// Component `axis` of a x b.
static inline double rn_get_cross_component(const double a[3], const double b[3], int axis) {
    return a[(axis + 1) % 3] * b[(axis + 2) % 3] - a[(axis + 2) % 3] * b[(axis + 1) % 3];
}

// The support function of a box that is centred on the origin: its half-extent along `direction`.
static inline double rn_project_box(const double half_extents[3], const double direction[3]) {
    double extent = 0;
    for (int axis = 0; axis < 3; axis++)
        extent += __builtin_fabs(direction[axis]) * half_extents[axis];
    return extent;
}

// A unit quaternion.
typedef struct RnQuaternion {
    double xyz[3], w;
} RnQuaternion;

// The rotation about the vector `rotation` by its length, in radians.
RnQuaternion rn_make_quaternion(const double rotation[3]);

// The inverse of rn_make_quaternion, with an angle of at most pi.
void rn_get_rotation_vector(RnQuaternion quaternion, double rotation[3]);

// The rotation `first` followed by `second`. It is normalized, so rounding does not accumulate.
RnQuaternion rn_compose_rotations(RnQuaternion first, RnQuaternion second);

void rn_rotate_vector(RnQuaternion rotation, double v[3]); // in place
