// A growing array of records on the host, with an optional copy on the device.
#pragma once

#include "device/launch.h"

typedef struct RnShallow RnShallow;

typedef struct RnRecordTable {
    void *records;
    int count, capacity;
    size_t record_size; // bytes; whole words if the table is uploaded
    Array array;
} RnRecordTable;

// Returns a zeroed record, which is valid until the next call; or null, with the error set.
void *rn_append_record(const RnShallow *shallow, RnRecordTable *table);
void rn_release_records(const RnShallow *shallow, RnRecordTable *table);
