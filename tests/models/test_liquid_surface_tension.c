// Surface tension against exact solutions. validation/capillary.c has the resting drop and the
// wave.
//
// The liquid is water in cells of 1 mm. Lengths are in cells, and times in units of TIME_UNIT.
#include "support/liquid.h"

static constexpr double CELL = 1e-3;
static constexpr double TENSION = 0.0728;
#define TIME_UNIT sqrt(1000 * CELL * CELL * CELL / TENSION)

// Places its center off every symmetry of the grid.
#define DROP_SCENE(fluid, radius)                                                                  \
    "domain: {size: [0.018, 0.018, 0.018], cells: [18, 18, 18]}\ngravity: 0\n"                     \
    "fluid: {surface_tension: 0.0728" fluid "}\n"                                                  \
    "initial: {liquid: [{shape: sphere, center: [0.0093, 0.00917, 0.00941], radius: " #radius      \
    "e-3}]}\n"

static RnLiquidDef make_weightless_def(int nx, int ny, int nz) {
    RnLiquidDef def = rn_liquid_defaults();
    for (int axis = 0; axis < 3; axis++) {
        def.cells[axis] = (int[]){nx, ny, nz}[axis];
        def.size[axis] = CELL * def.cells[axis];
    }
    def.gravity[1] = 0;
    def.surface_tension = TENSION;
    return def;
}

static RnSim *start_with_form(void **state, RnLiquidDef def, RnForm form) {
    RnSim *sim = nullptr;
    def.liquid = (RnPuddles){&(RnPuddle){.form = form}, 1};
    assert_ok(get_test_context(state), rn_liquid_create(get_test_context(state), &def, &sim));
    return sim;
}

static RnForm make_box(const double min[3], const double max[3]) {
    RnForm box = {.type = RN_FORM_BOX};
    for (int axis = 0; axis < 3; axis++) {
        box.min[axis] = CELL * min[axis];
        box.max[axis] = CELL * max[axis];
    }
    return box;
}

// Samples `get_distance` over the domain, twice per cell.
static RnForm sample_form(const RnLiquidDef *def, double (*get_distance)(double, double, double)) {
    const int nx = 2 * def->cells[0] + 1, ny = 2 * def->cells[1] + 1, nz = 2 * def->cells[2] + 1;
    const size_t count = (size_t)nx * (size_t)ny * (size_t)nz;
    float *values = allocate_for_test(count, sizeof *values), *next = values;
    for (int k = 0; k < nz; k++)
        for (int j = 0; j < ny; j++)
            for (int i = 0; i < nx; i++)
                *next++ = (float)(CELL * get_distance(0.5 * i, 0.5 * j, 0.5 * k));
    return (RnForm){.type = RN_FORM_DISTANCES,
                    .max = {def->size[0], def->size[1], def->size[2]},
                    .distances = {.values = values, .count = count, .shape = {nz, ny, nx}}};
}

static void run_for_units(RnSim *sim, double time) {
    run_to(sim, time * TIME_UNIT);
}

static double get_center(RnSim *sim, int axis) {
    return get_diagnostic(sim, (const char *[]){"center_x", "center_y", "center_z"}[axis]) / CELL;
}

// In cells per time unit.
static double get_max_speed(RnSim *sim) {
    return get_diagnostic(sim, "max_speed") * TIME_UNIT / CELL;
}

static double get_volume(RnSim *sim) {
    return get_diagnostic(sim, "volume") / (CELL * CELL * CELL);
}

// The mean of `get_value` over the particles.
static double average_particles(RnSim *sim, double (*get_value)(double, double, double)) {
    const Plane positions = read_array(sim, "position");
    double sum = 0;
    for (int k = 0; k < positions.ny; k++) {
        const double *p = get_plane_cell(positions, 0, k);
        sum += get_value(p[0] / CELL, p[1] / CELL, p[2] / CELL);
    }
    return sum / positions.ny;
}

// The largest distance of a particle from the center of mass.
static double find_max_radius(RnSim *sim) {
    const Plane positions = read_array(sim, "position");
    const double center[3] = {get_center(sim, 0), get_center(sim, 1), get_center(sim, 2)};
    double radius = 0;
    for (int k = 0; k < positions.ny; k++) {
        const double *p = get_plane_cell(positions, 0, k);
        radius = fmax(radius, hypot(hypot(p[0] / CELL - center[0], p[1] / CELL - center[1]),
                                    p[2] / CELL - center[2]));
    }
    return radius;
}

