// The curvature of the level set, averaged along the surface and extended along its normals.
#include "models/liquid/tension/stencil.kernel.h"

// A band is where c (1 - c) exceeds its threshold, for the filtered fraction c. It reaches about 2
// cells to either side of the surface for the curvature, and 2.6 for its averages.
static const float CURVATURE_BAND = 0.03f, AVERAGE_BAND = 0.01f;

// The variance that sharpening removes, in units of a binomial filter's. It is that of all the
// filters and interpolations between the particles' positions and their acceleration.
static const float SHARPENING = 6.5f;
static const float MAX_SHARPENED_CURVATURE = 0.85f;     // sharpening fades from 2/3 of this
static const float MAX_SHARPENED_CREASE = 1.0f / 60.0f; // exceeded within 2.6 cells of a mirror

// Cells per unit of the filtered fraction, at the surface. The projection's exceeds it, so that a
// bump too short for the filters has a restoring force.
static const float INVERSE_SLOPE = 2.8f, PROJECTION_GAIN = 3.5f;

static const float MIRROR_RANGE = 3.0f; // cells
static const float MIN_WEIGHT = 1e-12f;

// The level set's passes leave every channel zero in the air, so the later ones skip it. `field` is
// the one with the fraction.
KERNEL_FUNCTION bool is_in_air(const TensionPass *args, Field field, Index3 p) {
    return !any_lane(load_sparse(args->grid, field, TENSION_FRACTION, p) > 0.0f) &&
           !is_near_solids(args->grid, args->solids, p);
}

// Scales a flux through `side` of the cell at `offset`, so that none crosses a mirror.
KERNEL_FUNCTION Real limit_flux(const TensionPass *args, Neighborhood cells, bool is_solid_nearby,
                                Index3 offset, int side, Real flux) {
    Real limited = flux;
    if (is_solid_nearby)
        limited *=
            compute_coupling(args, clamp_row(args->grid, add_indices(cells.center, offset)), side);
    if (side == 0)
        return zero_unless(iota(cells.center.i) > 0, limited);
    if (side == 1)
        return zero_unless(iota(cells.center.i) < args->grid.cells[0] - 1, limited);
    return limited;
}

// Twice the central difference of a channel, in the cell at `offset`.
KERNEL_FUNCTION Real compute_difference(const TensionPass *args, Field field, int channel,
                                        Neighborhood cells, bool is_solid_nearby, Index3 offset,
                                        int axis) {
    const Real center = load_neighbor(field, channel, cells, offset);
    Real differences[2];
    UNROLLED
    for (int upper = 0; upper < 2; upper++)
        differences[upper] = limit_flux(
            args, cells, is_solid_nearby, offset, 2 * axis + upper,
            load_neighbor(field, channel, cells, offset_index(offset, axis, 2 * upper - 1)) -
                center);
    return differences[1] - differences[0];
}

typedef struct Isosurface {
    Real curvature;     // positive on a drop
    Real slope_squared; // of the level set
} Isosurface;

// The curvature is the divergence of the outward normal, from its values on the faces. A sum over
// cells is then one over their boundary, so the forces on a closed surface cancel.
KERNEL_FUNCTION Isosurface measure_isosurface(const TensionPass *args, Neighborhood cells,
                                              bool is_solid_nearby) {
    const Index3 origin = {0, 0, 0};
    const Real center = load_neighbor(args->source, TENSION_VALUE, cells, origin);
    Vector3 differences;
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        differences.xyz[axis] = compute_difference(args, args->source, TENSION_VALUE, cells,
                                                   is_solid_nearby, origin, axis);
    Real divergence = splat(0.0f);
    UNROLLED
    for (int side = 0; side < 6; side++) {
        const float scale = args->grid.inverse_spacing[side / 2];
        const Index3 next = get_neighbor_index(origin, side);
        const Real normal =
            scale * (center - load_neighbor(args->source, TENSION_VALUE, cells, next));
        Real length_squared = normal * normal + 1e-12f;
        UNROLLED
        for (int turn = 1; turn < 3; turn++) {
            const int axis = (side / 2 + turn) % 3;
            const Real tangent =
                (0.25f * args->grid.inverse_spacing[axis]) *
                (differences.xyz[axis] + compute_difference(args, args->source, TENSION_VALUE,
                                                            cells, is_solid_nearby, next, axis));
            length_squared += tangent * tangent;
        }
        divergence += limit_flux(args, cells, is_solid_nearby, origin, side,
                                 scale * normal / sqrt_real(length_squared));
    }
    const Vector3 slope = scale_to_cells(args->grid, differences);
    return (Isosurface){divergence, 0.25f * dot_vectors(slope, slope) + 1e-6f};
}

