// Assigns the faces of the edge to the boundaries, and builds the lists of those that have no ghost
// cells. A side takes precedence over the NODATA edge, and a line over both and over earlier lines.
#include <stdio.h>
#include <stdlib.h>

#include "core/table.h"
#include "models/shallow/edge.h"

static_assert(sizeof(RnBoundaryFace) == BOUNDARY_FACE_WORDS * sizeof(int32_t));
static_assert(sizeof(RnBoundaryTask) == TASK_WORDS * sizeof(int32_t));

// Sorts the faces by their owner, and then by their position.
typedef uint64_t OwnedFace;

static RnBoundary get_condition(const RnShallowDef *def, int gauge) {
    if (gauge == RN_GAUGE_NODATA)
        return (RnBoundary){.type = def->nodata_boundary};
    return gauge < RN_GAUGE_NODATA
               ? def->boundary[gauge - RN_GAUGE_FIRST_SIDE]
               : def->boundary_lines.items[gauge - RN_FIRST_NAMED_GAUGE].boundary;
}

static bool is_listed(const RnShallowDef *def, int gauge) {
    if (gauge == RN_NO_OWNER)
        return false;
    const RnBoundaryType type = get_condition(def, gauge).type;
    return gauge < RN_GAUGE_NODATA ? rn_is_listed_type(type)
                                   : type != RN_BOUNDARY_WALL && type != RN_BOUNDARY_SLIP;
}

static void format_key(int gauge, char key[RN_KEY_LENGTH]) {
    if (gauge >= RN_FIRST_NAMED_GAUGE)
        snprintf(key, RN_KEY_LENGTH, "boundary_lines.%d", gauge - RN_FIRST_NAMED_GAUGE);
    else
        snprintf(key, RN_KEY_LENGTH, "%s",
                 gauge == RN_GAUGE_NODATA ? "boundary.nodata"
                                          : rn_side_keys[gauge - RN_GAUGE_FIRST_SIDE]);
}

static int get_line(const RnEdgeFace *face) {
    return face->side < 2 ? face->j : face->i;
}

// Whether no data lies between the face and its side of the domain.
static bool is_outermost(const RnShallow *shallow, const RnEdgeFace *face) {
    return rn_get_side_distance(shallow, face->side, face->i, face->j) ==
           rn_get_border_thickness(shallow, face->side, get_line(face));
}

static void assign_sides_and_nodata(const RnEdge *edge) {
    const RnShallow *shallow = edge->shallow;
    int max_offsets[4];
    for (int side = 0; side < 4; side++)
        max_offsets[side] = rn_find_max_border_thickness(shallow, side);
    for (int k = 0; k < edge->table.count; k++) {
        RnEdgeFace *face = rn_get_edge_face(edge, k);
        const int side = face->side,
                  distance = rn_get_side_distance(shallow, side, face->i, face->j);
        const bool is_side_open =
            !rn_is_wall(shallow, side) || rn_is_listed_type(shallow->def.boundary[side].type);
        if (face->is_periodic)
            continue;
        if (is_side_open && !rn_is_axis_periodic(shallow, side / 2) &&
            is_outermost(shallow, face) && distance <= max_offsets[side])
            face->owner = RN_GAUGE_FIRST_SIDE + side;
        else if (distance > 0)
            face->owner = RN_GAUGE_NODATA;
    }
}

static RnStatus assign_lines(RnShallow *shallow, const RnEdge *edge) {
    const RnBoundaryLines lines = shallow->def.boundary_lines;
    for (int k = 0; k < lines.count; k++) {
        RN_TRY(rn_check_polyline(shallow, "boundary_lines", k, lines.items[k].points));
        RN_TRY(rn_snap_boundary_line(edge, k, RN_FIRST_NAMED_GAUGE + k));
    }
    const size_t pitch = (size_t)shallow->geometry.line_pitch;
    uint8_t *replaced = shallow->listed_boundaries.replaced_lines = rn_arena_allocate(
        shallow->model.device->context, &shallow->model.arena, (4 * pitch + 7) / 8);
    if (!replaced)
        return RN_NO_MEMORY;
    for (int k = 0; k < edge->table.count; k++) {
        const RnEdgeFace *face = rn_get_edge_face(edge, k);
        if (face->owner >= RN_FIRST_NAMED_GAUGE && is_outermost(shallow, face))
            rn_set_bit(replaced, (size_t)face->side * pitch + (size_t)get_line(face));
    }
    return RN_OK;
}

