#include "grid/fields.h"

#include <string.h>

#include "grid/fields_kernels.h"

void rn_rescale_field(RnDevice *device, Field field, float factor, float offset) {
    launch_rescale_field(device, rn_get_field_extent(field),
                         &(RescaleField){.field = field, .factor = factor, .offset = offset});
}

void rn_copy_field(RnDevice *device, Field source, Field target) {
    launch_copy_field(device, rn_get_field_extent(target),
                      &(CopyField){.source = source, .target = target});
}

void rn_fill_rows(RnDevice *device, Field field, int first_row, int row_count, float value) {
    FillWords args = {.array = field.data,
                      .layout = {field.origin + first_row * field.pitch, field.pitch}};
    memcpy(&args.bits, &value, sizeof value);
    launch_fill_words(
        device, (RnExtent){.x = field.channels * field.channel_stride, .y = row_count}, &args);
}

// A range of words is launched as whole rows, and then as the remainder.
enum { WORDS_PER_ROW = 4096, RANGE_PART_COUNT = 2 };

static RnExtent get_range_part(size_t word_count, int part, RowLayout *layout) {
    const int row_count = (int)(word_count / WORDS_PER_ROW);
    *layout = (RowLayout){.first = part * WORDS_PER_ROW * row_count, .pitch = WORDS_PER_ROW};
    return part ? (RnExtent){.x = (int)(word_count % WORDS_PER_ROW), .y = 1}
                : (RnExtent){.x = WORDS_PER_ROW, .y = row_count};
}

void rn_fill_ints(RnDevice *device, Array array, int first, int word_count, int value) {
    for (int part = 0; part < RANGE_PART_COUNT; part++) {
        FillWords args = {.array = array, .bits = value};
        const RnExtent extent = get_range_part((size_t)word_count, part, &args.layout);
        args.layout.first += first;
        if (extent.x && extent.y)
            launch_fill_words(device, extent, &args);
    }
}

void rn_copy_words(RnDevice *device, Array source, Array target, size_t word_count) {
    for (int part = 0; part < RANGE_PART_COUNT; part++) {
        CopyWords args = {.source = source, .target = target};
        const RnExtent extent = get_range_part(word_count, part, &args.source_layout);
        args.target_layout = args.source_layout;
        if (extent.x && extent.y)
            launch_copy_words(device, extent, &args);
    }
}

// Multiplying by 1 and adding -0 changes no bit, and the store writes the periodic images.
void rn_exchange_halo(RnDevice *device, Field field) {
    if (field.periodic_axes)
        rn_rescale_field(device, field, 1, -0.0f);
}

void rn_upload_field(RnDevice *device, Field field, const void *values,
                     const int duplicate_faces[2]) {
    const int source_pitch = field.nx + duplicate_faces[0];
    const size_t channel_bytes =
        (size_t)source_pitch * (size_t)(field.ny + duplicate_faces[1]) * sizeof(float);
    for (int channel = 0; channel < field.channels; channel++) {
        const int first_word = field.origin + channel * field.channel_stride;
        device->ops->write(device, field.data,
                           (RnRows){(size_t)first_word, field.nx, field.ny, field.pitch},
                           (const char *)values + (size_t)channel * channel_bytes, source_pitch);
    }
    rn_exchange_halo(device, field);
}

size_t rn_count_field_words(Field field) {
    return (size_t)(field.ny + 1) * (size_t)field.pitch;
}

const float *rn_get_field_row(Field field, const float *words, int channel, int j) {
    return words + (size_t)j * (size_t)field.pitch + (size_t)channel * (size_t)field.channel_stride;
}
