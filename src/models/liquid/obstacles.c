// Moves the solids, and keeps the narrow-band signed distances of solids and drains up to date.
//
// The host rasterizes what never moves, in f64. Once any is not static, a kernel rasterizes
// all of them from their poses, so that the distances do not depend on the history of the motion.
// With dynamic solids, bodies/raster.c does so.
#include "models/liquid/liquid.h"

#include <math.h>

#include "bodies/vector_table.h"
#include "models/liquid/bodies/raster.h"
#include "models/liquid/obstacles_kernels.h"

enum { NODES_PER_SLAB = 32768 };

const RnForm *rn_get_grid_form(const RnLiquid *liquid, int index) {
    const RnLiquidObject *object = rn_get_object(liquid, index);
    return &object->def->grid_forms[object->may_rotate];
}

static int count_samples(const RnLiquid *liquid, int index) {
    return (int)rn_get_grid_form(liquid, index)->distances.count;
}

static const float EMPTY_VALUES[SDF_CHANNEL_COUNT] = {
    [SDF_DISTANCE] = 4, [SDF_OWNER] = -1, [SDF_DRAIN_DISTANCE] = 4};
static const float FULLY_OPEN[OPEN_CHANNEL_COUNT] = {1, 1, 1, 1};

// A slab has at least one layer.
static int count_slab_nodes(const RnLiquid *liquid) {
    const int *cells = liquid->grid.cells, layer_nodes = (cells[0] + 1) * (cells[1] + 1);
    return layer_nodes * rn_max_int(1, rn_min_int(NODES_PER_SLAB / layer_nodes, cells[2] / 3));
}

uint64_t rn_count_sdf_staging_words(const RnLiquid *liquid) {
    return rn_count_obstacles(liquid) ? (uint64_t)count_slab_nodes(liquid) * SDF_CHANNEL_COUNT : 0;
}

// An array that an edit enlarges gets room for further edits.
static RnStatus fit_array(RnStorage *storage, Array *array, uint64_t *capacity,
                          uint64_t word_count) {
    if (word_count <= *capacity)
        return RN_OK;
    word_count += *capacity / 4;
    if (*capacity)
        RN_TRY(rn_resize_array(storage, array, word_count));
    else
        rn_reserve_array(storage, array, word_count);
    if (storage->allocated_count)
        RN_TRY(rn_storage_allocate(storage));
    *capacity = word_count;
    return RN_OK;
}

RnStatus rn_fit_obstacle_array(RnStorage *storage, RnObstacleArray *array, uint64_t word_count) {
    return fit_array(storage, &array->array, &array->capacity, word_count);
}

TileRange rn_get_tile_range(Box3 nodes) {
    TileRange tiles;
    for (int axis = 0; axis < 3; axis++) {
        const int size = (int[]){TILE_WIDTH, TILE_HEIGHT, TILE_DEPTH}[axis];
        tiles.first[axis] = nodes.first[axis] / size;
        tiles.counts[axis] = rn_ceil_div(nodes.end[axis], size) - tiles.first[axis];
    }
    return tiles;
}

RnExtent rn_get_tile_extent(TileRange tiles, int shared_words) {
    return (RnExtent){.x = tiles.counts[0] * tiles.counts[1] * tiles.counts[2],
                      .shared_words = shared_words,
                      .workgroup_size = 2 * TILE_LAYER_NODES};
}

