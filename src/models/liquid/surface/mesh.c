// Marching cubes on the device: classify, scan and emit. The host only sizes the arrays.
#include "models/liquid/surface/mesh.h"

#include <math.h>

#include "core/bulk_memory.h"
#include "models/liquid/output.h"
#include "models/liquid/particles.h"
#include "models/liquid/surface/mesh_cases.h"
#include "models/liquid/surface/mesh_kernels.h"
#include "models/liquid/surface/surface.h"

// A relative error of the mesh's volume beyond the tolerance is corrected. A pass is skipped if the
// error is below its threshold, or if it would change the inset, in cells, by less than the
// minimum.
static constexpr double VOLUME_TOLERANCE = 0.01;
static const double PASS_THRESHOLDS[] = {VOLUME_TOLERANCE, 0.014};
static constexpr double MIN_INSET_CHANGE = 0.002;
static constexpr size_t MAX_CHUNK_WORDS = 1 << 22; // a GPU keeps a staging buffer of this size
static constexpr int TRIANGLES_PER_BAND = 8192;

typedef struct MeshSize {
    int vertex_count, triangle_count;
} MeshSize;

static uint64_t count_mesh_words(MeshSize size) {
    return 3 * (MESH_TRIANGLES * (uint64_t)size.vertex_count + (uint64_t)size.triangle_count);
}

static RnExtent get_item_extent(int count) {
    return (RnExtent){.x = ITEMS_PER_ROW, .y = rn_ceil_div(count, ITEMS_PER_ROW), .extra_rows = 20};
}

static RnExtent get_row_extent(const RnLiquidSurface *surface) {
    return (RnExtent){.x = ROWS_PER_BRICK, .y = surface->level_brick_count, .extra_rows = 20};
}

static RnStatus upload_cube_cases(RnLiquid *liquid) {
    int32_t words[RN_CUBE_CASE_COUNT][CASE_WORDS] = {};
    RN_TRY(
        rn_fit_scratch_array(liquid, &liquid->surface->cube_cases, sizeof words / sizeof(int32_t)));
    for (int inside = 0; inside < RN_CUBE_CASE_COUNT; inside++) {
        const RnCubeCase cube = rn_compute_cube_case(inside);
        words[inside][CASE_TRIANGLE_COUNT] = cube.count;
        for (int k = 0; k < 3 * cube.count; k++) {
            const int edge = cube.edges[k / 3][k % 3];
            words[inside][k / 3] |= (edge / 3 + 8 * (edge % 3)) << (CASE_EDGE_BITS * (k % 3));
        }
    }
    rn_write_words(liquid->model.device, liquid->surface->cube_cases.data, 0, words,
                   RN_CUBE_CASE_COUNT * CASE_WORDS);
    return RN_OK;
}

// Scans `vertex_entries` vertex counts and then `triangle_entries` triangle counts, and reads back
// both sums.
static RnStatus scan_mesh_counts(RnLiquid *liquid, int vertex_entries, int triangle_entries,
                                 MeshSize *size) {
    RnDevice *device = liquid->model.device;
    const Array offsets = liquid->surface->offsets;
    int item_count = 0;
    rn_run_surface_scan(liquid, vertex_entries + triangle_entries);
    rn_read_words(device, offsets, (size_t)vertex_entries, 1, &size->vertex_count);
    rn_read_words(device, offsets, (size_t)vertex_entries + (size_t)triangle_entries, 1,
                  &item_count);
    size->triangle_count = item_count - size->vertex_count;
    return rn_get_device_status(device);
}

static RnStatus reject_mesh_size(const RnLiquid *liquid) {
    return RN_FAIL(liquid->model.device->context, RN_NO_MEMORY,
                   "the liquid's surface is too large for a mesh: it has %d bricks of 4 x 4 x 4 "
                   "cells; reduce \"domain.cells\"",
                   liquid->surface->level_brick_count);
}

static RnStatus count_closed_mesh(RnLiquid *liquid, float inset, MeshSize *size) {
    RnDevice *device = liquid->model.device;
    RnLiquidSurface *surface = liquid->surface;
    if (surface->level_brick_count > MAX_MESH_BRICKS)
        return reject_mesh_size(liquid);
    const int row_count = surface->level_brick_count * ROWS_PER_BRICK;
    if (!surface->cube_cases.capacity)
        RN_TRY(upload_cube_cases(liquid));
    RN_TRY(rn_fit_scratch_array(liquid, &surface->rows, (uint64_t)row_count * ROW_SECTION_COUNT));
    RN_TRY(rn_fit_surface_scan(liquid, 2 * row_count));
    const ClassifyMeshRows args = {.grid = liquid->grid,
                                   .surface = rn_get_liquid_surface(liquid),
                                   .sdf = rn_get_liquid_sdf(liquid),
                                   .has_solids = rn_get_liquid_solids(liquid).is_present,
                                   .cases = surface->cube_cases.data,
                                   .rows = surface->rows.data,
                                   .counts = surface->scan.counts,
                                   .inset = inset,
                                   .row_count = row_count};
    launch_compute_row_signs(device, get_row_extent(surface), &args);
    launch_count_row_items(device, get_row_extent(surface), &args);
    RN_TRY(scan_mesh_counts(liquid, row_count, row_count, size));
    return size->triangle_count < 0 || count_mesh_words(*size) > INT32_MAX
               ? reject_mesh_size(liquid)
               : RN_OK;
}

