// Exact solutions, with the set-ups of SWASHES (Delestre and others 2013).
#include "validate.h"

static const double G = 9.81;

// One row of exact and computed depths.
typedef struct Profile {
    int count;
    double *x, *exact, *computed;
} Profile;

static Profile make_profile(const float *depths, int count, double length) {
    double *values = allocate_array(3 * (size_t)count, sizeof *values);
    const Profile profile = {count, values, values + count, values + 2 * (size_t)count};
    for (int i = 0; i < count; i++) {
        profile.x[i] = (i + 0.5) * length / count;
        profile.computed[i] = depths[i];
    }
    return profile;
}

static Panel make_panel(const char *title, Profile p) {
    return (Panel){title,
                   "x, m",
                   {{"exact", REFERENCE_LINE, p.count, p.x, p.exact},
                    {"Runnel", COMPUTED_LINE, p.count, p.x, p.computed}}};
}

static double compute_l1_percent(Profile p) {
    double error = 0, total = 0;
    for (int i = 0; i < p.count; i++) {
        error += fabs(p.computed[i] - p.exact[i]);
        total += p.exact[i];
    }
    return 100 * error / total;
}

// Where the depth first passes `level` after x = from.
static double find_crossing(Profile p, double from, double level) {
    for (int i = 1; i < p.count; i++)
        if (p.x[i] > from && (p.computed[i - 1] > level) != (p.computed[i] > level))
            return p.x[i - 1] + (p.x[i] - p.x[i - 1]) * (level - p.computed[i - 1]) /
                                    (p.computed[i] - p.computed[i - 1]);
    return NAN;
}

// The depth between a dam break's rarefaction and its bore, by bisection.
static double solve_middle_depth(double left, double right) {
    double low = right, high = left;
    for (int k = 0; k < 60 && right > 0; k++) {
        const double h = 0.5 * (low + high);
        *(2 * (sqrt(G * left) - sqrt(G * h)) > (h - right) * sqrt(G * (h + right) / (2 * h * right))
              ? &low
              : &high) = h;
    }
    return low;
}

static Profile run_dam_break(double right, const char *name) {
    enum { CELL_COUNT = 400 };
    const double left = 0.005, time = 6, wave = sqrt(G * left),
                 middle = solve_middle_depth(left, right);
    const double speed = 2 * (wave - sqrt(G * middle)),
                 bore = right > 0 ? middle * speed / (middle - right) : speed;
    RnShallowDef def = make_shallow_def(CELL_COUNT, 4, 10, 0.1);
    def.initial_level.constant = right;
    def.patches = (RnPatches){&(RnPatch){{RN_SHAPE_BOX, .min = {0, 0}, .max = {5, 1}}, left}, 1};
    RnSim *sim = start_shallow(&def);
    check_status(rn_advance(sim, time, nullptr));
    const Profile p = make_profile(read_field(sim, "depth"), CELL_COUNT, 10);
    rn_sim_destroy(sim);

    double overshoot = 0;
    for (int i = 0; i < CELL_COUNT; i++) {
        const double e = (p.x[i] - 5) / time, fan = pow(2 * wave - e, 2) / (9 * G);
        p.exact[i] = e < -wave ? left : e > bore ? right : fmax(fan, middle);
        if (e > 0.5 * (speed - sqrt(G * middle) + bore) && p.computed[i] - middle > overshoot)
            overshoot = p.computed[i] - middle;
    }
    check_magnitude(format_text("%s: L1 error of depth, %%", name), compute_l1_percent(p),
                    right > 0 ? 0.3 : 0.5);
    if (right > 0) {
        check_magnitude(
            format_text("%s: the bore's position, cells", name),
            (find_crossing(p, 5 + 0.9 * bore * time, 0.5 * (middle + right)) - (5 + bore * time)) *
                CELL_COUNT / 10,
            1);
        check_magnitude(format_text("%s: overshoot, %% of the bore's height", name),
                        100 * overshoot / (middle - right), 2);
    }
    return p;
}

void validate_dam_breaks(void) {
    const Panel panels[] = {make_panel("Stoker: depth, m", run_dam_break(0.001, "Stoker")),
                            make_panel("Ritter: depth, m", run_dam_break(0, "Ritter")),
                            make_panel("A weak bore: depth, m", run_dam_break(0.004, "Weak bore"))};
    write_plot("dam-breaks", panels, 3);
}

static double get_bump_height(double x) {
    return fmax(0, 0.2 - 0.05 * (x - 10) * (x - 10));
}

// The root of h + q^2 / (2 g h^2) = head, above or below the critical depth.
static double solve_bernoulli_depth(double q, double head, bool subcritical) {
    double near = cbrt(q * q / G), far = subcritical ? head : 1e-6;
    for (int k = 0; k < 60; k++) {
        const double h = 0.5 * (near + far);
        *(h + q * q / (2 * G * h * h) > head ? &far : &near) = h;
    }
    return near;
}

