// Whole-field operations.
#pragma once

#include "device/storage.h"

static inline Field rn_get_channel(Field field, int channel) {
    field.origin += channel * field.channel_stride;
    field.channels = 1;
    return field;
}

// The layout of a field of one row, such as a list of counters.
static inline Field rn_get_row_layout(int word_count) {
    return (Field){.nx = word_count,
                   .ny = 1,
                   .channels = 1,
                   .pitch = word_count,
                   .channel_stride = word_count};
}

void rn_copy_field(RnDevice *device, Field source, Field target); // one channel

// field = field * factor + offset
void rn_rescale_field(RnDevice *device, Field field, float factor, float offset);

// Fills every channel of `row_count` rows, including the padding.
void rn_fill_rows(RnDevice *device, Field field, int first_row, int row_count, float value);

// In these two, `word_count` must be a multiple of the vector width. The copy is from word 0.
void rn_fill_ints(RnDevice *device, Array array, int first, int word_count, int value);
void rn_copy_words(RnDevice *device, Array source, Array target, size_t word_count);

// Fills the ghost cells that are copies of owned cells. In one process those are the periodic
// images. A kernel's stores do this themselves, so only a write from the host needs it. Ghost cells
// at physical boundaries are the model's to fill.
void rn_exchange_halo(RnDevice *device, Field field);

// Uploads [channels, ny + duplicate_faces[1], nx + duplicate_faces[0]] floats, which need not be
// aligned. The duplicated periodic faces are skipped.
void rn_upload_field(RnDevice *device, Field field, const void *values,
                     const int duplicate_faces[2]);

// For readback: the number of words from the field's origin that cover its cells and duplicated
// periodic faces, and the start of row j within those words.
size_t rn_count_field_words(Field field);
const float *rn_get_field_row(Field field, const float *words, int channel, int j);

static const int RN_NO_DUPLICATE_FACES[2] = {0, 0};
