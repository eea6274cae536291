#pragma once

#include "grid/grid.kernel.h"

// Loads one coordinate of a sample point and converts it to the cells of a field.
KERNEL_FUNCTION Coordinate load_point_coordinate(Array points, int index, int stride, float ratio,
                                                 float offset) {
    const Coordinate scaled = split_coordinate(load(points, index) * ratio);
    return displace_index(scaled.index,
                          scaled.fraction + (load(points, index + stride) * ratio - offset));
}