RnStatus rn_fit_obstacle_storage(RnLiquid *liquid) {
    RnModel *model = &liquid->model;
    RnLiquidObstacles *obstacles = &liquid->obstacles;
    if (!rn_count_obstacles(liquid))
        return RN_OK;
    RN_TRY(rn_fit_particle_scratch(&liquid->particles, rn_count_sdf_staging_words(liquid)));
    if (!liquid->sdf_staging) {
        liquid->sdf_staging = rn_arena_allocate(model->device->context, &model->arena,
                                                rn_count_sdf_staging_words(liquid) * sizeof(float));
        if (!liquid->sdf_staging)
            return RN_NO_MEMORY;
        rn_reserve_workgroups(&model->storage, rn_get_tile_extent((TileRange){.counts = {1, 1, 1}},
                                                                  CUT_CELL_SHARED_WORDS));
    }
    RN_TRY(rn_fit_state_field(&liquid->blocks, &liquid->sdf,
                              liquid->def.drains.count ? SDF_CHANNEL_COUNT : SDF_DRAIN_DISTANCE,
                              EMPTY_VALUES));
    if (liquid->def.solids.count)
        RN_TRY(rn_fit_state_field(&liquid->blocks, &liquid->open_fractions, OPEN_CHANNEL_COUNT,
                                  FULLY_OPEN));
    uint64_t sample_count = 1;
    for (int k = 0; k < rn_count_obstacles(liquid); k++)
        sample_count += (uint64_t)count_samples(liquid, k);
    RN_TRY(rn_fit_obstacle_array(&model->storage, &obstacles->samples, sample_count));
    RN_TRY(rn_fit_obstacle_array(&model->storage, &obstacles->surfaces,
                                 rn_count_surface_words(liquid)));
    RN_TRY(rn_fit_obstacle_array(&model->storage, &obstacles->materials,
                                 rn_count_material_words(liquid) +
                                     rn_count_picture_box_words(liquid)));
    if (rn_has_dynamic_solids(liquid))
        RN_TRY(rn_fit_raster_storage(liquid));
    return fit_array(&model->storage, &model->loads, &obstacles->load_capacity,
                     rn_count_load_words(liquid));
}

void rn_get_obstacle_pivot(const RnLiquid *liquid, int index, double pivot[3]) {
    const RnLiquidObject *object = rn_get_object(liquid, index);
    for (int axis = 0; axis < 3; axis++)
        pivot[axis] = object->def->pivot[axis] + object->body.translation[axis];
}

// The rotation about the pivot also displaces the form's center.
static RnPosedForm pose_form(const RnLiquidObject *object, const RnForm *form) {
    double arm[3], rotated_arm[3], translation[3];
    rn_get_form_center(form, arm);
    for (int axis = 0; axis < 3; axis++)
        rotated_arm[axis] = arm[axis] -= object->def->pivot[axis];
    rn_rotate_vector(object->body.orientation, rotated_arm);
    for (int axis = 0; axis < 3; axis++)
        translation[axis] = object->body.translation[axis] + (rotated_arm[axis] - arm[axis]);
    return rn_pose_form(form, translation, object->body.orientation);
}

RnPosedForm rn_get_exact_obstacle_form(const RnLiquid *liquid, int index) {
    const RnLiquidObject *object = rn_get_object(liquid, index);
    return pose_form(object, &object->def->solid.form);
}

RnPosedForm rn_extend_through_sides(const RnLiquid *liquid, RnPosedForm posed, int sides,
                                    double distance) {
    for (int side = 0; side < 6 && posed.form->type == RN_FORM_BOX; side++) {
        const int axis = side / 2;
        const double sign = side % 2 ? 1 : -1,
                     wall = liquid->def.origin[axis] + side % 2 * liquid->def.size[axis];
        const double overhang = sign * (posed.center[axis] - wall) + posed.half_extents[axis];
        if (sides >> side & 1 && posed.axes[axis][axis] == 1 &&
            overhang > -SNAP_DISTANCE * liquid->max_spacing &&
            overhang < 2 * posed.half_extents[axis]) {
            posed.center[axis] += sign * distance;
            posed.half_extents[axis] += distance;
        }
    }
    rn_update_form_bounds(&posed);
    return posed;
}

