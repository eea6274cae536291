// The particle-to-grid transfer, one box of cells at a time.
#include "models/liquid/p2g_gather.kernel.h"
#include "models/liquid/p2g_scatter.kernel.h"

LANE_KERNEL clear_grid_sums(const ClearGridSums *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->density, idx);
    if (are_all_lanes_flagged(grid, args->coarsening, COARSE_CELL_INTERIOR, p))
        return;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        store_sparse(grid, args->momentum, axis, p, splat(0.0f));
        store_sparse(grid, args->mass, axis, p, splat(0.0f));
    }
    store_sparse(grid, args->density, 0, p, splat(0.0f));
}

KERNEL_FUNCTION Index3 get_box_corner(const TransferToGrid *args, int box) {
    const int layer = box / args->box_counts[0];
    return (Index3){(args->first[0] + args->step_x * (box % args->box_counts[0])) *
                        (get_box_span() - 2),
                    (args->first[1] + 2 * (layer % args->box_counts[1])) * get_box_side(),
                    (args->first[2] + 2 * (layer / args->box_counts[1])) * get_box_side()};
}

WORKGROUP_KERNEL transfer_to_grid(const TransferToGrid *args, Workgroup group) {
    const int count = args->box_counts[0] * args->box_counts[1] * args->box_counts[2];
    for (int iteration = 0; iteration < args->iteration_count; iteration++) {
        const int box = group.index * args->workgroup_stride + iteration * args->iteration_stride;
        if (box >= count)
            return;
        if (LANES > 1)
            scatter_box(args, group, get_box_corner(args, box), get_box_corner(args, box + 1));
        else
            gather_box(args, group, get_box_corner(args, box));
    }
}
