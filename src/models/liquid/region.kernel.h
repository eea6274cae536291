#pragma once

#include "grid/vector3.kernel.h"
#include "models/liquid/forces_kernels.h"

// From cells to the region's local axes, in units of max_spacing.
KERNEL_FUNCTION Vector3 convert_to_region_frame(VelocityRegion region, Vector3 point) {
    Vector3 local = splat_vector(0.0f, 0.0f, 0.0f);
    UNROLLED
    for (int n = 0; n < 9; n++)
        local.xyz[n / 3] += region.axes[n] * (point.xyz[n % 3] - region.center.xyz[n % 3]);
    return local;
}
