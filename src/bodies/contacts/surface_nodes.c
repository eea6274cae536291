// Chooses the points at which a shape's surface is tested against other shapes, and arranges them
// in a bounding sphere tree.
#include <math.h>
#include <string.h>

#include "bodies/contacts/shape.h"
#include "core/exact_math.h"

// Nodes are half a unit apart, within these approximate counts. A plane shape has a quarter.
enum { MIN_NODE_COUNT = 200, MAX_DYNAMIC_NODE_COUNT = 600, MAX_STATIC_NODE_COUNT = 8000 };
enum { MAX_CLUSTERS_PER_AXIS = 64 };
static constexpr double NODE_SPACING = 0.5;
static constexpr double MAX_FLAT_SINE = 0.02;
static constexpr double CONE_MARGIN_TURNS = 0.07;
static constexpr double SUPPORT_MARGIN = 0.15; // of its radius, by which a support point is nearer

typedef struct NodeBuilder {
    RnContext *context;
    RnCollisionShape *shape;
    bool is_dynamic, has_failed;
    int capacity;
    double spacing;
} NodeBuilder;

static void append_node(NodeBuilder *builder, const double position[3], const double normal[3],
                        double min_cosine, double radius) {
    RnCollisionShape *shape = builder->shape;
    if (shape->node_count == builder->capacity) {
        const int capacity = 2 * builder->capacity + 32;
        RnSurfaceNode *nodes =
            builder->has_failed ? nullptr
                                : rn_allocate(builder->context, (size_t)capacity * sizeof *nodes);
        builder->has_failed = !nodes;
        if (!nodes)
            return;
        if (shape->nodes)
            memcpy(nodes, shape->nodes, (size_t)shape->node_count * sizeof *nodes);
        rn_release(builder->context, shape->nodes);
        shape->nodes = nodes;
        builder->capacity = capacity;
    }
    RnSurfaceNode *node = &shape->nodes[shape->node_count++];
    *node = (RnSurfaceNode){.radius = (float)radius, .min_cosine = (float)min_cosine};
    for (int axis = 0; axis < 3; axis++) {
        node->position[axis] = (float)position[axis];
        node->normal[axis] = (float)(normal[axis] / fmax(rn_get_length(normal), 1e-30));
    }
}

// The cosine of an angle with this sine, after it is widened by the margin.
static double widen_cone(double sine) {
    return rn_complex_multiply((RnComplex){sqrt(fmax(1 - sine * sine, 0)), sine},
                               rn_sincos_turns(CONE_MARGIN_TURNS))
        .re;
}

// The normal cone follows from how far the surface falls away from the tangent plane.
static double measure_cone(const NodeBuilder *builder, const double position[3],
                           const double normal[3]) {
    const RnCollisionShape *shape = builder->shape;
    const bool is_along_z = fabs(normal[2]) > 0.9 * rn_get_length(normal);
    const double tangent[3] = {is_along_z ? 0 : normal[1], is_along_z ? normal[2] : -normal[0],
                               is_along_z ? -normal[1] : 0};
    const double length = fmax(rn_get_length(tangent), 1e-30),
                 center = rn_get_shape_distance(shape, position);
    double max_sine = 0;
    for (int k = 0; k < 8; k += shape->is_planar ? 4 : 1) {
        const RnComplex turn = rn_sincos_turns(k / 8.0);
        double point[3];
        for (int axis = 0; axis < 3; axis++)
            point[axis] =
                position[axis] + builder->spacing / length *
                                     (turn.re * tangent[axis] +
                                      turn.im * rn_get_cross_component(normal, tangent, axis) /
                                          fmax(rn_get_length(normal), 1e-30));
        max_sine =
            fmax(max_sine, (rn_get_shape_distance(shape, point) - center) / builder->spacing);
    }
    return max_sine < MAX_FLAT_SINE ? 1 : widen_cone(fmin(max_sine, 1));
}

static void compute_gradient(const RnCollisionShape *shape, const double position[3], double step,
                             double gradient[3]) {
    for (int axis = 0; axis < 3; axis++) {
        double point[3] = {position[0], position[1], position[2]};
        point[axis] += step;
        gradient[axis] = rn_get_shape_distance(shape, point);
        point[axis] -= 2 * step;
        gradient[axis] -= rn_get_shape_distance(shape, point);
    }
}

