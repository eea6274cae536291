// Conversions between a sparse field and arrays on the host.
//
// The packed values of a mask are, for each channel, the columns of its blocks that are in the
// grid, by row and then by column. With every block, that is the dense array [nz + 1, ny + 1, nx +
// 1].
#pragma once

#include "grid/block_table.h"

// For one channel.
size_t rn_count_packed_values(const RnBlockTable *table, const uint32_t *mask);

// Sets `channel_count` channels from `first_channel`. The stored blocks must include those of
// `mask`, and the others get the background. `values` need not be aligned.
void rn_upload_packed_values(const RnBlockTable *table, const Field *field, int first_channel,
                             int channel_count, const uint32_t *mask, const void *values);

// The layout of a field's array when a readback of it was queued. The stored set may change before
// the readback completes.
typedef struct RnSparseReadback {
    Grid3 grid;
    Field field;
    int segment_count;
    size_t word_count; // to read, from word 0
} RnSparseReadback;

RnSparseReadback rn_describe_sparse_readback(const RnBlockTable *table, Field field);

// Returns the address of the first channel's value. The rest of its tile follows it.
const float *rn_find_sparse_value(const RnSparseReadback *readback, const float *words,
                                  const int index[3]);

// Calls `receive` with consecutive pieces of one channel's packed values.
typedef void RnValueCallback(void *user, const float *values, int count);
void rn_visit_packed_values(const RnSparseReadback *readback, const float *words, int channel,
                            RnValueCallback *receive, void *user);

// Writes the first channel as a dense array of shape[0] columns, shape[1] rows and shape[2] layers.
void rn_expand_sparse_values(const RnSparseReadback *readback, const float *words,
                             const int shape[3], float *out);
