// The 3D hierarchy, through the liquid that assembles its matrices.
#include "support/fixture.h"

typedef struct Tank {
    int cells[3];
    int max_iterations;
    double spacing[3];
} Tank;

// Two slabs of liquid collide without gravity. Returns the iterations of the first step's solve.
static int count_iterations(RnContext *context, Tank tank) {
    RnLiquidDef def = rn_liquid_defaults();
    for (int axis = 0; axis < 3; axis++) {
        def.cells[axis] = tank.cells[axis];
        def.size[axis] = tank.spacing[axis] * tank.cells[axis];
        def.gravity[axis] = 0;
    }
    const double *size = def.size;
    const RnPuddle slabs[] = {
        {{RN_FORM_BOX, .max = {size[0], 0.7 * size[1], 0.4 * size[2]}}, {0, 0, 1}},
        {{RN_FORM_BOX, .min = {0, 0, 0.4 * size[2]},
          .max = {0.8 * size[0], 0.6 * size[1], size[2]}},
         {}}};
    def.liquid = (RnPuddles){slabs, COUNT(slabs)};
    def.step = 0.1;
    def.particles_per_cell = 1;
    def.pressure_tolerance = 1e-5;
    def.adaptive = RN_ADAPTIVE_OFF;
    RnSim *sim;
    assert_ok(context, rn_liquid_create(context, &def, &sim));
    assert_ok(context, rn_advance(sim, def.step, nullptr));
    const int iterations = (int)get_diagnostic(sim, "iterations");
    rn_sim_destroy(sim);
    return iterations;
}

static void test_3d_multigrid_converges_on_odd_long_and_anisotropic_grids(void **state) {
    const Tank tanks[] = {{{16, 12, 12}, 7, {1, 1, 1}},
                          {{53, 47, 43}, 11, {1, 1, 1}},
                          {{5, 7, 301}, 6, {1, 1, 1}},
                          {{21, 22, 43}, 14, {3, 3, 1}}};
    for (int k = 0; k < COUNT(tanks); k++)
        assert_in_range(count_iterations(get_test_context(state), tanks[k]), 1,
                        tanks[k].max_iterations);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_CPU(test_3d_multigrid_converges_on_odd_long_and_anisotropic_grids),
    };
    return RUN_TESTS(tests);
}
