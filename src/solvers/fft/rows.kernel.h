// The row passes of the Poisson solve. In each lane, two real rows share one complex transform.
#pragma once

#include "grid/grid.kernel.h"
#include "solvers/fft/spectrum.kernel.h"

// A workgroup reads all its rows at once, which is more streams than a hardware prefetcher tracks.
enum { PREFETCH_DISTANCE = 32 }; // cells

KERNEL_FUNCTION int get_first_row(Workgroup group, int lane) {
    return 2 * (group.index * LANES + lane);
}

KERNEL_FUNCTION Real compute_source(const TransformRows *args, bool is_scalar, int i, int j) {
    if (is_scalar)
        return load_cell(args->source, i, j);
    return compute_divergence(args->source, i, j, args->weight_x, args->weight_y);
}

KERNEL_FUNCTION void prefetch_source(Field source, bool is_scalar, int i, int j) {
    prefetch(source, i, j);
    if (!is_scalar)
        prefetch(get_v(source), i, j);
}

// Rows past the last are never used, but must be finite and the same for every lane width.
KERNEL_FUNCTION PairBlock compute_source_block(const TransformRows *args, Workgroup group, int i) {
    const int last_row = args->source.ny - 1;
    const bool is_scalar = args->source.channels == 1;
    PairBlock block;
    UNROLLED
    for (int lane = 0; lane < LANES; lane++) {
        const int even = min_int(get_first_row(group, lane), last_row),
                  odd = min_int(even + 1, last_row);
        prefetch_source(args->source, is_scalar, i + PREFETCH_DISTANCE, even);
        prefetch_source(args->source, is_scalar, i + PREFETCH_DISTANCE, odd);
        block.row[lane] = (Pair){compute_source(args, is_scalar, i, even),
                                 compute_source(args, is_scalar, i, odd)};
    }
    transpose_block(&block);
    return block;
}

KERNEL_FUNCTION void load_source_rows(const TransformRows *args, Workgroup group) {
    const int nx = args->source.nx;
    for (int first = group.invocation_index * LANES; first < nx;
         first += LOADS_IN_FLIGHT * WORKGROUP_SIZE * LANES) {
        PairBlock blocks[LOADS_IN_FLIGHT];
        for (int k = 0; k < LOADS_IN_FLIGHT; k++)
            blocks[k] = compute_source_block(args, group,
                                             min_int(first + k * WORKGROUP_SIZE * LANES, nx - 1));
        for (int k = 0; k < LOADS_IN_FLIGHT; k++) {
            UNROLLED
            for (int lane = 0; lane < LANES; lane++)
                if (first + k * WORKGROUP_SIZE * LANES + lane < nx)
                    store_axis_cell(args->x, group, first + k * WORKGROUP_SIZE * LANES + lane,
                                    blocks[k].row[lane]);
        }
    }
    workgroup_barrier();
}

enum { PREFETCH_ROWS = 8 };

// Adjacent columns of the field share a lane. Those past the last are zero.
KERNEL_FUNCTION void load_source_columns(const TransformRows *args, Workgroup group) {
    const int i = get_first_row(group, 0);
    const bool is_scalar = args->source.channels == 1;
    for (int j = group.invocation_index; j < args->source.ny; j += WORKGROUP_SIZE) {
        prefetch_source(args->source, is_scalar, i + LANES, j + PREFETCH_ROWS);
        const Real low =
            zero_unless(is_in_row(args->source, i), compute_source(args, is_scalar, i, j));
        const Real high = zero_unless(is_in_row(args->source, i + LANES),
                                      compute_source(args, is_scalar, i + LANES, j));
        store_axis_cell(args->x, group, j, (Pair){even_lanes(low, high), odd_lanes(low, high)});
    }
    workgroup_barrier();
}

// Replaces the values on the faces by their differences across the cells.
KERNEL_PHASE void difference_faces(AxisModes axis, Workgroup group) {
    Pair low = {splat(0.0f), splat(0.0f)};
    for (int i = 0; i + 1 < axis.fft.point_count; i++) {
        const Pair high = load_axis_cell(axis, group, i + 1);
        store_axis_cell(axis, group, i, subtract_complex(high, low));
        low = high;
    }
    store_axis_cell(axis, group, axis.fft.point_count - 1, scale_complex(low, -1.0f));
}

// The inverse of difference_faces. The mean of the differences is rounding error.
KERNEL_PHASE void sum_differences(AxisModes axis, Workgroup group) {
    const int count = axis.fft.point_count;
    Pair sum = {splat(0.0f), splat(0.0f)}, face = sum;
    for (int i = 0; i < count; i++)
        sum = add_complex(sum, load_axis_cell(axis, group, i));
    const Pair mean = scale_complex(sum, 1.0f / to_float(count));
    for (int i = 0; i < count; i++) {
        const Pair difference = load_axis_cell(axis, group, i);
        store_axis_cell(axis, group, i, subtract_complex(face, scale_complex(mean, to_float(i))));
        face = add_complex(face, difference);
    }
}

