// The solids of a flow: their signed distances at the nodes, from which kernels compute the cut
// cells.
#pragma once

#include "device/storage.h"
#include "models/flow/solids/regions.h"
#include "models/flow/solids/walls_kernels.h"
#include "models/model.h"

typedef struct RnFlow RnFlow;

enum { RN_MAX_SOLID_VERTICES = 8192 }; // In the paths of all moving solids.

// Where a solid is on the grid and in the vertex array.
typedef struct RnSolidFootprint {
    Box3 nodes;                   // The bounds of its narrow band; empty if it is dynamic.
    Box3 swept;                   // The same over the last step; empty if it did not move.
    int first_vertex, end_vertex; // `first_vertex` is -1 if it has no path on the device.
} RnSolidFootprint;

typedef struct RnFlowSolids {
    bool is_moving;
    double max_speeds[2];      // Along x and y, over all points of the solids that are not dynamic.
    const RnFlowSolid **items; // By index.
    RnRaster raster;
    RnRegions regions;
    RnSolidFootprint *footprints;
    bool is_on_device; // Whether a kernel rasterizes the moving solids; `raster` then has them at
                       // earlier poses.
    bool is_raster_dirty, are_profiles_dirty; // Since the derived fields were last updated.
    bool has_pending_states; // A dynamic solid was set, and the grid does not have it yet.
    bool has_regions;        // Whether `regions` is up to date.
    Array vertices;
    Field sdf, motion;
    Array table;       // SOLID_WORD_COUNT words for each body.
    float *host_table; // The host copy of `table`.
} RnFlowSolids;

static inline bool rn_has_moving_prescribed_solid(const RnFlowSolids *solids) {
    return solids->max_speeds[0] + solids->max_speeds[1] > 0;
}

// solids.c
void rn_index_solids(RnFlow *flow, const RnFlowSolid *first, int count); // for rn_get_solid
// Both reserve the storage that these bodies need and that is missing; the second also allocates
// it.
[[nodiscard]] RnStatus rn_reserve_solids(RnFlow *flow, const RnFlowSolid *first, int count);
[[nodiscard]] RnStatus rn_allocate_solids(RnFlow *flow, const RnFlowSolid *first, int count);
void rn_rebuild_solids(RnFlow *flow); // From the host state.
void rn_move_solids(RnFlow *flow, double dt);
void rn_release_solids(RnFlow *flow);
Walls rn_get_walls(const RnFlow *flow);
BodyTable rn_get_body_table(const RnFlow *flow);
enum { RN_BOTH_COMPONENTS = 3 };
void rn_convert_cut_faces(RnFlow *flow, int mode, int components, double max_speed);
// Change bodies between the begin and end calls, and rasterize them.
void rn_begin_body_update(RnFlow *flow);
void rn_end_body_update(RnFlow *flow, double time, float prediction); // See PublishBodies.
void rn_upload_body_table(RnFlow *flow, double time);
void rn_compute_fluid_mask(RnFlow *flow, Field mask, bool includes_heated);

// distances.c
void rn_rasterize_solids(RnFlow *flow);       // after any change of the list or the shapes
void rn_rasterize_moved_solids(RnFlow *flow); // in the footprints' swept boxes

// edit.c
[[nodiscard]] RnStatus rn_add_solid(RnFlow *flow, const RnSolid *definition);
[[nodiscard]] RnStatus rn_remove_solid(RnFlow *flow, int index);
[[nodiscard]] RnStatus rn_steer_solid(RnFlow *flow, int index, const RnMotion *motion);
[[nodiscard]] RnStatus rn_set_flow_body(RnModel *model, int index, const RnBody *body);
[[nodiscard]] RnStatus rn_get_solid_motion(const RnFlow *flow, int index, RnMotion *motion);
void rn_finish_solid_edits(RnModel *model);

// sealed_regions.c
[[nodiscard]] RnStatus rn_check_inflows(RnFlow *flow, const RnFlowSolid *first, int count);
void rn_balance_sealed_regions(RnFlow *flow);

// loads.c
void rn_flow_measure_loads(RnModel *model);
void rn_sample_near_solids(RnFlow *flow, const SampleField *request, bool is_pressure,
                           RnExtent extent);
