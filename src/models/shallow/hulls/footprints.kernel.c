// What dynamic hulls do to the water: their displacement acts as a surface pressure, and their drag
// changes its velocity.
#include "models/shallow/hulls/footprint.kernel.h"
#include "models/shallow/subgrid.kernel.h"

// ---- Locating the footprints ----

// One of the two square roots of z, with a magnitude of 1.
KERNEL_FUNCTION Pair halve_angle(Pair z) {
    const Real larger = sqrt_real(z.re * z.re + z.im * z.im) + abs_real(z.re) + 1e-12f;
    const Real scale = 1.0f / sqrt_real(larger * larger + z.im * z.im);
    return (Pair){scale * select_real(z.re < 0.0f, z.im, larger),
                  scale * select_real(z.re < 0.0f, larger, z.im)};
}

// The mean direction of the box's projected axes, modulo a quarter turn. Unlike the direction of
// any one of them, it changes continuously as the hull capsizes.
KERNEL_FUNCTION Pair compute_footprint_direction(HullBox box) {
    const Real scale = 1.0f / sqrt_real(dot_vectors(box.half_axes[0], box.half_axes[0]) +
                                        dot_vectors(box.half_axes[1], box.half_axes[1]) +
                                        dot_vectors(box.half_axes[2], box.half_axes[2]));
    Pair sum = {splat(0.0f), splat(0.0f)};
    for (int k = 0; k < 3; k++) {
        const Pair axis = {scale * box.half_axes[k].xyz[0], scale * box.half_axes[k].xyz[1]};
        const Pair square = multiply_complex(axis, axis), power = multiply_complex(square, square);
        sum = (Pair){sum.re + power.re, sum.im + power.im};
    }
    return halve_angle(halve_angle(sum));
}

KERNEL_FUNCTION void store_posed_footprint(const LocateFootprints *args, int first, Ints hulls) {
    const HullBox box = gather_hull_box(args->table, args->records, hulls);
    const Pair direction = compute_footprint_direction(box);
    Pair axis = direction;
    Real area = splat(1.0f);
    for (int k = 0; k < 2; k++) {
        Real squared_extent = splat(0.0f);
        for (int other = 0; other < 3; other++) {
            const Real part =
                axis.re * box.half_axes[other].xyz[0] + axis.im * box.half_axes[other].xyz[1];
            squared_extent += part * part;
        }
        const Real extent =
            max_real(sqrt_real(squared_extent), 0.5f * project_cell(args->grid, axis.re, axis.im));
        store_record_plane(args->records, RECORD_TRUE_EXTENTS + k, first,
                           sqrt_real(squared_extent));
        store_record_plane(args->records, RECORD_FOOTPRINT + FOOTPRINT_HALF_EXTENTS + k, first,
                           extent);
        store_record_plane(args->records, RECORD_ARM + k, first, box.center.xyz[k]);
        store_record_plane(
            args->records, RECORD_FOOTPRINT + FOOTPRINT_CENTER + k, first,
            clamp_displacement((gather_hull_position(args->table, hulls, k) + box.center.xyz[k]) /
                               args->grid.spacing[k]));
        area *= extent;
        axis = (Pair){-axis.im, axis.re};
    }
    store_record_plane(args->records, RECORD_FOOTPRINT + FOOTPRINT_DIRECTION, first, direction.re);
    store_record_plane(args->records, RECORD_FOOTPRINT + FOOTPRINT_DIRECTION + 1, first,
                       direction.im);

    // Solids may concentrate the displacement in as little as a quarter of the footprint.
    const Real thickness_per_volume =
        1.0f / (args->grid.inverse_unit *
                max_real(gather_hull_state(args->table, hulls, HULL_WEIGHT_AREA), area));
    const Real rate = gather_hull_state(args->table, hulls, HULL_DRAG_RATE);
    store_record_plane(args->records, RECORD_FOOTPRINT + FOOTPRINT_HEAD, first,
                       thickness_per_volume *
                           gather_hull_state(args->table, hulls, HULL_DISPLACEMENT));
    store_record_plane(args->records, RECORD_DRAG_RATE, first, rate);
    store_record_plane(args->records, RECORD_DRAG, first,
                       thickness_per_volume * rate *
                           gather_hull_state(args->table, hulls, HULL_SUBMERGED_VOLUME));
}

typedef struct CellRange {
    Ints first, end;
} CellRange;

