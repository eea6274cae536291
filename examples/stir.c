#include <runnel/runnel.h>
#include <stdio.h>

int main(void) {
    RnContext *context;
    if (rn_context_create(NULL, &context) != RN_OK)
        return 1;

    RnFlowDef def = rn_flow_defaults();
    def.size[0] = def.size[1] = 1;
    def.cells[0] = def.cells[1] = 128;
    def.kinematic_viscosity = 1e-4;

    RnSim *sim = NULL;
    RnStroke stroke = {.from = {0.3, 0.5}, .to = {0.6, 0.5}, .radius = 0.05, .strength = 10};
    RnDiagnostics diagnostics;
    const bool ok = rn_flow_create(context, &def, &sim) == RN_OK &&
                    rn_stroke(sim, &stroke) == RN_OK && rn_advance(sim, 1.0, NULL) == RN_OK &&
                    rn_diagnostics(sim, &diagnostics) == RN_OK;
    if (ok)
        printf("top speed after a second: %.3f m/s\n", rn_diagnostic(&diagnostics, "max_speed"));
    else
        fprintf(stderr, "%s\n", rn_last_error(context));

    rn_sim_destroy(sim);
    rn_context_destroy(context);
    return !ok;
}
