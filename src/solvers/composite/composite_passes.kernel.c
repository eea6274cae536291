// The composite grid as a PCG operator. Its matrix is never singular.
#include "solvers/composite/operator.kernel.h"
#include "solvers/pcg/pass.kernel.h"

// The rows and columns of one invocation. `span` invocations share a row, and the others take
// further rows.
typedef struct InvocationRange {
    int first_row, end_row, row_step, first_column, column_step;
} InvocationRange;

// See is_band_empty.
KERNEL_FUNCTION Partials skip_empty_band(Partials partials, LevelMatrix matrix, Workgroup group) {
    const int first = group.index * partials.rows_per_band,
              end = min_int(first + partials.rows_per_band, matrix.shape.row_count);
    bool is_empty = WORKGROUP_SIZE == 1;
    for (int row = first; is_empty && row < end; row++) {
        const ColumnSpan span =
            load_column_span(get_level_table(matrix.shape), matrix.weights, row);
        is_empty = span.first >= span.end;
    }
    return skip_band_if(is_empty, partials, group);
}

// Begins the pass, and returns this invocation's part of the band: none if is_enabled is false.
// WGSL's uniformity analysis rejects a data-dependent return before a barrier.
KERNEL_FUNCTION InvocationRange begin_band(Partials partials, LevelShape shape, Workgroup group,
                                           bool is_enabled) {
    begin_pcg_pass(partials, group);
    const int first = group.index * partials.rows_per_band;
    const int invocations_per_row = min_int(WORKGROUP_SIZE, shape.span);
    return (InvocationRange){
        first + group.invocation_index / invocations_per_row,
        bool_to_int(is_enabled) * min_int(first + partials.rows_per_band, shape.row_count),
        WORKGROUP_SIZE / invocations_per_row, group.invocation_index % invocations_per_row * LANES,
        invocations_per_row * LANES};
}

// The invocation's columns that may be stored. They do not depend on which others are.
KERNEL_FUNCTION ColumnSpan get_invocation_span(LevelMatrix matrix, InvocationRange range, int row) {
    const ColumnSpan span = load_column_span(get_level_table(matrix.shape), matrix.weights, row);
    if (span.first >= span.end)
        return span;
    return (ColumnSpan){(span.first & -range.column_step) + range.first_column,
                        min_int(span.end, matrix.shape.x.cells)};
}

KERNEL_FUNCTION int get_composite_lane(LevelMatrix matrix, CompositeCell composite) {
    const int span = matrix.shape.span;
    return (composite.index.row * span + (composite.index.i & (span - 1))) & (VIRTUAL_LANES - 1);
}

// Stores r and the first sweep from it. Returns |r| per fine cell.
KERNEL_FUNCTION Real store_residual(CompositeCell composite, int slot, Real value, Real relaxation,
                                    Field residual, Field x_scratch) {
    const Real r = zero_unless(relaxation > 0.0f, value);
    store_vector_slot(composite, residual, slot, r);
    store_vector_slot(composite, x_scratch, slot, r * relaxation);
    if (slot == COARSE_SLOT)
        return 0.125f * abs_real(r);
    return abs_real(r);
}

KERNEL_FUNCTION Real load_relaxation(CompositeCell composite, LevelMatrix matrix, int slot) {
    return matrix.shape.omega_small * load_matrix_slot(composite, COMPOSITE_INVERSE_DIAGONAL, slot);
}

KERNEL_FUNCTION void prefetch_relaxation(CompositeCell composite) {
    prefetch_matrix(composite, composite.matrix_rows.centre,
                    COMPOSITE_INVERSE_DIAGONAL * CHILD_COUNT, CHILD_COUNT);
}

// Returns max |r| over the slots that `composite` uses.
KERNEL_FUNCTION Real start_slots(const StartComposite *args, CompositeCell composite) {
    prefetch_relaxation(composite);
    prefetch_vector(composite, args->residual);
    prefetch_vector(composite, args->x_scratch);
    const CellGroup rhs = load_vector_group(composite, args->residual);
    CellGroup relaxation;
    UNROLLED
    for (int m = 0; m < GROUP_SLOT_COUNT; m++)
        relaxation.slot[m] = load_relaxation(composite, args->matrix, m);
    Real norm = splat(0.0f);
    UNROLLED
    for (int m = 0; m < GROUP_SLOT_COUNT; m++)
        if (is_slot_used(composite, m))
            norm = max_real(norm, get_initial_abs_residual(
                                      store_residual(composite, m, rhs.slot[m], relaxation.slot[m],
                                                     args->residual, args->x_scratch)));
    return norm;
}