// The cells along an axis that have a weight, or a low face with one.
KERNEL_FUNCTION CellRange find_footprint_cells(HullGrid grid, HullFootprint footprint, int axis,
                                               Mask is_present) {
    const Real reach = clamp_displacement(
        (abs_real(footprint.direction.re) * (footprint.half_extents[axis] + footprint.blur[axis]) +
         abs_real(footprint.direction.im) *
             (footprint.half_extents[1 - axis] + footprint.blur[1 - axis])) /
        grid.spacing[axis]);
    const Real center = clamp_displacement(footprint.center[axis]);
    return (CellRange){
        select_ints(is_present, floor_to_ints(center - reach + 0.5f), splat_int(1 << 20)),
        select_ints(is_present, floor_to_ints(center + reach + 1.5f), splat_int(-(1 << 20)))};
}

LANE_KERNEL locate_footprints(const LocateFootprints *args, Index2 idx) {
    const int first = get_first_lane_body(idx);
    if (first >= args->hull_count)
        return;
    const Ints hulls = min_ints(iota(first), splat_int(args->hull_count - 1));
    const Mask is_dynamic = (iota(first) < args->hull_count) &
                            (load_record_plane(args->records, RECORD_ROW_COUNT, first) > 0.0f);
    const HullFootprint previous = gather_footprint(
        args->grid, args->table, hulls * BODY_WORD_COUNT + BODY_MODEL_STATE, 1, splat(1.0f));
    const Mask was_present =
        is_dynamic & (gather_hull_state(args->table, hulls, FOOTPRINT_HEAD) > 0.0f);
    store_posed_footprint(args, first, hulls);
    for (int word = 0; word < FOOTPRINT_WORD_COUNT; word++) {
        if (args->loads_state != 0)
            store_record_plane(args->records, RECORD_FOOTPRINT + word, first,
                               gather_hull_state(args->table, hulls, word));
        const Real value =
            flush_tiny(load_record_plane(args->records, RECORD_FOOTPRINT + word, first));
        store_record_plane(args->records, RECORD_FOOTPRINT + word, first, value);
        if (args->stores_state != 0)
            scatter_hull_word(args->table, hulls, BODY_MODEL_STATE + word, value, is_dynamic);
    }
    const HullFootprint footprint = gather_current_footprint(args->grid, args->records, hulls);
    for (int axis = 0; axis < 2; axis++) {
        const CellRange cells = find_footprint_cells(args->grid, footprint, axis, is_dynamic),
                        old_cells = find_footprint_cells(args->grid, previous, axis, was_present);
        store_record_plane(args->records, RECORD_CELLS + 2 * axis, first, to_real(cells.first));
        store_record_plane(args->records, RECORD_CELLS + 2 * axis + 1, first, to_real(cells.end));
        store_record_plane(args->records, RECORD_DIRTY_CELLS + 2 * axis, first,
                           to_real(min_ints(cells.first, old_cells.first)));
        store_record_plane(args->records, RECORD_DIRTY_CELLS + 2 * axis + 1, first,
                           to_real(max_ints(cells.end, old_cells.end)));
    }
}

// ---- Bands of rows ----
//
// A workgroup visits the hulls in its band in a fixed order, and a cell always belongs to the
// same invocation. Overlapping hulls therefore need no atomics and no barriers.

// The periodic images of a hull's cells that meet a band: `count_x` along x, and `count` in all.
typedef struct Images {
    CellBox first, band;
    int count_x, count;
    int shifts[2]; // of the first image
} Images;

// The cells of a band, with the ghost cells of a periodic axis.
KERNEL_FUNCTION CellBox get_band(HullGrid grid, Workgroup group) {
    const int bottom = group.index * HULL_BAND_HEIGHT - 1;
    return (CellBox){-grid.is_periodic[0], grid.cells[0] + grid.is_periodic[0],
                     -min_int(-bottom, grid.is_periodic[1]),
                     min_int(bottom + HULL_BAND_HEIGHT, grid.cells[1] + grid.is_periodic[1])};
}

