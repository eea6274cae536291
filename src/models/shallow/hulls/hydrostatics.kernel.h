// The exact volume and first moment of the part of a hull's shape where dot(normal, x) <= offset.
// The normal has unit length. An affine map makes these shapes those of any hull.
#pragma once

#include "grid/vector3.kernel.h"

static const float HALF_TURN = 3.14159265f;

typedef struct SubmergedPart {
    Real volume;
    Vector3 moment;
} SubmergedPart;

// The area of the part of the square [-1, 1]^2 where offset - dot(normal, x) > 0, and its moment.
typedef struct WetFace {
    Real area;
    Pair moment;
} WetFace;

// A fan of triangles over the wet part of each edge, from the point where the outline leaves the
// water. The waterline then adds nothing.
KERNEL_FUNCTION WetFace clip_square(Pair normal, Real offset) {
    Pair starts[4], ends[4];
    Pair apex = {splat(0.0f), splat(0.0f)}, corner = {splat(1.0f), splat(1.0f)};
    UNROLLED
    for (int k = 0; k < 4; k++) {
        const Pair next = {-corner.im, corner.re};
        const Real depth = offset - (normal.re * corner.re + normal.im * corner.im),
                   next_depth = offset - (normal.re * next.re + normal.im * next.im);
        const Real fraction = abs_real(depth) / (abs_real(depth) + abs_real(next_depth) + 1e-20f);
        const Pair crossing = {lerp(corner.re, next.re, fraction),
                               lerp(corner.im, next.im, fraction)};
        starts[k] = (Pair){select_real(depth > 0.0f, corner.re, crossing.re),
                           select_real(depth > 0.0f, corner.im, crossing.im)};
        ends[k] = (Pair){select_real(next_depth > 0.0f, next.re, crossing.re),
                         select_real(next_depth > 0.0f, next.im, crossing.im)};
        const Mask is_exit = (depth > 0.0f) & (next_depth <= 0.0f);
        apex = (Pair){select_real(is_exit, crossing.re, apex.re),
                      select_real(is_exit, crossing.im, apex.im)};
        corner = next;
    }
    WetFace face = {splat(0.0f), (Pair){splat(0.0f), splat(0.0f)}};
    UNROLLED
    for (int k = 0; k < 4; k++) {
        const Real area = 0.5f * ((starts[k].re - apex.re) * (ends[k].im - starts[k].im) -
                                  (starts[k].im - apex.im) * (ends[k].re - starts[k].re));
        face.area += area;
        face.moment.re += 0.33333334f * area * (apex.re + starts[k].re + ends[k].re);
        face.moment.im += 0.33333334f * area * (apex.im + starts[k].im + ends[k].im);
    }
    return face;
}

KERNEL_FUNCTION Vector3 cycle_components(Vector3 v) {
    return make_vector(v.xyz[1], v.xyz[2], v.xyz[0]);
}

// The cube [-1, 1]^3, as pyramids over its wet faces whose apex is in the water's surface.
KERNEL_FUNCTION SubmergedPart clip_cube(Vector3 normal, Real offset) {
    SubmergedPart part = {splat(0.0f), splat_vector(0.0f, 0.0f, 0.0f)};
    Vector3 n = normal;
    int face_index = 0;
    while (face_index < 6) {
        const float side = to_float(2 * (face_index % 2) - 1);
        const WetFace face = clip_square((Pair){n.xyz[1], n.xyz[2]}, offset - side * n.xyz[0]);
        const Real height = 1.0f - side * offset * n.xyz[0],
                   volume = 0.33333334f * height * face.area;
        part.volume += volume;
        part.moment = add_scaled_vector(
            add_scaled_vector(part.moment, n, 0.25f * offset * volume),
            make_vector(side * face.area, face.moment.re, face.moment.im), 0.25f * height);
        if (side > 0.0f) {
            n = cycle_components(n);
            part.moment = cycle_components(part.moment);
        }
        face_index++;
    }
    return part;
}

// The angle of (x, y) for y >= 0, to 1e-7. It is halved three times, and then summed as a series.
KERNEL_FUNCTION Real compute_angle(Real y, Real x) {
    Real tangent = y / (abs_real(x) + sqrt_real(x * x + y * y) + 1e-20f);
    for (int k = 0; k < 2; k++)
        tangent = tangent / (1.0f + sqrt_real(1.0f + tangent * tangent));
    const Real t2 = tangent * tangent;
    const Real angle =
        8.0f * tangent *
        (1.0f - t2 * (0.33333334f - t2 * (0.2f - t2 * (0.14285715f - t2 * 0.11111111f))));
    return select_real(x < 0.0f, HALF_TURN - angle, angle);
}

// A segment of the unit disc: its half-angle, its area, and the integral of 1 - r^2 over it.
typedef struct DiscSegment {
    Real angle, area, bulge;
} DiscSegment;

KERNEL_FUNCTION DiscSegment make_disc_segment(Real y, Real x) {
    const Real angle = compute_angle(y, x), scale = 1.0f / (x * x + y * y + 1e-30f);
    return (DiscSegment){angle, angle - scale * x * y,
                         0.5f * angle - scale * x * y * (0.5f + 0.33333334f * scale * y * y)};
}

// The half of the unit ball below z = 0, by the divergence theorem. The curved area follows from
// the Gauss-Bonnet theorem, and the moment is the integral of (|x|^2 - 1) / 2 over the flat faces.
KERNEL_FUNCTION SubmergedPart clip_half_ball(Vector3 normal, Real offset) {
    // At 0 an upright hull's deck would be neither wet nor dry.
    const Real c = select_real(abs_real(offset) < 1e-7f, splat(1e-7f), offset);
    const Real half_chord = sqrt_real(
        positive_part(normal.xyz[0] * normal.xyz[0] + normal.xyz[1] * normal.xyz[1] - c * c));
    const DiscSegment waterplane = make_disc_segment(half_chord, c * normal.xyz[2]),
                      deck = make_disc_segment(half_chord, -c);
    const Real corner_angle = compute_angle(half_chord, -normal.xyz[2]),
               squared_radius = positive_part((1.0f - c) * (1.0f + c));
    return (SubmergedPart){
        0.33333334f *
            (2.0f * (corner_angle + c * waterplane.angle) + c * squared_radius * waterplane.area),
        add_scaled_vector(make_vector(splat(0.0f), splat(0.0f), -0.5f * deck.bulge), normal,
                          -0.5f * squared_radius * squared_radius * waterplane.bulge)};
}
