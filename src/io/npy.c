#include "io/npy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/datum.h"
#include "io/io.h"

static const char MAGIC[6] = {'\x93', 'N', 'U', 'M', 'P', 'Y'};
enum { MAX_RANK = 4, WRITTEN_HEADER_BYTES = 128 };

typedef struct Dtype {
    char kind; // f, i, u or b
    size_t size;
    bool big_endian;
} Dtype;

// Returns the text after `'key':` and any spaces in the header dictionary, or "".
static const char *find_header_value(const char *header, const char *key) {
    const char *value = strstr(header, key);
    value = value ? strchr(value, ':') : nullptr;
    return value ? value + 1 + strspn(value + 1, " ") : "";
}

static bool parse_dtype(const char *text, Dtype *dtype) {
    if (strlen(text) < 5 || !strchr("<>|=", text[1]) || text[4] != text[0])
        return false;
    *dtype = (Dtype){text[2], (size_t)(text[3] - '0'), text[1] == '>'};
    return strchr(dtype->kind == 'f' ? "48" : "1248", text[3]) && strchr("fiub", dtype->kind);
}

static bool parse_shape(const char *text, RnLoadedArray *array) {
    if (*text++ != '(')
        return false;
    for (array->rank = 0; *(text += strspn(text, " ,")) != ')'; array->rank++) {
        char *end;
        const long length = strtol(text, &end, 10);
        if (end == text || length < 0 || length > INT_MAX || array->rank == MAX_RANK)
            return false;
        array->shape[array->rank] = (int)length;
        text = end;
    }
    return true;
}

static inline float load_element(const unsigned char *bytes, Dtype dtype) {
    const uint64_t bits = rn_load_unsigned(bytes, dtype.size, dtype.big_endian);
    const union {
        uint64_t bits;
        float f32;
        double f64;
    } number = {bits};
    if (dtype.kind == 'f')
        return dtype.size == 4 ? number.f32 : (float)number.f64;
    const unsigned unused_bits = (64 - 8 * (unsigned)dtype.size) % 64;
    return dtype.kind == 'i' ? (float)((int64_t)(bits << unused_bits) >> unused_bits) : (float)bits;
}

// Converts `count` elements, `stride` apart. Little-endian f32 and f64 have specialized loops for
// speed.
static void convert_elements(const unsigned char *bytes, size_t stride, Dtype dtype, size_t count,
                             float *values) {
    const bool is_native_float = dtype.kind == 'f' && !dtype.big_endian;
    stride *= dtype.size;
    if (is_native_float && dtype.size == 4)
        for (size_t k = 0; k < count; k++)
            values[k] = load_element(bytes + k * stride, (Dtype){'f', 4, false});
    else if (is_native_float)
        for (size_t k = 0; k < count; k++)
            values[k] = load_element(bytes + k * stride, (Dtype){'f', 8, false});
    else
        for (size_t k = 0; k < count; k++)
            values[k] = load_element(bytes + k * stride, dtype);
}

// Converts a C-order index to a Fortran-order index.
static size_t to_fortran_index(const RnLoadedArray *array, size_t index) {
    size_t stored = 0;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        stored = stored * (size_t)array->shape[axis] + index % (size_t)array->shape[axis];
        index /= (size_t)array->shape[axis];
    }
    return stored;
}

// Transposes in blocks of columns, so that each cache line is fetched once.
static void convert_from_fortran(const unsigned char *bytes, Dtype dtype,
                                 const RnLoadedArray *array, size_t count, float *values) {
    enum { BLOCK_WIDTH = 16 };
    const size_t width = (size_t)array->shape[array->rank - 1];
    for (size_t first = 0; first < width && count; first += BLOCK_WIDTH)
        for (size_t index = first; index < count; index += width)
            convert_elements(bytes + dtype.size * to_fortran_index(array, index), count / width,
                             dtype, width - first < BLOCK_WIDTH ? width - first : BLOCK_WIDTH,
                             values + index);
}

