// What the water does to dynamic hulls.
//
// The water under a hull has the piezometric level bed + depth + head. A plane is fitted to that
// level over the footprint, and the part of the shape below the plane gives the buoyancy, so drafts
// and stability are exact on any grid. Horizontally the displacement is a thickness of water on
// which the level's gradient acts, which is the opposite of the force of its head on the water.
#include "models/shallow/hulls/footprint.kernel.h"
#include "models/shallow/hulls/hydrostatics.kernel.h"

// ---- Sums over the rows of the footprints ----

// The column or row of the grid that stands for any index. Beyond an open side the water continues.
typedef struct WrappedIndex {
    Ints index;
    Mask is_behind_wall;
} WrappedIndex;

KERNEL_FUNCTION WrappedIndex wrap_cell_index(HullGrid grid, int axis, Real index) {
    const float count = to_float(grid.cells[axis]);
    const int low_side = 2 * axis;
    Real wrapped = index;
    if (grid.is_periodic[axis] != 0)
        wrapped -= count * to_real(floor_to_ints((index + 0.5f) / count));
    return (WrappedIndex){floor_to_ints(clamp_real(wrapped, 0.0f, count - 1.0f)),
                          ((index < 0.0f) & (splat_int(grid.is_wall[low_side]) != 0)) |
                              ((index >= count) & (splat_int(grid.is_wall[low_side + 1]) != 0))};
}

typedef struct HullRow {
    HullFootprint footprint;
    PlanarVelocity velocity;
    Real head, unit_drag, drag_rate; // as in the records
    Real elevation;                  // m, of the body's position
    Real dry_level;                  // m over that: the upper limit of a dry cell's level
} HullRow;

typedef struct RowCell {
    DragCell drag;
    Real peak_depth, level; // m; the level is over HullRow.elevation
} RowCell;

// A dry cell that is above the surrounding water, by its bed or by a grounded hull's head, has that
// water's level.
KERNEL_FUNCTION RowCell gather_row_cell(const SumFootprintRows *args, HullRow row,
                                        FootprintCell cell, Mask is_behind_wall) {
    const Real depth =
        select_real(is_behind_wall, splat(-1.0f), gather_cell(args->water, DEPTH, cell.i, cell.j));
    Real peak_depth = depth;
    if (get_peak_channel(args->water) != DEPTH)
        peak_depth = gather_cell(args->water, PEAK_DEPTH, cell.i, cell.j);
    const Real level = (gather_cell(args->ground, BED, cell.i, cell.j) - row.elevation) +
                       (peak_depth + gather_cell(args->ground, HEAD, cell.i, cell.j));
    return (RowCell){
        (DragCell){zero_unless(depth >= 0.0f, compute_footprint_weight(args->grid, args->flags,
                                                                       row.footprint, cell)),
                   depth,
                   gather_cell(args->ground, args->grid.displacement_channel, cell.i, cell.j)},
        peak_depth,
        select_real(depth > args->grid.minimum_depth, level, min_real(level, row.dry_level))};
}

// The terms of SUM_X_FACES, SUM_SLIP and SUM_INFLOW.
typedef struct FaceTerms {
    Real drag, weighted_velocity, pressure_gradient, slip, inflow;
} FaceTerms;

KERNEL_FUNCTION FaceTerms compute_face_terms(const SumFootprintRows *args, HullRow row,
                                             FootprintCell cell, int axis, RowCell low,
                                             RowCell high, Mask is_in_span) {
    const Real depth = min_real(low.drag.depth, high.drag.depth);
    Real openness = zero_unless(is_in_span & (depth >= 0.0f), splat(1.0f)), offset = cell.y;
    if (args->grid.barriers.is_present != 0)
        openness = select_real(
            gather_blocked_faces(args->flags, args->grid.barriers, cell.i, cell.j, axis),
            splat(0.0f), openness);
    if (axis == 1)
        offset = cell.x;
    const Real u = gather_cell(args->water, VELOCITY_X + axis, cell.i, cell.j),
               slip = zero_unless(
                   depth > args->grid.minimum_depth,
                   u - (row.velocity.center[axis] + row.velocity.gradient[axis] * offset)),
               weight = 0.5f * openness * (low.drag.weight + high.drag.weight),
               drag = openness * compute_face_drag(args->grid, low.drag, high.drag, row.unit_drag,
                                                   row.drag_rate, args->dt);
    const float inverse_spacing = 1.0f / args->grid.spacing[axis];
    return (FaceTerms){
        drag, drag * u, row.head * weight * (high.level - low.level) * inverse_spacing,
        weight * slip,
        openness * depth * slip * (high.drag.weight - low.drag.weight) * inverse_spacing};
}

