// Completes an assembled composite matrix: the coarse face weights, the inverse diagonals, and the
// matrix of the next level.
#include "solvers/composite/operator.kernel.h"
#include "solvers/multigrid/distances.kernel.h"

KERNEL_FUNCTION Mask is_coarse_unknown(const PrepareComposite *args, GroupIndex p) {
    return (load_slot(args->matrix, MATRIX_DIAGONAL, COARSE_SLOT, p) > 0.0f) & (iota(p.i) >= 0) &
           (iota(p.i) < args->shape.x.cells);
}

KERNEL_FUNCTION Mask are_side_children_unknowns(const PrepareComposite *args, GroupIndex p,
                                                int side) {
    Mask are_all_unknowns = (iota(p.i) >= 0) & (iota(p.i) < args->shape.x.cells);
    UNROLLED
    for (int nth = 0; nth < 4; nth++)
        are_all_unknowns = are_all_unknowns & (load_slot(args->matrix, MATRIX_DIAGONAL,
                                                         get_side_child(side, nth), p) > 0.0f);
    return are_all_unknowns;
}

typedef struct CoarseFaceWeights {
    Real weight[6];
    Ints flags;
} CoarseFaceWeights;

// A T-junction is closed unless all four of its children are unknowns.
KERNEL_FUNCTION CoarseFaceWeights compute_coarse_face_weights(const PrepareComposite *args,
                                                              GroupIndex p) {
    const Mask is_coarse = is_coarse_unknown(args, p) & (splat_int(args->has_coarse_cells) != 0);
    CoarseFaceWeights faces;
    faces.flags = select_ints(is_coarse, splat_int(COMPOSITE_IS_COARSE), splat_int(0));
    UNROLLED
    for (int side = 0; side < 6; side++) {
        const GroupIndex neighbour = get_adjacent_group(p, side);
        faces.weight[side] = splat(0.0f);
        if (args->has_coarse_cells != 0) {
            const Mask is_neighbour_coarse = is_coarse_unknown(args, neighbour);
            const Mask differs = select_ints(is_coarse, splat_int(1), splat_int(0)) !=
                                 select_ints(is_neighbour_coarse, splat_int(1), splat_int(0));
            const Mask is_self_fine = differs & is_neighbour_coarse,
                       is_neighbour_fine = differs & is_coarse;
            Mask is_junction = is_self_fine | is_neighbour_fine;
            if (any_lane(is_junction))
                is_junction = (is_self_fine & are_side_children_unknowns(args, p, side)) |
                              (is_neighbour_fine & are_side_children_unknowns(
                                                       args, neighbour, side + 1 - 2 * (side % 2)));
            faces.weight[side] =
                args->scale[side / 2] *
                select_real(is_coarse & is_neighbour_coarse, splat(COARSE_FACE_WEIGHT),
                            zero_unless(is_junction, splat(JUNCTION_FACE_WEIGHT)));
            faces.flags =
                faces.flags |
                select_ints(is_junction,
                            select_ints(is_coarse, splat_int(COMPOSITE_FINE_NEIGHBOUR << side),
                                        splat_int(COMPOSITE_HAS_COARSE_NEIGHBOUR)),
                            splat_int(0));
        }
    }
    return faces;
}

KERNEL_FUNCTION Real compute_child_diagonal(const PrepareComposite *args, GroupIndex p,
                                            CoarseFaceWeights faces, int child) {
    Real diagonal_entry = 0.5f * load_slot(args->matrix, MATRIX_DIAGONAL, child, p);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const int side = 2 * axis + ((child >> axis) & 1);
        diagonal_entry +=
            (load_outer_weight(args->matrix, p, child, side) + 0.25f * faces.weight[side]) +
            load_slot(args->matrix, MATRIX_X + axis, child | (1 << axis), p);
    }
    return diagonal_entry;
}

