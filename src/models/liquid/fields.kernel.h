// Reads of the state that derived fields and diagnostics share.
#pragma once

#include "models/liquid/solids.kernel.h"
#include "models/liquid/state.kernel.h"
#include "particles/particles.kernel.h"

// The signed distance from the cell's center to the nearest solid.
KERNEL_FUNCTION Real get_solid_clearance(Grid3 grid, Solids solids, Index3 p) {
    if (solids.is_present == 0)
        return splat(MAX_SDF_DISTANCE);
    return get_cell_distance(grid, solids.sdf, p).value;
}

KERNEL_FUNCTION Vector3 interpolate_velocity(Grid3 grid, Field velocity, Position position) {
    Vector3 result;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        result.xyz[axis] = zero_if_unknown(interpolate_value(grid, velocity, axis, position, axis));
    return result;
}
