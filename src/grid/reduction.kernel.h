// Sum and maximum reductions. In a reducing kernel, each virtual lane accumulates the columns lane,
// lane + VIRTUAL_LANES, ... of the workgroup's band of rows and calls store_lane_partial. The
// kernel then calls reduce_workgroup.
#pragma once

#include "grid/grid.kernel.h"
#include "grid/reduction_kernels.h"

static const float LOWEST_FLOAT = -3.0e38f;

KERNEL_FUNCTION int get_band_end(Partials partials, Workgroup group, Field field) {
    return min_int((group.index + 1) * partials.rows_per_band, field.ny);
}

KERNEL_FUNCTION Real add_where(Real total, Mask mask, Real value) {
    return total + select_real(mask, value, splat(0.0f));
}

KERNEL_FUNCTION Real max_where(Real total, Mask mask, Real value) {
    return max_real(total, select_real(mask, value, splat(LOWEST_FLOAT)));
}

KERNEL_FUNCTION void store_lane_partial(Workgroup group, int quantity, int lane, Real total) {
    store_shared(group, quantity * VIRTUAL_LANES + lane, total);
}

// A maximum is independent of order, so an invocation may cover any columns and store a single
// value.
KERNEL_FUNCTION void store_max_partial(Workgroup group, int quantity, Real max_value) {
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES)
        store_lane_partial(group, quantity, lane, max_value);
}

// For workgroups whose results are `stride` words apart.
KERNEL_FUNCTION Partials apply_workgroup_stride(Partials partials, Workgroup group, int stride) {
    Partials strided = partials;
    strided.first += group.index * (stride - 1);
    return strided;
}

// Stores 0 as each result of an empty band, and then returns partials without a quantity, for which
// reduce_workgroup does nothing. WGSL's uniformity analysis rejects a return before its barriers.
KERNEL_FUNCTION Partials skip_band_if(bool is_empty, Partials partials, Workgroup group) {
    Partials remaining = partials;
    if (is_empty) {
        for (int quantity = 0; quantity < partials.quantity_count; quantity++)
            store_float(partials.values, partials.first + quantity * partials.pitch + group.index,
                        0.0f);
        remaining.quantity_count = 0;
    }
    return remaining;
}

KERNEL_FUNCTION Real reduce_strided(Workgroup group, bool is_sum, int first, int stride) {
    Real total = load_shared(group, first);
    for (int k = 1; k < REDUCTION_RADIX; k++) {
        const Real next = load_shared(group, first + k * stride);
        if (is_sum)
            total += next;
        else
            total = max_real(total, next);
    }
    return total;
}

KERNEL_PHASE void reduce_workgroup(Partials partials, Workgroup group) {
    workgroup_barrier();
    for (int item = group.invocation_index * LANES;
         item < partials.quantity_count * REDUCTION_RADIX; item += WORKGROUP_SIZE * LANES) {
        const int quantity = item / REDUCTION_RADIX,
                  first = quantity * VIRTUAL_LANES + item % REDUCTION_RADIX;
        store_shared(group, first,
                     reduce_strided(group, quantity < partials.sum_count, first, REDUCTION_RADIX));
    }
    workgroup_barrier();
    for (int quantity = group.invocation_index; quantity < partials.quantity_count;
         quantity += WORKGROUP_SIZE)
        store_float(partials.values, partials.first + quantity * partials.pitch + group.index,
                    first_lane(reduce_strided(group, quantity < partials.sum_count,
                                              quantity * VIRTUAL_LANES, 1)));
}

// The final pass: reduces the partial results of `band_count` bands to one value for each quantity.
KERNEL_FUNCTION void all_reduce(FinishReduction pass, Workgroup group) {
    const Partials result = pass.result;
    const int band_count = pass.band_count;
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        for (int quantity = 0; quantity < result.quantity_count; quantity++) {
            Real sum = splat(0.0f), max_value = splat(LOWEST_FLOAT);
            for (int first = lane; first < band_count; first += LOADS_IN_FLIGHT * VIRTUAL_LANES) {
                UNROLLED
                for (int k = 0; k < LOADS_IN_FLIGHT; k++) {
                    const int band = first + k * VIRTUAL_LANES;
                    const Real value = load(pass.partials, pass.first + quantity * pass.pitch +
                                                               min_int(band, band_count - 1));
                    sum = add_where(sum, iota(band) < band_count, value);
                    max_value = max_where(max_value, iota(band) < band_count, value);
                }
            }
            if (quantity < result.sum_count)
                max_value = sum;
            store_lane_partial(group, quantity, lane, max_value);
        }
    }
    reduce_workgroup(result, group);
}
