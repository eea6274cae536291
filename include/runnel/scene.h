// Scenes: a simulation described by a tree of keys. Every front end fills the same tree, and one
// key table validates it. runnel/files.h reads and writes scenes as YAML.
#ifndef RUNNEL_SCENE_H
#define RUNNEL_SCENE_H

#include "runnel/sim.h"
#include "runnel/values.h"

typedef struct RnScene RnScene;

enum { RN_MAX_SCENE_VALUES = 50000, RN_MAX_SCENE_DEPTH = 16 };

// The source location of a value, for errors. `line` is 0 if the source has no line numbers.
typedef struct RnPlace {
    const char *source;
    int line, column;
} RnPlace;

typedef enum RnNodeKind { RN_NODE_TEXT, RN_NODE_LIST, RN_NODE_MAP, RN_NODE_NOTHING } RnNodeKind;

typedef struct RnNode {
    RnNodeKind kind;
    const char *key;  // NULL for a list item
    const char *text; // NULL unless `kind` is RN_NODE_TEXT
    bool is_string;   // `text` was parsed as a name, seed or path, even if it looks like a number
    RnPlace place;
    int count;
    const struct RnNode *const *children;
    // The file name as written, once `text` has been replaced by the resolved path.
    const char *file;
} RnNode;

RN_API RN_NODISCARD RnStatus rn_scene_create(RnContext *context, RnScene **scene);
RN_API void rn_scene_destroy(RnScene *scene);

// Sets one scalar. `key` is a dotted path. A list item is addressed by its index (the item count
// appends) or by its name: "probes.0.at.1" or "probes.wake.at.1".
RN_API RN_NODISCARD RnStatus rn_scene_set(RnScene *scene, const char *key, const char *text);

// Replaces the value at `key` with a scalar, an empty list or an empty map; RN_NODE_NOTHING removes
// it. The key "" is the root. `place` may be NULL.
RN_API RN_NODISCARD RnStatus rn_scene_put(RnScene *scene, const char *key, RnNodeKind kind,
                                          const char *text, const RnPlace *place);

// Returns the node at `key`, or NULL. The node is valid until the scene is modified or checked.
RN_API const RnNode *rn_scene_find(const RnScene *scene, const char *key);

// The georeference of the domain: map coordinates = corner + domain coordinates / unit.
typedef struct RnMap {
    bool placed;     // set by a georeferenced file; if false, the other members are zero
    bool in_degrees; // the map coordinates are longitude and latitude
    const char *crs; // the coordinate reference system as WKT, or NULL if the file has none
    double corner[2];
    double unit[2]; // metres per map unit
} RnMap;

typedef struct RnDomain {
    int cells[3];
    double size[3], origin[3]; // m
} RnDomain;

typedef enum RnFileUse {
    RN_USE_TABLE,
    RN_USE_ARRAY,   // values that are not cell-centred; never resampled
    RN_USE_CELLS,   // one value per cell
    RN_USE_TERRAIN, // as RN_USE_CELLS, but the file may also define the domain and its georeference
    RN_USE_DYE,
    RN_USE_SHAPE, // a 2D shape
    RN_USE_SOLID, // a 3D shape, in which an open surface is a thin wall
    // A 3D shape that must enclose a volume.
    RN_USE_VOLUME,
    RN_USE_CURVE,    // a table whose first column is not a time
    RN_USE_LOOKUP,   // a table of classes and their values
    RN_USE_FEATURES, // the geometries and attributes of a vector file
    RN_USE_SERIES,   // as RN_USE_CELLS, but the file may also hold a time series of rasters
} RnFileUse;

typedef enum RnMapUnit {
    RN_UNIT_OF_FILE,
    RN_UNIT_METRES,
    RN_UNIT_FEET,
    RN_UNIT_US_FEET,
    RN_UNIT_DEGREES
} RnMapUnit;

// What the times of a series of rasters denote, if its file has no time bounds.
typedef enum RnTimeStamps {
    RN_STAMPS_AUTO,   // the ends of the intervals for accumulations, and their starts for rates
    RN_STAMPS_START,  // a frame applies until the next time
    RN_STAMPS_END,    // a frame applies since the previous time
    RN_STAMPS_INSTANT // rates are interpolated linearly
} RnTimeStamps;

