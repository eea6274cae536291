// Poses the obstacles, sorts them into bins, and rasterizes the tiles that they have changed.
#include "bodies/table.kernel.h"
#include "geometry/forms.kernel.h"
#include "models/liquid/bodies/raster_kernels.h"
#include "models/liquid/feedback.kernel.h"
#include "models/liquid/obstacles.kernel.h"
#include "models/liquid/view/view_kernels.h"

// ---- Feedback ----

// A delayed report must cover the steps that follow it.
static const float REPORTED_STEPS = 4.0f;

LANE_KERNEL report_solids(const ReportSolids *args, Index2 idx) {
    const Ints bodies = min_ints(iota(idx.i), splat_int(args->count - 1));
    const Vector3 velocity = gather_body_vector(args->table, bodies, BODY_VELOCITY),
                  spin = gather_body_vector(args->table, bodies, BODY_VELOCITY + 3);
    const Real distance = args->dt * (sqrt_real(dot_vectors(velocity, velocity)) +
                                      gather_body_word(args->table, bodies, BODY_RADIUS) *
                                          sqrt_real(dot_vectors(spin, spin)));
    Mask is_near = gather_body_word(args->table, bodies, BODY_MASS) > 0.0f;
    Ints first = splat_int(-1), last = splat_int(0);
    Real displacement = splat(0.0f);
    for (int axis = 2; axis >= 0; axis--) {
        const float scale = args->grid.inverse_spacing[axis],
                    last_cell = to_float(args->grid.cells[axis] - 1);
        const Real low = scale * gather_body_word(args->table, bodies, BODY_BOUNDS + axis),
                   high = scale * gather_body_word(args->table, bodies, BODY_BOUNDS + 3 + axis),
                   margin = scale * (MAX_SDF_DISTANCE + 2.0f + REPORTED_STEPS * distance);
        is_near = is_near & (low < last_cell + margin) & (high > -margin);
        first = first * (1 << RECORD_BOX_BITS) + floor_to_ints(clamp_real(low, 0.0f, last_cell));
        last = last * (1 << RECORD_BOX_BITS) + floor_to_ints(clamp_real(high, 0.0f, last_cell));
        displacement = max_real(displacement, scale * distance);
    }
    const Ints record =
        FEEDBACK_HEADER_WORDS + FEEDBACK_RECORD_WORDS * (args->first_record + bodies);
    const Mask is_valid = iota(idx.i) < args->count;
    scatter_ints(args->feedback, record + RECORD_ENTRY, first, is_valid);
    scatter_ints(args->feedback, record + RECORD_CELL_BITS,
                 select_ints(is_near, last, splat_int(-1)), is_valid);
    scatter_ints(args->feedback, record + RECORD_MAXIMUM,
                 encode_displacement(zero_unless(is_near, displacement)), is_valid);
}

// ---- Placement ----

typedef struct PosedBox {
    Vector3 axes[3], half_extents;
    Vector3 center; // from the pivot
} PosedBox;

KERNEL_FUNCTION Real gather_shape_word(const PlaceObstacles *args, Ints obstacles, int word) {
    return gather(args->shapes, obstacles * SHAPE_WORD_COUNT + word);
}

// The box of a dynamic solid's form, thickened as by rn_thicken_form.
KERNEL_FUNCTION PosedBox pose_box(const PlaceObstacles *args, Ints obstacles, Ints bodies,
                                  Ints form_type) {
    const Vector3 spacing =
        splat_vector(1.0f / args->grid.inverse_spacing[0], 1.0f / args->grid.inverse_spacing[1],
                     1.0f / args->grid.inverse_spacing[2]);
    Vector3 rotation[3];
    for (int axis = 0; axis < 3; axis++)
        rotation[axis] = gather_body_vector(args->table, bodies, BODY_AXES + 3 * axis);
    PosedBox box;
    box.center = splat_vector(0.0f, 0.0f, 0.0f);
    for (int row = 0; row < 3; row++) {
        Vector3 local;
        for (int axis = 0; axis < 3; axis++)
            local.xyz[axis] = gather_shape_word(args, obstacles, SHAPE_AXES + 3 * row + axis);
        Real cell_extent = splat(0.0f);
        for (int axis = 0; axis < 3; axis++) {
            box.axes[row].xyz[axis] = dot_vectors(rotation[axis], local);
            cell_extent += abs_real(box.axes[row].xyz[axis]) * spacing.xyz[axis];
        }
        cell_extent = select_real(form_type == FORM_SPHERE,
                                  sqrt_real(dot_vectors(spacing, spacing)), cell_extent);
        const Real low = gather_shape_word(args, obstacles, SHAPE_LOW + row),
                   high = gather_shape_word(args, obstacles, SHAPE_HIGH + row);
        box.half_extents.xyz[row] =
            max_real(0.5f * (high - low), zero_unless(form_type <= FORM_BOX, 0.51f * cell_extent));
        box.center = add_scaled_vector(box.center, box.axes[row], 0.5f * (low + high));
    }
    return box;
}

