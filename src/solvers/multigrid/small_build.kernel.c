// Fills the table of the small levels: their matrices, by rediscretization, and their topology.
#include "solvers/multigrid/distances.kernel.h"
#include "solvers/multigrid/small_table.kernel.h"

// Lanes past the end of a level repeat its last cell.
typedef struct SmallCell {
    Ints number, index[3];
} SmallCell;

typedef struct SmallWeights {
    Real faces[6], diagonal;
} SmallWeights;

KERNEL_FUNCTION bool is_periodic_axis(MatrixForm form, int axis) {
    return ((form.periodic_axes >> axis) & 1) != 0;
}

KERNEL_FUNCTION int get_cell_stride(SmallLevel level, int axis) {
    if (axis == 0)
        return 1;
    if (axis == 1)
        return level.axes[0].cells;
    return level.axes[0].cells * level.axes[1].cells;
}

KERNEL_FUNCTION SmallCell decode_cell(SmallLevel level, int number) {
    SmallCell cell;
    cell.number = min_ints(iota(number), splat_int(level.end_cell - 1));
    Ints rest = cell.number - level.first_cell;
    UNROLLED
    for (int k = 0; k < 3; k++) {
        const int stride = get_cell_stride(level, 2 - k);
        cell.index[2 - k] = floor_to_ints((to_real(rest) + 0.5f) / to_float(stride));
        rest -= cell.index[2 - k] * stride;
    }
    return cell;
}

// The index of the face on one side of a cell, along that side's axis.
KERNEL_FUNCTION Ints get_face_index(MatrixForm form, SmallLevel level, SmallCell cell, int side) {
    const Ints face = cell.index[side / 2] + side % 2;
    if (is_periodic_axis(form, side / 2))
        return select_ints(face == level.axes[side / 2].cells, splat_int(0), face);
    return face;
}

// The offset of a cell in a dense field.
KERNEL_FUNCTION Ints get_dense_offset(SmallLevel level, SmallCell cell, int pitch) {
    return cell.index[0] + (cell.index[1] + cell.index[2] * (level.axes[1].cells + 1)) * pitch;
}

KERNEL_FUNCTION Real gather_matrix(Field matrix, int channel, SmallLevel level, SmallCell cell) {
    return gather(matrix.data, get_channel(matrix, channel).origin +
                                   get_dense_offset(level, cell, matrix.pitch));
}

KERNEL_FUNCTION SmallWeights import_weights(Field matrix, MatrixForm form, SmallLevel level,
                                            SmallCell cell) {
    SmallWeights weights;
    weights.diagonal = splat(0.0f);
    if (form.has_diagonal != 0)
        weights.diagonal = gather_matrix(matrix, MATRIX_DIAGONAL, level, cell);
    for (int side = 0; side < 6; side++) {
        SmallCell owner = cell;
        owner.index[side / 2] = get_face_index(form, level, cell, side);
        weights.faces[side] = splat(0.0f);
        if (has_axis(form, side / 2))
            weights.faces[side] = gather_matrix(matrix, MATRIX_X + side / 2, level, owner);
    }
    return weights;
}

KERNEL_FUNCTION Children find_children(SmallLevel fine, SmallCell cell) {
    Children children;
    children.first = splat_int(fine.first_cell);
    for (int axis = 0; axis < 3; axis++) {
        const LevelAxis fine_axis = fine.axes[axis];
        const Ints first = cell.index[axis] * (1 + fine_axis.shift);
        children.first += first * get_cell_stride(fine, axis);
        children.steps[axis] =
            select_ints(first + 1 < fine_axis.cells,
                        splat_int(fine_axis.shift * get_cell_stride(fine, axis)), splat_int(0));
    }
    return children;
}

