#include "models/shallow/compensated_sum.kernel.h"

#include "grid/reduction.kernel.h"
#include "models/shallow/compensated_sum_kernels.h"

KERNEL_FUNCTION void store_lane_sum(Workgroup group, int lane, CompensatedSum sum) {
    store_lane_partial(group, 0, lane, sum.value);
    store_lane_partial(group, 1, lane, sum.remainder);
}

KERNEL_FUNCTION CompensatedSum sum_lanes(Workgroup group, int first, int stride, int zero) {
    CompensatedSum sum = {splat(0.0f), splat(0.0f)};
    for (int lane = first; lane < first + REDUCTION_RADIX * stride; lane += stride)
        sum = add_compensated(
            sum,
            (CompensatedSum){load_shared(group, lane), load_shared(group, VIRTUAL_LANES + lane)},
            zero);
    return sum;
}

KERNEL_FUNCTION CompensatedSum sum_band_columns(const SumField *args, Workgroup group, int lane) {
    CompensatedSum sum = {splat(0.0f), splat(0.0f)};
    for (int j = group.index * args->partials.rows_per_band;
         j < get_band_end(args->partials, group, args->field); j++) {
        for (int channel = 0; channel < args->field.channels; channel++) {
            for (int i = lane; i < args->field.nx; i += VIRTUAL_LANES) {
                const Real value =
                    max_real(load_channel(args->field, channel, i, j), splat(args->min_value));
                const CompensatedSum next = add_exactly(
                    sum.value, zero_unless(is_in_row(args->field, i), value), args->zero);
                sum = (CompensatedSum){next.value, sum.remainder + next.remainder};
            }
        }
    }
    return sum;
}

WORKGROUP_KERNEL sum_field(const SumField *args, Workgroup group) {
    const int first_lane_index = group.invocation_index * LANES;
    for (int lane = first_lane_index; lane < VIRTUAL_LANES; lane += WORKGROUP_SIZE * LANES)
        store_lane_sum(group, lane, sum_band_columns(args, group, lane));
    workgroup_barrier();
    for (int lane = first_lane_index; lane < REDUCTION_RADIX; lane += WORKGROUP_SIZE * LANES)
        store_lane_sum(group, lane, sum_lanes(group, lane, REDUCTION_RADIX, args->zero));
    workgroup_barrier();
    if (group.invocation_index == 0) {
        const Partials out = args->partials;
        const int word = out.first + group.index;
        CompensatedSum sum = sum_lanes(group, 0, 1, args->zero);
        sum = (CompensatedSum){args->sign * sum.value, args->sign * sum.remainder};
        if (args->accumulates != 0)
            sum = add_compensated(sum,
                                  (CompensatedSum){splat(load_float(out.values, word)),
                                                   splat(load_float(out.values, word + out.pitch))},
                                  args->zero);
        store_float(out.values, word, first_lane(sum.value));
        store_float(out.values, word + out.pitch, first_lane(sum.remainder));
    }
}
