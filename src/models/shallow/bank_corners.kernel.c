// Finds the convex corners of the staircases that represent oblique banks, and the faces near them.
// A bank consists of solids, blocked faces or higher ground. The corner of a building is not one of
// these: flow separates there.
#include "models/shallow/bank.kernel.h"
#include "models/shallow/kick.kernel.h"

// Rises of the bed, relative to the depth beside them, that form a corner and that close it.
static const float MIN_RISE = 0.15f;
static const float CLOSING_RISE = 0.6f;

// Below this Froude number a step in the bed has no noticeable drag.
static const float MIN_FROUDE = 0.02f;

// A step is a crest or a drop, and not a bank, if this fraction of the flow beside it crosses it.
static const float MIN_OVERFLOW = 0.03f;

// The planes of a corner's two words. The bank's cell is east or west, and north or south, of it.
enum { IS_CORNER, IS_WIDENED, IS_CREST, IS_EAST, IS_NORTH, IS_IRROTATIONAL };

// Cell coordinates at a corner of the grid. The bank's cell is (0, 0), and the three others are
// (-1, 0), (0, -1) and (-1, -1). The first coordinate is along `axis`.
typedef struct CornerFrame {
    Index2 node; // the south-west corner of this cell
    int is_east, is_north, axis;
} CornerFrame;

KERNEL_FUNCTION Index2 get_corner_cell(CornerFrame frame, int along, int across) {
    const Index2 offset = shift_face(get_low_face((Index2){0, 0}, frame.axis), along, across).cell;
    return (Index2){frame.node.i + frame.is_east - 1 + (2 * frame.is_east - 1) * offset.i,
                    frame.node.j + frame.is_north - 1 + (2 * frame.is_north - 1) * offset.j};
}

// The face between two adjacent cells.
KERNEL_FUNCTION Face get_shared_face(Index2 a, Index2 b) {
    return get_low_face((Index2){(a.i + b.i + 1) >> 1, (a.j + b.j + 1) >> 1}, (a.j ^ b.j) & 1);
}

KERNEL_FUNCTION Real load_velocity_between(Field water, Index2 a, Index2 b) {
    const Face face = get_shared_face(a, b);
    return load_cell_at(get_normal_velocity(water, face), face.cell);
}

KERNEL_FUNCTION Mask is_blocked_between(const FindBankCorners *args, Index2 a, Index2 b) {
    if (args->step.barriers.is_present == 0)
        return splat_int(0) != 0;
    const Face face = get_shared_face(a, b);
    return gather_blocked_faces(args->flags, args->step.barriers, iota(face.cell.i),
                                splat_int(face.cell.j), face.axis);
}

// Whether the step from cell `from` into cell `to` meets the bank, which is the contour of the bed
// at `elevation`. The bank continues outside the domain.
KERNEL_FUNCTION Mask meets_bank(const FindBankCorners *args, Real elevation, Index2 from,
                                Index2 to) {
    return (iota(to.i) < 0) | (iota(to.i) >= args->water.nx) | (splat_int(to.j) < 0) |
           (splat_int(to.j) >= args->water.ny) | (load_channel_at(args->water, DEPTH, to) < 0.0f) |
           (load_channel_at(args->step.kick.ground, BED, to) > elevation) |
           is_blocked_between(args, from, to);
}

// A straight part of the bank, which starts at the corner.
typedef struct BankRun {
    Mask is_single_step; // it is one cell long, and ends in a concave corner
    Mask is_not_tip;     // it is at least three cells long, or ends in a concave corner
} BankRun;

KERNEL_FUNCTION BankRun trace_bank_run(const FindBankCorners *args, CornerFrame frame,
                                       Real elevation) {
    Mask turns_inwards[2], continues[2];
    for (int k = 0; k < 2; k++) {
        const Index2 next = get_corner_cell(frame, k + 1, -1);
        turns_inwards[k] = meets_bank(args, elevation, get_corner_cell(frame, k, -1), next);
        continues[k] = meets_bank(args, elevation, next, get_corner_cell(frame, k + 1, 0));
    }
    return (BankRun){turns_inwards[0],
                     turns_inwards[0] | (continues[0] & (turns_inwards[1] | continues[1]))};
}

