// The coupling rows of the dynamic solids, and the load of the previous pressure on them.
//
// The rows take each cell's pressure at its center, and the cut cells omit a solid's sharp edges.
// Both would change the buoyancy by much more than a floating body tolerates, so the load corrects
// the hydrostatic part of the pressure for them.
#include "models/liquid/bodies/cells.kernel.h"
#include "models/liquid/indicator_kernels.h"
#include "models/liquid/obstacles_kernels.h"
#include "models/liquid/unknowns.kernel.h"

// In cells: the depth of liquid whose pressure shows that it is not in free fall.
static const float SUPPORT_DEPTH = 0.25f;
static const float NO_BODY = 1e6f;

// A patch on a wall or on a solid that is not dynamic, and one on another dynamic solid.
enum { PATCH_FIXED, PATCH_DYNAMIC };

typedef struct CellFaces {
    Real closed[6], owners[6]; // the fraction that solids cover, and the solid that does
    Mask is_inner[6];          // not on the domain's boundary
    Vector3 offsets[6];        // from the cell's center to that of the covered part
    Mask has_flow;             // through any face
} CellFaces;

KERNEL_FUNCTION CellFaces load_cell_faces(const CoupleSolids *args, Index3 p) {
    const Grid3 grid = args->grid;
    const CellCorners corners = load_cell_corners(grid, args->sdf, p);
    const CellMasks masks = get_cell_masks(grid, p);
    CellFaces faces;
    faces.has_flow = get_empty_mask();
    UNROLLED
    for (int side = 0; side < 6; side++) {
        const int axis = side / 2, first = (axis + 1) % 3, second = (axis + 2) % 3;
        const Real open = load_sparse(grid, args->open_fractions, axis, get_face_index(p, side)),
                   diagonal = corners.distances[get_side_corner(side, 3)] -
                              corners.distances[get_side_corner(side, 0)],
                   antidiagonal = corners.distances[get_side_corner(side, 1)] -
                                  corners.distances[get_side_corner(side, 2)];
        const Real first_slope = diagonal + antidiagonal, second_slope = diagonal - antidiagonal,
                   shift = -0.5f * open /
                           (max_real(abs_real(first_slope), abs_real(second_slope)) + 1e-6f);
        faces.closed[side] = 1.0f - open;
        faces.owners[side] = select_real(open < 1.0f, get_side_owner(corners, side), splat(-1.0f));
        faces.is_inner[side] = masks.sides[side];
        faces.offsets[side].xyz[axis] =
            splat((to_float(side % 2) - 0.5f) / grid.inverse_spacing[axis]);
        faces.offsets[side].xyz[first] = shift * first_slope / grid.inverse_spacing[first];
        faces.offsets[side].xyz[second] = shift * second_slope / grid.inverse_spacing[second];
        faces.has_flow =
            faces.has_flow |
            ((open > 0.0f) & (masks.sides[side] | (splat_int(grid.open_sides & (1 << side)) != 0)));
    }
    return faces;
}

// The weights of `owner`, whose position is at minus `arm` from the cell's center.
KERNEL_FUNCTION Vector6 compute_weights(Grid3 grid, CellFaces faces, Real owner, Vector3 arm) {
    const Vector3 zero = splat_vector(0.0f, 0.0f, 0.0f);
    Vector6 weights = {zero, zero};
    UNROLLED
    for (int side = 0; side < 6; side++) {
        const int axis = side / 2, first = (axis + 1) % 3, second = (axis + 2) % 3;
        const Real area = zero_unless(faces.is_inner[side] & (faces.owners[side] == owner),
                                      (to_float(2 * (side % 2) - 1) * grid.inverse_spacing[axis]) *
                                          faces.closed[side]);
        weights.linear.xyz[axis] += area;
        weights.angular.xyz[first] += area * faces.offsets[side].xyz[second];
        weights.angular.xyz[second] -= area * faces.offsets[side].xyz[first];
    }
    return (Vector6){
        weights.linear,
        add_scaled_vector(weights.angular, cross_vectors(arm, weights.linear), splat(1.0f))};
}

