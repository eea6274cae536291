// The density correction (Kugelstadt, Longva, Thuerey and Bender 2019). It solves the projection's
// equation with the density error as the source, and displaces the particles by the gradient.
#include "models/liquid/density_kernels.h"
#include "models/liquid/solids.kernel.h"
#include "models/liquid/unknowns.kernel.h"

static const float SHARPENING = 0.45f; // 0.6 overshoots

// Smaller errors are aliasing of a sheared particle lattice, and correcting them excites waves.
static const float DENSITY_NOISE = 0.003f;

// The flow also closes a void, so correcting all of it in one step would overshoot. A void below
// WAKE_DENSITY is in a wake or behind an inlet, where the flow keeps it open.
static const float MAX_DEFICIT = 0.03f, WAKE_DENSITY = 0.7f, MAX_WAKE_DEFICIT = 0.15f;

// A clump is narrower than a cell, so a displacement that is linear across the cell spreads it only
// weakly. A displacement with a large gradient compresses the surrounding liquid.
static const float CLUMP_GAIN = 2.2f, MIN_CLUMP = 0.03f, MAX_CLUMP = 0.25f, MAX_EXCESS = 0.6f;

// A cell at a depth of 1 to 1.5 cells has up to this deficit, and a neighbor below this density.
static const float SURFACE_DEFICIT = 0.025f, SURFACE_DENSITY = 0.85f;

// Near the surface, a deficit only means that the density kernel overlaps the air.
KERNEL_FUNCTION Real compute_density_error(const MeasureDensityError *args, Index3 p,
                                           Real diagonal) {
    const Grid3 grid = args->grid;
    const NeighborOffsets offsets = get_neighbor_offsets(grid, args->density, p);
    const Real density = load_at_offset(args->density, 0, offsets.center);
    const Real open_fraction =
        get_aperture(grid, (Solids){args->open_fractions, args->open_fractions, args->has_solids},
                     p, OPEN_VOLUME);
    Mask has_deficit = (diagonal > 0.0f) & (diagonal <= 1e-3f) & (density < 1.0f - DENSITY_NOISE);
    Real error = clamp_real(density - 1.0f - DENSITY_NOISE, 0.0f, MAX_EXCESS);
    error += CLUMP_GAIN * clamp_real(error - MIN_CLUMP, 0.0f, MAX_CLUMP);
    if (any_lane(has_deficit)) {
        has_deficit = has_deficit &
                      ((open_fraction == 1.0f) |
                       (load_at_offset(args->pressure, 0, offsets.center) > args->deep_pressure));
        const Real shortfall =
            SURFACE_DENSITY - find_min_neighbor(args->density, offsets, get_cell_masks(grid, p));
        const Real tolerance =
            select_real(shortfall > 0.0f, SURFACE_DEFICIT + args->oblique_deficit * shortfall,
                        splat(DENSITY_NOISE));
        error -= zero_unless(has_deficit,
                             clamp_real(1.0f - tolerance - density, 0.0f, MAX_DEFICIT) +
                                 clamp_real(WAKE_DENSITY - density, 0.0f, MAX_WAKE_DEFICIT));
    }
    return zero_unless(diagonal > 0.0f, open_fraction * error);
}

LANE_KERNEL measure_density_error(const MeasureDensityError *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->density, idx);
    if (are_all_lanes_particle_free(grid, args->coarsening, p))
        return;
    const int offset = get_vector_offset(grid, args->density, p);
    Real error = splat(0.0f);
    if (any_lane(load_at_offset(args->density, 0, offset) > 0.5f)) {
        const UnknownWords words = get_unknown_words(grid, args->matrix, p);
        prefetch_unknown(args->matrix, MATRIX_DIAGONAL, words);
        error = compute_density_error(
            args, p,
            load_unknown(args->matrix, MATRIX_DIAGONAL, words, get_cell_masks(grid, p).center));
    }
    store_at_offset(args->error, 0, offset, error);
}

// Subtracts a Laplacian to offset the smoothing of the density kernel and of interpolation.
KERNEL_FUNCTION Real sharpen_error(const MeasureDensityError *args, Index3 p) {
    const Grid3 grid = args->grid;
    const NeighborOffsets offsets = get_neighbor_offsets(grid, args->error, p);
    const UnknownWords words = get_unknown_words(grid, args->matrix, p);
    const CellMasks masks = get_cell_masks(grid, p);
    const Real center = load_at_offset(args->error, 0, offsets.center);
    prefetch_unknown(args->matrix, MATRIX_X + 2,
                     get_neighbor_words(grid, args->matrix, words, p, 5));
    Real curvatures[3];
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        prefetch_unknown(args->matrix, MATRIX_X + axis, words);
        const int low = 2 * axis, high = 2 * axis + 1;
        curvatures[axis] = (load_unknown(args->matrix, MATRIX_X + axis, words, masks.center) *
                                (center - load_at_offset(args->error, 0, offsets.sides[low])) +
                            load_unknown(args->matrix, MATRIX_X + axis,
                                         get_neighbor_words(grid, args->matrix, words, p, high),
                                         masks.sides[high]) *
                                (center - load_at_offset(args->error, 0, offsets.sides[high]))) /
                           get_laplacian_weight(grid, axis);
    }
    return center + SHARPENING * ((curvatures[0] + curvatures[2]) + curvatures[1]);
}

LANE_KERNEL sharpen_density_error(const MeasureDensityError *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->density, idx);
    if (are_all_lanes_particle_free(grid, args->coarsening, p))
        return;
    const Mask is_liquid =
        load_at_offset(args->density, 0, get_vector_offset(grid, args->density, p)) > 0.5f;
    Real sharpened = splat(0.0f);
    if (any_lane(is_liquid))
        sharpened = zero_unless(is_liquid, sharpen_error(args, p));
    store_unknown(args->rhs, 0, get_unknown_words(grid, args->rhs, p), sharpened);
}

// The displacement replaces the conductances.
LANE_KERNEL compute_correction(const ComputeCorrection *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->displacement, idx);
    if (are_all_lanes_particle_free(grid, args->coarsening, p))
        return;
    const int offset = get_vector_offset(grid, args->displacement, p);
    const Vector3 conductance = load_vector(args->displacement, 0, (Index2){offset, 0});
    Vector3 displacement = splat_vector(0.0f, 0.0f, 0.0f);
    if (args->gain > 0.0f && any_lane(has_positive_component(conductance))) {
        const Interpolant potential =
            load_potential(grid, args->potential, get_cell_masks(grid, p), p);
        UNROLLED
        for (int axis = 0; axis < 3; axis++)
            displacement.xyz[axis] = zero_unless(
                conductance.xyz[axis] > 0.0f,
                flush_tiny(clamp_real((-args->gain * grid.inverse_spacing[axis]) *
                                          (conductance.xyz[axis] * potential.gradient.xyz[axis]),
                                      -MAX_CORRECTION, MAX_CORRECTION)));
    }
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        store_at_offset(args->displacement, axis, offset, displacement.xyz[axis]);
}
