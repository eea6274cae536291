// The steps of the V(2,2) cycle on a uniform 3D level, which take one launch each. A level
// alternates between its two iterates:
//     x_scratch = smooth(0); x = smooth(x_scratch); restrict the residual and recurse;
//     x_scratch = smooth(x + correction); x = smooth(x_scratch).
#include "solvers/multigrid/levels_kernels.h"
#include "solvers/multigrid/stencil.kernel.h"

// Every unknown has a positive diagonal term. The other cells may keep stale values, so a CPU skips
// vectors of them. On a GPU the test would only delay the other loads.
KERNEL_FUNCTION bool can_skip_vector(LevelMatrix matrix, LevelIndex p) {
    const Field diagonal = get_channel(matrix.weights, MATRIX_DIAGONAL);
    prefetch(diagonal, load_int(diagonal.data, p.entry) + p.i, PREFETCH_PAGES);
    return LANES > 1 && !any_lane(load_level(diagonal, p, 0, 0) > 0.0f);
}

LANE_KERNEL smooth_level(const SmoothLevel *args, Index2 idx) {
    const SmoothStep step = args->step;
    if (!is_solver_running(args->scalars))
        return;
    const LevelIndex p = locate_level_cell(step.matrix.shape, get_stored_index(step.rhs, idx));
    if (can_skip_vector(step.matrix, p))
        return;
    store_level(step.output, p,
                smooth_jacobi(step.matrix, step.rhs,
                              load_stencil_values(step.matrix.shape, step.input, p), step.omega,
                              p));
}

KERNEL_FUNCTION Real compute_residual(RestrictStep step, Index3 index) {
    const LevelIndex p = locate_level_cell(step.fine.shape, index);
    const Stencil weights = load_stencil_weights(step.fine, p);
    return zero_unless(weights.centre > 0.0f,
                       load_level(step.rhs, p, 0, 0) -
                           apply_stencil(weights, load_stencil_values(step.fine.shape, step.x, p)));
}

// The residual of one fine row, summed into coarse columns.
KERNEL_FUNCTION Real restrict_row_residual(RestrictStep step, int i, int j, int k) {
    const LevelAxis x = step.fine.shape.x;
    const Real left = compute_residual(step, (Index3){i << x.shift, j, k});
    if (x.shift == 0)
        return left;
    const Real right = compute_residual(step, (Index3){2 * i + LANES, j, k});
    return even_lanes(left, right) + zero_unless(2 * iota(i) + 1 < x.cells, odd_lanes(left, right));
}

// The coarse right-hand side is the sum of the children's residuals.
LANE_KERNEL restrict_level(const RestrictLevel *args, Index2 idx) {
    const RestrictStep step = args->step;
    if (!is_solver_running(args->scalars))
        return;
    const Index3 p = get_stored_index(step.coarse.weights, idx);
    const ChildRange y = get_child_range(step.fine.shape.y, p.j),
                     z = get_child_range(step.fine.shape.z, p.k);
    const LevelIndex parent = locate_level_cell(step.coarse.shape, p);
    if (can_skip_vector(step.coarse, parent))
        return;
    Real sum = splat(0.0f);
    if (p.i < step.coarse.shape.x.cells && y.first < y.end && z.first < z.end) {
        for (int row = 0; row < 4; row++) {
            const int j = y.first + row % 2, k = z.first + row / 2;
            sum += zero_unless(
                (splat_int(j) < y.end) & (splat_int(k) < z.end),
                restrict_row_residual(step, p.i, min_int(j, y.end - 1), min_int(k, z.end - 1)));
        }
    }
    start_level(step.coarse, step.coarse_rhs, step.coarse_x_scratch, parent, sum);
}

// The distance from the parent of cell `index` to the parent of the cell `step` further.
KERNEL_FUNCTION int get_parent_step(LevelAxis fine, int index, int step) {
    return ((index + step) >> fine.shift) - (index >> fine.shift);
}

// Piecewise-constant prolongation of the coarse correction to the cells of a stencil.
KERNEL_FUNCTION Stencil prolong_correction(ProlongStep step, Index3 p) {
    const LevelShape fine = step.fine.shape;
    const LevelIndex parent = locate_level_cell(
        step.coarse, (Index3){p.i >> fine.x.shift, p.j >> fine.y.shift, p.k >> fine.z.shift});
    const int layer = step.coarse.y.cells + 1;
    const Stencil c = {
        load_level(step.correction, parent, 0, 0),
        load_level(step.correction, parent, -1, 0),
        load_level(step.correction, parent, 1, 0),
        load_level(step.correction, parent, 0, get_parent_step(fine.y, p.j, -1)),
        load_level(step.correction, parent, 0, get_parent_step(fine.y, p.j, 1)),
        load_level(step.correction, parent, 0, layer * get_parent_step(fine.z, p.k, -1)),
        load_level(step.correction, parent, 0, layer * get_parent_step(fine.z, p.k, 1))};
    if (fine.x.shift == 0)
        return c;
    const Real centre = duplicate_low_lanes(c.centre);
    const Mask is_odd_child = (iota(p.i) & 1) == 1;
    return (Stencil){centre,
                     select_real(is_odd_child, centre, duplicate_low_lanes(c.west)),
                     select_real(is_odd_child, duplicate_low_lanes(c.east), centre),
                     duplicate_low_lanes(c.south),
                     duplicate_low_lanes(c.north),
                     duplicate_low_lanes(c.below),
                     duplicate_low_lanes(c.above)};
}

KERNEL_FUNCTION Stencil add_stencils(Stencil a, Stencil b) {
    return (Stencil){a.centre + b.centre, a.west + b.west,   a.east + b.east,  a.south + b.south,
                     a.north + b.north,   a.below + b.below, a.above + b.above};
}

LANE_KERNEL prolong_level(const ProlongLevel *args, Index2 idx) {
    const ProlongStep step = args->step;
    if (!is_solver_running(args->scalars))
        return;
    const Index3 index = get_stored_index(step.rhs, idx);
    const LevelIndex p = locate_level_cell(step.fine.shape, index);
    if (can_skip_vector(step.fine, p))
        return;
    const Stencil corrected = add_stencils(load_stencil_values(step.fine.shape, step.x, p),
                                           prolong_correction(step, index));
    store_level(step.x_scratch, p,
                smooth_jacobi(step.fine, step.rhs, corrected, step.fine.shape.omega_large, p));
}
