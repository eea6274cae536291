// Reference linear systems in f64 on the host, and a multigrid solver on a device to solve them.
#pragma once

#include "solvers/multigrid/multigrid.h"
#include "support/device.h"

enum { SCALE_SLOT, ITERATIONS_SLOT, STEP_TAG = 7 };

typedef struct Grid {
    int cells[3];
    double spacing[3];
    int periodic_axes;
    int dirichlet_sides; // a bit for each side: low x, high x, low y, ...
} Grid;

// Each array has (nx + 1) (ny + 1) (nz + 1) entries, to hold the last faces.
typedef struct System {
    Grid grid;
    bool has_diagonal;
    double *matrix[4], *rhs;
} System;

typedef struct CellIndex {
    int index[3];
} CellIndex;

// NOLINTBEGIN(bugprone-macro-parentheses): c is declared here
#define FOR_EACH_INDEX(grid, c, more)                                                              \
    for (CellIndex c = {{0, 0, 0}}; c.index[2] < (grid).cells[2] + (more); c.index[2]++)           \
        for (c.index[1] = 0; c.index[1] < (grid).cells[1] + (more); c.index[1]++)                  \
            for (c.index[0] = 0; c.index[0] < (grid).cells[0] + (more); c.index[0]++)
// NOLINTEND(bugprone-macro-parentheses)

static inline int get_linear_index(Grid grid, CellIndex c) {
    return c.index[0] + (grid.cells[0] + 1) * (c.index[1] + (grid.cells[1] + 1) * c.index[2]);
}

static inline double *allocate_values(Grid grid) {
    const CellIndex final_norm = {{grid.cells[0], grid.cells[1], grid.cells[2]}};
    return allocate_for_test((size_t)get_linear_index(grid, final_norm) + 1, sizeof(double));
}

static inline int count_axes(Grid grid) {
    return grid.cells[2] > 1 ? 3 : 2;
}

static inline CellIndex offset_index(Grid grid, CellIndex c, int axis, int step) {
    c.index[axis] += step;
    if (grid.periodic_axes >> axis & 1)
        c.index[axis] = (c.index[axis] + grid.cells[axis]) % grid.cells[axis];
    return c;
}

// The open fraction of the low face of `c` along `axis`.
typedef double OpenFraction(Grid grid, CellIndex c, int axis);

static inline System create_system(Grid grid, OpenFraction *open_fraction) {
    System system = {.grid = grid, .rhs = allocate_values(grid)};
    double min_spacing = INFINITY;
    for (int axis = 0; axis < count_axes(grid); axis++)
        min_spacing = fmin(min_spacing, grid.spacing[axis]);
    for (int channel = 0; channel < 4; channel++)
        system.matrix[channel] = allocate_values(grid);
    for (int axis = 0; axis < count_axes(grid); axis++) {
        FOR_EACH_INDEX(grid, c, 1) {
            double weight = pow(min_spacing / grid.spacing[axis], 2);
            if (!(grid.periodic_axes >> axis & 1) && c.index[axis] % grid.cells[axis] == 0)
                weight *= 2 * (grid.dirichlet_sides >> (2 * axis + (c.index[axis] > 0)) & 1);
            system.matrix[MATRIX_X + axis][get_linear_index(grid, c)] =
                (float)(weight * (open_fraction ? open_fraction(grid, c, axis) : 1));
        }
    }
    return system;
}

// Returns (A x)[c], and the diagonal entry of row c.
static inline double apply_matrix(const System *system, const double *x, CellIndex c,
                                  double *diagonal_entry) {
    const Grid grid = system->grid;
    const int centre = get_linear_index(grid, c);
    *diagonal_entry = system->matrix[MATRIX_DIAGONAL][centre];
    double sum = *diagonal_entry * x[centre];
    for (int axis = 0; axis < count_axes(grid); axis++) {
        for (int step = -1; step <= 1; step += 2) {
            const CellIndex neighbour = offset_index(grid, c, axis, step);
            const double weight =
                system->matrix[MATRIX_X + axis]
                              [step < 0 ? centre : get_linear_index(grid, neighbour)];
            const bool is_inside =
                neighbour.index[axis] >= 0 && neighbour.index[axis] < grid.cells[axis];
            sum += weight * (x[centre] - (is_inside ? x[get_linear_index(grid, neighbour)] : 0));
            *diagonal_entry += weight;
        }
    }
    return sum;
}

// Sets b = A x for a smooth x plus noise, so that singular systems are compatible.
static inline void manufacture_rhs(System *system, double amplitude) {
    const Grid grid = system->grid;
    double *x = allocate_values(grid), diagonal_entry;
    FOR_EACH_INDEX(grid, c, 0) {
        double wave = 4;
        for (int axis = 0; axis < count_axes(grid); axis++)
            wave *= cos(TAU * c.index[axis] / grid.cells[axis] + axis);
        x[get_linear_index(grid, c)] = amplitude * (wave + generate_noise());
    }
    FOR_EACH_INDEX(grid, c, 0) {
        system->rhs[get_linear_index(grid, c)] = (float)apply_matrix(system, x, c, &diagonal_entry);
    }
}

typedef struct Solver {
    RnStorage storage;
    RnMultigrid multigrid;
    RnPcgOptions options;
} Solver;

