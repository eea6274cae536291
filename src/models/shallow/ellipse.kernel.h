// The cells under an ellipse: the footprint of a stroke, a source or a hull.
#pragma once

#include "models/shallow/ellipse_kernels.h"
#include "models/shallow/water.kernel.h"

KERNEL_FUNCTION Index2 offset_by_box(CellBox box, Index2 idx) {
    return (Index2){box.left + idx.i, box.bottom + idx.j};
}

// The offset in cells from the ellipse's centre to a point of a cell.
KERNEL_FUNCTION Pair get_centre_offset(Ellipse ellipse, Index2 idx, float offset_x,
                                       float offset_y) {
    return (Pair){to_real(iota(idx.i - ellipse.box.left)) + (offset_x - ellipse.x),
                  splat(to_float(idx.j - ellipse.box.bottom) + (offset_y - ellipse.y))};
}

KERNEL_FUNCTION Pair get_local_coordinates(Ellipse ellipse, Index2 idx, float offset_x,
                                           float offset_y) {
    const Pair offset = get_centre_offset(ellipse, idx, offset_x, offset_y);
    return (Pair){offset.re * ellipse.along_x + offset.im * ellipse.along_y,
                  offset.re * ellipse.across_x + offset.im * ellipse.across_y};
}

// The squared local radius of the cell's centre, which is 1 on the ellipse.
KERNEL_FUNCTION Real get_radius_squared(Ellipse ellipse, Index2 idx) {
    const Pair local_point = get_local_coordinates(ellipse, idx, 0.5f, 0.5f);
    return select_real(iota(idx.i) < ellipse.box.right,
                       local_point.re * local_point.re + local_point.im * local_point.im,
                       splat(1e9f));
}
