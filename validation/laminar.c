// Order of convergence to exact solutions of the Navier-Stokes equations.
#include "validate.h"

enum { GRID_COUNT = 3 }; // each twice as fine as the last

// Reports the lowest order between one grid and the next, and draws the errors.
static Panel check_convergence(const char *flow, const char *variant, int coarsest,
                               const double errors[GRID_COUNT]) {
    double (*curves)[GRID_COUNT] = allocate_array(3, sizeof *curves);
    double *cells = curves[0], *computed = curves[1], *slope = curves[2], order = INFINITY;
    for (int k = 0; k < GRID_COUNT; k++) {
        cells[k] = log2(coarsest << k);
        computed[k] = log10(errors[k]);
        slope[k] = computed[0] - k * log10(4);
        const double local_order = k ? log2(errors[k - 1] / errors[k]) : INFINITY;
        order = local_order < order || isnan(local_order) ? local_order : order;
    }
    check_range(format_text("%s, %s, %d to %d cells, error %.2g: order", flow, variant, coarsest,
                            coarsest << (GRID_COUNT - 1), errors[GRID_COUNT - 1]),
                order, 1.9, INFINITY);
    return (Panel){format_text("log10 error: %s", variant),
                   "log2 of the cells across",
                   {{"second order", REFERENCE_LINE, GRID_COUNT, cells, slope},
                    {"Runnel", COMPUTED_DOTS, GRID_COUNT, cells, computed}}};
}

// ---- Taylor and Green's vortices, in a periodic square of side 2 pi ----

typedef struct Vortices {
    const char *name;
    double viscosity, stream[2];
} Vortices;

// Component `axis`, on its faces, of (sin x cos y, -cos x sin y) exp(-2 viscosity t) in the stream.
static float *compute_exact_faces(const Vortices *vortices, int n, int axis, double time) {
    const double *stream = vortices->stream;
    const int columns = n + !axis, rows = n + axis;
    float *values = allocate_array((size_t)columns * (size_t)rows, sizeof *values);
    for (int j = 0; j < rows; j++) {
        for (int i = 0; i < columns; i++) {
            const double x = (i % n + 0.5 * axis) * TAU / n - stream[0] * time,
                         y = (j % n + 0.5 * !axis) * TAU / n - stream[1] * time;
            values[j * columns + i] =
                (float)(stream[axis] + exp(-2 * vortices->viscosity * time) *
                                           (axis ? -cos(x) * sin(y) : sin(x) * cos(y)));
        }
    }
    return values;
}

// The RMS error of the velocity's components. The step shrinks with the cells.
static double compute_vortex_error(const Vortices *vortices, int n) {
    const double end = 2;
    const size_t faces = (size_t)n * (size_t)(n + 1);
    RnFlowDef def = rn_flow_defaults();
    def.cells[0] = def.cells[1] = n;
    def.size[0] = def.size[1] = TAU;
    for (int side = 0; side < 4; side++)
        def.boundary[side].type = RN_BOUNDARY_PERIODIC;
    def.kinematic_viscosity = vortices->viscosity;
    def.step = end / n;
    def.initial_u =
        (RnFieldValue){.values = compute_exact_faces(vortices, n, 0, 0), .count = faces};
    def.initial_v =
        (RnFieldValue){.values = compute_exact_faces(vortices, n, 1, 0), .count = faces};
    RnSim *sim = start_flow(&def);
    check_status(rn_advance(sim, end, nullptr));
    double squares = 0;
    for (int axis = 0; axis < 2; axis++) {
        const float *computed = read_field(sim, axis ? "v" : "u"),
                    *exact = compute_exact_faces(vortices, n, axis, end);
        for (size_t k = 0; k < faces; k++)
            squares += pow((double)computed[k] - exact[k], 2);
    }
    rn_sim_destroy(sim);
    return sqrt(squares / (2 * (double)faces));
}

