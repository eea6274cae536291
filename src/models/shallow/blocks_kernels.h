#pragma once

#include "models/shallow/water_kernels.h"

typedef struct AssignTimeLevels {
    ArrayOut flags;
    FieldIn cfl_speeds;
    Blocks blocks;
    int max_level;
    float max_speed; // the CFL speed that level 0 allows
} AssignTimeLevels;

typedef struct SelectActiveBlocks {
    ArrayOut flags;
    Blocks blocks;
    int activates_all;
    int is_open_x, is_open_y; // whether the blocks on those sides are always active
    int max_level;
    int reach; // the rows of blocks that motion can cross in this cycle
} SelectActiveBlocks;

typedef struct LimitHeldFluxes {
    FieldIn water;
    FieldOut intermediate;
    ArrayIn flags;
    Blocks blocks;
    int due_level;
    int zero;
} LimitHeldFluxes;

RN_KERNEL(assign_time_levels, AssignTimeLevels);
RN_KERNEL(select_active_blocks, SelectActiveBlocks);
RN_KERNEL(limit_held_fluxes, LimitHeldFluxes);
