// The stress matrix as a PCG operator. Each pass that changes the residual also makes the V-cycle's
// first sweep from it.
#include "grid/reduction3.kernel.h"
#include "solvers/pcg/pass.kernel.h"
#include "solvers/stress/faces.kernel.h"

KERNEL_FUNCTION void store_residual(StressLevel level, int axis, int offset, Real residual,
                                    Real relaxation) {
    store_at_offset(level.vectors, STRESS_RHS + axis, offset, residual);
    store_at_offset(level.vectors, STRESS_SCRATCH + axis, offset, residual * relaxation);
}

// The scratch vector holds the residual of the initial guess.
KERNEL_FUNCTION void start_faces(const ReduceStress *args, Workgroup group, int lane, int entry,
                                 int offset) {
    const StressLevel level = args->level;
    for (int axis = 0; axis < 3; axis++) {
        const Real residual = load_at_offset(level.vectors, STRESS_SCRATCH + axis, offset),
                   guess = load_at_offset(level.vectors, STRESS_SOLUTION + axis, offset);
        store_residual(level, axis, offset, residual,
                       args->omega * load_at_offset(level.matrix, STRESS_INVERSE + axis, entry));
        accumulate_residual_norm(group, lane, get_initial_abs_residual(residual));
        accumulate_sum(group, PCG_START_SUM, lane,
                       load_at_offset(level.matrix, STRESS_INERTIA + axis, entry) *
                           (guess * guess + args->min_speed * args->min_speed));
    }
}

// The scratch vector holds the product of the matrix and the correction.
KERNEL_FUNCTION void measure_faces(const ReduceStress *args, Workgroup group, int lane,
                                   int offset) {
    const Field vectors = args->level.vectors;
    const float scale = load_float(args->partials.values, PCG_INVERSE_INITIAL_NORM);
    DotProducts sums = {splat(0.0f), splat(0.0f)};
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        sums = add_dot_terms(sums, scale, load_at_offset(vectors, STRESS_RHS + axis, offset),
                             load_at_offset(vectors, STRESS_CORRECTION + axis, offset),
                             load_at_offset(vectors, STRESS_SCRATCH + axis, offset));
    accumulate_dot_products(group, lane, sums);
}

KERNEL_FUNCTION void reduce_band(const ReduceStress *args, Workgroup group, bool is_start) {
    const Grid3 grid = args->level.grid;
    const Field matrix = args->level.matrix;
    const Partials partials =
        skip_band_if(is_band_empty(grid, matrix, 0, group), args->partials, group);
    begin_pcg_pass(partials, group);
    const int lane_end =
        get_lane_end(partials) * bool_to_int(is_start || is_solver_running(partials.values));
    for (int lane = group.invocation_index * LANES; lane < lane_end;
         lane += WORKGROUP_SIZE * LANES) {
        const LaneCells cells = get_lane_cells(grid, matrix, 0, group, lane);
        for (Index3 p = cells.first; p.i < cells.end; p.i += SEGMENT_WIDTH) {
            const int entry = get_vector_offset(grid, matrix, p),
                      offset = get_vector_offset(grid, args->level.vectors, p);
            if (has_active_faces(matrix, entry)) {
                if (is_start)
                    start_faces(args, group, lane, entry, offset);
                else
                    measure_faces(args, group, lane, offset);
            }
        }
    }
    reduce_workgroup(partials, group);
}

WORKGROUP_KERNEL start_stress(const ReduceStress *args, Workgroup group) {
    reduce_band(args, group, true);
}

WORKGROUP_KERNEL measure_stress(const ReduceStress *args, Workgroup group) {
    reduce_band(args, group, false);
}

LANE_KERNEL update_stress(const UpdateStress *args, Index2 idx) {
    const StressLevel level = args->level;
    const PcgUpdate update = load_pcg_update(args->scalars);
    if (!is_stored_vector_active(level.activity, idx) || update.alpha == 0.0f)
        return;
    const Index3 p = get_stored_index(level.matrix, idx);
    const int entry = get_vector_offset(level.grid, level.matrix, p),
              offset = get_vector_offset(level.grid, level.vectors, p);
    prefetch_pages(level.vectors, STRESS_APPLIED_DIRECTION, offset);
    prefetch_faces(level.vectors, STRESS_APPLIED_DIRECTION, offset);
    prefetch_faces(level.matrix, STRESS_INVERSE, entry);
    Vector3 direction = load_faces(level.vectors, STRESS_CORRECTION, offset),
            applied = load_faces(level.vectors, STRESS_SCRATCH, offset);
    if (!update.is_first) {
        direction = add_scaled_vector(
            direction, load_faces(level.vectors, STRESS_DIRECTION, offset), splat(update.beta));
        applied =
            add_scaled_vector(applied, load_faces(level.vectors, STRESS_APPLIED_DIRECTION, offset),
                              splat(update.beta));
    }
    const Vector3 inverse = load_faces(level.matrix, STRESS_INVERSE, entry),
                  solution = add_scaled_vector(load_faces(level.vectors, STRESS_SOLUTION, offset),
                                               direction, splat(update.alpha)),
                  residual = add_scaled_vector(load_faces(level.vectors, STRESS_RHS, offset),
                                               applied, splat(-update.alpha));
    store_faces(level.vectors, STRESS_DIRECTION, offset, direction);
    store_faces(level.vectors, STRESS_APPLIED_DIRECTION, offset, applied);
    store_faces(level.vectors, STRESS_SOLUTION, offset, solution);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        store_residual(level, axis, offset, flush_tiny(residual.xyz[axis]),
                       args->omega * inverse.xyz[axis]);
}
