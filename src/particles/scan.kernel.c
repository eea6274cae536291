// Prefix sum in three passes: sum each segment, scan those sums, scan each segment.
#include "grid/grid.kernel.h"
#include "particles/scan_kernels.h"

// Words that an invocation loads together, to hide memory latency.
enum { BATCH_SIZE = 16 };

KERNEL_FUNCTION int sum_range(Array array, int first, int end) {
    int sum = 0;
    const int tail = end - (end - first) % BATCH_SIZE;
    for (int batch = first; batch < tail; batch += BATCH_SIZE) {
        UNROLLED
        for (int k = 0; k < BATCH_SIZE; k++)
            sum += load_int(array, batch + k);
    }
    for (int word = tail; word < end; word++)
        sum += load_int(array, word);
    return sum;
}

// Scans whole batches and clears their counts. `counts` and `offsets` may be the same array.
KERNEL_FUNCTION void scan_range(Array counts, Array offsets, int first, int end, int base,
                                int is_inclusive) {
    int offset = base;
    for (int batch = first; batch < end; batch += BATCH_SIZE) {
        int values[BATCH_SIZE];
        UNROLLED
        for (int k = 0; k < BATCH_SIZE; k++)
            values[k] = load_int(counts, batch + k);
        UNROLLED
        for (int k = 0; k < BATCH_SIZE; k++)
            store_int(counts, batch + k, 0);
        UNROLLED
        for (int k = 0; k < BATCH_SIZE; k++) {
            store_int(offsets, batch + k, offset + (values[k] & -is_inclusive));
            offset += values[k];
        }
    }
}

// Each invocation takes an equal part of its workgroup's segment.
KERNEL_FUNCTION int get_part_start(Workgroup group, int invocation) {
    return group.index * SCAN_SEGMENT_SIZE + invocation * (SCAN_SEGMENT_SIZE / WORKGROUP_SIZE);
}

WORKGROUP_KERNEL sum_segments(const ScanCounts *args, Workgroup group) {
    const int first_part = group.index * SCAN_WORKGROUP_SIZE;
    store_int(args->partial_sums, first_part + group.invocation_index,
              sum_range(args->counts, get_part_start(group, group.invocation_index),
                        get_part_start(group, group.invocation_index + 1)));
    storage_barrier();
    if (group.invocation_index == 0)
        store_int(args->segment_sums, SCAN_WORKGROUP_SIZE + group.index,
                  sum_range(args->partial_sums, first_part, first_part + WORKGROUP_SIZE));
}

// Runs as one workgroup. The invocations' sums are stored before the segment sums.
WORKGROUP_KERNEL scan_segments(const ScanCounts *args, Workgroup group) {
    const int batch_count = (args->segment_count + BATCH_SIZE - 1) / BATCH_SIZE,
              batches_per_invocation = (batch_count + WORKGROUP_SIZE - 1) / WORKGROUP_SIZE,
              last = (batch_count - 1) / batches_per_invocation;
    const int first = SCAN_WORKGROUP_SIZE +
                      group.invocation_index * batches_per_invocation * BATCH_SIZE,
              end = min_int(first + batches_per_invocation * BATCH_SIZE,
                            SCAN_WORKGROUP_SIZE + batch_count * BATCH_SIZE);
    if (group.invocation_index == last)
        for (int padding = SCAN_WORKGROUP_SIZE + args->segment_count; padding < end; padding++)
            store_int(args->segment_sums, padding, 0);
    if (group.invocation_index <= last)
        store_int(args->segment_sums, group.invocation_index,
                  sum_range(args->segment_sums, first, end));
    storage_barrier();
    if (group.invocation_index > last)
        return;
    const int base = sum_range(args->segment_sums, 0, group.invocation_index);
    scan_range(args->segment_sums, args->segment_sums, first, end, base, 0);
    if (group.invocation_index == last) {
        store_int(args->totals, SCAN_PREVIOUS_TOTAL,
                  load_int(args->totals, SCAN_TOTAL) + args->added_count);
        store_int(args->totals, SCAN_TOTAL,
                  base + load_int(args->segment_sums, group.invocation_index));
    }
}

WORKGROUP_KERNEL scan_elements(const ScanCounts *args, Workgroup group) {
    const int first_part = group.index * SCAN_WORKGROUP_SIZE;
    scan_range(args->counts, args->offsets, get_part_start(group, group.invocation_index),
               get_part_start(group, group.invocation_index + 1),
               load_int(args->segment_sums, SCAN_WORKGROUP_SIZE + group.index) +
                   sum_range(args->partial_sums, first_part, first_part + group.invocation_index),
               args->is_inclusive);
}
