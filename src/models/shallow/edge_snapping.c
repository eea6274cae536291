// Snaps a roughly drawn line to the edge. It selects the runs of consecutive faces near the line,
// without the ends of a run that lead away from it, such as the banks of a channel.
#include <stdio.h>

#include "models/shallow/edge.h"

enum { DEFAULT_SNAP_CELLS = 3 };
enum { MAX_MEASURED_SEGMENTS = 256 }; // for the distance in an error message

// A part of the edge follows the line if its mean alignment is above this: within 70 degrees.
static constexpr double MIN_ALIGNMENT = 0.35;

typedef struct Snapping {
    const RnEdge *edge;
    RnPoints line;
    double tolerance;                // m
    int first_segment, last_segment; // that have a length; both -1 if the line is closed
    RnRecordTable candidates;        // the indices of the faces within the tolerance
} Snapping;

// In metres from the grid's origin.
typedef struct Segment {
    double start[2], direction[2], length;
} Segment;

static Segment get_segment(const Snapping *snapping, int index) {
    const double *points = snapping->line.coordinates + 2 * (size_t)index;
    const double *origin = snapping->edge->shallow->grid.origin;
    const double dx = points[2] - points[0], dy = points[3] - points[1],
                 length = sqrt(dx * dx + dy * dy), scale = length > 0 ? 1 / length : 0;
    return (Segment){
        {points[0] - origin[0], points[1] - origin[1]}, {dx * scale, dy * scale}, length};
}

// The distance from the face's midpoint. `position` gets that of its projection along the segment.
static double measure_distance(const RnShallow *shallow, const RnEdgeFace *face, Segment segment,
                               double *position) {
    double offset[2];
    for (int axis = 0; axis < 2; axis++)
        offset[axis] =
            ((axis ? face->j : face->i) + 0.5 + 0.5 * rn_get_side_normal(face->side, axis)) *
                shallow->grid.spacing[axis] -
            segment.start[axis];
    *position = offset[0] * segment.direction[0] + offset[1] * segment.direction[1];
    const double nearest = fmin(fmax(*position, 0), segment.length),
                 dx = offset[0] - nearest * segment.direction[0],
                 dy = offset[1] - nearest * segment.direction[1];
    return sqrt(dx * dx + dy * dy);
}

static RnStatus consider_face(Snapping *snapping, int index, int segment_index, Segment segment) {
    const RnShallow *shallow = snapping->edge->shallow;
    RnEdgeFace *face = rn_get_edge_face(snapping->edge, index);
    double position;
    const double distance = measure_distance(shallow, face, segment, &position);
    if (distance > snapping->tolerance || (float)distance >= face->distance)
        return RN_OK;
    if (isinf(face->distance)) {
        int *candidate = rn_append_record(shallow, &snapping->candidates);
        if (!candidate)
            return RN_NO_MEMORY;
        *candidate = index;
    }
    face->distance = (float)distance;
    face->alignment = (float)(rn_get_side_tangent(face->side, 0) * segment.direction[0] +
                              rn_get_side_tangent(face->side, 1) * segment.direction[1]);
    face->is_beyond_end = (segment_index == snapping->first_segment && position < 0) ||
                          (segment_index == snapping->last_segment && position > segment.length);
    return RN_OK;
}

// The cells along `axis` that are within the tolerance of a part of the segment: first and end.
static void find_cell_range(const Snapping *snapping, Segment segment, const double positions[2],
                            int axis, int range[2]) {
    const RnShallow *shallow = snapping->edge->shallow;
    const double from = segment.start[axis] + positions[0] * segment.direction[axis],
                 to = segment.start[axis] + positions[1] * segment.direction[axis],
                 spacing = shallow->grid.spacing[axis];
    const int count = rn_get_axis_cell_count(shallow, axis);
    range[0] = rn_clamp_cell_index((fmin(from, to) - snapping->tolerance) / spacing - 1, count);
    range[1] = rn_clamp_cell_index((fmax(from, to) + snapping->tolerance) / spacing + 2, count);
}

