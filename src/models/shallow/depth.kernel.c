// The second pass of a step: the depth update, and the maps that depend on the depth alone.
#include "models/shallow/flood_maps.kernel.h"
#include "models/shallow/tile.kernel.h"

// Applies `period` steps of the fluxes, which have not changed in that time. The last pass reads
// one layer of ghost cells.
KERNEL_FUNCTION void update_cell_depth(const UpdateDepth *args, Index2 idx, float period) {
    const Field x = get_channel(args->intermediate, FLUX_X),
                y = get_channel(args->intermediate, FLUX_Y);
    const Real old_depth = load_channel_at(args->water, DEPTH, idx);
    Real depth = old_depth - period * ((load_cell(x, idx.i + 1, idx.j) - load_cell_at(x, idx)) +
                                       (load_cell(y, idx.i, idx.j + 1) - load_cell_at(y, idx)));
    depth = select_real((old_depth < 0.0f) | (iota(idx.i) < -1), old_depth, depth);
    store_channel_at(args->water, DEPTH, idx, depth);
    record_depth(args->flood_maps, idx, depth, args->time);
}

STRIP_KERNEL update_depth(const UpdateDepth *args, Strip strip) {
    const CellBox box = get_strip_box(args->region, strip);
    int columns[STRIP_LENGTH];
    float periods[STRIP_LENGTH];
    Strip due = {strip.i, strip.j, 0};
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = {box.left + k * LANES, box.bottom};
        const int state = load_int(args->flags, get_block_index(args->blocks, idx)),
                  level = get_time_level(state, DEPTH_LEVEL_SHIFT);
        columns[due.vector_count] = idx.i;
        periods[due.vector_count] = to_float(1 << level);
        if (state >= BLOCK_ACTIVE && level <= args->due_level)
            due.vector_count++;
    }
    for (int j = box.bottom; j < box.top && due.vector_count > 0; j++)
        FOR_EACH_VECTOR(k, due)
            update_cell_depth(args, (Index2){columns[k], j}, periods[k]);
}
