// Extrapolates the projected velocity into the air and the solids.
#include "models/liquid/adaptive/adaptive.h"
#include "models/liquid/extrapolate_kernels.h"
#include "models/liquid/pressure.h"

// Three layers cover the interpolation stencil of every particle.
void rn_extrapolate_velocity(RnLiquid *liquid, double dt) {
    RnDevice *device = liquid->model.device;
    ExtrapolateVelocity args = {.grid = liquid->grid,
                                .coarsening = rn_get_coarsening(liquid),
                                .solids = rn_get_liquid_solids(liquid),
                                .indicator = liquid->indicator,
                                .conductances = liquid->conductances,
                                .from = liquid->new_velocity,
                                .to = liquid->velocity,
                                .landing_rate = (float)liquid->wave_speed,
                                .relaxation = rn_get_relaxation_fraction(liquid, dt),
                                .dt_over_dx = rn_get_dt_over_dx(liquid, dt)};
    rn_extend_viscous_velocity(liquid);
    launch_extrapolate_first_layer(device, rn_get_fine_extent(liquid), &args);
    for (int layer = 1; layer < 3; layer++) {
        const Field from = args.to;
        args.to = args.from;
        args.from = from;
        launch_extrapolate_next_layer(device, rn_get_fine_extent(liquid), &args);
    }
    rn_restore_viscous_velocity(liquid);
    rn_prolong_velocity(liquid);
}
