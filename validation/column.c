// The collapse of a column of water, twice as high as it is wide (Martin and Moyce 1952).
#include "validate.h"

static const double WIDTH = 0.05715, GRAVITY = 9.81; // a, in m; m/s2

// The experiment's time of release is uncertain. This shift, taken from the Lethe solver's example,
// is added to the computed T = t sqrt(2 g / a), for the front only.
static const double TIME_SHIFT = 0.175;

enum { ROW_COUNT = 150, LAYER_COUNT = 4, LENGTH = 6 }; // the channel's length is in widths

static RnSim *start_column(int cells_per_width) {
    RnLiquidDef def = rn_liquid_defaults();
    const int cells[3] = {LENGTH * cells_per_width, 9 * cells_per_width / 4, LAYER_COUNT};
    for (int axis = 0; axis < 3; axis++) {
        def.cells[axis] = cells[axis];
        def.size[axis] = cells[axis] * WIDTH / cells_per_width;
    }
    def.boundary[RN_X_MAX] = RN_BOUNDARY_OPEN;
    def.boundary[4] = def.boundary[5] = RN_BOUNDARY_SLIP; // z_min and z_max
    def.kinematic_viscosity = 1e-6;                       // of water, as is the tension
    def.surface_tension = 0.0728;
    def.gravity[1] = -GRAVITY;
    def.liquid = (RnPuddles){
        &(RnPuddle){.form = {.type = RN_FORM_BOX, .max = {WIDTH, 2 * WIDTH, def.size[2]}}}, 1};
    RnSim *sim = nullptr;
    check_status(rn_liquid_create(validation.context, &def, &sim));
    return sim;
}

// In cells: where the surface ends in the lowest layer, on average across the channel.
static double find_front(const float *surface, int nx, int ny) {
    double sum = 0;
    for (int k = 0; k < LAYER_COUNT; k++) {
        const float *row = surface + (size_t)k * (size_t)(nx * ny);
        int i = nx - 2;
        while (i > 0 && row[i] >= 0)
            i--;
        sum += row[i + 1] < 0 ? nx : i + 0.5 + (double)(row[i] / (row[i] - row[i + 1]));
    }
    return sum / LAYER_COUNT;
}

// The surface height at the end wall, averaged across the channel.
static double get_wall_height(const float *heights, int nx) {
    double sum = 0;
    for (int k = 0; k < LAYER_COUNT; k++)
        sum += heights[(size_t)k * (size_t)nx];
    return sum / LAYER_COUNT;
}

// The largest error against (time, value) pairs, in % of `scale` or, if that is 0, of each value.
// `times` is evenly spaced.
static double compute_max_error(const double *times, const double *computed, const double *pairs,
                                int count, double scale) {
    double max_error = 0;
    for (const double *pair = pairs; pair + 1 < pairs + count; pair += 2) {
        const double position = (pair[0] - times[0]) / (times[1] - times[0]);
        if (!(position >= 0 && position < ROW_COUNT - 1))
            return NAN;
        const int row = (int)position;
        const double value = computed[row] + (position - row) * (computed[row + 1] - computed[row]);
        const double error = (value - pair[1]) / (scale > 0 ? scale : pair[1]);
        max_error = fabs(error) > fabs(max_error) || isnan(error) ? error : max_error;
    }
    return 100 * max_error;
}

// The computed curve ends with the measurements.
static Panel make_panel(const char *title, const char *x_label, const double *times,
                        const double *computed, const double *pairs, int count) {
    const int point_count = count / 2;
    double *x = allocate_array((size_t)count, sizeof *x), *y = x + point_count;
    for (size_t k = 0; k < (size_t)point_count; k++) {
        x[k] = pairs[2 * k];
        y[k] = pairs[2 * k + 1];
    }
    int row_count = 2;
    while (row_count < ROW_COUNT && times[row_count - 1] < x[point_count - 1])
        row_count++;
    return (Panel){title,
                   x_label,
                   {{"Martin and Moyce", REFERENCE_DOTS, point_count, x, y},
                    {"Runnel", COMPUTED_LINE, row_count, times, computed}}};
}

void validate_collapsing_column(void) {
    int counts[2] = {0};
    const double *fronts = read_numbers("martin_moyce1952_front.csv", &counts[0]),
                 *heights = read_numbers("martin_moyce1952_height.csv", &counts[1]);
    if (counts[0] < 2 || counts[1] < 2) {
        skip_case("Martin and Moyce's column");
        return;
    }
    const int cells = validation.is_quick ? 16 : 32, nx = LENGTH * cells;
    double *tau = allocate_array(4 * (size_t)ROW_COUNT, sizeof *tau), *shifted = tau + ROW_COUNT,
           *front = shifted + ROW_COUNT, *height = front + ROW_COUNT;
    RnSim *sim = start_column(cells);
    for (int row = 0; row < ROW_COUNT; row++) {
        tau[row] = 0.05 * row;
        shifted[row] = sqrt(2) * tau[row] + TIME_SHIFT;
        check_status(rn_advance_to(sim, tau[row] * sqrt(WIDTH / GRAVITY), nullptr));
        front[row] = find_front(read_field(sim, "surface"), nx, 9 * cells / 4) / cells;
        height[row] = get_wall_height(read_field(sim, "height"), nx) / (2 * WIDTH);
    }
    rn_sim_destroy(sim);
    check_magnitude(
        format_text("Martin and Moyce: worst error of the front, with T shifted by %g, %%",
                    TIME_SHIFT),
        compute_max_error(shifted, front, fronts, counts[0], 0), validation.is_quick ? 10 : 8);
    check_magnitude("Martin and Moyce: worst error of the height, % of that at the start",
                    compute_max_error(tau, height, heights, counts[1], 1),
                    validation.is_quick ? 5 : 3);

    const Panel panels[] = {
        make_panel("Front, in widths",
                   format_text("t sqrt(2 g / a), Runnel shifted by %g", TIME_SHIFT), shifted, front,
                   fronts, counts[0]),
        make_panel("Height, over that at the start", "t sqrt(g / a)", tau, height, heights,
                   counts[1])};
    write_plot("column", panels, 2);
}
