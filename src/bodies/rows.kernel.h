// For kernels in which a workgroup visits the cells or the coupling rows of one body. Their extent
// is rn_get_body_workgroup_extent. Every invocation must make the calls that have a barrier.
#pragma once

#include "bodies/coupling_kernels.h"
#include "bodies/table.kernel.h"
#include "grid/grid3.kernel.h"

// ---- Sums ----
//
// Each quantity has a word of workgroup memory for each virtual lane. A CPU has CPU_SUM_LANES of
// them at any vector width, and a GPU one for each invocation.

KERNEL_FUNCTION int count_sum_lanes(void) {
    if (WORKGROUP_SIZE == 1)
        return CPU_SUM_LANES;
    return WORKGROUP_SIZE;
}

// It has a barrier.
KERNEL_FUNCTION void clear_sums(Workgroup group, int quantity_count) {
    workgroup_barrier();
    for (int word = group.invocation_index * LANES; word < quantity_count * count_sum_lanes();
         word += WORKGROUP_SIZE * LANES)
        store_shared(group, word, splat(0.0f));
}

KERNEL_FUNCTION void add_to_sum(Workgroup group, int quantity, int lane, Real value) {
    const int word = quantity * count_sum_lanes() + lane;
    store_shared(group, word, load_shared(group, word) + value);
}

// Reduces each quantity to CPU_SUM_LANES words, for get_sum. It has barriers.
KERNEL_FUNCTION void finish_sums(Workgroup group, int quantity_count) {
    workgroup_barrier();
    for (int item = group.invocation_index;
         item < quantity_count * CPU_SUM_LANES && WORKGROUP_SIZE > 1; item += WORKGROUP_SIZE) {
        const int first = item / CPU_SUM_LANES * count_sum_lanes() + item % CPU_SUM_LANES;
        Real sum = splat(0.0f);
        for (int lane = 0; lane < count_sum_lanes(); lane += CPU_SUM_LANES)
            sum += load_shared(group, first + lane);
        store_shared(group, first, sum);
    }
    workgroup_barrier();
}

KERNEL_FUNCTION float get_sum(Workgroup group, int quantity) {
    const int first = quantity * count_sum_lanes();
    float sum = 0.0f;
    UNROLLED
    for (int lane = 0; lane < 4; lane++)
        sum += first_lane(
            (load_shared(group, first + lane) + load_shared(group, first + lane + 4)) +
            (load_shared(group, first + lane + 8) + load_shared(group, first + lane + 12)));
    return sum;
}

// ---- The cells of a box ----

// The workgroup takes `item_count` aligned vectors, WORKGROUP_SIZE at a time:
//     for (int first = 0; first < scan.item_count; first += WORKGROUP_SIZE)
//         const ScannedCells cells = get_scanned_cells(scan, group, first);
typedef struct BoxScan {
    Box3 box;
    int first_column, vectors_per_row, item_count;
    int lane_origin; // the column of virtual lane 0
} BoxScan;

typedef struct ScannedCells {
    Index3 index; // a row of the box, even if no lane is in it
    Mask is_in_box;
    int lane; // for add_to_sum
} ScannedCells;

// Its vectors are aligned to the column `lane_origin`, which saves some in a narrow box.
KERNEL_FUNCTION BoxScan begin_shifted_box_scan(Box3 box, int lane_origin) {
    const int first_column = lane_origin + ((box.first[0] - lane_origin) & -LANES),
              vectors_per_row = (box.end[0] - first_column + LANES - 1) / LANES;
    int item_count = 0;
    if (box.end[0] > box.first[0] && box.end[1] > box.first[1] && box.end[2] > box.first[2])
        item_count = vectors_per_row * (box.end[1] - box.first[1]) * (box.end[2] - box.first[2]);
    return (BoxScan){box, first_column, vectors_per_row, item_count, lane_origin};
}

// The box must not have negative indices.
KERNEL_FUNCTION BoxScan begin_box_scan(Box3 box) {
    return begin_shifted_box_scan(box, 0);
}

// The bound for a loop that has a barrier. A browser's uniformity analysis treats a struct as one
// value, so the member would not be uniform. It has a barrier.
KERNEL_FUNCTION int get_uniform_item_count(BoxScan scan) {
    return workgroup_uniform_load(scan.item_count);
}

