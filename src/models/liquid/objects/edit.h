// Edits of the liquid's objects between steps. An index counts within its list, and is valid. An
// edit that fails changes no state.
#pragma once

#include "models/liquid/liquid.h"

// `item` is the RnObstacle, RnForm or RnInlet of `list`.
[[nodiscard]] RnStatus rn_add_object(RnLiquid *liquid, RnLiquidList list, const void *item);
[[nodiscard]] RnStatus rn_remove_object(RnLiquid *liquid, RnLiquidList list, int index);

// Of a solid or a drain.
[[nodiscard]] RnStatus rn_get_obstacle_motion(const RnLiquid *liquid, RnLiquidList list, int index,
                                              RnLiquidMotion *motion);
[[nodiscard]] RnStatus rn_set_obstacle_motion(RnLiquid *liquid, RnLiquidList list, int index,
                                              const RnLiquidMotion *motion);

// Of a solid.
[[nodiscard]] RnStatus rn_set_solid_body(RnModel *model, int index, const RnBody *body);
[[nodiscard]] RnStatus rn_steer_obstacle(RnLiquid *liquid, int index, const double velocity[3]);

RnInletMotion rn_get_inlet_motion(const RnLiquid *liquid, int index);
void rn_set_inlet_motion(RnLiquid *liquid, int index, const RnInletMotion *motion);
