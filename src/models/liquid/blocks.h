// Which blocks of the liquid's grids are stored. The fine grid has those near particles and solids,
// but not distant air or interior coarse cells. The coarse grid also has the interior.
#pragma once

#include "models/liquid/liquid.h"

// Set-up, in this order. The initial coarse cells are computed between the last two.
[[nodiscard]] RnStatus rn_configure_blocks(RnLiquid *liquid);
void rn_select_initial_coarse_blocks(RnLiquid *liquid);
void rn_select_initial_fine_blocks(RnLiquid *liquid);
void rn_reset_liquid_fields(RnLiquid *liquid); // once the storage is allocated

// Marks the blocks in which an obstacle with the bounds [low, high], in m, is rasterized, and those
// within `margin` cells of them.
void rn_mark_obstacle_blocks(const RnLiquid *liquid, uint32_t *mask, const double low[3],
                             const double high[3], double margin);

// These prepare an update. They may allocate, but change no state.
[[nodiscard]] RnStatus rn_select_active_blocks(RnLiquid *liquid, double dt); // from the feedback
[[nodiscard]] RnStatus rn_select_restored_blocks(RnLiquid *liquid);
[[nodiscard]] RnStatus rn_select_obstacle_blocks(RnLiquid *liquid, int index); // adds its blocks

bool rn_update_blocks(RnLiquid *liquid); // returns whether the fine blocks have changed

// As rn_update_blocks, and gives new fine blocks the state of their interior coarse cells.
void rn_update_and_prolong_blocks(RnLiquid *liquid);

// Makes the fine fields the state in `box`.
[[nodiscard]] RnStatus rn_activate_fine_cells(RnLiquid *liquid, Box3 box);
