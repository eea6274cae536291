// The reductions of a pass. A workgroup calls begin_pcg_pass, accumulates over its unknowns, and
// calls reduce_workgroup. Each unknown must go to a virtual lane that only its invocation uses, and
// that is the same for every lane width.
#pragma once

#include "grid/reduction.kernel.h"
#include "solvers/pcg/pcg_kernels.h"
#include "solvers/pcg/updates.kernel.h"

KERNEL_FUNCTION void begin_pcg_pass(Partials partials, Workgroup group) {
    for (int word = group.invocation_index * LANES; word < partials.quantity_count * VIRTUAL_LANES;
         word += WORKGROUP_SIZE * LANES)
        store_shared(group, word, splat(0.0f));
    workgroup_barrier();
}

KERNEL_FUNCTION void accumulate_sum(Workgroup group, int quantity, int lane, Real value) {
    store_lane_partial(group, quantity, lane,
                       load_shared(group, quantity * VIRTUAL_LANES + lane) + value);
}

KERNEL_FUNCTION void accumulate_residual_norm(Workgroup group, int lane, Real abs_residual) {
    store_lane_partial(
        group, PCG_START_NORM, lane,
        max_real(load_shared(group, PCG_START_NORM * VIRTUAL_LANES + lane), abs_residual));
}

// |r| in the start pass. A value that is not finite counts as the largest float, which ends the
// solve.
KERNEL_FUNCTION Real get_initial_abs_residual(Real r) {
    return select_real(is_not_finite(r), splat(-LOWEST_FLOAT), abs_real(r));
}

typedef struct DotProducts {
    Real r_dot_z, z_dot_az;
} DotProducts;

// `scale` is the scalar PCG_INVERSE_INITIAL_NORM, and `applied` is A z.
KERNEL_FUNCTION DotProducts add_dot_terms(DotProducts sums, float scale, Real r, Real z,
                                          Real applied) {
    const Real scaled = flush_tiny(z * scale);
    return (DotProducts){sums.r_dot_z + scaled * (r * scale),
                         sums.z_dot_az + scaled * (applied * scale)};
}

KERNEL_FUNCTION void accumulate_dot_products(Workgroup group, int lane, DotProducts sums) {
    accumulate_sum(group, PCG_R_DOT_Z, lane, sums.r_dot_z);
    accumulate_sum(group, PCG_Z_DOT_AZ, lane, sums.z_dot_az);
}
