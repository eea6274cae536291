// Polylines on a grid, as chains of faces.
#pragma once

#include "geometry/shapes.h"

// A face whose two cell centres the line separates: the low face along `axis` of cell (i, j), which
// may be one past the grid.
typedef struct RnFaceCrossing {
    int axis, i, j;
    int sign; // 1 if flow along the axis crosses from the line's left to its right, otherwise -1
    int segment;
    double fraction; // of the way from point `segment` to the next
    double distance; // m along the line
    // m: the face's width, projected on the line. These sum to the line's length at any angle.
    double length;
} RnFaceCrossing;

typedef void RnCrossingVisitor(void *user, const RnFaceCrossing *crossing);

// Visits the faces of the line's parts within the domain, in order. Consecutive faces share a
// corner, so the chain is watertight. A line that doubles back visits a face again, with the
// opposite sign. A line through a cell centre passes on its high side, in either direction.
void rn_visit_polyline_faces(RnPoints line, RnGrid grid, RnCrossingVisitor *visit, void *user);

// The net number of times that the segment between the centres of the cells that contain `from` and
// `to` crosses the line from left to right.
int rn_count_polyline_crossings(RnPoints line, RnGrid grid, const double from[2],
                                const double to[2]);

// Whether the line separates `point` from the centre of `cell`.
bool rn_is_center_across_polyline(RnPoints line, RnGrid grid, const double point[2],
                                  const int cell[2]);