// ---- Free drops ----

static void test_drop_has_laplace_pressure_and_rests(void **state) {
    static const char *const scenes[] = {
        DROP_SCENE("", 5), DROP_SCENE(", kinematic_viscosity: 1e-3", 5),
        DROP_SCENE(", contact_angle: 30",
                   5) "solids: [{shape: box, min: [0, 0, 0], max: [1, 0.0004, 1]}]\n"};
    for (int k = 0; k < (is_cpu_test(state) ? COUNT(scenes) : 1); k++) {
        RnSim *sim = start_liquid(get_test_context(state), "%s", scenes[k]);
        const double speed = find_max_speed(sim, 0, (is_cpu_test(state) ? 12 : 3) * TIME_UNIT);
        assert_below(speed / sqrt(TENSION / (1000 * 5 * CELL)), 0.03);
        assert_near(sample_liquid(sim, "pressure", 0.009, 0.009, 0.009) * 5 * CELL / TENSION, 2,
                    0.03);
        rn_sim_destroy(sim);
    }
}

static void test_laplace_pressure_holds_in_elongated_cells(void **state) {
    RnLiquidDef def = make_weightless_def(18, 18, 18);
    def.cells[0] = 27;
    def.cells[1] = 36;
    RnSim *sim = start_with_form(
        state, def,
        (RnForm){.type = RN_FORM_SPHERE, .center = {0.0093, 0.00917, 0.00941}, .radius = 0.006});
    run_for_units(sim, 3);
    assert_near(sample_liquid(sim, "pressure", 0.009, 0.009, 0.009) * 6 * CELL / TENSION, 2, 0.06);
    assert_below(get_max_speed(sim) * sqrt(6), 0.1);
    rn_sim_destroy(sim);
}

// A spheroid with the volume of a sphere of radius 6. The walls are its planes of symmetry.
static double get_spheroid_distance(double x, double y, double z) {
    return sqrt(x * x / (1.08 * 1.08) + 1.08 * (y * y + z * z)) - 6;
}

static double get_second_mode(double x, double y, double z) {
    return x * x - 0.5 * (y * y + z * z);
}

// Rayleigh: omega^2 = 8 tension / (density radius^3).
static void test_drop_oscillates_at_rayleigh_frequency(void **state) {
    const RnLiquidDef def = make_weightless_def(11, 11, 11);
    RnSim *sim = start_with_form(state, def, sample_form(&def, get_spheroid_distance));
    const double period = TAU / sqrt(8.0 / (6 * 6 * 6)), interval = period / 16;
    const double initial = average_particles(sim, get_second_mode);
    double previous = initial, crossings[3] = {};
    int count = 0;
    for (int k = 1; k <= 32; k++) {
        run_for_units(sim, k * interval);
        const double mode = average_particles(sim, get_second_mode);
        if (mode * previous < 0 && count < 3)
            crossings[count++] = interval * (k - mode / (mode - previous));
        previous = mode;
    }
    assert_near((crossings[2] - crossings[0]) / period, 1, 0.02);
    assert_near(previous / initial, 0.9, 0.1);
    rn_sim_destroy(sim);
}

// In free fall, which must not change its shape. The corners are 6.9 cells from the center.
static void test_cube_becomes_sphere_and_keeps_momentum(void **state) {
    RnLiquidDef def = make_weightless_def(19, 20, 19);
    const double gravity = 4e-4, time = 100;
    def.gravity[1] = -gravity * CELL / (TIME_UNIT * TIME_UNIT);
    def.kinematic_viscosity = 2e-5;
    RnSim *sim = start_with_form(
        state, def, make_box((double[]){5.3, 7.17, 5.41}, (double[]){13.3, 15.17, 13.41}));
    run_for_units(sim, time);
    assert_near(get_center(sim, 0), 9.3, 0.05);
    assert_near(get_center(sim, 1), 11.17 - 0.5 * gravity * time * time, 0.05);
    assert_near(get_center(sim, 2), 9.41, 0.05);
    assert_below(find_max_radius(sim), cbrt(3 * 512 / (2 * TAU)) + 0.6);
    assert_near(get_diagnostic(sim, "level_volume") / get_diagnostic(sim, "volume"), 1, 0.04);
    rn_sim_destroy(sim);
}

