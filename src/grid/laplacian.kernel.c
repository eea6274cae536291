// The stencil that rn_measure_stencil_bandwidth times.
#include "device/language.h"
#include "grid/laplacian_kernels.h"

LANE_KERNEL apply_laplacian(const ApplyLaplacian *args, Index2 idx) {
    const Field f = args->source;
    const int i = idx.i, j = idx.j + args->side;
    store_cell(args->target, idx.i, idx.j,
               load_cell(f, i - 1, j) + load_cell(f, i + 1, j) + load_cell(f, i, j - 1) +
                   load_cell(f, i, j + 1) + load_cell(f, i, j - args->side) +
                   load_cell(f, i, j + args->side) - 6.0f * load_cell(f, i, j));
}
