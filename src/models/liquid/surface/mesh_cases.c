// Generates the case table by tracing the contour over the cube's faces. A face's segments depend
// only on its own corners, so adjacent cubes agree and the mesh is watertight.
#include "models/liquid/surface/mesh_cases.h"

#include <string.h>

enum { EDGE_ID_COUNT = 24, NO_EDGE = -1 };

static int get_edge_id(int a, int b) {
    return 3 * (a & b) + (a ^ b) / 2;
}

// Around the face, each run of outside corners links the edge after it to the edge before it. Two
// inside corners on a diagonal are therefore connected, which keeps oblique threads in one piece.
static void link_face(int inside, int axis, int side, int next[EDGE_ID_COUNT]) {
    const int base = side << axis, first = 1 << (axis + 2 - side) % 3,
              second = 1 << (axis + 1 + side) % 3;
    const int ring[4] = {base, base | first, base | first | second, base | second};
    for (int k = 0; k < 4; k++) {
        if (!(inside >> ring[k] & 1) || inside >> ring[(k + 1) % 4] & 1)
            continue;
        int last = k + 1;
        while (!(inside >> ring[(last + 1) % 4] & 1))
            last++;
        next[get_edge_id(ring[last % 4], ring[(last + 1) % 4])] =
            get_edge_id(ring[k], ring[(k + 1) % 4]);
    }
}

static bool has_common_face(int a, int b) {
    const int across = 7 & ~(1 << a % 3) & ~(1 << b % 3);
    return (across & ~(a / 3 ^ b / 3)) != 0;
}

// A diagonal that lies in a face could also belong to the adjacent cube, and be non-manifold.
static bool is_fan_interior(const int *loop, int length, int apex) {
    for (int k = 2; k < length - 1; k++)
        if (has_common_face(loop[apex], loop[(apex + k) % length]))
            return false;
    return true;
}

static void add_fan(RnCubeCase *cube, const int *loop, int length) {
    int apex = 0;
    while (apex < length - 1 && !is_fan_interior(loop, length, apex))
        apex++;
    for (int k = 1; k < length - 1; k++) {
        uint8_t *edges = cube->edges[cube->count++];
        edges[0] = (uint8_t)loop[apex];
        edges[1] = (uint8_t)loop[(apex + k) % length];
        edges[2] = (uint8_t)loop[(apex + k + 1) % length];
    }
}

RnCubeCase rn_compute_cube_case(int inside) {
    int next[EDGE_ID_COUNT];
    memset(next, NO_EDGE, sizeof next);
    for (int face = 0; face < 6; face++)
        link_face(inside, face / 2, face % 2, next);

    RnCubeCase cube = {0};
    for (int start = 0; start < EDGE_ID_COUNT; start++) {
        int loop[EDGE_ID_COUNT], length = 0;
        for (int edge = start; next[edge] != NO_EDGE; length++) {
            loop[length] = edge;
            edge = next[edge];
            next[loop[length]] = NO_EDGE;
        }
        add_fan(&cube, loop, length);
    }
    return cube;
}
