// The liquid's solids and drains.
#pragma once

#include "bodies/body.h"
#include "bodies/dirty_region.h"
#include "geometry/forms.h"
#include "models/liquid/state_kernels.h"
#include "models/liquid/tiles_kernels.h"
#include "models/model.h"

typedef struct RnLiquid RnLiquid;

enum { RN_ALL_SIDES = 63 };

typedef struct RnObstacleArray {
    Array array;
    uint64_t capacity; // in words
} RnObstacleArray;

typedef struct RnLiquidObstacles {
    RnObstacleArray samples;   // The sampled distances of the solids and drains, in order.
    RnObstacleArray surfaces;  // The surface elements of the thin solids, in order.
    RnObstacleArray materials; // MATERIAL_WORDS for each solid, if any has a material or a color.
    RnObstacleArray shapes, placements, bins; // With dynamic solids; see bodies/raster_kernels.h.
    uint64_t load_capacity;                   // in words
    bool are_on_device;                       // Whether a kernel rasterizes them.

    // What the edits since the last rasterization have changed.
    bool is_list_outdated, are_poses_outdated;
    RnDirtyRegion moved_region; // without dynamic solids
} RnLiquidObstacles;

// The contents are lost if the array grows.
[[nodiscard]] RnStatus rn_fit_obstacle_array(RnStorage *storage, RnObstacleArray *array,
                                             uint64_t word_count);

// Reserves the storage of the current solids and drains or, once that is allocated, enlarges it.
// They must then be rasterized, also after a failure.
[[nodiscard]] RnStatus rn_fit_obstacle_storage(RnLiquid *liquid);
uint64_t rn_count_sdf_staging_words(const RnLiquid *liquid); // uploaded through particles.scratch

// Moves each face of an axis-aligned box that reaches one of `sides`, a bit mask of the domain's
// sides, outwards by twice `distance`, in m.
RnPosedForm rn_extend_through_sides(const RnLiquid *liquid, RnPosedForm posed, int sides,
                                    double distance);
// In these, the drains' indices follow the solids'. The first form is the definition's and the
// second the rasterized one, both at the current pose. The box has the nodes within `margin` cells
// of the narrow band. The host's pose of a dynamic solid is the one that was last set.
RnPosedForm rn_get_exact_obstacle_form(const RnLiquid *liquid, int index);
RnPosedForm rn_get_obstacle_form(const RnLiquid *liquid, int index);
Box3 rn_get_obstacle_box(const RnLiquid *liquid, int index, double margin);
const RnForm *rn_get_grid_form(const RnLiquid *liquid, int index); // at the definition's pose
void rn_get_obstacle_pivot(const RnLiquid *liquid, int index, double pivot[3]); // m

// An upper bound, in m/s, over the next `duration` and all points of the solids and drains. A
// dynamic solid counts only with a velocity that it has just been given.
double rn_get_max_solid_speed(const RnLiquid *liquid, double duration);

void rn_rasterize_obstacles(RnLiquid *liquid);       // all of them
void rn_rasterize_edited_obstacles(RnModel *model);  // what the edits have outdated, if anything
bool rn_move_obstacles(RnLiquid *liquid, double dt); // returns whether any may have moved

TileRange rn_get_tile_range(Box3 nodes);
RnExtent rn_get_tile_extent(TileRange tiles, int shared_words);
void rn_update_cut_cells(const RnLiquid *liquid, TileRange tiles, ObstacleBins bins);

// loads.c
uint64_t rn_count_load_words(const RnLiquid *liquid);
uint64_t rn_count_surface_words(const RnLiquid *liquid);
void rn_upload_surfaces(const RnLiquid *liquid);
void rn_measure_obstacle_loads(RnModel *model);

// view/materials.c
uint64_t rn_count_material_words(const RnLiquid *liquid); // 0 if every solid has the default
void rn_upload_materials(const RnLiquid *liquid);
