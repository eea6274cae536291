// Distance field of a triangle mesh. Samples adjacent to the surface compute their closest point
// exactly; axis-aligned sweeps then propagate closest points to the others (a vector distance
// transform). That overestimates by up to a tenth of a sample, so those near the surface are
// refined.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/thread_pool.h"
#include "io/shape/triangles.h"

enum { MAX_UNCLIPPED_SAMPLES = 64, SWEEP_ROUND_COUNT = 2 };
constexpr float FAR_OFFSET = 1e6f;
constexpr float REFINED_DISTANCE = 4; // samples; a thin solid's volume is measured within it

typedef struct Vector {
    float x, y, z;
} Vector;

typedef struct DistanceTransform {
    const RnTriangles *surface;
    const RnSampleGrid *grid;
    const uint8_t *winding_numbers;
    ptrdiff_t strides[3];
    float *offsets[3];           // from each sample to its closest point so far
    float *distances;            // squared until apply_signs
    uint32_t *closest_triangles; // of the samples adjacent to the surface
} DistanceTransform;

static Vector subtract(Vector a, Vector b) {
    return (Vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

static Vector add_scaled(Vector from, Vector direction, float scale) {
    return (Vector){from.x + scale * direction.x, from.y + scale * direction.y,
                    from.z + scale * direction.z};
}

static float dot(Vector a, Vector b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static Vector cross(Vector a, Vector b) {
    return (Vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static float min_float(float a, float b) {
    return a < b ? a : b;
}

static float max_float(float a, float b) {
    return a > b ? a : b;
}

// ---- Exact distances in the narrow band ----

typedef struct Face {
    Vector corners[3], edges[3], inward_normals[3], normal;
    // Reciprocals of squared lengths; 0 if degenerate.
    float inverse_edge_squares[3], inverse_normal_square;
} Face;

static float safe_reciprocal(float square) {
    return square > 1e-30f ? 1 / square : 0;
}

static Face prepare_face(const RnTriangle *triangle) {
    Face face;
    memcpy(face.corners, triangle->corners, sizeof face.corners);
    for (int k = 0; k < 3; k++) {
        face.edges[k] = subtract(face.corners[(k + 1) % 3], face.corners[k]);
        face.inverse_edge_squares[k] = safe_reciprocal(dot(face.edges[k], face.edges[k]));
    }
    face.normal = cross(face.edges[0], face.edges[1]);
    face.inverse_normal_square = safe_reciprocal(dot(face.normal, face.normal));
    for (int k = 0; k < 3; k++)
        face.inward_normals[k] = cross(face.normal, face.edges[k]);
    return face;
}

// The closest point lies on an edge whose outer half-plane contains `point`; if there is none, it
// is the projection onto the face.
static Vector get_closest_point_offset(const Face *face, Vector point) {
    Vector best = {0};
    float best_square = INFINITY;
    for (int k = 0; k < 3; k++) {
        const Vector corner = subtract(face->corners[k], point);
        if (dot(corner, face->inward_normals[k]) < 0)
            continue;
        const float fraction = min_float(
            max_float(-dot(corner, face->edges[k]) * face->inverse_edge_squares[k], 0), 1);
        const Vector offset = add_scaled(corner, face->edges[k], fraction);
        best = dot(offset, offset) < best_square ? offset : best;
        best_square = min_float(dot(offset, offset), best_square);
    }
    const float height =
        dot(subtract(face->corners[0], point), face->normal) * face->inverse_normal_square;
    return best_square < INFINITY ? best : add_scaled(best, face->normal, height);
}

typedef struct BoundingBox {
    float low[3], high[3];
} BoundingBox;

typedef struct Polygon {
    int count;
    float corners[12][3];
} Polygon;

static BoundingBox get_bounding_box(const float (*corners)[3], int count) {
    BoundingBox box = {{INFINITY, INFINITY, INFINITY}, {0}};
    for (int k = 0; k < count; k++) {
        for (int axis = 0; axis < 3; axis++) {
            box.low[axis] = min_float(box.low[axis], corners[k][axis]);
            box.high[axis] = max_float(box.high[axis], corners[k][axis]);
        }
    }
    return box;
}

// Sutherland-Hodgman clipping: keeps the part where side * (coordinate - bound) >= 0.
static Polygon clip_polygon(const Polygon *polygon, int axis, float bound, float side) {
    Polygon part = {0};
    for (int k = 0; k < polygon->count && part.count + 2 <= RN_COUNT(part.corners); k++) {
        const float *a = polygon->corners[k], *b = polygon->corners[(k + 1) % polygon->count];
        const float from = side * (a[axis] - bound), to = side * (b[axis] - bound);
        if (from >= 0)
            memcpy(part.corners[part.count++], a, sizeof *part.corners);
        if ((from < 0) == (to < 0))
            continue;
        for (int n = 0; n < 3; n++)
            part.corners[part.count][n] = a[n] + (b[n] - a[n]) * from / (from - to);
        part.count++;
    }
    return part;
}

static Polygon clip_to_slab(const Polygon *polygon, int axis, int coordinate) {
    const Polygon above = clip_polygon(polygon, axis, (float)coordinate - 1, 1);
    return clip_polygon(&above, axis, (float)coordinate + 1, -1);
}

static float get_squared_gap(const BoundingBox *box, int axis, int coordinate) {
    const float gap = max_float(
        max_float(box->low[axis] - (float)coordinate, (float)coordinate - box->high[axis]), 0);
    return gap * gap;
}

static inline void store_closest_point(const DistanceTransform *transform, ptrdiff_t index,
                                       Vector offset) {
    transform->offsets[0][index] = offset.x;
    transform->offsets[1][index] = offset.y;
    transform->offsets[2][index] = offset.z;
    transform->distances[index] = dot(offset, offset);
}

typedef struct TriangleScan {
    const DistanceTransform *transform;
    const RnTriangle *triangle;
    BoundingBox box;
    bool has_face; // computed lazily: most triangles of a fine mesh are never the closest
    Face face;
} TriangleScan;

static void scan_row(TriangleScan *scan, const BoundingBox *part, int j, int k) {
    const DistanceTransform *transform = scan->transform;
    const ptrdiff_t row = k * transform->strides[2] + j * transform->strides[1];
    const float transverse_square =
        get_squared_gap(&scan->box, 1, j) + get_squared_gap(&scan->box, 2, k);
    for (int i = (int)part->low[0]; i <= (int)part->high[0] + 1; i++) {
        if (transverse_square + get_squared_gap(&scan->box, 0, i) >= transform->distances[row + i])
            continue;
        if (!scan->has_face)
            scan->face = prepare_face(scan->triangle);
        scan->has_face = true;
        const Vector offset =
            get_closest_point_offset(&scan->face, (Vector){(float)i, (float)j, (float)k});
        if (dot(offset, offset) < transform->distances[row + i]) {
            store_closest_point(transform, row + i, offset);
            transform->closest_triangles[row + i] =
                (uint32_t)(scan->triangle - transform->surface->items);
        }
    }
}

// A large triangle is clipped to each row, so that its cost grows with its area, not with its
// bounding box.
static void scan_layer(TriangleScan *scan, int k) {
    Polygon triangle = {.count = 3};
    memcpy(triangle.corners, scan->triangle->corners, sizeof scan->triangle->corners);
    const Polygon layer = clip_to_slab(&triangle, 2, k);
    const BoundingBox box = get_bounding_box(layer.corners, layer.count);
    for (int j = layer.count ? (int)box.low[1] : INT_MAX; j <= (int)box.high[1] + 1; j++) {
        const Polygon row = clip_to_slab(&layer, 1, j);
        const BoundingBox part = get_bounding_box(row.corners, row.count);
        if (row.count)
            scan_row(scan, &part, j, k);
    }
}

static void seed_layers(void *job, int first, int end) {
    const DistanceTransform *transform = job;
    for (ptrdiff_t k = first * transform->strides[2]; k < end * transform->strides[2]; k++)
        store_closest_point(transform, k, (Vector){FAR_OFFSET, FAR_OFFSET, FAR_OFFSET});
    TriangleScan scan;
    scan.transform = transform;
    for (size_t n = 0; n < transform->surface->count; n++) {
        scan.triangle = &transform->surface->items[n];
        scan.has_face = false;
        const BoundingBox box = scan.box = get_bounding_box(scan.triangle->corners, 3);
        const bool is_small = (box.high[0] - box.low[0] + 2) * (box.high[1] - box.low[1] + 2) *
                                  (box.high[2] - box.low[2] + 2) <
                              MAX_UNCLIPPED_SAMPLES;
        for (int k = rn_max_int((int)box.low[2], first); k < rn_min_int((int)box.high[2] + 2, end);
             k++) {
            for (int j = (int)box.low[1]; is_small && j <= (int)box.high[1] + 1; j++)
                scan_row(&scan, &box, j, k);
            if (!is_small)
                scan_layer(&scan, k);
        }
    }
}

// ---- Propagation ----

typedef float Float4 __attribute__((vector_size(16)));
typedef int32_t Mask4 __attribute__((vector_size(16)));

static Float4 load_float4(const float *values) {
    Float4 value;
    memcpy(&value, values, sizeof value);
    return value;
}

static void store_float4_masked(float *values, Mask4 mask, Float4 value) {
    const Mask4 bits = (mask & (Mask4)value) | (~mask & (Mask4)load_float4(values));
    memcpy(values, &bits, sizeof bits);
}

// Each of `count` samples from `first` tests the closest point of its neighbour at index - `step`.
static inline void propagate_closest_points(const DistanceTransform *transform, ptrdiff_t first,
                                            ptrdiff_t step, int count, Vector shift) {
    float *x = transform->offsets[0] + first, *y = transform->offsets[1] + first;
    float *z = transform->offsets[2] + first, *squares = transform->distances + first;
    int i = 0;
    for (; i + 4 <= count; i += 4) {
        const Float4 a = load_float4(x + i - step) + shift.x,
                     b = load_float4(y + i - step) + shift.y;
        const Float4 c = load_float4(z + i - step) + shift.z, square = a * a + b * b + c * c;
        const Mask4 nearer = square < load_float4(squares + i);
        store_float4_masked(x + i, nearer, a);
        store_float4_masked(y + i, nearer, b);
        store_float4_masked(z + i, nearer, c);
        store_float4_masked(squares + i, nearer, square);
    }
    for (; i < count; i++) {
        const Vector v = {x[i - step] + shift.x, y[i - step] + shift.y, z[i - step] + shift.z};
        if (dot(v, v) < squares[i])
            store_closest_point(transform, first + i, v);
    }
}

// Along x each sample depends on the previous one, so this is scalar, with the current offset in
// registers.
static void sweep_row(const DistanceTransform *transform, ptrdiff_t first, ptrdiff_t step,
                      int count) {
    float *x = transform->offsets[0], *y = transform->offsets[1], *z = transform->offsets[2],
          *squares = transform->distances;
    Vector v = {x[first], y[first], z[first]};
    for (ptrdiff_t index = first + step; index != first + count * step; index += step) {
        v.x -= (float)step;
        if (dot(v, v) < squares[index])
            store_closest_point(transform, index, v);
        else
            v = (Vector){x[index], y[index], z[index]};
    }
}

// Propagates forwards and backwards along `axis`, which is y or z, for `count` consecutive samples.
static inline void sweep_axis(const DistanceTransform *transform, int axis, ptrdiff_t first,
                              int count) {
    const ptrdiff_t step = transform->strides[axis], length = transform->grid->count[axis];
    const Vector forward = {0, (float)(axis == 1), (float)(axis == 2)},
                 backward = subtract((Vector){0}, forward);
    for (ptrdiff_t k = 1; k < length; k++)
        propagate_closest_points(transform, first + k * step, step, count, backward);
    for (ptrdiff_t k = length - 2; k >= 0; k--)
        propagate_closest_points(transform, first + k * step, -step, count, forward);
}

static void sweep_layers(void *job, int first, int end) {
    const DistanceTransform *transform = job;
    const int nx = transform->grid->count[0];
    const ptrdiff_t layer_size = transform->strides[2];
    for (ptrdiff_t layer = first * layer_size; layer < end * layer_size; layer += layer_size) {
        for (ptrdiff_t row = layer; row < layer + layer_size; row += nx) {
            sweep_row(transform, row, 1, nx);
            sweep_row(transform, row + nx - 1, -1, nx);
        }
        sweep_axis(transform, 1, layer, nx);
    }
}

static void sweep_across_layers(void *job, int first, int end) {
    const DistanceTransform *transform = job;
    const int nx = transform->grid->count[0];
    sweep_axis(transform, 2, (ptrdiff_t)first * nx, (end - first) * nx);
}

// Measures the distance to the closest triangle of a sample beside the propagated closest point.
static void refine_layers(void *job, int first, int end) {
    const DistanceTransform *transform = job;
    const int *count = transform->grid->count;
    for (ptrdiff_t index = first * transform->strides[2]; index < end * transform->strides[2];
         index++) {
        float *square = &transform->distances[index], point[3];
        if (*square > REFINED_DISTANCE * REFINED_DISTANCE)
            continue;
        ptrdiff_t neighbor = 0;
        for (int axis = 0; axis < 3; axis++) {
            const float offset = transform->offsets[axis][index];
            const ptrdiff_t coordinate = index / transform->strides[axis] % count[axis];
            point[axis] = (float)coordinate;
            neighbor += (coordinate + (ptrdiff_t)offset) * transform->strides[axis];
        }
        const Face face =
            prepare_face(&transform->surface->items[transform->closest_triangles[neighbor]]);
        const Vector offset =
            get_closest_point_offset(&face, (Vector){point[0], point[1], point[2]});
        *square = min_float(dot(offset, offset), *square);
    }
}

static void apply_signs(void *job, int first, int end) {
    const DistanceTransform *transform = job;
    for (ptrdiff_t k = first * transform->strides[2]; k < end * transform->strides[2]; k++)
        transform->distances[k] =
            (transform->winding_numbers[k] ? -1.0f : 1.0f) * sqrtf(transform->distances[k]);
}

bool rn_compute_signed_distances(RnContext *context, const RnTriangles *surface,
                                 const RnSampleGrid *grid, const uint8_t *winding_numbers,
                                 float *distances) {
    const int *count = grid->count, thread_count = grid->thread_count;
    const size_t sample_count = rn_get_sample_count(grid);
    float *offsets = rn_malloc_huge_pages(3 * sample_count * sizeof *offsets);
    uint32_t *closest_triangles = calloc(sample_count, sizeof *closest_triangles);
    if (!offsets || !closest_triangles) {
        free(closest_triangles);
        free(offsets);
        return false;
    }
    DistanceTransform transform = {surface,
                                   grid,
                                   winding_numbers,
                                   {1, count[0], (ptrdiff_t)count[0] * count[1]},
                                   {offsets, offsets + sample_count, offsets + 2 * sample_count},
                                   .distances = distances,
                                   .closest_triangles = closest_triangles};
    rn_parallel_for(context, count[2], thread_count, seed_layers, &transform);
    for (int round = 0; round < SWEEP_ROUND_COUNT; round++) {
        rn_parallel_for(context, count[2], thread_count, sweep_layers, &transform);
        rn_parallel_for(context, count[1], thread_count, sweep_across_layers, &transform);
    }
    rn_parallel_for(context, count[2], thread_count, refine_layers, &transform);
    rn_parallel_for(context, count[2], thread_count, apply_signs, &transform);
    free(closest_triangles);
    free(offsets);
    return true;
}
