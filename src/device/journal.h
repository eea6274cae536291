// A first-in, first-out queue of records of any size. A record keeps its position, although its
// address may change whenever another is appended.
#pragma once

#include "core/context.h"

typedef struct RnJournal {
    char *bytes;
    size_t capacity;
    uint64_t base;       // the position of bytes[0]
    uint64_t first, end; // the owner removes records by advancing `first`
} RnJournal;

// Returns `size` bytes at position `end`, which it advances, or null if there is no memory.
void *rn_append_journal_record(RnContext *context, RnJournal *journal, size_t size);

static inline void *rn_get_record(const RnJournal *journal, uint64_t position) {
    return journal->bytes + (position - journal->base);
}
