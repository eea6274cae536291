// The stresses on the walls of a cut cell.
#pragma once

#include "models/flow/momentum.kernel.h"

typedef struct Load {
    Real force, moment; // The force along one axis, and its moment with the arm in cells.
} Load;

// The offset along a face from its centre to the centre of its open part.
KERNEL_FUNCTION Real get_aperture_offset(Field sdf, Face face) {
    const Real half_closed = 0.5f * (1.0f - get_aperture(sdf, face));
    return select_real(is_end_in_fluid(sdf, face, 1), half_closed, -half_closed);
}

// Pressure and normal viscous stress on the wall segment in a cell, whose projected area is the
// difference of two apertures.
KERNEL_FUNCTION Load compute_wall_load(const MomentumEquation *momentum, Face face, Real arm,
                                       Real pressure) {
    const Field sdf = momentum->walls.sdf, f = get_channel(momentum->velocity, face.axis);
    const Real low = get_aperture(sdf, face), high = get_aperture(sdf, shift_face(face, 1, 0));
    const Real strain = load_difference(f, face, 0, 1) /
                        max_real(get_volume_fraction(sdf, face.cell), splat(MIN_FRACTION));
    const Real stress = pressure - momentum->coefficients.diffusion[face.axis] * strain;
    return (Load){stress * (low - high),
                  stress * (low * (arm + get_aperture_offset(sdf, face)) -
                            high * (arm + get_aperture_offset(sdf, shift_face(face, 1, 0))))};
}

// The shear stress on the walls at a face's ends, plus `force` at the centre of its open part.
KERNEL_FUNCTION Load add_wall_shear(const MomentumEquation *momentum, Face face, CutFace own,
                                    Real arm, Real force) {
    const Field sdf = momentum->walls.sdf;
    const Real middle = arm + get_aperture_offset(sdf, face);
    Load total = {force, force * middle};
    UNROLLED
    for (int k = 0; k < 2; k++) {
        const ViscousStencil end = get_shear_stencil(sdf, face, 2 * k - 1);
        const Real shear = momentum->coefficients.diffusion[1 - face.axis] *
                           ((end.diagonal - end.off_diagonal) * own.relative);
        total = (Load){total.force + shear,
                       total.moment + shear * (middle + (to_float(k) - 0.5f) * own.aperture)};
    }
    return total;
}
