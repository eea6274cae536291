// Selects the bricks of the fine surface, and assigns their slots.
#include "models/liquid/fields.kernel.h"
#include "models/liquid/surface/surface.kernel.h"

static const float MAX_DENSITY = 1.25f; // active coarse cells have a much larger flag value

// A brick has no surface if the cells around it all exceed FULL_DENSITY, or all are below
// EMPTY_DENSITY and have no particles.
static const float EMPTY_DENSITY = 0.3f, FULL_DENSITY = 0.75f;
static const float VOID_FADE = 10.0f;  // per unit of density, from both ends of a void's range
static const float CELL_RADIUS = 0.9f; // in cells: just over half the diagonal

// The higher density of the next two cells towards `side`. Beyond the domain it is 1.
KERNEL_FUNCTION Real find_enclosing_density(const PrepareSurfaceCells *args, Index3 p, int side) {
    Real highest = splat(0.0f);
    for (int distance = 1; distance <= 2; distance++) {
        const Index3 next = offset_index(p, side / 2, distance * (2 * (side % 2) - 1));
        Ints index[3];
        for (int axis = 0; axis < 3; axis++)
            index[axis] = clamp_ints(get_axis_index(next, axis), 0, args->grid.cells[axis] - 1);
        highest = max_real(highest, select_real(is_cell_in_grid(args->grid, next),
                                                gather_sparse(args->grid, args->density, 0,
                                                              index[0], index[1], index[2]),
                                                splat(1.0f)));
    }
    return highest;
}

// Fills a void of one or two cells that liquid surrounds on all sides, as between the coils of a
// thread. The air is not simulated, so it is no bubble. The result is continuous in the density.
KERNEL_PHASE Real fill_void(const PrepareSurfaceCells *args, Index3 p, Real density) {
    Real enclosure = splat(1.0f);
    for (int side = 0; side < 6 && any_lane(enclosure > density); side++)
        enclosure = min_real(enclosure, find_enclosing_density(args, p, side));
    return max_real(density, enclosure);
}

LANE_KERNEL copy_surface_density(const PrepareSurfaceCells *args, Index2 idx) {
    const Index3 p = get_stored_index(args->cells, idx);
    Real density = load_density(args->grid, args->interior, args->density, p);
    const Mask may_be_void = (density > 0.0f) & (density < FULL_DENSITY);
    if (any_lane(may_be_void))
        density = select_real(
            may_be_void,
            lerp(density, fill_void(args, p, select_real(may_be_void, density, splat(1.0f))),
                 saturate_real(VOID_FADE * min_real(density, FULL_DENSITY - density))),
            density);
    store_sparse(args->grid, args->cells, CELL_DENSITY, p, clamp_real(density, 0.0f, MAX_DENSITY));
    store_sparse(args->grid, args->cells, CELL_FIRST_PARTICLE, p, splat(0.0f));
}

// The particles are sorted by cell. The sort's own offsets do not survive a restore or a stroke.
LANE_KERNEL find_first_particles(const PrepareSurfaceCells *args, Index2 idx) {
    const int first = get_first_particle(idx), count = load_int(args->counters, COUNTER_PARTICLES);
    if (first >= count)
        return;
    prefetch_particles(args->particles, first);
    const Quad particle = load_particles(args->particles, first, count),
               previous = gather_quad(args->particles, clamp_ints(iota(first - 1), 0, count - 1));
    const Ints difference =
        (particle.x ^ previous.x) | (particle.y ^ previous.y) | (particle.z ^ previous.z);
    const Mask is_first =
        (iota(first) < count) & ((difference >= UNITS_PER_CELL) | (iota(first) == 0));
    const Ints offset =
        gather_cell_numbers(args->grid, args->cells.data, 0, particle.x >> FRACTION_BITS,
                            particle.y >> FRACTION_BITS, particle.z >> FRACTION_BITS);
    scatter_ints(args->cells.data, get_channel(args->cells, CELL_FIRST_PARTICLE).origin + offset,
                 iota(first + 1), is_first & (offset >= 0));
}

// Whether a cell is on the boundary of the liquid, against the air or against a solid.
KERNEL_FUNCTION Mask is_surface_cell(const SelectBricks *args, Index3 p) {
    const Grid3 grid = args->grid;
    const Real density = load_sparse(grid, args->cells, CELL_DENSITY, p);
    const Mask is_wet = is_cell_in_grid(grid, p) &
                        ((density > EMPTY_DENSITY) |
                         (to_bits(load_sparse(grid, args->cells, CELL_FIRST_PARTICLE, p)) != 0));
    if (!any_lane(is_wet))
        return is_wet;
    Real min_density = density;
    UNROLLED
    for (int side = 0; side < 6; side++)
        min_density = min_real(min_density,
                               load_neighbor_or_self(grid, args->cells, CELL_DENSITY, p,
                                                     get_neighbor_index(p, side), CELL_CENTERED));
    return is_wet & ((min_density < FULL_DENSITY) |
                     (get_solid_clearance(grid, args->solids, p) < CELL_RADIUS));
}

