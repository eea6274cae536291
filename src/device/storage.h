// A set of arrays that are first reserved, and then allocated all together or not at all.
#pragma once

#include "device/device.h"

enum { RN_MAX_ARRAYS = 192 };

typedef struct RnStorage {
    RnDevice *device;
    int count, allocated_count;
    int pending_read_count; // readbacks into the owner's memory, which a release waits for
    Array *arrays[RN_MAX_ARRAYS];
    uint64_t words[RN_MAX_ARRAYS];
    int workgroup_extent_count;
    RnExtent workgroup_extents[RN_MAX_ARRAYS];
} RnStorage;

void rn_reserve_array(RnStorage *storage, Array *array, uint64_t words);
// A non-periodic y axis gets one more ghost row, for the faces of the top boundary.
void rn_reserve_field(RnStorage *storage, Field *field, int nx, int ny, int channels,
                      int periodic_axes);
void rn_reserve_field_with_ghosts(RnStorage *storage, Field *field, int nx, int ny, int channels,
                                  int ghost_rows);
void rn_reserve_workgroups(RnStorage *storage, RnExtent extent);

uint64_t rn_count_storage_bytes(const RnStorage *storage);

// Returns RN_NO_MEMORY, with the required size, if the reservations exceed the device's limits.
[[nodiscard]] RnStatus rn_check_storage_limits(const RnStorage *storage);

// Allocates the arrays reserved since the last call. On failure those reservations are dropped.
[[nodiscard]] RnStatus rn_storage_allocate(RnStorage *storage);

// Replaces `count` allocated arrays with zeroed ones of new sizes, or changes nothing. The caller
// releases the old ones.
[[nodiscard]] RnStatus rn_storage_replace(RnStorage *storage, int count, Array *const arrays[],
                                          const uint64_t words[], Array old[]);
// Replaces one array, and releases the old one with its values.
[[nodiscard]] RnStatus rn_resize_array(RnStorage *storage, Array *array, uint64_t words);
void rn_storage_release(RnStorage *storage);

static inline RnExtent rn_get_field_extent(Field field) {
    return (RnExtent){.x = field.nx, .y = field.ny};
}
