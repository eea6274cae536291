#pragma once

#include "grid/grid3_kernels.h"
#include "grid/reduction_kernels.h"
#include "models/flow/solids/walls_kernels.h"

enum { SDF_GHOST_COUNT = 4 }; // Ghost nodes that kernels read, on each side.

// Ghost nodes copy the nearest boundary node, or their periodic image.
typedef struct FillSdfGhosts {
    FieldOut sdf;
    int periodic_axes; // PERIODIC_X and PERIODIC_Y
} FillSdfGhosts;

// Moves a solid whose narrow band overlaps no other: it takes the nodes of that band, and releases
// its other nodes in `box`.
typedef struct RasterizeSolid {
    ArrayIn vertices;
    FieldOut sdf;
    OutlineSdf outline; // Relative to the first node of `band`.
    Box3 box, band;
    float owner;
} RasterizeSolid;

typedef struct UnpackNodes {
    ArrayIn packed; // For each row: its distances, then its owner codes.
    FieldOut sdf;
    int first_i, first_j, width;
} UnpackNodes;

typedef struct ComputeSolidVelocity {
    FieldIn sdf;
    BodyTable bodies;
    FieldOut motion;
} ComputeSolidVelocity;

enum {
    CONVERT_TO_VELOCITIES, // From F to U + r; see walls.kernel.h.
    CONVERT_TO_MEANS,      // The inverse.
    CONVERT_CLAMP_SPEED    // Keeps F unless |r| exceeds `max_speed`.
};

typedef struct ConvertCutFaces {
    Walls walls;
    FieldOut velocity;
    int mode;
    int components; // Bit 0 for u, bit 1 for v.
    float max_speed;
} ConvertCutFaces;

// Solid cells take the volume-weighted mean of their fluid neighbours, so that they have a value
// when a solid uncovers them.
typedef struct ExtrapolateIntoSolids {
    FieldIn sdf, field;
    FieldOut extrapolated;
    float decay_factor; // For a cell with no fluid neighbour.
} ExtrapolateIntoSolids;

// Writes 1 to the cells, of a grid of any resolution, whose centres are in the fluid, or with
// `includes_heated` in a heated solid.
typedef struct ComputeFluidMask {
    FieldIn sdf;
    FieldOut mask;
    float ratio_x, ratio_y; // Model cells per mask cell.
    int includes_heated;
} ComputeFluidMask;

RN_KERNEL(rasterize_solid, RasterizeSolid);
RN_KERNEL(unpack_nodes, UnpackNodes);
RN_KERNEL(fill_sdf_ghosts, FillSdfGhosts);
RN_KERNEL(compute_solid_velocity, ComputeSolidVelocity);
RN_KERNEL(convert_cut_faces, ConvertCutFaces);
RN_KERNEL(extrapolate_into_solids, ExtrapolateIntoSolids);
RN_KERNEL(compute_fluid_mask, ComputeFluidMask);
