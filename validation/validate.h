// `make validate`: each case against its exact solution or its measurements, with a figure.
#pragma once

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runnel/files.h"
#include "runnel/runnel.h"

static constexpr double TAU = 6.283185307179586;

// The state of the program, which runs one case at a time.
typedef struct Validation {
    RnContext *context;
    RnBackend backend;
    const char *reference_directory, *figure_directory;
    bool is_quick; // the long cases use coarse grids and wider limits
    int passed_count, failed_count, skipped_count;
} Validation;

extern Validation validation;

// A scene key and its new value. A list of them ends with {}.
typedef struct Setting {
    const char *key, *yaml;
} Setting;

// support.c. A failing call ends the program. Returned memory is valid until free_allocations.
void check_status(RnStatus status);
void *allocate_array(size_t count, size_t size); // zeroed
void free_allocations(void);
const char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2)));
// The numbers on the lines that start with one, or nullptr if the reference file is absent.
double *read_numbers(const char *name, int *count);
RnSim *start_shallow(const RnShallowDef *def);
RnSim *start_flow(const RnFlowDef *def);
// A built-in scene, or an empty one if `name` is null. `plan` may be null; its arrays are invalid.
RnSim *start_scene(const char *name, const Setting *settings, RnPlan *plan);
Setting make_grid_setting(int nx, int ny);
float *read_field(RnSim *sim, const char *name);
double get_diagnostic(RnSim *sim, const char *diagnostic);
RnShallowDef make_shallow_def(int nx, int ny, double width, double height);
double find_max(const double *values, int count);

// report.c. NaN fails every check.
void check_magnitude(const char *label, double value, double limit);
void check_range(const char *label, double value, double low, double high);
void check_relative_error(const char *label, double value, double reference, double percent);
void skip_case(const char *label);

// plot.c
// A reference curve is drawn wide and pale, under the computed one.
typedef enum CurveStyle { COMPUTED_LINE, COMPUTED_DOTS, REFERENCE_LINE, REFERENCE_DOTS } CurveStyle;

typedef struct Curve {
    const char *label;
    CurveStyle style;
    int count;
    const double *x, *y;
} Curve;

typedef struct Panel {
    const char *title, *x_label;
    Curve curves[2];
} Panel;

void write_plot(const char *name, const Panel *panels, int count);

// cylinder.c
// The computed curve, and a horizontal line at the reference value `level`.
Panel make_reference_panel(const char *title, const char *x_label, const char *source, double level,
                           Curve computed);
// From the first upward zero crossing to the last; NaN without two.
double compute_frequency(Curve curve);

// Shallow water: exact.c, monai.c and conservation.c
void validate_dam_breaks(void);
void validate_bump_with_shock(void);
void validate_planar_bowl(void);
void validate_smooth_wave(void);
void validate_monai_valley(void);
void validate_oblique_river(void);
void validate_closed_basin(void);
void validate_waterfall(void);
void validate_still_lakes(void);
void validate_rain(void);
void validate_call_rates(void);

// Shallow water: catchment.c, subgrid.c, hydrology.c and flood_balance.c
void validate_catchments(void);
void validate_subgrid(void);
void validate_infiltration(void);
void validate_flood_balance(void);

// Floods: structures.c and merewether.c
void validate_weir_rating(void);
void validate_culvert_rating(void);
void validate_merewether(void);

// Flow: laminar.c, cavities.c and cylinder.c
void validate_taylor_green(void);
void validate_poiseuille(void);
void validate_lid_cavity(void);
void validate_heated_cavity(void);
void validate_steady_cylinder(void);
void validate_shedding_cylinder(void);

// Flow: flow_bodies.c
void validate_falling_cylinder(void);
void validate_vortex_induced_vibration(void);

// Liquid: column.c and orifice.c
void validate_collapsing_column(void);
void validate_orifice(void);
void validate_floating_bodies(void);
void validate_settling_sphere(void);

// Liquid: capillary.c
void validate_surface_tension(void);

// Liquid: viscous_sloshing.c
void validate_viscous_sloshing(void);

// Liquid: thin_solids.c
void validate_thin_solids(void);

// endurance.c
void validate_long_flows(void);
void validate_long_shallow_water(void);
void validate_long_liquids(void);