// Each crosses 2 cells in 1,000 steps.
static void test_small_drops_stay_together(void **state) {
    static const double radii[] = {0.8, 1.5, 2.2};
    for (int k = 0; k < COUNT(radii); k++) {
        RnLiquidDef def = make_weightless_def(15, 12, 12);
        const RnPuddle drop = {
            {.type = RN_FORM_SPHERE, .center = {0.0063, 0.0059, 0.0061}, .radius = radii[k] * CELL},
            {0.005 * CELL / TIME_UNIT, 0, 0}};
        def.liquid = (RnPuddles){&drop, 1};
        RnSim *sim = nullptr;
        assert_ok(get_test_context(state), rn_liquid_create(get_test_context(state), &def, &sim));
        run_for_units(sim, 400);
        assert_near(get_center(sim, 0), 8.3, 0.2);
        assert_below(find_max_radius(sim), radii[k] + 0.7);
        assert_below(get_max_speed(sim), 0.1);
        rn_sim_destroy(sim);
    }
}

// Half a wavelength of a quarter of a thread of radius 4, at the wavenumber of fastest growth.
static double get_thread_mode(double x, double, double) {
    return cos(TAU * x / 36);
}

static double get_thread_distance(double x, double y, double z) {
    return hypot(y, z) - 4 * (1 + 0.04 * get_thread_mode(x, y, z));
}

// Rayleigh: from rest the amplitude is cosh(0.3433 t / radius^1.5).
static void test_thread_breaks_at_rayleigh_plateau_rate(void **state) {
    const RnLiquidDef def = make_weightless_def(18, 14, 14);
    RnSim *sim = start_with_form(state, def, sample_form(&def, get_thread_distance));
    const double initial = average_particles(sim, get_thread_mode);
    run_for_units(sim, 50);
    assert_near(acosh(average_particles(sim, get_thread_mode) / initial) * 8 / 50, 0.3433, 0.04);
    run_for_units(sim, 95);
    const Plane density = read_array(sim, "density");
    double min_on_axis = 1;
    for (int i = 0; i < density.nx; i++)
        min_on_axis = fmin(min_on_axis, density.values[i]);
    assert_below(min_on_axis, 0.1);
    rn_sim_destroy(sim);
}

// ---- Contact angles ----

// The height of the center of mass of a spherical cap.
static double compute_cap_center(double degrees, double volume) {
    const double cosine = cos(degrees * TAU / 360),
                 radius = cbrt(6 * volume / (TAU * (2 - 3 * cosine + cosine * cosine * cosine))),
                 height = radius * (1 - cosine);
    return height * (4 * radius - height) / (4 * (3 * radius - height));
}

// A hemisphere of radius 7 relaxes on the domain's floor or, if `floor` is positive, on a solid.
static void assert_sessile_angle(void **state, double degrees, double floor, double tilt) {
    const int width = degrees < 90 ? 28 : 22;
    RnLiquidDef def =
        make_weightless_def(width, (int)floor + (degrees < 90 ? 11 : 15) + (int)(15 * tilt), width);
    def.contact_angle = degrees;
    def.damping = 0.12 / TIME_UNIT;
    const double x = 0.5 * width + 0.2, normal[2] = {-sin(tilt), cos(tilt)};
    const double middle[2] = {x - 10 * normal[0], floor - 10 * normal[1]};
    RnObstacle solid = {.form = make_box((double[]){middle[0] - 40, middle[1] - 10, -20},
                                         (double[]){middle[0] + 40, middle[1] + 10, 50})};
    solid.form.rotation[2] = tilt;
    def.solids = (RnObstacles){&solid, floor > 0};
    RnSim *sim = start_with_form(state, def,
                                 (RnForm){.type = RN_FORM_SPHERE,
                                          .center = {CELL * x, CELL * floor, CELL * (x + 0.15)},
                                          .radius = 7 * CELL});
    run_for_units(sim, degrees == 90 ? 15 : 90);
    const double height =
        (get_center(sim, 0) - x) * normal[0] + (get_center(sim, 1) - floor) * normal[1];
    assert_below(compute_cap_center(degrees - 6, get_volume(sim)), height);
    assert_below(height, compute_cap_center(degrees + 6, get_volume(sim)));
    rn_sim_destroy(sim);
}