// For z = f + i g: 2 F[k] = Z[k] + conj Z[-k] and 2 i G[k] = Z[k] - conj Z[-k]. A packed column is
// F[0] + i F[n / 2], as both are real.
KERNEL_FUNCTION void store_spectra(const TransformRows *args, Workgroup group) {
    for (int column_group = group.invocation_index; column_group * LANES < args->x.pair_count;
         column_group += WORKGROUP_SIZE) {
        PairBlock even, odd;
        for (int lane = 0; lane < LANES; lane++) {
            const int column = min_int(column_group * LANES + lane, args->x.pair_count - 1);
            const ModePair modes = load_mode_pair(args->x, column);
            const Pair z = load_element(args->x.fft, group, modes.position);
            const Pair mirror = load_element(args->x.fft, group, modes.mirror);
            Pair f = {z.re + mirror.re, z.im - mirror.im}, g = {z.im + mirror.im, mirror.re - z.re};
            if (column < args->x.packs_nyquist) {
                f = (Pair){z.re + z.re, mirror.re + mirror.re};
                g = (Pair){z.im + z.im, mirror.im + mirror.im};
            } else if (args->x.is_bounded != 0) {
                f = multiply_complex(f, splat_pair(args->x.phases, column));
                g = multiply_complex(g, splat_pair(args->x.phases, column));
            }
            even.row[lane] = f;
            odd.row[lane] = g;
        }
        transpose_block(&even);
        transpose_block(&odd);
        for (int lane = 0; lane < LANES; lane++) {
            const int j = get_first_row(group, lane);
            store_pair(args->spectrum, get_spectrum_index(args->shape, column_group, j),
                       even.row[lane]);
            store_pair(args->spectrum, get_spectrum_index(args->shape, column_group, j + 1),
                       odd.row[lane]);
        }
    }
}

// Z[k] = F[k] + i G[k] and Z[-k] = conj F[k] + i conj G[k]. If k = -k, F and G are real. Their
// imaginary parts are cleared, because their rounding error, amplified by a small eigenvalue, would
// leak into the other row.
KERNEL_FUNCTION void load_spectra(const RestorePotentialRows *args, Workgroup group) {
    for (int column_group = group.invocation_index; column_group * LANES < args->x.pair_count;
         column_group += WORKGROUP_SIZE) {
        PairBlock even, odd;
        for (int lane = 0; lane < LANES; lane++) {
            const int j = get_first_row(group, lane);
            even.row[lane] =
                load_pair(args->spectrum, get_spectrum_index(args->shape, column_group, j));
            odd.row[lane] =
                load_pair(args->spectrum, get_spectrum_index(args->shape, column_group, j + 1));
        }
        transpose_block(&even);
        transpose_block(&odd);
        for (int lane = 0; lane < LANES; lane++) {
            const int column = column_group * LANES + lane;
            if (column < args->x.pair_count) {
                const ModePair modes = load_mode_pair(args->x, column);
                Pair f = even.row[lane], g = odd.row[lane];
                if (column < args->x.packs_nyquist) {
                    store_element(args->x.fft, group, modes.mirror, (Pair){f.im, g.im});
                    store_element(args->x.fft, group, modes.position, (Pair){f.re, g.re});
                } else {
                    if (args->x.is_bounded != 0) {
                        f = multiply_conjugate(f, splat_pair(args->x.phases, column));
                        g = multiply_conjugate(g, splat_pair(args->x.phases, column));
                    }
                    if (modes.mirror == modes.position) {
                        f.im = splat(0.0f);
                        g.im = splat(0.0f);
                    }
                    store_element(args->x.fft, group, modes.mirror,
                                  (Pair){f.re + g.im, g.re - f.im});
                    store_element(args->x.fft, group, modes.position, add_times_i(f, g));
                }
            }
        }
    }
    workgroup_barrier();
}

KERNEL_FUNCTION void store_potential_rows(const RestorePotentialRows *args, Workgroup group) {
    const Field potential = args->potential;
    for (int i = group.invocation_index * LANES; i < potential.nx; i += WORKGROUP_SIZE * LANES) {
        PairBlock block;
        UNROLLED
        for (int lane = 0; lane < LANES; lane++)
            block.row[lane] = load_axis_cell(args->x, group, min_int(i + lane, potential.nx - 1));
        transpose_block(&block);
        UNROLLED
        for (int lane = 0; lane < LANES; lane++) {
            const int j = get_first_row(group, lane);
            prefetch(potential, i + PREFETCH_DISTANCE, j);
            prefetch(potential, i + PREFETCH_DISTANCE, j + 1);
            if (j < potential.ny)
                store_cell(potential, i, j, block.row[lane].re);
            if (j + 1 < potential.ny)
                store_cell(potential, i, j + 1, block.row[lane].im);
        }
    }
    for (int j = get_first_row(group, 0); j < min_int(get_first_row(group, LANES), potential.ny);
         j++)
        fill_periodic_ghosts(potential, j);
}

// It leaves the periodic ghost cells, which other workgroups' columns would fill.
KERNEL_FUNCTION void store_potential_columns(const RestorePotentialRows *args, Workgroup group) {
    const Field potential = args->potential;
    const int i = get_first_row(group, 0);
    for (int j = group.invocation_index; j < potential.ny; j += WORKGROUP_SIZE) {
        prefetch(potential, i + LANES, j + PREFETCH_ROWS);
        const Pair cells = load_axis_cell(args->x, group, j);
        store_interleaved(potential.data, get_word_index(potential, i, j),
                          get_word_index(potential, potential.nx, j), cells.re, cells.im);
    }
}
