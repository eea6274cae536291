#pragma once

#include "models/shallow/water_kernels.h"

// `banks` has one word for each column of a block. A word is 0, or a float in [0.5, 2) whose low 24
// bits are three planes with one bit for each of the block's rows. Channels 0 and 1 describe the
// low faces along x and y, and the last the south-west corner of each cell.
enum { BANK_CORNER_CHANNEL = 2, BANK_CHANNEL_COUNT };
enum { PLANE_NEAR_CORNER, PLANE_WIDE, PLANE_NARROW }; // of a face
enum { PLANE_IRROTATIONAL };                          // of a corner

typedef struct CellRange {
    int first[2], end[2]; // by axis
} CellRange;

typedef struct FindBankCorners {
    StepParameters step;
    FieldIn water;
    FieldOut corners; // two words for each column of a block
    ArrayIn flags;
    int edge_distance[2]; // cells, by axis: a corner within it is near an edge
    float rise_scale;     // the shorter spacing over the longer one
} FindBankCorners;

typedef struct ClassifyBankFaces {
    FieldIn corners;
    FieldOut banks;
    CellRange cells; //  whose faces may be wide or narrow
} ClassifyBankFaces;

typedef struct AdvectAlongBanks {
    StepParameters step;
    FieldIn intermediate, banks;
    FieldOut water;
    ArrayIn flags;
    CellRange cells;    // whose faces may change; the outermost faces are boundaries
    int is_periodic[2]; // by axis; if so, the outermost faces keep the flux form instead
    float anisotropy;   // 0 on square cells, and 1 from an aspect ratio of 1.5
} AdvectAlongBanks;

RN_KERNEL(find_bank_corners, FindBankCorners);
RN_KERNEL(classify_bank_faces, ClassifyBankFaces);
RN_KERNEL(advect_along_banks, AdvectAlongBanks);