// On a straight bank, one of the two runs from each convex corner is a single step.
KERNEL_FUNCTION Mask is_on_staircase(const FindBankCorners *args, CornerFrame frame,
                                     Real elevation) {
    const BankRun x = trace_bank_run(args, frame, elevation),
                  y = trace_bank_run(
                      args, (CornerFrame){frame.node, frame.is_east, frame.is_north, 1}, elevation);
    return (x.is_single_step & y.is_not_tip) | (y.is_single_step & x.is_not_tip);
}

KERNEL_FUNCTION Ints set_plane(Mask mask, int plane) {
    return select_ints(mask, splat_int(1 << plane), splat_int(0));
}

// Whether the cells within `distance` of a corner, by axis, are open and inside the domain.
KERNEL_FUNCTION Mask is_far_from_edge(Field water, Index2 node, Index2 distance) {
    if (node.j < distance.j || node.j + distance.j > water.ny)
        return splat_int(0) != 0;
    Real depth = splat(0.0f);
    for (int line = -1; line < 1; line++) {
        for (int k = -distance.i; k < distance.i; k++)
            depth = min_real(depth, load_channel(water, DEPTH, node.i + k, node.j + line));
        for (int k = -distance.j; k < distance.j; k++)
            depth = min_real(depth, load_channel(water, DEPTH, node.i + line, node.j + k));
    }
    return (depth >= 0.0f) & (iota(node.i) >= distance.i) & (iota(node.i) + distance.i <= water.nx);
}

// Returns one bit for each plane, or 0 unless the frame's cell (0, 0) forms a corner.
KERNEL_FUNCTION Ints classify_corner(const FindBankCorners *args, CornerFrame frame,
                                     Real min_depth) {
    const Field h = get_channel(args->water, DEPTH), bed = get_channel(args->step.kick.ground, BED);
    const Index2 bank = get_corner_cell(frame, 0, 0), beside_x = get_corner_cell(frame, -1, 0),
                 beside_y = get_corner_cell(frame, 0, -1),
                 opposite = get_corner_cell(frame, -1, -1);
    const Real depth = min_real(min_real(load_cell_at(h, beside_x), load_cell_at(h, beside_y)),
                                load_cell_at(h, opposite)),
               foot = max_real(max_real(load_cell_at(bed, beside_x), load_cell_at(bed, beside_y)),
                               load_cell_at(bed, opposite)),
               rise = load_cell_at(bed, bank) - foot;
    // The bank's cell is shallower by as much as it is higher, unlike a sheet on a slope.
    const Real step = min_real(rise, depth - load_cell_at(h, bank));
    const Real u = load_velocity_between(args->water, opposite, beside_y),
               v = load_velocity_between(args->water, opposite, beside_x);
    const Real speed_squared = u * u + v * v, wave_speed_squared = args->step.gravity * depth;
    // Towards the bank. A boundary line may open the faces of a solid.
    const Real onto_x = to_float(2 * frame.is_east - 1) *
                        load_velocity_between(args->water, beside_x, bank),
               onto_y = to_float(2 * frame.is_north - 1) *
                        load_velocity_between(args->water, beside_y, bank);
    const Mask is_wall =
        (depth >= 0.0f) & (onto_x == 0.0f) & (onto_y == 0.0f) &
        ((load_cell_at(h, bank) < 0.0f) |
         (is_blocked_between(args, beside_x, bank) & is_blocked_between(args, beside_y, bank)));
    Mask is_corner = is_wall | ((depth > min_depth) & (step > MIN_RISE * depth) &
                                (load_cell_at(h, bank) >= 0.0f) &
                                (speed_squared + onto_x * onto_x + onto_y * onto_y >
                                 MIN_FROUDE * MIN_FROUDE * wave_speed_squared));
    if (!any_lane(is_corner))
        return splat_int(0);

    const Real contour = select_real(is_wall, splat(1e30f), foot + min_real(0.5f * rise, depth));
    is_corner = is_corner & is_on_staircase(args, frame, contour) &
                (set_plane(is_blocked_between(args, opposite, beside_x) |
                               is_blocked_between(args, opposite, beside_y),
                           0) == 0);
    // `step` is the smaller rise, across the shorter spacing, and the width lost follows the
    // larger.
    const Mask is_closed = is_wall | (step > CLOSING_RISE * depth),
               is_widened = is_wall | (step > args->rise_scale * CLOSING_RISE * depth);
    // Water that follows a bank enters its cell through one face, and leaves through the other.
    const Real overflow = limit_slope(onto_x, onto_y) * load_cell_at(h, bank);
    const Mask is_crest =
        overflow * overflow > MIN_OVERFLOW * MIN_OVERFLOW * speed_squared * (depth * depth);
    // Without its vorticity, the corner of a submerged step lowers the surface in the middle of the
    // channel by a part of the velocity head. So it keeps it in supercritical flow, and near an
    // edge, where an outlet assumes a level surface.
    const Ints planes =
        (frame.is_east << IS_EAST) + (frame.is_north << IS_NORTH) +
        select_ints(is_crest, set_plane(is_closed, IS_CREST),
                    (1 << IS_CORNER) + set_plane(is_widened, IS_WIDENED) +
                        set_plane(is_closed | ((speed_squared < wave_speed_squared) &
                                               is_far_from_edge(args->water, frame.node,
                                                                (Index2){args->edge_distance[0],
                                                                         args->edge_distance[1]})),
                                  IS_IRROTATIONAL));
    // Unlike a wave that runs up a beach, a river passes the corner: in by one face, out by the
    // other.
    const Mask is_passed = to_float(1 - 2 * (frame.is_east ^ frame.is_north)) * (u * v) < 0.0f;
    is_corner =
        is_corner &
        (is_crest | ((is_wall | is_passed) & (splat_int(args->step.kick.has_friction) != 0)));
    return select_ints(is_corner, planes, splat_int(0));
}

