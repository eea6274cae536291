// The position, normal and velocity of each vertex of the mesh.
#include "models/liquid/fields.kernel.h"
#include "models/liquid/surface/mesh.kernel.h"

// Keeps vertices off the nodes, so that no triangle is degenerate. The nodes on a side of the
// domain move inwards by as many voxels, and the mesh is closed by vertices that are exactly on
// that side.
static const float MIN_EDGE_FRACTION = 1.0f / 256.0f;

// In cells: how far behind a solid's surface its thickness is probed, and the distance that the
// mesh keeps from a thin wall's mid-surface.
static const float PROBE_DEPTH = 2.2f, MID_SURFACE_MARGIN = 0.15f;
static const float FAR_FACE_MARGIN = 0.62f; // cells: over half the thickness of a thickened wall
static const float MAX_SLIDE_DISTANCE = 0.6f, MIN_SLIDE_SLOPE = 0.2f; // cells, and level per cell

static const float MAX_CONTACT_GAP = 0.15f, THIN_WALL_UNCERTAINTY = 0.3f; // cells

// An edge from a node inside the mesh to one outside it.
typedef struct Edge {
    Ints3 inner, outer;
} Edge;

// The level set, and the depth beyond the overlap with the solids. Both are negative inside.
typedef struct NodeLevels {
    Real liquid, solid;
} NodeLevels;

KERNEL_FUNCTION Ints3 clamp_node(Grid3 grid, Ints3 node) {
    Ints3 result;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        result.xyz[axis] = clamp_ints(node.xyz[axis], 1, 2 * grid.cells[axis] + 1);
    return result;
}

KERNEL_PHASE Real gather_level(const EmitVertices *args, Ints3 node) {
    return apply_inset(gather_node_level(args->surface, clamp_node(args->grid, node)), args->inset);
}

KERNEL_PHASE Interpolant sample_solid_distance(const EmitVertices *args, Position position) {
    return interpolate_distance(args->grid, args->sdf, position);
}

KERNEL_FUNCTION NodeLevels gather_node_levels(const EmitVertices *args, Ints3 node) {
    NodeLevels levels = {gather_level(args, node), splat(-MAX_SDF_DISTANCE)};
    if (args->has_solids != 0)
        levels.solid =
            -SOLID_OVERLAP - sample_solid_distance(args, get_node_position(args->grid, node)).value;
    return levels;
}

// Returns 2 if the function stays negative.
KERNEL_FUNCTION Real find_crossing(Real inner, Real outer) {
    return select_real(outer >= 0.0f, -inner / max_real(outer - inner, splat(1e-12f)), splat(2.0f));
}

// Interpolates central differences between the edge's nodes. Along the edge it takes their own
// difference, whose sign is right even in a sheet that is one node thick.
KERNEL_FUNCTION Vector3 compute_level_gradient(const EmitVertices *args, Edge edge, Real fraction,
                                               Real difference) {
    Vector3 gradient = splat_vector(0.0f, 0.0f, 0.0f);
    for (int axis = 0; axis < 3; axis++) {
        const Ints direction = edge.outer.xyz[axis] - edge.inner.xyz[axis];
        Real sum = splat(0.0f);
        for (int k = 0; k < 4 && any_lane(direction == 0); k++) {
            Ints3 node = edge.inner;
            Real weight = 1.0f - fraction;
            if (k >= 2) {
                node = edge.outer;
                weight = fraction;
            }
            const int offset = 2 * (k & 1) - 1;
            node.xyz[axis] += offset;
            sum += (0.5f * to_float(offset)) * weight * gather_level(args, node);
        }
        gradient.xyz[axis] = select_real(direction == 0, sum, to_real(direction) * difference);
    }
    return gradient;
}

// An interior coarse cell has no fine velocity.
KERNEL_FUNCTION Vector3 interpolate_vertex_velocity(const EmitVertices *args, Position position) {
    const Vector3 velocity = interpolate_velocity(args->grid, args->velocity, position);
    if (args->interior.is_present == 0)
        return velocity;
    const Grid3 coarse = get_coarse_grid(args->grid);
    Position halved = clamp_to_domain(args->grid, position);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        halved.xyz[axis] = halved.xyz[axis] >> 1;
    const Mask is_interior =
        gather_sparse(coarse, args->interior.coarse_state, COARSE_INTERIOR,
                      halved.xyz[0] >> FRACTION_BITS, halved.xyz[1] >> FRACTION_BITS,
                      halved.xyz[2] >> FRACTION_BITS) != 0.0f;
    if (!any_lane(is_interior))
        return velocity;
    return select_vector(
        is_interior, interpolate_velocity(coarse, args->interior.coarse_state, halved), velocity);
}

