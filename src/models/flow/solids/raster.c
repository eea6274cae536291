#include "models/flow/solids/raster.h"

#include <math.h>

#include "models/flow/solids/walls_kernels.h"

enum { NODES_PER_BAND = 32768, MIN_ROWS_PER_BAND = 32 };

RnStatus rn_create_raster(RnContext *context, RnGrid grid, int periodic_axes, RnRaster *raster) {
    const int columns = grid.nx + !(periodic_axes & PERIODIC_X),
              rows = grid.ny + !(periodic_axes & PERIODIC_Y);
    const int band =
        rn_min_int(columns * rows, rn_max_int(NODES_PER_BAND, MIN_ROWS_PER_BAND * columns));
    const size_t max_side_length = (size_t)rn_max_int(columns, rows),
                 float_count = 3 * (size_t)band + 8 * max_side_length;
    float *memory = rn_allocate(context, float_count * sizeof(float) + (size_t)band +
                                             (size_t)columns * (size_t)rows);
    if (!memory)
        return RN_NO_MEMORY;
    *raster = (RnRaster){grid,
                         periodic_axes,
                         {columns, rows},
                         band,
                         .band_values = memory,
                         .body_distances = memory + 2 * (size_t)band,
                         .crossings = (uint8_t *)(memory + float_count)};
    raster->is_solid = raster->crossings + band;
    for (size_t side = 0; side < 4; side++)
        raster->side_nodes[side] = raster->body_distances + band + 2 * side * max_side_length;
    return RN_OK;
}

void rn_destroy_raster(RnContext *context, RnRaster *raster) {
    rn_release(context, raster->band_values);
    raster->band_values = nullptr;
}

// ---- Poses ----

static bool is_periodic(const RnRaster *raster, int axis) {
    return raster->periodic_axes >> axis & 1;
}

RnPosedOutline rn_pose_solid(const RnRaster *raster, const RnFlowSolid *solid) {
    const RnComplex heading = rn_get_body_heading(&solid->body);
    const double *h = raster->grid.spacing, *low = solid->low, *high = solid->high;
    RnPosedOutline outline = {
        .segments = solid->segments,
        .edge_count = solid->edge_count,
        .midline_count = solid->midline_count,
        .center = {solid->center[0], solid->center[1]},
        .radius = solid->radius,
        .has_fillets = solid->body.type != RN_BODY_STATIC,
        .axes = {{heading.re / h[0], -heading.im / h[0]}, {heading.im / h[1], heading.re / h[1]}}};
    const double half_extents[3] = {0.5 * (high[0] - low[0]), 0.5 * (high[1] - low[1])};
    for (int axis = 0; axis < 2; axis++) {
        const double row[3] = {outline.axes[axis][0], outline.axes[axis][1]};
        const double middle = row[0] * 0.5 * (high[0] + low[0]) + row[1] * 0.5 * (high[1] + low[1]);
        const double half =
            (solid->edge_count ? rn_project_box(half_extents, row) : solid->radius / h[axis]) +
            MAX_SOLID_DISTANCE + 1;
        const double period = raster->node_counts[axis];
        outline.low[axis] = middle - half;
        outline.high[axis] = middle + half;
        outline.pivot[axis] =
            (solid->pivot[axis] - raster->grid.origin[axis] + solid->body.translation[axis]) /
            h[axis];
        if (is_periodic(raster, axis))
            outline.pivot[axis] -= period * floor((outline.pivot[axis] + middle) / period);
    }
    return outline;
}

static Box3 clip_to_outline(Box3 nodes, const RnPosedOutline *outline) {
    Box3 clipped = nodes;
    for (int axis = 0; axis < 2; axis++) {
        const int low = nodes.first[axis], high = nodes.end[axis];
        clipped.first[axis] = rn_ceil_to_node(outline->pivot[axis] + outline->low[axis], low, high);
        clipped.end[axis] = rn_ceil_to_node(outline->pivot[axis] + outline->high[axis], low, high);
    }
    return clipped;
}