// A Gaussian of unit variance, folded at the mirror and truncated. Its integral is 1.
KERNEL_FUNCTION Real compute_crease_profile(Real distance) {
    return zero_unless(distance < MIRROR_RANGE,
                       0.822f * (exp_negative(0.5f * distance * distance) - 0.0111f));
}

typedef struct Crease {
    Real solids, sides;
} Crease;

// A surface that meets a mirror at the contact angle has a crease there, which the filters spread
// into a curvature. Returns that curvature per unit of the angle's cosine. Its integral from the
// mirror outwards is 1, so subtracting it gives Young's law whatever its profile.
KERNEL_PHASE Crease compute_crease(const TensionPass *args, Index3 p, bool is_solid_nearby) {
    const Grid3 grid = args->grid;
    Crease crease = {splat(0.0f), splat(0.0f)};
    Vector3 normal = splat_vector(0.0f, 0.0f, 0.0f);
    if (is_solid_nearby) {
        const Interpolant distance = get_cell_distance(grid, args->solids.sdf, p);
        const Mask is_near = load_sparse(grid, args->solids.sdf, SDF_DISTANCE, p) < 3.5f;
        const Vector3 slope = scale_to_cells(grid, distance.gradient);
        const Real cells_per_length =
            sqrt_real((dot_vectors(slope, slope) + 1e-12f) /
                      (dot_vectors(distance.gradient, distance.gradient) + 1e-12f));
        const Real center = cells_per_length * distance.value,
                   centroid = max_real(center, 0.5f * center + 0.25f); // of the open part
        crease.solids = zero_unless(is_near, cells_per_length * compute_crease_profile(centroid));
        normal = select_vector(is_near & (distance.value < 2.0f), get_solid_normal(grid, distance),
                               normal);
    }
    for (int side = 0; side < 6 && args->contact_cosine != 0.0f; side++) {
        const int axis = side / 2;
        const float inward = to_float(1 - 2 * (side % 2));
        const Real distance = inward * (to_real(get_axis_index(p, axis)) + 0.5f -
                                        to_float(grid.cells[axis] * (side % 2)));
        // A side that a solid covers does not count.
        if (!is_side_open(grid, side) && any_lane(distance < MIRROR_RANGE))
            crease.sides += grid.inverse_spacing[axis] * compute_crease_profile(distance) *
                            (1.0f - positive_part(inward * normal.xyz[axis]));
    }
    return crease;
}

// Each isosurface in the band gives an estimate of the surface's curvature, which is exact for a
// sphere. The filters shrink one by half their variance times its curvature.
LANE_KERNEL compute_curvature(const TensionPass *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->target, idx);
    if (is_in_air(args, args->source, p))
        return;
    const Real fraction = load_sparse(grid, args->source, TENSION_FRACTION, p);
    const Real proximity = fraction * (1.0f - fraction) - CURVATURE_BAND;
    Real sum = splat(0.0f), weight = splat(0.0f);
    if (any_lane(proximity > 0.0f)) {
        const Neighborhood cells = get_neighborhood(grid, args->source, p);
        const bool is_solid_nearby = is_near_solids(grid, args->solids, p);
        const Isosurface surface = measure_isosurface(args, cells, is_solid_nearby);
        Real curvature = surface.curvature;
        if (args->contact_cosine != 0.0f) {
            const Crease crease = compute_crease(args, p, is_solid_nearby);
            curvature -= args->contact_cosine * (crease.solids + crease.sides);
        }
        float variance = 0.0f;
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            variance += FILTER_VARIANCE / (3.0f * get_laplacian_weight(grid, axis));
        const Real depth =
            (load_at_offset(args->source, TENSION_VALUE, cells.rows[4]) - LEVEL_SET_RANGE) /
                sqrt_real(surface.slope_squared) +
            (0.5f * variance) * curvature;
        curvature /= clamp_real(1.0f + 0.5f * curvature * depth, 0.5f, 2.0f);
        weight = proximity * proximity * surface.slope_squared;
        if (args->solids.is_present != 0)
            weight *= estimate_cell_volume(args, p) - MIN_CELL_VOLUME;
        weight = zero_unless(proximity > 0.0f, flush_tiny(weight));
        sum = zero_unless(proximity > 0.0f, flush_tiny(weight * curvature));
    }
    const int offset = get_vector_offset(grid, args->target, p);
    store_at_offset(args->target, TENSION_VALUE, offset, sum);
    store_at_offset(args->target, TENSION_WEIGHT, offset, weight);
}

