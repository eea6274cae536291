// The shallow-water equations on a staggered grid, after Stelling and Duinmeijer (2003):
//     dh/dt + div(h u) = 0,    d(h u)/dt + div(h u u) = -g h grad(bed + h + head) - friction.
// A step is a Strang splitting: half a kick (gravity and friction), transport, and half a kick.
// Momentum crosses the sides of a face's control volume with the same mass fluxes that update the
// depth, so it is conserved and bores have the correct speed.
#pragma once

#include "models/shallow/water.kernel.h"

// The tangential velocity component, averaged to this face.
KERNEL_FUNCTION Real average_tangential(Field water, Face face) {
    const Field g = get_tangential_velocity(water, face);
    return 0.25f * ((load_offset(g, face, -1, 0) + load_offset(g, face, -1, 1)) +
                    (load_offset(g, face, 0, 0) + load_offset(g, face, 0, 1)));
}

// The speed towards a face of the flow one face upwind of it, or 0 if that flow recedes.
KERNEL_FUNCTION Real load_upwind_inflow(Field normal, Face face, Mask is_forward) {
    return positive_part(select_real(is_forward, load_offset(normal, face, -1, 0),
                                     -load_offset(normal, face, 1, 0)));
}

// Differences across a face, from the low cell to the high cell.
typedef struct FaceDifferences {
    Real head;         // water level plus pressure head
    Real exposed_step; // the part of `head` that is bed above the lower cell's water
    Real bed;
} FaceDifferences;

// Differences are taken before sums, so that they cancel exactly in a lake at rest at any altitude.
KERNEL_FUNCTION FaceDifferences compute_face_differences(Kick kick, Face face, Real low,
                                                         Real high) {
    FaceDifferences differences = {force_rounding(high - low, kick.zero), splat(0.0f), splat(0.0f)};
    if (kick.has_varying_bed != 0) {
        const Real step =
            force_rounding(load_difference(get_channel(kick.ground, BED), face, -1, 0), kick.zero);
        differences =
            (FaceDifferences){force_rounding(differences.head + step, kick.zero),
                              positive_part(step - low) - positive_part(-step - high), step};
    }
    if (kick.has_pressure != 0)
        differences.head +=
            force_rounding(load_difference(get_channel(kick.ground, HEAD), face, -1, 0), kick.zero);
    return differences;
}
