#pragma once

#include "grid/grid3_kernels.h"

// RnBlockTable.segments has two words for each stored segment: its entry in a field's list, and its
// location. That is its page, and below it the sum of its column in the page and these flags.
enum { SEGMENT_WORDS = 2, PAGE_SHIFT = 11, COLUMN_MASK = 0x7f0 };
enum { FIRST_IN_ROW = 1, LAST_IN_ROW = 2, GAP_BEFORE = 4, GAP_AFTER = 8 };

enum { SEGMENTS_PER_ROW = 256 }; // in a launch with one lane for each segment

// Sets the words of the rows in `box`, in the planes of a table.
typedef struct ClearTable {
    Grid3 grid;
    Box3 box;
    ArrayOut array;
    int first_word, value;
} ClearTable;

// Writes the entries of the stored tiles, in a table whose other words are already set.
typedef struct WriteTable {
    Grid3 grid;
    ArrayIn segments;
    ArrayOut array;
    int segment_count;
    int first_word, planes_per_tile;
    int first_offset, pitch; // of the pages; a pitch of 0 gives a numbering
    int list_word;           // 0 for a table without a list and spans
} WriteTable;

typedef struct FillGaps {
    ArrayIn segments;
    FieldOut field;
    int channel_count;
} FillGaps;

// Copies channels of the new segments between a field and a packed array.
typedef struct GatherSegments {
    Grid3 grid;
    ArrayIn segments;
    FieldIn field; // with its old table
    ArrayOut packed;
    int first_channel, channel_count, first_word;
} GatherSegments;

typedef struct ScatterSegments {
    ArrayIn segments, packed;
    FieldOut field;
    int first_channel, channel_count, first_word;
} ScatterSegments;

RN_KERNEL(clear_table, ClearTable);
RN_KERNEL(write_table, WriteTable);
RN_KERNEL(fill_gaps, FillGaps);
RN_KERNEL(gather_segments, GatherSegments);
RN_KERNEL(scatter_segments, ScatterSegments);
