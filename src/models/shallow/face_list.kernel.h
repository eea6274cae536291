// Scalar functions for the kernels that run over a list of faces, between the passes of a step.
#pragma once

#include "models/shallow/meters.kernel.h"

// The records of a launch of rn_get_list_extent:
//     for (int k = get_first_record(group); k < get_record_end(group, count); k += WORKGROUP_SIZE)
KERNEL_FUNCTION int get_first_record(Workgroup group) {
    return group.index * RECORDS_PER_WORKGROUP + group.invocation_index;
}

KERNEL_FUNCTION int get_record_end(Workgroup group, int count) {
    return min_int((group.index + 1) * RECORDS_PER_WORKGROUP, count);
}

KERNEL_FUNCTION float load_value(Field field, int channel, Index2 cell) {
    return load_float(field.data, get_word_index(get_channel(field, channel), cell.i, cell.j));
}

KERNEL_FUNCTION void store_value(Field field, int channel, Index2 cell, float value) {
    store_float(field.data, get_word_index(get_channel(field, channel), cell.i, cell.j), value);
}

// The face of `cell` on an RnSide.
KERNEL_FUNCTION Face get_side_face(Index2 cell, int side) {
    return shift_face(get_low_face(cell, side / 2), side % 2, 0);
}

// The sign of the outward normal on an RnSide.
KERNEL_FUNCTION float get_outward_sign(int side) {
    return to_float(2 * (side % 2) - 1);
}

// The outward velocity or flux on a side of a cell. `channel` is VELOCITY_X or FLUX_X.
KERNEL_FUNCTION float load_outward(Field field, int channel, Index2 cell, int side) {
    return get_outward_sign(side) *
           load_value(field, channel + side / 2, get_side_face(cell, side).cell);
}

// The depth that a list may take from a cell: what its outflows leave, less a margin for rounding.
// The faces on `skipped_sides`, a mask of 1 << RnSide, are the list's own, and are not read.
KERNEL_FUNCTION float compute_remaining_depth(Field water, Field intermediate, Index2 cell,
                                              int skipped_sides) {
    Real remaining = splat(0.999998f * load_value(water, DEPTH, cell));
    for (int side = 0; side < 4; side++)
        if (((skipped_sides >> side) & 1) == 0)
            remaining -= positive_part(splat(load_outward(intermediate, FLUX_X, cell, side)));
    return first_lane(positive_part(remaining));
}