static void test_sessile_drop_on_wall_is_spherical_cap(void **state) {
    for (int degrees = 45; degrees <= 135; degrees += 45)
        assert_sessile_angle(state, degrees, 0, 0);
}

static void test_sessile_drop_on_solid_is_spherical_cap(void **state) {
    assert_sessile_angle(state, 45, 2.6, 0);
    assert_sessile_angle(state, 90, 6, 0.4);
    assert_sessile_angle(state, 135, 2.3, 0);
}

// Two chambers 6 and 17 cells wide, joined under a plate one cell thick. By the balance of forces,
// the mean level in a chamber is tension cos(angle) perimeter / (density g area) above the datum.
static void test_capillary_rise_follows_jurins_law(void **state) {
    static const double angles[] = {60, 120};
    for (int k = 0; k < COUNT(angles); k++) {
        RnLiquidDef def = make_weightless_def(24, 20, 8);
        const double gravity = 0.04;
        def.gravity[1] = -gravity * CELL / (TIME_UNIT * TIME_UNIT);
        def.contact_angle = angles[k];
        def.damping = 0.035 / TIME_UNIT;
        const RnObstacle plate = {.form = make_box((double[]){6, 3, -9}, (double[]){7, 30, 20})};
        def.solids = (RnObstacles){&plate, 1};
        RnSim *sim =
            start_with_form(state, def, make_box((double[]){0, 0, 0}, (double[]){24, 10, 8}));
        run_for_units(sim, 150);
        const Plane positions = read_array(sim, "position");
        const double particle_volume = get_volume(sim) / positions.ny;
        double rise = 0;
        for (int n = 0; n < positions.ny; n++) {
            const double *p = get_plane_cell(positions, 0, n);
            if (p[1] > 4 * CELL)
                rise += particle_volume / (p[0] < 6.5 * CELL ? 6 * 8 : -17 * 8);
        }
        assert_near(rise / (cos(angles[k] * TAU / 360) * (2.0 / 6 - 2.0 / 17) / gravity), 1, 0.06);
        rn_sim_destroy(sim);
    }
}

// The nozzle holds a volume of 2 pi radius tension / (density g) (Tate's law), most of which falls.
static void test_pendant_drop_drips_from_inlet(void **state) {
    RnLiquidDef def = make_weightless_def(15, 26, 15);
    const double gravity = 0.04, radius = 2.5;
    def.gravity[1] = -gravity * CELL / (TIME_UNIT * TIME_UNIT);
    def.boundary[RN_Y_MIN] = RN_BOUNDARY_OPEN;
    const RnInlet inlet = {.center = {0.0076, 0.023, 0.0074},
                           .radius = radius * CELL,
                           .velocity = {0, -0.06 * CELL / TIME_UNIT, 0}};
    def.inlets = (RnInlets){&inlet, 1};
    RnSim *sim = nullptr;
    assert_ok(get_test_context(state), rn_liquid_create(get_test_context(state), &def, &sim));
    double max_volume = 0, min_volume = INFINITY;
    for (int time = 5; time <= 370; time += 5) {
        run_for_units(sim, time);
        if (get_volume(sim) > max_volume && isinf(min_volume))
            max_volume = get_volume(sim);
        else if (get_volume(sim) < 0.9 * max_volume)
            min_volume = fmin(min_volume, get_volume(sim));
    }
    assert_near((max_volume - min_volume) / (TAU * radius / gravity), 0.75, 0.15);
    rn_sim_destroy(sim);
}

// ---- The rest of the engine ----

#define SPLASH_SCENE                                                                               \
    "domain: {size: [0.012, 0.014, 0.01], cells: [12, 14, 10]}\n"                                  \
    "fluid: {surface_tension: 0.0728, contact_angle: 60}\ntime: {step: 1e-3}\n"                    \
    "initial: {liquid: [{shape: box, min: [0, 0, 0], max: [1, 0.0043, 1]}]}\n"                     \
    "solids: [{shape: sphere, center: [0.004, 0.004, 0.005], radius: 0.0025}]\n"                   \
    "inlets: [{center: [0.008, 0.011, 0.005], radius: 0.0015, velocity: [0, -0.2, 0]}]\n"

