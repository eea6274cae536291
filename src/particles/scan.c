#include "particles/scan.h"

static RnExtent get_scan_extent(int workgroup_count) {
    return (RnExtent){.x = workgroup_count,
                      .shared_words = 2,
                      .workgroup_size = SCAN_WORKGROUP_SIZE,
                      .extra_rows = SCAN_SEGMENT_SIZE / 4};
}

enum { SCAN_ARRAY_COUNT = 3 };

static void list_arrays(RnScan *scan, int count, int extra_words, Array *arrays[SCAN_ARRAY_COUNT],
                        uint64_t words[SCAN_ARRAY_COUNT]) {
    const uint64_t length = (uint64_t)rn_get_padded_scan_length(count);
    arrays[0] = &scan->counts;
    words[0] = length + (uint64_t)extra_words;
    arrays[1] = &scan->partial_sums;
    words[1] = length / SCAN_SEGMENT_SIZE * SCAN_WORKGROUP_SIZE;
    arrays[2] = &scan->segment_sums;
    words[2] = length / SCAN_SEGMENT_SIZE + SCAN_WORKGROUP_SIZE;
}

void rn_reserve_scan(RnStorage *storage, RnScan *scan, int count, int extra_words) {
    Array *arrays[SCAN_ARRAY_COUNT];
    uint64_t words[SCAN_ARRAY_COUNT];
    list_arrays(scan, count, extra_words, arrays, words);
    for (int k = 0; k < SCAN_ARRAY_COUNT; k++)
        rn_reserve_array(storage, arrays[k], words[k]);
}

RnStatus rn_resize_scan(RnStorage *storage, RnScan *scan, int count, int extra_words,
                        Array *offsets, uint64_t offset_words) {
    Array *arrays[SCAN_ARRAY_COUNT + 1] = {[SCAN_ARRAY_COUNT] = offsets}, old[SCAN_ARRAY_COUNT + 1];
    uint64_t words[SCAN_ARRAY_COUNT + 1] = {[SCAN_ARRAY_COUNT] = offset_words};
    list_arrays(scan, count, extra_words, arrays, words);
    RN_TRY(rn_storage_replace(storage, RN_COUNT(arrays), arrays, words, old));
    for (int k = 0; k < RN_COUNT(arrays); k++)
        storage->device->ops->release(storage->device, old[k]);
    return RN_OK;
}

void rn_run_scan(RnDevice *device, const RnScan *scan, const RnScanDef *def) {
    const int segment_count = rn_get_padded_scan_length(def->count) / SCAN_SEGMENT_SIZE;
    const ScanCounts args = {.counts = scan->counts,
                             .partial_sums = scan->partial_sums,
                             .segment_sums = scan->segment_sums,
                             .offsets = def->offsets,
                             .totals = def->totals,
                             .segment_count = segment_count,
                             .added_count = def->added_count,
                             .is_inclusive = def->is_inclusive};
    const RnExtent extent = get_scan_extent(segment_count);
    launch_sum_segments(device, extent, &args);
    launch_scan_segments(device, get_scan_extent(1), &args);
    launch_scan_elements(device, extent, &args);
}
