// The topology of marching cubes (Lorensen and Cline 1987): classifies the nodes, counts and lists
// the vertices and triangles of each row, and writes the triangles' indices.
#include "models/liquid/surface/mesh.kernel.h"
#include "grid/reduction.kernel.h"

enum { ROW_MASK = 0xff, CORNER_ROW_BITS = 9 };

// For up to 24 bits.
KERNEL_FUNCTION Ints count_bits(Ints bits) {
    const Ints pairs = bits - ((bits >> 1) & 0x555555),
               nibbles = (pairs & 0x333333) + ((pairs >> 2) & 0x333333),
               bytes = (nibbles + (nibbles >> 4)) & 0x0f0f0f;
    return (bytes + (bytes >> 8) + (bytes >> 16)) & 0xff;
}

// A brick that is not stored gives a row of slot 0.
KERNEL_FUNCTION Ints get_row_of_node(Ints slot, Ints3 node) {
    return max_ints(slot, splat_int(0)) * ROWS_PER_BRICK + ((node.xyz[1] & BRICK_MASK) << 3) +
           (node.xyz[2] & BRICK_MASK);
}

// The bits of the nodes of a row that are in the domain.
KERNEL_FUNCTION Ints get_domain_bits(Grid3 grid, Ints3 node) {
    const Ints end = clamp_ints(2 * grid.cells[0] + 2 - node.xyz[0], 0, BRICK_WIDTH);
    return select_ints(
        is_node_in_domain(grid, node.xyz[1], 1) & is_node_in_domain(grid, node.xyz[2], 2),
        ((splat_int(1) << end) - 1) & select_ints(node.xyz[0] == 0, splat_int(-2), splat_int(-1)),
        splat_int(0));
}

// In this kernel and the next two, a row of the launch is a level brick.
LANE_KERNEL compute_row_signs(const ClassifyMeshRows *args, Index2 idx) {
    const int first_row = idx.j * ROWS_PER_BRICK + idx.i;
    const Ints3 first =
        gather_row_node(args->surface.box, args->surface.directory, iota(first_row));
    const Ints word = get_level_word(splat_int(idx.j), first);
    Ints signs = splat_int(0);
    for (int x = 0; x < BRICK_WIDTH; x++) {
        Mask is_inside = apply_inset(gather(args->surface.levels, word + x), args->inset) < 0.0f;
        if (args->has_solids != 0 && any_lane(is_inside)) {
            const Position position = get_node_position(
                args->grid, make_ints3(first.xyz[0] + x, first.xyz[1], first.xyz[2]));
            is_inside = is_inside & (interpolate_sdf(args->grid, args->sdf, SDF_DISTANCE,
                                                     position) > -SOLID_OVERLAP);
        }
        signs |= select_ints(is_inside, splat_int(1 << x), splat_int(0));
    }
    store_ints(args->rows, first_row, signs & get_domain_bits(args->grid, first));
}

KERNEL_FUNCTION Ints gather_row_signs(const ClassifyMeshRows *args, Ints3 node) {
    const Ints slot = gather_level_slot(args->surface.box, args->surface.directory, node);
    return select_ints(slot >= 0, gather_ints(args->rows, get_row_of_node(slot, node)),
                       select_ints(slot == LIQUID_BRICK, splat_int(ROW_MASK), splat_int(0)));
}

// The first word in the case table of each row's voxel `x`.
KERNEL_FUNCTION Ints get_case_word(Ints back, Ints front, Ints x) {
    const Ints low = back >> x, high = front >> x;
    return ((low & 3) | ((low >> (CORNER_ROW_BITS - 2)) & 12) | ((high & 3) << 4) |
            ((high >> (CORNER_ROW_BITS - 6)) & 192)) *
           CASE_WORDS;
}

KERNEL_FUNCTION Ints gather_triangle_count(Array cases, Ints back, Ints front, int x) {
    return gather_ints(cases, get_case_word(back, front, splat_int(x)) + CASE_TRIANGLE_COUNT);
}

KERNEL_FUNCTION Mask has_triangles(Ints back, Ints front) {
    return ((back | front) != 0) & ((back & front) != 0x3ffff);
}

