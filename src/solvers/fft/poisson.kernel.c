// The three passes of the Poisson solve: transform the rows; transform the columns, divide by the
// eigenvalues and transform back; inverse-transform the rows.
#include "solvers/fft/columns.kernel.h"
#include "solvers/fft/rows.kernel.h"

WORKGROUP_KERNEL transform_rows(const TransformRows *args, Workgroup group) {
    if (args->form.is_transposed != 0)
        load_source_columns(args, group);
    else
        load_source_rows(args, group);
    if (args->form.has_faces != 0)
        difference_faces(args->x, group);
    run_fft(args->x.fft, group, false);
    store_spectra(args, group);
}

WORKGROUP_KERNEL solve_columns(const SolveColumns *args, Workgroup group) {
    load_column(args, group);
    run_fft(args->y.fft, group, false);
    if (args->is_periodic != 0)
        divide_periodic_modes(args, group);
    else
        divide_mode_pairs(args, group);
    run_fft(args->y.fft, group, true);
    store_column(args, group);
}

WORKGROUP_KERNEL restore_potential_rows(const RestorePotentialRows *args, Workgroup group) {
    load_spectra(args, group);
    run_fft(args->x.fft, group, true);
    if (args->form.has_faces != 0)
        sum_differences(args->x, group);
    if (args->form.is_transposed != 0)
        store_potential_columns(args, group);
    else
        store_potential_rows(args, group);
}
