// Keeps the listed boundaries' tables consistent with the solid mask and the bed, and launches
// their kernels. The tables hold no state: the same mask and bed give the same tables.
#include <string.h>

#include "core/exact_math.h"
#include "core/table.h"
#include "models/shallow/edge.h"

static constexpr double MIN_SLOPE = 1e-7; // a smaller one is the rounding error of a level bed

enum { BISECTION_COUNT = 24 };

void rn_find_blocked_boundary_faces(RnShallow *shallow) {
    const RnListedBoundaries *lists = &shallow->listed_boundaries;
    for (int k = 0; k < lists->faces.count; k++) {
        const RnBoundaryFace *face = rn_get_boundary_face(lists, k);
        rn_get_boundary_face_info(lists, k)->is_blocked =
            rn_is_face_blocked(shallow, face->side / 2, face->i + (face->side == RN_X_MAX),
                               face->j + (face->side == RN_Y_MAX));
    }
}

// An edit of the solid mask may open a NODATA cell, or move a side's ghost cells.
static bool is_closed_to_main_passes(const RnShallow *shallow, int i, int j, int side) {
    const int distance = rn_get_side_distance(shallow, side, i, j);
    return rn_get_line_offset(shallow, side, side < 2 ? j : i) != distance &&
           (distance == 0 ||
            rn_is_solid(shallow, rn_get_cell_index(shallow, i + rn_get_side_normal(side, 0),
                                                   j + rn_get_side_normal(side, 1))));
}

static void update_face(RnShallow *shallow, RnBoundaryFace *face, const RnBoundaryFaceInfo *info) {
    face->listed_sides = 0;
    for (int side = 0; side < 4; side++)
        if (info->planned_sides >> side & 1 &&
            is_closed_to_main_passes(shallow, face->i, face->j, side))
            face->listed_sides |= 1 << side;
    const bool is_open = face->listed_sides >> face->side & 1 && !info->is_blocked &&
                         !rn_is_solid(shallow, rn_get_cell_index(shallow, face->i, face->j));
    face->length =
        is_open
            ? (float)(fabsf(face->normal[face->side / 2]) * rn_get_face_width(shallow, face->side))
            : 0;
    rn_pin_cell(shallow, face->i, face->j);
    rn_pin_cell(shallow, face->i + rn_get_side_normal(face->side, 0),
                face->j + rn_get_side_normal(face->side, 1));
}

static void sum_lengths(const RnListedBoundaries *lists, const RnListedBoundary *boundary) {
    RnBoundaryTask *task = rn_get_boundary_task(lists, boundary->first_task);
    double length = 0, min_bed = INFINITY;
    task->lowest_face = boundary->first_face;
    for (int k = boundary->first_face; k < boundary->end_face; k++) {
        RnBoundaryFace *face = rn_get_boundary_face(lists, k);
        length += face->length;
        if (face->length > 0 && rn_get_boundary_face_info(lists, k)->bed < min_bed) {
            min_bed = rn_get_boundary_face_info(lists, k)->bed;
            task->lowest_face = k;
        }
        face->cell_length = 0;
        for (int m = rn_max_int(k - 3, boundary->first_face);
             m < rn_min_int(k + 4, boundary->end_face); m++) {
            const RnBoundaryFace *other = rn_get_boundary_face(lists, m);
            face->cell_length += other->i == face->i && other->j == face->j ? other->length : 0;
        }
    }
    task->length = (float)length;
}

// The depth over the lowest face at which `discharge` is critical, by bisection.
static double find_critical_depth(const RnShallow *shallow, const RnListedBoundary *boundary,
                                  int lowest_face, double discharge) {
    const RnListedBoundaries *lists = &shallow->listed_boundaries;
    const double required = discharge / sqrt(shallow->def.gravity),
                 min_bed = rn_get_boundary_face_info(lists, lowest_face)->bed,
                 root = rn_cube_root(required / rn_get_boundary_face(lists, lowest_face)->length);
    double low = 0, high = root * root;
    for (int iteration = 0; iteration < BISECTION_COUNT; iteration++) {
        const double middle = 0.5 * (low + high);
        double sum = 0;
        for (int k = boundary->first_face; k < boundary->end_face; k++) {
            const double depth =
                fmax(middle + min_bed - rn_get_boundary_face_info(lists, k)->bed, 0);
            sum += rn_get_boundary_face(lists, k)->length * depth * sqrt(depth);
        }
        *(sum < required ? &low : &high) = middle;
    }
    return high;
}

