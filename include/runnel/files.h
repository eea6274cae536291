// File I/O: YAML scenes and their input files, checkpoints, arrays, time series, maps, images and
// meshes. Link with runnel_files. GDAL, assimp, netCDF and UDUNITS-2 are loaded on first use.
//
// Every writer except the field series is atomic: it writes a temporary file beside `path` and
// renames it, so a failure leaves the previous file intact.
#ifndef RUNNEL_FILES_H
#define RUNNEL_FILES_H

#include "runnel/liquid.h"
#include "runnel/scene.h"

enum { RN_MAX_SCENE_BYTES = 1024 * 1024 };

typedef struct RnBuiltInScene {
    const char *name;
    const char *yaml; // its first line is a comment that describes the scene
} RnBuiltInScene;

// Returns the built-in scene at `index`, or NULL if `index` is out of range.
RN_API const RnBuiltInScene *rn_built_in_scene(int index);

// Returns NULL if no built-in scene has this name; the error suggests the closest one.
RN_API const RnBuiltInScene *rn_find_built_in_scene(RnContext *context, const char *name);

// Loads the YAML file at `source` or, if no such file exists, the built-in scene of that name. A
// NULL `source` creates an empty scene, whose relative paths resolve against the working directory.
RN_API RN_NODISCARD RnStatus rn_scene_load(RnContext *context, const char *source, RnScene **scene);

// Replaces the value at `key`; the YAML `null` removes it. `origin` identifies `yaml` in errors.
RN_API RN_NODISCARD RnStatus rn_scene_set_yaml(RnContext *context, RnScene *scene, const char *key,
                                               const char *yaml, const char *origin);

RN_API RN_NODISCARD RnStatus rn_scene_save(RnContext *context, const RnScene *scene,
                                           const char *path);

RN_API RN_NODISCARD RnStatus rn_checkpoint_save(RnContext *context, RnSim *sim, const char *path);
RN_API RN_NODISCARD RnStatus rn_checkpoint_load(RnContext *context, RnSim *sim, const char *path);

// Writes a .npy file of f32, or of u32 or f64 if the field's RnFieldInfo sets `integers` or
// `doubles`.
RN_API RN_NODISCARD RnStatus rn_field_save(RnContext *context, RnSim *sim, const char *field,
                                           const char *path);

// Writes the output of rn_render as a PNG file.
RN_API RN_NODISCARD RnStatus rn_picture_save(RnContext *context, const RnPicture *picture,
                                             const char *path);

// Writes binary PLY or OBJ, with vertex normals and velocities.
RN_API RN_NODISCARD RnStatus rn_mesh_save(RnContext *context, const RnMesh *mesh,
                                          RnMeshFormat format, const char *path);

// Writes a point cloud as binary PLY. `field` is "position" (with velocities and particle IDs),
// "foam", "tracers" or "leaves". Unused foam slots are omitted.
RN_API RN_NODISCARD RnStatus rn_points_save(RnContext *context, RnSim *sim, const char *field,
                                            const char *path);

// Writes a field of shape [ny, nx] as a GeoTIFF. Solid cells, and cells of "arrival_time" that
// water never reached, are NODATA. Where the field "flooded" is 0, "max_depth" is 0 and the other
// maxima are NODATA. `map` is RnPlan.map, or NULL for domain coordinates.
RN_API RN_NODISCARD RnStatus rn_map_save(RnContext *context, RnSim *sim, const char *field,
                                         const RnMap *map, const char *path);

// A time series of gridded fields in one NetCDF file, which is valid after every append.
typedef struct RnFieldSeries RnFieldSeries;

typedef struct RnFieldSeriesDef {
    const char *path;
    RnNames fields; // point-cloud fields are ignored
    RnMap map;
    // Append to an existing file, which must have the same fields; false overwrites it.
    bool continues;
    double start_date; // RnPlan.start_date: the date of time 0, in seconds since 1970
} RnFieldSeriesDef;

RN_API RN_NODISCARD RnStatus rn_field_series_open(RnContext *context, RnSim *sim,
                                                  const RnFieldSeriesDef *def,
                                                  RnFieldSeries **series);

// Appends the current state, replacing any records at or after the simulation time.
RN_API RN_NODISCARD RnStatus rn_field_series_append(RnFieldSeries *series);

// rn_field_series_append in two phases. `take` copies the fields to a buffer. `write` does not
// access the simulation, so it may run on another thread, with a separate context for its error. It
// must finish before the next `take`.
RN_API RN_NODISCARD RnStatus rn_field_series_take(RnFieldSeries *series);
RN_API RN_NODISCARD RnStatus rn_field_series_write(RnContext *context, RnFieldSeries *series);

// Removes the records after the simulation time.
RN_API RN_NODISCARD RnStatus rn_field_series_trim(RnFieldSeries *series);

// Call this before destroying the simulation.
RN_API void rn_field_series_close(RnFieldSeries *series);

// Fails if the plan's outputs require a library that is unavailable; the error names its package.
RN_API RN_NODISCARD RnStatus rn_check_writers(RnContext *context, const RnPlan *plan);

RN_API RN_NODISCARD RnStatus rn_bytes_save(RnContext *context, const void *bytes, size_t size,
                                           const char *path);

#endif