// `measure` is the surface's area or, for a plane shape, its length.
static void choose_spacing(NodeBuilder *builder, double measure) {
    const double max_count = builder->is_dynamic ? MAX_DYNAMIC_NODE_COUNT : MAX_STATIC_NODE_COUNT;
    builder->spacing =
        builder->shape->is_planar
            ? fmax(fmin(NODE_SPACING, 4 * measure / MIN_NODE_COUNT), 4 * measure / max_count)
            : fmax(fmin(NODE_SPACING, sqrt(measure / MIN_NODE_COUNT)), sqrt(measure / max_count));
}

// ---- Spheres, boxes and outlines ----

// The center, and then points that find a second contact in a concave corner.
static void add_sphere_nodes(NodeBuilder *builder) {
    const double radius = builder->shape->high[0];
    append_node(builder, (double[3]){}, (double[3]){}, -1, radius);
    for (int k = 0; k < 27; k++) {
        const int x = k % 3 - 1, y = k / 3 % 3 - 1, z = k / 9 - 1;
        const double normal[3] = {x, y, z}, length = rn_get_length(normal);
        if (length > 0 && !(builder->shape->is_planar && z))
            append_node(builder,
                        (double[3]){radius * x / length, radius * y / length, radius * z / length},
                        normal, 0.8, SUPPORT_MARGIN * radius);
    }
}

// A box needs nodes only on its edges: whatever touches a face first is a node of the other shape.
static void add_box_nodes(NodeBuilder *builder) {
    const RnCollisionShape *shape = builder->shape;
    const int dimensions = shape->is_planar ? 2 : 3, max_count = builder->is_dynamic ? 16 : 128;
    for (int corner = 0; corner < 1 << dimensions; corner++) {
        double position[3] = {}, normal[3] = {};
        for (int axis = 0; axis < dimensions; axis++) {
            position[axis] = corner >> axis & 1 ? shape->high[axis] : shape->low[axis];
            normal[axis] = corner >> axis & 1 ? 1 : -1;
        }
        append_node(builder, position, normal, widen_cone(sqrt(1 - 1.0 / dimensions)), 0);
        for (int axis = 0; axis < dimensions; axis++) {
            const double length = shape->high[axis] - shape->low[axis];
            const int count = (int)fmin(2 + length / (2 * NODE_SPACING), max_count);
            if (corner >> axis & 1)
                continue;
            normal[axis] = 0;
            for (int k = 1; k < count; k++) {
                position[axis] = shape->low[axis] + length * k / count;
                append_node(builder, position, normal, shape->is_planar ? 1 : widen_cone(sqrt(0.5)),
                            0);
            }
            position[axis] = shape->low[axis];
            normal[axis] = -1;
        }
    }
}

static double get_edge_length(const RnSegment *edge) {
    return rn_get_length((double[3]){edge->to[0] - edge->from[0], edge->to[1] - edge->from[1]});
}

// Every vertex is a node. A part that is too thin for the samples has no normal, and no cone.
static void add_outline_nodes(NodeBuilder *builder, const RnSegment *edges, int edge_count) {
    const RnCollisionShape *shape = builder->shape;
    const double step = 2 * shape->high[0] / (shape->sample_counts[0] - 1);
    double perimeter = 0;
    for (int k = 0; k < edge_count; k++)
        perimeter += get_edge_length(&edges[k]);
    choose_spacing(builder, perimeter);
    for (const RnSegment *edge = edges; edge < edges + edge_count; edge++) {
        const int count = 1 + (int)(get_edge_length(edge) / builder->spacing);
        for (int k = 0; k < count; k++) {
            double position[3] = {}, normal[3];
            for (int axis = 0; axis < 2; axis++)
                position[axis] = edge->from[axis] + (edge->to[axis] - edge->from[axis]) * k / count;
            if (fabs(position[0]) > shape->high[0] || fabs(position[1]) > shape->high[1])
                continue;
            compute_gradient(shape, position, step, normal);
            const bool is_thin = rn_get_length(normal) < 1.2 * step;
            append_node(builder, position, normal,
                        is_thin ? -1 : measure_cone(builder, position, normal), 0);
        }
    }
}

// ---- Sampled shapes ----

// The zero crossings between samples are clustered on a coarser grid. Each cluster keeps the one
// that protrudes most, which is a corner or on an edge if it has any.
typedef struct Cluster {
    float sum[3], count;
    float position[3], score;
} Cluster;

typedef enum ClusterPass { COUNT_CROSSINGS, SUM_CROSSINGS, CHOOSE_CROSSINGS } ClusterPass;

typedef struct Clustering {
    const RnCollisionShape *shape;
    double low[3], sample_spacing[3], cluster_spacing[3], step;
    int counts[3];
    Cluster *clusters;
    double area;
} Clustering;

