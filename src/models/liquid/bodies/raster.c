#include "models/liquid/bodies/raster.h"

#include "models/liquid/bodies/raster_kernels.h"
#include "models/liquid/view/view_kernels.h"

static_assert(sizeof(ObstacleShape) == SHAPE_WORD_COUNT * sizeof(float) &&
              offsetof(ObstacleShape, form.sample_scale) == SHAPE_SAMPLE_SCALE * sizeof(float) &&
              (int)OBSTACLE_STATIC == RN_BODY_STATIC && (int)OBSTACLE_DYNAMIC == RN_BODY_DYNAMIC &&
              TILE_HEIGHT == TILE_DEPTH && EMPTY_BAND_FIRST > 2 * RN_MAX_LIQUID_SHAPES);

enum { SHAPES_PER_UPLOAD = 64 };

// An odd number of cache lines, so that an obstacle's words do not share a cache set.
static int get_placement_pitch(const RnLiquid *liquid) {
    return rn_round_up(rn_count_obstacles(liquid), 2 * RN_MAX_VECTOR_WIDTH) + RN_MAX_VECTOR_WIDTH;
}

static TileRange get_all_tiles(const RnLiquid *liquid) {
    const int *cells = liquid->grid.cells;
    return rn_get_tile_range((Box3){.end = {cells[0] + 1, cells[1] + 1, cells[2] + 1}});
}

static ObstacleBins get_bins(const RnLiquid *liquid) {
    const TileRange tiles = get_all_tiles(liquid);
    const int slab_count =
        rn_max_int(tiles.counts[0], rn_max_int(liquid->grid.cells[1] + 1, tiles.counts[2]));
    return (ObstacleBins){.values = liquid->obstacles.bins.array,
                          .word_count = rn_ceil_div(rn_count_obstacles(liquid), OBSTACLES_PER_WORD),
                          .pitch = rn_round_up(slab_count, RN_MAX_VECTOR_WIDTH)};
}

static RnExtent get_bin_extent(ObstacleBins bins) {
    return (RnExtent){.x = bins.pitch,
                      .y = BINS_AXIS_COUNT * BINS_SET_COUNT * bins.word_count,
                      .extra_rows = OBSTACLES_PER_WORD / 4};
}

static RnExtent get_raster_extent(const RnLiquid *liquid) {
    RnExtent extent = rn_get_tile_extent(get_all_tiles(liquid), 2 * TILE_NODES);
    extent.workgroup_size = TILE_LAYER_NODES;
    return extent;
}

RnStatus rn_fit_raster_storage(RnLiquid *liquid) {
    static_assert(2 * TILE_NODES <= CUT_CELL_SHARED_WORDS, "the cut cells reserve the memory");
    RnStorage *storage = &liquid->model.storage;
    RnLiquidObstacles *obstacles = &liquid->obstacles;
    const RnExtent bins = get_bin_extent(get_bins(liquid));
    RN_TRY(rn_fit_obstacle_array(storage, &obstacles->shapes,
                                 (uint64_t)rn_count_obstacles(liquid) * SHAPE_WORD_COUNT));
    RN_TRY(rn_fit_obstacle_array(storage, &obstacles->placements,
                                 (uint64_t)get_placement_pitch(liquid) * PLACEMENT_PLANE_COUNT));
    return rn_fit_obstacle_array(storage, &obstacles->bins, (uint64_t)bins.x * (uint64_t)bins.y);
}

// ---- Shapes ----

// The sides of the domain to which the locks keep a dynamic solid's faces parallel, at a constant
// distance.
static int find_sliding_sides(const RnLiquidObject *solid) {
    const uint32_t locks = solid->def->solid.dynamics.locked_axes;
    int sides = 0;
    for (int axis = 0; axis < 3; axis++) {
        const int first = (axis + 1) % 3, second = (axis + 2) % 3;
        const uint32_t required = (uint32_t)(RN_LOCK_X << axis | RN_LOCK_ROTATION_X << first |
                                             RN_LOCK_ROTATION_X << second);
        const double *tilt = solid->body.orientation.xyz;
        if ((locks & required) == required && tilt[first] == 0 && tilt[second] == 0)
            sides |= 3 << 2 * axis;
    }
    return sides;
}

static ObstacleShape describe_dynamic_solid(const RnLiquid *liquid, int index) {
    const RnLiquidObject *solid = rn_get_object(liquid, index);
    double pivot[3];
    rn_get_obstacle_pivot(liquid, index, pivot);
    const RnPosedForm posed =
        rn_extend_through_sides(liquid,
                                rn_pose_form(rn_get_grid_form(liquid, index),
                                             solid->body.translation, (RnQuaternion){.w = 1}),
                                find_sliding_sides(solid), MAX_SDF_DISTANCE * liquid->max_spacing);
    return (ObstacleShape){.form = rn_make_form_sdf(&posed, pivot, liquid->max_spacing),
                           .type = OBSTACLE_DYNAMIC};
}

