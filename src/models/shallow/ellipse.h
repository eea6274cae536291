// The footprint of a stroke, a source or a hull, and the launches that cover it.
#pragma once

#include <math.h>

#include "core/exact_math.h"
#include "models/shallow/shallow.h"

// `direction` is the first axis and `radii` are the semi-axes. `bounding_radius`, in metres, sets
// the index box.
static inline Ellipse rn_make_ellipse(const RnShallow *shallow, const double center[2],
                                      RnComplex direction, const double radii[2],
                                      double bounding_radius) {
    const double x = rn_get_cell_coordinate(shallow, center, 0),
                 y = rn_get_cell_coordinate(shallow, center, 1);
    const double hx = shallow->grid.spacing[0], hy = shallow->grid.spacing[1];
    const CellBox box = {
        .left = rn_clamp_cell_index(x - bounding_radius / hx, shallow->grid.nx) /
                RN_MAX_VECTOR_WIDTH * RN_MAX_VECTOR_WIDTH,
        .right = rn_clamp_cell_index(x + bounding_radius / hx + 1, shallow->grid.nx),
        .bottom = rn_clamp_cell_index(y - bounding_radius / hy, shallow->grid.ny),
        .top = rn_clamp_cell_index(y + bounding_radius / hy + 1, shallow->grid.ny)};
    return (Ellipse){.box = box,
                     .x = (float)(x - box.left),
                     .y = (float)(y - box.bottom),
                     .along_x = (float)(direction.re * hx / radii[0]),
                     .along_y = (float)(direction.im * hy / radii[0]),
                     .across_x = (float)(-direction.im * hx / radii[1]),
                     .across_y = (float)(direction.re * hy / radii[1])};
}

static inline bool rn_is_cell_box_empty(CellBox box) {
    return box.left >= box.right || box.bottom >= box.top;
}

static inline RnExtent rn_get_cell_box_extent(CellBox box) {
    return (RnExtent){.x = box.right - box.left, .y = box.top - box.bottom};
}

static inline RnExtent rn_get_single_workgroup(void) {
    return (RnExtent){.x = 1,
                      .shared_words = RN_MAX_REDUCED_QUANTITIES * VIRTUAL_LANES,
                      .workgroup_size = VIRTUAL_LANES};
}
