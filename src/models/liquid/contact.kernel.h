// The liquid fraction (level) in cells whose density kernel overlaps a solid.
//
// The level is the fraction of the kernel that lies under the free surface, as if the solid were
// liquid. Particles sample a solid's boundary only to half their spacing, so near a solid their
// mass bounds the level to an interval. The value taken from that interval is the one nearest to
// the far-field level at the same height. Still water then has exactly one level, whatever the
// solid's shape.
#pragma once

#include "models/liquid/indicator_kernels.h"
#include "models/liquid/solids.kernel.h"

static const float CLEAR_DISTANCE = 1.8f; // In cells. Beyond it the kernel misses the solid.
static const float SMOOTH_DISTANCE = 0.6f;
// In units of sqrt(g h). At twice this speed a cell keeps its own level.
static const float MOVING_SPEED = 0.04f;
static const float CEILING_FADE =
    3.0f; // the inverse of the normal's dip at which it no longer does
static const float MAX_CORRELATION = 0.85f; // at 1, any mass over a floor would flood it
static const float MIN_OPEN_FRACTION = 0.02f, MIN_SLOPE = 5e-3f;

// The order of summation is symmetric under an exchange of x and z.
KERNEL_FUNCTION Real dot_symmetric(Vector3 u, Vector3 v) {
    return (u.xyz[0] * v.xyz[0] + u.xyz[2] * v.xyz[2]) + u.xyz[1] * v.xyz[1];
}

// The component of the solid's normal opposite to gravity.
KERNEL_FUNCTION Real get_vertical_component(const ComputeIndicator *args, Vector3 normal) {
    return dot_symmetric(normal, splat_float3(args->up));
}

// Solves level = mass + (the kernel's fraction that is both solid and under the surface). That
// fraction is the product of the two at a vertical wall, their minimum over a floor, and their
// minimum overlap under a ceiling. Other slopes blend these by (2 / pi) asin(normal_up), which is
// exact for a Gaussian kernel centred on the contact line.
KERNEL_FUNCTION Real estimate_level(Real mass, Real open_fraction, Real normal_up) {
    const Real open = max_real(open_fraction, splat(MIN_OPEN_FRACTION)), closed = 1.0f - open,
               sine = min_real(abs_real(normal_up), splat(1.0f));
    const Real independence =
        max_real(sqrt_real(1.0f - sine) * (1.0f - 0.1f * sine), splat(1.0f - MAX_CORRELATION));
    const Real correlation = 1.0f - independence, inverse_narrow = 1.0f / (independence * open),
               inverse_wide = 1.0f / (1.0f - independence * closed);
    const Real over_floor =
                   min_real(mass * inverse_narrow, (mass + correlation * closed) * inverse_wide),
               under_ceiling =
                   max_real(mass * inverse_wide, (mass - correlation * open) * inverse_narrow);
    return select_real(mass >= open, mass / open,
                       select_real(normal_up > 0.0f, over_floor, under_ceiling));
}

KERNEL_FUNCTION Real sample_level(const ComputeIndicator *args, Position position, Real normal_up) {
    return estimate_level(args->density_per_particle * interpolate_value(args->grid,
                                                                         args->density_sums, 0,
                                                                         position, CELL_CENTERED),
                          interpolate_value(args->grid, args->solids.open_fractions, OPEN_VOLUME,
                                            position, CELL_CENTERED),
                          normal_up);
}

typedef struct FarFieldSample {
    Real level;
    Mask is_found; // the search gained distance from the solid
} FarFieldSample;

KERNEL_FUNCTION Real compute_length(Vector3 v) {
    return sqrt_real(dot_symmetric(v, v));
}

// The normalized horizontal part of a solid's normal; zero where its surface is horizontal.
KERNEL_FUNCTION Vector3 compute_ascent(const ComputeIndicator *args, Vector3 normal) {
    const Vector3 ascent =
        add_scaled_vector(normal, splat_float3(args->up), -get_vertical_component(args, normal));
    const Real slope = compute_length(ascent);
    return scale_vector(ascent,
                        zero_unless(slope > MIN_SLOPE, 1.0f / max_real(slope, splat(MIN_SLOPE))));
}

