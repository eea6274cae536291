#include "core/archive.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef struct SectionHeader {
    char name[20];
    uint32_t version;
    uint64_t member_bytes;
} SectionHeader;

static_assert(sizeof(SectionHeader) == 32 && sizeof(RnMemberHeader) == 48, "no padding");

static size_t count_values(const RnMemberHeader *header) {
    return (size_t)header->shape[0] * (size_t)header->shape[1] * (size_t)header->shape[2];
}

// With the padding to a multiple of eight.
static size_t count_value_bytes(const RnMemberHeader *header) {
    return (count_values(header) * rn_get_scalar_size(header->type) + 7) / 8 * 8;
}

// ---- Writing ----

void rn_begin_section(RnArchiveWriter *writer, const char *name, uint32_t version) {
    SectionHeader header = {.version = version};
    strncpy(header.name, name, sizeof header.name - 1);
    if (writer->bytes)
        memcpy(writer->bytes + writer->size, &header, sizeof header);
    writer->section_offset = writer->size;
    writer->size += sizeof header;
}

char *rn_append_member(RnArchiveWriter *writer, const char *name, RnScalarType type,
                       const int32_t shape[3]) {
    RnMemberHeader header = {.type = type};
    strncpy(header.name, name, sizeof header.name - 1);
    memcpy(header.shape, shape, sizeof header.shape);
    const size_t offset = writer->size;
    writer->size += sizeof header + count_value_bytes(&header);
    char *bytes = writer->bytes;
    if (!bytes)
        return nullptr;
    memset(bytes + writer->size - 8, 0, 8); // the padding
    const uint64_t member_bytes = writer->size - writer->section_offset - sizeof(SectionHeader);
    memcpy(bytes + writer->section_offset + offsetof(SectionHeader, member_bytes), &member_bytes,
           sizeof member_bytes);
    memcpy(bytes + offset, &header, sizeof header);
    return bytes + offset + sizeof header;
}

void rn_write_array(RnArchiveWriter *writer, const char *name, RnScalarType type, int count,
                    const void *values) {
    char *out = rn_append_member(writer, name, type, (int32_t[]){1, 1, count});
    if (out && count)
        memcpy(out, values, (size_t)count * rn_get_scalar_size(type));
}

void rn_write_members(RnArchiveWriter *writer, const RnMember *members, const void *object) {
    for (const RnMember *member = members; member->name; member++)
        rn_write_array(writer, member->name, member->type, member->count,
                       (const char *)object + member->offset);
}

const char *rn_write_packed_members(RnArchiveWriter *writer, const RnMember *members,
                                    const char *bytes) {
    for (const RnMember *member = members; member->name; member++) {
        rn_write_array(writer, member->name, member->type, member->count, bytes);
        bytes += (size_t)member->count * rn_get_scalar_size(member->type);
    }
    return bytes;
}

// ---- Reading ----

static bool is_member_valid(const RnMemberHeader *header, size_t available_bytes) {
    const size_t size = rn_get_scalar_size(header->type);
    double bytes = (double)size;
    for (int axis = 0; axis < 3; axis++)
        bytes *= header->shape[axis] < 0 ? NAN : (double)header->shape[axis];
    return !header->name[sizeof header->name - 1] && size >= 1 && size <= 8 &&
           bytes <= (double)available_bytes && count_value_bytes(header) <= available_bytes;
}

// Returns the end of the section at `cursor`, or null if it is malformed.
static const char *check_section(const char *cursor, const char *end) {
    SectionHeader section;
    RnMemberHeader member;
    if ((size_t)(end - cursor) < sizeof section)
        return nullptr;
    memcpy(&section, cursor, sizeof section);
    cursor += sizeof section;
    if (section.name[sizeof section.name - 1] || section.member_bytes > (size_t)(end - cursor))
        return nullptr;
    for (end = cursor + section.member_bytes; (size_t)(end - cursor) >= sizeof member;
         cursor += sizeof member + count_value_bytes(&member)) {
        memcpy(&member, cursor, sizeof member);
        if (!is_member_valid(&member, (size_t)(end - cursor) - sizeof member))
            return nullptr;
    }
    return cursor == end ? end : nullptr;
}

RnStatus rn_open_archive(RnContext *context, const char *begin, const char *end,
                         RnArchiveReader *reader) {
    *reader = (RnArchiveReader){context, begin, end, "", end, end};
    for (int index = 0; begin != end; index++) {
        begin = check_section(begin, end);
        if (!begin)
            return RN_FAIL(context, RN_INVALID,
                           "the checkpoint is damaged: section %d has a malformed header", index);
    }
    return RN_OK;
}

// Opens a section as rn_open_section does. Returns its header, which is zero if it is absent.
static SectionHeader seek_section(RnArchiveReader *reader, const char *name) {
    if (strcmp(reader->section_name, name) != 0)
        reader->members_end = reader->begin;
    reader->section_name = name;
    SectionHeader header;
    while (reader->members_end != reader->end) {
        memcpy(&header, reader->members_end, sizeof header);
        reader->members = reader->members_end + sizeof header;
        reader->members_end = reader->members + header.member_bytes;
        if (strcmp(header.name, name) == 0)
            return header;
    }
    reader->members = reader->end;
    return (SectionHeader){};
}

