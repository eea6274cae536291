// The gauges' section of a checkpoint, which maps the field "meters" to names. A scene may then
// add, remove or move a gauge, and still restore the checkpoint with its volume balance.
#include "models/shallow/shallow.h"

#include <stdlib.h>
#include <string.h>

enum { SECTION_VERSION = 1 };

// A row of the member "layout".
typedef struct StoredGauge {
    uint64_t name_hash, meter_count, is_boundary;
} StoredGauge;

enum { STORED_GAUGE_WORDS = sizeof(StoredGauge) / sizeof(uint64_t) };

void rn_serialize_gauges(const RnShallow *shallow, RnArchiveWriter *writer) {
    const RnGauges *gauges = &shallow->gauges;
    rn_begin_section(writer, "gauges", SECTION_VERSION);
    char *out = rn_append_member(writer, "layout", RN_U64,
                                 (int32_t[]){1, gauges->table.count, STORED_GAUGE_WORDS});
    for (int k = 0; out && k < gauges->table.count; k++, out += sizeof(StoredGauge)) {
        const RnGauge *gauge = rn_get_gauge(gauges, k);
        const StoredGauge stored = {gauge->name_hash, (uint64_t)gauge->meter_count,
                                    k < gauges->boundary_count};
        memcpy(out, &stored, sizeof stored);
    }
}

static int compare_hash(const void *key, const void *item) {
    const uint64_t hash = *(const uint64_t *)key,
                   other = (*(const RnGauge *const *)item)->name_hash;
    return (hash > other) - (hash < other);
}

// The gauge that takes over a stored one, or null.
static const RnGauge *find_successor(const RnGauges *gauges, StoredGauge stored) {
    const RnGauge *const *found =
        (const RnGauge *const *)bsearch(&stored.name_hash, (const void *)gauges->sorted,
                                        (size_t)gauges->table.count, sizeof(void *), compare_hash);
    if (found && (*found)->meter_count > 0 &&
        (*found < rn_get_gauge(gauges, gauges->boundary_count)) == (stored.is_boundary != 0))
        return *found;
    return stored.is_boundary ? rn_get_gauge(gauges, RN_GAUGE_REMOVED_BOUNDARIES) : nullptr;
}

static float *get_restored_value(const RnGauges *gauges, int channel, size_t meter) {
    return gauges->restored_meters +
           (size_t)channel * (size_t)gauges->meters.values.ny * METERS_PER_ROW + meter;
}

static float get_stored_value(RnStoredMember meters, int channel, size_t meter) {
    float value;
    memcpy(&value,
           meters.values + ((size_t)channel * (meters.value_count / METER_CHANNEL_COUNT) + meter) *
                               sizeof value,
           sizeof value);
    return value;
}

// A gauge with other faces keeps only its volume.
static void restore_gauge(const RnGauges *gauges, RnStoredMember meters, size_t first_meter,
                          StoredGauge stored) {
    const RnGauge *gauge = find_successor(gauges, stored);
    if (!gauge)
        return;
    const size_t target = (size_t)gauge->first_meter, count = (size_t)stored.meter_count;
    if (gauge->name_hash == stored.name_hash && (size_t)gauge->meter_count == count) {
        for (int channel = 0; channel < METER_CHANNEL_COUNT; channel++)
            for (size_t k = 0; k < count; k++)
                *get_restored_value(gauges, channel, target + k) =
                    get_stored_value(meters, channel, first_meter + k);
        return;
    }
    float *sum = get_restored_value(gauges, METER_VOLUME, target),
          *remainder = get_restored_value(gauges, METER_REMAINDER, target);
    double volume = (double)*sum + *remainder;
    for (size_t k = first_meter; k < first_meter + count; k++)
        volume += (double)get_stored_value(meters, METER_VOLUME, k) +
                  get_stored_value(meters, METER_REMAINDER, k);
    *sum = (float)volume;
    *remainder = (float)(volume - *sum);
}

static void release_restored_meters(RnShallow *shallow) {
    rn_release(shallow->model.device->context, shallow->gauges.restored_meters);
    shallow->gauges.restored_meters = nullptr;
}

// The shape and the values of the field "meters" have already been validated.
RnStatus rn_deserialize_gauges(RnShallow *shallow, RnArchiveReader reader) {
    RnGauges *gauges = &shallow->gauges;
    RN_TRY(rn_open_section(&reader, "fields", UINT32_MAX));
    const RnStoredMember meters = rn_find_member(reader, "meters");
    RN_TRY(rn_open_section(&reader, "gauges", SECTION_VERSION));
    const RnStoredMember layout = rn_find_member(reader, "layout");
    release_restored_meters(shallow);
    gauges->restored_meters =
        rn_allocate(reader.context, (size_t)gauges->meters.values.ny * METERS_PER_ROW *
                                        METER_CHANNEL_COUNT * sizeof(float));
    if (!gauges->restored_meters)
        return RN_NO_MEMORY;
    if (!meters.values || layout.header.type != RN_U64)
        return RN_OK;
    size_t first_meter = 0;
    for (size_t k = 0; k < layout.value_count / STORED_GAUGE_WORDS; k++) {
        StoredGauge stored;
        memcpy(&stored, layout.values + k * sizeof stored, sizeof stored);
        const size_t available_count = meters.value_count / METER_CHANNEL_COUNT - first_meter;
        if (stored.meter_count > available_count)
            return rn_reject_member(&reader, "layout", (double)stored.meter_count, 0,
                                    (double)available_count);
        restore_gauge(gauges, meters, first_meter, stored);
        first_meter += (size_t)stored.meter_count;
    }
    return RN_OK;
}

void rn_upload_restored_meters(RnShallow *shallow) {
    rn_upload_field(shallow->model.device, shallow->gauges.meters.values,
                    shallow->gauges.restored_meters, RN_NO_DUPLICATE_FACES);
    release_restored_meters(shallow);
}
