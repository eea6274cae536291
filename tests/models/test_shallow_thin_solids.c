// Solids that are at most one cell thick. The grid spacing is 0.5 m.
#include "support/shallow.h"

static const RnShape WALL = {RN_SHAPE_BOX, .min = {11.98, 0}, .max = {12.02, 24}};
static const RnPatch RESERVOIR = {{RN_SHAPE_BOX, .min = {0, 0}, .max = {3, 24}}, 3};

static RnSim *create_dam_break(RnContext *context, const RnShape *solid) {
    RnShallowDef def = make_basin_def(0.25);
    def.solids = (RnShapes){solid, 1};
    def.patches = (RnPatches){&RESERVOIR, 1};
    def.foam.on = true;
    return create_shallow(context, &def);
}

static void test_thin_wall_blocks_water_foam_and_interpolation(void **state) {
    // An edge of the last polygon passes exactly through cell centres.
    const RnShape walls[] = {
        WALL,
        {RN_SHAPE_POLYGON, .points = {(double[]){6, -1, 6.01, -1, 12.01, 25, 12, 25}, 4}},
        {RN_SHAPE_POLYGON, .points = {(double[]){11.7, -1, 11.75, -1, 11.75, 25, 11.7, 25}, 4}}};
    for (int k = 0; k < COUNT(walls); k++) {
        RnSim *sim = create_dam_break(get_test_context(state), &walls[k]);
        const double volume = compute_basin_volume(sim);
        advance_by(sim, 2.5);
        const Plane depth = read_plane(sim, "depth", 0), foam = read_plane(sim, "foam", 0);
        assert_below(0.5, *get_periodic_cell(depth, 11, 5));
        assert_near(compute_basin_volume(sim), volume, 1e-3);
        FOR_EACH_CELL(depth, i, j)
            assert_true(i < 24 || (*get_periodic_cell(depth, i, j) == 0.25 &&
                                   *get_periodic_cell(foam, i, j) == 0));
        float sampled;
        assert_int_equal(rn_sample(sim, &(RnSamples){(const char *[]){"depth"}, 1,
                                                     (double[]){12.1, 7}, 1, &sampled, nullptr}),
                         RN_OK);
        assert_near(sampled, 0.25, 1e-6);
        rn_sim_destroy(sim);
    }
}

static void test_small_circle_blocks_only_the_face_that_it_crosses(void **state) {
    RnSim *sim =
        create_dam_break(get_test_context(state), &(RnShape){.center = {4, 6.25}, .radius = 0.05});
    advance_by(sim, 1);
    const Plane u = read_plane(sim, "u", 0);
    assert_true(*get_periodic_cell(u, 8, 12) == 0 && *get_periodic_cell(u, 8, 11) > 1 &&
                *get_periodic_cell(u, 8, 13) > 1);
    rn_sim_destroy(sim);
}

static void test_clearing_a_shape_in_the_mask_unblocks_its_faces(void **state) {
    const RnShape wedge = {RN_SHAPE_POLYGON,
                           .points = {(double[]){4, -1, 4.4, -1, 4.01, 25, 4, 25}, 4}};
    RnSim *sim = create_dam_break(get_test_context(state), &wedge);
    advance_by(sim, 1);
    assert_true(*get_periodic_cell(read_plane(sim, "depth", 0), 10, 40) == 0.25);
    assert_ok(get_test_context(state),
              rn_write_field(sim, "solid", allocate_for_test(CELLS, sizeof(float)), CELLS));
    advance_by(sim, 0.5);
    assert_below(0.5, *get_periodic_cell(read_plane(sim, "depth", 0), 10, 40));
    rn_sim_destroy(sim);
}

static void test_stroke_across_thin_wall_is_rejected(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = create_dam_break(context, &WALL);
    assert_error(context, rn_stroke(sim, &(RnStroke){{14, 9}, {11, 5}, 1, 1, {0}}), RN_SOLID,
                 "crosses a solid");
    assert_ok(context, rn_stroke(sim, &(RnStroke){{14, 9}, {12.1, 5}, 1, 1, {0}}));
    rn_sim_destroy(sim);
}

static void test_diagonal_of_solid_cells_is_watertight(void **state) {
    float mask[SIDE][SIDE] = {{0}};
    for (int k = 0; k < SIDE; k++)
        mask[k][k] = 1;
    for (int scheme = 0; scheme < 2; scheme++) {
        RnShallowDef def = make_basin_def(1);
        def.advection = (RnAdvection)scheme;
        def.solids = (RnShapes){
            &(RnShape){RN_SHAPE_MASK, .mask = {.values = &mask[0][0], .count = CELLS}}, 1};
        def.patches = (RnPatches){&(RnPatch){{.center = {17, 7}, .radius = 4}, 4}, 1};
        def.foam.on = def.material.on = true;
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 4);
        const Plane h = read_plane(sim, "depth", 0), speed = read_plane(sim, "speed", 0),
                    foam = read_plane(sim, "foam", 0);
        FOR_EACH_CELL(h, i, j)
            assert_true(j <= i ||
                        (*get_periodic_cell(h, i, j) == 1 && *get_periodic_cell(speed, i, j) == 0 &&
                         *get_periodic_cell(foam, i, j) == 0));
        assert_below(0.05, *get_periodic_cell(foam, 25, 24));
        rn_sim_destroy(sim);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_thin_wall_blocks_water_foam_and_interpolation),
        ON_CPU(test_small_circle_blocks_only_the_face_that_it_crosses),
        ON_CPU(test_clearing_a_shape_in_the_mask_unblocks_its_faces),
        ON_CPU(test_stroke_across_thin_wall_is_rejected),
        ON_BOTH(test_diagonal_of_solid_cells_is_watertight),
    };
    return RUN_TESTS(tests);
}
