// The column pass of the Poisson solve, one column in each lane, and the division by the
// eigenvalues.
#pragma once

#include "solvers/fft/spectrum.kernel.h"

KERNEL_FUNCTION void load_column(const SolveColumns *args, Workgroup group) {
    const int ny = args->y.fft.point_count;
    for (int first = group.invocation_index; first < ny;
         first += LOADS_IN_FLIGHT * WORKGROUP_SIZE) {
        Pair values[LOADS_IN_FLIGHT];
        for (int k = 0; k < LOADS_IN_FLIGHT; k++)
            values[k] = load_pair(args->spectrum,
                                  get_spectrum_index(args->shape, group.index,
                                                     min_int(first + k * WORKGROUP_SIZE, ny - 1)));
        for (int k = 0; k < LOADS_IN_FLIGHT; k++)
            if (first + k * WORKGROUP_SIZE < ny)
                store_axis_cell(args->y, group, first + k * WORKGROUP_SIZE, values[k]);
    }
    workgroup_barrier();
}

// On a periodic grid each element is one mode.
KERNEL_FUNCTION void divide_periodic_modes(const SolveColumns *args, Workgroup group) {
    const int ny = args->y.fft.point_count;
    const Real eigenvalue_x = load(args->eigenvalues_x, group.index * LANES) - args->shift;
    for (int first = group.invocation_index; first < ny;
         first += LOADS_IN_FLIGHT * WORKGROUP_SIZE) {
        Real eigenvalues[LOADS_IN_FLIGHT];
        for (int k = 0; k < LOADS_IN_FLIGHT; k++)
            eigenvalues[k] = eigenvalue_x + load_float(args->eigenvalues_y,
                                                       min_int(first + k * WORKGROUP_SIZE, ny - 1));
        for (int k = 0; k < LOADS_IN_FLIGHT; k++) {
            if (first + k * WORKGROUP_SIZE < ny) {
                const Real gain = select_real(
                    eigenvalues[k] < 0.0f,
                    args->scale / eigenvalues[k] + args->scale * args->smoothing, splat(0.0f));
                const Pair mode = load_element(args->y.fft, group, first + k * WORKGROUP_SIZE);
                store_element(args->y.fft, group, first + k * WORKGROUP_SIZE,
                              (Pair){mode.re * gain, mode.im * gain});
            }
        }
    }
    workgroup_barrier();
}

KERNEL_FUNCTION Real divide_by_eigenvalue(const SolveColumns *args, Real coefficient,
                                          Real eigenvalue) {
    return coefficient * select_real(eigenvalue < 0.0f, args->scale / eigenvalue, splat(0.0f));
}

// A column packs two real columns, f + i g, with different eigenvalues. With w the phase of the
// mode pair, their coefficients are
//     2 C[l] = w Z[l] + conj(w) Z[-l] and -2 i C[n - l] = w Z[l] - conj(w) Z[-l].
KERNEL_FUNCTION void divide_mode_pairs(const SolveColumns *args, Workgroup group) {
    const Real eigenvalue_f = load(args->eigenvalues_x, group.index * LANES) - args->shift;
    const Real eigenvalue_g =
        load(args->eigenvalues_x, args->imaginary_offset + group.index * LANES) - args->shift;
    for (int index = group.invocation_index; index < args->y.pair_count; index += WORKGROUP_SIZE) {
        const ModePair modes = load_mode_pair(args->y, index);
        const Pair phase = splat_pair(args->y.phases, index);
        const float eigenvalue = load_float(args->eigenvalues_y, modes.position);
        const float mirror_eigenvalue = load_float(args->eigenvalues_y, modes.mirror);
        const Pair z = multiply_complex(load_element(args->y.fft, group, modes.position), phase);
        const Pair mirror =
            multiply_conjugate(load_element(args->y.fft, group, modes.mirror), phase);
        const Pair sum = {divide_by_eigenvalue(args, z.re + mirror.re, eigenvalue_f + eigenvalue),
                          divide_by_eigenvalue(args, z.im + mirror.im, eigenvalue_g + eigenvalue)};
        const Pair difference = {
            divide_by_eigenvalue(args, z.re - mirror.re, eigenvalue_g + mirror_eigenvalue),
            divide_by_eigenvalue(args, z.im - mirror.im, eigenvalue_f + mirror_eigenvalue)};
        store_element(args->y.fft, group, modes.mirror,
                      multiply_complex(subtract_complex(sum, difference), phase));
        store_element(args->y.fft, group, modes.position,
                      multiply_conjugate(add_complex(sum, difference), phase));
    }
    workgroup_barrier();
}

KERNEL_FUNCTION void store_column(const SolveColumns *args, Workgroup group) {
    for (int j = group.invocation_index; j < args->y.fft.point_count; j += WORKGROUP_SIZE)
        store_pair(args->spectrum, get_spectrum_index(args->shape, group.index, j),
                   load_axis_cell(args->y, group, j));
    clear_padding_row(args->spectrum, args->shape, group, args->y.fft.point_count);
}
