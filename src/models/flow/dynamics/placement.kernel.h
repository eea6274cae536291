// Where a body of the table is on the grid.
#pragma once

#include "bodies/table.kernel.h"
#include "models/flow/dynamics/placement_kernels.h"
#include "models/flow/solids/walls.kernel.h"

// In cells. It also covers the widening of a thin part.
static const float BAND_MARGIN = 5.0f;

// The nodes [first, end) along one axis.
typedef struct NodeRange {
    int first, end;
} NodeRange;

KERNEL_FUNCTION bool is_dynamic_body(Array table, int body) {
    return load_body_float(table, body, BODY_MASS) > 0.0f;
}

KERNEL_FUNCTION bool is_periodic_grid_axis(BodyGrid grid, int axis) {
    return grid.periods[axis] < NON_PERIODIC_LENGTH;
}

KERNEL_FUNCTION int floor_to_node(float cells) {
    return to_int(first_lane(floor_real(clamp_real(splat(cells), -1e6f, 1e6f))));
}

// The narrow band of a dynamic body. It is neither clipped to the grid nor wrapped.
KERNEL_FUNCTION NodeRange get_band(Array table, int body, BodyGrid grid, int axis) {
    const float low = load_body_float(table, body, BODY_BOUNDS + axis) * grid.scales[axis],
                high = load_body_float(table, body, BODY_BOUNDS + 3 + axis) * grid.scales[axis];
    return (NodeRange){floor_to_node(low - BAND_MARGIN) + 1, floor_to_node(high + BAND_MARGIN) + 1};
}

// In cells.
KERNEL_FUNCTION float get_pivot(Array table, int body, BodyGrid grid, int axis) {
    return (load_body_float(table, body, BODY_POSITION + axis) +
            load_body_float(table, body, BODY_POSITION_FRACTION + axis)) *
           grid.scales[axis];
}
