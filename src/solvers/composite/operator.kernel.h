// The operator of a composite level, A = D V^-1 D^T, for one vector of coarse cells.
#pragma once

#include "solvers/composite/cell.kernel.h"

// A vector evaluated on the fly: `first` alone, or plus the correction `second` from the next
// level.
enum { OPERAND_SINGLE, OPERAND_CORRECTED };

typedef struct Operand {
    Field first, second;
    int kind;
} Operand;

KERNEL_FUNCTION Operand make_operand(Field field) {
    return (Operand){field, field, OPERAND_SINGLE};
}

KERNEL_FUNCTION Real correct_operand(Operand v, GroupIndex p, Real first) {
    if (v.kind == OPERAND_CORRECTED)
        return first + load_level(v.second, to_level_index(p), 0, 0);
    return first;
}

// A slot of the cells on `side`.
KERNEL_FUNCTION Real load_adjacent_operand(CompositeCell composite, Operand v, int side, int slot) {
    const GroupIndex p = get_adjacent_group(composite.index, side);
    if (slot == COARSE_SLOT)
        return correct_operand(v, p, load_slot(v.first, 0, COARSE_SLOT, p));
    const Field children =
        view_children(composite, v.first, get_adjacent_offset(composite.vector_rows, side));
    return correct_operand(v, p, load_cell(children, 0, slot));
}

// The faces of the children that are normal to one axis: low outer ones, inner ones and high outer
// ones.
enum { FACES_PER_AXIS = 12 };

// The inverse diagonal is the l1-Jacobi scaling: 2 / the l1 norm of the row, or 0 if the slot is
// not an unknown. A T-junction has positive off-diagonal entries, and this still bounds the
// spectrum by 2.
typedef struct GroupWeights {
    Real faces[36];
    CellGroup diagonal, inverse_diagonal;
} GroupWeights;

KERNEL_FUNCTION Real load_child_face(CompositeCell composite, int axis, int face) {
    const int layer = face / 4;
    int offset = composite.matrix_rows.centre;
    if (layer == 2)
        offset = get_adjacent_offset(composite.matrix_rows, 2 * axis + 1);
    return load_cell(view_children(composite, composite.matrix, offset), 0,
                     (MATRIX_X + axis) * CHILD_COUNT +
                         get_side_child(2 * axis + layer % 2, face % 4));
}

// With `stride` 0, every child takes the weights of the first.
KERNEL_FUNCTION GroupWeights load_child_weights(CompositeCell composite, int stride) {
    GroupWeights weights;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        UNROLLED
        for (int face = 0; face < FACES_PER_AXIS; face++)
            weights.faces[axis * FACES_PER_AXIS + face] =
                load_child_face(composite, axis, stride * face);
    }
    UNROLLED
    for (int m = 0; m < CHILD_COUNT; m++) {
        weights.diagonal.slot[m] = load_matrix_slot(composite, MATRIX_DIAGONAL, stride * m);
        weights.inverse_diagonal.slot[m] =
            load_matrix_slot(composite, COMPOSITE_INVERSE_DIAGONAL, stride * m);
    }
    weights.diagonal.slot[COARSE_SLOT] = splat(0.0f);
    weights.inverse_diagonal.slot[COARSE_SLOT] = splat(0.0f);
    return weights;
}

// A whole vector of a CPU is seldom uniform, so only a GPU saves those loads.
KERNEL_FUNCTION GroupWeights load_group_weights(CompositeCell composite) {
    // NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): a GPU may keep them
    GroupWeights weights = load_child_weights(composite, 0);
    if (LANES > 1 || any_lane((composite.flags & COMPOSITE_IS_UNIFORM) == 0))
        weights = load_child_weights(composite, 1);
    if (is_slot_used(composite, COARSE_SLOT)) {
        weights.diagonal.slot[COARSE_SLOT] =
            load_matrix_slot(composite, MATRIX_DIAGONAL, COARSE_SLOT);
        weights.inverse_diagonal.slot[COARSE_SLOT] =
            load_matrix_slot(composite, COMPOSITE_INVERSE_DIAGONAL, COARSE_SLOT);
    }
    return weights;
}