// A face on the domain's boundary does not bound the liquid, so it is moved out of the narrow band.
RnPosedForm rn_get_obstacle_form(const RnLiquid *liquid, int index) {
    RnPosedForm posed = pose_form(rn_get_object(liquid, index), rn_get_grid_form(liquid, index));
    rn_thicken_form(&posed, liquid->spacing);
    return rn_extend_through_sides(liquid, posed, RN_ALL_SIDES,
                                   MAX_SDF_DISTANCE * liquid->max_spacing);
}

Box3 rn_get_obstacle_box(const RnLiquid *liquid, int index, double margin) {
    const RnPosedForm posed = rn_get_obstacle_form(liquid, index);
    return rn_compute_index_box(liquid, posed.low, posed.high, MAX_SDF_DISTANCE + 1 + margin);
}

// ---- Rasterization on the host ----

// Merges a solid or a drain into the staged slab.
static void stage_form(const RnLiquid *liquid, int index, Box3 slab) {
    const bool is_drain = index >= liquid->def.solids.count;
    const RnPosedForm posed = rn_get_obstacle_form(liquid, index);
    const Box3 box = rn_intersect_boxes(slab, rn_get_obstacle_box(liquid, index, 0));
    const double *origin = liquid->def.origin, *h = liquid->spacing;
    const ptrdiff_t width = slab.end[0] - slab.first[0], height = slab.end[1] - slab.first[1];
    for (int k = box.first[2]; k < box.end[2]; k++) {
        for (int j = box.first[1]; j < box.end[1]; j++) {
            const ptrdiff_t row = j - slab.first[1] + (k - slab.first[2]) * height;
            for (int i = box.first[0]; i < box.end[0]; i++) {
                float *node =
                    liquid->sdf_staging + row * width * SDF_CHANNEL_COUNT + (i - slab.first[0]);
                float *nearest = node + width * (is_drain ? SDF_DRAIN_DISTANCE : SDF_DISTANCE);
                const double point[3] = {origin[0] + i * h[0], origin[1] + j * h[1],
                                         origin[2] + k * h[2]};
                const float distance =
                    fmaxf((float)(rn_get_form_distance(&posed, point) / liquid->max_spacing),
                          -MAX_SDF_DISTANCE);
                if (distance >= *nearest)
                    continue;
                *nearest = fabsf(distance) < SNAP_DISTANCE ? -0.1f * SNAP_DISTANCE : distance;
                if (!is_drain)
                    node[width * SDF_OWNER] = (float)index;
            }
        }
    }
}

static void rasterize_on_host(RnLiquid *liquid, Box3 box) {
    const int layer_nodes = (box.end[0] - box.first[0]) * (box.end[1] - box.first[1]),
              layer_count = count_slab_nodes(liquid) / rn_max_int(layer_nodes, 1);
    for (Box3 slab = box; slab.first[2] < box.end[2]; slab.first[2] += layer_count) {
        slab.end[2] = rn_min_int(slab.first[2] + layer_count, box.end[2]);
        const RnExtent extent = rn_get_box_extent(slab);
        for (ptrdiff_t run = 0; run < (ptrdiff_t)extent.y * SDF_CHANNEL_COUNT; run++)
            for (int i = 0; i < extent.x; i++)
                liquid->sdf_staging[run * extent.x + i] = EMPTY_VALUES[run % SDF_CHANNEL_COUNT];
        for (int k = 0; k < rn_count_obstacles(liquid); k++)
            stage_form(liquid, k, slab);
        rn_write_words(liquid->model.device, liquid->particles.scratch, 0, liquid->sdf_staging,
                       extent.x * extent.y * SDF_CHANNEL_COUNT);
        launch_unpack_sdf(liquid->model.device, extent,
                          &(UnpackSdf){.grid = liquid->grid,
                                       .packed = liquid->particles.scratch,
                                       .sdf = liquid->sdf,
                                       .box = slab});
    }
}

// ---- Rasterization on the device ----