// A quick test that every corner passes.
KERNEL_FUNCTION Mask may_be_corner(const FindBankCorners *args, Index2 node, Real min_depth) {
    const Field h = get_channel(args->water, DEPTH);
    const Real a = load_cell(h, node.i - 1, node.j - 1), b = load_cell(h, node.i, node.j - 1),
               c = load_cell(h, node.i - 1, node.j), d = load_cell_at(h, node);
    const Real low = min_real(min_real(a, b), min_real(c, d)),
               high = max_real(max_real(a, b), max_real(c, d));
    const Mask has_step =
        ((low < 0.0f) & (high >= 0.0f)) | ((high > min_depth) & (high - low > MIN_RISE * low));
    if (args->step.barriers.is_present == 0)
        return has_step;
    return has_step | is_face_blocked(args->flags, args->step.barriers, node, 0, 0, 0) |
           is_face_blocked(args->flags, args->step.barriers, node, 0, 0, -1);
}

// Friction dominates in shallower water, which then needs no corners in the bed.
KERNEL_FUNCTION Real compute_min_corner_depth(StepParameters step, Index2 node) {
    const Mask all = splat_int(0) == 0;
    return (compute_film_depth(step, get_low_face(node, 0), 0, all) +
            compute_film_depth(step, get_low_face((Index2){node.i, node.j - 1}, 0), 0, all)) +
           step.kick.minimum_depth;
}

// Moves each of the three lowest bits to its plane of a word.
KERNEL_FUNCTION Ints spread_planes(Ints bits) {
    return (bits & 1) | ((bits & 2) << (BLOCK_HEIGHT - 1)) | ((bits & 4) << (2 * BLOCK_HEIGHT - 2));
}

// Each launch index is one column of a block. Corners on the edge of the domain do not count.
LANE_KERNEL find_bank_corners(const FindBankCorners *args, Index2 idx) {
    const int bottom = idx.j * BLOCK_HEIGHT;
    Ints first_word = splat_int(0), second_word = splat_int(0);
    for (int j = -min_int(-bottom, -1); j < min_int(bottom + BLOCK_HEIGHT, args->water.ny); j++) {
        const Index2 node = {idx.i, j};
        const Real min_depth = compute_min_corner_depth(args->step, node);
        if (!any_lane(may_be_corner(args, node, min_depth)))
            continue;
        Ints bits = splat_int(0);
        int quadrant = 0;
        while (quadrant < 4) { // not unrolled, for the size of the GPU's code
            bits = bits | classify_corner(args, (CornerFrame){node, quadrant & 1, quadrant >> 1, 0},
                                          min_depth);
            quadrant++;
        }
        first_word = first_word | (spread_planes(bits) << (j - bottom));
        second_word = second_word | (spread_planes(bits >> IS_EAST) << (j - bottom));
    }
    const Mask is_inside = (iota(idx.i) > 0) & is_in_row(args->water, idx.i);
    store_cell(args->corners, idx.i, 2 * idx.j, zero_unless(is_inside, pack_bank_word(first_word)));
    store_cell(args->corners, idx.i, 2 * idx.j + 1,
               zero_unless(is_inside, pack_bank_word(second_word)));
}

// ---- Faces ----

