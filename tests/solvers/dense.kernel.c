// kernelc resolves every include from src/.
#include "../tests/solvers/dense_kernels.h"
#include "solvers/pcg/pass.kernel.h"

WORKGROUP_KERNEL start_dense(const StartDense *args, Workgroup group) {
    begin_pcg_pass(args->partials, group);
    for (int lane = group.invocation_index * LANES; lane < DENSE_ROW_LENGTH;
         lane += WORKGROUP_SIZE * LANES) {
        const int index = group.index * DENSE_ROW_LENGTH + lane;
        const Real r = load(args->rhs, index);
        store(args->solution, index, splat(0.0f));
        store(args->residual, index, r);
        accumulate_residual_norm(group, lane, get_initial_abs_residual(r));
    }
    reduce_workgroup(args->partials, group);
}

WORKGROUP_KERNEL precondition_dense(const PreconditionDense *args, Workgroup group) {
    const float scale = load_float(args->partials.values, PCG_INVERSE_INITIAL_NORM);
    if (!workgroup_uniform_condition(is_solver_running(args->partials.values)))
        return;
    begin_pcg_pass(args->partials, group);
    for (int lane = group.invocation_index * LANES; lane < DENSE_ROW_LENGTH;
         lane += WORKGROUP_SIZE * LANES) {
        const int index = group.index * DENSE_ROW_LENGTH + lane;
        const Real r = load(args->residual, index), z = r * load(args->inverse_diagonal, index);
        Real applied = splat(0.0f);
        for (int column = 0; column < DENSE_SIZE; column++)
            applied +=
                load(args->matrix, column * DENSE_SIZE + index) *
                (load_float(args->residual, column) * load_float(args->inverse_diagonal, column));
        store(args->preconditioned, index, z);
        store(args->applied, index, applied);
        accumulate_dot_products(
            group, lane,
            add_dot_terms((DotProducts){splat(0.0f), splat(0.0f)}, scale, r, z, applied));
    }
    reduce_workgroup(args->partials, group);
}

LANE_KERNEL update_dense(const UpdateDense *args, Index2 idx) {
    const PcgUpdate update = load_pcg_update(args->scalars);
    if (update.alpha == 0.0f)
        return;
    const Real p = load(args->preconditioned, idx.i) + update.beta * load(args->direction, idx.i),
               applied =
                   load(args->applied, idx.i) + update.beta * load(args->applied_direction, idx.i);
    const Real r = load(args->residual, idx.i) - update.alpha * applied;
    store(args->direction, idx.i, p);
    store(args->applied_direction, idx.i, applied);
    store(args->solution, idx.i, load(args->solution, idx.i) + update.alpha * p);
    store(args->residual, idx.i, r);
    report_residual(args->scalars, update, abs_real(r));
}
