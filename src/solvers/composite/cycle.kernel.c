// The steps of the V-cycle on a composite level. multigrid/cycle.kernel.c has those of a uniform
// level.
#include "solvers/composite/operator.kernel.h"

// output = v + omega (rhs - A v) / diagonal
typedef struct CompositeSweep {
    Operand v;
    Field rhs, output;
    float omega;
} CompositeSweep;

KERNEL_FUNCTION void smooth_slots(CompositeCell composite, CompositeSweep sweep) {
    prefetch_vector(composite, sweep.rhs);
    prefetch_vector(composite, sweep.output);
    const Product product = apply_composite(composite, sweep.v);
    CellGroup group = load_vector_group(composite, sweep.rhs);
    UNROLLED
    for (int m = 0; m < GROUP_SLOT_COUNT; m++) {
        const Real inverse_diagonal = product.inverse_diagonal.slot[m];
        group.slot[m] =
            zero_unless(inverse_diagonal > 0.0f,
                        product.values.slot[m] + (group.slot[m] - product.applied.slot[m]) *
                                                     (sweep.omega * inverse_diagonal));
    }
    store_vector_group(composite, sweep.output, group);
}

KERNEL_FUNCTION void smooth_cell(LevelMatrix matrix, Array scalars, Index2 idx,
                                 CompositeSweep sweep) {
    if (can_skip_stored_cell(matrix, idx))
        return;
    const CompositeCell composite = load_stored_cell(matrix, sweep.rhs, idx);
    if (!is_solver_running(scalars))
        return;
    if (composite.usage == USES_CHILDREN)
        smooth_slots(assume_usage(composite, USES_CHILDREN), sweep);
    else if (composite.usage == USES_COARSE_SLOT)
        smooth_slots(assume_usage(composite, USES_COARSE_SLOT), sweep);
    else if (composite.usage == USES_ALL_SLOTS)
        smooth_slots(assume_usage(composite, USES_ALL_SLOTS), sweep);
}

LANE_KERNEL smooth_composite(const SmoothLevel *args, Index2 idx) {
    const SmoothStep step = args->step;
    smooth_cell(step.matrix, args->scalars, idx,
                (CompositeSweep){make_operand(step.input), step.rhs, step.output, step.omega});
}

KERNEL_FUNCTION void restrict_slots(CompositeCell composite, RestrictStep step) {
    prefetch_vector(composite, step.rhs);
    const Product product = apply_composite(composite, make_operand(step.x));
    CellGroup residual = load_vector_group(composite, step.rhs);
    UNROLLED
    for (int m = 0; m < GROUP_SLOT_COUNT; m++)
        if (is_slot_used(composite, m))
            residual.slot[m] = zero_unless(product.inverse_diagonal.slot[m] > 0.0f,
                                           residual.slot[m] - product.applied.slot[m]);
    start_level(step.coarse, step.coarse_rhs, step.coarse_x_scratch,
                to_level_index(composite.index),
                sum_children(residual) + residual.slot[COARSE_SLOT]);
}

LANE_KERNEL restrict_composite(const RestrictLevel *args, Index2 idx) {
    if (can_skip_stored_cell(args->step.fine, idx))
        return;
    const CompositeCell composite = load_stored_cell(args->step.fine, args->step.rhs, idx);
    if (!is_solver_running(args->scalars))
        return;
    if (composite.usage == USES_CHILDREN)
        restrict_slots(assume_usage(composite, USES_CHILDREN), args->step);
    else if (composite.usage == USES_COARSE_SLOT)
        restrict_slots(assume_usage(composite, USES_COARSE_SLOT), args->step);
    else if (composite.usage == USES_ALL_SLOTS)
        restrict_slots(assume_usage(composite, USES_ALL_SLOTS), args->step);
}

LANE_KERNEL prolong_composite(const ProlongLevel *args, Index2 idx) {
    const ProlongStep step = args->step;
    smooth_cell(step.fine, args->scalars, idx,
                (CompositeSweep){(Operand){step.x, step.correction, OPERAND_CORRECTED}, step.rhs,
                                 step.x_scratch, step.fine.shape.omega_large});
}
