// Grids coarser than the terrain: a storm on a catchment, against the run on the raster's own grid.
#include <unistd.h>

#include "validate.h"

enum { SAMPLE_COUNT = 80 };

static constexpr double SAMPLE_INTERVAL = 30; // s

// Returns the mean outflow in m3/s over each interval.
static double *compute_hydrograph(const char *path, int nx, int ny) {
    const Setting settings[] = {
        {"model", "shallow"},
        {"bed", format_text("\"%s\"", path)},
        make_grid_setting(nx, ny),
        {"friction.manning", "0.04"},
        {"boundary", "{x_min: open, x_max: open, y_min: open, y_max: open}"},
        {"rain_mm_per_hour", "{table: [[0, 20], [600, 20], [600, 100], [1200, 100], [1200, 30], "
                             "[1800, 30], [1800, 0]]}"},
        {}};
    RnSim *sim = start_scene(nullptr, settings, nullptr);
    double *outflows = allocate_array(SAMPLE_COUNT, sizeof *outflows), previous_volume = 0;
    for (int k = 0; k < SAMPLE_COUNT; k++) {
        check_status(rn_advance_to(sim, SAMPLE_INTERVAL * (k + 1), nullptr));
        const double volume = get_diagnostic(sim, "volume_boundary");
        outflows[k] = (previous_volume - volume) / SAMPLE_INTERVAL;
        previous_volume = volume;
    }
    rn_sim_destroy(sim);
    return outflows;
}

void validate_subgrid(void) {
    const char *path = format_text("%s/inputs/dem/hugo_nodata.asc", validation.reference_directory);
    if (access(path, R_OK) != 0) {
        skip_case("Storm on a coarse catchment");
        return;
    }
    const int grids[][2] = {{38, 28}, {38, 27}, {19, 14}, {8, 6}, {38, 55}, {60, 43}, {25, 18}};
    enum { GRID_COUNT = sizeof grids / sizeof *grids, PANEL_COUNT = 4 };
    double *minutes = allocate_array(SAMPLE_COUNT, sizeof *minutes);
    for (int k = 0; k < SAMPLE_COUNT; k++)
        minutes[k] = SAMPLE_INTERVAL * (k + 0.5) / 60;
    const double *fine = compute_hydrograph(path, 76, 55);
    Panel panels[GRID_COUNT];
    for (int k = 0; k < GRID_COUNT; k++) {
        const double *coarse = compute_hydrograph(path, grids[k][0], grids[k][1]);
        const char *name = format_text("%d x %d cells", grids[k][0], grids[k][1]);
        check_relative_error(format_text("Storm on %s: peak outflow, m3/s", name),
                             find_max(coarse, SAMPLE_COUNT), find_max(fine, SAMPLE_COUNT), 15);
        panels[k] = (Panel){format_text("%s: outflow, m3/s", name),
                            "time, min",
                            {{"76 x 55 cells", REFERENCE_LINE, SAMPLE_COUNT, minutes, fine},
                             {"subgrid", COMPUTED_LINE, SAMPLE_COUNT, minutes, coarse}}};
    }
    write_plot("subgrid", panels, PANEL_COUNT);
}