// The domain's box in the coordinates of the mesh's positions.
typedef struct MeshFrame {
    Float3 origin, size, inverse_spacing;
} MeshFrame;

// If f32 cannot resolve the domain's coordinates, the positions are in cells from its low corner.
static MeshFrame make_mesh_frame(const RnLiquid *liquid, bool needs_doubles) {
    MeshFrame frame;
    for (int axis = 0; axis < 3; axis++) {
        frame.origin.xyz[axis] = needs_doubles ? 0 : (float)liquid->def.origin[axis];
        frame.size.xyz[axis] =
            (float)(needs_doubles ? liquid->grid.cells[axis] : liquid->def.size[axis]);
        frame.inverse_spacing.xyz[axis] = (float)liquid->grid.cells[axis] / frame.size.xyz[axis];
    }
    return frame;
}

// The most, in cells, that the simulation has added to a side of a thin solid. It is known only for
// spheres and boxes.
static float find_max_thickening(const RnLiquid *liquid) {
    double thickening = 0;
    for (int k = 0; k < liquid->def.solids.count; k++) {
        const RnPosedForm exact = rn_get_exact_obstacle_form(liquid, k);
        if (exact.form->type != RN_FORM_SPHERE && exact.form->type != RN_FORM_BOX)
            return 1;
        RnPosedForm thickened = exact;
        const RnLiquidObject *solid = rn_get_object(liquid, k);
        // The host does not know a dynamic solid's orientation, so it assumes the worst.
        for (int word = 0; word < 9 && solid->body.type == RN_BODY_DYNAMIC && solid->may_rotate;
             word++)
            thickened.axes[word / 3][word % 3] =
                liquid->spacing[word % 3] / rn_get_length(liquid->spacing);
        rn_thicken_form(&thickened, liquid->spacing);
        for (int axis = 0; axis < 3; axis++)
            thickening = fmax(thickening, thickened.half_extents[axis] - exact.half_extents[axis]);
    }
    return (float)(thickening / liquid->min_spacing);
}

static void emit_closed_mesh(RnLiquid *liquid, float inset, MeshSize size, const MeshFrame *frame) {
    RnDevice *device = liquid->model.device;
    const RnLiquidSurface *surface = liquid->surface;
    const int row_count = surface->level_brick_count * ROWS_PER_BRICK;
    launch_list_mesh_items(device, get_row_extent(surface),
                           &(ListMeshItems){.cases = surface->cube_cases.data,
                                            .rows = surface->rows.data,
                                            .offsets = surface->offsets,
                                            .items = surface->items.data,
                                            .row_count = row_count});
    launch_emit_vertices(device, get_item_extent(size.vertex_count),
                         &(EmitVertices){.grid = liquid->grid,
                                         .surface = rn_get_liquid_surface(liquid),
                                         .sdf = rn_get_liquid_sdf(liquid),
                                         .velocity = liquid->velocity,
                                         .interior = rn_get_coarse_interior(liquid),
                                         .has_solids = rn_get_liquid_solids(liquid).is_present,
                                         .items = surface->items.data,
                                         .mesh = surface->closed_mesh.data,
                                         .origin = frame->origin,
                                         .size = frame->size,
                                         .inset = inset,
                                         .max_thickening = find_max_thickening(liquid),
                                         .vertex_count = size.vertex_count});
    launch_emit_triangles(device, get_item_extent(size.triangle_count),
                          &(EmitTriangles){.box = surface->box,
                                           .directory = surface->directory.data,
                                           .cases = surface->cube_cases.data,
                                           .rows = surface->rows.data,
                                           .offsets = surface->offsets,
                                           .items = surface->items.data,
                                           .mesh = surface->closed_mesh.data,
                                           .row_count = row_count,
                                           .vertex_count = size.vertex_count,
                                           .triangle_count = size.triangle_count});
}