static RnStatus collect_candidates(Snapping *snapping, int segment_index) {
    const Segment segment = get_segment(snapping, segment_index);
    const double spacing = snapping->edge->shallow->grid.spacing[1];
    int rows[2], columns[2];
    find_cell_range(snapping, segment, (double[]){0, segment.length}, 1, rows);
    for (int j = rows[0]; j < rows[1] && segment.length > 0; j++) {
        double positions[] = {0, segment.length};
        for (int k = 0; k < 2 && segment.direction[1] != 0; k++) {
            const double y = (j + k) * spacing + (2 * k - 1) * snapping->tolerance;
            positions[k] =
                fmin(fmax((y - segment.start[1]) / segment.direction[1], 0), segment.length);
        }
        find_cell_range(snapping, segment, positions, 0, columns);
        const int end = rn_find_edge_face(snapping->edge, columns[1], j, 0);
        for (int k = rn_find_edge_face(snapping->edge, columns[0], j, 0); k < end; k++)
            RN_TRY(consider_face(snapping, k, segment_index, segment));
    }
    return RN_OK;
}

static RnEdgeFace *get_candidate(const Snapping *snapping, int index) {
    return rn_get_edge_face(snapping->edge, ((const int *)snapping->candidates.records)[index]);
}

static bool is_selectable(const RnEdgeFace *face) {
    return !isinf(face->distance) && !face->is_beyond_end && !face->is_periodic &&
           !face->is_visited;
}

// 1 if the data lies on the line's left, or else -1. The nearest faces decide, so that the far side
// of a thin strip of data is left out.
static int find_orientation(const Snapping *snapping) {
    const RnShallow *shallow = snapping->edge->shallow;
    double sum = 0;
    for (int k = 0; k < snapping->candidates.count; k++) {
        const RnEdgeFace *face = get_candidate(snapping, k);
        if (is_selectable(face))
            sum += face->alignment * rn_get_face_width(shallow, face->side) /
                   (face->distance + 0.5 * shallow->min_spacing);
    }
    return sum < 0 ? -1 : 1;
}

// Selects from the run that contains `member` the faces between its worst prefix and the end of the
// best sum after that. Returns their count.
static int select_run(const Snapping *snapping, RnEdgeFace *member, int orientation, int owner) {
    const RnEdge *edge = snapping->edge;
    RnEdgeFace *face = member;
    for (RnEdgeFace *previous; (previous = rn_get_edge_face(edge, face->neighbour[0])) != member &&
                               is_selectable(previous);)
        face = previous;
    RnEdgeFace *start = face, *best_start = face;
    double sum = 0, best_sum = 0;
    int count = 0, best_count = 0;
    for (; is_selectable(face); face = rn_get_edge_face(edge, face->neighbour[1])) {
        face->is_visited = true;
        sum += ((double)orientation * face->alignment - MIN_ALIGNMENT) *
               rn_get_face_width(edge->shallow, face->side);
        count++;
        if (sum <= 0) {
            start = rn_get_edge_face(edge, face->neighbour[1]);
            sum = count = 0;
        } else if (sum > best_sum) {
            best_start = start;
            best_sum = sum;
            best_count = count;
        }
    }
    face = best_start;
    for (int k = 0; k < best_count; k++, face = rn_get_edge_face(edge, face->neighbour[1]))
        face->owner = owner;
    return best_count;
}

// For a line that is too short to cover the midpoint of a face.
static int select_nearest_face(const Snapping *snapping, int owner) {
    RnEdgeFace *nearest = nullptr;
    for (int k = 0; k < snapping->candidates.count; k++) {
        RnEdgeFace *face = get_candidate(snapping, k);
        if (!face->is_periodic && fabsf(face->alignment) > 2 * MIN_ALIGNMENT &&
            (!nearest || face->distance < nearest->distance))
            nearest = face;
    }
    if (nearest)
        nearest->owner = owner;
    return nearest != nullptr;
}

