// Keeps the signed distances of the prescribed solids, static or kinematic, up to date on the
// device.
//
// While every moving solid is isolated, a kernel rasterizes it from its pose. Near a boundary or
// another solid it can seal a region or cover an inflow. The host must then know exactly which
// nodes are solid, and a step may not read them back, so the host rasterizes and uploads them. The
// choice depends only on the current poses, which makes a restored state continue to the bit.
#include "models/flow/flow.h"

#include <math.h>

#include "models/flow/solids/solids_kernels.h"

// The kernel visits a whole path for each strip of nodes, so the host is faster for a longer one.
enum { MAX_PATH_VERTICES = 1024 };

// The dynamic solids are then added to it.
static Field get_target(const RnFlow *flow) {
    return rn_has_dynamic_bodies(flow) ? flow->dynamics.prescribed_sdf : flow->solids.sdf;
}

// On a GPU, one upload and one launch are much faster than one copy for each row.
static void rasterize_on_host(RnFlow *flow, Box3 nodes) {
    RnFlowSolids *solids = &flow->solids;
    const Array packed = flow->unprojected.data;
    while (!rn_is_box_empty(nodes)) {
        const Box3 band = rn_rasterize_bodies(&solids->raster, rn_get_first_solid(flow),
                                              flow->model.body_count, nodes);
        const RnExtent extent = {.x = band.end[0] - band.first[0],
                                 .y = band.end[1] - band.first[1]};
        rn_write_words(flow->model.device, packed, 0, solids->raster.band_values,
                       2 * extent.x * extent.y);
        launch_unpack_nodes(flow->model.device, extent,
                            &(UnpackNodes){.packed = packed,
                                           .sdf = get_target(flow),
                                           .first_i = band.first[0],
                                           .first_j = band.first[1],
                                           .width = extent.x});
        nodes.first[1] = band.end[1];
    }
    solids->is_raster_dirty = solids->are_profiles_dirty = true;
    solids->has_regions = false;
}

static void rasterize_on_device(RnFlow *flow) {
    RnFlowSolids *solids = &flow->solids;
    const RnFlowSolid *solid = rn_get_first_solid(flow);
    for (int k = 0; k < flow->model.body_count; k++, solid = rn_get_next_solid(solid)) {
        const RnSolidFootprint *footprint = &solids->footprints[k];
        const Box3 swept = footprint->swept;
        if (rn_is_box_empty(swept))
            continue;
        const RnPosedOutline outline = rn_pose_solid(&solids->raster, solid);
        RasterizeSolid arguments = {
            .vertices = solids->vertices,
            .sdf = get_target(flow),
            .outline = rn_make_outline_sdf(&outline, flow->grid, footprint->nodes.first),
            .box = swept,
            .band = footprint->nodes,
            .owner = rn_get_owner_code(solid, k)};
        arguments.outline.first_vertex = footprint->first_vertex;
        arguments.outline.end_vertex = footprint->end_vertex;
        launch_rasterize_solid(
            flow->model.device,
            (RnExtent){.x = swept.end[0] - swept.first[0], .y = swept.end[1] - swept.first[1]},
            &arguments);
        solids->is_raster_dirty = true;
    }
}

static bool is_isolated(const RnFlow *flow, int index) {
    const RnSolidFootprint *footprints = flow->solids.footprints;
    const Box3 nodes = footprints[index].nodes;
    for (int axis = 0; axis < 2; axis++)
        if (nodes.first[axis] == 0 || nodes.end[axis] == flow->solids.raster.node_counts[axis])
            return false;
    for (int k = 0; k < flow->model.body_count; k++)
        if (k != index && !rn_is_box_empty(rn_intersect_boxes(nodes, footprints[k].nodes)))
            return false;
    return true;
}

// Fillets are measured in cells, so a path rotates rigidly only where the cells are square.
static bool can_rasterize_on_device(const RnFlow *flow) {
    const bool is_square = fabs(flow->grid.spacing[1] / flow->grid.spacing[0] - 1) < 1e-9;
    bool has_moving_solid = false;
    const RnFlowSolid *solid = rn_get_first_solid(flow);
    for (int k = 0; k < flow->model.body_count; k++, solid = rn_get_next_solid(solid)) {
        if (solid->body.type != RN_BODY_KINEMATIC)
            continue;
        if (flow->solids.footprints[k].first_vertex < 0 || !is_isolated(flow, k) ||
            (!is_square && solid->edge_count && solid->body.angle != 0))
            return false;
        has_moving_solid = true;
    }
    return has_moving_solid;
}

static void upload_paths(RnFlow *flow) {
    int total = 0;
    const RnFlowSolid *solid = rn_get_first_solid(flow);
    for (int k = 0; k < flow->model.body_count; k++, solid = rn_get_next_solid(solid)) {
        RnSolidFootprint *footprint = &flow->solids.footprints[k];
        *footprint = (RnSolidFootprint){.first_vertex = -1};
        if (solid->body.type != RN_BODY_DYNAMIC)
            footprint->nodes = rn_get_solid_nodes(&flow->solids.raster, solid);
        if (solid->body.type != RN_BODY_KINEMATIC)
            continue;
        const RnPosedOutline outline = rn_pose_solid(&flow->solids.raster, solid);
        const int capacity = rn_min_int(MAX_PATH_VERTICES, RN_MAX_SOLID_VERTICES - total);
        float words[MAX_PATH_VERTICES * VERTEX_WORD_COUNT];
        const int count = rn_build_outline_path(&outline, flow->grid, capacity, words);
        if (count > capacity)
            continue;
        if (count)
            rn_write_words(flow->model.device, flow->solids.vertices,
                           (size_t)total * VERTEX_WORD_COUNT, words, count * VERTEX_WORD_COUNT);
        footprint->first_vertex = total;
        footprint->end_vertex = total += count;
    }
}

static void rasterize_domain(RnFlow *flow) {
    RnFlowSolids *solids = &flow->solids;
    rasterize_on_host(flow, rn_get_all_nodes(&solids->raster));
    solids->is_on_device = can_rasterize_on_device(flow);
    if (!solids->is_on_device)
        return;
    for (RnSolidFootprint *footprint = solids->footprints;
         footprint < solids->footprints + flow->model.body_count; footprint++)
        footprint->swept = footprint->first_vertex < 0 ? (Box3){0} : footprint->nodes;
    rasterize_on_device(flow);
}

void rn_rasterize_solids(RnFlow *flow) {
    upload_paths(flow);
    rn_upload_dynamic_shapes(flow);
    rasterize_domain(flow);
}

void rn_rasterize_moved_solids(RnFlow *flow) {
    RnFlowSolids *solids = &flow->solids;
    RnDirtyRegion dirty = {0};
    if (can_rasterize_on_device(flow) != solids->is_on_device)
        rasterize_domain(flow);
    else if (solids->is_on_device)
        rasterize_on_device(flow);
    else
        for (int k = 0; k < flow->model.body_count; k++)
            rn_add_dirty_box(&dirty, solids->footprints[k].swept);
    for (int k = 0; k < dirty.count; k++)
        rasterize_on_host(flow, dirty.boxes[k]);
}