KERNEL_FUNCTION SmallWeights coarsen_weights(Array table, MatrixForm form, SmallLevel fine,
                                             SmallLevel level, SmallCell cell, Children children) {
    SmallWeights weights;
    weights.diagonal = splat(0.0f);
    for (int side = 0; side < 6; side++)
        weights.faces[side] = splat(0.0f);
    for (int child = 0; child < 8; child++) {
        if (has_axis(form, child / 4 * 2)) {
            const Ints number = get_child(children, child);
            weights.diagonal += zero_unless(has_child(children, child),
                                            gather_table(table, SMALL_DIAGONAL, number));
            for (int axis = 0; axis < 3; axis++) {
                const int side = 2 * axis + ((child >> axis) & 1);
                if (has_axis(form, axis))
                    weights.faces[side] +=
                        zero_unless(has_child(children, child & (7 - (1 << axis))),
                                    gather_table(table, SMALL_WEIGHTS + side, number));
            }
        }
    }
    for (int side = 0; side < 6; side++)
        weights.faces[side] *= get_distance_ratio(fine.axes[side / 2], level.axes[side / 2],
                                                  get_face_index(form, level, cell, side),
                                                  is_periodic_axis(form, side / 2));
    return weights;
}

KERNEL_FUNCTION void store_weights(Array table, int number, SmallWeights weights) {
    Real diagonal_entry = weights.diagonal;
    for (int side = 0; side < 6; side++) {
        store(table, get_table_word(SMALL_WEIGHTS + side, number), weights.faces[side]);
        diagonal_entry += weights.faces[side];
    }
    store(table, get_table_word(SMALL_DIAGONAL, number), weights.diagonal);
    store(table, get_table_word(SMALL_INVERSE_DIAGONAL, number),
          zero_unless(diagonal_entry > 0.0f, 1.0f / diagonal_entry));
}

KERNEL_FUNCTION void store_topology(Array table, MatrixForm form, SmallLevel level, SmallCell cell,
                                    int number) {
    Ints parent = splat_int((level.end_cell + SMALL_BLOCK_CELLS - 1) & -SMALL_BLOCK_CELLS);
    int parent_stride = 1;
    for (int axis = 0; axis < 3; axis++) {
        const int stride = get_cell_stride(level, axis), last = level.axes[axis].cells - 1,
                  shift = level.axes[axis].shift;
        Ints before_first = splat_int(0), after_last = splat_int(0);
        if (is_periodic_axis(form, axis)) {
            before_first = cell.number + last * stride;
            after_last = cell.number - last * stride;
        }
        const Ints index = cell.index[axis];
        store_ints(table, get_table_word(SMALL_NEIGHBOURS + axis, number),
                   select_ints(index > 0, cell.number - stride, before_first) +
                       (select_ints(index < last, cell.number + stride, after_last) << 16));
        parent += (index >> shift) * parent_stride;
        parent_stride *= (last >> shift) + 1;
    }
    store_ints(table, get_table_word(SMALL_PARENT, number), parent);
}

WORKGROUP_KERNEL build_small_levels(const BuildSmallLevels *args, Workgroup group) {
    const Array table = args->table;
    const MatrixForm form = args->form;
    // A GPU would copy all the arguments for each lookup with a variable index.
    if (group.invocation_index == 0) {
        for (int index = 0; index < MAX_SMALL_LEVELS; index++)
            store_small_level(table, index, args->levels[index]);
    }
    storage_barrier();
    for (int index = 0; index < args->level_count; index++) {
        const SmallLevel level = load_small_level(table, index),
                         fine = load_small_level(table, index - min_int(index, 1));
        for (int number = get_first_cell(level, group); number < level.end_cell;
             number += WORKGROUP_SIZE * LANES) {
            const SmallCell cell = decode_cell(level, number);
            Children children = find_children(fine, cell);
            if (index == 0) {
                store_weights(table, number, import_weights(args->matrix, form, level, cell));
                children.first = get_dense_offset(level, cell, args->vector_pitch);
            } else {
                store_weights(table, number,
                              coarsen_weights(table, form, fine, level, cell, children));
            }
            store_ints(table, get_table_word(SMALL_SOURCE, number), children.first);
            store_ints(table, get_table_word(SMALL_CHILD_STEPS, number),
                       children.steps[0] + (children.steps[1] << 1) + (children.steps[2] << 16));
            store_topology(table, form, level, cell, number);
        }
        storage_barrier();
    }
    // The coarsest level has one cell, which is inactive if and only if the matrix is singular.
    if (group.invocation_index == 0) {
        const int last = load_small_level(table, args->level_count - 1).first_cell;
        const Real inverse = splat(load_float(table, get_table_word(SMALL_INVERSE_DIAGONAL, last)));
        store_float(args->scalars, PCG_IS_SINGULAR,
                    first_lane(zero_unless(inverse == 0.0f, splat(1.0f))));
    }
}