KERNEL_FUNCTION Edge gather_edge(const EmitVertices *args, Ints item) {
    Ints3 low = gather_row_node(args->surface.box, args->surface.directory, item >> ITEM_ROW_SHIFT);
    low.xyz[0] += item & BRICK_MASK;
    const NodeLevels levels = gather_node_levels(args, low);
    Mask is_low_inside = (levels.liquid < 0.0f) & (levels.solid < 0.0f);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        is_low_inside = is_low_inside & (low.xyz[axis] > 0);
    Edge edge;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Ints step = select_ints(((item >> 3) & 3) == axis, splat_int(1), splat_int(0));
        edge.inner.xyz[axis] = low.xyz[axis] + select_ints(is_low_inside, splat_int(0), step);
        edge.outer.xyz[axis] = 2 * low.xyz[axis] + step - edge.inner.xyz[axis];
    }
    return edge;
}

typedef struct Vertex {
    Vector3 point;    // in cells
    Vector3 gradient; // outwards, per cell
    Ints contact_flags;
} Vertex;

KERNEL_FUNCTION Vector3 remove_component(Vector3 v, Vector3 unit) {
    return add_scaled_vector(v, unit, -dot_vectors(v, unit));
}

// In cells.
typedef struct WallOverlap {
    Real depth;       // below the distance field's surface
    Real uncertainty; // of the true surface's position, towards the liquid
} WallOverlap;

// A wall that is thinner than a cell is thickened about its mid-surface, so its true face may lie
// well below the distance field's. Interpolation across the mid-surface has the opposite effect.
KERNEL_FUNCTION WallOverlap compute_wall_overlap(const EmitVertices *args, Vector3 surface_point,
                                                 Vector3 inward) {
    // Another solid behind the wall makes a probe overestimate the thickness, so the least is used.
    Real half_thickness = splat(PROBE_DEPTH), thinness = splat(0.0f);
    for (int k = 2; k <= 3; k++) {
        Vector3 probe =
            add_scaled_vector(surface_point, inward, splat(to_float(k) * (PROBE_DEPTH / 3.0f)));
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            probe.xyz[axis] = clamp_real(probe.xyz[axis], 0.0f, to_float(args->grid.cells[axis]));
        const Real clearance = sample_solid_distance(args, to_position(probe)).value,
                   depth =
                       dot_vectors(add_scaled_vector(probe, surface_point, splat(-1.0f)), inward);
        half_thickness = min_real(half_thickness, 0.5f * (depth - clearance));
        thinness = max_real(thinness, saturate_real(5.0f * clearance));
    }
    const Real sinking = clamp_real(half_thickness - (MID_SURFACE_MARGIN + SOLID_OVERLAP), 0.0f,
                                    args->max_thickening);
    // Where the interpolated distance is flat, the vertex may already be too near the far face.
    const Real max_sinking = max_real(2.0f * half_thickness - (FAR_FACE_MARGIN + SOLID_OVERLAP),
                                      splat(-THIN_WALL_UNCERTAINTY));
    return (WallOverlap){SOLID_OVERLAP + thinness * min_real(sinking, max_sinking),
                         thinness * THIN_WALL_UNCERTAINTY};
}

// Marching cubes would bevel the contact line by up to a voxel. So a vertex on a solid that is
// within a voxel of the free surface slides up to it, and takes its normal.
KERNEL_FUNCTION Vertex slide_to_contact_line(const EmitVertices *args, Vertex vertex,
                                             Vector3 inward, Mask is_on_solid) {
    Vertex result = vertex;
    Mask is_sliding = is_on_solid;
    for (int pass = 0; pass < 2 && any_lane(is_sliding); pass++) {
        const SurfaceSample liquid = sample_surface(args->grid, args->surface, result.point);
        const Real level = liquid.level + args->inset;
        const Vector3 ascent = remove_component(liquid.gradient, inward);
        const Real slope = 2.0f * sqrt_real(dot_vectors(ascent, ascent));
        is_sliding = is_sliding & liquid.is_stored &
                     (abs_real(level) < MAX_SLIDE_DISTANCE * slope) & (slope > MIN_SLIDE_SLOPE);
        // Slightly less than a Newton step, so that two vertices do not arrive at one point.
        result.point = select_vector(
            is_sliding,
            add_scaled_vector(result.point, ascent, -1.9f * level / (slope * slope + 1e-12f)),
            result.point);
        result.gradient = select_vector(is_sliding, liquid.gradient, result.gradient);
    }
    return result;
}

