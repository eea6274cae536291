// Extracts an indexed triangle mesh from the fine surface.
#pragma once

#include "models/liquid/liquid.h"

typedef struct RnMeshOptions {
    bool is_free_surface; // omits the faces against the domain's sides and the solids
    bool needs_doubles;   // also fills RnMesh.precise_positions
} RnMeshOptions;

// Blocks until the device has finished. On failure `mesh` is unchanged.
[[nodiscard]] RnStatus rn_extract_liquid_mesh(RnLiquid *liquid, RnMeshOptions options,
                                              RnMesh *mesh);
