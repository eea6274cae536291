// The bed slope at open sides, which sets the normal depth of a river outlet. It is the slope of
// the thalweg into which each boundary cell drains, so banks and meanders do not distort it.
#include "models/shallow/shallow.h"

enum { MAX_FIT_LENGTH = 32, MAX_THALWEG_SHIFT = 6 };

typedef struct SideBed {
    const RnShallow *shallow;
    const float *bed;
    int side;
} SideBed;

// Returns whether the cell is open and inside the domain; if so, writes its bed elevation.
static bool get_open_bed(const SideBed *view, int distance, int line, double *elevation) {
    const int axis = view->side / 2;
    if (line < 0 || line >= rn_get_axis_cell_count(view->shallow, 1 - axis) ||
        distance >= rn_get_axis_cell_count(view->shallow, axis))
        return false;
    const size_t cell = rn_get_side_cell(view->shallow, view->side, distance, line);
    *elevation = view->bed[cell];
    return !rn_is_solid(view->shallow, cell);
}

// Whether water can pass from an open cell to an adjacent one; if so, writes that one's elevation.
static bool get_adjacent_bed(const SideBed *view, int distance, int line, int inward_step,
                             int line_step, double *elevation) {
    if (!get_open_bed(view, distance + inward_step, line + line_step, elevation))
        return false;
    const size_t nx = (size_t)view->shallow->grid.nx,
                 from = rn_get_side_cell(view->shallow, view->side, distance, line),
                 to = rn_get_side_cell(view->shallow, view->side, distance + inward_step,
                                       line + line_step),
                 high = from > to ? from : to;
    return !rn_is_face_blocked(view->shallow, view->side / 2 ^ !inward_step, (int)(high % nx),
                               (int)(high / nx));
}

// Moves `line` to the lowest nearby cell of the next row or column inwards, since the cell straight
// inwards may be on the bank of an oblique channel. Returns false if water can reach none.
static bool find_inward_line(const SideBed *view, int distance, int *line) {
    const int start = *line;
    bool is_reachable[2] = {true, true};
    double min_elevation = INFINITY, elevation;
    for (int k = 0; k < 2 * MAX_THALWEG_SHIFT; k++) {
        const int direction = 2 * (k % 2) - 1, other = start + direction * (k / 2);
        if (!is_reachable[k % 2])
            continue;
        if (get_adjacent_bed(view, distance, other, 1, 0, &elevation) &&
            elevation < min_elevation) {
            min_elevation = elevation;
            *line = other;
        }
        is_reachable[k % 2] = get_adjacent_bed(view, distance, other, 0, direction, &elevation);
    }
    return isfinite(min_elevation);
}

// The direction of steepest descent parallel to the side: -1, 1, or 0 at a minimum or a tie.
static int find_descent(const SideBed *view, int distance, int line) {
    double own = 0, drops[2];
    get_open_bed(view, distance, line, &own);
    for (int k = 0; k < 2; k++) {
        double other;
        drops[k] = get_adjacent_bed(view, distance, line, 0, 2 * k - 1, &other) && other < own
                       ? own - other
                       : 0;
    }
    return (drops[1] > drops[0]) - (drops[0] > drops[1]);
}

// An uneven NODATA border may separate a cell from its thalweg.
static bool is_beside_border(const SideBed *view, int distance, int line) {
    for (int other = line - 1; other <= line + 1; other += 2)
        if (other >= 0 && other < rn_get_side_line_count(view->shallow, view->side) &&
            rn_get_line_offset(view->shallow, view->side, other) > distance)
            return true;
    return false;
}

// The thalweg's fall per cell along the side's normal, by least squares; at least 0.
static double fit_thalweg_drop(const SideBed *view, int offset, int line) {
    const int fit_length =
        rn_get_outlet_fit_length(view->shallow->geometry.data[view->side / 2].count);
    double first_bed = 0, sum = 0, moment = 0, elevation = 0;
    int count = 0, first_line = line;
    for (int distance = offset;
         count <= fit_length && (distance == offset ? get_open_bed(view, distance, line, &elevation)
                                                    : find_inward_line(view, distance - 1, &line));
         distance++) {
        for (int direction; (direction = find_descent(view, distance, line));)
            line += direction;
        if (count == 0 && is_beside_border(view, distance, line))
            continue;
        get_open_bed(view, distance, line, &elevation);
        if (count == 0) {
            first_bed = elevation;
            first_line = line;
        }
        sum += elevation - first_bed;
        moment += count * (elevation - first_bed);
        count++;
    }
    if (count < 2)
        return 0;
    const double drop = 12 * (moment - 0.5 * (count - 1) * sum) / (count * (count * count - 1.0));
    // For a thalweg at an angle to the normal, the slope's normal component is cos^2 of that.
    const double *spacing = view->shallow->grid.spacing;
    const double tangent =
        (line - first_line) * spacing[1 - view->side / 2] / ((count - 1) * spacing[view->side / 2]);
    return drop > 0 ? drop / (1 + tangent * tangent) : 0;
}

int rn_get_outlet_fit_length(int cell_count) {
    return rn_min_int(rn_min_int((cell_count + 3) / 4, cell_count - 1), MAX_FIT_LENGTH);
}

void rn_upload_outlet_slopes(RnShallow *shallow, const float *bed) {
    float *changes = shallow->geometry.line_scratch;
    for (int side = 0; side < 4; side++) {
        if (shallow->def.boundary[side].type != RN_BOUNDARY_OPEN)
            continue;
        const SideBed view = {shallow, bed, side};
        const int length = rn_get_side_line_count(shallow, side);
        for (int line = 0, previous = -1; line < length; line++) {
            const int offset = rn_get_line_offset(shallow, side, line);
            const bool is_same_valley = offset >= 0 && offset == previous &&
                                        (find_descent(&view, offset, line) < 0 ||
                                         find_descent(&view, offset, line - 1) > 0);
            changes[line] = is_same_valley ? changes[line - 1]
                            : offset < 0   ? 0
                                           : (float)(0 - fit_thalweg_drop(&view, offset, line));
            previous = offset;
        }
        const Field field = rn_get_channel(shallow->boundary_state, BED_CHANGE);
        rn_write_words(shallow->model.device, field.data,
                       (size_t)field.origin + (size_t)side * (size_t)field.pitch, changes, length);
    }
}
