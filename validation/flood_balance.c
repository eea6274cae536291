// The volume balance of a flood study that uses every feature.
#include "validate.h"

enum { NX = 96, NY = 48, CELL_COUNT = NX * NY, HOUR_COUNT = 3, FRAME_COUNT = 4 * HOUR_COUNT + 1 };

// Showers that cross the valley.
static RnStatus read_rain_frame(void *, int index, float *intensities, char *, size_t) {
    for (int cell = 0; cell < CELL_COUNT; cell++)
        intensities[cell] = (float)fmax(80 * sin(0.05 * (cell % NX) + 0.9 * index), 0);
    return RN_OK;
}

static RnFieldValue make_striped_raster(double low, double high, int period) {
    float *values = allocate_array(CELL_COUNT, sizeof *values);
    for (int cell = 0; cell < CELL_COUNT; cell++)
        values[cell] = (float)(low + (high - low) * (cell % period) / (period - 1));
    return (RnFieldValue){.values = values, .count = CELL_COUNT};
}

static void add_surface(RnShallowDef *def) {
    static const RnFrictionZone road = {{RN_SHAPE_BOX, .min = {0, 90}, .max = {960, 110}}, 0.015};
    static const RnShape houses[] = {{RN_SHAPE_BOX, .min = {300, 130}, .max = {345, 170}},
                                     {RN_SHAPE_CIRCLE, .center = {700, 300}, .radius = 27}};
    double *times = allocate_array(FRAME_COUNT, sizeof *times);
    for (int k = 0; k < FRAME_COUNT; k++)
        times[k] = 900 * k;
    float *nodata = allocate_array(CELL_COUNT, sizeof *nodata);
    for (int j = 0; j < NY; j++)
        for (int i = 0; i < NX; i++)
            nodata[j * NX + i] = (float)(i - j > 82);
    def->nodata = nodata;
    def->solids = (RnShapes){houses, 2};
    def->manning_field = make_striped_raster(0.03, 0.08, 13);
    def->friction_zones = (RnFrictionZones){&road, 1};
    def->rain_series = (RnRainSeries){FRAME_COUNT, times, .read_frame = read_rain_frame};
    def->infiltration.type = RN_INFILTRATION_GREEN_AMPT;
    def->infiltration.conductivity = make_striped_raster(0, 12, 7);
    def->infiltration.suction_head = make_striped_raster(0.05, 0.3, 5);
    def->infiltration.moisture_deficit = make_striped_raster(0.1, 0.4, 11);
}

static void add_structures(RnShallowDef *def) {
    static const double embankment[] = {480, 0, 540, 480}, section[] = {800, 0, 780, 480};
    static const RnLevee levee = {{embankment, 2}, .crest_elevation.constant = 1497.5};
    static const RnCulvert culvert = {.inlet = {485, 240}, .outlet = {535, 240}, .diameter = 1.2};
    static const RnCrossSection cross_section = {.points = {section, 2}};
    static const RnSource sources[] = {{{150, 350}, 20, {.constant = 1}},
                                       {{400, 240}, 15, {.constant = -0.5}}};
    def->levees = (RnLevees){&levee, 1};
    def->culverts = (RnCulverts){&culvert, 1};
    def->cross_sections = (RnCrossSections){&cross_section, 1};
    def->sources = (RnSources){sources, 2};
}

static void add_boundaries(RnShallowDef *def) {
    static const double inlet[] = {0, 180, 0, 300}, outlet[] = {300, 480, 480, 480};
    static const double hydrograph[] = {0, 2, 1200, 40, 3600, 8}, rating[] = {1497, 0, 1501, 3};
    static const RnBoundaryLine lines[] = {
        {.points = {inlet, 2},
         .boundary = {RN_BOUNDARY_DISCHARGE, .value = {.rows = hydrograph, .count = 3}}},
        {.points = {outlet, 2},
         .boundary = {RN_BOUNDARY_RATING_CURVE, .value.constant = NAN,
                      .table = {.rows = rating, .count = 2}}}};
    def->boundary_lines = (RnBoundaryLines){lines, 2};
    def->boundary[RN_X_MAX].type = RN_BOUNDARY_NORMAL_DEPTH;
    def->boundary[RN_Y_MIN].type = RN_BOUNDARY_OPEN;
    def->nodata_boundary = RN_BOUNDARY_OPEN;
}

