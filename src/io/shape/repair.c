// Mesh repair: vertex welding, consistent orientation and hole filling, so that a mesh has an
// interior.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "io/shape/triangles.h"

// A component whose holes exceed this fraction of its area is an open surface, such as a bowl, and
// is not capped.
constexpr double MAX_HOLE_AREA_FRACTION = 0.12;
enum { WELD_STEPS_PER_SAMPLE = 64, MAX_DUPLICATE_FACES = 8 };

static uint64_t mix_bits(uint64_t bits) { // SplitMix64's finaliser
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return bits ^ bits >> 31;
}

static uint64_t hash_position(const float corner[3], double steps_per_sample) {
    uint64_t key = 0;
    for (int axis = 0; axis < 3; axis++)
        key = mix_bits(key + (uint64_t)(int64_t)(corner[axis] * steps_per_sample + 0.5));
    return key;
}

// Sums an antisymmetric hash over all directed edges, so that each edge cancels its reverse.
bool rn_is_watertight(const RnTriangles *mesh) {
    uint64_t sum = 0;
    for (const RnTriangle *t = mesh->items; t < mesh->items + mesh->count; t++) {
        uint64_t keys[3];
        for (int k = 0; k < 3; k++)
            keys[k] = hash_position(t->corners[k], RN_FIXED_POINT_SCALE);
        for (int k = 0; k < 3; k++) {
            const uint64_t a = keys[k], b = keys[(k + 1) % 3];
            sum += a * mix_bits(b) - b * mix_bits(a);
        }
    }
    return sum == 0;
}

// ---- Union-find with a parity bit: whether a member is flipped relative to its root ----

// Each entry is 2 * parent + parity.
static uint32_t *create_disjoint_sets(size_t count) {
    uint32_t *sets = calloc(count, sizeof *sets);
    for (size_t k = 0; sets && k < count; k++)
        sets[k] = 2 * (uint32_t)k;
    return sets;
}

static uint32_t find_root_with_parity(uint32_t *sets, uint32_t member) {
    uint32_t parity = 0;
    while (sets[member] / 2 != member) {
        sets[member] = sets[sets[member] / 2] ^ (sets[member] & 1);
        parity ^= sets[member] & 1;
        member = sets[member] / 2;
    }
    return 2 * member + parity;
}

static uint32_t find_root(uint32_t *sets, uint32_t member) {
    return find_root_with_parity(sets, member) / 2;
}

static void merge_sets(uint32_t *sets, uint32_t a, uint32_t b, bool is_flipped) {
    a = find_root_with_parity(sets, a);
    b = find_root_with_parity(sets, b);
    if (a / 2 != b / 2)
        sets[(a > b ? a : b) / 2] = (a > b ? b : a) / 2 * 2 + ((a ^ b ^ is_flipped) & 1);
}

// ---- Repair ----

// A corner index is 3 * triangle + k. It also identifies the half-edge from that corner to the
// next.
typedef struct Edge {
    uint32_t high_vertex;
    uint32_t corner;
} Edge;

typedef struct BoundaryEdge {
    uint32_t from, to;
} BoundaryEdge;

typedef struct Hole { // stored at the root of the hole's vertex set
    double centroid[3], edge_count, area[3];
} Hole;

typedef struct Repair {
    const RnTriangles *mesh;
    uint32_t *vertices;      // the welded vertex of each corner
    uint32_t *first_corners; // the first corner of each vertex
    uint32_t vertex_count;
    uint32_t *edge_starts; // offsets into `edges`, by lower vertex
    Edge *edges;
    // Of triangles, vertices and boundary vertices.
    uint32_t *face_sets, *component_sets, *hole_sets;
    bool *is_flipped, *is_duplicate, has_duplicates;
    double *area_balance; // first per face set, then per component
    BoundaryEdge *boundary_edges;
    size_t boundary_edge_count;
    Hole *holes;
} Repair;

static const float *get_position(const Repair *repair, uint32_t vertex) {
    const uint32_t corner = repair->first_corners[vertex];
    return repair->mesh->items[corner / 3].corners[corner % 3];
}

