// Rasterizes the solids, and computes face apertures and open volume fractions from their signed
// distances at the nodes.
#include "models/liquid/obstacles.kernel.h"
#include "geometry/cut_cells.kernel.h"
#include "geometry/forms.kernel.h"
#include "models/liquid/solids.kernel.h"

LANE_KERNEL rasterize_obstacle(const RasterizeObstacle *args, Index2 idx) {
    const Index3 p = get_box_index(args->box, idx);
    if (!is_row_stored(args->grid, args->sdf, p))
        return;
    Vector3 point;
    for (int axis = 0; axis < 3; axis++)
        point.xyz[axis] = to_real(get_axis_index(p, axis) - args->reference[axis]) /
                          args->grid.inverse_spacing[axis];
    const Real distance =
        max_real(compute_form_distance(args->form, args->samples, point, MAX_SDF_DISTANCE),
                 splat(-MAX_SDF_DISTANCE));

    Real values[SDF_CHANNEL_COUNT];
    values[SDF_DISTANCE] = snap_distance(distance);
    values[SDF_DRAIN_DISTANCE] = values[SDF_DISTANCE];
    values[SDF_OWNER] = splat(args->owner);
    const Vector3 rotation_velocity = cross_vectors(splat_float3(args->spin), point);
    for (int axis = 0; axis < 3; axis++)
        values[SDF_VELOCITY + axis] = args->velocity[axis] + rotation_velocity.xyz[axis];
    Mask is_nearest = get_empty_mask();
    for (int channel = 0; channel < SDF_CHANNEL_COUNT; channel++) {
        const bool is_distance = channel == SDF_DISTANCE || channel == SDF_DRAIN_DISTANCE;
        if (channel < args->sdf.channels) {
            Real previous = load_sparse(args->grid, args->sdf, channel, p);
            if (args->discards_previous != 0)
                previous = splat(MAX_SDF_DISTANCE * to_float(bool_to_int(is_distance)) -
                                 to_float(bool_to_int(channel == SDF_OWNER)));
            if (is_distance)
                is_nearest = (iota(p.i) <= args->grid.cells[0]) & (distance < previous) &
                             (splat_int(channel) == args->is_drain * SDF_DRAIN_DISTANCE);
            store_sparse(args->grid, args->sdf, channel, p,
                         select_real(is_nearest, values[channel], previous));
        }
    }
}

LANE_KERNEL unpack_sdf(const UnpackSdf *args, Index2 idx) {
    const int width = args->box.end[0] - args->box.first[0];
    const Index3 p = get_box_index(args->box, idx);
    if (!is_row_stored(args->grid, args->sdf, p))
        return;
    for (int channel = 0; channel < args->sdf.channels; channel++)
        store_sparse(
            args->grid, args->sdf, channel, p,
            select_real(iota(idx.i) < width,
                        load(args->packed, (idx.j * SDF_CHANNEL_COUNT + channel) * width + idx.i),
                        splat(MAX_SDF_DISTANCE)));
}

KERNEL_FUNCTION Real load_distance(const ComputeCutCells *args, Index3 p) {
    return load_sparse(args->grid, args->sdf, SDF_DISTANCE, p);
}

KERNEL_FUNCTION Real compute_aperture(const ComputeCutCells *args, Index3 p, int axis) {
    const Index3 first = offset_index(p, (axis + 1) % 3, 1),
                 second = offset_index(p, (axis + 2) % 3, 1);
    const Real own = load_distance(args, p),
               far = load_distance(args, offset_index(first, (axis + 2) % 3, 1));
    const Real one = load_distance(args, first), other = load_distance(args, second);
    if (!any_lane((min_real(min_real(own, far), min_real(one, other)) <= 0.0f) &
                  (max_real(max_real(own, far), max_real(one, other)) > 0.0f)))
        return mask_to_real(own > 0.0f);
    const Real middle = 0.25f * ((own + far) + (one + other));
    const Real aperture = 0.25f * ((compute_triangle_fraction(own, one, middle) +
                                    compute_triangle_fraction(far, other, middle)) +
                                   (compute_triangle_fraction(one, far, middle) +
                                    compute_triangle_fraction(other, own, middle)));
    return zero_unless(aperture > 0.005f, aperture);
}

