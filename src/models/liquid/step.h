// The liquid's time step, and the initial solve that uses the same stages.
#pragma once

#include "models/liquid/liquid.h"

RnStatus rn_initialize_liquid(RnModel *model);
RnStatus rn_prepare_liquid_step(RnModel *model, double dt);
void rn_step_liquid(RnModel *model, double dt);
