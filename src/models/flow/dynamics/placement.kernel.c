// Rasterizes the dynamic bodies from the table, and gives their velocities to the faces.
#include "models/flow/dynamics/placement.kernel.h"
#include "geometry/outline.kernel.h"

// A dynamic body is eroded where it comes within these distances, in cells, of a closed side,
// another dynamic body's medial axis, or a prescribed solid. A chain of fluid nodes then always
// surrounds it. So it seals no region, blocks no inflow, and has a pressure on all of its surface.
static const float SIDE_CLEARANCE = 0.5f;
static const float BODY_CLEARANCE = 0.525f;
static const float SOLID_CLEARANCE = 1.05f;

// The number of periodic images on each side of a body.
KERNEL_FUNCTION int count_images(BodyGrid grid, int axis) {
    return bool_to_int(is_periodic_grid_axis(grid, axis));
}

// One lane for each block, and one row for each mask.
LANE_KERNEL bin_bodies(const BinBodies *args, Index2 idx) {
    const BlockMasks layout = args->layout;
    const Ints blocks = iota(idx.i);
    const int first_body = idx.j * BODIES_PER_MASK;
    Ints bits = splat_int(0);
    for (int body = first_body; body < min_int(first_body + BODIES_PER_MASK, args->body_count);
         body++) {
        Mask overlaps = blocks < 0;
        UNROLLED
        for (int axis = 0; axis < 2; axis++) {
            const NodeRange band = get_band(args->table, body, args->grid, axis);
            const int size = layout.columns_per_block * (1 - axis) + ROWS_PER_BLOCK * axis;
            const Ints first = (blocks - axis * layout.first_row_block) * size;
            Mask is_on_axis = blocks < layout.first_row_block;
            if (axis == 1)
                is_on_axis = blocks >= layout.first_row_block;
            for (int image = -count_images(args->grid, axis);
                 image <= count_images(args->grid, axis); image++) {
                const int shift = image * args->grid.node_counts[axis];
                overlaps = overlaps | (is_on_axis & (first < band.end + shift) &
                                       (first + size > band.first + shift));
            }
        }
        if (is_dynamic_body(args->table, body))
            bits = bits | select_ints(overlaps, splat_int(1 << (body - first_body)), splat_int(0));
    }
    scatter_ints(args->masks, blocks * layout.mask_count + idx.j, bits, blocks < args->block_count);
}

// For node indices relative to `reference`.
KERNEL_FUNCTION OutlineSdf pose_outline(const RasterizeBodies *args, int body, Index2 reference) {
    const Array table = args->table;
    const int shape = body * SHAPE_WORD_COUNT;
    OutlineSdf outline;
    outline.first_vertex = load_int(args->shapes, shape + SHAPE_FIRST_VERTEX);
    outline.end_vertex = load_int(args->shapes, shape + SHAPE_END_VERTEX);
    outline.radius = load_float(args->shapes, shape + SHAPE_RADIUS);
    outline.aspect_ratio = args->grid.scales[0] / args->grid.scales[1];
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        const float scale = args->grid.scales[axis];
        outline.pivot[axis] = (load_body_float(table, body, BODY_POSITION + axis) * scale -
                               to_float(reference.i * (1 - axis) + reference.j * axis)) +
                              load_body_float(table, body, BODY_POSITION_FRACTION + axis) * scale;
        outline.center[axis] = outline.pivot[axis];
        UNROLLED
        for (int k = 0; k < 2; k++) {
            const float element = scale * load_body_float(table, body, BODY_AXES + 3 * axis + k);
            outline.axes[2 * axis + k] = element / args->grid.scales[k];
            outline.center[axis] += element * load_float(args->shapes, shape + SHAPE_CENTER + k);
        }
    }
    return outline;
}

KERNEL_FUNCTION Real erode_near_sides(const RasterizeBodies *args, Index2 idx, Real distance) {
    Real eroded = distance;
    UNROLLED
    for (int side = 0; side < 4; side++) {
        const int position = (side % 2) * (args->grid.node_counts[side / 2] - 1);
        if ((args->closed_sides & (1 << side)) != 0)
            eroded = max_real(eroded,
                              SIDE_CLEARANCE -
                                  abs_real(to_real(get_face_axis_index(idx, side / 2) - position)));
    }
    return eroded;
}

// The two nearest dynamic bodies.
typedef struct NearestBodies {
    Real distance, second_distance, owner;
} NearestBodies;

KERNEL_FUNCTION void store_node(const RasterizeBodies *args, Index2 idx, NearestBodies bodies) {
    NearestSolid nearest = load_node_owner(args->prescribed_sdf, idx);
    if (any_lane(bodies.distance < MAX_SOLID_DISTANCE)) {
        const Real distance =
            max_real(erode_near_sides(args, idx, bodies.distance),
                     max_real(BODY_CLEARANCE - 0.5f * (bodies.second_distance - bodies.distance),
                              SOLID_CLEARANCE - nearest.distance));
        const Mask is_nearer = distance < nearest.distance;
        nearest = (NearestSolid){
            select_real(is_nearer, zero_unless(abs_real(distance) >= SNAP_DISTANCE, distance),
                        nearest.distance),
            select_real(is_nearer, bodies.owner, nearest.owner)};
    }
    store_channel_at(args->sdf, 0, idx, nearest.distance);
    store_channel_at(args->sdf, 1, idx, nearest.owner);
}

