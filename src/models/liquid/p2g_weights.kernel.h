// A particle's contribution to the grid, fused from the old grid to the new. It takes the trilinear
// interpolant of a velocity component, expanded about its old position, and adds weight x (that
// polynomial at face - position) to the faces around its new position.
//
// The value and the gradient alone are APIC (Jiang, Schroeder, Selle, Teran and Stomakhin 2015),
// which smooths by a fixed amount in every transfer. With the four mixed derivatives, a particle at
// rest returns the grid's values exactly. Those are damped at a finite rate, so that the
// dissipation converges as dt -> 0.
#pragma once

#include "models/liquid/p2g_kernels.h"
#include "models/liquid/state.kernel.h"
#include "particles/particles.kernel.h"

typedef struct AdvectedParticle {
    Position old_position, position;
} AdvectedParticle;

KERNEL_FUNCTION AdvectedParticle load_advected_particle(const TransferToGrid *args, Ints index) {
    return (AdvectedParticle){get_particle_position(gather_quad(args->particles, index)),
                              get_particle_position(gather_quad(args->advected, index))};
}

// The fraction of the mixed derivatives that a particle keeps: none once it has moved by a cell.
KERNEL_FUNCTION Real compute_retention(const TransferToGrid *args, AdvectedParticle particle) {
    Real distances[3];
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        distances[axis] =
            abs_real(fixed_to_cells(particle.position.xyz[axis] - particle.old_position.xyz[axis]));
    return positive_part(args->retention_at_rest - ((distances[0] + distances[2]) + distances[1]));
}

// A trilinear polynomial. Bit `axis` of a term's index is the order of its derivative along `axis`.
typedef struct Trilinear {
    Real terms[8];
} Trilinear;

// The index of term 0 to 3 among those without a derivative along `axis`.
KERNEL_FUNCTION int get_lower_term(int pair, int axis) {
    return pair + ((pair >> axis) << axis);
}

// Moves the origin of the expansion by `offset`, in cells.
KERNEL_FUNCTION Trilinear shift_origin(Trilinear polynomial, Vector3 offset) {
    Trilinear shifted = polynomial;
    UNROLLED
    for (int n = 0; n < 12; n++) {
        const int axis = n / 4, term = get_lower_term(n % 4, axis);
        shifted.terms[term] += offset.xyz[axis] * shifted.terms[term + (1 << axis)];
    }
    return shifted;
}

// The interpolant about the stencil's position, with its mixed derivatives scaled by `retention`.
KERNEL_FUNCTION Trilinear expand_stencil(TrilinearStencil stencil, Real retention) {
    Trilinear polynomial;
    UNROLLED
    for (int layer = 0; layer < 2; layer++) {
        Corners corners = stencil.back;
        if (layer != 0)
            corners = stencil.front;
        const int first = 4 * layer;
        polynomial.terms[first] = corners.south_west;
        polynomial.terms[first + 1] = corners.south_east;
        polynomial.terms[first + 2] = corners.north_west;
        polynomial.terms[first + 3] = corners.north_east;
    }
    UNROLLED
    for (int n = 0; n < 12; n++) {
        const int axis = n / 4, term = get_lower_term(n % 4, axis);
        polynomial.terms[term + (1 << axis)] -= polynomial.terms[term];
    }
    polynomial = shift_origin(polynomial, make_vector(stencil.x, stencil.y, stencil.z));
    UNROLLED
    for (int term = 0; term < 8; term++)
        if ((term & (term - 1)) != 0)
            polynomial.terms[term] *= retention;
    return polynomial;
}

// Expands a particle's polynomial about the face relative to which its position is `fraction`.
KERNEL_FUNCTION Trilinear expand_about_face(Trilinear polynomial, Vector3 fraction) {
    return shift_origin(polynomial, scale_vector(fraction, splat(-1.0f)));
}

KERNEL_FUNCTION Real get_linear_weight(Real fraction, int upper) {
    if (upper != 0)
        return fraction;
    return 1.0f - fraction;
}

// Quadratic B-spline weights of a cell and its two neighbors, reflected at the walls.
KERNEL_FUNCTION Vector3 compute_spline_weights(Real fraction, Mask has_previous, Mask has_next) {
    Vector3 w;
    w.xyz[0] = zero_unless(has_previous, 0.5f * ((1.0f - fraction) * (1.0f - fraction)));
    w.xyz[2] = zero_unless(has_next, 0.5f * (fraction * fraction));
    w.xyz[1] = 1.0f - (w.xyz[0] + w.xyz[2]);
    return w;
}
