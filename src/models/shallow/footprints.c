// The cells with which the ends of culverts exchange water. A footprint is a half disc that faces
// away from the barrel. It is large enough that the flow into it barely lowers its level, and it
// reaches behind no solid, levee or ridge.
#include "models/shallow/shallow.h"

#include <stdlib.h>

#include "geometry/polyline.h"

static_assert(sizeof(RnFootprintCell) == FOOTPRINT_WORDS * sizeof(int32_t));

static constexpr int MAX_RADIUS = 128; // cells
// A larger footprint is subsampled to this many cells, or to three for each cell of the span.
static constexpr int MIN_SAMPLE_COUNT = 64;

static bool is_open_cell(const RnShallow *shallow, int i, int j) {
    return i >= 0 && j >= 0 && i < shallow->grid.nx && j < shallow->grid.ny &&
           !rn_is_solid(shallow, rn_get_cell_index(shallow, i, j));
}

static bool is_behind_levee(const RnShallow *shallow, const double point[2], int i, int j) {
    for (int k = 0; k < shallow->def.levees.count; k++)
        if (rn_is_center_across_polyline(shallow->def.levees.items[k].points, shallow->grid, point,
                                         (int[]){i, j}))
            return true;
    return false;
}

// A levee may pass between a point and the centre of its cell. The end then takes the nearest cell
// on its own side.
void rn_locate_culvert_end(const RnShallow *shallow, const double point[2], int cell[2]) {
    double position[2];
    for (int axis = 0; axis < 2; axis++) {
        position[axis] = rn_get_cell_coordinate(shallow, point, axis);
        cell[axis] = rn_clamp_cell_index(position[axis], rn_get_axis_cell_count(shallow, axis) - 1);
    }
    const int own_i = cell[0], own_j = cell[1];
    if (!is_behind_levee(shallow, point, own_i, own_j))
        return;
    double min_distance = INFINITY;
    for (int k = 0; k < 9; k++) {
        const int i = own_i + k % 3 - 1, j = own_j + k / 3 - 1;
        const double x = i + 0.5 - position[0], y = j + 0.5 - position[1];
        if (x * x + y * y < min_distance && is_open_cell(shallow, i, j) &&
            !is_behind_levee(shallow, point, i, j)) {
            min_distance = x * x + y * y;
            cell[0] = i;
            cell[1] = j;
        }
    }
}

typedef struct SearchNode {
    int i, j;
    double ridge; // the highest bed on the path from the end
} SearchNode;

typedef struct FootprintSearch {
    const RnShallow *shallow;
    const int *end;
    double barrel[2]; // m: from this end to the other
    double radius, ridge_tolerance;
    int reach[2]; // the radius in cells
    SearchNode *queue;
    bool *is_visited; // in a window of `reach` cells around the end
    int count;
} FootprintSearch;

static double get_bed(const RnShallow *shallow, int i, int j) {
    return rn_get_cell_value(&shallow->def.bed, rn_get_cell_index(shallow, i, j));
}

static bool is_in_half_disc(const FootprintSearch *search, int di, int dj) {
    const double x = di * search->shallow->grid.spacing[0],
                 y = dj * search->shallow->grid.spacing[1];
    const double *barrel = search->barrel;
    const double length = sqrt(barrel[0] * barrel[0] + barrel[1] * barrel[1]);
    return abs(di) <= search->reach[0] && abs(dj) <= search->reach[1] &&
           x * x + y * y <= search->radius * search->radius &&
           x * barrel[0] + y * barrel[1] < 0.3 * search->shallow->min_spacing * length;
}