// The columns in which the row at offset `y`, or the one below it, can have a weight.
KERNEL_FUNCTION Pair find_row_span(HullGrid grid, HullFootprint footprint, Real y) {
    Pair span = {splat(-30000.0f), splat(30000.0f)}, axis = footprint.direction;
    for (int k = 0; k < 2; k++) {
        const Real scale = 1.0f / (grid.spacing[0] *
                                   select_real(abs_real(axis.re) < 1e-6f, splat(1e-6f), axis.re));
        const Real middle = -(y - 0.5f) * grid.spacing[1] * axis.im * scale,
                   reach = (footprint.half_extents[k] + footprint.blur[k] +
                            0.5f * grid.spacing[1] * abs_real(axis.im)) *
                           abs_real(scale);
        span = (Pair){max_real(span.re, middle - reach), min_real(span.im, middle + reach)};
        axis = (Pair){-axis.im, axis.re};
    }
    return (Pair){to_real(floor_to_ints(clamp_displacement(footprint.center[0] + span.re) + 0.5f)),
                  to_real(floor_to_ints(clamp_displacement(footprint.center[0] + span.im) + 1.5f))};
}

KERNEL_FUNCTION HullRow gather_hull_row(const SumFootprintRows *args, Ints hulls) {
    const Real elevation = gather_hull_position(args->table, hulls, 2) / args->grid.inverse_unit;
    return (HullRow){
        gather_current_footprint(args->grid, args->records, hulls),
        gather_planar_velocity(args->grid, args->table, args->records, hulls, splat(0.0f)),
        gather_record(args->records, RECORD_FOOTPRINT + FOOTPRINT_HEAD, hulls),
        gather_record(args->records, RECORD_DRAG, hulls),
        gather_record(args->records, RECORD_DRAG_RATE, hulls),
        elevation,
        gather_hull_state(args->table, hulls, HULL_WATER_LEVEL) - elevation};
}

// Each lane traverses one row, so the order of the sums does not depend on the device.
LANE_KERNEL sum_footprint_rows(const SumFootprintRows *args, Index2 idx) {
    const HullGrid grid = args->grid;
    const int first = idx.j * FOOTPRINT_ROWS_PER_LINE + idx.i;
    if (first >= args->row_count)
        return;
    const Ints items = min_ints(iota(first), splat_int(args->row_count - 1));
    const Ints hulls = floor_to_ints(gather(args->rows, items + ROW_HULL * args->row_pitch));
    const HullRow row = gather_hull_row(args, hulls);
    const Real j = gather_record(args->records, RECORD_CELLS + 2, hulls) +
                   (to_real(items) - gather_record(args->records, RECORD_FIRST_ROW, hulls)),
               y = j + 0.5f - row.footprint.center[1],
               arm = gather_record(args->records, RECORD_ARM, hulls);
    const WrappedIndex own_row = wrap_cell_index(grid, 1, j),
                       south_row = wrap_cell_index(grid, 1, j - 1.0f);
    const Pair span = find_row_span(grid, row.footprint, y);
    const Real end = select_real(j < gather_record(args->records, RECORD_CELLS + 3, hulls), span.im,
                                 span.re - 1.0f);

    Real sums[SUM_COUNT];
    UNROLLED
    for (int k = 0; k < SUM_COUNT; k++)
        sums[k] = splat(0.0f);
    RowCell west = {(DragCell){splat(0.0f), splat(-1.0f), splat(0.0f)}, splat(0.0f), splat(0.0f)};
    for (Real i = span.re - 1.0f; any_lane(i < end); i += 1.0f) {
        const Mask is_in_span = (i >= span.re) & (i < end);
        const WrappedIndex column = wrap_cell_index(grid, 0, i);
        const FootprintCell cell = {column.index, own_row.index, i + 0.5f - row.footprint.center[0],
                                    y};
        const RowCell own =
            gather_row_cell(args, row, cell, column.is_behind_wall | own_row.is_behind_wall);
        if (any_lane(is_in_span)) {
            const RowCell south = gather_row_cell(
                args, row, (FootprintCell){cell.i, south_row.index, cell.x, y - 1.0f},
                column.is_behind_wall | south_row.is_behind_wall);
            const Real x = arm + cell.x * grid.spacing[0],
                       weight = zero_unless(is_in_span, own.drag.weight),
                       fit_weight = weight * positive_part(own.drag.depth - grid.minimum_depth),
                       level = own.level - args->inverse_gravity * gather_cell(args->ground,
                                                                               APPLIED_PRESSURE,
                                                                               cell.i, cell.j);
            sums[SUM_WEIGHT] += weight;
            sums[SUM_TOTAL_DEPTH] += weight * (own.peak_depth + own.drag.displacement);
            sums[SUM_FIT_WEIGHT] += fit_weight;
            sums[SUM_FIT_WEIGHT + 1] += fit_weight * x;
            sums[SUM_FIT_WEIGHT + 2] += fit_weight * x * x;
            sums[SUM_FIT_LEVEL] += fit_weight * level;
            sums[SUM_FIT_LEVEL + 1] += fit_weight * level * x;

            const FaceTerms u = compute_face_terms(args, row, cell, 0, west, own, is_in_span),
                            v = compute_face_terms(args, row, cell, 1, south, own, is_in_span);
            sums[SUM_INFLOW] += u.inflow + v.inflow;
            sums[SUM_SLIP] += u.slip;
            sums[SUM_SLIP + 1] += v.slip;
            sums[SUM_X_FACES] += u.drag;
            sums[SUM_X_FACES + 1] += u.weighted_velocity;
            sums[SUM_X_FACES + 2] += u.pressure_gradient;
            sums[SUM_Y_FACES] += v.drag;
            sums[SUM_Y_FACES + 1] += v.weighted_velocity;
            sums[SUM_Y_FACES + 2] += v.pressure_gradient;
            sums[SUM_Y_FACES + 3] += v.drag * x;
            sums[SUM_Y_FACES + 4] += v.weighted_velocity * x;
            sums[SUM_Y_FACES + 5] += v.pressure_gradient * x;
            sums[SUM_Y_FACES + 6] += v.drag * x * x;
        }
        west = own;
    }
    UNROLLED
    for (int k = 0; k < SUM_COUNT; k++)
        store(args->rows, k * args->row_pitch + first, sums[k]);
}

