// Coarse matrices by rediscretization. The weight of a face is its open area over the distance
// between the adjacent cell centres, so a coarse weight is the sum of the fine weights times the
// ratio of those distances.
#include "solvers/multigrid/distances.kernel.h"
#include "solvers/multigrid/levels_kernels.h"
#include "solvers/multigrid/stencil.kernel.h"

KERNEL_FUNCTION ChildRange get_fine_face(LevelAxis fine, int face) {
    const int first = min_int(face << fine.shift, fine.cells);
    return (ChildRange){first, first + 1};
}

KERNEL_FUNCTION Real sum_rows(LevelMatrix fine, int channel, int i, ChildRange y, ChildRange z) {
    Real sum = splat(0.0f);
    for (int k = z.first; k < z.end; k++)
        for (int j = y.first; j < y.end; j++)
            sum += load_level(get_channel(fine.weights, channel),
                              locate_level_cell(fine.shape, (Index3){i, j, k}), 0, 0);
    return sum;
}

// The sum over the children, or over their low faces.
KERNEL_FUNCTION Real sum_fine_weights(LevelMatrix fine, int channel, Index3 p) {
    const LevelShape shape = fine.shape;
    ChildRange y = get_child_range(shape.y, p.j), z = get_child_range(shape.z, p.k);
    if (channel == MATRIX_Y)
        y = get_fine_face(shape.y, p.j);
    if (channel == MATRIX_Z)
        z = get_fine_face(shape.z, p.k);
    const Real left = sum_rows(fine, channel, p.i << shape.x.shift, y, z);
    if (shape.x.shift == 0)
        return left;
    const Real right = sum_rows(fine, channel, 2 * p.i + LANES, y, z);
    if (channel == MATRIX_X)
        return even_lanes(left, right);
    return even_lanes(left, right) +
           zero_unless(2 * iota(p.i) + 1 < shape.x.cells, odd_lanes(left, right));
}

LANE_KERNEL coarsen_matrix(const CoarsenMatrix *args, Index2 idx) {
    const LevelShape fine = args->fine.shape, coarse = args->shape;
    const Index3 p = get_stored_index(args->coarse, idx);
    Real ratios[4];
    ratios[MATRIX_DIAGONAL] = splat(1.0f);
    ratios[MATRIX_X] = get_distance_ratio(fine.x, coarse.x, iota(p.i), false);
    ratios[MATRIX_Y] = get_distance_ratio(fine.y, coarse.y, splat_int(p.j), false);
    ratios[MATRIX_Z] = get_distance_ratio(fine.z, coarse.z, splat_int(p.k), false);
    UNROLLED
    for (int channel = 0; channel < 4; channel++)
        store_level(get_channel(args->coarse, channel), locate_level_cell(coarse, p),
                    zero_unless(iota(p.i) < coarse.x.cells,
                                sum_fine_weights(args->fine, channel, p) * ratios[channel]));
}
