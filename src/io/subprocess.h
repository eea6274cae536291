#pragma once

#include "io/io.h"

// Stores a malloc'd `result`, or sets the context's error.
typedef RnStatus RnFileParser(RnContext *context, const char *path, void *user, RnBytes *result);

// Runs `parse` in a child process with a CPU time limit, so that a library that crashes or hangs on
// corrupt input produces an error. The caller frees `result`.
[[nodiscard]] RnStatus rn_run_in_subprocess(RnContext *context, const char *path,
                                            RnFileParser *parse, void *user, RnBytes *result);