// The density kernel's weight for the lower or upper half of the cell at offset -1, 0 or 1.
KERNEL_FUNCTION float get_half_cell_weight(int offset, int upper) {
    const float x = to_float(offset) + 0.5f * to_float(upper) - 0.25f;
    if (offset == 0)
        return 0.5f * (0.75f - x * x);
    const float tail = 1.5f - x * to_float(offset);
    return 0.25f * tail * tail;
}

// The solid fraction, under the density kernel's weights along x, of a line through three cells. It
// has these distances at the nodes from one column before the cell at `p`. A cell outside the
// domain repeats the last one.
KERNEL_FUNCTION Real integrate_line(Grid3 grid, Index3 p, Real first, Real low, Real high,
                                    Real last) {
    const Mask is_first = iota(p.i) == 0, is_last = iota(p.i) == grid.cells[0] - 1;
    Real starts[3], ends[3];
    starts[0] = select_real(is_first, low, first);
    ends[0] = select_real(is_first, high, low);
    starts[1] = low;
    ends[1] = high;
    starts[2] = select_real(is_last, low, high);
    ends[2] = select_real(is_last, high, last);
    Real closed = splat(0.0f);
    UNROLLED
    for (int half = 0; half < 6; half++)
        closed += get_half_cell_weight(half / 2 - 1, half % 2) *
                  saturate_real(0.5f - 2.0f * lerp(starts[half / 2], ends[half / 2],
                                                   splat(0.25f + 0.5f * to_float(half % 2))));
    return closed;
}

// A value for the lower and the upper half of a cell along z.
typedef struct Halves {
    Real low, high;
} Halves;

// integrate_line for the four lines of particles along x in a row of cells.
typedef struct RowLines {
    Halves low, high; // along y
} RowLines;

KERNEL_FUNCTION RowLines integrate_row(const ComputeCutCells *args, Index3 p) {
    const Halves none = {splat(0.0f), splat(0.0f)};
    const Mask is_near = load_distance(args, p) < 2.75f;
    if (!any_lane(is_near))
        return (RowLines){none, none};
    Real nodes[16], nearest = splat(MAX_SDF_DISTANCE);
    UNROLLED
    for (int node = 0; node < 16; node++) {
        nodes[node] =
            load_distance(args, add_indices(p, (Index3){node % 4 - 1, node / 4 % 2, node / 8}));
        nearest = min_real(nearest, nodes[node]);
    }
    if (!any_lane(nearest < 0.26f))
        return (RowLines){none, none};
    Real lines[4];
    UNROLLED
    for (int line = 0; line < 4; line++) {
        const Real y = splat(0.25f + 0.5f * to_float(line / 2)),
                   z = splat(0.25f + 0.5f * to_float(line % 2));
        Real distances[4];
        UNROLLED
        for (int i = 0; i < 4; i++)
            distances[i] =
                lerp(lerp(nodes[i], nodes[4 + i], y), lerp(nodes[8 + i], nodes[12 + i], y), z);
        lines[line] = zero_unless(is_near, integrate_line(args->grid, p, distances[0], distances[1],
                                                          distances[2], distances[3]));
    }
    return (RowLines){(Halves){lines[0], lines[1]}, (Halves){lines[2], lines[3]}};
}

KERNEL_FUNCTION Real filter_halves(Real low, Real high, int offset) {
    return get_half_cell_weight(offset, 0) * low + get_half_cell_weight(offset, 1) * high;
}

KERNEL_FUNCTION Halves add_row(Halves sum, RowLines row, int offset) {
    return (Halves){sum.low + filter_halves(row.low.low, row.high.low, offset),
                    sum.high + filter_halves(row.low.high, row.high.high, offset)};
}

