// A scene: the tree of values, and the definition struct built by the last check.
#pragma once

#include "core/keys.h"
#include "models/model.h"
#include "runnel/hydrology.h"

// All that the scene layer knows of the models.
extern const RnModelType rn_flow_type, rn_shallow_type, rn_liquid_type;

typedef struct RnSceneTable RnSceneTable;
typedef struct RnFeatureList RnFeatureList;

typedef struct RnSceneSeries {
    RnRainSeries *series; // in the definition, or nullptr; the scene holds one reference to it
    const RnKey *key;
    const RnNode *node;
    bool has_dates;
} RnSceneSeries;

struct RnScene {
    RnContext *context;
    RnNode *root;
    int node_count;
    RnArena *strings; // source names of locations, and resolved paths
    RnArrayReader reader;
    RnFileWatcher watcher;
    RnArena *borrowed_arrays; // see rn_scene_put_array
    int borrowed_array_count;

    RnArena *check_arena; // owns what the plan and the definition point to
    const RnModelType *type;
    void *def;
    RnMap map;
    RnSceneTable *tables;         // allocated in `check_arena`
    RnFeatureList *feature_lists; // likewise
    RnSceneSeries rain;
};

// Returns zeroed memory that lives until the next check, or nullptr with the error set.
static inline void *rn_allocate_for_check(RnScene *scene, size_t bytes) {
    return rn_arena_allocate(scene->context, &scene->check_arena, bytes);
}

// Returns the address of the member of `def` that holds the key's value.
static inline void *rn_get_key_member(const RnKey *key, void *def) {
    return (char *)def + key->offset;
}

// tree.c
void rn_discard_check(RnScene *scene); // releases what the last check built
const RnNode *rn_find_child(const RnNode *map, const char *key);
// Returns the node at `key` or, if it is absent, its deepest existing ancestor.
const RnNode *rn_find_nearest_node(const RnScene *scene, const char *key);
// Prefixes the context's error with the "file:line:column: " of `node`, and returns `status`.
RnStatus rn_prefix_error_location(RnScene *scene, const RnNode *node, RnStatus status);
// Returns a copy of `text` that lives as long as the scene, or nullptr if out of memory.
const char *rn_intern_string(RnScene *scene, const char *text);

#define RN_INVALID_NODE(scene, node, ...)                                                          \
    (rn_set_error((scene)->context, "", __VA_ARGS__),                                              \
     rn_prefix_error_location(scene, node, RN_INVALID), RN_INVALID)

// borrowed_arrays.c: returns whether `name` refers to a borrowed array, and fills `array` if so.
bool rn_find_borrowed_array(const RnScene *scene, const char *name, RnLoadedArray *array);

// key_tables.c
extern const RnKeys rn_header_keys; // members of RnSceneHeader
extern const RnKeys rn_run_keys;    // members of RnPlan

typedef struct RnSceneHeader {
    int version, model;
} RnSceneHeader;

extern const RnModelType *const rn_model_types[]; // by the `model` of an RnSceneHeader
// Enumerates the common keys, and then those of `type` or, if it is nullptr, of every model.
// Returns nullptr after the last.
const RnKey *rn_get_key(const RnModelType *type, int index);
const RnKey *rn_find_key(const RnScene *scene, const char *name); // which must exist

// key_names.c: rejects the first key under `map`, whose path is `section`, that is unknown to
// `scene->type` or, if that is nullptr, to every model.
[[nodiscard]] RnStatus rn_check_key_names(RnScene *scene, const RnNode *map, const char *section);
bool rn_is_valid_name(const char *text); // of a list item
// Rejects a member of `map` that is not in `keys`, and a missing required one. `index` is that of
// a list item, which also accepts "name", or -1.
[[nodiscard]] RnStatus rn_check_member_names(RnScene *scene, const RnNode *map,
                                             const char *map_name, const RnKeys *keys, int index);

// values.c
const char *rn_get_node_kind_name(const RnNode *node);
[[nodiscard]] RnStatus rn_read_keys(RnScene *scene, const RnKeys *keys, void *def);
[[nodiscard]] RnStatus rn_read_scalar(RnScene *scene, const RnKey *key, const RnNode *node,
                                      void *def, int index);
// Reads `map` into a group or into a list's item. `index` is that of the item, or -1.
[[nodiscard]] RnStatus rn_read_member_keys(RnScene *scene, const RnKey *key, const RnNode *map,
                                           void *item, int index);
// Reads exactly `count` numbers.
[[nodiscard]] RnStatus rn_read_list(RnScene *scene, const RnKey *key, const RnNode *node, void *def,
                                    int count);
// Reads a list of rows of `width` numbers (2 to 4); the first column may hold dates. Ranges are
// validated later, with the whole definition.
[[nodiscard]] RnStatus rn_read_rows(RnScene *scene, const RnKey *key, const RnNode *node, int width,
                                    RnKeyType first_type, const double **rows, int *count);
