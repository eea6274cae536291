// Tells the JavaScript package what it must load before it restores a checkpoint.
#include <string.h>

#include "simulation/snapshot.h"

// False for a damaged checkpoint, which rn_restore then rejects.
RN_API bool rn_wasm_has_dynamic_bodies(RnContext *context, const char *bytes, size_t size) {
    RnSnapshotHeader header;
    if (size < sizeof header + sizeof(uint64_t))
        return false;
    memcpy(&header, bytes, sizeof header);
    RnArchiveReader reader;
    return header.version == RN_SNAPSHOT_VERSION &&
           rn_open_archive(context, bytes + sizeof header, bytes + size - sizeof(uint64_t),
                           &reader) == RN_OK &&
           rn_open_section(&reader, "fields", UINT32_MAX) == RN_OK &&
           rn_find_member(reader, "bodies").values;
}
