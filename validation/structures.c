// The ratings of levees and culverts, measured between two reservoirs, against their formulas.
#include "validate.h"

static constexpr double GRAVITY = 9.81;
static constexpr double LENGTH = 32;
static constexpr double WIDTH = 12;

// Time averages, with the levels 7 m to each side of the structure.
typedef struct Measurement {
    double discharge, upstream_level, downstream_level;
} Measurement;

// Which side of x = LENGTH / 2 is upstream, the water levels at the two ends, and the cell size.
typedef struct Flume {
    bool is_reversed;
    double upstream_level, downstream_level, spacing;
} Flume;

// The flume starts at rest. `x` is the structure's position at y = 0 and at y = WIDTH.
static Measurement measure_flume(RnShallowDef def, Flume flume, const double x[2]) {
    const double end = flume.is_reversed ? LENGTH : 0,
                 outline[] = {x[0], 0, x[1], WIDTH, end, WIDTH, end, 0};
    def.initial_level.constant = flume.downstream_level;
    def.patches = (RnPatches){
        &(RnPatch){{RN_SHAPE_POLYGON, .points = {outline, 4}}, flume.upstream_level}, 1};
    def.boundary[flume.is_reversed] =
        (RnBoundary){RN_BOUNDARY_LEVEL, .value = {.constant = flume.upstream_level}};
    def.boundary[!flume.is_reversed] =
        (RnBoundary){RN_BOUNDARY_LEVEL, .value = {.constant = flume.downstream_level}};
    RnSim *sim = start_shallow(&def);
    const double offset = flume.is_reversed ? 7 : -7,
                 points[] = {LENGTH / 2 + offset, WIDTH / 2, LENGTH / 2 - offset, WIDTH / 2};
    enum { SAMPLE_COUNT = 60 };
    Measurement mean = {};
    for (int k = 0; k < SAMPLE_COUNT; k++) {
        float levels[2];
        RnGaugeReading gauge;
        check_status(rn_advance_to(sim, 100 + k, nullptr));
        check_status(
            rn_sample(sim, &(RnSamples){(const char *[]){"level"}, 1, points, 2, levels, nullptr}));
        check_status(rn_read_gauges(sim, &gauge, 1));
        mean.discharge += (flume.is_reversed ? -1 : 1) * gauge.discharge / SAMPLE_COUNT;
        mean.upstream_level += (double)levels[0] / SAMPLE_COUNT;
        mean.downstream_level += (double)levels[1] / SAMPLE_COUNT;
    }
    rn_sim_destroy(sim);
    return mean;
}

static RnShallowDef make_flume_def(Flume flume) {
    return make_shallow_def((int)lround(LENGTH / flume.spacing), (int)lround(WIDTH / flume.spacing),
                            LENGTH, WIDTH);
}

// ---- Weirs ----

// Per metre of crest, over flat ground at 0. Free flow is 1.705 E^1.5, for the energy head E.
// Drowned flow loses the head of a sudden expansion from the crest.
static double compute_weir_discharge(double crest, Measurement levels) {
    const double head = levels.upstream_level - crest, depth = levels.upstream_level;
    double discharge = 0;
    for (int k = 0; k < 50; k++)
        discharge = 1.705 * pow(head + discharge * discharge / (2 * GRAVITY * depth * depth), 1.5);
    const double crest_depth = fmax(levels.downstream_level - crest, 2 * head / 3);
    return fmin(discharge, sqrt(2 * GRAVITY * (depth - levels.downstream_level)) /
                               (1 / crest_depth - 1 / (crest_depth + crest)));
}