static double load_double(const unsigned char *bytes, bool is_big_endian) {
    const uint64_t bits = rn_load_unsigned(bytes, sizeof bits, is_big_endian);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// Subtracts a datum from f64 elevations in place, which leaves them in the host's byte order.
// Returns the datum.
static double subtract_datum(unsigned char *bytes, size_t count, bool is_big_endian) {
    double nearest = INFINITY;
    for (size_t k = 0; k < count; k++)
        nearest = rn_select_nearest_to_zero(nearest,
                                            load_double(bytes + k * sizeof(double), is_big_endian));
    const double datum = rn_choose_elevation_datum(nearest);
    for (size_t k = 0; k < count; k++, bytes += sizeof(double))
        memcpy(bytes, &(double){rn_subtract_datum(load_double(bytes, is_big_endian), datum)},
               sizeof(double));
    return datum;
}

static RnStatus decode_npy(RnContext *context, const char *path, RnBytes content, bool is_elevation,
                           RnLoadedArray *array) {
    const unsigned char *bytes = (const unsigned char *)content.bytes;
    if (content.size < 12 || memcmp(bytes, MAGIC, sizeof MAGIC) != 0 || bytes[6] < 1 ||
        bytes[6] > 3)
        return RN_FILE_FAIL(context, RN_INVALID, "%s is not a .npy file; write one with numpy.save",
                            path);
    const size_t start = bytes[6] == 1 ? 10 : 12;
    const size_t length = rn_load_unsigned(bytes + 8, start - 8, false);
    if (length == 0 || length > content.size - start)
        return RN_FILE_FAIL(context, RN_INVALID, "%s is truncated within its header", path);
    char *header = content.bytes + start;
    header[length - 1] = 0; // its closing newline

    Dtype dtype;
    if (!parse_dtype(find_header_value(header, "descr"), &dtype))
        return RN_FILE_FAIL(context, RN_INVALID,
                            "%s has the dtype %.6s, expected f32, f64, integers or booleans", path,
                            find_header_value(header, "descr"));
    const char order = *find_header_value(header, "fortran_order");
    if (!parse_shape(find_header_value(header, "shape"), array) || (order != 'T' && order != 'F'))
        return RN_FILE_FAIL(context, RN_INVALID,
                            "%s has a corrupt header, or more than %d dimensions", path, MAX_RANK);
    double count = 1;
    for (int axis = 0; axis < array->rank; axis++)
        count *= array->shape[axis];
    const size_t data_bytes = content.size - start - length;
    if (count * (double)dtype.size != (double)data_bytes)
        return RN_FILE_FAIL(
            context, RN_INVALID,
            "%s is truncated or corrupt: its shape requires %.0f bytes of data, but it has %zu",
            path, count * (double)dtype.size, data_bytes);

    float *values = rn_malloc_huge_pages((size_t)count * sizeof *values + 1);
    if (!values)
        return RN_OUT_OF_MEMORY(context, path);
    if (is_elevation && dtype.kind == 'f' && dtype.size == sizeof(double)) {
        array->offset =
            subtract_datum((unsigned char *)header + length, (size_t)count, dtype.big_endian);
        dtype.big_endian = false;
    }
    if (order == 'T' && array->rank > 1)
        convert_from_fortran(bytes + start + length, dtype, array, (size_t)count, values);
    else
        convert_elements(bytes + start + length, 1, dtype, (size_t)count, values);
    array->values = values;
    return RN_OK;
}

RnStatus rn_npy_load(RnContext *context, const char *path, bool is_elevation,
                     RnLoadedArray *array) {
    RnBytes content;
    RN_TRY(rn_read_file(context, path, SIZE_MAX / 2, &content));
    const RnStatus status = decode_npy(context, path, content, is_elevation, array);
    free(content.bytes);
    return status;
}

static size_t get_value_size(const RnFieldInfo *info) {
    return info->doubles ? sizeof(double) : sizeof(float);
}

static bool write_array(FILE *file, const RnFieldInfo *info, const void *values) {
    char shape[64] = "", dictionary[WRITTEN_HEADER_BYTES];
    for (int axis = 0; axis < info->rank; axis++)
        snprintf(shape + strlen(shape), sizeof shape - strlen(shape), "%d, ", info->shape[axis]);
    snprintf(dictionary, sizeof dictionary,
             "{'descr': '<%s', 'fortran_order': False, 'shape': (%s), }",
             info->integers  ? "u4"
             : info->doubles ? "f8"
                             : "f4",
             shape);
    const int length = WRITTEN_HEADER_BYTES - 10;
    return fprintf(file, "%.6s%c%c%c%c%-*s\n", MAGIC, 1, 0, length, 0, length - 1, dictionary) >
               0 &&
           fwrite(values, get_value_size(info), info->count, file) == info->count;
}

RnStatus rn_field_save(RnContext *context, RnSim *sim, const char *field, const char *path) {
    RnFieldInfo info;
    RN_TRY(rn_find_field(sim, field, &info));
    void *values = rn_malloc_huge_pages((info.count + 1) * get_value_size(&info));
    if (!values)
        return RN_FILE_FAIL(context, RN_NO_MEMORY, "out of memory for the field \"%s\"", field);
    RnAtomicFile output;
    RnStatus status = info.integers  ? rn_read_integers(sim, field, values, info.count)
                      : info.doubles ? rn_read_doubles(sim, field, values, info.count)
                                     : rn_read_field(sim, field, values, info.count);
    if (status == RN_OK)
        status = rn_open_atomic_file(context, path, &output);
    if (status == RN_OK)
        status = rn_commit_atomic_file(context, &output, write_array(output.file, &info, values));
    free(values);
    return status;
}
