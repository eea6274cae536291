// Connected fluid regions with no open boundary, whose volume cannot change.
#include "models/flow/flow.h"

#include <math.h>

#include "core/table.h"
#include "models/flow/projection_kernels.h"

static int get_side_mask(const RnFlow *flow, bool is_inflow) {
    int sides = 0;
    for (int side = 0; side < 4; side++)
        sides |= (is_inflow ? flow->def.boundary[side].type == RN_BOUNDARY_INFLOW
                            : rn_is_open_side(flow, side))
                 << side;
    return sides;
}

// ---- Inflows ----

typedef struct InflowCheck {
    RnRaster raster;
    RnRegions regions;
    float *profile;
    double (*widths)[4]; // For each region: the width of each inflow that enters it, in m.
} InflowCheck;

static int get_face_region(const InflowCheck *check, int side, int face) {
    const int *nodes = check->raster.node_counts, axis = side / 2,
              across = side % 2 * (nodes[axis] - 1);
    int region = -1;
    for (int end = 0; end < 2 && region < 0; end++) {
        const int along = (face + end) % nodes[!axis];
        region = rn_get_region(&check->regions, axis ? along : across, axis ? across : along);
    }
    return region;
}

// Flow rates are linear between table rows, so only the rows' times need to be checked.
static RnStatus check_balance(const RnFlow *flow, const double widths[4]) {
    const RnBoundary *sides = flow->def.boundary;
    for (int source = 0; source < 4; source++) {
        const RnTable *table = &sides[source].velocity[source / 2];
        for (ptrdiff_t row = 0; widths[source] > 0 && row < rn_max_int(table->count, 1); row++) {
            const double time = table->count ? table->rows[2 * row] : 0;
            double net = 0, gross = 0;
            for (int side = 0; side < 4; side++) {
                const double rate =
                    widths[side] * rn_interpolate_table(&sides[side].velocity[side / 2], time);
                net += side % 2 ? -rate : rate;
                gross += fabs(rate);
            }
            if (fabs(net) > 1e-6 * gross)
                return RN_INVALID_ARGUMENT(
                    flow->model.device->context, rn_side_keys[source],
                    "the inflow \"%s\" drives %g m2/s into a sealed domain, expected a net flow of "
                    "0 or a fluid path to an \"open\" or \"pressure\" boundary",
                    rn_side_keys[source], net);
        }
    }
    return RN_OK;
}

static RnStatus check_region_inflows(const RnFlow *flow, const RnFlowSolid *first, int count,
                                     InflowCheck *check) {
    RnContext *context = flow->model.device->context;
    RN_TRY(rn_create_raster(context, flow->grid, flow->periodic_axes, &check->raster));
    rn_find_solid_nodes(&check->raster, first, count);
    RN_TRY(rn_find_regions(context, &check->raster, &check->regions));
    check->profile = rn_allocate(context, (size_t)rn_get_profile_stride(flow) * sizeof(float));
    check->widths = rn_allocate(context, (size_t)check->regions.run_count * sizeof *check->widths);
    if (!check->profile || !check->widths)
        return RN_NO_MEMORY;

    double speeds[2];
    rn_has_moving_solid(first, count, speeds);
    for (int side = 0; side < 4; side++) {
        if (flow->def.boundary[side].type != RN_BOUNDARY_INFLOW)
            continue;
        const double open_length =
            rn_compute_inflow_profile(flow, &check->raster, side, check->profile);
        if (open_length == 0 && speeds[0] + speeds[1] == 0)
            return RN_INVALID_ARGUMENT(
                context, rn_side_keys[side],
                "solids cover all of the inflow \"%s\", expected an open part", rn_side_keys[side]);
        for (int face = 0; face < flow->def.cells[side < 2]; face++)
            if (check->profile[face] > 0)
                check->widths[get_face_region(check, side, face)][side] +=
                    check->profile[face] * flow->grid.spacing[side < 2];
    }
    for (int region = 0; region < check->regions.run_count; region++)
        if (!(check->regions.runs[region].flags & get_side_mask(flow, false)))
            RN_TRY(check_balance(flow, check->widths[region]));
    return RN_OK;
}