static RnStatus append_face(RnShallow *shallow, const RnEdge *edge, int index, int meter) {
    RnListedBoundaries *lists = &shallow->listed_boundaries;
    const RnEdgeFace *source = rn_get_edge_face(edge, index);
    RnBoundaryFace *face = rn_append_record(shallow, &lists->faces);
    RnBoundaryFaceInfo *info = face ? rn_append_record(shallow, &lists->face_infos) : nullptr;
    if (!info)
        return RN_NO_MEMORY;
    double normal[2];
    rn_compute_edge_normal(edge, index, normal);
    *face = (RnBoundaryFace){source->i, source->j, source->side, meter,
                             .normal = {(float)normal[0], (float)normal[1]}};
    for (int k = rn_max_int(index - 3, 0); k < rn_min_int(index + 4, edge->table.count); k++) {
        const RnEdgeFace *other = rn_get_edge_face(edge, k);
        if (other->i == source->i && other->j == source->j &&
            is_listed(&shallow->def, other->owner))
            info->planned_sides |= (uint8_t)(1 << other->side);
    }
    return RN_OK;
}

static RnStatus append_task_words(RnShallow *shallow, int count) {
    for (int k = 0; k < count; k++)
        if (!rn_append_record(shallow, &shallow->listed_boundaries.task_words))
            return RN_NO_MEMORY;
    return RN_OK;
}

static RnStatus append_boundary(RnShallow *shallow, int gauge, int face_count) {
    RnListedBoundaries *lists = &shallow->listed_boundaries;
    RnModel *model = &shallow->model;
    RnListedBoundary *boundary = rn_append_record(shallow, &lists->boundaries);
    if (!boundary)
        return RN_NO_MEMORY;
    const int first_task = lists->task_words.count / TASK_WORDS, end_face = lists->faces.count;
    *boundary = (RnListedBoundary){get_condition(&shallow->def, gauge),
                                   gauge,
                                   end_face - face_count,
                                   end_face,
                                   .first_task = first_task,
                                   .end_task = first_task};
    RnBoundary *condition = &boundary->condition;
    RN_TRY(rn_copy_table_to_arena(model->device->context, &model->arena, &condition->value));
    RN_TRY(rn_copy_table_to_arena(model->device->context, &model->arena, &condition->table));
    const bool shares_discharge =
        condition->type == RN_BOUNDARY_DISCHARGE || condition->type == RN_BOUNDARY_RATING_CURVE;
    const int task_size = shares_discharge ? face_count : RECORDS_PER_WORKGROUP;
    for (int first = boundary->first_face; first < end_face; first += task_size) {
        RN_TRY(append_task_words(shallow, TASK_WORDS));
        *rn_get_boundary_task(lists, boundary->end_task++) =
            (RnBoundaryTask){(lists->boundaries.count - 1) % CONDITIONS_PER_LAUNCH, first,
                             .end_face = rn_min_int(first + task_size, end_face)};
    }
    return RN_OK;
}

static RnStatus reserve_rating_curves(RnShallow *shallow) {
    RnListedBoundaries *lists = &shallow->listed_boundaries;
    for (int k = 0; k < lists->boundaries.count; k++) {
        const RnListedBoundary *boundary = rn_get_listed_boundary(lists, k);
        RnBoundaryTask *task = rn_get_boundary_task(lists, boundary->first_task);
        task->first_row = lists->task_words.count;
        task->row_count = boundary->condition.table.count;
        for (int row = 0; row < boundary->condition.table.count; row++)
            RN_TRY(append_task_words(shallow, 2));
    }
    return RN_OK;
}

// A side with ghost cells has a meter for each of its lines.
static RnStatus add_gauge(RnShallow *shallow, int gauge, int face_count) {
    const int side = gauge - RN_GAUGE_FIRST_SIDE, line = gauge - RN_FIRST_NAMED_GAUGE;
    const int meter_count = is_listed(&shallow->def, gauge) ? face_count : 0;
    if (line >= 0)
        return rn_add_gauge(shallow, "boundary_lines", line,
                            shallow->def.boundary_lines.items[line].name, meter_count, &(int){0});
    const bool has_ghosts = gauge != RN_GAUGE_NODATA && !rn_is_wall(shallow, side) &&
                            !rn_is_axis_periodic(shallow, side / 2);
    return rn_add_edge_gauge(shallow,
                             has_ghosts ? rn_get_side_line_count(shallow, side) : meter_count);
}

static RnStatus build_lists(RnShallow *shallow, const RnEdge *edge, const OwnedFace *faces,
                            int count) {
    const int gauge_count = RN_FIRST_NAMED_GAUGE + shallow->def.boundary_lines.count;
    for (int gauge = RN_GAUGE_FIRST_SIDE, first = 0, end = 0; gauge < gauge_count;
         gauge++, first = end) {
        while (end < count && (int)(faces[end] >> 32) == gauge)
            end++;
        if (first == end && gauge >= RN_FIRST_NAMED_GAUGE) {
            char key[RN_KEY_LENGTH];
            format_key(gauge, key);
            return RN_INVALID_ARGUMENT(shallow->model.device->context, key,
                                       "later lines cover every face of \"%s\", expected each line "
                                       "to have a part of the edge to itself",
                                       key);
        }
        const int first_meter = shallow->gauges.meter_count;
        RN_TRY(add_gauge(shallow, gauge, end - first));
        if (first == end || !is_listed(&shallow->def, gauge))
            continue;
        for (int k = first; k < end; k++)
            RN_TRY(append_face(shallow, edge, (int)(uint32_t)faces[k], first_meter + k - first));
        RN_TRY(append_boundary(shallow, gauge, end - first));
    }
    return reserve_rating_curves(shallow);
}