LANE_KERNEL count_row_items(const ClassifyMeshRows *args, Index2 idx) {
    const int row = idx.j * ROWS_PER_BRICK + idx.i;
    const Ints3 first = gather_row_node(args->surface.box, args->surface.directory, iota(row));
    Ints back = splat_int(0), front = splat_int(0);
    for (int corner = 0; corner < 8; corner++) {
        const Index3 offset = get_corner_offset(corner);
        const Ints signs =
            gather_row_signs(args, make_ints3(first.xyz[0] + BRICK_WIDTH * offset.i,
                                              first.xyz[1] + offset.j, first.xyz[2] + offset.k));
        const Ints bits = (signs & (ROW_MASK >> (BRICK_MASK * offset.i)))
                          << (BRICK_WIDTH * offset.i + CORNER_ROW_BITS * offset.j);
        if (offset.k == 0)
            back |= bits;
        else
            front |= bits;
    }
    const Ints edges = ((back ^ (back >> 1)) & ROW_MASK) |
                       (((back ^ (back >> CORNER_ROW_BITS)) & ROW_MASK) << BRICK_WIDTH) |
                       (((back ^ front) & ROW_MASK) << (2 * BRICK_WIDTH));
    Ints triangle_count = splat_int(0);
    if (any_lane(has_triangles(back, front)))
        for (int x = 0; x < BRICK_WIDTH; x++)
            triangle_count += gather_triangle_count(args->cases, back, front, x);
    store_ints(args->rows, ROW_BACK_SIGNS * args->row_count + row, back);
    store_ints(args->rows, ROW_FRONT_SIGNS * args->row_count + row, front);
    store_ints(args->rows, ROW_EDGES * args->row_count + row, edges);
    store_ints(args->counts, row, count_bits(edges));
    store_ints(args->counts, args->row_count + row, triangle_count);
}

LANE_KERNEL list_mesh_items(const ListMeshItems *args, Index2 idx) {
    const int row = idx.j * ROWS_PER_BRICK + idx.i;
    const Ints back = load_ints(args->rows, ROW_BACK_SIGNS * args->row_count + row),
               front = load_ints(args->rows, ROW_FRONT_SIGNS * args->row_count + row);
    if (!any_lane(has_triangles(back, front)))
        return;
    const Ints item = iota(row) << ITEM_ROW_SHIFT;
    Ints edges = load_ints(args->rows, ROW_EDGES * args->row_count + row),
         index = load_ints(args->offsets, row);
    for (int bit = 0; any_lane(edges != 0); bit++) {
        scatter_ints(args->items, index, item + bit, (edges & 1) != 0);
        index += edges & 1;
        edges = edges >> 1;
    }
    index = load_ints(args->offsets, args->row_count + row);
    for (int x = 0; x < BRICK_WIDTH; x++) {
        const Ints count = gather_triangle_count(args->cases, back, front, x);
        for (int k = 0; any_lane(count > k); k++)
            scatter_ints(args->items, index + k, item + (BRICK_WIDTH * x + k), count > k);
        index += count;
    }
}

LANE_KERNEL emit_triangles(const EmitTriangles *args, Index2 idx) {
    const int first = get_first_item(idx);
    if (first >= args->triangle_count)
        return;
    const Mask is_valid = iota(first) < args->triangle_count;
    const Ints item =
        select_ints(is_valid, load_ints(args->items, args->vertex_count + first), splat_int(0));
    const Ints row = item >> ITEM_ROW_SHIFT, x = (item >> 3) & BRICK_MASK;
    const Ints3 row_node = gather_row_node(args->box, args->directory, row);
    const Ints edges = gather_ints(
        args->cases,
        get_case_word(gather_ints(args->rows, ROW_BACK_SIGNS * args->row_count + row),
                      gather_ints(args->rows, ROW_FRONT_SIGNS * args->row_count + row), x) +
            (item & 7));
    for (int corner = 0; corner < 3; corner++) {
        // The offset of the edge's low node is in bits 0 to 2, and its axis in bits 3 and 4.
        const Ints edge = edges >> (CASE_EDGE_BITS * corner);
        const Ints3 node =
            make_ints3(row_node.xyz[0] + x + (edge & 1), row_node.xyz[1] + ((edge >> 1) & 1),
                       row_node.xyz[2] + ((edge >> 2) & 1));
        const Ints owner =
            get_row_of_node(gather_level_slot(args->box, args->directory, node), node);
        const Ints earlier_edges =
            gather_ints(args->rows, ROW_EDGES * args->row_count + owner) &
            ((splat_int(1) << ((edge & 24) + (node.xyz[0] & BRICK_MASK))) - 1);
        const Ints vertex = gather_ints(args->offsets, owner) + count_bits(earlier_edges);
        scatter_ints(args->mesh, 3 * (MESH_TRIANGLES * args->vertex_count + iota(first)) + corner,
                     min_ints(vertex, splat_int(args->vertex_count - 1)), is_valid);
    }
}

// ---- The free surface ----

typedef struct Triangle {
    Ints vertices[3];
    Real depth;   // in cells: the mean of its vertices' bounds on the depth inside a solid
    Mask is_free; // its vertices do not all touch one side of the domain, or the solids
} Triangle;