// Stores the set of the hulls that may meet the band in workgroup memory. Bit b of word w stands
// for hull b BAND_MASK_COUNT + w.
KERNEL_FUNCTION void find_band_hulls(HullGrid grid, Array records, CellBox band, int count,
                                     Workgroup group) {
    const float period = to_float(grid.is_periodic[1] * grid.cells[1]),
                band_bottom = to_float(band.bottom), band_top = to_float(band.top);
    for (int word = group.invocation_index * LANES; word < min_int(count, BAND_MASK_COUNT);
         word += WORKGROUP_SIZE * LANES) {
        Ints mask = splat_int(0);
        for (int hull = word; hull < count; hull += BAND_MASK_COUNT) {
            const Real bottom = load_record_plane(records, RECORD_DIRTY_CELLS + 2, hull),
                       top = load_record_plane(records, RECORD_DIRTY_CELLS + 3, hull);
            const Mask is_hit = ((bottom < band_top) & (top > band_bottom)) |
                                ((bottom + period < band_top) & (top + period > band_bottom)) |
                                ((bottom - period < band_top) & (top - period > band_bottom));
            mask |= select_ints(is_hit & (iota(hull) < count),
                                splat_int(1 << (hull / BAND_MASK_COUNT)), splat_int(0));
        }
        store_shared(group, word, to_real(mask));
    }
    workgroup_barrier();
}

// The next hull of that set, in the order of its words, from `first` on; or -1.
KERNEL_FUNCTION int find_next_hull(Workgroup group, int first, int count) {
    int bit = first / BAND_MASK_COUNT;
    for (int word = first % BAND_MASK_COUNT; word < min_int(count, BAND_MASK_COUNT); word++) {
        const int mask = to_int(first_lane(load_shared(group, word)));
        while ((mask >> bit) != 0) {
            if (((mask >> bit) & 1) != 0)
                return bit * BAND_MASK_COUNT + word;
            bit++;
        }
        bit = 0;
    }
    return -1;
}

KERNEL_FUNCTION int divide_down(int dividend, int divisor) {
    if (dividend < 0)
        return -((divisor - 1 - dividend) / divisor);
    return dividend / divisor;
}

KERNEL_FUNCTION Images find_images(HullGrid grid, Array records, int plane, int hull,
                                   CellBox band) {
    int bounds[4], counts[2];
    for (int k = 0; k < 4; k++)
        bounds[k] = to_int(load_float(records, (plane + k) * RECORD_PITCH + hull));
    Images images;
    for (int axis = 0; axis < 2; axis++) {
        images.shifts[axis] = 0;
        counts[axis] = 1;
        if (grid.is_periodic[axis] != 0) {
            const int low = 2 * axis, period = grid.cells[axis],
                      first = divide_down(-1 - bounds[low + 1], period) + 1;
            images.shifts[axis] = first * period;
            counts[axis] = divide_down(period - bounds[low], period) + 1 - first;
        }
    }
    images.first = (CellBox){bounds[0], bounds[1], bounds[2], bounds[3]};
    images.band = band;
    images.count_x = counts[0];
    images.count = counts[0] * counts[1];
    return images;
}

// The cells of one image in a band, and its offset.
typedef struct ImageCells {
    CellBox box;
    InvocationCells own;
    Index2 shift;
} ImageCells;

KERNEL_FUNCTION ImageCells select_image_cells(HullGrid grid, Images images, int image,
                                              Workgroup group) {
    const Index2 shift = {images.shifts[0] + image % images.count_x * grid.cells[0],
                          images.shifts[1] + image / images.count_x * grid.cells[1]};
    const CellBox box = {-min_int(-images.first.left - shift.i, -images.band.left),
                         min_int(images.first.right + shift.i, images.band.right),
                         -min_int(-images.first.bottom - shift.j, -images.band.bottom),
                         min_int(images.first.top + shift.j, images.band.top)};
    return (ImageCells){box, select_invocation_cells(box, group), shift};
}

KERNEL_FUNCTION Mask is_in_image(ImageCells cells, int i) {
    return (iota(i) >= cells.box.left) & (iota(i) < cells.box.right);
}

KERNEL_FUNCTION FootprintCell get_image_cell(HullFootprint footprint, ImageCells cells,
                                             Index2 idx) {
    return (FootprintCell){iota(idx.i), splat_int(idx.j),
                           to_real(iota(idx.i - cells.shift.i)) + 0.5f - footprint.center[0],
                           to_float(idx.j - cells.shift.j) + 0.5f - footprint.center[1]};
}

// ---- Displacement ----