static int compare_owned_faces(const void *a, const void *b) {
    const OwnedFace first = *(const OwnedFace *)a, second = *(const OwnedFace *)b;
    return (first > second) - (first < second);
}

static RnStatus plan_on_edge(RnShallow *shallow, const RnEdge *edge) {
    RnContext *context = shallow->model.device->context;
    assign_sides_and_nodata(edge);
    RN_TRY(assign_lines(shallow, edge));
    OwnedFace *faces = rn_allocate(context, (size_t)edge->table.count * sizeof *faces);
    if (!faces)
        return RN_NO_MEMORY;
    int count = 0;
    for (int k = 0; k < edge->table.count; k++)
        if (rn_get_edge_face(edge, k)->owner != RN_NO_OWNER)
            faces[count++] = (OwnedFace)rn_get_edge_face(edge, k)->owner << 32 | (OwnedFace)k;
    qsort(faces, (size_t)count, sizeof *faces, compare_owned_faces);
    const RnStatus status = build_lists(shallow, edge, faces, count);
    rn_release(context, faces);
    return status;
}

RnStatus rn_plan_listed_boundaries(RnShallow *shallow) {
    RnListedBoundaries *lists = &shallow->listed_boundaries;
    lists->boundaries.record_size = sizeof(RnListedBoundary);
    lists->faces.record_size = sizeof(RnBoundaryFace);
    lists->face_infos.record_size = sizeof(RnBoundaryFaceInfo);
    lists->task_words.record_size = sizeof(int32_t);
    bool needs_edge = shallow->def.boundary_lines.count > 0;
    for (int gauge = RN_GAUGE_FIRST_SIDE; gauge <= RN_GAUGE_NODATA; gauge++)
        needs_edge = needs_edge || is_listed(&shallow->def, gauge);
    if (!needs_edge)
        return build_lists(shallow, nullptr, nullptr, 0);
    rn_measure_nodata_borders(shallow);
    RnEdge edge;
    RnStatus status = rn_trace_edge(shallow, &edge);
    if (status == RN_OK)
        status = plan_on_edge(shallow, &edge);
    rn_release_records(shallow, &edge.table);
    return status;
}

static RnStatus validate_boundary(const RnShallow *shallow, const RnListedBoundary *boundary) {
    RnContext *context = shallow->model.device->context;
    const RnBoundary *condition = &boundary->condition;
    char key[RN_KEY_LENGTH];
    format_key(boundary->gauge, key);
    if (condition->type == RN_BOUNDARY_DISCHARGE && rn_get_table_max_abs(&condition->value) > 0 &&
        rn_get_boundary_task(&shallow->listed_boundaries, boundary->first_task)->length == 0)
        return RN_INVALID_ARGUMENT(
            context, key,
            "the discharge of \"%s\" can reach no cell: \"solids\" block the "
            "whole line; expected at least one open cell along it",
            key);
    if (condition->type == RN_BOUNDARY_NORMAL_DEPTH && condition->slope == 0 &&
        !boundary->has_slope)
        return RN_INVALID_ARGUMENT(context, key,
                                   "\"%s\" has type \"normal_depth\", but the bed does not fall "
                                   "towards it; give it a \"slope\"",
                                   key);
    return RN_OK;
}

static bool needs_bed_slope(const RnListedBoundaries *lists) {
    for (int k = 0; k < lists->boundaries.count; k++) {
        const RnBoundary *condition = &rn_get_listed_boundary(lists, k)->condition;
        if (condition->type == RN_BOUNDARY_NORMAL_DEPTH && condition->slope == 0)
            return true;
    }
    return false;
}

RnStatus rn_validate_listed_boundaries(RnShallow *shallow) {
    RnContext *context = shallow->model.device->context;
    const RnListedBoundaries *lists = &shallow->listed_boundaries;
    if (needs_bed_slope(lists)) {
        float *bed = rn_allocate(context, rn_get_cell_count(shallow) * sizeof *bed);
        if (!bed)
            return RN_NO_MEMORY;
        rn_generate_lowest_bed(shallow, bed);
        rn_set_boundary_beds(shallow, bed);
        rn_release(context, bed);
    }
    for (int k = 0; k < lists->boundaries.count; k++)
        RN_TRY(validate_boundary(shallow, rn_get_listed_boundary(lists, k)));
    return RN_OK;
}

void rn_release_listed_boundaries(RnShallow *shallow) {
    rn_release_records(shallow, &shallow->listed_boundaries.boundaries);
    rn_release_records(shallow, &shallow->listed_boundaries.face_infos);
}
