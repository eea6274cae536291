// Reads of the fine surface's bricks.
#pragma once

#include "models/liquid/state.kernel.h"
#include "models/liquid/surface/surface_kernels.h"

// The coordinates of a node, a cell or a brick in each lane.
typedef struct Ints3 {
    Ints xyz[3];
} Ints3;

KERNEL_FUNCTION Ints3 make_ints3(Ints x, Ints y, Ints z) {
    Ints3 result;
    result.xyz[0] = x;
    result.xyz[1] = y;
    result.xyz[2] = z;
    return result;
}

KERNEL_FUNCTION Ints gather_ints(Array array, Ints index) {
    return to_bits(gather(array, index));
}

KERNEL_FUNCTION int load_slot_count(BrickBox box, Array directory, int word) {
    return load_int(directory, SECTION_COUNTS * box.entry_count + word);
}

KERNEL_FUNCTION Index3 load_listed_brick(BrickBox box, Array directory, int index) {
    const int entry = load_int(directory, SECTION_LIST * box.entry_count + index);
    return (Index3){entry & BRICK_COORDINATE_MASK,
                    (entry >> BRICK_COORDINATE_BITS) & BRICK_COORDINATE_MASK,
                    entry >> (2 * BRICK_COORDINATE_BITS)};
}

KERNEL_FUNCTION int get_brick_entry(BrickBox box, Index3 brick) {
    return (brick.i - box.first[0]) +
           box.pitch * ((brick.j - box.first[1]) + box.counts[1] * (brick.k - box.first[2]));
}

// Returns the slot of the level brick that owns each node, AIR_BRICK or LIQUID_BRICK.
KERNEL_FUNCTION Ints gather_level_slot(BrickBox box, Array directory, Ints3 node) {
    Ints3 brick;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        brick.xyz[axis] =
            clamp_ints((node.xyz[axis] >> BRICK_SHIFT) - box.first[axis], 0, box.counts[axis] - 1);
    return gather_ints(
        directory, brick.xyz[0] + box.pitch * (brick.xyz[1] +
                                               multiply_short_ints(brick.xyz[2], box.counts[1])));
}

// A brick that is not stored gives a word of slot 0.
KERNEL_FUNCTION Ints get_level_word(Ints slot, Ints3 node) {
    return LEVEL_PADDING + max_ints(slot, splat_int(0)) * LEVEL_BRICK_WORDS +
           (node.xyz[0] & BRICK_MASK) +
           multiply_short_ints(node.xyz[1] & BRICK_MASK, LEVEL_ROW_WORDS) +
           multiply_short_ints(node.xyz[2] & BRICK_MASK, LEVEL_LAYER_WORDS);
}

KERNEL_FUNCTION Real get_unstored_level(Ints slot) {
    return select_real(slot == LIQUID_BRICK, splat(-MAX_LEVEL), splat(MAX_LEVEL));
}

KERNEL_FUNCTION Real gather_node_level(LiquidSurface surface, Ints3 node) {
    const Ints slot = gather_level_slot(surface.box, surface.directory, node);
    return select_real(slot < 0, get_unstored_level(slot),
                       gather(surface.levels, get_level_word(slot, node)));
}

// Clamped to the domain.
KERNEL_FUNCTION Position get_node_position(Grid3 grid, Ints3 node) {
    Position position;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        position.xyz[axis] = clamp_ints(node.xyz[axis] - 1, 0, 2 * grid.cells[axis])
                             << (FRACTION_BITS - 1);
    return position;
}

// Views the array as a two-dimensional field in which each word is a column.
KERNEL_FUNCTION TrilinearStencil gather_level_stencil(Array levels, Ints word, Vector3 fraction) {
    const Field back = {levels, 0x40000000, 1, 1, 0, LEVEL_ROW_WORDS, 0, 0, 0};
    Field front = back;
    front.origin = LEVEL_LAYER_WORDS;
    const Footprint footprint = locate_footprint(back, word, splat_int(0));
    return (TrilinearStencil){gather_corners(back, footprint), gather_corners(front, footprint),
                              fraction.xyz[0], fraction.xyz[1], fraction.xyz[2]};
}

typedef struct SurfaceSample {
    Real level;
    Vector3 gradient; // per voxel; defined only where `is_stored`
    Mask is_stored;   // otherwise `level` is constant in the brick
} SurfaceSample;

// Interpolates the level set trilinearly. `point` is in cells, and is clamped to the domain.
KERNEL_FUNCTION SurfaceSample sample_surface(Grid3 grid, LiquidSurface surface, Vector3 point) {
    Ints3 node;
    Vector3 fraction;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Real coordinate =
            2.0f * clamp_real(point.xyz[axis], 0.0f, to_float(grid.cells[axis]));
        node.xyz[axis] = floor_to_ints(coordinate) + 1;
        fraction.xyz[axis] = fraction_real(coordinate);
    }
    const Ints slot = gather_level_slot(surface.box, surface.directory, node);
    SurfaceSample result = {get_unstored_level(slot), splat_vector(0.0f, 0.0f, 0.0f), slot >= 0};
    if (!any_lane(result.is_stored))
        return result;
    const Interpolant level = evaluate_stencil(
        gather_level_stencil(surface.levels, get_level_word(slot, node), fraction));
    result.level = select_real(result.is_stored, level.value, result.level);
    result.gradient = level.gradient;
    return result;
}
