// Puts the dynamic solids on the grid: their storage, their signed distances and their velocities.
#include "models/flow/flow.h"

#include <math.h>
#include <string.h>

#include "models/flow/solids/solids_kernels.h"

// A block holds whole strips: 16 vectors on a CPU, and one node on a GPU.
enum { CPU_COLUMNS_PER_BLOCK = 16 * RN_MAX_VECTOR_WIDTH, GPU_COLUMNS_PER_BLOCK = 32 };

static_assert(SHAPE_WORD_COUNT % VERTEX_WORD_COUNT == 0);

static BlockMasks get_mask_layout(const RnFlow *flow, int body_count) {
    const int columns = flow->model.device->capabilities.has_parallel_invocations
                            ? GPU_COLUMNS_PER_BLOCK
                            : CPU_COLUMNS_PER_BLOCK;
    return (BlockMasks){.mask_count = rn_ceil_div(body_count, BODIES_PER_MASK),
                        .first_row_block = rn_ceil_div(flow->grid.nx + 1, columns),
                        .columns_per_block = columns};
}

static int count_blocks(const RnFlow *flow) {
    return get_mask_layout(flow, 0).first_row_block +
           rn_ceil_div(flow->grid.ny + 1, ROWS_PER_BLOCK);
}

// Returns the vertex count of the solid's path, and stores the vertices unless `words` is null.
static int build_path(const RnFlow *flow, const RnFlowSolid *solid, float *words) {
    const RnPosedOutline outline = rn_pose_solid(&flow->solids.raster, solid);
    return rn_build_outline_path(&outline, flow->grid, words ? INT32_MAX : 0, words);
}

static RnStatus fit_shapes(RnFlow *flow, size_t word_count) {
    RnFlowDynamics *dynamics = &flow->dynamics;
    RnStorage *storage = &flow->model.storage;
    const size_t capacity = word_count + (storage->allocated_count ? word_count / 2 : 0);
    float *words = rn_allocate(storage->device->context, capacity * sizeof *words);
    if (!words)
        return RN_NO_MEMORY;
    RnStatus status = RN_OK;
    if (dynamics->shape_capacity) {
        status = rn_resize_array(storage, &dynamics->shapes, capacity);
    } else {
        const RnGrid grid = flow->grid;
        rn_reserve_field_with_ghosts(storage, &dynamics->prescribed_sdf, grid.nx, grid.ny, 2,
                                     SDF_GHOST_COUNT);
        rn_reserve_field(storage, &dynamics->deficit, grid.nx, grid.ny, 2, flow->periodic_axes);
        rn_reserve_array(storage, &dynamics->shapes, capacity);
        rn_reserve_array(storage, &dynamics->masks,
                         (uint64_t)count_blocks(flow) *
                             (uint64_t)get_mask_layout(flow, RN_MAX_SOLIDS).mask_count);
        if (storage->allocated_count)
            status = rn_storage_allocate(storage);
    }
    rn_release(storage->device->context, status == RN_OK ? dynamics->host_shapes : words);
    RN_TRY(status);
    dynamics->host_shapes = words;
    dynamics->shape_capacity = capacity;
    rn_upload_dynamic_shapes(flow); // of the current solids, in case the edit fails later
    return RN_OK;
}

RnStatus rn_fit_dynamic_solids(RnFlow *flow, const RnFlowSolid *first, int count) {
    size_t word_count = (size_t)count * SHAPE_WORD_COUNT;
    bool has_dynamic_solid = false;
    for (const RnFlowSolid *solid = first; count-- > 0; solid = rn_get_next_solid(solid)) {
        if (solid->body.type != RN_BODY_DYNAMIC)
            continue;
        has_dynamic_solid = true;
        word_count += (size_t)build_path(flow, solid, nullptr) * VERTEX_WORD_COUNT;
    }
    return has_dynamic_solid && word_count > flow->dynamics.shape_capacity
               ? fit_shapes(flow, word_count)
               : RN_OK;
}

// Stores the perimeter and its polar moment. The grid widens a small body to a circle whose radius
// is one cell.
static void measure_perimeter(const RnFlow *flow, const RnFlowSolid *solid, float *words) {
    const double unit = flow->min_spacing, radius = fmax(solid->radius, unit);
    double length = solid->edge_count ? RN_TAU * unit : RN_TAU * radius;
    double moment = length * (radius * radius + solid->center[0] * solid->center[0] +
                              solid->center[1] * solid->center[1]);
    for (const RnSegment *edge = solid->segments; edge < solid->segments + solid->edge_count;
         edge++) {
        const double *a = edge->from, *b = edge->to;
        const double edge_length = rn_get_length((double[3]){b[0] - a[0], b[1] - a[1]});
        length += edge_length;
        for (int axis = 0; axis < 2; axis++)
            moment += edge_length * (a[axis] * a[axis] + a[axis] * b[axis] + b[axis] * b[axis]) / 3;
    }
    words[SHAPE_PERIMETER] = (float)(length / unit);
    words[SHAPE_POLAR_MOMENT] = (float)(moment / (unit * unit * unit));
}