// The bisector of the previous direction and the new ascent direction, which follows a crevice
// between two solids. It is projected onto the domain boundaries, and rotates by a right angle
// where it is blocked.
KERNEL_FUNCTION Vector3 update_search_heading(const ComputeIndicator *args, Vector3 direction,
                                              Vector3 ascent, Vector3 point) {
    Vector3 heading;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Real sum = direction.xyz[axis] + ascent.xyz[axis];
        heading.xyz[axis] =
            zero_if(((point.xyz[axis] <= 0.0f) & (sum < 0.0f)) |
                        ((point.xyz[axis] >= to_float(args->grid.cells[axis])) & (sum > 0.0f)),
                    sum);
    }
    const Real length = compute_length(heading);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        heading.xyz[axis] /= max_real(length, splat(0.05f));
    return select_vector(length > 0.05f, heading, cross_vectors(splat_float3(args->up), direction));
}

KERNEL_FUNCTION Vector3 offset_vertically(const ComputeIndicator *args, Vector3 point,
                                          Real height) {
    return add_scaled_vector(point, scale_to_cells(args->grid, splat_float3(args->up)), height);
}

// Whether the nearest solid moves, if that limits the search. In a crowd of dynamic solids no point
// is clear, so a search from one goes only as far as their size requires.
KERNEL_FUNCTION Mask has_short_search(const ComputeIndicator *args, Index3 p) {
    Mask is_moving = get_empty_mask();
    for (int axis = 0; axis < 3 && args->moving_search_steps < MAX_SEARCH_STEPS; axis++)
        is_moving =
            is_moving | (load_sparse(args->grid, args->solids.sdf, SDF_VELOCITY + axis, p) != 0.0f);
    return is_moving;
}

// Horizontal gradient ascent on the solids' distance, until that reaches CLEAR_DISTANCE. No step is
// long enough to cross a wall one cell thick. Under a horizontal ceiling the initial direction is
// arbitrary. The search runs slightly above a floor or below a ceiling, because the distance inside
// a thin one is not smooth.
KERNEL_PHASE FarFieldSample sample_far_field(const ComputeIndicator *args, Index3 p,
                                             Interpolant first_distance, Mask is_needed) {
    const Grid3 grid = args->grid;
    Vector3 point = get_sample_point(p, CELL_CENTERED),
            normal = get_solid_normal(grid, first_distance);
    Vector3 direction = compute_ascent(args, normal);
    const Mask is_horizontal = compute_length(direction) == 0.0f;
    direction = select_vector(is_horizontal, splat_float3(args->horizontal), direction);
    const Real normal_up = get_vertical_component(args, normal),
               vertical_offset = normal_up * positive_part(SMOOTH_DISTANCE - first_distance.value);
    point = offset_vertically(args, point, vertical_offset);
    const Real start_distance =
        interpolate_sdf(grid, args->solids.sdf, SDF_DISTANCE, to_position(point));
    Real distance = start_distance, step_scale = splat(1.0f);
    Mask is_searching = is_needed & invert_mask(is_horizontal & (normal_up > 0.0f));
    const Ints step_limit =
        select_ints(has_short_search(args, p), splat_int(args->moving_search_steps),
                    splat_int(MAX_SEARCH_STEPS));
    for (int step = 1; any_lane(is_searching); step++) {
        const Real length = step_scale * (0.9f + 1.8f * clamp_real(distance, 0.0f, 0.5f));
        Vector3 next;
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            next.xyz[axis] = clamp_real(point.xyz[axis] + direction.xyz[axis] *
                                                              (grid.inverse_spacing[axis] * length),
                                        0.0f, to_float(grid.cells[axis]));
        const Interpolant next_distance =
            interpolate_distance(grid, args->solids.sdf, to_position(next));
        const Vector3 next_normal = get_solid_normal(grid, next_distance);
        const Mask advances =
            is_searching & (next_distance.value >
                            distance + select_real(normal_up > 0.3f, splat(1e-3f), splat(-1e-4f)));
        point = select_vector(advances, next, point);
        normal = select_vector(advances, next_normal, normal);
        direction =
            update_search_heading(args, direction, compute_ascent(args, next_normal), point);
        distance = select_real(advances, next_distance.value, distance);
        step_scale =
            select_real(advances, min_real(1.5f * step_scale, splat(1.0f)), 0.6f * step_scale);
        is_searching = is_searching & (distance < CLEAR_DISTANCE + abs_real(vertical_offset)) &
                       (step_scale > 0.1f) & (step_limit > step);
    }
    return (FarFieldSample){
        sample_level(args, to_position(offset_vertically(args, point, -vertical_offset)),
                     get_vertical_component(args, normal)),
        (distance > start_distance + select_real(normal_up > 0.0f, splat(2e-3f), splat(0.1f))) |
            (first_distance.value > CLEAR_DISTANCE - 0.1f)};
}