// One launch for each obstacle near the box, with its pose as the arguments. The first discards the
// box's previous values.
static void rasterize_on_device(RnLiquid *liquid, Box3 box) {
    RasterizeObstacle args = {.grid = liquid->grid,
                              .samples = liquid->obstacles.samples.array,
                              .sdf = liquid->sdf,
                              .discards_previous = true};
    for (int k = 0, first_sample = 0; k < rn_count_obstacles(liquid);
         first_sample += count_samples(liquid, k++)) {
        const Box3 band = rn_get_obstacle_box(liquid, k, 0),
                   overlap = rn_intersect_boxes(box, band);
        if (rn_is_box_empty(overlap))
            continue;
        const RnBody *body = &rn_get_object(liquid, k)->body;
        const RnPosedForm posed = rn_get_obstacle_form(liquid, k);
        double reference[3], arm[3];
        rn_get_obstacle_pivot(liquid, k, arm);
        for (int axis = 0; axis < 3; axis++) {
            args.reference[axis] = band.first[axis];
            reference[axis] = liquid->def.origin[axis] + band.first[axis] * liquid->spacing[axis];
            arm[axis] = reference[axis] - arm[axis];
        }
        for (int axis = 0; axis < 3; axis++)
            args.velocity[axis] =
                (float)(body->linear_velocity[axis] +
                        rn_get_cross_component(body->angular_velocity, arm, axis));
        args.spin = rn_scale_to_float3(body->angular_velocity, liquid->max_spacing);
        args.form = rn_make_form_sdf(&posed, reference, liquid->max_spacing);
        args.form.first_sample = first_sample;
        args.owner = (float)k;
        args.is_drain = k >= liquid->def.solids.count;
        args.box = args.discards_previous ? box : overlap;
        launch_rasterize_obstacle(liquid->model.device, rn_get_box_extent(args.box), &args);
        args.discards_previous = false;
    }
}

void rn_update_cut_cells(const RnLiquid *liquid, TileRange tiles, ObstacleBins bins) {
    launch_compute_cut_cells(liquid->model.device, rn_get_tile_extent(tiles, CUT_CELL_SHARED_WORDS),
                             &(ComputeCutCells){.grid = liquid->grid,
                                                .tiles = tiles,
                                                .bins = bins,
                                                .sdf = liquid->sdf,
                                                .open_fractions = liquid->open_fractions});
}

static void update_cut_cells_in_box(const RnLiquid *liquid, Box3 box) {
    if (liquid->def.solids.count)
        rn_update_cut_cells(liquid, rn_get_tile_range(box),
                            (ObstacleBins){.values = liquid->null_field.data});
}

static void rasterize_region(RnLiquid *liquid, const RnDirtyRegion *region) {
    for (int k = 0; k < region->count; k++)
        rasterize_on_device(liquid, region->boxes[k]);
    for (int k = 0; k < region->count; k++)
        update_cut_cells_in_box(liquid, region->boxes[k]);
}

static void clear_edits(RnLiquidObstacles *obstacles) {
    obstacles->is_list_outdated = obstacles->are_poses_outdated = false;
    obstacles->moved_region.count = 0;
}

void rn_rasterize_obstacles(RnLiquid *liquid) {
    const int count = rn_count_obstacles(liquid);
    bool is_moving = false;
    Box3 box = {};
    for (int k = 0; k < count; k++) {
        RnLiquidObject *object = rn_get_object(liquid, k);
        object->raster_index = k;
        is_moving = is_moving || object->body.type != RN_BODY_STATIC;
        box = rn_merge_boxes(box, rn_get_obstacle_box(liquid, k, 0));
    }
    liquid->obstacles.are_on_device = is_moving;
    clear_edits(&liquid->obstacles);
    if (liquid->sdf.channels)
        rn_clear_sparse_field(&liquid->blocks, &liquid->sdf);
    if (!count)
        return;
    if (liquid->def.solids.count)
        rn_clear_sparse_field(&liquid->blocks, &liquid->open_fractions);
    rn_upload_surfaces(liquid);
    rn_upload_materials(liquid);
    for (int k = 0, first = 0; k < count && is_moving; first += count_samples(liquid, k++))
        if (count_samples(liquid, k))
            rn_write_words(liquid->model.device, liquid->obstacles.samples.array, (size_t)first,
                           rn_get_grid_form(liquid, k)->distances.values, count_samples(liquid, k));
    if (rn_has_dynamic_solids(liquid)) {
        rn_derive_body_words(&liquid->model.bodies, 0, liquid->def.solids.count);
        rn_rasterize_tiles(liquid, RN_RASTER_ALL);
        return;
    }
    if (is_moving)
        rasterize_on_device(liquid, box);
    else
        rasterize_on_host(liquid, box);
    update_cut_cells_in_box(liquid, box);
}