static ObstacleShape describe_obstacle(const RnLiquid *liquid, int index) {
    const int type = rn_get_object(liquid, index)->body.type;
    if (type == RN_BODY_DYNAMIC)
        return describe_dynamic_solid(liquid, index);
    const RnPosedForm posed = rn_get_obstacle_form(liquid, index);
    const Box3 band = rn_get_obstacle_box(liquid, index, 0);
    double reference[3];
    for (int axis = 0; axis < 3; axis++)
        reference[axis] = liquid->def.origin[axis] + band.first[axis] * liquid->spacing[axis];
    return (ObstacleShape){rn_make_form_sdf(&posed, reference, liquid->max_spacing), band, type};
}

static bool is_shape_outdated(const RnLiquid *liquid, int index, RnRasterScope scope) {
    const int type = rn_get_object(liquid, index)->body.type;
    return scope == RN_RASTER_ALL || type == RN_BODY_KINEMATIC ||
           (scope == RN_RASTER_EDITED && type == RN_BODY_DYNAMIC);
}

// Consecutive shapes share an upload.
static void upload_shapes(const RnLiquid *liquid, RnRasterScope scope) {
    ObstacleShape shapes[SHAPES_PER_UPLOAD];
    const int count = rn_count_obstacles(liquid);
    for (int k = 0, first_sample = 0, staged_count = 0; k < count; k++) {
        if (is_shape_outdated(liquid, k, scope)) {
            shapes[staged_count] = describe_obstacle(liquid, k);
            shapes[staged_count++].form.first_sample = first_sample;
            if (staged_count == SHAPES_PER_UPLOAD || k + 1 == count ||
                !is_shape_outdated(liquid, k + 1, scope)) {
                rn_write_words(liquid->model.device, liquid->obstacles.shapes.array,
                               (size_t)(k + 1 - staged_count) * SHAPE_WORD_COUNT, shapes,
                               staged_count * SHAPE_WORD_COUNT);
                staged_count = 0;
            }
        }
        first_sample += (int)rn_get_grid_form(liquid, k)->distances.count;
    }
}

// ---- Launches ----

static SolidVelocities get_solid_velocities(const RnLiquid *liquid) {
    return (SolidVelocities){liquid->model.bodies.table, (float)liquid->max_spacing};
}

void rn_rasterize_tiles(RnLiquid *liquid, RnRasterScope scope) {
    RnDevice *device = liquid->model.device;
    const RnLiquidObstacles *obstacles = &liquid->obstacles;
    const int count = rn_count_obstacles(liquid), pitch = get_placement_pitch(liquid);
    const ObstacleBins bins = get_bins(liquid);
    if (!device->is_dry_run)
        upload_shapes(liquid, scope);
    launch_place_obstacles(device, (RnExtent){.x = count, .y = 1},
                           &(PlaceObstacles){.grid = liquid->grid,
                                             .shapes = obstacles->shapes.array,
                                             .table = liquid->model.bodies.table,
                                             .placements = obstacles->placements.array,
                                             .pitch = pitch,
                                             .solid_count = liquid->def.solids.count,
                                             .count = count,
                                             .is_first = scope == RN_RASTER_ALL});
    launch_bin_obstacles(device, get_bin_extent(bins),
                         &(BinObstacles){.placements = obstacles->placements.array,
                                         .bins = bins.values,
                                         .placement_pitch = pitch,
                                         .bin_pitch = bins.pitch,
                                         .count = count,
                                         .word_count = bins.word_count});
    launch_rasterize_tiles(device, get_raster_extent(liquid),
                           &(RasterizeTiles){.grid = liquid->grid,
                                             .tiles = get_all_tiles(liquid),
                                             .bins = bins,
                                             .velocities = get_solid_velocities(liquid),
                                             .shapes = obstacles->shapes.array,
                                             .placements = obstacles->placements.array,
                                             .samples = obstacles->samples.array,
                                             .sdf = liquid->sdf,
                                             .placement_pitch = pitch,
                                             .solid_count = liquid->def.solids.count});
    rn_update_cut_cells(liquid, get_all_tiles(liquid), bins);
}

void rn_update_solid_velocities(const RnLiquid *liquid) {
    RnExtent extent = rn_get_tile_extent(get_all_tiles(liquid), 1);
    extent.extra_rows = TILE_NODES;
    launch_update_solid_velocities(
        liquid->model.device, extent,
        &(UpdateSolidVelocities){.grid = liquid->grid,
                                 .tiles = get_all_tiles(liquid),
                                 .bins = get_bins(liquid),
                                 .velocities = get_solid_velocities(liquid),
                                 .sdf = liquid->sdf});
}

uint64_t rn_count_picture_box_words(const RnLiquid *liquid) {
    return rn_has_dynamic_solids(liquid) ? (uint64_t)liquid->def.solids.count * BOX_WORDS : 0;
}

void rn_store_picture_boxes(const RnLiquid *liquid) {
    const RnLiquidObstacles *obstacles = &liquid->obstacles;
    if (rn_has_dynamic_solids(liquid))
        launch_store_picture_boxes(
            liquid->model.device, (RnExtent){.x = liquid->def.solids.count, .y = 1},
            &(StorePictureBoxes){.grid = liquid->grid,
                                 .shapes = obstacles->shapes.array,
                                 .placements = obstacles->placements.array,
                                 .materials = obstacles->materials.array,
                                 .pitch = get_placement_pitch(liquid),
                                 .count = liquid->def.solids.count,
                                 .first_word = (int)rn_count_material_words(liquid)});
}
