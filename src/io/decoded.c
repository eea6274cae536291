#include "io/decoded.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/context.h"
#include "core/hash.h"
#include "runnel/hydrology.h"

// Followed by the values, the NODATA mask, the records and the kept pixels. The values of a series
// are all of its frames.
typedef struct Header {
    int32_t kind, rank, shape[4], is_precise, has_gaps;
    RnDomain domain;
    double offset;
    int32_t pixels[2];
    double pixels_size[2], pixels_origin[2];
    uint32_t record_bytes, has_dates;
    uint64_t record_hash; // the records hold indices, which are not checked again
} Header;

static_assert(sizeof(Header) == 160, "the same with 32-bit pointers and with 64-bit ones");

constexpr double MAX_SERIES_BYTES = 1 << 28; // a browser holds three copies in 2 GiB

static uint64_t hash_numbers(uint64_t hash, const double *numbers, int count) {
    for (int k = 0; k < count; k++)
        hash = rn_hash(hash, isnan(numbers[k]) ? &(double){INFINITY} : &numbers[k], sizeof(double));
    return hash;
}

RnDecodedName rn_make_decoded_name(const char *name, const RnFileRequest *request) {
    const RnDomain *domain = &request->domain;
    const double scalars[] = {
        request->use,        request->gap_value,  request->offset,          request->units,
        request->invert,     request->chord,      request->angle_of_attack, request->z_up,
        request->hollow,     request->has_nodata, request->nodata,          request->is_elevation,
        request->time_stamps};
    const double *const vectors[] = {domain->size,      domain->origin,  request->scale,
                                     request->position, request->center, request->rotation};
    uint64_t hash = rn_hash(0, request->variable, strlen(request->variable));
    hash = rn_hash(hash, request->unit, strlen(request->unit));
    hash = rn_hash(hash, &request->keeps_pixels, sizeof request->keeps_pixels);
    hash = rn_hash(hash, request->layer, strlen(request->layer));
    hash = rn_hash(hash, request->attributes, strlen(request->attributes));
    hash = hash_numbers(hash, request->lookup, 2 * request->lookup_count);
    hash = rn_hash(hash, domain->cells, sizeof domain->cells);
    hash = hash_numbers(hash, scalars, RN_COUNT(scalars));
    for (int k = 0; k < RN_COUNT(vectors); k++)
        hash = hash_numbers(hash, vectors[k], 3);
    RnDecodedName result;
    snprintf(result.text, sizeof result.text, "%.4096s#%016llx", name, (unsigned long long)hash);
    return result;
}

// Returns a double, so that no shape can overflow it.
static double get_value_bytes(const Header *header) {
    if (!header->rank)
        return 0;
    double bytes = header->is_precise ? sizeof(double) : sizeof(float);
    for (int axis = 0; axis < header->rank; axis++)
        bytes *= header->shape[axis] > 0 ? (double)header->shape[axis] : NAN;
    return bytes;
}

static double get_pixel_bytes(const Header *header) {
    return fabs((double)header->pixels[0] * header->pixels[1]) * sizeof(float);
}

static bool copy_values(const RnLoadedArray *array, size_t bytes, void *values) {
    const RnRainSeries *series = array->series;
    if (bytes && !series)
        memcpy(values, array->precise ? (const void *)array->precise : array->values, bytes);
    const size_t cell_count = (size_t)array->shape[0] * (size_t)array->shape[1];
    char error[RN_ERROR_LENGTH];
    for (int k = 0; series && k < series->frame_count; k++)
        if (series->read_frame(series->user, k, (float *)values + (size_t)k * cell_count, error,
                               sizeof error) != RN_OK)
            return false;
    return true;
}

