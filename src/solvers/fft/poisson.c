#include "solvers/fft/poisson.h"

#include <math.h>

#include "grid/fields.h"
#include "solvers/fft/fft.h"

// In the units of rn_estimate_fft_cost. Transposed rows cost their strided access to the fields.
static constexpr double TRIDIAGONAL_COST = 5;
static constexpr double TRANSPOSITION_COST = 4;

static bool is_periodic(const RnPoisson *poisson) {
    return !poisson->axes[0].modes.is_bounded && !poisson->axes[1].modes.is_bounded;
}

static int count_padded_columns(const RnPoisson *poisson) {
    return rn_round_up(poisson->axes[0].modes.pair_count, RN_MAX_VECTOR_WIDTH);
}

// A problem whose first axis is along the solver's rows.
typedef struct Orientation {
    int cells[2];
    double spacing[2];
    RnPoissonBoundary boundaries[4];
} Orientation;

static Orientation orient_problem(const int cells[2], const double spacing[2],
                                  const RnPoissonBoundary boundaries[4], int row_axis) {
    Orientation problem = {.cells = {cells[row_axis], cells[!row_axis]},
                           .spacing = {spacing[row_axis], spacing[!row_axis]}};
    for (int side = 0; side < 4; side++)
        problem.boundaries[side] = boundaries[side ^ 2 * row_axis];
    return problem;
}

// Tridiagonal elimination is too serial for a GPU. In a domain far wider than it is high, it would
// also amplify the rounding error of a column's mean more than a transform does.
static bool can_use_tridiagonal(const RnDevice *device, const Orientation *problem) {
    return !device->capabilities.has_parallel_invocations &&
           problem->cells[1] * problem->spacing[1] >
               0.005 * problem->cells[0] * problem->spacing[0];
}

// For each cell, in the units of rn_estimate_fft_cost. Infinite if the orientation is unsupported.
static double estimate_cost(const RnDevice *device, const Orientation *problem) {
    const bool uses_tridiagonal = can_use_tridiagonal(device, problem);
    for (int side = 0; side < 4; side++) {
        const RnPoissonBoundary boundary = problem->boundaries[side];
        if ((boundary == RN_POISSON_QUADRATIC && (side < 2 || !uses_tridiagonal)) ||
            (boundary == RN_POISSON_FACE &&
             (side >= 2 || device->capabilities.has_parallel_invocations)))
            return INFINITY;
    }
    return rn_estimate_fft_cost(problem->cells[0]) +
           (uses_tridiagonal ? TRIDIAGONAL_COST : rn_estimate_fft_cost(problem->cells[1]));
}

// Reduces the boundaries to the three kinds that an axis takes.
static void simplify_boundaries(RnPoisson *poisson, RnPoissonBoundary boundaries[4]) {
    poisson->row_form.has_faces = boundaries[0] == RN_POISSON_FACE;
    for (int end = 0; end < 2; end++) {
        if (poisson->row_form.has_faces)
            boundaries[end] = RN_POISSON_NEUMANN;
        // The quadratic closure's row is 4 / 3 times that of the linear one.
        const bool is_quadratic = boundaries[2 + end] == RN_POISSON_QUADRATIC;
        poisson->end_masses[end] = is_quadratic ? 0.75f : 1;
        if (is_quadratic)
            boundaries[2 + end] = RN_POISSON_DIRICHLET;
    }
}

