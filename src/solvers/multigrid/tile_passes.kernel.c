// The five-point stencil as a PCG operator.
#include "solvers/multigrid/tile.kernel.h"
#include "solvers/pcg/pass.kernel.h"

// A reduction overwrites the first buffer.
enum { SOLUTION_BUFFER, DIRECTION_BUFFER, RESIDUAL_BUFFER };

WORKGROUP_KERNEL start_tiles(const StartTiles *args, Workgroup group) {
    const Tile tile = load_tile(args->level, args->changed_rows, group);
    fill_buffer(tile, group, 0, make_tile_source(SOURCE_SHIFTED, args->residual, 0.0f),
                RESIDUAL_BUFFER);
    begin_pcg_pass(args->partials, group);
    const TileRange range = get_tile_range(tile, group, 0);
    for (int i = range.first_column; i < range.end_column; i += range.column_step) {
        prefetch_next_weights(tile, i);
        Cursor cursor = begin_column(tile, group, RESIDUAL_BUFFER, i, range.first_row, 1.0f);
        Real count = splat(0.0f), sum = splat(0.0f), norm = splat(0.0f);
        for (int j = range.first_row; j < range.end_row; j++) {
            cursor = advance_cursor(tile, group, cursor, i, j);
            const Mask is_unknown = cursor.is_active & (iota(i) < tile.width);
            prefetch_next_tile(tile, args->residual, i, j);
            prefetch_next_tile(tile, args->solution, i, j);
            const Real r = zero_unless(is_unknown, cursor.centre);
            if (any_lane(to_bits(r) != to_bits(cursor.centre)))
                store_tile_cell(tile, args->residual, i, j, r);
            store_tile_cell(tile, args->solution, i, j, splat(0.0f));
            count += zero_unless(is_unknown, splat(1.0f));
            sum += r;
            norm = max_real(norm, get_initial_abs_residual(r));
        }
        accumulate_sum(group, PCG_START_COUNT, range.first_lane + i, count);
        accumulate_sum(group, PCG_START_SUM, range.first_lane + i, sum);
        accumulate_residual_norm(group, range.first_lane + i, norm);
    }
    reduce_workgroup(args->partials, group);
}

// A GPU would wait for each load that follows a store, so it takes x and r from workgroup memory.
KERNEL_FUNCTION Real load_unknown_vector(Tile tile, Workgroup group, Field field, int buffer, int i,
                                         int j) {
    if (LOADS_IN_FLIGHT > 1)
        return load_shared(group, get_tile_word(tile, buffer, i, j));
    return load_cell(field, tile.i + i, tile.j + j);
}

KERNEL_FUNCTION void update_columns(const UpdateTiles *args, Tile tile, Workgroup group,
                                    PcgUpdate update) {
    const Field direction = get_channel(args->directions, args->direction_channel);
    const TileRange range = get_tile_range(tile, group, 0);
    Real norm = splat(0.0f);
    for (int i = range.first_column; i < range.end_column; i += range.column_step) {
        prefetch_next_weights(tile, i);
        Cursor cursor = begin_column(tile, group, DIRECTION_BUFFER, i, range.first_row, 1.0f);
        for (int j = range.first_row; j < range.end_row; j++) {
            cursor = advance_cursor(tile, group, cursor, i, j);
            prefetch_next_tile(tile, args->preconditioned, i, j);
            prefetch_next_tile(tile, direction, i, j);
            prefetch_next_tile(tile, args->solution, i, j);
            prefetch_next_tile(tile, args->residual, i, j);
            const Mask is_unknown = cursor.is_active & (iota(i) < tile.width);
            Real x = update.alpha * cursor.centre;
            if (!update.is_first)
                x += load_unknown_vector(tile, group, args->solution, SOLUTION_BUFFER, i, j);
            const Real r = zero_unless(
                is_unknown,
                load_unknown_vector(tile, group, args->residual, RESIDUAL_BUFFER, i, j) -
                    update.alpha * apply_at_cursor(tile, group, cursor) - update.mean_residual);
            store_tile_cell(tile, direction, i, j, cursor.centre);
            store_tile_cell(tile, args->solution, i, j, zero_unless(is_unknown, x));
            store_tile_cell(tile, args->residual, i, j, r);
            norm = max_real(abs_real(r), norm);
        }
    }
    report_residual(args->scalars, update, norm);
}

WORKGROUP_KERNEL update_tiles(const UpdateTiles *args, Workgroup group) {
    const Tile tile = load_tile(args->level, args->changed_rows, group);
    const PcgUpdate update = load_pcg_update(args->scalars);
    if (workgroup_uniform_condition(update.alpha == 0.0f))
        return;
    const Field z = args->preconditioned,
                old_direction = get_channel(args->directions, 1 - args->direction_channel);
    if (update.is_first)
        fill_buffer(tile, group, 1, make_tile_source(SOURCE_MASKED, z, 0.0f), DIRECTION_BUFFER);
    else
        fill_buffer(tile, group, 1,
                    (TileSource){SOURCE_SUM, z, old_direction, 0.0f, update.beta, 0, 0},
                    DIRECTION_BUFFER);
    if (LOADS_IN_FLIGHT > 1 && !update.is_first)
        fill_buffer(tile, group, 0, make_tile_source(SOURCE_SHIFTED, args->solution, 0.0f),
                    SOLUTION_BUFFER);
    if (LOADS_IN_FLIGHT > 1)
        fill_buffer(tile, group, 0, make_tile_source(SOURCE_SHIFTED, args->residual, 0.0f),
                    RESIDUAL_BUFFER);
    workgroup_barrier();
    SPECIALIZE_ON(tile.level.periodic_axes != 0, update_columns(args, tile, group, update));
}