// The fraction of the kernel that is open on the far side of a thin wall.
KERNEL_FUNCTION Real estimate_far_side_fraction(Real open, Real distance) {
    const Real clamped_distance = clamp_real(distance, -1.5f, 1.5f),
               tail = 1.5f - abs_real(clamped_distance);
    const Real tail_mass = tail * tail * tail / 6.0f;
    const Real planar_open =
        select_real(tail < 1.0f, select_real(clamped_distance > 0.0f, 1.0f - tail_mass, tail_mass),
                    0.5f + clamped_distance * (0.75f - clamped_distance * clamped_distance / 3.0f));
    return positive_part(open - planar_open);
}

// Inside a thin wall the distance gradient may point to either side. The apertures of a cut cell
// point to the side that the cell is connected to.
KERNEL_FUNCTION Interpolant compute_cut_distance(const ComputeIndicator *args, Index3 p) {
    Interpolant distance = get_cell_distance(args->grid, args->solids.sdf, p);
    const Vector3 outward = get_solid_area(args->grid, args->solids, p);
    const Mask is_cut = (distance.value < 0.0f) & (compute_length(outward) > 0.0f);
    distance.gradient = select_vector(is_cut, outward, distance.gradient);
    return distance;
}

KERNEL_FUNCTION Real sample_level_at_clearance(const ComputeIndicator *args, Index3 p,
                                               Interpolant distance, float clearance,
                                               Real normal_up) {
    return sample_level(
        args,
        offset_from_solid(args->grid, get_sample_point(p, CELL_CENTERED), distance, clearance),
        normal_up);
}

// The largest component of the velocity relative to the solid, before this step's gravity.
KERNEL_FUNCTION Real compute_slip_speed(const ComputeIndicator *args, Index3 p) {
    Real speed = splat(0.0f);
    UNROLLED
    for (int side = 0; side < 6; side++) {
        const int axis = side / 2;
        const Index3 face = get_face_index(p, side);
        const Real velocity = load_sparse(args->grid, args->velocity, axis, face);
        speed = max_real(
            speed,
            zero_unless(
                is_known(velocity) & (get_aperture(args->grid, args->solids, face, axis) > 0.0f),
                abs_real(velocity - args->gravity_kick.xyz[axis] -
                         load_sparse(args->grid, args->solids.sdf, SDF_VELOCITY + axis, p))));
    }
    return speed;
}

// Returns `expected` if it lies in [low, high]. Further outside it describes a different body of
// liquid, so the result returns to the cell's own estimate.
KERNEL_FUNCTION Real reconcile_level(Real own, Real expected, Real low, Real high) {
    const Real bounded = min_real(max_real(expected, low), high),
               excess = abs_real(expected - bounded);
    return select_real(bounded < own, min_real(bounded + excess, own),
                       max_real(bounded - excess, own));
}

