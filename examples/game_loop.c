// A game loop: the player stirs dye, and the fluid keeps its own fixed step at any frame rate.
#include <inttypes.h>
#include <runnel/runnel.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 320, HEIGHT = 160 };
static uint8_t screen[HEIGHT][WIDTH][4]; // RGBA, for a texture

static RnStatus run_frame(RnSim *sim, const RnPointer *mouse, double seconds) {
    RnStatus status = rn_set_pointer(sim, mouse);
    if (status == RN_OK)
        status = rn_advance(sim, seconds, NULL);
    if (status != RN_OK && status != RN_WORK_LIMIT) // at the limit, the fluid lags
        return status;
    return rn_render(sim, &(RnPicture){"dye", WIDTH, HEIGHT, .pixels = **screen});
}

int main(int argc, char **argv) {
    const long rate = argc > 1 ? strtol(argv[1], NULL, 10) : 60; // frames per second
    RnContext *context;
    if (rn_context_create(&(RnContextDef){.backend = RN_BACKEND_AUTO}, &context) != RN_OK)
        return 1;

    RnFlowDef def = rn_flow_defaults();
    def.size[0] = 2, def.cells[0] = 128, def.dye.cells[0] = WIDTH;
    def.size[1] = 1, def.cells[1] = 64, def.dye.cells[1] = HEIGHT;
    def.step = 1.0 / 120;
    def.advection = RN_ADVECTION_MACCORMACK; // unconditionally stable

    RnSim *sim = NULL;
    bool ok = rn_flow_create(context, &def, &sim) == RN_OK && rn_set_work_limit(sim, 8) == RN_OK;
    for (long k = 0; ok && k < 2 * rate; k++) {
        const RnPointer mouse = {.position = {0.6, 0.5}, .velocity = {1, 0.2}, .down = k < rate};
        ok = run_frame(sim, &mouse, 1.0 / (double)rate) == RN_OK;
    }

    uint64_t hash; // players in lockstep compare this
    ok = ok && rn_state_hash(sim, &hash) == RN_OK;
    if (ok)
        printf("state after two seconds: %016" PRIx64 "\n", hash);
    else
        fprintf(stderr, "%s\n", rn_last_error(context));
    rn_sim_destroy(sim);
    rn_context_destroy(context);
    return !ok;
}
