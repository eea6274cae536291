#include "models/shallow/compensated_sum.h"

#include <float.h>

#include "models/shallow/compensated_sum_kernels.h"

// The second launch reads the bands' sums and remainders as the two rows of a field.
void rn_sum_field(const RnReducer *reducer, Field field, float min_value, RnSumTarget target) {
    const RnReduction bands = rn_begin_reduction(reducer, field, 2, 0);
    launch_sum_field(
        reducer->device, bands.extent,
        &(SumField){.field = field, .partials = bands.partials, .min_value = min_value, .sign = 1});
    RnReduction total = rn_begin_workgroup_reduction(target.array, 1, 2, target.first);
    total.partials.rows_per_band = 2;
    launch_sum_field(reducer->device, total.extent,
                     &(SumField){.field = {.data = bands.partials.values,
                                           .nx = bands.extent.x,
                                           .ny = 2,
                                           .channels = 1,
                                           .pitch = bands.partials.pitch},
                                 .partials = total.partials,
                                 .min_value = -FLT_MAX,
                                 .sign = target.sign < 0 ? -1 : 1,
                                 .accumulates = target.sign != 0});
}