void validate_bump_with_shock(void) {
    enum { CELL_COUNT = 500 };
    const double q = 0.18, outlet = 0.33, jump = 11.66562;
    float *bed = allocate_array(CELL_COUNT, sizeof *bed);
    for (int i = 0; i < CELL_COUNT; i++)
        bed[i] = (float)get_bump_height((i + 0.5) * 25 / CELL_COUNT);
    RnShallowDef def = make_shallow_def(CELL_COUNT, 1, 25, 2);
    def.bed = (RnFieldValue){.values = bed, .count = CELL_COUNT};
    def.initial_level.constant = outlet;
    def.boundary[RN_X_MIN] = (RnBoundary){RN_BOUNDARY_DISCHARGE, .value = {.constant = 2 * q}};
    def.boundary[RN_X_MAX] = (RnBoundary){RN_BOUNDARY_LEVEL, .value = {.constant = outlet}};
    RnSim *sim = start_shallow(&def);
    check_status(rn_advance(sim, 600, nullptr));
    const Profile p = make_profile(read_field(sim, "depth"), CELL_COUNT, 25);
    rn_sim_destroy(sim);

    const double upstream = 0.2 + 1.5 * cbrt(q * q / G),
                 downstream = outlet + q * q / (2 * G * outlet * outlet);
    for (int i = 0; i < CELL_COUNT; i++)
        p.exact[i] = solve_bernoulli_depth(
            q, (p.x[i] < jump ? upstream : downstream) - get_bump_height(p.x[i]),
            p.x[i] < 10 || p.x[i] > jump);
    check_magnitude("Bump: L1 error of depth, %", compute_l1_percent(p), 0.5);
    check_magnitude("Bump: the shock's position, cells",
                    (find_crossing(p, 11, 0.5 * (0.07597 + 0.25932)) - jump) * CELL_COUNT / 25, 1);
    for (int i = 0; i < CELL_COUNT; i++) {
        p.exact[i] += bed[i];
        p.computed[i] += bed[i];
    }
    const Panel panel = make_panel("Flow over a bump: level, m", p);
    write_plot("bump", &panel, 1);
}

// Thacker's planar surface, circling in a paraboloid, is back at its start after each period.
void validate_planar_bowl(void) {
    enum { N = 200, CELL_COUNT = N * N };
    const double h0 = 0.1, eta = 0.5, omega = sqrt(2 * G * h0);
    float *bed = allocate_array(CELL_COUNT, sizeof *bed),
          *depth = allocate_array(CELL_COUNT, sizeof *depth);
    for (int k = 0; k < CELL_COUNT; k++) {
        const int row = k / N;
        const double x = (k % N + 0.5) * 4 / N - 2, y = (row + 0.5) * 4 / N - 2;
        bed[k] = (float)(h0 * (x * x + y * y - 1));
        depth[k] = (float)fmax(0, eta * h0 * (2 * x - eta) - bed[k]);
    }
    RnShallowDef def = make_shallow_def(N, N, 4, 4);
    def.bed = (RnFieldValue){.values = bed, .count = CELL_COUNT};
    def.initial_depth = (RnFieldValue){.values = depth, .count = CELL_COUNT};
    def.initial_v.constant = eta * omega;
    RnSim *sim = start_shallow(&def);
    check_status(rn_advance(sim, 3 * TAU / omega, nullptr));
    const float *computed = read_field(sim, "depth");
    rn_sim_destroy(sim);

    const Profile all = make_profile(computed, CELL_COUNT, 1),
                  middle = make_profile(computed + CELL_COUNT / 2, N, 4);
    for (int k = 0; k < CELL_COUNT; k++)
        all.exact[k] = depth[k];
    memcpy(middle.exact, all.exact + CELL_COUNT / 2, N * sizeof(double));
    check_magnitude("Thacker's planar bowl: L1 error of depth, %", compute_l1_percent(all), 1.5);
    const Panel panel = make_panel("Thacker, after three periods: depth, m", middle);
    write_plot("bowl", &panel, 1);
}

// A simple wave keeps u - 2 c uniform, and each depth moves at u + c. It runs along the diagonal.
static double compute_simple_wave_depth(double along, double time) {
    double depth = 1;
    for (int k = 0; k < 200; k++)
        depth = 1 + 0.2 * sin(TAU * (along - sqrt(2) * time * (3 * sqrt(G * depth) - 2 * sqrt(G))));
    return depth;
}

static double compute_smooth_wave_error(int n) {
    const size_t cells = (size_t)n * (size_t)n, faces = cells + (size_t)n;
    float *depth = allocate_array(cells, sizeof *depth), *u = allocate_array(faces, sizeof *u),
          *w = allocate_array(faces, sizeof *w);
    for (int j = 0; j < n; j++) {
        for (int i = 0; i <= n; i++) {
            depth[j * n + i % n] = (float)compute_simple_wave_depth((i + j + 1.0) / n, 0);
            u[j * (n + 1) + i] = w[i * n + j] =
                (float)(sqrt(2 * G) * (sqrt(compute_simple_wave_depth((i + j + 0.5) / n, 0)) - 1));
        }
    }
    RnShallowDef def = make_shallow_def(n, n, 1, 1);
    def.initial_depth = (RnFieldValue){.values = depth, .count = cells};
    def.initial_u = (RnFieldValue){.values = u, .count = faces};
    def.initial_v = (RnFieldValue){.values = w, .count = faces};
    for (int side = 0; side < 4; side++)
        def.boundary[side].type = RN_BOUNDARY_PERIODIC;
    RnSim *sim = start_shallow(&def);
    check_status(rn_advance(sim, 0.05, nullptr));
    const Profile p = make_profile(read_field(sim, "depth"), n, 1);
    rn_sim_destroy(sim);
    for (int i = 0; i < n; i++)
        p.exact[i] = compute_simple_wave_depth((i + 1.0) / n, 0.05);
    return compute_l1_percent(p);
}

void validate_smooth_wave(void) {
    const double order = log2(compute_smooth_wave_error(64) / compute_smooth_wave_error(256)) / 2;
    check_magnitude("Steepening oblique wave, 64 to 256 cells: order minus 2", order - 2, 0.2);
}