// What a hydrostatic pressure on the surface adds to the force of that at the cell's center. By the
// divergence theorem, it is the weight of the solid's volume in the cell, less the mean of the two
// faces' shares. That volume is estimated from the faces that are most nearly along the normal.
KERNEL_FUNCTION Vector3 compute_surface_correction(const CoupleSolids *args, CellFaces faces,
                                                   Real owner) {
    Real volume = splat(0.0f), total_weight = splat(0.0f);
    Vector3 shares, correction;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const int low = get_low_side(axis), high = get_high_side(axis);
        const Real before = zero_unless(faces.owners[low] == owner, faces.closed[low]),
                   after = zero_unless(faces.owners[high] == owner, faces.closed[high]),
                   weight = 1.0f / ((after - before) * (after - before) + 1e-3f);
        volume += weight * (before + after);
        total_weight += weight;
        shares.xyz[axis] =
            zero_unless(faces.is_inner[low], before) + zero_unless(faces.is_inner[high], after);
    }
    volume /= total_weight;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        correction.xyz[axis] = (0.5f * args->gravity.xyz[axis]) * (shares.xyz[axis] - volume);
    return correction;
}

// The solids that share a cell with a body.
typedef struct CellOwners {
    Real first, second;   // the lowest indices of dynamic solids, with the body's own
    Mask has_neighbor[2]; // for each kind of patch
} CellOwners;

KERNEL_FUNCTION CellOwners find_cell_owners(Array table, CellFaces faces, Real own, Mask is_own) {
    CellOwners owners;
    owners.first = own;
    owners.second = splat(NO_BODY);
    owners.has_neighbor[PATCH_FIXED] = get_empty_mask();
    owners.has_neighbor[PATCH_DYNAMIC] = get_empty_mask();
    UNROLLED
    for (int side = 0; side < 6; side++) {
        const Real owner = faces.owners[side];
        const Mask is_other = is_own & faces.is_inner[side] & (owner >= 0.0f) & (owner != own);
        Mask is_dynamic = get_empty_mask();
        if (any_lane(is_other))
            is_dynamic = is_other &
                         (gather_body_word(table, floor_to_ints(select_real(is_other, owner, own)),
                                           BODY_MASS) > 0.0f);
        const Real candidate =
            select_real(is_dynamic & (owner != owners.first), owner, splat(NO_BODY));
        owners.second = min_real(owners.second, max_real(owners.first, candidate));
        owners.first = min_real(owners.first, candidate);
        owners.has_neighbor[PATCH_DYNAMIC] = owners.has_neighbor[PATCH_DYNAMIC] | is_dynamic;
        owners.has_neighbor[PATCH_FIXED] = owners.has_neighbor[PATCH_FIXED] |
                                           (is_other & invert_mask(is_dynamic)) |
                                           (invert_mask(faces.is_inner[side]) & (owner == own));
    }
    return owners;
}

// Whether the body covers one side of the cell, and a wall or another solid the opposite one.
KERNEL_FUNCTION Mask is_narrow_gap(Grid3 grid, CellFaces faces, Real own) {
    Mask is_gap = get_empty_mask();
    UNROLLED
    for (int side = 0; side < 6; side++) {
        const Mask is_wall =
            invert_mask(faces.is_inner[side]) & (splat_int(grid.open_sides & (1 << side)) == 0);
        is_gap = is_gap | ((faces.owners[side ^ 1] == own) & (faces.closed[side ^ 1] > 0.5f) &
                           (faces.owners[side] != own) & (is_wall | (faces.closed[side] > 0.5f)));
    }
    return is_gap;
}

// A body's part of a cell. Loads are per unit of the cell's volume.
typedef struct BodyCell {
    CouplingRow row;
    Mask is_own, is_row, is_liquid, has_flow, is_gap, has_neighbor[2];
    Vector3 arm; // of the cell's center
    Vector6 correction;
    Real hydrostatic; // the pressure of still liquid, relative to the body's position
} BodyCell;

KERNEL_FUNCTION Ints get_unknown_offsets(const CoupleSolids *args, Index3 p) {
    const UnknownWords words = get_unknown_words(args->grid, args->unknowns, p);
    return select_ints((iota(0) & 1) == 0, splat_int(words.even), splat_int(words.odd)) +
           (iota(0) >> 1) - args->unknowns.origin;
}