// `value` for a dynamic solid, and a word of its shape for another obstacle.
KERNEL_FUNCTION Real choose_word(const PlaceObstacles *args, Ints obstacles, Mask is_dynamic,
                                 Real value, int shape_word) {
    if (!any_lane(invert_mask(is_dynamic)))
        return value;
    return select_real(is_dynamic, value, gather_shape_word(args, obstacles, shape_word));
}

// The first node above a coordinate, from 0 to the number of nodes.
KERNEL_FUNCTION Real find_next_node(Grid3 grid, int axis, Real coordinate) {
    return from_bits(floor_to_ints(clamp_real(coordinate * grid.inverse_spacing[axis] + 1.0f, 0.0f,
                                              to_float(grid.cells[axis] + 1))));
}

LANE_KERNEL place_obstacles(const PlaceObstacles *args, Index2 idx) {
    const Ints obstacles = min_ints(iota(idx.i), splat_int(args->count - 1)),
               bodies = min_ints(obstacles, splat_int(args->solid_count - 1)),
               type = to_bits(gather_shape_word(args, obstacles, SHAPE_TYPE)),
               form_type = to_bits(gather_shape_word(args, obstacles, SHAPE_FORM_TYPE));
    const Mask is_dynamic = type == OBSTACLE_DYNAMIC;
    const PosedBox box = pose_box(args, obstacles, bodies, form_type);
    Vector3 center; // from the band's first node
    Ints first[3], end[3];
    Mask is_empty = get_empty_mask();
    for (int axis = 0; axis < 3; axis++) {
        Real extent = splat(0.0f);
        for (int row = 0; row < 3; row++)
            extent += abs_real(box.axes[row].xyz[axis]) * box.half_extents.xyz[row];
        extent = select_real(form_type == FORM_SPHERE, box.half_extents.xyz[0], extent) +
                 MAX_SDF_DISTANCE;
        const Real whole = gather_body_word(args->table, bodies, BODY_POSITION + axis),
                   rest = gather_body_word(args->table, bodies, BODY_POSITION_FRACTION + axis) +
                          box.center.xyz[axis];
        first[axis] = to_bits(choose_word(args, obstacles, is_dynamic,
                                          find_next_node(args->grid, axis, whole + rest - extent),
                                          SHAPE_BAND + axis));
        end[axis] = to_bits(choose_word(args, obstacles, is_dynamic,
                                        find_next_node(args->grid, axis, whole + rest + extent),
                                        SHAPE_BAND + 3 + axis));
        is_empty = is_empty | (first[axis] >= end[axis]);
        center.xyz[axis] = (whole - to_real(first[axis]) / args->grid.inverse_spacing[axis]) + rest;
    }
    const Mask may_have_moved = (type != OBSTACLE_STATIC) | (splat_int(args->is_first) != 0);
    for (int row = 0; row < 3; row++) {
        for (int axis = 0; axis < 3; axis++)
            store(args->placements, (PLACEMENT_AXES + 3 * row + axis) * args->pitch + idx.i,
                  choose_word(args, obstacles, is_dynamic, box.axes[row].xyz[axis],
                              SHAPE_AXES + 3 * row + axis));
        for (int side = 0; side < 2; side++) {
            const int plane = 3 * side + row, sign = 2 * side - 1,
                      band_word = (PLACEMENT_BAND + plane) * args->pitch + idx.i;
            store(args->placements, (PLACEMENT_LOW + plane) * args->pitch + idx.i,
                  choose_word(args, obstacles, is_dynamic,
                              dot_vectors(box.axes[row], center) +
                                  to_float(sign) * box.half_extents.xyz[row],
                              SHAPE_LOW + plane));
            const Ints empty = splat_int((1 - side) * EMPTY_BAND_FIRST),
                       node = select_ints(is_empty, empty,
                                          select_ints(splat_int(side) == 0, first[row], end[row]));
            Ints changed = node;
            if (args->is_first == 0)
                changed =
                    sign * max_ints(sign * node, sign * load_ints(args->placements, band_word));
            store_ints(args->placements, band_word, node);
            store_ints(args->placements, (PLACEMENT_CHANGED_BAND + plane) * args->pitch + idx.i,
                       select_ints(may_have_moved, changed, empty));
        }
    }
}