static uint32_t get_next_corner(uint32_t corner) {
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

static bool weld_vertices(Repair *repair) {
    const size_t corner_count = 3 * repair->mesh->count;
    size_t capacity = 16;
    while (capacity < corner_count + corner_count / 8)
        capacity *= 2;
    uint32_t *slots = calloc(capacity, sizeof *slots); // open addressing: vertex + 1, or 0 if empty
    uint64_t *keys = calloc(corner_count, sizeof *keys);
    for (size_t corner = 0; slots && keys && corner < corner_count; corner++) {
        const uint64_t key = hash_position(repair->mesh->items[corner / 3].corners[corner % 3],
                                           WELD_STEPS_PER_SAMPLE);
        size_t slot = key & (capacity - 1);
        while (slots[slot] && keys[slots[slot] - 1] != key)
            slot = (slot + 1) & (capacity - 1);
        if (!slots[slot]) {
            keys[repair->vertex_count] = key;
            repair->first_corners[repair->vertex_count] = (uint32_t)corner;
            slots[slot] = ++repair->vertex_count;
        }
        repair->vertices[corner] = slots[slot] - 1;
    }
    free(slots);
    free(keys);
    return repair->vertex_count > 0;
}

static int compare_edges(const void *a, const void *b) {
    const Edge *first = a, *second = b;
    return first->high_vertex != second->high_vertex
               ? (first->high_vertex > second->high_vertex ? 1 : -1)
               : (first->corner > second->corner ? 1 : -1);
}

static void sort_edges(Edge *edges, size_t count) {
    if (count > 16) {
        qsort(edges, count, sizeof *edges, compare_edges);
        return;
    }
    for (size_t k = 1; k < count; k++) {
        const Edge edge = edges[k];
        size_t index = k;
        for (; index > 0 && edges[index - 1].high_vertex > edge.high_vertex; index--)
            edges[index] = edges[index - 1];
        edges[index] = edge;
    }
}

// NOLINTBEGIN(clang-analyzer-*): it loses the array sizes and the pointers stored in `repair`
static bool is_discarded(const Repair *repair, size_t triangle) {
    const uint32_t *v = repair->vertices + 3 * triangle;
    return repair->is_duplicate[triangle] || v[0] == v[1] || v[1] == v[2] || v[2] == v[0];
}

// Counting sort by lower vertex, which makes the half-edges of each edge adjacent.
static void build_edge_table(Repair *repair) {
    uint32_t *starts = memset(repair->edge_starts, 0, (repair->vertex_count + 2) * sizeof *starts);
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t corner = 0; corner < 3 * repair->mesh->count; corner++) {
            const uint32_t a = repair->vertices[corner],
                           b = repair->vertices[get_next_corner(corner)];
            if (is_discarded(repair, corner / 3))
                continue;
            if (pass == 0)
                starts[(a < b ? a : b) + 2]++;
            else
                repair->edges[starts[(a < b ? a : b) + 1]++] = (Edge){a < b ? b : a, corner};
        }
        for (uint32_t vertex = 0; pass == 0 && vertex < repair->vertex_count; vertex++)
            starts[vertex + 2] += starts[vertex + 1];
    }
    for (uint32_t vertex = 0; vertex < repair->vertex_count; vertex++)
        sort_edges(repair->edges + starts[vertex], starts[vertex + 1] - starts[vertex]);
}

typedef void EdgeVisitor(Repair *repair, uint32_t low_vertex, const Edge *half_edges, int count);

static void visit_edges(Repair *repair, EdgeVisitor *visit) {
    for (uint32_t low_vertex = 0; low_vertex < repair->vertex_count; low_vertex++) {
        const Edge *end = repair->edges + repair->edge_starts[low_vertex + 1];
        for (const Edge *first = repair->edges + repair->edge_starts[low_vertex], *next;
             first < end; first = next) {
            for (next = first + 1; next < end && next->high_vertex == first->high_vertex;)
                next++;
            visit(repair, low_vertex, first, (int)(next - first));
        }
    }
}

// NOLINTEND(clang-analyzer-*)

static uint32_t get_opposite_vertex(const Repair *repair, const Edge *half_edge) {
    return repair->vertices[get_next_corner(get_next_corner(half_edge->corner))];
}