typedef struct Average {
    Real sum, weight;
} Average;

// The averages also extend into the solids, where a surface may end.
KERNEL_FUNCTION Mask is_in_average_band(const TensionPass *args, Index3 p, Real fraction) {
    const Mask is_in_band = fraction * (1.0f - fraction) > AVERAGE_BAND;
    if (args->solids.is_present == 0)
        return is_in_band;
    const Real open = load_sparse(args->grid, args->solids.open_fractions, OPEN_VOLUME, p);
    return is_in_band | (is_cell_in_grid(args->grid, p) & (open > 0.0f) & (open < 0.5f));
}

KERNEL_FUNCTION Average filter_average(const TensionPass *args, Index3 p, Mask is_in_band) {
    if (!any_lane(is_in_band))
        return (Average){splat(0.0f), splat(0.0f)};
    const Neighborhood cells = get_neighborhood(args->grid, args->source, p);
    return (Average){
        zero_unless(is_in_band, apply_binomial_filter(args, cells, TENSION_VALUE, false)),
        zero_unless(is_in_band, apply_binomial_filter(args, cells, TENSION_WEIGHT, false))};
}

KERNEL_FUNCTION void store_average(const TensionPass *args, Index3 p, Average average) {
    const int offset = get_vector_offset(args->grid, args->target, p);
    store_at_offset(args->target, TENSION_VALUE, offset, average.sum);
    store_at_offset(args->target, TENSION_WEIGHT, offset, average.weight);
}

LANE_KERNEL filter_curvature(const TensionPass *args, Index2 idx) {
    const Index3 p = get_stored_index(args->target, idx);
    if (is_in_air(args, args->target, p))
        return;
    const Real fraction = load_sparse(args->grid, args->target, TENSION_FRACTION, p);
    store_average(args, p, filter_average(args, p, is_in_average_band(args, p, fraction)));
}

// Extrapolates from the averages of two widths, which cancels the second-order error of a long
// wave. It would amplify the error of a crease, of cut cells or of a small drop, so there the wider
// average is kept.
LANE_KERNEL sharpen_curvature(const TensionPass *args, Index2 idx) {
    const Index3 p = get_stored_index(args->target, idx);
    if (is_in_air(args, args->source, p))
        return;
    const int offset = get_vector_offset(args->grid, args->source, p);
    Average wide = filter_average(
        args, p,
        is_in_average_band(args, p, load_at_offset(args->source, TENSION_FRACTION, offset)));
    if (any_lane(wide.weight > 0.0f)) {
        const bool is_solid_nearby = is_near_solids(args->grid, args->solids, p);
        Real gain =
            SHARPENING * saturate_real(3.0f - (3.0f / MAX_SHARPENED_CURVATURE) *
                                                  abs_real(wide.sum) / (wide.weight + MIN_WEIGHT));
        if (is_solid_nearby || args->contact_cosine != 0.0f) {
            const Crease crease = compute_crease(args, p, is_solid_nearby);
            gain *= positive_part(
                1.0f - (1.0f / MAX_SHARPENED_CREASE) *
                           (crease.solids + abs_real(args->contact_cosine * crease.sides)));
        }
        const Real sum = load_at_offset(args->source, TENSION_VALUE, offset),
                   weight = load_at_offset(args->source, TENSION_WEIGHT, offset);
        wide.sum = flush_tiny(wide.sum + gain * (sum * wide.weight - wide.sum * weight) /
                                             (max_real(weight, 0.3f * wide.weight) + MIN_WEIGHT));
    }
    store_average(args, p, wide);
}