// The weight of the face of a slot that lies on `side` of its coarse cell.
KERNEL_FUNCTION Real load_outer_weight(Field matrix, GroupIndex p, int slot, int side) {
    if (side % 2 == 0)
        return load_slot(matrix, MATRIX_X + side / 2, slot, p);
    return load_slot(matrix, MATRIX_X + side / 2, slot & (15 - (1 << (side / 2))),
                     get_adjacent_group(p, side));
}

// The outward flux through the coarse face on `side`.
KERNEL_FUNCTION Real compute_coarse_flux(CompositeCell composite, Operand v, CellGroup values,
                                         int side) {
    const Mask has_fine_neighbour = (composite.flags & (COMPOSITE_FINE_NEIGHBOUR << side)) != 0;
    Real inner = values.slot[COARSE_SLOT],
         outer = load_adjacent_operand(composite, v, side, COARSE_SLOT);
    if (is_slot_used(composite, 0))
        inner = select_real((composite.flags & COMPOSITE_IS_COARSE) != 0, inner,
                            average_side_children(values, side));
    if (any_lane(has_fine_neighbour)) {
        const int opposite_side = side + 1 - 2 * (side % 2);
        CellGroup children = values;
        UNROLLED
        for (int nth = 0; nth < 4; nth++) {
            const int child = get_side_child(opposite_side, nth);
            children.slot[child] = load_adjacent_operand(composite, v, side, child);
        }
        outer =
            select_real(has_fine_neighbour, average_side_children(children, opposite_side), outer);
    }
    return load_outer_weight(composite.matrix, composite.index, COARSE_SLOT, side) *
           (inner - outer);
}

// The term of the faces between the children along one axis, and to their neighbours.
KERNEL_FUNCTION CellGroup add_fine_faces(CompositeCell composite, Operand v, GroupWeights weights,
                                         CellGroup values, int axis, CellGroup partial) {
    CellGroup sums = partial;
    UNROLLED
    for (int nth = 0; nth < 4; nth++) {
        const int low = get_side_child(2 * axis, nth), high = get_side_child(2 * axis + 1, nth),
                  face = axis * FACES_PER_AXIS + nth;
        const Real inner = weights.faces[face + 4] * (values.slot[low] - values.slot[high]);
        sums.slot[low] +=
            weights.faces[face] *
                (values.slot[low] - load_adjacent_operand(composite, v, 2 * axis, high)) +
            inner;
        sums.slot[high] +=
            weights.faces[face + 8] *
                (values.slot[high] - load_adjacent_operand(composite, v, 2 * axis + 1, low)) -
            inner;
    }
    return sums;
}

// v, and A v, which is unspecified in slots that are not unknowns.
typedef struct Product {
    CellGroup values, applied, inverse_diagonal;
} Product;

KERNEL_FUNCTION void prefetch_operator(CompositeCell composite, Field operand) {
    prefetch_vector(composite, operand);
    prefetch_matrix(composite, composite.matrix_rows.centre, 0,
                    COMPOSITE_QUANTITY_COUNT * CHILD_COUNT);
    // The next layer has not been read yet.
    prefetch_channels(
        composite, view_children(composite, operand, get_adjacent_offset(composite.vector_rows, 5)),
        CHILD_COUNT, 0, 4);
    prefetch_matrix(composite, get_adjacent_offset(composite.matrix_rows, 5),
                    MATRIX_Z * CHILD_COUNT, 4);
}

KERNEL_FUNCTION Product apply_composite(CompositeCell composite, Operand v) {
    prefetch_operator(composite, v.first);
    const GroupWeights weights = load_group_weights(composite);
    CellGroup values = load_vector_group(composite, v.first), applied;
    UNROLLED
    for (int m = 0; m < GROUP_SLOT_COUNT; m++) {
        values.slot[m] = correct_operand(v, composite.index, values.slot[m]);
        applied.slot[m] = weights.diagonal.slot[m] * values.slot[m];
    }
    if (is_slot_used(composite, 0)) {
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            applied = add_fine_faces(composite, v, weights, values, axis, applied);
    }
    if (is_slot_used(composite, COARSE_SLOT)) {
        UNROLLED
        for (int side = 0; side < 6; side++) {
            const Real flux = compute_coarse_flux(composite, v, values, side);
            applied.slot[COARSE_SLOT] += flux;
            UNROLLED
            for (int nth = 0; nth < 4; nth++)
                applied.slot[get_side_child(side, nth)] += 0.25f * flux;
        }
    }
    return (Product){values, applied, weights.inverse_diagonal};
}
