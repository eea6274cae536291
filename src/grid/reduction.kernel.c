#include "grid/reduction.kernel.h"

WORKGROUP_KERNEL finish_reduction(const FinishReduction *args, Workgroup group) {
    all_reduce(
        (FinishReduction){args->partials, args->first, args->pitch, args->band_count, args->result},
        group);
}

WORKGROUP_KERNEL reduce_max_abs(const ReduceMaxAbs *args, Workgroup group) {
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        Real max_value = splat(0.0f);
        for (int j = group.index * args->partials.rows_per_band;
             j < get_band_end(args->partials, group, args->field); j++)
            for (int first = lane; first < args->field.nx;
                 first += LOADS_IN_FLIGHT * VIRTUAL_LANES) {
                for (int k = 0; k < LOADS_IN_FLIGHT; k++) {
                    const int i = min_int(first + k * VIRTUAL_LANES, args->field.nx - 1);
                    max_value = max_where(max_value, is_in_row(args->field, i),
                                          abs_real(load_cell(args->field, i, j)));
                }
            }
        store_lane_partial(group, 0, lane, max_value);
    }
    reduce_workgroup(args->partials, group);
}
