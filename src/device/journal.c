#include "device/journal.h"

#include <string.h>

void *rn_append_journal_record(RnContext *context, RnJournal *journal, size_t size) {
    if (journal->end - journal->base + size > journal->capacity) {
        const size_t used = (size_t)(journal->end - journal->first);
        const bool grows = 2 * (used + size) > journal->capacity;
        const size_t capacity = grows ? 3 * (used + size) : journal->capacity;
        char *bytes = grows ? rn_allocate(context, capacity) : journal->bytes;
        if (!bytes)
            return nullptr;
        if (used)
            memmove(bytes, rn_get_record(journal, journal->first), used);
        if (grows)
            rn_release(context, journal->bytes);
        journal->bytes = bytes;
        journal->capacity = capacity;
        journal->base = journal->first;
    }
    journal->end += size;
    return rn_get_record(journal, journal->end - size);
}