// A meniscus has no far-field level, so a cell keeps its own. Beside a thin wall some of the mass
// may be on the far side, and the level one cell from the wall decides.
KERNEL_PHASE Real compute_meniscus_level(const ComputeIndicator *args, Index3 p, Real mass) {
    const Interpolant distance = compute_cut_distance(args, p);
    const Real open = load_sparse(args->grid, args->solids.open_fractions, OPEN_VOLUME, p),
               far_side = positive_part(estimate_far_side_fraction(open, distance.value) -
                                        MIN_OPEN_FRACTION),
               near_side = max_real(open - far_side, splat(MIN_OPEN_FRACTION));
    Real near_mass = mass;
    if (any_lane((far_side > 0.0f) & (mass > 0.0f)))
        near_mass = min_real(
            max_real(near_side * sample_level_at_clearance(args, p, distance, 1.0f, splat(0.0f)),
                     mass - far_side),
            mass);
    return near_mass / near_side;
}

// The result is negated in air cells at the contact line, where thin liquid is continuous with the
// liquid beside it.
KERNEL_PHASE Real compute_contact_level(const ComputeIndicator *args, Index3 p, Real mass,
                                        Mask is_submerged, Mask is_needed) {
    const Interpolant distance = compute_cut_distance(args, p);
    const Real open = load_sparse(args->grid, args->solids.open_fractions, OPEN_VOLUME, p),
               normal_up = get_vertical_component(args, get_solid_normal(args->grid, distance));
    const Real far_side = estimate_far_side_fraction(open, distance.value),
               error = far_side +
                       args->particle_spacing * sqrt_real(positive_part(open * (1.0f - open))),
               own = estimate_level(mass, open, normal_up);

    // The bounds include a vertical wall's, as the mass may lie on either side of a thin one.
    const Real low = max_real(estimate_level(positive_part(mass - error), open,
                                             min_real(normal_up, splat(0.0f))),
                              zero_unless(mass > 1.0f, mass)),
               high = estimate_level(mass + error, open, positive_part(normal_up));
    const Real full = min_real(max_real(splat(1.0f), low), high);
    const Mask is_undecided = is_needed & invert_mask(is_submerged);
    if (!any_lane(is_undecided))
        return full;

    const FarFieldSample far_field = sample_far_field(args, p, distance, is_undecided);
    Real expected = select_real(far_field.is_found, min_real(far_field.level, splat(1.0f)), own);

    // The far-field level gives a wave no restoring force here, so moving liquid keeps its own
    // level, unless a thin wall makes that unreliable. Under a ceiling, its few particles would
    // open spurious bubbles.
    const Real motion =
        saturate_real(compute_slip_speed(args, p) * (args->inverse_wave_speed / MOVING_SPEED) -
                      1.0f) *
        saturate_real(1.0f + CEILING_FADE * normal_up);
    expected = lerp(expected, own, motion * saturate_real(2.0f - 25.0f * far_side));
    const Mask may_be_full =
        is_undecided & invert_mask(far_field.is_found) & (mass > open - 0.8f * error);
    if (any_lane(may_be_full))
        expected = select_real(
            may_be_full & (sample_level_at_clearance(args, p, distance, 1.5f, normal_up) >= 0.85f),
            splat(1.0f), expected);

    // A cell that is mostly floor is under any film that covers it.
    const Mask may_be_covered = is_undecided & (normal_up > 0.4f) & (distance.value < 0.2f) &
                                (mass > 0.0f) & (expected < 0.8f);
    if (any_lane(may_be_covered)) {
        const Real above = sample_level_at_clearance(args, p, distance, 1.0f, normal_up);
        expected = select_real(
            may_be_covered & (above > 0.25f),
            max_real(expected,
                     min_real(above + 0.4f * normal_up * (1.0f - distance.value), splat(0.8f))),
            expected);
    }
    const Real level = select_real(own > 1.0f, min_real(max_real(expected, low), high),
                                   reconcile_level(own, expected, low, high));
    return select_real(is_submerged, full,
                       select_real(far_field.is_found & (motion < 1.0f) & (level == expected) &
                                       (level > 0.03f) & (level <= 0.5f),
                                   -level, level));
}
