// The container of a checkpoint: a sequence of named, versioned sections, each with named, typed
// arrays as its members. docs/checkpoints.md gives the layout and the compatibility rules.
#pragma once

#include "core/context.h"

// The bytes of a value spell its NumPy type code: the kind, then the size. A checkpoint may
// also hold types that are not listed here.
typedef uint32_t RnScalarType;
enum : uint32_t {
    RN_F64 = 'f' | '8' << 8,
    RN_F32 = 'f' | '4' << 8,
    RN_I64 = 'i' | '8' << 8,
    RN_I32 = 'i' | '4' << 8,
    RN_I16 = 'i' | '2' << 8,
    RN_U64 = 'u' | '8' << 8,
    RN_U8 = 'u' | '1' << 8,
    RN_BOOL = 'b' | '1' << 8,
};

static inline size_t rn_get_scalar_size(RnScalarType type) {
    return (type >> 8) - '0';
}

typedef struct RnMemberHeader {
    char name[32];
    RnScalarType type;
    int32_t shape[3]; // in C order
} RnMemberHeader;

// A member of an open section. If it is absent, everything is zero.
typedef struct RnStoredMember {
    RnMemberHeader header;
    const char *values;
    size_t value_count;
} RnStoredMember;

// Maps a member of a section to `count` values at `offset` in a struct. A table of these ends with
// a null name. If `min` equals `max`, every finite value of the type is valid.
typedef struct RnMember {
    const char *name;
    RnScalarType type;
    int count;
    size_t offset;
    double min, max;
} RnMember;

// The type, count and offset of `Struct.member`, a scalar or a one-dimensional array.
#define RN_SCALAR(Struct, member)                                                                  \
    RN_TYPE_OF((Struct *){}->member), 1, .offset = offsetof(Struct, member)
#define RN_VECTOR(Struct, member)                                                                  \
    RN_TYPE_OF((Struct *){}->member[0]), RN_COUNT((Struct *){}->member),                           \
        .offset = offsetof(Struct, member)
#define RN_TYPE_OF(value)                                                                          \
    _Generic(value,                                                                                \
        double: RN_F64,                                                                            \
        float: RN_F32,                                                                             \
        int64_t: RN_I64,                                                                           \
        int32_t: RN_I32,                                                                           \
        int16_t: RN_I16,                                                                           \
        uint64_t: RN_U64,                                                                          \
        uint8_t: RN_U8,                                                                            \
        bool: RN_BOOL)

typedef struct RnArchiveWriter {
    char *bytes; // if null, the writer only counts
    size_t size;
    size_t section_offset;
} RnArchiveWriter;

void rn_begin_section(RnArchiveWriter *writer, const char *name, uint32_t version);
void rn_write_members(RnArchiveWriter *writer, const RnMember *members, const void *object);
void rn_write_array(RnArchiveWriter *writer, const char *name, RnScalarType type, int count,
                    const void *values);

// Reads the members consecutively from `bytes`, ignoring their offsets. Returns the end of the
// last.
const char *rn_write_packed_members(RnArchiveWriter *writer, const RnMember *members,
                                    const char *bytes);

// Returns where the caller must store the values, or null if the writer only counts.
char *rn_append_member(RnArchiveWriter *writer, const char *name, RnScalarType type,
                       const int32_t shape[3]);

typedef struct RnArchiveReader {
    RnContext *context;
    const char *begin, *end;
    const char *section_name;          // of the open section
    const char *members, *members_end; // equal if that section is absent
} RnArchiveReader;

// Checks that every header is well formed and in bounds, which the other functions rely on.
[[nodiscard]] RnStatus rn_open_archive(RnContext *context, const char *begin, const char *end,
                                       RnArchiveReader *reader);

int rn_count_sections(RnArchiveReader reader, const char *name);

// Opens the first section with this name or, if such a section is open, the next. An absent section
// has no members. One with a version above `max_version` is an error.
[[nodiscard]] RnStatus rn_open_section(RnArchiveReader *reader, const char *name,
                                       uint32_t max_version);

RnStoredMember rn_find_member(RnArchiveReader reader, const char *name);
[[nodiscard]] RnStatus rn_check_member_count(const RnArchiveReader *reader, const char *name,
                                             size_t count);

// Removes the first member from the open section, and returns it.
RnStoredMember rn_take_member(RnArchiveReader *reader);

// Converts each member to its type in the table, and checks its count and range. `object` must hold
// the defaults, which absent members keep. After an error its contents are unspecified.
[[nodiscard]] RnStatus rn_read_members(const RnArchiveReader *reader, const RnMember *members,
                                       void *object);
[[nodiscard]] RnStatus rn_read_array(const RnArchiveReader *reader, const char *name,
                                     RnScalarType type, int count, void *values);

// Sets the error for a value of the open section that is outside [min, max]; returns RN_INVALID.
static inline RnStatus rn_reject_member(const RnArchiveReader *reader, const char *name,
                                        double value, double min, double max) {
    return RN_FAIL(reader->context, RN_INVALID,
                   "the checkpoint is damaged: \"%s.%s\" has the value %g, expected %g to %g",
                   reader->section_name, name, value, min, max);
}
