// The liquid's solids as the bodies of the model.
#pragma once

#include "models/liquid/liquid.h"

void rn_initialize_liquid_bodies(RnLiquid *liquid);
void rn_get_liquid_body(const void *model, int index, RnRigidBodyDef *def);

// Rejects what a dynamic solid cannot have, and sets its pivot. `key` names it in errors.
[[nodiscard]] RnStatus rn_import_dynamic_solid(RnContext *context, const char *key,
                                               RnObjectDef *def);

// Makes the model's bodies mirror the current solids, of which the first `kept_count` are
// unchanged. On failure nothing changes.
[[nodiscard]] RnStatus rn_assign_liquid_bodies(RnLiquid *liquid, int kept_count,
                                               bool checks_overlap);
