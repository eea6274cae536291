// Locates the boundaries: a border of NODATA cells moves a side inwards, line by line.
#include "models/shallow/shallow.h"

enum { LINE_IS_CANDIDATE = 4 }; // a bit of a line's word that only the host reads

static int32_t *get_line_word(const RnShallow *shallow, int side, int line) {
    return &shallow->geometry.line_words[side * shallow->geometry.line_pitch + line];
}

static void get_side_index(const RnShallow *shallow, int side, int distance, int line,
                           int index[2]) {
    index[side / 2] =
        side % 2 ? rn_get_axis_cell_count(shallow, side / 2) - 1 - distance : distance;
    index[1 - side / 2] = line;
}

size_t rn_get_side_cell(const RnShallow *shallow, int side, int distance, int line) {
    int index[2];
    get_side_index(shallow, side, distance, line, index);
    return rn_get_cell_index(shallow, index[0], index[1]);
}

int rn_wrap_index(const RnShallow *shallow, int axis, int index) {
    const Span span = shallow->geometry.data[axis];
    if (!rn_is_axis_periodic(shallow, axis))
        return index;
    return span.first + ((index - span.first) % span.count + span.count) % span.count;
}

int rn_get_line_offset(const RnShallow *shallow, int side, int line) {
    const int32_t word = *get_line_word(shallow, side, line);
    return word & LINE_GHOST_MASK ? word / LINE_OFFSET_UNIT : -1;
}

// Stores in each line's word the count of leading NODATA cells. Returns the smallest count.
static int measure_border(RnShallow *shallow, int side) {
    const int count = rn_get_axis_cell_count(shallow, side / 2);
    int min_offset = count;
    for (int line = 0; line < rn_get_side_line_count(shallow, side); line++) {
        int offset = 0;
        while (offset < count &&
               rn_is_nodata(shallow, rn_get_side_cell(shallow, side, offset, line)) &&
               rn_is_solid(shallow, rn_get_side_cell(shallow, side, offset, line)))
            offset++;
        *get_line_word(shallow, side, line) = offset;
        min_offset = rn_min_int(min_offset, offset);
    }
    return min_offset < count ? min_offset : 0;
}

void rn_measure_nodata_borders(RnShallow *shallow) {
    for (int axis = 0; axis < 2; axis++) {
        const int low = measure_border(shallow, 2 * axis),
                  high = measure_border(shallow, 2 * axis + 1);
        shallow->geometry.data[axis] =
            (Span){.first = low, .count = rn_get_axis_cell_count(shallow, axis) - low - high};
    }
}

int rn_get_border_thickness(const RnShallow *shallow, int side, int line) {
    return *get_line_word(shallow, side, line);
}

static int get_min_offset(const RnShallow *shallow, int side) {
    const Span span = shallow->geometry.data[side / 2];
    return side % 2 ? rn_get_axis_cell_count(shallow, side / 2) - span.first - span.count
                    : span.first;
}

// The thickest border that still belongs to a side. A border may be uneven, as after reprojection,
// if three quarters of the lines with data start near the outermost one. Otherwise the NODATA
// outlines a catchment or a channel, whose banks stay walls.
int rn_find_max_border_thickness(const RnShallow *shallow, int side) {
    const int min_offset = get_min_offset(shallow, side);
    const int count = shallow->geometry.data[side / 2].count;
    const int tolerance = rn_min_int(rn_max_int(count / 8, 16), count / 3);
    int data_line_count = 0, near_line_count = 0;
    for (int line = 0; line < rn_get_side_line_count(shallow, side); line++) {
        data_line_count +=
            *get_line_word(shallow, side, line) < rn_get_axis_cell_count(shallow, side / 2);
        near_line_count += *get_line_word(shallow, side, line) <= min_offset + tolerance;
    }
    return min_offset + (4 * near_line_count >= 3 * data_line_count ? tolerance : 0);
}