RnStatus rn_check_inflows(RnFlow *flow, const RnFlowSolid *first, int count) {
    if (!get_side_mask(flow, true))
        return RN_OK;
    RnContext *context = flow->model.device->context;
    InflowCheck check = {0};
    const RnStatus status = check_region_inflows(flow, first, count, &check);
    rn_release(context, check.profile);
    rn_release(context, check.widths);
    rn_destroy_regions(context, &check.regions);
    rn_destroy_raster(context, &check.raster);
    return status;
}

// ---- Moving solids ----

static void write_labels(RnFlow *flow) {
    RnFlowSolids *solids = &flow->solids;
    RnDevice *device = flow->model.device;
    const Field labels = flow->multigrid.scratch;
    const int nx = flow->grid.nx, band = solids->raster.band_capacity / nx;
    for (int first = 0; first < flow->grid.ny; first += band) {
        const int rows = rn_min_int(band, flow->grid.ny - first);
        for (ptrdiff_t row = 0; row < rows; row++)
            rn_label_row(&solids->raster, &solids->regions, first + (int)row,
                         solids->raster.band_values + row * nx);
        const size_t word = (size_t)labels.origin + (size_t)first * (size_t)labels.pitch;
        device->ops->write(device, labels.data, (RnRows){word, nx, rows, labels.pitch},
                           solids->raster.band_values, nx);
    }
}

static void distribute_volume_change(RnFlow *flow, int label) {
    RnModel *model = &flow->model;
    const Field convergence = flow->multigrid.rhs;
    const FluidRegion region = {
        .sdf = flow->solids.sdf, .labels = flow->multigrid.scratch, .label = (float)label};
    const RnReduction sums = rn_begin_reduction(&model->reduction, convergence, 2, 0);
    launch_measure_region(
        model->device, sums.extent,
        &(MeasureRegion){.region = region, .rhs = convergence, .partials = sums.partials});
    rn_all_reduce(&model->reduction, &sums, 0);
    launch_remove_region_mean(model->device, rn_get_field_extent(convergence),
                              &(RemoveRegionMean){.region = region,
                                                  .rhs = convergence,
                                                  .totals = model->reduction.results});
}

// A solid that moves through a wall or another solid changes the volume of a sealed region. The
// change is spread over the region as a uniform divergence. A blocked inflow is not balanced in
// this way, and makes the pressure solve fail. The isolated solids that a kernel rasterizes change
// no volume, and neither do dynamic solids, which fluid always surrounds.
void rn_balance_sealed_regions(RnFlow *flow) {
    RnFlowSolids *solids = &flow->solids;
    RnRegions *regions = &solids->regions;
    if (!rn_has_moving_prescribed_solid(solids) || solids->is_on_device ||
        flow->model.device->is_dry_run)
        return;
    if (!solids->has_regions)
        solids->has_regions =
            rn_find_regions(flow->model.device->context, &solids->raster, regions) == RN_OK;
    if (!solids->has_regions)
        return;
    const RnFlowSolid *solid = rn_get_first_solid(flow);
    for (int k = 0; k < flow->model.body_count; k++, solid = rn_get_next_solid(solid))
        if (solid->body.is_steered ? rn_has_moving_solid(solid, 1, (double[2]){0})
                                   : solid->body.type == RN_BODY_KINEMATIC)
            rn_flag_regions(regions, solids->footprints[k].nodes, RN_REGION_HAS_MOVING_BODY);

    const int permeable_sides = get_side_mask(flow, false) | get_side_mask(flow, true);
    bool has_labels = regions->count == 1;
    for (int region = 0; region < regions->run_count; region++) {
        if ((regions->runs[region].flags & (RN_REGION_HAS_MOVING_BODY | permeable_sides)) !=
            RN_REGION_HAS_MOVING_BODY)
            continue;
        if (!has_labels)
            write_labels(flow);
        has_labels = true;
        distribute_volume_change(flow, regions->count == 1 ? -1 : region);
    }
}
