// The density correction, which moves particles so that the liquid keeps its volume.
#include <float.h>

#include "models/liquid/adaptive/adaptive.h"
#include "models/liquid/density_kernels.h"
#include "models/liquid/pressure.h"
#include "models/liquid/tension/tension.h"

static constexpr float DENSITY_TOLERANCE = 2e-4f;

// Under a surface that is oblique to the grid, a cell may be only 0.6 cells deeper than its
// neighbor. Correcting its deficit would dent the surface, and surface tension would turn the dent
// into waves.
static constexpr float OBLIQUE_DEFICIT = 0.35f;

// Two iterations suffice: the solution only moves particles, and the next step removes the
// residual.
void rn_correct_density(RnLiquid *liquid) {
    RnDevice *device = liquid->model.device;
    RnMultigrid *multigrid = &liquid->multigrid;
    const Solids solids = rn_get_liquid_solids(liquid);
    if (liquid->def.density_correction) {
        // The pressure under a curved surface does not indicate the depth.
        const bool has_meniscus = rn_is_surface_tension_resolved(liquid);
        const MeasureDensityError args = {
            .grid = liquid->grid,
            .coarsening = rn_get_coarsening(liquid),
            .open_fractions = solids.open_fractions,
            .matrix = multigrid->matrix,
            .density = liquid->density,
            .pressure = liquid->pressure,
            .error = liquid->density_error,
            .rhs = multigrid->rhs,
            .has_solids = solids.is_present,
            .oblique_deficit = has_meniscus ? OBLIQUE_DEFICIT : 0,
            .deep_pressure = has_meniscus || rn_is_liquid_thick(liquid)
                                 ? -FLT_MAX
                                 : rn_get_hydrostatic_pressure(liquid, RN_SUBMERGED_DEPTH + 1)};
        launch_measure_density_error(device, rn_get_fine_extent(liquid), &args);
        launch_sharpen_density_error(device, rn_get_fine_extent(liquid), &args);
        rn_assemble_coarse_density_error(liquid);
        RnPcgOptions options = rn_get_liquid_pcg_options(liquid, RN_LIQUID_DENSITY);

        options.min_absolute_tolerance = DENSITY_TOLERANCE;
        options.fixed_iterations = 2;
        rn_solve_composite(multigrid, &options);
    }
    launch_compute_correction(device, rn_get_fine_extent(liquid),
                              &(ComputeCorrection){.grid = liquid->grid,
                                                   .coarsening = rn_get_coarsening(liquid),
                                                   .potential = multigrid->solution,
                                                   .displacement = liquid->correction,
                                                   .gain = liquid->def.density_correction});
    rn_compute_coarse_correction(liquid);
}
