// The flood of June 2007 in Merewether, Newcastle, Australia (Australian Rainfall and Runoff,
// project 15; the data are the Water Research Laboratory's, UNSW). The files are read as they are.
#include "validate.h"

enum { POINT_COUNT = 5 };
enum { X, Y, ID, DRAFT_LEVEL, OBSERVED_LEVEL, TUFLOW_LEVEL, COLUMN_COUNT };

static const char *format_path(const char *name) {
    return format_text("'%s/merewether/%s'", validation.reference_directory, name);
}

// The quick case has cells of 3 m, and stops once the levels are steady.
static RnSim *start_merewether(void) {
    const Setting settings[] = {
        {"model", "shallow"},
        {"bed", format_path("terrain.tif")},
        {"friction", format_text("{manning: 0.04, zones: [{shape: file, file: %s, manning: 0.02}]}",
                                 format_path("roads.geojson"))},
        {"solids", format_text("[{shape: file, file: %s}]", format_path("houses.geojson"))},
        {"sources", "[{center: [382265, 6354280], radius: 10, discharge: 19.7}]"},
        {"boundary", "{x_max: open, y_max: open}"},
        validation.is_quick ? make_grid_setting(107, 139) : (Setting){},
        {}};
    return start_scene(nullptr, settings, nullptr);
}

void validate_merewether(void) {
    int count = 0;
    const double (*rows)[COLUMN_COUNT] =
        (const double (*)[COLUMN_COUNT])read_numbers("merewether/observations.csv", &count);
    if (count != POINT_COUNT * COLUMN_COUNT) {
        skip_case("Merewether");
        return;
    }
    RnSim *sim = start_merewether();
    check_status(rn_advance_to(sim, validation.is_quick ? 600 : 1000, nullptr));
    const double limit = validation.is_quick ? 0.35 : 0.24;
    for (int k = 0; k < POINT_COUNT; k++) {
        float level;
        check_status(rn_sample(
            sim, &(RnSamples){(const char *[]){"max_level"}, 1, rows[k], 1, &level, nullptr}));
        check_magnitude(
            format_text("Merewether, point %g: peak level %.2f m against %.2f: error, m",
                        rows[k][ID], level, rows[k][OBSERVED_LEVEL]),
            level - rows[k][OBSERVED_LEVEL], limit);
    }
    rn_sim_destroy(sim);
}