static double measure_weir_error(double degrees, double crest, Flume flume) {
    const double skew = WIDTH * tan(degrees * TAU / 360), x = LENGTH / 2 + 0.1;
    const double points[] = {x - skew, -WIDTH / 2, x + skew, 1.5 * WIDTH};
    RnShallowDef def = make_flume_def(flume);
    def.levees = (RnLevees){&(RnLevee){{points, 2}, .crest_elevation = {.constant = crest}}, 1};
    def.cross_sections = (RnCrossSections){&(RnCrossSection){"crest", {points, 2}}, 1};
    const Measurement measured = measure_flume(def, flume, (double[]){x - skew / 2, x + skew / 2});
    return 100 *
           (measured.discharge / hypot(WIDTH, skew) / compute_weir_discharge(crest, measured) - 1);
}

static double select_larger_error(double a, double b) {
    return isnan(a) || fabs(a) > fabs(b) ? a : b;
}

void validate_weir_rating(void) {
    static const struct {
        const char *label;
        double crest, upstream_level, downstream_level;
    } regimes[] = {{"free, 0.05 m over 2 m", 2, 2.05, 0}, {"free, 0.3 m over 2 m", 2, 2.3, 0},
                   {"free, 0.5 m over 1 m", 1, 1.5, 0},   {"50% submerged", 2, 2.4, 2.2},
                   {"80% submerged", 2, 2.4, 2.32},       {"90% submerged", 2, 2.4, 2.36},
                   {"95% submerged", 2, 2.4, 2.38}};
    static const double angles[] = {0, 10, 25, 45};
    for (size_t k = 0; k < sizeof regimes / sizeof *regimes; k++) {
        double error = 0;
        for (int run = 0; run < 8; run += validation.is_quick ? 3 : 1)
            error = select_larger_error(
                error, measure_weir_error(angles[run / 2], regimes[k].crest,
                                          (Flume){run % 2, regimes[k].upstream_level,
                                                  regimes[k].downstream_level, 1}));
        check_magnitude(
            format_text("Weir, %s, at 0 to 45 degrees: worst error, %%", regimes[k].label), error,
            5);
    }
}

// ---- Culverts ----

static double get_barrel_height(const RnCulvert *culvert) {
    return fmax(culvert->diameter, culvert->height);
}

typedef struct Section {
    double area, top_width;
} Section;

static Section compute_section(const RnCulvert *culvert, double depth) {
    const double d = culvert->diameter;
    if (d == 0)
        return (Section){culvert->width * depth, culvert->width};
    const double angle = 2 * acos(1 - 2 * depth / d);
    return (Section){d * d * (angle - sin(angle)) / 8, d * sin(angle / 2)};
}

static double find_critical_depth(const RnCulvert *culvert, double discharge) {
    double low = 0, high = get_barrel_height(culvert);
    for (int k = 0; k < 50; k++) {
        const Section section = compute_section(culvert, (low + high) / 2);
        *(GRAVITY * pow(section.area, 3) < discharge * discharge * section.top_width ? &low
                                                                                     : &high) =
            (low + high) / 2;
    }
    return high;
}

// HDS-5's headwater elevation for a square edge in a headwall, in a barrel that falls by `drop` to
// an invert at 0. Its outlet control is for a full barrel.
static double compute_headwater(const RnCulvert *culvert, double drop, double tailwater,
                                double discharge, bool is_full) {
    const bool is_pipe = culvert->diameter > 0;
    const double d = get_barrel_height(culvert), area = compute_section(culvert, d).area,
                 critical = find_critical_depth(culvert, discharge);
    const double x = 1.811 * discharge / (area * sqrt(d));
    const double unsubmerged =
        (critical + pow(discharge / compute_section(culvert, critical).area, 2) / (2 * GRAVITY)) /
            d +
        (is_pipe ? 0.0098 * x * x : 0.061 * pow(x, 0.75));
    const double submerged = is_pipe ? 0.0398 * x * x + 0.67 : 0.04 * x * x + 0.8;
    const double inlet =
        drop + d * (unsubmerged + (submerged - unsubmerged) * fmin(fmax((x - 3.5) / 0.5, 0), 1) -
                    0.5 * drop / culvert->length);
    const double radius = area / (is_pipe ? TAU / 2 * d : 2 * (culvert->width + d));
    const double loss =
        1.5 + 2 * GRAVITY * pow(culvert->manning, 2) * culvert->length / pow(radius, 4.0 / 3);
    const double outlet =
        fmax(tailwater, (critical + d) / 2) + loss * pow(discharge / area, 2) / (2 * GRAVITY);
    return is_full ? fmax(inlet, outlet) : inlet;
}

