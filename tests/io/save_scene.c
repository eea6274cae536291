// Runs a scene briefly in the environment's locale, and saves it in every applicable format.
#include <locale.h>
#include <stdio.h>

#include "core/context.h"
#include "runnel/files.h"

static RnStatus save_outputs(RnContext *context, RnSim *sim, const RnPlan *plan) {
    RN_TRY(rn_advance(sim, 0.02, nullptr));
    RN_TRY(rn_checkpoint_save(context, sim, "checkpoint.rnl"));
    RnFieldSeries *series;
    const RnFieldSeriesDef def = {"fields.nc", {1, (const char *[]){"u"}}, .map = plan->map};
    RN_TRY(rn_field_series_open(context, sim, &def, &series));
    RnStatus status = rn_field_series_append(series);
    rn_field_series_close(series);
    RN_TRY(status);
    if (plan->dimensions == 2)
        return rn_map_save(context, sim, "speed", &plan->map, "speed.tif");
    RnMesh mesh;
    RN_TRY(rn_liquid_mesh(sim, &mesh));
    status = rn_mesh_save(context, &mesh, RN_MESH_OBJ, "surface.obj");
    rn_mesh_release(context, &mesh);
    return status;
}

int main(int argc, char **argv) {
    RnContext *context;
    if (argc != 2 || !setlocale(LC_ALL, "") || rn_context_create(nullptr, &context) != RN_OK)
        return 1;
    RnScene *scene = nullptr;
    RnSim *sim = nullptr;
    RnPlan plan;
    const bool succeeded = rn_scene_load(context, argv[1], &scene) == RN_OK &&
                           rn_scene_start(scene, &plan, &sim) == RN_OK &&
                           rn_scene_save(context, scene, "scene.yaml") == RN_OK &&
                           save_outputs(context, sim, &plan) == RN_OK;
    if (succeeded)
        printf("%g\n", 0.5);
    else
        puts(rn_last_error(context));
    rn_sim_destroy(sim);
    rn_scene_destroy(scene);
    rn_context_destroy(context);
    return !succeeded;
}
