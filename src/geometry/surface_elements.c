// A lattice does not resolve a thin form, but it resolves an offset surface around it. The faces
// between the lattice's cubes inside and outside that surface are a closed mesh, whose vertices are
// then moved to their closest points on the form.
#include "geometry/surface_elements.h"

#include <math.h>

static constexpr double MAX_POINT_COUNT = 1 << 23;
static constexpr double OFFSET = 2;              // in spacings: central differences stay outside
static constexpr int MARGIN = 5;                 // points around the form's box
static constexpr double MAX_SPACING = 2;         // cells
static constexpr double POINTS_ACROSS = 16;      // the median extent of a small form
static constexpr double MAX_POINTS_ALONG = 2048; // the longest extent, for the sake of a small one

static constexpr int PROJECTION_ROUND_COUNT = 3;

typedef struct Lattice {
    int counts[3];
    ptrdiff_t strides[3];
    double first[3], spacing[3]; // m, in local coordinates
    double max_spacing;
    float *distances; // m; exact near the offset surface
} Lattice;

// The points of a sampled form's lattice are some of its samples, whose distances are exact.
static double fit_lattice(const RnPosedForm *posed, double spacing, Lattice *lattice) {
    double point_count = 1;
    lattice->max_spacing = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double extent = 2 * posed->half_extents[axis];
        double step = spacing;
        if (posed->form->type == RN_FORM_DISTANCES) {
            const double sample_step = extent / (posed->form->distances.shape[2 - axis] - 1);
            step = sample_step > 2.5 * spacing
                       ? sample_step / floor(sample_step / spacing)
                       : sample_step * fmax(floor(spacing / sample_step + 0.01), 1);
        }
        const double count = ceil(extent / step) + 1 + 2 * MARGIN;
        lattice->spacing[axis] = step;
        lattice->max_spacing = fmax(lattice->max_spacing, step);
        lattice->first[axis] = -posed->half_extents[axis] - MARGIN * step;
        lattice->counts[axis] = (int)fmin(count, MAX_POINT_COUNT);
        lattice->strides[axis] = (ptrdiff_t)fmin(point_count, MAX_POINT_COUNT);
        point_count *= count;
    }
    return point_count;
}

// Returns the number of points, or 0 if the form is too large.
static size_t choose_lattice(const RnPosedForm *posed, double cell_size, Lattice *lattice) {
    const double *half = posed->half_extents;
    const double longest = 2 * fmax(half[0], fmax(half[1], half[2])),
                 median = 2 * fmax(fmin(half[0], half[1]), fmin(fmax(half[0], half[1]), half[2]));
    double spacing =
        fmin(0.5 * cell_size, fmax(median / POINTS_ACROSS, longest / MAX_POINTS_ALONG));
    while (spacing <= MAX_SPACING * cell_size) {
        const double point_count = fit_lattice(posed, spacing, lattice);
        if (point_count <= MAX_POINT_COUNT)
            return (size_t)point_count;
        spacing *= 1.25;
    }
    return 0;
}

// A distance also gives the side of the following points, up to that distance.
static void compute_distances(const RnPosedForm *posed, Lattice *lattice) {
    float *out = lattice->distances;
    for (int row = 0; row < lattice->counts[1] * lattice->counts[2]; row++) {
        for (int i = 0; i < lattice->counts[0];) {
            const int index[3] = {i, row % lattice->counts[1], row / lattice->counts[1]};
            double point[3];
            for (int axis = 0; axis < 3; axis++)
                point[axis] = posed->center[axis] + lattice->first[axis] +
                              index[axis] * lattice->spacing[axis];
            const double distance = rn_get_form_distance(posed, point);
            const double clearance =
                fabs(distance - OFFSET * lattice->max_spacing) - 4 * lattice->max_spacing;
            const int end =
                (int)fmin(i + 1 + fmax(clearance / lattice->spacing[0], 0), lattice->counts[0]);
            for (; i < end; i++)
                *out++ = (float)distance;
        }
    }
}

// Of the cube whose lowest corner is `point`.
static bool is_cube_inside(const Lattice *lattice, ptrdiff_t point) {
    const ptrdiff_t diagonal = lattice->strides[0] + lattice->strides[1] + lattice->strides[2];
    return lattice->distances[point] + lattice->distances[point + diagonal] <
           2 * OFFSET * lattice->max_spacing;
}

static ptrdiff_t get_index(const Lattice *lattice, ptrdiff_t point, int axis) {
    return point / lattice->strides[axis] % lattice->counts[axis];
}

static double get_coordinate(const Lattice *lattice, ptrdiff_t point, int axis) {
    return lattice->first[axis] + (double)get_index(lattice, point, axis) * lattice->spacing[axis];
}

static void project_point(const Lattice *lattice, ptrdiff_t point, double closest[3],
                          double normal[3]) {
    const float *distance = lattice->distances + point;
    for (int axis = 0; axis < 3; axis++)
        normal[axis] = (distance[lattice->strides[axis]] - distance[-lattice->strides[axis]]) /
                       lattice->spacing[axis];
    const double length = fmax(rn_get_length(normal), 1e-9);
    for (int axis = 0; axis < 3; axis++) {
        normal[axis] /= length;
        closest[axis] = get_coordinate(lattice, point, axis) - *distance * normal[axis];
    }
}

// Whether different parts of the surface are closest to the point's neighbors, as in a concave
// corner. The distance then has a ridge, across which central differences fail.
static bool is_on_ridge(const Lattice *lattice, ptrdiff_t point, double threshold) {
    const float *distance = lattice->distances + point;
    double bend = 0;
    for (int axis = 0; axis < 3; axis++)
        bend +=
            (distance[lattice->strides[axis]] + distance[-lattice->strides[axis]] - 2 * *distance) /
            lattice->spacing[axis];
    return bend < -threshold;
}

