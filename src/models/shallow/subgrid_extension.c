// Extends the fine terrain to the faces of the listed boundaries. An edge of the data that is
// oblique to the grid leaves cells with only a corner of data, which would constrict its outflow.
#include "models/shallow/subgrid_tile.h"

#include <math.h>

void rn_sum_boundary_normals(const RnShallow *shallow, float (*normals)[2]) {
    const RnListedBoundaries *lists = &shallow->listed_boundaries;
    for (int index = 0; index < lists->faces.count; index++) {
        const RnBoundaryFace *face = rn_get_boundary_face(lists, index);
        for (int k = 0; k < 9; k++) {
            const int i = face->i + k % 3 - 1, j = face->j + k / 3 - 1;
            for (int axis = 0; axis < 2 && rn_has_data(shallow, i, j); axis++)
                normals[rn_get_cell_index(shallow, i, j)][axis] += face->normal[axis];
        }
    }
}

// The ray is along the normal, so that NODATA beside a channel remains its bank.
float rn_extend_pixel(const RnSubgridTile *tile, const float normal[2], int column, int row) {
    const RnElevationGrid *bed = &tile->shallow->def.fine_bed;
    const double step[] = {-normal[0] * (bed->pixels[0] / bed->size[0]),
                           -normal[1] * (bed->pixels[1] / bed->size[1])},
                 length = fmax(fabs(step[0]), fabs(step[1]));
    const int step_count = 3 * rn_max_int(tile->sample_counts[0], tile->sample_counts[1]) / 2;
    for (int k = 1; k <= step_count && length > 0; k++) {
        const double x = column + 0.5 + k * (step[0] / length),
                     y = row + 0.5 + k * (step[1] / length);
        if (x < 0 || y < 0 || x >= bed->pixels[0] || y >= bed->pixels[1])
            break;
        const float pixel = tile->pixels[(size_t)y * (size_t)bed->pixels[0] + (size_t)x];
        if (!isnan(pixel))
            return pixel;
    }
    return NAN;
}
