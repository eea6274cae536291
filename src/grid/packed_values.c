#include "grid/packed_values.h"

#include <string.h>

#include "grid/fields.h"
#include "grid/runs.h"

size_t rn_count_packed_values(const RnBlockTable *table, const uint32_t *mask) {
    size_t count = 0;
    for (RnRunIterator run = rn_begin_runs(table, mask); rn_find_next_run(&run);)
        count += (size_t)rn_count_columns(table, run.first, run.end);
    return count;
}

static void fill_values(float *values, size_t count, float value) {
    for (size_t k = 0; k < count; k++)
        values[k] = value;
}

// Assembles as many pages at a time as fit the upload buffer. Returns the end of the values.
static const char *upload_channel(const RnBlockTable *table, Field channel, float background,
                                  const uint32_t *mask, const char *values) {
    RnDevice *device = table->storage->device;
    const int page_words = table->page_words, tile_width = 1 << table->grid.tile_shift;
    float *pages = (float *)table->upload_buffer;
    RnRunIterator run = rn_begin_runs(table, table->stored_mask);
    for (bool has_run = rn_find_next_run(&run); has_run;) {
        const int first_page = run.page,
                  page_count = rn_min_int(RN_UPLOAD_BUFFER_WORDS / page_words,
                                          table->page_count - first_page);
        fill_values(pages, (size_t)page_count * (size_t)page_words, background);
        for (; has_run && run.page < first_page + page_count; has_run = rn_find_next_run(&run)) {
            const uint32_t bits = rn_get_row_bits(table, mask, run.j, run.k);
            const int start = (run.page - first_page) * page_words + run.column - run.first;
            for (int i = run.first; i < run.end; i += tile_width) {
                if (!(bits >> (i / tile_width) & 1))
                    continue;
                const size_t bytes =
                    (size_t)rn_count_columns(table, i, i + tile_width) * sizeof(float);
                memcpy(pages + (start + i), values, bytes);
                values += bytes;
            }
        }
        const size_t first_word =
            (size_t)channel.origin + (size_t)first_page * (size_t)channel.pitch;
        device->ops->write(device, channel.data,
                           (RnRows){first_word, page_words, page_count, channel.pitch}, pages,
                           page_words);
    }
    return values;
}

void rn_upload_packed_values(const RnBlockTable *table, const Field *field, int first_channel,
                             int channel_count, const uint32_t *mask, const void *values) {
    const float *background = rn_find_sparse_entry(table, field)->background;
    for (int channel = first_channel; channel < first_channel + channel_count; channel++)
        values = upload_channel(table, rn_get_channel(*field, channel),
                                background ? background[channel] : 0, mask, values);
}

RnSparseReadback rn_describe_sparse_readback(const RnBlockTable *table, Field field) {
    return (RnSparseReadback){table->grid, field, table->segment_count,
                              (size_t)rn_get_list_word(field) + (size_t)table->segment_count};
}

static int32_t read_integer(const float *words, ptrdiff_t index) {
    int32_t value;
    memcpy(&value, words + index, sizeof value);
    return value;
}

const float *rn_find_sparse_value(const RnSparseReadback *readback, const float *words,
                                  const int index[3]) {
    const int i = index[0], j = index[1], k = index[2];
    const Grid3 grid = readback->grid;
    const int layer =
        (PLANE_FIRST_TILE + (i >> grid.tile_shift)) * (grid.cells[2] + TABLE_EXTRA_LAYERS) +
        TABLE_LAYER_OFFSET + k;
    return words + readback->field.origin + i +
           read_integer(words, (ptrdiff_t)layer * (grid.cells[1] + 1) + j);
}

// Consecutive segments are merged while their values are contiguous.
void rn_visit_packed_values(const RnSparseReadback *readback, const float *words, int channel,
                            RnValueCallback *receive, void *user) {
    const Field field = readback->field;
    const float *piece = words;
    int count = 0;
    for (int segment = 0, row = -1; segment < readback->segment_count; segment++) {
        const int32_t entry = read_integer(words, (ptrdiff_t)rn_get_list_word(field) + segment);
        const int i = (entry & LIST_I_MASK) * SEGMENT_WIDTH;
        const float *values = rn_find_sparse_value(readback, words,
                                                   (int[3]){i, entry >> LIST_J_SHIFT & LIST_J_MASK,
                                                            entry >> LIST_K_SHIFT}) +
                              (ptrdiff_t)channel * field.channel_stride;
        if (entry >> LIST_J_SHIFT != row || values != piece + count) {
            if (count)
                receive(user, piece, count);
            piece = values;
            count = 0;
        }
        row = entry >> LIST_J_SHIFT;
        count += rn_min_int(SEGMENT_WIDTH, field.nx - i);
    }
    receive(user, piece, count);
}

// A tile that is not stored has the background's offset.
void rn_expand_sparse_values(const RnSparseReadback *readback, const float *words,
                             const int shape[3], float *out) {
    const int end = shape[0],
              tile_width = read_integer(words, 0) ? end : 1 << readback->grid.tile_shift;
    for (int k = 0; k < shape[2]; k++) {
        for (int j = 0; j < shape[1]; j++) {
            for (int i = 0, count; i < end; i += count, out += count) {
                count = rn_min_int(tile_width, end - i);
                memcpy(out, rn_find_sparse_value(readback, words, (int[3]){i, j, k}),
                       (size_t)count * sizeof *out);
            }
        }
    }
}
