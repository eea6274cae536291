// The table of the levees' faces, and the launches of their kernels.
#include "models/shallow/shallow.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "geometry/polyline.h"

typedef struct LeveeFace {
    int32_t i, j, axis;
    float crest, width, efficiency, tangent_along, tangent_across;
    int32_t is_limited;
} LeveeFace;

static_assert(sizeof(LeveeFace) == LEVEE_WORDS * sizeof(int32_t));

typedef struct LeveeBuilder {
    RnShallow *shallow;
    const RnLevee *levee;
    RnStatus status;
    RnFaceCrossing previous; // not yet appended
    bool has_previous;
} LeveeBuilder;

StructureTerrain rn_get_structure_terrain(const RnShallow *shallow) {
    return (StructureTerrain){
        .ground = shallow->ground,
        .elevation_shift = (float)rn_to_stored_elevation(shallow, shallow->structures.datum)};
}

static double interpolate_crest(const RnLevee *levee, const RnFaceCrossing *crossing) {
    const RnPointValues *crest = &levee->crest_elevation;
    if (crest->count == 0)
        return crest->constant;
    const double *ends = crest->values + crossing->segment;
    return ends[0] + (ends[1] - ends[0]) * crossing->fraction;
}

// A levee on the edge of the domain does not reduce a prescribed discharge.
static bool is_discharge_face(const RnShallow *shallow, const RnFaceCrossing *face) {
    const int index = face->axis ? face->j : face->i;
    const Span data = shallow->geometry.data[face->axis];
    return (index <= data.first || index >= data.first + data.count) &&
           shallow->def.boundary[2 * face->axis + (index > data.first)].type ==
               RN_BOUNDARY_DISCHARGE;
}

// Returns false if the face has no image `shift` periods away among the faces of the first pass.
static bool shift_by_period(const RnShallow *shallow, int axis, int shift, int32_t *index) {
    const Span data = shallow->geometry.data[axis];
    *index += shift * data.count;
    return shift == 0 ||
           (rn_is_axis_periodic(shallow, axis) && *index >= data.first - MARGIN_ROWS &&
            *index <= data.first + data.count + MARGIN_ROWS);
}

static void append_with_images(LeveeBuilder *builder, LeveeFace face) {
    RnShallow *shallow = builder->shallow;
    for (int k = 0; k < 9 && builder->status == RN_OK; k++) {
        LeveeFace image = face;
        if (!shift_by_period(shallow, 0, k % 3 - 1, &image.i) ||
            !shift_by_period(shallow, 1, k / 3 - 1, &image.j))
            continue;
        LeveeFace *record = rn_append_record(shallow, &shallow->structures.levee_faces);
        if (record)
            *record = image;
        else
            builder->status = RN_NO_MEMORY;
    }
}

static void append_face(LeveeBuilder *builder, const RnFaceCrossing *crossing) {
    RnShallow *shallow = builder->shallow;
    if (is_discharge_face(shallow, crossing))
        return;
    const double coefficient = builder->levee->weir_coefficient,
                 critical_coefficient = sqrt(8.0 / 27 * shallow->def.gravity);
    const double *from = builder->levee->points.coordinates + 2 * (size_t)crossing->segment;
    const double segment[] = {from[2] - from[0], from[3] - from[1]},
                 length = sqrt(segment[0] * segment[0] + segment[1] * segment[1]);
    const LeveeFace face = {
        crossing->i,
        crossing->j,
        crossing->axis,
        .crest = (float)(interpolate_crest(builder->levee, crossing) - shallow->structures.datum),
        .width = (float)fmax(crossing->length / shallow->grid.spacing[1 - crossing->axis], 1e-6),
        .efficiency = coefficient > 0 ? (float)(coefficient / critical_coefficient) : 1,
        .tangent_along = (float)(segment[crossing->axis] / length),
        .tangent_across = (float)(segment[1 - crossing->axis] / length)};
    append_with_images(builder, face);
    for (int k = 0; k < 2; k++) { // flow between ghost cells would disturb the boundary
        LeveeFace ghost = face;
        *(face.axis ? &ghost.i : &ghost.j) += 2 * k - 1;
        const int side = 2 * !face.axis + k;
        if (!rn_is_wall(shallow, side) && !rn_is_axis_periodic(shallow, side / 2) &&
            !rn_has_data(shallow, ghost.i, ghost.j) &&
            !rn_has_data(shallow, ghost.i - !face.axis, ghost.j - face.axis))
            append_with_images(builder, ghost);
    }
}

// How many of the face's two cells are solid, or beyond a wall.
static int count_closed_cells(const RnShallow *shallow, const RnFaceCrossing *face) {
    int count = 0;
    for (int k = 0; k < 2; k++) {
        const int cell[] = {face->i - k * !face->axis, face->j - k * face->axis};
        const int index = cell[face->axis];
        count += index < 0 || index >= rn_get_axis_cell_count(shallow, face->axis)
                     ? rn_is_wall(shallow, 2 * face->axis + (index >= 0))
                     : rn_is_solid(shallow, rn_get_cell_index(shallow, cell[0], cell[1]));
    }
    return count;
}

// Where a levee meets a wall obliquely, its chain includes a face of that wall. The adjacent open
// face takes over that length of crest.
static void visit_crossing(void *user, const RnFaceCrossing *crossing) {
    LeveeBuilder *builder = user;
    RnFaceCrossing current = *crossing, *previous = &builder->previous;
    if (builder->has_previous) {
        const int closed_count = count_closed_cells(builder->shallow, crossing),
                  previous_closed_count = count_closed_cells(builder->shallow, previous);
        if (abs(crossing->i - previous->i) <= 1 && abs(crossing->j - previous->j) <= 1 &&
            closed_count + previous_closed_count == 1) {
            *(closed_count ? &previous->length : &current.length) =
                previous->length + current.length;
        }
        append_face(builder, previous);
    }
    *previous = current;
    builder->has_previous = true;
}