static void reserve_oriented(RnPoisson *poisson, Orientation problem, RnStorage *storage) {
    const RnDevice *device = poisson->device;
    const int *cells = problem.cells, row_axis = poisson->row_form.is_transposed;
    RnPoissonBoundary *boundaries = problem.boundaries;
    simplify_boundaries(poisson, boundaries);

    // If the real and imaginary parts of a column have separate eigenvalues, two real columns can
    // share it.
    poisson->uses_tridiagonal = can_use_tridiagonal(device, &problem);
    const bool packs_nyquist = poisson->uses_tridiagonal || boundaries[0] != RN_POISSON_PERIODIC ||
                               boundaries[2] != RN_POISSON_PERIODIC;
    // A generic-radix stage has too few butterflies to occupy a GPU workgroup.
    const bool allows_generic_radix = !device->capabilities.has_parallel_invocations;
    rn_reserve_poisson_axis(&poisson->axes[0], cells[0], boundaries, poisson->weight[row_axis],
                            packs_nyquist, allows_generic_radix, storage);
    rn_reserve_poisson_axis(&poisson->axes[1], cells[1], boundaries + 2, poisson->weight[!row_axis],
                            false, allows_generic_radix, storage);
    const AxisModes *x = &poisson->axes[0].modes, *y = &poisson->axes[1].modes;

    const int row_workgroup_count = rn_ceil_div(cells[1], 2 * device->lanes);
    const int group_count = rn_ceil_div(x->pair_count, device->lanes);
    const int padding_rows = 4; // avoids cache-set and memory-channel conflicts between groups
    poisson->shape =
        (SpectrumShape){.height = row_workgroup_count * 2 * device->lanes + padding_rows,
                        .interleave_shift = device->capabilities.has_parallel_invocations};
    poisson->row_extent = rn_get_fft_extent(&x->fft, device, row_workgroup_count);
    poisson->column_extent = poisson->uses_tridiagonal
                                 ? (RnExtent){.x = group_count,
                                              .shared_words = 4 * cells[1] * device->lanes,
                                              .workgroup_size = 1}
                                 : rn_get_fft_extent(&y->fft, device, group_count);

    rn_reserve_workgroups(storage, poisson->row_extent);
    rn_reserve_workgroups(storage, poisson->column_extent);
    rn_reserve_array(storage, &poisson->spectrum,
                     2 * (uint64_t)(group_count + 1) * (uint64_t)device->lanes *
                         (uint64_t)poisson->shape.height);
    rn_reserve_array(storage, &poisson->eigenvalues[0],
                     2 * (uint64_t)count_padded_columns(poisson));
    rn_reserve_array(storage, &poisson->eigenvalues[1], (uint64_t)cells[1]);
}

bool rn_reserve_poisson(RnPoisson *poisson, const int cells[2], const double spacing[2],
                        const RnPoissonBoundary boundaries[4], RnStorage *storage) {
    RnDevice *device = storage->device;
    const Orientation plain = orient_problem(cells, spacing, boundaries, 0),
                      transposed = orient_problem(cells, spacing, boundaries, 1);
    const double plain_cost = estimate_cost(device, &plain),
                 transposed_cost = estimate_cost(device, &transposed) + TRANSPOSITION_COST;
    if (isinf(plain_cost) && isinf(transposed_cost))
        return false;
    *poisson = (RnPoisson){.device = device,
                           .length_unit = fmin(spacing[0], spacing[1]),
                           .row_form = {.is_transposed = transposed_cost < plain_cost}};
    for (int axis = 0; axis < 2; axis++)
        poisson->weight[axis] = (float)(poisson->length_unit / spacing[axis]);
    reserve_oriented(poisson, poisson->row_form.is_transposed ? transposed : plain, storage);
    return true;
}

static RnStatus fill_tables(const RnPoisson *poisson, int *positions, float *eigenvalues) {
    RnDevice *device = poisson->device;
    const RnPoissonAxis *x = &poisson->axes[0], *y = &poisson->axes[1];
    RN_TRY(rn_upload_axis_tables(x, device, positions));
    for (int part = 0; part < 2; part++) {
        for (int column = 0; column < x->modes.pair_count; column++)
            eigenvalues[column] =
                rn_get_axis_eigenvalue(x, positions[column] >> 16 * part & 0xffff);
        rn_write_words(device, poisson->eigenvalues[0],
                       (size_t)part * (size_t)count_padded_columns(poisson), eigenvalues,
                       x->modes.pair_count);
    }

    if (poisson->uses_tridiagonal)
        return RN_OK;
    RN_TRY(rn_upload_axis_tables(y, device, positions));
    for (int position = 0; position < y->modes.fft.point_count; position++)
        eigenvalues[position] = rn_get_axis_eigenvalue(y, position);
    rn_write_words(device, poisson->eigenvalues[1], 0, eigenvalues, y->modes.fft.point_count);
    return RN_OK;
}

RnStatus rn_upload_poisson_tables(RnPoisson *poisson) {
    RnContext *context = poisson->device->context;
    const int max_point_count =
        rn_max_int(poisson->axes[0].modes.fft.point_count, poisson->axes[1].modes.fft.point_count);
    float *eigenvalues =
        rn_allocate(context, (size_t)max_point_count * (sizeof(float) + sizeof(int)));
    if (!eigenvalues)
        return RN_NO_MEMORY;
    const RnStatus status =
        fill_tables(poisson, (int *)(eigenvalues + max_point_count), eigenvalues);
    rn_release(context, eigenvalues);
    return status;
}