// The greatest wave speed at which the boundary can flood dry ground.
static double bound_wave_speed(const RnShallow *shallow, const RnListedBoundary *boundary) {
    const RnListedBoundaries *lists = &shallow->listed_boundaries;
    const RnBoundaryTask *task = rn_get_boundary_task(lists, boundary->first_task);
    const RnBoundary *condition = &boundary->condition;
    double range[2] = {INFINITY, -INFINITY}, depth = 0;
    rn_extend_table_range(&condition->value, range);
    if (condition->type == RN_BOUNDARY_LEVEL && task->length > 0)
        depth = rn_to_stored_elevation(shallow, range[1] + condition->amplitude) -
                rn_get_boundary_face_info(lists, task->lowest_face)->bed;
    if (condition->type == RN_BOUNDARY_DISCHARGE && task->length > 0 && range[1] > 0)
        depth = find_critical_depth(shallow, boundary, task->lowest_face, range[1]);
    return sqrt(shallow->def.gravity * fmax(depth, 0));
}

static void convert_rating_curve(const RnShallow *shallow, const RnListedBoundary *boundary) {
    const RnListedBoundaries *lists = &shallow->listed_boundaries;
    const RnTable *table = &boundary->condition.table;
    int32_t *words = (int32_t *)lists->task_words.records +
                     rn_get_boundary_task(lists, boundary->first_task)->first_row;
    for (size_t k = 0; k < 2 * (size_t)table->count; k += 2) {
        const float row[] = {(float)rn_to_stored_elevation(shallow, table->rows[k]),
                             (float)table->rows[k + 1]};
        memcpy(words + k, row, sizeof row);
    }
}

// Critical flow adds its own speed along one direction to the wave speed along both axes.
static void update_sections(RnShallow *shallow) {
    RnListedBoundaries *lists = &shallow->listed_boundaries;
    const double dx = shallow->grid.spacing[0], dy = shallow->grid.spacing[1];
    double wave_speed = 0;
    for (int k = 0; k < lists->boundaries.count; k++) {
        const RnListedBoundary *boundary = rn_get_listed_boundary(lists, k);
        sum_lengths(lists, boundary);
        convert_rating_curve(shallow, boundary);
        wave_speed = fmax(wave_speed, bound_wave_speed(shallow, boundary));
    }
    lists->inflow_speed = wave_speed * (1 + sqrt(dx * dx + dy * dy) / (dx + dy));
}

void rn_update_listed_boundaries(RnShallow *shallow) {
    const RnListedBoundaries *lists = &shallow->listed_boundaries;
    for (int k = 0; k < lists->faces.count; k++)
        update_face(shallow, rn_get_boundary_face(lists, k), rn_get_boundary_face_info(lists, k));
    update_sections(shallow);
}

// A normal-depth face behind which the bed does not fall takes the mean slope of the others.
static void fit_slopes(const RnShallow *shallow, RnListedBoundary *boundary, const void *bed) {
    const RnListedBoundaries *lists = &shallow->listed_boundaries;
    const RnBoundary *condition = &boundary->condition;
    double sum = 0;
    int count = 0;
    for (int k = boundary->first_face; k < boundary->end_face; k++) {
        RnBoundaryFace *face = rn_get_boundary_face(lists, k);
        const RnEdgeSlope fit = rn_fit_edge_slope(shallow, bed, face->i, face->j,
                                                  (double[]){face->normal[0], face->normal[1]});
        const double slope = condition->slope > 0    ? condition->slope
                             : fit.slope > MIN_SLOPE ? fit.slope
                                                     : 0;
        face->slope = (float)(slope * fit.cosine);
        sum += face->slope;
        count += face->slope > 0;
    }
    boundary->has_slope = count > 0;
    for (int k = boundary->first_face; k < boundary->end_face && count > 0; k++)
        if (condition->type == RN_BOUNDARY_NORMAL_DEPTH &&
            rn_get_boundary_face(lists, k)->slope == 0)
            rn_get_boundary_face(lists, k)->slope = (float)(sum / count);
}