// Moves the vertices against a solid to the depth of the overlap. In a thin wall the level set may
// end before that depth, so they include those that only face the solid from nearby.
KERNEL_FUNCTION Vertex fit_vertex_to_solid(const EmitVertices *args, Vertex vertex, Mask is_clipped,
                                           Mask is_free) {
    const Interpolant distance = sample_solid_distance(args, to_position(vertex.point));
    const Vector3 inward = normalize_vector(scale_vector(distance.gradient, splat(-1.0f)));
    const Real alignment = dot_vectors(inward, normalize_vector(vertex.gradient));
    const Mask is_on_solid =
        is_clipped | (is_free & (distance.value < MAX_CONTACT_GAP) & (alignment > 0.8f));
    Vertex result = vertex;
    result.contact_flags |= select_ints(is_on_solid | (distance.value < 0.0f),
                                        splat_int(SOLID_CONTACT_FLAG), splat_int(0));
    const Mask is_moving = is_on_solid & (alignment > 0.0f);
    if (!any_lane(is_moving))
        return result;
    result.gradient = select_vector(is_moving, inward, vertex.gradient);
    const WallOverlap overlap =
        compute_wall_overlap(args, add_scaled_vector(vertex.point, inward, distance.value), inward);
    const Real depth = distance.value + overlap.depth;
    result.contact_flags |=
        round_to_ints(zero_unless(is_moving, to_float(DEPTH_UNITS_PER_CELL) *
                                                 (overlap.depth + overlap.uncertainty)))
        << CONTACT_FLAG_BITS;
    result = slide_to_contact_line(args, result, inward, is_moving & is_clipped);
    // On the contact line it moves along the free surface.
    const Vector3 normal = normalize_vector(result.gradient),
                  direction = select_vector(dot_vectors(normal, inward) < 0.8f,
                                            remove_component(inward, normal), inward);
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Real moved = clamp_real(result.point.xyz[axis] + depth * direction.xyz[axis],
                                      0.25f * MIN_EDGE_FRACTION,
                                      to_float(args->grid.cells[axis]) - 0.25f * MIN_EDGE_FRACTION);
        result.point.xyz[axis] = select_real(is_moving, moved, vertex.point.xyz[axis]);
    }
    return result;
}

KERNEL_FUNCTION Vertex place_vertex(const EmitVertices *args, Edge edge) {
    const NodeLevels inner = gather_node_levels(args, edge.inner),
                     outer = gather_node_levels(args, edge.outer);
    const Real liquid_fraction = find_crossing(inner.liquid, outer.liquid),
               solid_fraction = find_crossing(inner.solid, outer.solid),
               fraction = clamp_real(min_real(liquid_fraction, solid_fraction), MIN_EDGE_FRACTION,
                                     1.0f - MIN_EDGE_FRACTION);
    Vertex vertex;
    vertex.contact_flags = splat_int(0);
    Mask is_on_side = get_empty_mask();
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const float side = to_float(2 * args->grid.cells[axis]);
        const Ints start = edge.inner.xyz[axis], end = edge.outer.xyz[axis];
        const Mask is_outside = invert_mask(is_node_in_domain(args->grid, end, axis));
        const Real from =
                       clamp_real(to_real(start - 1), MIN_EDGE_FRACTION, side - MIN_EDGE_FRACTION),
                   to = clamp_real(to_real(end - 1), MIN_EDGE_FRACTION, side - MIN_EDGE_FRACTION);
        vertex.point.xyz[axis] =
            0.5f * select_real(is_outside, to_real(start - 1), lerp(from, to, fraction));
        vertex.gradient.xyz[axis] = to_real(end - start);
        vertex.contact_flags |=
            select_ints(max_ints(start, end) == 1, splat_int(1 << (2 * axis)), splat_int(0)) |
            select_ints(min_ints(start, end) > 2 * args->grid.cells[axis],
                        splat_int(2 << (2 * axis)), splat_int(0));
        is_on_side = is_on_side | is_outside;
    }
    const Mask is_on_solid = invert_mask(is_on_side) & (solid_fraction < liquid_fraction),
               is_free = invert_mask(is_on_side | is_on_solid);
    if (any_lane(is_free))
        vertex.gradient = select_vector(
            is_free,
            compute_level_gradient(args, edge, fraction,
                                   max_real(outer.liquid - inner.liquid, splat(1e-6f))),
            vertex.gradient);
    if (args->has_solids != 0)
        return fit_vertex_to_solid(args, vertex, is_on_solid, is_free);
    return vertex;
}

LANE_KERNEL emit_vertices(const EmitVertices *args, Index2 idx) {
    const int first = get_first_item(idx);
    if (first >= args->vertex_count)
        return;
    const Mask is_valid = iota(first) < args->vertex_count;
    const Ints item = select_ints(is_valid, load_ints(args->items, first),
                                  splat_int(load_int(args->items, first)));
    const Vertex vertex = place_vertex(args, gather_edge(args, item));
    const Vector3 normal = normalize_vector(scale_to_cells(args->grid, vertex.gradient)),
                  velocity = interpolate_vertex_velocity(args, to_position(vertex.point));
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Ints word = 3 * iota(first) + axis;
        const Real position =
            args->origin.xyz[axis] +
            args->size.xyz[axis] * (vertex.point.xyz[axis] / to_float(args->grid.cells[axis]));
        scatter_ints(args->mesh, word, to_bits(position), is_valid);
        scatter_ints(args->mesh, word + 3 * MESH_NORMALS * args->vertex_count,
                     to_bits(normal.xyz[axis]), is_valid);
        scatter_ints(args->mesh, word + 3 * MESH_VELOCITIES * args->vertex_count,
                     to_bits(velocity.xyz[axis]), is_valid);
    }
    scatter_ints(args->items, iota(first), vertex.contact_flags, is_valid);
}
