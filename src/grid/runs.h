// The order and the placement of a sparse field's runs, for the host.
#pragma once

#include "grid/block_table.h"

enum { RN_UPLOAD_BUFFER_WORDS = 16384 };

// Visits the runs of adjoining stored tiles, by row and then by column, and packs them into pages.
typedef struct RnRunIterator {
    const RnBlockTable *table;
    const uint32_t *mask;
    uint32_t remaining_bits; // of the current row
    int used_words;          // of the current page

    // The current run. `end` is a multiple of SEGMENT_WIDTH, and may exceed the row's length.
    int j, k, first, end;
    int page, column; // the location of column `first`
    bool is_first_in_row, has_gap_after;
} RnRunIterator;

static inline RnRunIterator rn_begin_runs(const RnBlockTable *table, const uint32_t *mask) {
    return (RnRunIterator){.table = table, .mask = mask, .j = -1};
}

// Returns false after the last run.
bool rn_find_next_run(RnRunIterator *run);

static inline uint32_t rn_get_row_bits(const RnBlockTable *table, const uint32_t *mask, int j,
                                       int k) {
    const RnMaskShape *shape = &table->shape;
    return mask[(j >> shape->block_shift) + (k >> shape->block_shift) * shape->counts[0]];
}

// The number of the grid's columns in [first, end).
static inline int rn_count_columns(const RnBlockTable *table, int first, int end) {
    return rn_min_int(end, table->grid.cells[0] + 1) - first;
}

static inline int rn_get_list_word(Field field) {
    return field.origin + (field.ny + 1) * field.pitch;
}

const RnSparseEntry *rn_find_sparse_entry(const RnBlockTable *table, const Field *field);
