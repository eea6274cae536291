// Selects the blocks that a cycle of steps updates, and how often.
#include "models/shallow/blocks_kernels.h"
#include "models/shallow/water.kernel.h"

// A front crosses at most one cell in a step, so at most this many columns, or one row of blocks,
// in a cycle. It is the widest vector, so that all vector widths read the same columns.
enum { LOOKAHEAD_COLUMNS = 16 };

// Waves in deep water nearby do not speed up those of a block, unless the water itself arrives. So
// a neighbour's CFL speed counts up to this multiple of its flow speed.
static const float FRONT_SPEED_RATIO = 3.0f;

KERNEL_FUNCTION int find_time_level(const AssignTimeLevels *args, int x, int y) {
    const Field speeds = args->cfl_speeds;
    Real speed = splat(0.0f);
    for (int row = y - 1; row <= y + 1; row++) {
        for (int i = -min_int(LOOKAHEAD_COLUMNS - x * BLOCK_WIDTH, 0);
             i < min_int((x + 1) * BLOCK_WIDTH + LOOKAHEAD_COLUMNS, speeds.nx); i += LANES) {
            const Index2 idx = {i, clamp_index(row, speeds.ny - 1)};
            Real bound = load_channel_at(speeds, CFL_SPEED, idx);
            if (row != y || (i >> 5) != x)
                bound =
                    min_real(bound, FRONT_SPEED_RATIO * load_channel_at(speeds, FLOW_SPEED, idx));
            speed = max_real(speed, zero_unless(is_in_row(speeds, i), bound));
        }
    }
    int level = 0;
    while (level < args->max_level && !any_lane(speed * to_float(2 << level) > args->max_speed))
        level++;
    return level;
}

// One workgroup for each row of blocks, from the one below the grid. A block of the ring takes the
// level of the nearest block of the grid.
WORKGROUP_KERNEL assign_time_levels(const AssignTimeLevels *args, Workgroup group) {
    const Blocks blocks = args->blocks;
    for (int x = group.invocation_index - 2; x < blocks.count_x + 2; x += WORKGROUP_SIZE) {
        const int column = clamp_index(x, blocks.count_x - 1),
                  row = clamp_index(group.index - 2, blocks.count_y - 1);
        int level = 0;
        if (load_int(args->flags, blocks.pin_origin + get_block_at(blocks, column, row)) == 0)
            level = find_time_level(args, column, row);
        store_int(args->flags, blocks.level_origin + get_block_at(blocks, x, group.index - 2),
                  level);
    }
}

KERNEL_FUNCTION Ints load_time_levels(const SelectActiveBlocks *args, int index) {
    if (args->max_level == 0)
        return splat_int(0);
    const int first = args->blocks.level_origin + index;
    Ints depth_level = splat_int(MAX_TIME_LEVEL);
    for (int k = 0; k < 9; k++)
        depth_level =
            min_ints(depth_level,
                     load_ints(args->flags, first + (k / 3 - 1) * args->blocks.pitch + k % 3 - 1));
    return (load_ints(args->flags, first) << FACE_LEVEL_SHIFT) + (depth_level << DEPTH_LEVEL_SHIFT);
}

// A block is inactive only if every face in and around it was exactly at rest, so skipping it
// changes no bit. The launch covers the blocks and one ring of padding.
LANE_KERNEL select_active_blocks(const SelectActiveBlocks *args, Index2 idx) {
    const Blocks blocks = args->blocks;
    const Ints x = iota(idx.i - 1), y = splat_int(idx.j - 1);
    const int index = get_block_at(blocks, idx.i - 1, idx.j - 1), reach = args->reach;
    Mask is_active = splat_int(args->activates_all) != 0;
    Mask is_halo = is_active;
    for (int row = -1 - reach; row <= 1 + reach; row++) {
        for (int column = 0; column < 5; column++) {
            const int other = index + row * blocks.pitch + column - 2;
            const Mask is_moving =
                (load_ints(args->flags, blocks.stamp_origin + other) == blocks.stamp) |
                (load_ints(args->flags, blocks.pin_origin + other) != 0);
            is_halo = is_halo | is_moving;
            if (row >= -reach && row <= reach && column % 4 != 0)
                is_active = is_active | is_moving;
        }
    }
    if (args->is_open_x != 0) {
        is_active = is_active | (x < 1) | (x > blocks.count_x - 3);
        is_halo = is_halo | (x < 2) | (x > blocks.count_x - 4);
    }
    if (args->is_open_y != 0) {
        is_active = is_active | (y < reach) | (y > blocks.count_y - 2 - reach);
        is_halo = is_halo | (y < 1 + reach) | (y > blocks.count_y - 3 - reach);
    }
    store_ints(
        args->flags, index,
        load_time_levels(args, index) +
            select_ints(is_active, splat_int(BLOCK_ACTIVE),
                        select_ints(is_halo, splat_int(BLOCK_HALO), splat_int(BLOCK_INACTIVE))));
}