KERNEL_FUNCTION void add_displacement(const RasterizeHulls *args, Index2 idx, Real increment) {
    if (!any_lane(increment != 0.0f))
        return;
    const int channel = args->grid.displacement_channel;
    store_channel_at(args->ground, channel, idx,
                     load_channel_at(args->ground, channel, idx) + increment);
    if (args->updates_head != 0) {
        // Removing a displacement restores the applied pressure exactly.
        const Real head = load_channel_at(args->ground, HEAD, idx) + increment,
                   applied =
                       args->inverse_gravity * load_channel_at(args->ground, APPLIED_PRESSURE, idx);
        const Mask is_restored = (increment < 0.0f) & (abs_real(head - applied) <
                                                       1e-6f * (abs_real(applied) - increment));
        store_channel_at(args->ground, HEAD, idx, select_real(is_restored, applied, head));
    }
    mark_block_moving(args->flags, args->blocks, idx);
}

KERNEL_FUNCTION void rasterize_image(const RasterizeHulls *args, int hull, ImageCells cells,
                                     bool is_clearing) {
    if (is_clearing) {
        for (int j = cells.own.start.j; j < cells.box.top; j += cells.own.row_step)
            for (int i = cells.own.start.i; i < cells.box.right; i += cells.own.column_step)
                add_displacement(args, (Index2){i, j},
                                 zero_unless(is_in_image(cells, i),
                                             -load_channel(args->ground,
                                                           args->grid.displacement_channel, i, j)));
        return;
    }
    const float head =
        load_float(args->records, (RECORD_FOOTPRINT + FOOTPRINT_HEAD) * RECORD_PITCH + hull);
    if (head == 0.0f || cells.own.start.j >= cells.box.top || cells.own.start.i >= cells.box.right)
        return;
    const HullFootprint footprint =
        gather_current_footprint(args->grid, args->records, splat_int(hull));
    for (int j = cells.own.start.j; j < cells.box.top; j += cells.own.row_step) {
        for (int i = cells.own.start.i; i < cells.box.right; i += cells.own.column_step) {
            const Index2 idx = {i, j};
            const Real weight = compute_footprint_weight(args->grid, args->flags, footprint,
                                                         get_image_cell(footprint, cells, idx));
            add_displacement(args, idx, zero_unless(is_in_image(cells, i), head * weight));
        }
    }
}

// Removes the previous displacement of every hull, and then adds the current one.
WORKGROUP_KERNEL rasterize_hulls(const RasterizeHulls *args, Workgroup group) {
    const CellBox band = get_band(args->grid, group);
    find_band_hulls(args->grid, args->records, band, args->hull_count, group);
    for (int phase = 0; phase < 2; phase++) {
        for (int hull = find_next_hull(group, 0, args->hull_count); hull >= 0;
             hull = find_next_hull(group, hull + BAND_MASK_COUNT, args->hull_count)) {
            const Images images =
                find_images(args->grid, args->records, RECORD_DIRTY_CELLS - 4 * phase, hull, band);
            for (int image = 0; image < images.count; image++)
                rasterize_image(args, hull, select_image_cells(args->grid, images, image, group),
                                phase == 0);
        }
    }
}

// Lowers the water under the hulls by their displacement. With subgrid tables that takes Newton's
// method, which converges from above as the storage curve is convex.
LANE_KERNEL subtract_displacement(const SubtractDisplacement *args, Index2 idx) {
    const Real displacement = load_channel_at(args->ground, args->displacement_channel, idx),
               initial = load_channel_at(args->water, DEPTH, idx);
    const Mask is_covered =
        is_in_row(args->water, idx.i) & (displacement > 0.0f) & (initial > 0.0f);
    const Real target = load_cell_at(get_peak_depth(args->water), idx) - displacement;
    Real depth = initial;
    for (int k = 0; k <= args->subgrid.segment_count && any_lane(is_covered); k++) {
        const CellStorage storage = look_up_storage(args->subgrid, args->ground, idx, depth);
        depth = positive_part(depth - (storage.peak_depth - target) * storage.wet_fraction);
    }
    store_channel_at(args->water, DEPTH, idx, select_real(is_covered, depth, initial));
}

// ---- Drag ----

KERNEL_FUNCTION DragCell load_drag_cell(const ApplyHullDrag *args, HullFootprint footprint,
                                        ImageCells cells, Index2 idx) {
    return (DragCell){compute_footprint_weight(args->grid, args->flags, footprint,
                                               get_image_cell(footprint, cells, idx)),
                      load_channel_at(args->water, DEPTH, idx),
                      load_channel_at(args->ground, args->grid.displacement_channel, idx)};
}

