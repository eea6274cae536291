// Readback of variable-length lists, sorted by item ID.
#include "simulation/sim.h"

#include <string.h>

enum {
    RECORD_WORDS = 4,
    DIGIT_BITS = 11,
    RADIX = 1 << DIGIT_BITS,
    MAX_EXACT_FLOAT_INTEGER = 1 << 24
};

typedef struct SortEntry {
    uint32_t id, record;
} SortEntry;

// Returns whichever of the two arrays holds the sorted entries.
static const SortEntry *radix_sort(SortEntry *entries, SortEntry *scratch, size_t count) {
    for (int shift = 0; shift < 32; shift += DIGIT_BITS) {
        uint32_t starts[RADIX + 1] = {0};
        for (size_t k = 0; k < count; k++)
            starts[(entries[k].id >> shift) % RADIX + 1]++;
        for (int digit = 0; digit < RADIX; digit++)
            starts[digit + 1] += starts[digit];
        for (size_t k = 0; k < count; k++)
            scratch[starts[(entries[k].id >> shift) % RADIX]++] = entries[k];
        SortEntry *const sorted = scratch;
        scratch = entries;
        entries = sorted;
    }
    return entries;
}

static void store_record(const RnReadbackChunk *chunk, size_t row, const void *record) {
    const RnModelField *field = chunk->field;
    union {
        int32_t integer;
        uint32_t id;
        float real;
    } words[RECORD_WORDS];
    memcpy(words, record, sizeof words);
    if (!field->channels)
        rn_store_value(chunk, row, words[3].id);
    for (int axis = 0; axis < field->channels; axis++)
        rn_store_value(
            chunk, row * (size_t)field->channels + (size_t)axis,
            field->units_per_cell
                ? rn_get_domain_coordinate(&chunk->sim->model->domain, axis,
                                           (double)words[axis].integer / field->units_per_cell)
                : words[axis].real);
}

// Records [0, count) are the device's, and [count, first) the host's. The request holds two sort
// entries for each of the former, and then the latter.
static void complete_records(const RnReadbackChunk *chunk, const float *words) {
    SortEntry *entries = chunk->request;
    const size_t count = (size_t)chunk->count;
    for (size_t k = 0; k < count; k++) {
        memcpy(&entries[k].id, words + RECORD_WORDS * k + 3, sizeof(uint32_t));
        entries[k].record = (uint32_t)k;
    }
    const SortEntry *order = radix_sort(entries, entries + count, count);
    for (size_t k = 0; k < count; k++)
        store_record(chunk, k, words + RECORD_WORDS * (size_t)order[k].record);
    for (size_t k = count; k < chunk->first; k++)
        store_record(chunk, k, entries + 2 * k);
}

RnStatus rn_request_records(RnSim *sim, const RnModelField *field, int count, void *values,
                            RnValueType type) {
    const int device_count = field->count_device_records(sim->model),
              host_count = count - device_count;
    if (!field->channels && type == RN_VALUE_FLOAT &&
        (host_count > 0 || field->count_issued_ids(sim->model) > MAX_EXACT_FLOAT_INTEGER))
        return RN_INVALID_ARGUMENT(sim->context, "",
                                   "\"%s\" has values above 2^24, which floats cannot represent "
                                   "exactly; use rn_read_integers",
                                   field->name);
    if (count == 0)
        return rn_get_status(sim);
    RnReadbackChunk *chunk;
    RN_TRY(rn_begin_request(sim,
                            (RnReadbackChunk){complete_records, values, type, field, (size_t)count,
                                              .count = device_count},
                            1, 2 * (size_t)count * sizeof(SortEntry), &chunk));
    int32_t *host_records = (int32_t *)chunk->request + RECORD_WORDS * (size_t)device_count;
    if (host_count > 0 &&
        field->generate_host_records(sim->model, field, host_count, host_records) != RN_OK) {
        rn_release(sim->context, chunk->allocation);
        return RN_NO_MEMORY;
    }
    field->derive(sim->model, field);
    rn_read_chunk(chunk, *field->records, 0, RECORD_WORDS * (size_t)rn_max_int(device_count, 1));
    return RN_OK;
}