KERNEL_FUNCTION ScannedCells get_scanned_cells(BoxScan scan, Workgroup group, int first_item) {
    const int item = min_int(first_item + group.invocation_index, scan.item_count - 1),
              row = item / scan.vectors_per_row, height = scan.box.end[1] - scan.box.first[1];
    const Index3 index = {scan.first_column + item % scan.vectors_per_row * LANES,
                          scan.box.first[1] + row % height, scan.box.first[2] + row / height};
    int lane = group.invocation_index;
    if (WORKGROUP_SIZE == 1)
        lane += (index.i - scan.lane_origin) % CPU_SUM_LANES;
    return (ScannedCells){index,
                          (iota(index.i) >= scan.box.first[0]) & (iota(index.i) < scan.box.end[0]) &
                              (splat_int(first_item + group.invocation_index) < scan.item_count),
                          lane};
}

// ---- Building rows ----

KERNEL_FUNCTION int get_row_word(int plane, int row) {
    return row + (row & -ROW_BLOCK_SIZE) * (ROW_PLANE_COUNT - 1) + plane * ROW_BLOCK_SIZE;
}

typedef struct CouplingRow {
    Ints unknown, partner;
    Vector6 weights, partner_weights;
} CouplingRow;

// Appends the rows of the lanes in `is_row`, in the order of the scan, to the body's `row_count`
// rows. Returns the new count. It uses the workgroup memory of `scratch_quantity`, and has
// barriers.
KERNEL_FUNCTION int append_rows(CoupledBodies bodies, int body, Workgroup group,
                                int scratch_quantity, int row_count, CouplingRow row, Mask is_row) {
    if (workgroup_uniform_condition(WORKGROUP_SIZE == 1 && !any_lane(is_row)))
        return row_count;
    const int scratch = scratch_quantity * count_sum_lanes(), own = group.invocation_index * LANES;
    store_shared(group, scratch + own, mask_to_real(is_row));
    workgroup_barrier();
    Real earlier = splat(0.0f);
    float total = 0.0f;
    for (int lane = 0; lane < WORKGROUP_SIZE * LANES; lane++) {
        const float flag = first_lane(load_shared(group, scratch + lane));
        earlier += zero_unless(iota(own) > lane, splat(flag));
        total += flag;
    }
    const int capacity = load_body_int(bodies.table, body, BODY_ROW_CAPACITY);
    const Ints slots = row_count + floor_to_ints(earlier),
               rows = load_body_int(bodies.table, body, BODY_FIRST_ROW) + slots,
               words = rows + (rows & -ROW_BLOCK_SIZE) * (ROW_PLANE_COUNT - 1);
    const Mask is_stored = is_row & (slots < capacity),
               has_partner = is_stored & (row.partner >= 0);
    scatter_ints(bodies.rows.values, words + ROW_UNKNOWN * ROW_BLOCK_SIZE, row.unknown, is_stored);
    scatter_ints(bodies.rows.values, words + ROW_PARTNER * ROW_BLOCK_SIZE, row.partner, is_stored);
    UNROLLED
    for (int component = 0; component < DOF_COUNT; component++)
        scatter_ints(bodies.rows.values, words + (ROW_WEIGHTS + component) * ROW_BLOCK_SIZE,
                     to_bits(get_component(row.weights, component)), is_stored);
    if (any_lane(has_partner)) {
        UNROLLED
        for (int component = 0; component < DOF_COUNT; component++)
            scatter_ints(bodies.rows.values,
                         words + (ROW_PARTNER_WEIGHTS + component) * ROW_BLOCK_SIZE,
                         to_bits(get_component(row.partner_weights, component)), has_partner);
    }
    return min_int(row_count + to_int(total), capacity);
}

// For one invocation. `closure` is the sum of the weights that the rows omit: to make the rows sum
// to zero, it is minus their sum.
KERNEL_FUNCTION void finish_rows(Array table, int body, int row_count, Vector6 closure) {
    store_int(table, body * BODY_WORD_COUNT + BODY_ROW_COUNT, row_count);
    for (int component = 0; component < DOF_COUNT; component++)
        store_float(table, body * BODY_WORD_COUNT + BODY_CLOSURE + component,
                    first_lane(get_component(closure, component)) /
                        to_float(row_count + bool_to_int(row_count == 0)));
}
