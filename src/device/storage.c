#include "device/storage.h"

#include <assert.h>

#include "core/text.h"

enum { ROW_ALIGNMENT = 32 }; // words: a GPU's cache line

void rn_reserve_array(RnStorage *storage, Array *array, uint64_t words) {
    assert(storage->count < RN_MAX_ARRAYS);
    storage->arrays[storage->count] = array;
    // Padding for the last vector.
    storage->words[storage->count++] = words + 2 * (uint64_t)RN_MAX_VECTOR_WIDTH;
}

// The channels of a row are adjacent, so a range of rows is contiguous in memory.
void rn_reserve_field_with_ghosts(RnStorage *storage, Field *field, int nx, int ny, int channels,
                                  int ghost_rows) {
    const int channel_stride = rn_round_up(nx, ROW_ALIGNMENT) + 2 * RN_MAX_VECTOR_WIDTH,
              pitch = channels * channel_stride;
    *field = (Field){.nx = nx,
                     .ny = ny,
                     .channels = channels,
                     .origin = ghost_rows * pitch + ROW_ALIGNMENT,
                     .pitch = pitch,
                     .channel_stride = channel_stride,
                     .ghost_rows = ghost_rows};
    rn_reserve_array(storage, &field->data,
                     (uint64_t)pitch * (uint64_t)(ny + 2 * ghost_rows) + ROW_ALIGNMENT);
}

void rn_reserve_field(RnStorage *storage, Field *field, int nx, int ny, int channels,
                      int periodic_axes) {
    rn_reserve_field_with_ghosts(storage, field, nx, ny, channels,
                                 RN_GHOST_ROWS + !(periodic_axes & PERIODIC_Y));
    field->periodic_axes = periodic_axes;
}

void rn_reserve_workgroups(RnStorage *storage, RnExtent extent) {
    assert(storage->workgroup_extent_count < RN_MAX_ARRAYS);
    storage->workgroup_extents[storage->workgroup_extent_count++] = extent;
}

uint64_t rn_count_storage_bytes(const RnStorage *storage) {
    uint64_t words = 0;
    for (int k = 0; k < storage->count; k++)
        words += storage->words[k];
    return words * sizeof(float);
}

RnStatus rn_check_storage_limits(const RnStorage *storage) {
    const RnDevice *device = storage->device;
    const double required = (double)rn_count_storage_bytes(storage);
    if (required > (double)device->memory_limit)
        return RN_FAIL(
            device->context, RN_NO_MEMORY, "the simulation requires %s of memory; the limit is %s",
            rn_format_bytes(required).text, rn_format_bytes((double)device->memory_limit).text);
    for (int k = 0; k < storage->count; k++) {
        const uint64_t bytes = storage->words[k] * sizeof(float);
        if (bytes > device->max_array_bytes)
            return RN_FAIL(device->context, RN_NO_MEMORY,
                           "buffer size %s exceeds the maximum %s of device \"%s\" (total "
                           "required: %s); reduce \"domain.cells\"",
                           rn_format_bytes((double)bytes).text,
                           rn_format_bytes((double)device->max_array_bytes).text, device->name,
                           rn_format_bytes(required).text);
    }
    return RN_OK;
}

static void truncate_storage(RnStorage *storage, int count) {
    while (storage->allocated_count > count) {
        Array *array = storage->arrays[--storage->allocated_count];
        storage->device->ops->release(storage->device, *array);
        array->bits = 0;
    }
    storage->count = count;
}

static RnStatus allocate_all(RnStorage *storage) {
    RnDevice *device = storage->device;
    RN_TRY(rn_check_storage_limits(storage));
    bool fits = true;
    for (int k = 0; k < storage->workgroup_extent_count && fits; k++)
        fits = device->ops->reserve(device, storage->workgroup_extents[k]);
    while (fits && storage->allocated_count < storage->count) {
        const int next = storage->allocated_count;
        fits = device->ops->allocate(device, (size_t)storage->words[next], storage->arrays[next]);
        storage->allocated_count += fits;
    }
    RN_TRY(rn_get_device_status(device));
    if (!fits)
        return RN_FAIL(device->context, RN_NO_MEMORY,
                       "out of memory: failed to allocate %s on device \"%s\"",
                       rn_format_bytes((double)rn_count_storage_bytes(storage)).text, device->name);
    return RN_OK;
}

RnStatus rn_storage_allocate(RnStorage *storage) {
    const int previous_count = storage->allocated_count;
    const RnStatus status = allocate_all(storage);
    if (status != RN_OK)
        truncate_storage(storage, previous_count);
    return status;
}

static uint64_t *find_word_count(RnStorage *storage, const Array *array) {
    int k = 0;
    while (storage->arrays[k] != array)
        k++;
    return &storage->words[k];
}

// The old and new arrays must fit within the memory limit together.
RnStatus rn_storage_replace(RnStorage *storage, int count, Array *const arrays[],
                            const uint64_t words[], Array old[]) {
    const int previous_count = storage->count;
    for (int k = 0; k < count; k++)
        rn_reserve_array(storage, &old[k], words[k]);
    RN_TRY(rn_storage_allocate(storage));
    for (int k = 0; k < count; k++) {
        const Array replacement = old[k];
        old[k] = *arrays[k];
        *arrays[k] = replacement;
        *find_word_count(storage, arrays[k]) = storage->words[previous_count + k];
    }
    storage->count = storage->allocated_count = previous_count;
    return RN_OK;
}

RnStatus rn_resize_array(RnStorage *storage, Array *array, uint64_t words) {
    Array old;
    RN_TRY(rn_storage_replace(storage, 1, &array, &words, &old));
    storage->device->ops->release(storage->device, old);
    return RN_OK;
}

void rn_storage_release(RnStorage *storage) {
    while (storage->pending_read_count > 0)
        rn_poll_device(storage->device, true);
    truncate_storage(storage, 0);
}