// A strip lies within one block of columns.
STRIP_KERNEL rasterize_bodies(const RasterizeBodies *args, Strip strip) {
    const BlockMasks layout = args->layout;
    const int column_masks = strip.i / layout.columns_per_block * layout.mask_count,
              row_masks = (layout.first_row_block + strip.j / ROWS_PER_BLOCK) * layout.mask_count;
    const int images_x = 1 + 2 * count_images(args->grid, 0),
              images_y = 1 + 2 * count_images(args->grid, 1);
    NearestBodies nearest[STRIP_LENGTH];
    FOR_EACH_VECTOR(k, strip) {
        nearest[k] =
            (NearestBodies){splat(MAX_SOLID_DISTANCE), splat(MAX_SOLID_DISTANCE), splat(NO_OWNER)};
    }
    for (int mask = 0; mask < layout.mask_count; mask++) {
        int bits =
            load_int(args->masks, column_masks + mask) & load_int(args->masks, row_masks + mask);
        for (int body = mask * BODIES_PER_MASK; bits != 0; body++) {
            const int image_count = (bits & 1) * images_x * images_y;
            bits = bits >> 1;
            for (int image = 0; image < image_count; image++) {
                const NodeRange columns = get_band(args->table, body, args->grid, 0),
                                rows = get_band(args->table, body, args->grid, 1);
                // The strip's first node, from the first node of this image's band.
                const int i = strip.i - columns.first -
                              (image % images_x - images_x / 2) * args->grid.node_counts[0],
                          j = strip.j - rows.first -
                              (image / images_x - images_y / 2) * args->grid.node_counts[1];
                const int width = columns.end - columns.first, skipped = -min_int(i, 0) / LANES;
                const Strip part = {i + skipped * LANES, j,
                                    min_int(strip.vector_count, (width - i + LANES - 1) / LANES) -
                                        skipped};
                if (j >= 0 && j < rows.end - rows.first && part.vector_count > 0) {
                    const StripDistances distances = compute_outline_distances(
                        pose_outline(args, body, (Index2){columns.first, rows.first}), args->shapes,
                        part);
                    const float owner =
                        load_float(args->shapes, body * SHAPE_WORD_COUNT + SHAPE_OWNER);
                    FOR_EACH_VECTOR(k, part) {
                        const Ints column = iota(get_strip_index(part, k).i);
                        const Real distance =
                            select_real((column >= 0) & (column < width), distances.values[k],
                                        splat(MAX_SOLID_DISTANCE));
                        const NearestBodies previous = nearest[skipped + k];
                        nearest[skipped + k] =
                            (NearestBodies){min_real(distance, previous.distance),
                                            min_real(max_real(distance, previous.distance),
                                                     previous.second_distance),
                                            select_real(distance < previous.distance, splat(owner),
                                                        previous.owner)};
                    }
                }
            }
        }
    }
    FOR_EACH_VECTOR(k, strip) {
        const Index2 idx = get_strip_index(strip, k);
        NearestBodies bodies = nearest[k];
        bodies.distance = select_real(iota(idx.i) < args->grid.node_counts[0], bodies.distance,
                                      splat(MAX_SOLID_DISTANCE));
        store_node(args, idx, bodies);
    }
}

KERNEL_FUNCTION float load_published_velocity(const PublishBodies *args, int body, int component) {
    return load_body_float(args->table, body, args->velocity_word + component) +
           args->prediction * load_body_float(args->table, body, BODY_VELOCITY_CHANGE + component);
}

// A box that crosses a periodic side covers the whole axis, as in rn_get_solid_nodes.
KERNEL_FUNCTION void publish_body(const PublishBodies *args, int body) {
    const int row = body * SOLID_WORD_COUNT;
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        const int node_count = args->grid.node_counts[axis];
        NodeRange band = get_band(args->table, body, args->grid, axis);
        if (is_periodic_grid_axis(args->grid, axis) && (band.first < 0 || band.end > node_count))
            band = (NodeRange){0, node_count};
        store_float(args->solids, row + SOLID_PIVOT + axis,
                    get_pivot(args->table, body, args->grid, axis));
        store_float(args->solids, row + SOLID_VELOCITY + axis,
                    args->unit * load_published_velocity(args, body, axis));
        store_float(args->solids, row + SOLID_VELOCITY_GRADIENT + axis,
                    to_float(2 * axis - 1) * args->spacing[1 - axis] *
                        load_published_velocity(args, body, DOF_COUNT - 1));
        store_float(args->solids, row + SOLID_NODES + axis,
                    to_float(clamp_index(band.first, node_count)));
        store_float(args->solids, row + SOLID_NODES + 2 + axis,
                    to_float(clamp_index(band.end, node_count)));
    }
}

LANE_KERNEL publish_bodies(const PublishBodies *args, Index2 idx) {
    const int first = get_first_lane_body(idx);
    for (int body = first; body < min_int(first + LANES, args->body_count); body++)
        if (is_dynamic_body(args->table, body))
            publish_body(args, body);
}

LANE_KERNEL update_wall_velocity(const UpdateWallVelocity *args, Index2 idx) {
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        const Face face = {idx, axis};
        if (any_lane(get_face_owner(args->sdf, face).owner >= 0.0f)) {
            const Real wall = compute_wall_velocity(args->sdf, args->solids, face);
            const Real closed = 1.0f - get_aperture(args->sdf, face),
                       mean = load_face(args->velocity, face);
            store_channel_at(args->velocity, axis, idx,
                             select_real(closed > 0.0f,
                                         mean + closed * (wall - load_face(args->motion, face)),
                                         mean));
            store_channel_at(args->motion, axis, idx, wall);
        }
    }
}
