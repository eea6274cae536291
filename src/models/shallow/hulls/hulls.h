// Hulls: bodies that act on shallow water as a moving surface pressure and a drag. The host moves a
// kinematic hull, and the device a dynamic one.
#pragma once

#include "bodies/body.h"
#include "models/model.h"
#include "models/shallow/water_kernels.h"
#include "runnel/shallow.h"

typedef struct RnShallow RnShallow;

enum { RN_MAX_HULL_NAME_LENGTH = 100 };

// A hull's own axes are along its length, its beam and its height.
typedef struct RnHullBody {
    // Its position is pivot + translation: the center of mass of a dynamic hull, and otherwise the
    // keel below the center. A dynamic hull has the state with which it was created or last set.
    RnBody body;
    double pivot[3];      // m: where a dynamic hull was created; otherwise 0
    double box_center[3]; // m, in its own axes: from its position to the middle of its height
    int32_t shape;        // RnHullShape
    double length, beam, height; // m
    double drag;                 // 1/s
    double drag_coefficient, thrust, rudder;
    RnDynamics dynamics;
    CellBox covered_cells; // by the head of a kinematic hull
    char name[RN_MAX_HULL_NAME_LENGTH + 1];
} RnHullBody;

// RnModel.body_count is the number of items.
typedef struct RnHullList {
    RnHullBody *items;
    int capacity;
    uint64_t load_word_count;      // of RnModel.loads
    const RnHullBody *scene_items; // as the definition gives them
    bool has_head_field; // the definition has hulls or a pressure, so snapshots store HEAD

    // For dynamic hulls; see dynamic_kernels.h.
    int displacement_channel; // of `ground`, or 0
    Array records, rows;
    int row_count, row_pitch;
    Field crests; // for contacts with thin walls and levees, if there are any

    // What edits have deferred.
    bool are_records_stale, is_head_stale;
} RnHullList;

static inline bool rn_is_hull_dynamic(const RnHullBody *hull) {
    return rn_is_dynamic(&hull->dynamics);
}

// conversion.c. `previous` is the hull that the new one replaces, or null. The name is not set.
RnHullBody rn_make_hull_body(const RnHull *hull, double gravity, const RnHullBody *previous);
RnHull rn_get_hull_state(const RnHullBody *hull);
// Checks the rules that span several keys. `key` names the hull in errors.
[[nodiscard]] RnStatus rn_validate_hull(const RnShallow *shallow, const char *key,
                                        const RnHull *hull);

// list.c. A function that fails changes nothing.
[[nodiscard]] RnStatus rn_plan_hulls(RnShallow *shallow); // after the geometry is built
// Takes `items`, which must be from rn_allocate, if it succeeds.
[[nodiscard]] RnStatus rn_replace_hulls(RnShallow *shallow, RnHullBody *items, int count);
[[nodiscard]] RnStatus rn_add_hull(RnShallow *shallow, const RnHull *hull);
void rn_remove_hull(RnShallow *shallow, int index);
[[nodiscard]] RnStatus rn_set_hull(RnShallow *shallow, int index, const RnHull *hull);
void rn_get_hull_body(const void *model, int index, RnRigidBodyDef *def); // without its shape
[[nodiscard]] RnStatus rn_set_hull_body(RnModel *model, int index, const RnBody *body);
uint64_t rn_hash_hulls(const RnModel *model);
void rn_name_hull(RnHullBody *hull, int number);

// rigid_bodies.c. These make RnModel.bodies mirror the hulls.
void rn_initialize_hull_world(RnShallow *shallow);
[[nodiscard]] RnStatus rn_assign_hull_bodies(RnShallow *shallow, const RnHullBody *items, int count,
                                             int kept_count, bool checks_overlap);
[[nodiscard]] RnStatus rn_replace_hull_body(RnShallow *shallow, int index);

// storage.c. Provides the arrays for these hulls. Before the first allocation it only reserves.
[[nodiscard]] RnStatus rn_fit_hull_storage(RnShallow *shallow, const RnHullBody *items, int count);
void rn_reserve_hull_loads(RnShallow *shallow);
void rn_upload_hull_records(RnShallow *shallow);
void rn_upload_crests(RnShallow *shallow); // after the barriers or the datum have changed

// serialization.c
void rn_serialize_hull(RnArchiveWriter *writer, const RnHullBody *hull);
void rn_serialize_hulls(const RnShallow *shallow, RnArchiveWriter *writer);
[[nodiscard]] RnStatus rn_deserialize_hulls(RnShallow *shallow, RnArchiveReader reader,
                                            double elevation_datum);

// kinematic.c
void rn_step_kinematic_hulls(RnShallow *shallow, double dt);
void rn_rebuild_head(RnShallow *shallow); // of the pressure and of every hull
void rn_measure_hull_loads(RnModel *model);

// dynamic.c. These do nothing without a dynamic hull.
// Lowers the initial water under the hulls, as if they had always been there.
void rn_initialize_dynamic_hulls(RnShallow *shallow);
void rn_move_dynamic_hulls(RnShallow *shallow, double dt);       // before the second half kick
void rn_accelerate_dynamic_hulls(RnShallow *shallow, double dt); // after it
void rn_measure_dynamic_hull_loads(RnShallow *shallow);
// Writes the displacement of the stored footprints. With `updates_head` it also adds that to HEAD.
void rn_restore_displacement(RnShallow *shallow, bool updates_head);
void rn_finish_hull_edits(RnModel *model);
void rn_draw_hulls(void *model, Canvas canvas, RnExtent extent, float brightness);

// boat.c. Updates a kinematic hull's velocity and its keel elevation over `dt`.
void rn_integrate_free_hull(const RnShallow *shallow, const RnLoad *load, const RnHelm *helm,
                            double dt, RnHullBody *hull);