LANE_KERNEL bin_obstacles(const BinObstacles *args, Index2 idx) {
    const int axis = idx.j % BINS_AXIS_COUNT, word = idx.j / BINS_AXIS_COUNT % args->word_count,
              set = idx.j / BINS_AXIS_COUNT / args->word_count, first = word * OBSTACLES_PER_WORD;
    int plane = PLACEMENT_BAND + 6 * set + axis,
        thickness = TILE_DEPTH + (TILE_WIDTH - TILE_DEPTH) * bool_to_int(axis == 0);
    if (axis == BINS_ROW_AXIS) {
        plane -= 2;
        thickness = 1;
    }
    const Ints low = iota(idx.i) * thickness;
    Ints bits = splat_int(0);
    for (int bit = 0; bit < min_int(OBSTACLES_PER_WORD, args->count - first); bit++) {
        const int index = plane * args->placement_pitch + first + bit;
        bits = bits | select_ints(
                          (low + thickness > load_int(args->placements, index)) &
                              (low < load_int(args->placements, index + 3 * args->placement_pitch)),
                          splat_int(1 << bit), splat_int(0));
    }
    store_ints(args->bins, idx.j * args->bin_pitch + idx.i, bits);
}

// A sphere is a box without extent, and with a radius.
LANE_KERNEL store_picture_boxes(const StorePictureBoxes *args, Index2 idx) {
    const Ints solids = min_ints(iota(idx.i), splat_int(args->count - 1)),
               type = to_bits(gather(args->shapes, solids * SHAPE_WORD_COUNT + SHAPE_FORM_TYPE)),
               box = args->first_word + solids * BOX_WORDS;
    const Mask is_valid = iota(idx.i) < args->count;
    Real radius = splat(0.0f);
    for (int row = 0; row < 3; row++) {
        Real offset = splat(0.0f);
        for (int axis = 0; axis < 3; axis++) {
            const Real component =
                load(args->placements, (PLACEMENT_AXES + 3 * row + axis) * args->pitch + idx.i);
            offset +=
                component / args->grid.inverse_spacing[axis] *
                to_real(load_ints(args->placements, (PLACEMENT_BAND + axis) * args->pitch + idx.i));
            scatter_ints(args->materials, box + BOX_AXES + 3 * row + axis, to_bits(component),
                         is_valid);
        }
        const Real low = load(args->placements, (PLACEMENT_LOW + row) * args->pitch + idx.i),
                   high = load(args->placements, (PLACEMENT_HIGH + row) * args->pitch + idx.i);
        radius = zero_unless(type == FORM_SPHERE, 0.5f * (high - low));
        scatter_ints(args->materials, box + BOX_LOW + row, to_bits(offset + low + radius),
                     is_valid);
        scatter_ints(args->materials, box + BOX_HIGH + row, to_bits(offset + high - radius),
                     is_valid);
    }
    scatter_ints(args->materials, box + BOX_RADIUS,
                 to_bits(select_real(type > FORM_BOX, splat(-1.0f), radius)), is_valid);
}

// ---- Velocities ----

