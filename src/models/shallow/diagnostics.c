// Reductions over the water state, and the diagnostics computed from them.
#include "models/shallow/shallow.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "models/shallow/compensated_sum.h"
#include "models/shallow/diagnostics_kernels.h"

// The compensated sums, which take two slots each after the totals of measure_water.
typedef enum VolumeTerm {
    STORED_VOLUME,
    BOUNDARY_VOLUME,
    SOURCE_VOLUME,
    SINK_VOLUME,
    EDITED_VOLUME,
    INFILTRATED_VOLUME
} VolumeTerm;

static int get_term_slot(VolumeTerm term) {
    return WATER_TOTAL_COUNT + 2 * (int)term;
}

static bool has_infiltration(const RnShallow *shallow) {
    return shallow->def.infiltration.type != RN_INFILTRATION_NONE;
}

// A solid's negative depth counts as 0.
static void sum_term(const RnShallow *shallow, VolumeTerm term, Field depths) {
    const RnReducer *reducer = &shallow->model.reduction;
    rn_sum_field(reducer, depths, term == STORED_VOLUME ? 0 : -FLT_MAX,
                 (RnSumTarget){reducer->results, .first = get_term_slot(term)});
}

// In the sources' row, even columns hold the volume added and odd columns the volume removed.
static Field view_source_volumes(Field volumes, bool is_removed) {
    volumes.origin += SOURCE_ROW * volumes.pitch + is_removed;
    volumes.nx = 1;
    volumes.ny = RN_MAX_SOURCES;
    volumes.pitch = 2;
    return volumes;
}

static void sum_volume_terms(const RnShallow *shallow) {
    Field volumes = rn_get_channels(shallow->boundary_state, VOLUME_SUM, 2);
    volumes.ny = SOURCE_ROW;
    sum_term(shallow, STORED_VOLUME, rn_get_channel(shallow->water, DEPTH));
    sum_term(shallow, BOUNDARY_VOLUME, volumes);
    sum_term(shallow, SOURCE_VOLUME, view_source_volumes(volumes, false));
    sum_term(shallow, SINK_VOLUME, view_source_volumes(volumes, true));
    sum_term(shallow, EDITED_VOLUME, shallow->edited_depth);
    if (has_infiltration(shallow))
        sum_term(shallow, INFILTRATED_VOLUME, shallow->infiltration.volumes);
}

static double get_volume(const RnShallow *shallow, const float *totals, VolumeTerm term) {
    const float *sum = totals + get_term_slot(term);
    return rn_get_cell_area(shallow) * ((double)sum[0] + sum[1]);
}

void rn_measure_shallow(RnModel *model) {
    RnShallow *shallow = (RnShallow *)model;
    const RnReduction water =
        rn_begin_reduction(&model->reduction, shallow->water, MAX_NEGATED_DEPTH,
                           WATER_TOTAL_COUNT - MAX_NEGATED_DEPTH);
    launch_measure_water(
        model->device, water.extent,
        &(MeasureWater){.view = rn_get_water_view(shallow),
                        .subgrid = rn_get_subgrid_view(shallow),
                        .partials = water.partials,
                        .datum = (float)rn_get_shallow_host_state(shallow)->balance.datum});
    rn_all_reduce(&model->reduction, &water, 0);
    sum_volume_terms(shallow);
}

void rn_compute_shallow_diagnostics(const RnModel *model, const void *host_state,
                                    const float *totals, RnDiagnostics *diagnostics) {
    const RnShallow *shallow = (const RnShallow *)model;
    const RnVolumeBalance *balance = host_state;
    const double area = rn_get_cell_area(shallow),
                 volume = get_volume(shallow, totals, STORED_VOLUME),
                 infiltration = has_infiltration(shallow)
                                    ? 0 - get_volume(shallow, totals, INFILTRATED_VOLUME)
                                    : 0;
    double added_volume = balance->rain_volume + infiltration;
    for (VolumeTerm term = BOUNDARY_VOLUME; term <= EDITED_VOLUME; term++)
        added_volume += get_volume(shallow, totals, term);
    const RnQuantity quantities[] = {
        {"volume", volume},
        {"volume_rain", balance->rain_volume},
        {"volume_boundary", get_volume(shallow, totals, BOUNDARY_VOLUME)},
        {"volume_springs", get_volume(shallow, totals, SOURCE_VOLUME)},
        {"volume_drains", get_volume(shallow, totals, SINK_VOLUME)},
        {"volume_infiltration", infiltration},
        {"volume_edits", get_volume(shallow, totals, EDITED_VOLUME)},
        {"volume_error", volume - balance->initial_volume - added_volume},
        {"energy", 0.5 * shallow->def.density * area *
                       (totals[SUM_KINETIC] + shallow->def.gravity * totals[SUM_POTENTIAL])},
        {"wet_area", area * totals[SUM_WET]},
        {"min_depth", totals[MAX_NEGATED_DEPTH] > -1e38f ? 0.0 - totals[MAX_NEGATED_DEPTH] : 0},
        {"max_depth", totals[MAX_DEPTH]},
        {"max_level", rn_get_elevation_datum(shallow) +
                          (totals[SUM_WET] > 0 ? totals[MAX_LEVEL] : balance->datum)},
        {"max_speed", sqrt((double)totals[MAX_SPEED_SQUARED])},
        {"max_vorticity", totals[MAX_VORTICITY]},
        {"max_divergence", totals[MAX_DIVERGENCE]},
    };
    diagnostics->count = RN_COUNT(quantities);
    memcpy(diagnostics->quantities, quantities, sizeof quantities);
}