// The density kernel is separable. This filters the layer of `first` along x and y, by marching
// through the rows of a tile and the two beside it, into the workgroup memory from `word`.
KERNEL_FUNCTION void filter_layer(const ComputeCutCells *args, Workgroup group, Tile tile,
                                  Index3 first, int word) {
    const Grid3 grid = args->grid;
    const Halves none = {splat(0.0f), splat(0.0f)};
    Halves previous = none, current = none;
    for (int row = tile.first_row - 1; row <= min_int(tile.end_row, grid.cells[1] - first.j);
         row++) {
        const RowLines lines =
            integrate_row(args, (Index3){first.i, clamp_index(first.j + row, grid.cells[1] - 1),
                                         clamp_index(first.k, grid.cells[2] - 1)});
        const Halves complete = add_row(previous, lines, 1);
        if (row > tile.first_row) {
            store_shared(group, word + (row - 1) * TILE_WIDTH, complete.low);
            store_shared(group, word + (row - 1) * TILE_WIDTH + TILE_LAYER_NODES, complete.high);
        }
        previous = add_row(current, lines, 0);
        current = add_row(none, lines, -1);
    }
}

// The density that eight particles per cell would give if they filled everything except the solids.
KERNEL_FUNCTION Real compute_open_fraction(Workgroup group, int item) {
    const int first = item + (item >> 7) * TILE_LAYER_NODES;
    Real closed = splat(0.0f);
    UNROLLED
    for (int layer = 0; layer < 3; layer++) {
        const int word = first + 2 * layer * TILE_LAYER_NODES;
        closed += filter_halves(load_shared(group, word),
                                load_shared(group, word + TILE_LAYER_NODES), layer - 1);
    }
    return positive_part(1.0f - closed);
}

KERNEL_FUNCTION void store_cut_cells(const ComputeCutCells *args, Workgroup group, Index3 p,
                                     int item) {
    const Grid3 grid = args->grid;
    const Real distance = load_distance(args, p), uncut = mask_to_real(distance > 0.0f);
    const Mask may_be_cut = abs_real(distance) < 2.0f;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        Real aperture = uncut;
        if (any_lane(may_be_cut))
            aperture = select_real(may_be_cut, compute_aperture(args, p, axis), uncut);
        store_sparse(grid, args->open_fractions, axis, p,
                     zero_unless(is_in_grid(grid, p, axis), aperture));
    }
    const Mask is_near_cell = (abs_real(distance) < 3.2f) & is_cell_in_grid(grid, p);
    Real open_fraction = uncut;
    if (any_lane(is_near_cell))
        open_fraction = select_real(is_near_cell, compute_open_fraction(group, item), uncut);
    store_sparse(grid, args->open_fractions, OPEN_VOLUME, p, open_fraction);
}

WORKGROUP_KERNEL compute_cut_cells(const ComputeCutCells *args, Workgroup group) {
    const Grid3 grid = args->grid;
    const Tile tile = get_tile(grid, args->tiles, args->bins, group);
    if (workgroup_uniform_condition(tile.first_row == tile.end_row))
        return;
    prefetch_tile(grid, args->open_fractions, 0, tile);
    const int first = group.invocation_index * LANES, stride = WORKGROUP_SIZE * LANES,
              layer_count = 2 + min_int(TILE_DEPTH, grid.cells[2] - tile.origin.k);
    for (int item = first; item < layer_count * TILE_WIDTH; item += stride) {
        const int column = item & (TILE_WIDTH - 1), layer = item >> 4;
        if (tile.origin.i + column < grid.cells[0])
            filter_layer(args, group, tile,
                         add_indices(tile.origin, (Index3){column, 0, layer - 1}),
                         column + 2 * layer * TILE_LAYER_NODES);
    }
    workgroup_barrier();
    for (int item = first; item < tile.layer_count * TILE_LAYER_NODES; item += stride)
        if (is_tile_item_used(grid, args->open_fractions, tile, item))
            store_cut_cells(args, group, get_tile_node(tile, item), item);
}