void rn_shift_boundary_beds(RnShallow *shallow, double shift) {
    for (int k = 0; k < shallow->listed_boundaries.faces.count; k++)
        rn_get_boundary_face_info(&shallow->listed_boundaries, k)->bed += (float)shift;
    update_sections(shallow);
}

void rn_set_boundary_beds(RnShallow *shallow, const void *bed) {
    const RnListedBoundaries *lists = &shallow->listed_boundaries;
    for (int k = 0; k < lists->faces.count; k++) {
        const RnBoundaryFace *face = rn_get_boundary_face(lists, k);
        rn_get_boundary_face_info(lists, k)->bed = rn_load_bed(shallow, bed, face->i, face->j);
    }
    for (int k = 0; k < lists->boundaries.count; k++) {
        RnListedBoundary *boundary = rn_get_listed_boundary(lists, k);
        if (boundary->condition.type == RN_BOUNDARY_NORMAL_DEPTH ||
            boundary->condition.type == RN_BOUNDARY_OPEN)
            fit_slopes(shallow, boundary, bed);
    }
    update_sections(shallow);
}

static BoundaryFaces get_boundary_faces(const RnShallow *shallow) {
    BoundaryFaces faces = {.records = shallow->listed_boundaries.faces.array,
                           .meters = shallow->gauges.meters};
    for (int axis = 0; axis < 2; axis++)
        if (rn_is_axis_periodic(shallow, axis))
            faces.periods[axis] = shallow->geometry.data[axis];
    return faces;
}

void rn_apply_listed_boundaries(RnShallow *shallow, double dt) {
    const RnListedBoundaries *lists = &shallow->listed_boundaries;
    const RnShallowDef *def = &shallow->def;
    for (int first = 0; first < lists->boundaries.count; first += CONDITIONS_PER_LAUNCH) {
        const RnListedBoundary *batch = rn_get_listed_boundary(lists, first);
        const int count = rn_min_int(lists->boundaries.count - first, CONDITIONS_PER_LAUNCH);
        ApplyBoundaryFaces args = {
            .water = shallow->water,
            .ground = shallow->ground,
            .intermediate = shallow->intermediate,
            .tasks = lists->task_words.array,
            .faces = get_boundary_faces(shallow),
            .subgrid = rn_get_subgrid_view(shallow),
            .roughness_channel = shallow->roughness_channel,
            .first_task = batch->first_task,
            .is_start = dt == 0 && shallow->model.time == 0,
            .spacing = {(float)shallow->grid.spacing[0], (float)shallow->grid.spacing[1]},
            .dt = (float)dt,
            .gravity = (float)def->gravity,
            .squared_manning = (float)(def->manning * def->manning),
            .minimum_depth = (float)def->minimum_depth};
        for (int k = 0; k < count; k++) {
            args.conditions[k] = rn_evaluate_boundary(shallow, &batch[k].condition, 1, dt);
            if (batch[k].gauge == RN_GAUGE_NODATA)
                args.conditions[k].type = BOUNDARY_OPEN_NODATA;
        }
        launch_apply_boundary_faces(
            shallow->model.device,
            (RnExtent){.x = batch[count - 1].end_task - batch->first_task,
                       .shared_words = SECTION_SUM_COUNT * SECTION_SUM_PITCH,
                       .workgroup_size = RECORDS_PER_WORKGROUP},
            &args);
    }
}

void rn_restore_boundary_velocities(RnShallow *shallow) {
    const int face_count = shallow->listed_boundaries.faces.count;
    if (face_count)
        launch_restore_boundary_velocities(
            shallow->model.device, rn_get_list_extent(face_count),
            &(RestoreBoundaryVelocities){shallow->water, get_boundary_faces(shallow), face_count});
}
