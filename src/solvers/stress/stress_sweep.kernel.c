// The sweeps of the stress solver.
#include "solvers/pcg/updates.kernel.h"
#include "solvers/stress/product.kernel.h"

// The stale values of the vectors that it skips have zero weights.
LANE_KERNEL sweep_stress_level(const SweepStressLevel *args, Index2 idx) {
    if (!is_stored_vector_active(args->level.activity, idx) ||
        (args->is_iteration != 0 && !is_solver_running(args->scalars)))
        return;
    const Field matrix = args->level.matrix, vectors = args->level.vectors;
    const Index3 p = get_stored_index(matrix, idx);
    const int entry = get_vector_offset(args->level.grid, matrix, p),
              offset = get_vector_offset(args->level.grid, vectors, p);
    Vector3 result;
    const Index3 next_layer = offset_index(p, 2, 1);
    prefetch_pages(matrix, STRESS_ACTIVE, entry);
    prefetch_faces(matrix, STRESS_SHEAR, get_vector_offset(args->level.grid, matrix, next_layer));
    prefetch_faces(vectors, args->source, get_vector_offset(args->level.grid, vectors, next_layer));
    prefetch_faces(vectors, args->target, offset);
    prefetch_faces(vectors, STRESS_RHS, offset);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        result.xyz[axis] =
            apply_stresses((StressOperand){args->level.grid, matrix, vectors, args->source}, axis,
                           p) +
            load_at_offset(matrix, STRESS_DIAGONAL + axis, entry) *
                load_at_offset(vectors, args->source + axis, offset);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Real inverse = load_at_offset(matrix, STRESS_INVERSE + axis, entry);
        Real value = result.xyz[axis];
        if (args->mode != SWEEP_PRODUCT)
            value = load_at_offset(vectors, STRESS_RHS + axis, offset) - value;
        value = zero_unless(inverse > 0.0f, value);
        if (args->mode == SWEEP_RELAX)
            value = load_at_offset(vectors, args->source + axis, offset) +
                    (args->omega * inverse) * value;
        result.xyz[axis] = value;
    }
    store_faces(vectors, args->target, offset, result);
}
