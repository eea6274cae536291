// The V(2,2) cycle on a 2D level, in two launches: smooth and restrict; prolong and smooth. Each
// sweep covers a halo one cell narrower than its input, so no tile waits for another.
#include "solvers/multigrid/tile.kernel.h"
#include "solvers/pcg/pass.kernel.h"

// A reduction overwrites the first buffer.
enum { SCRATCH_BUFFER, X_BUFFER, RHS_BUFFER };

KERNEL_FUNCTION Real load_rhs(Tile tile, Workgroup group, int i, int j) {
    return load_shared(group, get_tile_word(tile, RHS_BUFFER, i, j));
}

// The first Jacobi sweep, from x = 0.
KERNEL_FUNCTION void smooth_from_rhs(Tile tile, Workgroup group) {
    const TileRange range = get_tile_range(tile, group, 2);
    for (int i = range.first_column; i < range.end_column; i += range.column_step) {
        prefetch_next_weights(tile, i);
        Cursor cursor =
            begin_column(tile, group, RHS_BUFFER, i, range.first_row, tile.level.omega_small);
        for (int j = range.first_row; j < range.end_row; j++) {
            cursor = advance_cursor(tile, group, cursor, i, j);
            store_shared(group, get_tile_word(tile, SCRATCH_BUFFER, i, j),
                         zero_unless(cursor.is_active, cursor.centre * cursor.relaxation));
        }
    }
}

// A sweep from one iterate's buffer into the other's. `upcoming` is a field to prefetch.
typedef struct Sweep {
    int halo, source;
    float omega;
    Field upcoming;
} Sweep;

KERNEL_FUNCTION void smooth_columns(Tile tile, Workgroup group, Sweep sweep) {
    const TileRange range = get_tile_range(tile, group, sweep.halo);
    for (int i = range.first_column; i < range.end_column; i += range.column_step) {
        Cursor cursor = begin_column(tile, group, sweep.source, i, range.first_row, sweep.omega);
        for (int j = range.first_row; j < range.end_row; j++) {
            cursor = advance_cursor(tile, group, cursor, i, j);
            prefetch_next_tile(tile, sweep.upcoming, i, j);
            store_shared(group, get_tile_word(tile, X_BUFFER + SCRATCH_BUFFER - sweep.source, i, j),
                         smooth_at_cursor(group, cursor, load_rhs(tile, group, i, j)));
        }
    }
}

KERNEL_PHASE void smooth_tile(Tile tile, Workgroup group, Sweep sweep) {
    SPECIALIZE_ON(tile.level.periodic_axes != 0, smooth_columns(tile, group, sweep));
    workgroup_barrier();
}

// Stores the smoothed iterate, and leaves its residual in the scratch buffer.
KERNEL_FUNCTION void compute_tile_residual(Tile tile, Workgroup group, Field smoothed) {
    const TileRange range = get_tile_range(tile, group, 0);
    for (int i = range.first_column; i < range.end_column; i += range.column_step) {
        Cursor cursor = begin_column(tile, group, X_BUFFER, i, range.first_row, 1.0f);
        for (int j = range.first_row; j < range.end_row; j++) {
            cursor = advance_cursor(tile, group, cursor, i, j);
            prefetch_next_tile(tile, smoothed, i, j);
            store_tile_cell(tile, smoothed, i, j, cursor.centre);
            store_shared(group, get_tile_word(tile, SCRATCH_BUFFER, i, j),
                         zero_unless(cursor.is_active, load_rhs(tile, group, i, j) -
                                                           apply_at_cursor(tile, group, cursor)));
        }
    }
}

// The residual of fine row j, summed into the coarse columns from i.
KERNEL_FUNCTION Real restrict_tile_row(Tile tile, Workgroup group, int i, int j) {
    const int word = get_tile_word(tile, SCRATCH_BUFFER, i << tile.level.x.shift, j);
    const Real left = load_shared(group, word), right = load_shared(group, word + LANES);
    if (tile.level.x.shift == 0)
        return left;
    return even_lanes(left, right) +
           zero_unless(2 * iota(i) + 1 < tile.width, odd_lanes(left, right));
}

// The coarse right-hand side is the sum of the children's residuals.
KERNEL_FUNCTION void restrict_tile_residual(Tile tile, Workgroup group, Field coarse_rhs) {
    const int shift_x = tile.level.x.shift, shift_y = tile.level.y.shift;
    const TileRange range = split_rectangle(group, 0, (tile.width + shift_x) >> shift_x, 0,
                                            (tile.height + shift_y) >> shift_y);
    for (int j = range.first_row; j < range.end_row; j++)
        for (int i = range.first_column; i < range.end_column; i += range.column_step) {
            Real sum = restrict_tile_row(tile, group, i, j << shift_y);
            if (shift_y != 0 && 2 * j + 1 < tile.height)
                sum += restrict_tile_row(tile, group, i, 2 * j + 1);
            store_cell(coarse_rhs, (tile.i >> shift_x) + i, (tile.j >> shift_y) + j, sum);
        }
}