static void visit_neighbour(FootprintSearch *search, SearchNode node, int side) {
    const RnShallow *shallow = search->shallow;
    const int axis = side / 2, step = 2 * (side % 2) - 1;
    const int i = node.i + step * !axis, j = node.j + step * axis;
    const int di = i - search->end[0], dj = j - search->end[1];
    const int face_i = rn_max_int(i, node.i), face_j = rn_max_int(j, node.j);
    if (!is_in_half_disc(search, di, dj) || !is_open_cell(shallow, i, j) || (di == 0 && dj == 0))
        return;
    bool *is_visited = &search->is_visited[(dj + search->reach[1]) * (2 * search->reach[0] + 1) +
                                           di + search->reach[0]];
    const double bed = get_bed(shallow, i, j);
    if (*is_visited || rn_is_face_obstructed(shallow, axis, face_i, face_j) ||
        node.ridge > fmax(bed, search->queue[0].ridge) + search->ridge_tolerance)
        return;
    *is_visited = true;
    search->queue[search->count++] = (SearchNode){i, j, fmax(node.ridge, bed)};
}

static RnStatus append_samples(RnShallow *shallow, const FootprintSearch *search, double span) {
    const int sample_count =
        (int)fmin(search->count, fmax(MIN_SAMPLE_COUNT, 3 * span / shallow->min_spacing));
    for (int k = 0; k < sample_count; k++) {
        const SearchNode node = search->queue[(int64_t)k * search->count / sample_count];
        RnFootprintCell *cell = rn_append_record(shallow, &shallow->structures.footprint_cells);
        if (!cell)
            return RN_NO_MEMORY;
        *cell = (RnFootprintCell){node.i, node.j, .next = -1};
    }
    return RN_OK;
}

// The radius is two spans. It includes the adjacent cells too, unless they are over six spans wide.
RnStatus rn_append_footprint(RnShallow *shallow, const int cell[2], const int other_end[2],
                             double span, double height) {
    RnContext *context = shallow->model.device->context;
    const double *spacing = shallow->grid.spacing;
    FootprintSearch search = {
        shallow, cell, .ridge_tolerance = 0.25 * height,
        .radius = fmax(2 * span, fmin(6 * span, 1.001 * fmax(spacing[0], spacing[1])))};
    size_t window_size = 1;
    for (int axis = 0; axis < 2; axis++) {
        search.barrel[axis] = (other_end[axis] - cell[axis]) * spacing[axis];
        search.reach[axis] = (int)fmin(search.radius / spacing[axis], MAX_RADIUS);
        window_size *= 2 * (size_t)search.reach[axis] + 1;
    }
    search.queue = rn_allocate(context, window_size * (sizeof(SearchNode) + sizeof(bool)));
    if (!search.queue)
        return RN_NO_MEMORY;
    search.is_visited = (bool *)(search.queue + window_size);
    search.queue[search.count++] =
        (SearchNode){cell[0], cell[1], get_bed(shallow, cell[0], cell[1])};
    for (int next = 0; next < search.count; next++)
        for (int side = 0; side < 4; side++)
            visit_neighbour(&search, search.queue[next], side);
    const RnStatus status = append_samples(shallow, &search, span);
    rn_release(context, search.queue);
    return status;
}

static int compare_keys(const void *first, const void *second) {
    const uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

RnStatus rn_link_shared_footprint_cells(RnShallow *shallow) {
    RnContext *context = shallow->model.device->context;
    RnFootprintCell *cells = shallow->structures.footprint_cells.records;
    const int count = shallow->structures.footprint_cells.count;
    if (count == 0)
        return RN_OK;
    // The high half of a key is the cell's index in the grid, and the low half that in the table.
    uint64_t *keys = rn_allocate(context, (size_t)count * sizeof *keys);
    if (!keys)
        return RN_NO_MEMORY;
    for (int k = 0; k < count; k++)
        keys[k] = (uint64_t)rn_get_cell_index(shallow, cells[k].i, cells[k].j) << 32 | (uint32_t)k;
    qsort(keys, (size_t)count, sizeof *keys, compare_keys);
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && keys[end] >> 32 == keys[first] >> 32)
            end++;
        for (int k = first; k < end; k++) {
            RnFootprintCell *cell = &cells[(uint32_t)keys[k]];
            cell->fraction = 1.0f / (float)(end - first);
            cell->is_first = k == first;
            cell->next = k + 1 < end ? (int32_t)(uint32_t)keys[k + 1] : -1;
        }
    }
    rn_release(context, keys);
    return RN_OK;
}
