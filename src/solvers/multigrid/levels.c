// The multigrid hierarchy: the shapes of the levels and their storage.
#include "solvers/multigrid/levels.h"

#include <assert.h>
#include <math.h>

#include "solvers/multigrid/small_levels_kernels.h"

// The small levels gather their neighbours, which suits a CPU only where rows would not fill
// vectors.
static constexpr int MAX_SMALL_CPU_CELLS = 128;
// Up to this total, a single GPU workgroup is faster than the dispatches that it replaces.
static constexpr int MAX_SMALL_GPU_CELLS = 5568;
// Of the small levels to whole blocks, and of their workgroup memory to whole steps.
static constexpr int MAX_PADDING_CELLS = 576;

// A sparse row may store few of its columns, so a longer span would leave invocations idle.
static constexpr int MAX_SPAN = 64;

static LevelAxis *get_level_axis(LevelShape *shape, int axis) {
    return axis == 0 ? &shape->x : axis == 1 ? &shape->y : &shape->z;
}

static int64_t count_cells(const LevelShape *shape) {
    return (int64_t)shape->x.cells * shape->y.cells * shape->z.cells;
}

// Sets the cell counts of `coarse` from `fine`. An odd count leaves a narrower last cell.
static void coarsen_shape(LevelShape *fine, LevelShape *coarse) {
    for (int axis = 0; axis < 3; axis++) {
        const LevelAxis fine_axis = *get_level_axis(fine, axis);
        LevelAxis *coarse_axis = get_level_axis(coarse, axis);
        coarse_axis->cells = (fine_axis.cells + fine_axis.shift) >> fine_axis.shift;
        coarse_axis->last_width =
            fine_axis.shift ? (fine_axis.last_width + (fine_axis.cells % 2 ? 0.0f : 1.0f)) / 2
                            : fine_axis.last_width;
    }
}

// Semi-coarsening: coarsens the axes with the smallest spacing, so that cells become nearly
// isotropic. The Jacobi weights are the inverse Chebyshev roots on [min_eigenvalue, 2], the modes
// that the next level cannot represent.
static void choose_coarsening(LevelShape *shape, double spacing[3], int self_coupled,
                              bool coarsens_all_axes) {
    double coupling[3], max_coupling = 0, total_coupling = 0;
    for (int axis = 0; axis < 3; axis++) {
        const bool is_coupled =
            get_level_axis(shape, axis)->cells > 1 || (self_coupled >> axis & 1);
        coupling[axis] = is_coupled ? 1 / (spacing[axis] * spacing[axis]) : 0;
        max_coupling = fmax(max_coupling, coupling[axis]);
        total_coupling += coupling[axis];
    }
    double min_eigenvalue = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (coupling[axis] <= max_coupling / 2 && !coarsens_all_axes)
            continue;
        get_level_axis(shape, axis)->shift = 1;
        spacing[axis] *= 2;
        min_eigenvalue = fmin(min_eigenvalue, coupling[axis] / total_coupling);
    }
    min_eigenvalue += 0.15; // empirical: conjugate gradients remove the smoothest of those modes
    const double middle = (2 + min_eigenvalue) / 2, offset = (2 - min_eigenvalue) / 2 * sqrt(0.5);
    shape->omega_small = (float)(1 / (middle + offset));
    shape->omega_large = (float)(1 / (middle - offset));
}

static void set_finest_cells(RnMultigrid *multigrid, const int cells[3]) {
    for (int axis = 0; axis < 3; axis++) {
        get_level_axis(multigrid->shapes, axis)->cells = cells[axis];
        get_level_axis(multigrid->shapes, axis)->last_width = 1;
    }
}

// Coarsens down to one cell. A composite level, which every 3D hierarchy starts with, coarsens
// along all axes.
static void choose_levels(RnMultigrid *multigrid, const int cells[3], const double spacing[3]) {
    double level_spacing[3] = {spacing[0], spacing[1], spacing[2]};
    LevelShape *shapes = multigrid->shapes;
    set_finest_cells(multigrid, cells);
    int level = 0;
    do {
        assert(level + 1 < RN_MAX_LEVEL_COUNT);
        choose_coarsening(&shapes[level], level_spacing,
                          level == 0 ? multigrid->form.periodic_axes : 0,
                          level == 0 && multigrid->form.is_3d);
        coarsen_shape(&shapes[level], &shapes[level + 1]);
        level++;
    } while (count_cells(&shapes[level]) > 1);
    multigrid->level_count = level + 1;
    shapes[level].omega_large = 1; // which solves exactly
}

// The finest level is never a small level. Each cell takes two words of workgroup memory.
static int find_first_small_level(const RnMultigrid *multigrid) {
    const RnDevice *device = multigrid->device;
    const int max_cells =
        device->capabilities.has_parallel_invocations
            ? rn_min_int(MAX_SMALL_GPU_CELLS, device->max_shared_words / 2 - MAX_PADDING_CELLS)
            : MAX_SMALL_CPU_CELLS;
    int level = multigrid->level_count - 1;
    int64_t total = 1;
    while (level > 1 && multigrid->level_count - level < MAX_SMALL_LEVELS &&
           (total += count_cells(&multigrid->shapes[level - 1])) <= max_cells)
        level--;
    return level;
}

void rn_lay_out_levels(RnMultigrid *multigrid, const int cells[3]) {
    set_finest_cells(multigrid, cells);
    for (int level = 0; level < multigrid->level_count; level++) {
        LevelShape *shape = &multigrid->shapes[level];
        if (level > 0)
            coarsen_shape(shape - 1, shape);
        const int rows_per_layer = shape->y.cells + 1;
        shape->row_count = rows_per_layer * shape->z.cells - 1;
        shape->face_row_count = rows_per_layer * (shape->z.cells + multigrid->form.is_3d);
        shape->span = RN_MAX_VECTOR_WIDTH;
        while (shape->span < rn_min_int(shape->x.cells, MAX_SPAN))
            shape->span *= 2;
    }
}

void rn_choose_levels(RnMultigrid *multigrid, const int max_cells[3], const double spacing[3],
                      RnDevice *device) {
    multigrid->device = device;
    choose_levels(multigrid, max_cells, spacing);
    multigrid->first_small_level = find_first_small_level(multigrid);
    rn_lay_out_levels(multigrid, max_cells);
}

void rn_reserve_levels(RnMultigrid *multigrid, RnStorage *storage) {
    for (int level = 1; level <= multigrid->first_small_level; level++) {
        const LevelShape *shape = &multigrid->shapes[level];
        RnLevelFields *coarse = &multigrid->coarse[level];
        Field *const fields[] = {&coarse->matrix, &coarse->rhs, &coarse->x_scratch, &coarse->x};
        for (int k = 0; k < RN_COUNT(fields); k++) {
            const int channels = k ? 1 : MATRIX_Z + multigrid->form.is_3d;
            if (coarse->blocks)
                rn_add_sparse_field(coarse->blocks, fields[k], channels, RN_SPARSE_SCRATCH,
                                    nullptr);
            else
                rn_reserve_field(storage, fields[k], shape->x.cells, shape->face_row_count,
                                 channels, 0);
        }
    }
    rn_reserve_small_levels(multigrid, storage);
}