// ---- Loads ----

static const float ADDED_MASS_RATIO = 0.3f;    // of the footprint's area times its width
static const float HEAVE_DAMPING_RATIO = 0.2f; // of the critical damping: the radiated waves
static const float ROTATION_RATIO = 0.5f;      // of those two in pitch and roll, by strip theory
static const float FIT_REGULARIZATION = 0.02f; // cells^2, added to the variance of the fit's points
static const float MAX_DRAFT_RATIO = 3.0f;     // of the mean depth in the footprint
static const float SUPPORTED_RELAXATION = 40.0f; // of the water's response time

// The products of sums with the arm y, and with its square.
enum {
    SUM_FIT_Y = 20, // of SUM_FIT_WEIGHT, the next, and SUM_FIT_LEVEL
    SUM_FIT_YY = 23,
    SUM_X_MOMENTS, // of SUM_X_FACES, in the order of those of SUM_Y_FACES
    TOTAL_COUNT = 28
};

typedef struct FootprintTotals {
    Real at[TOTAL_COUNT];
} FootprintTotals;

KERNEL_FUNCTION FootprintTotals add_footprint_rows(const ComputeHullLoads *args, Ints hulls) {
    const Real bottom = gather_record(args->records, RECORD_CELLS + 2, hulls),
               count = min_real(gather_record(args->records, RECORD_CELLS + 3, hulls) - bottom,
                                gather_record(args->records, RECORD_ROW_COUNT, hulls)),
               first_offset =
                   bottom + 0.5f -
                   gather_record(args->records, RECORD_FOOTPRINT + FOOTPRINT_CENTER + 1, hulls),
               arm = gather_record(args->records, RECORD_ARM + 1, hulls);
    const Ints first = floor_to_ints(gather_record(args->records, RECORD_FIRST_ROW, hulls));
    FootprintTotals totals;
    UNROLLED
    for (int k = 0; k < TOTAL_COUNT; k++)
        totals.at[k] = splat(0.0f);
    for (int row = 0; any_lane(count > to_float(row)); row++) {
        const Mask is_present = count > to_float(row);
        const Ints items = select_ints(is_present, first + row, splat_int(0));
        const Real y =
            zero_unless(is_present, arm + (first_offset + to_float(row)) * args->grid.spacing[1]);
        Real sums[SUM_COUNT];
        for (int k = 0; k < SUM_COUNT; k++) {
            sums[k] = zero_unless(is_present, gather(args->rows, items + k * args->row_pitch));
            totals.at[k] += sums[k];
        }
        totals.at[SUM_FIT_Y] += sums[SUM_FIT_WEIGHT] * y;
        totals.at[SUM_FIT_Y + 1] += sums[SUM_FIT_WEIGHT + 1] * y;
        totals.at[SUM_FIT_Y + 2] += sums[SUM_FIT_LEVEL] * y;
        totals.at[SUM_FIT_YY] += sums[SUM_FIT_WEIGHT] * y * y;
        for (int k = 0; k < 3; k++)
            totals.at[SUM_X_MOMENTS + k] += sums[SUM_X_FACES + k] * y;
        totals.at[SUM_X_MOMENTS + 3] += sums[SUM_X_FACES] * y * y;
    }
    return totals;
}

// The surface z = level + slope . (x, y), from the body's position.
typedef struct WaterPlane {
    Real level, slope[2];
    Real mean_depth; // with the displacement; 0 if no cell is wet
} WaterPlane;

