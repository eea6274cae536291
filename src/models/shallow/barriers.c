// The host's table of blocked faces between open cells. Barriers describes the bit layout.
#include "models/shallow/shallow.h"

#include <math.h>
#include <string.h>

// A GPU gathers the words as floats, and this exponent keeps them normal numbers.
static constexpr int32_t FLOAT_EXPONENT = 0x3f800000;

static int32_t *get_barrier_word(const RnShallow *shallow, int axis, int group, int j) {
    const ptrdiff_t row = (ptrdiff_t)(j + RN_SHALLOW_GHOST_ROWS) * shallow->geometry.barriers.pitch;
    return shallow->geometry.barrier_words + row + 2 * (ptrdiff_t)(group + 1) + axis;
}

// Column i is stored in its own group's word and, if it is the first or last of that group, in the
// neighbouring word too.
static void set_barrier(RnShallow *shallow, int axis, int i, int j, bool is_blocked) {
    const int own_group = (i + BARRIER_COLUMNS) / BARRIER_COLUMNS - 1;
    for (int group = rn_max_int(own_group - 1, -1); group <= own_group + 1; group++) {
        const int bit = i + 1 - group * BARRIER_COLUMNS;
        if (bit < 0 || bit > BARRIER_COLUMNS + 1)
            continue;
        int32_t *word = get_barrier_word(shallow, axis, group, j);
        *word = is_blocked ? *word | FLOAT_EXPONENT | 1 << bit : *word & ~(1 << bit);
    }
}

void rn_block_face(RnShallow *shallow, int axis, int i, int j) {
    set_barrier(shallow, axis, i, j, true);
    shallow->geometry.has_barriers = true;
}

// The rows of the table for sampling follow those of the blocked faces.
static int count_barrier_rows(const RnShallow *shallow) {
    return shallow->grid.ny + 2 * RN_SHALLOW_GHOST_ROWS;
}

void rn_reset_sampling_barriers(RnShallow *shallow) {
    int32_t *words = shallow->geometry.barrier_words;
    const size_t word_count = shallow->geometry.barrier_word_count / 2;
    memcpy(words + word_count, words, word_count * sizeof *words);
}

void rn_add_sampling_barrier(RnShallow *shallow, int axis, int i, int j) {
    set_barrier(shallow, axis, i, j + count_barrier_rows(shallow), true);
}

Barriers rn_get_sampling_barriers(const RnShallow *shallow) {
    Barriers barriers = shallow->geometry.barriers;
    if (shallow->def.levees.count) {
        barriers.is_present = true;
        barriers.origin += count_barrier_rows(shallow) * barriers.pitch;
    }
    return barriers;
}

bool rn_is_face_blocked(const RnShallow *shallow, int axis, int i, int j) {
    return *get_barrier_word(shallow, axis, i / BARRIER_COLUMNS, j) >> (i % BARRIER_COLUMNS + 1) &
           1;
}

// A face beside a solid cell is already closed, but a boundary condition may open one beside
// NODATA.
static void block_crossed_face(void *user, int axis, int i, int j) {
    RnShallow *shallow = user;
    const Span span = shallow->geometry.data[axis];
    int index[2] = {i, j};
    for (int k = 0; k < 2; k++) {
        const int column = i - k * !axis, row = j - k * axis;
        const size_t cell = rn_get_cell_index(shallow, column, row);
        if (column >= 0 && row >= 0 && column < shallow->grid.nx && row < shallow->grid.ny &&
            rn_is_solid(shallow, cell) && !rn_is_nodata(shallow, cell))
            return;
    }
    if (rn_is_axis_periodic(shallow, axis) && index[axis] == span.first + span.count)
        index[axis] = span.first;
    rn_block_face(shallow, axis, index[0], index[1]);
}

typedef struct Coverage {
    const RnShallow *shallow;
    bool has_cells, has_solid_cells;
} Coverage;

static void record_coverage(void *user, size_t cell) {
    Coverage *coverage = user;
    coverage->has_cells = true;
    coverage->has_solid_cells |= rn_is_solid(coverage->shallow, cell);
}

// Clearing all cells of a shape in the `solid` field also unblocks its faces.
void rn_block_crossed_faces(RnShallow *shallow, bool is_mask_edited) {
    RnShallowGeometry *geometry = &shallow->geometry;
    if (geometry->has_barriers)
        memset(geometry->barrier_words, 0, geometry->barrier_word_count * sizeof(int32_t));
    geometry->has_barriers = false;
    for (int k = 0; k < shallow->def.solids.count; k++) {
        const RnShape *shape = &shallow->def.solids.items[k];
        Coverage coverage = {.shallow = shallow};
        if (is_mask_edited)
            rn_visit_cells(shape, shallow->grid, record_coverage, &coverage);
        if (coverage.has_solid_cells || !coverage.has_cells)
            rn_visit_crossed_faces(shape, shallow->grid, block_crossed_face, shallow);
    }
}

void rn_copy_periodic_barriers(RnShallow *shallow) {
    for (int axis = 0; axis < 2 && shallow->geometry.has_barriers; axis++) {
        const Span span = shallow->geometry.data[axis];
        for (int k = 0; k < 2 * GHOST_LAYER_COUNT && rn_is_axis_periodic(shallow, axis); k++) {
            for (int line = -GHOST_LAYER_COUNT;
                 line < rn_get_axis_cell_count(shallow, 1 - axis) + GHOST_LAYER_COUNT; line++) {
                int to[2] = {line, line};
                to[axis] =
                    span.first + k - GHOST_LAYER_COUNT + (k >= GHOST_LAYER_COUNT ? span.count : 0);
                const int i = rn_wrap_index(shallow, 0, to[0]),
                          j = rn_wrap_index(shallow, 1, to[1]);
                for (int face_axis = 0; face_axis < 2 && i >= 0; face_axis++)
                    set_barrier(shallow, face_axis, to[0], to[1],
                                rn_is_face_blocked(shallow, face_axis, i, j));
            }
        }
    }
}

// Traverses the cells along the part of the segment that is inside the domain.
bool rn_crosses_barrier(const RnShallow *shallow, const double from[2], const double to[2]) {
    if (!shallow->geometry.has_barriers)
        return false;
    double start[2], displacement[2];
    int cell[2], last[2];
    for (int axis = 0; axis < 2; axis++) {
        const int limit = rn_get_axis_cell_count(shallow, axis) - 1;
        start[axis] = rn_get_cell_coordinate(shallow, from, axis);
        displacement[axis] = (to[axis] - from[axis]) / shallow->grid.spacing[axis];
        cell[axis] = rn_clamp_cell_index(start[axis], limit);
        last[axis] = rn_clamp_cell_index(start[axis] + displacement[axis], limit);
    }
    while (cell[0] != last[0] || cell[1] != last[1]) {
        double times[2];
        for (int k = 0; k < 2; k++)
            times[k] = cell[k] == last[k]
                           ? INFINITY
                           : (cell[k] + (displacement[k] > 0) - start[k]) / displacement[k];
        const int axis = times[1] < times[0];
        const int is_forward = last[axis] > cell[axis];
        if (rn_is_face_blocked(shallow, axis, cell[0] + is_forward * !axis,
                               cell[1] + is_forward * axis))
            return true;
        cell[axis] += 2 * is_forward - 1;
    }
    return false;
}