KERNEL_FUNCTION BodyCell analyze_cell(const CoupleSolids *args, int body, ScannedCells cells) {
    const Grid3 grid = args->grid;
    const Array table = args->bodies.table;
    const Index3 p = cells.index;
    const Real own = splat(to_float(body)), indicator = load_sparse(grid, args->indicator, 0, p);
    const CellFaces faces = load_cell_faces(args, p);
    const Vector3 center = get_domain_point(grid, p, CELL_CENTERED),
                  arm = get_body_arm(table, body, center);
    BodyCell cell;
    cell.is_own = get_empty_mask();
    UNROLLED
    for (int side = 0; side < 6; side++)
        cell.is_own =
            cell.is_own | (cells.is_in_box & faces.is_inner[side] & (faces.owners[side] == own));
    const CellOwners owners = find_cell_owners(table, faces, own, cell.is_own);
    cell.arm = arm;
    cell.is_gap = is_narrow_gap(grid, faces, own);
    cell.has_flow = faces.has_flow;
    cell.is_liquid = faces.has_flow & (indicator > 0.5f) & (indicator < COARSE_INDICATOR);
    cell.is_row = cell.is_own & cell.is_liquid & ((own == owners.first) | (own == owners.second));
    cell.has_neighbor[PATCH_FIXED] = owners.has_neighbor[PATCH_FIXED];
    cell.has_neighbor[PATCH_DYNAMIC] = owners.has_neighbor[PATCH_DYNAMIC];
    cell.row.unknown = get_unknown_offsets(args, p);
    cell.row.partner =
        select_ints(own != owners.first, splat_int(ROW_IS_SECOND),
                    select_ints(owners.second < NO_BODY, floor_to_ints(owners.second),
                                splat_int(ROW_NO_PARTNER)));
    cell.row.weights = compute_weights(grid, faces, own, arm);
    cell.row.partner_weights = cell.row.weights;
    if (any_lane(cell.is_row & (cell.row.partner >= 0))) {
        const Ints partners = select_ints(cell.row.partner >= 0, cell.row.partner, splat_int(body));
        cell.row.partner_weights = compute_weights(
            grid, faces, owners.second,
            add_scaled_vector(
                add_scaled_vector(center, gather_body_vector(table, partners, BODY_POSITION),
                                  splat(-1.0f)),
                gather_body_vector(table, partners, BODY_POSITION_FRACTION), splat(-1.0f)));
    }
    cell.correction = make_load(compute_surface_correction(args, faces, own), arm);
    cell.hydrostatic = dot_vectors(splat_float3(args->gravity), arm);
    return cell;
}

// Whether a lane's cell has a corner in the body, which may then cover a face.
KERNEL_FUNCTION bool may_be_covered(const CoupleSolids *args, int body, ScannedCells cells) {
    const CellCorners corners = load_cell_corners(args->grid, args->sdf, cells.index);
    Mask is_inside = get_empty_mask();
    UNROLLED
    for (int corner = 0; corner < 8; corner++)
        is_inside = is_inside | ((corners.distances[corner] <= 0.0f) &
                                 (corners.owners[corner] == to_float(body)));
    return any_lane(cells.is_in_box & is_inside);
}

// The mean of max(p, 0), where p is uniformly distributed within `spread` of `mean`.
KERNEL_FUNCTION Real average_positive_part(Real mean, Real spread) {
    const Real top = positive_part(mean + spread);
    return select_real(mean >= spread, mean, top * top / (4.0f * spread + 1e-20f));
}

// The pressure of the cell below, if liquid connects the two.
KERNEL_FUNCTION Real load_lower_pressure(const CoupleSolids *args, Index3 p) {
    const Grid3 grid = args->grid;
    const Index3 lower = get_neighbor_index(p, args->down_side);
    return zero_unless(is_cell_in_grid(grid, lower) &
                           (load_sparse(grid, args->open_fractions, args->down_side / 2,
                                        get_face_index(p, args->down_side)) > 0.0f) &
                           (load_sparse(grid, args->indicator, 0, lower) > 0.5f),
                       args->pressure_scale * load_sparse(grid, args->pressure, 0, lower));
}