static bool is_line_open(const RnShallow *shallow, int side, int offset, int line) {
    const uint8_t *replaced = shallow->listed_boundaries.replaced_lines;
    if (replaced &&
        rn_get_bit(replaced, (size_t)side * (size_t)shallow->geometry.line_pitch + (size_t)line))
        return false;
    int face[2];
    get_side_index(shallow, side, offset, line, face);
    face[side / 2] += side % 2;
    return !rn_is_solid(shallow, rn_get_side_cell(shallow, side, offset, line)) &&
           !rn_is_face_blocked(shallow, side / 2, face[0], face[1]);
}

static void select_lines(RnShallow *shallow, int side) {
    const int axis = side / 2;
    const int min_offset = get_min_offset(shallow, side),
              max_offset = rn_find_max_border_thickness(shallow, side);
    for (int line = 0; line < rn_get_axis_cell_count(shallow, 1 - axis); line++) {
        int32_t *word = get_line_word(shallow, side, line);
        if (rn_is_axis_periodic(shallow, axis))
            *word = min_offset * LINE_OFFSET_UNIT + GHOST_LAYER_COUNT;
        else if (!rn_is_wall(shallow, side) && *word <= max_offset &&
                 is_line_open(shallow, side, *word, line))
            *word = *word * LINE_OFFSET_UNIT + LINE_IS_CANDIDATE;
        else
            *word = 0;
    }
}

// The side that uses this cell as a ghost cell, or -1. Near the corner of an uneven border two
// sides may need the same cell: the one with the nearer data gets it, and neither in a tie.
static int find_ghost_owner(const RnShallow *shallow, const int index[2]) {
    int owner = -1, nearest = GHOST_LAYER_COUNT + 1;
    for (int side = 0; side < 4; side++) {
        const int axis = side / 2;
        const int32_t word = *get_line_word(shallow, side, index[1 - axis]);
        const int ghost =
            word / LINE_OFFSET_UNIT -
            (side % 2 ? rn_get_axis_cell_count(shallow, axis) - 1 - index[axis] : index[axis]);
        if (word & LINE_IS_CANDIDATE && ghost >= 1 && ghost <= nearest) {
            owner = ghost < nearest ? side : -1;
            nearest = ghost;
        }
    }
    return owner;
}

// A ghost cell in the border exchanges water only along its line and with ghosts of the same side.
static void isolate_ghost(RnShallow *shallow, int side, const int index[2]) {
    for (int direction = 0; direction < 4; direction++) {
        const int axis = direction / 2;
        int other[2] = {index[0], index[1]};
        other[axis] = rn_wrap_index(shallow, axis, index[axis] + (direction % 2 ? 1 : -1));
        if (direction == (side ^ 1) || other[axis] < 0 ||
            other[axis] == rn_get_axis_cell_count(shallow, axis))
            continue;
        const int owner = find_ghost_owner(shallow, other), *face = direction % 2 ? other : index;
        if ((owner >= 0 && owner != side) ||
            !rn_is_solid(shallow, rn_get_cell_index(shallow, other[0], other[1])))
            rn_block_face(shallow, axis, face[0], face[1]);
    }
}

static void assign_ghosts(RnShallow *shallow, int side, int line) {
    int32_t *word = get_line_word(shallow, side, line);
    const int offset = *word / LINE_OFFSET_UNIT;
    for (int ghost = 1; ghost <= GHOST_LAYER_COUNT && *word & LINE_IS_CANDIDATE; ghost++) {
        int index[2];
        get_side_index(shallow, side, offset - ghost, line, index);
        if (ghost <= offset && find_ghost_owner(shallow, index) != side)
            break;
        if (ghost <= offset)
            isolate_ghost(shallow, side, index);
        ++*word;
    }
    shallow->geometry.has_nodata_border[side / 2] |= offset > 0;
}

void rn_locate_boundaries(RnShallow *shallow) {
    for (int side = 0; side < 4; side++) {
        select_lines(shallow, side);
        shallow->geometry.has_nodata_border[side / 2] = false;
    }
    for (int side = 0; side < 4; side++)
        for (int line = 0; line < rn_get_side_line_count(shallow, side); line++)
            assign_ghosts(shallow, side, line);
}
