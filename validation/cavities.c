// Steady flows in the unit square, driven by a lid or by heat.
#include "validate.h"

// u along x = 0.5, or v along y = 0.5. With an even number of cells, its faces lie on that line.
static Curve read_centreline(RnSim *sim, int n, int axis) {
    const float *faces = read_field(sim, axis ? "v" : "u");
    double *positions = allocate_array(n, sizeof *positions),
           *values = allocate_array(n, sizeof *values);
    for (int k = 0; k < n; k++) {
        positions[k] = (k + 0.5) / n;
        values[k] = faces[axis ? n / 2 * n + k : k * (n + 1) + n / 2];
    }
    return (Curve){"Runnel", COMPUTED_LINE, n, positions, values};
}

// The vertex of the parabola through the highest value and its neighbours; or, with a negative
// `sign`, through the lowest.
static double find_extremum(Curve line, double sign) {
    const double *peak = line.y + 1;
    for (int k = 2; k < line.count - 1; k++)
        peak = sign * line.y[k] > sign * *peak ? line.y + k : peak;
    return *peak - pow(peak[1] - peak[-1], 2) / (8 * (peak[1] - 2 * *peak + peak[-1]));
}

// ---- The scene `cavity`: Botella and Peyret (1998), Computers & Fluids 27, 421-433 ----

// Mirrored, as their lid slides along -x.
static const struct {
    const char *name;
    int axis;
    double value;
} EXTREMA[] = {{"min u", 0, -0.3885698}, {"max v", 1, 0.3769447}, {"min v", 1, -0.5270771}};

static void run_lid_cavity(int n, double percent, Curve lines[2]) {
    RnSim *sim = start_scene("cavity", (Setting[]){make_grid_setting(n, n), {}}, nullptr);
    check_status(rn_advance_to(sim, 60, nullptr));
    for (int axis = 0; axis < 2; axis++)
        lines[axis] = read_centreline(sim, n, axis);
    rn_sim_destroy(sim);
    for (size_t k = 0; k < sizeof EXTREMA / sizeof *EXTREMA; k++)
        check_relative_error(format_text("Lid cavity, %d cells: %s", n, EXTREMA[k].name),
                             find_extremum(lines[EXTREMA[k].axis], EXTREMA[k].value),
                             EXTREMA[k].value, percent);
}

// Plots the centrelines against the published table, whose columns are y, u, x and v.
static void draw_centrelines(const Curve lines[2]) {
    int count = 0;
    const double *table = read_numbers("botella1998_re1000_centrelines.csv", &count);
    if (!table) {
        skip_case("Lid cavity's figure");
        return;
    }
    const int row_count = count / 4;
    Panel panels[] = {{.title = "Lid cavity: u along x = 0.5", .x_label = "y"},
                      {.title = "Lid cavity: v along y = 0.5", .x_label = "x"}};
    for (int axis = 0; axis < 2; axis++) {
        double *positions = allocate_array(row_count, sizeof *positions),
               *values = allocate_array(row_count, sizeof *values);
        for (int row = 0; row < row_count; row++) {
            positions[row] = table[4 * row + 2 * axis];
            values[row] = table[4 * row + 2 * axis + 1];
        }
        panels[axis].curves[0] =
            (Curve){"Botella and Peyret", REFERENCE_DOTS, row_count, positions, values};
        panels[axis].curves[1] = lines[axis];
    }
    write_plot("lid-cavity", panels, 2);
}

void validate_lid_cavity(void) {
    Curve lines[2];
    run_lid_cavity(validation.is_quick ? 64 : 128, 2, lines);
    draw_centrelines(lines);
    if (!validation.is_quick)
        run_lid_cavity(144, 0.5, lines);
}

// ---- The scene `heated-cavity`: de Vahl Davis (1983), Int. J. Numer. Meth. Fluids 3, 249-264 ----

void validate_heated_cavity(void) {
    enum { RUN_COUNT = 4 };
    static const double powers[RUN_COUNT] = {3, 4, 5, 6}, prandtl = 0.71; // Ra = 10^power
    static const double nusselt[RUN_COUNT] = {1.118, 2.243, 4.519, 8.800};
    static const double max_v[RUN_COUNT] = {3.697, 19.617, 68.59, 219.36},
                        max_v_x[RUN_COUNT] = {0.178, 0.119, 0.066, 0.0379};
    const int n = validation.is_quick ? 48 : 128;
    const double percent = validation.is_quick ? 2 : 1;
    double computed[RUN_COUNT];
    Curve v_profiles[RUN_COUNT];
    for (int k = 0; k < RUN_COUNT; k++) {
        const Setting settings[] = {make_grid_setting(n, n),
                                    {"gravity", format_text("%.17g", prandtl * pow(10, powers[k]))},
                                    {}};
        RnSim *sim = start_scene("heated-cavity", settings, nullptr);
        check_status(rn_advance_to(sim, 0.4, nullptr));
        computed[k] = get_diagnostic(sim, "heat_x_min");
        v_profiles[k] = read_centreline(sim, n, 1);
        rn_sim_destroy(sim);
        const char *label = format_text("Heated cavity, %d cells, Ra 1e%g", n, powers[k]);
        check_relative_error(format_text("%s: Nu", label), computed[k], nusselt[k], percent);
        check_relative_error(format_text("%s: max v", label), find_extremum(v_profiles[k], 1),
                             max_v[k], percent);
    }
    Panel panels[3] = {{"Heated cavity: mean Nusselt number",
                        "log10 Ra",
                        {{"de Vahl Davis", REFERENCE_DOTS, RUN_COUNT, powers, nusselt},
                         {"Runnel", COMPUTED_DOTS, RUN_COUNT, powers, computed}}}};
    for (int k = 1; k < RUN_COUNT; k += 2)
        panels[1 + k / 2] =
            (Panel){format_text("Ra 1e%g: v along y = 0.5", powers[k]),
                    "x",
                    {{"de Vahl Davis", REFERENCE_DOTS, 1, &max_v_x[k], &max_v[k]}, v_profiles[k]}};
    write_plot("heated-cavity", panels, 3);
}
