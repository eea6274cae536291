// The first pass of a step: half a kick, and the mass flux through each face.
#include "models/shallow/bank.kernel.h"
#include "models/shallow/flood_maps.kernel.h"
#include "models/shallow/kick.kernel.h"
#include "models/shallow/tile.kernel.h"

// One side of a cell: its depth at the half step, and the largest outflow through it.
typedef struct CellSide {
    Real depth, max_outflow;
} CellSide;

typedef struct CellSides {
    CellSide west, east, south, north;
} CellSides;

// Beside a solid cell, whose depth is negative, the slope is zero.
KERNEL_FUNCTION Real compute_depth_half_slope(Field water, Face face) {
    const Real before = load_face_depth(water, face, -1), own = load_face_depth(water, face, 0),
               after = load_face_depth(water, face, 1);
    return zero_unless(min_real(before, after) >= 0.0f,
                       limit_half_slope(own - before, after - own));
}

// Predicts the depth on each side of a cell to the half step (MUSCL-Hancock).
//
// Each side may take its own Courant number plus a quarter of the remainder of the cell's water, so
// depth is never negative and never clipped. Half the minimum depth stays behind: a cell must be
// able to drain below the minimum, or gravity would accelerate its film indefinitely.
KERNEL_FUNCTION CellSides predict_cell_sides(const ComputeMassFluxes *args, Index2 cell) {
    const Real depth = load_channel_at(args->water, DEPTH, cell);
    Real courants[4], half_slopes[2]; // outward, by side; by axis
    UNROLLED
    for (int axis = 0; axis < 2; axis++) {
        const Face face = get_low_face(cell, axis);
        const Field normal = get_normal_velocity(args->water, face);
        const int low_side = 2 * axis;
        courants[low_side] = -args->step.dt_over_spacing[axis] * load_offset(normal, face, 0, 0);
        courants[low_side + 1] = args->step.dt_over_spacing[axis] * load_offset(normal, face, 1, 0);
        half_slopes[axis] = compute_depth_half_slope(args->water, face);
    }
    const Real centre =
        depth - 0.5f * (depth * ((courants[0] + courants[1]) + (courants[2] + courants[3])) +
                        ((courants[1] - courants[0]) * half_slopes[0] +
                         (courants[3] - courants[2]) * half_slopes[1]));
    const Real outflow = (positive_part(courants[0]) + positive_part(courants[1])) +
                         (positive_part(courants[2]) + positive_part(courants[3]));
    const Real available = (0.999998f * depth - 0.5f * args->step.kick.minimum_depth) /
                           max_real(outflow, splat(1.0f)),
               remainder = positive_part(0.25f - 0.25f * outflow);
    return (CellSides){
        (CellSide){centre - half_slopes[0], available * (positive_part(courants[0]) + remainder)},
        (CellSide){centre + half_slopes[0], available * (positive_part(courants[1]) + remainder)},
        (CellSide){centre - half_slopes[1], available * (positive_part(courants[2]) + remainder)},
        (CellSide){centre + half_slopes[1], available * (positive_part(courants[3]) + remainder)}};
}

// The bed difference across a face in the flow direction, in two parts.
typedef struct BedRise {
    Real smooth; // the part that continues the slopes on both sides
    Real abrupt; // the remainder: positive at a sill, negative at a drop
} BedRise;

// An abrupt rise of over this fraction of the donor's depth begins to act as a weir.
static const float WEIR_THRESHOLD = 0.03125f;

// The discharge per unit width at `speed` over a sill or a drop, from Bernoulli's equation: the
// donor's level above the higher bed, minus the drawdown due to acceleration. It is at most the
// critical discharge for the donor's specific energy E, sqrt(g) (2 E / 3)^1.5.
KERNEL_FUNCTION Real compute_weir_discharge(float gravity, Real donor, BedRise rise, Real speed,
                                            Real approach_speed) {
    const Real sill = positive_part(rise.abrupt);
    const Real available = donor - sill - 0.5f * rise.smooth;
    const Real energy =
        positive_part(available + (0.5f / gravity) * (approach_speed * approach_speed));
    const Real critical = 0.6666667f * energy;
    const Real drawn_down = max_real(energy - (0.5f / gravity) * (speed * speed), critical);
    const Real depth = min_real(min_real(available, donor), max_real(drawn_down, available - sill));
    return min_real(positive_part(depth) * speed, critical * sqrt_real(gravity * critical));
}