static void measure_closed_mesh(const RnLiquid *liquid, MeshSize size, const MeshFrame *frame,
                                float measures[MESH_MEASURE_COUNT]) {
    const RnReducer *reducer = &liquid->model.reduction;
    const int band_count =
        rn_min_int(rn_ceil_div(size.triangle_count, TRIANGLES_PER_BAND), reducer->pitch);
    const RnReduction reduction = rn_begin_reduction(
        reducer, (Field){.nx = TRIANGLES_PER_BAND, .ny = band_count}, MESH_MEASURE_COUNT, 0);
    launch_measure_mesh(
        reducer->device, reduction.extent,
        &(MeasureMesh){.contact_flags = liquid->surface->items.data,
                       .mesh = liquid->surface->closed_mesh.data,
                       .partials = reduction.partials,
                       .origin = frame->origin,
                       .inverse_spacing = frame->inverse_spacing,
                       .vertex_count = size.vertex_count,
                       .triangle_count = size.triangle_count,
                       .triangles_per_band = rn_ceil_div(size.triangle_count, reduction.extent.x)});
    rn_all_reduce(reducer, &reduction, RN_LIQUID_SLOT_PARTICLES);
    rn_read_words(reducer->device, reducer->results, RN_LIQUID_SLOT_PARTICLES, MESH_MEASURE_COUNT,
                  measures);
}

typedef struct ClosedMesh {
    MeshSize size;
    float measures[MESH_MEASURE_COUNT];
} ClosedMesh;

// Triangulates the current level set into surface->closed_mesh.
static RnStatus triangulate_surface(RnLiquid *liquid, float inset, const MeshFrame *frame,
                                    ClosedMesh *mesh) {
    RnLiquidSurface *surface = liquid->surface;
    *mesh = (ClosedMesh){};
    if (surface->level_brick_count)
        RN_TRY(count_closed_mesh(liquid, inset, &mesh->size));
    const MeshSize size = mesh->size;
    if (!size.triangle_count)
        return RN_OK;
    RN_TRY(rn_fit_scratch_array(liquid, &surface->items,
                                (uint64_t)size.vertex_count + (uint64_t)size.triangle_count));
    RN_TRY(rn_fit_scratch_array(liquid, &surface->closed_mesh, count_mesh_words(size)));
    emit_closed_mesh(liquid, inset, size, frame);
    measure_closed_mesh(liquid, size, frame, mesh->measures);
    return rn_get_device_status(liquid->model.device);
}

static double clamp_magnitude(double value, double limit) {
    return fmin(fmax(value, -limit), limit);
}

// The error beyond a relative `tolerance`. The overlap with the solids is tolerated too, because
// correcting it would lower the level in a glass.
static double compute_excess_volume(const ClosedMesh *mesh, double liquid_volume,
                                    double tolerance) {
    const double error = mesh->measures[MESH_VOLUME] - liquid_volume,
                 bound = tolerance * liquid_volume;
    return error - fmin(fmax(error, -bound), fmax(bound, mesh->measures[MESH_OVERLAP_VOLUME]));
}

// Insets the surface to remove the volume's error beyond the tolerance: a Newton step, and then a
// secant step, because the thinnest liquid does not shrink. The inset is continuous in the state.
static RnStatus correct_volume(RnLiquid *liquid, const MeshFrame *frame, ClosedMesh *mesh) {
    const double particle_count = rn_count_particles(liquid) + rn_count_virtual_particles(liquid),
                 liquid_volume = particle_count *
                                 rn_get_liquid_host_state(liquid)->particle_volume /
                                 liquid->cell_volume,
                 first_volume = mesh->measures[MESH_VOLUME],
                 area = fmax(mesh->measures[MESH_FREE_AREA], 1e-3);
    double inset = 0, slope = area;
    for (int pass = 0; pass < RN_COUNT(PASS_THRESHOLDS); pass++) {
        // The limit phases the correction in above the threshold.
        const double limit = 4 * fabs(compute_excess_volume(mesh, liquid_volume,
                                                            PASS_THRESHOLDS[pass])),
                     excess = clamp_magnitude(
                         compute_excess_volume(mesh, liquid_volume, VOLUME_TOLERANCE), limit),
                     next = clamp_magnitude(inset + excess / slope, MAX_INSET);
        if (fabs(next - inset) < MIN_INSET_CHANGE)
            break;
        inset = next;
        RN_TRY(triangulate_surface(liquid, (float)inset, frame, mesh));
        slope = fmax((first_volume - mesh->measures[MESH_VOLUME]) / inset, 0.25 * area);
    }
    return RN_OK;
}

