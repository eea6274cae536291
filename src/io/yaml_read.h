#pragma once

#include "runnel/files.h"

// Parses `text` and stores it at `key`. Errors have line numbers only if `key` is "", the root.
[[nodiscard]] RnStatus rn_read_yaml(RnContext *context, RnScene *scene, const char *key,
                                    const char *text, size_t size, const char *origin);
