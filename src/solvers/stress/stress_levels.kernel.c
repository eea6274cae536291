// The coarse levels of the stress solver, and the transfers between levels.
//
// Prolongation is trilinear, so it preserves rigid motions, and it commutes with the strain rate.
// Restricting the weights therefore gives a coarse matrix with the same stencil and the same
// near-null space, which bounds the Galerkin matrix from above. Coarse cell 0 lies before
// fine cell 0, so that every fine sample has both of its parents.
#include "solvers/pcg/updates.kernel.h"
#include "solvers/stress/faces.kernel.h"

// ---- The smoother's diagonal ----

// The sum of the absolute viscous entries in a face's row, which bounds the eigenvalues.
KERNEL_FUNCTION Real compute_row_norm(Grid3 grid, Field matrix, int axis, Index3 p) {
    const Index3 own = {0, 0, 0}, back = get_axis_step(axis, -1);
    const float scale = grid.inverse_spacing[axis],
                scale_sum =
                    (grid.inverse_spacing[0] + grid.inverse_spacing[2]) + grid.inverse_spacing[1];
    const Mask has_previous = get_axis_index(p, axis) > 0;
    Real norm =
        (scale * scale) *
            (load_nearby(grid, matrix, STRESS_NORMAL + axis, p, own) +
             zero_unless(has_previous, load_nearby(grid, matrix, STRESS_NORMAL + axis, p, back))) +
        (scale * scale_sum) *
            (load_nearby(grid, matrix, STRESS_BULK, p, own) +
             zero_unless(has_previous, load_nearby(grid, matrix, STRESS_BULK, p, back)));
    UNROLLED
    for (int turn = 1; turn < 3; turn++) {
        const int along = (axis + turn) % 3, channel = STRESS_SHEAR + 3 - axis - along;
        norm += (grid.inverse_spacing[along] * (scale + grid.inverse_spacing[along])) *
                (load_nearby(grid, matrix, channel, p, own) +
                 load_nearby(grid, matrix, channel, p, get_axis_step(along, 1)));
    }
    return zero_unless(is_in_grid(grid, p, axis), 2.0f * norm);
}

// An explicit step is forward Euler, except at faces where that would be unstable.
LANE_KERNEL prepare_stress_level(const PrepareStressLevel *args, Index2 idx) {
    const Field matrix = args->matrix;
    const Index3 p = get_stored_index(matrix, idx);
    const int entry = get_vector_offset(args->grid, matrix, p);
    prefetch_pages(matrix, STRESS_INERTIA, entry);
    Vector3 diagonals, inverses;
    Real activity = splat(0.0f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Real norm = compute_row_norm(args->grid, matrix, axis, p);
        Real diagonal = load_at_offset(matrix, STRESS_DIAGONAL + axis, entry);
        Mask is_unknown = diagonal + norm > 0.0f;
        if (args->is_finest != 0) {
            is_unknown = load_at_offset(matrix, STRESS_INERTIA + axis, entry) > 0.0f;
            diagonal = select_real(is_unknown, diagonal, FIXED_FACE_DRAG * norm);
        }
        Real bound = diagonal + norm;
        if (args->is_explicit != 0)
            bound = max_real(diagonal, norm);
        activity += bound;
        diagonals.xyz[axis] = diagonal;
        inverses.xyz[axis] = zero_unless(is_unknown, 1.0f / max_real(bound, splat(1e-20f)));
    }
    store_faces(matrix, STRESS_DIAGONAL, entry, diagonals);
    store_faces(matrix, STRESS_INVERSE, entry, inverses);
    store_at_offset(matrix, STRESS_ACTIVE, entry, activity);
    store(args->activity.data, get_activity_word(args->activity, idx), activity);
    if (!any_lane(activity > 0.0f)) // a restriction reads the residual of every stored face
        store_faces(args->vectors, STRESS_SCRATCH, get_vector_offset(args->grid, args->vectors, p),
                    splat_vector(0.0f, 0.0f, 0.0f));
}

// ---- Interpolation along y and z ----

// The two coarse samples around a fine one.
typedef struct Parents {
    int low, high;
    float high_weight;
} Parents;

// `nodal` is 1 if the samples lie on the cells' faces normal to the axis, and otherwise 0.
KERNEL_FUNCTION Parents find_parents(int shift, int nodal, int index) {
    if (shift == 0)
        return (Parents){index, index, 0.0f};
    if (nodal != 0)
        return (Parents){(index + 2) >> 1, (index + 3) >> 1, 0.5f};
    return (Parents){(index + 1) >> 1, (index + 3) >> 1, 0.75f - 0.5f * to_float(index & 1)};
}

KERNEL_FUNCTION int get_child_index(int shift, int parent, int child) {
    return (parent << shift) + child - 3 * shift;
}

