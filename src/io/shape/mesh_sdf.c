// Loads a mesh as a 3D shape: transforms it into the domain, and samples its signed distance field.
#include <math.h>
#include <stdlib.h>

#include "io/reader.h"
#include "io/shape/triangles.h"

enum {
    TARGET_SAMPLE_COUNT = 1 << 23,
    MAX_SAMPLE_COUNT = 1 << 27,
    MAX_SAMPLES_PER_AXIS = 1 << 13,
    MIN_SAMPLES_PER_THREAD = 1 << 16
};
// Padding around the mesh; the sample loops rely on it instead of bounds checks.
constexpr double MARGIN_CELLS = 2;

typedef struct MeshSampler {
    RnContext *context;
    const char *path;
    const RnFileRequest *request;
    RnTriangles mesh, closed;
    double matrix[3][3];
    double low[3], high[3]; // bounding box, after `matrix`
    double spacing;         // m
    RnSampleGrid grid;
    uint8_t *winding_numbers;
} MeshSampler;

// Scale, then z-up to y-up, then the rotation vector by Rodrigues' formula.
static void build_transform(const RnFileRequest *request, double matrix[3][3]) {
    const double *rotation = request->rotation;
    const double angle =
        sqrt(rotation[0] * rotation[0] + rotation[1] * rotation[1] + rotation[2] * rotation[2]);
    const double sine = angle ? sin(angle) / angle : 0;
    const double versine = angle ? (1 - cos(angle)) / (angle * angle) : 0;
    for (int column = 0; column < 3; column++) {
        double v[3] = {0};
        const double scale = isnan(request->scale[column]) ? 1 : request->scale[column];
        v[request->z_up && column ? 3 - column : column] =
            request->z_up && column == 1 ? -scale : scale;
        const double axial_component = rotation[0] * v[0] + rotation[1] * v[1] + rotation[2] * v[2];
        for (int row = 0; row < 3; row++) {
            const int a = (row + 1) % 3, b = (row + 2) % 3;
            matrix[row][column] = v[row] * cos(angle) +
                                  (rotation[a] * v[b] - rotation[b] * v[a]) * sine +
                                  rotation[row] * axial_component * versine;
        }
    }
}

static double transform_component(const MeshSampler *sampler, const float corner[3], int axis) {
    const double *row = sampler->matrix[axis];
    return row[0] * corner[0] + row[1] * corner[1] + row[2] * corner[2];
}

static RnStatus compute_bounds(MeshSampler *sampler) {
    double sum = sampler->mesh.origin[0] + sampler->mesh.origin[1] + sampler->mesh.origin[2];
    for (int axis = 0; axis < 3; axis++)
        sampler->high[axis] = -(sampler->low[axis] = INFINITY);
    for (size_t k = 0; k < 3 * sampler->mesh.count; k++) {
        for (int axis = 0; axis < 3; axis++) {
            const double coordinate =
                transform_component(sampler, sampler->mesh.items[k / 3].corners[k % 3], axis);
            sampler->low[axis] = coordinate < sampler->low[axis] ? coordinate : sampler->low[axis];
            sampler->high[axis] =
                coordinate > sampler->high[axis] ? coordinate : sampler->high[axis];
            sum += coordinate;
        }
    }
    return isfinite(sum) ? RN_OK
                         : RN_INVALID_FILE(sampler, " has a vertex coordinate that is not finite");
}

// Two samples per cell while the total stays under TARGET_SAMPLE_COUNT, and never fewer than one.
static RnStatus choose_sample_grid(MeshSampler *sampler) {
    const RnDomain *domain = &sampler->request->domain;
    double cell_sizes[3], extents[3], min_cell_size = INFINITY, volume = 1, sample_count = 1,
                                      max_extent = 0;
    for (int axis = 0; axis < 3; axis++) {
        cell_sizes[axis] = domain->size[axis] / domain->cells[axis];
        extents[axis] = sampler->high[axis] - sampler->low[axis];
        min_cell_size = fmin(min_cell_size, cell_sizes[axis]);
        max_extent = fmax(max_extent, extents[axis]);
        volume *= extents[axis] + 2 * MARGIN_CELLS * cell_sizes[axis];
    }
    sampler->spacing =
        fmin(fmax(cbrt(volume / TARGET_SAMPLE_COUNT), 0.5 * min_cell_size), min_cell_size);
    for (int axis = 0; axis < 3; axis++) {
        const double count =
            2 * ceil((0.5 * extents[axis] + MARGIN_CELLS * cell_sizes[axis]) / sampler->spacing -
                     1e-6) +
            1;
        sample_count *= count > MAX_SAMPLES_PER_AXIS ? INFINITY : count;
        sampler->grid.count[axis] = (int)fmin(count, MAX_SAMPLES_PER_AXIS);
    }
    if (!(sample_count <= MAX_SAMPLE_COUNT) || max_extent < 0.25 * min_cell_size)
        return RN_INVALID_FILE(
            sampler,
            " spans %g x %g x %g m, which is too %s for a domain of %g x %g x %g "
            "m with cells of %g m; set \"scale\", such as 0.001 for millimetres",
            extents[0], extents[1], extents[2], max_extent < min_cell_size ? "small" : "large",
            domain->size[0], domain->size[1], domain->size[2], min_cell_size);
    sampler->grid.thread_count =
        (int)fmin(sampler->context->thread_count,
                  1 + (sample_count + (double)sampler->mesh.count) / MIN_SAMPLES_PER_THREAD);
    return RN_OK;
}