// Most vectors have few owners, so this is faster than gathering from the table.
KERNEL_FUNCTION void store_velocities(Grid3 grid, SolidVelocities velocities, Field sdf, Index3 p,
                                      Real owner) {
    Vector3 point, velocity = splat_vector(0.0f, 0.0f, 0.0f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        point.xyz[axis] = to_real(get_axis_index(p, axis)) * (1.0f / grid.inverse_spacing[axis]);
    Ints remaining = select_ints(owner < 0.0f, splat_int(EMPTY_BAND_FIRST), floor_to_ints(owner));
    while (any_lane(remaining < EMPTY_BAND_FIRST)) {
        const int body = get_min_lane(remaining);
        velocity =
            select_vector(remaining == body,
                          get_body_point_velocity(velocities.table, body,
                                                  get_body_arm(velocities.table, body, point)),
                          velocity);
        remaining = select_ints(remaining == body, splat_int(EMPTY_BAND_FIRST), remaining);
    }
    const int word = get_row_view(grid, sdf, SDF_VELOCITY, p).origin + p.i;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        store(sdf.data, word + axis * sdf.channel_stride,
              flush_tiny(velocities.unit * velocity.xyz[axis]));
}

WORKGROUP_KERNEL update_solid_velocities(const UpdateSolidVelocities *args, Workgroup group) {
    const Grid3 grid = args->grid;
    const Tile tile = get_tile(grid, args->tiles, args->bins, group);
    if (tile.first_row == tile.end_row)
        return;
    prefetch_tile(grid, args->sdf, SDF_OWNER, tile);
    for (int item = group.invocation_index * LANES; item < tile.layer_count * TILE_LAYER_NODES;
         item += WORKGROUP_SIZE * LANES) {
        const Index3 p = get_tile_node(tile, item);
        if (is_tile_item_used(grid, args->sdf, tile, item)) {
            const Real owner = load_sparse(grid, args->sdf, SDF_OWNER, p);
            if (any_lane(owner >= 0.0f))
                store_velocities(grid, args->velocities, args->sdf, p, owner);
        }
    }
}

// ---- Distances ----
//
// An invocation keeps the same columns of nodes along z throughout, so no barrier is needed.

KERNEL_FUNCTION FormSdf load_form(const RasterizeTiles *args, int obstacle) {
    const int shape = obstacle * SHAPE_WORD_COUNT, pitch = args->placement_pitch;
    FormSdf form;
    form.type = load_int(args->shapes, shape + SHAPE_FORM_TYPE);
    form.first_sample = load_int(args->shapes, shape + SHAPE_FIRST_SAMPLE);
    form.sample_scale = load_float(args->shapes, shape + SHAPE_SAMPLE_SCALE);
    UNROLLED
    for (int word = 0; word < 9; word++)
        form.axes[word] = load_float(args->placements, (PLACEMENT_AXES + word) * pitch + obstacle);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        form.low[axis] = load_float(args->placements, (PLACEMENT_LOW + axis) * pitch + obstacle);
        form.high[axis] = load_float(args->placements, (PLACEMENT_HIGH + axis) * pitch + obstacle);
        form.sample_counts[axis] = load_int(args->shapes, shape + SHAPE_SAMPLE_COUNTS + axis);
    }
    return form;
}

// Relative to the tile.
KERNEL_FUNCTION Box3 load_band(const RasterizeTiles *args, int obstacle, Index3 origin) {
    Box3 band;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const int word = (PLACEMENT_BAND + axis) * args->placement_pitch + obstacle,
                  first = origin.i * bool_to_int(axis == 0) + origin.j * bool_to_int(axis == 1) +
                          origin.k * bool_to_int(axis == 2);
        band.first[axis] = load_int(args->placements, word) - first;
        band.end[axis] = load_int(args->placements, word + 3 * args->placement_pitch) - first;
    }
    return band;
}

// A key has the order of the distance, which it squares outside. That saves a box its square root.
KERNEL_FUNCTION Real compute_distance_key(FormSdf form, Array samples, Vector3 point) {
    if (form.type != FORM_BOX) {
        const Real distance = compute_form_distance(form, samples, point, MAX_SDF_DISTANCE);
        return select_real(distance > 0.0f, distance * distance, distance);
    }
    Real outside_squared = splat(0.0f), max_excess = splat(-1e30f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const int row = 3 * axis;
        const Real local = dot_vectors(
                       point, splat_vector(form.axes[row], form.axes[row + 1], form.axes[row + 2])),
                   excess = max_real(form.low[axis] - local, local - form.high[axis]);
        outside_squared += positive_part(excess) * positive_part(excess);
        max_excess = max_real(max_excess, excess);
    }
    return outside_squared + min_real(max_excess, splat(0.0f));
}

