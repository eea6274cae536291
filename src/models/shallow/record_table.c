#include "models/shallow/shallow.h"

#include <string.h>

#include "core/text.h"

enum { MIN_CAPACITY = 16, MAX_TABLE_BYTES = 1 << 30 };

void *rn_append_record(const RnShallow *shallow, RnRecordTable *table) {
    RnContext *context = shallow->model.device->context;
    const size_t used_bytes = (size_t)table->count * table->record_size;
    if (table->count == table->capacity) {
        if (used_bytes > MAX_TABLE_BYTES / 2) {
            rn_set_error(context, "", "out of memory: the faces along the lines need over %s",
                         rn_format_bytes((double)used_bytes).text);
            return nullptr;
        }
        const int capacity = rn_max_int(2 * table->count, MIN_CAPACITY);
        void *records = rn_allocate(context, (size_t)capacity * table->record_size);
        if (!records)
            return nullptr;
        if (used_bytes)
            memcpy(records, table->records, used_bytes);
        rn_release(context, table->records);
        table->records = records;
        table->capacity = capacity;
    }
    table->count++;
    return memset((char *)table->records + used_bytes, 0, table->record_size);
}

void rn_release_records(const RnShallow *shallow, RnRecordTable *table) {
    rn_release(shallow->model.device->context, table->records);
    *table = (RnRecordTable){.record_size = table->record_size};
}
