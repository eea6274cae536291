// A copy in workgroup memory of the part of a sparse field that a batch of positions interpolates.
//
// The four samples of 2 x 2 rows are adjacent in the copy, so a trilinear stencil is eight
// consecutive words: a CPU loads it without a table lookup or a branch. The values equal those of
// gather_sparse_stencil. The workgroup must have one invocation.
#pragma once

#include "grid/interpolation3.kernel.h"

// Copying a sample takes about a third of the time that it saves for one position.
enum { MAX_CACHED_SAMPLES_PER_POSITION = 3 };

// The extremes of each lane.
typedef struct PositionBounds {
    Position low, high;
} PositionBounds;

KERNEL_FUNCTION PositionBounds include_position(PositionBounds bounds, Position p) {
    PositionBounds result;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        result.low.xyz[axis] = min_ints(bounds.low.xyz[axis], p.xyz[axis]);
        result.high.xyz[axis] = max_ints(bounds.high.xyz[axis], p.xyz[axis]);
    }
    return result;
}

// The extremes of all lanes, as fixed-point numbers.
typedef struct PositionBox {
    int low[3], high[3];
} PositionBox;

KERNEL_FUNCTION PositionBox reduce_bounds(PositionBounds bounds) {
    PositionBox box;
    for (int axis = 0; axis < 3; axis++) {
        box.low[axis] = get_min_lane(bounds.low.xyz[axis]);
        box.high[axis] = -get_min_lane(-bounds.high.xyz[axis]);
    }
    return box;
}

// The first sample of the stencil of a corner of a PositionBox.
KERNEL_FUNCTION int get_sample_index(Grid3 grid, int units, int axis, int stagger) {
    const int count = count_samples(grid, axis, stagger);
    return clamp_index((units - (grid.cells[axis] + 1 - count) * (UNITS_PER_CELL / 2)) >>
                           FRACTION_BITS,
                       count - 2);
}

// The first samples of the stencils in a PositionBox, for one value of `stagger`.
typedef struct SampleBox {
    Index3 first, last;
} SampleBox;

KERNEL_FUNCTION SampleBox get_sample_box(Grid3 grid, PositionBox box, int stagger) {
    return (SampleBox){(Index3){get_sample_index(grid, box.low[0], 0, stagger),
                                get_sample_index(grid, box.low[1], 1, stagger),
                                get_sample_index(grid, box.low[2], 2, stagger)},
                       (Index3){get_sample_index(grid, box.high[0], 0, stagger),
                                get_sample_index(grid, box.high[1], 1, stagger),
                                get_sample_index(grid, box.high[2], 2, stagger)}};
}

KERNEL_FUNCTION int align_to_vector(int i) {
    return i & -LANES;
}

// The cache has several planes, each for one channel of a field. Sample (i, j, k) of a plane is at
// word origin + plane plane_words + k layer_words + j row_words + 4 i.
typedef struct StencilCache {
    PositionBox box;
    int origin, row_words, layer_words, plane_words;
    bool is_used; // otherwise the positions are too scattered, and must read the field
} StencilCache;

// For `position_count` positions in the domain. A plane has at most 4 `max_sample_count` words.
KERNEL_FUNCTION StencilCache plan_stencil_cache(Grid3 grid, PositionBox box, int position_count,
                                                int first_word, int max_sample_count) {
    const Index3 first = get_sample_box(grid, box, CELL_CENTERED).first,
                 last = get_sample_box(grid, box, NODE_CENTERED).last;
    const int first_i = align_to_vector(first.i),
              column_count = align_to_vector(last.i + 1) + LANES - first_i,
              layer_size = min_int(column_count * (last.j + 1 - first.j), max_sample_count + 1),
              sample_count = layer_size * (last.k + 1 - first.k);
    return (StencilCache){
        box,
        first_word - 4 * (first_i + first.j * column_count + first.k * layer_size),
        4 * column_count,
        4 * layer_size,
        4 * sample_count,
        sample_count <=
            min_int(max_sample_count, MAX_CACHED_SAMPLES_PER_POSITION * position_count)};
}

KERNEL_FUNCTION void fill_stencil_cache(Grid3 grid, Workgroup group, StencilCache cache, int plane,
                                        Field field, int channel, int stagger) {
    const SampleBox box = get_sample_box(grid, cache.box, stagger);
    for (int k = box.first.k; k <= box.last.k; k++) {
        for (int i = align_to_vector(box.first.i); i <= box.last.i + 1; i += LANES) {
            const int word =
                cache.origin + plane * cache.plane_words + k * cache.layer_words + 4 * i;
            Ints back = to_bits(load_sparse(grid, field, channel, (Index3){i, box.first.j, k})),
                 front =
                     to_bits(load_sparse(grid, field, channel, (Index3){i, box.first.j, k + 1}));
            for (int j = box.first.j; j <= box.last.j; j++) {
                const Quad samples = {
                    back, to_bits(load_sparse(grid, field, channel, (Index3){i, j + 1, k})), front,
                    to_bits(load_sparse(grid, field, channel, (Index3){i, j + 1, k + 1}))};
                store_shared_quad(group, word + j * cache.row_words, samples);
                back = samples.y;
                front = samples.w;
            }
        }
    }
}

// For a position in the domain, which needs no clamp among the faces or the nodes.
KERNEL_FUNCTION Coordinate locate_inner_sample(Grid3 grid, Ints units, int axis, int stagger) {
    if (stagger != axis && stagger != NODE_CENTERED)
        return locate_sample(grid, units, axis, CELL_CENTERED);
    return (Coordinate){units >> FRACTION_BITS, fixed_to_cells(units & (UNITS_PER_CELL - 1))};
}

KERNEL_FUNCTION TrilinearStencil gather_cached_stencil(Grid3 grid, Workgroup group,
                                                       StencilCache cache, int plane,
                                                       Position position, int stagger) {
    const Coordinate x = locate_inner_sample(grid, position.xyz[0], 0, stagger),
                     y = locate_inner_sample(grid, position.xyz[1], 1, stagger),
                     z = locate_inner_sample(grid, position.xyz[2], 2, stagger);
    const Real16 values =
        gather_shared_records(group, cache.origin + plane * cache.plane_words,
                              4 * x.index + multiply_short_ints(y.index, cache.row_words) +
                                  multiply_short_ints(z.index, cache.layer_words),
                              8);
    return (TrilinearStencil){(Corners){values.row[0], values.row[4], values.row[1], values.row[5]},
                              (Corners){values.row[2], values.row[6], values.row[3], values.row[7]},
                              x.fraction, y.fraction, z.fraction};
}