// Game assets often duplicate each face, to render it from both sides.
static void mark_duplicate_faces(Repair *repair, uint32_t, const Edge *half_edges, int count) {
    for (int later = 1; later < count && later < MAX_DUPLICATE_FACES; later++)
        for (int k = 0; k < later; k++)
            if (get_opposite_vertex(repair, half_edges + k) ==
                get_opposite_vertex(repair, half_edges + later))
                repair->has_duplicates = repair->is_duplicate[half_edges[later].corner / 3] = true;
}

// Two faces are consistently oriented if they traverse their shared edge in opposite directions.
static void connect_faces(Repair *repair, uint32_t low_vertex, const Edge *half_edges, int count) {
    merge_sets(repair->component_sets, low_vertex, half_edges->high_vertex, false);
    if (count == 2)
        merge_sets(repair->face_sets, half_edges[0].corner / 3, half_edges[1].corner / 3,
                   repair->vertices[half_edges[0].corner] ==
                       repair->vertices[half_edges[1].corner]);
}

static void add_vector_area(const float *a, const float *b, const double c[3], double area[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const int u = (axis + 1) % 3, v = (axis + 2) % 3;
        area[axis] += 0.5 * ((a[u] - c[u]) * (b[v] - c[v]) - (a[v] - c[v]) * (b[u] - c[u]));
    }
}

static double get_length(const double v[3]) {
    return sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
}

static double get_area(const RnTriangle *t) {
    double area[3] = {0};
    add_vector_area(t->corners[0], t->corners[1],
                    (double[]){t->corners[2][0], t->corners[2][1], t->corners[2][2]}, area);
    return get_length(area);
}

// Each face set takes the orientation of the majority of its area.
static void orient_faces(Repair *repair) {
    const uint32_t count = (uint32_t)repair->mesh->count;
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t found = find_root_with_parity(repair->face_sets, k);
        repair->area_balance[found / 2] += (found & 1 ? -1 : 1) * get_area(&repair->mesh->items[k]);
    }
    for (uint32_t k = 0; k < count; k++) {
        const uint32_t found = find_root_with_parity(repair->face_sets, k);
        repair->is_flipped[k] = (found & 1) != (repair->area_balance[found / 2] < 0);
    }
}

// Only counts the edges while `boundary_edges` is nullptr.
static void find_boundary_edges(Repair *repair, uint32_t low_vertex, const Edge *half_edges,
                                int count) {
    int net_direction = 0;
    for (const Edge *half_edge = half_edges; half_edge < half_edges + count; half_edge++)
        net_direction += (repair->vertices[half_edge->corner] == low_vertex) !=
                                 repair->is_flipped[half_edge->corner / 3]
                             ? 1
                             : -1;
    for (int k = 0; k < abs(net_direction); k++, repair->boundary_edge_count++) {
        if (repair->boundary_edges)
            repair->boundary_edges[repair->boundary_edge_count] =
                net_direction > 0 ? (BoundaryEdge){half_edges->high_vertex, low_vertex}
                                  : (BoundaryEdge){low_vertex, half_edges->high_vertex};
        merge_sets(repair->hole_sets, low_vertex, half_edges->high_vertex, false);
    }
}

static Hole *get_hole(Repair *repair, BoundaryEdge edge) {
    return &repair->holes[find_root(repair->hole_sets, edge.from)];
}

// Leaves a component's `area_balance` positive if its holes are small enough to cap.
static void measure_holes(Repair *repair) {
    const BoundaryEdge *boundary_edges = repair->boundary_edges,
                       *end = boundary_edges + repair->boundary_edge_count;
    double *area_balance =
        memset(repair->area_balance, 0, 3 * repair->mesh->count * sizeof *area_balance);
    for (size_t k = 0; k < repair->mesh->count; k++)
        area_balance[find_root(repair->component_sets, repair->vertices[3 * k])] +=
            is_discarded(repair, k) ? 0
                                    : MAX_HOLE_AREA_FRACTION * get_area(&repair->mesh->items[k]);
    for (const BoundaryEdge *edge = boundary_edges; edge < end; edge++) {
        Hole *hole = get_hole(repair, *edge);
        hole->edge_count++;
        for (int axis = 0; axis < 3; axis++)
            hole->centroid[axis] +=
                (get_position(repair, edge->from)[axis] - hole->centroid[axis]) / hole->edge_count;
    }
    for (const BoundaryEdge *edge = boundary_edges; edge < end; edge++) {
        Hole *hole = get_hole(repair, *edge);
        add_vector_area(get_position(repair, edge->from), get_position(repair, edge->to),
                        hole->centroid, hole->area);
    }
    for (const BoundaryEdge *edge = boundary_edges; edge < end; edge++) {
        const Hole *hole = get_hole(repair, *edge);
        area_balance[find_root(repair->component_sets, edge->from)] -=
            get_length(hole->area) / hole->edge_count;
    }
}