static void add_crossing(Clustering *clustering, ClusterPass pass, const double position[3]) {
    const double step = clustering->step;
    if (pass == COUNT_CROSSINGS) { // a surface of random orientation has 1.5 for each sample
        clustering->area += clustering->shape->type == COLLIDER_PROFILE
                                ? 0.8 * step * RN_TAU * position[0]
                                : step * step / 1.5;
        return;
    }
    int index = 0;
    for (int axis = 2; axis >= 0; axis--)
        index = index * clustering->counts[axis] +
                rn_min_int((int)((position[axis] - clustering->low[axis]) /
                                 clustering->cluster_spacing[axis]),
                           clustering->counts[axis] - 1);
    Cluster *cluster = &clustering->clusters[index];
    if (pass == SUM_CROSSINGS) {
        for (int axis = 0; axis < 3; axis++)
            cluster->sum[axis] += (float)position[axis];
        cluster->count++;
        cluster->score = -INFINITY;
        return;
    }
    double normal[3], offset[3], height = 0;
    compute_gradient(clustering->shape, position, 0.5 * step, normal);
    for (int axis = 0; axis < 3; axis++) {
        offset[axis] = position[axis] - cluster->sum[axis] / cluster->count;
        height += offset[axis] * normal[axis];
    }
    const double score = height / fmax(rn_get_length(normal), 1e-30) - 0.1 * rn_get_length(offset);
    if (score > cluster->score) {
        cluster->score = (float)score;
        for (int axis = 0; axis < 3; axis++)
            cluster->position[axis] = (float)position[axis];
    }
}

// A negative sample on the boundary of the grid is also on the surface, unless it is on the axis.
static void visit_sample(Clustering *clustering, ClusterPass pass, const int index[3],
                         const float *sample) {
    const RnCollisionShape *shape = clustering->shape;
    ptrdiff_t stride = 1;
    for (int axis = 0; axis < 3 && shape->sample_counts[axis] > 1; axis++) {
        for (int side = -1; side < 2; side += 2) {
            const int neighbor = index[axis] + side;
            const bool is_inside = neighbor >= 0 && neighbor < shape->sample_counts[axis];
            if (is_inside ? sample[side * stride] < 0 : shape->type == COLLIDER_PROFILE)
                continue;
            double position[3];
            for (int k = 0; k < 3; k++)
                position[k] = clustering->low[k] + index[k] * clustering->sample_spacing[k];
            if (is_inside)
                position[axis] += side * clustering->sample_spacing[axis] * *sample /
                                  (*sample - sample[side * stride]);
            add_crossing(clustering, pass, position);
        }
        stride *= shape->sample_counts[axis];
    }
}

static void visit_crossings(Clustering *clustering, ClusterPass pass) {
    const int *counts = clustering->shape->sample_counts;
    const float *sample = clustering->shape->samples;
    for (int row = 0; row < counts[1] * counts[2]; row++)
        for (int i = 0; i < counts[0]; i++, sample++)
            if (*sample < 0)
                visit_sample(clustering, pass, (int[3]){i, row % counts[1], row / counts[1]},
                             sample);
}

// A point of a profile gives a ring of nodes.
static void add_sampled_node(NodeBuilder *builder, const double position[3], double step) {
    double normal[3];
    compute_gradient(builder->shape, position, 0.5 * step, normal);
    const double min_cosine = measure_cone(builder, position, normal), radius = position[0];
    if (builder->shape->type == COLLIDER_GRID) {
        append_node(builder, position, normal, min_cosine, 0);
        return;
    }
    const int count =
        4 * (int)fmax(RN_TAU / 4 * radius / builder->spacing + 1, min_cosine < 1 ? 3 : 1);
    for (int k = 0; k < count; k++) {
        const RnComplex turn = rn_sincos_turns((double)k / count);
        append_node(builder, (double[3]){radius * turn.re, position[1], radius * turn.im},
                    (double[3]){normal[0] * turn.re, normal[1], normal[0] * turn.im}, min_cosine,
                    radius * (1 - rn_sincos_turns(0.5 / count).re));
    }
}

