// Deterministic sum and maximum reductions over fields. The results stay on the device, for a later
// kernel or a readback.
#pragma once

#include "device/storage.h"
#include "grid/grid3_kernels.h"
#include "grid/reduction_kernels.h"

enum { RN_MAX_REDUCED_QUANTITIES = 12, RN_RESULT_SLOT_COUNT = 56 };

typedef struct RnReducer {
    RnDevice *device;
    int pitch;
    Array partials;
    Array results; // RN_RESULT_SLOT_COUNT words
} RnReducer;

// One reduction: launch its kernel over `extent` with `partials`, then call rn_all_reduce.
typedef struct RnReduction {
    RnExtent extent;
    Partials partials;
} RnReduction;

void rn_reserve_reducer(RnReducer *reducer, int max_row_count, RnStorage *storage);
RnReduction rn_begin_reduction(const RnReducer *reducer, Field field, int sum_count,
                               int maximum_count);

// For a kernel over the rows of a three-dimensional grid; see reduction3.kernel.h.
RnReduction rn_begin_grid_reduction(const RnReducer *reducer, Grid3 grid, int sum_count,
                                    int maximum_count);

// Combines the partial results of the whole domain into `results`, from word first_slot.
void rn_all_reduce(const RnReducer *reducer, const RnReduction *reduction, int first_slot);

// The arguments for a kernel that calls all_reduce itself, to use the results in the same launch.
FinishReduction rn_make_final_pass(const RnReduction *reduction, Array results, int first_slot);

// Each workgroup reduces a separate item, and stores its sums in `results` from word `first`.
RnReduction rn_begin_workgroup_reduction(Array results, int workgroup_count, int sum_count,
                                         int first);

void rn_reduce_max_abs(const RnReducer *reducer, Field field, int slot);