// Least squares. Each cell counts by its depth, so a film under a grounded hull does not lift it.
KERNEL_FUNCTION WaterPlane fit_water_plane(HullGrid grid, FootprintTotals totals) {
    const Real scale = 1.0f / max_real(totals.at[SUM_FIT_WEIGHT], splat(1e-20f));
    const Real x = scale * totals.at[SUM_FIT_WEIGHT + 1], y = scale * totals.at[SUM_FIT_Y],
               level = scale * totals.at[SUM_FIT_LEVEL];
    const Real second_x = scale * totals.at[SUM_FIT_WEIGHT + 2],
               second_y = scale * totals.at[SUM_FIT_YY];
    // The factor keeps the matrix positive definite in spite of rounding.
    const Real xx = 1.0001f * second_x - x * x +
                    FIT_REGULARIZATION * grid.spacing[0] * grid.spacing[0],
               yy = 1.0001f * second_y - y * y +
                    FIT_REGULARIZATION * grid.spacing[1] * grid.spacing[1],
               xy = scale * totals.at[SUM_FIT_Y + 1] - x * y,
               xz = scale * totals.at[SUM_FIT_LEVEL + 1] - x * level,
               yz = scale * totals.at[SUM_FIT_Y + 2] - y * level;
    const Real inverse = grid.inverse_unit / (xx * yy - xy * xy);
    WaterPlane plane;
    plane.slope[0] = clamp_real(inverse * (yy * xz - xy * yz), -1.0f, 1.0f);
    plane.slope[1] = clamp_real(inverse * (xx * yz - xy * xz), -1.0f, 1.0f);
    plane.level = grid.inverse_unit * level - (plane.slope[0] * x + plane.slope[1] * y);
    plane.mean_depth = zero_unless(totals.at[SUM_FIT_WEIGHT] > 1e-20f,
                                   grid.inverse_unit * totals.at[SUM_TOTAL_DEPTH] /
                                       max_real(totals.at[SUM_WEIGHT], splat(1e-20f)));
    return plane;
}

typedef struct Immersion {
    Real volume, full_volume;
    Vector3 centroid; // from the body's position
    Real level;       // of the plane, within the limit on the draft
    Real gap;         // from the surface to the hull, if that is wholly above or below it
} Immersion;

KERNEL_FUNCTION Immersion immerse_hull(Array records, Ints hulls, HullBox box, WaterPlane plane) {
    const Mask is_box = gather_record(records, RECORD_IS_BOX, hulls) > 0.0f,
               is_round = gather_record(records, RECORD_IS_BOX, hulls) == 0.0f;
    const Real stretch = select_real(is_box, splat(1.0f), splat(2.0f));
    HullBox frame = box; // that maps the unit shape to the hull
    frame.center = add_scaled_vector(box.center, box.half_axes[2], stretch - 1.0f);
    frame.half_axes[2] = scale_vector(box.half_axes[2], stretch);
    const Vector3 up = make_vector(-plane.slope[0], -plane.slope[1], splat(1.0f));
    Vector3 normal;
    Real jacobian = stretch;
    for (int k = 0; k < 3; k++) {
        normal.xyz[k] = dot_vectors(up, frame.half_axes[k]);
        jacobian *= gather_record(records, RECORD_HALF_EXTENTS + k, hulls);
    }
    const Real length = sqrt_real(dot_vectors(normal, normal));
    normal = scale_vector(normal, 1.0f / length);
    const Real rim = sqrt_real(normal.xyz[0] * normal.xyz[0] + normal.xyz[1] * normal.xyz[1]),
               corner = abs_real(normal.xyz[0]) + abs_real(normal.xyz[1]) + abs_real(normal.xyz[2]);
    const Real low = -select_real(is_box, corner,
                                  select_real(normal.xyz[2] < 0.0f, rim, splat(1.0f))),
               high =
                   select_real(is_box, corner, select_real(normal.xyz[2] < 0.0f, splat(1.0f), rim)),
               base = dot_vectors(up, frame.center);
    const Real offset =
        min_real(select_real(plane.mean_depth > 0.0f, (plane.level - base) / length, low),
                 low + MAX_DRAFT_RATIO * plane.mean_depth / length);
    // The margin keeps a submerged face from lying in the surface.
    const Real bounded = min_real(max_real(offset, low), high + 0.001f);

    SubmergedPart part = {splat(0.0f), splat_vector(0.0f, 0.0f, 0.0f)};
    if (any_lane(is_box))
        part = clip_cube(normal, bounded);
    if (any_lane(is_round)) {
        const SubmergedPart round = clip_half_ball(normal, min_real(bounded, splat(1.0f)));
        part = (SubmergedPart){select_real(is_box, part.volume, round.volume),
                               select_vector(is_box, part.moment, round.moment)};
    }
    const Real volume = zero_unless(offset > low, positive_part(part.volume));
    Vector3 centroid = frame.center;
    for (int k = 0; k < 3; k++)
        centroid = add_scaled_vector(
            centroid, frame.half_axes[k],
            clamp_real(part.moment.xyz[k] / max_real(volume, splat(1e-6f)), -1.0f, 1.0f));
    return (Immersion){
        jacobian * volume, jacobian * select_real(is_box, splat(8.0f), splat(2.0943951f)), centroid,
        base + length * offset, length * positive_part(max_real(low - offset, offset - high))};
}

