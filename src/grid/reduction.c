#include "grid/reduction.h"

// A band is large enough to amortize the workgroup reduction, and small enough to keep a GPU's
// loops short.
static constexpr int CELLS_PER_BAND = 8192;
static constexpr int MAX_ROWS_PER_BAND = 16;

static RnExtent get_reduction_extent(int workgroup_count) {
    return (RnExtent){.x = workgroup_count,
                      .shared_words = RN_MAX_REDUCED_QUANTITIES * VIRTUAL_LANES,
                      .workgroup_size = VIRTUAL_LANES};
}

void rn_reserve_reducer(RnReducer *reducer, int max_row_count, RnStorage *storage) {
    reducer->device = storage->device;
    reducer->pitch = max_row_count;
    rn_reserve_array(storage, &reducer->partials,
                     (uint64_t)max_row_count * RN_MAX_REDUCED_QUANTITIES);
    rn_reserve_array(storage, &reducer->results, RN_RESULT_SLOT_COUNT);
    rn_reserve_workgroups(storage, get_reduction_extent(1));
}

RnReduction rn_begin_reduction(const RnReducer *reducer, Field field, int sum_count,
                               int maximum_count) {
    const int rows_per_band = rn_min_int(MAX_ROWS_PER_BAND, rn_ceil_div(CELLS_PER_BAND, field.nx));
    return (RnReduction){get_reduction_extent(rn_ceil_div(field.ny, rows_per_band)),
                         {.values = reducer->partials,
                          .pitch = reducer->pitch,
                          .rows_per_band = rows_per_band,
                          .quantity_count = sum_count + maximum_count,
                          .sum_count = sum_count}};
}

RnReduction rn_begin_grid_reduction(const RnReducer *reducer, Grid3 grid, int sum_count,
                                    int maximum_count) {
    static_assert(MAX_ROWS_PER_BAND == VIRTUAL_LANES / SEGMENT_WIDTH);
    const Field rows = {.nx = SEGMENT_WIDTH, .ny = (grid.cells[1] + 1) * (grid.cells[2] + 1)};
    return rn_begin_reduction(reducer, rows, sum_count, maximum_count);
}

FinishReduction rn_make_final_pass(const RnReduction *reduction, Array results, int first_slot) {
    Partials result = reduction->partials;
    result.values = results;
    result.first = first_slot;
    result.pitch = 1;
    return (FinishReduction){.partials = reduction->partials.values,
                             .pitch = reduction->partials.pitch,
                             .band_count = reduction->extent.x,
                             .result = result};
}

void rn_all_reduce(const RnReducer *reducer, const RnReduction *reduction, int first_slot) {
    const FinishReduction final_pass = rn_make_final_pass(reduction, reducer->results, first_slot);
    launch_finish_reduction(reducer->device, get_reduction_extent(1), &final_pass);
}

RnReduction rn_begin_workgroup_reduction(Array results, int workgroup_count, int sum_count,
                                         int first) {
    return (RnReduction){get_reduction_extent(workgroup_count),
                         {.values = results,
                          .first = first,
                          .pitch = 1,
                          .quantity_count = sum_count,
                          .sum_count = sum_count}};
}

void rn_reduce_max_abs(const RnReducer *reducer, Field field, int slot) {
    const RnReduction reduction = rn_begin_reduction(reducer, field, 0, 1);
    launch_reduce_max_abs(reducer->device, reduction.extent,
                          &(ReduceMaxAbs){.field = field, .partials = reduction.partials});
    rn_all_reduce(reducer, &reduction, slot);
}