// `depth` times `speed`, blended towards the weir discharge at a sill, at a drop, and on the face
// after a sill. A friction-dominated film only loses the sill's height. Under a solid cell the bed
// is taken to continue the face's own slope.
KERNEL_FUNCTION Real compute_discharge_over_bed(const ComputeMassFluxes *args, Face face, Real u,
                                                Real donor, Real depth, Real speed) {
    const Field bed = get_channel(args->step.kick.ground, BED);
    const Mask is_forward = u > 0.0f;
    const Real step = load_difference(bed, face, -1, 0), threshold = WEIR_THRESHOLD * donor;
    Real before = load_difference(bed, face, -2, -1), after = load_difference(bed, face, 0, 1);
    if (!any_lane(max_real(abs_real(step), select_real(is_forward, before, -after)) > threshold))
        return depth * speed;

    before = select_real(load_face_depth(args->water, face, -2) < 0.0f, step, before);
    after = select_real(load_face_depth(args->water, face, 1) < 0.0f, step, after);
    const Real smooth = limit_slope(2.0f * limit_slope(before, after), step);
    const Real abrupt = select_real(is_forward, step - smooth, smooth - step);
    const Real discharge = positive_part(depth - positive_part(abrupt - threshold)) * speed;
    const Real above_film = donor - compute_film_depth(args->step, face, 0, donor > 0.0f);
    if (!any_lane(above_film > 0.0f))
        return discharge;

    const Real sill_behind = select_real(is_forward, before, -after) - 2.0f * abs_real(step);
    const Real excess = min_real(max_real(abs_real(abrupt), sill_behind) - threshold, above_film);
    if (!any_lane(excess > 0.0f))
        return discharge;
    const Real weir = compute_weir_discharge(
        args->step.gravity, donor, (BedRise){select_real(is_forward, smooth, -smooth), abrupt},
        abs_real(u), load_upwind_inflow(get_normal_velocity(args->water, face), face, is_forward));
    return lerp(discharge, weir,
                clamp_real(8.0f * excess / max_real(donor, splat(1e-20f)), 0.0f, 1.0f));
}

// The speed of the flow through a face at the half step: `u`, less half a step of advection.
KERNEL_FUNCTION Real predict_speed(const ComputeMassFluxes *args, Face face, Real u) {
    const Field normal = get_normal_velocity(args->water, face);
    const Real old = load_cell_at(normal, face.cell);
    const Real along = limit_slope(old - load_offset(normal, face, -1, 0),
                                   load_offset(normal, face, 1, 0) - old),
               transverse = limit_slope(old - load_offset(normal, face, 0, -1),
                                        load_offset(normal, face, 0, 1) - old);
    const Real predicted = u - (0.5f * args->step.dt_over_spacing[face.axis] * u * along +
                                0.5f * args->step.dt_over_spacing[1 - face.axis] *
                                    average_tangential(args->water, face) * transverse);
    return positive_part(multiply_by_sign(predicted, u));
}

// The depth transferred through a face in one step of time level 0. It is a multiple of the last
// place of the deeper cell, so that both cells change by exactly that amount.
KERNEL_FUNCTION Real compute_face_flux(const ComputeMassFluxes *args, Face face, Real u, Real speed,
                                       CellSide low_side, CellSide high_side, bool has_apertures) {
    const Mask is_forward = u > 0.0f;
    const Real low = load_face_depth(args->water, face, -1),
               high = load_face_depth(args->water, face, 0),
               depth = select_real(is_forward, low_side.depth, high_side.depth);
    Real discharge = depth * speed;
    if (args->step.kick.has_varying_bed != 0)
        discharge = compute_discharge_over_bed(args, face, u, select_real(is_forward, low, high),
                                               depth, speed);
    if (has_apertures)
        discharge = apply_bank_aperture(args->banks, face, discharge);
    const float fraction = 1.0f / args->step.period;
    const Real scale = get_binade(max_real(low, high));
    const Real flux = positive_part(
        min_real(discharge * (fraction * args->step.dt_over_spacing[face.axis]),
                 fraction * select_real(is_forward, low_side.max_outflow, high_side.max_outflow) -
                     scale * 1.1920929e-7f)); // leaves a margin for rounding up
    return zero_unless(
        u != 0.0f, multiply_by_sign(force_rounding(scale + flux, args->step.kick.zero) - scale, u));
}

