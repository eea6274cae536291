#include "models/shallow/drainage.h"

#include <stdlib.h>

enum { MAX_NODE_COUNT = 8192 };

RnDrainageNode *rn_get_drainage_node(const RnDrainage *drainage, int i, int j) {
    return &drainage->nodes[j / drainage->stride * drainage->nx + i / drainage->stride];
}

static int get_sampled_index(int node_index, int stride, int cell_count) {
    const int first = node_index * stride;
    return first + rn_min_int(stride, cell_count - first) / 2;
}

size_t rn_get_sampled_cell(const RnShallow *shallow, const RnDrainage *drainage, int node) {
    return rn_get_cell_index(
        shallow, get_sampled_index(node % drainage->nx, drainage->stride, shallow->grid.nx),
        get_sampled_index(node / drainage->nx, drainage->stride, shallow->grid.ny));
}

// The node on an RnSide of `node`, or -1 outside the domain.
static int get_neighbour(const RnDrainage *drainage, int node, int side) {
    const int i = node % drainage->nx + (side == RN_X_MAX) - (side == RN_X_MIN),
              j = node / drainage->nx + (side == RN_Y_MAX) - (side == RN_Y_MIN);
    return i >= 0 && i < drainage->nx && j >= 0 && j < drainage->ny ? j * drainage->nx + i : -1;
}

static int compare_beds(const void *a, const void *b) {
    const RnDrainageNode *left = *(RnDrainageNode *const *)a, *right = *(RnDrainageNode *const *)b;
    return left->bed != right->bed ? (left->bed > right->bed) - (left->bed < right->bed)
                                   : (left > right) - (left < right);
}

static void link_node(const RnShallow *shallow, RnDrainage *drainage, int index) {
    RnDrainageNode *nodes = drainage->nodes, *node = &nodes[index];
    node->receiver = index;
    for (int side = 0; side < 4; side++) {
        const int other = get_neighbour(drainage, index, side);
        if (other >= 0 && nodes[other].bed < nodes[node->receiver].bed)
            node->receiver = other;
        node->is_outlet |= other >= 0 && shallow->def.nodata_boundary == RN_BOUNDARY_OPEN &&
                           rn_is_nodata(shallow, rn_get_sampled_cell(shallow, drainage, other));
    }
    drainage->order[drainage->open_count++] = node;
}

bool rn_sample_drainage(const RnShallow *shallow, RnDrainage *drainage) {
    const RnGrid grid = shallow->grid;
    int stride = 1;
    while (rn_ceil_div(grid.nx, stride) * rn_ceil_div(grid.ny, stride) > MAX_NODE_COUNT)
        stride++;
    *drainage = (RnDrainage){stride, rn_ceil_div(grid.nx, stride), rn_ceil_div(grid.ny, stride),
                             .open_count = 0};
    const int count = drainage->nx * drainage->ny;
    drainage->node_area = shallow->def.size[0] * shallow->def.size[1] / count;
    drainage->nodes = rn_allocate(shallow->model.device->context,
                                  (size_t)count * (sizeof(RnDrainageNode) + sizeof(void *)));
    if (!drainage->nodes)
        return false;
    drainage->order = (RnDrainageNode **)(drainage->nodes + count);
    for (int index = 0; index < count; index++) {
        const size_t cell = rn_get_sampled_cell(shallow, drainage, index);
        drainage->nodes[index].bed =
            rn_is_solid(shallow, cell) ? INFINITY : rn_evaluate_bed(shallow, cell);
    }
    for (int index = 0; index < count; index++)
        if (isfinite(drainage->nodes[index].bed))
            link_node(shallow, drainage, index);
    qsort((void *)drainage->order, (size_t)drainage->open_count, sizeof *drainage->order,
          compare_beds);
    return true;
}

static RnDrainageNode *find_pond(RnDrainageNode *nodes, int index) {
    while (nodes[index].parent != index)
        index = nodes[index].parent = nodes[nodes[index].parent].parent;
    return &nodes[index];
}

// The level at which the pond's water covers all of its nodes.
static double compute_pond_level(const RnDrainageNode *pond, double node_area) {
    return (pond->volume / node_area + pond->bed_sum) / pond->node_count;
}

// Raises a filling pond to `level`, or as far towards it as its water reaches. Returns its depth.
static double raise_pond(RnDrainageNode *pond, double level, double node_area) {
    if (!pond->is_filling)
        return 0;
    const double final_level = compute_pond_level(pond, node_area);
    pond->is_filling = final_level > level;
    pond->discharge = pond->is_filling ? pond->discharge : 0;
    return fmin(level, final_level) - pond->min_bed;
}

// Joins two ponds that meet at `level`. They rise further only if they have the water to fill both.
static void merge_ponds(RnDrainageNode *pond, RnDrainageNode *other, double level,
                        double node_area) {
    pond->volume += other->volume;
    pond->node_count += other->node_count;
    pond->bed_sum += other->bed_sum;
    pond->min_bed = fmin(pond->min_bed, other->min_bed);
    pond->discharge += other->discharge;
    pond->is_drained |= other->is_drained;
    pond->is_filling = !pond->is_drained && compute_pond_level(pond, node_area) > level;
    other->parent = pond->parent;
}

RnRoutedWater rn_route_water(const RnDrainage *drainage) {
    RnDrainageNode *nodes = drainage->nodes;
    RnRoutedWater water = {};
    for (int k = drainage->open_count - 1; k >= 0; k--) {
        RnDrainageNode *node = drainage->order[k], *receiver = &nodes[node->receiver];
        water.discharge = fmax(water.discharge, node->discharge);
        node->node_count = 0;
        if (receiver != node) {
            receiver->volume += node->volume;
            receiver->discharge += node->discharge;
            node->volume = node->discharge = 0;
        }
    }
    for (int k = 0; k < drainage->open_count; k++) {
        RnDrainageNode *node = drainage->order[k];
        const int index = node->parent = (int)(node - nodes);
        node->node_count = 1;
        node->bed_sum = node->min_bed = node->bed;
        node->is_drained = node->is_outlet;
        node->is_filling = !node->is_outlet;
        for (int side = 0; side < 4; side++) {
            const int neighbour = get_neighbour(drainage, index, side);
            if (neighbour < 0 || !nodes[neighbour].node_count)
                continue;
            RnDrainageNode *pond = find_pond(nodes, neighbour), *own = find_pond(nodes, index);
            if (pond == own)
                continue;
            water.pond_depth =
                fmax(water.pond_depth, raise_pond(pond, node->bed, drainage->node_area));
            merge_ponds(own, pond, node->bed, drainage->node_area);
            water.discharge = fmax(water.discharge, own->is_drained ? own->discharge : 0);
        }
    }
    for (int k = 0; k < drainage->open_count; k++) {
        RnDrainageNode *node = drainage->order[k];
        if (node->parent == node - nodes)
            water.pond_depth =
                fmax(water.pond_depth, raise_pond(node, INFINITY, drainage->node_area));
    }
    return water;
}