static double compute_culvert_discharge(const RnCulvert *culvert, double drop, Measurement levels) {
    double low = 0, high = 1000;
    for (int k = 0; k < 50; k++)
        *(compute_headwater(culvert, drop, levels.downstream_level, (low + high) / 2,
                            levels.upstream_level - drop >= get_barrel_height(culvert)) <
                  levels.upstream_level
              ? &low
              : &high) = (low + high) / 2;
    return high;
}

// The upstream invert is the ground, and the outlet is 1 m above the ground downstream.
static double measure_culvert_error(RnCulvert culvert, double drop, Flume flume) {
    RnShallowDef def = make_flume_def(flume);
    const int cell_count = def.cells[0] * def.cells[1];
    float *bed = allocate_array((size_t)cell_count, sizeof *bed);
    for (int cell = 0; cell < cell_count; cell++)
        bed[cell] =
            (cell % def.cells[0] < def.cells[0] / 2) != flume.is_reversed ? (float)drop : -1;
    def.bed = (RnFieldValue){.values = bed, .count = (size_t)cell_count};
    def.solids = (RnShapes){
        &(RnShape){RN_SHAPE_BOX, .min = {LENGTH / 2 - 0.6, -1}, .max = {LENGTH / 2 + 0.6, 99}}, 1};
    culvert.inlet[0] = LENGTH / 2 - 1.2;
    culvert.outlet[0] = LENGTH / 2 + 1.2;
    culvert.inlet[1] = culvert.outlet[1] = WIDTH / 2;
    culvert.has_inlet_invert = flume.is_reversed;
    culvert.has_outlet_invert = !flume.is_reversed;
    def.culverts = (RnCulverts){&culvert, 1};
    const Measurement measured = measure_flume(def, flume, (double[]){LENGTH / 2, LENGTH / 2});
    return 100 * (measured.discharge / compute_culvert_discharge(&culvert, drop, measured) - 1);
}

void validate_culvert_rating(void) {
    static const struct {
        const char *label;
        double length, manning, drop, headwater, tailwater; // above the inverts
    } regimes[] = {{"inlet control, unsubmerged", 20, 0.013, 0.4, 0.6, -0.5},
                   {"inlet control, transition", 20, 0.013, 0.4, 1.25, -0.5},
                   {"inlet control, submerged", 20, 0.013, 0.4, 2.5, -0.5},
                   {"outlet control, free outfall", 60, 0.024, 0.1, 1.8, -0.5},
                   {"outlet control, 0.5 m of head", 20, 0.013, 0, 2, 1.5},
                   {"outlet control, 0.05 m of head", 20, 0.013, 0, 1.55, 1.5}};
    static const double spacings[] = {4, 2, 0.5};
    for (size_t k = 0; k < sizeof regimes / sizeof *regimes; k++) {
        double error = 0;
        for (int run = 0; run < (validation.is_quick ? 4 : 6); run++) {
            const bool is_pipe = run % 2 == 0;
            const RnCulvert culvert = {.diameter = is_pipe,
                                       .width = is_pipe ? 0 : 1.5,
                                       .height = !is_pipe,
                                       .manning = regimes[k].manning,
                                       .length = regimes[k].length};
            const Flume flume = {run % 4 == 1 || run % 4 == 2,
                                 regimes[k].drop + regimes[k].headwater, regimes[k].tailwater,
                                 spacings[run / 2]};
            error =
                select_larger_error(error, measure_culvert_error(culvert, regimes[k].drop, flume));
        }
        check_magnitude(format_text("Pipe and box, %s: worst error, %%", regimes[k].label), error,
                        5);
    }
}