// Compacts surface->closed_mesh into surface->free_mesh, and replaces `size`.
static RnStatus select_free_surface(RnLiquid *liquid, MeshSize *size) {
    RnDevice *device = liquid->model.device;
    RnLiquidSurface *surface = liquid->surface;
    const int item_count = size->vertex_count + size->triangle_count;
    RN_TRY(rn_fit_surface_scan(liquid, item_count));
    RN_TRY(rn_fit_scratch_array(liquid, &surface->free_mesh, count_mesh_words(*size)));
    const SelectFreeSurface args = {.contact_flags = surface->items.data,
                                    .closed_mesh = surface->closed_mesh.data,
                                    .offsets = surface->offsets,
                                    .counts = surface->scan.counts,
                                    .mesh = surface->free_mesh.data,
                                    .vertex_count = size->vertex_count,
                                    .triangle_count = size->triangle_count};
    launch_mark_free_surface(device, get_item_extent(args.triangle_count), &args);
    RN_TRY(scan_mesh_counts(liquid, args.vertex_count, args.triangle_count, size));
    launch_compact_free_surface(device, get_item_extent(item_count), &args);
    return RN_OK;
}

// Converts the positions from cells, and keeps them in f64 too.
static RnStatus compute_precise_positions(const RnLiquid *liquid, RnMesh *mesh) {
    mesh->precise_positions =
        rn_allocate(liquid->model.device->context, 3 * mesh->vertex_count * sizeof(double));
    if (!mesh->precise_positions)
        return RN_NO_MEMORY;
    for (size_t k = 0; k < 3 * mesh->vertex_count; k++) {
        mesh->precise_positions[k] =
            rn_get_domain_coordinate(&liquid->model.domain, (int)(k % 3), mesh->positions[k]);
        mesh->positions[k] = (float)mesh->precise_positions[k];
    }
    return RN_OK;
}

typedef struct ChunkRead {
    RnContext *context;
    float *target;
    size_t word_count;
    bool is_complete;
} ChunkRead;

static void copy_chunk(void *user, const float *words) {
    ChunkRead *read = user;
    if (words)
        rn_copy_in_parallel(read->context, read->target, words, read->word_count * sizeof *words);
    read->is_complete = true;
}

static void read_in_chunks(RnDevice *device, Array source, size_t word_count, float *target) {
    for (size_t first = 0; first < word_count; first += MAX_CHUNK_WORDS) {
        const size_t remaining = word_count - first;
        ChunkRead read = {.context = device->context,
                          .target = target + first,
                          .word_count = remaining < MAX_CHUNK_WORDS ? remaining : MAX_CHUNK_WORDS};
        device->ops->read(device, source, first, read.word_count, copy_chunk, &read);
        while (!read.is_complete)
            rn_poll_device(device, true);
    }
}

static RnStatus read_mesh(const RnLiquid *liquid, Array source, MeshSize size, bool needs_doubles,
                          RnMesh *mesh) {
    RnDevice *device = liquid->model.device;
    const size_t word_count = (size_t)count_mesh_words(size),
                 section_words = 3 * (size_t)size.vertex_count;
    float *words = rn_allocate_uninitialized(device->context, word_count * sizeof *words);
    if (!words)
        return RN_NO_MEMORY;
    read_in_chunks(device, source, word_count, words);
    RnMesh result = {.vertex_count = (size_t)size.vertex_count,
                     .triangle_count = (size_t)size.triangle_count,
                     .positions = words,
                     .normals = words + MESH_NORMALS * section_words,
                     .velocities = words + MESH_VELOCITIES * section_words,
                     .triangles = (uint32_t *)(words + MESH_TRIANGLES * section_words)};
    RnStatus status = rn_get_device_status(device);
    if (status == RN_OK && needs_doubles)
        status = compute_precise_positions(liquid, &result);
    if (status == RN_OK)
        *mesh = result;
    else
        rn_mesh_release(device->context, &result);
    return status;
}

RnStatus rn_extract_liquid_mesh(RnLiquid *liquid, RnMeshOptions options, RnMesh *mesh) {
    RN_TRY(rn_build_liquid_surface(liquid, RN_SURFACE_FOR_MESH));
    const RnLiquidSurface *surface = liquid->surface;
    const MeshFrame frame = make_mesh_frame(liquid, options.needs_doubles);
    ClosedMesh closed;
    RN_TRY(triangulate_surface(liquid, 0, &frame, &closed));
    RN_TRY(correct_volume(liquid, &frame, &closed));
    MeshSize size = closed.size;
    if (size.triangle_count && options.is_free_surface)
        RN_TRY(select_free_surface(liquid, &size));
    if (size.triangle_count)
        return read_mesh(
            liquid, options.is_free_surface ? surface->free_mesh.data : surface->closed_mesh.data,
            size, options.needs_doubles, mesh);
    *mesh = (RnMesh){};
    return RN_OK;
}

void rn_mesh_release(RnContext *context, RnMesh *mesh) {
    if (!context || !mesh)
        return;
    rn_release(context, mesh->positions);
    rn_release(context, mesh->precise_positions);
    *mesh = (RnMesh){0};
}
