#include "models/shallow/edge.h"

// The normal is a triangular average over this many faces on each side. A straight run of this many
// faces is not a step of a staircase, and keeps its own normal up to a corner.
enum { SMOOTHING_RADIUS = 8 };

static int get_side(int normal_x, int normal_y) {
    return normal_x ? normal_x > 0 : RN_Y_MIN + (normal_y > 0);
}

static int get_sort_key(const RnShallow *shallow, int i, int j, int side) {
    return 4 * (j * shallow->grid.nx + i) + side;
}

int rn_find_edge_face(const RnEdge *edge, int i, int j, int side) {
    const int key = get_sort_key(edge->shallow, i, j, side);
    int low = 0, high = edge->table.count;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        const RnEdgeFace *face = rn_get_edge_face(edge, middle);
        if (get_sort_key(edge->shallow, face->i, face->j, face->side) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// Cells that touch only at a corner are not connected.
static int find_next_face(const RnEdge *edge, const RnEdgeFace *face) {
    const int normal_x = rn_get_side_normal(face->side, 0),
              normal_y = rn_get_side_normal(face->side, 1);
    const int i = face->i - normal_y, j = face->j + normal_x;
    if (!rn_has_data(edge->shallow, i, j))
        return rn_find_edge_face(edge, face->i, face->j, get_side(-normal_y, normal_x));
    if (rn_has_data(edge->shallow, i + normal_x, j + normal_y))
        return rn_find_edge_face(edge, i + normal_x, j + normal_y, get_side(normal_y, -normal_x));
    return rn_find_edge_face(edge, i, j, face->side);
}

static RnStatus append_cell_faces(RnEdge *edge, int i, int j) {
    const RnShallow *shallow = edge->shallow;
    for (int side = 0; side < 4; side++) {
        const int outside[] = {i + rn_get_side_normal(side, 0), j + rn_get_side_normal(side, 1)};
        if (rn_has_data(shallow, outside[0], outside[1]))
            continue;
        RnEdgeFace *face = rn_append_record(shallow, &edge->table);
        if (!face)
            return RN_NO_MEMORY;
        const int axis = side / 2;
        *face = (RnEdgeFace){i,
                             j,
                             side,
                             .owner = RN_NO_OWNER,
                             .is_periodic =
                                 rn_wrap_index(shallow, axis, outside[axis]) != outside[axis],
                             .distance = INFINITY};
    }
    return RN_OK;
}

RnStatus rn_trace_edge(const RnShallow *shallow, RnEdge *edge) {
    *edge = (RnEdge){shallow, {.record_size = sizeof(RnEdgeFace)}};
    const int nx = shallow->grid.nx, ny = shallow->grid.ny;
    for (int j = 0; j < ny; j++) {
        const bool has_only_ends = !shallow->geometry.nodata && j > 0 && j < ny - 1;
        for (int i = 0; i < nx; i += has_only_ends ? rn_max_int(nx - 1, 1) : 1)
            if (rn_has_data(shallow, i, j))
                RN_TRY(append_cell_faces(edge, i, j));
    }
    for (int k = 0; k < edge->table.count; k++) {
        const int next = find_next_face(edge, rn_get_edge_face(edge, k));
        rn_get_edge_face(edge, k)->neighbour[1] = next;
        rn_get_edge_face(edge, next)->neighbour[0] = k;
    }
    return RN_OK;
}

// The average ends where the edge turns back, as it does around a small hole.
void rn_compute_edge_normal(const RnEdge *edge, int index, double normal[2]) {
    const RnEdgeFace *own = rn_get_edge_face(edge, index);
    int weights[4] = {}, straight_count = 1;
    weights[own->side] = SMOOTHING_RADIUS;
    for (int direction = 0; direction < 2; direction++) {
        const RnEdgeFace *face = own;
        bool is_straight = true;
        for (int weight = SMOOTHING_RADIUS - 1; weight > 0; weight--) {
            face = rn_get_edge_face(edge, face->neighbour[direction]);
            if (face->owner != own->owner || face->side == (own->side ^ 1))
                break;
            weights[face->side] += weight;
            is_straight = is_straight && face->side == own->side;
            straight_count += is_straight;
        }
    }
    for (int axis = 0; axis < 2; axis++)
        normal[axis] = straight_count >= SMOOTHING_RADIUS
                           ? rn_get_side_normal(own->side, axis)
                           : (weights[2 * axis + 1] - weights[2 * axis + 0]) *
                                 rn_get_face_width(edge->shallow, 2 * axis);
    const double length = sqrt(normal[0] * normal[0] + normal[1] * normal[1]);
    normal[0] /= length;
    normal[1] /= length;
}