Box3 rn_get_solid_nodes(const RnRaster *raster, const RnFlowSolid *solid) {
    const RnPosedOutline outline = rn_pose_solid(raster, solid);
    Box3 nodes = clip_to_outline(rn_get_all_nodes(raster), &outline);
    for (int axis = 0; axis < 2; axis++) {
        if (is_periodic(raster, axis) &&
            (!nodes.first[axis] || nodes.end[axis] == raster->node_counts[axis])) {
            nodes.first[axis] = 0;
            nodes.end[axis] = raster->node_counts[axis];
        }
    }
    return nodes;
}

// ---- Rasterization ----

static void rasterize_image(RnRaster *raster, Box3 band, const RnPosedOutline *outline,
                            float owner) {
    const Box3 nodes = clip_to_outline(band, outline);
    if (rn_is_box_empty(nodes))
        return;
    rn_rasterize_outline(outline, raster->grid, raster->periodic_axes, nodes,
                         raster->body_distances, raster->crossings);

    const float *distances = raster->body_distances;
    const ptrdiff_t width = band.end[0] - band.first[0];

    for (int j = nodes.first[1]; j < nodes.end[1]; j++) {
        for (int i = nodes.first[0]; i < nodes.end[0]; i++) {
            float *node =
                raster->band_values + 2 * width * (j - band.first[1]) + (i - band.first[0]);
            const float distance = *distances++;
            if (distance < node[0]) {
                node[0] = fabsf(distance) < SNAP_DISTANCE ? 0 : distance;
                node[width] = owner;
            }
        }
    }
}

static void record_row(RnRaster *raster, Box3 band, int j, const float *row) {
    const int width = band.end[0] - band.first[0];
    uint8_t *is_solid =
        raster->is_solid + (size_t)j * (size_t)raster->node_counts[0] + band.first[0];
    for (int k = 0; k < width; k++)
        is_solid[k] = row[k] <= 0;
    for (int side = 0; side < 4; side++) {
        const int axis = side / 2, side_index = side % 2 * (raster->node_counts[axis] - 1);
        const int first = axis ? (j == side_index ? band.first[0] : band.end[0])
                               : rn_max_int(side_index, band.first[0]);
        for (int i = first; i < (axis ? band.end[0] : rn_min_int(side_index + 1, band.end[0]));
             i++) {
            float *node = raster->side_nodes[side] + 2 * (ptrdiff_t)(axis ? i : j);
            node[0] = row[i - band.first[0]];
            node[1] = row[i - band.first[0] + width];
        }
    }
}

Box3 rn_rasterize_bodies(RnRaster *raster, const RnFlowSolid *first, int count, Box3 nodes) {
    const int width = nodes.end[0] - nodes.first[0];
    nodes.end[1] = rn_min_int(nodes.end[1], nodes.first[1] + raster->band_capacity / width);
    const int rows = nodes.end[1] - nodes.first[1];
    for (ptrdiff_t run = 0; run < 2 * (ptrdiff_t)rows; run++)
        for (int k = 0; k < width; k++)
            raster->band_values[run * width + k] = run % 2 ? NO_OWNER : MAX_SOLID_DISTANCE;

    const RnFlowSolid *solid = first;
    const int image_range_x = is_periodic(raster, 0), image_range_y = is_periodic(raster, 1);
    for (int index = 0; index < count; index++, solid = rn_get_next_solid(solid)) {
        if (solid->body.type == RN_BODY_DYNAMIC && !raster->includes_dynamic_solids)
            continue;
        const RnPosedOutline primary = rn_pose_solid(raster, solid);
        for (int y = -image_range_y; y <= image_range_y; y++) {
            for (int x = -image_range_x; x <= image_range_x; x++) {
                RnPosedOutline image = primary;
                image.pivot[0] += x * raster->grid.nx;
                image.pivot[1] += y * raster->grid.ny;
                rasterize_image(raster, nodes, &image, rn_get_owner_code(solid, index));
            }
        }
    }
    for (int row = 0; row < rows; row++)
        record_row(raster, nodes, nodes.first[1] + row,
                   raster->band_values + 2 * (ptrdiff_t)row * width);
    return nodes;
}

void rn_find_solid_nodes(RnRaster *raster, const RnFlowSolid *first, int count) {
    for (Box3 remaining = rn_get_all_nodes(raster); remaining.first[1] < remaining.end[1];)
        remaining.first[1] = rn_rasterize_bodies(raster, first, count, remaining).end[1];
}
