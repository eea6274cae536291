// Each term of the shallow-water equations against theory. validation/ has the published
// benchmarks.
#include "support/shallow.h"

static const double G = 9.81;

static void test_periodic_bore_conserves_momentum(void **state) {
    RnShallowDef def = make_basin_def(1);
    def.patches = (RnPatches){&(RnPatch){{.center = {2, 3}, .radius = 6}, 3}, 1};
    def.initial_u.constant = 1;
    for (int side = 0; side < 4; side++)
        def.boundary[side].type = RN_BOUNDARY_PERIODIC;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    const double before = compute_mean(read_plane(sim, "depth", 0));
    advance_by(sim, 6);
    const Plane h = read_plane(sim, "depth", 0), u = read_plane(sim, "u", 0),
                momentum = allocate_plane(SIDE, SIDE);
    FOR_EACH_CELL(h, i, j)
        *get_periodic_cell(momentum, i, j) =
            *get_periodic_cell(u, i, j) *
            (*get_periodic_cell(h, i - 1, j) + *get_periodic_cell(h, i, j)) / 2;
    assert_near(compute_mean(momentum) / before, 1, 2e-4);
    assert_near(compute_mean(h) / before, 1, 3e-8);
    assert_true(*get_periodic_cell(u, 0, 7) == *get_periodic_cell(u, SIDE, 7));
    rn_sim_destroy(sim);
}

static void test_depth_commutes_with_mirroring_and_transposition(void **state) {
    Plane depths[3];
    for (int view = 0; view < 3; view++) {
        const int x = view == 1, y = !x;
        const double sign = view == 2 ? -1 : 1;
        RnShallowDef def = make_basin_def(0.5);
        RnPatch patch = {{.radius = 3}, 2};
        RnShape rock = {.radius = 2};
        patch.shape.center[x] = 12 - 5 * sign;
        rock.center[x] = 12 + 2 * sign;
        patch.shape.center[y] = 9;
        rock.center[y] = 13;
        def.patches = (RnPatches){&patch, 1};
        def.solids = (RnShapes){&rock, 1};
        def.terrain.slope[y] = 0.03125;
        def.boundary[2 * x + (view == 2)].type = RN_BOUNDARY_OPEN;
        def.step = 0.02;
        RnSim *sim = create_shallow(get_test_context(state), &def);
        advance_by(sim, 3);
        const Plane h = read_plane(sim, "depth", 0);
        depths[view] = allocate_plane(SIDE, SIDE);
        FOR_EACH_CELL(h, i, j)
            *get_periodic_cell(depths[view], i, j) =
                view == 1 ? *get_periodic_cell(h, j, i)
                          : *get_periodic_cell(h, view ? -1 - i : i, j);
        rn_sim_destroy(sim);
        assert_below(compute_max_difference(depths[view], depths[0]), 2e-4);
    }
}

static void test_frictionless_slope_drains_no_faster_than_free_fall(void **state) {
    RnShallowDef def = make_basin_def(NAN);
    def.initial_depth.constant = 0.01;
    def.terrain.slope[0] = 0.1;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 30);
    assert_below(get_diagnostic(sim, "max_speed"), sqrt(2 * G * 2.4));
    assert_below(get_diagnostic(sim, "wet_area"), 24 * 6);
    rn_sim_destroy(sim);
}

static void test_surface_pressure_lowers_level_by_its_head(void **state) {
    RnShallowDef def = make_basin_def(2);
    def.pressure.constant = 0;
    def.damping = 1.1; // critical for the slowest seiche
    RnSim *sim = create_shallow(get_test_context(state), &def);
    float pressure[CELLS] = {0};
    for (int k = 0; k < CELLS / 2; k++)
        pressure[k] = 4;
    assert_int_equal(rn_write_field(sim, "pressure", pressure, CELLS), RN_OK);
    advance_by(sim, 20);
    const Plane level = read_plane(sim, "level", 0);
    assert_near(*get_periodic_cell(level, 5, 40) - *get_periodic_cell(level, 5, 5), 4 / G, 1e-4);
    rn_sim_destroy(sim);
}