static RnStatus add_sampled_nodes(NodeBuilder *builder) {
    const RnCollisionShape *shape = builder->shape;
    Clustering clustering = {.shape = shape};
    for (int axis = 0; axis < 3; axis++) {
        const int count = shape->sample_counts[axis];
        clustering.low[axis] = shape->type == COLLIDER_PROFILE && axis != 1 ? 0 : shape->low[axis];
        if (count > 1)
            clustering.sample_spacing[axis] =
                (shape->high[axis] - clustering.low[axis]) / (count - 1);
    }
    const double *spacing = clustering.sample_spacing;
    clustering.step = shape->type == COLLIDER_PROFILE
                          ? sqrt(spacing[0] * spacing[1])
                          : rn_cube_root(spacing[0] * spacing[1] * spacing[2]);
    visit_crossings(&clustering, COUNT_CROSSINGS);
    if (clustering.area == 0)
        return RN_OK;
    choose_spacing(builder, clustering.area);
    size_t cluster_count = 1;
    for (int axis = 0; axis < 3; axis++) {
        const double extent = shape->high[axis] - clustering.low[axis];
        clustering.counts[axis] =
            spacing[axis] > 0 ? (int)fmin(2 + extent / builder->spacing, MAX_CLUSTERS_PER_AXIS) : 1;
        clustering.cluster_spacing[axis] = extent / clustering.counts[axis];
        cluster_count *= (size_t)clustering.counts[axis];
    }
    clustering.clusters = rn_allocate(builder->context, cluster_count * sizeof(Cluster));
    if (!clustering.clusters)
        return RN_NO_MEMORY;
    visit_crossings(&clustering, SUM_CROSSINGS);
    visit_crossings(&clustering, CHOOSE_CROSSINGS);
    for (size_t k = 0; k < cluster_count; k++) {
        const float *position = clustering.clusters[k].position;
        if (clustering.clusters[k].count > 0)
            add_sampled_node(builder, (double[3]){position[0], position[1], position[2]},
                             clustering.step);
    }
    rn_release(builder->context, clustering.clusters);
    return RN_OK;
}

// ---- The tree ----

static double get_node_distance(const RnSurfaceNode *node, const double point[3]) {
    return rn_get_length((double[3]){node->position[0] - point[0], node->position[1] - point[1],
                                     node->position[2] - point[2]});
}

static void swap_nodes(RnSurfaceNode *a, RnSurfaceNode *b) {
    const RnSurfaceNode first = *a;
    *a = *b;
    *b = first;
}

// The root of the nodes [first, end) is the one nearest the center of their bounds. The others are
// split at that center, along the longest side.
static void build_subtree(RnSurfaceNode *nodes, int first, int end) {
    double center[3], extents[3];
    int longest = 0, root = first;
    for (int axis = 0; axis < 3; axis++) {
        float low = INFINITY, high = -INFINITY;
        for (int k = first; k < end; k++) {
            low = fminf(low, nodes[k].position[axis]);
            high = fmaxf(high, nodes[k].position[axis]);
        }
        center[axis] = 0.5 * ((double)low + high);
        extents[axis] = high - low;
        longest = extents[axis] > extents[longest] ? axis : longest;
    }
    for (int k = first + 1; k < end; k++)
        if (get_node_distance(&nodes[k], center) < get_node_distance(&nodes[root], center))
            root = k;
    swap_nodes(&nodes[first], &nodes[root]);
    RnSurfaceNode *node = &nodes[first];
    const double position[3] = {node->position[0], node->position[1], node->position[2]};
    int middle = first + 1;
    node->end = end;
    for (int k = first + 1; k < end; k++) {
        node->radius =
            fmaxf(node->radius, (float)get_node_distance(&nodes[k], position) + nodes[k].radius);
        if (nodes[k].position[longest] < center[longest])
            swap_nodes(&nodes[k], &nodes[middle++]);
    }
    if (extents[longest] == 0)
        middle = (first + 1 + end) / 2;
    if (middle > first + 1)
        build_subtree(nodes, first + 1, middle);
    if (end > middle)
        build_subtree(nodes, middle, end);
}

RnStatus rn_build_surface_nodes(RnContext *context, const RnSegment *edges, int edge_count,
                                bool is_dynamic, RnCollisionShape *shape) {
    NodeBuilder builder = {.context = context, .shape = shape, .is_dynamic = is_dynamic};
    if (shape->type == COLLIDER_SPHERE)
        add_sphere_nodes(&builder);
    else if (shape->type == COLLIDER_BOX)
        add_box_nodes(&builder);
    else if (shape->is_planar)
        add_outline_nodes(&builder, edges, edge_count);
    else
        RN_TRY(add_sampled_nodes(&builder));
    if (builder.has_failed)
        return RN_NO_MEMORY;
    if (shape->node_count)
        build_subtree(shape->nodes, 0, shape->node_count);
    return RN_OK;
}
