// The liquid's objects: its solids, drains and inlets, which may change while it runs.
#pragma once

#include "bodies/rigid_body.h"
#include "core/archive.h"
#include "geometry/surface_elements.h"

typedef struct RnLiquid RnLiquid;
typedef struct RnLiquidHostState RnLiquidHostState;

enum { RN_OBJECT_LIST_COUNT = RN_LIQUID_INLETS + 1, RN_MAX_OBJECT_NAME_LENGTH = 100 };

// The definition of an object of any list, and what is derived from it.
typedef struct RnObjectDef {
    RnArena *arena; // owns this struct and its arrays
    RnLiquidList list;
    int32_t scene_index; // in the scene's list, or -1 if it was added while running
    char name[RN_MAX_OBJECT_NAME_LENGTH + 1];
    RnObstacle solid; // A drain has only its form. The constant spin is in `spin_table`.
    RnInlet inlet;    // The constant velocity is in `velocity_table`.

    // Of solids and drains.
    RnMotionScript script;
    double pivot[3], radius; // m; every point of the form is within `radius` of the pivot
    // The form that is rasterized, by RnLiquidObject.may_rotate. Its sampled distances have thicker
    // walls if it may rotate, and are computed when they are first needed.
    RnForm grid_forms[2];
    bool has_grid_form[2];
    bool is_thin[2];           // whether the grid thickens a solid, or barely resolves it
    bool may_be_widened;       // by the grid, in some orientation
    RnSurfaceElements surface; // of its true shape, if so
} RnObjectDef;

typedef struct RnLiquidObject {
    RnObjectDef *def;
    RnBody body;        // of a steered inlet or a dynamic solid, it is that at `steer_time`
    int32_t may_rotate; // it has rotated, or its script or the liquid will rotate it
    int raster_index;   // under which `sdf` has it near its pose, or -1 after an edit

    // Of an inlet.
    double jet_length;      // m: the integral of its jet's speed
    double jet_velocity[3]; // m/s, if it is steered

    double steer_time; // s
} RnLiquidObject;

// The objects, ordered by list.
typedef struct RnObjectSet {
    RnLiquidObject *items;
    int32_t counts[RN_OBJECT_LIST_COUNT];
} RnObjectSet;

typedef struct RnLiquidObjects {
    RnObjectSet current;
    RnObjectSet scene; // at time 0; it owns their definitions, and `current` owns the added ones
    double max_dynamic_radius;      // m: of the current dynamic solids, or 0 if there is none
    bool has_widened_dynamic_solid; // the grid may enlarge one
} RnLiquidObjects;

static inline bool rn_is_object_dynamic(const RnObjectDef *def) {
    return rn_is_dynamic(&def->solid.dynamics);
}

// The index in the set of the first item of `list`. For RN_OBJECT_LIST_COUNT, the set's size.
static inline int rn_get_list_start(const RnObjectSet *set, int list) {
    int start = 0;
    while (list-- > 0)
        start += set->counts[list];
    return start;
}

static inline int rn_count_objects(const RnObjectSet *set) {
    return rn_get_list_start(set, RN_OBJECT_LIST_COUNT);
}

// ---- definitions.c ----

extern const char *const rn_object_list_keys[RN_OBJECT_LIST_COUNT];

// Validates a form, and replaces its arrays with copies in `arena`. `key` names it in errors.
[[nodiscard]] RnStatus rn_import_form(RnContext *context, RnArena **arena, const char *key,
                                      RnForm *form);

// `item` is the RnObstacle, RnForm or RnInlet of `list`, and its keys have been checked.
// `scene_index` is as in RnObjectDef, and the object starts to follow its tables at `time`. If the
// item has no name, the object's is empty.
[[nodiscard]] RnStatus rn_create_object(const RnLiquid *liquid, RnLiquidList list, const void *item,
                                        int scene_index, double time, RnLiquidObject *object);
void rn_set_default_object_name(RnObjectDef *def, int number); // such as "solid_0"
void rn_destroy_object_def(RnContext *context, RnObjectDef *def);

// Updates `may_rotate` and the body's type from its pose and script, and computes the grid form.
[[nodiscard]] RnStatus rn_prepare_object(const RnLiquid *liquid, RnLiquidObject *object);

// ---- objects.c ----

[[nodiscard]] RnStatus rn_create_scene_objects(RnLiquid *liquid); // from the lists of liquid->def
void rn_release_objects(RnLiquid *liquid);

// Allocates zeroed items for `set->counts`.
[[nodiscard]] RnStatus rn_allocate_object_set(RnContext *context, RnObjectSet *set);

// Exchanges `set` with the current objects, and changes no storage.
void rn_swap_objects(RnLiquid *liquid, RnObjectSet *set);

// Undoes a swap after which the storage could not be fitted, with the previous host state and
// `max_particle_count`.
void rn_revert_objects(RnLiquid *liquid, RnObjectSet *set, const RnLiquidHostState *host_state,
                       int particle_limit);

// Releases a set that is not current, and the added definitions that only it has.
void rn_release_object_set(RnLiquid *liquid, RnObjectSet *set);

// ---- serialization.c ----

void rn_serialize_objects(const RnLiquid *liquid, RnArchiveWriter *writer);

// Reads the objects at the checkpoint's `time`. The caller releases `set`, also after a failure.
[[nodiscard]] RnStatus rn_deserialize_objects(const RnLiquid *liquid, RnArchiveReader reader,
                                              double time, RnObjectSet *set);

// Mixes every edit of the scene's objects into `hash`.
uint64_t rn_hash_object_edits(const RnLiquid *liquid, uint64_t hash);
