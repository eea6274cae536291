// Rasterizes the solids and drains of a liquid that has dynamic solids, whose poses only the device
// knows. The number of launches does not depend on the number of obstacles.
#pragma once

#include "models/liquid/liquid.h"

// As rn_fit_obstacle_storage, which calls it.
[[nodiscard]] RnStatus rn_fit_raster_storage(RnLiquid *liquid);

typedef enum RnRasterScope {
    RN_RASTER_ALL,    // the list has changed, and the fields have been cleared
    RN_RASTER_EDITED, // poses have been set
    RN_RASTER_STEPPED // the poses have been integrated
} RnRasterScope;

// Updates `sdf` and `open_fractions` from the table's dynamic solids and the host's other ones.
void rn_rasterize_tiles(RnLiquid *liquid, RnRasterScope scope);

// The solids' boxes for a picture; see view/view_kernels.h. Without dynamic solids there are none.
uint64_t rn_count_picture_box_words(const RnLiquid *liquid);
void rn_store_picture_boxes(const RnLiquid *liquid);

// Gives each node of `sdf` the velocity that its owner has in the table.
void rn_update_solid_velocities(const RnLiquid *liquid);