int rn_count_sections(RnArchiveReader reader, const char *name) {
    int count = 0;
    reader.section_name = "";
    while (*seek_section(&reader, name).name)
        count++;
    return count;
}

RnStatus rn_open_section(RnArchiveReader *reader, const char *name, uint32_t max_version) {
    const uint32_t version = seek_section(reader, name).version;
    if (version > max_version)
        return RN_FAIL(reader->context, RN_INVALID,
                       "the checkpoint's section \"%s\" has version %u, expected at most %u", name,
                       version, max_version);
    return RN_OK;
}

RnStoredMember rn_take_member(RnArchiveReader *reader) {
    RnMemberHeader header;
    if (reader->members == reader->members_end)
        return (RnStoredMember){};
    memcpy(&header, reader->members, sizeof header);
    const char *values = reader->members + sizeof header;
    reader->members = values + count_value_bytes(&header);
    return (RnStoredMember){header, values, count_values(&header)};
}

RnStoredMember rn_find_member(RnArchiveReader reader, const char *name) {
    RnStoredMember member;
    do
        member = rn_take_member(&reader);
    while (member.values && strcmp(member.header.name, name) != 0);
    return member;
}

RnStatus rn_check_member_count(const RnArchiveReader *reader, const char *name, size_t count) {
    const size_t actual = rn_find_member(*reader, name).value_count;
    if (actual == count)
        return RN_OK;
    return RN_FAIL(reader->context, RN_INVALID,
                   "the checkpoint is damaged: \"%s.%s\" has %zu values, expected %zu",
                   reader->section_name, name, actual, count);
}

typedef union Scalar {
    double f64;
    float f32;
    int64_t i64;
    uint64_t u64;
} Scalar;

// A type that this version does not know gives NaN.
static double load_value(RnScalarType type, const char *values, size_t index) {
    const size_t size = rn_get_scalar_size(type), shift = (64 - 8 * size) % 64;
    const char kind = (char)type;
    Scalar value = {.u64 = 0};
    memcpy(&value, values + index * size, size);
    return type == RN_F64               ? value.f64
           : type == RN_F32             ? value.f32
           : kind == 'i'                ? (double)((int64_t)(value.u64 << shift) >> shift)
           : kind == 'u' || kind == 'b' ? (double)value.u64
                                        : NAN;
}

static void store_value(RnScalarType type, char *values, size_t index, double number) {
    const Scalar value = type == RN_F64   ? (Scalar){.f64 = number}
                         : type == RN_F32 ? (Scalar){.f32 = (float)number}
                                          : (Scalar){.i64 = (int64_t)number};
    memcpy(values + index * rn_get_scalar_size(type), &value, rn_get_scalar_size(type));
}

// Integers beyond 2^53 are not converted, since a double would round them.
static double get_type_max(RnScalarType type) {
    const int bit_count = 8 * (int)rn_get_scalar_size(type) - ((char)type == 'i');
    return type == RN_F64    ? DBL_MAX
           : type == RN_F32  ? FLT_MAX
           : type == RN_BOOL ? 1
                             : ldexp(1, rn_min_int(bit_count, 53)) - 1;
}

static RnStatus read_member(const RnArchiveReader *reader, const RnMember *member, char *out) {
    const size_t count = (size_t)member->count;
    const RnStoredMember stored = rn_find_member(*reader, member->name);
    const char *values = stored.values;
    if (values)
        RN_TRY(rn_check_member_count(reader, member->name, count));
    const RnScalarType type = values ? stored.header.type : member->type;
    const char kind = (char)member->type;
    const bool has_range = member->min != member->max, is_converted = type != member->type;
    const double max = has_range ? member->max : get_type_max(member->type);
    const double min = has_range ? member->min : kind == 'f' || kind == 'i' ? -max : 0;
    const bool needs_check = has_range || is_converted || kind == 'f' || kind == 'b';
    for (size_t index = 0; needs_check && index < count; index++) {
        const double value = load_value(type, values ? values : out, index);
        if (!(value >= min && value <= max))
            return rn_reject_member(reader, member->name, value, min, max);
        if (!is_converted)
            continue;
        if (kind != 'f' && value != floor(value))
            return RN_FAIL(
                reader->context, RN_INVALID,
                "the checkpoint is damaged: \"%s.%s\" has the value %g, expected an integer",
                reader->section_name, member->name, value);
        store_value(member->type, out, index, value);
    }
    if (values && count && !is_converted)
        memcpy(out, values, count * rn_get_scalar_size(type));
    return RN_OK;
}

RnStatus rn_read_members(const RnArchiveReader *reader, const RnMember *members, void *object) {
    for (const RnMember *member = members; member->name; member++)
        RN_TRY(read_member(reader, member, (char *)object + member->offset));
    return RN_OK;
}

RnStatus rn_read_array(const RnArchiveReader *reader, const char *name, RnScalarType type,
                       int count, void *values) {
    return read_member(reader, &(RnMember){name, type, .count = count}, values);
}