// x = 0 also in the cells that are not unknowns.
KERNEL_FUNCTION void start_cell(const StartComposite *args, Workgroup group,
                                CompositeCell composite) {
    const bool has_fine_cells = any_lane((composite.flags & COMPOSITE_IS_COARSE) == 0) &&
                                get_child_offset(args->solution, composite.index) >= 0;
    if (!is_group_stored(args->solution, composite.index))
        return;
    const int lane = get_composite_lane(args->matrix, composite);
    if (is_slot_used(composite, 0))
        accumulate_residual_norm(group, lane,
                                 start_slots(args, assume_usage(composite, USES_CHILDREN)));
    if (is_slot_used(composite, COARSE_SLOT))
        accumulate_residual_norm(group, lane,
                                 start_slots(args, assume_usage(composite, USES_COARSE_SLOT)));
    store_vector_slot(composite, args->solution, COARSE_SLOT, splat(0.0f));
    if (has_fine_cells)
        store_vector_group(assume_usage(composite, USES_CHILDREN), args->solution,
                           splat_group(splat(0.0f)));
}

WORKGROUP_KERNEL start_composite(const StartComposite *args, Workgroup group) {
    const Partials partials = skip_empty_band(args->partials, args->matrix, group);
    const InvocationRange range = begin_band(partials, args->matrix.shape, group, true);
    for (int j = range.first_row; j < range.end_row; j += range.row_step) {
        const ColumnSpan span = get_invocation_span(args->matrix, range, j);
        for (int i = span.first; i < span.end; i += range.column_step)
            start_cell(args, group,
                       load_composite_cell(args->matrix, args->residual, (Index3){i, j, 0}));
    }
    reduce_workgroup(partials, group);
}

KERNEL_FUNCTION void measure_slots(CompositeCell composite, const MeasureComposite *args,
                                   Workgroup group) {
    const float scale = load_float(args->partials.values, PCG_INVERSE_INITIAL_NORM);
    prefetch_vector(composite, args->residual);
    prefetch_vector(composite, args->applied);
    const Product z = apply_composite(composite, make_operand(args->preconditioned));
    const CellGroup r = load_vector_group(composite, args->residual);
    DotProducts sums = {splat(0.0f), splat(0.0f)};
    UNROLLED
    for (int m = 0; m < GROUP_SLOT_COUNT; m++)
        if (is_slot_used(composite, m))
            sums = add_dot_terms(sums, scale, r.slot[m], z.values.slot[m], z.applied.slot[m]);
    store_vector_group(composite, args->applied, z.applied);
    accumulate_dot_products(group, get_composite_lane(args->matrix, composite), sums);
}

WORKGROUP_KERNEL measure_composite(const MeasureComposite *args, Workgroup group) {
    const Partials partials = skip_empty_band(args->partials, args->matrix, group);
    const InvocationRange range =
        begin_band(partials, args->matrix.shape, group, is_solver_running(args->partials.values));
    for (int j = range.first_row; j < range.end_row; j += range.row_step) {
        const ColumnSpan span = get_invocation_span(args->matrix, range, j);
        for (int i = span.first; i < span.end; i += range.column_step) {
            const CompositeCell composite =
                load_composite_cell(args->matrix, args->residual, (Index3){i, j, 0});
            if (composite.usage == USES_CHILDREN)
                measure_slots(assume_usage(composite, USES_CHILDREN), args, group);
            else if (composite.usage == USES_COARSE_SLOT)
                measure_slots(assume_usage(composite, USES_COARSE_SLOT), args, group);
            else if (composite.usage == USES_ALL_SLOTS)
                measure_slots(assume_usage(composite, USES_ALL_SLOTS), args, group);
        }
    }
    reduce_workgroup(partials, group);
}

// One slot after the update. A p follows the recurrence of p, so the update applies no operator.
typedef struct UpdatedSlot {
    Real p, applied, x, r, relaxation;
} UpdatedSlot;