// Adds the lift of the hydrostatic pressure over the heights that the surface spans in the cell,
// which ends at the waterline. A cell whose center is above that may still hold the wet underside
// of a light body. The lift is then continuous where the cell becomes liquid.
KERNEL_FUNCTION Vector6 compute_cell_load(const CoupleSolids *args, BodyCell cell, Real pressure,
                                          Real lower_pressure) {
    const int axis = args->down_side / 2;
    const Vector3 area = cell.row.weights.linear, up = splat_float3(args->up);
    const float step =
        args->weight * first_lane(abs_real(up.xyz[axis])) / args->grid.inverse_spacing[axis];
    const Real support = saturate_real(max_real(pressure, lower_pressure) /
                                       (SUPPORT_DEPTH * step + 1e-20f)),
               central = select_real(cell.is_row, positive_part(pressure), lower_pressure - step);
    const Real lift_area = dot_vectors(up, area), size = abs_real(lift_area) + 1e-6f,
               lift = dot_vectors(up, cell.correction.linear),
               shift = clamp_real(lift * lift_area / (size * size), -0.5f * step, 0.5f * step),
               spread = min_real(
                   0.5f * step - abs_real(shift),
                   (0.5f * step / size) *
                       sqrt_real(positive_part(dot_vectors(area, area) - lift_area * lift_area)));
    const Real mean = average_positive_part(central + shift, spread);
    const Real extra_lift =
        select_real(cell.is_row, lift + lift_area * (mean - (central + shift)), lift_area * mean);
    return add_scaled_generalized(scale_generalized(cell.row.weights, pressure),
                                  make_load(up, cell.arm), support * extra_lift);
}

// The part of a body's surface that touches a wall or a solid, or that has lost its row. A gap
// that opens there counts until the liquid fills it.
KERNEL_FUNCTION Mask is_patch(BodyCell cell) {
    return cell.is_own & invert_mask(cell.is_row) &
           (cell.is_liquid | cell.is_gap |
            (invert_mask(cell.has_flow) &
             (cell.has_neighbor[PATCH_FIXED] | cell.has_neighbor[PATCH_DYNAMIC])));
}

KERNEL_FUNCTION void add_surface_sums(const CoupleSolids *args, Workgroup group, BodyCell cell,
                                      ScannedCells cells) {
    const Real pressure =
        zero_unless(cell.is_row,
                    args->pressure_scale * load_sparse(args->grid, args->pressure, 0, cells.index));
    const Real lower_pressure = load_lower_pressure(args, cells.index);
    const Mask is_open = cell.is_own & cell.has_flow & invert_mask(is_patch(cell)),
               is_wet = is_open & (cell.is_row | (lower_pressure > 0.0f));
    add_generalized_sum(group, SUM_LOAD, cells.lane,
                        compute_cell_load(args, cell, pressure, lower_pressure), is_open);
    add_to_sum(group, SUM_WET_COUNT, cells.lane, mask_to_real(is_wet));
    add_generalized_sum(group, SUM_GRID_BUOYANCY, cells.lane,
                        add_scaled_generalized(cell.correction, cell.row.weights, cell.hydrostatic),
                        cell.is_own);
    add_to_sum(group, SUM_HEAD, cells.lane, zero_unless(cell.is_row, pressure - cell.hydrostatic));
    add_to_sum(group, SUM_DRY_COUNT, cells.lane, mask_to_real(is_open & invert_mask(is_wet)));
    add_to_sum(group, SUM_PATCH_COUNT, cells.lane, mask_to_real(is_patch(cell)));
    UNROLLED
    for (int kind = 0; kind < 2; kind++) {
        const Mask is_rim =
            cell.is_own & cell.has_flow & cell.has_neighbor[kind] & invert_mask(is_patch(cell));
        add_to_sum(group, SUM_RIM_COUNT + kind, cells.lane, mask_to_real(is_rim));
        add_to_sum(group, SUM_WET_RIM_COUNT + kind, cells.lane,
                   mask_to_real(is_rim & cell.is_liquid));
    }
}

// Liquid seeps into a patch whose rim is wet, so a light body lifts off the floor, while the cargo
// of a boat stays dry.
typedef struct Seepage {
    float head;
    float fractions[2];
} Seepage;

KERNEL_FUNCTION Seepage measure_seepage(Workgroup group, int row_count) {
    Seepage seepage;
    seepage.head = get_sum(group, SUM_HEAD) / to_float(row_count + bool_to_int(row_count == 0));
    for (int kind = 0; kind < 2; kind++)
        seepage.fractions[kind] = first_lane(
            saturate_real(splat((4.0f * get_sum(group, SUM_WET_RIM_COUNT + kind) + 1e-3f) /
                                (get_sum(group, SUM_RIM_COUNT + kind) + 1e-3f))));
    return seepage;
}

