// Indexing and reductions along a side of the domain.
#pragma once

#include "grid/reduction.kernel.h"
#include "models/shallow/face_list.kernel.h"

// The local coordinates of one line of cells that meets a side. `distance` counts cells from its
// first cell with data, and `position` runs along the side.
typedef struct LineFrame {
    int axis, cell_count, position;
    int is_high_side; // 1 on the high side
    float inward;     // sign of the inward normal
    int row;          // of `boundary_state`
    int line;         // the line of the domain that `position` wraps or clamps to
    int offset, ghost_count;
} LineFrame;

KERNEL_FUNCTION int wrap_into_span(int index, Span span) {
    const int periods = (span.first + GHOST_LAYER_COUNT) / span.count + 1;
    return span.first + (index - span.first + periods * span.count) % span.count;
}

KERNEL_FUNCTION LineFrame load_frame(Array flags, SidePair sides, Workgroup group, int position) {
    const int row = 2 * sides.axis + group.index;
    int line = sides.data_along.first +
               clamp_index(position - sides.data_along.first, sides.data_along.count - 1);
    if (sides.is_periodic_along != 0)
        line = wrap_into_span(position, sides.data_along);
    int word = load_int(flags, sides.line_origin + row * sides.line_pitch + line);

    // A corner is filled only outside the data's bounding box, where no other side uses it.
    const int border = sides.data.first +
                       group.index * (sides.cell_count - sides.data.count - 2 * sides.data.first);
    if (sides.is_periodic_along == 0 && line != position && word / LINE_OFFSET_UNIT != border)
        word = 0;
    return (LineFrame){sides.axis,
                       sides.cell_count,
                       position,
                       group.index,
                       to_float(1 - 2 * group.index),
                       row,
                       line,
                       word / LINE_OFFSET_UNIT,
                       word & LINE_GHOST_MASK};
}

KERNEL_FUNCTION SideCondition get_side(SidePair sides, Workgroup group) {
    if (group.index == 0)
        return sides.low;
    return sides.high;
}

KERNEL_FUNCTION Index2 get_line_cell(LineFrame frame, int distance) {
    int index = frame.offset + distance;
    index += frame.is_high_side * (frame.cell_count - 1 - 2 * index);
    if (frame.axis == 0)
        return (Index2){index, frame.position};
    return (Index2){frame.position, index};
}

KERNEL_FUNCTION int get_line_word(Field field, int channel, LineFrame frame, int distance) {
    const Index2 cell = get_line_cell(frame, distance);
    return get_word_index(get_channel(field, channel), cell.i, cell.j);
}

// The `distance` of the cell that stores the outer face of the cell at `distance`.
KERNEL_FUNCTION int get_face_distance(LineFrame frame, int distance) {
    return distance - frame.is_high_side;
}

// The same frame, `shift` lines further along the side.
KERNEL_FUNCTION LineFrame shift_frame(LineFrame frame, int shift) {
    LineFrame shifted = frame;
    shifted.position += shift;
    return shifted;
}

KERNEL_FUNCTION float load_line_value(Field field, int channel, LineFrame frame, int distance) {
    return load_float(field.data, get_line_word(field, channel, frame, distance));
}

KERNEL_FUNCTION void store_line_value(Field field, int channel, LineFrame frame, int distance,
                                      float value) {
    store_float(field.data, get_line_word(field, channel, frame, distance), value);
}

KERNEL_FUNCTION float max_scalar(float a, float b) {
    return first_lane(max_real(splat(a), splat(b)));
}

KERNEL_FUNCTION float min_scalar(float a, float b) {
    return first_lane(min_real(splat(a), splat(b)));
}

KERNEL_FUNCTION float sqrt_scalar(float x) {
    return first_lane(sqrt_real(splat(x)));
}

KERNEL_FUNCTION float pow_scalar(float x, float y) {
    return first_lane(pow_real(splat(x), y));
}

KERNEL_FUNCTION float load_squared_manning(Field ground, int roughness_channel, float constant,
                                           Index2 cell) {
    if (roughness_channel != 0)
        return load_value(ground, roughness_channel, cell);
    return constant;
}

KERNEL_FUNCTION float compute_critical_depth(float gravity, float unit_discharge) {
    return pow_scalar(unit_discharge * unit_discharge / gravity, 0.33333334f);
}

KERNEL_FUNCTION float compute_prescribed_depth(SideCondition level, float bed, int zero) {
    return max_scalar(first_lane(force_rounding(splat(level.value - bed), zero)) + level.remainder,
                      0.0f);
}

KERNEL_FUNCTION float compute_wave_speed(float gravity, float depth) {
    return sqrt_scalar(gravity * max_scalar(depth, 0.0f));
}

// The outward velocity that keeps the incoming Riemann invariant of still water `outside_depth`
// deep.
KERNEL_FUNCTION float compute_radiated_velocity(float gravity, float depth, float outside_depth) {
    return 2.0f * (compute_wave_speed(gravity, depth) - compute_wave_speed(gravity, outside_depth));
}

// The depth over the edge cell's lowest ground; negative where the line is closed.
KERNEL_FUNCTION float load_edge_depth(Field water, LineFrame frame) {
    if (frame.ghost_count == 0)
        return -1.0f;
    return load_line_value(water, get_peak_channel(water), frame, 0);
}

KERNEL_FUNCTION float load_inflow_speed(Field water, LineFrame frame, int distance) {
    return frame.inward * load_line_value(water, VELOCITY_X + frame.axis, frame,
                                          get_face_distance(frame, distance));
}

KERNEL_FUNCTION float load_line_state(Field boundary_state, int channel, LineFrame frame) {
    return load_float(boundary_state.data,
                      get_boundary_word(boundary_state, channel, frame.row, frame.line));
}

KERNEL_FUNCTION void store_line_state(Field boundary_state, int channel, LineFrame frame,
                                      float value) {
    store_float(boundary_state.data,
                get_boundary_word(boundary_state, channel, frame.row, frame.line), value);
}

// Whether an open side is a river outlet along this line, as opposed to a lake or sea.
KERNEL_FUNCTION bool is_river_outlet(Field boundary_state, LineFrame frame) {
    return load_line_state(boundary_state, BED_CHANGE, frame) < 0.0f &&
           load_line_state(boundary_state, OUTSIDE_DEPTH, frame) <= 0.0f;
}

// The sum or maximum of VIRTUAL_LANES words of workgroup memory from `first`, in every invocation.
KERNEL_PHASE float reduce_scratch(Workgroup group, int first, bool is_sum) {
    workgroup_barrier();
    for (int lane = group.invocation_index * LANES; lane < REDUCTION_RADIX;
         lane += WORKGROUP_SIZE * LANES)
        store_shared(group, first + lane,
                     reduce_strided(group, is_sum, first + lane, REDUCTION_RADIX));
    workgroup_barrier();
    const float result = first_lane(reduce_strided(group, is_sum, first, 1));
    workgroup_barrier();
    return result;
}
