// The liquid's surface meshes.
#include "models/liquid/surface/mesh.h"
#include "simulation/sim.h"

// A failed state has no mesh.
static RnStatus extract_mesh(RnSim *sim, bool is_free_surface, RnMesh *mesh) {
    rn_finish_edits(sim);
    RN_TRY(rn_wait(sim));
    const RnMeshOptions options = {.is_free_surface = is_free_surface,
                                   .needs_doubles = rn_needs_double_coordinates(sim->model)};
    return rn_extract_liquid_mesh((RnLiquid *)sim->model, options, mesh);
}

RnStatus rn_liquid_mesh(RnSim *sim, RnMesh *mesh) {
    RN_REQUIRE_MODEL(sim, rn_liquid_type);
    RN_REQUIRE(sim, mesh);
    return extract_mesh(sim, false, mesh);
}

RnStatus rn_liquid_free_surface_mesh(RnSim *sim, RnMesh *mesh) {
    RN_REQUIRE_MODEL(sim, rn_liquid_type);
    RN_REQUIRE(sim, mesh);
    return extract_mesh(sim, true, mesh);
}
