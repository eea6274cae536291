// Runs a built-in scene on the back end that is named, and saves a picture.
#include <runnel/files.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    const bool gpu = argc > 1 && strcmp(argv[1], "gpu") == 0;
    RnContext *context;
    if (rn_context_create(&(RnContextDef){.backend = gpu ? RN_BACKEND_GPU : RN_BACKEND_CPU},
                          &context) != RN_OK)
        return 1;
    RnScene *scene = NULL;
    RnSim *sim = NULL;
    uint8_t pixels[16 * 16 * 4];
    const RnPicture picture = {"speed", 16, 16, .pixels = pixels};
    const bool ok = rn_scene_load(context, "undertow-low", &scene) == RN_OK &&
                    rn_scene_start(scene, NULL, &sim) == RN_OK &&
                    rn_advance(sim, 0.05, NULL) == RN_OK && rn_render(sim, &picture) == RN_OK &&
                    rn_picture_save(context, &picture, "speed.png") == RN_OK;
    puts(ok ? "saved" : rn_last_error(context));
    rn_sim_destroy(sim);
    rn_scene_destroy(scene);
    rn_context_destroy(context);
    return !ok;
}
