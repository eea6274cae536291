// The fine surface that meshes and pictures share. The simulation does not use it.
#pragma once

#include "models/liquid/liquid.h"
#include "models/liquid/surface/surface_kernels.h"

// An array that is allocated on first use, and follows the size that is required of it.
typedef struct RnScratchArray {
    Array data;
    uint64_t capacity; // in words
} RnScratchArray;

struct RnLiquidSurface {
    BrickBox box;
    int level_brick_count; // an upper bound, if the surface was built without a readback
    RnScratchArray directory, masses, levels;

    // One scan serves the bricks and then the mesh.
    RnScan scan;
    int scan_capacity;
    Array offsets, scan_totals;

    RnScratchArray cube_cases, rows, items, closed_mesh, free_mesh;
};

typedef enum RnSurfaceUse {
    RN_SURFACE_FOR_PICTURE, // blocks only if rn_can_wait
    RN_SURFACE_FOR_MESH,    // blocks, and also stores the bricks at the domain's sides
} RnSurfaceUse;

// Builds liquid->surface from the current state. It overwrites liquid->output.
[[nodiscard]] RnStatus rn_build_liquid_surface(RnLiquid *liquid, RnSurfaceUse use);

static inline LiquidSurface rn_get_liquid_surface(const RnLiquid *liquid) {
    const RnLiquidSurface *surface = liquid->surface;
    return (LiquidSurface){surface->box, surface->directory.data, surface->levels.data};
}

// These two discard the contents if they reallocate.
[[nodiscard]] RnStatus rn_fit_scratch_array(RnLiquid *liquid, RnScratchArray *array,
                                            uint64_t word_count);
[[nodiscard]] RnStatus rn_fit_surface_scan(RnLiquid *liquid, int count);

// Scans the first `count` counts into `offsets`.
void rn_run_surface_scan(const RnLiquid *liquid, int count);