// The row of `directions` that holds a quantity of a slot.
KERNEL_FUNCTION int get_direction_row(int quantity, int slot) {
    if (slot == COARSE_SLOT)
        return quantity;
    return quantity * CHILD_COUNT + slot;
}

// In the first iteration, the old direction is stale and must only be finite.
KERNEL_FUNCTION UpdatedSlot update_slot(const UpdateComposite *args, CompositeCell composite,
                                        PcgUpdate update, Field directions, int slot) {
    const Real p =
        load_vector_slot(composite, args->preconditioned, slot) +
        update.beta * load_cell(directions, 0, get_direction_row(COMPOSITE_DIRECTION, slot));
    const Real applied =
        load_vector_slot(composite, args->x_scratch, slot) +
        update.beta *
            load_cell(directions, 0, get_direction_row(COMPOSITE_APPLIED_DIRECTION, slot));
    return (UpdatedSlot){p, applied,
                         load_vector_slot(composite, args->solution, slot) + update.alpha * p,
                         load_vector_slot(composite, args->residual, slot) - update.alpha * applied,
                         load_relaxation(composite, args->matrix, slot)};
}

// Returns |r| per fine cell.
KERNEL_FUNCTION Real store_updated_slot(const UpdateComposite *args, CompositeCell composite,
                                        Field directions, int slot, UpdatedSlot updated) {
    store_cell(directions, 0, get_direction_row(COMPOSITE_DIRECTION, slot), updated.p);
    store_cell(directions, 0, get_direction_row(COMPOSITE_APPLIED_DIRECTION, slot),
               updated.applied);
    store_vector_slot(composite, args->solution, slot, updated.x);
    return store_residual(composite, slot, updated.r, updated.relaxation, args->residual,
                          args->x_scratch);
}

// A GPU would wait for each load that follows a store, so it updates several children at a time.
KERNEL_FUNCTION Real update_children(const UpdateComposite *args, CompositeCell composite,
                                     PcgUpdate update, Field directions) {
    const int direction_channels = COMPOSITE_DIRECTION_COUNT * CHILD_COUNT;
    prefetch_channels(composite, directions, direction_channels, 0, direction_channels);
    prefetch_relaxation(composite);
    prefetch_vector(composite, args->preconditioned);
    prefetch_vector(composite, args->x_scratch);
    prefetch_vector(composite, args->solution);
    prefetch_vector(composite, args->residual);
    Real norm = splat(0.0f);
    for (int batch = 0; batch < CHILD_COUNT / LOADS_IN_FLIGHT; batch++) {
        UpdatedSlot updated[CHILD_COUNT];
        for (int k = 0; k < LOADS_IN_FLIGHT; k++)
            updated[k] =
                update_slot(args, composite, update, directions, batch * LOADS_IN_FLIGHT + k);
        for (int k = 0; k < LOADS_IN_FLIGHT; k++)
            norm = max_real(norm, store_updated_slot(args, composite, directions,
                                                     batch * LOADS_IN_FLIGHT + k, updated[k]));
    }
    return norm;
}

LANE_KERNEL update_composite(const UpdateComposite *args, Index2 idx) {
    if (can_skip_stored_cell(args->matrix, idx))
        return;
    const PcgUpdate update = load_pcg_update(args->scalars);
    const CompositeCell composite = load_stored_cell(args->matrix, args->preconditioned, idx);
    const GroupIndex p = composite.index;
    const Field child_directions =
        view_children(composite, args->direction, get_child_offset(args->direction, p) + p.i);
    if (update.alpha == 0.0f || composite.usage == USES_NO_SLOTS)
        return;
    Real norm = splat(0.0f);
    if (is_slot_used(composite, 0))
        norm = update_children(args, composite, update, child_directions);
    if (is_slot_used(composite, COARSE_SLOT)) {
        const Field directions =
            view_children(composite, get_slot_row(args->direction, 0, COARSE_SLOT, p), p.i);
        norm = max_real(norm, store_updated_slot(
                                  args, composite, directions, COARSE_SLOT,
                                  update_slot(args, composite, update, directions, COARSE_SLOT)));
    }
    report_residual(args->scalars, update, norm);
}