// Only the faces of a periodic axis include the first and the last.
KERNEL_FUNCTION Mask is_interior_face(HullGrid grid, Face face) {
    return (iota(face.cell.i) >= (1 - face.axis) * (1 - grid.is_periodic[0])) &
           (splat_int(face.cell.j) >= face.axis * (1 - grid.is_periodic[1]));
}

KERNEL_FUNCTION void apply_image_drag(const ApplyHullDrag *args, int hull, ImageCells cells) {
    const Ints hulls = splat_int(hull);
    const HullFootprint footprint = gather_current_footprint(args->grid, args->records, hulls);
    const PlanarVelocity velocity =
        gather_planar_velocity(args->grid, args->table, args->records, hulls,
                               gather_record(args->records, RECORD_DRAG_HEIGHT, hulls));
    const Real unit_drag = gather_record(args->records, RECORD_DRAG, hulls),
               rate = gather_record(args->records, RECORD_DRAG_RATE, hulls);
    for (int j = cells.own.start.j; j < cells.box.top; j += cells.own.row_step) {
        for (int i = cells.own.start.i; i < cells.box.right; i += cells.own.column_step) {
            const Index2 idx = {i, j};
            const FootprintCell cell = get_image_cell(footprint, cells, idx);
            const DragCell high = load_drag_cell(args, footprint, cells, idx);
            UNROLLED
            for (int axis = 0; axis < 2; axis++) {
                const Face face = get_low_face(idx, axis);
                const DragCell low =
                    load_drag_cell(args, footprint, cells, shift_face(face, -1, 0).cell);
                const Real drag = zero_blocked_faces(
                    args->flags, args->grid.barriers, face,
                    zero_unless(
                        is_in_image(cells, i) & is_interior_face(args->grid, face),
                        compute_face_drag(args->grid, low, high, unit_drag, rate, args->dt)));
                Real offset = cell.y;
                if (axis == 1)
                    offset = cell.x;
                const Real slip = velocity.center[axis] + velocity.gradient[axis] * offset -
                                  load_channel_at(args->scratch, axis, idx),
                           u = load_channel_at(args->water, VELOCITY_X + axis, idx);
                store_channel_at(
                    args->water, VELOCITY_X + axis, idx,
                    select_real(drag > 0.0f,
                                flush_tiny(u + 2.0f * args->dt * drag * slip /
                                                   max_real(low.depth + high.depth, splat(1e-20f))),
                                u));
                if (any_lane(drag > 0.0f))
                    mark_block_moving(args->flags, args->blocks, idx);
            }
        }
    }
}

KERNEL_FUNCTION void save_velocities(const ApplyHullDrag *args, ImageCells cells) {
    for (int j = cells.own.start.j; j < cells.box.top; j += cells.own.row_step)
        for (int i = cells.own.start.i; i < cells.box.right; i += cells.own.column_step)
            for (int axis = 0; axis < 2; axis++)
                store_channel_at(args->scratch, axis, (Index2){i, j},
                                 load_channel(args->water, VELOCITY_X + axis, i, j));
}

// Gives the water the opposite of each hull's drag. That is from the hull's new velocity and the
// water's old one, which the first phase saves, so momentum is conserved.
WORKGROUP_KERNEL apply_hull_drag(const ApplyHullDrag *args, Workgroup group) {
    CellBox band = get_band(args->grid, group);
    band.left = 0;
    band.bottom = -min_int(-band.bottom, 0);
    find_band_hulls(args->grid, args->records, band, args->hull_count, group);
    for (int phase = 0; phase < 2; phase++) {
        for (int hull = find_next_hull(group, 0, args->hull_count); hull >= 0;
             hull = find_next_hull(group, hull + BAND_MASK_COUNT, args->hull_count)) {
            if (load_float(args->records, RECORD_DRAG * RECORD_PITCH + hull) == 0.0f)
                continue;
            const Images images = find_images(args->grid, args->records, RECORD_CELLS, hull, band);
            for (int image = 0; image < images.count; image++) {
                const ImageCells cells = select_image_cells(args->grid, images, image, group);
                if (phase == 0)
                    save_velocities(args, cells);
                else if (cells.own.start.j < cells.box.top && cells.own.start.i < cells.box.right)
                    apply_image_drag(args, hull, cells);
            }
        }
    }
}