// Scales the outflows of one cell, so that they take at most its depth in the next `period` steps.
// Only a face's upwind cell accesses its flux.
KERNEL_FUNCTION void limit_cell_outflow(const LimitHeldFluxes *args, Index2 cell, float period) {
    const Field field = args->intermediate;
    int words[4];
    float outflows[4];
    for (int side = 0; side < 4; side++) {
        const Index2 face = shift_face(get_low_face(cell, side / 2), side % 2, 0).cell;
        const float outward = to_float(2 * (side % 2) - 1);
        const int word = get_word_index(get_channel(field, VELOCITY_X + side / 2), face.i, face.j);
        words[side] = word + (FLUX_X - VELOCITY_X) * field.channel_stride;
        outflows[side] = 0.0f;
        if (outward * load_float(field.data, word) > 0.0f)
            outflows[side] = outward * load_float(field.data, words[side]);
    }
    const float depth = load_float(args->water.data, get_word_index(args->water, cell.i, cell.j)),
                total = period * ((outflows[0] + outflows[1]) + (outflows[2] + outflows[3]));
    if (total <= 0.999999f * depth || total == 0.0f)
        return;
    for (int side = 0; side < 4; side++) {
        // A power of two keeps the flux a multiple of the last place of both cells.
        const Real scaled = get_binade(splat(0.999f * depth / total)) * outflows[side];
        if (outflows[side] > 0.0f)
            store_float(field.data, words[side],
                        to_float(2 * (side % 2) - 1) *
                            first_lane(quantize_flux(scaled, splat(depth), args->zero)));
    }
}

static const int BLOCK_EDGE_CELLS = BLOCK_WIDTH + BLOCK_HEIGHT - 1;

// The first pass keeps a cell's depth positive if its four faces have the same time level. This
// kernel does so for the others, which lie in the last column and the last row of a block. One
// workgroup handles each row of blocks.
WORKGROUP_KERNEL limit_held_fluxes(const LimitHeldFluxes *args, Workgroup group) {
    const int team_size = min_int(WORKGROUP_SIZE, 8);
    for (int x = group.invocation_index / team_size; x < args->blocks.count_x;
         x += WORKGROUP_SIZE / team_size) {
        const int block = get_block_at(args->blocks, x, group.index);
        const int state = load_int(args->flags, block),
                  own = get_time_level(state, FACE_LEVEL_SHIFT),
                  east = get_time_level(load_int(args->flags, block + 1), FACE_LEVEL_SHIFT),
                  north = get_time_level(load_int(args->flags, block + args->blocks.pitch),
                                         FACE_LEVEL_SHIFT);
        if (state < BLOCK_ACTIVE || (own == east && own == north))
            continue;
        for (int k = group.invocation_index % team_size; k < BLOCK_EDGE_CELLS; k += team_size) {
            const Index2 cell = {x * BLOCK_WIDTH + min_int(k, BLOCK_WIDTH - 1),
                                 group.index * BLOCK_HEIGHT +
                                     min_int(BLOCK_EDGE_CELLS - 1 - k, BLOCK_HEIGHT - 1)};
            int high_x = own;
            int high_y = own;
            if (k >= BLOCK_WIDTH - 1)
                high_x = east;
            if (k < BLOCK_WIDTH)
                high_y = north;
            const int level = min_int(own, min_int(high_x, high_y));
            if ((high_x != own || high_y != own) && level <= args->due_level &&
                cell.i < args->water.nx && cell.j < args->water.ny)
                limit_cell_outflow(args, cell, to_float(1 << level));
        }
    }
}