KERNEL_FUNCTION void compute_tile_fluxes(const ComputeMassFluxes *args, Tile tile) {
    CellSides sides[EXTENDED_STRIP_LENGTH]; // from the vector before the tile
    CellSide below[STRIP_LENGTH];
    const Strip first_row = get_tile_row(tile, tile.bottom);
    int bank_vectors = 0;
    if (args->has_banks != 0)
        FOR_EACH_VECTOR(k, first_row)
            bank_vectors = add_member_if(
                bank_vectors, k, has_bank_apertures(args->banks, get_strip_index(first_row, k)));
    for (int j = tile.bottom - 1; j < tile.top; j++) {
        const Strip row = get_tile_row(tile, j);
        prefetch_next_strip(args->water, DEPTH, row);
        prefetch_next_strip(args->step.kick.ground, BED, row);
        FOR_EACH_MEMBER(k, (2 << row.vector_count) - 1, EXTENDED_STRIP_LENGTH)
            sides[k] = predict_cell_sides(args, (Index2){row.i + (k - 1) * LANES, j});
        if (args->records_flow != 0 && j >= tile.bottom && j >= 0 && j < args->water.ny)
            FOR_EACH_VECTOR(k, row)
                record_flow(args->flood_maps, args->water, get_strip_index(row, k),
                            args->flood_depth);
        UNROLLED
        for (int axis = 0; axis < 2; axis++) {
            if (j >= tile.bottom) {
                prefetch_next_strip(args->water, VELOCITY_X + axis, row);
                StripValues old;
                FOR_EACH_VECTOR(k, row)
                    old.at[k] =
                        load_channel_at(args->water, VELOCITY_X + axis, get_strip_index(row, k));
                const StripValues u = kick_strip(args->step, args->flags, args->water, args->water,
                                                 row, axis, (1 << row.vector_count) - 1, old);
                prefetch_next_strip(args->intermediate, VELOCITY_X + axis, row);
                Real speeds[STRIP_LENGTH];
                int moving = 0;
                FOR_EACH_VECTOR(k, row) {
                    const Index2 idx = get_strip_index(row, k);
                    store_channel_at(args->intermediate, VELOCITY_X + axis, idx, u.at[k]);
                    if (LANES > 1)
                        store_channel_at(args->intermediate, FLUX_X + axis, idx, splat(0.0f));
                    moving = add_member_if(moving, k, u.at[k] != 0.0f);
                }
                FOR_EACH_MEMBER(k, moving, STRIP_LENGTH)
                    speeds[k] =
                        predict_speed(args, get_low_face(get_strip_index(row, k), axis), u.at[k]);
                prefetch_next_strip(args->intermediate, FLUX_X + axis, row);
                FOR_EACH_MEMBER(k, moving, STRIP_LENGTH) {
                    const Face face = get_low_face(get_strip_index(row, k), axis);
                    CellSide low = below[k], high = sides[k + 1].south;
                    if (axis == 0) {
                        low =
                            (CellSide){previous_lanes(sides[k].east.depth, sides[k + 1].east.depth),
                                       previous_lanes(sides[k].east.max_outflow,
                                                      sides[k + 1].east.max_outflow)};
                        high = sides[k + 1].west;
                    }
                    store_channel_at(args->intermediate, FLUX_X + axis, face.cell,
                                     compute_face_flux(args, face, u.at[k], speeds[k], low, high,
                                                       ((bank_vectors >> k) & 1) != 0));
                }
            }
        }
        FOR_EACH_VECTOR(k, row)
            below[k] = sides[k + 1].north;
    }
}

STRIP_KERNEL compute_mass_fluxes(const ComputeMassFluxes *args, Strip strip) {
    int first = 0;
    while (first < strip.vector_count) {
        const Tile tile = select_tile(args->flags, args->step, strip, first, BLOCK_HALO);
        if (tile.level >= 0) {
            ComputeMassFluxes scaled = *args;
            scaled.step = scale_time_step(args->step, tile.level);
            compute_tile_fluxes(&scaled, tile);
        }
        first += tile.vector_count;
    }
}
