// Tables from classes, such as those of land cover, to values.
#pragma once

#include "core/keys.h"

typedef struct RnLookupEntry {
    const char *name;
    double number; // the name as a number, or NaN
    double value;
} RnLookupEntry;

typedef struct RnLookup {
    RnLookupEntry *entries; // sorted, with the numeric classes first
    int count;
} RnLookup;

// Reads the option "lookup" of `key`: a map, a file name, or a map with "table" and "column". The
// values are in the key's unit, and are not yet checked against its range.
[[nodiscard]] RnStatus rn_read_lookup(RnScene *scene, const RnKey *key, const RnNode *node,
                                      RnLookup *lookup);

// Returns nullptr if the class is missing. Numbers match by value, and names in any letter case.
const RnLookupEntry *rn_find_lookup_entry(const RnLookup *lookup, const char *name);

// Replaces `count` classes with their values in the request's lookup table, and keeps NaN. Returns
// the index of the first class that is missing from the table, or `count`.
RN_PRIVATE_API size_t rn_look_up_classes(const RnFileRequest *request, const float *classes,
                                         size_t count, float *values);
