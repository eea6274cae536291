// The column pass of the Poisson solve by tridiagonal elimination, for devices where one invocation
// has a whole column. Each column is
//     -phi[j - 1] + (2 + shift) phi[j] - phi[j + 1] = source[j],
// whose cost per cell is independent of the length. A periodic column splits into two systems of
// half the length: its even and odd parts about the middle.
#include "solvers/fft/spectrum.kernel.h"

KERNEL_FUNCTION Pair load_spectrum_row(const SolveTridiagonalColumns *args, Workgroup group,
                                       int j) {
    return load_pair(args->spectrum, get_spectrum_index(args->shape, group.index, j));
}

KERNEL_FUNCTION void store_spectrum_row(const SolveTridiagonalColumns *args, Workgroup group, int j,
                                        Pair value) {
    store_pair(args->spectrum, get_spectrum_index(args->shape, group.index, j), value);
}

// Only from the parts whose shift is zero. Blocked summation keeps the rounding error small.
KERNEL_PHASE void remove_mean(const SolveTridiagonalColumns *args, Workgroup group, Pair shift) {
    Pair sum = {splat(0.0f), splat(0.0f)};
    for (int first = 0; first < args->row_count; first += 64) {
        Pair block_sum = load_spectrum_row(args, group, first);
        for (int j = first + 1; j < min_int(first + 64, args->row_count); j++)
            block_sum = add_complex(block_sum, load_spectrum_row(args, group, j));
        sum = add_complex(sum, block_sum);
    }
    const Pair mean = {zero_unless(shift.re == 0.0f, sum.re / to_float(args->row_count)),
                       zero_unless(shift.im == 0.0f, sum.im / to_float(args->row_count))};
    for (int j = 0; j < args->row_count; j++)
        store_spectrum_row(args, group, j,
                           subtract_complex(load_spectrum_row(args, group, j), mean));
}

// Row j uses slots 2 (first + j) and 2 (first + j) + 1. Its source includes `parity` times that of
// its mirror row.
typedef struct TridiagonalSystem {
    int first, row_count;
    float parity;
    float low, high; // added to the diagonal at each end: 0 for Neumann, 2 for Dirichlet
} TridiagonalSystem;

// The Thomas algorithm. Each pivot is stored as its excess over 1, a sum of positive terms, so that
// the smallest shift is not lost to rounding. In a singular column the last pivot and the last
// value are zero.
KERNEL_PHASE void solve_tridiagonal(const SolveTridiagonalColumns *args, Workgroup group,
                                    Pair shift, TridiagonalSystem system) {
    const float gain = args->source_gain, mirror_gain = system.parity * gain;
    const int last = system.row_count - 1;
    Pair excess = {args->low_mass * shift.re + system.low, args->low_mass * shift.im + system.low};
    Pair value = scale_complex(load_spectrum_row(args, group, 0), (args->low_mass - 1.0f) * gain);
    for (int j = 0; j < last; j++) {
        Pair source = scale_complex(load_spectrum_row(args, group, j), gain);
        if (system.parity != 0.0f)
            source = add_complex(
                source, scale_complex(load_spectrum_row(args, group, args->row_count - 1 - j),
                                      mirror_gain));
        const Pair inverse_pivot = {1.0f / (1.0f + excess.re), 1.0f / (1.0f + excess.im)};
        value = (Pair){flush_tiny((source.re + value.re) * inverse_pivot.re),
                       flush_tiny((source.im + value.im) * inverse_pivot.im)};
        store_shared_pair(group, 2 * (system.first + j), value);
        store_shared_pair(group, 2 * (system.first + j) + 1, inverse_pivot);
        excess = (Pair){shift.re + excess.re * inverse_pivot.re,
                        shift.im + excess.im * inverse_pivot.im};
    }

    value = add_complex(
        value, scale_complex(load_spectrum_row(args, group, last), args->high_mass * gain));
    excess = add_complex(excess, scale_complex(shift, args->high_mass - 1.0f));
    if (system.parity != 0.0f && 2 * last + 1 == args->row_count) // the middle row counts half
        excess = subtract_complex(excess, scale_complex(shift, 0.5f));
    else if (system.parity != 0.0f)
        value = add_complex(
            value,
            scale_complex(load_spectrum_row(args, group, args->row_count - 1 - last), mirror_gain));
    const Pair last_pivot = {excess.re + system.high, excess.im + system.high};
    value = (Pair){zero_unless(last_pivot.re > 0.0f, value.re / last_pivot.re),
                   zero_unless(last_pivot.im > 0.0f, value.im / last_pivot.im)};
    store_shared_pair(group, 2 * (system.first + last), value);

    for (int slot = 2 * (system.first + last - 1); slot >= 2 * system.first; slot -= 2) {
        const Pair forward_value = load_shared_pair(group, slot),
                   inverse_pivot = load_shared_pair(group, slot + 1);
        value = (Pair){flush_tiny(forward_value.re + inverse_pivot.re * value.re),
                       flush_tiny(forward_value.im + inverse_pivot.im * value.im)};
        store_shared_pair(group, slot, value);
    }
}

KERNEL_FUNCTION void store_solution(const SolveTridiagonalColumns *args, Workgroup group, int j,
                                    Pair value) {
    store_spectrum_row(
        args, group, j,
        add_complex(value, scale_complex(load_spectrum_row(args, group, j), args->smoothing)));
}

KERNEL_FUNCTION void solve_periodic(const SolveTridiagonalColumns *args, Workgroup group,
                                    Pair shift) {
    const int odd_row_count = args->row_count / 2, even_row_count = args->row_count - odd_row_count;
    solve_tridiagonal(args, group, shift, (TridiagonalSystem){0, even_row_count, 1.0f, 0.0f, 0.0f});
    solve_tridiagonal(args, group, shift,
                      (TridiagonalSystem){even_row_count, odd_row_count, -1.0f, 2.0f,
                                          to_float(2 - args->row_count % 2)});
    for (int j = 0; j < odd_row_count; j++) {
        const Pair even = load_shared_pair(group, 2 * j),
                   odd = load_shared_pair(group, 2 * (even_row_count + j));
        store_solution(args, group, j, add_complex(even, odd));
        store_solution(args, group, args->row_count - 1 - j, subtract_complex(even, odd));
    }
    if (even_row_count > odd_row_count)
        store_solution(args, group, odd_row_count, load_shared_pair(group, 2 * odd_row_count));
}

WORKGROUP_KERNEL solve_tridiagonal_columns(const SolveTridiagonalColumns *args, Workgroup group) {
    const Pair shift = {
        args->shift_gain * load(args->eigenvalues_x, group.index * LANES) + args->shift_offset,
        args->shift_gain * load(args->eigenvalues_x, args->imaginary_offset + group.index * LANES) +
            args->shift_offset};
    const bool is_singular =
        args->low + args->high == 0.0f && any_lane(min_real(shift.re, shift.im) == 0.0f);
    if (is_singular)
        remove_mean(args, group, shift);
    if (args->is_periodic != 0) {
        solve_periodic(args, group, shift);
    } else {
        solve_tridiagonal(args, group, shift,
                          (TridiagonalSystem){0, args->row_count, 0.0f, args->low, args->high});
        for (int j = 0; j < args->row_count; j++)
            store_spectrum_row(args, group, j, load_shared_pair(group, 2 * j));
    }
    // The second pass removes the rounding error of the first.
    for (int pass = 0; pass < 2 && is_singular; pass++)
        remove_mean(args, group, shift);
    clear_padding_row(args->spectrum, args->shape, group, args->row_count);
}
