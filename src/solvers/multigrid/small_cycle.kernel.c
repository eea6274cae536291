// The V(2,2) cycle over all small levels, with their iterates in workgroup memory. The first half
// of that memory holds x, and the second the iterate between two sweeps, or the residual.
#include "solvers/multigrid/small_table.kernel.h"
#include "solvers/pcg/updates.kernel.h"

KERNEL_FUNCTION Real load_channel(const CycleSmallLevels *args, int channel, int cell) {
    return load(args->table, get_table_word(channel, cell));
}

KERNEL_FUNCTION Ints load_indices(const CycleSmallLevels *args, int channel, int cell) {
    return load_ints(args->table, get_table_word(channel, cell));
}

// b - A v, for the iterate v that starts at word `source`.
KERNEL_FUNCTION Real compute_small_residual(const CycleSmallLevels *args, Workgroup group,
                                            int source, int cell) {
    const Real v = load_shared(group, source + cell);
    Real applied = splat(0.0f);
    if (args->form.has_diagonal != 0)
        applied = load_channel(args, SMALL_DIAGONAL, cell) * v;
    for (int axis = 0; axis < 3; axis++) {
        if (has_axis(args->form, axis)) {
            const Ints neighbours = load_indices(args, SMALL_NEIGHBOURS + axis, cell);
            applied += load_channel(args, SMALL_WEIGHTS + 2 * axis, cell) *
                           (v - gather_shared(group, source + (neighbours & 0xffff))) +
                       load_channel(args, SMALL_WEIGHTS + 2 * axis + 1, cell) *
                           (v - gather_shared(group, source + (neighbours >> 16)));
        }
    }
    return load(args->all_rhs, cell) - applied;
}

// A Jacobi sweep from one half of workgroup memory into the other. If omega is 0, it stores the
// residual instead.
KERNEL_PHASE void sweep_small_level(const CycleSmallLevels *args, Workgroup group, SmallLevel level,
                                    int source, float omega) {
    for (int cell = get_first_cell(level, group); cell < level.end_cell;
         cell += WORKGROUP_SIZE * LANES) {
        const Real inverse = load_channel(args, SMALL_INVERSE_DIAGONAL, cell);
        Real value = compute_small_residual(args, group, source, cell);
        if (omega != 0.0f)
            value = load_shared(group, source + cell) + value * (omega * inverse);
        store_shared(group, args->cell_count - source + cell, zero_unless(inverse > 0.0f, value));
    }
    workgroup_barrier();
}

KERNEL_FUNCTION Real sum_child_residuals(const CycleSmallLevels *args, Workgroup group, int cell) {
    const Ints steps = load_indices(args, SMALL_CHILD_STEPS, cell);
    Children children;
    children.first = args->cell_count + load_indices(args, SMALL_SOURCE, cell);
    children.steps[0] = steps & 1;
    children.steps[1] = (steps & 0xffff) >> 1;
    children.steps[2] = steps >> 16;
    Real sum = splat(0.0f);
    for (int child = 0; child < 8; child++)
        if (has_axis(args->form, child / 4 * 2))
            sum += zero_unless(has_child(children, child),
                               gather_shared(group, get_child(children, child)));
    return sum;
}

// Finds the right-hand side, which only this invocation will read, and makes the sweep from x = 0.
KERNEL_FUNCTION void begin_small_level(const CycleSmallLevels *args, Workgroup group,
                                       SmallLevel level, bool is_first) {
    for (int cell = get_first_cell(level, group); cell < level.end_cell;
         cell += WORKGROUP_SIZE * LANES) {
        const Real inverse = load_channel(args, SMALL_INVERSE_DIAGONAL, cell);
        Real rhs;
        if (is_first)
            rhs = gather(args->rhs.data, args->rhs.origin + load_indices(args, SMALL_SOURCE, cell));
        else
            rhs = sum_child_residuals(args, group, cell);
        store(args->all_rhs, cell, rhs);
        store_shared(group, args->cell_count + cell,
                     zero_unless(inverse > 0.0f, rhs * (level.omega_small * inverse)));
    }
    workgroup_barrier();
}

KERNEL_FUNCTION void add_parent_corrections(const CycleSmallLevels *args, Workgroup group,
                                            SmallLevel level) {
    for (int cell = get_first_cell(level, group); cell < level.end_cell;
         cell += WORKGROUP_SIZE * LANES)
        store_shared(group, cell,
                     load_shared(group, cell) +
                         gather_shared(group, load_indices(args, SMALL_PARENT, cell)));
    workgroup_barrier();
}

WORKGROUP_KERNEL cycle_small_levels(const CycleSmallLevels *args, Workgroup group) {
    const SmallLevel first = load_small_level(args->table, 0);
    if (!workgroup_uniform_condition(is_solver_running(args->scalars)))
        return;
    const int scratch = args->cell_count, last = args->level_count - 1;
    if (group.invocation_index == 0) {
        store_shared(group, 0, splat(0.0f));
        store_shared(group, scratch, splat(0.0f));
    }
    for (int index = 0; index <= last; index++) {
        const SmallLevel level = load_small_level(args->table, index);
        begin_small_level(args, group, level, index == 0);
        sweep_small_level(args, group, level, scratch, level.omega_large);
        if (index < last)
            sweep_small_level(args, group, level, 0, 0.0f);
    }
    for (int index = last - 1; index >= 0; index--) {
        const SmallLevel level = load_small_level(args->table, index);
        add_parent_corrections(args, group, level);
        sweep_small_level(args, group, level, 0, level.omega_large);
        sweep_small_level(args, group, level, scratch, level.omega_small);
    }
    for (int cell = get_first_cell(first, group); cell < first.end_cell;
         cell += WORKGROUP_SIZE * LANES)
        scatter_ints(args->x.data, args->x.origin + load_indices(args, SMALL_SOURCE, cell),
                     to_bits(load_shared(group, cell)), iota(cell) < first.end_cell);
}
