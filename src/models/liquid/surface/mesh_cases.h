// The marching cubes case table: the triangles for each set of inside corners.
#pragma once

#include <stdint.h>

// Bit `axis` of a corner's index is its coordinate. An edge's id is 3 * its low corner + its axis.
enum { RN_CUBE_CASE_COUNT = 256, RN_MAX_CUBE_TRIANGLES = 5 };

typedef struct RnCubeCase {
    uint8_t count;
    uint8_t edges[RN_MAX_CUBE_TRIANGLES][3]; // counterclockwise seen from outside
} RnCubeCase;

// `inside` has a bit for each corner.
RnCubeCase rn_compute_cube_case(int inside);
