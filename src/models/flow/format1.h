// The migration of this model's host state from checkpoint format 1.
#pragma once

#include "models/flow/flow.h"

bool rn_migrate_flow_format1(const RnModel *model, const char *bytes, size_t size,
                             RnArchiveWriter *writer);

// Identifies the solids of a definition. Checkpoints store it, so it hashes their format 1 records,
// which do not depend on the layout of RnFlowSolid. `solid_bytes` is at least their total size.
// Returns false if memory ran out.
[[nodiscard]] bool rn_hash_solids(RnContext *context, const RnFlowSolid *first, int count,
                                  size_t solid_bytes, uint64_t *hash);