// The sums of the load, and of the weights of the closure.
KERNEL_FUNCTION void add_patch_sums(const CoupleSolids *args, Workgroup group, BodyCell cell,
                                    int lane, Seepage seepage) {
    const Real pressure = seepage.head + cell.hydrostatic,
               depth = pressure / (args->weight + 1e-20f);
    const Real fraction =
        saturate_real(depth + 0.5f) * select_real(cell.has_neighbor[PATCH_DYNAMIC],
                                                  splat(seepage.fractions[PATCH_DYNAMIC]),
                                                  splat(seepage.fractions[PATCH_FIXED]));
    add_generalized_sum(
        group, SUM_LOAD, lane,
        scale_generalized(add_scaled_generalized(cell.correction, cell.row.weights, pressure),
                          fraction),
        is_patch(cell));
    add_generalized_sum(group, SUM_GRID_BUOYANCY, lane,
                        scale_generalized(cell.row.weights, fraction), is_patch(cell));
}

// Whether the grid lacks a part of the body that may be in the air.
KERNEL_FUNCTION bool is_clipped(Grid3 grid, Array table, int body) {
    bool is_outside = false;
    for (int axis = 0; axis < 3; axis++) {
        const float size = to_float(grid.cells[axis]) / grid.inverse_spacing[axis];
        is_outside = is_outside ||
                     (is_side_open(grid, 2 * axis) &&
                      load_body_float(table, body, BODY_BOUNDS + axis) < 0.0f) ||
                     (is_side_open(grid, 2 * axis + 1) &&
                      load_body_float(table, body, BODY_BOUNDS + 3 + axis) > size);
    }
    return is_outside;
}

KERNEL_FUNCTION Real get_box_volume(Array table, int body) {
    return 8.0f * abs_real(dot_vectors(
                      load_body_vector(table, body, BODY_BOX_HALF_AXES),
                      cross_vectors(load_body_vector(table, body, BODY_BOX_HALF_AXES + 3),
                                    load_body_vector(table, body, BODY_BOX_HALF_AXES + 6))));
}

// Adds the buoyancy of the volume by which the shape differs from its cut cells, in proportion to
// the lift. An excess lies on the surface, so at most its wet share counts, as in a boat with thin
// walls; but no body displaces more than its box. The whole shape's centroid matters only once all
// of it is submerged.
KERNEL_FUNCTION void store_corrected_load(const CoupleSolids *args, int body, Vector6 load,
                                          Vector6 grid_buoyancy, float wet_share) {
    const Array table = args->bodies.table;
    const Vector3 up = splat_float3(args->up);
    const float volume = load_body_float(table, body, BODY_VOLUME),
                inverse_weight = 1.0f / (args->weight + 1e-20f);
    const Vector6 error = add_scaled_generalized(
        make_load(scale_vector(up, splat(args->weight * volume)),
                  rotate_to_domain(table, body, load_body_vector(table, body, BODY_CENTROID))),
        grid_buoyancy, splat(-1.0f));
    const Real grid_volume =
                   max_real(inverse_weight * dot_vectors(up, grid_buoyancy.linear), splat(1e-10f)),
               box_volume = get_box_volume(table, body),
               submerged =
                   saturate_real(inverse_weight * dot_vectors(up, load.linear) / grid_volume),
               excess_share = max_real(min_real(submerged, splat(wet_share)),
                                       (submerged * grid_volume - box_volume) /
                                           max_real(grid_volume - volume, splat(1e-10f)));
    Real fraction = select_real(grid_volume > volume, min_real(excess_share, submerged), submerged);
    if (is_clipped(args->grid, table, body))
        fraction = splat(0.0f);
    const Real squared = fraction * fraction;
    store_generalized(table, body, BODY_LOAD,
                      (Vector6){add_scaled_vector(load.linear, error.linear, fraction),
                                add_scaled_vector(load.angular, error.angular, squared * squared)});
    store_float(
        table, body * BODY_WORD_COUNT + ENTRAINED_MASS,
        first_lane(zero_unless(splat(wet_share) > 0.0f, positive_part(grid_volume - box_volume))));
}

// The wet cells of a body that pierces the surface.
KERNEL_FUNCTION float count_friction_cells(Workgroup group) {
    return first_lane(min_real(splat(get_sum(group, SUM_WET_COUNT)),
                               splat(10.0f * get_sum(group, SUM_DRY_COUNT))));
}