// The parameters for reading a file. docs/files.md describes the options. An omitted number is NaN.
typedef struct RnFileRequest {
    RnFileUse use;
    RnDomain domain; // for RN_USE_TERRAIN, `cells` and `size` may be 0 and `origin` may be NaN
    RnMap map;
    double gap_value; // fill value for NODATA cells; NaN selects the maximum valid value

    double scale[3], offset;
    RnMapUnit units;
    char variable[64];
    bool invert;
    double chord, angle_of_attack; // m, degrees
    double position[3], center[3], rotation[3];
    bool z_up, hollow;
    bool finds_crossings; // if pixels are smaller than cells, also compute RnShape's second plane

    char unit[16];        // the key's unit in UDUNITS-2 syntax; values are converted to it
    bool is_elevation;    // negate a raster that stores depths below a datum
    bool has_nodata;      // the scene sets `nodata`
    double nodata;        // a stored value, before scale and offset
    int value_count;      // value columns of a table, excluding the time
    char columns[3][128]; // header names of the value columns; empty to select by position

    char argument_name[16], argument_unit[16]; // of a curve's first column
    // [lookup_count, 2]: classes in ascending order, and the values that replace them in a raster.
    // Valid only during `read`.
    const double *lookup;
    int lookup_count;
    RnTimeStamps time_stamps;
    double start_date, end_time; // `time.start` and `time.end`, for a series
    char layer[128];             // of a vector file; empty if it has only one
    // The attributes to read, each on a line that starts with "!" or, if it need not exist, "?".
    char attributes[1024];
    bool keeps_pixels; // if pixels are smaller than cells, also fill RnLoadedArray.pixels
} RnFileRequest;

typedef enum RnFileKind {
    RN_FILE_ARRAY, // also a time table
    RN_FILE_RASTER,
    RN_FILE_PICTURE,
    RN_FILE_AEROFOIL,
    RN_FILE_MESH,
    RN_FILE_FEATURES,
    RN_FILE_SERIES,
} RnFileKind;

// The decoded contents of an input file. The reader owns the memory.
typedef struct RnLoadedArray {
    const float *values;
    // Replaces `values` for a time table or an aerofoil's points, and may for borrowed elevations.
    const double *precise;
    int rank;
    int shape[4];
    const char *path; // independent of the working directory; replaces the file name in the scene

    // A reader of plain arrays and tables may leave the remaining members zero.
    const RnFileRequest *request; // set by the scene before `read`
    RnFileKind kind;
    const float *gaps; // NODATA mask: 1 where a raster has no data; NULL if no cell is missing
    RnDomain domain;   // the extent of a raster, or of a mesh's signed distance samples
    RnMap map;
    bool has_dates; // a table's times are seconds since 1970; the scene subtracts `time.start`
    int first_line_number; // of a table's first row, for errors
    double offset;         // m: added to each of `values`; 0 unless the request is for elevations

    // The parts of a vector file, the classes of a lookup table, or the times of a series.
    const void *records;
    size_t record_bytes;
    // The frames of RN_FILE_SERIES, whose times are seconds since 1970 if `has_dates` is set.
    const struct RnRainSeries *series;
    uint64_t series_checksum;
    RnElevationGrid pixels; // see RnFileRequest.keeps_pixels
} RnLoadedArray;

// Callbacks that load a file by name. On failure, `read` writes a message to `error`. The scene
// calls `close` when it is destroyed.
typedef struct RnArrayReader {
    RnStatus (*read)(void *user, const char *name, RnLoadedArray *array, char *error, size_t size);
    void (*close)(void *user);
    void *user;
    void (*purge)(void *user); // optional: frees the arrays that were read, but not their `map`
} RnArrayReader;

RN_API RN_NODISCARD RnStatus rn_scene_set_reader(RnScene *scene, const RnArrayReader *reader);

// An observer: `seen` is called for each loaded array, with the file name as written in the scene.
typedef struct RnFileWatcher {
    void (*seen)(void *user, const char *name, const RnFileRequest *request,
                 const RnLoadedArray *array);
    void *user;
} RnFileWatcher;

RN_API RN_NODISCARD RnStatus rn_scene_watch_files(RnScene *scene, const RnFileWatcher *watcher);

// Sets `key` to a borrowed array instead of a file. The values are not copied, and must outlive the
// scene. The node's text becomes "<array N>".
RN_API RN_NODISCARD RnStatus rn_scene_put_array(RnScene *scene, const char *key,
                                                const RnLoadedArray *array);

typedef struct RnNames {
    int count;
    const char *const *names;
} RnNames;

typedef struct RnProbes {
    RnNames names;
    const double *points; // [count, dimensions]
} RnProbes;

typedef enum RnMeshFormat { RN_MESH_NONE, RN_MESH_PLY, RN_MESH_OBJ } RnMeshFormat;