typedef struct HullState {
    Ints hulls;
    HullBox box;
    Vector6 velocity;
    Real mass;
    Pair direction, extents; // of the footprint, without their lower limit
    Real area;
    WaterPlane plane;
    Immersion immersion;
    Real afloat_volume; // submerged, when nothing else supports the hull
    Real drag_rate;
} HullState;

// The load at the current velocity, and BODY_DRAG.
typedef struct LinearizedLoad {
    Real load[DOF_COUNT], drag[DOF_MATRIX_SIZE];
} LinearizedLoad;

// The x faces act on the degrees of freedom (1, 0, 0, 0, z, -y), and the y faces on (0, 1, 0, -z,
// 0, x), at the height z of the center of buoyancy.
KERNEL_FUNCTION LinearizedLoad compute_horizontal_load(const ComputeHullLoads *args, HullState hull,
                                                       FootprintTotals totals) {
    const float scale = args->grid.spacing[0] * args->grid.spacing[1] * args->grid.inverse_unit;
    // The blurred footprint of a hull that is smaller than a cell would exaggerate the torque.
    const Real squared_radius =
                   hull.extents.re * hull.extents.re + hull.extents.im * hull.extents.im,
               torque_factor = squared_radius / (squared_radius + 1.0f);
    LinearizedLoad result;
    for (int k = 0; k < DOF_MATRIX_SIZE; k++)
        result.drag[k] = splat(0.0f);
    result.load[2] = splat(0.0f);
    result.load[5] = splat(0.0f);
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        const int sums = SUM_X_FACES + 3 * axis, tilt = 4 - axis,
                  moments = SUM_X_MOMENTS + axis * (SUM_Y_FACES + 3 - SUM_X_MOMENTS);
        const float sign = to_float(2 * axis - 1);
        const Real height = -sign * hull.immersion.centroid.xyz[2], drag = scale * totals.at[sums],
                   first = sign * scale * totals.at[moments],
                   second = scale * totals.at[moments + 3];
        const Real speed = hull.velocity.linear.xyz[axis] +
                           height * hull.velocity.angular.xyz[tilt - 3],
                   turn_rate = hull.velocity.angular.xyz[2];
        result.load[axis] = scale * args->grid.inverse_unit *
                                (totals.at[sums + 1] - args->gravity * totals.at[sums + 2]) -
                            (drag * speed + first * turn_rate);
        result.load[tilt] = height * result.load[axis];
        result.load[5] +=
            sign * scale * args->grid.inverse_unit *
                (totals.at[moments + 1] - args->gravity * torque_factor * totals.at[moments + 2]) -
            (first * speed + second * turn_rate);
        result.drag[DOF_COUNT * axis + axis] = drag;
        result.drag[DOF_COUNT * tilt + tilt] = height * height * drag;
        result.drag[DOF_COUNT * axis + tilt] = height * drag;
        result.drag[DOF_COUNT * axis + 5] = first;
        result.drag[DOF_COUNT * tilt + 5] = height * first;
        result.drag[35] += second;
    }
    return result;
}

// The rate at which the drag relaxes the displaced water's velocity: drag_coefficient |u| / 2 times
// the frontal area per volume.
KERNEL_FUNCTION Real compute_drag_rate(const ComputeHullLoads *args, HullState hull,
                                       FootprintTotals totals) {
    const Real scale = args->grid.inverse_unit / max_real(totals.at[SUM_WEIGHT], splat(0.25f));
    const Pair slip =
        multiply_complex((Pair){scale * totals.at[SUM_SLIP], scale * totals.at[SUM_SLIP + 1]},
                         (Pair){hull.direction.re, -hull.direction.im});
    const Real yaw_slip = 0.5f * abs_real(hull.velocity.angular.xyz[2]);
    return max_real(gather_record(args->records, RECORD_MIN_DRAG_RATE, hull.hulls),
                    0.25f * gather_record(args->records, RECORD_DRAG_COEFFICIENT, hull.hulls) *
                        ((abs_real(slip.re) + yaw_slip * hull.extents.im) / hull.extents.re +
                         (abs_real(slip.im) + yaw_slip * hull.extents.re) / hull.extents.im));
}

// From 0 out of the water to 1 at half the draft.
KERNEL_FUNCTION Real compute_wetness(HullState hull, Real volume) {
    return min_real(2.0f * volume / hull.afloat_volume, splat(1.0f));
}

