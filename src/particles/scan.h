// Prefix sum of integers, on the device.
#pragma once

#include "device/storage.h"
#include "particles/scan_kernels.h"

typedef struct RnScan {
    Array counts; // the input
    Array partial_sums, segment_sums;
} RnScan;

// Reserves up to `count` counts, padded with at least one zero. After the padding come
// `extra_words` words that the scan ignores.
void rn_reserve_scan(RnStorage *storage, RnScan *scan, int count, int extra_words);

// Replaces the scan's arrays and `offsets` with zeroed ones, or changes nothing.
[[nodiscard]] RnStatus rn_resize_scan(RnStorage *storage, RnScan *scan, int count, int extra_words,
                                      Array *offsets, uint64_t offset_words);

static inline int rn_get_padded_scan_length(int count) {
    return (count / SCAN_SEGMENT_SIZE + 1) * SCAN_SEGMENT_SIZE; // includes the total
}

typedef struct RnScanDef {
    int count;
    Array offsets; // has the padded length
    // SCAN_PREVIOUS_TOTAL gets the old SCAN_TOTAL plus `added_count`, and SCAN_TOTAL the sum.
    Array totals;
    int added_count;
    bool is_inclusive; // an offset includes its own count
} RnScanDef;

// Writes the prefix sums of the first `count` counts to `offsets`, and clears the counts.
void rn_run_scan(RnDevice *device, const RnScan *scan, const RnScanDef *def);