// The transpose of find_parents, for child 0 to 3 of a coarse sample.
KERNEL_FUNCTION float get_child_weight(StressGrids grids, int axis, int nodal, int parent,
                                       int child) {
    const int index = get_child_index(grids.shifts[axis], parent, child);
    if (index < 0 || index >= grids.fine.cells[axis] + nodal)
        return 0.0f;
    if (grids.shifts[axis] == 0)
        return to_float(bool_to_int(child == 0));
    if (nodal != 0)
        return 0.5f * to_float(min_int(child + 1, 3 - child));
    return 0.25f + 0.5f * to_float(min_int(child, 3 - child));
}

// ---- Restriction ----

// The fine columns of a coarse vector: two vectors from child 0 of its first lane, and two from
// child 2.
typedef struct ChildColumns {
    Real parts[4];
} ChildColumns;

KERNEL_FUNCTION ChildColumns add_child_row(ChildColumns sums, StressGrids grids, Field field,
                                           int channel, Index3 row, float weight) {
    const int shift = grids.shifts[0];
    ChildColumns result = sums;
    UNROLLED
    for (int half = 0; half < 2; half++) {
        const int offset =
            get_vector_offset(grids.fine, field, offset_index(row, 0, half * LANES * shift));
        result.parts[half] += weight * load_at_offset(field, channel, offset - 3 * shift);
        result.parts[2 + half] += weight * load_at_offset(field, channel, offset - 1);
    }
    return result;
}

KERNEL_FUNCTION Index3 get_child_row(StressGrids grids, Index3 p, int child_j, int child_k) {
    return (Index3){p.i << grids.shifts[0], get_child_index(grids.shifts[1], p.j, child_j),
                    get_child_index(grids.shifts[2], p.k, child_k)};
}

KERNEL_FUNCTION ChildColumns get_empty_columns(void) {
    ChildColumns columns;
    UNROLLED
    for (int part = 0; part < 4; part++)
        columns.parts[part] = splat(0.0f);
    return columns;
}

KERNEL_FUNCTION Real sum_child_columns(StressGrids grids, ChildColumns sums, Index3 p, int nodal) {
    const int count = grids.fine.cells[0] + nodal;
    if (grids.shifts[0] == 0)
        return zero_unless(iota(p.i) < count, sums.parts[0]);
    Real children[4];
    UNROLLED
    for (int pair = 0; pair < 4; pair += 2) {
        const Ints index = 2 * iota(p.i) + (pair - 3);
        children[pair] = zero_unless((index >= 0) & (index < count),
                                     even_lanes(sums.parts[pair], sums.parts[pair + 1]));
        children[pair + 1] = zero_unless((index + 1 >= 0) & (index + 1 < count),
                                         odd_lanes(sums.parts[pair], sums.parts[pair + 1]));
    }
    if (nodal != 0)
        return children[1] + 0.5f * (children[0] + children[2]);
    return 0.75f * (children[1] + children[2]) + 0.25f * (children[0] + children[3]);
}

// Returns zero outside the domain. `p` must have a column of the grid.
KERNEL_FUNCTION Real restrict_channel(StressGrids grids, Field field, int channel, Index3 p,
                                      int nodal_axes) {
    float row_weights[4];
    UNROLLED
    for (int child = 0; child < 4; child++)
        row_weights[child] = get_child_weight(grids, 1, (nodal_axes >> 1) & 1, p.j, child);
    ChildColumns sums = get_empty_columns();
    for (int child_k = 0; child_k < 4; child_k++) {
        const float layer_weight = get_child_weight(grids, 2, nodal_axes >> 2, p.k, child_k);
        UNROLLED
        for (int child_j = 0; child_j < 4; child_j++)
            if (layer_weight * row_weights[child_j] > 0.0f)
                sums = add_child_row(sums, grids, field, channel,
                                     get_child_row(grids, p, child_j, child_k),
                                     layer_weight * row_weights[child_j]);
    }
    return sum_child_columns(grids, sums, p, nodal_axes & 1);
}

// It may have false positives.
KERNEL_FUNCTION bool has_active_children(const CoarsenStressMatrix *args, Index3 p) {
    if (p.i > args->grids.coarse.cells[0])
        return false;
    ChildColumns sums = get_empty_columns();
    for (int child = 0; child < 16; child++) {
        const Index3 row = get_child_row(args->grids, p, child & 3, child >> 2);
        if (has_row(args->grids.fine, row, NODE_CENTERED))
            sums = add_child_row(sums, args->grids, args->fine, STRESS_ACTIVE, row, 1.0f);
    }
    return any_lane((sums.parts[0] > 0.0f) | (sums.parts[1] > 0.0f) | (sums.parts[2] > 0.0f) |
                    (sums.parts[3] > 0.0f));
}