static void test_gpu_agrees_with_cpu(void **state) {
    RnSim *sims[] = {start_liquid(get_test_context(state), SPLASH_SCENE),
                     start_liquid(get_context(RN_BACKEND_CPU), SPLASH_SCENE)};
    for (int k = 0; k < 2; k++)
        run_to(sims[k], 0.008);
    assert_below(
        compute_max_difference(read_array(sims[0], "position"), read_array(sims[1], "position")),
        0.02 * CELL);
    rn_sim_destroy(sims[0]);
    rn_sim_destroy(sims[1]);
}

static void test_resumed_drop_has_same_bits(void **state) {
    RnSim *sims[] = {start_liquid(get_test_context(state), DROP_SCENE("", 3)),
                     start_liquid(get_test_context(state), DROP_SCENE("", 3))};
    run_for_units(sims[0], 2);
    copy_state(sims[0], sims[1]);
    for (int k = 0; k < 2; k++)
        run_for_units(sims[k], 4);
    assert_true(get_state_hash(sims[0]) == get_state_hash(sims[1]));
    rn_sim_destroy(sims[0]);
    rn_sim_destroy(sims[1]);
}

static void test_steps_respect_capillary_limit(void **state) {
    RnContext *context = get_test_context(state);
    RnSim *sim = start_liquid(context, DROP_SCENE("", 2));
    assert_near(run_to(sim, 20 * TIME_UNIT), 20 * sqrt(TAU), 1);
    rn_sim_destroy(sim);
    assert_error(
        context,
        try_start_model(context, &sim, "liquid", DROP_SCENE("", 2) "time: {step: 0.003}\n"),
        RN_INVALID, "at most 0.00295716, the stability limit of capillary waves");
    assert_error(context,
                 try_start_model(context, &sim, "liquid", DROP_SCENE(", contact_angle: 181", 2)),
                 RN_INVALID, "fluid.contact_angle");
}

// At a Bond number of 0.5 the drop is stable, although gravity amplifies any bump that has no
// restoring force.
static void test_drop_hanging_from_ceiling_stays_in_position(void **state) {
    RnSim *sim = start_liquid(
        get_test_context(state),
        "domain: {size: [0.008, 0.008, 0.008], cells: [16, 16, 16]}\n"
        "fluid: {surface_tension: 0.0728, contact_angle: 60}\n"
        "initial: {liquid: [{shape: sphere, center: [0.004, 0.008, 0.004], radius: 0.002}]}");
    for (int k = 1; k <= 4; k++) {
        run_to(sim, 0.1 * k);
        assert_near(get_diagnostic(sim, "center_x"), 0.004, 0.0008);
        assert_near(get_diagnostic(sim, "center_z"), 0.004, 0.0008);
        assert_below(get_diagnostic(sim, "kinetic_energy"), 3e-8); // 2% of the surface energy
    }
    rn_sim_destroy(sim);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(test_drop_has_laplace_pressure_and_rests),
        ON_CPU(test_laplace_pressure_holds_in_elongated_cells),
        ON_CPU(test_drop_oscillates_at_rayleigh_frequency),
        ON_CPU_LONG(test_cube_becomes_sphere_and_keeps_momentum),
        ON_CPU_LONG(test_small_drops_stay_together),
        ON_CPU(test_thread_breaks_at_rayleigh_plateau_rate),
        ON_CPU_LONG(test_sessile_drop_on_wall_is_spherical_cap),
        ON_CPU_LONG(test_sessile_drop_on_solid_is_spherical_cap),
        ON_CPU_LONG(test_capillary_rise_follows_jurins_law),
        ON_CPU_LONG(test_pendant_drop_drips_from_inlet),
        ON_CPU_LONG(test_drop_hanging_from_ceiling_stays_in_position),
        ON_GPU(test_gpu_agrees_with_cpu),
        ON_CPU(test_resumed_drop_has_same_bits),
        ON_CPU(test_steps_respect_capillary_limit),
    };
    return RUN_TESTS(tests);
}
