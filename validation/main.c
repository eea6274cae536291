// The list of cases, and the command line.
#include "validate.h"

Validation validation;

static const struct {
    const char *name;
    void (*run)(void);
} CASES[] = {
    {"flow/taylor-green", validate_taylor_green},
    {"flow/poiseuille", validate_poiseuille},
    {"flow/lid-cavity", validate_lid_cavity},
    {"flow/heated-cavity", validate_heated_cavity},
    {"flow/steady-cylinder", validate_steady_cylinder},
    {"flow/shedding-cylinder", validate_shedding_cylinder},
    {"flow/falling-cylinder", validate_falling_cylinder},
    {"flow/vortex-induced-vibration", validate_vortex_induced_vibration},
    {"shallow/dam-breaks", validate_dam_breaks},
    {"shallow/bump", validate_bump_with_shock},
    {"shallow/bowl", validate_planar_bowl},
    {"shallow/smooth-wave", validate_smooth_wave},
    {"shallow/oblique-river", validate_oblique_river},
    {"shallow/monai", validate_monai_valley},
    {"shallow/closed-basin", validate_closed_basin},
    {"shallow/waterfall", validate_waterfall},
    {"shallow/still-lakes", validate_still_lakes},
    {"shallow/rain", validate_rain},
    {"shallow/catchment", validate_catchments},
    {"shallow/subgrid", validate_subgrid},
    {"shallow/infiltration", validate_infiltration},
    {"shallow/flood-balance", validate_flood_balance},
    {"shallow/call-rates", validate_call_rates},
    {"shallow/weir-rating", validate_weir_rating},
    {"shallow/culvert-rating", validate_culvert_rating},
    {"shallow/merewether", validate_merewether},
    {"liquid/column", validate_collapsing_column},
    {"liquid/floating-bodies", validate_floating_bodies},
    {"liquid/settling-sphere", validate_settling_sphere},
    {"liquid/orifice", validate_orifice},
    {"liquid/surface-tension", validate_surface_tension},
    {"liquid/viscous-sloshing", validate_viscous_sloshing},
    {"liquid/thin-solids", validate_thin_solids},
    {"endurance/flow", validate_long_flows},
    {"endurance/shallow", validate_long_shallow_water},
    {"endurance/liquid", validate_long_liquids},
};

static bool is_equal(const char *argument, const char *expected) {
    return strcmp(argument, expected) == 0;
}

int main(int argc, char **argv) {
    if (argc < 5 || argc > 6 || !(is_equal(argv[1], "cpu") || is_equal(argv[1], "gpu")) ||
        !(is_equal(argv[2], "full") || is_equal(argv[2], "quick"))) {
        fputs("usage: validate cpu|gpu full|quick REFERENCE_DIRECTORY FIGURE_DIRECTORY [FILTER]\n",
              stderr);
        return 2;
    }
    const char *filter = argc == 6 ? argv[5] : "";
    validation = (Validation){.backend = is_equal(argv[1], "gpu") ? RN_BACKEND_GPU : RN_BACKEND_CPU,
                              .reference_directory = argv[3],
                              .figure_directory = argv[4],
                              .is_quick = is_equal(argv[2], "quick")};
    check_status(
        rn_context_create(&(RnContextDef){.backend = validation.backend}, &validation.context));
    for (size_t k = 0; k < sizeof CASES / sizeof *CASES; k++) {
        if (strstr(CASES[k].name, filter))
            CASES[k].run();
        free_allocations();
    }
    rn_context_destroy(validation.context);
    if (validation.passed_count + validation.failed_count + validation.skipped_count == 0) {
        fprintf(stderr, "FILTER \"%s\" matches no case name\n", filter);
        return 2;
    }
    printf("%d passed, %d failed, %d skipped\n", validation.passed_count, validation.failed_count,
           validation.skipped_count);
    return validation.failed_count > 0;
}