// The terms of heave, pitch and roll that a depth-averaged model does not resolve.
typedef struct HeaveTerms {
    Real added_mass, damping;
    Real stiffness; // an upper bound, which keeps a long step stable
} HeaveTerms;

KERNEL_FUNCTION HeaveTerms compute_heave_terms(const ComputeHullLoads *args, HullState hull) {
    const Immersion immersion = hull.immersion;
    const Real wetness = compute_wetness(hull, immersion.volume),
               old_wetness = compute_wetness(
                   hull, gather_hull_state(args->table, hull.hulls, HULL_SUBMERGED_VOLUME)),
               speed = abs_real(hull.velocity.linear.xyz[2]);
    const Real added_mass =
        2.0f * ADDED_MASS_RATIO * hull.area * min_real(hull.extents.re, hull.extents.im);
    const Real piercing =
        clamp_real(20.0f - 20.0f * immersion.volume / immersion.full_volume, 0.0f, 1.0f);
    const Real wave_damping = 2.0f * HEAVE_DAMPING_RATIO * piercing *
                              sqrt_real(args->gravity * hull.area * (hull.mass + added_mass)),
               form_drag = 0.5f * hull.area * speed *
                           gather_record(args->records, RECORD_DRAG_COEFFICIENT, hull.hulls);
    // A hull that enters the water shares its momentum with the mass that is added in this step.
    const Real slamming = added_mass * positive_part(wetness - old_wetness) / args->dt;

    // If the step can cross a gap, the stiffness is that of the secant to the equilibrium.
    const Real excess = abs_real(immersion.volume - hull.afloat_volume),
               reach = args->dt * (speed + args->dt * args->gravity * excess /
                                               (hull.mass + wetness * added_mass));
    const Real secant = (excess + 1e-20f) / (excess + 1e-20f + immersion.gap * hull.area);
    return (HeaveTerms){min_real(wetness, old_wetness) * added_mass,
                        wetness * (wave_damping + form_drag) + slamming,
                        zero_unless((hull.plane.mean_depth > 0.0f) & (immersion.gap <= reach),
                                    args->gravity * hull.area * secant)};
}

// The part of dt times the stiffness that acts as damping. It is 1, as in the backward Euler
// method, only in a step that is longer than the period.
KERNEL_FUNCTION Real compute_implicit_fraction(HullState hull, HeaveTerms heave, float dt) {
    const Real implicit_mass = dt * dt * heave.stiffness;
    return implicit_mass / (hull.mass + heave.added_mass + implicit_mass);
}

KERNEL_FUNCTION LinearizedLoad add_vertical_load(LinearizedLoad horizontal, HullState hull,
                                                 HeaveTerms heave, float dt) {
    LinearizedLoad result = horizontal;
    const Real friction = hull.drag_rate * hull.immersion.volume,
               fraction = compute_implicit_fraction(hull, heave, dt),
               inertia = heave.added_mass / dt;
    result.load[2] -=
        (heave.damping + friction + fraction * dt * heave.stiffness) * hull.velocity.linear.xyz[2];
    result.drag[14] = inertia + heave.damping + friction + dt * heave.stiffness;

    // The squared radii of gyration of the footprint about x and y, and those of the height.
    const Pair along = {hull.direction.re * hull.extents.re, hull.direction.im * hull.extents.re},
               across = {-hull.direction.im * hull.extents.im, hull.direction.re * hull.extents.im};
    Real gyration[3];
    gyration[0] = 0.33333334f * (along.im * along.im + across.im * across.im);
    gyration[1] = -0.33333334f * (along.re * along.im + across.re * across.im);
    gyration[2] = 0.33333334f * (along.re * along.re + across.re * across.re);
    Real vertical = dot_vectors(hull.box.center, hull.box.center);
    for (int k = 0; k < 3; k++)
        vertical += 0.33333334f * hull.box.half_axes[k].xyz[2] * hull.box.half_axes[k].xyz[2];
    UNROLLED
    for (int k = 0; k < 4; k++) {
        const int row = k / 2, column = k % 2;
        const Real planar = gyration[row + column],
                   whole = planar + to_float(1 - (row + column) % 2) * vertical;
        const Real damping = ROTATION_RATIO * planar * heave.damping + whole * friction;
        result.load[3 + row] -=
            (damping + whole * fraction * dt * heave.stiffness) * hull.velocity.angular.xyz[column];
        result.drag[21 + 6 * row + column] +=
            damping + ROTATION_RATIO * planar * inertia + whole * dt * heave.stiffness;
    }
    return result;
}