char *rn_serialize_decoded_file(const RnLoadedArray *array, size_t *size) {
    Header header;
    memset(&header, 0, sizeof header); // the padding is serialized too
    header.kind = array->kind;
    header.rank = array->rank;
    header.offset = array->offset;
    header.is_precise = array->precise != nullptr;
    header.has_gaps = array->gaps && !array->series;
    header.has_dates = array->has_dates;
    header.record_bytes = (uint32_t)array->record_bytes;
    header.record_hash = array->records ? rn_hash(0, array->records, array->record_bytes) : 0;
    memcpy(header.shape, array->shape, sizeof header.shape);
    if (array->series) {
        header.rank = 3;
        header.shape[0] = array->series->frame_count;
        memcpy(header.shape + 1, array->shape, 2 * sizeof(int));
    }
    if (array->record_bytes > UINT32_MAX ||
        (array->series && get_value_bytes(&header) > MAX_SERIES_BYTES))
        return nullptr;
    memcpy(header.domain.cells, array->domain.cells, sizeof header.domain.cells);
    memcpy(header.domain.size, array->domain.size, sizeof header.domain.size);
    memcpy(header.domain.origin, array->domain.origin, sizeof header.domain.origin);
    memcpy(header.pixels, array->pixels.pixels, sizeof header.pixels);
    memcpy(header.pixels_size, array->pixels.size, sizeof header.pixels_size);
    memcpy(header.pixels_origin, array->pixels.origin, sizeof header.pixels_origin);

    const size_t bytes = (size_t)get_value_bytes(&header),
                 pixel_bytes = (size_t)get_pixel_bytes(&header);
    const size_t records_offset = sizeof header + (header.has_gaps ? 2 : 1) * bytes;
    char *packed = malloc(*size = records_offset + array->record_bytes + pixel_bytes);
    if (!packed || !copy_values(array, bytes, packed + sizeof header)) {
        free(packed);
        return nullptr;
    }
    memcpy(packed, &header, sizeof header);
    if (header.has_gaps)
        memcpy(packed + sizeof header + bytes, array->gaps, bytes);
    if (array->records)
        memcpy(packed + records_offset, array->records, array->record_bytes);
    if (pixel_bytes)
        memcpy(packed + *size - pixel_bytes, array->pixels.values, pixel_bytes);
    return packed;
}

static void *duplicate_bytes(const char *bytes, size_t size) {
    void *copy = malloc(size + 1);
    return copy ? memcpy(copy, bytes, size) : nullptr;
}

RnStatus rn_deserialize_decoded_file(const char *bytes, size_t size, RnLoadedArray *array) {
    const Header *header = (const Header *)bytes;
    if (size < sizeof *header || header->rank < 0 || header->rank > 4 ||
        (header->rank == 0) != (header->kind == RN_FILE_FEATURES) ||
        (header->record_bytes != 0) != (header->kind >= RN_FILE_FEATURES) ||
        header->kind <= RN_FILE_ARRAY || header->kind > RN_FILE_SERIES ||
        header->is_precise != (header->kind == RN_FILE_AEROFOIL) ||
        (header->is_precise && (header->rank != 2 || header->shape[1] != 2)) ||
        (header->has_gaps ? 2 : 1) * get_value_bytes(header) + header->record_bytes +
                get_pixel_bytes(header) !=
            (double)(size - sizeof *header))
        return RN_INVALID;
    const size_t length = (size_t)get_value_bytes(header);
    const char *records = bytes + sizeof *header + (header->has_gaps ? 2 : 1) * length;
    if (header->record_bytes && rn_hash(0, records, header->record_bytes) != header->record_hash)
        return RN_INVALID;
    void *values = duplicate_bytes(bytes + sizeof *header, length);
    *array = (RnLoadedArray){.values = header->is_precise ? nullptr : values,
                             .precise = header->is_precise ? values : nullptr,
                             .rank = header->rank,
                             .kind = (RnFileKind)header->kind,
                             .gaps = header->has_gaps
                                         ? duplicate_bytes(bytes + sizeof *header + length, length)
                                         : nullptr,
                             .domain = header->domain,
                             .offset = header->offset,
                             .has_dates = header->has_dates,
                             .records = duplicate_bytes(records, header->record_bytes),
                             .record_bytes = header->record_bytes};
    memcpy(array->shape, header->shape, sizeof array->shape);
    const size_t pixel_bytes = (size_t)get_pixel_bytes(header);
    if (pixel_bytes)
        array->pixels = (RnElevationGrid){duplicate_bytes(bytes + size - pixel_bytes, pixel_bytes),
                                          {header->pixels[0], header->pixels[1]},
                                          {header->pixels_size[0], header->pixels_size[1]},
                                          {header->pixels_origin[0], header->pixels_origin[1]},
                                          header->offset};
    return values && array->records && (array->gaps || !header->has_gaps) &&
                   (array->pixels.values || !pixel_bytes)
               ? RN_OK
               : RN_NO_MEMORY;
}
