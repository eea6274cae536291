// The projection: div (open_fraction conductance grad potential) = div F.
#include "grid/reduction_kernels.h"
#include "models/liquid/pressure_kernels.h"
#include "models/liquid/solids.kernel.h"
#include "models/liquid/unknowns.kernel.h"

typedef struct FaceTerms {
    Real weight, flux;
} FaceTerms;

// The flux is the area-weighted mean of the liquid and solid velocities. A solid may cross a closed
// side.
KERNEL_FUNCTION FaceTerms compute_face_terms(const AssembleLiquidPressure *args, Index3 p,
                                             int offset, int axis, bool is_solid_nearby) {
    const Real conductance = load_at_offset(args->conductances, axis, offset);
    const Real velocity = zero_unless((conductance > 0.0f) | (conductance <= COARSE_FACE),
                                      load_at_offset(args->velocity, axis, offset));
    const float weight = get_laplacian_weight(args->grid, axis);
    Real open_fraction = splat(1.0f);
    if (is_solid_nearby)
        open_fraction = get_aperture(args->grid, args->solids, p, axis);
    if (!any_lane(open_fraction < 1.0f))
        return (FaceTerms){weight * positive_part(conductance), velocity};
    return (FaceTerms){weight * open_fraction * positive_part(conductance),
                       open_fraction * velocity +
                           (1.0f - open_fraction) * average_over_face(args->grid, args->solids.sdf,
                                                                      SDF_VELOCITY + axis, p,
                                                                      axis)};
}

// Faces between liquid and air contribute to the diagonal only.
LANE_KERNEL assemble_liquid_pressure(const AssembleLiquidPressure *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->indicator, idx);
    const Real indicator =
        load_at_offset(args->indicator, 0, get_vector_offset(grid, args->indicator, p));
    if (!any_lane(indicator < PARTICLE_FREE_INDICATOR))
        return;
    Vector3 couplings = splat_vector(0.0f, 0.0f, 0.0f);
    Real diagonal = splat(0.0f), rhs = splat(0.0f);
    if (any_lane(indicator > 0.5f)) {
        const CellMasks masks = get_cell_masks(grid, p);
        const NeighborOffsets cells = get_neighbor_offsets(grid, args->indicator, p),
                              faces = get_neighbor_offsets(grid, args->velocity, p);
        prefetch_pages(args->conductances, 3, faces.sides[5]);
        prefetch_pages(args->velocity, 3, faces.sides[5]);
        const Mask is_liquid = masks.center & (indicator > 0.5f) & (indicator < COARSE_INDICATOR);
        const bool is_solid_nearby = is_near_solids(grid, args->solids, p);
        Real divergence = splat(0.0f), weights = splat(0.0f);
        UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            const FaceTerms low = compute_face_terms(args, p, faces.center, axis, is_solid_nearby),
                            high = compute_face_terms(args, offset_index(p, axis, 1),
                                                      faces.sides[get_high_side(axis)], axis,
                                                      is_solid_nearby);
            const Mask is_previous_liquid =
                           masks.sides[get_low_side(axis)] &
                           (load_at_offset(args->indicator, 0, cells.sides[get_low_side(axis)]) >
                            0.5f),
                       is_next_liquid = masks.sides[get_high_side(axis)] &
                                        (load_at_offset(args->indicator, 0,
                                                        cells.sides[get_high_side(axis)]) > 0.5f);
            couplings.xyz[axis] = zero_unless(is_liquid & is_previous_liquid, low.weight);
            diagonal += (low.weight - couplings.xyz[axis]) + zero_if(is_next_liquid, high.weight);
            weights += low.weight + high.weight;
            divergence += grid.inverse_spacing[axis] * (high.flux - low.flux);
        }
        const Mask is_active = is_liquid & (weights > 0.0f);
        diagonal = zero_unless(is_active, diagonal + args->regularization);
        rhs = zero_unless(is_active, -divergence);
    }
    const UnknownWords matrix_words = get_unknown_words(grid, args->matrix, p);
    store_unknown(args->rhs, 0, get_unknown_words(grid, args->rhs, p), rhs);
    store_unknown(args->matrix, MATRIX_DIAGONAL, matrix_words, diagonal);
    UNROLLED
    for (int axis = 0; axis < 3; axis++)
        store_unknown(args->matrix, MATRIX_X + axis, matrix_words, couplings.xyz[axis]);
}

// Faces outside the domain have no conductance.
LANE_KERNEL subtract_pressure(const SubtractPressure *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->indicator, idx);
    if (are_all_lanes_particle_free(grid, args->coarsening, p))
        return;
    const int cell = get_vector_offset(grid, args->indicator, p),
              face = get_vector_offset(grid, args->velocity, p);
    const Vector3 conductance = load_vector(args->conductances, 0, (Index2){face, 0});
    const Real indicator = load_at_offset(args->indicator, 0, cell),
               air_pressure = zero_unless(indicator < -0.5f, splat(SEPARATED_PRESSURE));
    const Mask is_liquid = indicator > 0.5f;
    if (!any_lane(is_liquid | has_positive_component(conductance))) {
        store_at_offset(args->pressure, 0, cell, air_pressure);
        return;
    }
    const Interpolant potential = load_potential(grid, args->potential, get_cell_masks(grid, p), p);
    prefetch_pages(args->velocity, 3, face);
    Mask has_diverged = get_empty_mask();
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        const Mask is_corrected = conductance.xyz[axis] > 0.0f;
        const Real before = load_at_offset(args->velocity, axis, face),
                   after =
                       flush_tiny(before - conductance.xyz[axis] * potential.gradient.xyz[axis]);
        store_at_offset(args->velocity, axis, face, select_real(is_corrected, after, before));
        has_diverged = has_diverged | (is_corrected & is_not_finite(after * after * 1e12f));
    }
    if (any_lane(has_diverged))
        set_if_zero(args->error_flag, 0, args->step_tag);
    store_at_offset(args->pressure, 0, cell,
                    select_real(is_liquid,
                                flush_tiny(load_at_offset(args->pressure, 0, cell) +
                                           args->gain * potential.value),
                                air_pressure));
}

// Ignores pockets less than a cell wide: one is trapped whenever two solids come into contact.
LANE_KERNEL detect_compression(const DetectCompression *args, Index2 idx) {
    const Grid3 grid = args->grid;
    const Index3 p = get_stored_index(args->pressure, idx);
    if (are_all_lanes_particle_free(grid, args->coarsening, p))
        return;
    const Real pressure = load_sparse(grid, args->pressure, 0, p);
    if (!any_lane(pressure != 0.0f))
        return;
    const Mask is_loaded = is_cell_in_grid(grid, p) & (pressure != 0.0f);
    const Real potential =
        load_unknown(args->potential, 0, get_unknown_words(grid, args->potential, p), is_loaded);
    Mask is_compressed =
        is_loaded & ((pressure > args->max_pressure) | (potential > args->max_potential));
    if (!any_lane(is_compressed) || load_int(args->error_flag, 0) != 0)
        return;
    if (args->solids.is_present != 0)
        is_compressed =
            is_compressed & (get_cell_distance(grid, args->solids.sdf, p).value > 0.75f);
    if (any_lane(is_compressed)) {
        set_if_zero(args->error_flag, 0, args->step_tag);
        set_if_zero(args->error_flag, 1, FAILURE_COMPRESSION);
    }
}