static void add_triangle(Repair *repair, uint32_t a, uint32_t b, const float *c,
                         RnTriangles *closed) {
    if (!(repair->area_balance[find_root(repair->component_sets, a)] > 0))
        return;
    RnTriangle *added = &closed->items[closed->count++];
    memcpy(added->corners[0], get_position(repair, a), sizeof *added->corners);
    memcpy(added->corners[1], get_position(repair, b), sizeof *added->corners);
    memcpy(added->corners[2], c, sizeof *added->corners);
}

// Caps each hole with a triangle fan from its centroid, which closes a loop of any shape.
static void emit_closed_mesh(Repair *repair, RnTriangles *closed) {
    for (size_t k = 0; k < repair->mesh->count; k++) {
        const uint32_t *v = repair->vertices + 3 * k;
        if (!is_discarded(repair, k))
            add_triangle(repair, v[repair->is_flipped[k]], v[!repair->is_flipped[k]],
                         get_position(repair, v[2]), closed);
    }
    for (const BoundaryEdge *edge = repair->boundary_edges;
         edge < repair->boundary_edges + repair->boundary_edge_count; edge++) {
        const double *centroid = get_hole(repair, *edge)->centroid;
        add_triangle(repair, edge->from, edge->to,
                     (float[]){(float)centroid[0], (float)centroid[1], (float)centroid[2]}, closed);
    }
}

static bool run_repair(Repair *repair, RnTriangles *closed) {
    const size_t count = repair->mesh->count;
    if (!(repair->vertices = calloc(3 * count, sizeof(uint32_t))) ||
        !(repair->first_corners = calloc(3 * count, sizeof(uint32_t))) || !weld_vertices(repair))
        return false;
    const size_t vertex_count = repair->vertex_count;
    if (!(repair->edge_starts = calloc(vertex_count + 2, sizeof(uint32_t))) ||
        !(repair->edges = calloc(3 * count, sizeof(Edge))) ||
        !(repair->face_sets = create_disjoint_sets(count)) ||
        !(repair->component_sets = create_disjoint_sets(vertex_count)) ||
        !(repair->hole_sets = create_disjoint_sets(vertex_count)) ||
        !(repair->is_duplicate = calloc(count, sizeof(bool))) ||
        !(repair->is_flipped = calloc(count, sizeof(bool))) ||
        !(repair->area_balance = calloc(3 * count, sizeof(double))) ||
        !(repair->holes = calloc(vertex_count, sizeof(Hole))))
        return false;
    build_edge_table(repair);
    visit_edges(repair, mark_duplicate_faces);
    if (repair->has_duplicates)
        build_edge_table(repair);
    visit_edges(repair, connect_faces);
    orient_faces(repair);
    visit_edges(repair, find_boundary_edges);
    if (!(repair->boundary_edges = calloc(repair->boundary_edge_count + 1, sizeof(BoundaryEdge))) ||
        !(closed->items =
              rn_malloc_huge_pages((count + repair->boundary_edge_count) * sizeof(RnTriangle))))
        return false;
    repair->boundary_edge_count = 0;
    visit_edges(repair, find_boundary_edges);
    measure_holes(repair);
    emit_closed_mesh(repair, closed);
    return true;
}

bool rn_repair_mesh(const RnTriangles *mesh, RnTriangles *closed) {
    Repair r = {.mesh = mesh};
    *closed = (RnTriangles){0};
    const bool succeeded = run_repair(&r, closed);
    void *const arrays[] = {r.vertices,     r.first_corners,  r.edge_starts,    r.edges,
                            r.face_sets,    r.component_sets, r.hole_sets,      r.is_flipped,
                            r.is_duplicate, r.area_balance,   r.boundary_edges, r.holes};
    for (int k = 0; k < RN_COUNT(arrays); k++)
        free(arrays[k]);
    return succeeded;
}