KERNEL_FUNCTION Triangle gather_triangle(Array mesh, Array contact_flags, int vertex_count,
                                         Ints index) {
    Triangle triangle;
    Ints common_flags = splat_int(CONTACT_FLAG_MASK), depth_sum = splat_int(0);
    UNROLLED
    for (int corner = 0; corner < 3; corner++) {
        triangle.vertices[corner] =
            gather_ints(mesh, 3 * (MESH_TRIANGLES * vertex_count + index) + corner);
        const Ints flags = gather_ints(contact_flags, triangle.vertices[corner]);
        common_flags &= flags;
        depth_sum += flags >> CONTACT_FLAG_BITS;
    }
    triangle.depth = to_real(depth_sum) * (1.0f / to_float(3 * DEPTH_UNITS_PER_CELL));
    triangle.is_free = common_flags == 0;
    return triangle;
}

KERNEL_FUNCTION Vector3 gather_vertex_point(const MeasureMesh *args, Ints vertex) {
    Vector3 point;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        point.xyz[axis] = (gather(args->mesh, 3 * vertex + axis) - args->origin.xyz[axis]) *
                          args->inverse_spacing.xyz[axis];
    return point;
}

// The volume is the flux of (0, y, 0) through the mesh.
WORKGROUP_KERNEL measure_mesh(const MeasureMesh *args, Workgroup group) {
    const int end = min_int((group.index + 1) * args->triangles_per_band, args->triangle_count);
    for (int lane = group.invocation_index * LANES; lane < VIRTUAL_LANES;
         lane += WORKGROUP_SIZE * LANES) {
        Real volume = splat(0.0f), overlap = splat(0.0f), free_area = splat(0.0f);
        for (int first = group.index * args->triangles_per_band + lane; first < end;
             first += VIRTUAL_LANES) {
            const Triangle triangle =
                gather_triangle(args->mesh, args->contact_flags, args->vertex_count,
                                min_ints(iota(first), splat_int(end - 1)));
            const Vector3 a = gather_vertex_point(args, triangle.vertices[0]),
                          b = gather_vertex_point(args, triangle.vertices[1]),
                          c = gather_vertex_point(args, triangle.vertices[2]),
                          normal = cross_vectors(add_scaled_vector(b, a, splat(-1.0f)),
                                                 add_scaled_vector(c, a, splat(-1.0f)));
            const Mask is_valid = iota(first) < end;
            const Real area = 0.5f * sqrt_real(dot_vectors(normal, normal)),
                       flux = (1.0f / 6.0f) * normal.xyz[1] * (a.xyz[1] + b.xyz[1] + c.xyz[1]);
            volume = add_where(volume, is_valid, flux);
            overlap = add_where(overlap, is_valid, area * triangle.depth);
            free_area = add_where(free_area, is_valid & triangle.is_free, area);
        }
        store_lane_partial(group, MESH_VOLUME, lane, volume);
        store_lane_partial(group, MESH_OVERLAP_VOLUME, lane, overlap);
        store_lane_partial(group, MESH_FREE_AREA, lane, free_area);
    }
    reduce_workgroup(args->partials, group);
}

LANE_KERNEL mark_free_surface(const SelectFreeSurface *args, Index2 idx) {
    const int first = get_first_item(idx);
    if (first >= args->triangle_count)
        return;
    const Ints index = min_ints(iota(first), splat_int(args->triangle_count - 1));
    const Triangle triangle =
        gather_triangle(args->closed_mesh, args->contact_flags, args->vertex_count, index);
    scatter_ints(args->counts, args->vertex_count + index, splat_int(1), triangle.is_free);
    for (int corner = 0; corner < 3; corner++)
        scatter_ints(args->counts, triangle.vertices[corner], splat_int(1), triangle.is_free);
}

// Runs over the vertices and then the triangles. A triangle is one record after the velocities.
LANE_KERNEL compact_free_surface(const SelectFreeSurface *args, Index2 idx) {
    const int first = get_first_item(idx), item_count = args->vertex_count + args->triangle_count;
    if (first >= item_count)
        return;
    const int kept_vertex_count = load_int(args->offsets, args->vertex_count);
    const Ints index = load_ints(args->offsets, first);
    const Mask is_kept = (iota(first) < item_count) & (load_ints(args->offsets, first + 1) > index),
               is_vertex = iota(first) < args->vertex_count;
    if (!any_lane(is_kept))
        return;
    const Ints source = select_ints(is_kept, iota(first), splat_int(0));
    for (int word = 0; word < 3 * MESH_TRIANGLES; word++) {
        const int section = word / 3;
        const Ints value =
            gather_ints(args->closed_mesh, 3 * (section * args->vertex_count + source) + word % 3);
        Ints result = value;
        Mask is_written = is_kept & is_vertex;
        if (section == MESH_VELOCITIES) {
            const Mask is_triangle = is_kept & invert_mask(is_vertex);
            result = select_ints(
                is_vertex, value,
                gather_ints(args->offsets, select_ints(is_triangle, value, splat_int(0))));
            is_written = is_kept;
        }
        scatter_ints(args->mesh, 3 * (section * kept_vertex_count + index) + word % 3, result,
                     is_written);
    }
}
