// The hulls' sections of a checkpoint.
#include "models/shallow/shallow.h"

#include <string.h>

#include "bodies/serialization.h"

enum { SECTION_VERSION = 1 };

static const RnMember HULL_MEMBERS[] = {
    {"length", RN_SCALAR(RnHullBody, length)},
    {"beam", RN_SCALAR(RnHullBody, beam)},
    {"height", RN_SCALAR(RnHullBody, height)},
    {"drag", RN_SCALAR(RnHullBody, drag)},
    {"covered_cells", RN_I32, 4, .offset = offsetof(RnHullBody, covered_cells)},
    {"shape", RN_SCALAR(RnHullBody, shape), .max = RN_HULL_BOX},
    {}};

static const RnMember DYNAMIC_HULL_MEMBERS[] = {
    {"pivot", RN_VECTOR(RnHullBody, pivot), .min = -2e15, .max = 2e15},
    {"box_center", RN_VECTOR(RnHullBody, box_center), .min = -1e10, .max = 1e10},
    {"drag_coefficient", RN_SCALAR(RnHullBody, drag_coefficient)},
    {"thrust", RN_SCALAR(RnHullBody, thrust)},
    {"rudder", RN_SCALAR(RnHullBody, rudder)},
    {}};

void rn_serialize_hull(RnArchiveWriter *writer, const RnHullBody *hull) {
    rn_serialize_body(writer, &hull->body);
    rn_write_members(writer, HULL_MEMBERS, hull);
    rn_serialize_dynamics(writer, &hull->dynamics);
    if (rn_is_hull_dynamic(hull))
        rn_write_members(writer, DYNAMIC_HULL_MEMBERS, hull);
    if (*hull->name)
        rn_write_array(writer, "name", RN_U8, (int)strlen(hull->name), hull->name);
}

// The section "hulls" is absent if their number is that of the scene.
void rn_serialize_hulls(const RnShallow *shallow, RnArchiveWriter *writer) {
    if (shallow->model.body_count != shallow->def.hulls.count) {
        rn_begin_section(writer, "hulls", SECTION_VERSION);
        rn_write_array(writer, "scene_count", RN_I32, 1, &shallow->def.hulls.count);
    }
    for (int k = 0; k < shallow->model.body_count; k++)
        rn_serialize_hull(writer, &shallow->hulls.items[k]);
}

static bool is_box_valid(const RnShallow *shallow, CellBox box) {
    return box.left >= box.right || box.bottom >= box.top ||
           (box.left >= 0 && box.left % RN_MAX_VECTOR_WIDTH == 0 && box.right <= shallow->grid.nx &&
            box.bottom >= 0 && box.top <= shallow->grid.ny);
}

// A hull without a stored name has that of the scene.
static RnStatus read_name(const RnShallow *shallow, const RnArchiveReader *reader, int index,
                          RnHullBody *hull) {
    const size_t length = rn_find_member(*reader, "name").value_count;
    if (length > RN_MAX_HULL_NAME_LENGTH)
        return rn_reject_member(reader, "name (length)", (double)length, 0,
                                RN_MAX_HULL_NAME_LENGTH);
    if (length)
        return rn_read_array(reader, "name", RN_U8, (int)length, hull->name);
    if (index < shallow->def.hulls.count)
        memcpy(hull->name, shallow->hulls.scene_items[index].name, sizeof hull->name);
    else
        rn_name_hull(hull, index);
    return RN_OK;
}

static RnStatus read_hull(const RnShallow *shallow, RnArchiveReader *reader, int index,
                          RnHullBody *hull) {
    RnContext *context = reader->context;
    RN_TRY(rn_deserialize_body(reader, &hull->body));
    RN_TRY(rn_read_members(reader, HULL_MEMBERS, hull));
    RN_TRY(rn_deserialize_dynamics(reader, &hull->dynamics));
    RN_TRY(read_name(shallow, reader, index, hull));
    hull->box_center[2] = 0.5 * hull->height;
    hull->body.type = rn_is_hull_dynamic(hull) ? RN_BODY_DYNAMIC : RN_BODY_KINEMATIC;
    if (rn_is_hull_dynamic(hull))
        RN_TRY(rn_read_members(reader, DYNAMIC_HULL_MEMBERS, hull));
    const CellBox box = hull->covered_cells;
    if (!is_box_valid(shallow, box))
        return RN_FAIL(context, RN_INVALID,
                       "the checkpoint is damaged: \"body.covered_cells\" is [%d, %d, %d, %d], "
                       "expected an aligned box within the grid",
                       box.left, box.right, box.bottom, box.top);
    const RnHull state = rn_get_hull_state(hull);
    if (rn_keys_check(context, rn_hull_keys, &state) != RN_OK ||
        rn_validate_hull(shallow, hull->name, &state) != RN_OK)
        return RN_FAIL(context, RN_INVALID, "the checkpoint is damaged: in a hull, %s",
                       context->error);
    return RN_OK;
}

static RnStatus apply_hulls(RnShallow *shallow, RnHullBody *items, int count,
                            double elevation_datum) {
    double *world_datum = &shallow->model.bodies.world.origin[2];
    const double old_datum = *world_datum;
    *world_datum = elevation_datum;
    const RnStatus status = rn_replace_hulls(shallow, items, count);
    if (status != RN_OK)
        *world_datum = old_datum;
    return status;
}

// The hulls that the scene has gained since the checkpoint follow the checkpoint's own. Those that
// it has lost are dropped, unless hulls were added or removed, which leaves their indices unknown.
RnStatus rn_deserialize_hulls(RnShallow *shallow, RnArchiveReader reader, double elevation_datum) {
    const int stored_count = rn_count_serialized_bodies(&reader);
    int32_t scene_count = stored_count;
    RN_TRY(rn_open_section(&reader, "hulls", SECTION_VERSION));
    RN_TRY(rn_read_members(
        &reader, (RnMember[]){{"scene_count", RN_I32, 1, .max = RN_MAX_HULLS}, {}}, &scene_count));
    const int appended_count = rn_max_int(shallow->def.hulls.count - scene_count, 0),
              kept_count = stored_count == scene_count
                               ? rn_min_int(stored_count, shallow->def.hulls.count)
                               : stored_count,
              count = kept_count + appended_count;
    if (count > RN_MAX_HULLS)
        return rn_reject_member(&reader, "body_count", count, 0, RN_MAX_HULLS);
    RnHullBody *items = rn_allocate(reader.context, (size_t)rn_max_int(count, 1) * sizeof *items);
    RnStatus status = items ? RN_OK : RN_NO_MEMORY;
    for (int k = 0; k < count && status == RN_OK; k++) {
        if (k < kept_count)
            status = read_hull(shallow, &reader, k, &items[k]);
        else
            items[k] = shallow->hulls.scene_items[scene_count + k - kept_count];
    }
    if (status == RN_OK)
        status = apply_hulls(shallow, items, count, elevation_datum);
    if (status == RN_OK)
        shallow->hulls.is_head_stale = kept_count < stored_count;
    else
        rn_release(reader.context, items);
    return status;
}