static double measure_edge_distance(const Snapping *snapping) {
    const int stride = rn_ceil_div(snapping->line.count - 1, MAX_MEASURED_SEGMENTS);
    double distance = INFINITY;
    for (int index = 0; index < snapping->line.count - 1; index += stride) {
        const Segment segment = get_segment(snapping, index);
        for (int k = 0; k < snapping->edge->table.count; k++)
            distance = fmin(distance, measure_distance(snapping->edge->shallow,
                                                       rn_get_edge_face(snapping->edge, k), segment,
                                                       &(double){0}));
    }
    return distance;
}

static RnStatus reject_line(const Snapping *snapping, int index) {
    RnContext *context = snapping->edge->shallow->model.device->context;
    char key[RN_KEY_LENGTH];
    snprintf(key, sizeof key, "boundary_lines.%d", index);
    double aligned_distance = INFINITY;
    for (int k = 0; k < snapping->candidates.count; k++) {
        const RnEdgeFace *face = get_candidate(snapping, k);
        if (face->is_periodic && fabsf(face->alignment) > MIN_ALIGNMENT)
            aligned_distance = fmin(aligned_distance, face->distance);
    }
    if (isfinite(aligned_distance))
        return RN_INVALID_ARGUMENT(context, key,
                                   "\"%s\" lies %.4g m from a periodic side, which it cannot "
                                   "replace; expected another edge of the domain or of its data",
                                   key, aligned_distance);
    if (snapping->candidates.count)
        return RN_INVALID_ARGUMENT(
            context, key,
            "\"%s\" touches no edge of the domain or of its data along its length: within its "
            "\"snap_distance\" of %.4g m the edge only runs across it; draw it along the edge, or "
            "use \"sources\" for an inflow inside the domain",
            key, snapping->tolerance);
    return RN_INVALID_ARGUMENT(
        context, key,
        "\"%s\" touches no edge of the domain or of its data: the nearest is "
        "%.4g m away, expected within its \"snap_distance\" of %.4g m",
        key, measure_edge_distance(snapping), snapping->tolerance);
}

static RnStatus select_faces(Snapping *snapping, int index, int owner) {
    for (int k = 0; k < snapping->line.count - 1; k++)
        RN_TRY(collect_candidates(snapping, k));
    const int orientation = find_orientation(snapping);
    int count = 0;
    for (int k = 0; k < snapping->candidates.count; k++)
        if (is_selectable(get_candidate(snapping, k)))
            count += select_run(snapping, get_candidate(snapping, k), orientation, owner);
    return count || select_nearest_face(snapping, owner) ? RN_OK : reject_line(snapping, index);
}

RnStatus rn_snap_boundary_line(const RnEdge *edge, int index, int owner) {
    const RnShallow *shallow = edge->shallow;
    const RnBoundaryLine *line = &shallow->def.boundary_lines.items[index];
    const double max_spacing = fmax(shallow->grid.spacing[0], shallow->grid.spacing[1]);
    Snapping snapping = {.edge = edge,
                         .line = line->points,
                         .tolerance = line->snap_distance > 0
                                          ? fmax(line->snap_distance, max_spacing)
                                          : DEFAULT_SNAP_CELLS * max_spacing,
                         .first_segment = -1,
                         .last_segment = -1,
                         .candidates = {.record_size = sizeof(int)}};
    const double *first = line->points.coordinates,
                 *last = first + 2 * (size_t)(line->points.count - 1);
    for (int k = 0; k < line->points.count - 1 && (first[0] != last[0] || first[1] != last[1]);
         k++) {
        if (get_segment(&snapping, k).length == 0)
            continue;
        snapping.first_segment = snapping.first_segment < 0 ? k : snapping.first_segment;
        snapping.last_segment = k;
    }
    const RnStatus status = select_faces(&snapping, index, owner);
    for (int k = 0; k < snapping.candidates.count; k++) {
        get_candidate(&snapping, k)->distance = INFINITY;
        get_candidate(&snapping, k)->is_visited = false;
    }
    rn_release_records(shallow, &snapping.candidates);
    return status;
}