static void test_damping_speed_cap_and_tracer_decay_match_formulas(void **state) {
    RnShallowDef def = make_basin_def(1);
    for (int side = 0; side < 4; side++)
        def.boundary[side].type = RN_BOUNDARY_PERIODIC;
    def.initial_u.constant = 5;
    def.initial_v.constant = -1;
    def.speed_cap = 2;
    def.damping = 0.1;
    def.foam.on = def.material.on = true;
    def.material.decay = 0.3;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    float foam[CELLS] = {0};
    foam[5 * SIDE + 46] = 1; // about to cross both periodic boundaries
    assert_int_equal(rn_write_field(sim, "foam", foam, CELLS), RN_OK);
    advance_by(sim, 3);
    assert_near(compute_mean(read_plane(sim, "u", 0)), 2 * exp(-0.3), 1e-4);
    assert_near(compute_mean(read_plane(sim, "material", 1)), -(exp(-0.3) - exp(-0.9)) / 0.2, 0.01);

    const Plane advected_foam = read_plane(sim, "foam", 0), moment = allocate_plane(SIDE, SIDE);
    FOR_EACH_CELL(advected_foam, i, j)
        *get_periodic_cell(moment, i, j) =
            *get_periodic_cell(advected_foam, i, j) * remainder(i - 46 - 10, SIDE);
    assert_near(compute_mean(advected_foam) * CELLS / exp(-0.65 * 3), 1, 0.005);
    assert_near(10 + compute_mean(moment) / compute_mean(advected_foam),
                2 * (1 - exp(-0.3)) / 0.1 / 0.5, 0.05);
    rn_sim_destroy(sim);
}

static void test_foam_source_matches_slope_and_convergence(void **state) {
    RnShallowDef def = make_basin_def(1);
    def.foam.on = def.material.on = true;
    def.step = 1e-3;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    float depth[SIDE][SIDE], u[SIDE][SIDE + 1];
    for (int j = 0; j < SIDE; j++) {
        for (int i = 0; i <= SIDE; i++) {
            depth[j][i % SIDE] = 1 + 0.2f * (float)j; // a slope of 0.4
            u[j][i] = -0.25f * (float)(i - 24);       // a divergence of -0.5
        }
    }
    assert_int_equal(rn_write_field(sim, "depth", &depth[0][0], CELLS), RN_OK);
    assert_int_equal(rn_write_field(sim, "u", &u[0][0], CELLS + SIDE), RN_OK);
    assert_near(*get_periodic_cell(read_plane(sim, "divergence", 0), 20, 20), -0.5, 1e-6);
    advance_by(sim, def.step);
    assert_near(*get_periodic_cell(read_plane(sim, "foam", 0), 20, 20) / def.step,
                2 * (0.4 - 0.25) + 0.3 * (0.5 - 0.08), 1e-3);
    rn_sim_destroy(sim);
}

static void test_advection_schemes_agree_on_smooth_flow(void **state) {
    Plane speeds[2];
    for (int scheme = 0; scheme < 2; scheme++) {
        RnShallowDef def = make_basin_def(1);
        def.advection = (RnAdvection)scheme;
        def.foam.on = def.material.on = true;
        def.initial_u.constant = 2;
        for (int side = 0; side < 4; side++)
            def.boundary[side].type = RN_BOUNDARY_PERIODIC;
        RnSim *sim = create_shallow(get_test_context(state), &def);
        assert_int_equal(
            rn_stroke(sim,
                      &(RnStroke){.from = {8, 6}, .to = {8, 18}, .radius = 6, .strength = 0.02}),
            RN_OK);
        advance_by(sim, 2);
        speeds[scheme] = read_plane(sim, "v", 0);
        rn_sim_destroy(sim);
    }
    assert_below(0.03, *get_periodic_cell(speeds[0], 24, 24)); // the jet has moved 4 m downstream
    assert_below(compute_max_difference(speeds[0], speeds[1]),
                 0.15 * *get_periodic_cell(speeds[0], 24, 24));
}