// Rough ground with 3 x 3 pixels in each cell, which the model keeps in subgrid tables.
static RnFieldValue make_fine_bed(void) {
    float *values = allocate_array(9 * (size_t)CELL_COUNT, sizeof *values);
    for (int j = 0; j < 3 * NY; j++)
        for (int i = 0; i < 3 * NX; i++)
            values[j * 3 * NX + i] = (float)(1500 + 0.1 * sin(1.3 * i) * sin(0.9 * j));
    return (RnFieldValue){.values = values, .count = 9 * (size_t)CELL_COUNT, {3 * NY, 3 * NX}};
}

// A feature that passes no water would not be tested.
static double find_min_gauge_volume(RnSim *sim) {
    RnGaugeReading readings[4];
    check_status(rn_read_gauges(sim, readings, 4));
    double min_volume = INFINITY;
    for (int k = 0; k < 4; k++)
        min_volume = fmin(min_volume, fabs(readings[k].volume));
    return min_volume;
}

// The stored volume minus the terms. It is in f64 from the field, so that the diagnostic `volume`
// is checked too.
static double compute_unexplained_volume(RnSim *sim) {
    static const char *const terms[] = {"volume_rain",    "volume_infiltration", "volume_boundary",
                                        "volume_springs", "volume_drains",       "volume_edits"};
    const float *depth = read_field(sim, "depth");
    double residual = 0;
    for (int cell = 0; cell < CELL_COUNT; cell++)
        residual += 100.0 * depth[cell];
    for (size_t k = 0; k < sizeof terms / sizeof *terms; k++)
        residual -= get_diagnostic(sim, terms[k]);
    return residual;
}

static void check_flood_balance(const char *label, RnFieldValue bed) {
    RnShallowDef def = make_shallow_def(NX, NY, 960, 480);
    def.bed = bed;
    def.terrain = (RnTerrain){{-0.004}, 0.5, 150, 2, 120, 20};
    def.arrival_depth = 0.1;
    def.initial_depth.constant =
        0.2; // with a pond over the levee, so that all features act at once
    def.patches =
        (RnPatches){&(RnPatch){{RN_SHAPE_BOX, .min = {400, 180}, .max = {500, 300}}, 1498.5}, 1};
    add_surface(&def);
    add_structures(&def);
    add_boundaries(&def);
    RnSim *sim = start_shallow(&def);
    const double initial_volume = compute_unexplained_volume(sim);
    double max_error = 0;
    for (int period = 1; period <= HOUR_COUNT; period++) {
        check_status(rn_advance_to(sim, (validation.is_quick ? 60 : 3600) * period, nullptr));
        max_error = fmax(max_error, fabs(compute_unexplained_volume(sim) - initial_volume) /
                                        get_diagnostic(sim, "volume"));
        float *depth = read_field(sim, "depth");
        for (int cell = 0; cell < CELL_COUNT; cell++)
            depth[cell] *= 0.9f;
        check_status(rn_write_field(sim, "depth", depth, CELL_COUNT));
    }
    check_magnitude(format_text("Every feature, %s: residual / stored volume", label), max_error,
                    1e-6);
    check_range(format_text("Every feature, %s: least volume through a gauge, m3", label),
                find_min_gauge_volume(sim), 1, INFINITY);
    rn_sim_destroy(sim);
}

void validate_flood_balance(void) {
    check_flood_balance("plain grid", (RnFieldValue){.constant = 1500});
    check_flood_balance("subgrid tables", make_fine_bed());
}