// (L - shift) x = gain (1 + smoothing L) source, where `shift` or `smoothing` is zero.
typedef struct Equation {
    double shift, gain, smoothing;
} Equation;

static void transform_columns(const RnPoisson *poisson, Equation equation) {
    const AxisModes *x = &poisson->axes[0].modes, *y = &poisson->axes[1].modes;
    // Separating the rows leaves a factor 2, and so does separating the modes of a column.
    const double normalization = equation.gain * (is_periodic(poisson) ? 0.5 : 0.25);
    launch_solve_columns(
        poisson->device, poisson->column_extent,
        &(SolveColumns){
            .spectrum = poisson->spectrum,
            .eigenvalues_x = poisson->eigenvalues[0],
            .eigenvalues_y = poisson->eigenvalues[1],
            .y = *y,
            .shape = poisson->shape,
            .imaginary_offset = count_padded_columns(poisson),
            .is_periodic = is_periodic(poisson),
            .scale = (float)(normalization / ((double)x->fft.point_count * y->fft.point_count)),
            .smoothing = (float)equation.smoothing,
            .shift = (float)equation.shift});
}

static void eliminate_columns(const RnPoisson *poisson, Equation equation) {
    const RnPoissonAxis *y = &poisson->axes[1];
    const bool is_periodic_y = !y->modes.is_bounded;
    // Separating the rows leaves a factor 2, and so does splitting a periodic column.
    const double scale = 0.5 * equation.gain / poisson->axes[0].modes.fft.point_count;
    const double gain = -1 / ((double)y->weight * y->weight);
    launch_solve_tridiagonal_columns(
        poisson->device, poisson->column_extent,
        &(SolveTridiagonalColumns){.spectrum = poisson->spectrum,
                                   .eigenvalues_x = poisson->eigenvalues[0],
                                   .shape = poisson->shape,
                                   .imaginary_offset = count_padded_columns(poisson),
                                   .row_count = y->modes.fft.point_count,
                                   .is_periodic = is_periodic_y,
                                   .low = y->boundaries[0] == RN_POISSON_DIRICHLET ? 2 : 0,
                                   .high = y->boundaries[1] == RN_POISSON_DIRICHLET ? 2 : 0,
                                   .low_mass = poisson->end_masses[0],
                                   .high_mass = poisson->end_masses[1],
                                   .shift_gain = (float)gain,
                                   .shift_offset = (float)(-gain * equation.shift),
                                   .source_gain = (float)(scale * gain / (1 + is_periodic_y)),
                                   .smoothing = (float)(scale * equation.smoothing)});
}

static void solve_equation(const RnPoisson *poisson, Field source, Equation equation,
                           Field result) {
    const AxisModes *x = &poisson->axes[0].modes;
    launch_transform_rows(poisson->device, poisson->row_extent,
                          &(TransformRows){.source = source,
                                           .form = poisson->row_form,
                                           .spectrum = poisson->spectrum,
                                           .x = *x,
                                           .shape = poisson->shape,
                                           .weight_x = poisson->weight[0],
                                           .weight_y = poisson->weight[1]});
    if (poisson->uses_tridiagonal)
        eliminate_columns(poisson, equation);
    else
        transform_columns(poisson, equation);
    launch_restore_potential_rows(poisson->device, poisson->row_extent,
                                  &(RestorePotentialRows){.potential = result,
                                                          .form = poisson->row_form,
                                                          .spectrum = poisson->spectrum,
                                                          .x = *x,
                                                          .shape = poisson->shape});
    if (poisson->row_form.is_transposed)
        rn_exchange_halo(poisson->device, result);
}

void rn_solve_poisson(const RnPoisson *poisson, Field velocity, double smoothing, Field potential) {
    solve_equation(poisson, velocity, (Equation){.gain = 1, .smoothing = smoothing}, potential);
}

void rn_solve_helmholtz(const RnPoisson *poisson, Field field, double diffusion) {
    const double shift = poisson->length_unit * poisson->length_unit / diffusion;
    solve_equation(poisson, field, (Equation){.shift = shift, .gain = -shift}, field);
}