static inline Solver *create_solver(RnContext *context, Grid grid) {
    Solver *solver = allocate_for_test(1, sizeof *solver);
    solver->storage.device = get_test_device(context);
    solver->options = (RnPcgOptions){.relative_tolerance = 1e-5f,
                                     .absolute_tolerance = 1e30f,
                                     .scale_slot = SCALE_SLOT,
                                     .iterations_slot = ITERATIONS_SLOT,
                                     .computes_mean = true,
                                     .step_tag = STEP_TAG};
    rn_reserve_multigrid(&solver->multigrid, grid.cells, grid.spacing, grid.periodic_axes,
                         &solver->storage);
    rn_reserve_array(&solver->storage, &solver->options.results, 2);
    rn_reserve_array(&solver->storage, &solver->options.error_flag, 2);
    assert_ok(context, rn_storage_allocate(&solver->storage));
    rn_write_words(solver->storage.device, solver->options.results, SCALE_SLOT, &(float){1}, 1);
    return solver;
}

static inline int get_field_word(Field field, Grid grid, CellIndex c) {
    return field.origin + (c.index[1] + c.index[2] * (grid.cells[1] + 1)) * field.pitch +
           c.index[0];
}

static inline int count_array_words(Field field) {
    return field.origin + (field.ny + field.ghost_rows - 1) * field.pitch + field.pitch;
}

// Writes the non-null channels, and large random values wherever the solver must not read.
static inline void write_field(RnDevice *device, Field field, Grid grid, double *const *channels) {
    float *words = allocate_for_test((size_t)count_array_words(field), sizeof *words);
    for (int k = 0; k < count_array_words(field); k++)
        words[k] = (float)(1e20 * generate_noise());
    for (int channel = 0; channel < field.channels; channel++) {
        FOR_EACH_INDEX(grid, c, 1) {
            bool is_used = channels[channel] != nullptr;
            for (int axis = 0; axis < 3; axis++) {
                const bool has_face =
                    channel == MATRIX_X + axis && (axis == 0 || !(grid.periodic_axes >> axis & 1));
                is_used &= c.index[axis] < grid.cells[axis] + has_face;
            }
            if (is_used)
                words[get_field_word(field, grid, c) + channel * field.channel_stride] =
                    (float)channels[channel][get_linear_index(grid, offset_index(grid, c, 0, 0))];
        }
    }
    rn_write_words(device, field.data, 0, words, count_array_words(field));
}

typedef struct SolveResult {
    double *x;
    const float *words;       // of the solution's field
    double relative_residual; // max |b - A x| / max |b| over active cells, in f64
    int iterations;
    float mean;
    const int *error_flag;
} SolveResult;

static inline SolveResult solve_with(Solver *solver, const System *system) {
    RnMultigrid *multigrid = &solver->multigrid;
    RnDevice *device = solver->storage.device;
    const Grid grid = system->grid;
    double *const matrix[4] = {system->has_diagonal ? system->matrix[0] : nullptr,
                               system->matrix[1], system->matrix[2], system->matrix[3]};
    double *const no_channels[4] = {nullptr}, *const rhs[4] = {system->rhs};
    write_field(device, multigrid->matrix, grid, matrix);
    write_field(device, multigrid->rhs, grid, rhs);
    write_field(device, multigrid->solution, grid, no_channels);
    write_field(device, multigrid->scratch, grid, no_channels);
    rn_build_multigrid_levels(multigrid, system->has_diagonal);
    rn_solve_multigrid(multigrid, &solver->options);

    SolveResult result = {
        .x = allocate_values(grid),
        .words =
            read_array(device, multigrid->solution.data, count_array_words(multigrid->solution)),
        .iterations =
            (int)((float *)read_array(device, solver->options.results, 2))[ITERATIONS_SLOT],
        .mean = ((float *)read_array(device, multigrid->pcg.scalars, PCG_SCALAR_COUNT))[PCG_MEAN],
        .error_flag = read_array(device, solver->options.error_flag, 2)};
    FOR_EACH_INDEX(grid, c, 0) {
        result.x[get_linear_index(grid, c)] =
            result.words[get_field_word(multigrid->solution, grid, c)];
    }
    double initial_norm = 0, final_norm = 0, diagonal_entry;
    FOR_EACH_INDEX(grid, c, 0) {
        const double b = system->rhs[get_linear_index(grid, c)];
        const double residual = fabs(b - apply_matrix(system, result.x, c, &diagonal_entry));
        assert_true(isfinite(result.x[get_linear_index(grid, c)]));
        if (diagonal_entry == 0) {
            assert_true(result.x[get_linear_index(grid, c)] == 0);
            continue;
        }
        initial_norm = fmax(initial_norm, fabs(b));
        final_norm = fmax(final_norm, residual);
    }
    result.relative_residual = initial_norm > 0 ? final_norm / initial_norm : 0;
    return result;
}

static inline SolveResult solve_system(RnContext *context, const System *system) {
    Solver *solver = create_solver(context, system->grid);
    const SolveResult result = solve_with(solver, system);
    rn_storage_release(&solver->storage);
    return result;
}

// A cylinder or sphere whose diameter is a quarter of the height, with cut faces at its surface.
static inline double open_fraction_around_ball(Grid grid, CellIndex c, int axis) {
    double distance_squared = 0;
    for (int k = 0; k < count_axes(grid); k++)
        distance_squared += pow(c.index[k] + 0.5 * (k != axis) - 0.49 * grid.cells[k ? k : 1], 2);
    const double fraction = fmin(1, 0.5 + sqrt(distance_squared) - grid.cells[1] / 8.0);
    return fraction < 0.005 ? 0 : fraction;
}

// A wall one face thick, aligned with no coarse face, across seven eighths of the height.
static inline double open_fraction_around_wall(Grid grid, CellIndex c, int axis) {
    return !(axis == 0 && c.index[0] == (grid.cells[0] / 3 | 1) &&
             c.index[1] < grid.cells[1] * 7 / 8);
}