void rn_upload_dynamic_shapes(RnFlow *flow) {
    RnFlowDynamics *dynamics = &flow->dynamics;
    if (!rn_has_dynamic_bodies(flow))
        return;
    int vertices[2] = {0, flow->model.body_count * SHAPE_WORD_COUNT / VERTEX_WORD_COUNT};
    for (int k = 0; k < flow->model.body_count; k++) {
        const RnFlowSolid *solid = rn_get_solid(flow, k);
        if (solid->body.type != RN_BODY_DYNAMIC)
            continue;
        float *words = dynamics->host_shapes + (ptrdiff_t)k * SHAPE_WORD_COUNT;
        vertices[0] = vertices[1];
        vertices[1] += build_path(
            flow, solid, dynamics->host_shapes + (ptrdiff_t)vertices[0] * VERTEX_WORD_COUNT);
        memcpy(words + SHAPE_FIRST_VERTEX, vertices, sizeof vertices);
        words[SHAPE_OWNER] = rn_get_owner_code(solid, k);
        for (int axis = 0; axis < 2; axis++)
            words[SHAPE_CENTER + axis] = (float)(solid->center[axis] / flow->min_spacing);
        words[SHAPE_RADIUS] = rn_divide_by_spacing(flow, 0, solid->radius);
        measure_perimeter(flow, solid, words);
    }
    rn_write_words(flow->model.device, dynamics->shapes, 0, dynamics->host_shapes,
                   vertices[1] * VERTEX_WORD_COUNT);
}

BodyGrid rn_get_body_grid(const RnFlow *flow) {
    const BodyTable solids = rn_get_body_table(flow);
    const int *node_counts = flow->solids.raster.node_counts;
    return (BodyGrid){.scales = {flow->spacing_ratio[0], flow->spacing_ratio[1]},
                      .periods = {solids.period_x, solids.period_y},
                      .node_counts = {node_counts[0], node_counts[1]}};
}

void rn_rasterize_dynamic_solids(RnFlow *flow) {
    RnDevice *device = flow->model.device;
    const RnFlowDynamics *dynamics = &flow->dynamics;
    const RnBodySet *bodies = &flow->model.bodies;
    const BodyGrid grid = rn_get_body_grid(flow);
    const BlockMasks layout = get_mask_layout(flow, bodies->count);
    launch_bin_bodies(
        device,
        (RnExtent){.x = count_blocks(flow), .y = layout.mask_count, .extra_rows = BODIES_PER_MASK},
        &(BinBodies){.table = bodies->table,
                     .masks = dynamics->masks,
                     .grid = grid,
                     .layout = layout,
                     .body_count = bodies->count,
                     .block_count = count_blocks(flow)});
    launch_rasterize_bodies(device, (RnExtent){.x = grid.node_counts[0], .y = grid.node_counts[1]},
                            &(RasterizeBodies){.table = bodies->table,
                                               .shapes = dynamics->shapes,
                                               .masks = dynamics->masks,
                                               .prescribed_sdf = dynamics->prescribed_sdf,
                                               .sdf = flow->solids.sdf,
                                               .grid = grid,
                                               .layout = layout,
                                               .closed_sides = bodies->world.wall_sides});
}

void rn_publish_dynamic_solids(RnFlow *flow, int velocity_word, float prediction) {
    const RnBodySet *bodies = &flow->model.bodies;
    const double *spacing = flow->grid.spacing;
    launch_publish_bodies(flow->model.device, rn_get_body_lane_extent(bodies->count),
                          &(PublishBodies){.table = bodies->table,
                                           .solids = flow->solids.table,
                                           .grid = rn_get_body_grid(flow),
                                           .body_count = bodies->count,
                                           .velocity_word = velocity_word,
                                           .prediction = prediction,
                                           .unit = (float)flow->min_spacing,
                                           .spacing = {(float)spacing[0], (float)spacing[1]}});
}

void rn_update_wall_velocity(RnFlow *flow, Field velocity) {
    launch_update_wall_velocity(flow->model.device, rn_get_face_extent(flow),
                                &(UpdateWallVelocity){.sdf = flow->solids.sdf,
                                                      .solids = rn_get_body_table(flow),
                                                      .motion = flow->solids.motion,
                                                      .velocity = velocity});
}
