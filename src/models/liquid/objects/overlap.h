// Solids that appear in the liquid, or vanish from it, between steps. Both leave an error in the
// density, which the density correction then removes without changing the velocity.
#pragma once

#include "models/liquid/liquid.h"
#include "models/liquid/objects/overlap_kernels.h"

// Call before the solid is removed or teleported. Its submerged cells get the pressure of the
// liquid around them, so they count as liquid and do not implode. `box` contains it.
void rn_fill_vacated_cells(RnLiquid *liquid, const RnLiquidObject *solid, Box3 box);

// If the host state `has_new_overlap`, moves the particles out of the solids. No cell may be
// coarse.
void rn_resolve_overlap(RnLiquid *liquid);
