// The migration of this model's host state from checkpoint format 1.
#pragma once

#include "models/liquid/liquid.h"

bool rn_migrate_liquid_format1(const RnModel *model, const char *bytes, size_t size,
                               RnArchiveWriter *writer);
