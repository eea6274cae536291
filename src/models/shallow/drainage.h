// A coarse sample of the terrain, and the ponds and streams that water would form on it.
#pragma once

#include "models/shallow/shallow.h"

// A cell of the grid that stands for the block of cells around it.
typedef struct RnDrainageNode {
    double bed;     // m; infinite in a solid
    bool is_outlet; // water that reaches it leaves the domain

    // The input of rn_route_water, which overwrites it.
    double volume, discharge; // m3 so far, and m3/s now

    int receiver; // the lowest neighbour, or the node itself in a pit
    // The pond that the node belongs to, as a disjoint set. The other members are the root's.
    int parent, node_count;
    double bed_sum, min_bed;
    bool is_drained, is_filling; // it has an outlet; it has water to rise further
} RnDrainageNode;

typedef struct RnDrainage {
    int stride, nx, ny; // cells between nodes, and the nodes along each axis
    double node_area;   // m2
    RnDrainageNode *nodes;
    RnDrainageNode **order; // the open nodes, from the lowest
    int open_count;
} RnDrainage;

typedef struct RnRoutedWater {
    double pond_depth; // m: the maximum
    double discharge;  // m3/s: of the largest stream
} RnRoutedWater;

// The cost does not depend on the size of the grid. Returns false if out of memory; otherwise the
// caller releases `nodes`.
bool rn_sample_drainage(const RnShallow *shallow, RnDrainage *drainage);

RnDrainageNode *rn_get_drainage_node(const RnDrainage *drainage, int i, int j); // of a cell
size_t rn_get_sampled_cell(const RnShallow *shallow, const RnDrainage *drainage, int node);

// Lets each node's water run downhill, fill the depressions and spill from them.
RnRoutedWater rn_route_water(const RnDrainage *drainage);