// In stationary vortices the pressure balances convection; a uniform stream tests convection
// itself. The errors of viscosity (h^2) and of convection (h^3) have opposite signs, so an order
// shows only on grids where one of them dominates.
void validate_taylor_green(void) {
    enum { RUN_COUNT = 3, COARSEST = 64 };
    static const Vortices runs[RUN_COUNT] = {{"Re 2, stationary", 0.5, {0, 0}},
                                             {"Re 20, advected", 0.05, {1, 0.5}},
                                             {"Re 200, advected", 0.005, {1, 0.5}}};
    Panel panels[RUN_COUNT];
    for (int run = 0; run < RUN_COUNT; run++) {
        double errors[GRID_COUNT];
        for (int k = 0; k < GRID_COUNT; k++)
            errors[k] = compute_vortex_error(&runs[run], COARSEST << k);
        panels[run] = check_convergence("Taylor-Green", runs[run].name, COARSEST, errors);
    }
    write_plot("taylor-green", panels, RUN_COUNT);
}

// ---- Poiseuille flow: the scene `pipe` ----

static const double GAP = 0.01, LENGTH = 0.04, DROP = 0.08, DYNAMIC_VISCOSITY = 1e-3;
static const double SETTLING_TIME = 150; // s: 15 decay times of the slowest mode

static double compute_exact_flow_rate(void) {
    return DROP * pow(GAP, 3) / (12 * DYNAMIC_VISCOSITY * LENGTH);
}

// With `n` cells across the gap. The plates are the domain's sides or, if `cut`, solids that leave
// 0.7 of the lowest row of cells open and 0.3 of the highest.
static RnSim *run_pipe_to_steady_state(int n, bool cut) {
    const double h = GAP / n;
    Setting settings[] = {
        make_grid_setting(4 * n, n + cut),
        {"tracers", "[]"},
        {"domain.size", format_text("[%g, %.17g]", LENGTH, GAP + h)},
        {"domain.origin", format_text("[0, %.17g]", -0.3 * h)},
        {"solids",
         format_text(
             "[{shape: box, min: [-1, -1], max: [1, 0]}, {shape: box, min: [-1, %g], max: [1, 1]}]",
             GAP)},
        {}};
    if (!cut)
        settings[2] = (Setting){}; // the rest describes the solid plates
    RnSim *sim = start_scene("pipe", settings, nullptr);
    check_status(rn_advance_to(sim, SETTLING_TIME, nullptr));
    return sim;
}

static Panel make_profile_panel(RnSim *sim, int n) {
    double *y = allocate_array(n, sizeof *y), *computed = allocate_array(n, sizeof *computed),
           *exact = allocate_array(n, sizeof *exact);
    const float *u = read_field(sim, "u");
    for (int j = 0; j < n; j++) {
        const double fraction = (j + 0.5) / n;
        y[j] = 1e3 * GAP * fraction;
        computed[j] = 1e3 * u[j * (4 * n + 1) + 2 * n];
        exact[j] = 1e3 * 6 * compute_exact_flow_rate() / GAP * fraction * (1 - fraction);
    }
    return (Panel){
        "Poiseuille flow: u, mm/s",
        "y, mm",
        {{"exact", REFERENCE_LINE, n, y, exact}, {"Runnel", COMPUTED_DOTS, n, y, computed}}};
}

void validate_poiseuille(void) {
    const int coarsest = validation.is_quick ? 6 : 11;
    Panel panels[3];
    for (int cut = 0; cut < 2; cut++) {
        const char *plates = cut ? "cut cells" : "walls";
        double errors[GRID_COUNT], rate = NAN;
        for (int k = 0; k < GRID_COUNT; k++) {
            RnSim *sim = run_pipe_to_steady_state(coarsest << k, cut);
            rate = get_diagnostic(sim, "flow_x_min");
            errors[k] = fabs(rate / compute_exact_flow_rate() - 1);
            if (!cut && k == GRID_COUNT - 1)
                panels[0] = make_profile_panel(sim, coarsest << k);
            rn_sim_destroy(sim);
        }
        check_relative_error(format_text("Poiseuille, %s: flow rate", plates), rate,
                             compute_exact_flow_rate(), 0.5);
        panels[1 + cut] = check_convergence("Poiseuille", plates, coarsest, errors);
    }
    write_plot("poiseuille", panels, 3);
}