KERNEL_FUNCTION void fill_rhs_buffer(Tile tile, Workgroup group, Field rhs, Array scalars,
                                     int is_finest) {
    const float mean = to_float(is_finest) * load_float(scalars, PCG_RHS_MEAN);
    fill_buffer(tile, group, 2, make_tile_source(SOURCE_SHIFTED, rhs, mean), RHS_BUFFER);
    workgroup_barrier();
}

WORKGROUP_KERNEL restrict_tiles(const RestrictTiles *args, Workgroup group) {
    const Tile tile = load_tile(args->level, args->changed_rows, group);
    if (!workgroup_uniform_condition(is_solver_running(args->scalars)))
        return;
    fill_rhs_buffer(tile, group, args->rhs, args->scalars, args->is_finest);
    SPECIALIZE_ON(tile.level.periodic_axes != 0, smooth_from_rhs(tile, group));
    workgroup_barrier();
    smooth_tile(tile, group, (Sweep){1, SCRATCH_BUFFER, tile.level.omega_large, args->rhs});
    SPECIALIZE_ON(tile.level.periodic_axes != 0,
                  compute_tile_residual(tile, group, args->smoothed));
    workgroup_barrier();
    restrict_tile_residual(tile, group, args->coarse_rhs);
}

// Stores z, the result of the whole cycle, and reduces what conjugate gradients need of it.
KERNEL_FUNCTION void measure_preconditioned(Tile tile, Workgroup group, Field x, float scale) {
    const TileRange range = get_tile_range(tile, group, 0);
    for (int i = range.first_column; i < range.end_column; i += range.column_step) {
        Cursor cursor = begin_column(tile, group, X_BUFFER, i, range.first_row, 1.0f);
        prefetch_next_weights(tile, i);
        DotProducts sums = {splat(0.0f), splat(0.0f)};
        Real r_sum = splat(0.0f), z_sum = splat(0.0f);
        for (int j = range.first_row; j < range.end_row; j++) {
            cursor = advance_cursor(tile, group, cursor, i, j);
            prefetch_next_tile(tile, x, i, j);
            const Real r = zero_unless(cursor.is_active, load_rhs(tile, group, i, j));
            store_tile_cell(tile, x, i, j, cursor.centre);
            sums =
                add_dot_terms(sums, scale, r, cursor.centre, apply_at_cursor(tile, group, cursor));
            r_sum += r;
            z_sum += cursor.centre;
        }
        const Mask is_counted = iota(i) < tile.width;
        const int lane = range.first_lane + i;
        accumulate_dot_products(group, lane,
                                (DotProducts){zero_unless(is_counted, sums.r_dot_z),
                                              zero_unless(is_counted, sums.z_dot_az)});
        accumulate_sum(group, PCG_R_SUM, lane, zero_unless(is_counted, r_sum));
        accumulate_sum(group, PCG_Z_SUM, lane, zero_unless(is_counted, z_sum));
    }
}

KERNEL_FUNCTION void store_iterate(Tile tile, Workgroup group, Field x) {
    const TileRange range = get_tile_range(tile, group, 0);
    for (int j = range.first_row; j < range.end_row; j++)
        for (int i = range.first_column; i < range.end_column; i += range.column_step)
            store_tile_cell(tile, x, i, j, load_shared(group, get_tile_word(tile, X_BUFFER, i, j)));
}

// Prolongation is piecewise constant. z . A z needs one more halo cell on the finest level.
WORKGROUP_KERNEL prolong_tiles(const ProlongTiles *args, Workgroup group) {
    const Tile tile = load_tile(args->level, args->changed_rows, group);
    const Array scalars = args->partials.values;
    const float scale = load_float(scalars, PCG_INVERSE_INITIAL_NORM);
    if (!workgroup_uniform_condition(is_solver_running(scalars)))
        return;
    const int halo = args->is_finest;
    fill_buffer(tile, group, halo + 2,
                (TileSource){SOURCE_SUM, args->smoothed, args->correction, 0.0f, 1.0f,
                             tile.level.x.shift, tile.level.y.shift},
                X_BUFFER);
    fill_rhs_buffer(tile, group, args->rhs, scalars, args->is_finest);
    smooth_tile(tile, group, (Sweep){halo + 1, X_BUFFER, tile.level.omega_large, args->smoothed});
    smooth_tile(tile, group, (Sweep){halo, SCRATCH_BUFFER, tile.level.omega_small, args->rhs});
    if (args->is_finest == 0) {
        store_iterate(tile, group, args->x);
        return;
    }
    begin_pcg_pass(args->partials, group);
    SPECIALIZE_ON(tile.level.periodic_axes != 0,
                  measure_preconditioned(tile, group, args->x, scale));
    reduce_workgroup(args->partials, group);
}