void rn_rasterize_edited_obstacles(RnModel *model) {
    RnLiquid *liquid = (RnLiquid *)model;
    RnLiquidObstacles *obstacles = &liquid->obstacles;
    if (obstacles->is_list_outdated)
        rn_rasterize_obstacles(liquid);
    if (!obstacles->are_poses_outdated)
        return;
    for (int k = 0; k < rn_count_obstacles(liquid); k++)
        rn_get_object(liquid, k)->raster_index = k;
    if (rn_has_dynamic_solids(liquid)) {
        rn_derive_body_words(&model->bodies, 0, liquid->def.solids.count);
        rn_rasterize_tiles(liquid, RN_RASTER_EDITED);
    } else {
        rasterize_region(liquid, &obstacles->moved_region);
    }
    clear_edits(obstacles);
}

// ---- Motion ----

static double bound_speed(const RnLiquidObject *object, double from, double to) {
    const RnBody *body = &object->body;
    const RnMotionScript *script = &object->def->script;
    if (body->type == RN_BODY_STATIC ||
        (body->type == RN_BODY_DYNAMIC && from > object->steer_time))
        return 0;
    if (body->is_steered)
        return rn_get_length(body->target_velocity) +
               object->def->radius * rn_get_length(body->angular_velocity);
    return rn_bound_vector_length(script->velocity, from, to) +
           rn_bound_vector_slope(script->path, from, to) +
           object->def->radius * rn_bound_vector_length(script->spin, from, to);
}

double rn_get_max_solid_speed(const RnLiquid *liquid, double duration) {
    const double time = liquid->model.time;
    double max_speed = 0;
    for (int k = 0; k < rn_count_obstacles(liquid); k++)
        max_speed = fmax(max_speed, bound_speed(rn_get_object(liquid, k), time, time + duration));
    return max_speed;
}

bool rn_move_obstacles(RnLiquid *liquid, double dt) {
    RnModel *model = &liquid->model;
    const bool has_dynamic_solids = rn_has_dynamic_solids(liquid);
    RnDirtyRegion dirty = {0};
    for (int k = 0; k < rn_count_obstacles(liquid) && !model->device->is_dry_run; k++) {
        RnLiquidObject *object = rn_get_object(liquid, k);
        if (object->body.type != RN_BODY_KINEMATIC)
            continue;
        const Box3 previous = rn_get_obstacle_box(liquid, k, 0);
        if (!rn_advance_body(&object->body, &object->def->script, model->time, model->time + dt))
            continue;
        if (!has_dynamic_solids)
            rn_add_dirty_box(&dirty, rn_merge_boxes(previous, rn_get_obstacle_box(liquid, k, 0)));
        else if (k < liquid->def.solids.count)
            rn_write_body_state(&model->bodies, k, &object->body);
    }
    if (!has_dynamic_solids) {
        rasterize_region(liquid, &dirty);
        return dirty.count > 0;
    }
    rn_integrate_body_poses(&model->bodies, dt);
    rn_rasterize_tiles(liquid, RN_RASTER_STEPPED);
    return true;
}