// The grid is centred on the mesh, because a solid rotates about the centre of its distance field.
static void transform_to_grid(MeshSampler *sampler, RnDomain *box) {
    const RnFileRequest *request = sampler->request;
    double grid_origin[3];
    for (int axis = 0; axis < 3; axis++) {
        const double center = 0.5 * (sampler->low[axis] + sampler->high[axis]);
        box->cells[axis] = sampler->grid.count[axis] - 1;
        box->size[axis] = box->cells[axis] * sampler->spacing;
        grid_origin[axis] = center - 0.5 * box->size[axis];
        const double *row = sampler->matrix[axis], *origin = sampler->mesh.origin;
        const double offset = row[0] * origin[0] + row[1] * origin[1] + row[2] * origin[2];
        box->origin[axis] =
            grid_origin[axis] + (isnan(request->center[axis]) ? request->position[axis] + offset
                                                              : request->center[axis] - center);
    }
    const double inverse_spacing = 1 / sampler->spacing;
    for (size_t k = 0; k < 3 * sampler->mesh.count; k++) {
        float *corner = sampler->mesh.items[k / 3].corners[k % 3];
        const float original[3] = {corner[0], corner[1], corner[2]};
        for (int axis = 0; axis < 3; axis++)
            corner[axis] =
                (float)((transform_component(sampler, original, axis) - grid_origin[axis]) *
                        inverse_spacing);
    }
}

static RnStatus classify_samples(MeshSampler *sampler) {
    const size_t count = rn_get_sample_count(&sampler->grid);
    if (!(sampler->winding_numbers = calloc(count, 1)))
        return RN_READER_OUT_OF_MEMORY(sampler);
    const bool is_solid = sampler->request->use == RN_USE_SOLID;
    if (sampler->request->hollow)
        return is_solid ? RN_OK
                        : RN_FILE_FAIL(sampler->context, RN_INVALID,
                                       "\"hollow\" applies only to an item of \"solids\"");
    if (rn_is_watertight(&sampler->mesh) &&
        rn_compute_winding_numbers(&sampler->mesh, &sampler->grid, sampler->winding_numbers))
        return RN_OK;
    if (!rn_repair_mesh(&sampler->mesh, &sampler->closed))
        return RN_READER_OUT_OF_MEMORY(sampler);
    if (!rn_compute_winding_numbers(&sampler->closed, &sampler->grid, sampler->winding_numbers) &&
        !is_solid)
        return RN_INVALID_FILE(sampler,
                               " encloses no volume: it is an open surface, has large holes, or is "
                               "thinner than half a cell");
    return RN_OK;
}

static RnStatus sample_mesh(MeshSampler *sampler, RnLoadedArray *array) {
    RN_TRY(rn_read_triangles(sampler->context, sampler->path, &sampler->mesh));
    build_transform(sampler->request, sampler->matrix);
    RN_TRY(compute_bounds(sampler));
    RN_TRY(choose_sample_grid(sampler));
    const int *counts = sampler->grid.count;
    *array = (RnLoadedArray){
        .rank = 3, .shape = {counts[2], counts[1], counts[0]}, .kind = RN_FILE_MESH};
    transform_to_grid(sampler, &array->domain);
    RN_TRY(classify_samples(sampler));
    const size_t count = rn_get_sample_count(&sampler->grid);
    float *distances = rn_malloc_huge_pages(count * sizeof *distances);
    array->values = distances;
    if (!distances || !rn_compute_signed_distances(sampler->context, &sampler->mesh, &sampler->grid,
                                                   sampler->winding_numbers, distances))
        return RN_READER_OUT_OF_MEMORY(sampler);
    for (size_t k = 0; k < count; k++)
        distances[k] *= (float)sampler->spacing;
    return RN_OK;
}

RnStatus rn_mesh_load(RnContext *context, const char *path, const RnFileRequest *request,
                      RnLoadedArray *array) {
    MeshSampler sampler = {context, path, .request = request};
    const RnStatus status = sample_mesh(&sampler, array);
    free(sampler.mesh.items);
    free(sampler.closed.items);
    free(sampler.winding_numbers);
    return status;
}