// The run parameters and memory requirement of a validated scene. Its pointers are valid until the
// scene is modified, checked again or destroyed.
typedef struct RnPlan {
    const char *model;
    int dimensions;
    int cells[3];
    double size[3];
    RnMap map;
    uint64_t memory_bytes;
    int number_count;
    RnQuantity numbers[RN_MAX_QUANTITIES]; // initial Reynolds number, Courant number and so on
    const char *advice;                    // a warning about `numbers`, or NULL

    double step;                                  // s; 0 for adaptive time steps
    double end;                                   // s; infinite if omitted
    double every, series_every, checkpoint_every; // output intervals in s; 0 if omitted
    RnNames images, fields, maps;
    bool has_gridded_fields; // `fields` includes a field that is not a point cloud
    RnMeshFormat mesh;
    int image_size[2];
    const double *ranges; // the colour range of each image; 0 if omitted
    double exposure;
    bool final, colour_bar, particles, report;
    RnProbes probes;
    RnNames bodies;
    double start_date; // `time.start` in seconds since 1970, UTC; 0 if the scene has no date

    // s: roughly how long the run takes on the context's CPU if every cell is active, without
    // output; 0 if the model has no estimate of its step count.
    double run_time;

    bool free_surface_only; // meshes omit the faces against the domain boundary and the solids
} RnPlan;

// Sets `name` to the scene's model, without validating the model's keys. It is valid until the
// scene is changed or checked.
RN_API RN_NODISCARD RnStatus rn_scene_get_model(RnScene *scene, const char **name);

// Validates every key and writes the defaults into the scene, without allocating the simulation.
RN_API RN_NODISCARD RnStatus rn_scene_check(RnScene *scene, RnPlan *plan);

// Validates the scene and creates its simulation, which keeps no reference to the scene. In both
// calls, `plan` may be NULL.
RN_API RN_NODISCARD RnStatus rn_scene_start(RnScene *scene, RnPlan *plan, RnSim **sim);

// Returns the RnFlowDef, RnShallowDef or RnLiquidDef of the last successful check, with the same
// lifetime as the plan. Use it to pass scene keys to rn_flow_add_solid or rn_shallow_reset.
RN_API const void *rn_scene_definition(const RnScene *scene);

// Frees the arrays that were read from files, of which a simulation has its own copies. The plan
// stays valid, and the definition does not. Another check reads the files again.
RN_API void rn_scene_purge_files(RnScene *scene);

// These add the only item of the scene's `solids`, `drains` or `inlets` to a liquid or, for a
// solid, to a flow, or that of its `hulls` to shallow water. The scene needs no other key.
RN_API RN_NODISCARD RnStatus rn_scene_add_solid(RnScene *scene, RnSim *sim);
RN_API RN_NODISCARD RnStatus rn_scene_add_drain(RnScene *scene, RnSim *sim);
RN_API RN_NODISCARD RnStatus rn_scene_add_inlet(RnScene *scene, RnSim *sim);
RN_API RN_NODISCARD RnStatus rn_scene_add_hull(RnScene *scene, RnSim *sim);

typedef enum RnKeyType {
    RN_KEY_NUMBER,
    RN_KEY_INTEGER,
    RN_KEY_BOOLEAN,
    RN_KEY_CHOICE,
    RN_KEY_BOUNDARY, // a choice, or a map with the choice under `type`
    RN_KEY_SEED,
    RN_KEY_GRAVITY,      // a vector, or a number that acts along -y
    RN_KEY_FIELD,        // a number or a file
    RN_KEY_WAVENUMBERS,  // a list of pairs of integers
    RN_KEY_TABLE,        // `count` numbers, or a map whose `table` is rows of [time, ...] or a file
    RN_KEY_POINTS,       // a list of [x, y]
    RN_KEY_GROUP,        // a map that enables a feature, or a boolean
    RN_KEY_LIST,         // a list of maps
    RN_KEY_NAMES,        // a list of field names
    RN_KEY_RANGES,       // a map from field names to numbers
    RN_KEY_PROBES,       // a list of maps with `name` and `at`
    RN_KEY_DATE,         // ISO 8601
    RN_KEY_TEXT,         // one line
    RN_KEY_POINT_VALUES, // a number, or a list with a number for each point
    RN_KEY_CURVE,        // rows of [argument, value], or a file
    RN_KEY_FLAGS,        // one of the choices, or a list of them
    RN_KEY_MAP,          // a map of numbers with fixed names
    RN_KEY_DIAGONAL,     // `count` numbers, or one number for all of them
} RnKeyType;

typedef struct RnKeyInfo {
    const char *name;
    const char *model; // NULL if every model has the key
    RnKeyType type;
    int count;            // number of components; 1 for a scalar
    const char *fallback; // the default value, or NULL
    double low, high;
    bool above_low; // the lower bound `low` is exclusive
    bool required;
    bool takes_series; // a table that may also be an array, a raster or a series of rasters
    const char *const *choices; // NULL-terminated; an empty string skips an enumerator
    const char *unit;
    const char *help;
} RnKeyInfo;

// Gets the key at `index` in the key table. Returns RN_INVALID if `index` is out of range.
RN_API RN_NODISCARD RnStatus rn_key_at(int index, RnKeyInfo *info);

// The same for the keys of the items of the list at `list_index`. Their `help` may be NULL.
RN_API RN_NODISCARD RnStatus rn_item_key_at(int list_index, int index, RnKeyInfo *info);

#endif