// On a surface that faces down, gravity amplifies the bumps that are too short for the filtered
// curvature (the Rayleigh-Taylor instability). Returns a curvature that restores them. Their height
// is the difference between the two surfaces, less the filters' shrinkage.
KERNEL_FUNCTION Real compute_bump_curvature(const ExtendCurvature *args, Real indicator,
                                            Real fraction, Vector3 slope, Real curvature) {
    const Real height = estimate_depth(abs_real(indicator)) - INVERSE_SLOPE * (fraction - 0.5f) -
                        0.5f * FILTER_VARIANCE * curvature,
               overhang = dot_vectors(normalize_vector(scale_to_cells(args->pass.grid, slope)),
                                      splat_float3(args->up));
    return args->bump_stiffness * positive_part(overhang) * clamp_real(height, -1.0f, 1.0f);
}

// Each cell takes the curvature at the nearest point of the filtered surface. A curvature that fell
// along the normal would amplify short bumps, and break the surface into spray. A cell that has
// just become liquid starts at the surface's pressure.
LANE_KERNEL extend_curvature(const ExtendCurvature *args, Index2 idx) {
    const Grid3 grid = args->pass.grid;
    const Index3 p = get_stored_index(args->pass.target, idx), origin = {0, 0, 0};
    if (is_in_air(&args->pass, args->pass.target, p))
        return;
    const int offset = get_vector_offset(grid, args->pass.target, p);
    const NeighborOffsets offsets = get_neighbor_offsets(grid, args->indicator, p);
    const Real indicator = load_at_offset(args->indicator, 0, offsets.center);
    Mask is_at_surface = get_empty_mask();
    if (any_lane(load_sparse(grid, args->pass.source, TENSION_WEIGHT, p) > 0.0f)) {
        const Neighbors neighbors =
            load_clamped_neighbors(grid, args->indicator, 0, offsets, p, CELL_CENTERED);
        Real lowest = indicator, highest = indicator;
        UNROLLED
        for (int side = 0; side < 6; side++) {
            lowest = min_real(lowest, neighbors.sides[side]);
            highest = max_real(highest, neighbors.sides[side]);
        }
        is_at_surface = (lowest <= 0.5f) & (highest > 0.5f) & is_cell_in_grid(grid, p) &
                        (load_sparse(grid, args->pass.source, TENSION_WEIGHT, p) > 0.0f);
    }
    Real curvature = splat(0.0f);
    if (any_lane(is_at_surface)) {
        const Neighborhood cells = get_neighborhood(grid, args->pass.target, p);
        const bool is_solid_nearby = is_near_solids(grid, args->pass.solids, p);
        Vector3 slope;
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            slope.xyz[axis] = zero_unless(
                is_at_surface, compute_difference(&args->pass, args->pass.target, TENSION_FRACTION,
                                                  cells, is_solid_nearby, origin, axis));
        const Real fraction = load_at_offset(args->pass.target, TENSION_FRACTION, offset);
        const Position nearest = to_position(add_scaled_vector(
            get_sample_point(p, CELL_CENTERED), slope,
            PROJECTION_GAIN * (0.5f - fraction) / sqrt_real(dot_vectors(slope, slope) + 4e-3f)));
        Real sums[2];
        for (int channel = TENSION_VALUE; channel <= TENSION_WEIGHT; channel++)
            sums[channel] =
                interpolate_value(grid, args->pass.source, channel, nearest, CELL_CENTERED);
        curvature = clamp_real(sums[TENSION_VALUE] / (sums[TENSION_WEIGHT] + MIN_WEIGHT),
                               -args->max_curvature, args->max_curvature);
        curvature =
            zero_unless(is_at_surface, curvature + compute_bump_curvature(args, indicator, fraction,
                                                                          slope, curvature));
        const Real pressure = load_at_offset(args->pressure, 0, offsets.center);
        store_at_offset(args->pressure, 0, offsets.center,
                        select_real((pressure == 0.0f) & (indicator > 0.5f) & is_at_surface,
                                    args->pressure_per_curvature * curvature, pressure));
    }
    store_at_offset(args->pass.target, TENSION_VALUE, offset, curvature);
}
