// Checksums of a run's input files, and of the keys whose values a checkpoint overrides. They are
// stored as comments at the end of scene.yaml, so they survive an edit of the scene above them.
#pragma once

#include <stdio.h>
#include <string.h>

#include "runnel/scene.h"

// The prefix of entries that hold a video's colour scale. They remain valid across versions.
#define RN_VIDEO_RANGE_PREFIX "video-range-"

// An entry that is present if a file's elevations were decoded relative to an offset.
#define RN_OFFSET_MARKER "elevation-offset"

typedef struct RnChecksum {
    char name[48];
    uint64_t value;
    bool is_key; // `name` is a dotted key; false in a list that was read from a file
} RnChecksum;

typedef struct RnChecksums {
    RnChecksum *items;
    int count;
    bool is_out_of_memory;
} RnChecksums;

// Whether the dotted `key` equals `section` or lies below it.
static inline bool rn_is_key_within(const char *key, const char *section) {
    const size_t length = strlen(section);
    return strncmp(key, section, length) == 0 && (!key[length] || key[length] == '.');
}

// These two return nullptr if there is no such entry.
const RnChecksum *rn_find_checksum(const RnChecksums *checksums, const char *name);
const RnChecksum *rn_find_file_checksum(const RnChecksums *checksums, const char *path);

// Adds the entry, or replaces the one of the same name.
void rn_put_checksum(RnChecksums *checksums, RnChecksum checksum);

// The scene's next check adds a checksum of each file's decoded values. Resaving a file therefore
// changes nothing, and editing its sidecar file does.
void rn_watch_input_files(RnScene *scene, RnChecksums *checksums);
// Call this after that check.
void rn_add_key_checksums(const RnScene *scene, const char *model, RnChecksums *checksums);

// Returns false if the file has none from this version of Runnel, since another version may decode
// files differently.
bool rn_read_checksums(const char *scene_path, RnChecksums *checksums);
void rn_print_checksums(FILE *file, const RnChecksums *checksums);
