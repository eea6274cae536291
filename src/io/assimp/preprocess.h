#pragma once

#include "io/io.h"

// Trims an STL, OBJ or PLY file's `content` to the part that assimp should read, and may change its
// case. Rejects a truncated file, which assimp would read partially or past its end.
[[nodiscard]] RnStatus rn_sanitize_mesh_file(RnContext *context, const char *path,
                                             RnBytes *content);

// Copies sanitized `content` to a malloc'd `result`, with `origin` subtracted from each vertex. An
// axis that is stored as f32 gains no precision, so it is left alone and its `origin` is set to
// zero.
[[nodiscard]] RnStatus rn_recenter_mesh_file(RnContext *context, const char *path, RnBytes content,
                                             double origin[3], RnBytes *result);