// No point has its closest point on a concave edge, so the mesh would cut across it. A vertex on a
// ridge is therefore moved to where the tangent planes of the points around it intersect.
static void compute_vertex(const Lattice *lattice, ptrdiff_t point, double vertex[3]) {
    double normal[3];
    project_point(lattice, point, vertex, normal);
    if (!is_on_ridge(lattice, point, 0.27))
        return;
    for (int iteration = 0; iteration < 6 * PROJECTION_ROUND_COUNT; iteration++) {
        const int axis = iteration / 2 % 3, offset = iteration % 2 ? 2 : -2;
        const ptrdiff_t index = get_index(lattice, point, axis) + offset,
                        neighbor = point + offset * lattice->strides[axis];
        if (index < 1 || index > lattice->counts[axis] - 2 ||
            lattice->distances[neighbor] < lattice->max_spacing ||
            is_on_ridge(lattice, neighbor, 0.15))
            continue;
        double closest[3], height = 0;
        project_point(lattice, neighbor, closest, normal);
        for (int k = 0; k < 3; k++)
            height += (vertex[k] - closest[k]) * normal[k];
        for (int k = 0; k < 3; k++)
            vertex[k] -= height * normal[k];
    }
}

// Computes the element of the low face, along `axis`, of the cube at `point`. `sign` is the
// direction of its outward normal. Returns false if its area vanishes, as it does along an edge.
static bool compute_element(const Lattice *lattice, ptrdiff_t point, int axis, double sign,
                            double unit, double element[ELEMENT_PLANE_COUNT]) {
    const ptrdiff_t first = lattice->strides[(axis + 1) % 3],
                    second = lattice->strides[(axis + 2) % 3];
    const ptrdiff_t offsets[4] = {0, first, first + second, second};
    double corners[4][3], diagonals[2][3], distance = 0;
    for (int corner = 0; corner < 4; corner++) {
        compute_vertex(lattice, point + offsets[corner], corners[corner]);
        distance += 0.25 * lattice->distances[point + offsets[corner]];
    }
    for (int k = 0; k < 3; k++) {
        const double center =
                         0.25 * (corners[0][k] + corners[1][k] + corners[2][k] + corners[3][k]),
                     face_center = get_coordinate(lattice, point, k) +
                                   0.5 * (k != axis) * lattice->spacing[k];
        diagonals[0][k] = (corners[2][k] - corners[0][k]) / unit;
        diagonals[1][k] = (corners[3][k] - corners[1][k]) / unit;
        element[ELEMENT_POSITION + k] = center / unit;
        element[ELEMENT_OFFSET + k] = (face_center - center) / fmax(distance, lattice->max_spacing);
    }
    for (int k = 0; k < 3; k++)
        element[ELEMENT_AREA + k] =
            0.5 * sign * rn_get_cross_component(diagonals[0], diagonals[1], k);
    const double spacing = lattice->max_spacing / unit;
    return rn_get_length(element + ELEMENT_AREA) > 1e-6 * spacing * spacing;
}

// Returns the number of elements, and stores them unless `elements` has no values.
static int extract_elements(const Lattice *lattice, double unit,
                            const RnSurfaceElements *elements) {
    int count = 0;
    for (int row = 0; row < (lattice->counts[1] - 3) * (lattice->counts[2] - 3); row++) {
        const ptrdiff_t start = (1 + row % (lattice->counts[1] - 3)) * lattice->strides[1] +
                                (1 + row / (lattice->counts[1] - 3)) * lattice->strides[2];
        for (ptrdiff_t point = start + 1; point < start + lattice->counts[0] - 2; point++) {
            const bool is_inside = is_cube_inside(lattice, point);
            for (int axis = 0; axis < 3; axis++) {
                double element[ELEMENT_PLANE_COUNT];
                if (is_cube_inside(lattice, point - lattice->strides[axis]) == is_inside ||
                    !compute_element(lattice, point, axis, is_inside ? -1 : 1, unit, element))
                    continue;
                for (ptrdiff_t plane = 0; elements->values && plane < ELEMENT_PLANE_COUNT; plane++)
                    elements->values[plane * elements->count + count] = (float)element[plane];
                count++;
            }
        }
    }
    return count;
}

RnStatus rn_build_surface_elements(RnContext *context, RnArena **arena, const RnForm *form,
                                   double cell_size, double unit, RnSurfaceElements *elements) {
    RnForm aligned = *form;
    aligned.rotation[0] = aligned.rotation[1] = aligned.rotation[2] = 0;
    const RnPosedForm posed = rn_pose_static_form(&aligned);
    Lattice lattice;
    const size_t point_count = choose_lattice(&posed, cell_size, &lattice);
    if (!point_count)
        return RN_OK;
    lattice.distances = rn_allocate(context, point_count * sizeof *lattice.distances);
    if (!lattice.distances)
        return RN_NO_MEMORY;
    compute_distances(&posed, &lattice);
    RnSurfaceElements result = {};
    result.count = rn_round_up(extract_elements(&lattice, unit, &result), RN_MAX_VECTOR_WIDTH);
    result.values = rn_arena_allocate(context, arena,
                                      (size_t)result.count * ELEMENT_PLANE_COUNT * sizeof(float));
    if (result.values) {
        extract_elements(&lattice, unit, &result);
        *elements = result;
    }
    rn_release(context, lattice.distances);
    return result.values ? RN_OK : RN_NO_MEMORY;
}