// Returns the node that holds the key's value, or nullptr.
const RnNode *rn_find_key_node(const RnScene *scene, const RnKey *key);
bool rn_is_file_reference(const RnNode *node); // for an RN_KEY_FIELD
// Loads the file that `node` names, and replaces the node's text with the resolved path.
[[nodiscard]] RnStatus rn_load_input_file(RnScene *scene, const RnKey *key, const RnNode *node,
                                          const RnFileRequest *request, RnLoadedArray *array);

// time_tables.c
[[nodiscard]] RnStatus rn_read_table(RnScene *scene, const RnKey *key, const RnNode *node,
                                     void *def);
// `column` is the sibling key of that name, or nullptr.
[[nodiscard]] RnStatus rn_read_curve(RnScene *scene, const RnKey *key, const RnNode *node,
                                     const RnNode *column, void *def);
// `node` is a file name, or a map with "table" and "column". Sets the request's unit and columns.
[[nodiscard]] RnStatus rn_load_lookup_file(RnScene *scene, const RnKey *key, const RnNode *node,
                                           RnFileRequest *request, RnLoadedArray *array);
// Splits rows of (time, x, y, ...) into one table per component, whose dates are resolved later.
[[nodiscard]] RnStatus rn_store_time_table(RnScene *scene, const RnKey *key, const RnNode *node,
                                           const RnLoadedArray *array, RnTable *tables);
// Call after all keys are read. Converts dates in tables to seconds since `time.start`, and sets
// `start_date` in seconds since 1970. `end_time` is infinite if it is unknown.
[[nodiscard]] RnStatus rn_resolve_table_times(RnScene *scene, double end_time, double *start_date);

// input_files.c: fields and shapes from files.
enum { RN_MAX_ITEM_KEYS = 48 };
// Returns the unit to which a file's values are converted for `key`; empty if it is dimensionless.
const char *rn_get_target_unit(const RnScene *scene, const RnKey *key);
const RnKey *rn_find_terrain_key(const RnScene *scene); // nullptr if the model has none
[[nodiscard]] RnStatus rn_derive_domain_from_terrain(RnScene *scene); // fills only omitted keys
[[nodiscard]] RnStatus rn_read_field_file(RnScene *scene, const RnKey *key, const RnNode *node,
                                          void *def);
RnKeys rn_append_file_options(const RnKeys *members, RnKey storage[RN_MAX_ITEM_KEYS]);
// `file` is the "file" member of the items of `list`. The item's other members must have been read.
[[nodiscard]] RnStatus rn_read_shape_file(RnScene *scene, const RnKey *list, const RnKey *file,
                                          const RnNode *map, void *item);

RnFileRequest rn_make_file_request(const RnScene *scene, const RnFileInput *input);
RnFileRequest rn_make_field_request(const RnScene *scene, const RnKey *key);
// `node` is a file name, or a map with `file` and its options.
[[nodiscard]] RnStatus rn_load_with_options(RnScene *scene, const RnKey *key, const RnNode *node,
                                            RnFileRequest *request, RnLoadedArray *array);
// Fails if `map` has the option `name`.
[[nodiscard]] RnStatus rn_reject_option(RnScene *scene, const RnNode *map, const char *name,
                                        RnFileKind kind);
RnFieldValue rn_make_field_value(const RnLoadedArray *array);

// The next three files serve only a model with a terrain, and a browser loads them with it.

// surface_fields.c
[[nodiscard]] RnStatus rn_read_surface_field(RnScene *scene, const RnKey *key, const RnNode *node,
                                             void *def);

// rain_series.c: sets the request's `start_date` and `end_time`.
[[nodiscard]] RnStatus rn_read_run_period(RnScene *scene, RnFileRequest *request);
// `array` is a series, or holds the frames of the "times" in `node`.
[[nodiscard]] RnStatus rn_read_rain_series(RnScene *scene, const RnKey *key, const RnNode *node,
                                           const RnDomain *domain, const RnLoadedArray *array);
// Converts the series' dates as rn_resolve_table_times does, and checks that it covers the run.
[[nodiscard]] RnStatus rn_resolve_rain_times(RnScene *scene, const RnPlan *plan);

// feature_lists.c: reads a list whose key has a `geometry`.
[[nodiscard]] RnStatus rn_read_feature_list(RnScene *scene, const RnKey *key, const RnNode *node,
                                            void *def);
// If a vector file gave or displaced the item that a model's error names, returns the scene's item
// and adds any feature to the message. Otherwise returns nullptr.
const RnNode *rn_locate_feature_error(RnScene *scene);

// outputs.c: output and probe keys, which are validated against the planned model.
[[nodiscard]] RnStatus rn_read_outputs(RnScene *scene, const RnModel *model, RnPlan *plan);
