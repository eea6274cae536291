// Hypsometric profiles: the ground of a cell or a face, as a few horizontal strips.
#pragma once

#include "models/shallow/subgrid_tile.h"

enum { RN_MAX_PROFILE_STRIPS = 8 };

typedef struct RnStrip {
    float elevation; // m
    float width;     // as a fraction of the cell's area, or of the face's length
} RnStrip;

typedef struct RnHypsometry {
    int count;
    RnStrip strips[RN_MAX_PROFILE_STRIPS]; // in ascending order
} RnHypsometry;

// The volume per cell area, or the flow area per face length, under `level`.
static inline double rn_integrate_profile(const RnHypsometry *profile, double level) {
    double sum = 0;
    for (int k = 0; k < profile->count && profile->strips[k].elevation < level; k++)
        sum += profile->strips[k].width * (level - profile->strips[k].elevation);
    return sum;
}

// `cell` is in the tile's coordinates, outside its halo. `scratch` holds 18 strips for each sample
// of a cell.

// The ground that the cell's water covers: its own, except behind a crest, and that of its
// neighbours which lies on its side of a crest.
RnHypsometry rn_make_cell_profile(const RnSubgridTile *tile, const int cell[2], RnStrip *scratch);

// The section of the cell's low face along `axis`. Writes the depth of the dip around its sill.
RnHypsometry rn_make_face_profile(const RnSubgridTile *tile, const int cell[2], int axis,
                                  RnStrip *scratch, float *notch_depth);