static void test_flood_maps_record_max_depth_and_arrival_time(void **state) {
    RnShallowDef def = make_basin_def(NAN);
    def.patches = (RnPatches){&(RnPatch){{RN_SHAPE_BOX, .min = {0, 0}, .max = {12, 24}}, 1}, 1};
    def.arrival_depth = 0.2;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 3);
    const Plane arrival = read_plane(sim, "arrival_time", 0);
    assert_near(*get_periodic_cell(arrival, 33, 5), 4.75 / (2 * sqrt(G) - 3 * sqrt(G * 0.2)),
                0.15); // Ritter
    assert_true(*get_periodic_cell(arrival, 10, 5) == -1 &&
                *get_periodic_cell(read_plane(sim, "max_depth", 0), 10, 5) == 1);
    rn_sim_destroy(sim);
}

static void test_hull_displaces_volume_and_has_buoyancy_and_drag(void **state) {
    RnHull hull = {{12, 12}, 1.5, 10, 6, 1, 0, {0, 0}, 0, .drag = 0.5};
    RnShallowDef def = make_basin_def(2);
    def.hulls = (RnHulls){&hull, 1};
    def.damping = 1;
    RnSim *sim = create_shallow(get_test_context(state), &def);
    advance_by(sim, 14);
    RnLoad load;
    assert_int_equal(rn_loads(sim, &load, 1), RN_OK);
    const double draft = load.level - hull.keel,
                 displaced = TAU / 2 * 5 * 3 * draft * draft * (3 - draft) / 3;
    assert_near(load.force[2] / (1000 * G * displaced), 1, 0.01);
    assert_near((load.level - 2) * 24 * 24 / displaced, 1, 0.01);
    assert_near(*get_periodic_cell(read_plane(sim, "level", 0), 24, 24), hull.keel, 0.01);
    assert_near(load.force[0], 0, 1);

    hull.velocity[0] = 1;
    hull.turn_rate = 0.2;
    assert_int_equal(rn_shallow_set_hull(sim, 0, &hull), RN_OK);
    // In water at rest, the drag is that of the submerged cap's mass and polar moment of inertia.
    const double polar_moment =
        TAU / 8 * 5 * 3 * (5 * 5 + 3 * 3) * pow(draft, 3) * (4.0 / 3 - draft + draft * draft / 5);
    assert_int_equal(rn_loads(sim, &load, 1), RN_OK);
    assert_near(load.force[0] / (-1000 * hull.drag * displaced * hull.velocity[0]), 1, 0.02);
    assert_near(load.torque[2] / (-1000 * hull.drag * polar_moment * hull.turn_rate), 1, 0.02);

    advance_by(sim, 2);
    assert_int_equal(rn_loads(sim, &load, 1), RN_OK);
    assert_true(load.force[0] < -0.4 * 1000 * displaced && load.torque[2] < 0);
    assert_int_equal(rn_shallow_get_hull(sim, 0, &hull), RN_OK);
    assert_near(hull.center[0], 12 + 5 * sin(0.4), 1e-5);
    assert_near(compute_basin_volume(sim), 24 * 24 * 2, 1e-4);
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_periodic_bore_conserves_momentum),
        ON_BOTH(test_depth_commutes_with_mirroring_and_transposition),
        ON_BOTH(test_frictionless_slope_drains_no_faster_than_free_fall),
        ON_BOTH(test_surface_pressure_lowers_level_by_its_head),
        ON_BOTH(test_damping_speed_cap_and_tracer_decay_match_formulas),
        ON_BOTH(test_foam_source_matches_slope_and_convergence),
        ON_BOTH(test_advection_schemes_agree_on_smooth_flow),
        ON_BOTH(test_flood_maps_record_max_depth_and_arrival_time),
        ON_BOTH(test_hull_displaces_volume_and_has_buoyancy_and_drag),
    };
    return RUN_TESTS(tests);
}