// A hull that a lock or a contact holds under water can be much lighter than its displacement. The
// slope of its own depression then needs a greater mass than it has.
KERNEL_FUNCTION LinearizedLoad stabilize_light_hull(const ComputeHullLoads *args,
                                                    LinearizedLoad load, HullState hull) {
    const Real head = args->grid.inverse_unit *
                      gather_record(args->records, RECORD_FOOTPRINT + FOOTPRINT_HEAD, hull.hulls),
               length = max_real(max_real(hull.extents.re, hull.extents.im), splat(0.5f));
    const Real drag = positive_part(2.0f * args->dt * args->gravity * head * head * length -
                                    hull.mass / args->dt);
    LinearizedLoad result = load;
    result.drag[0] += drag;
    result.drag[7] += drag;
    result.drag[35] += 0.33333334f * length * length * drag;
    return result;
}

// The time that a wave takes to cross a quarter of the footprint, but at least one step.
KERNEL_FUNCTION Real compute_response_time(const ComputeHullLoads *args, HullState hull) {
    const Real width = hull.extents.re * hull.extents.im / (hull.extents.re + hull.extents.im);
    return max_real(width / sqrt_real(args->gravity * hull.plane.mean_depth + 1e-20f),
                    splat(args->dt));
}

typedef struct DisplacementUpdate {
    Real mean, total;
} DisplacementUpdate;

// The head that a hull exerts. A head that followed the level with a delay would feed energy to the
// waves, so its mean is the weight of a free hull, and follows the buoyancy of a supported one only
// slowly. To that it adds half of the force that accelerates the hull, and a term that opposes the
// inflow under it, which outweighs the delay of one step.
KERNEL_FUNCTION DisplacementUpdate update_displacement(const ComputeHullLoads *args, HullState hull,
                                                       HeaveTerms heave, FootprintTotals totals) {
    const Real volume = hull.immersion.volume, limit = 3.0f * volume;
    const Mask is_supported =
        (abs_real(gather_body_word(args->table, hull.hulls, BODY_CONTACT_FORCE + 2)) >
         0.01f * args->gravity * hull.mass) |
        (gather_body_word(args->table, hull.hulls, BODY_SPRING) > 0.0f) |
        (gather_record(args->records, RECORD_IS_HEAVE_LOCKED, hull.hulls) > 0.0f);
    const Real response_time = compute_response_time(args, hull);
    const Real mean = min_real(
        lerp(gather_hull_state(args->table, hull.hulls, HULL_MEAN_DISPLACEMENT),
             select_real(is_supported, volume, min_real(hull.afloat_volume, limit)),
             args->dt / (args->dt + select_real(is_supported, SUPPORTED_RELAXATION * response_time,
                                                response_time))),
        limit);
    const Real net_force = volume - hull.afloat_volume -
                           heave.damping * hull.velocity.linear.xyz[2] / args->gravity,
               inertia = hull.mass + heave.added_mass +
                         args->dt * (heave.damping + args->dt * heave.stiffness);
    const Real inflow = args->grid.inverse_unit * args->grid.inverse_unit * totals.at[SUM_INFLOW] *
                        hull.area / max_real(totals.at[SUM_WEIGHT], splat(0.25f));
    const Real total =
        mean + 0.5f * select_real(is_supported, volume - mean, net_force * hull.mass / inertia) +
        min_real(max_real(response_time * inflow, -0.5f * mean), 0.5f * mean);
    return (DisplacementUpdate){mean, positive_part(min_real(total, limit))};
}

KERNEL_FUNCTION HullState measure_hull(const ComputeHullLoads *args, Ints hulls,
                                       FootprintTotals totals) {
    HullState hull;
    hull.hulls = hulls;
    hull.box = gather_hull_box(args->table, args->records, hulls);
    hull.velocity = (Vector6){gather_body_vector(args->table, hulls, BODY_VELOCITY),
                              gather_body_vector(args->table, hulls, BODY_VELOCITY + 3)};
    hull.mass = max_real(gather_body_word(args->table, hulls, BODY_MASS), splat(1e-25f));
    hull.direction =
        (Pair){gather_record(args->records, RECORD_FOOTPRINT + FOOTPRINT_DIRECTION, hulls),
               gather_record(args->records, RECORD_FOOTPRINT + FOOTPRINT_DIRECTION + 1, hulls)};
    hull.extents = (Pair){gather_record(args->records, RECORD_TRUE_EXTENTS, hulls),
                          gather_record(args->records, RECORD_TRUE_EXTENTS + 1, hulls)};
    hull.area =
        lerp(splat(HALF_TURN), splat(4.0f), gather_record(args->records, RECORD_IS_BOX, hulls)) *
        hull.extents.re * hull.extents.im;
    hull.plane = fit_water_plane(args->grid, totals);
    hull.immersion = immerse_hull(args->records, hulls, hull.box, hull.plane);
    hull.afloat_volume = min_real(hull.mass, hull.immersion.full_volume);
    hull.drag_rate = splat(0.0f); // the next call copies the whole struct
    hull.drag_rate = compute_drag_rate(args, hull, totals);
    return hull;
}

