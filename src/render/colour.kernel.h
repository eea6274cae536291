// Colour arithmetic.
#pragma once

#include "render/canvas.kernel.h"

KERNEL_FUNCTION Colour lerp_colour(Colour a, Colour b, Real fraction) {
    return (Colour){lerp(a.red, b.red, fraction), lerp(a.green, b.green, fraction),
                    lerp(a.blue, b.blue, fraction)};
}

KERNEL_FUNCTION Colour splat_colour(float red, float green, float blue) {
    return (Colour){splat(red), splat(green), splat(blue)};
}

KERNEL_FUNCTION Colour scale_colour(Colour colour, Real factor) {
    return (Colour){colour.red * factor, colour.green * factor, colour.blue * factor};
}

// Cubic Hermite step from 0 at edge_0 to 1 at edge_1.
KERNEL_FUNCTION Real smooth_step(Real x, float edge_0, float edge_1) {
    const Real t = clamp_real((x - edge_0) * (1.0f / (edge_1 - edge_0)), 0.0f, 1.0f);
    return t * t * (3.0f - 2.0f * t);
}

// The Blinn-Phong highlight cosine^30. The cosine is clamped to at least 0.65: below that the
// highlight is invisible, and its cube would be subnormal.
KERNEL_FUNCTION Real compute_specular(Real cosine) {
    const Real x = max_real(cosine, splat(0.65f)), square = x * x, sixth = square * square * square;
    const Real twelfth = sixth * sixth;
    return twelfth * twelfth * sixth;
}
