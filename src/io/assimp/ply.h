// The structure of a PLY file, which assimp neither checks nor reads in f64.
#pragma once

#include "io/io.h"

// `value` points to x, y or z of a vertex: text if `byte_count` is 0, and otherwise binary.
typedef void RnPlyVisitor(void *user, int axis, char *value, size_t byte_count, bool is_big_endian);

// Returns false if the data does not match the header. `visit` may be nullptr.
bool rn_walk_ply(RnBytes content, RnPlyVisitor *visit, void *user);
