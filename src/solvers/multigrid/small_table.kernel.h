// Access to the table of the small levels.
#pragma once

#include "grid/grid.kernel.h"
#include "solvers/multigrid/small_levels_kernels.h"

KERNEL_FUNCTION LevelAxis load_level_axis(Array table, int word) {
    return (LevelAxis){load_int(table, word), load_int(table, word + 1),
                       load_float(table, word + 2)};
}

KERNEL_FUNCTION SmallLevel load_small_level(Array table, int index) {
    const int word = index * SMALL_LEVEL_WORDS, rest = word + 3 * LEVEL_AXIS_WORDS;
    SmallLevel level;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        level.axes[axis] = load_level_axis(table, word + axis * LEVEL_AXIS_WORDS);
    level.first_cell = load_int(table, rest);
    level.end_cell = load_int(table, rest + 1);
    level.omega_small = load_float(table, rest + 2);
    level.omega_large = load_float(table, rest + 3);
    return level;
}

KERNEL_FUNCTION void store_small_level(Array table, int index, SmallLevel level) {
    const int word = index * SMALL_LEVEL_WORDS, rest = word + 3 * LEVEL_AXIS_WORDS;
    for (int axis = 0; axis < 3; axis++) {
        store_int(table, word + axis * LEVEL_AXIS_WORDS, level.axes[axis].cells);
        store_int(table, word + axis * LEVEL_AXIS_WORDS + 1, level.axes[axis].shift);
        store_float(table, word + axis * LEVEL_AXIS_WORDS + 2, level.axes[axis].last_width);
    }
    store_int(table, rest, level.first_cell);
    store_int(table, rest + 1, level.end_cell);
    store_float(table, rest + 2, level.omega_small);
    store_float(table, rest + 3, level.omega_large);
}

KERNEL_FUNCTION int get_table_word(int channel, int cell) {
    return SMALL_HEADER_WORDS + channel * SMALL_BLOCK_CELLS + cell +
           (cell & -SMALL_BLOCK_CELLS) * (SMALL_CHANNEL_COUNT - 1);
}

KERNEL_FUNCTION Real gather_table(Array table, int channel, Ints cell) {
    return gather(table, get_table_word(channel, 0) + cell +
                             (cell & -SMALL_BLOCK_CELLS) * (SMALL_CHANNEL_COUNT - 1));
}

// The first cell of this invocation. It continues in steps of WORKGROUP_SIZE * LANES.
KERNEL_FUNCTION int get_first_cell(SmallLevel level, Workgroup group) {
    return level.first_cell + group.invocation_index * LANES;
}

KERNEL_FUNCTION bool has_axis(MatrixForm form, int axis) {
    return axis < 2 + form.is_3d;
}

typedef struct Children {
    Ints first, steps[3];
} Children;

// Child x + 2 y + 4 z. Along an axis with only one child, both indices give that child.
KERNEL_FUNCTION Ints get_child(Children children, int child) {
    return children.first + (children.steps[0] & -(child & 1)) +
           (children.steps[1] & -((child >> 1) & 1)) + (children.steps[2] & -(child >> 2));
}

KERNEL_FUNCTION Mask has_child(Children children, int child) {
    return (children.steps[0] >= (child & 1)) & (children.steps[1] >= ((child >> 1) & 1)) &
           (children.steps[2] >= (child >> 2));
}