// One plane for the corners of a column of a block; 0 outside the domain.
KERNEL_FUNCTION Ints load_corner_plane(const ClassifyBankFaces *args, int plane, int i, int block) {
    if (block < 0 || block >= args->banks.ny)
        return splat_int(0);
    const Real word = zero_unless((iota(i) >= 0) & is_in_row(args->corners, i),
                                  load_cell(args->corners, i, 2 * block + plane / 3));
    return (to_bits(word) >> (BLOCK_HEIGHT * (plane % 3))) & 255;
}

// The plane for the corners at the high ends of a column's faces along `axis`.
KERNEL_FUNCTION Ints load_high_end_plane(const ClassifyBankFaces *args, int plane, Index2 idx,
                                         int axis) {
    if (axis == 1)
        return load_corner_plane(args, plane, idx.i + 1, idx.j);
    return (load_corner_plane(args, plane, idx.i, idx.j) >> 1) |
           ((load_corner_plane(args, plane, idx.i, idx.j + 1) & 1) << (BLOCK_HEIGHT - 1));
}

// The corners in a column of three blocks, with the middle one in bits 8 to 15.
KERNEL_FUNCTION Ints load_corner_column(const ClassifyBankFaces *args, int i, int block) {
    return load_corner_plane(args, IS_CORNER, i, block - 1) |
           (load_corner_plane(args, IS_CORNER, i, block) << BLOCK_HEIGHT) |
           (load_corner_plane(args, IS_CORNER, i, block + 1) << (2 * BLOCK_HEIGHT));
}

// The rows of a block that have a corner from two rows below to three above.
KERNEL_FUNCTION Ints dilate_corner_column(Ints column) {
    const Ints pairs = column | (column >> 1);
    return ((pairs >> 6) | (pairs >> 8) | (pairs >> 10)) & 255;
}

// The rows of a block that lie in [bottom, top).
KERNEL_FUNCTION int select_block_rows(int block, int bottom, int top) {
    const int skipped = min_int(-min_int(block * BLOCK_HEIGHT - bottom, 0), BLOCK_HEIGHT),
              end = min_int(-min_int(block * BLOCK_HEIGHT - top, 0), BLOCK_HEIGHT);
    return (((1 << end) - 1) >> skipped) << skipped;
}

// A face is near a corner within three cells. Nearer than that, the flow round the corner is too
// uneven for the two forms of advection to meet without a gain or a loss of energy.
LANE_KERNEL classify_bank_faces(const ClassifyBankFaces *args, Index2 idx) {
    Ints columns = splat_int(0);
    for (int k = 0; k < 6; k++)
        columns = columns | load_corner_column(args, idx.i + k - 2, idx.j);
    for (int axis = 0; axis < 2; axis++) {
        // The faces between two cells of the range.
        const Ints rows = select_ints(
            (iota(idx.i) >= args->cells.first[0] + 1 - axis) & (iota(idx.i) < args->cells.end[0]),
            splat_int(select_block_rows(idx.j, args->cells.first[1] + axis, args->cells.end[1])),
            splat_int(0));
        Ints near = columns | (columns << 1);
        if (axis == 0)
            near = columns | load_corner_column(args, idx.i - 3, idx.j);
        // A face at a corner either borders on the bank's cell, or lies in the open water.
        const Ints borders_low = load_corner_plane(args, IS_NORTH - axis, idx.i, idx.j),
                   borders_high = load_high_end_plane(args, IS_NORTH - axis, idx, axis) ^ 255;
        const Ints wide =
                       (load_corner_plane(args, IS_WIDENED, idx.i, idx.j) & (borders_low ^ 255)) |
                       (load_high_end_plane(args, IS_WIDENED, idx, axis) & (borders_high ^ 255)),
                   narrow = (load_corner_plane(args, IS_CREST, idx.i, idx.j) & borders_low) |
                            (load_high_end_plane(args, IS_CREST, idx, axis) & borders_high);
        store_channel_at(
            args->banks, axis, idx,
            pack_bank_word(dilate_corner_column(near) |
                           ((wide & (narrow ^ 255) & rows) << (BLOCK_HEIGHT * PLANE_WIDE)) |
                           ((narrow & rows) << (BLOCK_HEIGHT * PLANE_NARROW))));
    }
    store_channel_at(args->banks, BANK_CORNER_CHANNEL, idx,
                     pack_bank_word(load_corner_plane(args, IS_IRROTATIONAL, idx.i, idx.j)));
}