// Thrust acts along the heading, through the center of mass.
KERNEL_FUNCTION LinearizedLoad add_propulsion(const ComputeHullLoads *args, LinearizedLoad load,
                                              HullState hull) {
    const Real wetness = compute_wetness(hull, hull.immersion.volume),
               thrust =
                   wetness * hull.mass * gather_record(args->records, RECORD_THRUST, hull.hulls);
    LinearizedLoad result = load;
    for (int axis = 0; axis < 2; axis++)
        result.load[axis] +=
            thrust * gather_body_word(args->table, hull.hulls, BODY_AXES + 3 * axis);
    result.load[5] += wetness * gather_body_word(args->table, hull.hulls, BODY_INERTIA + 8) *
                      gather_record(args->records, RECORD_RUDDER, hull.hulls);
    return result;
}

KERNEL_FUNCTION void store_hull_state(const ComputeHullLoads *args, HullState hull,
                                      DisplacementUpdate displacement, Real weight, Real level,
                                      Mask is_dynamic) {
    Real words[6];
    words[0] = displacement.total;
    words[1] = displacement.mean;
    words[2] = weight * (args->grid.spacing[0] * args->grid.spacing[1]);
    words[3] = hull.immersion.volume;
    words[4] = hull.drag_rate;
    words[5] = level;
    for (int k = 0; k < 6; k++)
        scatter_hull_word(args->table, hull.hulls, BODY_MODEL_STATE + HULL_DISPLACEMENT + k,
                          words[k], is_dynamic);
}

// The mirror images of the matrix's upper triangle are stored too.
KERNEL_FUNCTION void store_body_load(Array table, Ints hulls, LinearizedLoad load,
                                     Mask is_dynamic) {
    for (int row = 0; row < DOF_COUNT; row++) {
        scatter_hull_word(table, hulls, BODY_LOAD + row, load.load[row], is_dynamic);
        for (int column = 0; column < DOF_COUNT; column++)
            scatter_hull_word(table, hulls, BODY_DRAG + DOF_COUNT * row + column,
                              load.drag[5 * min_int(row, column) + row + column], is_dynamic);
    }
}

KERNEL_FUNCTION void report_load(const ComputeHullLoads *args, Ints hulls, LinearizedLoad load,
                                 Real level, Mask is_dynamic) {
    const Ints first = hulls * REPORT_WORD_COUNT;
    for (int axis = 0; axis < 3; axis++) {
        int torque_word = REPORT_TORQUE_X + axis;
        if (axis == 2)
            torque_word = REPORT_TORQUE_Z;
        scatter_ints(args->loads, first + axis, to_bits(args->force_unit * load.load[axis]),
                     is_dynamic);
        scatter_ints(args->loads, first + torque_word,
                     to_bits(args->force_unit / args->grid.inverse_unit * load.load[3 + axis]),
                     is_dynamic);
    }
    scatter_ints(args->loads, first + REPORT_LEVEL, to_bits(level), is_dynamic);
}

LANE_KERNEL compute_hull_loads(const ComputeHullLoads *args, Index2 idx) {
    const int first = get_first_lane_body(idx);
    if (first >= args->hull_count)
        return;
    const Ints hulls = min_ints(iota(first), splat_int(args->hull_count - 1));
    const Mask is_dynamic = (iota(first) < args->hull_count) &
                            (load_record_plane(args->records, RECORD_ROW_COUNT, first) > 0.0f);
    if (!any_lane(is_dynamic))
        return;
    const FootprintTotals totals = add_footprint_rows(args, hulls);
    const HullState hull = measure_hull(args, hulls, totals);
    const Immersion immersion = hull.immersion;
    const Real level =
        (gather_hull_position(args->table, hulls, 2) + immersion.level) / args->grid.inverse_unit;

    LinearizedLoad load = compute_horizontal_load(args, hull, totals);
    const Real buoyancy = args->gravity * immersion.volume;
    load.load[2] = buoyancy;
    load.load[3] += buoyancy * immersion.centroid.xyz[1];
    load.load[4] -= buoyancy * immersion.centroid.xyz[0];
    if (args->mode == HULL_LOADS_REPORT) {
        report_load(args, hulls, load, level, is_dynamic);
        return;
    }
    DisplacementUpdate displacement = {immersion.volume, immersion.volume};
    if (args->mode == HULL_LOADS_STEP) {
        const HeaveTerms heave = compute_heave_terms(args, hull);
        displacement = update_displacement(args, hull, heave, totals);
        load = stabilize_light_hull(args, add_vertical_load(load, hull, heave, args->dt), hull);
        store_body_load(args->table, hulls, add_propulsion(args, load, hull), is_dynamic);
        store_record_plane(args->records, RECORD_DRAG_HEIGHT, first, immersion.centroid.xyz[2]);
    }
    store_hull_state(args, hull, displacement, totals.at[SUM_WEIGHT], level, is_dynamic);
}