// The first pass finds the rows. The second, if the body has a patch, needs their mean pressure.
WORKGROUP_KERNEL couple_solids(const CoupleSolids *args, Workgroup group) {
    const Array table = args->bodies.table;
    const int body = group.index;
    const float margin = to_float(1 - args->may_be_widened) * (2.0f * SNAP_DISTANCE - MAX_WIDENING);
    // The blocks around a body are stored, so a vector may start at any even column.
    const Box3 box = get_body_box(args->grid, table, body, margin, 0);
    const BoxScan scan = begin_shifted_box_scan(box, box.first[0] & -2);
    const Vector3 zero = splat_vector(0.0f, 0.0f, 0.0f);
    Vector6 load = {zero, zero}, grid_buoyancy = load, closure = load;
    Seepage seepage;
    float friction_area = 0.0f, wet_share = 0.0f;
    const int item_count = get_uniform_item_count(scan);
    int row_count = 0, pass_count = bool_to_int(item_count > 0);
    int patch_items = 0; // on a CPU, a bit for each vector with a patch; the last is for all others
    for (int pass = 0; pass < pass_count; pass++) {
        clear_sums(group, COUPLING_SUM_COUNT);
        workgroup_barrier();
        for (int first = 0; first < item_count; first += WORKGROUP_SIZE) {
            const ScannedCells cells = get_scanned_cells(scan, group, first);
            const int item_bit = 1 << min_int(first, 30);
            if (workgroup_uniform_condition(WORKGROUP_SIZE > 1 ||
                                            ((pass == 0 || (patch_items & item_bit) != 0) &&
                                             may_be_covered(args, body, cells)))) {
                const BodyCell cell = analyze_cell(args, body, cells);
                if (pass == 0) {
                    add_surface_sums(args, group, cell, cells);
                    patch_items = patch_items | (item_bit * bool_to_int(any_lane(is_patch(cell))));
                    row_count = append_rows(args->bodies, body, group, SUM_SCRATCH, row_count,
                                            cell.row, cell.is_row);
                } else {
                    add_patch_sums(args, group, cell, cells.lane, seepage);
                }
            }
        }
        finish_sums(group, SUM_SCRATCH);
        load = add_scaled_generalized(load, get_generalized_sum(group, SUM_LOAD),
                                      splat(args->bodies.cell_volume));
        closure = get_generalized_sum(group, SUM_GRID_BUOYANCY);
        if (pass == 0) {
            grid_buoyancy = scale_generalized(closure, splat(args->bodies.cell_volume));
            closure = (Vector6){zero, zero};
            friction_area = args->bodies.cell_volume * count_friction_cells(group);
            wet_share = get_sum(group, SUM_WET_COUNT) /
                        (get_sum(group, SUM_WET_COUNT) + get_sum(group, SUM_DRY_COUNT) + 1e-6f);
            seepage = measure_seepage(group, row_count);
            pass_count += workgroup_uniform_load(
                bool_to_int(row_count > 0 && get_sum(group, SUM_PATCH_COUNT) > 0.0f));
        }
    }
    if (group.invocation_index == 0) {
        store_corrected_load(args, body, load, grid_buoyancy, wet_share);
        store_float(table, body * BODY_WORD_COUNT + FRICTION_AREA, friction_area);
        finish_rows(table, body, row_count, closure);
    }
}

LANE_KERNEL store_dynamic_loads(const StoreDynamicLoads *args, Index2 idx) {
    const int first = get_first_lane_body(idx);
    const Ints bodies = min_ints(iota(first), splat_int(args->count - 1));
    const Mask is_dynamic =
        (iota(first) < args->count) & (gather_body_word(args->table, bodies, BODY_MASS) > 0.0f);
    for (int word = 0; word < args->record_size; word++)
        scatter_ints(args->loads, bodies * args->record_size + word, splat_int(0), is_dynamic);
    for (int k = 0; k < DOF_COUNT; k++)
        scatter_ints(
            args->loads, bodies * args->record_size + args->words[k],
            to_bits(select_axis(args->force_scale, args->torque_scale, bool_to_int(k < 3)) *
                    gather_body_word(args->table, bodies, args->source + k)),
            is_dynamic);
}