KERNEL_FUNCTION void merge_obstacle(const RasterizeTiles *args, Workgroup group, FormSdf form,
                                    Box3 band, int obstacle) {
    const Grid3 grid = args->grid;
    const int stride = WORKGROUP_SIZE * LANES,
              first_item = TILE_WIDTH * clamp_index(band.first[1], TILE_HEIGHT),
              end_item = TILE_WIDTH * min_int(band.end[1], TILE_HEIGHT),
              first_layer = clamp_index(band.first[2], TILE_DEPTH),
              end_layer = min_int(band.end[2], TILE_DEPTH);
    const float depth = 1.0f / grid.inverse_spacing[2];
    for (int item =
             first_item + (group.invocation_index * LANES + stride - first_item % stride) % stride;
         item < end_item; item += stride) {
        const Ints column = iota(item & (TILE_WIDTH - 1));
        const Mask is_in_band = (column >= band.first[0]) & (column < band.end[0]);
        const Real x = to_real(column - band.first[0]) * (1.0f / grid.inverse_spacing[0]),
                   y = splat(to_float((item >> 4) - band.first[1]) *
                             (1.0f / grid.inverse_spacing[1]));
        for (int layer = first_layer; layer < end_layer && any_lane(is_in_band); layer++) {
            const int word = item + layer * TILE_LAYER_NODES;
            const Real key = compute_distance_key(
                           form, args->samples,
                           make_vector(x, y, splat(to_float(layer - band.first[2]) * depth))),
                       previous = load_shared(group, word);
            const Mask is_nearest = is_in_band & (key < previous);
            store_shared(group, word, select_real(is_nearest, key, previous));
            store_shared(group, TILE_NODES + word,
                         select_real(is_nearest, splat(to_float(obstacle)),
                                     load_shared(group, TILE_NODES + word)));
        }
    }
}

// The index of the one bit that is set, from the exponent of its value.
KERNEL_FUNCTION int get_bit_index(int bit) {
    return to_int(first_lane(to_real(to_bits(splat(to_float(bit))) >> 23))) - 127;
}

KERNEL_FUNCTION void merge_obstacles(const RasterizeTiles *args, Workgroup group, Tile tile,
                                     int are_drains) {
    for (int word = 0; word < args->bins.word_count; word++) {
        for (int bits = load_bin_bits(args->bins, BINS_PRESENT, word, tile.index, 1, tile.index.j);
             bits != 0; bits = bits & (bits - 1)) {
            const int obstacle = word * OBSTACLES_PER_WORD + get_bit_index(bits & -bits);
            if (bool_to_int(obstacle >= args->solid_count) == are_drains) {
                const FormSdf form = load_form(args, obstacle);
                const Box3 band = load_band(args, obstacle, tile.origin);
                SPECIALIZE_ON(form.type == FORM_BOX,
                              merge_obstacle(args, group, form, band, obstacle));
            }
        }
    }
}

KERNEL_FUNCTION void store_nodes(const RasterizeTiles *args, Workgroup group, Index3 p, int word,
                                 int are_drains) {
    const Grid3 grid = args->grid;
    const Real key = load_shared(group, word),
               distance = snap_distance(select_real(key > 0.0f, sqrt_real(abs_real(key)), key));
    const int channel = are_drains * SDF_DRAIN_DISTANCE;
    if (!any_lane(min_real(distance, load_sparse(grid, args->sdf, channel, p)) < MAX_SDF_DISTANCE))
        return;
    store_sparse(grid, args->sdf, channel, p, distance);
    if (are_drains != 0)
        return;
    const Real owner = load_shared(group, TILE_NODES + word);
    store_sparse(grid, args->sdf, SDF_OWNER, p, owner);
    store_velocities(grid, args->velocities, args->sdf, p, owner);
}

WORKGROUP_KERNEL rasterize_tiles(const RasterizeTiles *args, Workgroup group) {
    const Tile tile = get_tile(args->grid, args->tiles, args->bins, group);
    if (tile.first_row == tile.end_row)
        return;
    prefetch_tile(args->grid, args->sdf, 0, tile);
    const int first = group.invocation_index * LANES, stride = WORKGROUP_SIZE * LANES,
              item_count = tile.layer_count * TILE_LAYER_NODES;
    for (int are_drains = 0; are_drains <= args->sdf.channels - SDF_DRAIN_DISTANCE; are_drains++) {
        for (int item = first; item < item_count; item += stride) {
            store_shared(group, item, splat(MAX_SDF_DISTANCE * MAX_SDF_DISTANCE));
            store_shared(group, TILE_NODES + item, splat(-1.0f));
        }
        merge_obstacles(args, group, tile, are_drains);
        for (int item = first; item < item_count; item += stride)
            if (is_tile_item_used(args->grid, args->sdf, tile, item))
                store_nodes(args, group, get_tile_node(tile, item), item, are_drains);
    }
}
