// The edge of the water's domain: the faces between a cell with data and NODATA or the outside.
#pragma once

#include "models/shallow/shallow.h"

enum { RN_NO_OWNER = -1 };

typedef struct RnEdgeFace {
    int i, j, side;   // the cell with data, and the RnSide of it on which the face lies
    int neighbour[2]; // the previous and the next face along the edge, with the data on the left
    int owner;        // the index of the gauge of the boundary that acts on it, or RN_NO_OWNER
    bool is_periodic;

    // These describe the nearest point of the line that is being snapped.
    bool is_beyond_end, is_visited;
    float distance;  // m; infinite beyond the tolerance
    float alignment; // the cosine of the angle between the face and the line
} RnEdgeFace;

// The faces are in the order of their rows, columns and sides.
typedef struct RnEdge {
    const RnShallow *shallow;
    RnRecordTable table;
} RnEdge;

static inline RnEdgeFace *rn_get_edge_face(const RnEdge *edge, int index) {
    return (RnEdgeFace *)edge->table.records + index;
}

// Component `axis` of the outward normal on an RnSide.
static inline int rn_get_side_normal(int side, int axis) {
    return side / 2 == axis ? 2 * (side % 2) - 1 : 0;
}

// Component `axis` of the direction along the face that has its cell on the left.
static inline int rn_get_side_tangent(int side, int axis) {
    return axis ? rn_get_side_normal(side, 0) : -rn_get_side_normal(side, 1);
}

static inline double rn_get_face_width(const RnShallow *shallow, int side) {
    return shallow->grid.spacing[1 - side / 2];
}

// The number of cells between cell (i, j) and a side of the domain.
static inline int rn_get_side_distance(const RnShallow *shallow, int side, int i, int j) {
    const int index = side < 2 ? i : j;
    return side % 2 ? rn_get_axis_cell_count(shallow, side / 2) - 1 - index : index;
}

// edge.c. The caller releases the table, also after a failure.
[[nodiscard]] RnStatus rn_trace_edge(const RnShallow *shallow, RnEdge *edge);
int rn_find_edge_face(const RnEdge *edge, int i, int j, int side); // the first not before this one
// The outward unit normal of the staircase of faces that have this face's owner.
void rn_compute_edge_normal(const RnEdge *edge, int index, double normal[2]);

// edge_snapping.c. Makes `owner` the owner of the faces along item `index` of the boundary lines.
[[nodiscard]] RnStatus rn_snap_boundary_line(const RnEdge *edge, int index, int owner);

// edge_slope.c
typedef struct RnEdgeSlope {
    double
        slope; // of the thalweg, or of the bed where there is none; positive if it falls outwards
    double cosine; // of the angle between that direction and the normal
} RnEdgeSlope;

// `bed` has [ny, nx] floats, which need not be aligned.
RnEdgeSlope rn_fit_edge_slope(const RnShallow *shallow, const void *bed, int i, int j,
                              const double normal[2]);
float rn_load_bed(const RnShallow *shallow, const void *bed, int i, int j);