static int compare_positions(const void *first, const void *second) {
    const LeveeFace *a = first, *b = second;
    return a->j != b->j ? a->j - b->j : a->i != b->i ? a->i - b->i : a->axis - b->axis;
}

// A total order, with the highest crest first at each position.
static int compare_faces(const void *first, const void *second) {
    const LeveeFace *a = first, *b = second;
    const int order = compare_positions(a, b);
    if (order != 0)
        return order;
    return a->crest != b->crest ? (a->crest < b->crest) - (a->crest > b->crest)
                                : memcmp(first, second, sizeof(LeveeFace));
}

static void remove_lower_duplicates(RnRecordTable *table) {
    LeveeFace *faces = table->records;
    if (table->count == 0)
        return;
    qsort(faces, (size_t)table->count, sizeof *faces, compare_faces);
    int count = 1;
    for (int k = 1; k < table->count; k++)
        if (compare_positions(&faces[count - 1], &faces[k]) != 0)
            faces[count++] = faces[k];
    table->count = count;
}

static RnStatus validate_levee(const RnShallow *shallow, int index) {
    const RnLevee *levee = &shallow->def.levees.items[index];
    RN_TRY(rn_check_polyline(shallow, "levees", index, levee->points));
    const int crest_count = levee->crest_elevation.count;
    if (crest_count == 0 || crest_count == levee->points.count)
        return RN_OK;
    char key[RN_KEY_LENGTH];
    snprintf(key, sizeof key, "levees.%d", index);
    return RN_INVALID_ARGUMENT(shallow->model.device->context, key,
                               "\"%s\" has %d values of \"crest_elevation\", expected one number "
                               "or a value for each of its %d \"points\"",
                               key, crest_count, levee->points.count);
}

RnStatus rn_plan_levees(RnShallow *shallow) {
    RnRecordTable *faces = &shallow->structures.levee_faces;
    faces->record_size = sizeof(LeveeFace);
    shallow->structures.datum = rn_get_elevation_datum(shallow);
    for (int k = 0; k < shallow->def.levees.count; k++) {
        RN_TRY(validate_levee(shallow, k));
        LeveeBuilder builder = {shallow, &shallow->def.levees.items[k], .status = RN_OK};
        rn_visit_polyline_faces(builder.levee->points, shallow->grid, visit_crossing, &builder);
        if (builder.has_previous)
            append_face(&builder, &builder.previous);
        RN_TRY(builder.status);
    }
    remove_lower_duplicates(faces);
    if (shallow->def.levees.count && faces->count == 0)
        rn_log(shallow->model.device->context,
               "\"levees\" pass between no cells of the domain, so they have no effect");
    return RN_OK;
}

bool rn_is_face_obstructed(const RnShallow *shallow, int axis, int i, int j) {
    const RnRecordTable *faces = &shallow->structures.levee_faces;
    if (rn_is_face_blocked(shallow, axis, i, j))
        return true;
    return faces->count && bsearch(&(LeveeFace){i, j, .axis = axis}, faces->records,
                                   (size_t)faces->count, sizeof(LeveeFace), compare_positions);
}

void rn_visit_levee_crests(const RnShallow *shallow, RnCrestVisitor *visit, void *user) {
    const RnRecordTable *table = &shallow->structures.levee_faces;
    for (int k = 0; k < table->count; k++) {
        const LeveeFace *face = (const LeveeFace *)table->records + k;
        visit(user, face->axis, face->i, face->j,
              rn_to_stored_elevation(shallow, shallow->structures.datum) + face->crest);
    }
}

void rn_mark_levee_faces(RnShallow *shallow) {
    const RnRecordTable *table = &shallow->structures.levee_faces;
    if (shallow->def.levees.count)
        rn_reset_sampling_barriers(shallow);
    for (int k = 0; k < table->count; k++) {
        const LeveeFace *face = (const LeveeFace *)table->records + k;
        rn_add_sampling_barrier(shallow, face->axis, face->i, face->j);
        rn_pin_cell(shallow, face->i, face->j);
        rn_pin_cell(shallow, face->i - !face->axis, face->j - face->axis);
    }
}

static void launch_on_levees(RnShallow *shallow, const RnKernel *kernel, double dt,
                             float loss_fraction) {
    const RnRecordTable *faces = &shallow->structures.levee_faces;
    if (faces->count)
        rn_launch(shallow->model.device, kernel, rn_get_list_extent(faces->count),
                  &(LimitLeveeFlow){.terrain = rn_get_structure_terrain(shallow),
                                    .water = shallow->water,
                                    .intermediate = shallow->intermediate,
                                    .faces = faces->array,
                                    .subgrid = rn_get_subgrid_view(shallow),
                                    .face_count = faces->count,
                                    .dt_over_spacing = {(float)(dt / shallow->grid.spacing[0]),
                                                        (float)(dt / shallow->grid.spacing[1])},
                                    .loss_fraction = loss_fraction,
                                    .gravity = (float)shallow->def.gravity});
}

// With subgrid tables the first pass has the whole kick.
void rn_limit_levee_fluxes(RnShallow *shallow, double dt) {
    launch_on_levees(shallow, &rn_kernel_limit_levee_fluxes, dt,
                     shallow->subgrid.is_present ? 1 : 0.5f);
}

void rn_limit_levee_velocities(RnShallow *shallow, double dt) {
    launch_on_levees(shallow, &rn_kernel_limit_levee_velocities, dt,
                     shallow->subgrid.is_present ? 0 : 0.5f);
}