// The level set in brick b depends on the cells from 4 b - 2 to 4 b + 4.
LANE_KERNEL mark_surface_bricks(const SelectBricks *args, Index2 idx) {
    const Index3 p = get_stored_index(args->cells, idx);
    const Mask is_marking = is_surface_cell(args, p);
    if (!any_lane(is_marking))
        return;
    const BrickBox box = args->box;
    for (int corner = 0; corner < 8; corner++) {
        Ints entry = splat_int(0);
        UNROLLED
        for (int k = 0; k < 3; k++) {
            const int axis = 2 - k;
            const Ints brick = (get_axis_index(p, axis) + (3 * ((corner >> axis) & 1) - 1)) >> 2;
            entry = entry * (box.counts[1] * bool_to_int(axis == 1) +
                             box.pitch * bool_to_int(axis == 0)) +
                    clamp_ints(brick - box.first[axis], 1, box.counts[axis] - 2);
        }
        scatter_ints(args->directory, SECTION_LIST * box.entry_count + entry, splat_int(1),
                     is_marking);
    }
}

// For a launch over the rows of the directory.
KERNEL_FUNCTION Index3 get_launch_brick(BrickBox box, Index2 idx) {
    return (Index3){box.first[0] + idx.i, box.first[1] + idx.j % box.counts[1],
                    box.first[2] + idx.j / box.counts[1]};
}

// Writes the scan's input: 1 for each level brick and mass brick that is stored.
LANE_KERNEL classify_bricks(const SelectBricks *args, Index2 idx) {
    const BrickBox box = args->box;
    const Index3 brick = get_launch_brick(box, idx);
    const int entry = get_brick_entry(box, brick), mark = SECTION_LIST * box.entry_count + entry;
    Mask is_liquid = iota(0) >= 0, is_at_side = get_empty_mask();
    Ints3 cell;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Ints index = get_axis_index(brick, axis);
        is_liquid = is_liquid & (index > box.first[axis]) &
                    (index < box.first[axis] + box.counts[axis] - 1);
        is_at_side = is_at_side | (index == 0) | (index == args->grid.cells[axis] / BRICK_CELLS);
        cell.xyz[axis] = clamp_ints(index * BRICK_CELLS, 0, args->grid.cells[axis] - 1);
    }
    is_liquid = is_liquid & (gather_sparse(args->grid, args->cells, CELL_DENSITY, cell.xyz[0],
                                           cell.xyz[1], cell.xyz[2]) > 0.5f);
    Ints has_marked_neighbor = splat_int(0);
    for (int corner = 0; corner < 8; corner++) {
        const Index3 offset = get_corner_offset(corner);
        has_marked_neighbor |= load_ints(
            args->directory, mark - offset.i - box.pitch * (offset.j + box.counts[1] * offset.k));
    }
    store_ints(args->directory, entry,
               select_ints(is_liquid, splat_int(LIQUID_BRICK), splat_int(AIR_BRICK)));
    store_ints(
        args->counts, entry,
        load_ints(args->directory, mark) |
            select_ints(is_liquid & is_at_side, splat_int(args->includes_sides), splat_int(0)));
    store_ints(args->counts, box.entry_count + entry, has_marked_neighbor);
}

LANE_KERNEL assign_brick_slots(const SelectBricks *args, Index2 idx) {
    const BrickBox box = args->box;
    const Index3 brick = get_launch_brick(box, idx);
    const int level_count = load_int(args->offsets, box.entry_count);
    for (int section = 0; section < SECTION_LIST; section++) {
        const int entry = section * box.entry_count + get_brick_entry(box, brick);
        const Ints index = load_ints(args->offsets, entry);
        const Ints slot = index - section * level_count;
        const Mask is_listed = load_ints(args->offsets, entry + 1) > index;
        Ints unstored = splat_int(AIR_BRICK);
        if (section == SECTION_LEVEL_SLOTS)
            unstored = load_ints(args->directory, entry);
        store_ints(
            args->directory, entry,
            select_ints(is_listed & (slot < args->max_slot_counts[section]), slot, unstored));
        scatter_ints(args->directory, SECTION_LIST * box.entry_count + index,
                     iota(brick.i) + (brick.j + brick.k * (BRICK_COORDINATE_MASK + 1)) *
                                         (BRICK_COORDINATE_MASK + 1),
                     is_listed);
    }
    if (idx.i == 0 && idx.j == 0) {
        const int counts = SECTION_COUNTS * box.entry_count;
        store_int(args->directory, counts + LEVEL_SLOT_COUNT, level_count);
        store_int(args->directory, counts + TOTAL_SLOT_COUNT,
                  load_int(args->offsets, 2 * box.entry_count));
    }
}