// The next level is uniform, so a T-junction becomes an ordinary face there.
KERNEL_FUNCTION void store_coarse_face_weights(const PrepareComposite *args, GroupIndex p,
                                               CoarseFaceWeights faces, Mask has_children) {
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const int low = 2 * axis;
        Real weight = zero_unless(faces.weight[low] > 0.0f, splat(4.0f * args->scale[axis]));
        if (any_lane(has_children))
            weight += zero_unless(
                has_children, 4.0f * average_side_children(
                                         load_cell_group(args->matrix, MATRIX_X + axis, p), low));
        Real ratio = get_distance_ratio(args->fine.x, args->shape.x, iota(p.i), false);
        if (axis == 1)
            ratio = get_distance_ratio(args->fine.y, args->shape.y,
                                       splat_int(p.row % p.rows_per_layer), false);
        if (axis == 2)
            ratio = get_distance_ratio(args->fine.z, args->shape.z,
                                       splat_int(p.row / p.rows_per_layer), false);
        store_level(get_channel(args->coarse, MATRIX_X + axis), to_level_index(p),
                    zero_unless(weight > 0.0f, weight * ratio));
        store_slot(args->matrix, MATRIX_X + axis, COARSE_SLOT, p, faces.weight[low]);
    }
}

// Only a GPU uses COMPOSITE_IS_UNIFORM. Equal weights give equal inverse diagonals unless there is
// a T-junction.
KERNEL_FUNCTION Mask has_uniform_children(const PrepareComposite *args, GroupIndex p,
                                          CoarseFaceWeights faces) {
    if (LANES > 1)
        return get_empty_mask();
    Mask is_uniform = faces.flags == 0;
    for (int child = 0; child < CHILD_COUNT; child++) {
        for (int quantity = 0; quantity < COMPOSITE_INVERSE_DIAGONAL; quantity++)
            is_uniform = is_uniform & (load_slot(args->matrix, quantity, child, p) ==
                                       load_slot(args->matrix, quantity, 0, p));
        for (int axis = 0; axis < 3; axis++)
            is_uniform = is_uniform &
                         (load_outer_weight(args->matrix, p, child | (1 << axis), 2 * axis + 1) ==
                          load_slot(args->matrix, MATRIX_X + axis, 0, p));
    }
    return is_uniform;
}

// The children of a coarse unknown are never read, so the caller need not write them.
LANE_KERNEL prepare_composite(const PrepareComposite *args, Index2 idx) {
    const GroupIndex p = get_level_group(args->shape, get_stored_index(args->matrix, idx));
    const CoarseFaceWeights faces = compute_coarse_face_weights(args, p);
    const Mask is_coarse = (faces.flags & COMPOSITE_IS_COARSE) != 0,
               is_refined = (faces.flags & COMPOSITE_IS_COARSE) == 0;
    const Real coarse_diagonal =
        zero_unless(is_coarse, load_slot(args->matrix, MATRIX_DIAGONAL, COARSE_SLOT, p));
    Real diagonal = splat(0.0f);
    if (any_lane(is_refined))
        diagonal = zero_unless(is_refined,
                               sum_children(load_cell_group(args->matrix, MATRIX_DIAGONAL, p)));
    const Mask has_children = diagonal > 0.0f;
    Ints flags = faces.flags;
    if (any_lane(has_children)) {
        flags = flags | select_ints(has_children, splat_int(COMPOSITE_HAS_CHILDREN), splat_int(0)) |
                select_ints(has_uniform_children(args, p, faces), splat_int(COMPOSITE_IS_UNIFORM),
                            splat_int(0));
        CellGroup inverse; // a GPU would wait for each load that follows a store
        UNROLLED
        for (int child = 0; child < CHILD_COUNT; child++)
            inverse.slot[child] = zero_unless(
                is_refined & (load_slot(args->matrix, MATRIX_DIAGONAL, child, p) > 0.0f),
                1.0f / compute_child_diagonal(args, p, faces, child));
        const Field row = get_slot_row(args->matrix, COMPOSITE_INVERSE_DIAGONAL, 0, p);
        UNROLLED
        for (int child = 0; child < CHILD_COUNT; child++)
            store(row.data, get_channel(row, child).origin + p.i, inverse.slot[child]);
    }
    const Real diagonal_entry =
        ((faces.weight[0] + faces.weight[1]) + (faces.weight[4] + faces.weight[5])) +
        (faces.weight[2] + faces.weight[3]) + 0.5f * coarse_diagonal;
    store_slot(args->matrix, COMPOSITE_INVERSE_DIAGONAL, COARSE_SLOT, p,
               zero_unless(is_coarse, 1.0f / diagonal_entry));
    store_slot(args->matrix, COMPOSITE_FLAGS, COARSE_SLOT, p, from_bits(flags));
    store_level(get_channel(args->coarse, MATRIX_DIAGONAL), to_level_index(p),
                diagonal + coarse_diagonal);
    store_coarse_face_weights(args, p, faces, has_children);
}
