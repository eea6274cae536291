// The format of a snapshot, which docs/checkpoints.md specifies.
#pragma once

#include "simulation/sim.h"

enum { RN_SNAPSHOT_VERSION = 2, RN_SIMULATION_SECTION_VERSION = 1, RN_FIELDS_SECTION_VERSION = 1 };
static const char RN_SNAPSHOT_MAGIC[8] = {'\x89', 'R', 'N', 'L', '\r', '\n', '\x1a', '\n'};

// Every format version starts with this header, and ends with the rn_hash of all preceding bytes.
typedef struct RnSnapshotHeader {
    char magic[8];
    uint32_t version;
    uint32_t reserved;
    uint64_t size; // in bytes, including the header and the checksum
} RnSnapshotHeader;

// The section "simulation".
typedef struct RnSimState {
    uint8_t model[16];
    uint64_t seed;
    int32_t cells[3];
    double size[3], origin[3];
    int64_t step_count;
    double time, fixed_step;
    RnClock clock;
    RnPointer pointer;
    double cfl_speed; // for the next adaptive step
} RnSimState;

extern const RnMember rn_sim_state_members[];

RnSimState rn_get_sim_state(const RnSim *sim); // without `cfl_speed`

// Iterates over the fields that are state, starting from null.
const RnModelField *rn_get_next_state_field(const RnModel *model, const RnModelField *field);

// The field's header in the section "fields". Its shape is [channels, rows, columns].
RnMemberHeader rn_describe_state_field(const RnModelField *field); // without the name

// format1.c. Rewrites a format 1 snapshot, from its header up to its checksum, as sections. If it
// is of another model or grid, the result has only "simulation", which states the mismatch.
[[nodiscard]] RnStatus rn_migrate_format1(const RnModel *model, const char *begin, const char *end,
                                          RnArchiveWriter *writer);