KERNEL_FUNCTION int get_nodal_axes(int channel) {
    if (channel < STRESS_NORMAL)
        return 1 << channel;
    if (channel < STRESS_SHEAR)
        return 0;
    return 7 - (1 << (channel - STRESS_SHEAR));
}

LANE_KERNEL coarsen_stress_matrix(const CoarsenStressMatrix *args, Index2 idx) {
    const Grid3 grid = args->grids.coarse;
    const Index3 p = get_stored_index(args->coarse, idx);
    const int entry = get_vector_offset(grid, args->coarse, p);
    const int restricted_count = STRESS_INVERSE * bool_to_int(has_active_children(args, p));
    for (int channel = restricted_count; channel < STRESS_INVERSE; channel++)
        store_at_offset(args->coarse, channel, entry, splat(0.0f));
    for (int channel = 0; channel < restricted_count; channel++)
        store_at_offset(args->coarse, channel, entry,
                        flush_tiny(restrict_channel(args->grids, args->fine, channel, p,
                                                    get_nodal_axes(channel))));
}

// Also makes the coarse level's first sweep, from zero.
LANE_KERNEL restrict_stress(const TransferStress *args, Index2 idx) {
    if (!is_stored_vector_active(args->activity, idx) || !is_solver_running(args->scalars))
        return;
    const Index3 p = get_stored_index(args->matrix, idx);
    const int entry = get_vector_offset(args->grids.coarse, args->matrix, p),
              offset = get_vector_offset(args->grids.coarse, args->to, p);
    for (int axis = 0; axis < 3; axis++) {
        const Real rhs = flush_tiny(
            restrict_channel(args->grids, args->from, STRESS_SCRATCH + axis, p, 1 << axis));
        store_at_offset(args->to, STRESS_RHS + axis, offset, rhs);
        store_at_offset(
            args->to, STRESS_SCRATCH + axis, offset,
            rhs * (args->omega * load_at_offset(args->matrix, STRESS_INVERSE + axis, entry)));
    }
}

// ---- Prolongation ----

KERNEL_FUNCTION Real prolong_component(const TransferStress *args, int axis, Index3 p) {
    const StressGrids grids = args->grids;
    const Parents y = find_parents(grids.shifts[1], bool_to_int(axis == 1), p.j),
                  z = find_parents(grids.shifts[2], bool_to_int(axis == 2), p.k);
    Vector3 sums = splat_vector(0.0f, 0.0f, 0.0f); // from three consecutive columns
    UNROLLED
    for (int corner = 0; corner < 4; corner++) {
        Index3 row = {p.i >> grids.shifts[0], y.low, z.low};
        float row_weight = 1.0f - y.high_weight, layer_weight = 1.0f - z.high_weight;
        if ((corner & 1) != 0) {
            row.j = y.high;
            row_weight = y.high_weight;
        }
        if ((corner & 2) != 0) {
            row.k = z.high;
            layer_weight = z.high_weight;
        }
        const int offset = get_vector_offset(grids.coarse, args->from, row);
        UNROLLED
        for (int step = 0; step < 3; step++)
            sums.xyz[step] += (row_weight * layer_weight) *
                              load_at_offset(args->from, STRESS_SOLUTION + axis, offset + step);
    }
    if (grids.shifts[0] == 0)
        return sums.xyz[0];
    const Mask is_odd = (iota(p.i) & 1) != 0;
    const Real near = duplicate_low_lanes(sums.xyz[1]), next = duplicate_low_lanes(sums.xyz[2]);
    if (axis == 0)
        return select_real(is_odd, 0.5f * (near + next), near);
    return 0.75f * near + 0.25f * select_real(is_odd, next, duplicate_low_lanes(sums.xyz[0]));
}

// A coarse level's correction is its solution.
LANE_KERNEL prolong_stress(const TransferStress *args, Index2 idx) {
    if (!is_stored_vector_active(args->activity, idx) || !is_solver_running(args->scalars))
        return;
    const Index3 p = get_stored_index(args->matrix, idx);
    const int entry = get_vector_offset(args->grids.fine, args->matrix, p),
              offset = get_vector_offset(args->grids.fine, args->to, p);
    prefetch_faces(args->matrix, STRESS_INVERSE, entry);
    prefetch_faces(args->to, args->correction, offset);
    Vector3 sum = load_faces(args->to, args->correction, offset);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        sum.xyz[axis] +=
            zero_unless(load_at_offset(args->matrix, STRESS_INVERSE + axis, entry) > 0.0f,
                        prolong_component(args, axis, p));
    store_faces(args->to, args->correction, offset, sum);
}
