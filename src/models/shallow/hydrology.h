// Roughness, rain, infiltration and flood maps of the shallow-water model.
#pragma once

#include "models/model.h"
#include "models/shallow/rain_kernels.h"

typedef struct RnShallow RnShallow;

// The routing of rain from roofs, which are the solid cells that are not NODATA.
typedef struct RnRunoff {
    RnStorage storage; // allocated once there are both rain and roofs
    // What each open cell receives: a roof area in cells if the rain is uniform, and otherwise an
    // intensity for each of the rain's planes.
    Field planes;
    double max_catchment; // in cells
    int64_t roof_cell_count;
    uint32_t *route; // for gridded rain: the cells that the runoff crosses, in order
    size_t route_length;
} RnRunoff;

// The rain of one step. The depth so far is the sum of each plane's intensities times its weight.
typedef struct RnRainIncrement {
    double before[RAIN_PLANE_COUNT], after[RAIN_PLANE_COUNT]; // weights; m for uniform rain
    double volume;                                            // m3
} RnRainIncrement;

// Rain from a raster or a series. The planes are a cache, and not state.
typedef struct RnGriddedRain {
    Field planes; // mm/h; no channel for uniform rain, one for a raster and two for a series
    int frame_indices[RAIN_PLANE_COUNT];     // -1 if a plane holds no frame
    double intensity_sums[RAIN_PLANE_COUNT]; // mm/h, over the cells that receive them
    double max_intensities[RAIN_PLANE_COUNT], max_raster_intensity; // mm/h
    RnRainIncrement increment;                                      // of the prepared step
    bool is_series_retained;
} RnGriddedRain;

typedef struct RnInfiltration {
    Field soil;    // the cumulative infiltration, then the parameters that are rasters
    Field volumes; // for each column of each block: a compensated sum of the depths removed
    SoilParameter parameters[SOIL_PARAMETER_COUNT];
} RnInfiltration;

// The maximum level is the bed plus the maximum depth, until the bed changes during a run.
typedef struct RnLevelMap {
    RnStorage storage; // allocated by that change
    Field levels;      // until then a view of another map, so that a snapshot keeps its size
} RnLevelMap;

// roughness.c
[[nodiscard]] RnStatus rn_validate_roughness(const RnShallow *shallow);
void rn_register_roughness_fields(RnShallow *shallow);
void rn_upload_roughness(RnShallow *shallow, float *scratch); // `scratch` is [ny, nx]

// runoff.c. On failure the model is unchanged.
[[nodiscard]] RnStatus rn_update_runoff(RnShallow *shallow, const uint8_t *solid);
// Replaces the intensities [ny, nx] by the runoff that each open cell receives from the roofs.
[[nodiscard]] RnStatus rn_route_runoff(const RnShallow *shallow, float *intensities);
void rn_release_runoff(RnShallow *shallow);

// gridded_rain.c
[[nodiscard]] RnStatus rn_plan_gridded_rain(RnShallow *shallow);
double rn_get_max_gridded_intensity(const RnShallow *shallow); // mm/h, of the frames so far
// The longest adaptive step for which that bound holds, which ends just after the frames read so
// far.
double rn_get_max_series_step(const RnShallow *shallow);
[[nodiscard]] RnStatus rn_prepare_gridded_rain(RnModel *model, double dt);
void rn_invalidate_rain_planes(RnShallow *shallow);
void rn_release_rain_series(RnShallow *shallow);

// rain.c. Adds the rain of the step from `start_time`, and removes its infiltration.
void rn_apply_rain_and_infiltration(RnShallow *shallow, double start_time, double dt);

// infiltration.c
[[nodiscard]] RnStatus rn_plan_infiltration(RnShallow *shallow);
void rn_upload_soil(RnShallow *shallow, float *scratch); // `scratch` is [ny, nx]
void rn_infiltrate(RnShallow *shallow, const AddRain *rain, double dt);

// flood_maps.c
void rn_register_flood_maps(RnShallow *shallow);
// Call before an edit of the water, whose state after the last step is not recorded yet.
void rn_record_flow_before_edit(RnShallow *shallow);
// Call before an edit of the bed. On failure the model is unchanged.
[[nodiscard]] RnStatus rn_begin_level_map(RnShallow *shallow);
[[nodiscard]] RnStatus rn_allocate_level_map(RnShallow *shallow);
void rn_update_level_map(RnShallow *shallow);
void rn_reset_level_map(RnShallow *shallow); // releases its storage
[[nodiscard]] RnStatus rn_write_max_depth(RnModel *model, const RnModelField *field,
                                          const float *values);
