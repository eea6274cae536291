#pragma once

#include "device/launch.h"

enum { SCAN_SEGMENT_SIZE = 4096, SCAN_WORKGROUP_SIZE = 256 };

// Words of a scan's `totals`.
enum { SCAN_TOTAL, SCAN_PREVIOUS_TOTAL, SCAN_TOTAL_WORDS };

typedef struct ScanCounts {
    ArrayOut counts, partial_sums, segment_sums, offsets, totals;
    int segment_count;
    int added_count, is_inclusive;
} ScanCounts;

RN_KERNEL(sum_segments, ScanCounts);
RN_KERNEL(scan_segments, ScanCounts);
RN_KERNEL(scan_elements, ScanCounts);
