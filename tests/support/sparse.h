// Dense host arrays [channels, nz + 1, ny + 1, nx + 1] to and from sparse fields.
#pragma once

#include "grid/packed_values.h"
#include "support/fixture.h"

static inline size_t count_grid_nodes(const RnBlockTable *table) {
    const int *cells = table->grid.cells;
    return (size_t)(cells[0] + 1) * (size_t)(cells[1] + 1) * (size_t)(cells[2] + 1);
}

static inline void *read_dense_values(const RnBlockTable *table, Field field) {
    RnSparseReadback readback = rn_describe_sparse_readback(table, field);
    const int *cells = table->grid.cells, shape[3] = {cells[0] + 1, cells[1] + 1, cells[2] + 1};
    float *words = allocate_for_test(readback.word_count, sizeof *words),
          *values =
              allocate_for_test((size_t)field.channels * count_grid_nodes(table), sizeof *values);
    rn_read_words(table->storage->device, field.data, 0, readback.word_count, words);
    for (size_t channel = 0; channel < (size_t)field.channels; channel++) {
        rn_expand_sparse_values(&readback, words, shape,
                                values + channel * count_grid_nodes(table));
        readback.field.origin += field.channel_stride;
    }
    return values;
}

static inline void write_dense_values(const RnBlockTable *table, const Field *field,
                                      const void *values) {
    assert_true(rn_are_all_blocks_stored(table));
    rn_upload_packed_values(table, field, 0, field->channels, table->stored_mask, values);
}
