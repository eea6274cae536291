// The migration of this model's host state from checkpoint format 1.
#pragma once

#include "models/shallow/shallow.h"

bool rn_migrate_shallow_format1(const RnModel *model, const char *bytes, size_t size,
                                RnArchiveWriter *writer);

static inline int rn_count_solid_mask_bytes(const RnShallow *shallow) {
    return (int)((rn_get_cell_count(shallow) + 7) / 8);
}
